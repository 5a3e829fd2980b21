"""The flame graph page of a very large profile: its size, the memory to write it, and its speed."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from testkit import browser, jdks, jpns, launch, measure
from testkit.flame_page import FlamePage
from testkit.measure import Row

RATE = 10_000


def distinct_stacks(page: Path) -> tuple[int, int]:
    """Stacks, and the calls that they consist of."""
    data = json.loads(page.read_text().split('type="application/json">')[1].split("</script>")[0])
    return data["profile"]["stackEnd"], data["callCount"]


def write_page(page: Path, stacks: int) -> float:
    """Of the part of a recording that has just that many stacks. Gives the peak memory."""
    recording = page.with_suffix(".jfr")
    seconds = 1.5 * stacks / RATE
    with launch(jdks.default(), "Maze", small=False) as jvm:
        for _ in range(4):
            measure.seconds([jpns.PATH, "sample", "-r", RATE, "-d", f"{seconds:.1f}",
                             "-o", recording, "-o", page, jvm])
            met, _ = distinct_stacks(page)
            if met >= stacks:
                break
            seconds *= 1.3 * stacks / met
    for _ in range(10):
        seconds *= 1.01 * stacks / met
        peak = measure.peak_megabytes(
            [jpns.PATH, "report", "--to", f"{seconds:.3f}s", "-o", page, recording])
        met, _ = distinct_stacks(page)
        if stacks <= met <= 1.03 * stacks:
            return peak
    sys.exit(f"the page has {met:,} distinct stacks, and not {stacks:,}")


def seconds_to_open(page: Path, rounds: int) -> list[float]:
    """By the browser's clock, from the request to the first picture."""
    taken = []
    with browser.browse(browser.find_chromium() or sys.exit("chromium is missing")) as tab:
        for _ in range(rounds):
            FlamePage(tab).open(page)
            taken.append(tab.evaluate("performance.now()") / 1000)
    return taken


def main() -> int:
    options = measure.options(__doc__, rounds=5).parse_args()
    with tempfile.TemporaryDirectory(prefix="jpns-page-") as folder:
        page = Path(folder) / "maze.html"
        peak = write_page(page, 5_000 if options.quick else 222_000)
        stacks, calls = distinct_stacks(page)
        taken = seconds_to_open(page, options.rounds)
        return measure.report("The flame graph page", [
            Row("Size of the page", page.stat().st_size / 1e6, " MB", at_most=10,
                detail=f"`Maze`: {stacks:,} distinct stacks, of {calls:,} calls"),
            Row("Peak memory to write it from a recording", peak, " MB", at_most=250),
            Row("Time to open it in Chromium", statistics.median(taken), " s", at_most=2,
                detail=f"rounds from {min(taken):.2f} to {max(taken):.2f} s"),
        ])


if __name__ == "__main__":
    sys.exit(main())
