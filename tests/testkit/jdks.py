"""Finds JDKs. JPNS_JDKS chooses among them: releases and paths separated by commas, or "all"."""

import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .paths import CACHE

TESTED_RELEASES = (8, 11, 17, 21, 25, 26, 27)
PREFERRED_RELEASE = 21


class MissingJdk(Exception):
    pass


@dataclass(frozen=True)
class Jdk:
    home: Path
    release: int
    version: str

    def tool(self, name: str) -> Path:
        return self.home / "bin" / name

    @property
    def java(self) -> Path:
        return self.tool("java")

    @property
    def libjvm(self) -> Path:
        patterns = ("lib/server/libjvm.so", "jre/lib/*/server/libjvm.so")
        return next(path for pattern in patterns for path in self.home.glob(pattern))

    @property
    def own_loader(self) -> Path | None:
        """scripts/install-jdk gives a JDK its own C library if it needs a newer one."""
        return next(self.home.parent.parent.glob("*-linux-gnu/ld-linux*"), None) if (
            CACHE.resolve() in self.home.parents) else None

    @property
    def link_flags(self) -> list[str]:
        """For a program that loads this JDK's libjvm."""
        loader = self.own_loader
        return [f"-Wl,-I,{loader},-rpath,{loader.parent},--disable-new-dtags"] if loader else []

    def __str__(self) -> str:
        if CACHE.resolve() / "jdks" / str(self.release) in (self.home, *self.home.parents):
            return f"jdk{self.release}"
        return f"jdk{self.version}"


def at(folder: Path) -> Jdk | None:
    """The JDK whose compiler is bin/javac in this folder."""
    javac = folder / "bin" / "javac"
    if not javac.exists():
        return None
    home = javac.resolve().parent.parent
    # The launcher answers this without starting a JVM. Not every build has a "release" file.
    answer = subprocess.run([home / "bin" / "java", "-fullversion"], capture_output=True, text=True)
    match = re.search(r'full version "((?:1\.(?=\d\.))?(\d+)[\d._]*)', answer.stderr)
    return Jdk(home, int(match[2]), match[1]) if match else None


@functools.cache
def installed() -> tuple[Jdk, ...]:
    """Every JDK from 8 up, oldest first. Within a release the cache's comes first."""
    folders = sorted(CACHE.glob("jdks/*")) + sorted(Path("/usr/lib/jvm").glob("*"))
    if java_home := os.environ.get("JAVA_HOME"):
        folders.append(Path(java_home))
    if javac := shutil.which("javac"):
        folders.append(Path(javac).parent.parent)
    found = dict.fromkeys(jdk for jdk in map(at, folders) if jdk and jdk.release >= 8)
    return tuple(sorted(found, key=lambda jdk: jdk.release))


def of_release(release: int) -> Jdk:
    for jdk in installed():
        if jdk.release == release:
            return jdk
    raise MissingJdk(f"JDK {release} is not installed: run scripts/install-jdk {release}")


def required() -> bool:
    """Whether a missing JDK is a failure rather than a reason to skip."""
    return os.environ.get("JPNS_REQUIRE_JDKS", "") not in ("", "0")


def _named(word: str) -> Jdk:
    if word.isdigit():
        return of_release(int(word))
    if jdk := at(Path(word).expanduser()):
        return jdk
    raise MissingJdk(f"JPNS_JDKS: {word} is neither a release number nor a JDK's folder")


@functools.cache
def selected() -> tuple[Jdk, ...]:
    choice = os.environ.get("JPNS_JDKS", "")
    if choice == "all":
        return installed()
    if choice:
        return tuple(_named(word) for word in choice.split(","))
    present = {jdk.release for jdk in installed()}
    releases = [release for release in TESTED_RELEASES if release in present or required()]
    return tuple(map(of_release, releases)) or installed()


def newest() -> Jdk:
    if not selected():
        raise MissingJdk("no JDK is installed: install default-jdk-headless, or set JAVA_HOME")
    return max(selected(), key=lambda jdk: jdk.release)


def default() -> Jdk:
    return next((jdk for jdk in selected() if jdk.release == PREFERRED_RELEASE), newest())
