"""Makes packs, and takes them apart by the description in docs/cores.md."""

import struct
import subprocess

from support.dumps import QUICK
from support.repl import answers
from testkit import ROOT, jpns

STORED = ROOT / "tests" / "pack" / "packs"
DUMP, PROCESS, STACKS, LIBRARIES, MEMORY = range(1, 6)


def pack(target, path, *options):
    """Quickly: with a short watch, and without native lines."""
    jpns.run("pack", *QUICK, "-d", "0.05", "-o", path, *options, target)
    return path


def table(content):
    """Each part's kind, offset and size."""
    magic, _, count = struct.unpack_from("<8sII", content)
    assert magic == b"JPNSPACK"
    return [struct.unpack_from("<III", content, 16 + 16 * row) for row in range(count)]


def parts(content):
    """Each part's kind, and its bytes as the zstd program unpacks them."""
    return [(kind, subprocess.run(["zstd", "-d"], input=content[offset:offset + size],
                                  capture_output=True, check=True).stdout)
            for kind, offset, size in table(content)]


def unpacked(path):
    return b"".join(plain for _, plain in parts(path.read_bytes()))


def walks(path, threads, command):
    """What `pns` or `rewalk` prints for each thread, without the lines of locks."""
    commands = [each for name in threads for each in (f"thread {name}", command)]
    texts = answers(path, *commands, options=["--virtual", "--debuginfo=full"], status=None)
    assert [text for text in texts[::2] if "jpns: line" in text] == []
    return {name: [line for line in text.splitlines() if not line.lstrip().startswith("- ")]
            for name, text in zip(threads, texts[1::2])}
