"""jpns on real arm64 JVMs, under emulation. scripts/test-aarch64 prepares and runs these."""

import os
import shutil

import pytest

from support.dumps import (QUICK, assert_complete, assert_equals_jstack, assert_in_order,
                           assert_stepped_right, check_polls, frame_named, java_view)
from guest import PATIENCE, boot
from testkit import jpns, parse_jstack, profiles, wait_until
from testkit.call_check import CallCheck
from testkit.call_graph import TIERS, compile_commands

STEPS = int(os.environ.get("JPNS_GUEST_STEPS", 3000))
REPEATS = 25  # steps without a new stack, after which the thread runs freely for a moment
SANDWICH = ("innermost", "middle", "Java_Sandwich_inner", "Sandwich.inner", "Sandwich.callback",
            ".*call_stub", "JavaCalls::call_helper.*", "call_back", "Java_Sandwich_outer",
            "Sandwich.outer", "java.lang.Thread.run")


@pytest.fixture(scope="module", params=os.environ.get("JPNS_GUESTS", "17 25").split(),
                ids="jdk{}".format)
def guest(request, tmp_path_factory):
    with boot(int(request.param), tmp_path_factory.mktemp("guest")) as booted:
        yield booted


def at_rest(guest, pid):
    def reference():
        threads = parse_jstack(guest.run("jattach", pid, "threaddump"))
        return [thread for thread in threads if thread.frames]

    def attempt():
        before = reference()
        dump = guest.dump(pid, *QUICK)
        return (dump, before) if reference() == before else None

    return wait_until(attempt, "the JVM to rest", PATIENCE)


def test_resting_threads_equal_jstacks_and_none_is_stopped(guest):
    with guest.launch("Fleet", 8, 3) as pid:
        dump, reference = at_rest(guest, pid)
        unstopped = guest.dump(pid, "--never-stop", "-t", "worker-*", *QUICK)
        second_opinion = guest.dump(pid, "--unwinder", "libunwind", "-t", "worker-*", *QUICK)
        repl = guest.run("jpns", "repl", "-c", "thread worker-1", "-c", "bt", pid)
    assert_equals_jstack(dump, reference)
    for thread in dump["threads"]:
        assert_complete(thread)
    assert any(frame.get("inlined") for frame in jpns.java_frames(jpns.thread(dump, "worker-0")))
    for other in (unstopped, second_opinion):
        assert len(other["threads"]) == 8
        for thread in other["threads"]:
            assert jpns.names(thread) == jpns.names(jpns.thread(dump, thread["name"]))
    assert "Fleet.block" in repl


def test_sandwich(guest):
    with guest.launch("Sandwich", "block") as pid:
        dump = guest.dump_when(pid, lambda dump: "innermost" in jpns.names(dump["threads"][0]),
                               "-t", "sandwich")
    assert_complete(dump["threads"][0])
    assert_in_order(dump["threads"][0], *SANDWICH)


def test_zgc_a_virtual_thread_and_an_upcall(guest):
    """Each of these has its own layout on aarch64. JDK 17 has only the first."""
    with guest.launch("Fleet", 2, 1, flags=["-XX:+UseZGC"]) as pid:
        for _ in range(2):
            guest.run("jattach", pid, "jcmd", "GC.run")
        assert_equals_jstack(*at_rest(guest, pid))
    if guest.release < 25:
        return
    with guest.launch("Virtual", 3) as pid:
        dump = guest.dump_when(
            pid, lambda dump: "Virtual.crunch" in jpns.names(jpns.thread(dump, "mounted"))
            and jpns.thread(dump, "mounted")["vm_state"] == "_thread_in_Java", "--virtual", *QUICK)
    for thread in dump["threads"]:
        assert_complete(thread)
    assert jpns.names(jpns.thread(dump, "mounted")).count("Virtual.descend") == 201
    assert jpns.names(jpns.thread(dump, "parked-2")).count("Virtual.descend") == 6
    with guest.launch("Upcall") as pid:
        dump = guest.dump_when(pid, lambda dump: "Upcall.compare" in jpns.names(dump["threads"][0]),
                               "-t", "sorter", *QUICK)
    assert_complete(dump["threads"][0])
    assert_in_order(dump["threads"][0], "Upcall.compare", ".*upcall_stub.*", ".*qsort.*",
                    "Upcall.sort", "java.lang.Thread.run")


def test_deadlocks(guest):
    with guest.launch("Deadlocks") as pid:
        dump = guest.dump_when(pid, lambda dump: len(dump["findings"]) >= 4, *QUICK)
        locals_ = jpns.thread(guest.dump(pid, "--locals", "-t", "monitor-a", *QUICK), "monitor-a")
    cycles = [sorted(dump["threads"][index]["name"] for index in finding["threads"])
              for finding in dump["findings"]]
    assert sorted(cycles) == [[f"{kind}-a", f"{kind}-b"]
                              for kind in ("init", "lock", "mixed", "monitor")]
    first, second = frame_named(locals_, "Deadlocks.monitors")["locals"][:2]
    assert (first["name"], second["name"]) == ("first", "second")
    assert "java.lang.Object" in first["value"] and first["value"] != second["value"]


def test_no_safepoint(guest):
    with guest.launch("NoSafepoint", flags=["-XX:+UseSerialGC", "-Xbatch"]) as pid:
        dump = guest.dump_when(pid, lambda dump: dump["findings"], *QUICK)
    finding, = dump["findings"]
    culprit, = (dump["threads"][index] for index in finding["threads"])
    assert (finding["kind"], culprit["name"]) == ("safepoint", "culprit")
    assert_complete(culprit)
    assert "NoSafepoint.grind" in jpns.names(culprit)


def test_a_crash_core_in_the_guest_and_on_the_host(guest, tmp_path):
    folder = guest.install("Sandwich")
    crash = guest.java("Sandwich", "crash", flags=["-XX:+UseSerialGC", "-XX:ErrorFile=/tmp/hs_err"])
    guest.shell(f"ulimit -c unlimited; ({crash}); mv /tmp/core* /tmp/crashed\n"
                f"dd if=/tmp/crashed of=/work/core bs=512k")
    core = guest.work / "core"
    sysroot = tmp_path / "sysroot"
    shutil.copytree(guest.root / "usr", sysroot / "usr", symlinks=True)
    shutil.copytree(folder, sysroot / "work" / "Sandwich")
    dumps = guest.dump("/tmp/crashed"), jpns.dump(core, "--sysroot", sysroot)
    guest.run("rm", "/tmp/crashed", "/work/core")
    for dump in dumps:
        finding = dump["findings"][0]
        thread = dump["threads"][finding["threads"][0]]
        assert (finding["kind"], finding["signal"], int(finding["address"], 16)) == (
            "crash", "SIGSEGV", 0)
        assert_complete(thread)
        assert_in_order(thread, *SANDWICH)
        assert frame_named(thread, "innermost")["line"] == 19
    assert [java_view(thread) for thread in dumps[0]["threads"]] == [
        java_view(thread) for thread in dumps[1]["threads"]]


@pytest.mark.parametrize("tier", TIERS)
def test_every_instruction(guest, tier):
    flags, rounds, level = TIERS[tier]

    def read_class(name):
        file = guest.work / "Steps" / f"{name}.class"
        return file.read_bytes() if file.exists() else b""

    flags = [*flags, *compile_commands(guest.release)]
    with guest.launch("Steps", rounds // 4, flags=flags) as pid:
        profile = guest.json("single-step", pid, "stepped", STEPS, REPEATS)
    assert ("Steps.farRound", level) in assert_stepped_right(profile, CallCheck(read_class))


def test_every_instruction_of_a_safepoint(guest):
    def step():
        with guest.launch("Polls", flags=TIERS["c2"][0]) as pid:
            return check_polls(guest.json("single-step", pid, "stepped", 10_000))

    wait_until(step, "a safepoint among the steps", PATIENCE)


@pytest.mark.parametrize("engine", ["perf", "ptrace"])
def test_split_is_rooted(guest, engine):
    stacks = []
    with guest.launch("Split") as pid:
        while profiles.count(stacks) < 400:
            profile = guest.json("jpns", "sample", "--engine", engine, "-d", 5, "-f", "json",
                                 "-o", "-", pid)
            stacks += profiles.stacks(profile, "busy")
    assert profiles.percent(stacks, profiles.is_rooted) >= 99.5
    shares = [profiles.percent_under(stacks, f"Split.{name}")
              for name in ("sixty", "thirty", "ten")]
    assert shares == sorted(shares, reverse=True) and sum(shares) > 90
