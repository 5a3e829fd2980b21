"""Virtual threads, against the JVM's own Thread.dump_to_file."""

import collections
import json
import re

import pytest

from support.dumps import QUICK, assert_complete, without_address
from support.needs import need_perf_events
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
    assert sum(count for reason, count in reasons.items() if reason) < steps / 100, reasons


def test_dumps_of_threads_that_keep_yielding(jdk, launch):
    jvm = start_hopping(launch, jdk, 3, 20_000, *C2,
                        "-XX:CompileCommand=exclude,Hopping::farRight*")
    seen = collections.Counter()

    def enough():
        for thread in virtual_threads(jpns.dump(jvm, *QUICK, "--virtual")):
            names = jpns.names(thread)
            assert not fault_in(names, thread["complete"]), names
            seen["tid" in thread] += thread["complete"]
        return min(seen[True], seen[False]) >= 20

    wait_until(enough, "whole stacks of mounted and unmounted threads")


def assert_right(hopper):
    for stack in hopper:
        assert not fault_in(stack.names, not stack.incomplete_reason), stack.names
        assert "jdk.internal.vm.Continuation.run" not in stack.names


@pytest.mark.parametrize("work", [20, 100_000])
def test_samples_of_threads_that_keep_yielding(newest_jdk, launch, work):
    jvm = start_hopping(launch, newest_jdk, 1, work, *C2,
                        "-XX:CompileCommand=exclude,Hopping::farRight*")
    # A run begins with perf events, and needs some late samples to see that it must stop.
    for options in (["-d", "5s"], ["-d", "2s", "--engine", "ptrace"], ["-d", "2s", "-m", "wall"]):
        taken = profiles.gather(jvm, "hopper-0", 500, "-r", 1000, *options, *QUICK)
        assert_right(taken)
        assert any("Hopping.hop" in stack.names for stack in taken)
        assert profiles.percent(taken, lambda stack: stack.incomplete_reason) < 10, options


@pytest.mark.parametrize("options", [["--engine", "perf"], ["--never-stop"]], ids=" ".join)
def test_samples_that_may_stop_nothing_are_right_so_far(newest_jdk, launch, options):
    need_perf_events()
    jvm = start_hopping(launch, newest_jdk, 1, 100_000, *C2,
                        "-XX:CompileCommand=exclude,Hopping::farRight*")
    assert_right(profiles.gather(jvm, "hopper-0", 300, "-r", 1000, *options, *QUICK))
    assert profiles.sample(jvm, "-d", "300ms", *options, *QUICK)["longest_pause_us"] == 0


def test_frozen_frames_are_marked_only_if_they_were_read_later(jdk, launch):
    need_perf_events()
    jvm = start_hopping(launch, jdk, 1, 2_000_000_000, "-Xint")

    def marked(frames):
        return [jpns.frame_name(frame) for frame in frames[1:] if frame.get("approximate")]

    def at_work(dump):
        return [jpns.names(thread)[:1] for thread in virtual_threads(dump)] == [["Hopping.farWork"]]

    [thread] = virtual_threads(jpns.dump_when(jvm, at_work, *QUICK))
    assert thread["complete"] and marked(thread["frames"]) == []
    result = jpns.run("sample", "-d", "300ms", "-f", "json", "-o", "-", *QUICK, jvm)
    taken = [stack for stack in profiles.stacks(result.json(), "hopper-0")
             if stack.names[0] == "Hopping.farWork"]
    assert {(stack.incomplete_reason, *marked(stack.frames)) for stack in taken} == {
        (None, "Hopping.farShared")}
    assert "no thread was stopped" in result.stderr


def assert_one_round(thread):
    """RestlessVirtual's frames say how many of them there are, and which round they belong to."""
    levels = [{local["name"]: int(local["value"]) for local in frame["locals"]
               if local["value"].isdigit()}
              for frame in jpns.java_frames(thread) if frame["method"] == "descend"]
    rounds = {level[name] / factor for level in levels
              for name, factor in (("round", 1), ("twice", 2)) if name in level}
    innermost = {level["depth"] - index for index, level in enumerate(levels) if "depth" in level}
    assert len(rounds) <= 1 and len(innermost) <= 1, levels
    if thread["complete"] and "tid" not in thread:
        assert innermost == {0} and len(levels) == rounds.pop() % 7 + 1, levels
    elif thread["complete"] and rounds and innermost:
        assert len(levels) + innermost.pop() == rounds.pop() % 7 + 1, levels


@pytest.mark.parametrize("flags", [
    ["-XX:+UseG1GC"], ["-XX:+UseZGC", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+ZGenerational"],
], ids=["G1", "Z"])
def test_restless_threads_are_all_there_and_each_from_one_round(jdk, launch, flags):
    jvm = launch(jdk, "RestlessVirtual", flags=["-Xmx128m", *flags])
    seen = []
    for _ in range(10):
        result = jpns.run(*QUICK, "--virtual", "--locals", "-f", "json", jvm)
        threads = virtual_threads(result.json())
        assert (len({thread["java_id"] for thread in threads if thread.get("java_id")}) == 30
                or "may be missing" in result.stderr)
        seen += threads
    for thread in seen:
        assert_one_round(thread)
    assert sum(thread["complete"] for thread in seen) >= 0.9 * 10 * 30


def test_a_dump_says_once_that_it_leaves_unmounted_threads_out(jdk, launch):
    notice = "unmounted virtual threads are not shown"
    jvm = start_shapes(launch, jdk, *C1)
    at_rest(jvm)
    assert jpns.run(*QUICK, jvm).stderr.count(notice) == 1
    for options in (["--virtual"], ["-t", "main"]):
        assert notice not in jpns.run(*QUICK, *options, jvm).stderr
    mounted_only = start_hopping(launch, jdk, 1, 2_000_000_000, "-Xint")
    jpns.dump_when(mounted_only, lambda dump: any(
        "Hopping.farWork" in jpns.names(thread) for thread in virtual_threads(dump)), *QUICK)
    assert notice not in jpns.run(*QUICK, mounted_only).stderr


def test_listing_while_the_heap_is_collected(newest_jdk, launch):
    jvm = launch(newest_jdk, "Parked", 3000, flags=["-XX:+UseSerialGC", "-Xmn24m"])
    jvm.ask()
    for _ in range(3):
        threads = virtual_threads(jpns.dump(jvm, *QUICK, "--virtual", "--group"))
        assert sorted(thread["name"] for thread in threads) == sorted(
            f"parked-{number}" for number in range(3000))
        assert all(thread["complete"] for thread in threads if thread["state"] == "WAITING")
