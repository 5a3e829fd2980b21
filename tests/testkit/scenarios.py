"""Compiles the programs in tests/scenarios on demand, and caches the results by content.

A Java file in jdkN/ needs release N. NAME.c or NAME.cpp becomes libNAME.so for each scenario whose
source holds "NAME" in quotes; a comment /* cflags: ... */ in it adds to the compiler's flags.
"""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import jdks
from .jdks import Jdk
from .paths import CACHE, SCENARIOS

COMPILERS = {".c": "cc", ".cpp": "c++"}
QUICK_TOOL_START = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-UsePerfData")


def _sources(*suffixes: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(SCENARIOS.rglob("*")) if path.suffix in suffixes}


def _source(name: str, *suffixes: str) -> Path:
    if path := _sources(*suffixes).get(name):
        return path
    raise FileNotFoundError(f"{SCENARIOS} has no {name}{suffixes[0]}")


def _code(source: Path) -> str:
    return re.sub(r"/\*.*?\*/", "", source.read_text(encoding="utf-8"), flags=re.DOTALL)


def _with_dependencies(name: str) -> list[Path]:
    """The scenario's source and those of the classes it names, for its release or older ones."""
    main = _source(name, ".java")
    known = {stem: path for stem, path in _sources(".java").items()
             if _release(path) <= _release(main)}
    needed = [main]
    for source in needed:
        words = set(re.findall(r"\w+", _code(source)))
        needed += [path for stem, path in known.items() if stem in words and path not in needed]
    return needed


def _release(source: Path) -> int:
    match = re.fullmatch(r"jdk(\d+)", source.parent.name)
    return int(match[1]) if match else 8


def _build(sources: Sequence[Path], command: Sequence[str]) -> Path:
    """Runs the command once, in a folder that holds copies of the sources."""
    digest = hashlib.sha256(repr(list(command)).encode())
    for source in sources:
        digest.update(source.read_bytes())
    folder = CACHE / "scenarios" / f"{sources[0].stem}-{digest.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".built").exists():
            for source in sources:
                shutil.copyfile(source, folder / source.name)
            result = subprocess.run(command, cwd=folder, capture_output=True, text=True,
                                    env={**os.environ, "LC_ALL": "C.UTF-8"})
            if result.returncode != 0:
                raise RuntimeError(f"{shlex.join(command)} failed:\n{result.stderr}")
            (folder / ".built").touch()
    return folder


def classes(name: str, jdk: Jdk) -> Path:
    """The folder of a scenario's classes. The oldest JDK that can compiles them for all."""
    sources = _with_dependencies(name)
    needed = _release(sources[0])
    if jdk.release < needed:
        raise jdks.MissingJdk(f"{name} needs JDK {needed}, not {jdk.release}")
    compiler = next((old for old in jdks.installed() if needed <= old.release <= jdk.release), jdk)
    javac = [str(compiler.tool("javac")), *QUICK_TOOL_START, "-g", "-encoding", "UTF-8"]
    return _build(sources, [*javac, "-cp", ".", "-d", ".", *(path.name for path in sources)])


def _compile_native(name: str, output: str, flags: Sequence[str]) -> Path:
    source = _source(name, *COMPILERS)
    own_flags = re.search(r"/\* cflags: (.*?) \*/", source.read_text(encoding="utf-8"))
    include = jdks.default().home / "include"
    command = [
        COMPILERS[source.suffix], "-O2", "-g", "-fomit-frame-pointer", "-pthread",
        f"-I{include}", f"-I{include}/linux", "-o", output, source.name,
        *shlex.split(own_flags[1] if own_flags else ""), *flags,
    ]
    return _build([source], command) / output


def library(name: str, *flags: str) -> Path:
    """libNAME.so. It is shared between runs: copy it before changing it."""
    return _compile_native(name, f"lib{name}.so", ["-shared", "-fPIC", *flags])


def program(name: str, *flags: str) -> Path:
    """NAME.c as an executable."""
    return _compile_native(name, name, flags)


def libraries(name: str) -> list[Path]:
    """The libraries that a scenario names."""
    code = "".join(map(_code, _with_dependencies(name)))
    return [library(stem) for stem in _sources(*COMPILERS) if f'"{stem}"' in code]
