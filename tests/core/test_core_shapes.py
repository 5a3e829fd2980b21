"""Cores as users have them: compressed, cut short, or no cores at all."""

import contextlib
import gzip
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support.cores import (JAVA_SANDWICH, NT_FILE_HEADER, SANDWICH, assert_in_order, copy, crash_of,
                           enter, file_note, mapped_files, offset_of, patch, segments, stacks)
from support.needs import need_tool
from testkit import cores, gcore, jpns, scenarios, spawn
from testkit.processes import output_of

QUICK = ("--debuginfo", "none")
MIB = 1 << 20


@pytest.fixture(scope="module")
def core(default_jdk):
    with contextlib.ExitStack() as stack:
        yield enter(stack, cores.crash(default_jdk, "Sandwich", "crash",
                                       flags=cores.LEAVE_FILES_OUT))


@pytest.fixture(scope="module")
def expected(core):
    return jpns.dump(core, *QUICK)


def compress(source, destination, tool, *flags):
    need_tool(tool)
    with source.open("rb") as plain, destination.open("ab") as packed:
        subprocess.run([tool, "-c", *flags], stdin=plain, stdout=packed, check=True)
    return destination


@pytest.fixture(scope="module")
def packed(core):
    return compress(core, core.parent / "core.zst", "zstd", "-1")


def refusal(path, **options):
    result = jpns.run(*QUICK, path, status=1, **options)
    assert result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("tool, level", [("zstd", "-1"), ("lz4", "-1"), ("xz", "-0"),
                                         ("gzip", "-1")])
def test_compressed_in_two_streams_under_any_name(core, expected, tmp_path, tool, level):
    output_of("split", "-n", "2", core, tmp_path / "half-")
    for half in sorted(tmp_path.glob("half-*")):
        compress(half, tmp_path / "dump", tool, level)
        half.unlink()
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    result = jpns.run("-f", "json", *QUICK, tmp_path / "dump", env={"TMPDIR": str(scratch)})
    assert (result.json(), result.stderr) == (expected, "")
    assert not list(scratch.iterdir())


def test_core_through_a_pipe(packed, expected):
    assert jpns.dump("/dev/stdin", *QUICK, input=packed.read_bytes()) == expected


def test_temporary_file_is_nameless_private_and_sparse(packed, tmp_path):
    data = packed.read_bytes()
    with spawn(["env", f"TMPDIR={tmp_path}", jpns.PATH, "/dev/stdin"],
               stdin=subprocess.PIPE) as reader:
        reader.stdin.write(data[:-1])
        reader.stdin.flush()
        links = Path(f"/proc/{reader.pid}/fd").iterdir()
        (status,) = [link.stat() for link in links if link.readlink().parent == tmp_path]
    assert (status.st_nlink, status.st_mode & 0o077) == (0, 0)
    assert status.st_blocks * 512 < status.st_size * 0.75


def test_no_room_under_a_size_limit(packed, tmp_path):
    message = refusal(packed, prefix=["prlimit", f"--fsize={MIB}"], env={"TMPDIR": str(tmp_path)})
    assert f"no room in {tmp_path}" in message and "TMPDIR" in message


def test_no_room_on_the_disk(packed, tmp_path):
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c",
              'mount -t tmpfs -o size=2m small "$0" && exec "$@"', tmp_path]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("a private mount namespace is not allowed here")
    assert f"no room in {tmp_path}" in refusal(packed, prefix=prefix, env={"TMPDIR": str(tmp_path)})


def test_missing_temporary_directory(packed, tmp_path):
    assert "set TMPDIR" in refusal(packed, env={"TMPDIR": str(tmp_path / "typo")})


def test_unpacking_has_a_limit(core, tmp_path):
    head = copy(core, tmp_path, MIB)
    patch(head, 64 + 56 + 32, struct.pack("<Q", 1 << 50))
    assert "at most 1.0 TiB" in refusal(compress(head, tmp_path / "bomb", "gzip"))


def test_compressed_data_cut_short_or_damaged(packed, tmp_path):
    data = packed.read_bytes()
    (tmp_path / "cut").write_bytes(data[:len(data) // 2])
    assert "is cut short" in jpns.run(*QUICK, tmp_path / "cut").stderr
    (tmp_path / "damaged").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert "is damaged" in jpns.run(*QUICK, tmp_path / "damaged").stderr


def missing_bytes(warnings):
    number, unit = re.search(r"cut short: ([\d.]+) ([KM])iB of", warnings).groups()
    return float(number) * (MIB if unit == "M" else 1024)


def test_cut_after_libjvm_keeps_the_crash_and_its_java_frames(core, tmp_path):
    end_of_libjvm = max(start for start, path in mapped_files(core) if path.endswith("libjvm.so"))
    size = offset_of(core, min(start for start, _ in mapped_files(core) if start > end_of_libjvm))
    result = jpns.run("-f", "json", copy(core, tmp_path, size))
    assert missing_bytes(result.stderr) == pytest.approx(core.stat().st_size - size, rel=0.1)
    finding, thread = crash_of(result.json())
    assert finding["signal"] == "SIGSEGV"
    assert_in_order(thread, SANDWICH)


@pytest.mark.parametrize("percent", [1, 40, 70, 85, 93, 97, 99])
def test_cut_anywhere_shows_only_what_is_true(core, expected, tmp_path, percent):
    size = core.stat().st_size * percent // 100
    result = jpns.run("-f", "json", *QUICK, copy(core, tmp_path, size))
    assert missing_bytes(result.stderr) == pytest.approx(core.stat().st_size - size, rel=0.1)
    whole = stacks(expected)
    assert stacks(result.json()).keys() == whole.keys()
    for thread in result.json()["threads"]:
        pcs = [frame["pc"] for frame in thread["frames"] if not frame.get("approximate")]
        true_pcs = [frame["pc"] for frame in whole[thread["tid"]]]
        assert pcs[0] == true_pcs[0] and set(pcs) <= set(true_pcs)
        assert pcs[-1] == true_pcs[-1] if thread["complete"] else thread["incomplete_reason"]


def test_cut_core_takes_no_names_from_a_newer_file(core, tmp_path):
    cut = copy(core, tmp_path, core.stat().st_size // 2)
    assert "matched only by the sizes" in jpns.run(cut).stderr
    os.utime(cut, (0, 0))
    result = jpns.run(cut, *QUICK)
    assert "libjvm.so has been replaced" in result.stderr and "matched" not in result.stderr


def test_cut_by_the_kernel(default_jdk):
    with contextlib.ExitStack() as stack:
        core = enter(stack, cores.crash(default_jdk, "Crash", "abort", limit=MIB))
        result = jpns.run(core)
    assert "is cut short" in result.stderr and "SIGABRT" in result.stdout


def test_cut_before_the_notes_end(core, tmp_path):
    assert "nothing survives" in refusal(copy(core, tmp_path, 1000))
    message = refusal(copy(core, tmp_path, segments(core)[0].offset + 100))
    assert "is cut short" in message and "no stack survives" in message
    assert "lost the list of its libraries" in refusal(copy(core, tmp_path, file_note(core)[0]))


@pytest.mark.min_jdk(11)
def test_gcore_cut_before_its_list_of_files(default_jdk, launch, tmp_path):
    jvm = launch(default_jdk, "Sandwich", "block", flags=cores.SMALL)
    jpns.dump_when(jvm, lambda dump: "Sandwich.inner" in jpns.names(jpns.thread(dump, "sandwich")))
    core = cores.snapshot(jvm)
    cut = copy(core, tmp_path, file_note(core)[0] - len(NT_FILE_HEADER))
    document = jpns.dump(cut, *QUICK)
    assert document["findings"] == []
    assert_in_order(jpns.thread(document, "sandwich"), ["Java_Sandwich_inner", *JAVA_SANDWICH])


@pytest.mark.parametrize("contents, words", [
    (b"", "is empty"),
    (b"JAVA PROFILE 1.0.2\0\0\0\0\x08", "heap dump"),
    (gzip.compress(b"JAVA PROFILE 1.0.2\0\0\0\0\x08"), "heap dump"),
    (b"\x1f\x8b\x08 is not enough to be gzip", "damaged"),
    (b"PK\3\4", "jar"),
    (b"some words\n", "text file"),
    (b"\x7fELF\2\1", "cut short"),
    (b"\x7fELF\1\1\1".ljust(16, b"\0") + struct.pack("<HH44x", 4, 3), "32-bit"),
    (b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HH44x", 4, 243), "another CPU"),
    (b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HH44x", 4, 62), "damaged"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_says_what_a_file_is(tmp_path, contents, words):
    (tmp_path / "file").write_bytes(contents)
    assert words in refusal(tmp_path / "file").replace(str(tmp_path), "")


def test_says_what_real_files_are(core, tmp_path):
    log = shutil.copyfile(next(core.parent.glob("hs_err_pid*.log")), tmp_path / "log")
    assert "HotSpot error log" in refusal(log)
    assert "is an executable" in refusal(sys.executable)
    assert "is a shared library" in refusal(scenarios.library("sandwich"))
    assert "is a directory" in refusal(tmp_path)
    assert "is a device" in refusal("/dev/zero")


def test_core_of_another_program(tmp_path):
    with spawn(["sleep", "600"]) as sleeper:
        core = gcore(sleeper.pid, tmp_path / "core")
    assert re.search(r"core of .*sleep.*not.* HotSpot", refusal(core))
