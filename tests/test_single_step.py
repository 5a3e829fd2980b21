"""The stack is right at every instruction, or else marked incomplete."""

import collections

import pytest

from testkit import jpns, scenarios
from testkit.call_check import call_check
from testkit.call_graph import CALLERS, TIERS, compile_commands, fault_in

STEPS = 20_000 if jpns.sanitized() else 100_000


@pytest.fixture(scope="module")
def calls(jdk):
    with call_check(jdk, [scenarios.classes("Steps", jdk)]) as check:
        yield check


def step_through(jvm, steps):
    return jpns.run(jvm, "stepped", steps, program=jpns.PATH.with_name("single-step"),
                    timeout=300).json()


def check(profile, calls):
    """Gives the frames of the scenario that were seen, as pairs of method and tier."""
    faults, incomplete, seen = collections.Counter(), collections.Counter(), set()
    for stack in profile["stacks"]:
        frames = [profile["frames"][index] for index in stack["frames"]]
        top = " < ".join(f"{jpns.frame_name(frame)} {frame.get('pc')}" for frame in frames[:3])
        if fault := fault_in(frames, stack["complete"]):
            faults[f"{fault} at {stack['pc']}: {top}"] += stack["count"]
        if not stack["complete"]:
            incomplete[f"{stack['incomplete_reason']} at {stack['pc']}: {top}"] += stack["count"]
        seen |= {(jpns.frame_name(frame), frame.get("tier")) for frame in frames}
    verdict = calls.judge(profile)
    assert not faults
    assert not verdict.examples
    assert verdict.calls_checked > verdict.samples
    assert verdict.incomplete <= verdict.samples / 10_000, incomplete
    return seen


@pytest.mark.parametrize("tier", TIERS)
def test_every_instruction(jdk, launch, calls, tier):
    flags, rounds, level = TIERS[tier]
    jvm = launch(jdk, "Steps", rounds, flags=[*flags, *compile_commands(jdk)])
    seen = check(step_through(jvm, STEPS), calls)
    assert ("Steps.farRound", level) in seen
    if not jpns.sanitized():
        assert set(CALLERS) <= {name for name, _ in seen}


@pytest.mark.min_jdk(17)
@pytest.mark.plain_only
@pytest.mark.parametrize("collector", ["Z", "Shenandoah"])
def test_every_instruction_with_a_concurrent_collector(jdk, launch, calls, collector):
    flags, rounds, level = TIERS["c2"]
    jvm = launch(jdk, "Steps", rounds,
                 flags=[*flags, f"-XX:+Use{collector}GC", *compile_commands(jdk)])
    assert ("Steps.farRound", level) in check(step_through(jvm, STEPS // 4), calls)
