"""Names come from the heap, whatever the collector and the layout, and stay text."""

import pytest

import testkit
from support.dumps import QUICK, assert_complete
from testkit import jpns

AWKWARD = [
    "latin-größe", "wide-日本語", "astral-😀", "control-\t\n\r\x1b[31m\x7f\x9b", 'quote-"\\',
    "lone-\ufffd-half", "long-" + "é" * 500, "",
]
PLAIN = [*(f"moved-by-the-collector-{number}" for number in range(20)), "renamed-by-another-thread"]
METHOD = "Names$Größe.計算𝒳"
UNLOCK = "-XX:+UnlockExperimentalVMOptions"


def assert_names_are_right(dump):
    threads = [thread for thread in dump["threads"] if METHOD in jpns.names(thread)]
    names = [thread["name"] for thread in threads]
    with_nul, = (name for name in names if name.startswith("nul-"))
    assert with_nul.endswith("-end")
    assert sorted(names) == sorted([*AWKWARD, *PLAIN, with_nul])
    for thread in threads:
        assert_complete(thread)
        assert thread["daemon"] and thread["java_id"] > 1


def collect_and_check(jvm):
    # ZGC's colours alternate, so each of these states is another one.
    for _ in range(3):
        assert jvm.ask() == "ok"
        assert_names_are_right(jpns.dump(jvm, *QUICK))


def case(name, *flags, since=8, until=99):
    return pytest.param(flags, id=name,
                        marks=[pytest.mark.min_jdk(since), pytest.mark.max_jdk(until)])


@pytest.mark.parametrize("flags", [
    case("serial", "-XX:+UseSerialGC"),
    case("parallel", "-XX:+UseParallelGC"),
    case("g1", "-XX:+UseG1GC"),
    case("cms", "-XX:+UseConcMarkSweepGC", until=13),
    case("epsilon", UNLOCK, "-XX:+UseEpsilonGC", since=11),
    case("shenandoah", UNLOCK, "-XX:+UseShenandoahGC", since=17),
    case("generational-shenandoah", UNLOCK, "-XX:+UseShenandoahGC",
         "-XX:ShenandoahGCMode=generational", since=24),
    case("z", UNLOCK, "-XX:+UseZGC", since=11),
    case("generational-z", "-XX:+UseZGC", "-XX:+ZGenerational", since=21, until=22),
    case("wide-oops", "-XX:-UseCompressedOops"),
    case("wide-classes", "-XX:-UseCompressedClassPointers", until=25),
    case("oops-with-a-base", "-XX:HeapBaseMinAddress=64g", "-XX:ObjectAlignmentInBytes=16"),
    case("wide-strings", "-XX:-CompactStrings", since=9),
    case("compact-headers", UNLOCK, "-XX:+UseCompactObjectHeaders", since=24),
    case("compact-headers-z", UNLOCK, "-XX:+UseCompactObjectHeaders", "-XX:+UseZGC", since=24),
])
def test_names_after_collections(jdk, launch, flags):
    collect_and_check(launch(jdk, "Names", flags=["-XX:TieredStopAtLevel=1", *flags]))


@pytest.fixture(scope="module")
def names(default_jdk):
    with testkit.launch(default_jdk, "Names") as jvm:
        yield jvm


@pytest.mark.parametrize("options", [(), ("--group",), ("-f", "jstack")], ids=" ".join)
def test_control_characters_never_reach_the_terminal(names, options):
    text = jpns.run(*QUICK, *options, names).stdout
    assert [c for c in text if (c < " " and c not in "\n\t") or "\x7f" <= c <= "\x9f"] == []
    line, = (line for line in text.split("\n") if "control-" in line)
    assert "[31m" in line and "\t" not in line
    assert all(name in text for name in ("wide-日本語", "astral-😀", METHOD))


def test_a_glob_selects_names_beyond_ascii(names):
    dump = jpns.dump(names, *QUICK, "-t", "*日本*", "-t", "astral-😀")
    assert {thread["name"] for thread in dump["threads"]} == {"wide-日本語", "astral-😀"}
