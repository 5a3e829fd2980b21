"""Judges sampled stacks by the class files: each caller must stand at a call to its callee."""

import base64
import contextlib
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from . import jvm, scenarios
from .jdks import Jdk
from .jpns import Json, frame_name

INVOKE_VIRTUAL, INVOKE_SPECIAL, INVOKE_STATIC, INVOKE_INTERFACE, INVOKE_DYNAMIC = range(182, 187)
UTF8, LONG, DOUBLE = 1, 5, 6
CONSTANT_SIZES = {3: 4, 4: 4, LONG: 8, DOUBLE: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3,
                  16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
LINKED_BY_THE_VM = ("java.lang.invoke.MethodHandle", "java.lang.invoke.VarHandle")


class ClassFile:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 8
        self.pool: list[bytes] = [b""]
        count = self.number(2)
        while len(self.pool) < count:
            tag = self.number(1)
            entry = self.take(self.number(2) if tag == UTF8 else CONSTANT_SIZES[tag])
            self.pool += [entry] * (2 if tag in (LONG, DOUBLE) else 1)
        self.take(4)
        parents = [self.number(2), *(self.number(2) for _ in range(self.number(2)))]
        self.parents = [self.class_name(index) for index in parents if index]
        self.members()
        self.code = self.members()

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size:self.at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "big")

    def text(self, index: int) -> str:
        return self.pool[index].decode(errors="replace")

    def class_name(self, index: int) -> str:
        return self.text(int.from_bytes(self.pool[index], "big")).replace("/", ".")

    def members(self) -> dict[tuple[str, str], bytes]:
        code = {}
        for _ in range(self.number(2)):
            _, name, descriptor, attributes = struct.unpack(">4H", self.take(8))
            for _ in range(attributes):
                kind, body = self.text(self.number(2)), self.take(self.number(4))
                if kind == "Code":
                    size = int.from_bytes(body[4:8], "big")
                    code[self.text(name), self.text(descriptor)] = body[8:8 + size]
        return code

    def reference(self, index: int) -> tuple[str, str, str]:
        holder, member = struct.unpack(">2H", self.pool[index])
        name, descriptor = struct.unpack(">2H", self.pool[member])
        return self.class_name(holder), self.text(name), self.text(descriptor)


@dataclass
class Verdict:
    """Counts are of samples."""
    samples: int
    incomplete: int
    impossible: int
    calls_checked: int
    examples: dict[str, int]


class CallCheck:
    def __init__(self, read_class: Callable[[str], bytes]) -> None:
        self.read_class = read_class
        self.classes: dict[str, ClassFile | None] = {}

    def load(self, name: str) -> ClassFile | None:
        if name not in self.classes:
            data = self.read_class(name)
            self.classes[name] = ClassFile(data) if data else None
        return self.classes[name]

    def may_extend(self, name: str, ancestor: str) -> bool:
        """True also for a class without a file, such as a lambda's."""
        file = self.load(name)
        return name == ancestor or not file or any(self.may_extend(parent, ancestor)
                                                   for parent in file.parents)

    def can_call(self, caller: Json, callee: Json) -> bool | None:
        """None if the caller's class was generated at run time."""
        file = self.load(caller["class"])
        code = file.code.get((caller["method"], caller["signature"])) if file else None
        if not file or code is None:
            return None
        bci = caller.get("bci", len(code))
        if bci >= len(code) or not INVOKE_VIRTUAL <= code[bci] <= INVOKE_DYNAMIC:
            return False
        in_method_handles: bool = callee["class"].startswith("java.lang.invoke.")
        if code[bci] == INVOKE_DYNAMIC:
            return in_method_handles
        holder, name, descriptor = file.reference(int.from_bytes(code[bci + 1:bci + 3], "big"))
        if (name, descriptor) != (callee["method"], callee["signature"]):
            return holder in LINKED_BY_THE_VM and (in_method_handles or name.startswith("linkTo")
                                                   or name == "invokeBasic")
        # A class can implement an interface with a method that it inherits from elsewhere.
        return (code[bci] == INVOKE_INTERFACE or self.may_extend(holder, callee["class"])
                or code[bci] == INVOKE_VIRTUAL and self.may_extend(callee["class"], holder))

    def judge(self, profile: Json) -> Verdict:
        """Checks every pair of adjacent Java frames in a JSON profile."""
        frames = profile["frames"]
        known: dict[tuple[int, int], bool | None] = {}
        verdict = Verdict(0, 0, 0, 0, {})
        for stack in profile["stacks"]:
            indexes = stack["frames"]
            pairs = [(callee, caller) for callee, caller in zip(indexes, indexes[1:])
                     if "method" in frames[callee] and "method" in frames[caller]]
            for callee, caller in pairs:
                if (callee, caller) not in known:
                    known[callee, caller] = self.can_call(frames[caller], frames[callee])
            wrong = [pair for pair in pairs if known[pair] is False]
            verdict.samples += stack["count"]
            verdict.incomplete += 0 if stack["complete"] else stack["count"]
            verdict.impossible += stack["count"] if wrong else 0
            verdict.calls_checked += stack["count"] * sum(known[pair] is not None for pair in pairs)
            for callee, caller in wrong:
                call = f"{describe(frames[caller])} -> {describe(frames[callee])}"
                verdict.examples[call] = verdict.examples.get(call, 0) + stack["count"]
        return verdict


def describe(frame: Json) -> str:
    return f"{frame_name(frame)}+{frame.get('bci', '')} ({frame['kind']} {frame.get('pc')})"


@contextlib.contextmanager
def call_check(jdk: Jdk, class_path: Sequence[object] = ()) -> Iterator[CallCheck]:
    """Takes the class files from a JVM of the same JDK."""
    paths = [scenarios.classes("ClassFiles", jdk), *class_path, jdk.home / "lib" / "tools.jar"]
    words = [jdk.java, "-Xmx64m", "-XX:TieredStopAtLevel=1", "-cp", ":".join(map(str, paths))]
    with jvm.start(jdk, [*words, "ClassFiles"]) as server:
        yield CallCheck(lambda name: base64.b64decode(server.ask(name)))
