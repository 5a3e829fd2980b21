"""One dump of `Fleet N 20`: jpns against its peers and the floor, in time, pauses and memory."""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from testkit import Jvm, jdks, jpns, launch, measure
from testkit.measure import Row

DEPTH = 20
WITHOUT_DWARF = "jpns --debuginfo none"
EARLIER = "the earlier release"


def fleet(threads: int, *extra: str, depth: int = DEPTH) -> AbstractContextManager[Jvm]:
    return launch(jdks.default(), "Fleet", threads, depth, *extra, small=False)


def commands(jvm: Jvm) -> dict[str, Sequence[object]]:
    tools: dict[str, Sequence[object]] = {
        WITHOUT_DWARF: [jpns.PATH, "--debuginfo", "none", jvm],
        "jpns": [jpns.PATH, jvm],
        "the floor": [jpns.PATH.with_name("dump-floor"), jvm],
        "jattach": ["jattach", jvm, "threaddump"],
        "jstack": [jvm.jdk.tool("jstack"), jvm],
    }
    if earlier := measure.baseline():
        tools[EARLIER] = [earlier, "--debuginfo", "none", jvm]
    return tools


def check_dump(jvm: Jvm, threads: int, depth: int = DEPTH) -> None:
    """A fast dump that is wrong counts for nothing."""
    text = jpns.run(jvm).stdout
    if text.count("Fleet.filter") != threads * depth or "!  incomplete" in text:
        sys.exit(f"the dump of {threads} threads is not complete")


def ratio(what: str, mine: float, theirs: float, unit: str, at_most: float | None) -> Row:
    detail = f"{measure.figure(mine, unit)} against {measure.figure(theirs, unit)}"
    return Row(what, mine / theirs, at_most=at_most, detail=detail)


def speed(threads: int, targets: dict[str, float], rounds: int) -> list[Row]:
    with fleet(threads) as jvm:
        check_dump(jvm, threads)
        took = {name: value * 1000
                for name, value in measure.median_seconds(commands(jvm), rounds).items()}
    return [
        *(ratio(f"{threads:,} threads: `--debuginfo none` against {peer}", took[WITHOUT_DWARF],
                took[peer], " ms", targets.get(peer))
          for peer in ("jattach", "the floor", EARLIER) if peer in took),
        ratio(f"{threads:,} threads: default options against `--debuginfo none`", took["jpns"],
              took[WITHOUT_DWARF], " ms", targets.get(WITHOUT_DWARF)),
        ratio(f"{threads:,} threads: default options against jstack", took["jpns"],
              took["jstack"], " ms", 0.5),
    ]


def pauses(threads: int, rounds: int) -> list[Row]:
    """The longest gap that a thread reading the clock sees while a tool runs."""
    with fleet(threads, "spin") as jvm:
        def gap_during(action: Callable[[], object]) -> Callable[[], float]:
            def trial() -> float:
                jvm.ask()
                action()
                return float(jvm.ask().split()[0])
            return trial

        def gap_of(command: Sequence[object]) -> Callable[[], float]:
            return gap_during(lambda: measure.seconds(command))

        tools = commands(jvm)
        duration = statistics.median(measure.seconds(tools[WITHOUT_DWARF]) for _ in range(3))
        gap = measure.medians({
            **{name: gap_of(tools[name]) for name in (WITHOUT_DWARF, "jattach", EARLIER)
               if name in tools},
            "nothing": gap_during(lambda: time.sleep(duration)),
        }, rounds)
    what = f"{threads:,} threads: longest pause of a running thread"
    return [*(ratio(f"{what} against {peer}", gap[WITHOUT_DWARF], gap[peer], " µs", at_most)
              for peer, at_most in (("jattach", 0.02), (EARLIER, 1)) if peer in gap),
            Row(f"{what} with no tool at all", gap["nothing"], " µs")]


def growth(unit: int, rounds: int) -> list[Row]:
    """Each step is ten times the work of the step that it is compared with."""
    def cost(threads: int, depth: int) -> tuple[float, float]:
        with fleet(threads, depth=depth) as jvm:
            check_dump(jvm, threads, depth)
            command = commands(jvm)["jpns"]
            took = measure.median_seconds({"jpns": command}, rounds)["jpns"]
            return took * 1000, measure.peak_megabytes(command)

    few, some, many = (cost(threads, DEPTH) for threads in (2 * unit, 20 * unit, 200 * unit))
    steps = {
        f"From {2 * unit:,} to {20 * unit:,} threads": (some, few),
        f"From {20 * unit:,} to {200 * unit:,} threads": (many, some),
        f"{20 * unit:,} threads, ten times as deep": (cost(20 * unit, 10 * DEPTH), some),
    }
    return [*(ratio(f"{step}: {what}", larger[index], smaller[index], name, 10)
              for step, (larger, smaller) in steps.items()
              for index, (what, name) in enumerate((("time", " ms"), ("peak memory", " MB")))),
            Row(f"{20 * unit:,} threads: peak memory", some[1], " MB", at_most=64)]


def main() -> int:
    options = measure.options(__doc__, rounds=21).parse_args()
    unit, rounds = (2, 1) if options.quick else (100, options.rounds)
    rows = [*speed(2 * unit, {"jattach": 0.8, "the floor": 3, WITHOUT_DWARF: 1.5}, rounds),
            *speed(20 * unit, {"jattach": 0.4, "the floor": 2}, rounds),
            *pauses(20 * unit, rounds), *growth(unit, min(rounds, 5))]
    return measure.report(f"One dump, JDK {jdks.default().version}, medians of {rounds}", rows)


if __name__ == "__main__":
    sys.exit(main())
