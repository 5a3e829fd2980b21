"""Packs that are kept in the repository, and need no JDK. docs/cores.md says how to add one."""

import gzip
import struct

import pytest

from support.packs import DUMP, MEMORY, PROCESS, STORED, table, walks
from support.repl import answers
from support.why import summaries, why
from testkit import jpns

VERSION_1 = STORED / "version-1.pack"
EVERY_COMMAND = ("thread timed-read", "bt full", "rewalk", "frame 3", "info frame", "print this",
                 "bytecode", "list", "disassemble", "registers", "x $sp", "pns $sp $fp $pc",
                 "find $pc", "libraries", "flags", "pss", "why")


@pytest.mark.parametrize("case", sorted(STORED.glob("*.txt")), ids=lambda path: path.stem)
def test_a_case_is_walked_right(case):
    blocks = [block.splitlines() for block in case.read_text().split("\n\n")]
    expected = {thread: frames for thread, *frames in blocks}
    assert all(len(frames) > 10 for frames in expected.values())
    assert walks(case.with_suffix(".pack"), list(expected), "rewalk") == expected


def test_version_1_has_its_dump():
    dump = jpns.dump(VERSION_1, "--locals")
    assert dump["target"]["java_version"].startswith("21.0.10")
    reader = jpns.thread(dump, "timed-read")
    wait = reader["waiting_for"]
    assert (wait["kind"], wait["action"], wait["fd"]) == ("socket", "read", 7)
    assert wait["peer"].startswith("127.0.0.1:") and 899_000 < wait["timeout_ms"] <= 900_000
    top, caller = reader["frames"][0], jpns.java_frames(reader)[1]
    assert (top["symbol"], top["line"], reader["complete"]) == ("poll", 29, True)
    assert (caller["method"], caller["bci"], caller["line"]) == ("park", 90, 191)
    assert {each["name"]: each["value"] for each in caller["locals"]}["nanos"].isdigit()
    assert "\tat Outside.lambda$sockets$2(Outside.java:66)\n" in jpns.run(
        "-f", "jstack", VERSION_1).stdout


def test_version_1_has_its_findings_and_vitals():
    answer = why(VERSION_1)
    assert ("process", "problem", ["pipeline"]) in summaries(answer)
    assert ("process", "note", ["input"]) in summaries(answer)
    assert answer["vitals"]["cpus"] == 2
    text = jpns.run("why", "--check", VERSION_1, status=3).stdout
    assert "(cat), which is writing to stdout, a full pipe" in text and " of 64 MB; " in text
    crash = jpns.dump(STORED / "crash-17.pack")["findings"][0]
    assert crash["signal"] == "SIGSEGV"
    assert "called from Crash.copy (about Crash.java:21)" in crash["text"]


def test_version_1_has_its_memory():
    port = jpns.thread(jpns.dump(VERSION_1), "timed-read")["waiting_for"]["peer"].split(":")[1]
    _, value, flag, bytecode = answers(VERSION_1, "thread timed-read", "print this.port",
                                       "flags MaxHeapSize", "bytecode")
    assert f"this.port = {port}\n" in value and "= 67108864" in flag
    assert "=>    90: invokestatic sun.nio.ch.Net.poll(" in bytecode
    assert walks(VERSION_1, ["stdout"], "rewalk") == walks(VERSION_1, ["stdout"], "pns")


@pytest.fixture
def written(tmp_path):
    def write(content):
        (tmp_path / "a.pack").write_bytes(content)
        return tmp_path / "a.pack"
    return write


def test_it_may_be_compressed_or_piped(written):
    content, expected = VERSION_1.read_bytes(), jpns.run(VERSION_1).stdout
    assert jpns.run(written(gzip.compress(content, 1))).stdout == expected
    assert jpns.run("/dev/stdin", input=content).stdout == expected


def test_a_later_version_is_refused(written):
    path = written(b"JPNSPACK" + struct.pack("<I", 2) + VERSION_1.read_bytes()[12:])
    for command in ("dump", "why", "repl", "pack"):
        assert "pack of version 2, and this jpns reads up to version 1: use a newer" in jpns.run(
            command, path, status=1).stderr


def assert_survives(path, warning):
    result = jpns.run("--locals", path)
    assert result.stdout == jpns.run("--locals", VERSION_1).stdout and warning in result.stderr
    texts = answers(path, *EVERY_COMMAND, status=None)
    assert "int timeout = 900000" in texts[1] and "Other process" in texts[-1]
    assert "not in the pack" in "".join(texts)


def test_a_cut_pack_gives_what_survives(written):
    content = VERSION_1.read_bytes()
    for size in (3, 8, 20):
        assert "cut short" in jpns.run(written(content[:size]), status=1).stderr
    for kind, offset, size in table(content):
        path = written(content[:offset + size // 2])
        if kind in (DUMP, PROCESS):
            error = jpns.run(path, status=1).stderr
            assert "cut short" in error and "no stack survives" in error
        else:
            missing = len(content) - path.stat().st_size
            assert_survives(path, f"is cut short: {missing / 1024:.1f} KiB")


def test_a_damaged_part_is_never_used(written):
    content = VERSION_1.read_bytes()
    for kind, offset, size in table(content):
        at = offset + size // 2
        path = written(content[:at] + bytes([content[at] ^ 1]) + content[at + 1:])
        if kind in (DUMP, PROCESS):
            assert "damaged; its dump is lost" in jpns.run(path, status=1).stderr
        else:
            assert_survives(path, "is damaged")


@pytest.mark.parametrize("field", range(4), ids=["kind", "offset", "size", "unpacked size"])
def test_a_damaged_table_costs_one_part(written, field):
    content = bytearray(VERSION_1.read_bytes())
    row = [kind for kind, _, _ in table(content)].index(MEMORY)
    struct.pack_into("<I", content, 16 + 16 * row + 4 * field, 0xfffffff0)
    assert_survives(written(content), "is damaged")
