"""Dumps a Moving under every collector, and checks that all that is not marked as unknown is true.

`scripts/soak` runs this module.
"""

import argparse
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator

from . import jdks, jpns
from .jdks import Jdk
from .jpns import Json
from .jvm import launch

FLAGS = ("-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-Xmx32m",
         "-XX:MarkSweepDeadRatio=0", "-XX:ParallelGCThreads=2", "-XX:CompileThreshold=500")
SHENANDOAH = ("-XX:+UseShenandoahGC", "-XX:ShenandoahGCHeuristics=aggressive")
ZGC = ("-XX:+UseZGC", "-XX:ZFragmentationLimit=0", "-Xmx96m")
COLLECTORS: dict[str, tuple[tuple[int, ...], tuple[str, ...]]] = {
    "Serial": ((8, 25), ("-XX:+UseSerialGC", "-Xmn2m")),
    "Parallel": ((11, 25), ("-XX:+UseParallelGC", "-Xmn2m")),
    "G1": ((8, 21, 25), ("-XX:+UseG1GC", "-Xmn2m")),
    "CMS": ((8,), ("-XX:+UseConcMarkSweepGC", "-XX:+ExplicitGCInvokesConcurrent", "-Xmn2m")),
    "Shenandoah": ((17, 21, 25), SHENANDOAH),
    "generational Shenandoah": ((25,), ("-XX:+UseShenandoahGC",
                                        "-XX:ShenandoahGCMode=generational")),
    "ZGC": ((11, 17, 21, 25), ZGC),
    "generational ZGC": ((21,), (*ZGC, "-XX:+ZGenerational")),
}
"""Each collector's flags, and the releases that it is tried on. From 24, ZGC is generational."""
SETUPS = [(name, release) for name, (releases, _) in COLLECTORS.items() for release in releases]
OPTIONS = (("--locals",), ("--locals", "--virtual"), ("--locals",), ("--locals", "--never-stop"),
           ("--locals", "--virtual"), ("--locals", "--freeze"), ("--locals", "-t", "[lw][io]*"))
WAITS = {0: "monitor", 1: "lock", 2: "join"}
AWAITED = {"monitor": "Moving$Link", "lock": "java.util.concurrent.locks.ReentrantLock$NonfairSync",
           "join": "java.lang.Thread"}


def _locals(frame: Json) -> dict[str, str]:
    """The known ones. Compiled code may have dropped a value that is no longer needed."""
    return {each["name"]: each["value"] for each in frame.get("locals", ())
            if "unavailable" not in each and each["value"] != "null"}


def _own_frames(thread: Json) -> list[Json]:
    return [frame for frame in thread["frames"] if "method" in frame
            and re.fullmatch(r"awaitTurn|descend|work\d+", frame["method"])]


def _id(thread: Json) -> int | None:
    known = (_locals(frame).get("id") for frame in _own_frames(thread))
    return next((int(value) for value in known if value), None)


class Checker:
    """Counts what it has checked, and yields each statement of a dump that is false."""

    def __init__(self, jdk: Jdk) -> None:
        self.jdk = jdk
        self.checked: Counter[str] = Counter()

    def expect(self, kind: str, holds: object, *evidence: object) -> Iterator[str]:
        self.checked[kind] += 1
        if not holds:
            yield f"wrong {kind}: {' '.join(map(str, evidence))}"

    def values(self, frames: list[Json]) -> Iterator[str]:
        agreed: dict[str, str] = {}
        for depth, frame in enumerate(frames):
            known = _locals(frame)
            for name in known.keys() & {"id", "round"}:
                yield from self.expect("locals", agreed.setdefault(name, known[name])
                                       == known[name], name, agreed, known)
            if len(agreed) < 2:
                continue
            number, turn = agreed["id"], agreed["round"]
            if "text" in known:
                yield from self.expect("locals", known["text"] == f'"{number}/{turn}"', known)
            if "numbers" in known and "depth" in known:
                yield from self.expect("locals", known["numbers"].endswith(
                    f"{{{number}, {turn}, {known['depth']}}}"), known)
            if frame["method"].startswith("work"):
                digits = f"{int(turn) // 16 % 10000:04}"
                yield from self.expect("frames", jpns.frame_name(frame)
                                       == f"Moving$Plugin{digits}.work{digits}", frame)
                top = _locals(frames[0]).get("depth")
                if top and not any(each.get("approximate") for each in frames):
                    yield from self.expect("frames", int(top) + depth - 1 == int(turn) % 4, frames)

    def name(self, thread: Json, frames: list[Json]) -> Iterator[str]:
        number, name = _id(thread), thread.get("name")
        if number is None or name is None:
            return
        if frames[0]["method"] == "awaitTurn":
            yield from self.expect("names", name == f"link-{number}", number)
            return
        # A platform thread's name is read after its stack, so it may be of a later round.
        match = re.fullmatch(rf"{'virtual' if number > 10 else 'worker'}-{number}/(\d+)", name)
        turn = 0 if number > 10 else int(_locals(frames[0]).get("round", 0))
        yield from self.expect("names", match and int(match[1]) >= turn, number, turn)

    def wait(self, dump: Json, thread: Json) -> Iterator[str]:
        number, wait = _id(thread), thread.get("waiting_for")
        if not wait or number is None or number % 100 == 0:
            return
        # Thread.join takes the monitor of the thread first.
        entering = (wait["kind"], number % 3) == ("monitor", 2)
        kind = WAITS[number % 3]
        yield from self.expect("waits", (wait["kind"] == kind or entering)
                               and wait.get("class", AWAITED[kind]) == AWAITED[kind], wait)
        owner = dump["threads"][wait["owner"]] if "owner" in wait else {"frames": []}
        if _id(owner) is not None:
            yield from self.expect("owners", _id(owner) == number - 1, wait)
        if "owner_name" in wait and "heap_unknown" not in dump:
            yield from self.expect("owners", wait["owner_name"] == f"link-{number - 1}", wait)
        held = [lock["address"] for frame in owner["frames"] for lock in frame.get("locks", ())
                if lock.get("class") == AWAITED["monitor"] and "address" in lock]
        if kind == "monitor" and held and "address" in wait and "addresses_differ" not in dump:
            yield from self.expect("lock addresses", wait["address"] in held, wait, held)

    def thread(self, dump: Json, thread: Json) -> Iterator[str]:
        frames = _own_frames(thread)
        if not frames:
            return
        yield from self.values(frames)
        if thread.get("heap_unknown"):
            yield from self.expect("marks", "heap_unknown" in dump and "state" not in thread)
        else:
            yield from self.name(thread, frames)
            yield from self.expect("states", thread.get("state") != "NEW", thread.get("state"))
        if frames[0]["method"] == "awaitTurn":
            yield from self.wait(dump, thread)
        if thread["complete"]:
            callers = jpns.names(thread)
            yield from self.expect("frames", "Moving$Link.run" in callers
                                   or "Moving.work" in callers, callers)
        for frame in jpns.java_frames(thread):
            in_base = self.jdk.release > 8 and frame["class"].startswith("java.util.")
            if (in_base and "modules_unknown" not in dump) or frame["class"].startswith("Moving"):
                yield from self.expect("modules", frame.get("module")
                                       == ("java.base" if in_base else None), frame)

    def dump(self, dump: Json) -> Iterator[str]:
        self.checked["dumps"] += 1
        self.checked["dumps that lack the heap"] += "heap_unknown" in dump
        for thread in dump["threads"]:
            kind = "virtual thread" if thread.get("virtual") else "thread"
            for fault in self.thread(dump, thread):
                yield f"{kind} {thread.get('name')}: {fault}"
        cycles = [sorted(dump["threads"][index].get("name", "") for index in finding["threads"])
                  for finding in dump["findings"] if finding["kind"] == "deadlock"]
        if "heap_unknown" in dump:
            yield from self.expect("findings", [*map(len, cycles)] in ([], [2]), cycles)
        else:
            yield from self.expect("findings", cycles == [["dead-a", "dead-b"]], cycles)


def run_dumps(jdk: Jdk, collector: str, count: int,
              *more_flags: str) -> tuple[Counter[str], list[str]]:
    """Gives how much of each kind was checked, and what was wrong."""
    checker = Checker(jdk)
    faults: list[str] = []
    arguments = ["virtual"] if jdk.release >= 21 else []
    flags = [*FLAGS, *COLLECTORS[collector][1], *more_flags]
    with launch(jdk, "Moving", *arguments, flags=flags) as jvm:
        for number in range(count):
            options = OPTIONS[number % len(OPTIONS)]
            dump = jpns.dump(jvm, "--debuginfo", "none", *options)
            faults += [f"{' '.join(options)}: {fault}" for fault in checker.dump(dump)]
    return checker.checked, faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak truth", description=__doc__)
    parser.add_argument("dumps", type=int, nargs="?", default=10000)
    parser.add_argument("--only", default="", help="a pattern such as 'ZGC on 2[15]'")
    options = parser.parse_args()
    setups = [(name, release) for name, release in SETUPS
              if re.search(options.only, f"{name} on {release}")]
    total: Counter[str] = Counter()
    wrong = 0
    for name, release in setups:
        start = time.monotonic()
        checked, faults = run_dumps(jdks.of_release(release), name,
                                    -(-options.dumps // len(setups)))
        print(f"{name} on {release}: {checked['dumps']} dumps, "
              f"{checked['dumps that lack the heap']} without the heap, {len(faults)} faults, "
              f"{time.monotonic() - start:.1f} s", *(f"  {fault[:600]}" for fault in faults[:5]),
              sep="\n", flush=True)
        total += checked
        wrong += len(faults)
    for what, count in total.items():
        print(f"{count:>12,}  {what}")
    sys.exit(f"{wrong} statements were wrong." if wrong or not setups else None)


if __name__ == "__main__":
    main()
