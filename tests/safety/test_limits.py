"""JVMs that change under jpns, are damaged or are too large: all under a cap on memory and time."""

import contextlib
import json
import os
import random
import re
import struct
import zipfile
from pathlib import Path

import pytest

import testkit
from testkit import jpns, proc, profiles, wait_until
from testkit.processes import output_of

QUICK = ("--debuginfo", "none")


def capped(megabytes=512, files=64):
    """The sanitizers reserve terabytes of addresses, so there only time is capped."""
    memory = [] if jpns.sanitized() else [f"--as={megabytes << 20}"]
    return ["prlimit", "--cpu=20", f"--nofile={files}", *memory]


def test_many_threads_with_few_descriptors(default_jdk, launch):
    jvm = launch(default_jdk, "Fleet", 600, 1, flags=["-Xint"], small=False)
    for options in ((), ("--freeze",)):
        document = jpns.dump(jvm, "-t", "worker-*", *QUICK, *options, prefix=capped(files=32))
        assert [thread["complete"] for thread in document["threads"]] == [True] * 600
    profile = jpns.run("sample", "-m", "wall", "-d", "300ms", "-r", "10", "-t", "worker-*", "-f",
                       "json", "-o", "-", *QUICK, jvm, prefix=capped(files=96)).json()
    assert len({stack["thread"] for stack in profile["stacks"] if stack["complete"]}) == 600


def test_long_thread_name(default_jdk, launch):
    jvm = launch(default_jdk, "Witness")
    jvm.ask("long-name 2000000")
    [thread] = jpns.dump(jvm, "-t", "xxx*", *QUICK, prefix=capped())["threads"]
    assert thread["name"] == "x" * 4096 + "…"


def deep_threads(jvm, count, megabytes):
    def all_wait(document):
        return list(map(jpns.is_paused, document["threads"])) == [True] * count

    jvm.ask(f"deep {count} {megabytes << 20}")
    options = ("-t", "deep-*", "--freeze", *QUICK)  # a frame of alloca needs its frame pointer
    wait_until(lambda: all_wait(jpns.dump(jvm, *options, prefix=capped())), "the deep threads")
    return jpns.dump(jvm, *options, prefix=capped())["threads"]


@pytest.mark.parametrize("megabytes, whole", [(60, True), (900, False)])
def test_deep_stack(default_jdk, launch, megabytes, whole):
    [thread] = deep_threads(launch(default_jdk, "Witness"), 1, megabytes)
    assert jpns.names_from_wrapper(thread)[1] == "Java_Witness_waitBelow"
    assert thread["complete"] == whole
    assert whole or "stack" in thread["incomplete_reason"]


@pytest.mark.plain_only
def test_many_deep_stacks(default_jdk, launch):
    threads = deep_threads(launch(default_jdk, "Witness"), 40, 30)
    assert {thread["complete"] for thread in threads} == {True, False}
    assert all(thread["complete"] or "stack" in thread["incomplete_reason"] for thread in threads)


class Memory:
    """A stopped JVM of the test's own, to be damaged. Each change can be undone."""

    def __init__(self, jvm, file):
        self.jvm, self.file, self.undo = jvm, file, []
        maps = Path(f"/proc/{jvm.pid}/maps").read_text()
        base = int(re.search(r"^(\w+)-.*/libjvm\.so$", maps, re.MULTILINE)[1], 16)
        self.exports = {name: base + int(address, 16) for address, name in re.findall(
            r"^(\w+) \w (gHotSpotVM\w+)", output_of("nm", "-D", jvm.jdk.libjvm), re.MULTILINE)}
        self.fields = dict(self.table())

    def word(self, address):
        return struct.unpack("Q", os.pread(self.file, 8, address))[0]

    def string(self, address):
        return os.pread(self.file, 200, address).split(b"\0")[0].decode()

    def table(self):
        column = {name: self.word(self.exports[f"gHotSpotVMStructEntry{name}Offset"])
                  for name in ("TypeName", "FieldName", "IsStatic", "Offset", "Address")}
        row = self.word(self.exports["gHotSpotVMStructs"])
        while owner := self.word(row + column["TypeName"]):
            name = f"{self.string(owner)}::{self.string(self.word(row + column['FieldName']))}"
            static = self.word(row + column["IsStatic"]) & 0xffffffff
            yield name, self.word(row + column["Address" if static else "Offset"])
            row += self.word(self.exports["gHotSpotVMStructEntryArrayStride"])

    def write(self, address, value, size=8):
        self.undo.append((address, os.pread(self.file, size, address)))
        os.pwrite(self.file, (value % 256 ** size).to_bytes(size, "little"), address)

    def repair(self):
        while self.undo:
            address, content = self.undo.pop()
            os.pwrite(self.file, content, address)

    def java_threads(self):
        if "JavaThread::_next" in self.fields:
            threads = [self.word(self.fields["Threads::_thread_list"])]
            while following := self.word(threads[-1] + self.fields["JavaThread::_next"]):
                threads.append(following)
            return threads
        holder = self.word(self.fields["ThreadsSMRSupport::_java_thread_list"])
        array = self.word(holder + self.fields["ThreadsList::_threads"])
        count = self.word(holder + self.fields["ThreadsList::_length"]) & 0xffffffff
        return [self.word(array + 8 * i) for i in range(count)]


@pytest.fixture(scope="module")
def stopped(jdk):
    with testkit.launch(jdk, "Fleet", 4, 3) as jvm, open(f"/proc/{jvm}/mem", "r+b") as file:
        # Only once main is at rest does a seed damage the same frames in every run.
        jpns.dump_when(jvm, lambda dump: "java.io.FileInputStream.readBytes"
                       in jpns.names(jpns.thread(dump, "main")), *QUICK)
        proc.stop(jvm.pid)
        memory = Memory(jvm, file.fileno())
        memory.undamaged = jpns.dump(jvm, *QUICK)
        yield memory


@pytest.fixture
def memory(stopped):
    yield stopped
    stopped.repair()


def calls(thread):
    return [(frame["pc"], jpns.frame_name(frame)) for frame in thread["frames"]]


def dump_damaged(memory, *options):
    """Every thread is still there, and a stack that is called complete is the undamaged one."""
    result = jpns.run("-f", "json", *QUICK, *options, memory.jvm, prefix=capped())
    threads = result.json()["threads"]
    assert {thread["tid"] for thread in threads} >= set(proc.threads(memory.jvm.pid))
    undamaged = {thread["tid"]: thread for thread in memory.undamaged["threads"]}
    assert all(thread["complete"] for thread in undamaged.values())
    for thread in threads:
        if thread["complete"]:
            assert calls(thread) == calls(undamaged[thread["tid"]]), thread["name"]
    return result


def test_cyclic_or_endless_list_of_threads(memory):
    if "JavaThread::_next" in memory.fields:
        first, second, *_ = memory.java_threads()
        memory.write(second + memory.fields["JavaThread::_next"], first)
    else:
        holder = memory.word(memory.fields["ThreadsSMRSupport::_java_thread_list"])
        memory.write(holder + memory.fields["ThreadsList::_length"], 2 ** 32 - 1, 4)
    assert "list of threads" in dump_damaged(memory).stderr


def test_wild_tables(memory):
    memory.write(memory.exports["gHotSpotVMStructs"], 0xdead0000)
    assert "gHotSpotVMStructs" in dump_damaged(memory).stderr


def wild_value(chance, address):
    return chance.choice([0, 1, -1, 2 ** 31 - 1, 2 ** 63, address, address - 8, address + 8,
                          chance.getrandbits(47), chance.getrandbits(64)])


def stack_pointers(jvm):
    lines = (Path(f"/proc/{jvm}/task/{tid}/syscall").read_text() for tid in proc.threads(jvm.pid))
    return [int(line.split()[-2], 16) for line in lines]


@pytest.mark.parametrize("seed", range(2))
def test_wild_pointers_in_threads_and_stacks(memory, seed):
    chance = random.Random(seed)
    offsets = [offset & ~7 for name, offset in memory.fields.items()
               if re.match(r"(Java)?Thread::", name) and offset < 4096]
    anchor = memory.fields["JavaThread::_anchor"]
    places = [thread + chance.choice([*offsets, anchor + 8, anchor + 16])
              for thread in memory.java_threads() for _ in range(3)]
    places += [sp + 8 * chance.randrange(256)
               for sp in stack_pointers(memory.jvm) for _ in range(20)]
    for address in places:
        with contextlib.suppress(OSError):
            memory.write(address, wild_value(chance, address))
    threads = dump_damaged(memory, "--locals").json()["threads"]
    assert not all(thread["complete"] for thread in threads)


CHURN_FRAME = re.compile(r"Churn\$(?:Outer(\d{5})\.(?:run|enter\1|<init>)|Inner(\d{5})\.mix\2)")


def check_churn_stack(frames, complete):
    """Gives the generation that the stack is in, if any."""
    names = [jpns.frame_name(frame) for frame in frames if "method" in frame]
    assert all(re.fullmatch(r"[\w.$/<>+]+", name) for name in names), names
    numbered = [CHURN_FRAME.fullmatch(name) for name in names if re.match(r"Churn\$[IO]", name)]
    assert all(numbered), names
    numbers = {match[1] or match[2] for match in numbered}
    assert len(numbers) <= 1, names
    if complete and numbers:
        assert names[-1] == "java.lang.Thread.run" and "Churn.generation" in names, names
    return numbers


@pytest.fixture
def churn(launch, tmp_path):
    with zipfile.ZipFile(tmp_path / "agent.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Churn\nCan-Redefine-Classes: true\n")
    return lambda jdk, *flags: launch(
        jdk, "Churn", flags=[f"-javaagent:{tmp_path}/agent.jar", "-XX:+UseSerialGC", *flags])


def check_churn(jvm, engine):
    unloaded = int(jvm.ask().split()[1])
    generations, complete, total = set(), 0, 0

    def watch():
        nonlocal complete, total
        profile = jpns.run("sample", "-r", "499", "-d", "500ms", "-t", "churn", "-f", "json", "-o",
                           "-", "--engine", engine, *QUICK, jvm, prefix=capped()).json()
        for stack in profile["stacks"]:
            frames = [profile["frames"][index] for index in stack["frames"]]
            generations.update(check_churn_stack(frames, stack["complete"]))
            complete += stack["count"] * stack["complete"]
            if "may have been replaced" not in stack.get("incomplete_reason", ""):
                total += stack["count"]
        for _ in range(3):
            thread = jpns.thread(jpns.dump(jvm, *QUICK, prefix=capped()), "churn")
            check_churn_stack(thread["frames"], thread["complete"])
        return len(generations) >= 20 and total >= 300

    wait_until(watch, "300 samples in 20 generations of classes")
    assert int(jvm.ask().split()[1]) > unloaded
    assert complete > 0.8 * total


@pytest.mark.parametrize("engine", ["auto", "ptrace"])
def test_classes_redefined_and_unloaded(jdk, churn, engine):
    check_churn(churn(jdk, "-XX:ReservedCodeCacheSize=2496k"), engine)


@pytest.mark.plain_only
def test_classes_replaced_while_jpns_is_held_up(default_jdk, churn, tmp_path):
    """A Method that it read before the delay may be another when it reads an nmethod after it."""
    jvm = churn(default_jdk, "-XX:ReservedCodeCacheSize=2496k")
    generations = set()

    def has_checked_enough():
        """Most samples are too old to be named, so a run may leave few to check."""
        with profiles.recording(jvm, tmp_path, "-r", 2000, "-t", "churn", *QUICK) as process:
            for _ in range(150):
                profiles.hold_up(process)
        for stack in profiles.stacks(json.loads((tmp_path / "run.json").read_text())):
            generations.update(check_churn_stack(stack.frames, not stack.incomplete_reason))
        assert "Exception in thread" not in jvm.stderr
        return len(generations) >= 10

    wait_until(has_checked_enough, "samples in 10 generations of classes")


@pytest.mark.min_jdk(17)
def test_code_cache_full_and_flushing(default_jdk, churn):
    """Only the heaps of methods are small: a JVM that has no room for its stubs fails."""
    jvm = churn(default_jdk, "-XX:+SegmentedCodeCache", "-XX:NonNMethodCodeHeapSize=8m",
                "-XX:ProfiledCodeHeapSize=128k", "-XX:NonProfiledCodeHeapSize=128k",
                "-XX:ReservedCodeCacheSize=8448k", "-Xlog:disable", "-XX:+DisplayVMOutputToStderr")
    wait_until(lambda: "is full" in jvm.stderr, "the code cache to fill")
    check_churn(jvm, "auto")
