"""Ends jpns at random moments while it inspects a Witness. `scripts/soak` runs this module."""

import argparse
import contextlib
import os
import random
import signal
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from . import jdks, jpns, proc
from .jvm import Jvm, launch
from .processes import TIMEOUT, wait_until

OUTSIDE_SIGNAL = signal.SIGRTMIN + 5
ENDINGS = ("SIGKILL", "SIGINT", "SIGTERM", "SIGTSTP", "closed pipe")
BUSY_REPL = ("-c", "refresh", "-c", "bt") * 4
SAMPLE = ("sample", "-r", "1000", "-d", "10ms", "-f", "collapsed", "-o", "-")
MODES = {
    "dump": ("dump",),
    "dump --freeze": ("dump", "--freeze"),
    "dump --never-stop": ("dump", "--never-stop"),
    "dump --unwinder libunwind": ("dump", "--unwinder", "libunwind"),
    "sample --engine ptrace": (*SAMPLE, "--engine", "ptrace"),
    "sample --mode wall": (*SAMPLE, "--mode", "wall"),
    "sample": SAMPLE,
    "sample --mode alloc": (*SAMPLE, "--mode", "alloc"),
    "sample --mode lock": (*SAMPLE, "--mode", "lock", "--blame"),
    "sample --mode rss": (*SAMPLE, "--mode", "rss"),
    "top": ("top", "-r", "1000", "--engine", "ptrace"),
    "repl": ("repl", *BUSY_REPL),
    "repl --freeze": ("repl", "--freeze", *BUSY_REPL),
}
SLOW_MODES = ("sample", "sample --mode wall")
"""These read the kernel's symbols, which takes ten times as long as the rest."""
ENDLESS_MODE_SECONDS = 0.02


@dataclass(frozen=True)
class Report:
    sent: int
    received: int
    from_outside: int
    interruptions: int
    wrong_results: int


def report(jvm: Jvm) -> Report:
    return Report(*map(int, jvm.ask("report").split()))


@contextlib.contextmanager
def working(jvm: Jvm, how: str = "spin") -> Iterator[None]:
    jvm.ask(how)
    yield
    jvm.ask("rest")


def _hang(*_: object) -> None:
    raise TimeoutError("jpns hangs")


class Job:
    """A jpns as a shell would start it: in a session of its own, Ctrl-Z would be ignored."""

    def __init__(self, *arguments: object, stdin: int | None = None, stdout: int | None = None):
        given = {0: stdin, 1: stdout, 2: None}
        self.pid = os.posix_spawn(
            jpns.PATH, ["jpns", *map(str, arguments)], os.environ, setpgroup=0,
            setsigdef=(signal.SIGINT, signal.SIGTSTP, signal.SIGPIPE),
            file_actions=[(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) if file is None
                          else (os.POSIX_SPAWN_DUP2, file, number)
                          for number, file in given.items()])

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)

    def has_ended(self) -> bool:
        return bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def await_change(self) -> int:
        """Gives the exit status, or minus the signal that killed or suspended it."""
        earlier = signal.signal(signal.SIGALRM, _hang)
        signal.alarm(int(TIMEOUT))
        try:
            event = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        finally:
            signal.alarm(0)
            signal.signal(signal.SIGALRM, earlier)
        assert event
        return event.si_status if event.si_code == os.CLD_EXITED else -event.si_status


@contextlib.contextmanager
def pipe() -> Iterator[tuple[BinaryIO, BinaryIO]]:
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as reader, open(writing, "wb", buffering=0) as writer:
        yield reader, writer


def _words(mode: str, jvm: Jvm) -> list[object]:
    return [*MODES[mode], "--debuginfo", "none", jvm]


def _duration(mode: str, jvm: Jvm) -> float:
    if mode == "top":
        return ENDLESS_MODE_SECONDS
    start = time.monotonic()
    with Job(*_words(mode, jvm)) as job:
        assert job.await_change() == 0, f"jpns {mode} fails"
    return time.monotonic() - start


def _one_round(jvm: Jvm, mode: str, ending: str, delay: float) -> bool:
    """Gives whether jpns was still at work when the ending came."""
    closing = ending == "closed pipe"
    with pipe() as (reader, writer), \
            Job(*_words(mode, jvm), stdout=writer.fileno() if closing else None) as job:
        time.sleep(delay)
        at_work = not job.has_ended()
        os.kill(jvm.pid, OUTSIDE_SIGNAL)
        reader.close()
        if not closing:
            os.kill(job.pid, signal.Signals[ending])
        elif mode == "top":  # it would notice only when it next draws, a second later
            os.kill(job.pid, signal.SIGTERM)
        status = job.await_change()
        held = proc.held_threads(jvm.pid)
    assert not held, f"{ending} after {delay * 1000:.2f} ms of {mode} left {held}"
    assert status in (0, 1) or signal.Signals(-status).name in ENDINGS, f"{mode} gave {status}"
    return at_work


def run_rounds(jvm: Jvm, modes: Sequence[str], rounds: int, seed: int,
               endings: Sequence[str] = ENDINGS) -> Counter[str]:
    """Checks that no harm was done, and gives the figures."""
    chance = random.Random(seed)
    figures: Counter[str] = Counter()
    before = report(jvm)
    with working(jvm):
        durations = {mode: min(_duration(mode, jvm) for _ in range(2)) for mode in set(modes)}
        for number in range(rounds):
            mode = modes[number // len(endings) % len(modes)]
            ending = endings[number % len(endings)]
            at_work = _one_round(jvm, mode, ending, chance.uniform(0, durations[mode]))
            figures.update({"rounds": 1, "rounds that caught jpns at work": at_work})
    wait_until(lambda: report(jvm).from_outside == before.from_outside + rounds,
               "the signals from outside")
    after = report(jvm)
    assert after.sent > before.sent and after.received == after.sent, after
    assert after.wrong_results == 0, after
    figures["signals queued"] = after.sent - before.sent + rounds
    figures["signals received"] = (after.received - before.received
                                   + after.from_outside - before.from_outside)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("rounds", type=int, nargs="?", default=10000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    jdk = jdks.default()
    start = time.monotonic()
    with launch(jdk, "Witness") as jvm:
        modes = [*SLOW_MODES, *[mode for mode in MODES if mode not in SLOW_MODES] * 8]
        figures = run_rounds(jvm, modes, options.rounds, options.seed)
    print(f"JDK {jdk.version}, {len(MODES)} modes, {time.monotonic() - start:.0f} s")
    for what, count in figures.items():
        print(f"{count:>12,}  {what}")
    print("No thread was left stopped or traced, and no result was wrong.")


if __name__ == "__main__":
    main()
