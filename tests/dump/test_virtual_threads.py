"""Virtual threads, against the JVM's own Thread.dump_to_file."""

import collections
import json
import re

import pytest

from support.dumps import QUICK, assert_complete, without_address
from testkit import cores, jcmd, jpns, profiles, scenarios, wait_until
from testkit.call_check import call_check
from testkit.processes import output_of

pytestmark = pytest.mark.min_jdk(21)

COMMANDS = [f"-XX:CompileCommand={command}"
            for command in ("quiet", "dontinline,*::far*", "exclude,*::slow*")]
C1 = ["-Xbatch", "-XX:TieredStopAtLevel=1"]
C2 = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000"]
NAMED = ("chunks", "parked", "sleeping", "initialising", "holding", "entering", "waiting",
         "scope-owner", "forked", "forked-by-platform", "per-task", "pooled")
REFERENCE_FRAME = re.compile(
    r"(?:[^/()]+/)?(?P<class>.+)\.(?P<method>[^.(]+)\(.*?(?::(?P<line>\d+))?\)")


def carriers(count):
    return [f"-Djdk.virtualThreadScheduler.{name}={count}"
            for name in ("parallelism", "maxPoolSize")]


def start_shapes(launch, jdk, *flags):
    return launch(jdk, "VirtualShapes", 1500, flags=[*COMMANDS, *carriers(8), *flags])


def virtual_threads(dump):
    return [thread for thread in dump["threads"] if thread.get("virtual")]


def at_rest(jvm, *arguments):
    def resting(dump):
        threads = virtual_threads(dump)
        return len(threads) >= 212 and all(each["state"] != "RUNNABLE" for each in threads)

    return jpns.dump_when(jvm, resting, *QUICK, "--virtual", *arguments)


def reference(jvm):
    """From ids to names and stacks, for the threads that are not the kernel's."""
    path = jvm.folder / "threads.json"
    jcmd(jvm, "Thread.dump_to_file", "-overwrite", "-format=json", path)
    containers = json.loads(path.read_text())["threadDump"]["threadContainers"]
    return {int(thread["tid"]): thread for container in containers
            for thread in container["threads"]
            if any("VirtualThread.run(" in line for line in thread["stack"])}


def assert_equals_reference(dump, expected):
    assert {thread["java_id"] for thread in virtual_threads(dump)} == set(expected)
    assert set(NAMED) < {thread["name"] for thread in expected.values()}
    for thread in virtual_threads(dump):
        assert_complete(thread)
        known = expected[thread["java_id"]]
        frames = [REFERENCE_FRAME.fullmatch(line) for line in known["stack"]]
        assert [(without_address(frame["class"]), frame["method"], frame.get("line", 0))
                for frame in jpns.java_frames(thread) if not frame.get("hidden")] == [
            (without_address(frame["class"]), frame["method"], int(frame["line"] or 0))
            for frame in frames], thread["name"]
        assert (thread["name"], thread["state"]) == (known["name"],
                                                     known.get("state", thread["state"]))
        assert jpns.names(thread)[-1] == "jdk.internal.vm.Continuation.enter"


def assert_locals(dump):
    for name in ("parked", "initialising", "holding", "entering", "waiting", "per-task"):
        levels = [{local["name"]: local["value"] for local in frame["locals"]}
                  for frame in jpns.java_frames(jpns.thread(dump, name))
                  if frame["method"] in ("farDescend", "slowDescend")]
        assert [level["depth"] for level in levels] == list("012234556788")[:len(levels)]
        assert {level["label"] for level in levels} == {f'"{name}"'}
        assert {level.get("e", "5") for level in levels} == {"5"}


@pytest.mark.parametrize("flags", [
    ["-XX:+UseG1GC", *C2], ["-XX:+UseSerialGC", *C1], ["-XX:+UseShenandoahGC", *C2],
    ["-XX:+UseZGC", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+ZGenerational", *C2],
], ids=["G1", "Serial", "Shenandoah", "Z"])
def test_every_virtual_thread_before_and_after_collections(jdk, launch, flags):
    jvm = start_shapes(launch, jdk, *flags)
    dumps = [at_rest(jvm, "--locals")]
    for _ in range(2):
        jvm.ask()
        dumps.append(at_rest(jvm, "--locals"))
    expected = reference(jvm)
    for dump in dumps:
        assert_equals_reference(dump, expected)
        assert_locals(dump)
    assert any(frame["kind"] == "compiled" for frame in jpns.thread(dumps[0], "parked")["frames"])


def test_carriers_pins_and_selection(jdk, launch):
    jvm = start_shapes(launch, jdk, *C2)
    at_rest(jvm)
    dump = jpns.dump(jvm, *QUICK)
    pins = {"initialising": "runs a class initialiser"}
    if jdk.release < 24:
        pins |= {"holding": "holds a monitor", "entering": "waits for a monitor",
                 "waiting": "is in Object.wait"}
    assert {thread["name"]: thread.get("pinned") for thread in virtual_threads(dump)} == pins
    for thread in virtual_threads(dump):
        carrier, = (each for each in dump["threads"] if each.get("java_id") == thread["carrier_id"])
        assert (carrier["tid"], carrier["carries_id"]) == (thread["tid"], thread["java_id"])
        assert_complete(carrier)
        assert jpns.names(carrier)[:2] == [f"jdk.internal.vm.Continuation.{method}"
                                           for method in ("enterSpecial", "run")]

    for name in ("initialising", "parked"):
        selected = jpns.dump(jvm, *QUICK, "-t", name)["threads"]
        assert [(thread["name"], thread["virtual"]) for thread in selected] == [(name, True)]
    text = jpns.run(*QUICK, "--virtual", "--group", jvm).stdout
    assert re.search(r'^"initialising" #\d+ tid=\d+ nid=\w+ virtual WAITING .*\n'
                     r'   mounted on "ForkJoinPool-1-worker-\d" #\d+, pinned: runs a class',
                     text, re.M)
    assert re.search(r'^   carries virtual thread "initialising" #\d+$', text, re.M)
    assert re.search(r'^200 threads with this stack:\n"" #\d+ virtual WAITING$', text, re.M)


def test_a_core(jdk, launch):
    jvm = start_shapes(launch, jdk, *cores.SMALL, *cores.LEAVE_FILES_OUT, "-Xss256k", *C2)
    at_rest(jvm)
    dump = jpns.dump(cores.snapshot(jvm), *QUICK, "--virtual", "--locals")
    assert_equals_reference(dump, reference(jvm))
    assert_locals(dump)


def test_a_libjvm_without_symbols(jdk, launch, tmp_path):
    lib = jdk.libjvm.resolve().parent.parent
    home = tmp_path / "jdk"
    (home / "lib" / "server").mkdir(parents=True)
    (home / "conf").symlink_to(lib.parent / "conf")
    for entry in lib.iterdir():
        if entry.name != "server":
            (home / "lib" / entry.name).symlink_to(entry)
    stripped = home / "lib" / "server" / "libjvm.so"
    output_of("objcopy", "--strip-all", "-R", ".gnu_debuglink", jdk.libjvm, stripped)
    jvm = start_shapes(launch, jdk, f"-XXaltjvm={stripped.parent}", *C1)
    dump = at_rest(jvm)
    assert any(frame.get("library") == str(stripped)
               for frame in jpns.thread(dump, "initialising")["frames"])
    assert_equals_reference(dump, reference(jvm))
    stripped.unlink()


def test_untracked_threads_are_said_to_be_missing(default_jdk, launch):
    jvm = start_shapes(launch, default_jdk, "-Djdk.trackAllThreads=false", *C1)
    result = jpns.run(*QUICK, "--virtual", "-f", "json", jvm)
    names = {thread["name"] for thread in virtual_threads(result.json())}
    assert "jdk.trackAllThreads=false" in result.stderr
    assert {"per-task", "forked", "initialising"} < names and "parked" not in names


def fault_in(names, complete):
    """What is wrong with a stack of Hopping. Even an incomplete one must be right so far."""
    path = "".join(f"{name.removeprefix('Hopping.')} " for name in names
                   if name.startswith("Hopping."))
    branch = (r"far(?P<side>Left|Right)Leaf (farShared ){5}far(?P=side) "
              r"|(farShared ){0,5}far(Left|Right) ")
    whole = rf"(farWork )?({branch})?(hop )?lambda\$main\$1 |"
    upper = r"(farWork )?(far\w+Leaf )?(farShared ){0,5}(far(Left|Right) )?(hop )?"
    right = re.fullmatch(whole, path) or not complete and re.fullmatch(upper, path)
    return None if right and not ("Left" in path and "Right" in path) else path


def with_lost_levels(names, frames):
    """Puts back levels of farShared, but only above a frame that is marked as inferred."""
    seams = [index for index, frame in enumerate(frames) if frame.get("approximate")
             and index and names[index - 1] == "Hopping.farShared"]
    if not seams or not any(name.endswith("Leaf") for name in names):
        return names
    lost = ["Hopping.farShared"] * (5 - names.count("Hopping.farShared"))
    return names[:seams[0]] + lost + names[seams[0]:]


def start_hopping(launch, jdk, threads, work, *flags):
    return launch(jdk, "Hopping", threads, work, flags=[*COMMANDS, *carriers(1), *flags])


def stacks_of(profile):
    for stack in profile["stacks"]:
        yield stack, [jpns.frame_name(profile["frames"][index]) for index in stack["frames"]]


@pytest.mark.parametrize("flags", [
    ["-Xint"], C2, [*C2, "-XX:CompileCommand=exclude,Hopping::farRight*"],
], ids=["interpreted", "compiled", "mixed"])
def test_every_instruction_of_freezing_and_thawing(jdk, launch, flags):
    jvm = start_hopping(launch, jdk, 2, 2, "-XX:+UseSerialGC", *flags)
    steps = 10_000 if jpns.sanitized() else 40_000
    profile = jpns.run(jvm, "ForkJoinPool-1-worker-1", steps, timeout=300,
                       program=jpns.PATH.with_name("single-step")).json()
    reasons = collections.Counter()
    for stack, names in stacks_of(profile):
        assert not fault_in(names, stack["complete"]), (stack["pc"], names)
        assert "java.util.concurrent.ForkJoinWorkerThread.run" in names or not stack["complete"]
        top = profile["frames"][stack["frames"][0]]
        if "method" in top and top["class"] != "jdk.internal.vm.Continuation":
            assert stack["complete"], (stack["incomplete_reason"], stack["pc"], names)
        reasons[stack.get("incomplete_reason")] += stack["count"]
    with call_check(jdk, [scenarios.classes("Hopping", jdk)]) as calls:
        assert not calls.judge(profile).examples
    assert sum(count for reason, count in reasons.items()
               if reason and not reason.startswith("virtual thread")) < steps / 1000, reasons
    # One slow freeze and thaw can take half of the steps, so the share depends on where they start.
    assert reasons[None] > steps / 10, reasons


def test_dumps_of_threads_that_keep_yielding(jdk, launch):
    jvm = start_hopping(launch, jdk, 3, 20_000, *C2,
                        "-XX:CompileCommand=exclude,Hopping::farRight*")
    seen = collections.Counter()

    def enough():
        for thread in virtual_threads(jpns.dump(jvm, *QUICK, "--virtual")):
            names = with_lost_levels(jpns.names(thread), thread["frames"])
            assert not fault_in(names, thread["complete"]), names
            seen["tid" in thread] += thread["complete"]
        return min(seen[True], seen[False]) >= 20

    wait_until(enough, "whole stacks of mounted and unmounted threads")


@pytest.mark.parametrize("engine", ["auto", "ptrace"])
def test_samples_of_threads_that_keep_yielding(newest_jdk, launch, engine):
    jvm = start_hopping(launch, newest_jdk, 1, 100_000, *C2,
                        "-XX:CompileCommand=exclude,Hopping::farRight*")
    taken = profiles.gather(jvm, "hopper-0", 300, "-r", 1000, "--engine", engine, *QUICK)
    for stack in taken:
        names = with_lost_levels(stack.names, stack.frames)
        assert not fault_in(names, not stack.incomplete_reason), stack.names
        assert "jdk.internal.vm.Continuation.run" not in stack.names
    assert any("Hopping.hop" in stack.names for stack in taken)
    assert profiles.percent(
        taken, lambda stack: fault_in(stack.names, not stack.incomplete_reason)) < 3


def test_frozen_frames_are_marked_only_if_the_thread_ran_on(jdk, launch):
    jvm = start_hopping(launch, jdk, 1, 2_000_000_000, "-Xint")

    def marked_callers(*options):
        [thread] = virtual_threads(jpns.dump(jvm, *QUICK, *options))
        names = jpns.names(thread)
        if thread["complete"] and names[0] == "Hopping.farWork":
            return [[name for name, frame in zip(names[1:], thread["frames"][1:])
                     if frame.get("approximate")]]
        return None

    assert wait_until(marked_callers, "the thread at work") == [["Hopping.farShared"]]
    assert wait_until(lambda: marked_callers("--freeze"), "the thread at work") == [[]]


def test_listing_while_the_heap_is_collected(newest_jdk, launch):
    jvm = launch(newest_jdk, "Parked", 3000, flags=["-XX:+UseSerialGC", "-Xmn24m"])
    jvm.ask()
    for _ in range(3):
        threads = virtual_threads(jpns.dump(jvm, *QUICK, "--virtual", "--group"))
        assert sorted(thread["name"] for thread in threads) == sorted(
            f"parked-{number}" for number in range(3000))
        assert all(thread["complete"] for thread in threads if thread["state"] == "WAITING")
