"""Takes profiles, and answers questions about them."""

import contextlib
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import jpns
from .jpns import Json
from .processes import TIMEOUT, spawn, wait_until

WITHOUT_PRIVILEGE = (("setpriv", "--bounding-set=-all", "--inh-caps=-all")
                     if os.geteuid() == 0 else ())
"""A prefix that leaves root an ordinary user's rights. Give it to the JVM and to jpns alike."""


@dataclass(frozen=True)
class Stack:
    thread: str
    count: int
    incomplete_reason: str | None
    frames: list[Json]
    names: list[str]
    """Innermost first, like the frames."""


def stacks(profile: Json, thread: str | None = None) -> list[Stack]:
    frames = profile["frames"]
    names = [jpns.frame_name(frame) for frame in frames]
    return [Stack(each["thread"], each["count"], each.get("incomplete_reason"),
                  [frames[i] for i in each["frames"]], [names[i] for i in each["frames"]])
            for each in profile["stacks"] if thread in (None, each["thread"])]


def count(among: Iterable[Stack], condition: Callable[[Stack], object] = lambda _: True) -> int:
    return sum(stack.count for stack in among if condition(stack))


def percent(among: list[Stack], condition: Callable[[Stack], object]) -> float:
    return 100 * count(among, condition) / count(among)


def percent_under(among: list[Stack], name: str) -> float:
    return percent(among, lambda stack: name in stack.names)


def is_rooted(stack: Stack) -> bool:
    """For threads that Java code started: complete, and with Thread.run as its first method."""
    methods = [name for name, frame in zip(stack.names, stack.frames) if "method" in frame]
    return not stack.incomplete_reason and methods[-1:] == ["java.lang.Thread.run"]


def sample(target: object, *arguments: object, **options: Any) -> Json:
    document: Json = jpns.run("sample", "-f", "json", "-o", "-", *arguments, target,
                              **options).json()
    return document


def gather(target: object, thread: str, samples: int, *arguments: object,
           only: Callable[[Stack], object] | None = None, **options: Any) -> list[Stack]:
    """Samples until the thread has had that many, which takes longer on a loaded machine."""
    gathered: list[Stack] = []
    for _ in range(20 + samples // 10):
        profile = sample(target, "-d", "600ms", *arguments, **options)
        gathered += filter(only, stacks(profile, thread))
        if count(gathered) >= samples:
            return gathered
    raise TimeoutError(f"{thread!r} had only {count(gathered)} of {samples} samples")


def hold_up(process: subprocess.Popen[bytes]) -> None:
    """Lets it run for a moment, and then stops it for as long as a loaded machine might."""
    time.sleep(random.uniform(0.0001, 0.001))
    process.send_signal(signal.SIGSTOP)
    time.sleep(random.uniform(0.02, 0.06))
    process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def recording(target: object, folder: Path, *arguments: object,
              prefix: Sequence[object] = ()) -> Iterator[subprocess.Popen[bytes]]:
    """Samples for as long as the block runs, into run.jfr, run.json and run.log in the folder."""
    file = folder / "run.jfr"
    file.unlink(missing_ok=True)
    words = [*prefix, jpns.PATH, "sample", "-o", file, "-o", folder / "run.json", *arguments]
    with open(folder / "run.log", "wb") as log, spawn([*words, target], stderr=log) as process:
        wait_until(lambda: process.poll() is not None or file.exists() and file.stat().st_size,
                   "the recording to begin")
        yield process
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == 0, (folder / "run.log").read_text()


def weight(profile: Json, under: str | None = None, key: str = "weight", **wanted: object) -> int:
    """The sum of `key` in the stacks that have a frame of that name, and the wanted values."""
    return sum(each[key] for each, stack in zip(profile["stacks"], stacks(profile))
               if under in (None, *stack.names) and wanted.items() <= each.items())


def parse_collapsed(text: str) -> list[tuple[list[str], int]]:
    """Each line's frames, root first, and its count."""
    lines = (line.rsplit(" ", 1) for line in text.split("\n") if line)
    return [(frames.split(";"), int(number)) for frames, number in lines]
