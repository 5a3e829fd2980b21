"""seeds.py FOLDER CORE...: writes FOLDER/seeds/TARGET/*, and FOLDER/cores/CORE unless it is there.

A CORE is named SCENARIO-RELEASE. It is kept, because a finding of the target jvm needs its core.
"""

import gzip
import io
import lzma
import random
import re
import struct
import sys
import tempfile
import zipfile
from pathlib import Path

import testkit
from support.packs import STORED, parts as parts_of
from testkit import jdks, scenarios
from testkit.processes import output_of

ARGUMENTS = {"Shapes": [20], "Sandwich": ["block"], "Virtual": [3]}
SMALL_LIBRARY = ("-nostartfiles", "-Wl,-z,noseparate-code,-z,norelro,--build-id")


def noise(count, size):
    generator = random.Random(1)
    return [generator.randbytes(generator.randrange(1, size)) for _ in range(count)]


def cfi():
    def function(code, rules):
        code, rules = bytes.fromhex(code), bytes.fromhex(rules)
        return bytes([len(code), len(rules)]) + code + rules

    x86_64 = [
        function("554889e5534883ec18ffd0c9c3", "410e108602430d06418303"),
        function("e87bffffffe876000000ffd0f4", "0710"),
        function("554889e54829fcffd0c9c3", ""),
        function("48c7c00f0000000f05", "0f0b770880003f1a3b2a33242210030277101606027600"),
    ]
    aarch64 = [
        function("010000d4c0035fd6", "00"),
        function("3f2303d5fd7bbea9fd030091ddffff97000020d4", "442d440e209d049e03"),
        function("e0ffff9720003fd6000020d4", ""),
        function("681180d2010000d4", ""),
    ]
    stack = struct.pack("<8H", 0x4004, 0x104, 0x85, 0x8000, 0x4008, 0x85, 0x8a, 0x180)
    return [struct.pack("<B3H", flags, pc, 0x4004, 0x90) + b"".join(functions) + stack
            for cpu, functions in enumerate([x86_64, aarch64]) for flags in (cpu, cpu | 14)
            for pc in (4, 11, 0x109, 0x180, 0x184)]


def elf():
    builds = [("-gdwarf-4",), ("-gdwarf-5", "-gz"), ("-s", "-Wl,--hash-style=sysv"),
              ("-fno-asynchronous-unwind-tables", "-g1")]
    paths = [scenarios.library("plugin", *SMALL_LIBRARY, *flags) for flags in builds]
    images = [path.read_bytes() for path in paths]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "mini").write_bytes(lzma.compress(images[3], check=lzma.CHECK_NONE))
        output_of("objcopy", f"--add-section=.gnu_debugdata={folder}/mini",
                  f"--add-gnu-debuglink={folder}/mini", paths[2], folder / "library")
        images.append((folder / "library").read_bytes())
    return [image[:9] + bytes([source]) + image[10:] for image in images for source in range(3)]


def demangle():
    return [b"_ZN9JavaCalls11call_helperEP9JavaValueRK12methodHandleP17JavaCallArgumentsP6Thread",
            b"_ZZN6shapes3BoxIlE4openElPKcENKUllE_clEl.cold", b"_Z1fIJiiEEvDpT_",
            b"_Z1fIiEDTplfp_Li1EET_", b"_ZN4core3fmt5write17h0123456789abcdefE",
            b"_RINvNtCs1234_4core3mem4swapFG_RL0_hEuDNtB2_1TEL_Kj1_E", b"_RNvC1au6f_5gaa"]


def core_notes():
    def note(kind, data):
        return struct.pack("<3I8s", 5, len(data), kind, b"CORE") + data + bytes(-len(data) % 4)

    status = bytearray(336)
    struct.pack_into("<I", status, 32, 7)
    struct.pack_into("<Q", status, 112 + 19 * 8, 0x10800)
    files = struct.pack("<8Q", 2, 4096, 0x20000, 0x21000, 0, 0x21000, 0x22000, 1)
    return [note(1, status) + note(3, bytes(40) + b"java".ljust(96, b"\0"))
            + note(6, struct.pack("<6Q", 33, 0x20000, 3, 0x20040, 0, 0))
            + note(0x53494749, struct.pack("<4iQ", 11, 0, 1, 0, 8).ljust(128, b"\0"))
            + note(0x46494C45, files + b"/made/up/libjvm.so\0/made/up/libjvm.so (deleted)\0")]


def core():
    notes, head = core_notes()[0], elf()[0][:1024]
    start = 64 + 3 * 56
    image = struct.pack("<4s3B9x2HI3QI6H", b"\x7fELF", 2, 1, 1, 4, 62, 1, 0, 64, 0, 0, 64, 56, 3,
                        0, 0, 0)
    for kind, offset, address, size in [(4, 0, 0, len(notes)), (1, len(notes), 0x10700, 512),
                                        (1, len(notes) + 512, 0x20000, len(head))]:
        image += struct.pack("<2I6Q", kind, 7, start + offset, address, 0, size, 4096, 4)
    image += notes + bytes(512) + head
    return [image, gzip.compress(image, mtime=0), lzma.compress(image, preset=0), head,
            b"JAVA PROFILE 1.0.2\0", b"#\n# A fatal error has been detected by the Java Runtime"]


def vmstructs():
    """Tables of the names that the library asks for, with one layout of six cells a row."""
    sources = "".join(path.read_text() for path in sorted(testkit.ROOT.glob("vmstructs/*.[ch]")))
    names = sorted({name for text in re.findall(r'"([\w:|<>\[\]]+)"', sources)
                    for name in text.split("|") if name})
    seeds = []
    for part in range(8):
        fields = [name.split("::", 1) for name in names if "::_" in name][part::8]
        others = [[name] for name in names if "::_" not in name][part::8]
        memory = bytearray(256)

        def store(data):
            memory.extend(data)
            return len(memory) - len(data)

        def table(entries):
            rows = b"".join(
                struct.pack("<6Q", *(store(text.encode() + b"\0")
                                     for text in (entry[0], entry[-1], "int")), 8 * i, i % 2, 8)
                for i, entry in enumerate(entries))
            return [store(rows + bytes(48)), 48]

        exports = [*table(fields), 0, 8, 16, 24, 32, 40, *table(others), 0, 16, 24,
                   *table(others), 0, 24, *table([]), 0, 24]
        struct.pack_into(f"<{len(exports)}Q", memory, 0, *exports)
        seeds.append(bytes(memory))
    return seeds


def repl_syntax():
    script = 'thread "Timer #1" # comment\r\nprint this.table[3].key\nx/4 rsp+0x10\npns 1 2 3\n'
    return [script.encode(), script.encode("utf-16")]


def repl():
    in_frame = ["info frame", "locals", "locks", "print this.name", "print args[0]", "registers",
                "list", "bytecode", "disassemble", "x/4 sp+8", "find pc", "pns sp fp pc"]
    scripts = [f"thread main\nframe {number}\n" + "\n".join(in_frame) for number in range(0, 18, 3)]
    scripts += ["threads *a*\nbt full 3\nup 2\ndown\nps\nfindings\nrefresh", "pss", "help x",
                "flags Use*\nvmstructs JavaThread\nlibraries *jvm*", "disassemble JVM_Sleep 4",
                "print java.lang.System.out.lock\nfind 0x10\nx libjvm.so+0x40 2"]
    return [script.encode() + b"\0" + damage
            for script, damage in zip(scripts * 2, [b""] * len(scripts) + noise(len(scripts), 190))]


def options():
    lines = ["dump -t 0x10 -o a.json --debuginfo=full --debug-dir . 1", "repl -c bt --freeze 1",
             "sample -d 1.5m -r99 --loop 10s -o %p-%t.svg --mode wall -- java -jar a.jar"]
    return [line.replace(" ", "\0").encode() for line in lines]


def perf_ring():
    def record(kind, *words):
        return struct.pack(f"<IHH{len(words)}Q", kind, 0, 8 + 8 * len(words), *words)

    sample = record(9, 7 << 32, 1, 2, 2, 1, 99, 2, *range(17), 16, 0, 0, 8)
    others = b"".join(record(kind, *[0] * 9) for kind in (1, 2, 3, 4, 7))
    return [b"\xfa" + sample + others]


def recordings():
    stored = (testkit.ROOT / "tests" / "sample" / "recordings" / "version-1.jfr").read_bytes()
    foreign = stored.replace(b"jpns.", b"some.")
    collapsed = b"[a tid=1];[incomplete: b];c/D$$Lambda/0x1f.e:7_[j];F::g;h_[k] 2\ni 1"
    return [whole + bytes(padding) for whole in (stored, foreign) for padding in range(7)] + [
        collapsed]


def packs():
    """Unpacked, so that a change gets past the checksums: whole, and with the dump alone."""
    for path in sorted(STORED.glob("*.pack")):
        parts = [struct.pack("<BI", kind, len(plain)) + plain
                 for kind, plain in parts_of(path.read_bytes())]
        yield from (bytes([choice]) + b"".join(parts[:2]) for choice in range(6))
        if sum(map(len, parts)) < 1 << 20:
            yield from (bytes([choice]) + b"".join(parts) for choice in (4, 5))


def procfs():
    return [b"7 (a) b) S 1 7 7 0 -1 4194304 1 0 0 0 3 4 0 0 20 0 19 0 5 6 7 8",
            b"Tgid:\t7\nTracerPid:\t0\nUid:\t1\t2\t3\t4\nGid:\t1\t2\t3\t4\nNSpid:\t7\t1\n"
            b"CapPrm:\t0f\nCapEff:\t0f\nSeccomp:\t2\nvoluntary_ctxt_switches:\t3\n",
            b"7f00-8f00 r-xp 00001000 fd:01 77   /a b\\012c.so (deleted)"]


def zip_archives():
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in ("a/A.java", "a/B.java"):
                archive.writestr(zipfile.ZipInfo(name), "class B {}\n" * 9, method)
        yield buffer.getvalue()


def all_seeds():
    return {
        "cfi": cfi(), "elf": elf(), "demangle": demangle(), "core_notes": core_notes(),
        "core": core(), "vmstructs": vmstructs(), "repl_syntax": repl_syntax(), "procfs": procfs(),
        "zip": zip_archives(), "jvm": noise(16, 190), "repl": repl(),
        "options": options(), "perf_ring": perf_ring(), "recording": recordings(),
        "pack": packs(), "pack_file": [(STORED / "sandwich-8.pack").read_bytes()],
        **{name: noise(8, 64)
           for name in ("scopes", "values", "line_table", "fields", "bytecode", "names")},
    }


def write_core(path):
    scenario, release = path.name.split("-")
    flags = ["-Xmx32m", "-Xss256k", "-Xbatch"]
    with testkit.launch(jdks.of_release(int(release)), scenario, *ARGUMENTS.get(scenario, []),
                        flags=flags) as jvm:
        testkit.gcore(jvm, path.with_suffix(".partial")).rename(path)


def main(folder, cores):
    for target, seeds in all_seeds().items():
        (folder / "seeds" / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / "seeds" / target / str(number)).write_bytes(seed)
    (folder / "cores").mkdir(exist_ok=True)
    for name in cores:
        if not (folder / "cores" / name).exists():
            write_core(folder / "cores" / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
