"""Runs the program under test: $JPNS, or build/jpns."""

import functools
import itertools
import json
import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .paths import ROOT
from .processes import TIMEOUT, spawn, wait_until

Json = dict[str, Any]

PATH = Path(os.environ.get("JPNS") or ROOT / "build" / "jpns").absolute()
SANITIZER_REPORT = re.compile(r"(?:ERROR|SUMMARY): \w+Sanitizer|\.[ch]:\d+:\d+: runtime error: ")


@dataclass(frozen=True)
class Result:
    status: int
    raw: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        """Decoded strictly: text from jpns is always UTF-8."""
        return self.raw.decode()

    def json(self) -> Any:
        return json.loads(self.stdout)


@functools.cache
def sanitized() -> bool:
    return b"__asan_init" in PATH.read_bytes()


def run(*arguments: object, status: int | None = 0, input: str | bytes = b"",
        env: Mapping[str, str] | None = None, prefix: Sequence[object] = (),
        program: Path = PATH, timeout: float = TIMEOUT, **options: Any) -> Result:
    """Fails on a hang, a crash, a sanitizer's report, or another status (None accepts any)."""
    words = [*prefix, program, *arguments]
    options.setdefault("stdout", subprocess.PIPE)
    with spawn(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE,
               env={**os.environ, **(env or {})}, **options) as process:
        out, err = process.communicate(input.encode() if isinstance(input, str) else input, timeout)
    result = Result(process.returncode, out or b"", err.decode(errors="replace"))
    expected = result.status >= 0 if status is None else result.status == status
    if not expected or SANITIZER_REPORT.search(result.stderr):
        raise AssertionError(f"{' '.join(map(str, words))} gave {result.status}:\n{result.stderr}")
    return result


def dump(target: object, *arguments: object, **options: Any) -> Json:
    """The JSON dump of a Jvm, a pid or a core."""
    document: Json = run("dump", "-f", "json", *arguments, target, **options).json()
    return document


def dump_when(target: object, condition: Callable[[Json], object], *arguments: object,
              timeout: float = 60) -> Json:
    """The first dump that meets the condition. A LookupError in it means "not yet"."""
    last: Json = {}

    def attempt() -> Json | None:
        nonlocal last
        last = dump(target, *arguments)
        try:
            return last if condition(last) else None
        except LookupError:
            return None

    try:
        return wait_until(attempt, "a dump that meets the condition", timeout)
    except TimeoutError as error:
        stacks = (f"{each.get('name')}: {names(each)[:12]}" for each in last["threads"][:40])
        raise TimeoutError("\n".join([f"{error}; the last one was:", *stacks])) from None


def thread(document: Json, name: str) -> Json:
    """The one thread of that name."""
    found: list[Json] = [each for each in document["threads"] if each.get("name") == name]
    if len(found) != 1:
        known = [each.get("name") for each in document["threads"]]
        raise LookupError(f"{len(found)} threads are named {name!r} among {known[:60]}")
    return found[0]


def frame_name(frame: Json) -> str:
    """Class.method for a Java frame, otherwise the symbol or "?"."""
    return f"{frame['class']}.{frame['method']}" if "method" in frame else frame.get("symbol", "?")


def names(stack: Json) -> list[str]:
    """The names of a thread's frames, innermost first."""
    return [frame_name(frame) for frame in stack["frames"]]


def java_frames(stack: Json) -> list[Json]:
    return [frame for frame in stack["frames"] if "method" in frame]


def names_from_wrapper(stack: Json) -> list[str]:
    """names() without the helpers that, since glibc 2.41, stand above a system call's wrapper.

    They have no names in a libc without its debug file.
    """
    def is_helper(frame: Json) -> bool:
        unnamed = "symbol" not in frame and "libc.so" in frame.get("library", "")
        return unnamed or "syscall_cancel" in frame_name(frame)

    return list(map(frame_name, itertools.dropwhile(is_helper, stack["frames"])))


def is_paused(stack: Json) -> bool:
    return any(name.endswith("pause") for name in names_from_wrapper(stack)[:1])
