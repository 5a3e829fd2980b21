"""Asking `jpns why`, and reading its findings."""

import testkit
from support.dumps import QUICK
from support.locks import SMALL_CORE
from testkit import jpns
from testkit.processes import wait_until

FLAGS = [*SMALL_CORE, "-Djdk.virtualThreadScheduler.parallelism=2"]


def why(target, *arguments):
    watch = ("-d", "0.2") if isinstance(target, testkit.Jvm) else ()
    return jpns.run("why", "-f", "json", *QUICK, *watch, *arguments, target).json()


def summaries(answer):
    """Each finding's kind, severity and threads."""
    return [(finding["kind"], finding["severity"],
             [answer["threads"][index]["name"] for index in finding["threads"]])
            for finding in answer["findings"]]


def numbered(prefix, count, first=1):
    return [f"{prefix}-{number}" for number in range(first, first + count)]


def settled(jvm, count):
    """The first answer with so many findings. Until a hang has formed, there are fewer."""
    return wait_until(lambda: len((answer := why(jvm))["findings"]) >= count and answer,
                      f"{count} findings")
