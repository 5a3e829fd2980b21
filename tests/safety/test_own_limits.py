"""Limits on jpns itself: each gives the answer, or names the limit and nothing else."""

import re

import pytest

import testkit
from support.locks import SMALL_CORE
from testkit import isolation, jpns

pytestmark = pytest.mark.plain_only

BRIEFLY = ("-m", "wall", "-d", "100ms", "-o", "-")
COMMANDS = [("dump",), ("dump", "--freeze", "--locals"), ("repl",), ("sample", *BRIEFLY)]
HARMLESS = "samples in|mode at|Falling back|approximate|skipped the large|keeps no counters"


@pytest.fixture(scope="module")
def runs(default_jdk):
    """The command lines to try, on a JVM and on its core."""
    with testkit.launch(default_jdk, "Sandwich", "block", flags=SMALL_CORE) as jvm:
        yield [*((*command, jvm) for command in COMMANDS),
               ("dump", testkit.gcore(jvm, jvm.folder / "core"))]


def run_limited(arguments, *limits, prefix=()):
    return jpns.run(*arguments, prefix=[*prefix, "prlimit", *limits], status=None,
                    input="thread sandwich\nbt\n")


def has_answered(result):
    """On a loaded machine, so short a profile may count all its samples as lost."""
    return "callback" in result.stdout or re.search(r" samples in .* [1-9]\d* lost", result.stderr)


def check_limit(runs, option, values, cause):
    statuses = set()
    for value in values:
        for arguments in runs:
            result = run_limited(arguments, f"{option}={value}")
            assert result.status in (0, 1), (value, arguments, result.stderr)
            statuses.add(result.status)
            assert [line for line in result.stderr.splitlines()
                    if not re.search(f"{cause}|{HARMLESS}", line)] == []
            if result.status:
                assert re.search(cause, result.stderr), (value, arguments)
            else:
                assert has_answered(result), (value, arguments, result.stderr)
            assert "missing JDK" not in result.stdout
    assert statuses == {0, 1}


def test_few_descriptors(runs):
    check_limit(runs, "--nofile", (4, 7, 10, 15, 16, 18, 24), "ulimit -n|Too many open files")


def test_a_soft_limit_on_descriptors_is_raised(runs):
    assert run_limited(runs[0], "--nofile=8:200").stdout.count("Sandwich.callback") == 1


def test_little_memory(runs):
    check_limit(runs, "--as", [size << 20 for size in (12, 20, 28, 40, 64, 128)],
                "ulimit -v|Cannot allocate memory")


def test_small_stack(runs):
    for arguments in runs:
        result = run_limited(arguments, f"--stack={128 << 10}")
        assert result.status == 0 and has_answered(result), arguments


@pytest.mark.skipif(not isolation.available(), reason="needs root")
def test_no_more_processes(runs):
    """Root is exempt by its real user id or by either of two capabilities."""
    # The limit comes last: under it, a change to a user who has processes makes exec fail.
    user = ("setpriv", "--ruid=65534", "--bounding-set=-sys_admin,-sys_resource")
    results = [run_limited(arguments, "--nproc=0", prefix=user) for arguments in runs]
    assert [result.status for result in results] == [0, 1, 0, 0, 0]
    assert "ulimit -u" in results[1].stderr
