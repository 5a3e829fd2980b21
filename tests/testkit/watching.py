"""Runs `jpns watch`, and waits for what it logs and writes."""

import contextlib
import json
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import jpns
from .processes import TIMEOUT, spawn, wait_until


@dataclass(frozen=True)
class Watch:
    process: "subprocess.Popen[bytes]"
    folder: Path
    log_file: Path

    @property
    def log(self) -> str:
        return self.log_file.read_text()

    def wait_for(self, pattern: str, count: int = 1) -> list[Any]:
        """All matches in the log, once it has so many."""
        def matches() -> list[Any] | None:
            has_ended = self.process.poll() is not None
            found = re.findall(pattern, self.log, re.MULTILINE)
            assert len(found) >= count or not has_ended, f"no {pattern!r} in:\n{self.log}"
            return found if len(found) >= count else None

        try:
            return wait_until(matches, f"{count} of {pattern!r}")
        except TimeoutError as error:
            raise TimeoutError(f"{error} in:\n{self.log}") from None

    def incident(self, kind: str, number: int = 1) -> Path:
        return Path(self.wait_for(rf"; wrote (.*Z-{kind})$", number)[number - 1])

    def request(self) -> Path:
        """The incident of one more SIGUSR1."""
        number = len(re.findall("; wrote .*Z-signal$", self.log, re.MULTILINE)) + 1
        self.process.send_signal(signal.SIGUSR1)
        return self.incident("signal", number)

    def kinds(self) -> list[str]:
        """Of all that the folder holds, the oldest first."""
        return [path.name.partition("Z-")[2] for path in sorted(self.folder.iterdir())]

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(TIMEOUT)


@contextlib.contextmanager
def watching(folder: Path, *arguments: object, prefix: Sequence[object] = (),
             **options: Any) -> Iterator[Watch]:
    with tempfile.NamedTemporaryFile("ab") as log, \
            spawn([*prefix, jpns.PATH, "watch", "--dir", folder, *arguments], stderr=log,
                  stdin=subprocess.DEVNULL, **options) as process:
        watch = Watch(process, folder, Path(log.name))
        watch.wait_for("incidents go into")
        yield watch


def dump_of(incident: Path) -> jpns.Json:
    document: jpns.Json = json.loads((incident / "dump.json").read_text())
    return document


def profile_of(incident: Path) -> jpns.Json:
    document: jpns.Json = jpns.run("report", "-f", "json", "--threads",
                                   incident / "before.jfr").json()
    return document
