"""A core's dump against jhsdb's, and against that of a core ten times the size."""

import contextlib
import functools
import sys
from pathlib import Path

from testkit import Jdk, cores, jdks, jpns, launch, measure
from testkit.measure import Row

DEBIAN_JDK = "/usr/lib/jvm/java-17-openjdk-amd64"
MIB = 1 << 20


def core_with_ballast(stack: contextlib.ExitStack, jdk: Jdk, megabytes: int) -> Path:
    heap = megabytes * 11 // 10 + 16
    flags = [*cores.SMALL, f"-Xms{heap}m", f"-Xmx{heap}m", "-Xmn4m"]
    return cores.snapshot(stack.enter_context(launch(jdk, "Ballast", megabytes, flags=flags,
                                                     env={"MALLOC_ARENA_MAX": "1"})))


def dump_command(core: Path) -> list[object]:
    if "Sandwich.callback" not in jpns.run("--debuginfo", "none", core).stdout:
        raise RuntimeError(f"jpns found no Java frames in {core}")
    return [jpns.PATH, "--debuginfo", "none", core]


def against_jhsdb(jdk: Jdk, core: Path, rounds: int) -> Row:
    jhsdb = [jdk.tool("jhsdb"), "jstack", "--mixed", "--core", core, "--exe", jdk.java]
    took = measure.median_seconds({"jpns": dump_command(core), "jhsdb": jhsdb}, rounds)
    return Row("Time, against `jhsdb jstack --mixed --core`", took["jpns"] / took["jhsdb"],
               at_most=0.05, detail=f"{took['jpns'] * 1000:.1f} ms and {took['jhsdb']:.2f} s")


def against_size(small: Path, large: Path, rounds: int) -> list[Row]:
    commands = {"small": dump_command(small), "large": dump_command(large)}
    took = measure.median_seconds(commands, rounds)
    peak = measure.medians({name: functools.partial(measure.peak_megabytes, command)
                            for name, command in commands.items()}, rounds)
    sizes = f"a core of {large.stat().st_size // MIB} MiB against {small.stat().st_size // MIB} MiB"
    return [
        Row(f"Time, {sizes}", took["large"] / took["small"], at_most=1.5,
            detail=f"{took['large'] * 1000:.1f} ms and {took['small'] * 1000:.1f} ms"),
        Row(f"Peak memory, {sizes}", peak["large"] / peak["small"], at_most=1.5,
            detail=f"{peak['large']:.1f} MB and {peak['small']:.1f} MB"),
    ]


def main() -> int:
    parser = measure.options(__doc__, rounds=7)
    parser.add_argument("--jdk", type=Path, default=DEBIAN_JDK, help="one whose jhsdb works")
    options = parser.parse_args()
    jdk = jdks.at(options.jdk)
    if not jdk:
        parser.error(f"{options.jdk} is no JDK: install openjdk-17-jdk-headless, or give --jdk")
    rounds = 1 if options.quick else options.rounds
    with contextlib.ExitStack() as stack:
        small = core_with_ballast(stack, jdk, 0)
        factor = 1 if options.quick else 9
        large = core_with_ballast(stack, jdk, small.stat().st_size * factor // MIB)
        rows = [against_jhsdb(jdk, small, rounds), *against_size(small, large, rounds * 3)]
    return measure.report(f"Cores (JDK {jdk.version}, `--debuginfo none`)", rows)


if __name__ == "__main__":
    sys.exit(main())
