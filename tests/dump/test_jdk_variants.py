"""What only some JDKs, builds or flags make hard to read."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import testkit
from support.dumps import QUICK
from support.locks import SMALL_CORE
from testkit import cores, jpns, proc, profiles, scenarios
from testkit.jvm import command

pytestmark = pytest.mark.plain_only


def overwrite(jvm, symbol, value):
    """Changes one of libjvm's variables, as an attached profiler does."""
    symbols = subprocess.check_output(["nm", jvm.jdk.libjvm], text=True)
    offset = int(re.search(rf"^(\w+) \w {symbol}$", symbols, re.MULTILINE)[1], 16)
    start = re.search(r"^(\w+)-.*/libjvm\.so$", Path(f"/proc/{jvm}/maps").read_text(), re.MULTILINE)
    with open(f"/proc/{jvm}/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), value, int(start[1], 16) + offset)


def test_a_release_newer_than_any_tested_is_said_once(newest_jdk, launch):
    jvm = launch(newest_jdk, "Variants", "raw")
    assert "newer" not in jpns.run(*QUICK, jvm).stderr
    overwrite(jvm, "_ZN19Abstract_VM_Version17_vm_major_versionE", (99).to_bytes(4, "little"))
    for words in (["dump"], ["sample", "-d", "300ms", "--loop", "100ms", "-f", "json", "-o", "-"]):
        result = jpns.run(*words, *QUICK, jvm)
        assert len(re.findall(r"this JVM is newer than JDK \d+", result.stderr)) == 1


@pytest.mark.max_jdk(11)
def test_an_agents_raw_monitor_is_no_java_lock(jdk, launch):
    dump = jpns.dump_when(launch(jdk, "Variants", "raw"), lambda dump: any(
        "SimpleEnter" in name for name in jpns.names(jpns.thread(dump, "entering"))), *QUICK)
    assert "waiting_for" not in jpns.thread(dump, "entering")


@pytest.mark.min_jdk(25)
def test_a_lock_among_thousands_in_the_monitor_table(jdk, launch):
    jvm = launch(jdk, "Variants", "monitors", flags=[
        "-XX:+UnlockDiagnosticVMOptions", "-Xint", "-XX:+UseCompactObjectHeaders",
        "-XX:MonitorUsedDeflationThreshold=0", "-XX:GuaranteedAsyncDeflationInterval=0"])
    top = jpns.java_frames(jpns.thread(jpns.dump(jvm, *QUICK), "holder"))[0]
    assert (top["method"], [lock["class"] for lock in top["locks"]]) == ("hold", ["Variants"])


def positions(thread):
    return [(frame["method"], frame.get("bci"), frame.get("line"))
            for frame in jpns.java_frames(thread)]


@pytest.mark.max_jdk(8)
@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1"])
def test_stacks_are_whole_during_a_full_collection(jdk, launch, collector):
    flags = [flag for flag in SMALL_CORE if not flag.endswith("GC")]
    jvm = launch(jdk, "Variants", "collect", flags=[*flags, "-Xmx64m", f"-XX:+Use{collector}GC"])
    before = jpns.thread(jpns.dump_when(jvm, lambda dump: jpns.thread(
        dump, "sleeper")["state"] == "TIMED_WAITING", *QUICK), "sleeper")
    assert [method for method, _, _ in positions(before)].count("descend") == 3
    assert jvm.ask() == "ok"

    def stopped_while_objects_move():
        proc.stop(jvm.pid)
        dump = jpns.dump(jvm, *QUICK)
        if any(re.search(r"mark_sweep_phase|PSParallelCompact::(compact|marking_phase)\(", name)
               for thread in dump["threads"] for name in jpns.names(thread)):
            return dump
        os.kill(jvm.pid, signal.SIGCONT)
        return None

    for dump in (testkit.wait_until(stopped_while_objects_move, "a full collection"),
                 jpns.dump(cores.snapshot(jvm), *QUICK)):
        sleeper, = (each for each in dump["threads"] if each["nid"] == before["nid"])
        assert positions(sleeper) == positions(before) and sleeper["complete"]


def share_of_approximate_tops(jvm):
    """Of the samples that caught an optimised Split.burn between calls.

    A prologue or an epilogue has no line, and is always exact, since nothing is inlined into it.
    """
    def is_wanted(stack):
        return (stack.names[:1] == ["Split.burn"] and stack.frames[0]["kind"] == "compiled"
                and "line" in stack.frames[0])

    stacks = profiles.gather(jvm, "busy", 10, "-r", 1000, "--lines", *QUICK, only=is_wanted)
    return profiles.percent(stacks, lambda stack: stack.frames[0].get("approximate"))


def test_code_from_before_debug_non_safepoints_stays_approximate(jdk, launch):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-Xbatch", "-XX:-TieredCompilation"]
    with testkit.launch(jdk, "Split", flags=[*flags, "-XX:+DebugNonSafepoints"]) as jvm:
        assert share_of_approximate_tops(jvm) == 0
    # What is compiled after the change is exact, so everything must have been compiled before it.
    jvm = launch(jdk, "Split",
                 flags=[*flags, "-XX:-UseOnStackReplacement", "-XX:CompileThreshold=100"])
    testkit.wait_until(lambda: int(jvm.ask()) > 1000, "a thousand rounds")
    overwrite(jvm, "DebugNonSafepoints", b"\1")
    assert share_of_approximate_tops(jvm) == 100


@pytest.mark.min_jdk(25)
def test_blobs_from_an_aot_cache(jdk, launch, tmp_path):
    jar, cache = tmp_path / "split.jar", tmp_path / "split.aot"
    subprocess.run([jdk.tool("jar"), "cf", jar, "-C", scenarios.classes("Split", jdk), "."],
                   check=True)
    flags = ["-cp", str(jar), "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=exclude,Split::lambda*"]
    subprocess.run(command(jdk, "Split", flags=[*flags, f"-XX:AOTCacheOutput={cache}"]),
                   check=True, stdin=subprocess.DEVNULL, capture_output=True, cwd=tmp_path)
    jvm = launch(jdk, "Split", flags=[*flags, "-XX:AOTMode=on", f"-XX:AOTCache={cache}"])
    stacks = profiles.gather(jvm, "busy", 1000, "-r", 2000, *QUICK)
    assert any("AdapterBlob" in stack.names for stack in stacks)
    assert [stack.names for stack in stacks if not profiles.is_rooted(stack)
            or "StubRoutines::call_stub" not in stack.names] == []
