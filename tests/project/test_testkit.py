"""The test support itself: a fault here would let other tests pass or leave JVMs behind."""

from pathlib import Path

import pytest

import testkit
from testkit import jstack

pytestmark = pytest.mark.plain_only


def test_a_scenario_answers_is_seen_by_jstack_and_ends_with_its_block(jdk):
    with testkit.launch(jdk, "Sandwich", "block") as jvm:
        assert jvm.ask() == "ok"
        sandwich, = (thread for thread in jstack(jvm) if thread.name == "sandwich")
        assert Path(f"/proc/{jvm.pid}/task/{sandwich.nid}").exists()
    assert (sandwich.daemon, sandwich.state) == (True, "RUNNABLE")
    assert [(frame.method, frame.line, frame.native) for frame in sandwich.frames[:3]] == [
        ("inner", None, True), ("callback", 15, False), ("outer", None, True)]
    assert not Path(f"/proc/{jvm.pid}").exists()


def test_a_jvm_that_fails_to_start_says_why(default_jdk, launch):
    with pytest.raises(EOFError, match="NoSuchFlag"):
        launch(default_jdk, "Sandwich", "block", flags=["-XX:+NoSuchFlag"])
