"""A JDK as some vendors ship it, without libjvm's symbol table."""

import os
import shutil
from pathlib import Path

from .jdks import Jdk
from .processes import output_of


def stripped_libjvm(jdk: Jdk, folder: Path) -> Path:
    """A copy for -XXaltjvm. libjvm finds the JDK by its own path, so links stand around it."""
    home = next(up for up in jdk.libjvm.resolve().parents if up.name == "lib").parent
    copy = folder / "jdk"
    shutil.copytree(home, copy, copy_function=os.symlink, ignore_dangling_symlinks=True,
                    ignore=shutil.ignore_patterns("libjvm.so", "legal", "man", "jmods"))
    stripped = copy / jdk.libjvm.resolve().relative_to(home)
    output_of("objcopy", "--strip-all", "-R", ".gnu_debuglink", jdk.libjvm, stripped)
    return stripped
