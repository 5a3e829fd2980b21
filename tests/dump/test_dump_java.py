"""Java frames of every shape, against jstack."""

import pytest

import testkit
from support.dumps import (QUICK, assert_complete, assert_equals_jstack, assert_in_order,
                           dump_at_rest, frame_named)
from testkit import jpns, profiles, wait_until

DEPTH = 20_000


@pytest.fixture(scope="module")
def shapes(jdk):
    with testkit.launch(jdk, "Shapes", DEPTH, flags=["-Xbatch"]) as jvm:
        return dump_at_rest(jvm)


def test_frames_and_lines_equal_jstacks(shapes):
    assert_equals_jstack(*shapes)


def test_a_deoptimised_frame_is_marked(shapes):
    frame = frame_named(jpns.thread(shapes[0], "deoptimised"), "Shapes.speculate")
    assert (frame["kind"], frame.get("deoptimised")) == ("compiled", True)


def test_an_osr_frame_is_marked(shapes):
    frame = frame_named(jpns.thread(shapes[0], "osr"), "Shapes.loop")
    assert (frame["kind"], frame.get("osr")) == ("compiled", True)


def test_an_ordinary_compiled_frame_is_not_marked(shapes):
    frame = frame_named(jpns.thread(shapes[0], "arguments"), "Shapes.manyArguments")
    assert (frame["kind"], frame["signature"]) == ("compiled", "(LShapes$Leaf;JJJJJJDJJ)J")
    assert frame["compile_id"] > 0 and frame["tier"] == 4
    assert not any(frame.get(key) for key in ("osr", "deoptimised", "approximate"))


def test_a_very_deep_stack_is_whole(shapes):
    assert jpns.names(jpns.thread(shapes[0], "deep")).count("Shapes.descend") == DEPTH + 1


def test_the_vms_frames_stand_between_an_initialiser_and_its_caller(shapes):
    assert_in_order(jpns.thread(shapes[0], "initialiser"), r"Shapes\$Initialiser.<clinit>",
                    ".*call_stub", "JavaCalls::call_helper.*", "InstanceKlass::initialize_impl.*",
                    r"Shapes.lambda\$main.*", "java.lang.Thread.run", ".*call_stub")


@pytest.mark.parametrize("flags, tiers", [
    pytest.param(["-Xint"], set(), id="interpreter"),
    pytest.param(["-Xbatch", "-XX:TieredStopAtLevel=1"], {1}, id="c1"),
    pytest.param(["-Xbatch", "-XX:-TieredCompilation"], {4}, id="c2"),
    # Compiling all that the JDK runs would take seconds.
    pytest.param(["-Xcomp", "-XX:TieredStopAtLevel=3", "-XX:CompileCommand=quiet",
                  *(f"-XX:CompileCommand=compileonly,{classes}::*" for classes in (
                      "Shapes*", "java.lang.Thread", "java.util.concurrent.*", "*Unsafe"))],
                 {3}, id="xcomp"),
])
def test_every_way_of_running_code(jdk, launch, flags, tiers):
    dump, reference = dump_at_rest(launch(jdk, "Shapes", 100, flags=flags))
    assert_equals_jstack(dump, reference)
    seen = {frame["tier"] for thread in dump["threads"] for frame in jpns.java_frames(thread)
            if frame["kind"] == "compiled" and not frame.get("native_method")}
    # With a long queue or a trivial method, tier 3 gives way to the tiers below it.
    assert tiers <= seen <= (tiers | {1, 2} if 3 in tiers else tiers)


def test_a_fleet_with_inlined_methods(jdk, launch):
    dump, reference = dump_at_rest(launch(jdk, "Fleet", 8, 20, flags=["-Xbatch"]))
    assert_equals_jstack(dump, reference)
    workers = [jpns.thread(dump, f"worker-{number}") for number in range(4)]
    assert [worker["state"] for worker in workers] == [
        "WAITING", "TIMED_WAITING", "WAITING", "BLOCKED"]
    assert {worker["vm_state"] for worker in workers} == {"_thread_blocked"}
    assert any(frame.get("inlined") for frame in jpns.java_frames(workers[0]))


def test_deadlocked_threads(jdk, launch):
    assert_equals_jstack(*dump_at_rest(launch(jdk, "Deadlocks")))


def test_the_culprit_of_a_stuck_safepoint_shows_grind(jdk, launch):
    jvm = launch(jdk, "NoSafepoint", flags=["-XX:+UseSerialGC", "-Xbatch"])

    def stuck(dump):
        return "SafepointSynchronize::begin()" in jpns.names(jpns.thread(dump, "VM Thread")) and (
            "NoSafepoint.grind" in jpns.names(jpns.thread(dump, "culprit")))

    culprit = jpns.thread(jpns.dump_when(jvm, stuck, *QUICK), "culprit")
    assert_complete(culprit)
    assert culprit["vm_state"] == "_thread_in_Java"
    assert frame_named(culprit, "NoSafepoint.grind")["kind"] == "compiled"
    assert_in_order(culprit, "NoSafepoint.grind", "java.lang.Thread.run")


def test_a_leaf_call_is_not_put_in_the_next_inlined_method(jdk, launch):
    jvm = launch(jdk, "LeafCall", flags=[
        "-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
        "-XX:CompileCommand=dontinline,LeafCall::round"])

    def callers_of_the_clock():
        profile = profiles.sample(jvm, "-d", "300ms", "-r", 1000, *QUICK)
        return [stack.frames[stack.names.index("os::javaTimeNanos()") + 1]
                for stack in profiles.stacks(profile, "clock")
                if "os::javaTimeNanos()" in stack.names]

    for caller in wait_until(callers_of_the_clock, "a sample in the clock"):
        assert jpns.frame_name(caller) == "LeafCall.round"
        assert caller["approximate"] and "compile_id" not in caller
