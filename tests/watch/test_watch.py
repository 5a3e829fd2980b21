"""What `jpns watch` takes for an incident, and what an incident holds."""

import contextlib
import os
import re
import signal
import stat
from pathlib import Path

import pytest

from support.needs import need_perf_events, need_tool
from testkit import isolation, jpns, proc, wait_until
from testkit.processes import TIMEOUT, output_of
from testkit.profiles import count, stacks
from testkit.watching import dump_of, profile_of

FILES = {"why.txt", "dump.json", "before.jfr"}
NO_PAUSES = ("--max-pause", "1h")


def threads_of_findings(incident):
    dump = dump_of(incident)
    return sorted(sorted(dump["threads"][index]["name"] for index in finding["threads"])
                  for finding in dump["findings"] if finding["severity"] == "problem")


def why_of(incident):
    return (incident / "why.txt").read_text()


def tell(jvm, request):
    """For a request that gets no answer."""
    jvm.process.stdin.write(request.encode() + b"\n")
    jvm.process.stdin.flush()


def handles_on_memory(watch):
    """Its descriptors for the JVM's memory. A watch that starts afresh opens another."""
    numbers = set()
    for link in Path(f"/proc/{watch.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            numbers |= {int(link.name)} if link.readlink().name == "mem" else set()
    return numbers


def test_a_night_of_deadlocks_and_a_kill(default_jdk, launch, watch):
    jvm = launch(default_jdk, "Night")
    assert jvm.ask("deadlock early") == "done"
    night = watch(*NO_PAUSES, jvm, umask=0)
    first_handle = min(handles_on_memory(night))  # an incident has a second one for a while
    first = night.incident("deadlock")
    assert re.fullmatch(r"\d{8}T\d{6}\.\d{3}Z-deadlock", first.name)
    assert {path.name: stat.S_IMODE(path.stat().st_mode)
            for path in (night.folder, first, *first.iterdir())} == {
        night.folder.name: 0o700, first.name: 0o700, **dict.fromkeys(FILES, 0o600)}
    assert why_of(first).splitlines()[3] == "Deadlock: 2 threads wait for each other"
    assert threads_of_findings(first) == [["early-1", "early-2"]]

    assert jvm.ask("churn") == jvm.ask("follow") == jvm.ask("deadlock late") == "done"
    second = night.incident("deadlock", 2)
    assert threads_of_findings(second) == [["early-1", "early-2"], ["late-1", "late-2"]]
    assert "has ended" not in night.log
    profile = profile_of(second)
    assert count(stacks(profile, "early-1"), lambda stack: "Night.cross" in stack.names) > 0
    printed = output_of(default_jdk.tool("jfr"), "print", "--stack-depth", 1, second / "before.jfr")
    assert sum(map(int, re.findall(r"^  samples = (\d+)", printed, re.M))) == profile["samples"]

    assert jvm.ask("calm") == jvm.ask("churn") == "done"
    assert set(night.wait_for(r"the trouble of (\S+) has ended", 2)) == {first.name, second.name}
    wait_until(lambda: first_handle not in handles_on_memory(night),
               "the churn to make it start afresh")
    assert jvm.ask("calm") == "done"
    night.request()

    jvm.process.kill()
    death = night.incident("death")
    assert night.process.wait(TIMEOUT) == 0
    assert night.kinds() == ["deadlock", "deadlock", "signal", "death"]
    assert why_of(death).startswith("Death: the JVM was killed by SIGKILL")
    dump = dump_of(death)
    assert dump["findings"] or "\nAt that earlier time, nothing wrong was found" in why_of(death)
    assert dump["incident"]["signal"] == signal.SIGKILL
    assert {"vitals_age_ms", "threads_age_ms"} <= set(dump["incident"])
    assert dump["vitals"]["heap"]["limit"] == 64 << 20 and threads_of_findings(death) == []
    assert "Night.rest" in jpns.names(jpns.thread(dump, "worker-0"))
    profile = profile_of(death)
    ticks = profile["duration_ms"] / 500
    assert ticks * 0.7 <= count(stacks(profile, "worker-0")) + profile["lost"]
    assert count(stacks(profile, "worker-0")) <= ticks * 1.2 + 3 and ticks >= 15


@pytest.mark.plain_only
def test_each_threshold_gives_one_incident(default_jdk, launch, watch):
    jvm = launch(default_jdk, "Night", flags=["-XX:+UseSerialGC"])
    assert jvm.ask("fill") == jvm.ask("spin") == "done"
    low = watch("--max-cpu", "3", "--max-heap", "50%", "--max-pause", "1ms", jvm)
    high = watch("--max-cpu", "9000", "--max-heap", "99.9", *NO_PAUSES, jvm,
                 folder=low.folder.with_name("high"))
    wait_until(lambda: jvm.ask("gc") and "Z-pause" in low.log, "a pause of 1 ms")
    assert re.match(r"Pause: .* at least \d+ ms; the threshold is 1 ms",
                    why_of(low.incident("pause")))
    assert re.match(r"Heap: [45]\d of 64 MB", why_of(low.incident("heap")))
    busy = low.incident("cpu")
    assert re.match(r"CPU: the JVM used \d+% of a CPU", why_of(busy))
    assert "Night.spin" in jpns.names(jpns.thread(dump_of(busy), "spinner"))
    assert count(stacks(profile_of(busy), "spinner"), lambda stack: "Night.spin" in stack.names)
    low.wait_for(f"the trouble of {low.incident('pause').name} has ended")
    assert low.stop() == high.stop() == 0
    assert (low.kinds().count("cpu"), low.kinds().count("heap"), high.kinds()) == (1, 1, [])


@pytest.mark.plain_only
def test_a_pause_that_never_ends(default_jdk, launch, watch):
    jvm = launch(default_jdk, "Stalls", "inside", flags=["-XX:-UsePerfData"])
    night = watch("--max-pause", "300ms", jvm)
    assert jvm.ask() == "ok"
    stall = night.incident("pause")
    assert why_of(stall).startswith("Pause: the JVM has been held at a safepoint for at least")
    assert dump_of(stall)["findings"][0]["kind"] == "safepoint"


@pytest.mark.plain_only
def test_a_stopped_jvm_and_an_out_of_memory_error_that_has_passed(default_jdk, launch, watch):
    jvm = launch(default_jdk, "Night")
    proc.stop(jvm.pid)
    night = watch(*NO_PAUSES, jvm)
    assert dump_of(night.incident("stopped"))["findings"][0]["kind"] == "stopped"
    jvm.process.send_signal(signal.SIGCONT)
    assert jvm.ask("overflow") == "done"
    assert why_of(night.incident("memory")).startswith("Memory: the JVM has thrown its first Out")


@pytest.mark.plain_only
def test_a_crash_keeps_the_jvms_own_report(jdk, launch, watch, tmp_path):
    place = ["-XX:ErrorFile=crash-%p.txt"] if jdk.release % 2 else []
    jvm = launch(jdk, "Night", flags=["-Xint", *place], prefix=["prlimit", "--core=0"])
    night = watch(*NO_PAUSES, jvm)
    tell(jvm, "crash")
    crash = night.incident("crash")
    report, = (*jvm.folder.glob("crash-*.txt"), *jvm.folder.glob("hs_err_pid*.log"))
    assert (crash / "hs_err.log").read_bytes() == report.read_bytes()
    assert why_of(crash).startswith("Crash: the JVM ended with SIGABRT")
    assert re.search(r"^   SIGSEGV .*\n   Problematic frame:\n   V  \[libjvm", why_of(crash), re.M)
    assert dump_of(crash)["vitals"]["program"] == "Night"


def test_an_exit_is_told_by_its_status_and_an_old_report_is_not_its_own(default_jdk, launch, watch):
    jvm = launch(default_jdk, "Night")
    old = jvm.folder / f"hs_err_pid{jvm}.log"
    old.write_text("# SIGSEGV\n")
    os.utime(old, (1, 1))
    night = watch(*NO_PAUSES, jvm)
    tell(jvm, "exit 7")
    death = night.incident("death")
    assert dump_of(death)["incident"]["exit_status"] == 7
    assert {path.name for path in death.iterdir()} == FILES


@pytest.mark.plain_only
@pytest.mark.skipif(not isolation.available(), reason="namespaces need root")
def test_a_kill_for_memory_is_inferred_from_the_kernels_count(default_jdk, launch, watch, tmp_path):
    jvm = launch(default_jdk, "Night")
    counters = tmp_path / "vmstat"
    counters.write_text("pgfault 1\noom_kill 4\n")
    night = watch(*NO_PAUSES, jvm, prefix=[
        "unshare", "--mount", "sh", "-c", 'mount --bind "$0" /proc/vmstat && exec "$@"', counters])
    proc.stop(night.process.pid)
    counters.write_text("pgfault 1\noom_kill 5\n")
    jvm.process.kill()
    wait_until(lambda: proc.status(jvm.pid)["Threads"] == "1")
    night.process.send_signal(signal.SIGCONT)
    death = night.incident("death")
    assert "SIGKILL, probably for want of memory" in why_of(death)
    assert re.search(r"^It last had [\d.]+ MB resident", why_of(death), re.M)
    assert dump_of(death)["incident"]["oom_kill_inferred"]


@pytest.mark.plain_only
def test_no_thread_is_stopped_between_incidents(default_jdk, launch, tmp_path):
    need_perf_events()
    jvm = launch(default_jdk, "Night")
    assert jvm.ask("spin") == "done"

    def calls(seconds, *prefix):
        trace = [need_tool("strace"), "-f", "--seccomp-bpf", "-e", "trace=ptrace,perf_event_open",
                 "-o", tmp_path / "trace", *prefix]
        result = jpns.run("watch", "-d", seconds, "-r", 20, *NO_PAUSES, jvm, prefix=trace,
                          cwd=tmp_path)
        traced = (tmp_path / "trace").read_text()
        return set(re.findall(r"^\d+ +(\w+)\(", traced, re.M)), result.stderr

    assert calls(1.2)[0] == {"perf_event_open"}
    assert "Falling back to ptrace" in calls(0.1, *isolation.refusing("perf_event_open"))[1]
    assert list((tmp_path / "jpns-incidents").iterdir()) == []


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "watch needs a pid or --all"),
    (["--all", "1"], 2, "a pid or --all, not both"),
    (["--max-size", "2X", "1"], 2, "not a size"),
    (["--max-size", "0", "1"], 2, "not a size"),
    (["--max-cpu", "-5", "1"], 2, "not a percentage"),
    (["--max-heap", "101", "1"], 2, "at most 100%"),
    ([os.getpid()], 1, "is not a JVM"),
], ids=range(7))
def test_a_wrong_command_line_leaves_nothing(words, status, message, tmp_path):
    assert message in jpns.run("watch", *words, status=status, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
