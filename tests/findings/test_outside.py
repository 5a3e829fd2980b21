"""Waits below Java are followed out of the JVM, and a process that cannot go on is a finding."""

import contextlib
import fcntl
import os
import re
import time
from pathlib import Path

import pytest

import testkit
from support.dumps import QUICK
from support.locks import SMALL_CORE
from testkit import cores, jpns, proc

SOCKETS = {"read": "read", "timed-read": "read", "write": "write", "nio-read": "read",
           "select": "select", "accept": "accept", "receive": "read", "connect": "connect"}
MUTEXES = [f"mutex-{i}" for i in range(4)]
SLOW = ["slow", "timed", "waitpid", "slow-output", "drained", "helper-output"]
STUCK = {"stdout": "problem", "stderr": "problem", "pipeline": "problem", "feeder": "problem",
         "stopped": "problem", "input": "note", "fcntl": "note", "flock": "note"}


def waits(dump):
    return {each["name"]: each["waiting_for"] for each in dump["threads"]
            if "waiting_for" in each and "name" in each}


def process_findings(dump):
    return {dump["threads"][index]["name"]: finding for finding in dump["findings"]
            for index in finding["threads"] if finding["kind"] == "process"}


def reapers(dump):
    return [each for each in dump["threads"] if each["name"].startswith("process reaper")]


def is_settled(dump):
    found = waits(dump)
    return (all(found[name]["action"] == action for name, action in SOCKETS.items())
            and all(found[name]["kind"] == "mutex" for name in [*MUTEXES, "abandoned"])
            and all(found[name]["process_state"] == "S" for name in SLOW)
            and all(found[name]["command"].startswith("sleep") for name in ("slow", "slow-output"))
            and all("state" in each and "waiting_for" in each for each in reapers(dump))
            and found["joiner"] and process_findings(dump).keys() >= STUCK.keys())


@contextlib.contextmanager
def locked_files(folder):
    with open(folder / "ledger", "w") as ledger, open(folder / "whole", "w") as whole:
        fcntl.lockf(ledger, fcntl.LOCK_EX)
        fcntl.flock(whole, fcntl.LOCK_EX)
        yield


@pytest.fixture(scope="module")
def outside(jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    groups = ("sockets", "mutexes", "slowChildren", "stuckChildren", "fileLocks")
    with locked_files(folder), \
            testkit.launch(jdk, "Outside", *groups, flags=SMALL_CORE, cwd=folder) as jvm:
        jvm.silent, jvm.full = (f"127.0.0.1:{port}" for port in jvm.ask("port").split())
        jvm.dump = jpns.dump_when(jvm, is_settled, *QUICK)
        yield jvm


def test_sockets(outside):
    found = waits(outside.dump)
    assert {found[name]["kind"] for name in SOCKETS} == {"socket"}
    for name in ("read", "timed-read", "write", "nio-read", "select"):
        assert found[name]["peer"] == outside.silent
        assert re.fullmatch(r"127\.0\.0\.1:\d+", found[name]["local"])
        assert os.readlink(f"/proc/{outside}/fd/{found[name]['fd']}").startswith("socket:")
    assert found["connect"]["peer"] == outside.full
    assert [name for name in SOCKETS if found[name]["timed"]] == ["timed-read", "connect"]
    assert 890_000 < found["timed-read"]["timeout_ms"] <= 900_000
    assert found["write"]["send_queue"] > 0 == found["read"]["send_queue"]
    assert [name for name in SOCKETS if "listening" in found[name]] == [
        "select", "accept", "receive"]
    assert (found["main"]["kind"], found["main"]["fd"], found["main"]["listening"]) == (
        "pipe", 0, True)


def test_words(outside):
    text = jpns.run(*QUICK, outside).stdout
    assert f"   - reading from {outside.silent}, with no timeout\n" in text
    assert re.search(rf"from {outside.silent}, with a timeout of (900|89\d(\.\d)?) s\n", text)
    assert re.search(r"   - waiting for the end of process \d+ \(seq 1000000\), which is writing "
                     r"to stdout, a full pipe that only this JVM could read\n", text)
    jstack = jpns.run("-f", "jstack", *QUICK, outside).stdout
    assert "reading from" not in jstack.split("Deadlock")[0]


def check_mutexes(dump):
    found = waits(dump)
    assert [(found[name]["kind"], found[name]["owner_name"]) for name in MUTEXES] == [
        ("mutex", "holder")] * len(MUTEXES)
    assert "owner" not in found.get("abandoned", {})
    joiner = jpns.thread(dump, "joiner")
    helper = dump["threads"][joiner["waiting_for"]["owner"]]
    assert (joiner["waiting_for"]["kind"], helper["waiting_for"]["kind"]) == ("join", "mutex")
    assert [{dump["threads"][index]["tid"] for index in finding["threads"]}
            for finding in dump["findings"] if finding["kind"] == "deadlock"] == [
        {joiner["tid"], helper["tid"]}]


def test_mutexes(outside):
    check_mutexes(outside.dump)
    assert "waiting_for" not in next(each for each in outside.dump["threads"]
                                     if each["tid"] == outside.pid)


def test_children(outside):
    found = waits(outside.dump)
    for name, command in (("slow", "sleep 900"), ("waitpid", "sleep 901"),
                          ("slow-output", "sleep 902")):
        assert found[name]["command"] == command
        assert Path(f"/proc/{found[name]['pid']}/cmdline").read_text().split("\0")[:-1] == (
            command.split())
    assert found["slow"]["kind"] in ("notification", "condition")
    assert (found["waitpid"]["kind"], found["stderr"]["kind"]) == ("process", "pipe")
    assert found["stderr"]["process_waiting_for"]["command"] == "seq 1000001"
    assert found["pipeline"]["process_waiting_for"]["command"] == "cat"
    assert found["stopped"]["process_state"] == "T"
    busy = [each["waiting_for"] for each in reapers(outside.dump) if each["state"] == "RUNNABLE"]
    assert busy and all(wait["kind"] == "process" and wait["listening"] for wait in busy)


def test_file_locks(outside):
    found = waits(outside.dump)
    assert [(found[name]["kind"], Path(found[name]["path"]).name, found[name]["pid"])
            for name in ("fcntl", "flock")] == [
        ("file_lock", "ledger", os.getpid()), ("file_lock", "whole", os.getpid())]


def test_only_what_cannot_go_on_is_a_finding(outside):
    for dump in (outside.dump, jpns.run("why", "-f", "json", "-d", "0.1", outside).json()):
        assert {name: each["severity"] for name, each in process_findings(dump).items()} == STUCK


def test_idle_time_is_a_lower_bound(outside):
    if not Path("/proc/self/sched").exists():
        pytest.skip("the kernel has no /proc/PID/sched")
    before = time.monotonic()
    outside.ask("port")
    time.sleep(0.3)
    dump = jpns.dump(outside, *QUICK)
    assert jpns.thread(dump, "main").get("idle_ms", 0) <= (time.monotonic() - before) * 1000
    assert max(jpns.thread(dump, name).get("idle_ms", 0) for name in MUTEXES) >= 150


def test_frozen_and_afterwards(outside):
    """A stop turns a timed poll into restart_syscall."""
    for options in (("--freeze",), ()):
        proc.wait_for_rest(outside.pid)
        dump = jpns.dump_when(outside, lambda dump: waits(dump)["timed-read"], *QUICK, *options)
        assert waits(dump)["timed-read"]["peer"] == waits(dump)["read"]["peer"] == outside.silent
        check_mutexes(dump)


def test_core(outside):
    core = cores.snapshot(outside)
    dump = jpns.dump(core, *QUICK)
    core.unlink()
    found = waits(dump)
    check_mutexes(dump)
    assert {found[name]["peer"] for name in ("read", "timed-read", "write", "nio-read")} == {
        outside.silent}
    assert found["accept"]["listening"] and found["fcntl"]["kind"] == "file_lock"
    assert found["slow"]["pid"] == waits(outside.dump)["slow"]["pid"]
    assert not any("command" in wait or "send_queue" in wait for wait in found.values())
    assert not any("idle_ms" in each for each in dump["threads"])
    assert process_findings(dump).keys() == {"fcntl", "flock"}


@pytest.mark.min_jdk(21)
def test_virtual_threads_and_unix_sockets(jdk, launch):
    jvm = launch(jdk, "OutsideVirtual")
    silent = f"127.0.0.1:{jvm.ask('port').split()[0]}"
    found = waits(jpns.dump_when(jvm, lambda dump: all(
        "peer" in waits(dump)[name] for name in ("virtual-read", "virtual-nio", "unix-read"))
        and waits(dump)["unix-read"]["action"] == "read"
        and waits(dump)["virtual-child"]["command"] == "sleep 903", "--virtual", *QUICK))
    for name in ("virtual-read", "virtual-nio"):
        assert (found[name]["kind"], found[name]["peer"]) == ("socket", silent)
    assert (found["unix-read"]["peer"], found["unix-read"]["send_queue"]) == ("service", 7)


def test_stdout_that_nobody_reads(default_jdk, launch):
    jvm = launch(default_jdk, "Outside")
    jvm.ask("spam")
    dump = jpns.dump_when(jvm, process_findings, *QUICK)
    wait = waits(dump)["logger"]
    assert (wait["kind"], wait["fd"], wait["pid"]) == ("pipe", 1, os.getpid())
    assert "output is not being read" in process_findings(dump)["logger"]["text"]

    # A stop can catch a write that has nothing to wait for, and it then looks the same.
    proc.stop(jvm.pid)
    assert not process_findings(jpns.dump(jvm, *QUICK))


def test_uninterruptible_io(default_jdk, launch, tmp_path):
    jvm = launch(default_jdk, "Outside", "disk", cwd=tmp_path)
    task = Path(f"/proc/{jvm}/task/{jpns.thread(jpns.dump(jvm, *QUICK), 'sync-0')['tid']}/stat")
    if sum(") D " in task.read_text() for _ in range(5000) if not time.sleep(0.0001)) < 500:
        pytest.skip("fsync hardly ever waits on this file system")

    def stalls(dump):
        return {(wait["kind"], wait.get("path")) for wait in waits(dump).values()
                if wait.get("uninterruptible")}

    dump = jpns.dump_when(jvm, stalls, "-t", "sync-*")
    assert stalls(dump) == {("io", str(tmp_path / "journal"))}
