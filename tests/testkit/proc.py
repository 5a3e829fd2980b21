"""What /proc says about the processes of a test: a reference that shares nothing with jpns."""

import contextlib
import os
import signal
from collections.abc import Iterator
from pathlib import Path

from .processes import wait_until


def status(pid: int, tid: int | None = None) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/task/{tid or pid}/status").read_text(errors="replace").splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def threads(pid: int) -> dict[int, dict[str, str]]:
    found = {}
    for folder in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found[int(folder.name)] = status(pid, int(folder.name))
    return found


def states(pid: int) -> set[str]:
    return {thread["State"][0] for thread in threads(pid).values()}


def wait_for_rest(pid: int) -> None:
    """After a stop, each thread needs a CPU to get back into its system call."""
    wait_until(lambda: states(pid) == {"S"}, "all threads to sleep")


def stop(pid: int) -> None:
    """The threads run on for a while after the signal is sent."""
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: states(pid) == {"T"}, "all threads to stop")


@contextlib.contextmanager
def stopped(pid: int) -> Iterator[None]:
    try:
        stop(pid)
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def held_threads(pid: int) -> list[str]:
    """Those that are stopped, or have a tracer that could stop them."""
    held = []
    for tid in os.listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError), \
                open(f"/proc/{pid}/task/{tid}/status", "rb", buffering=0) as file:
            text = file.read(1024)
            if b"\nstate:\tt" in text.lower() or b"\nTracerPid:\t0" not in text:
                held.append(" ".join(text.decode(errors="replace").split()[:20]))
    return held


def switches(pid: int, tid: int) -> int:
    """How often the thread has left a CPU."""
    thread = status(pid, tid)
    return int(thread["voluntary_ctxt_switches"]) + int(thread["nonvoluntary_ctxt_switches"])


def children(pid: int) -> list[int]:
    return [int(word) for path in Path(f"/proc/{pid}/task").glob("*/children")
            for word in path.read_text().split()]
