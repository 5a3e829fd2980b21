"""One dump of `Fleet N 20`: jpns against jattach and jstack, in time, pauses and memory."""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from testkit import Jvm, jdks, jpns, launch, measure
from testkit.measure import Row

DEPTH = 20
WITHOUT_DWARF = "jpns --debuginfo none"


def fleet(threads: int, *extra: str) -> AbstractContextManager[Jvm]:
    return launch(jdks.default(), "Fleet", threads, DEPTH, *extra, small=False)


def commands(jvm: Jvm) -> dict[str, Sequence[object]]:
    return {
        WITHOUT_DWARF: [jpns.PATH, "--debuginfo", "none", jvm],
        "jpns": [jpns.PATH, jvm],
        "jattach": ["jattach", jvm, "threaddump"],
        "jstack": [jvm.jdk.tool("jstack"), jvm],
    }


def check_dump(jvm: Jvm, threads: int) -> None:
    """A fast dump that is wrong counts for nothing."""
    text = jpns.run(jvm).stdout
    if text.count("Fleet.filter") != threads * DEPTH or "!  incomplete" in text:
        sys.exit(f"the dump of {threads} threads is not complete")


def ratio(what: str, mine: float, theirs: float, unit: str, at_most: float | None) -> Row:
    detail = f"{measure.figure(mine, unit)} against {measure.figure(theirs, unit)}"
    return Row(what, mine / theirs, at_most=at_most, detail=detail)


def speed(threads: int, against_jattach: float, megabytes: float | None, rounds: int) -> list[Row]:
    with fleet(threads) as jvm:
        check_dump(jvm, threads)
        took = {name: value * 1000
                for name, value in measure.median_seconds(commands(jvm), rounds).items()}
        peak = max(measure.peak_megabytes(commands(jvm)["jpns"]) for _ in range(3))
    return [
        ratio(f"{threads:,} threads: `--debuginfo none` against jattach", took[WITHOUT_DWARF],
              took["jattach"], " ms", against_jattach),
        ratio(f"{threads:,} threads: default options against jstack", took["jpns"],
              took["jstack"], " ms", 0.5),
        Row(f"{threads:,} threads: peak memory, default options", peak, " MB", at_most=megabytes),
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

        tools = commands(jvm)
        duration = statistics.median(measure.seconds(tools["jpns"]) for _ in range(3))
        gap = measure.medians({
            "jpns": gap_during(lambda: measure.seconds(tools["jpns"])),
            "jattach": gap_during(lambda: measure.seconds(tools["jattach"])),
            "nothing": gap_during(lambda: time.sleep(duration)),
        }, rounds)
    what = f"{threads:,} threads: longest pause of a running thread"
    return [ratio(f"{what} against jattach", gap["jpns"], gap["jattach"], " µs", 0.02),
            Row(f"{what} with no tool at all", gap["nothing"], " µs")]


def growth(few: int, many: int, rounds: int) -> list[Row]:
    with fleet(few) as small, fleet(many) as large:
        check_dump(large, many)
        runs = {"few": commands(small)["jpns"], "many": commands(large)["jpns"]}
        took = measure.median_seconds(runs, rounds)
        peak = {name: measure.peak_megabytes(command) for name, command in runs.items()}
    what = f"From {few:,} to {many:,} threads"
    return [ratio(f"{what}: time", took["many"] * 1000, took["few"] * 1000, " ms", many / few),
            ratio(f"{what}: peak memory", peak["many"], peak["few"], " MB", many / few)]


def main() -> int:
    options = measure.options(__doc__, rounds=21).parse_args()
    unit, rounds = (2, 1) if options.quick else (100, options.rounds)
    rows = [*speed(2 * unit, 2.5, None, rounds), *speed(20 * unit, 1.5, 64, rounds),
            *pauses(20 * unit, rounds), *growth(10 * unit, 100 * unit, rounds)]
    return measure.report(f"One dump, JDK {jdks.default().version}, medians of {rounds}", rows)


if __name__ == "__main__":
    sys.exit(main())
