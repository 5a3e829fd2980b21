"""Child processes that never outlive their test."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

TIMEOUT = 120.0
"""Seconds. Only a hang should reach it, even on a loaded machine."""

PR_SET_PDEATHSIG = 1
PR_SET_PTRACER = 0x59616D61
_prctl = ctypes.CDLL(None).prctl


def wait_until(condition: Callable[[], T | None], what: str = "the condition",
               timeout: float = TIMEOUT) -> T:
    """Polls, ever more slowly, until the condition gives a true value, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return value


def _adopt(parent: int) -> None:
    _prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL), 0, 0, 0)
    # Under Yama this lets the parent's other children, jpns and gdb, inspect the process.
    _prctl(PR_SET_PTRACER, ctypes.c_ulong(parent), 0, 0, 0)


def _kill(process: "subprocess.Popen[Any]") -> None:
    # The group's id stays reserved while its leader is unreaped or any member lives.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait(TIMEOUT)
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            with contextlib.suppress(BrokenPipeError):
                pipe.close()


@contextlib.contextmanager
def spawn(command: Sequence[object], **options: Any) -> Iterator["subprocess.Popen[Any]"]:
    """Popen in a session of its own, killed with its children when the block ends."""
    parent = os.getpid()
    process = subprocess.Popen([str(word) for word in command], start_new_session=True,
                               preexec_fn=lambda: _adopt(parent), **options)
    try:
        yield process
    finally:
        _kill(process)


def output_of(*command: object, **options: Any) -> str:
    """Runs a tool that must succeed."""
    words = [str(word) for word in command]
    options.setdefault("timeout", TIMEOUT)
    result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, **options)
    output: str = result.stdout.decode(errors="replace")
    if result.returncode != 0:
        errors = result.stderr.decode(errors="replace")
        raise RuntimeError(f"{words} gave {result.returncode}:\n{output[-4000:]}{errors[-4000:]}")
    return output
