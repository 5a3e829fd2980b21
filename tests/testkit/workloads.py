"""The Workloads scenario, which is busy only inside a block."""

import contextlib
from collections.abc import Iterator

from .jvm import Jvm


@contextlib.contextmanager
def running(jvm: Jvm, *workloads: str) -> Iterator[None]:
    try:
        for workload in workloads:
            assert jvm.ask(f"start {workload}") == "ok"
        yield
    finally:
        if jvm.process.poll() is None:
            jvm.ask("stop")
