"""`jpns sample`: how complete and how right it is, and what it costs the JVM and itself."""

import contextlib
import functools
import json
import resource
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from testkit import Jdk, Jvm, jdks, jpns, launch, measure, profiles, spawn, workloads
from testkit.measure import Row
from testkit.processes import output_of
from testkit.programs import PROGRAMS, Program

RATE = 1000
SPLIT = {"sixty": 60, "thirty": 30, "ten": 10}
START_UP_SECONDS = 0.5
Profiler = Callable[[Jvm], contextlib.AbstractContextManager[object]]


@dataclass(frozen=True)
class Setup:
    jdk: Jdk
    seconds: float
    rounds: int
    threads: int
    asprof: Path | None


@contextlib.contextmanager
def async_profiler(asprof: Path, jvm: Jvm) -> Iterator[Path]:
    """Gives the file that holds the collapsed stacks once the block has ended."""
    collapsed = jvm.folder / "async-profiler.collapsed"
    output_of(asprof, "start", "-e", "cpu", "-i", f"{1000 // RATE}ms", "--cstack", "vmx", "-t", jvm)
    yield collapsed
    output_of(asprof, "stop", "-o", "collapsed", "-t", "-a", "-f", collapsed, jvm)


@contextlib.contextmanager
def perf_sampler(jvm: Jvm) -> Iterator[None]:
    command = [jpns.PATH, "sample", "--engine", "perf", "-r", RATE, "-o", "/dev/null", jvm]
    with spawn(command, stderr=subprocess.DEVNULL) as process:
        yield
        process.send_signal(signal.SIGINT)
        if process.wait() != 0:
            sys.exit("jpns could not sample with perf events")


def rooted_by_async_profiler(setup: Setup, asprof: Path, program: Program) -> float:
    with program(setup.jdk) as running:
        with async_profiler(asprof, running.jvm) as collapsed:
            time.sleep(setup.seconds)
        lines = profiles.parse_collapsed(collapsed.read_text(errors="replace"))
    own = [line for line in lines if line[0][0].startswith(f"[{running.thread} tid=")]
    rooted = sum(count for frames, count in own
                 if any(frame.startswith("java/lang/Thread.run_") for frame in frames))
    return 100 * rooted / sum(count for _, count in own)


def rooted(setup: Setup, name: str, program: Program) -> Row:
    with program(setup.jdk) as running:
        profile = profiles.sample(running.jvm, "-d", setup.seconds, "-r", RATE)
    own = profiles.stacks(profile, running.thread)
    detail = f"{profiles.count(own):,} samples, {profile['lost']:,} lost"
    if setup.asprof:
        detail += f"; async-profiler {rooted_by_async_profiler(setup, setup.asprof, program):.2f}%"
    return precise(f"{name}, from a cold start: stacks that reach the thread's root",
                   profiles.percent(own, profiles.is_rooted), 99.5, detail)


def precise(what: str, percent: float, at_least: float, detail: str) -> Row:
    """The table has three digits, which would round 99.96 up."""
    return Row(what, percent, "%", at_least=at_least, detail=f"{percent:.2f}% of {detail}")


def split(setup: Setup, engine: str, *flags: str) -> list[Row]:
    with launch(setup.jdk, "Split", flags=flags, small=False) as jvm:
        profile = profiles.sample(jvm, "-d", setup.seconds, "-r", RATE, "--engine", engine)
    busy = profiles.stacks(profile, "busy")
    shares = {name: profiles.percent_under(busy, f"Split.{name}") for name in SPLIT}
    what = " ".join([f"`Split` with {engine}", *flags])
    furthest = max(abs(shares[name] - SPLIT[name]) for name in SPLIT)
    return [
        Row(f"{what}: furthest from 60/30/10", furthest, " points", at_most=2.5,
            detail="/".join(f"{share:.1f}" for share in shares.values())),
        precise(f"{what}: rooted", profiles.percent(busy, profiles.is_rooted), 99.9,
                f"{profiles.count(busy):,} samples"),
    ]


def speed_of_split(jvm: Jvm, seconds: float) -> float:
    rounds, began = int(jvm.ask()), time.perf_counter()
    time.sleep(seconds)
    return (int(jvm.ask()) - rounds) / (time.perf_counter() - began)


def share_left_to_a_thread(jvm: Jvm, seconds: float) -> float:
    """Unlike a speed, this does not change with what the machine's neighbours do."""
    lost_before, all_before = map(int, jvm.ask().split())
    time.sleep(seconds)
    lost, whole = map(int, jvm.ask().split())
    return 1 - (lost - lost_before) / (whole - all_before)


def slowdown(setup: Setup, what: str, scenario: str, speed: Callable[[Jvm, float], float]) -> Row:
    profilers: dict[str, Profiler] = {"none": contextlib.nullcontext, "jpns": perf_sampler}
    if setup.asprof:
        profilers["async-profiler"] = functools.partial(async_profiler, setup.asprof)

    with launch(setup.jdk, scenario, small=False) as jvm:
        def speed_under(profiler: Profiler) -> Callable[[], float]:
            def trial() -> float:
                with profiler(jvm):
                    time.sleep(START_UP_SECONDS)
                    return speed(jvm, setup.seconds / 8)
            return trial

        speeds = measure.interleaved({name: speed_under(each) for name, each in profilers.items()},
                                     setup.rounds)

    losses = {name: [100 * (1 - value / free) for value, free in zip(values, speeds["none"])]
              for name, values in speeds.items() if name != "none"}
    medians = {name: statistics.median(values) for name, values in losses.items()}
    detail = "; ".join(f"{name} {medians[name]:.1f}% (rounds from {min(values):.1f} to "
                       f"{max(values):.1f})" for name, values in losses.items())
    theirs = medians.get("async-profiler")
    return Row(f"{what} at {RATE:,} Hz", medians["jpns"], "%", detail=detail,
               at_most=None if theirs is None else round(theirs, 2))


def slowdowns(setup: Setup) -> list[Row]:
    return [slowdown(setup, "`Split` slowed down", "Split", speed_of_split),
            slowdown(setup, "Time taken from a busy thread", "Interrupted", share_left_to_a_thread)]


def own_cpu(what: str, jvm: Jvm, seconds: float, at_most: float | None, *arguments: object) -> Row:
    """Of the whole run: opening the JVM, reading symbols and writing the profile too."""
    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = children_cpu()
    jpns.run("sample", "-d", seconds, "-o", jvm.folder / "profile.json", *arguments, jvm)
    used = children_cpu() - before
    profile = json.loads((jvm.folder / "profile.json").read_text())
    detail = (f"{used:.2f} s in {seconds:g} s; "
              f"{profile['samples']:,} samples, {profile['lost']:,} lost")
    return Row(f"Own CPU, {what}", 100 * used / seconds, "% of a core", at_most, detail=detail)


def costs(setup: Setup) -> list[Row]:
    busy = f"one busy thread at {RATE:,} Hz"
    with launch(setup.jdk, "Split", small=False) as jvm:
        rows = [own_cpu(f"{busy} with perf", jvm, setup.seconds, 5, "-r", RATE, "--engine", "perf"),
                own_cpu(f"{busy} with ptrace", jvm, setup.seconds, None, "-r", RATE,
                        "--engine", "ptrace")]
    with launch(setup.jdk, "Fleet", setup.threads, 20, small=False) as jvm:
        rows.append(own_cpu(f"wall mode on `Fleet {setup.threads} 20` at 10 Hz", jvm, setup.seconds,
                            10, "-m", "wall", "-r", 10))
    return rows


def loop_growth(setup: Setup) -> Row:
    """Classes and threads keep coming and going, so anything that jpns holds on to adds up."""
    def peak_after(pid: int, seconds: float) -> float:
        time.sleep(seconds)
        return float(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    with launch(setup.jdk, "Workloads") as jvm, workloads.running(jvm, "classes", "brief"):
        command = [jpns.PATH, "sample", "-r", RATE, "--loop", "500ms", "-o", "/dev/null", jvm]
        with spawn(command, stderr=subprocess.DEVNULL) as process:
            early = peak_after(process.pid, setup.seconds)
            late = peak_after(process.pid, 3 * setup.seconds)
    return Row("`--loop`: peak memory after four times as long", late / early, at_most=1.1,
               detail=f"{late:.1f} MB against {early:.1f} MB")


def main() -> int:
    parser = measure.options(__doc__, rounds=15)
    parser.add_argument("--async-profiler", type=Path, metavar="ASPROF",
                        help="the path of its asprof, to measure it on the same work")
    parser.add_argument("--jdk", type=int, default=17, help="a release that comes with src.zip")
    options = parser.parse_args()
    seconds, rounds, threads = (1, 1, 100) if options.quick else (8, options.rounds, 2000)
    setup = Setup(jdks.of_release(options.jdk), seconds, rounds, threads, options.async_profiler)
    rows = [rooted(setup, name, program) for name, program in PROGRAMS.items()]
    for engine in ("perf", "ptrace"):
        rows += split(setup, engine) + split(setup, engine, "-Xint")
    rows += [*slowdowns(setup), *costs(setup), loop_growth(setup)]
    return measure.report(f"Sampling on JDK {setup.jdk.version}", rows)


if __name__ == "__main__":
    sys.exit(main())
