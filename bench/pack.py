"""A pack of a JVM with a full heap of 2 GB and 200 threads, against that JVM's live dump."""

import sys
import tempfile
from pathlib import Path

from testkit import jdks, jpns, launch, measure
from testkit.jpns import Json
from testkit.measure import Row


def essence(dump: Json) -> tuple[dict[str, object], list[object]]:
    """The frames and waits of the program's threads, and the findings."""
    names = [each.get("name", "") for each in dump["threads"]]
    return ({name: (each["frames"], each.get("waiting_for"))
             for name, each in zip(names, dump["threads"]) if name.startswith(("worker-", "main"))},
            [(finding["kind"], finding["severity"], [names[i] for i in finding["threads"]])
             for finding in dump["findings"]])


def differences(jvm: object, path: Path) -> tuple[int, str]:
    (live_threads, live_findings), (threads, findings) = (
        essence(jpns.run("why", "-f", "json", target).json()) for target in (jvm, path))
    if not live_findings:
        raise RuntimeError("the JVM has no finding to compare")
    return (sum(threads.get(name) != stack for name, stack in live_threads.items())
            + (findings != live_findings),
            f"{len(live_threads)} threads and {len(live_findings)} finding")


def main() -> int:
    options = measure.options(__doc__, rounds=7).parse_args()
    megabytes, threads, rounds = (32, 20, 1) if options.quick else (2048, 200, options.rounds)
    jdk = jdks.default()
    flags = ["-XX:+UseG1GC", f"-Xmx{megabytes * 3 // 2}m", f"-Xms{megabytes * 3 // 2}m"]
    with tempfile.TemporaryDirectory() as folder, \
            launch(jdk, "Stocked", megabytes, threads, 20, flags=flags, small=False) as jvm:
        path = Path(folder) / "bench.pack"
        took = measure.median_seconds({
            "pack": [jpns.PATH, "pack", "-o", path, jvm],
            "unwatched": [jpns.PATH, "pack", "-d", "1ms", "-o", path.with_stem("brief"), jvm],
            "live": [jpns.PATH, jvm]}, rounds)
        reading = measure.median_seconds({"read": [jpns.PATH, path]}, rounds)["read"]
        count, compared = differences(jvm, path)
        rows = [
            Row("Size", path.stat().st_size / 1e6, " MB", at_most=10),
            Row("Time, with the half second of watching", took["pack"], " s", at_most=1,
                detail=f"{took['unwatched'] * 1000:.0f} ms with `-d 1ms`"),
            Row("Stacks and findings that differ from the live ones", count, "", at_most=0,
                detail=compared),
            Row("A dump of the pack, against one of the JVM", reading / took["live"],
                detail=f"{reading * 1000:.0f} ms and {took['live'] * 1000:.0f} ms"),
        ]
    return measure.report(f"Packs (JDK {jdk.version}, {megabytes} MB in use, {threads} threads)",
                          rows)


if __name__ == "__main__":
    sys.exit(main())
