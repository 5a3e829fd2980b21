"""While a collector moves objects, a dump says what is true, or that it does not know."""

import contextlib
import os
import signal

import pytest

import testkit
from support.needs import need_tool
from testkit import cores, jpns, proc, truth
from testkit.processes import wait_until
from testkit.stripped import stripped_libjvm

BALLAST = 600_000
FLAGS = ("-Xmx128m", "-XX:MarkSweepDeadRatio=0", "-XX:ReservedCodeCacheSize=8m",
         "-XX:CompressedClassSpaceSize=8m", "-XX:-TieredCompilation")
FAST = ("--debuginfo", "none")
OWNER_OF_702 = "link-701-of-the-queue"


def links(dump):
    return {thread["tid"]: thread for thread in dump["threads"]
            if "LongGc$Link.run" in jpns.names(thread)}


def facts(dump, thread):
    """All that is said of a link, but for addresses."""
    wait = thread.get("waiting_for", {})
    said = {key: thread.get(key) for key in ("name", "java_id", "state")}
    said |= {key: wait.get(key) for key in ("kind", "class", "timed")}
    said["owner"] = dump["threads"][wait["owner"]]["tid"] if "owner" in wait else None
    for number, frame in enumerate(jpns.java_frames(thread)):
        said[number] = (frame["class"], frame["method"], frame.get("bci"))
        said[number, "module"] = frame.get("module")
        for lock in frame.get("locks", ()):
            said[number, "lock"] = lock.get("class")
        for local in frame.get("locals", ()):
            if "unavailable" not in local and "type" in local:  # or else it is a raw word
                said[number, local["name"]] = local["value"].partition("@")[0]
    return {key: value for key, value in said.items() if value is not None}


def check(dump, at_rest):
    assert not [finding for finding in dump["findings"] if finding["kind"] == "deadlock"]
    assert links(dump).keys() == links(at_rest).keys()
    for tid, thread in links(dump).items():
        said, true = facts(dump, thread), facts(at_rest, links(at_rest)[tid])
        assert thread["complete"]
        if thread.get("heap_unknown"):
            assert dump["heap_unknown"]["reason"] and not {"state", "java_id"} & said.keys()
            said.pop("name", None)
        else:
            assert said.keys() >= true.keys() & {"name", "java_id", "state", "kind", "class"}
        assert said == {key: true.get(key) for key in said}


@contextlib.contextmanager
def stopped_in_a_pause(jvm):
    """The VM thread's stack is the witness, which does not depend on the guard."""
    def catch():
        proc.stop(jvm.pid)
        stacks = jpns.run("dump", "--debuginfo", "none", "--never-stop", jvm).stdout
        if any(word in stacks for word in ("MarkSweep::", "SerialFullGC::", "invoke_no_policy",
                                           "G1FullCollector::collect")):
            return True
        os.kill(jvm.pid, signal.SIGCONT)
        return False

    wait_until(catch, "a moment inside a full collection")
    try:
        yield
    finally:
        os.kill(jvm.pid, signal.SIGCONT)


@pytest.fixture(scope="module", params=[("Serial", 8), ("Parallel", 21), ("G1", 25)],
                ids=lambda pair: f"{pair[0]}-jdk{pair[1]}")
def collecting(request, jdk_of):
    """A JVM that does nothing but collect, and its dump from before it began."""
    collector, release = request.param
    with testkit.launch(jdk_of(release), "LongGc", BALLAST,
                        flags=[*FLAGS, f"-XX:+Use{collector}GC"]) as jvm:
        at_rest = jpns.dump(jvm, *FAST, "--locals")
        assert len(links(at_rest)) == 30 and "heap_unknown" not in at_rest
        jvm.ask()
        yield jvm, at_rest


def test_dumps_between_collections(collecting):
    jvm, at_rest = collecting
    for options in [(), (), (), ("--freeze",)]:
        check(jpns.dump(jvm, *FAST, "--locals", *options), at_rest)
    jpns.dump_when(jvm, lambda dump: jpns.thread(dump, "link-702-of-the-queue")["waiting_for"]
                   ["owner_name"] == OWNER_OF_702, *FAST)


def test_a_pause_that_does_not_end(collecting):
    jvm, at_rest = collecting
    need_tool("gcore")
    with stopped_in_a_pause(jvm):
        live = jpns.dump(jvm, *FAST, "--locals")
        core = cores.snapshot(jvm)
    for dump in (live, jpns.dump(core, *FAST, "--locals")):
        check(dump, at_rest)
        assert dump["heap_unknown"]["reason"] == "a collection was under way"
        assert all(thread["heap_unknown"] for thread in links(dump).values())
        waits = [each["waiting_for"] for each in links(dump).values() if "waiting_for" in each]
        assert len(waits) == 10 and all(wait["monitor"] for wait in waits)
        # With lock stacks, a monitor does not know its owner.
        assert jvm.jdk.release > 21 or all("owner" in wait for wait in waits)
    text = jpns.run("dump", *FAST, core).stdout
    assert text.count("The Java heap was not read for") == 1
    assert text.count("(heap not read)") == live["heap_unknown"]["threads"]
    assert "The Java heap was not read" in jpns.run("dump", *FAST, "-f", "jstack", core).stderr
    assert "because a collection was under way" in jpns.run(
        "repl", *FAST, "-c", "print LongGc.SPARE", core, status=1).stderr.splitlines()[-1]


@pytest.mark.parametrize("collecting", [("Parallel", 21)], indirect=True, ids=["Parallel-jdk21"])
def test_the_kernels_names_stand_in(collecting):
    jvm, _ = collecting
    with stopped_in_a_pause(jvm):
        dump = jpns.dump(jvm, *FAST, "-t", "link-702-of-the-queue")
        missing = jpns.run("dump", *FAST, "-t", "absent", jvm, status=None)
    assert jpns.thread(dump, "link-702-of-the")["waiting_for"]["owner_name"] == OWNER_OF_702[:15]
    assert "because a collection was under way" in missing.stdout + missing.stderr


def test_a_profile_has_no_name_from_a_moved_heap(collecting):
    jvm, at_rest = collecting
    profile = jpns.run("sample", "-m", "wall", "-d", "300ms", "-r", "20", "-f", "json", "-o", "-",
                       "--threads", *FAST, jvm).json()
    true = {tid: thread["name"] for tid, thread in links(at_rest).items()}
    named = [(stack["thread"], true[stack["tid"]]) for stack in profile["stacks"]
             if stack.get("tid") in true]
    assert named and all(said in (name, name[:15], "java") for said, name in named)


@pytest.mark.parametrize(("collector", "release"), [
    ("G1", 21), ("CMS", 8), ("Shenandoah", 17), ("ZGC", 17), ("ZGC", 25)])
def test_self_checking_threads(jdk_of, collector, release):
    checked, faults = truth.run_dumps(jdk_of(release), collector, 2 * len(truth.OPTIONS))
    assert not faults
    assert all(checked[kind] for kind in ("names", "frames", "locals", "owners", "findings"))


def test_shenandoah_without_the_count_of_safepoints(jdk_of, tmp_path):
    stripped = stripped_libjvm(jdk_of(17), tmp_path)
    checked, faults = truth.run_dumps(jdk_of(17), "Shenandoah", 2 * len(truth.OPTIONS),
                                      f"-XXaltjvm={stripped.parent}")
    assert not faults and checked["names"]
