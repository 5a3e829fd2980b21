"""What each thread holds and waits for, in every locking mode and under every collector."""

import itertools
import re

import pytest

import testkit
from support.dumps import QUICK
from support.locks import SMALL_CORE, UNLOCK, case, dump_once_waiting, jstack_threads
from testkit import cores, jcmd, jpns

COMPILED = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=500"]
ROUNDS = 2000
LOCK = "ReentrantLock$NonfairSync"

# The method and the class of each monitor that a thread holds, innermost first.
HELD = {
    "nested": [("ofClass", "Locks.class"), ("method", "Inner"), ("nest", "Outer")],
    "entering-block": [("both", "Guard")],
    "entering-method": [("nest", "Outer")],
    "entering-class": [],
    "recursive": [("both", "Uncontended"), ("both", "Uncontended")],
    "waiter": [("both", "Guard")],
    "relocker": [("both", "Guard")],
    "notifier": [("both", "Relocked"), ("both", "Guard")],
    "native": [("use", "Device")],
    "entering-native": [],
    "static-native": [("useAll", "Device.class")],
    "behind-jni": [("both", "Guard")],
}
# The kind of wait, the class of its object, and the owner.
WAITS = {
    "entering-block": ("monitor", "Outer", "nested"),
    "entering-method": ("monitor", "Inner", "nested"),
    "entering-class": ("monitor", "Locks.class", "nested"),
    "waiter": ("notification", "Mailbox", None),
    "relocker": ("monitor", "Relocked", "notifier"),
    "entering-native": ("monitor", "Device", "native"),
    "behind-jni": ("monitor", "Foreign", "jni"),
    "awaiting": ("condition", "AbstractQueuedSynchronizer$ConditionObject", "owner"),
    "contender": ("lock", LOCK, "owner"),
    "impatient": ("lock", LOCK, "owner"),
    "behind-writer": ("lock", "ReentrantReadWriteLock$NonfairSync", "writer"),
    "behind-reader": ("lock", "ReentrantReadWriteLock$FairSync", "reader"),
    "behind-careless": ("lock", "ReentrantLock$FairSync", "careless"),
    "latched": ("park", "CountDownLatch$Sync", None),
    "joiner": ("join", "Thread", "contender"),
}
WITHOUT_FRAME = {
    "jni": [("monitor", "Foreign")],
    "owner": [("lock", LOCK)],
    "writer": [("lock", "ReentrantReadWriteLock$NonfairSync")],
    "reader": [("lock", "ReentrantReadWriteLock$FairSync")],
}
NAMES = {*HELD, *WAITS, *WITHOUT_FRAME}


def class_of(lock):
    name = lock.get("mirror_of", lock.get("class", "?")).rpartition(".")[2].removeprefix("Locks$")
    return name + ".class" if "mirror_of" in lock else name


def frame_locks(thread):
    return [(frame, lock) for frame in thread["frames"] for lock in frame.get("locks", ())]


def held(thread):
    return [(frame["method"], class_of(lock)) for frame, lock in frame_locks(thread)]


def wait_of(thread):
    wait = thread.get("waiting_for")
    return wait and (wait["kind"], class_of(wait), wait.get("owner_name"))


def settled(jvm):
    """A thread's state changes a moment before it is asleep, and a collector may be at work."""
    def is_asleep(thread):
        return thread["vm_state"] in ("_thread_blocked", "_thread_in_native")

    return jpns.dump_when(jvm, lambda dump: "addresses_differ" not in dump and all(
        is_asleep(jpns.thread(dump, name)) for name in NAMES), *QUICK)


def assert_locks_are_right(dump):
    threads = {name: jpns.thread(dump, name) for name in NAMES}
    assert dump["findings"] == []
    assert {name: wait_of(thread) for name, thread in threads.items()} == {
        name: WAITS.get(name) for name in NAMES}
    assert {name: held(thread) for name, thread in threads.items()} == {
        name: HELD.get(name, []) for name in NAMES}
    assert {name: [(lock["kind"], class_of(lock)) for lock in thread["locks"]]
            for name, thread in threads.items() if "locks" in thread} == WITHOUT_FRAME

    waits = {name: threads[name]["waiting_for"] for name in WAITS}
    for key, name in (("timed", "impatient"), ("reentering", "relocker"),
                      ("shared", "behind-reader"), ("owner_ended", "behind-careless")):
        assert [each for each in waits if waits[each].get(key)] == [name]
    for wait in waits.values():
        if wait["kind"] in ("monitor", "lock") and not wait.get("owner_ended"):
            owner = dump["threads"][wait["owner"]]
            assert (owner["name"], owner["java_id"]) == (wait["owner_name"], wait["owner_java_id"])
            locks = [*owner.get("locks", ()), *(lock for _, lock in frame_locks(owner))]
            assert wait["address"] in [lock["address"] for lock in locks]


@pytest.fixture(scope="module")
def compiled(jdk):
    with testkit.launch(jdk, "Locks", ROUNDS, flags=[*SMALL_CORE, *COMPILED]) as jvm:
        settled(jvm)
        yield jvm


def test_compiled_and_inlined_frames(compiled):
    dump = jpns.dump(compiled, *QUICK)
    assert_locks_are_right(dump)
    frames = [frame for frame, _ in frame_locks(jpns.thread(dump, "nested"))]
    assert [(frame["tier"], frame["inlined"]) for frame in frames] == [
        (4, True), (4, True), (4, False)]
    (frame, _), = frame_locks(jpns.thread(dump, "native"))
    # JDK 22 compiles no native wrappers under these flags.
    assert frame["kind"] == "compiled" or compiled.jdk.release == 22
    (_, lock), = frame_locks(jpns.thread(dump, "local"))
    assert lock == {"kind": "monitor", "class": "Locks$Local", "eliminated": True}


def test_core(compiled):
    core = cores.snapshot(compiled)
    assert_locks_are_right(jpns.dump(core, *QUICK))
    core.unlink()


def monitors_named(lines):
    """jstack's verbs for one and the same wait vary between releases and kinds of frame."""
    return {address for line in lines for address in re.findall(r"\t- .*<(0x\w+)>", line)}


def test_jstack_format(compiled):
    expected = jstack_threads(jcmd(compiled, "Thread.print"))
    actual = jstack_threads(jpns.run("-f", "jstack", *QUICK, compiled).stdout)
    assert actual.keys() == expected.keys()
    for name in [*NAMES, "local", "main", "Finalizer"]:
        (header, lines), (their_header, their_lines) = actual[name], expected[name]
        variable = r"(?<=cpu=)[\d.]+|(?<=elapsed=)[\d.]+|(?<= \[0x)\w+"
        assert re.sub(variable, "", header) == re.sub(variable, "", their_header)
        assert [line for line in lines if not line.startswith(("\t- ", "   Locked"))] == [
            line for line in their_lines if not line.startswith("\t- ")]
        assert monitors_named(lines) >= monitors_named(their_lines)
    for name in ("nested", "notifier", "local", "entering-block", "entering-method", "contender",
                 "awaiting", "latched"):
        assert actual[name][1] == expected[name][1]

    with_synchronizers = jstack_threads(jcmd(compiled, "Thread.print", "-l"))
    for name in ("owner", "writer"):
        assert actual[name][1] == with_synchronizers[name][1]


@pytest.mark.parametrize("flags", [
    case("interpreted", "-Xint", "-XX:+UseSerialGC"),
    case("c1", "-XX:+TieredCompilation", "-XX:TieredStopAtLevel=1", "-XX:+UseG1GC", since=25),
    case("biased", "-XX:+UseBiasedLocking", "-XX:BiasedLockingStartupDelay=0", until=17),
    case("lock-stacks", UNLOCK, "-XX:LockingMode=2", since=21, until=22),
    case("stack-locking", "-XX:LockingMode=1", since=23, until=25),
    case("heavy-monitors", UNLOCK, "-XX:LockingMode=0", since=22, until=25),
    case("compact-headers", UNLOCK, "-XX:+UseCompactObjectHeaders", since=24),
    case("shenandoah", "-XX:+UseShenandoahGC", since=21),
    case("z", UNLOCK, "-XX:+UseZGC", since=11),
    case("generational-z", "-XX:+UseZGC", "-XX:+ZGenerational", since=21, until=22),
    case("compact-headers-z", UNLOCK, "-XX:+UseCompactObjectHeaders", "-XX:+UseZGC", since=24),
])
def test_modes_and_collectors(jdk, launch, flags):
    jvm = launch(jdk, "Locks", 0 if "-Xint" in flags else ROUNDS, flags=[*COMPILED, *flags])
    assert_locks_are_right(settled(jvm))
    for _ in range(2):
        assert jvm.ask() == "ok"
        assert_locks_are_right(settled(jvm))


@pytest.mark.min_jdk(17)
def test_an_owner_that_has_ended_is_named_between_collections(default_jdk, launch):
    jvm = launch(default_jdk, "Locks", 0, flags=["-XX:+UseG1GC", "-XX:G1PeriodicGCInterval=10"])
    settled(jvm)
    waits = [jpns.thread(jpns.dump(jvm, *QUICK), "behind-careless").get("waiting_for", {})
             for _ in range(60)]
    assert {(wait.get("owner_name"), wait.get("owner_ended")) for wait in waits
            if "owner_java_id" in wait} == {("careless", True)}


def test_a_lock_that_moves_during_the_dump_is_listed_once(default_jdk, launch):
    jvm = launch(default_jdk, "Locks", 0, "moving",
                 flags=["-XX:+UseSerialGC", "-Xmn8m", "-XX:+NeverTenure"])
    dumps = (jpns.dump(jvm, *QUICK) for _ in range(300))
    moved = list(itertools.islice((dump for dump in dumps if "addresses_differ" in dump), 20))
    assert moved
    for dump in moved:
        for name in NAMES:
            assert len(jpns.thread(dump, name).get("locks", ())) <= len(WITHOUT_FRAME.get(name, ()))


@pytest.mark.parametrize("flags", [
    case("interpreted", "-Xint"),
    case("compiled", "-Xbatch", "-XX:-TieredCompilation", since=21),
    case("biased", "-Xint", "-XX:BiasedLockingStartupDelay=0", until=8),
    case("compact-headers", "-Xint", UNLOCK, "-XX:+UseCompactObjectHeaders", since=24),
])
def test_an_owner_that_runs(jdk, launch, flags):
    jvm = launch(jdk, "Spinner", flags=flags)
    if "-Xint" in flags:
        jpns.dump_when(jvm, lambda dump: held(jpns.thread(dump, "spinner")) == [
            ("spin", "Spinner")], *QUICK)
    assert jvm.ask() == "behind"
    dump = dump_once_waiting(jvm, ["behind"])
    assert wait_of(jpns.thread(dump, "behind")) == ("monitor", "Spinner", "spinner")
    spinner = jpns.thread(dump, "spinner")
    if "-Xint" in flags:
        assert held(spinner) == [("spin", "Spinner")]
    else:
        assert [class_of(lock) for lock in spinner["locks"]] == ["Spinner"]
    # With a selection, the running owner is not captured at all.
    assert wait_of(jpns.dump(jvm, *QUICK, "-t", "behind")["threads"][0])[2] == "spinner"


@pytest.fixture(scope="module")
def fleet(default_jdk):
    with testkit.launch(default_jdk, "Fleet", 12, 1, flags=["-Xint"]) as jvm:
        jpns.dump_when(jvm, lambda dump: sum(
            "waiting_for" in each for each in dump["threads"] if "worker" in each["name"]) == 6)
        yield jvm


def test_text(compiled):
    text = jpns.run(*QUICK, "-t", "entering-block", "-t", "owner", compiled).stdout
    assert re.search(r'^"entering-block" .*\n   - waiting to lock <0x\w{16}> \(a Locks\$Outer\), '
                     r'held by "nested" #\d+$', text, re.MULTILINE)
    assert re.search(r"^J .* Locks\.both\(.*\n       - locked <0x\w{16}> \(a Locks\$Guard\)\n[jJ ]",
                     text, re.MULTILINE)
    assert re.search(r'^"owner" .*\n   - holds <0x\w{16}> \(a .*ReentrantLock', text, re.MULTILINE)


def test_an_owner_that_is_not_shown_has_a_name_but_no_index(fleet):
    thread, = jpns.dump(fleet, *QUICK, "-t", "worker-3")["threads"]
    assert thread["waiting_for"]["owner_name"] == "main"
    assert "owner" not in thread["waiting_for"]


def test_a_group_says_what_each_thread_waits_for(fleet):
    text = jpns.run(*QUICK, "--group", fleet).stdout
    mailboxes = re.findall(r'^"worker-.*\n   - waiting for a notification on <(\w+)>', text,
                           re.MULTILINE)
    assert len(set(mailboxes)) == 3
    assert len(re.findall(r'^"worker-.*\n   - waiting to lock .* held by "main"', text,
                          re.MULTILINE)) == 3


def test_a_group_keeps_each_threads_own_locks(compiled):
    plain = jpns.dump(compiled, *QUICK)
    grouped = jpns.dump(compiled, *QUICK, "--group")
    followers = [each for each in grouped["threads"] if "same_stack_as" in each
                 and frame_locks(jpns.thread(plain, each["name"]))]
    assert followers
    text = jpns.run(*QUICK, "--group", compiled).stdout
    for thread in followers:
        frames = jpns.thread(plain, thread["name"])["frames"]
        assert thread["locks"] == [{**lock, "frame": index} for index, frame in enumerate(frames)
                                   for lock in frame.get("locks", ())]
        address = int(thread["locks"][0]["address"], 16)
        assert re.search(rf"\n   - locked <0x{address:016x}> .* in Locks\.both\(", text)
