"""Every format of a profile, read back by the programs that it is meant for."""

import json
import re
import xml.etree.ElementTree as xml

import pytest

import testkit
from support.hostile import FILE, METHOD, THREAD
from support.needs import need, need_module
from support.pprof import pprof
from testkit import jpns, profiles, wait_until
from testkit.paths import CACHE
from testkit.processes import output_of
from testkit.workloads import running

SUFFIXES = {"json": "json", "collapsed": "collapsed", "svg": "svg", "pprof": "pb.gz",
            "speedscope": "speedscope.json"}


@pytest.fixture(scope="module")
def hostile(default_jdk, tmp_path_factory):
    """A file in each format, chosen by its suffix, of a thread and method with hostile names."""
    folder = tmp_path_factory.mktemp("formats")
    files = {name: folder / f"profile.{suffix}" for name, suffix in SUFFIXES.items()}
    with testkit.launch(default_jdk, "Workloads", flags=["-Xint"]) as jvm, running(jvm, "hostile"):
        for path in files.values():
            def has_samples():
                result = jpns.run("sample", "-d", "150ms", "-r", 1000, "--threads", "-t", "*img*",
                                  "--debuginfo", "none", "-o", path, jvm)
                return int(re.search(r"(\d+) samples in", result.stderr)[1]) >= 20
            wait_until(has_samples, "enough samples")
    return files


@pytest.fixture(scope="module")
def sandwich(default_jdk):
    with testkit.launch(default_jdk, "Sandwich", "block") as jvm:
        jpns.dump_when(jvm, lambda dump: "innermost" in jpns.names(jpns.thread(dump, "sandwich")))
        yield jvm


def resting(jvm, *arguments):
    return jpns.run("sample", "-m", "wall", "-d", "200ms", "-t", "sandwich", *arguments, jvm)


def test_json_keeps_names_as_they_are(hostile):
    [stack] = [stack for stack in profiles.stacks(json.loads(hostile["json"].read_text()))
               if stack.frames[0].get("method", "").startswith("say")][:1]
    assert stack.thread == "</script><img src=x onerror=hacked=1>;a\n\033[2J\"'&\\ 7\uffff"
    assert stack.frames[0]["method"] == "say \"hi\" & ]\n\033 9"
    assert stack.frames[0]["file"] == "<b>;\r.java"


def test_json_has_the_frames_of_a_dump(sandwich):
    [stack] = profiles.stacks(resting(sandwich, "-f", "json").json())
    dumped = jpns.thread(jpns.dump(sandwich), "sandwich")["frames"]
    keys = ("kind", "inlined", "class", "method", "bci", "tier", "symbol", "library", "offset",
            "line")
    assert ([[frame.get(key) for key in keys] for frame in stack.frames]
            == [[frame.get(key) for key in keys] for frame in dumped])


def test_collapsed_keeps_separators_out_of_names(hostile):
    lines = profiles.parse_collapsed(hostile["collapsed"].read_text())
    roots = {re.sub(r"\d+]$", "", frames[0]) for frames, _ in lines}
    assert roots == {"[" + THREAD.replace(";", "\\x3b") + " tid="}
    assert any(METHOD.replace("<.", "</") + "_[0]" in frames for frames, _ in lines)
    assert len({tuple(frames) for frames, _ in lines}) == len(lines)


def test_collapsed_is_root_first_with_suffixes(sandwich):
    [(frames, count)] = profiles.parse_collapsed(resting(sandwich, "-f", "collapsed").stdout)
    assert count > 0
    assert re.search(r";java/lang/Thread\.run_\[0];.*;Sandwich\.outer_\[[0j]];Java_Sandwich_outer;"
                     r"call_back_\[i];.*;Sandwich\.callback_\[[1j]];Sandwich\.inner_\[j];"
                     r"Java_Sandwich_inner;middle_\[i];innermost_\[i];\w*pause"
                     r"(;\w*syscall_cancel\w*)*$", ";".join(frames))


def test_lines_and_offsets_split_frames(sandwich):
    [(frames, _)] = profiles.parse_collapsed(resting(sandwich, "-f", "collapsed", "--lines").stdout)
    assert "innermost:15_[i]" in frames
    assert any(frame.startswith("Sandwich.callback:15_") for frame in frames)

    text = resting(sandwich, "-f", "collapsed", "--offsets", "--debuginfo", "none").stdout
    offset = re.search(r";Java_Sandwich_inner \[libsandwich\.so\+(0x\w+)];", text)[1]
    library = testkit.scenarios.library("sandwich")
    assert output_of("addr2line", "-fe", library, hex(int(offset, 16) - 1)).startswith("innermost")


def test_an_incomplete_stack_stands_under_its_reason(default_jdk, launch):
    jvm = launch(default_jdk, "Workloads")
    with running(jvm, "steady"):
        result = jpns.run("sample", "-m", "wall", "-d", "200ms", "-t", "steady", "--never-stop",
                          "-f", "collapsed", jvm,
                          prefix=(testkit.scenarios.program("refuse"), "perf_event_open"))
    count = re.search(r"^\[incomplete: thread not captured] (\d+)$", result.stdout, re.MULTILINE)[1]
    assert f" {count} incomplete: thread not captured" in result.stderr


def test_svg_is_well_formed_and_its_boxes_nest(hostile):
    space = "{http://www.w3.org/2000/svg}"
    svg = xml.parse(hostile["svg"]).getroot()
    assert {element.tag for element in svg.iter()} == {
        space + tag for tag in ("svg", "g", "rect", "text", "title")}
    titles = [title.text for title in svg.iter(space + "title")]
    assert any(title.startswith("[" + THREAD.replace("\uffff", "\\uffff")) for title in titles)
    assert any(title.startswith(METHOD) and FILE in title for title in titles)

    boxes = [[float(group.find(space + "rect").get(key)) for key in ("x", "y", "width")]
             for group in svg.iter(space + "g")]
    for x, y, width in boxes[1:]:
        assert any(below == y + 16 and left - 0.2 <= x and x + width <= left + span + 1
                   for left, below, span in boxes)


@pytest.mark.parametrize("by_thread", [True, False])
def test_speedscope_meets_its_schema(hostile, sandwich, by_thread):
    found = CACHE.glob("tools/node_modules/speedscope/dist/release/file-format-schema.json")
    schema = json.loads(need(next(found, None), "npm's speedscope").read_text())
    document = (json.loads(hostile["speedscope"].read_text()) if by_thread
                else resting(sandwich, "-f", "speedscope").json())
    need_module("jsonschema").validate(document, schema)
    [profile] = document["profiles"]
    assert sum(profile["weights"]) == profile["endValue"] > 0
    assert len(profile["weights"]) == len(profile["samples"])
    names = [[document["shared"]["frames"][i]["name"] for i in stack]
             for stack in profile["samples"]]
    if by_thread:
        assert THREAD in profile["name"]
        assert any(stack[-1] == METHOD for stack in names)
    else:
        *_, outer, middle, inner, wrapper = (name for name in names[0]
                                             if "syscall_cancel" not in name)
        assert [outer, middle, inner] == ["Java_Sandwich_inner", "middle", "innermost"]
        assert wrapper.endswith("pause")


def test_pprof_reads_counts_inlines_lines_and_build_ids(sandwich, tmp_path):
    result = resting(sandwich, "-o", tmp_path / "out.pb.gz", "-r", 100)
    count = int(re.search(r"(\d+) samples in", result.stderr)[1])
    raw = pprof("-raw", tmp_path / "out.pb.gz")
    assert "samples/count wall/nanoseconds" in raw
    assert re.search(rf"^ *{count} +{count * 10_000_000}: ", raw, re.MULTILINE)
    assert "thread:[sandwich]" in raw
    assert re.search(r"innermost \S*sandwich.c:15\b.*\n +middle .*\n +Java_Sandwich_inner ", raw)
    assert re.search(r"libsandwich\.so [0-9a-f]{40}", raw)
    assert "Sandwich.callback Sandwich.java:15" in raw


def test_pprof_shows_hostile_names_as_text(hostile):
    traces = pprof("-traces", hostile["pprof"])
    assert METHOD in traces and THREAD in traces
    assert "\033" not in traces
