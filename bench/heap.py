"""The histogram of 50 million objects, against jcmd GC.class_histogram -all."""

import sys

from testkit import jdks, jpns, launch, measure
from testkit.measure import Row


def against_jcmd(collector: str, count: int, rounds: int) -> list[Row]:
    jdk = jdks.default()
    flags = [f"-XX:+Use{collector}GC", f"-Xmx{64 + count * 48 // 2**20}m",
             "-XX:GuaranteedSafepointInterval=0"]
    with launch(jdk, "Census", count, flags=["-XX:+UnlockDiagnosticVMOptions", *flags]) as jvm:
        before, after = (jpns.run("heap", "-f", "json", jvm).json() for _ in range(2))
        if after["classes"][0]["instances"] != count or after["approximate"]:
            raise RuntimeError(f"jpns found {after['classes'][0]} for {count} objects")
        pauses = after["vitals"]["safepoints"]["count"] - before["vitals"]["safepoints"]["count"]
        ours: list[object] = [jpns.PATH, "heap", jvm]
        theirs = [jdk.tool("jcmd"), jvm, "GC.class_histogram", "-all"]
        took = measure.median_seconds({"jpns": ours, "jcmd": theirs}, rounds)
        return [
            Row(f"{collector}: time, against `jcmd GC.class_histogram -all`",
                took["jpns"] / took["jcmd"], at_most=1,
                detail=f"{took['jpns']:.2f} s and {took['jcmd']:.2f} s"),
            Row(f"{collector}: peak memory", measure.peak_megabytes(ours), unit=" MB", at_most=100),
            Row(f"{collector}: safepoints during a run", pauses, unit="", at_most=0),
        ]


def main() -> int:
    options = measure.options(__doc__, rounds=5).parse_args()
    count, rounds = (500_000, 1) if options.quick else (50_000_000, options.rounds)
    rows = [row for name in ("G1", "Serial") for row in against_jcmd(name, count, rounds)]
    return measure.report(f"A heap of {count:,} objects", rows)


if __name__ == "__main__":
    sys.exit(main())
