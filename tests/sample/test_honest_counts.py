"""Whatever was due is sampled or counted as lost, and sampling ends when it should."""

import datetime
import fcntl
import json
import os
import signal
import struct
import subprocess
import termios

import pytest

import testkit
from testkit import jpns, profiles, spawn, wait_until
from testkit.workloads import running

pytestmark = pytest.mark.plain_only

QUICK = ("--debuginfo", "none")
ONE_CPU = ("taskset", "-c", max(os.sched_getaffinity(0)))


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Workloads", prefix=ONE_CPU) as started:
        yield started


def assert_wall_time_is_accounted_for(profile, threads):
    ticks = profile["duration_ms"] * profile["rate"] / 1000
    assert (profile["samples"] + profile["lost"]) / threads == pytest.approx(ticks, rel=0.1, abs=2)


def test_a_crowd_of_busy_threads_neither_prolongs_the_run_nor_hides_losses(jvm):
    """To stop each of them once takes several seconds, since each must first get the CPU."""
    with running(jvm):
        jvm.ask("crowd 200")
        wall, cpu = (profiles.sample(jvm, "-d", 1, "-m", mode, "--engine", "ptrace", "-t", "crowd",
                                     *QUICK) for mode in ("wall", "cpu"))
    assert max(wall["duration_ms"], cpu["duration_ms"]) < 2000
    assert_wall_time_is_accounted_for(wall, 200)
    assert wall["lost"] > 0 and wall["samples"] > 0
    due = cpu["jvm_cpu_ms"] * cpu["rate"] / 1000
    assert cpu["samples"] + cpu["lost"] == pytest.approx(due, abs=30)


def test_ticks_that_pass_during_the_first_are_accounted_for(default_jdk, launch):
    jvm = launch(default_jdk, "Fleet", 1000, 20)
    profile = profiles.sample(jvm, "-d", "10ms", "-m", "wall", "-r", 10000, *QUICK)
    assert profile["lost"] > 0
    assert_wall_time_is_accounted_for(profile, len(os.listdir(f"/proc/{jvm}/task")))


def test_json_marks_hidden_frames(jvm):
    idle, = profiles.stacks(profiles.sample(jvm, "-d", "200ms", "-m", "wall", *QUICK), "idle")
    dumped = jpns.thread(jpns.dump(jvm, *QUICK), "idle")["frames"]
    marks = [frame.get("hidden", False) for frame in idle.frames]
    assert True in marks and marks == [frame.get("hidden", False) for frame in dumped]


def test_a_file_is_named_for_the_start_of_its_period(jvm, tmp_path):
    jpns.run("sample", "-m", "wall", "-d", "250ms", "--loop", "100ms", "-o", "%t.json", jvm,
             cwd=tmp_path)
    first = min(tmp_path.iterdir())
    named = datetime.datetime.strptime(first.name, "%Y%m%dT%H%M%S.%f%z.json")
    assert round(named.timestamp() * 1000) == json.loads(first.read_text())["started_unix_ms"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_loop_whose_pipe_is_full(jvm, number):
    command = [jpns.PATH, "sample", "-m", "wall", "--loop", "50ms", "-o", "-", *QUICK, jvm]
    with spawn(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, pipesize=4096) as process:
        wait_until(lambda: struct.unpack("i", fcntl.ioctl(process.stdout, termios.FIONREAD,
                                                          bytes(4)))[0], "the pipe to fill")
        process.send_signal(number)
        assert process.wait(60) == 1
        assert b"cut short" in process.stderr.read()
