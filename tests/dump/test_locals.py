"""--locals shows the values that the scenario was given, or says why it cannot."""

import re

import pytest

import testkit
from support.dumps import QUICK, frame_named
from testkit import cores, jpns, scenarios
from testkit.paths import SCENARIOS
from testkit.processes import output_of

COMMANDS = [f"-XX:CompileCommand={command}"
            for command in ("quiet", "dontinline,*::far*", "exclude,Locals::rest")]
# The flags, the rounds of warming up, and the tier of the far* methods.
TIERS = {
    "interpreted": (["-Xint"], 0, None),
    "c1": (["-Xbatch", "-XX:TieredStopAtLevel=1"], 3000, 1),
    "c2": (["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000"], 3000, 4),
}
GONE = "<optimised out>"

PRIMITIVES = [
    ("boolean", "stay", "true"), ("byte", "b", "-1"), ("char", "c", "'é'"), ("short", "s", "-300"),
    ("int", "i", "-70000"), ("long", "l", str(1 << 40)), ("float", "f", "1.5"),
    ("double", "d", "3.141592653589793"), ("long", "derived", str(-70000 << 40)),
    ("long", "constantLong", str(-0x123456789ab)), ("double", "constantDouble", "-2.5E-10"),
    ("float", "constantFloat", "0.1"),
]
OBJECTS = {
    "this": "Locals@",
    "text": r'"say \"hi\"\n\u001b"',
    "wide": '"snow ☃ 😀"',
    "box": "java.lang.Long(1001)",
    "numbers": "int[20] {" + "-7, " * 16 + "...}",
    "mixed": "java.lang.Object[6] {null, \"a\", java.lang.Character('b'), java.lang.Float(1.5), "
             "Locals$Colour.RED, int[2]@}",
    "grid": "long[1][] {long[3]@}",
    "point": "Locals$Point@",
    "nothing": "null",
    "cut": '"' + "x" * 200 + '"... (first 200 of 1000 characters)',
    "colour": "Locals$Colour.GREEN",
    "type": "java.lang.String[].class",
}


def start(launch, jdk, tier, *flags):
    own_flags, rounds, _ = TIERS[tier]
    return launch(jdk, "Locals", rounds, flags=[*own_flags, *COMMANDS, *flags])


def dump_at_rest(jvm):
    def resting(dump):
        return all(jpns.thread(dump, name)["state"] == "WAITING" for name in (
            "primitives", "objects", "optimised", "register", "floating", "fresh", "given"))

    return jpns.dump_when(jvm, resting, *QUICK, "--locals")


def frame(dump, thread, method):
    return frame_named(jpns.thread(dump, thread), f"Locals.{method}")


def values(found):
    return {local["name"]: re.sub(r"@0x[0-9a-f]+", "@", local["value"])
            for local in found["locals"]}


def check(dump, tier):
    level = TIERS[tier][2]
    primitives = frame(dump, "primitives", "farPrimitives")
    assert primitives.get("tier") == level
    assert [(each["type"], each["name"], each["value"])
            for each in primitives["locals"]] == PRIMITIVES
    assert values(frame(dump, "objects", "farObjects")) == {
        **OBJECTS, "stay": GONE if level else "true"}
    assert values(frame(dump, "register", "farInRegister"))["kept"] == "0"

    inner = frame(dump, "optimised", "inner")
    assert inner["inlined"] == bool(level)
    assert values(inner) == {"stay": GONE if level else "true", "depth": "22", "twice": "44"}
    optimised = values(frame(dump, "optimised", "farOptimised"))
    assert (optimised["seed"], optimised["unused"]) == ("21", GONE if level else '"dead"')
    point, box = "Locals$Point@", "java.lang.Integer(21000)"
    replaced = "<scalar-replaced Locals$Point>"
    assert optimised["replaced"] == (replaced if level == 4 else point)
    assert values(frame(dump, "fresh", "farMerged"))["merged"] in (point, replaced)
    assert values(frame(dump, "given", "farMerged"))["merged"] == point
    assert optimised["boxed"] in (box, f"<scalar-replaced {box}>")


@pytest.mark.parametrize("tier", TIERS)
def test_values_before_and_after_collections(jdk, launch, tier):
    jvm = start(launch, jdk, tier)
    check(dump_at_rest(jvm), tier)
    doubles, floats = jvm.ask("2").replace("[", "{").replace("]", "}").split(";")
    dump = dump_at_rest(jvm)
    check(dump, tier)
    assert values(frame(dump, "floating", "farFloating"))["doubles"] == f"double[14] {doubles}"
    assert values(frame(dump, "floating", "farFloating"))["floats"] == f"float[5] {floats}"


@pytest.mark.min_jdk(17)
@pytest.mark.parametrize("collector", ["Z", "Shenandoah"])
def test_references_that_a_concurrent_collector_left_stale(jdk, launch, collector):
    generations = ["-XX:+ZGenerational"] if jdk.release == 21 and collector == "Z" else []
    jvm = start(launch, jdk, "c2", f"-XX:+Use{collector}GC", *generations)
    addresses = set()
    for request in ("0", "1", "wake", "1", "wake", "2"):
        jvm.ask(request)
        dump = dump_at_rest(jvm)
        check(dump, "c2")
        addresses |= {local["address"] for local in frame(dump, "objects", "farObjects")["locals"]
                      if local["name"] == "point"}
    assert len(addresses) > 1


@pytest.mark.min_jdk(24)
def test_a_merge_of_allocations(newest_jdk, launch):
    dump = dump_at_rest(start(launch, newest_jdk, "c2"))
    merged = values(frame(dump, "fresh", "farMerged"))["merged"]
    assert merged == "<scalar-replaced Locals$Point>"


@pytest.mark.parametrize("release", [8, 25])
def test_values_in_a_core(jdk_of, launch, release):
    jvm = start(launch, jdk_of(release), "c2", *cores.SMALL, *cores.LEAVE_FILES_OUT)
    dump_at_rest(jvm)
    check(jpns.dump(cores.snapshot(jvm), *QUICK, "--locals"), "c2")


def test_text_and_groups(default_jdk, launch):
    jvm = start(launch, default_jdk, "c2")
    dump = dump_at_rest(jvm)
    stay, = (each for each in frame(dump, "optimised", "inner")["locals"] if each["name"] == "stay")
    assert stay["unavailable"] == "optimised out"
    text = jpns.run(*QUICK, "--locals", "--group", "-t", "optimised", "-t", "objects", jvm).stdout
    assert re.search(r"^ +inlined Locals.inner\(.*\n +boolean stay = <optimised out>\n"
                     r" +int depth = 22\n +int twice = 44\nJ .* Locals.farOptimised", text, re.M)
    assert "\x1b" not in text
    assert not any("locals" in each for thread in jpns.dump(jvm, *QUICK)["threads"]
                   for each in thread["frames"])


@pytest.mark.parametrize("names", [False, True], ids=["nothing", "parameters"])
def test_a_class_without_a_table_of_variables(default_jdk, tmp_path, names):
    output_of(default_jdk.tool("javac"), *scenarios.QUICK_TOOL_START, "-g:none", "-d", tmp_path,
              *(["-parameters"] if names else []), SCENARIOS / "Locals.java",
              SCENARIOS / "Scenario.java")
    with testkit.jvm.start(default_jdk, [default_jdk.java, "-Xint", "-Xmx64m", "-cp", tmp_path,
                                         "Locals", 0]) as jvm:
        found = frame(dump_at_rest(jvm), "primitives", "farPrimitives")["locals"]
    assert [(each["type"], each["name"], each["value"]) for each in found[:8]] == [
        (kind, name if names else f"arg{index}", value)
        for index, (kind, name, value) in enumerate(PRIMITIVES[:8])]
    assert [each["name"] for each in found[8:]] == [f"slot{slot}" for slot in range(10, 18)]
    assert all("type" not in each and each["value"].startswith("raw 0x") for each in found[8:])
    assert found[9]["value"] == f"raw {(-70000 << 40) % 2 ** 64:#x}"


@pytest.mark.plain_only
def test_between_calls_and_at_a_safepoint_poll(jdk, launch):
    jvm = launch(jdk, "Polling", flags=["-XX:+UseSerialGC", "-Xbatch", "-XX:-TieredCompilation",
                                        *COMMANDS])

    def loop(dump):
        return frame_named(jpns.thread(dump, "polling"), "Polling.farLoop")

    def polling_when(condition):
        def holds(dump):
            thread = jpns.thread(dump, "polling")
            return any(each.get("tier") == 4 for each in thread["frames"]) and condition(thread)

        return loop(jpns.dump_when(jvm, holds, *QUICK, "--locals", "-t", "polling"))

    running = polling_when(lambda thread: thread["frames"][0]["kind"] == "compiled")
    assert values(running) == dict.fromkeys(("label", "salt", "scale"), "<unknown between calls>")
    jvm.ask()
    stopped = values(polling_when(lambda thread: any("Safepoint" in name
                                                     for name in jpns.names(thread))))
    assert [stopped[name] for name in ("label", "salt", "scale")] == [
        '"label"', str(1 << 40), "0.25"]
