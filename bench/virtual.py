"""A grouped dump of 100,000 parked virtual threads, against jcmd Thread.dump_to_file."""

import sys

from testkit import jdks, jpns, launch, measure
from testkit.measure import Row


def against_jcmd(release: int, count: int, rounds: int) -> list[Row]:
    jdk = jdks.of_release(release)
    with launch(jdk, "Parked", count, flags=["-Xmx2g"]) as jvm:
        ours: list[object] = [jpns.PATH, "--virtual", "--group", "-o", jvm.folder / "ours.txt", jvm]
        theirs = [jdk.tool("jcmd"), jvm, "Thread.dump_to_file", "-overwrite",
                  jvm.folder / "theirs.txt"]
        took = measure.median_seconds({"jpns": ours, "jcmd": theirs}, rounds)
        found = (jvm.folder / "ours.txt").read_text().count('\n"parked-')
        if found != count:
            raise RuntimeError(f"jpns found {found} of {count} threads")
        return [
            Row(f"JDK {release}: time, against `jcmd Thread.dump_to_file`",
                took["jpns"] / took["jcmd"], at_most=1,
                detail=f"{took['jpns']:.2f} s and {took['jcmd']:.2f} s"),
            Row(f"JDK {release}: peak memory", measure.peak_megabytes(ours), unit=" MB"),
        ]


def main() -> int:
    options = measure.options(__doc__, rounds=5).parse_args()
    count, rounds = (1000, 1) if options.quick else (100_000, options.rounds)
    rows = [row for release in (21, 25) for row in against_jcmd(release, count, rounds)]
    return measure.report(f"{count:,} virtual threads (`--virtual --group`)", rows)


if __name__ == "__main__":
    sys.exit(main())
