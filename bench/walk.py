"""How right and how fast the walker is: sampled stacks against class files, and one warm walk."""

import statistics
import sys

from testkit import jdks, jpns, launch, measure, profiles
from testkit.call_check import call_check
from testkit.jdks import Jdk
from testkit.measure import Row
from testkit.processes import output_of
from testkit.programs import PROGRAMS

FRAMES = 100


def impossible_calls(jdk: Jdk, name: str, seconds: int) -> Row:
    with PROGRAMS[name](jdk) as running:
        profile = profiles.sample(running.jvm, "-d", seconds, "-r", 1000, "-t", running.thread)
    with call_check(jdk, running.jars) as calls:
        verdict = calls.judge(profile)
    for call, count in verdict.examples.items():
        print(f"{name}: {count} × {call}", file=sys.stderr)
    detail = f"{verdict.impossible} of {verdict.samples:,}; {verdict.calls_checked:,} calls"
    return Row(f"{name}: stacks with an impossible call",
               100 * verdict.impossible / verdict.samples, "%", at_most=0.05, detail=detail)


def warm_walk(jdk: Jdk, kind: str, flags: list[str], rounds: int) -> Row:
    """Nothing is inlined, so that each of the frames takes a step of its own."""
    with launch(jdk, "Fleet", 1, (FRAMES - 20) // 3 + 1, flags=flags) as jvm:
        tid = jpns.thread(jpns.dump(jvm), "worker-0")["tid"]
        program = jpns.PATH.with_name("walk-time")
        runs = [output_of(program, jvm, tid).split() for _ in range(rounds)]
    microseconds = statistics.median(int(nanoseconds) for _, nanoseconds in runs) / 1000
    return Row(f"Walking and naming a warm {kind} stack", microseconds, " µs", at_most=10,
               detail=f"{runs[0][0]} frames")


def main() -> int:
    options = measure.options(__doc__, rounds=5).parse_args()
    jdk = jdks.of_release(17)
    rows = [impossible_calls(jdk, name, 1 if options.quick else 8) for name in PROGRAMS]
    rows += [warm_walk(jdk, "interpreted", ["-Xint"], options.rounds),
             warm_walk(jdk, "compiled", ["-XX:-Inline"], options.rounds)]
    return measure.report("The walker", rows)


if __name__ == "__main__":
    sys.exit(main())
