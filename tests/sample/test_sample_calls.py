"""In samples of the class library, each caller stands at a call that can reach its callee."""

import pytest

from testkit import profiles, scenarios, wait_until
from testkit.call_check import call_check

SAMPLES = 2000


@pytest.mark.plain_only
def test_no_call_is_impossible_from_a_cold_start(jdk, launch):
    verdicts = []
    with call_check(jdk, [scenarios.classes("Medley", jdk)]) as calls:
        jvm = launch(jdk, "Medley")

        def has_enough():
            verdicts.append(calls.judge(profiles.sample(
                jvm, "-d", "1s", "-r", 4000, "-t", "medley", "--debuginfo", "none")))
            return sum(verdict.samples for verdict in verdicts) >= SAMPLES

        wait_until(has_enough, f"{SAMPLES} samples")
    assert [verdict.examples for verdict in verdicts if verdict.examples] == []
    assert sum(verdict.calls_checked for verdict in verdicts) > 5 * SAMPLES
