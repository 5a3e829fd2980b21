"""The modes alloc, lock and rss, against what the program itself has measured."""

import json
import math
import re
import signal
import subprocess
import xml.etree.ElementTree as xml
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest
from pytest import approx

import testkit
from support.needs import need_perf_events
from support.pprof import pprof
from testkit import jpns, profiles, scenarios, spawn, wait_until
from testkit.profiles import weight
from testkit.references import jfr_events
from testkit.stripped import stripped_libjvm

MB = 1 << 20
QUICK = ("--debuginfo", "none")
ROOMY = ("-Xmx128m", "-XX:+UseG1GC", "-XX:MaxDirectMemorySize=1g")
SHARES = {"Costs.sixty": ("byte[]", 60), "Costs.thirty": ("long[]", 30), "Costs.ten": ("int[]", 10)}
LOCK = "java.util.concurrent.locks.ReentrantLock$NonfairSync"
REQUESTS = {"alloc": "allocate 300 300", "lock": "contend 800", "rss": "touch"}
UNITS = {"alloc": "bytes", "lock": "ns", "rss": "bytes"}


@dataclass
class Run:
    answer: str
    profile: dict
    said: str
    file: Path


def record(jvm, folder, mode, request, *arguments, **options):
    with profiles.recording(jvm, folder, "-m", mode, *QUICK, *arguments, **options):
        answer = jvm.ask(request)
    return Run(answer, json.loads((folder / "run.json").read_text()),
               (folder / "run.log").read_text(), folder / "run.jfr")


def report(run, name, *arguments):
    return jpns.run("report", "-f", name, "-o", "-", *arguments, run.file)


@pytest.fixture(scope="module")
def jvm(jdk):
    need_perf_events()
    with testkit.launch(jdk, "Costs", flags=ROOMY) as started:
        yield started


@pytest.fixture(scope="module")
def usual_jvm(default_jdk):
    need_perf_events()
    with testkit.launch(default_jdk, "Costs", flags=ROOMY) as started:
        yield started


@pytest.fixture(scope="module", params=REQUESTS)
def run(request, usual_jvm, tmp_path_factory):
    return record(usual_jvm, tmp_path_factory.mktemp("run"), request.param, REQUESTS[request.param])


def tolerance_of_shares(run, jdk):
    """In points. By Hoeffding's inequality, chance exceeds it less than once in 10,000 times.

    Samples that make up for a pause of the breakpoints weigh more, so their number does not tell.
    Whatever they weigh, a share of 60% must not pass for one of 30%.
    """
    sizes = [each["weight"] for each in jfr_events(jdk, run.file, "jdk.ObjectAllocationSample", 0)]
    return min(225 * math.hypot(*sizes) / sum(sizes), 15)


def assert_allocations_are_right(run, jdk):
    total = weight(run.profile, "Costs.allocate")
    assert total == approx(int(run.answer), rel=0.05)
    assert not run.profile["approximate"] and "skewed" not in run.said
    tolerance = tolerance_of_shares(run, jdk)
    for method, (name, share) in SHARES.items():
        own = weight(run.profile, method, **{"class": name})
        assert own == weight(run.profile, method)
        assert 100 * own / total == approx(share, abs=tolerance)


@pytest.mark.plain_only
def test_allocations_have_their_stacks_classes_and_bytes(jvm, default_jdk, tmp_path):
    run = record(jvm, tmp_path, "alloc", "allocate 400 0")
    assert_allocations_are_right(run, default_jdk)
    own = [stack for stack in profiles.stacks(run.profile) if "Costs.allocateOne" in stack.names]
    assert {stack.names[0] for stack in own} == set(SHARES)
    assert not any(stack.incomplete_reason for stack in own)


@pytest.mark.parametrize("alignment", [8, pytest.param(16, marks=pytest.mark.plain_only)])
def test_a_loop_in_step_with_its_tlabs_is_named(default_jdk, launch, tmp_path, alignment):
    """Every TLAB has one size, and the loop allocates 600, 304 and 96 bytes in turn."""
    need_perf_events()
    jvm = launch(default_jdk, "Costs", flags=["-Xmx128m", "-Xmn96m", "-XX:+UseSerialGC",
                                              "-XX:TLABSize=250k", "-XX:-ResizeTLAB",
                                              f"-XX:ObjectAlignmentInBytes={alignment}"])
    run = record(jvm, tmp_path, "alloc", "work 200 5000")
    name, held = re.search(r"skewed.* samples are of (\S+), but their TLABs hold (\d+)%",
                           run.said).groups()
    assert int(held) == approx(dict(SHARES.values())[name], abs=2)


@pytest.mark.plain_only
def test_breakpoints_need_no_privilege(default_jdk, launch, tmp_path):
    need_perf_events(profiles.WITHOUT_PRIVILEGE)
    jvm = launch(default_jdk, "Costs", flags=ROOMY, prefix=profiles.WITHOUT_PRIVILEGE)
    assert_allocations_are_right(
        record(jvm, tmp_path, "alloc", "allocate 300 0", prefix=profiles.WITHOUT_PRIVILEGE),
        default_jdk)


@pytest.mark.plain_only
def test_allocated_bytes_add_up_though_jpns_is_held_up(usual_jvm, tmp_path):
    with profiles.recording(usual_jvm, tmp_path, "-m", "alloc", *QUICK) as process, \
            ThreadPoolExecutor() as pool:
        allocated = pool.submit(usual_jvm.ask, "allocate 2000 0")
        while not allocated.done():
            profiles.hold_up(process)
    profile = json.loads((tmp_path / "run.json").read_text())
    assert weight(profile, thread="main") == approx(int(allocated.result()), rel=0.01)


def test_breakpoints_are_paused_and_the_weights_scaled(default_jdk, launch, tmp_path):
    """With such small TLABs, breakpoints that stayed on would be hit 150,000 times."""
    jvm = launch(default_jdk, "Costs", flags=[*ROOMY, "-XX:TLABSize=4k", "-XX:-ResizeTLAB"])
    run = record(jvm, tmp_path, "alloc", "allocate 600 400")
    assert weight(run.profile, thread="main") == approx(int(run.answer), rel=0.05)
    assert run.profile["paused_ms"] > 500
    hits = run.profile["samples"] + run.profile["lost"]
    assert 0 < hits < 20000 and run.profile["cost_us"] == approx(10 * hits, rel=0.2)
    assert re.search(r"breakpoints took about [\d.]+% of a core .* off for \d+% of", run.said)


def assert_approximate(run):
    assert run.profile["approximate"] and "approximate" in run.said
    assert weight(run.profile, thread="main") == approx(int(run.answer), rel=0.05)
    assert not any("class" in stack for stack in run.profile["stacks"])
    assert weight(run.profile, "Costs.allocate") > int(run.answer) / 2


@pytest.mark.plain_only
def test_without_perf_events_each_threads_count_is_spread(jvm, tmp_path):
    refuse = (scenarios.program("refuse"), "perf_event_open")
    run = record(jvm, tmp_path, "alloc", "allocate 400 0", "-r", 1000, prefix=refuse)
    assert_approximate(run)
    assert "perf events are forbidden" in run.said and "by ptrace" in run.said


def test_without_symbols_each_threads_count_is_spread(default_jdk, launch, tmp_path):
    stripped = stripped_libjvm(default_jdk, tmp_path)
    jvm = launch(default_jdk, "Costs", flags=[*ROOMY, f"-XXaltjvm={stripped.parent}"])
    run = record(jvm, tmp_path, "alloc", "allocate 400 0", "-r", 1000)
    assert_approximate(run)
    assert "libjvm lacks the symbols" in run.said and run.profile["engine"] == "perf"
    assert "(approximate)" in report(run, "text").stdout


@pytest.mark.plain_only
def test_no_breakpoint_outlives_jpns(usual_jvm, tmp_path):
    """A thread has four at most, and a run takes two. So a third run would find none free."""
    for number in range(3):
        file = tmp_path / f"{number}.jfr"
        with spawn([jpns.PATH, "sample", "-m", "alloc", *QUICK, "-o", file, usual_jvm]) as process:
            wait_until(lambda: file.exists() and file.stat().st_size, "the recording to begin")
            usual_jvm.ask("allocate 50 0")
            process.send_signal(signal.SIGKILL)
        assert not jpns.run("report", "-f", "json", "-o", "-", file).json()["approximate"]


@pytest.mark.plain_only
def test_waits_have_their_stacks_classes_and_holders(jvm, tmp_path):
    run = record(jvm, tmp_path, "lock", "contend 900", "-r", 200)
    blamed = report(run, "json", "--blame").json()
    assert blamed["blame"] and weight(blamed) == weight(run.profile)
    kinds = (("Costs$Ledger", "Costs.enterMonitor", "Costs.holdMonitor"),
             (LOCK, "Costs.takeLock", "Costs.holdLock"))
    for measured, (name, waiter, holder) in zip(map(int, run.answer.split()), kinds):
        waited = weight(run.profile, waiter, **{"class": name})
        assert waited == approx(measured, rel=0.3)  # a woken thread may wait for a CPU, too
        assert weight(blamed, holder, **{"class": name}) > 0.6 * waited
        assert weight(run.profile, holder) == 0
    assert weight(run.profile, "java.util.concurrent.ThreadPoolExecutor.getTask") == 0


def test_idle_pools_and_waits_for_work_do_not_count(usual_jvm):
    profile = profiles.sample(usual_jvm, "-m", "lock", "-d", "200ms", *QUICK)
    assert profile["stacks"] == [] and profile["longest_pause_us"] == 0


@pytest.mark.plain_only
def test_new_threads_that_wait_for_other_kinds_of_lock(default_jdk, launch, tmp_path):
    run = record(launch(default_jdk, "Costs"), tmp_path, "lock", "jam")
    assert {(each["thread"], each["class"].split(".")[-1]) for each in run.profile["stacks"]
            if each["weight"] > 1e8} == {("writer", "ReentrantReadWriteLock$NonfairSync"),
                                         ("stamped", "StampedLock"),
                                         ("permit", "Semaphore$NonfairSync")}
    blamed = report(run, "json", "--blame").json()
    assert weight(blamed, "Costs.jam", thread="main") > 0.5 * weight(run.profile, thread="writer")
    assert weight(blamed, thread="permit", complete=False) == weight(run.profile, thread="permit")


def test_a_holder_that_runs_is_blamed_whichever_threads_are_selected(default_jdk, launch):
    jvm = launch(default_jdk, "Costs", flags=ROOMY)
    jvm.ask("hog")
    words = ("-m", "lock", "--blame", "-d", "300ms", "-t", "waiter", *QUICK)
    profile = profiles.sample(jvm, *words)
    assert weight(profile, "Costs.hog", thread="hog") > 0.8 * weight(profile) > 0
    unstopped = profiles.sample(jvm, *words, "--never-stop")
    assert unstopped["longest_pause_us"] == 0
    assert {each["thread"] for each in unstopped["stacks"]} == {"hog"}
    assert weight(unstopped, complete=False) > 0
    # It can be read only while it rests in the VM, as at a safepoint.
    for stack in profiles.stacks(unstopped):
        assert stack.incomplete_reason or (
            "Costs.hog" in stack.names and stack.frames[0]["kind"] == "native"), stack.names
    # At such a rate, the end of a run often falls inside a tick.
    for _ in range(10):
        brief = profiles.sample(jvm, *words, "-d", "50ms", "-r", 10000)
        assert {each["thread"] for each in brief["stacks"]} <= {"hog"}


@pytest.mark.parametrize("collector", ["G1", "Z"])
@pytest.mark.min_jdk(17)
def test_leaks_stand_out_from_the_heap_and_from_what_is_given_back(default_jdk, launch, tmp_path,
                                                                   collector):
    need_perf_events()
    jvm = launch(default_jdk, "Costs", flags=["-Xmx128m", f"-XX:+Use{collector}GC"])
    run = record(jvm, tmp_path, "rss", "touch")
    native = {"region": "native memory"}
    for method, touched, resident in (("leak", 64, 64), ("pileUpBuffer", 32, 32),
                                      ("churn", 128, 0)):
        for key, megabytes in (("weight", touched), ("resident", resident)):
            found = weight(run.profile, f"Costs.{method}", key, **native) / MB
            assert found == approx(megabytes, rel=0.25, abs=4), (method, key)
    assert weight(run.profile, "Java_Costs_leak") > 0.9 * weight(run.profile, "Costs.leak")
    assert weight(run.profile, "Costs.fillHeap", region="Java heap") > 2 * MB
    assert weight(run.profile, "Costs.fillHeap", **native) < MB
    assert re.search(r"REGION\n.* native memory, in Costs.leak\n.*, in Costs.pileUpBuffer",
                     run.said)
    assert re.search(r"\[native memory\];.*\[libcosts.so\+0x\w+\] \d+",
                     report(run, "collapsed", "--offsets").stdout)


def test_a_recording_gives_the_profile_back(run):
    def stacks(profile):
        return sorted((stack.names, [each.get(key) for key in ("thread", "class", "region")],
                       [each.get(key, 0) for key in ("count", "weight", "resident")])
                      for each, stack in zip(profile["stacks"], profiles.stacks(profile)))

    again = report(run, "json").json()
    assert stacks(again) == stacks(run.profile) != []
    assert again["unit"] == run.profile["unit"] == UNITS[run.profile["mode"]]
    assert again.get("cost_us") == run.profile.get("cost_us")


def test_every_format_has_the_modes_unit(run):
    mode, total = run.profile["mode"], weight(run.profile)
    unit, amount = ("nanoseconds", r"[\d.]+ s") if mode == "lock" else ("bytes", r"[\d.]+ MiB")
    lines = profiles.parse_collapsed(report(run, "collapsed").stdout)
    assert sum(number for _, number in lines) == total
    shown = {"alloc": "byte[]", "lock": "Costs$Ledger", "rss": "[native memory]"}[mode]
    assert shown in {frames[0 if mode == "rss" else -1] for frames, _ in lines}
    speedscope, = report(run, "speedscope").json()["profiles"]
    assert (speedscope["unit"], sum(speedscope["weights"])) == (unit, total)
    titles = [each.text for each in xml.fromstring(report(run, "svg").raw).findall(".//{*}title")]
    assert re.fullmatch(rf"all \({amount}, 100.00%\)", titles[0])
    for name in ("text", "html"):
        assert re.search(rf", {amount} in \d+ samples", report(run, name).stdout)
    assert f" {shown.strip('[]')}" in report(run, "text").stdout


@pytest.mark.plain_only
def test_other_tools_read_the_weights(run, default_jdk, tmp_path):
    mode, total = run.profile["mode"], weight(run.profile)
    (tmp_path / "out.pb.gz").write_bytes(report(run, "pprof").raw)
    unit = {"bytes": "B", "ns": "ns"}[UNITS[mode]]
    top = pprof("-top", f"-unit={unit}", tmp_path / "out.pb.gz")
    assert f"Type: {mode}" in top and f"of {total}{unit} total" in top
    event = {"alloc": "ObjectAllocationSample", "lock": "JavaMonitorEnter", "rss": "MemoryTouch"}
    values = jfr_events(default_jdk, run.file, event[mode], 0)
    assert sum(each["samples"] for each in values) == run.profile["samples"]
    if mode == "lock":
        assert "Costs$Ledger" in {each["monitorClass"]["name"] for each in values}
    else:
        assert sum(each["weight"] for each in values) == total


@pytest.mark.parametrize("mode, request_, row", [
    ("alloc", "allocate 100 200", r"MiB/s +THREAD.*\n *\d+ +\d\d+\.\d +main +Costs\."),
    ("lock", "contend 400", r"WAIT% +THREAD.*\n *\d+ +[\d.]+ +pool-\S+ +Costs\.(enter|take)"),
    ("rss", "touch", r"MiB/s +THREAD.*\n *\d+ +\d\d+\.\d +main +Costs\.churn"),
], ids=REQUESTS)
def test_top_ranks_in_the_modes_unit(usual_jvm, tmp_path, mode, request_, row):
    jvm = usual_jvm
    screens = tmp_path / "screens"
    with open(screens, "wb") as out, spawn([jpns.PATH, "top", "-m", mode, *QUICK, jvm], stdout=out,
                                           stdin=subprocess.DEVNULL):
        for _ in range(8):
            before = screens.read_text()
            jvm.ask(request_)
            wait_until(lambda: screens.read_text() != before, "the next screen")
            if re.search(row, screens.read_text()):
                break
    assert re.search(row, screens.read_text())


@pytest.mark.parametrize("words, message", [
    (("--blame",), "--blame needs -m lock"),
    (("-m", "rss", "--engine", "ptrace"), "needs perf events"),
])
def test_options_that_do_not_fit_the_mode(usual_jvm, words, message):
    assert message in jpns.run("sample", *words, usual_jvm, status=2).stderr
