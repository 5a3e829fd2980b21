"""Whatever happens to jpns, or to the JVM meanwhile, the JVM is none the worse for it."""

import contextlib
import os
import random
import re
import select
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import testkit
from testkit import harm, isolation, jpns, proc, spawn, wait_until
from testkit.harm import working
from testkit.isolation import NO_LEAK_CHECK, refusing

QUICK = ("--debuginfo", "none")


def has_frame(name, frame):
    return lambda document: frame in jpns.names(jpns.thread(document, name))


def settled(jvm):
    jpns.dump_when(jvm, has_frame("epoll", "epoll_wait"), *QUICK)
    jpns.dump_when(jvm, lambda d: jpns.thread(d, "idle")["vm_state"] == "_thread_blocked", *QUICK)
    return jvm


@pytest.fixture(scope="module")
def witness(default_jdk):
    with testkit.launch(default_jdk, "Witness") as jvm:
        yield settled(jvm)
        assert proc.held_threads(jvm.pid) == []


def tid_of(jvm, name):
    return jpns.thread(jpns.dump(jvm, "--never-stop", "-t", name, *QUICK), name)["tid"]


def check_resting_threads(document):
    for name in ("epoll", "idle"):
        assert jpns.thread(document, name)["complete"]


def spinning_worker(jvm):
    return jpns.thread(jpns.dump_when(jvm, has_frame("worker", "Witness.spin"), *QUICK), "worker")


def dump_without_worker(jvm, *arguments, **options):
    """Now and then the worker rests in the VM, and can be read after all."""
    def attempt():
        document = jpns.dump(jvm, *QUICK, *arguments, **options)
        return not jpns.thread(document, "worker").get("frames") and document
    return wait_until(attempt, "a dump that lacks the worker's stack")


def test_a_freeze_ends_whatever_ctrl_z_interrupts(witness):
    """Some of these rounds catch jpns inside malloc."""
    figures = harm.run_rounds(witness, ["dump --freeze"], 100, seed=1, endings=["SIGTSTP"])
    assert figures["rounds that caught jpns at work"] > 0


@pytest.mark.parametrize("mode", harm.MODES)
def test_ended_at_random_moments(witness, mode):
    rounds = 10 if jpns.sanitized() or mode.startswith("sample --mode") or mode == "sample" else 40
    figures = harm.run_rounds(witness, [mode], rounds, seed=1)
    assert figures["rounds that caught jpns at work"] > 0


def test_resting_threads_are_not_disturbed(witness):
    tids = [tid_of(witness, name) for name in ("epoll", "idle")]
    wait_until(lambda: all(proc.status(witness.pid, tid)["State"][0] == "S" for tid in tids))
    interruptions = harm.report(witness).interruptions
    switches = [proc.switches(witness.pid, tid) for tid in tids]
    with working(witness):
        for mode, words in harm.MODES.items():
            if "--freeze" not in words and mode != "top":
                jpns.run(*words, witness)
        jpns.run(*harm.SAMPLE, "--mode", "wall", "--engine", "ptrace", witness)
        with harm.pipe() as (reader, writer), \
                harm.Job(*harm.MODES["top"], witness, stdout=writer.fileno()):
            writer.close()
            assert reader.readline()
    assert harm.report(witness).interruptions == interruptions
    assert [proc.switches(witness.pid, tid) for tid in tids] == switches

    # The witness does notice: this is the documented price of --freeze.
    jpns.run("--freeze", *QUICK, witness)
    wait_until(lambda: harm.report(witness).interruptions > interruptions, "an EINTR")


def test_never_stop_reports_what_is_missing(witness):
    with working(witness, "compute"):
        spinning_worker(witness)
        document = dump_without_worker(witness, "--never-stop")
    worker = jpns.thread(document, "worker")
    assert "--never-stop" in worker["incomplete_reason"]
    assert worker["cpu_ms"] > 0 and worker["state"] == "RUNNABLE"
    check_resting_threads(document)


def test_seccomp_filters(witness):
    with working(witness, "compute"):
        spinning_worker(witness)
        document = dump_without_worker(witness, prefix=refusing("ptrace"), env=NO_LEAK_CHECK)
        profile = jpns.run("sample", "-d", "200ms", "-f", "json", "-o", "-", witness,
                           prefix=refusing("perf_event_open", "process_vm_readv")).json()
    assert "ptrace is refused" in jpns.thread(document, "worker")["incomplete_reason"]
    check_resting_threads(document)
    assert profile["engine"] == "ptrace"
    assert "spin" in [frame.get("method") for frame in profile["frames"]]


@pytest.mark.parametrize("options", [(), ("--freeze",)])
def test_a_stopped_jvm_stays_stopped(witness, options):
    with working(witness, "compute"):
        spinning_worker(witness)
        with proc.stopped(witness.pid):
            document = jpns.dump(witness, *QUICK, *options)
            wait_until(lambda: proc.states(witness.pid) == {"T"}, "all threads to stop as before")
    assert "Witness.spin" in jpns.names(jpns.thread(document, "worker"))
    check_resting_threads(document)


@contextlib.contextmanager
def frozen_by_repl(jvm):
    with harm.pipe() as (reader, keyboard), \
            harm.Job("repl", "--freeze", *QUICK, jvm, stdin=reader.fileno()) as repl:
        wait_until(lambda: proc.states(jvm.pid) == {"t"} or repl.has_ended(), "the freeze")
        keyboard.write(b"\n")
        wait_until(lambda: not select.select([reader], [], [], 0)[0] or repl.has_ended(),
                   "the prompt")
        assert not repl.has_ended()
        yield repl, keyboard


def test_ctrl_z_ends_a_freeze(witness):
    with frozen_by_repl(witness) as (repl, keyboard):
        os.kill(repl.pid, signal.SIGTSTP)
        assert repl.await_change() == -signal.SIGTSTP
        assert proc.held_threads(witness.pid) == []
        os.kill(repl.pid, signal.SIGCONT)
        keyboard.write(b"threads\nquit\n")
        assert repl.await_change() == 0


def test_a_jvm_killed_during_a_freeze_is_seen_to_die(default_jdk, launch):
    jvm = launch(default_jdk, "Witness")
    with frozen_by_repl(jvm) as (repl, _):
        jvm.process.kill()
        assert jvm.process.wait(60) == -signal.SIGKILL
        assert not repl.has_ended()


def test_a_jvm_frozen_by_another_jpns_is_still_read(witness):
    with frozen_by_repl(witness):
        result = jpns.run("--freeze", "-f", "json", *QUICK, witness)
    check_resting_threads(result.json())
    assert "stop" in result.stderr


def test_another_tracer_is_named(witness):
    with working(witness, "compute"):
        worker = spinning_worker(witness)["tid"]
        seize = ("import ctypes; PTRACE_SEIZE = 0x4206;"
                 f"assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, {worker}, 0, 0) == 0;"
                 "print(flush=True); input()")
        with spawn(["/usr/bin/python3", "-c", seize], stdin=subprocess.PIPE,
                   stdout=subprocess.PIPE) as tracer:
            assert tracer.stdout.readline()
            document = dump_without_worker(witness)
    reason = jpns.thread(document, "worker")["incomplete_reason"]
    assert f"traced by process {tracer.pid} (python3)" in reason
    check_resting_threads(document)


def test_two_copies_at_once(witness):
    sample = ("sample", "-r", "1000", "-d", "500ms", "--engine", "ptrace", "-f", "json", "-o", "-",
              "-t", "worker", *QUICK, witness)
    with working(witness), ThreadPoolExecutor() as pool:
        profiles = list(pool.map(lambda _: jpns.run(*sample).json(), range(2)))
    report = harm.report(witness)
    assert report.sent == report.received and report.wrong_results == 0
    for profile in profiles:
        complete = sum(stack["count"] for stack in profile["stacks"] if stack["complete"])
        assert complete > 0.9 * profile["samples"]


@pytest.mark.parametrize("options", [(), ("--freeze",)])
def test_vfork_parent(default_jdk, launch, options):
    jvm = settled(launch(default_jdk, "Witness"))
    jvm.ask("vfork")
    [child] = wait_until(lambda: proc.children(jvm.pid), "the vfork")
    tid = tid_of(jvm, "vfork")
    wait_until(lambda: proc.status(jvm.pid, tid)["State"][0] == "D", "the parent to block")
    result = jpns.run("-f", "json", *QUICK, *options, jvm)
    assert "Witness.waitForVforkChild" in jpns.names(jpns.thread(result.json(), "vfork"))
    assert ("stop" in result.stderr) == bool(options)
    check_resting_threads(result.json())
    os.kill(child, signal.SIGKILL)
    jpns.dump_when(jvm, has_frame("vfork", "pause"), *QUICK)
    assert proc.held_threads(jvm.pid) == []


def own_cgroup(version):
    """The folder of this process's cgroup in the hierarchy that has that freezer."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        mounts = {1: ["freezer"], 2: ["unified", "."]}[version]
        if controllers == ("freezer" if version == 1 else ""):
            for folder in (Path(f"/sys/fs/cgroup/{mount}{path}") for mount in mounts):
                if os.access(folder / "cgroup.procs", os.W_OK):
                    return folder
    pytest.skip(f"there is no writable cgroup v{version} freezer")


@contextlib.contextmanager
def frozen_cgroup(pid, version):
    parent = own_cgroup(version)
    group = parent / f"jpns-test-{os.getpid()}"
    control, on, off, status, done = {
        1: ("freezer.state", "FROZEN", "THAWED", "freezer.state", "FROZEN"),
        2: ("cgroup.freeze", "1", "0", "cgroup.events", "frozen 1"),
    }[version]
    group.mkdir()
    try:
        (group / "cgroup.procs").write_text(str(pid))
        (group / control).write_text(on)
        wait_until(lambda: done in (group / status).read_text(), "the cgroup to freeze")
        yield
    finally:
        (group / control).write_text(off)
        (parent / "cgroup.procs").write_text(str(pid))
        group.rmdir()


@pytest.mark.parametrize("version", [1, 2])
def test_frozen_cgroup(witness, version):
    with working(witness, "compute"):
        spinning_worker(witness)
        with frozen_cgroup(witness.pid, version):
            documents = [jpns.dump(witness, *QUICK, *options) for options in ((), ("--freeze",))]
    assert proc.held_threads(witness.pid) == []
    for document in documents:
        check_resting_threads(document)
        worker = jpns.thread(document, "worker")
        assert "Witness.spin" in jpns.names(worker) or not worker["complete"]


@pytest.mark.parametrize("ending", ["exit", "exec"])
@pytest.mark.parametrize("mode", ["dump", "dump --freeze", "sample --engine ptrace", "sample"])
def test_the_jvm_ends_meanwhile(default_jdk, launch, mode, ending):
    jvm = launch(default_jdk, "Witness", flags=["-Xint"])
    jvm.ask("spin")
    words = [*harm.MODES[mode], *QUICK, jvm]
    start = time.monotonic()
    jpns.run(*words)
    with ThreadPoolExecutor() as pool:
        delay = random.Random(mode + ending).uniform(0.2, 0.9) * (time.monotonic() - start)
        running = pool.submit(jpns.run, *words, status=None)
        time.sleep(delay)
        jvm.process.stdin.write(f"{ending}\n".encode())
        jvm.process.stdin.flush()
        result = running.result()
    assert jvm.process.wait(60) == 7
    if result.status:
        assert result.status == 1
        assert re.search(rf"^jpns: .*(\b{jvm.pid}\b|ended|exited)", result.stderr, re.MULTILINE)


def test_more_running_threads_than_cpus(default_jdk, launch):
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    jvm = launch(default_jdk, "Witness", prefix=one_cpu)
    with working(jvm, "compute"):
        jvm.ask("crowd 80")

        def all_spin(document):
            stacks = [jpns.names(thread) for thread in document["threads"]]
            return len(stacks) == 80 and all("Witness.spin" in stack for stack in stacks)
        jpns.dump_when(jvm, all_spin, "-t", "crowd-*", *QUICK)
    assert proc.held_threads(jvm.pid) == []


def test_signal_stack(jdk, launch):
    jvm = launch(jdk, "Witness")
    jvm.ask("signal-stack")
    document = jpns.dump_when(jvm, has_frame("signal-stack", "wait_in_handler"), *QUICK)
    thread = jpns.thread(document, "signal-stack")
    assert thread["complete"] and "Witness.waitOnSignalStack" in jpns.names(thread)


@pytest.mark.parametrize("thread", ["primordial", "orphan"])
def test_custom_launcher(jdk, thread):
    """With "orphan" the process's first thread is a zombie, and /proc/PID shows no memory."""
    with testkit.jvm.start(jdk, isolation.embedder(jdk, "Witness", thread)) as jvm:
        if thread == "orphan":
            wait_until(lambda: proc.status(jvm.pid)["State"][0] == "Z")
        settled(jvm)
        for options in ((), ("--freeze",)):
            result = jpns.run("-f", "json", *QUICK, *options, jvm)
            main = jpns.thread(result.json(), "main")
            names = jpns.names(main)
            assert main["complete"] and names.index("Witness.main") < names.index("run_java")
            assert (names[-1] == "_start") == (main["tid"] == jvm.pid) == (thread == "primordial")
            assert "stop" not in result.stderr
