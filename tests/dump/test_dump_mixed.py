"""Stacks that cross between Java and native code, and threads that are not Java's."""

import os
import re
import shutil

import pytest

import testkit
from support.dumps import (QUICK, assert_complete, assert_equals_jstack, assert_in_order,
                           dump_at_rest, frame_named)
from testkit import jpns, proc, scenarios, wait_until

CROSSINGS = 30


def has(name, frame):
    return lambda dump: frame in jpns.names(jpns.thread(dump, name))


@pytest.mark.parametrize("action", ["block", "spin"])
def test_sandwich_has_the_order_of_its_comment(jdk, launch, action):
    jvm = launch(jdk, "Sandwich", action, flags=["-XX:+DisableAttachMechanism"])
    dump = jpns.dump_when(jvm, has("sandwich", "innermost"), "-t", "sandwich")
    thread = jpns.thread(dump, "sandwich")
    assert_complete(thread)
    assert thread["vm_state"] == "_thread_in_native"

    def label(frame):
        if frame.get("library", "").endswith("/libjvm.so"):
            return "libjvm"
        return jpns.frame_name(frame).removeprefix("StubRoutines::") + (
            "(inlined)" if frame.get("inlined") else "")

    assert re.search(r"innermost\(inlined\) middle\(inlined\) Java_Sandwich_inner Sandwich.inner "
                     r"Sandwich.callback call_stub (libjvm )+call_back\(inlined\) "
                     r"Java_Sandwich_outer Sandwich.outer .* java.lang.Thread.run call_stub ",
                     " ".join(map(label, thread["frames"])))


@pytest.mark.min_jdk(22)
def test_upcall_has_the_order_of_its_comment(jdk, launch):
    jvm = launch(jdk, "Upcall")
    jpns.dump_when(jvm, has("sorter", "Upcall.compare"), *QUICK)
    dump, reference = dump_at_rest(jvm)
    assert_equals_jstack(dump, reference)
    assert_in_order(jpns.thread(dump, "sorter"), "Upcall.compare", ".*upcall_stub.*", ".*qsort.*",
                    ".*nep_invoker_blob.*", "Upcall.sort", "java.lang.Thread.run")


@pytest.fixture(scope="module")
def natives(jdk):
    with testkit.launch(jdk, "Natives", CROSSINGS) as jvm:
        yield jvm


def test_many_crossings(natives):
    dump, reference = dump_at_rest(natives)
    assert_equals_jstack(dump, reference)
    crossing = [".*call_stub", "Java_Natives_cross", "Natives.cross", "Natives.bounce"]
    assert_in_order(jpns.thread(dump, "crossings"), "Natives.bounce", *crossing * CROSSINGS,
                    "java.lang.Thread.run")
    assert_in_order(jpns.thread(dump, "attached-from-native"), "Natives.bounce", ".*call_stub",
                    "attach_and_call")


def test_a_plain_native_thread_has_no_java_attributes(natives):
    dump = jpns.dump_when(natives, has("plain-native", "rest_unattached"), *QUICK)
    thread = jpns.thread(dump, "plain-native")
    assert_complete(thread)
    assert {frame["kind"] for frame in thread["frames"]} == {"native"}
    assert not {"java_id", "state", "vm_state"} & set(thread)


def test_every_thread_is_there_and_complete(natives):
    def while_no_thread_starts_or_ends():
        before = set(proc.threads(natives.pid))
        dump = jpns.dump(natives, *QUICK)
        return set(proc.threads(natives.pid)) == before and (dump, before)

    dump, tids = wait_until(while_no_thread_starts_or_ends, "the JVM's threads to settle")
    assert sorted(thread["tid"] for thread in dump["threads"]) == sorted(tids)
    assert sum(thread["cpu_ms"] for thread in dump["threads"]) > 10
    assert dump["format"] == 1
    assert (dump["target"]["pid"], dump["target"]["source"]) == (natives.pid, "live")
    assert dump["target"]["java_version"].startswith(natives.jdk.version)
    assert dump["findings"] == []
    for thread in dump["threads"]:
        assert_complete(thread)
    assert_in_order(jpns.thread(dump, "VM Thread"), r"VMThread::run\(\)")


def test_the_vms_own_threads_have_their_full_names(natives):
    reference = {thread.nid: thread.name for thread in testkit.jstack(natives)}
    assert "VM Periodic Task Thread" in reference.values()
    names = {thread["nid"]: thread["name"] for thread in jpns.dump(natives, *QUICK)["threads"]}
    # An idle compiler thread may end at any time.
    lasting = {nid: name for nid, name in reference.items() if "CompilerThread" not in name}
    assert {nid: names.get(nid) for nid in lasting} == lasting


def start_late_launcher(jdk):
    launcher = scenarios.program("late_launcher", *jdk.link_flags)
    words = [launcher, jdk.libjvm, scenarios.classes("Names", jdk), "Names"]
    return testkit.jvm.start(jdk, words, ready=False)


def assert_still_starting(jvm):
    """The message may come with native frames or instead of them."""
    assert "starting" in jpns.run(*QUICK, jvm, status=None).stderr


def test_a_custom_launcher_before_and_after_it_creates_the_jvm(jdk):
    with start_late_launcher(jdk) as jvm:
        assert jvm.read_line() == "LOADED"
        assert_still_starting(jvm)
        assert jvm.ask() == "READY"
        main = jpns.thread(jpns.dump(jvm, *QUICK), "main")
    assert main["tid"] == jvm.pid
    assert_complete(main)
    assert_in_order(main, "Names.main", ".*call_stub", "run_main.*", "main", "_start")


def test_a_jvm_paused_in_its_start(jdk, launch):
    jvm = launch(jdk, "Names", ready=False,
                 flags=["-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup"])
    pause = jvm.folder / f"vm.paused.{jvm.pid}"
    wait_until(pause.exists, "the JVM to pause")
    assert_still_starting(jvm)

    pause.unlink()
    # Dumps that race with the rest of the start may fail, but not crash or hang.
    wait_until(lambda: "Scenario.ready" in jpns.run(*QUICK, jvm, status=None).stdout, "main to run")


def copy_with_a_renamed_field(jdk, home, field):
    """The JDK as links, but for the files whose real place tells it where its home is."""
    def link_or_copy(source, copy):
        moved = os.path.basename(source) in ("java", "libjli.so", "libjvm.so")
        (shutil.copy if moved else os.symlink)(source, copy)

    for part in ("bin", "conf", "jre", "lib"):
        if (jdk.home / part).exists():
            shutil.copytree(jdk.home / part, home / part, copy_function=link_or_copy,
                            ignore_dangling_symlinks=True)
    libjvm = home / jdk.libjvm.relative_to(jdk.home)
    libjvm.write_bytes(libjvm.read_bytes().replace(field + b"\0", b"X" + field[1:] + b"\0"))
    return testkit.Jdk(home, jdk.release, jdk.version)


@pytest.mark.parametrize("field", ["_last_Java_sp", "_scopes_pcs_offset"])
def test_an_unknown_layout_is_named_and_leaves_the_native_frames(default_jdk, tmp_path, field):
    changed = copy_with_a_renamed_field(default_jdk, tmp_path / "jdk", field.encode())
    words = [changed.java, *testkit.jvm.command(default_jdk, "Sandwich", "block")[1:]]
    with testkit.jvm.start(changed, words) as jvm:
        def inner_frames():
            result = jpns.run("-f", "json", jvm)
            assert field in result.stderr
            return [thread for thread in result.json()["threads"]
                    if "innermost" in jpns.names(thread)]

        sandwich, = wait_until(inner_frames, "the native frames")
    shutil.rmtree(changed.home)
    assert frame_named(sandwich, "innermost")["line"] == 15
    assert_in_order(sandwich, "innermost", "middle", "Java_Sandwich_inner")
    assert sandwich["complete"] == ("java.lang.Thread.run" in jpns.names(sandwich))
