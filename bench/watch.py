"""`jpns watch`: its CPU beside a JVM at rest, its memory amid churn, and how soon it notices."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from testkit import Jvm, jdks, launch, measure, proc
from testkit.measure import Row
from testkit.watching import Watch, dump_of, profile_of, watching


@contextlib.contextmanager
def watched(scenario: str, *arguments: object) -> Iterator[tuple[Jvm, Watch]]:
    with launch(jdks.default(), scenario, *arguments, small=False, flags=["-Xmx256m"]) as jvm, \
            tempfile.TemporaryDirectory() as folder, watching(Path(folder), jvm) as watch:
        yield jvm, watch


def cpu_seconds(watch: Watch) -> float:
    """Of all its threads, past and present: the clock that clock_getcpuclockid would give."""
    return time.clock_gettime(~watch.process.pid << 3 | 2)


def cost_at_rest(targets: dict[int, float], settling: float, seconds: float) -> list[Row]:
    with contextlib.ExitStack() as stack:
        watches = [stack.enter_context(watched("Fleet", threads, 20))[1] for threads in targets]
        time.sleep(settling)
        starts = list(map(cpu_seconds, watches))
        time.sleep(seconds)
        ends = list(map(cpu_seconds, watches))
        for threads, watch in zip(targets, watches):
            assert watch.kinds() == []
            assert profile_of(watch.request())["samples"] >= threads * min(seconds, 60)
    return [Row(f"CPU beside {threads:,} resting threads", 100 * (end - start) / seconds,
                "% of a core", at_most=target, detail=f"after {start * 1000:.0f} ms to start")
            for (threads, target), start, end in zip(targets.items(), starts, ends)]


def peak_megabytes(watch: Watch) -> float:
    return int(proc.status(watch.process.pid)["VmHWM"].split()[0]) / 1024


def descriptors(watch: Watch) -> int:
    return len(os.listdir(f"/proc/{watch.process.pid}/fd"))


def memory_amid_churn(seconds: float, meanwhile: Callable[[], list[Row]]) -> list[Row]:
    with watched("Night", 200) as (jvm, watch):
        jvm.ask("churn")
        began = time.monotonic()
        time.sleep(seconds / 10)
        early, early_descriptors = peak_megabytes(watch), descriptors(watch)
        others = meanwhile()
        time.sleep(max(0, began + seconds - time.monotonic()))
        seconds = time.monotonic() - began
        late, late_descriptors = peak_megabytes(watch), descriptors(watch)
        share = 100 * cpu_seconds(watch) / seconds
        assert watch.kinds() == []
        watch.request()
        with_incident = peak_megabytes(watch)
    return [
        *others,
        Row("Peak memory amid class and thread churn", late, " MB", at_most=64,
            detail=f"{seconds:.0f} s, at {share:.1f}% of a core"),
        Row("The same, against a tenth of the run", late / early, at_most=1.2,
            detail=f"{early_descriptors} and then {late_descriptors} descriptors"),
        Row("The same, with an incident", with_incident, " MB", at_most=64),
    ]


def time_to_incident(threads: int, rounds: int) -> Row:
    """Each deadlock comes soon after a check, and so must wait for most of the gap between two."""
    delays = []
    with watched("Night", threads) as (jvm, watch):
        time.sleep(1)
        for number in range(1, rounds + 1):
            began = time.time()
            jvm.ask(f"deadlock pair{number}")
            incident = watch.incident("deadlock", number)
            delays.append(incident.stat().st_ctime - began)
            assert len(dump_of(incident)["findings"]) == number
    return Row(f"From a deadlock to its incident, among {threads:,} threads", max(delays), " s",
               at_most=10, detail=f"the longest of {rounds}")


def main() -> int:
    parser = measure.options(__doc__, rounds=3)
    parser.add_argument("--rest", type=float, default=55, help="seconds beside resting threads")
    parser.add_argument("--churn", type=float, default=110, help="seconds amid churn")
    options = parser.parse_args()
    if options.quick:
        rows = memory_amid_churn(2, lambda: [*cost_at_rest({20: 0.5}, 1, 1),
                                             time_to_incident(20, 1)])
    else:
        rows = memory_amid_churn(options.churn, lambda: [
            *cost_at_rest({200: 0.5, 2000: 2}, 5, options.rest),
            time_to_incident(2000, options.rounds)])
    return measure.report(f"jpns watch, JDK {jdks.default().version}", rows)


if __name__ == "__main__":
    sys.exit(main())
