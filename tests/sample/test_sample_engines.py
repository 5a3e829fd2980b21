"""What the samples say: on perf events and on ptrace, in CPU and in wall mode."""

import json
import math
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import testkit
from support.needs import need_perf_events
from testkit import harm, jpns, profiles, scenarios, spawn, wait_until
from testkit.profiles import WITHOUT_PRIVILEGE, count, gather, percent, percent_under, stacks
from testkit.workloads import running

QUICK = ("--debuginfo", "none")
FLAGS = ("-Xss4m", "-XX:+UseSerialGC", "-XX:CompileCommand=quiet",
         "-XX:CompileCommand=dontinline,Workloads::mix")


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Workloads", prefix=WITHOUT_PRIVILEGE,
                        flags=FLAGS) as started:
        yield started


@pytest.fixture(scope="module")
def perf():
    need_perf_events(WITHOUT_PRIVILEGE)
    return ("--engine", "perf", *QUICK)


@pytest.fixture(params=["perf", "ptrace"])
def engine(request):
    if request.param == "perf":
        return request.getfixturevalue("perf")
    return ("--engine", "ptrace", *QUICK)


def tid_of(jvm, name):
    return jpns.thread(jpns.dump(jvm, "--never-stop", *QUICK), name)["tid"]


def schedstat(jvm, name):
    """CPU seconds, and how often the thread was given a CPU."""
    path = Path(f"/proc/{jvm}/task/{tid_of(jvm, name)}/schedstat")
    return lambda: (int(path.read_text().split()[0]) / 1e9, int(path.read_text().split()[2]))


def sample_size(percentages, tolerance):
    """So many that the tolerance is four standard errors, which chance exceeds once in 16,000.

    A share p of n independent samples has the variance p(1 - p) / n. On a loaded machine one stop
    by ptrace stands for several samples, so three are taken to be worth one independent one.
    """
    variance = max(share * (100 - share) for share in percentages)
    return 3 * math.ceil(variance * (4 / tolerance) ** 2)


def assert_shares(expected, tolerance, jvm, thread, *arguments):
    taken = gather(jvm, thread, sample_size(expected.values(), tolerance), *arguments)
    shares = {name: percent_under(taken, name) for name in expected}
    assert shares == pytest.approx(expected, abs=tolerance), arguments
    return taken


def refusing_perf():
    return (scenarios.program("refuse"), "perf_event_open")


@pytest.mark.plain_only
def test_split_has_its_known_shares_on_both_engines(jdk, launch):
    split = launch(jdk, "Split")
    for choice in ("auto", "ptrace"):
        busy = assert_shares({"Split.sixty": 60, "Split.thirty": 30, "Split.ten": 10}, 5,
                             split, "busy", "-r", 2000, "--engine", choice, *QUICK)
        assert percent(busy, profiles.is_rooted) >= 99, choice


def test_counts_follow_the_cpu_time_used(jvm, engine):
    with running(jvm, "steady"):
        profile = profiles.sample(jvm, "-d", "1s", "-r", 1000, *engine)
    assert (profile["mode"], profile["engine"], profile["rate"]) == ("cpu", engine[1], 1000)
    assert profile["target"]["pid"] == jvm.pid
    assert profile["samples"] == count(stacks(profile))
    assert profile["samples"] + profile["lost"] == pytest.approx(profile["jvm_cpu_ms"], rel=0.2)
    assert percent_under(stacks(profile, "steady"), "Workloads.mix") > 95
    assert not stacks(profile, "idle")
    assert (profile["longest_pause_us"] > 0) == (engine[1] == "ptrace")


def test_bursts_between_sleeps_weigh_their_cpu_time(jvm, engine):
    with running(jvm, "bursts"):
        assert_shares({"Workloads.early": 50, "Workloads.late": 50}, 8,
                      jvm, "bursts", "-r", 1000, *engine)


def test_an_ordinary_user_gets_perf_events_without_kernel_frames(jvm, perf):
    with running(jvm, "steady"):
        steady = gather(jvm, "steady", 50, "-r", 1000, *perf, prefix=WITHOUT_PRIVILEGE)
    assert percent(steady, profiles.is_rooted) > 95
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 2:
        assert not any(frame["kind"] == "kernel" for stack in steady for frame in stack.frames)


@pytest.mark.skipif(os.geteuid() != 0, reason="kernel frames need root")
def test_kernel_frames_stand_on_top_of_the_system_call(jvm, perf):
    with running(jvm, "kernel"):
        reading = gather(jvm, "kernel", 100, "-r", 1000, *perf)
    assert percent_under(reading, "vfs_read") > 50
    for stack in reading:
        kinds = "".join("k" if frame["kind"] == "kernel" else "u" for frame in stack.frames)
        assert re.fullmatch("k*u+", kinds)
        if "vfs_read" in stack.names:
            assert "java.io.FileInputStream.readBytes" in stack.names


def test_falls_back_to_ptrace_and_says_so(jvm):
    with running(jvm, "steady"):
        result = jpns.run("sample", "-d", "300ms", "-f", "json", jvm, prefix=refusing_perf())
    assert result.json()["engine"] == "ptrace"
    assert re.search("perf events are forbidden.*Falling back to ptrace", result.stderr)


@pytest.mark.parametrize("demand", [("--engine", "perf"), ("--never-stop",)])
def test_does_not_fall_back_against_the_options(jvm, demand, tmp_path):
    result = jpns.run("sample", *demand, jvm, prefix=refusing_perf(), status=1, cwd=tmp_path)
    assert "CAP_PERFMON" in result.stderr
    assert not list(tmp_path.iterdir())


def test_wall_mode_without_any_engine_marks_the_running_threads(jvm):
    with running(jvm, "steady"):
        profile = profiles.sample(jvm, "-m", "wall", "-d", "300ms", "--never-stop", *QUICK,
                                  prefix=refusing_perf())
    assert percent(stacks(profile, "steady"), lambda stack: stack.incomplete_reason) > 50
    assert percent(stacks(profile, "idle"), profiles.is_rooted) == 100
    assert profile["longest_pause_us"] == 0


def test_wall_mode_counts_every_thread_and_wakes_none(jvm, engine):
    idle_runs = schedstat(jvm, "idle")
    before = idle_runs()
    with running(jvm, "steady"):
        profile = profiles.sample(jvm, "-m", "wall", "-d", "1s", "-r", 100, *engine)
    assert idle_runs() == before
    idle, steady = stacks(profile, "idle"), stacks(profile, "steady")
    assert percent_under(idle, "Scenario.sleep") == 100
    assert percent_under(steady, "Workloads.mix") > 90
    assert count(steady) <= count(idle) <= count(steady) + profile["lost"]
    assert count(idle) + profile["lost"] >= 0.8 * profile["duration_ms"] / 10
    assert count(idle) <= profile["duration_ms"] / 10 + 1


def test_threads_that_come_and_go_are_sampled_and_named(jvm, engine):
    with running(jvm, "brief"):
        tasks = gather(jvm, "brief-task", 200, "-r", 1000, *engine)
    assert percent_under(tasks, "Workloads.briefTask") > 70
    assert percent(tasks, lambda stack: not stack.incomplete_reason) > 95


def test_a_deep_stack_is_completed(jvm, engine):
    with running(jvm, "deep"):
        deep = gather(jvm, "deep", 60, "-d", "2s", "-r", 200, *engine)
    whole = [stack for stack in deep if not stack.incomplete_reason]
    assert count(whole) > count(deep) / 2
    for stack in whole:
        assert profiles.is_rooted(stack)
        if "Workloads.mix" in stack.names:
            assert stack.names.count("Workloads.descend") == 6001
            assert stack.frames[-1].get("approximate", False) == (engine[1] == "perf")


def test_untouched_pages_in_a_frame_cut_only_the_first_stacks_short(default_jdk, launch, perf):
    fresh = launch(default_jdk, "Workloads")  # a new thread could reuse a stack that is all touched
    assert fresh.ask("start sparse") == "ok"
    gather(fresh, "sparse-native", 20, "-r", 1000, *perf)
    later = gather(fresh, "sparse-native", 200, "-r", 1000, *perf)
    assert percent_under(later, "spin_in_sparse_frame") == 100
    assert not any(stack.incomplete_reason or stack.frames[-1].get("approximate")
                   for stack in later)


def test_a_deep_stack_that_keeps_changing_is_marked_and_not_guessed(jvm, perf):
    with running(jvm, "alternating"):
        taken = gather(jvm, "alternating", 200, "-r", 400, *perf)

    def crossed(stack):
        return any({f"Workloads.{a}Leaf", f"Workloads.{b}Root"} <= set(stack.names)
                   for a, b in (("left", "right"), ("right", "left")))

    assert percent(taken, crossed) < 2
    assert all(stack.incomplete_reason or profiles.is_rooted(stack) for stack in taken)
    assert all(stack.frames[-1].get("approximate") for stack in taken if crossed(stack))


def test_a_library_that_replaces_another_never_gets_its_names(jvm, engine):
    builds = [scenarios.library("short_lived", f"-DSPIN=spin_{name}")
              for name in ("alpha", "omega")]
    with running(jvm, f"libraries {builds[0]} {builds[1]}"):
        taken = gather(jvm, "libraries", 500, "-r", 1000, *engine)
    for caller, own, other in (("callAlpha", "spin_alpha", "spin_omega"),
                               ("callOmega", "spin_omega", "spin_alpha")):
        under = [stack for stack in taken if f"Workloads.{caller}" in stack.names]
        assert percent_under(under, own) > 80
        assert percent_under(under, other) == 0


def test_unloaded_classes_and_reused_code_give_no_stale_names(jvm, engine):
    with running(jvm, "classes"):
        taken = gather(jvm, "classes", 600, "-r", 1000, *engine)
    numbers = [{re.sub(r"\D", "", frame.get(key, "")) for key in ("class", "method", "file")
                for frame in stack.frames if re.fullmatch(r"Class\d+", frame.get("class", ""))}
               - {""} for stack in taken]
    assert len(set().union(*numbers)) > 40
    assert all(len(in_one_stack) <= 1 for in_one_stack in numbers)


def test_no_stack_stands_for_the_time_that_ptrace_was_held_up(jvm, tmp_path):
    with running(jvm, "steady"):
        usage = schedstat(jvm, "steady")
        with harm.Job("sample", "-r", 1000, "--engine", "ptrace", "-o", tmp_path / "run.json",
                      *QUICK, jvm) as job:
            status = Path(f"/proc/{job.pid}/status")
            wait_until(lambda: "Threads:\t1\n" not in status.read_text(), "the tracer")
            runs = usage()[1]
            wait_until(lambda: usage()[1] > runs + 200, "some stops")
            os.kill(job.pid, signal.SIGTSTP)
            assert job.await_change() == -signal.SIGTSTP
            until = usage()[0] + 0.5
            wait_until(lambda: usage()[0] > until, "the thread to use CPU")
            runs = usage()[1]
            os.kill(job.pid, signal.SIGCONT)
            wait_until(lambda: usage()[1] > runs + 200, "more stops")
            os.kill(job.pid, signal.SIGINT)
            assert job.await_change() == 0
    profile = json.loads((tmp_path / "run.json").read_text())
    assert profile["lost"] > 400
    assert profile["samples"] + profile["lost"] <= 1.2 * profile["jvm_cpu_ms"]


@pytest.mark.parametrize("moves", [False, True], ids=["same-cpu", "other-cpu"])
def test_samples_that_jpns_slept_through_are_counted_as_lost(jvm, perf, moves):
    cpus = sorted(os.sched_getaffinity(0))
    if moves and (len(cpus) < 2 or int(os.uname().release.split(".")[0]) < 6):
        pytest.skip("it takes two CPUs, and Linux 6.0 to tell of a loss on one that was left")
    with running(jvm, "steady"):
        usage, tid = schedstat(jvm, "steady"), tid_of(jvm, "steady")
        os.sched_setaffinity(tid, cpus[:1])

        def let_it_burn(seconds):
            until = usage()[0] + seconds
            wait_until(lambda: usage()[0] > until, "the thread to use CPU")

        with spawn([jpns.PATH, "sample", "-r", 5000, "-f", "json", *perf, jvm],
                   stdout=subprocess.PIPE) as process:
            events = len(os.listdir(f"/proc/{jvm}/task")) * len(os.sched_getaffinity(0))
            wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/fd")) > events, "the events")
            let_it_burn(0.2)
            process.send_signal(signal.SIGSTOP)
            let_it_burn(0.5)
            os.sched_setaffinity(tid, [cpus[moves]])
            process.send_signal(signal.SIGCONT)
            let_it_burn(0.1)
            process.send_signal(signal.SIGINT)
            profile = json.load(process.stdout)
    assert profile["lost"] > 500
    assert profile["samples"] + profile["lost"] <= 1.2 * 5 * profile["jvm_cpu_ms"]


@pytest.mark.min_jdk(21)
def test_a_virtual_thread_is_sampled_under_its_own_name(newest_jdk, launch, engine):
    virtual = launch(newest_jdk, "Virtual", 1)
    for mode in ("cpu", "wall"):
        gather(virtual, "mounted", 1, "-m", mode, *engine)
        taken = stacks(profiles.sample(virtual, "-d", "300ms", "-m", mode, "-t", "mount*", *engine))
        assert {stack.thread for stack in taken} == {"mounted"}
        assert percent(taken, lambda stack: stack.names.count("Virtual.descend") == 201) > 90
        assert not any("ForkJoinPool" in name for stack in taken for name in stack.names)
    jpns.run("sample", "-d", "100ms", "-t", "parked-*", "-f", "json", *engine, virtual, status=1)


@pytest.fixture(scope="module")
def crowd(default_jdk):
    with testkit.launch(default_jdk, "Fleet", 2000, 3, "spin", prefix=WITHOUT_PRIVILEGE) as started:
        yield started


@pytest.mark.plain_only
class TestThousandsOfThreads:
    @pytest.mark.parametrize("limit", [(), ("prlimit", "--nofile=256")], ids=["all", "few_files"])
    def test_perf_events_as_an_ordinary_user(self, crowd, perf, limit):
        clock = gather(crowd, "clock", 100, "-r", 1000, *perf, prefix=(*WITHOUT_PRIVILEGE, *limit))
        assert percent_under(clock, "Fleet.watchClock") > 95

    def test_wall_mode(self, crowd):
        taken = stacks(profiles.sample(crowd, "-m", "wall", "-r", 10, "-d", "700ms", *QUICK))
        workers = [stack for stack in taken if stack.thread.startswith("worker-")]
        assert len({stack.thread for stack in workers}) == 2000
        assert percent(workers, profiles.is_rooted) == 100
