"""`jpns sample -- COMMAND` when the command has several JVMs."""

import collections
import gzip
import json
import re
import shlex

import pytest

from testkit import jpns, profiles
from testkit.jvm import command

METHODS = {"Forks.parent", "Forks.left", "Forks.right", "Forks.later"}
ROOT = r"\[Forks, pid \d+, JDK [^]]+]"


def sample(jdk, path, *options):
    return jpns.run("sample", "-r", 500, "--debuginfo", "none", "-o", path, *options, "--",
                    *command(jdk, "Forks"), status=3)


def assert_one_method_each(stacks):
    """Takes (JVM, frame names, count)."""
    samples = collections.Counter()
    for jvm, names, count in stacks:
        for method in METHODS.intersection(names):
            samples[jvm, method] += count
    assert sorted(method for _, method in samples) == sorted(METHODS)
    assert len({jvm for jvm, _ in samples}) == 4
    assert max(samples.values()) < 200, "300 ms at 500 Hz, so a JVM was sampled twice"


@pytest.mark.parametrize("engine", [[], ["--engine", "ptrace"]], ids=["default", "ptrace"])
def test_json_and_the_summary_name_each_jvm(default_jdk, tmp_path, engine):
    result = sample(default_jdk, tmp_path / "out.json", *engine)
    profile = json.loads((tmp_path / "out.json").read_text())
    assert_one_method_each((raw["pid"], stack.names, stack.count)
                           for raw, stack in zip(profile["stacks"], profiles.stacks(profile)))
    assert len(profile["jvms"]) == 4
    for jvm in profile["jvms"]:
        own = sum(stack["count"] for stack in profile["stacks"]
                  if stack["pid"] == jvm["target"]["pid"])
        assert f" {own} in {jvm['title']}\n" in result.stderr


def test_collapsed_has_the_jvm_below_the_thread(default_jdk, tmp_path):
    sample(default_jdk, tmp_path / "out.collapsed", "--threads")
    lines = profiles.parse_collapsed((tmp_path / "out.collapsed").read_text())
    assert all(re.fullmatch(ROOT, frames[0]) and " tid=" in frames[1] for frames, _ in lines)
    assert_one_method_each((frames[0], [frame.split("_[")[0] for frame in frames], count)
                           for frames, count in lines)


@pytest.mark.plain_only
def test_speedscope_has_a_profile_for_each_thread_of_each_jvm(default_jdk, tmp_path):
    sample(default_jdk, tmp_path / "out.speedscope.json", "--threads")
    document = json.loads((tmp_path / "out.speedscope.json").read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    assert_one_method_each(
        (re.fullmatch(rf"({ROOT}) \[.* tid=\d+]", each["name"])[1],
         [names[i] for i in stack], count)
        for each in document["profiles"] for stack, count in zip(each["samples"], each["weights"]))


@pytest.mark.plain_only
def test_pprof_has_a_root_for_each_jvm(default_jdk, tmp_path):
    sample(default_jdk, tmp_path / "out.pb.gz")
    content = gzip.decompress((tmp_path / "out.pb.gz").read_bytes())
    assert len(re.findall(ROOT.encode(), content)) == 4


def test_jvms_that_a_script_leaves_in_the_background_are_followed(default_jdk):
    java = shlex.join(command(default_jdk, "Workloads", 300, 0))
    profile = jpns.run("sample", "-f", "json", "--", "sh", "-c", f"{java} & {java} &").json()
    assert len({stack["pid"] for stack in profile["stacks"]}) == 2


@pytest.mark.plain_only
def test_a_single_jvm_has_no_root(default_jdk):
    text = jpns.run("sample", "-f", "collapsed", "--", *command(default_jdk, "Workloads", 200, 0))
    assert "Workloads.burn" in text.stdout and ", pid " not in text.stdout
