"""Checks that several files of dump tests make."""

import collections
import re

from testkit import jpns, jstack, wait_until
from testkit.call_graph import fault_in

QUICK = ("--debuginfo", "none")


def without_address(class_name):
    """jstack ends a hidden class with /0x1; hs_err and jpns with +0x1, or nothing before JDK 15."""
    return re.sub(r"[+/](0x)?[0-9a-f]+$", "", class_name)


def java_view(thread):
    """What jstack also says of a thread."""
    return [(without_address(frame["class"]), frame["method"],
             frame.get("line"), bool(frame.get("native_method")),
             None if frame.get("native_method") else frame.get("file"),
             frame.get("module", "").partition("@")[0])
            for frame in jpns.java_frames(thread)]


def jstack_view(thread):
    return [(without_address(frame.class_name), frame.method, frame.line, frame.native,
             frame.file, (frame.module or "").partition("@")[0]) for frame in thread.frames]


def dump_at_rest(jvm, *arguments):
    """A dump, and jstack's Java threads, which were the same before and after it."""
    def reference():
        return [thread for thread in jstack(jvm) if thread.frames]

    def attempt():
        before = reference()
        dump = jpns.dump(jvm, *QUICK, *arguments)
        return (dump, before) if reference() == before else None

    return wait_until(attempt, "the JVM to rest")


def assert_complete(thread):
    assert thread["complete"], (thread["name"], thread["incomplete_reason"], jpns.names(thread))


def assert_equals_jstack(dump, reference):
    assert "main" in [thread.name for thread in reference]
    by_nid = {thread["nid"]: thread for thread in dump["threads"]}
    for expected in reference:
        thread = by_nid[expected.nid]
        assert_complete(thread)
        assert java_view(thread) == jstack_view(expected), expected.name
        assert (thread["name"], thread["java_id"], thread["daemon"], thread["state"]) == (
            expected.name, expected.java_id, expected.daemon, expected.state)
        assert thread["frames"][-1]["kind"] == "native"


def assert_in_order(thread, *patterns):
    """The thread has frames whose names match, in this order, with or without others between."""
    names = iter(jpns.names(thread))
    for pattern in patterns:
        assert any(re.fullmatch(pattern, name) for name in names), (pattern, jpns.names(thread))


def frame_named(thread, name):
    frame, = (frame for frame in thread["frames"] if jpns.frame_name(frame) == name)
    return frame


def assert_stepped_right(profile, calls):
    """Gives the frames of the scenario that were seen, as pairs of method and tier."""
    faults, incomplete, seen = collections.Counter(), collections.Counter(), set()
    for stack in profile["stacks"]:
        frames = [profile["frames"][index] for index in stack["frames"]]
        top = " < ".join(f"{jpns.frame_name(frame)} {frame.get('pc')}" for frame in frames[:3])
        if fault := fault_in(frames, stack["complete"]):
            faults[f"{fault} at {stack['pc']}: {top}"] += stack["count"]
        if not stack["complete"]:
            incomplete[f"{stack['incomplete_reason']} at {stack['pc']}: {top}"] += stack["count"]
        seen |= {(jpns.frame_name(frame), frame.get("tier")) for frame in frames}
    verdict = calls.judge(profile)
    assert not faults
    assert not verdict.examples
    assert verdict.calls_checked > verdict.samples
    assert verdict.incomplete <= verdict.samples / 10_000, incomplete
    return seen


def check_polls(profile):
    """In the scenario Polls, the safepoint's stub stands on the pc at which the poll trapped.
    Gives whether the steps went from a trap into the stub."""
    trapped, under_stub, entered = set(), set(), False
    for stack in profile["stacks"]:
        frames = [profile["frames"][index] for index in stack["frames"]]
        names = [jpns.frame_name(frame) for frame in frames]
        assert stack["complete"], (stack["incomplete_reason"], stack["pc"], names)
        pc = int(frames[names.index("Polls.farSpin")]["pc"], 16)
        if "SafepointBlob" in names:
            under_stub.add(pc)
            entered |= "JVM_handle_linux_signal" in names
        elif "JVM_handle_linux_signal" in names:
            trapped.add(pc)
    # The stub returns to the instruction behind the poll.
    assert all(0 <= pc - poll <= 8 for pc in under_stub for poll in trapped), (trapped, under_stub)
    return entered and bool(trapped)
