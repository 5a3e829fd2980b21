"""Every cycle of waits is found, and nothing else is."""

import re

import pytest

import testkit
from support.dumps import QUICK
from support.locks import (SMALL_CORE, UNLOCK, case, cycles, dump_once_waiting, jstack_threads,
                           line_of)
from testkit import cores, jcmd, jpns, proc

FOUR = [[f"{kind}-a", f"{kind}-b"] for kind in ("init", "lock", "mixed", "monitor")]
MEMBERS = [name for cycle in FOUR for name in cycle]
UNCOMMON = [
    ["family-base", "family-derived"], ["join-starter", "join-worker"],
    ["lockout-notifier", "lockout-waiter"], ["ring-1", "ring-2", "ring-3"],
    ["signal-sender", "signal-waiter"], ["upgrade"],
]


@pytest.fixture(scope="module")
def deadlocks(jdk):
    with testkit.launch(jdk, "Deadlocks", flags=SMALL_CORE) as jvm:
        dump_once_waiting(jvm, [*MEMBERS, "bystander"])
        yield jvm


@pytest.mark.parametrize("options", [(), ("--freeze",), ("--never-stop",), ("--group",)],
                         ids=" ".join)
def test_four_cycles(deadlocks, options):
    proc.wait_for_rest(deadlocks.pid)
    dump = jpns.dump(deadlocks, *QUICK, *options)
    assert cycles(dump) == FOUR and len(dump["findings"]) == 4
    assert jpns.thread(dump, "bystander")["waiting_for"]["owner_name"] == "monitor-a"
    wait = jpns.thread(dump, "init-a")["waiting_for"]
    assert (wait["kind"], wait["class"]) == ("class_init", "Deadlocks$Beta")


def test_core(deadlocks):
    core = cores.snapshot(deadlocks)
    assert cycles(jpns.dump(core, *QUICK)) == FOUR
    assert "\nFound 2 deadlocks.\n" in jpns.run("-f", "jstack", *QUICK, core).stdout
    core.unlink()


def test_stopped_jvm(deadlocks):
    with proc.stopped(deadlocks.pid):
        assert cycles(jpns.dump(deadlocks, *QUICK)) == FOUR


def test_threads_of_a_finding_are_shown_whatever_is_selected(deadlocks):
    dump = jpns.dump(deadlocks, *QUICK, "-t", "main")
    assert cycles(dump) == FOUR
    assert sorted(thread["name"] for thread in dump["threads"]) == sorted([*MEMBERS, "main"])


def test_findings_explain_themselves(deadlocks):
    findings = jpns.run(*QUICK, deadlocks).stdout.split("\n\n")[1:5]
    general = [re.sub(r" #\d+|(?<=<)0x\w+", "", finding) for finding in findings]
    inner = line_of("Deadlocks", "                touch();")
    outer = line_of("Deadlocks", "            Plugin.touch();")
    assert f"""\
Deadlock: 2 threads wait for each other
   "mixed-a" is waiting to lock <> (a java.lang.Object), held by "mixed-b"
      at Deadlocks$Plugin.<clinit>(Deadlocks.java:{inner})
      while initialising class Deadlocks$Plugin in Deadlocks$Plugin.<clinit>(Deadlocks.java:{inner})
   "mixed-b" is waiting for the initialisation of class Deadlocks$Plugin, run by "mixed-a"
      at Deadlocks.register(Deadlocks.java:{outer})
      while holding <> (a java.lang.Object) in Deadlocks.register(Deadlocks.java:{outer})
   Usual fix: take the locks in the same order everywhere, and wait for no other thread while \
holding one. Only a restart ends this one.\
""" in general
    behind, = (finding for finding in findings if "1 more is stuck behind them" in finding)
    assert '"monitor-a"' in behind


def section(text):
    """Each cycle's entries. jstack starts anywhere, and may include a thread that only follows."""
    report = text[text.index("Found one Java-level"):]
    report = report[:re.search(r"\nFound \d+ deadlocks?\.\n", report).end()]
    return sorted(
        sorted(entry.strip() for entry in re.split(r'\n(?=["JF=])', cycle)
               if not entry.startswith('"bystander"') and not entry.startswith("Found "))
        for cycle in report.split("Found one Java-level deadlock:")[1:])


def test_jstack_format(deadlocks):
    expected = jcmd(deadlocks, "Thread.print")
    text = jpns.run("-f", "jstack", *QUICK, deadlocks).stdout
    assert section(text) == section(expected)
    assert re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\nFull thread dump ", text)
    assert text.split("\n")[1].removesuffix("):") in expected
    assert "\t- waiting on the Class initialization monitor for Deadlocks$Beta\n" in text
    beyond_jstack = text.split("\nFound 2 deadlocks.\n")[1]
    assert re.findall(r'^   "(\S+)"', beyond_jstack, re.MULTILINE) == [*FOUR[0], *FOUR[2]]


@pytest.mark.parametrize("flags", [
    case("default"),
    case("z", UNLOCK, "-XX:+UseZGC", since=21),
    case("compact-headers", UNLOCK, "-XX:+UseCompactObjectHeaders", since=24),
])
def test_uncommon_cycles(jdk, launch, flags):
    jvm = launch(jdk, "Cycles", flags=["-Xint", *flags])
    dump_once_waiting(jvm, ["family-derived"])
    assert jvm.ask() == "ok"
    names = [name for cycle in UNCOMMON for name in cycle]
    dump_once_waiting(jvm, [*names, "timed-a", "timed-b"])
    assert cycles(jpns.dump(jvm, *QUICK)) == UNCOMMON

    # As in jstack's own, the section has the cycle that a timeout will end.
    text = jpns.run("-f", "jstack", *QUICK, jvm).stdout
    assert sorted(re.findall(r'which is held by "(.*)"', text)) == [
        "ring-1", "ring-2", "ring-3", "timed-a", "timed-b"]


@pytest.mark.min_jdk(21)
@pytest.mark.parametrize("flags", [
    case("default", "-XX:+UseG1GC"),
    case("z", "-XX:+UseZGC", since=24),
    case("compact-headers", UNLOCK, "-XX:+UseCompactObjectHeaders", since=24),
])
def test_virtual_threads(jdk, launch, flags):
    expected = [FOUR[0], FOUR[1], ["lockout-other", "lockout-waiter"],
                ["mixed-platform", "mixed-virtual"], FOUR[3]]
    jvm = launch(jdk, "VirtualCycles",
                 flags=["-Xint", "-Djdk.virtualThreadScheduler.parallelism=10", *flags])
    dump_once_waiting(jvm, [name for cycle in expected for name in cycle], "--virtual")
    for _ in range(2):
        dump = jpns.dump(jvm, *QUICK, "--virtual")
        assert cycles(dump) == expected
        assert jpns.thread(dump, "lockout-waiter")["waiting_for"]["class"] == "VirtualCycles$Outer"
        assert not any("waiting_for" in thread for thread in dump["threads"]
                       if "jdk.internal.vm.Continuation.run" in jpns.names(thread))
        assert jvm.ask() == "ok"
    theirs = jstack_threads(jcmd(jvm, "Thread.print"))
    text = jpns.run("-f", "jstack", "--virtual", *QUICK, jvm).stdout
    assert "\nFound 3 deadlocks.\n" in text
    carriers = {name: lines for name, (_, lines) in jstack_threads(text).items()
                if lines and "Carrying" in lines[0]}
    assert carriers
    for name, lines in carriers.items():
        # jstack gives the carrier its virtual thread's wait for a class, and then its frames.
        assert lines == [line for line in theirs[name][1] if "\t- " not in line][:len(lines)]

    text = jpns.run(*QUICK, jvm).stdout
    assert re.search(r'^   "init-a" #\d+ is waiting', text, re.MULTILINE)
    assert (" (try --virtual)\n" in text) == (jdk.release >= 24)


@pytest.mark.parametrize("scenario, options", [
    ("Contended", []),
    pytest.param("VirtualContended", ["--virtual"], marks=pytest.mark.min_jdk(24)),
], ids=["platform", "virtual"])
def test_a_busy_healthy_jvm_has_no_finding(jdk, launch, scenario, options):
    jvm = launch(jdk, scenario, 12, flags=["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
    rounds = int(jvm.ask())
    waits = 0
    for attempt in range(20 if jpns.sanitized() else 60):
        dump = jpns.dump(jvm, *QUICK, *options, *(["--freeze"] if attempt % 10 == 9 else []))
        assert dump["findings"] == []
        for index, thread in enumerate(dump["threads"]):
            assert thread.get("waiting_for", {}).get("owner") != index
            waits += "owner" in thread.get("waiting_for", {})
    assert waits > 20 and int(jvm.ask()) > rounds
