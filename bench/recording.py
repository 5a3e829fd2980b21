"""Recordings: their size, what writing one costs, and how fast `jpns report` reads them."""

import resource
import struct
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from testkit import Jvm, jdks, jpns, launch, measure
from testkit.measure import Row

RATE = 1000
START_TIME_AT = 32


def samples_in(path: Path) -> int:
    samples: int = jpns.run("report", "-f", "json", path).json()["samples"]
    return samples


def size(jvm: Jvm, path: Path, seconds: float, rate: int) -> Row:
    jpns.run("sample", "-d", seconds, "-r", rate, "-o", path, jvm)
    samples, length = samples_in(path), path.stat().st_size
    return Row(f"A recording of `Split`, {seconds:g} s at {rate:,} Hz", length / samples,
               " bytes a sample", at_most=20, detail=f"{length:,} bytes, {samples:,} samples")


def cost(what: str, jvm: Jvm, seconds: float, rounds: int, *arguments: object) -> Row:
    def cpu_to_write(name: str) -> Callable[[], float]:
        def children_cpu() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime

        def trial() -> float:
            before = children_cpu()
            jpns.run("sample", "-d", seconds, "-o", jvm.folder / name, *arguments, jvm)
            return children_cpu() - before
        return trial

    cpu = measure.medians({name: cpu_to_write(name) for name in ("a.jfr", "a.html")}, rounds, 0)
    return Row(f"CPU of recording against a flame graph, {what}", cpu["a.jfr"] / cpu["a.html"],
               at_most=1.1, detail=f"{cpu['a.jfr']:.3f} s against {cpu['a.html']:.3f} s")


def lengthened(original: Path, samples: int) -> Path:
    """A recording of one chunk, repeated at later times until it has that many samples."""
    chunk = bytearray(original.read_bytes())
    start, duration = struct.unpack_from(">QQ", chunk, START_TIME_AT)
    path = original.with_name(f"{samples}.jfr")
    with path.open("wb") as file:
        for copy in range(-(-samples // samples_in(original))):
            struct.pack_into(">Q", chunk, START_TIME_AT, start + copy * duration)
            file.write(chunk)
    return path


def reading(original: Path, samples: int, rounds: int) -> list[Row]:
    paths = [lengthened(original, count) for count in (samples, 10 * samples)]
    rows = []
    for name in ("text", "html"):
        commands = {path.name: [jpns.PATH, "report", "-f", name, "-o", "/dev/null", path]
                    for path in paths}
        times = list(measure.median_seconds(commands, rounds).values())
        peaks = [measure.peak_megabytes(command) for command in commands.values()]
        what = f"`report -f {name}` on {samples:,} samples"
        rows += [
            Row(what, times[0], " s", at_most=1),
            Row(f"{what}: peak memory", peaks[0], " MB", at_most=200),
            Row("… time at ten times as many", times[1] / times[0], at_most=12,
                detail=f"{times[1]:.2f} s"),
            Row("… memory at ten times as many", peaks[1] / peaks[0], at_most=10,
                detail=f"{peaks[1]:.0f} MB"),
        ]
    return rows


def main() -> int:
    options = measure.options(__doc__, rounds=5).parse_args()
    seconds, rounds, threads, samples = ((1, 1, 100, 10**5) if options.quick
                                         else (6, options.rounds, 2000, 10**6))
    jdk = jdks.default()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "split.jfr"
        with launch(jdk, "Split", small=False) as jvm:
            rows = [size(jvm, path, 5 * seconds, 99), size(jvm, path, 2 * seconds, RATE),
                    cost(f"`Split` at {RATE:,} Hz", jvm, seconds, rounds, "-r", RATE)]
        with launch(jdk, "Fleet", threads, 20, small=False) as jvm:
            rows.append(cost(f"wall mode on `Fleet {threads} 20` at 10 Hz", jvm, seconds, rounds,
                             "-m", "wall", "-r", 10))
        rows += reading(path, samples, rounds)
    return measure.report(f"Recordings on JDK {jdk.version}", rows)


if __name__ == "__main__":
    sys.exit(main())
