"""Threads that have long been at rest are not asked at each tick, and yet none is overlooked."""

import contextlib
import json
import signal
import subprocess

import pytest

import testkit
from testkit import jpns, profiles, spawn, wait_until

COUNT = 300


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Sleepers", COUNT) as started:
        yield started


@contextlib.contextmanager
def recorded_stacks(jvm, folder, *arguments):
    """Gives a function for the stacks so far. Unlike --loop, a recording captures nothing anew."""
    file = folder / "run.jfr"

    def so_far():
        words = [jpns.PATH, "report", "-f", "json", "-o", "-", file]
        report = subprocess.run(words, capture_output=True, check=False)
        return profiles.stacks(json.loads(report.stdout)) if report.returncode == 0 else []

    command = [jpns.PATH, "sample", "-o", file, "--debuginfo", "none", *arguments, jvm]
    with spawn(command, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: file.exists() and file.stat().st_size, "the recording to begin")
        yield so_far
        process.send_signal(signal.SIGINT)
        assert process.wait(testkit.processes.TIMEOUT) == 0


def threads_under(stacks, method):
    return {stack.thread for stack in stacks if method in stack.names}


def test_wall_mode_finds_every_thread_that_has_moved(jvm, tmp_path):
    moved = (0, COUNT // 2, COUNT - 1)
    with recorded_stacks(jvm, tmp_path, "-m", "wall", "-r", 20) as so_far:
        wait_until(lambda: len(threads_under(so_far(), "Sleepers.await")) == COUNT, "all threads")
        for number in moved:
            jvm.ask(f"move {number}")
        wait_until(lambda: threads_under(so_far(), "Sleepers.elsewhere")
                   >= {f"moved-{number}" for number in moved}, "the new stacks and names")


@pytest.mark.plain_only
def test_ptrace_finds_a_thread_that_becomes_busy_and_follows_its_name(jvm, tmp_path):
    with recorded_stacks(jvm, tmp_path, "--engine", "ptrace") as so_far:
        jvm.ask("spin 200")
        wait_until(lambda: "sleeper-200" in threads_under(so_far(), "Sleepers.spin"), "its stack")
        jvm.ask("name 200 renamed")
        wait_until(lambda: "renamed" in threads_under(so_far(), "Sleepers.spin"), "its new name")
        jvm.ask("rest 200")
