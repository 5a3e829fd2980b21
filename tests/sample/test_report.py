"""`jpns report` on stored files, on those of other tools, and on two runs."""

import collections
import json
import random
import re
import signal
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest

from testkit import jpns, profiles
from testkit.profiles import percent_under, stacks
from testkit.references import jfr_events

STORED = Path(__file__).parent / "recordings"
VERSION_1 = STORED / "version-1.jfr"


def report(*arguments, **options):
    return jpns.run("report", "-f", "json", *arguments, **options).json()


def written(path, contents):
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def test_a_recording_of_version_1_still_gives_what_its_run_gave():
    live = json.loads((STORED / "version-1.json").read_text())
    again = report("--threads", VERSION_1)
    assert {key: again[key] for key in live if key != "stacks"} | {"stacks": None} == live | {
        "stacks": None}
    assert stacks(again) == stacks(live)


def test_a_later_version_is_refused(tmp_path):
    whole = VERSION_1.read_bytes()
    pid = json.loads((STORED / "version-1.json").read_text())["target"]["pid"]
    start = bytes([1, 1, pid & 0x7f | 0x80])
    assert whole.count(start) == 1
    later = written(tmp_path / "a.jfr", whole.replace(start, bytes([1, 2, start[2]])))
    assert "version 2" in jpns.run("report", later, status=1).stderr


def test_a_cut_file_gives_what_is_whole_with_a_warning(tmp_path):
    whole = VERSION_1.read_bytes()
    known = {tuple(stack.names) for stack in stacks(report(VERSION_1))}
    counts = []
    for size in range(1, len(whole), len(whole) // 40):
        result = jpns.run("report", "-f", "json", written(tmp_path / "a.jfr", whole[:size]),
                          status=None)
        assert result.status in (0, 1) and ("cut short" in result.stderr or size < 4)
        taken = [] if result.status else stacks(result.json())
        assert {tuple(stack.names) for stack in taken} <= known
        counts.append(profiles.count(taken))
    assert counts == sorted(counts) and len(set(counts)) > 2
    assert counts[-1] == report(VERSION_1)["samples"]


def test_damage_never_crashes_or_hangs_any_format(tmp_path):
    generator = random.Random(1)
    refused = 0
    for _ in range(60):
        damaged = bytearray(VERSION_1.read_bytes())
        for _ in range(3):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        outputs = [word for suffix in ("html", "svg", "json", "pb.gz", "speedscope")
                   for word in ("-o", tmp_path / f"out.{suffix}")]
        result = jpns.run("report", "-o", "-", *outputs, written(tmp_path / "a.jfr", damaged),
                          status=None)
        assert result.status == 0 or "cannot read" in result.stderr
        refused += result.status
    assert refused > 10


@pytest.mark.parametrize("contents, complaint", [
    (b"", "it is empty"),
    (b"\x7fELF\2\1\1\0" * 99, "neither a JFR recording nor collapsed stacks"),
    (b'{"format": 1}\n', "neither a JFR recording nor collapsed stacks"),
    (b"a;b 1\nnonsense\na 2\n", "line 2"),
    (b"FLR\0" + struct.pack(">HH", 0, 9) + bytes(60), "version 0.9"),
    (b"FLR\0" + struct.pack(">HH7QI", 2, 0, 0, 68, 68, 1, 1, 1, 1, 1), "impossible size"),
])
def test_a_foreign_file_gets_a_clear_error(tmp_path, contents, complaint):
    assert complaint in jpns.run("report", written(tmp_path / "a", contents), status=1).stderr


def test_refuses_what_makes_no_sense(tmp_path):
    plain = written(tmp_path / "a.collapsed", "a;b 1\n")
    for words, status, complaint in [
        (["-o", plain, plain], 2, "would overwrite"),
        (["--base", plain, "-f", "json", plain], 2, "no place for --base"),
        (["--from", "2s", "--to", "1s", plain], 2, "later than"),
        (["--from", "25:00", plain], 2, "time of day"),
        (["--from", "1s", plain], 1, "need a JFR file"),
        (["-m", "cpu", VERSION_1], 1, "-m wall"),
        ([tmp_path], 1, "not a regular file"),
    ]:
        assert complaint in jpns.run("report", *words, status=status).stderr


@pytest.mark.plain_only
def test_reads_the_recorder_of_each_jdk_as_its_own_tool_does(jdk, launch, tmp_path):
    path = tmp_path / "jdk.jfr"
    flag = f"-XX:StartFlightRecording=filename={path},settings=profile,dumponexit=true"
    jvm = launch(jdk, "Split", flags=[flag])
    profiles.sample(jvm, "-d", "500ms", "--debuginfo", "none")
    jvm.process.send_signal(signal.SIGTERM)
    jvm.process.wait(60)
    expected = collections.Counter(
        (event["sampledThread"]["javaName"],
         *((frame["method"]["name"], max(frame["lineNumber"], 0))
           for frame in event["stackTrace"]["frames"]))
        for event in jfr_events(jdk, path, "jdk.ExecutionSample", 100))
    profile = report(path)
    found = collections.Counter()
    for stack in stacks(profile):
        found[stack.thread, *((f["method"], f.get("line", 0)) for f in stack.frames)] += stack.count
    assert found == expected and profile["rate"] == 100
    assert percent_under(stacks(profile, "busy"), "Split.work") > 50
    assert not re.search(r"Lambda[^;]*\d{4}", jpns.run("report", "-f", "collapsed", path).stdout)


def test_collapsed_stacks_that_were_edited(tmp_path):
    path = written(tmp_path / "a", "a;b 2 \t\r\n  \n\na;c 1\n")
    assert jpns.run("report", "-f", "collapsed", path).stdout == "a;b 2\na;c 1\n"
    path = written(tmp_path / "a", "a;b 2\ra;c 1\r")
    assert "carriage returns" in jpns.run("report", path, status=1).stderr


def test_collapsed_stacks_come_back_as_they_went_in(tmp_path):
    options = ("--threads", "--lines", "-f", "collapsed")
    first = jpns.run("report", *options, VERSION_1).stdout
    assert jpns.run("report", *options, written(tmp_path / "a", first)).stdout == first
    foreign = "java/lang/Thread.run;a/B.c;Foo::bar;inflate.part.0;do_syscall_64_[k] 3\n"
    path = written(tmp_path / "b", foreign)
    assert jpns.run("report", "-f", "collapsed", path).stdout == foreign
    stack, = stacks(report(path, path))
    assert stack.count == 6 and stack.names[3:] == ["a.B.c", "java.lang.Thread.run"]


@pytest.mark.parametrize("exact, stable", [
    ("Split$$Lambda/0x00007f3a1c000a00", "Split$$Lambda"),
    ("a/Split$$Lambda$14/0x0000000800c01000", "a/Split$$Lambda"),
    ("Split$$Lambda$1/834600351", "Split$$Lambda"),
    ("Split$$Lambda+0x00007f8177090218/543846639", "Split$$Lambda"),
    ("Face$$Lambda$3.0x00007f8177090218.543846639", "Face$$Lambda"),
    ("java/lang/invoke/LambdaForm$MH/0x00007f3a1c004400", "java/lang/invoke/LambdaForm$MH"),
    ("jdk/proxy2/$Proxy17", "jdk/proxy/$Proxy"),
    ("sun/reflect/GeneratedMethodAccessor8", "sun/reflect/GeneratedMethodAccessor"),
    ("v2/Base64$1", "v2/Base64$1"),
    ("a/Face$Proxy2Pool", "a/Face$Proxy2Pool"),
])
def test_names_lose_only_what_changes_between_runs(tmp_path, exact, stable):
    path = written(tmp_path / "a", f"{exact}.run_[j] 1\n")
    assert jpns.run("report", "-f", "collapsed", path).stdout == f"{stable}.run_[j] 1\n"


@pytest.mark.plain_only
def test_stacks_of_two_runs_match_and_json_keeps_the_exact_name(default_jdk, launch):
    def idle_stack(jvm):
        words = ("sample", "-m", "wall", "-d", "100ms", "-t", "idle", "--debuginfo", "none", jvm)
        stack, = stacks(jpns.run(*words, "-f", "json").json())
        assert any(re.search(r"Lambda.*[\da-f]{6}", name) for name in stack.names)
        return jpns.run(*words, "-f", "collapsed").stdout.rsplit(" ", 1)[0]

    first, second = (idle_stack(launch(default_jdk, "Workloads")) for _ in range(2))
    assert first == second and "Workloads$$Lambda.run" in first


def test_the_table_of_totals_leaves_out_thread_start_up(tmp_path):
    path = written(tmp_path / "a", "start;call;App.run_[0];leaf 60\nstart;call;App.run_[0] 10\n"
                   "start;compile;a 20\nstart;compile;b 10\n")
    totals = jpns.run("report", path).stdout.split("by total share")[1]
    methods = re.findall(r"^[ \d.]{17}(\S+)$", totals, re.M)
    assert methods == ["App.run", "leaf", "compile", "a", "b"]


def test_the_table_has_own_and_total_shares_and_callers(tmp_path):
    path = written(tmp_path / "a", "root;main;a;leaf 60\nroot;main;b;b;leaf 20\nroot;main;b 20\n")
    assert jpns.run("report", path).stdout.split("\n")[1:] == [
        "100 samples",
        "",
        "   OWN%  TOTAL%  METHOD, by own share",
        "   80.0    80.0  leaf",
        "                    from a 75%, b 25%",
        "   20.0    40.0  b",
        "                    from main 100%",
        "",
        "   OWN%  TOTAL%  METHOD, by total share",
        "    0.0   100.0  main",
        "                    from root 100%",
        "   80.0    80.0  leaf",
        "    0.0    60.0  a",
        "                    from main 100%",
        "   20.0    40.0  b",
        ""]


def test_a_comparison_allows_for_runs_of_different_length(tmp_path):
    old = written(tmp_path / "old", "[w tid=1];main;same 500\n[w tid=1];main;less 400\n"
                                    "[w tid=1];main;gone 100\n")
    new = written(tmp_path / "new", "[w tid=2];main;same 50\n[w tid=2];main;less 10\n"
                                    "[w tid=2];main;more 40\n")

    def compared(*words):
        return jpns.run("report", "--base", old, *words, new).stdout

    assert ("own share\n  +40.0     0.0    40.0  more\n  -30.0    40.0    10.0  less\n"
            "  -10.0    10.0     0.0  gone\n\n") in compared()
    assert compared("--threads", "-f", "collapsed") == (
        "[w];main;gone 10 0\n[w];main;less 40 10\n[w];main;more 0 40\n[w];main;same 50 50\n")
    boxes = ElementTree.fromstring(compared("-f", "svg")).findall("{*}g")
    colors = {box[0].text.split()[0]: bytes.fromhex(box[1].get("fill")[1:]) for box in boxes}
    assert {name: (red > blue) - (red < blue) for name, (red, _, blue) in colors.items()} == {
        "all": 0, "main": 0, "same": 0, "more": 1, "less": -1}
    assert "No method's share has changed" in jpns.run("report", "--base", old, old).stdout
