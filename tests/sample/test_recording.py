"""`jpns sample -o run.jfr`, read back by `jpns report` and by the JDKs' own tool."""

import contextlib
import datetime
import json
import re
import signal
import subprocess

import pytest

import testkit
from testkit import jpns, profiles, spawn, wait_until
from testkit.processes import output_of
from testkit.profiles import count, stacks
from testkit.references import jfr_events
from testkit.workloads import running

QUICK = ("--debuginfo", "none")
WALL_SAMPLE = "profiler.WallClockSample"
FORMATS = {"json": "json", "collapsed": "collapsed", "svg": "svg", "pb.gz": "pprof", "html": "html",
           "speedscope": "speedscope", "table": "text"}


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Workloads") as started:
        yield started


@pytest.fixture(scope="module")
def runs(jvm, tmp_path_factory):
    """cpu.* and wall.* in every format. The wall run is flushed at least twice on its way."""
    folder = tmp_path_factory.mktemp("runs")
    with running(jvm, "hostile", "brief", "bursts"):
        for mode, seconds in (("cpu", 1), ("wall", 2.5)):
            outputs = [word for suffix in (*FORMATS, "jfr") for word in ("-o", f"{mode}.{suffix}")]
            jpns.run("sample", "-m", mode, "-d", seconds, "-r", 300, "--threads", "--lines",
                     "--offsets", "-f", "text", *outputs, jvm, cwd=folder)
    return folder


def report(*arguments, **options):
    return jpns.run("report", "-f", "json", *arguments, **options).json()


def duration_so_far(path):
    result = jpns.run("report", "-f", "json", path, status=None)
    return 0 if result.status else result.json()["duration_ms"]


@contextlib.contextmanager
def recording(path, *arguments):
    with spawn([jpns.PATH, "sample", *QUICK, "-o", path, *arguments],
               stderr=subprocess.PIPE, text=True) as process:
        wait_until(path.exists, "the recording to begin")
        yield process


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_a_report_from_the_file_equals_the_live_one(runs, mode):
    for suffix, name in FORMATS.items():
        again = jpns.run("report", "--threads", "--lines", "--offsets", "-f", name, "-o", "-",
                         runs / f"{mode}.jfr")
        assert again.raw == (runs / f"{mode}.{suffix}").read_bytes(), name
        assert again.stderr == ""


@pytest.mark.plain_only
def test_the_jfr_tool_of_each_jdk_reads_it(runs, jdk):
    live = json.loads((runs / "cpu.json").read_text())
    summary = output_of(jdk.tool("jfr"), "summary", runs / "cpu.jfr")
    assert int(re.search(r"jdk.ExecutionSample +(\d+)", summary)[1]) == live["samples"] > 0
    printed = subprocess.run([jdk.tool("jfr"), "print", "--stack-depth", "1000", runs / "cpu.jfr"],
                             capture_output=True, check=True).stdout
    assert printed.count(b"Workloads.bursts()") == count(
        stacks(live), lambda stack: "Workloads.bursts" in stack.names)
    printed = subprocess.run([jdk.tool("jfr"), "print", runs / "wall.jfr"],
                             capture_output=True, check=True)
    assert (sum(map(int, re.findall(rb"^  samples = (\d+)", printed.stdout, re.MULTILINE)))
            == json.loads((runs / "wall.json").read_text())["samples"])


@pytest.mark.plain_only
def test_a_rest_is_one_event_with_its_state(runs, default_jdk):
    live = json.loads((runs / "wall.json").read_text())
    rest, = [event for event in jfr_events(default_jdk, runs / "wall.jfr", WALL_SAMPLE)
             if event["sampledThread"]["osName"] == "idle"]
    assert rest["state"] == "STATE_TIMED_WAITING"
    assert rest["samples"] == count(stacks(live, "idle")) > 300


def test_parts_of_the_time_add_up_and_threads_can_be_picked(runs):
    path = runs / "wall.jfr"
    whole = report(path)
    parts = [report(*bounds, path) for bounds in
             (("--to", "1s"), ("--from", "1s", "--to", "1500ms"), ("--from", "1.5"))]
    assert [part["duration_ms"] for part in parts[:2]] == [1000, 500]
    assert count(stacks(parts[1], "idle")) == pytest.approx(150, abs=1)
    for key in ("samples", "lost"):
        assert sum(part[key] for part in parts) == whole[key]
    assert {stack.thread for stack in stacks(report("-t", "idl?", path))} == {"idle"}
    assert "no thread" in jpns.run("report", "-t", "nobody", path, status=1).stderr
    assert "covers" in jpns.run("report", "--from", "1h", path, status=1).stderr


def test_a_time_of_day_is_local_and_may_be_after_midnight(runs):
    """In a zone that is chosen so that the run starts in the last second of a day."""
    started_ms = report(runs / "wall.jfr")["started_unix_ms"]
    zone = {"TZ": f"ZZZ{datetime.timedelta(seconds=(started_ms // 1000 + 1) % 86400)}"}
    part = report("--from", "00:00", "--to", "00:00:00.5", runs / "wall.jfr", env=zone)
    assert (part["started_unix_ms"], part["duration_ms"]) == (started_ms // 1000 * 1000 + 1000, 500)


def test_a_kill_loses_no_more_than_the_time_since_the_last_flush(jvm, tmp_path):
    path = tmp_path / "run.jfr"
    with recording(path, "-m", "wall", jvm) as process:
        wait_until(lambda: duration_so_far(path) >= 2000, "two seconds in the file")
        process.kill()
    profile = report(path)
    assert count(stacks(profile, "idle")) == pytest.approx(profile["duration_ms"] * 0.099, rel=0.2)


def test_a_full_disk_ends_the_run_and_leaves_a_whole_file(jvm, default_jdk, tmp_path):
    path = tmp_path / "run.jfr"
    with running(jvm, "bursts"), recording(path, "-m", "wall", "-r", 1000, jvm) as process:
        wait_until(lambda: duration_so_far(path) >= 1000, "a second in the file")
        output_of("prlimit", "--pid", process.pid, f"--fsize={path.stat().st_size + 100}")
        assert process.wait(60) == 1
        assert "the recording ends here" in process.stderr.read()
    result = jpns.run("report", "-f", "json", path)
    assert result.stderr == "" and result.json()["duration_ms"] >= 1000
    output_of(default_jdk.tool("jfr"), "summary", path)


def test_chunks_through_a_pipe_and_files_of_a_loop_add_up(jvm, default_jdk, tmp_path):
    with running(jvm, "brief"):
        piped = jpns.run("sample", "-m", "wall", "-d", 1.3, "-f", "jfr", "-o", "-",
                         "-o", "run.json", *QUICK, jvm, cwd=tmp_path)
        jpns.run("sample", "-m", "wall", "-d", 0.5, "--loop", "200ms", "-o", "loop%t.jfr", "-o",
                 "loop%t.json", *QUICK, jvm, cwd=tmp_path)
    (tmp_path / "run.jfr").write_bytes(piped.raw)
    live = json.loads((tmp_path / "run.json").read_text())
    assert piped.raw.count(b"FLR\0") > 1 and report(tmp_path / "run.jfr") == live
    idle = [event for event in jfr_events(default_jdk, tmp_path / "run.jfr", WALL_SAMPLE)
            if event["sampledThread"]["osName"] == "idle"]
    assert sum(event["samples"] for event in idle) == count(stacks(live, "idle"))
    assert all("sleep" in [frame["method"]["name"] for frame in event["stackTrace"]["frames"]]
               for event in idle)
    periods = [json.loads(path.read_text()) for path in tmp_path.glob("loop*.json")]
    assert len(periods) > 1
    assert report(*tmp_path.glob("loop*.jfr"))["samples"] == sum(p["samples"] for p in periods)


def test_collections_agree_with_the_log_of_the_jvm(jdk, launch, default_jdk, tmp_path):
    log, path = tmp_path / "gc.log", tmp_path / "run.jfr"
    jvm = launch(jdk, "Workloads", flags=["-XX:+UseSerialGC", f"-Xloggc:{log}"])
    with recording(path, jvm) as process:
        before = datetime.datetime.now(datetime.timezone.utc)
        jvm.ask("gc")
        wait_until(lambda: report(path)["collections"]["count"], "the first to be recorded")
        jvm.ask("gc")
        jvm.ask("gc")
        after = datetime.datetime.now(datetime.timezone.utc)
        process.send_signal(signal.SIGINT)
        assert re.search(r"the JVM spent .* in 3 collections", process.stderr.read())
    logged = re.findall(r"Full .*System.gc.* ([\d.]+) ?(ms|secs)", log.read_text())
    logged_us = sum(float(time) * (1e3 if unit == "ms" else 1e6) for time, unit in logged)
    profile = report(path)
    assert profile["collections"]["count"] == len(logged) == 3 <= profile["safepoints"]["count"]
    assert profile["collections"]["total_us"] == pytest.approx(logged_us, rel=0.5)
    assert profile["collections"]["total_us"] <= profile["safepoints"]["total_us"]
    slack = datetime.timedelta(milliseconds=20)
    recorded = jfr_events(default_jdk, path, "jdk.GarbageCollection")
    assert recorded[0]["cause"] == "System.gc()"
    for event in recorded:
        began = datetime.datetime.fromisoformat(event["startTime"])
        assert before - slack <= began <= after + slack


def test_pauses_are_unknown_without_the_counters(default_jdk, launch):
    jvm = launch(default_jdk, "Workloads", flags=["-XX:-UsePerfData"])
    result = jpns.run("sample", "-d", "10ms", "-f", "json", *QUICK, jvm)
    assert "pauses are unknown" in result.stderr and "collections" not in result.json()


@pytest.mark.min_jdk(21)
def test_unmounted_virtual_threads_are_sampled_in_wall_mode(jdk, launch, tmp_path):
    jvm = launch(jdk, "Parked", 300)
    result = jpns.run("sample", "-m", "wall", "--virtual", "-t", "parked-*", "-d", 1.2, "-o", "-",
                      "-f", "json", "-o", tmp_path / "run.jfr", *QUICK, jvm)
    profile = result.json()
    parked = [stack for stack in stacks(profile) if stack.thread.startswith("parked-")]
    assert sorted(stack.thread for stack in parked) == sorted(f"parked-{i}" for i in range(300))
    for stack in parked:
        assert not stack.incomplete_reason and "Virtual.awaitOrder" in stack.names
        assert stack.count == pytest.approx(profile["duration_ms"] * 0.099, rel=0.2)
    assert f"were read at {profile['virtual_rate']:g} Hz" in result.stderr
    assert report(tmp_path / "run.jfr") == profile
    assert not stacks(profiles.sample(jvm, "-m", "wall", "-d", "100ms", *QUICK), "parked-0")
