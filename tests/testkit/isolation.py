"""Namespaces, containers and filters that a test sets up for itself."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import jpns, proc, scenarios
from .jdks import Jdk
from .jvm import SMALL_FOOTPRINT, Jvm, start
from .paths import SCENARIOS

NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
NAMESPACES = ("unshare", "--pid", "--mount", "--fork", "--kill-child")
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}
"""The leak checker needs ptrace and /proc itself."""


@functools.cache
def available() -> bool:
    probe = [*NAMESPACES, "--mount-proc", "true"]
    return os.geteuid() == 0 and subprocess.run(probe, capture_output=True).returncode == 0


def refusing(*calls: str) -> list[object]:
    """The prefix of a command that may not make these system calls."""
    return [scenarios.program("refuse"), ",".join(calls)]


def embedder(jdk: Jdk, scenario: str, thread: str) -> list[object]:
    """The command line of a scenario under a launcher that is not java."""
    libraries = ":".join(str(path.parent) for path in scenarios.libraries(scenario))
    return [scenarios.program("embedder", *jdk.link_flags), jdk.libjvm, scenario, thread,
            *SMALL_FOOTPRINT, f"-Djava.class.path={scenarios.classes(scenario, jdk)}",
            f"-Djava.library.path={libraries}"]


@dataclass(frozen=True)
class Container:
    """A JVM that is PID 1 in a root of its own. Its libraries and classes are in /app."""

    jvm: Jvm
    pid: int
    home: Path

    def path(self, inside: str | Path) -> Path:
        return Path(f"/proc/{self.pid}/root{inside}")

    @property
    def libjvm(self) -> Path:
        return self.home / self.jvm.jdk.libjvm.relative_to(self.jvm.jdk.home)

    def inside(self, *prefix: object) -> dict[str, Any]:
        """The options of jpns.run for the copy of jpns in the container."""
        enter = ["nsenter", "--target", self.pid, "--pid", "--mount", "--root", "--wd"]
        return {"prefix": [*enter, *prefix], "program": Path("/jpns")}

    def sidecar(self) -> dict[str, Any]:
        """The options of jpns.run for sharing the PID namespace alone."""
        return {"prefix": ["nsenter", "--target", self.pid, "--pid", "unshare", "--mount-proc"]}


@contextlib.contextmanager
def container(jdk: Jdk, scenario: str, how: str = "pivot", home: str = "/opt/jdk",
              prefix: Sequence[str] = (), files: Sequence[Path] = (),
              outside: Sequence[object] = ()) -> Iterator[Container]:
    """`how` is pivot or chroot. `files` are added to /app, or replace what is there.

    `outside` is a command that forks, and runs the container in its child.
    """
    with tempfile.TemporaryDirectory(prefix="jpns-container-") as name:
        root, app = Path(name, "root"), Path(name, "app")
        root.mkdir()
        shutil.copytree(scenarios.classes(scenario, jdk), app)
        for path in (*scenarios.libraries(scenario), *files):
            shutil.copy(path, app)
        words = [*NAMESPACES, SCENARIOS / "container.sh", how, root, jdk.home, home, app, jpns.PATH,
                 *prefix, f"{home}/bin/java", *SMALL_FOOTPRINT, "-XX:-UsePerfData", "-cp", "/app",
                 "-Djava.library.path=/app", scenario]
        own_libc = {"OWN_LIBC": str(jdk.own_loader.parent)} if jdk.own_loader else {}
        with start(jdk, [*outside, *words], env=own_libc) as jvm:
            runtime = proc.children(jvm.pid)[0] if outside else jvm.pid
            yield Container(jvm, proc.children(runtime)[0], Path(home))
