"""The stack is right at every instruction, or else marked incomplete."""

import pytest

from support.dumps import assert_stepped_right, check_polls
from testkit import jpns, scenarios, wait_until
from testkit.call_check import call_check
from testkit.call_graph import CALLERS, TIERS, compile_commands

STEPS = 20_000 if jpns.sanitized() else 100_000


@pytest.fixture(scope="module")
def calls(jdk):
    with call_check(jdk, [scenarios.classes("Steps", jdk)]) as check:
        yield check


def step_through(jvm, steps):
    return jpns.run(jvm, "stepped", steps, program=jpns.PATH.with_name("single-step"),
                    timeout=300).json()


@pytest.mark.parametrize("tier", TIERS)
def test_every_instruction(jdk, launch, calls, tier):
    flags, rounds, level = TIERS[tier]
    jvm = launch(jdk, "Steps", rounds, flags=[*flags, *compile_commands(jdk.release)])
    seen = assert_stepped_right(step_through(jvm, STEPS), calls)
    assert ("Steps.farRound", level) in seen
    if not jpns.sanitized():
        assert set(CALLERS) <= {name for name, _ in seen}


@pytest.mark.min_jdk(17)
@pytest.mark.plain_only
@pytest.mark.parametrize("collector", ["Z", "Shenandoah"])
def test_every_instruction_with_a_concurrent_collector(jdk, launch, calls, collector):
    flags, rounds, level = TIERS["c2"]
    jvm = launch(jdk, "Steps", rounds,
                 flags=[*flags, f"-XX:+Use{collector}GC", *compile_commands(jdk.release)])
    seen = assert_stepped_right(step_through(jvm, STEPS // 4), calls)
    assert ("Steps.farRound", level) in seen


def test_every_instruction_of_a_safepoint(jdk, launch):
    flags, _, _ = TIERS["c2"]
    wait_until(lambda: check_polls(step_through(launch(jdk, "Polls", flags=flags), 20_000)),
               "a safepoint among the steps")


def test_loops_of_intrinsics_below_the_frame(jdk, launch):
    jvm = launch(jdk, "Searches", flags=[
        "-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
        "-XX:CompileCommand=dontinline,Searches::far*"])
    profile = step_through(jvm, 10_000)
    searching = 0
    for stack in profile["stacks"]:
        names = [jpns.frame_name(profile["frames"][index]) for index in stack["frames"]]
        if "Searches.farSearch" in names:
            searching += 1
            callers = names[names.index("Searches.farSearch") + 1:]
            assert callers[:2] == ["Searches.farOuter", "Searches.farRound"], names
        assert stack["complete"], names
    assert searching > 50
