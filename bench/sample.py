"""`jpns sample`: how complete and how right it is, and what it costs the JVM and itself."""

import contextlib
import functools
import json
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from testkit import Jdk, Jvm, jdks, jpns, launch, measure, profiles, spawn, workloads
from testkit.measure import Row
from testkit.processes import output_of
from testkit.programs import PROGRAMS, Program, javac

RATE = 1000
SPLIT = {"sixty": 60, "thirty": 30, "ten": 10}
START_UP_SECONDS = 0.3
ENGINES = ("perf", "ptrace")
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
def sampler(program: Path, engine: str, jvm: Jvm) -> Iterator[None]:
    command = [program, "sample", "--engine", engine, "-r", RATE, "-o", "/dev/null", jvm]
    with spawn(command, stderr=subprocess.DEVNULL) as process:
        yield
        process.send_signal(signal.SIGINT)
        if process.wait() != 0:
            sys.exit(f"{program} could not sample with {engine}")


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


def upper_quartile(values: list[float]) -> float:
    return sorted(values)[len(values) * 3 // 4]


def slowdown(setup: Setup, what: str, scenario: str, speed: Callable[[Jvm, float], float],
             is_exact: bool) -> list[Row]:
    """Only an exact measure has a target."""
    programs = {"jpns": jpns.PATH}
    if is_exact and (earlier := measure.baseline()):
        programs["earlier"] = earlier
    profilers: dict[str, Profiler] = {"none": contextlib.nullcontext}
    for engine in ENGINES:
        for name, program in programs.items():
            profilers[f"{name} with {engine}"] = functools.partial(sampler, program, engine)
    if setup.asprof:
        profilers["async-profiler"] = functools.partial(async_profiler, setup.asprof)

    with launch(setup.jdk, scenario, small=False) as jvm:
        def speed_under(name: str) -> Callable[[], float]:
            def trial() -> float:
                with profilers[name](jvm):
                    time.sleep(0 if name == "none" else START_UP_SECONDS)
                    return speed(jvm, setup.seconds / 16)
            return trial

        speeds = measure.interleaved({name: speed_under(name) for name in profilers}, setup.rounds)

    losses = {name: [100 * (1 - value / free) for value, free in zip(values, speeds["none"])]
              for name, values in speeds.items() if name != "none"}
    medians = {name: statistics.median(values) for name, values in losses.items()}

    def row(engine: str) -> Row:
        own = f"jpns with {engine}"
        peers = [name for name in losses if name == f"earlier with {engine}"
                 or (name, engine) == ("async-profiler", "perf")]
        detail = "; ".join(f"{name} {medians[name]:.1f}% (rounds from {min(losses[name]):.1f} to "
                           f"{max(losses[name]):.1f})" for name in (own, *peers))
        # Against itself, a median would miss every other time.
        bounds = [medians[name] if name == "async-profiler" else upper_quartile(losses[name])
                  for name in peers if is_exact]
        return Row(f"{what} at {RATE:,} Hz with {engine}", medians[own], "%", detail=detail,
                   at_most=round(min(bounds), 2) if bounds else None)

    return [row(engine) for engine in ENGINES]


def slowdowns(setup: Setup) -> list[Row]:
    return [*slowdown(setup, "`Split` slowed down", "Split", speed_of_split, False),
            *slowdown(setup, "Time taken from a busy thread", "Interrupted",
                      share_left_to_a_thread, True)]


@dataclass(frozen=True)
class Cost:
    """Both shares are percentages of a core."""
    whole: float
    """With opening the JVM, reading symbols and writing the profile."""
    under_way: float
    """From a quarter of the run to seven eighths."""
    profile: jpns.Json


def cost_of(program: Path, jvm: Jvm, seconds: float, arguments: Sequence[object]) -> Cost:
    def reading_after(pause: float) -> tuple[float, float]:
        time.sleep(pause)
        files = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        return time.perf_counter(), sum(int(file.read_text().split()[0]) for file in files) / 1e9

    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.NamedTemporaryFile(suffix=".json") as output:
        before = children_cpu()
        command = [program, "sample", "-d", seconds, "-o", output.name, *arguments, jvm]
        with spawn(command, stderr=subprocess.DEVNULL) as process:
            began, cpu_then = reading_after(seconds / 4)
            ended, cpu_now = reading_after(seconds * 5 / 8)
            if process.wait() != 0:
                sys.exit(f"{command} failed")
        return Cost(100 * (children_cpu() - before) / seconds,
                    100 * (cpu_now - cpu_then) / (ended - began),
                    json.loads(Path(output.name).read_text()))


def own_cpu(setup: Setup, what: str, start: Callable[[], contextlib.AbstractContextManager[Jvm]],
            at_most: float, *arguments: object) -> list[Row]:
    def cost_on_a_new_jvm(program: Path) -> Cost:
        with start() as jvm:
            return cost_of(program, jvm, setup.seconds, arguments)

    cost = cost_on_a_new_jvm(jpns.PATH)
    whole = f"{cost.profile['samples']:,} samples, {cost.profile['lost']:,} lost"
    under_way = ""
    if program := measure.baseline():
        earlier = cost_on_a_new_jvm(program)
        whole += f"; earlier {earlier.whole:.1f}%"
        under_way = f"earlier {earlier.under_way:.1f}%"
    unit = "% of a core"
    return [Row(f"Own CPU, {what}: a whole run of {setup.seconds:g} s", cost.whole, unit, at_most,
                detail=whole),
            Row(f"Own CPU, {what}: under way", cost.under_way, unit, at_most, detail=under_way)]


def costs(setup: Setup) -> list[Row]:
    @contextlib.contextmanager
    def cold_javac() -> Iterator[Jvm]:
        with javac(setup.jdk) as running:
            yield running.jvm

    busy = functools.partial(launch, setup.jdk, "Split", small=False)
    fleet = functools.partial(launch, setup.jdk, "Fleet", setup.threads, 20, small=False)
    what = f"`Split` at {RATE:,} Hz"
    return [
        *own_cpu(setup, f"{what} with perf", busy, 1.5, "-r", RATE, "--engine", "perf"),
        *own_cpu(setup, f"{what} with ptrace", busy, 10, "-r", RATE, "--engine", "ptrace"),
        *own_cpu(setup, "javac from a cold start at 500 Hz", cold_javac, 5, "-r", 500),
        *own_cpu(setup, f"wall mode on `Fleet {setup.threads} 20` at 10 Hz", fleet, 2,
                 "-m", "wall", "-r", 10),
    ]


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


def completeness(setup: Setup) -> list[Row]:
    return [rooted(setup, name, program) for name, program in PROGRAMS.items()]


def shares(setup: Setup) -> list[Row]:
    return [row for engine in ENGINES for flags in ((), ("-Xint",))
            for row in split(setup, engine, *flags)]


PARTS: dict[str, Callable[[Setup], list[Row]]] = {
    "costs": costs, "slowdowns": slowdowns, "completeness": completeness, "shares": shares,
    "growth": lambda setup: [loop_growth(setup)],
}


def main() -> int:
    parser = measure.options(__doc__, rounds=9)
    parser.add_argument("--async-profiler", type=Path, metavar="ASPROF",
                        help="the path of its asprof, to measure it on the same work")
    parser.add_argument("--jdk", type=int, default=17, help="a release that comes with src.zip")
    parser.add_argument("--part", choices=PARTS, action="append", help="measure only this")
    options = parser.parse_args()
    seconds, rounds, threads = (1, 1, 100) if options.quick else (8, options.rounds, 2000)
    setup = Setup(jdks.of_release(options.jdk), seconds, rounds, threads, options.async_profiler)
    rows = [row for part in options.part or PARTS for row in PARTS[part](setup)]
    return measure.report(f"Sampling on JDK {setup.jdk.version}", rows)


if __name__ == "__main__":
    sys.exit(main())
