"""Side-by-side measurements for bench/, and the table that judges them."""

import argparse
import os
import platform
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .processes import output_of

T = TypeVar("T")


def options(description: str | None, rounds: int) -> argparse.ArgumentParser:
    """The options that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=rounds, help="measurements of each tool")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it works")
    return parser


def baseline() -> Path | None:
    """The earlier release of jpns, if there is one to measure against."""
    path = os.environ.get("JPNS_BASELINE")
    return Path(path) if path else None


def seconds(command: Sequence[object]) -> float:
    """The wall time of a command that must succeed. Its output is discarded."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        status = subprocess.call(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=errors)
        took = time.perf_counter() - began
        if status != 0:
            errors.seek(0)
            raise RuntimeError(f"{words} gave {status}: {errors.read().decode(errors='replace')}")
    return took


def peak_megabytes(command: Sequence[object]) -> float:
    """Peak resident memory, by GNU time: a child of Python would start from Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        seconds(["/usr/bin/time", "-f", "%M", "-o", report.name, *command])
        return int(report.read().split()[-1]) / 1024


def interleaved(trials: Mapping[str, Callable[[], T]], rounds: int,
                warm_up: int = 1) -> dict[str, list[T]]:
    """Runs the trials in turns, in rotating order, so that noise falls on all of them alike."""
    names = list(trials)
    results: dict[str, list[T]] = {name: [] for name in names}
    for turn in range(-warm_up, rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(trials[name]())
    return {name: values[warm_up:] for name, values in results.items()}


def medians(trials: Mapping[str, Callable[[], float]], rounds: int,
            warm_up: int = 1) -> dict[str, float]:
    results = interleaved(trials, rounds, warm_up)
    return {name: statistics.median(values) for name, values in results.items()}


def median_seconds(commands: Mapping[str, Sequence[object]], rounds: int) -> dict[str, float]:
    def trial(command: Sequence[object]) -> Callable[[], float]:
        return lambda: seconds(command)

    return medians({name: trial(command) for name, command in commands.items()}, rounds)


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    libc = output_of("getconf", "GNU_LIBC_VERSION").strip()
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release()}, {libc}")


def figure(value: float, unit: str) -> str:
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") + unit


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    unit: str = "×"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        return ((self.at_most is None or self.value <= self.at_most)
                and (self.at_least is None or self.value >= self.at_least))

    def markdown(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        target = ", ".join(f"{words} {bound:,g}{self.unit}"
                           for words, bound in bounds if bound is not None)
        verdict = "" if not target else "met" if self.met else "**missed**"
        cells = (self.what, self.detail, figure(self.value, self.unit), target, verdict)
        return f"| {' | '.join(cells)} |"


def report(title: str, rows: Sequence[Row]) -> int:
    """Prints a Markdown table, and gives the exit status: 1 if a target was missed."""
    print(f"## {title}\n\n{machine()}\n")
    print("| What | Measured | Result | Target | Verdict |\n|---|---|---|---|---|")
    print(*(row.markdown() for row in rows), "", sep="\n")
    return 0 if all(row.met for row in rows) else 1
