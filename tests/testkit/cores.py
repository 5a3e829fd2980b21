"""Small cores of scenarios, from the kernel or from gcore."""

import contextlib
import resource
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .jdks import Jdk
from .jvm import Jvm, launch
from .processes import TIMEOUT
from .references import gcore

SMALL = (
    "-Xmx16m", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=8m", "-XX:-TieredCompilation",
    "-XX:CompressedClassSpaceSize=8m", "-XX:CICompilerCount=1", "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions", "-XX:+IgnoreUnrecognizedVMOptions",
)
LEAVE_FILES_OUT = ("-XX:-DumpPrivateMappingsInCore", "-XX:-DumpSharedMappingsInCore",
                   "-XX:ArchiveRelocationMode=0")
"""Makes any JDK's core like JDK 8's: without the files' unchanged pages, and 150 MB smaller."""


class NoKernelCores(Exception):
    pass


def _check_kernel() -> None:
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if not pattern or pattern[0] in "|@" or "/" in pattern:
        raise NoKernelCores(f"kernel.core_pattern is {pattern!r}, so cores are written elsewhere")
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        raise NoKernelCores("the hard limit on the size of cores is not unlimited")


def _is_core(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(18)
    return header[:4] == b"\x7fELF" and header[16:] == b"\4\0"


@contextlib.contextmanager
def doomed(jdk: Jdk, scenario: str, *arguments: object, flags: Sequence[str] = (),
           limit: object = "unlimited", **options: Any) -> Iterator[Jvm]:
    """Starts a scenario of which the kernel will write a core, of at most `limit` bytes."""
    _check_kernel()
    options.setdefault("ready", False)
    with launch(jdk, scenario, *arguments, flags=[*SMALL, *flags],
                prefix=["prlimit", f"--core={limit}"], **options) as jvm:
        yield jvm


def remains(jvm: Jvm) -> Path:
    """Waits for a doomed JVM to die, and gives its core. The core is removed with the Jvm."""
    jvm.process.wait(TIMEOUT)
    for path in jvm.folder.iterdir():
        if path.is_file() and _is_core(path):
            return path
    status = jvm.process.returncode
    ending = signal.Signals(-status).name if status < 0 else f"status {status}"
    raise RuntimeError(f"the JVM ended with {ending} and left no core\n{jvm.stderr}")


@contextlib.contextmanager
def crash(jdk: Jdk, scenario: str, *arguments: object, **options: Any) -> Iterator[Path]:
    """The kernel's core of a scenario that dies. The hs_err file lies beside it."""
    with doomed(jdk, scenario, *arguments, **options) as jvm:
        yield remains(jvm)


def snapshot(jvm: Jvm) -> Path:
    """gcore's core of a running JVM, which is removed with it."""
    return gcore(jvm, jvm.folder / "core")
