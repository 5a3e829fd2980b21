"""What the tests and the benchmarks share: JDKs, scenarios, JVMs, and ways to run jpns."""

from . import jpns, scenarios
from .jdks import Jdk
from .jvm import Jvm, launch
from .paths import ROOT
from .processes import spawn, wait_until
from .references import gcore, jcmd, jstack, parse_jstack

__all__ = [
    "ROOT", "Jdk", "Jvm", "gcore", "jcmd", "jpns", "jstack", "launch", "parse_jstack",
    "scenarios", "spawn", "wait_until",
]
