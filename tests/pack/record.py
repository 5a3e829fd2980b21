"""record.py NAME...: makes packs/NAME.pack anew, and for a case packs/NAME.txt.

The JVM runs from a neutral folder with a bare environment, so that the pack tells nothing of this
machine. Never make version-N.pack anew: it stands for the packs that users have kept.
"""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import testkit
from support.packs import STORED, unpacked, walks
from testkit import cores, jdks, jpns, scenarios, wait_until
from testkit.jvm import command, start
from testkit.paths import CACHE

NEUTRAL = Path("/tmp/jpns-case")
ODD_THREADS = ["alloca", "aligned", "signal", "vdso", "template"]
CASES = {
    "sandwich-8": (8, "Sandwich", ["block"], ["-Xcomp"], ["sandwich"]),
    "odd-frames-21": (21, "OddFrames", [], [], ODD_THREADS),
    "virtual-zgc-25": (25, "Virtual", [1], ["-XX:+UseZGC"], ["mounted", "parked-0"]),
    "crash-17": (17, "Crash", ["stub"], ["-Xbatch", *cores.SMALL], ["victim"]),
}
VERSION_1 = (21, "Outside", ["sockets", "mutexes", "stuckChildren"], [], ["timed-read"])


def neutral_command(jdk, scenario, arguments, flags):
    shutil.copytree(jdk.home, NEUTRAL / "jdk", symlinks=True,
                    ignore=shutil.ignore_patterns("jmods", "include", "src.zip"))
    shutil.copytree(scenarios.classes(scenario, jdk), NEUTRAL / "app")
    for library in scenarios.libraries(scenario):
        built = scenarios.library(library.stem[3:], f"-fdebug-prefix-map={CACHE}=/build")
        shutil.copy(built, NEUTRAL / "app")
    words = command(jdk, scenario, *arguments,
                    flags=[*flags, "-XX:-UsePerfData", "-Djava.library.path=app"])
    return ["env", "-i", "PATH=/usr/bin:/bin", "MALLOC_ARENA_MAX=1", "prlimit", "--core=unlimited",
            NEUTRAL / "jdk" / jdk.java.relative_to(jdk.home), "-cp", "app",
            *(word for word in words[3:] if str(CACHE) not in word)]


def record(name):
    release, scenario, arguments, flags, threads = CASES.get(name, VERSION_1)
    jdk, path = jdks.of_release(release), STORED / f"{name}.pack"
    chosen = [word for thread in threads for word in ("-t", thread)]
    with contextlib.ExitStack() as stack:
        NEUTRAL.mkdir()
        stack.callback(shutil.rmtree, NEUTRAL)
        target = stack.enter_context(start(jdk, neutral_command(jdk, scenario, arguments, flags),
                                           cwd=NEUTRAL, ready=scenario != "Crash"))
        if scenario == "Crash":
            target.process.wait(testkit.processes.TIMEOUT)
            target = wait_until(lambda: next(NEUTRAL.glob("core*"), None), "the kernel's core")
        jpns.run("pack", "-d", "1", *(["--minimal"] if name in CASES else []), *chosen, "-o", path,
                 target)
    os.chmod(path, 0o644)
    if str(Path.home()).encode() + b"/" in unpacked(path):
        sys.exit(f"{path} names a file under {Path.home()}")
    if name in CASES:
        path.with_suffix(".txt").write_text("\n".join(
            "".join(f"{line}\n" for line in [thread, *lines])
            for thread, lines in walks(path, threads, "rewalk").items()))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        record(argument)
