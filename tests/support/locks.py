"""What the tests of locks, deadlocks and jstack's format share."""

import re

import pytest

from support.dumps import QUICK
from testkit import cores, jpns
from testkit.paths import SCENARIOS

UNLOCK = "-XX:+UnlockExperimentalVMOptions"
SMALL_CORE = [*cores.SMALL, *cores.LEAVE_FILES_OUT]


def case(name, *flags, since=8, until=99):
    return pytest.param(flags, id=name,
                        marks=[pytest.mark.min_jdk(since), pytest.mark.max_jdk(until)])


def line_of(scenario, text):
    source = next(SCENARIOS.rglob(f"{scenario}.java")).read_text().splitlines()
    number, = (number for number, line in enumerate(source, 1) if text in line)
    return number


def cycles(dump):
    """The names in each deadlock, after checking that each thread waits for the next."""
    found = [each["threads"] for each in dump["findings"] if each["kind"] == "deadlock"]
    for cycle in found:
        owners = [dump["threads"][index]["waiting_for"]["owner"] for index in cycle]
        assert owners == [*cycle[1:], cycle[0]]
    return sorted(sorted(dump["threads"][index]["name"] for index in cycle) for cycle in found)


def dump_once_waiting(jvm, names, *arguments):
    """The first dump in which these threads wait for some other."""
    return jpns.dump_when(jvm, lambda dump: all(
        "owner_java_id" in jpns.thread(dump, name)["waiting_for"] for name in names),
        *QUICK, *arguments)


def jstack_threads(text):
    """For each name, the header and the lines below it."""
    # Before JDK 21, jstack forgets the newline after a lock whose object was never allocated.
    text = text.replace(")\tat ", ")\n\tat ")
    blocks = re.split(r'\n(?=")', text.split("\nFound one Java-level")[0])[1:]
    threads = {}
    for block in blocks:
        header, *lines = block.split("\n")
        threads[header.split('"')[1]] = header, [line for line in lines if line]
    return threads
