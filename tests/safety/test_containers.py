"""Where JVMs really run: namespaces, chroots, replaced files, other users and seccomp filters."""

import os
import shutil

import pytest

from testkit import isolation, jdks, jpns, proc, scenarios
from testkit.isolation import NOBODY, container, refusing
from testkit.processes import output_of

pytestmark = pytest.mark.skipif(not isolation.available(), reason="needs root and namespaces")

ODD_HOME = "/opt/my jdk/é日本"
LIBRARY = "/app/libwitness.so"
# Without CAP_SYS_ADMIN, mapped files must be found by their paths.
WITHOUT_MAP_FILES = ("setpriv", "--bounding-set=-all,+sys_ptrace,+dac_override")


def epoll_stack(target, *arguments, **options):
    document = jpns.dump(target, *arguments, **options)
    return document, jpns.thread(document, "epoll")


def check_dump(box, target, **options):
    """Checks what needs the container's own files, and gives the JNI thread."""
    document, thread = epoll_stack(target, **options)
    assert [each["name"] for each in document["threads"] if not each["complete"]] == []
    frames = {jpns.frame_name(frame): frame for frame in thread["frames"]}
    assert frames["Java_Witness_waitInEpoll"]["library"] == LIBRARY
    assert frames["Java_Witness_waitInEpoll"]["file"].endswith("witness.c")
    assert "java.lang.Thread.run" in frames
    assert any(name.startswith("JavaCalls::") and frame["library"] == str(box.libjvm)
               for name, frame in frames.items())
    return thread


def check_from_everywhere(box):
    thread = check_dump(box, box.pid)
    assert proc.status(box.pid, thread["tid"])["NSpid"].split()[-2:] == [
        str(thread["tid"]), str(thread["nid"])]
    for options in (box.inside(), box.sidecar()):
        seen = check_dump(box, 1, **options)
        assert seen["tid"] == seen["nid"] == thread["nid"]
    return thread


@pytest.fixture(scope="module")
def box(default_jdk):
    with container(default_jdk, "Witness", home=ODD_HOME, prefix=NOBODY) as started:
        settle(started)
        yield started


def settle(box):
    jpns.dump_when(box.pid, lambda d: "epoll_wait" in jpns.names(jpns.thread(d, "epoll")))


def test_pid_1_at_an_odd_path(box):
    thread = check_from_everywhere(box)
    heading = jpns.run("-t", "epoll", box.pid).stdout
    assert f"tid={thread['tid']} nid={thread['nid']:#x}" in heading
    assert jpns.dump(box.pid, "-t", hex(thread["nid"]))["threads"][0]["name"] == "epoll"


def test_chroot(jdk):
    with container(jdk, "Witness", how="chroot", prefix=NOBODY) as box:
        settle(box)
        check_from_everywhere(box)
        check_dump(box, box.pid, prefix=WITHOUT_MAP_FILES)


def test_rootless_user_namespace(default_jdk):
    with container(default_jdk, "Witness", prefix=[*NOBODY, "unshare", "--map-root-user"]) as box:
        settle(box)
        check_from_everywhere(box)
        check_dump(box, 1, **box.inside(*NOBODY))


@pytest.mark.parametrize("who", [NOBODY, WITHOUT_MAP_FILES], ids=["own user", "CAP_SYS_PTRACE"])
def test_without_privilege(box, who):
    check_dump(box, 1, **box.inside(*who))
    _, frozen = epoll_stack(1, "--freeze", **box.inside(*who))
    assert frozen["complete"]


@pytest.mark.parametrize("calls", ["process_vm_readv", "ioctl"])
def test_refused_calls_change_nothing(box, calls):
    """Without ioctl, jpns takes the ways of a kernel before 6.11."""
    expected = check_dump(box, box.pid)
    thread = check_dump(box, box.pid, prefix=refusing(calls))
    assert [thread[key] for key in ("tid", "nid", "frames")] == [
        expected[key] for key in ("tid", "nid", "frames")]


def test_kernel_without_schedstat(box, tmp_path):
    expected = check_dump(box, box.pid)
    (tmp_path / "zeros").write_text("0 0 0\n")
    script = f'mount --bind "$0" /proc/{box.pid}/task/{expected["tid"]}/schedstat && exec "$@"'
    before = proc.switches(box.pid, expected["tid"])
    thread = check_dump(box, box.pid, prefix=["unshare", "--mount", "sh", "-c", script,
                                              tmp_path / "zeros"])
    assert thread["frames"] == expected["frames"]
    assert proc.switches(box.pid, expected["tid"]) == before


def symbols(thread):
    return [(frame.get("pc"), jpns.frame_name(frame)) for frame in thread["frames"]]


def check_right_or_absent(thread, expected):
    assert thread["complete"]
    assert [frame["method"] for frame in jpns.java_frames(thread)] == [
        frame["method"] for frame in jpns.java_frames(expected)]
    assert {each for each in symbols(thread) if each[1] != "?"} <= set(symbols(expected))


def upgrade(path, other):
    shutil.copy(other, path.with_suffix(".new"))
    path.with_suffix(".new").rename(path)


def rewrite(path, other):
    """On an overlay this makes a new file of the same number, and spares the mapped one."""
    shutil.copyfile(other, path)


def put_fifo(path, other):
    path.unlink()
    os.mkfifo(path, 0o666)


def put_link(path, other):
    path.unlink()
    path.symlink_to(other)


@pytest.mark.parametrize("replace", [upgrade, rewrite, put_fifo, put_link])
def test_libjvm_replaced_on_disk(default_jdk, replace):
    others = [jdk.libjvm for jdk in jdks.installed() if jdk.release != default_jdk.release]
    with container(default_jdk, "Witness", prefix=NOBODY) as box:
        settle(box)
        expected = check_dump(box, box.pid)
        replace(box.path(box.libjvm), others[-1] if others else scenarios.library("impostor"))
        for target, options in ((box.pid, {}), (box.pid, {"prefix": WITHOUT_MAP_FILES}),
                                (1, box.inside(*NOBODY))):
            document, thread = epoll_stack(target, **options)
            assert document["target"]["java_version"].startswith(default_jdk.version)
            check_right_or_absent(thread, expected)
        if replace is not rewrite:
            assert symbols(epoll_stack(box.pid)[1]) == symbols(expected)


def test_debug_files_are_looked_for_only_inside(default_jdk, tmp_path):
    library, debug = tmp_path / "libwitness.so", tmp_path / "witness.debug"
    output_of("objcopy", "--only-keep-debug", scenarios.library("witness"), debug)
    output_of("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}",
              scenarios.library("witness"), library)

    with container(default_jdk, "Witness", files=[library, debug]) as box:
        def has_lines():
            frames = epoll_stack(box.pid)[1]["frames"]
            return "line" in next(frame for frame in frames if frame.get("library") == LIBRARY)

        settle(box)
        inside = box.path("/app/witness.debug")
        assert has_lines()
        inside.rename(box.path("/tmp/moved"))
        inside.symlink_to("/tmp/moved")
        assert has_lines()
        for destination in (debug, f"../../../../../../..{debug}", "/dev/urandom", inside.name):
            put_link(inside, destination)
            assert not has_lines()
        put_fifo(inside, None)
        assert not has_lines()
