"""The vitals agree with the JVM's and the kernel's own figures, and lead to the right findings."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import pytest

from testkit import cores, jpns, proc, wait_until
from testkit.processes import spawn

MB = 1 << 20
COLLECTORS = {"Serial": "Serial", "Parallel": "Parallel", "G1": "G1", "Z": "ZGC",
              "Shenandoah": "Shenandoah", "ConcMarkSweep": "CMS"}


def why(target, seconds=0.2):
    return jpns.run("why", "-f", "json", "-d", seconds, target).json()


def verdicts(document):
    return [(finding["kind"], finding["severity"]) for finding in document["findings"]]


def why_when(target, wanted, seconds=0.2):
    """The incidents take a moment to develop."""
    return wait_until(lambda: wanted in verdicts(found := why(target, seconds)) and found,
                      str(wanted))


def collectors_of(jdk):
    missing = {"Z", "Shenandoah"} if jdk.release < 17 else {"ConcMarkSweep"}
    return [name for name in COLLECTORS if name not in missing]


@pytest.mark.plain_only
def test_vitals_agree_with_the_jvm_under_every_collector(jdk, launch):
    """The heap is so large that no collector starts a cycle between the two readings."""
    for collector in collectors_of(jdk):
        jvm = launch(jdk, "Pressure", "quiet",
                     flags=[f"-XX:+Use{collector}GC", "-Xms64m", "-Xmx512m", "-Xint"])
        earlier = int(jvm.ask().split()[-1])
        vitals = why(jvm, 0.001)["vitals"]
        heap, metaspace, code, gc_ms, later = map(int, jvm.ask().split())
        assert (vitals["program"], vitals["gc"]["collector"]) == ("Pressure", COLLECTORS[collector])
        assert vitals["heap"]["limit"] == 512 * MB
        assert vitals["heap"]["used"] == pytest.approx(heap, abs=2 * MB), collector
        assert 20e6 < vitals["heap"]["used_after_marking"] <= heap + MB, collector
        assert vitals["metaspace"]["used"] == pytest.approx(metaspace, abs=MB / 4), collector
        assert vitals["code_cache"]["used"] == pytest.approx(code, rel=0.05)
        assert vitals["gc"]["last_cause"] == "System.gc()" or collector in ("Z", "Shenandoah")
        assert 0 < vitals["gc"]["pause_ms"] <= vitals["safepoints"]["time_ms"]
        if collector in ("Serial", "Parallel"):
            assert vitals["gc"]["pause_ms"] == pytest.approx(gc_ms, abs=10, rel=0.5)
        assert earlier - 2 <= vitals["uptime_ms"] <= later + 1000
        jvm.process.kill()


def test_shenandoahs_heap_is_never_empty(jdk_of, launch):
    """Its count is zero while it lists its free regions, which takes long when they are many."""
    jvm = launch(jdk_of(26), "Pressure", "quiet", flags=[
        "-XX:+UseShenandoahGC", "-XX:+UnlockDiagnosticVMOptions", "-Xint", "-Xmx8g",
        "-XX:+UnlockExperimentalVMOptions", "-XX:ShenandoahGCHeuristics=aggressive",
        "-XX:ShenandoahRegionSize=256k"])
    heaps = [why(jvm, 0.001)["vitals"]["heap"] for _ in range(60)]
    assert min(heap["used"] for heap in heaps if "used" in heap) > 20e6


def test_vitals_without_counters_and_on_a_core(default_jdk, launch):
    jvm = launch(default_jdk, "Pressure", "quiet", prefix=["prlimit", "--nofile=77"],
                 flags=[*cores.SMALL, *cores.LEAVE_FILES_OUT, "-Xmx40m", "-Xint"])
    live = why(jvm)["vitals"]
    assert live["descriptors"] == {"used": len(os.listdir(f"/proc/{jvm}/fd")), "limit": 77}
    assert live["threads"] == len(os.listdir(f"/proc/{jvm}/task"))
    assert 0 < live["cpus"] <= len(os.sched_getaffinity(jvm.pid))
    assert live["gc"]["full_collections"] == 1 and "pause_ms" not in live["gc"]
    assert (live["watched"]["collections"], live["watched"]["gc_pause_ms"]) == (0, 0)
    assert live["watched"]["span_ms"] >= 200
    assert re.match(r"Pressure, pid \d+, JDK \S+, up \w+, at [-\d]{10} [:\d]{8} UTC\n"
                    r"\d+ threads; heap 2\d of 40 MB; \d collections?; [.\d]+ CPUs?\n\n\"",
                    jpns.run("dump", jvm).stdout)
    core = cores.snapshot(jvm)
    dead = jpns.run("why", "-f", "json", core).json()["vitals"]
    assert [dead[key] for key in ("program", "heap", "gc", "code_cache")] == [
        live[key] for key in ("program", "heap", "gc", "code_cache")]
    assert not {"cpus", "descriptors", "watched", "uptime_ms"} & set(dead)
    assert jpns.run("dump", core).stdout.startswith(f"Pressure, a core of pid {jvm}, JDK ")


def test_a_full_heap_is_a_problem(jdk, launch):
    jvm = launch(jdk, "Incident", "fullHeap", flags=["-XX:+UseSerialGC", "-Xmx16m"])
    first = why_when(jvm, ("memory", "problem"), 0.4)["findings"][0]
    assert first["text"].startswith("Memory: the heap is full, and collections took ")
    assert verdicts(jpns.dump(jvm))[0] == ("memory", "note")


@pytest.mark.parametrize("collector", ["Serial", "G1"])
def test_a_full_heap_without_counters_and_on_a_core(default_jdk, launch, collector):
    flags = [flag.replace("Serial", collector) for flag in cores.SMALL]
    jvm = launch(default_jdk, "Incident", "fullHeap", flags=[*flags, *cores.LEAVE_FILES_OUT])
    assert why_when(jvm, ("memory", "problem"), 0.4)["vitals"]["watched"]["gc_pause_sampled"]
    assert verdicts(jpns.dump(cores.snapshot(jvm)))[0] == ("memory", "note")


@pytest.mark.plain_only
@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1"])
def test_a_heap_full_of_garbage_is_not_full(default_jdk, launch, collector):
    jvm = launch(default_jdk, "Pressure", "garbage", flags=[f"-XX:+Use{collector}GC", "-Xmx16m"])
    for _ in range(5):
        document = why(jvm, 0.1)
        assert "problem" not in [severity for _, severity in verdicts(document)]
        assert "is full" not in str(document["findings"])
    assert document["vitals"]["gc"]["collections"] > 5


def test_full_metaspace(jdk, launch):
    jvm = launch(jdk, "Pressure", "metaspace",
                 flags=["-XX:+UseSerialGC", "-XX:MaxMetaspaceSize=12m", "-Xint"])
    first = jpns.dump(jvm)["findings"][0]
    assert (first["kind"], first["severity"]) == ("memory", "problem"), first["text"]
    assert re.match(r"Memory: metaspace is full, with [.\d]+ of 12 MB taken", first["text"])


def test_a_full_code_cache(jdk_of, launch):
    jvm = launch(jdk_of(21), "Pressure", "quiet",
                 flags=["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:-UseCodeCacheFlushing",
                        "-XX:+SegmentedCodeCache", "-XX:NonProfiledCodeHeapSize=1m",
                        "-XX:NonNMethodCodeHeapSize=5m", "-XX:ReservedCodeCacheSize=6148k"])
    assert "is full. Compiler has been disabled" in jvm.stderr
    first = jpns.dump(jvm)["findings"][0]
    assert first["severity"] == "problem"
    assert re.match(r"Memory: the code cache is full.*\n.*stopped for good", first["text"])


def test_a_critical_region_blocks_collections(jdk, launch):
    jvm = launch(jdk, "Incident", "criticalRegion", flags=[*cores.SMALL, *cores.LEAVE_FILES_OUT])
    documents = [why_when(jvm, ("gc_blocked", "problem"))]
    if jdk.release == 21:
        documents += [jpns.dump(jvm, "-t", "main"), jpns.dump(cores.snapshot(jvm))]
        assert verdicts(documents[-1])[0] == ("gc_blocked", "note")
    for document in documents:
        first = document["findings"][0]
        assert [document["threads"][i]["name"] for i in first["threads"]] == ["compressor"]
        assert "is in Java_Incident_holdCritical of libincident.so" in first["text"]


@contextlib.contextmanager
def cpu_quota(pid, microseconds):
    """Moves the process into a new child of this one's cgroup, with so much of each 20 ms."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        is_v1 = "cpu" in controllers.split(",")
        parent = Path(f"/sys/fs/cgroup/{controllers}{path}")
        delegated = parent / "cgroup.subtree_control"
        if os.access(parent / "cgroup.procs", os.W_OK) and (
                is_v1 or delegated.exists() and "cpu" in delegated.read_text().split()):
            break
    else:
        pytest.skip("there is no writable cgroup with the cpu controller")
    group = parent / f"jpns-test-{os.getpid()}"
    settings = {"cpu.cfs_period_us": 20000, "cpu.cfs_quota_us": microseconds} if is_v1 else {
        "cpu.max": f"{microseconds} 20000"}
    group.mkdir()
    try:
        for name, value in {**settings, "cgroup.procs": pid}.items():
            (group / name).write_text(str(value))
        yield
    finally:
        (parent / "cgroup.procs").write_text(str(pid))
        group.rmdir()


def test_a_cpu_quota_throttles(default_jdk, launch):
    jvm = launch(default_jdk, "Spinner")
    with cpu_quota(jvm.pid, 1000):
        document = why(jvm, 0.5)
    assert ("throttled", "note") in verdicts(document)
    assert document["vitals"]["cpus"] == document["vitals"]["cgroup"]["cpu_quota"] == 0.05
    assert document["vitals"]["watched"]["throttled_ms"] > 0
    assert "throttled" not in str(verdicts(why(jvm)))


@contextlib.contextmanager
def by_debugger(pid):
    with spawn(["gdb", "-nx", "-q", "-readnever", "-iex", "set auto-solib-add off", "-p", pid],
               stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as gdb:
        wait_until(lambda: proc.states(pid) == {"t"}, "the debugger to stop all threads")
        yield
        gdb.communicate(b"detach\nquit\n")


@contextlib.contextmanager
def by_freezer(pid):
    """Moves the process into a new, frozen child of this one's cgroup."""
    paths = dict(line.split(":", 2)[1:]
                 for line in Path("/proc/self/cgroup").read_text().splitlines())
    is_v1 = "freezer" in paths
    parent = Path("/sys/fs/cgroup" + ("/freezer" + paths["freezer"] if is_v1 else paths[""]))
    if not os.access(parent / "cgroup.procs", os.W_OK):
        pytest.skip("there is no writable cgroup with a freezer")
    group = parent / f"jpns-test-{os.getpid()}"
    switch, on, off, state, frozen = (
        ("freezer.state", "FROZEN", "THAWED", "freezer.state", "FROZEN") if is_v1 else
        ("cgroup.freeze", "1", "0", "cgroup.events", "frozen 1"))
    group.mkdir()
    try:
        (group / "cgroup.procs").write_text(str(pid))
        (group / switch).write_text(on)
        wait_until(lambda: frozen in (group / state).read_text())
        yield
    finally:
        (group / switch).write_text(off)
        (parent / "cgroup.procs").write_text(str(pid))
        group.rmdir()


@pytest.mark.parametrize("stopped, severity, words", [
    (proc.stopped, "problem", "a signal"), (by_debugger, "note", "a debugger"),
    (by_freezer, "note", "cgroup is frozen")], ids=["signal", "debugger", "freezer"])
def test_a_stopped_process_is_said_to_be(default_jdk, launch, stopped, severity, words):
    jvm = launch(default_jdk, "Spinner")
    with stopped(jvm.pid):
        first = why(jvm)["findings"][0]
    assert (first["kind"], first["severity"]) == ("stopped", severity) and words in first["text"]
    assert "stopped" not in str(verdicts(why(jvm)))


def test_a_compiler_thread_names_its_method(jdk, launch):
    """The JVM's log of its compilations is the reference."""
    jvm = launch(jdk, "Pressure", "compiling", ready=False, flags=[
        "-Xcomp", "-XX:-TieredCompilation", "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+PrintCompilation", "-XX:+DisplayVMOutputToStderr"])
    wait_until(lambda: jvm.stderr.count("\n") > 20, "compilations")
    document = jpns.dump_when(jvm, lambda d: any("compiling" in each for each in d["threads"]))
    thread = next(each for each in document["threads"] if "compiling" in each)
    task = thread["compiling"]
    assert thread["name"].startswith("C2 CompilerThread") and task["tier"] == 4
    name = re.escape(f"{task['class']}::{task['method']} ").replace(r"\+", ".")
    wait_until(lambda: re.search(rf"^ *\d+ +{task['compile_id']} .* {name}", jvm.stderr, re.M),
               f"{task} in the log")
    wait_until(lambda: re.search(r"\n   compiling \S+\(\S*\)\S+ at tier 4, as task \d+\n",
                                 jpns.run("dump", "-t", "C2*", jvm).stdout), "the line of text")
