"""Go's own reader of pprof files."""

import shutil

from support.needs import need
from testkit.paths import CACHE
from testkit.processes import output_of


def pprof(*arguments):
    go = shutil.which("go", path=CACHE / "tools" / "go" / "bin") or shutil.which("go")
    return output_of(need(go, "go"), "tool", "pprof", *arguments)
