"""Independent views of a JVM: jstack, jcmd, jfr and gdb's gcore."""

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .jdks import Jdk
from .jpns import Json
from .jvm import Jvm
from .processes import output_of
from .scenarios import QUICK_TOOL_START

HEADER = re.compile(r'"(?P<name>.*)" (?:#(?P<id>\d+) )?(?P<rest>.*\bnid=(?P<nid>\w+).*)', re.DOTALL)
FRAME = re.compile(r"\tat (?P<class>.+)\.(?P<method>[^.(]+)\((?:(?P<module>[^/()]+)/)?"
                   r"(?P<file>[^()]*?)(?::(?P<line>\d+))?\)")


@dataclass(frozen=True)
class JstackFrame:
    class_name: str
    method: str
    file: str | None
    line: int | None
    module: str | None
    native: bool


@dataclass
class JstackThread:
    name: str
    nid: int
    java_id: int | None
    daemon: bool
    state: str | None = None
    frames: list[JstackFrame] = field(default_factory=list)
    locks: list[tuple[int, str]] = field(default_factory=list)
    """The lines such as "locked <0x...> (a X)", each with the index of its frame."""


def _frame(match: re.Match[str]) -> JstackFrame:
    file = None if match["file"] in ("Native Method", "Unknown Source") else match["file"]
    line = int(match["line"]) if match["line"] else None
    return JstackFrame(match["class"], match["method"], file, line, match["module"],
                       native=match["file"] == "Native Method")


def parse_jstack(text: str) -> list[JstackThread]:
    """The threads of a dump in jstack's format, without the report on deadlocks."""
    threads: list[JstackThread] = []
    for line in text.split("\nFound one Java-level deadlock")[0].split("\n"):
        if match := HEADER.fullmatch(line):
            java_id = int(match["id"]) if match["id"] else None
            daemon = "daemon" in match["rest"].split()
            threads.append(JstackThread(match["name"], int(match["nid"], 0), java_id, daemon))
        elif not threads:
            continue
        elif match := re.match(r" +java\.lang\.Thread\.State: (\w+)", line):
            threads[-1].state = match[1]
        elif match := FRAME.fullmatch(line):
            threads[-1].frames.append(_frame(match))
        elif line.startswith("\t- "):
            threads[-1].locks.append((len(threads[-1].frames) - 1, line[3:]))
    return threads


def jcmd(jvm: Jvm, *words: object) -> str:
    """The JVM's answer to a diagnostic command. jattach gets it without starting a second JVM."""
    if shutil.which("jattach"):
        return output_of("jattach", jvm, "jcmd", " ".join(map(str, words)))
    return output_of(jvm.jdk.tool("jcmd"), *QUICK_TOOL_START, jvm, *words)


def jstack(jvm: Jvm) -> list[JstackThread]:
    """The JVM's own thread dump: the text that jstack passes on."""
    return parse_jstack(jcmd(jvm, "Thread.print"))


def gcore(target: Jvm | int, core: Path) -> Path:
    """Writes a core of a process, which runs on."""
    output_of("gdb", "-nx", "-batch", "--readnever", "-iex", "set auto-solib-add off",
              "-p", target, "-ex", f"gcore {core}")
    if not core.exists():
        raise RuntimeError(f"gdb wrote no core of process {target}")
    return core


def jfr_events(jdk: Jdk, path: Path, kind: str, depth: int = 1000) -> list[Json]:
    """The fields of each event of a kind, as the JDK's own tool reads them from a recording."""
    printed = output_of(jdk.tool("jfr"), "print", "--json", "--stack-depth", depth, "--events",
                        kind, path)
    return [event["values"] for event in json.loads(printed)["recording"]["events"]]
