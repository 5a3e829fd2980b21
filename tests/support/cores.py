"""Reads and alters cores without jpns."""

import re
import shutil
import struct
from collections import namedtuple

import pytest

from testkit import cores, jpns
from testkit.paths import SCENARIOS
from testkit.processes import output_of

Segment = namedtuple("Segment", "type flags offset address physical written size align")
PT_LOAD, PT_NOTE = 1, 4
NT_FILE_HEADER = b"ELIFCORE\0\0\0\0"

SANDWICH = ["innermost", "middle", "Java_Sandwich_inner", "Sandwich.inner", "Sandwich.callback",
            "call_stub", "JavaCalls::call_helper", "call_back", "Java_Sandwich_outer",
            "Sandwich.outer", "java.lang.Thread.run"]
JAVA_SANDWICH = [name for name in SANDWICH if "." in name]


def enter(stack, manager):
    """Enters a context of testkit.cores, or skips the test where the kernel keeps cores away."""
    try:
        return stack.enter_context(manager)
    except cores.NoKernelCores as reason:
        pytest.skip(str(reason))


def segments(core):
    with core.open("rb") as file:
        header = file.read(64)
        file.seek(struct.unpack_from("<Q", header, 32)[0])
        table = file.read(56 * struct.unpack_from("<H", header, 56)[0])
    return [Segment(*fields) for fields in struct.iter_unpack("<IIQQQQQQ", table)]


def file_note(core):
    """Where the NT_FILE note's contents are in the core, and those contents."""
    notes = next(segment for segment in segments(core) if segment.type == PT_NOTE)
    with core.open("rb") as file:
        file.seek(notes.offset)
        data = file.read(notes.written)
    header = data.index(NT_FILE_HEADER)
    start = header + len(NT_FILE_HEADER)
    return notes.offset + start, data[start:start + struct.unpack_from("<I", data, header - 4)[0]]


def mapped_files(core):
    """(start, path) of each mapping."""
    _, note = file_note(core)
    count = struct.unpack_from("<Q", note)[0]
    starts = [entry[0] for entry in struct.iter_unpack("<QQQ", note[16:16 + 24 * count])]
    return list(zip(starts, note[16 + 24 * count:].decode().split("\0")))


def offset_of(core, address):
    segment = next(each for each in segments(core)
                   if each.type == PT_LOAD and 0 <= address - each.address < each.size)
    return segment.offset + address - segment.address


def copy(core, folder, size=None):
    folder.mkdir(exist_ok=True)
    output_of("cp", "--sparse=always", core, folder / "core")
    if size is not None:
        with (folder / "core").open("r+b") as file:
            file.truncate(size)
    return folder / "core"


def patch(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def gone(path):
    return "/@" + str(path)[2:]


def from_elsewhere(core, folder, wanted=lambda path: True):
    """A copy of the core in which the files' paths lead nowhere, as on another machine."""
    moved = copy(core, folder)
    offset, note = file_note(core)
    paths = [path for _, path in mapped_files(core)]
    names = "\0".join(gone(path) if wanted(path) else path for path in paths)
    patch(moved, offset + 16 + 24 * len(paths), names.encode())
    return moved


def place(source, root, path):
    """Copies a file to its absolute path inside a sysroot."""
    destination = root / str(path).lstrip("/")
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    return destination


def line_of(source, text):
    lines = (SCENARIOS / source).read_text().split("\n")
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def crash_of(document):
    """The crash finding, which comes first, and its thread."""
    finding = document["findings"][0]
    assert finding["kind"] == "crash"
    (index,) = finding["threads"]
    return finding, document["threads"][index]


def short_names(thread):
    trimmings = r"^StubRoutines::|\(.*|\.(isra|cold|constprop|part)\b.*"
    return [re.sub(trimmings, "", name) for name in jpns.names(thread)]


def assert_in_order(thread, expected):
    names = short_names(thread)
    remaining = iter(names)
    assert all(name in remaining for name in expected), names[:60]


def frame_named(thread, name):
    return thread["frames"][short_names(thread).index(name)]


def stacks(document):
    return {thread["tid"]: thread["frames"] for thread in document["threads"]}
