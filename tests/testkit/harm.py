"""Ends jpns at random moments while it inspects a Witness. `scripts/soak` runs this module."""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import jdks, jpns, proc
from .jvm import Jvm, launch
from .processes import TIMEOUT, wait_until

OUTSIDE_SIGNAL = signal.SIGRTMIN + 5
ENDINGS = ("SIGKILL", "SIGINT", "SIGTERM", "SIGTSTP", "closed pipe")
BUSY_REPL = ("-c", "refresh", "-c", "bt") * 20
SAMPLE = ("sample", "-r", "1000", "-d", "30ms", "-f", "collapsed", "-o", "-")
MODES = {
    "dump": ("dump",),
    "dump --freeze": ("dump", "--freeze"),
    "dump --never-stop": ("dump", "--never-stop"),
    "dump --unwinder libunwind": ("dump", "--unwinder", "libunwind"),
    "sample --engine ptrace": (*SAMPLE, "--engine", "ptrace"),
    "sample --mode wall": (*SAMPLE, "--mode", "wall"),
    "sample": SAMPLE,
    "top": ("top", "-r", "1000", "--engine", "ptrace"),
}
ENDLESS_MODE_SECONDS = 0.04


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


def _as_a_job() -> None:
    """As a shell would: Ctrl-Z is ignored in a session of one's own."""
    os.setpgid(0, 0)
    for number in (signal.SIGINT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def job(*arguments: object, **options: int) -> Iterator["subprocess.Popen[bytes]"]:
    """A jpns that can be suspended."""
    settings = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
    with subprocess.Popen([jpns.PATH, *map(str, arguments)], preexec_fn=_as_a_job,
                          stdin=settings["stdin"], stdout=settings["stdout"],
                          stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def await_change(process: "subprocess.Popen[bytes]") -> None:
    """Until it is suspended or has ended, without collecting its status."""
    def hang(*_: object) -> None:
        raise TimeoutError(f"{process.args!r} hangs")

    earlier = signal.signal(signal.SIGALRM, hang)
    signal.alarm(int(TIMEOUT))
    try:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)


def _words(mode: str, jvm: Jvm) -> list[object]:
    return [*MODES[mode], "--debuginfo", "none", jvm]


def _duration(mode: str, jvm: Jvm) -> float:
    if mode == "top":
        return ENDLESS_MODE_SECONDS
    start = time.monotonic()
    with job(*_words(mode, jvm)) as process:
        await_change(process)
        assert process.wait() == 0, f"jpns {mode} fails"
    return time.monotonic() - start


def _one_round(jvm: Jvm, mode: str, ending: str, delay: float) -> bool:
    """Gives whether jpns was still at work when the ending came."""
    closing = ending == "closed pipe"
    with job(*_words(mode, jvm),
             stdout=subprocess.PIPE if closing else subprocess.DEVNULL) as process:
        time.sleep(delay)
        at_work = not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        os.kill(jvm.pid, OUTSIDE_SIGNAL)
        if process.stdout:
            process.stdout.close()
        if not closing:
            os.kill(process.pid, signal.Signals[ending])
        elif mode == "top":  # it would notice only when it next draws, a second later
            os.kill(process.pid, signal.SIGTERM)
        await_change(process)
        held = proc.held_threads(jvm.pid)
        assert not held, f"{ending} after {delay * 1000:.2f} ms of {mode} left {held}"
        status = process.poll() or 0
        assert status >= 0 or signal.Signals(-status).name in ENDINGS, f"{mode} gave {status}"
    return at_work


def run_rounds(jvm: Jvm, modes: Sequence[str], rounds: int, seed: int) -> Counter[str]:
    """Checks that no harm was done, and gives the figures."""
    chance = random.Random(seed)
    figures: Counter[str] = Counter()
    before = report(jvm)
    with working(jvm):
        durations = {mode: min(_duration(mode, jvm) for _ in range(3)) for mode in modes}
        for number in range(rounds):
            mode = modes[number // len(ENDINGS) % len(modes)]
            ending = ENDINGS[number % len(ENDINGS)]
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
        figures = run_rounds(jvm, list(MODES), options.rounds, options.seed)
    print(f"JDK {jdk.version}, {len(MODES)} modes, {time.monotonic() - start:.0f} s")
    for what, count in figures.items():
        print(f"{count:>12,}  {what}")
    print("No thread was left stopped or traced, and no result was wrong.")


if __name__ == "__main__":
    main()
