"""`jpns top`, on a pseudo-terminal and into a pipe."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest

import testkit
from support.needs import need_module
from testkit import jpns, spawn, wait_until
from testkit.workloads import running

QUICK = ("--debuginfo", "none")
LEAVE_ALTERNATE_SCREEN = b"\033[?25h\033[?1049l"


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Workloads", flags=["-Xint"]) as started:
        yield started


class Terminal:
    def __init__(self, master):
        self.master = master
        self.process = None
        self.received = b""
        self.screen = need_module("pyte").Screen(120, 40)
        self.stream = need_module("pyte").ByteStream(self.screen)
        self.resize(120, 40)
        self.original_settings = termios.tcgetattr(master)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            chunk = os.read(self.master, 65536)
            self.received += chunk
            self.stream.feed(chunk)
        return "\n".join(line.rstrip() for line in self.screen.display)

    def expect(self, pattern):
        try:
            return wait_until(lambda: re.search(pattern, self.text(), re.MULTILINE), pattern, 60)
        except TimeoutError:
            raise AssertionError(f"{pattern!r} is not in:\n{self.text()}") from None

    def type(self, keys):
        os.write(self.master, keys.encode())

    def is_restored(self):
        self.text()
        entries, exits = map(self.received.count, (b"\033[?1049h", LEAVE_ALTERNATE_SCREEN))
        return termios.tcgetattr(self.master) == self.original_settings and entries == exits


@contextlib.contextmanager
def top(jvm, *arguments):
    master, slave = pty.openpty()
    with open(master), open(slave):
        terminal = Terminal(master)
        # Opening the terminal by name makes it the controlling one of the new session.
        command = ["sh", "-c", f'ulimit -c 0; exec "$@" <>{os.ttyname(slave)} >&0 2>&0', "sh",
                   jpns.PATH, "top", *QUICK, *arguments, jvm]
        with spawn(command, env={**os.environ, "TERM": "xterm"}) as terminal.process:
            terminal.expect("^q quit")
            assert not terminal.is_restored()
            yield terminal


def test_shows_the_hottest_and_opens_a_stack(jvm):
    with running(jvm, "steady"), top(jvm) as terminal:
        terminal.expect(r"^> *\d+ +[\d.]+  steady +Workloads\.mix$")
        terminal.expect(r"METHOD\n +(9\d|100)\.\d +(9\d|100)\.\d  Workloads\.mix$")
        terminal.expect(r"^ +0\.0 +(9\d|100)\.\d  Workloads\.repeat$")
        terminal.type("\r")
        terminal.expect(r"thread \d+, steady\n.*interpreted +Workloads\.mix  "
                        r"\(Workloads\.java:\d+\)(\n.*)+Workloads\.repeat"
                        r"(.*\n)+.*java\.lang\.Thread\.run ")
        terminal.type("\033")
        terminal.expect("MOSTLY IN")
        terminal.type("q")
        assert terminal.process.wait(60) == 0
        assert terminal.is_restored()


def test_switches_mode_sorts_selects_and_pauses(jvm):
    with top(jvm, "-t", "idle", "-t", "main") as terminal:
        terminal.expect("^cpu mode")
        terminal.type("m")
        terminal.expect(r"^wall mode.* 2 threads")
        terminal.expect(r"^> *\d+ +(9\d|10\d)\.\d  main .*\n +\d+ +[\d.]+  idle ")
        terminal.type("s")
        terminal.expect(r"sort \(total\)")
        totals = [float(total) for total in
                  re.findall(r"^ +[\d.]+\.\d +([\d.]+)  ", terminal.text(), re.MULTILINE)]
        assert len(totals) > 10 and totals == sorted(totals, reverse=True)
        terminal.type("s")
        terminal.expect(r"^> .* idle .*\n  .* main ")
        terminal.type("\033[B")
        terminal.expect(r"^  .* idle .*\n> .* main ")

        terminal.type("p")
        terminal.expect("^PAUSED")
        terminal.type("\r")
        terminal.expect(r"Scenario\.ready")
        terminal.type("p")
        terminal.expect("^Workloads, pid")


def test_follows_the_size_of_the_terminal(jvm):
    with top(jvm, "-m", "wall") as terminal:
        terminal.expect(r"WALL%.*\n>")
        for columns, rows in ((40, 10), (1, 1), (200, 3), (150, 60)):
            terminal.resize(columns, rows)
            terminal.screen.reset()
            terminal.expect(rf"\AW.*(\n.*){{{rows - 2}}}\nq quit.*\Z" if rows > 3 else r"\AW")
        assert terminal.process.poll() is None


def test_hostile_names_cannot_steer_the_terminal(jvm):
    with running(jvm, "hostile"), top(jvm) as terminal:
        terminal.expect(r'</script><img.*say "hi" & ]\\n\\x1b 9')
        terminal.type("\r")
        terminal.expect(r"a\\n\\x1b\[2J")
        assert b"\033[2J" not in terminal.received


@pytest.mark.parametrize("number, status", [
    (signal.SIGTERM, 0), (signal.SIGHUP, 0), (signal.SIGQUIT, -signal.SIGQUIT),
    (signal.SIGUSR1, -signal.SIGUSR1)])
def test_a_signal_restores_the_terminal(jvm, number, status):
    with top(jvm) as terminal:
        terminal.process.send_signal(number)
        assert terminal.process.wait(60) == status
        assert terminal.is_restored()


def test_ctrl_z_restores_the_terminal_until_it_continues_and_ctrl_c_ends_it(jvm):
    with top(jvm) as terminal:
        terminal.type("\x1a")
        stat = Path(f"/proc/{terminal.process.pid}/stat")
        wait_until(lambda: ") T " in stat.read_text(), "top to stop")
        assert terminal.is_restored()
        terminal.process.send_signal(signal.SIGCONT)
        wait_until(lambda: not terminal.is_restored(), "top to take the terminal again")
        terminal.type("\x03")
        assert terminal.process.wait(60) == 0
        assert terminal.is_restored()


def test_the_end_of_the_jvm_restores_the_terminal(default_jdk, launch):
    doomed = launch(default_jdk, "Workloads")
    with top(doomed) as terminal:
        doomed.process.kill()
        assert terminal.process.wait(60) == 0
        assert terminal.is_restored()
        assert b"the JVM has ended" in terminal.received.split(LEAVE_ALTERNATE_SCREEN)[-1]


def test_prints_plain_snapshots_into_a_pipe_until_its_reader_leaves(jvm):
    with running(jvm, "steady"), spawn([jpns.PATH, "top", *QUICK, jvm], stdin=subprocess.DEVNULL,
                                       stdout=subprocess.PIPE, text=True) as process:
        text = ""
        while text.count(f"Workloads, pid {jvm}") < 2:
            text += process.stdout.readline() or pytest.fail(text)
        process.stdout.close()
        assert process.wait(60) == 0
    assert re.search(r"^ +\d+ +[\d.]+  steady +Workloads\.mix$", text, re.MULTILINE)
    assert "\033" not in text and "q quit" not in text
