"""Cores that moved, and the files that they need."""

import contextlib
import functools
import http.server
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from support.cores import (JAVA_SANDWICH, SANDWICH, assert_in_order, crash_of, enter, frame_named,
                           from_elsewhere, gone, line_of, mapped_files, offset_of, patch, place,
                           short_names, stacks)
from testkit import cores, gcore, isolation, jpns, scenarios
from testkit.processes import output_of
from testkit.scenarios import QUICK_TOOL_START

FAULT_LINE = line_of("sandwich.c", "*nowhere = 1")


@pytest.fixture(scope="module")
def crashed(jdk):
    with contextlib.ExitStack() as stack:
        yield enter(stack, cores.crash(jdk, "Sandwich", "crash"))


@pytest.fixture
def stack():
    with contextlib.ExitStack() as exits:
        yield exits


def dump_and_warnings(core, *arguments, **options):
    result = jpns.run("-f", "json", *arguments, core, **options)
    return result.json(), result.stderr


def build_id(path):
    return re.search(r"Build ID: (\w+)", output_of("readelf", "-n", path))[1]


def crash_with(stack, jdk, library):
    return enter(stack, cores.crash(jdk, "Sandwich", "crash",
                                    flags=[f"-Djava.library.path={library.parent}"]))


def is_blocked(document):
    return jpns.is_paused(jpns.thread(document, "sandwich"))


def test_gcore_gives_the_stacks_of_the_live_process(jdk, launch):
    # gcore blanks the stacks next to guard pages that a newer glibc has made with madvise.
    prefix = isolation.refusing("madvise") if jdk.own_loader else []
    jvm = launch(jdk, "Sandwich", "block", flags=cores.SMALL, prefix=prefix)

    def resting(document):
        return is_blocked(document) and "readBytes" in jpns.names(jpns.thread(document, "main"))

    before = jpns.dump_when(jvm, resting, "--debuginfo", "full")
    document, warnings = dump_and_warnings(cores.snapshot(jvm))
    after = stacks(jpns.dump(jvm, "--debuginfo", "full"))
    assert (warnings, document["findings"]) == ("", [])
    assert (document["target"]["source"], document["target"]["pid"]) == ("core", jvm.pid)
    assert_in_order(jpns.thread(document, "sandwich"), SANDWICH)
    assert all(thread["complete"] for thread in document["threads"])

    # Threads that wake now and then may have been anywhere when the core was taken.
    asleep = [thread for thread in before["threads"] if thread["frames"] == after[thread["tid"]]
              and jpns.java_frames(thread)]
    assert {"main", "sandwich", "Finalizer"} <= {thread["name"] for thread in asleep}
    for thread in asleep:
        in_core = jpns.thread(document, thread["name"])
        assert (in_core["frames"], in_core["state"]) == (thread["frames"], thread["state"])
    assert stacks(document).keys() == stacks(before).keys()


def test_a_stack_that_gcore_blanked_is_not_in_the_core(default_jdk, launch):
    jvm = launch(default_jdk, "Sandwich", "block", flags=[*cores.SMALL, *cores.LEAVE_FILES_OUT])
    tid = jpns.thread(jpns.dump_when(jvm, is_blocked), "sandwich")["tid"]
    sp = int(Path(f"/proc/{jvm}/task/{tid}/syscall").read_text().split()[-2], 16)
    core = cores.snapshot(jvm)
    patch(core, offset_of(core, sp), bytes(512))
    assert "stack not in the core" in jpns.thread(jpns.dump(core), "sandwich")["incomplete_reason"]


def test_gcore_from_outside_a_container(default_jdk, launch):
    prefix = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("a private pid namespace is not allowed here")
    outer = launch(default_jdk, "Sandwich", "block", prefix=prefix,
                   flags=[*cores.SMALL, *cores.LEAVE_FILES_OUT])
    pid = int(Path(f"/proc/{outer}/task/{outer}/children").read_text())
    live = jpns.thread(jpns.dump_when(pid, is_blocked), "sandwich")
    thread = jpns.thread(jpns.dump(gcore(pid, outer.folder / "core")), "sandwich")
    assert (thread["tid"], thread["nid"]) == (live["tid"], live["nid"])
    assert_in_order(thread, SANDWICH)


def test_java_home_and_sysroot_restore_everything(jdk, crashed, tmp_path):
    moved = from_elsewhere(crashed, tmp_path / "moved")
    root = tmp_path / "root"
    for path in {path for _, path in mapped_files(crashed)}:
        if ".so" in path and not path.startswith(f"{jdk.home}/"):
            place(path, root, gone(path))
    document, warnings = dump_and_warnings(moved, "--java-home", jdk.home, "--sysroot", root)
    assert warnings == ""
    for thread, expected in zip(document["threads"], jpns.dump(crashed)["threads"], strict=True):
        assert jpns.names(thread) == jpns.names(expected)


@pytest.mark.min_jdk(11)
def test_java_frames_need_no_file(jdk, crashed, tmp_path):
    document, warnings = dump_and_warnings(from_elsewhere(crashed, tmp_path))
    finding, thread = crash_of(document)
    assert finding["signal"] == "SIGSEGV" and thread["complete"]
    assert_in_order(thread, ["Java_Sandwich_inner", *JAVA_SANDWICH])
    assert warnings.count(f"{gone(jdk.libjvm)} is missing") == 1
    assert f"expected build id {build_id(scenarios.library('sandwich'))}" in warnings
    assert "--java-home" in warnings and "--sysroot" in warnings


@pytest.mark.max_jdk(8)
def test_old_core_without_its_jdk_says_what_it_needs(jdk, crashed, tmp_path):
    moved = from_elsewhere(crashed, tmp_path)
    place_of_fault = re.search(r"\[libsandwich.so\+0x\w+]", jpns.run(crashed).stdout)[0]
    alone, warnings = dump_and_warnings(moved)
    assert f"{gone(jdk.libjvm)} is missing" in warnings
    with_jdk = jpns.dump(moved, "--java-home", jdk.home)
    for finding, _ in map(crash_of, (alone, with_jdk)):
        assert (finding["signal"], int(finding["address"], 16)) == ("SIGSEGV", 0)
        assert place_of_fault in finding["text"]
    assert_in_order(crash_of(with_jdk)[1], JAVA_SANDWICH)


def test_another_jdk_lends_no_names(jdk, jdk_of, crashed, tmp_path):
    other = jdk_of(17 if jdk.release == 21 else 21)
    root = tmp_path / "root"
    (root / "libjvm.so").parent.mkdir()
    (root / "libjvm.so").symlink_to(other.libjvm)
    moved = from_elsewhere(crashed, tmp_path / "moved", lambda path: "libjvm" in path)
    document, warnings = dump_and_warnings(moved, "--sysroot", root)
    assert f"{root}/libjvm.so differs from the file that was mapped" in warnings
    assert stacks(document) == stacks(jpns.dump(moved))


@pytest.mark.parametrize("flags", [(), cores.LEAVE_FILES_OUT], ids=["whole", "without-files"])
def test_wrong_jdk_is_said_first_with_the_version_needed(jdk, jdk_of, stack, tmp_path, flags):
    core = enter(stack, cores.crash(jdk, "Sandwich", "crash", flags=flags))
    assert "needed_jdk" not in jpns.dump(core)
    moved = from_elsewhere(core, tmp_path, lambda path: "libjvm" in path)
    wrong = ("--java-home", jdk_of(17 if jdk.release == 21 else 21).home)
    settings = subprocess.run([jdk.java, "-XshowSettings:properties", "-version"], check=True,
                              capture_output=True, text=True).stderr
    properties = dict(re.findall(r"java\.vm\.(\S+) = (.*)", settings))
    needed = jpns.dump(moved, *wrong)["needed_jdk"]
    assert needed["version"].startswith(properties["specification.version"])
    assert jdk.release == 8 or needed["version"] == properties["version"]
    assert (needed["vendor"], needed["libjvm"]) == (properties["vendor"], gone(jdk.libjvm))
    assert jpns.run(moved, *wrong).stdout.startswith(
        f"Wrong or missing JDK: this core needs JDK {needed['version']} from {needed['vendor']}\n")


def test_rebuilt_library_is_refused_by_its_build_id(default_jdk, stack, tmp_path):
    library = place(scenarios.library("sandwich"), tmp_path, "libsandwich.so")
    core = crash_with(stack, default_jdk, library)
    expected = build_id(library)
    shutil.copyfile(scenarios.library("sandwich", "-Dinnermost=impostor", "-O1"), library)
    result = jpns.run(core)
    assert f"build id {build_id(library)}, and build id {expected} was expected" in result.stderr
    assert "impostor" not in result.stdout and "sandwich.c" not in result.stdout
    assert "Sandwich.callback" in result.stdout

    shutil.copyfile(scenarios.library("sandwich"), core.parent / "libsandwich.so")
    assert f"innermost (sandwich.c:{FAULT_LINE})" in jpns.run(core).stdout


@pytest.mark.min_jdk(11)
def test_library_without_a_build_id_is_refused_by_one_byte(default_jdk, stack, tmp_path):
    library = place(scenarios.library("sandwich", "-Wl,--build-id=none"), tmp_path,
                    "libsandwich.so")
    core = crash_with(stack, default_jdk, library)
    offset = int(frame_named(crash_of(jpns.dump(core))[1], "innermost")["offset"], 16)
    patch(library, offset, b"\xcc")
    result = jpns.run(core)
    assert f"{library} differs" in result.stderr and f"offset {offset:#x}" in result.stderr
    assert "innermost" not in result.stdout


def test_absolute_links_stay_inside_the_sysroot(default_jdk, stack, tmp_path):
    library = place(scenarios.library("sandwich"), tmp_path, "app/libsandwich.so")
    core = crash_with(stack, default_jdk, library)
    root = tmp_path / "root"
    link = place(library, root, library)
    link.rename(root / "real.so")
    link.symlink_to("/real.so")
    library.unlink()
    assert "innermost" in short_names(crash_of(jpns.dump(core, "--sysroot", root))[1])


@pytest.mark.parametrize("option", ["--sysroot", "--java-home"])
def test_a_missing_directory_is_an_error(stripped, option, tmp_path):
    result = jpns.run(option, tmp_path / "typo", stripped[0], status=1)
    assert option in result.stderr and "typo" in result.stderr


def dump_archive(jdk, archive, *classes):
    listing = archive.with_suffix(".list")
    listing.write_text("".join(f"{name}\n" for name in ("java/lang/Thread", *classes)))
    output_of(jdk.java, *(flag[2:] for flag in QUICK_TOOL_START), "-Xmx16m", "-Xshare:dump",
              "-XX:+UnlockDiagnosticVMOptions", f"-XX:SharedClassListFile={listing}",
              f"-XX:SharedArchiveFile={archive}")


def test_names_come_from_the_right_cds_archive_alone(jdk, stack, tmp_path):
    archive = tmp_path / "classes.jsa"
    dump_archive(jdk, archive)
    flags = [*cores.LEAVE_FILES_OUT, "-Xshare:on", f"-XX:SharedArchiveFile={archive}"]
    core = enter(stack, cores.crash(jdk, "Sandwich", "crash", flags=flags))
    document, warnings = dump_and_warnings(core)
    assert warnings == ""
    assert_in_order(crash_of(document)[1], SANDWICH)

    archive.unlink()
    without, warnings = dump_and_warnings(core)
    assert f"{archive} is missing" in warnings
    assert "java.lang.Thread.run" not in short_names(crash_of(without)[1])

    dump_archive(jdk, archive, "java/util/Timer", "java/util/TreeMap", "java/util/Scanner")
    with_wrong_one, warnings = dump_and_warnings(core)
    assert f"{archive} differs" in warnings
    assert stacks(with_wrong_one) == stacks(without)


@pytest.fixture(scope="module")
def stripped(default_jdk, tmp_path_factory):
    """The core of a crash in a stripped library, the library's build id, and its debug file."""
    folder = tmp_path_factory.mktemp("stripped")
    whole = scenarios.library("sandwich")
    library, debug = folder / "libsandwich.so", folder / "aside.debug"
    output_of("objcopy", "--only-keep-debug", whole, debug)
    output_of("strip", "-o", library, whole)
    with contextlib.ExitStack() as stack:
        yield crash_with(stack, default_jdk, library), build_id(library), debug


def test_debug_dir(stripped, tmp_path):
    core, identity, debug = stripped
    assert "innermost" not in jpns.run(core).stdout
    place(debug, tmp_path, f".build-id/{identity[:2]}/{identity[2:]}.debug")
    assert f"innermost (sandwich.c:{FAULT_LINE})" in jpns.run("--debug-dir", tmp_path, core).stdout


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def debuginfod(folder):
    """Serves the folder on loopback, and gives the environment that leads jpns there."""
    handler = functools.partial(QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                   "DEBUGINFOD_CACHE_PATH": str(Path(folder) / "cache"), "no_proxy": "127.0.0.1"}
        finally:
            server.shutdown()
            thread.join()


def test_debuginfod_serves_a_core_whose_library_is_gone(stripped, tmp_path):
    core, identity, debug = stripped
    moved = from_elsewhere(core, tmp_path / "moved", lambda path: "sandwich" in path)
    place(debug, tmp_path, f"buildid/{identity}/debuginfo")
    with debuginfod(tmp_path) as env:
        assert f"innermost (sandwich.c:{FAULT_LINE})" in jpns.run(moved, env=env).stdout


def test_library_that_is_mapped_twice(jdk, stack):
    library = scenarios.library("sandwich")
    core = enter(stack, cores.crash(jdk, "MappedTwice", library, jdk.libjvm))
    assert sum(path == str(library) for _, path in mapped_files(core)) >= 5
    document, warnings = dump_and_warnings(core)
    assert warnings == ""
    assert_in_order(crash_of(document)[1], SANDWICH)
    assert frame_named(crash_of(document)[1], "innermost")["line"] == FAULT_LINE
