"""The stack is right at every instruction, or else marked incomplete."""

import pytest

from dump_checks import assert_stepped_right
from testkit import jpns, scenarios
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
