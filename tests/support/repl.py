"""Ways to talk to `jpns repl`: by script, through pipes, and on a real terminal."""

import contextlib
import os
import re
import select
import subprocess
import time

from testkit import jpns, spawn, wait_until
from testkit.processes import TIMEOUT

INLINING = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Inspected::rest"]
SEPARATOR = "help quit"
SEPARATOR_ANSWER = re.compile(r"^quit\n.*\nAlso: .*\n", re.MULTILINE)
CLERK = "thread order clerk"


def answers(target, *commands, options=(), status=0, **more):
    """Runs the commands as one script, and gives the text of each with its errors."""
    script = "".join(f"{command}\n{SEPARATOR}\n" for command in commands)
    result = jpns.run("repl", "--debuginfo=none", *options, target, input=script, status=status,
                      prefix=["sh", "-c", 'exec "$@" 2>&1', "sh"], **more)
    texts = SEPARATOR_ANSWER.split(result.stdout)[:-1]
    assert len(texts) == len(commands), result.stdout
    return texts


def frame_number(backtrace, name):
    return int(re.search(rf"^#(\d+) .* {re.escape(name)}[(+]", backtrace, re.MULTILINE)[1])


class Dialogue:
    def __init__(self, process, reader, writer):
        self.process, self.reader, self.writer = process, reader, writer
        self.unread = ""

    def send(self, keys):
        os.write(self.writer, keys.encode())

    def expect(self, pattern):
        """Gives what comes before the pattern, and drops both."""
        deadline = time.monotonic() + TIMEOUT
        while not (match := re.search(pattern, self.unread)):
            chunk = b""
            if select.select([self.reader], [], [], max(0, deadline - time.monotonic()))[0]:
                with contextlib.suppress(OSError):
                    chunk = os.read(self.reader, 65536)
            assert chunk, f"{pattern!r} never came after {self.unread[-2000:]!r}"
            self.unread += chunk.decode(errors="replace").replace("\r", "")
        before, self.unread = self.unread[:match.start()], self.unread[match.end():]
        return before


class Pipes(Dialogue):
    def ask(self, command):
        self.send(f"{command}\n{SEPARATOR}\n")
        return self.expect(SEPARATOR_ANSWER)


class Terminal(Dialogue):
    PROMPT = r"\(jpns[\w, ]*\) "

    def ask(self, keys):
        """Types a line. Gives its echo and its answer."""
        self.send(keys + "\r")
        return self.expect(f"\n{self.PROMPT}$")

    def wait_until_it_reads(self):
        def sleeps():
            with open(f"/proc/{os.tcgetpgrp(self.reader)}/stat") as stat:
                return stat.read().rsplit(")", 1)[1].split()[0] == "S"

        wait_until(sleeps, "the REPL to wait for a key")


@contextlib.contextmanager
def through_pipes(target, *options):
    with spawn([jpns.PATH, "repl", "--debuginfo=none", *options, target], stdin=subprocess.PIPE,
               stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        yield Pipes(process, process.stdout.fileno(), process.stdin.fileno())


@contextlib.contextmanager
def on_terminal(target, home, *options, prefix=()):
    """Starts the REPL on a terminal of its own, so that Ctrl-C is a real signal."""
    master, slave = os.openpty()
    environment = {**os.environ, "TERM": "dumb", "HOME": str(home), "INPUTRC": os.devnull,
                   "XDG_STATE_HOME": str(home / "state"), "LC_ALL": "C.UTF-8", "COLUMNS": "200"}
    command = ["sh", "-c", 'exec "$@" <"$0" >"$0" 2>&1', os.ttyname(slave), *prefix,
               jpns.PATH, "repl", "--debuginfo=none", *options, target]
    try:
        with spawn(command, env=environment) as process:
            terminal = Terminal(process, master, master)
            terminal.greeting = terminal.expect(Terminal.PROMPT)
            yield terminal
    finally:
        os.close(master)
        os.close(slave)
