"""What a test needs of the machine. jpns is never asked, or a bug could switch off its own test."""

import ctypes.util
import importlib
import shutil
import subprocess

import pytest

from testkit import jdks, jpns, scenarios
from testkit.processes import output_of


def skip_or_fail(reason):
    """CI has everything, so there it is a failure."""
    (pytest.fail if jdks.required() else pytest.skip)(str(reason))


def need(found, what):
    return found or skip_or_fail(f"{what} is missing")


def need_tool(name):
    return need(shutil.which(name), name)


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return skip_or_fail(f"Python's {name} is missing")


def need_perf_events(prefix=()):
    probe = subprocess.run([*prefix, scenarios.program("perf_probe")], capture_output=True,
                           text=True)
    if probe.returncode:
        skip_or_fail(probe.stderr)


def need_dynamic_build():
    if "INTERP" not in output_of("readelf", "--program-headers", jpns.PATH):
        skip_or_fail("a static build can load no library")


def need_capstone():
    need_dynamic_build()
    header = subprocess.run(["cc", "-E", "-"], input=b"#include <capstone/capstone.h>\n",
                            capture_output=True)
    need(header.returncode == 0 and ctypes.util.find_library("capstone"), "Capstone")
