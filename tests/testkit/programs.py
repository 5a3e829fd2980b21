"""Real programs to sample, each from a cold start: javac, H2, and SQLite through JNI."""

import contextlib
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import scenarios
from .jdks import Jdk
from .jvm import Jvm, launch

DEBIAN_JARS = Path("/usr/share/java")


class MissingProgram(Exception):
    pass


@dataclass(frozen=True)
class Running:
    jvm: Jvm
    thread: str
    """The one that does the work."""
    jars: tuple[Path, ...] = ()


Program = Callable[[Jdk], contextlib.AbstractContextManager[Running]]


@contextlib.contextmanager
def javac(jdk: Jdk) -> Iterator[Running]:
    """Compiles the sources of java.util, from the JDK's own src.zip. Needs JDK 9 or later."""
    archive = jdk.home / "lib" / "src.zip"
    if not archive.exists():
        raise MissingProgram(f"{archive} is missing")
    with tempfile.TemporaryDirectory(prefix="jpns-javac-") as name:
        folder = Path(name)
        with zipfile.ZipFile(archive) as sources:
            wanted = [each for each in sources.namelist()
                      if Path(each).match("java.base/java/util/*.java")]
            sources.extractall(folder, wanted)
        arguments = ["--patch-module", f"java.base={folder}/java.base", "-d", folder / "classes",
                     "-nowarn", *(folder / each for each in wanted)]
        with launch(jdk, "CompileLoop", *arguments, small=False) as jvm:
            yield Running(jvm, "javac")


@contextlib.contextmanager
def _database(jdk: Jdk, jar: Path, package: str, url: str,
              flags: Sequence[str] = ()) -> Iterator[Running]:
    if not jar.exists():
        raise MissingProgram(f"{jar} is missing: install {package}")
    class_path = f"{scenarios.classes('SqlLoop', jdk)}:{jar}"
    with launch(jdk, "SqlLoop", url, flags=["-cp", class_path, *flags], small=False) as jvm:
        yield Running(jvm, "sql", (jar,))


def h2(jdk: Jdk) -> contextlib.AbstractContextManager[Running]:
    return _database(jdk, DEBIAN_JARS / "h2.jar", "libh2-java", "jdbc:h2:mem:")


def sqlite(jdk: Jdk) -> contextlib.AbstractContextManager[Running]:
    libraries = ":".join(map(str, Path("/usr/lib").glob("*/jni")))
    return _database(jdk, DEBIAN_JARS / "sqlite-jdbc.jar", "libxerial-sqlite-jdbc-java",
                     "jdbc:sqlite::memory:", [f"-Djava.library.path={libraries}"])


PROGRAMS: dict[str, Program] = {"javac": javac, "H2": h2, "SQLite through JNI": sqlite}
