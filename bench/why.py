"""`jpns why`: the time that it takes beyond its watch, and false alarms on healthy programs."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from testkit import Jdk, jdks, jpns, jvm, launch, measure, programs
from testkit.measure import Row
from testkit.processes import output_of
from testkit.programs import Running

STORE_JARS = ["tomcat10-embed-core", "tomcat10-annotations-api", "HikariCP", "slf4j-api", "h2"]


@contextlib.contextmanager
def loaded_tomcat(jdk: Jdk) -> Iterator[Running]:
    with tempfile.TemporaryDirectory() as classes:
        path = ":".join([classes, *(f"/usr/share/java/{name}.jar" for name in STORE_JARS)])
        output_of(jdk.tool("javac"), "-cp", path, "-d", classes,
                  Path(__file__).with_name("Store.java"))
        words = [jdk.java, "-Xmx128m", "-cp", path, "Store", "jdbc:h2:mem:store", 12]
        with jvm.start(jdk, words) as server:
            yield Running(server, "client-0")


@contextlib.contextmanager
def busy_pools(jdk: Jdk) -> Iterator[Running]:
    with launch(jdk, "Hangs", 0, "progress") as pools:
        yield Running(pools, "progress-front-1")


def overhead(threads: int, rounds: int) -> Row:
    with launch(jdks.default(), "Fleet", threads, 20, small=False) as fleet:
        took = measure.median_seconds({"why": [jpns.PATH, "why", "-d", "1", fleet]}, rounds)["why"]
    return Row(f"{threads:,} threads: time beyond the watch of 1 s", took - 1, " s", at_most=0.3)


def false_alarms(name: str, program: programs.Program, runs: int) -> Row:
    problems = notes = 0
    with program(jdks.default()) as running:
        for _ in range(runs):
            findings = jpns.run("why", "-f", "json", "--debuginfo", "none", "-d", "20ms",
                                running.jvm).json()["findings"]
            for finding in findings:
                if finding["severity"] == "problem":
                    print(finding["text"], file=sys.stderr)
            problems += any(finding["severity"] == "problem" for finding in findings)
            notes += bool(findings)
    return Row(f"{name}: runs with a problem", problems, "", at_most=0,
               detail=f"{runs:,} runs, {notes} with any finding")


def main() -> int:
    parser = measure.options(__doc__, rounds=7)
    parser.add_argument("--runs", type=int, default=1000, help="on each healthy program")
    options = parser.parse_args()
    threads, rounds, runs = (20, 1, 3) if options.quick else (2000, options.rounds, options.runs)
    rows = [
        overhead(threads, rounds),
        false_alarms("javac", programs.javac, runs),
        false_alarms("H2", programs.h2, runs),
        false_alarms("Tomcat with HikariCP, under load", loaded_tomcat, runs),
        false_alarms("Pools that wait for each other", busy_pools, runs),
    ]
    return measure.report(f"jpns why, JDK {jdks.default().version}", rows)


if __name__ == "__main__":
    sys.exit(main())
