"""A JVM that is stuck at a safepoint, or on the way to one, says so and says why."""

import contextlib
import re
from pathlib import Path

import pytest

import testkit
from support.dumps import QUICK
from support.locks import SMALL_CORE
from testkit import cores, jpns, proc
from testkit.stripped import stripped_libjvm

FLAGS = [*SMALL_CORE, "-Xbatch", "-XX:GuaranteedSafepointInterval=0", "-XX:-UseBiasedLocking"]
COLLECTION = "operation (GenCollectFull|SerialGCCollect)"


@contextlib.contextmanager
def stalled(jdk, how, *flags):
    """The JVM, and the first dump with a finding. Before the stall there must be none."""
    with testkit.launch(jdk, "Stalls", how, flags=[*FLAGS, *flags]) as jvm:
        before = jpns.dump_when(jvm, lambda dump: how == "inside" or any(
            frame["method"] == "grind" and frame["kind"] == "compiled"
            for frame in jpns.java_frames(jpns.thread(dump, "culprit"))), *QUICK)
        assert before["findings"] == []
        assert jvm.ask() == "ok"
        yield jvm, jpns.dump_when(jvm, lambda dump: dump["findings"], *QUICK, "-t", "Finalizer")


def assert_finding(dump, name, pattern, confirmed=True):
    finding, = dump["findings"]
    assert (finding["kind"], finding["confirmed"]) == ("safepoint", confirmed)
    assert [dump["threads"][index]["name"] for index in finding["threads"]] == [name]
    assert re.search(pattern, finding["text"]), finding["text"]
    assert ("at least 500 ms" in finding["text"]) == confirmed
    return finding["text"]


def test_a_thread_that_does_not_arrive(jdk):
    with stalled(jdk, "gc") as (jvm, dump):
        proc.stop(jvm.pid)
        text = assert_finding(dump, "culprit", f"waiting for 1 thread to reach .* {COLLECTION}")
        assert re.search(r"at NoSafepoint\.grind\(NoSafepoint\.java:\d+\)", text)
        assert re.search(r'"main" #\d+ asked for the operation', text)
        assert "NoSafepoint.grind" in jpns.names(jpns.thread(dump, "culprit"))
        assert "java.lang.System.gc" in jpns.names(jpns.thread(dump, "main"))

        assert_finding(jpns.dump(jvm, *QUICK), "culprit", "The process is stopped", confirmed=False)
        assert_finding(jpns.dump(cores.snapshot(jvm), *QUICK), "culprit", COLLECTION,
                       confirmed=False)


def test_inside_a_safepoint(jdk):
    with stalled(jdk, "inside") as (_, dump):
        assert_finding(dump, "VM Thread", "is inside a safepoint.* operation HeapIterateOperation")
        assert "stay_at_object" in jpns.names(jpns.thread(dump, "VM Thread"))


def test_freeze_and_other_formats_and_no_event_log(default_jdk):
    with stalled(default_jdk, "inside", "-XX:-LogEvents") as (jvm, _):
        assert_finding(jpns.dump(jvm, *QUICK, "--freeze"), "VM Thread", "HeapIterateOperation")
        first = jpns.run(*QUICK, jvm).stdout.split("\n\n")[1]
        assert first.startswith("Safepoint: the VM is inside a safepoint")
        assert "\nSafepoint: the VM is inside" in jpns.run(*QUICK, "-f", "jstack", jvm).stdout


@pytest.mark.min_jdk(25)
def test_a_handshake_that_gets_no_answer(jdk):
    with stalled(jdk, "trace") as (_, dump):
        assert_finding(dump, "culprit", "waiting for 1 thread to stop for a handshake")


@pytest.fixture(scope="module")
def stripped(jdk, tmp_path_factory):
    return stripped_libjvm(jdk, tmp_path_factory.mktemp("stripped"))


@pytest.mark.parametrize("how, name, pattern", [
    ("gc", "culprit", f"waiting for 1 thread to reach .* {COLLECTION}"),
    ("inside", "VM Thread", "is inside a safepoint.* operation HeapIterateOperation"),
])
def test_libjvm_without_symbols(jdk, stripped, how, name, pattern):
    with stalled(jdk, how, f"-XXaltjvm={stripped.parent}") as (jvm, _):
        assert str(stripped) in Path(f"/proc/{jvm}/maps").read_text()
        assert_finding(jpns.dump(jvm, *QUICK), name, pattern)
