"""Starts scenarios. Each prints READY, answers lines on stdin, and halts when stdin closes."""

import contextlib
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import scenarios
from .jdks import Jdk
from .processes import TIMEOUT, spawn

SMALL_FOOTPRINT = (
    "-Xmx64m", "-XX:ReservedCodeCacheSize=32m", "-XX:CompressedClassSpaceSize=32m",
    "-XX:MaxJavaStackTraceDepth=1000000",
)


class Jvm:
    """A running scenario. Its working directory, `folder`, is removed with it."""

    def __init__(self, jdk: Jdk, process: "subprocess.Popen[bytes]", folder: Path) -> None:
        self.jdk = jdk
        self.process = process
        self.pid = process.pid
        self.folder = folder
        self._unread = b""

    def __str__(self) -> str:
        """The pid, so that a Jvm can stand in a command line."""
        return str(self.pid)

    @property
    def stderr(self) -> str:
        return (self.folder / "stderr").read_text(errors="replace")

    def read_line(self, timeout: float = TIMEOUT) -> str:
        assert self.process.stdout
        deadline = time.monotonic() + timeout
        while b"\n" not in self._unread:
            left = max(0, deadline - time.monotonic())
            if not select.select([self.process.stdout], [], [], left)[0]:
                raise TimeoutError(f"the JVM said nothing for {timeout:g} s\n{self.stderr}")
            chunk = os.read(self.process.stdout.fileno(), 65536)
            if not chunk:
                raise EOFError(f"the JVM has ended\n{self.stderr}")
            self._unread += chunk
        line, self._unread = self._unread.split(b"\n", 1)
        return line.decode(errors="replace")

    def wait_for_ready(self) -> None:
        said = []
        try:
            while (line := self.read_line()) != "READY":
                said.append(line)
        except (EOFError, TimeoutError) as error:
            raise type(error)("\n".join([f"before READY {error}", *said[-40:]])) from None

    def ask(self, request: str = "", timeout: float = TIMEOUT) -> str:
        assert self.process.stdin
        self.process.stdin.write(request.encode() + b"\n")
        self.process.stdin.flush()
        return self.read_line(timeout)


def command(jdk: Jdk, scenario: str, *arguments: object, flags: Sequence[str] = (),
            small: bool = True) -> list[str]:
    """The command line of a scenario. `flags` come last, so they override the defaults."""
    library_path = ":".join(str(path.parent) for path in scenarios.libraries(scenario))
    return [
        str(jdk.java), "-cp", str(scenarios.classes(scenario, jdk)),
        *([f"-Djava.library.path={library_path}"] if library_path else []),
        *(SMALL_FOOTPRINT if small else ()),
        *(["--enable-native-access=ALL-UNNAMED"] if jdk.release >= 22 else []),
        *flags, scenario, *map(str, arguments),
    ]


def _remove_leftovers(pid: int) -> None:
    """A killed JVM leaves its attach socket and its counters behind."""
    for path in (Path(f"/tmp/.java_pid{pid}"), *Path("/tmp").glob(f"hsperfdata_*/{pid}")):
        with contextlib.suppress(OSError):
            path.unlink()


@contextlib.contextmanager
def start(jdk: Jdk, words: Sequence[object], *, ready: bool = True,
          env: Mapping[str, str] | None = None, **options: Any) -> Iterator[Jvm]:
    """Runs any command line that follows the protocol. `options` go to Popen."""
    environment = {**os.environ, "MALLOC_ARENA_MAX": "2", "LC_ALL": "C.UTF-8"}
    for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"):
        environment.pop(name, None)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="jpns-jvm-")))
        options.setdefault("cwd", folder)
        stderr = stack.enter_context(open(folder / "stderr", "wb"))
        process = stack.enter_context(spawn(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr,
            env={**environment, **(env or {})}, **options))
        stack.callback(_remove_leftovers, process.pid)
        jvm = Jvm(jdk, process, folder)
        if ready:
            jvm.wait_for_ready()
        yield jvm


def launch(jdk: Jdk, scenario: str, *arguments: object, flags: Sequence[str] = (),
           prefix: Sequence[object] = (), small: bool = True,
           **options: Any) -> contextlib.AbstractContextManager[Jvm]:
    """Starts a scenario, after the words of `prefix`. `options` are those of start()."""
    words = command(jdk, scenario, *arguments, flags=flags, small=small)
    return start(jdk, [*prefix, *words], **options)
