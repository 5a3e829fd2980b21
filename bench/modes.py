"""The modes alloc and lock: how right they are, and what alloc mode costs the JVM."""

import contextlib
import functools
import json
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from testkit import Jdk, Jvm, jdks, launch, measure, profiles
from testkit.jpns import Json
from testkit.measure import Row
from testkit.processes import output_of

SHARES = {"sixty": 60.0, "thirty": 30.4, "ten": 9.6}
MEGABYTES_A_SECOND = 500
FLAGS = ("-Xms512m", "-Xmx512m", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch")
Profiler = Callable[[Jvm], contextlib.AbstractContextManager[object]]


def answer_and_profile(jvm: Jvm, mode: str, request: str) -> tuple[str, Json]:
    with profiles.recording(jvm, jvm.folder, "-m", mode):
        answer = jvm.ask(request)
    return answer, json.loads((jvm.folder / "run.json").read_text())


def allocations(jvm: Jvm, megabytes: int, rate: int) -> list[Row]:
    answer, profile = answer_and_profile(jvm, "alloc", f"allocate {megabytes} {rate}")
    total = profiles.weight(profile, thread="main")
    shares = {name: 100 * profiles.weight(profile, f"Costs.{name}") / total for name in SHARES}
    what = f"Allocating at {f'{rate} MB/s' if rate else 'full speed'}"
    return [
        Row(f"{what}: furthest from the known shares",
            max(abs(shares[name] - SHARES[name]) for name in SHARES), " points", at_most=3,
            detail="/".join(f"{share:.1f}" for share in shares.values())
            + f" in {profile['samples']:,} samples"),
        Row(f"{what}: the total against the JVM's count", abs(100 * total / int(answer) - 100), "%",
            at_most=5, detail=f"{total >> 20:,} MB against {int(answer) >> 20:,} MB; paused for "
            f"{profile['paused_ms']:,} of {profile['duration_ms']:,} ms"),
    ]


@contextlib.contextmanager
def async_profiler(asprof: Path, jvm: Jvm) -> Iterator[None]:
    output_of(asprof, "start", "-e", "alloc", jvm)
    yield
    output_of(asprof, "stop", "-o", "collapsed", "-f", jvm.folder / "async-profiler.collapsed", jvm)


def speed(jvm: Jvm, megabytes: int, steps: int) -> float:
    return megabytes * 1e9 / int(jvm.ask(f"work {megabytes} {steps}"))


def slowdown(jvm: Jvm, megabytes: int, rounds: int, asprof: Path | None) -> Row:
    steps = 500
    for _ in range(6):
        steps = max(1, round(steps * speed(jvm, 200, steps) / MEGABYTES_A_SECOND))
    profilers: dict[str, Profiler] = {
        "none": contextlib.nullcontext,
        "jpns": lambda target: profiles.recording(target, target.folder, "-m", "alloc"),
    }
    if asprof:
        profilers["async-profiler"] = functools.partial(async_profiler, asprof)

    def trial(profiler: Profiler) -> float:
        with profiler(jvm):
            return speed(jvm, megabytes, steps)

    speeds = measure.interleaved(
        {name: functools.partial(trial, each) for name, each in profilers.items()}, rounds)
    losses = {name: [100 * (1 - value / free) for value, free in zip(values, speeds["none"])]
              for name, values in speeds.items() if name != "none"}
    detail = "; ".join(f"{name} {statistics.median(values):.1f}% (rounds from {min(values):.1f} "
                       f"to {max(values):.1f})" for name, values in losses.items())
    return Row(f"Slowdown at {statistics.median(speeds['none']):.0f} MB/s of allocation",
               statistics.median(losses["jpns"]), "%", at_most=2, detail=detail)


def waits(jvm: Jvm, millis: int) -> list[Row]:
    answer, profile = answer_and_profile(jvm, "lock", f"contend {millis}")
    sampled = {"a monitor": profiles.weight(profile, "Costs.enterMonitor"),
               "a ReentrantLock": profiles.weight(profile, "Costs.takeLock")}
    return [Row(f"Time waiting for {what}, against the program's clock",
                abs(100 * found / measured - 100), "%", at_most=10,
                detail=f"{found / 1e9:.2f} s against {measured / 1e9:.2f} s")
            for (what, found), measured in zip(sampled.items(), map(int, answer.split()))]


def measure_all(jdk: Jdk, seconds: int, rounds: int, asprof: Path | None) -> list[Row]:
    megabytes = seconds * MEGABYTES_A_SECOND
    with launch(jdk, "Costs", flags=FLAGS, small=False) as jvm:
        return [*allocations(jvm, megabytes, MEGABYTES_A_SECOND),
                *allocations(jvm, 8 * megabytes, 0), *waits(jvm, 1000 * seconds),
                slowdown(jvm, megabytes // 8, rounds, asprof)]


def main() -> int:
    parser = measure.options(__doc__, rounds=15)
    parser.add_argument("--async-profiler", type=Path, metavar="ASPROF",
                        help="the path of its asprof, to measure it on the same work")
    options = parser.parse_args()
    jdk = jdks.default()
    seconds, rounds = (1, 1) if options.quick else (10, options.rounds)
    return measure.report(f"Allocations and locks on JDK {jdk.version}",
                          measure_all(jdk, seconds, rounds, options.async_profiler))


if __name__ == "__main__":
    sys.exit(main())
