"""What the REPL's commands show, on every JDK, live and in a core."""

import re

import pytest

import testkit
from support.repl import CLERK, INLINING, answers, frame_number
from support.needs import need_capstone
from testkit import cores, jcmd, jdks, jpns, scenarios
from testkit.paths import SCENARIOS
from testkit.processes import output_of

LATER = "(read after the snapshot: values may have changed)\n"


@pytest.fixture(scope="module")
def jvm(jdk):
    flags = [*cores.SMALL, *cores.LEAVE_FILES_OUT, *INLINING, "-XX:ErrorFile=odd%p"]
    with testkit.launch(jdk, "Inspected", flags=flags) as running:
        yield running


@pytest.fixture(scope="module")
def core(jvm):
    return cores.snapshot(jvm)


@pytest.fixture(params=["jvm", "core"])
def target(request, jvm):
    return request.getfixturevalue(request.param)


def in_frame(target, thread, method, *commands, **options):
    select = f"frame {frame_number(answers(target, thread, 'bt')[1], method)}"
    return answers(target, thread, select, *commands, **options)[2:]


def field(text, name):
    return re.search(rf"^{name} +(\S+)", text, re.MULTILINE)[1]


def test_stacks_are_those_of_a_dump(target):
    dump = jpns.run("--debuginfo=none", "-t", "compiled", target).stdout.splitlines()[4:]
    _, bt, pns, ps, pss, three, last = answers(target, "thread compiled", "bt", "pns", "ps", "pss",
                                               "bt 3", "bt -1")
    numbered = bt.splitlines()
    assert pns.splitlines() == dump
    assert numbered == [f"#{number:<2} {line}" for number, line in enumerate(dump)]
    assert ps.splitlines()[1:] == [line for line in numbered if not re.match(r"#\d+ +[CVv] ", line)]
    assert pns in pss and '"order clerk"' in pss and '"VM Thread"' in pss
    assert three.splitlines() == [*numbered[:3], f"({len(dump) - 3} more)"]
    assert last.splitlines() == numbered[-1:]


def test_print_follows_fields_elements_and_statics(target, jvm):
    expected = {
        "quantity": "201",
        "total": "1005000099990",
        "order.next.id": "8",
        "order.note": '"own"',
        "order.customer": '"Zoë \\u001b[31m"',
        "order.amounts[2]": str(1 << 40),
        "order.things[2].length": "300",
        "order.things[1]": "null",
        "order.rate": "1.75",
        "order.tags.elementData[0]": '"Inspected$Order"',
        "grid[1][299]": "0",
        "desk": "3",
        "GREETING": '"hello"',
        "this.served": "998",
        "Inspected.current.next.paid": "false",
        "Thread.MAX_PRIORITY": "10",
        "java.lang.Thread.State.WAITING.name": '"WAITING"',
    }
    *values, order, amounts, big, statics, locals_ = in_frame(
        target, CLERK, "Inspected.serve", *(f"print {path}" for path in expected), "print order",
        "print order.amounts", "print grid[0]", "print Inspected", "locals")
    assert [text.splitlines()[0] for text in values] == [f"{p} = {v}" for p, v in expected.items()]
    assert [text.endswith(LATER) for text in values[:3]] == [False, False, target is jvm]
    assert order.splitlines()[1:3] == ["  id = 7", '  Inspected$Document.note = "inherited"']
    assert "  [1] = -20\n" in amounts and "  [99] = 0\n  (200 more)\n" in big
    assert "  served = 998\n" in statics and "desk" not in statics
    assert 'int quantity = 201\njava.lang.String label = "label"\n' in locals_


def test_locks_and_locals_are_found_from_the_top_frame(target):
    _, locks, order, code = answers(target, CLERK, "locks", "print order", "bytecode")
    address = int(re.search(r"^order = Inspected\$Order@(\w+)", order, re.MULTILINE)[1], 16)
    assert " Inspected.serve(" in order.splitlines()[0]
    assert re.search(rf"Inspected\.serve.*\n.*locked <0x{address:016x}>", locks)
    assert "LockSupport.park()V" in code.splitlines()[0]


def as_jpns_writes(instruction, comment):
    """One instruction of javap's, with its constant's name in place of its number."""
    kind, _, name = comment.partition(" ")
    name = name.replace('"', "")
    if kind in ("Field", "Method", "InterfaceMethod"):
        owner, _, rest = name.partition(":")
        owner = owner.replace("/", ".") if "." in owner else f"Inspected.{owner}"
        name = f"{owner}:{rest}" if kind == "Field" else owner + rest
    name = {"String": f'"{name}"', "class": name.replace("/", "."),
            "InvokeDynamic": "".join(name.split(":")[1:])}.get(kind, name)
    name = name.rstrip("lfd") if kind in ("long", "float", "double") else name
    words = instruction.split()
    if words[0] == "multianewarray":
        return f"{words[0]} {words[2]}, {name}"
    return f"{words[0]} {name}" if comment else " ".join(words)


@pytest.fixture(scope="module")
def javap():
    """{bci: instruction} of serve()."""
    oldest = jdks.installed()[0]
    text = output_of(oldest.tool("javap"), *scenarios.QUICK_TOOL_START, "-c", "-p",
                     scenarios.classes("Inspected", oldest) / "Inspected.class")
    body = text.split("void serve(")[1].split("Exception table")[0]
    body = re.sub(r"\{ //.*\n([^}]*)\}", lambda switch: "{ %s }" % ", ".join(
        line.strip() for line in switch[1].strip().splitlines()), body)
    return {int(bci): as_jpns_writes(instruction, comment) for bci, instruction, comment
            in re.findall(r"^ +(\d+): (.*?) *(?:// (.*))?$", body, re.MULTILINE)}


def test_bytecodes_are_javaps(target, javap):
    (text,) = in_frame(target, CLERK, "Inspected.serve", "bytecode")
    shown = re.findall(r"^(=>|  ) +(\d+): (.*)", text, re.MULTILINE)
    assert {int(bci): instruction for _, bci, instruction in shown} == javap
    assert [instruction for mark, _, instruction in shown if mark == "=>"] == [
        "invokestatic java.util.concurrent.locks.LockSupport.park()V"]


def test_find_knows_what_an_interpreted_frame_holds(target):
    info, order = in_frame(target, CLERK, "Inspected.serve", "info frame", "print order")
    serve = "Inspected.serve(LInspected$Order;I)V"
    assert field(info, "kind") == "interpreted"
    assert f"[method]  Method {serve}\n" in info
    assert f"[bcp]  bytecode {field(info, 'bci')} of {serve}\n" in info
    assert int(field(info, "size")) == 8 * info.split("slots:\n")[1].count("\n")
    address = re.search(r"@(\w+)", order)[1]
    expected = {
        "$pc": 'interpreter codelet "',
        "$sp": 'stack of thread "order clerk", frame #',
        field(info, "Method"): f"Method {serve}",
        address: f"object Inspected$Order@{address}\n  id = 7",
        "order+8": "Java heap, not at the start of an object",
        "JVM_GC+4": " JVM_GC+0x4",
        "[libjvm.so+0x10]": "libjvm.so+0x10",
        "0x10": "not ",
    }
    *found, by_address, words = in_frame(
        target, CLERK, "Inspected.serve", *(f"find {word}" for word in expected),
        f"print {address}.next.id", "x/2gx $fp-24")
    for text, words_in_it in zip(found, expected.values()):
        assert words_in_it in text
    assert ".next.id = 8\n" in by_address
    assert words.count("\n") == 2 and words.splitlines()[0].endswith(f"Method {serve}")


def test_a_compiled_frame_has_its_tier_inlining_and_code(target):
    info, found, walked, bt, depth = in_frame(target, "thread compiled", "Inspected.inner",
                                              "info frame", "pp $pc", "pns $sp $fp $pc", "pns",
                                              "p depth")
    assert (field(info, "kind"), field(info, "tier")) == ("compiled", "4")
    chain = re.search(r"innermost first:\n#\d+ (.*inlined Inspected.inner.*)\n#\d+ +(J .*)", info)
    assert re.match(r"0x\w+: nmethod \d+ Inspected\.outer\(I\)I\+0x", found)
    assert [line.strip() for line in found.splitlines()[1:]] == [chain[1].strip(), chain[2]]
    assert walked.startswith(found.split("\n", 1)[1]) and bt.endswith(walked)
    assert depth == "depth = 41\n"


def test_find_knows_classes_threads_and_stubs(target):
    _, bt, known = answers(target, "thread compiled", "bt", "vmstructs *Object_klass_knum*")
    stub = re.search(r"~StubRoutines::call_stub (\w+)", bt)[1]
    variable = re.search(r"[ :]Object_klass_knum\)?\] @ (\w+)", known)[1]
    found, klass, thread = in_frame(target, "thread compiled", "java.lang.Thread.run",
                                    f"find {stub}", f"x {variable} 1", "find this.eetop")
    assert "stub StubRoutines::call_stub" in found
    assert "Klass java.lang.Object\n" in klass
    assert thread.endswith('JavaThread of thread "compiled"\n')


def test_disassemble_marks_the_instruction_after_the_call(target):
    need_capstone()
    (code,) = in_frame(target, "thread compiled", "Inspected.outer", "disassemble")
    assert re.search(r":  (call|bl) .*(nmethod \d+ Inspected\.rest\(\)V|stub ).*\n=> ", code)


def test_flags_are_the_jvms_own(jvm):
    reference = re.findall(r"^ *(\w+) (\w+) +:?= (\S*) .*\{", jcmd(jvm, "VM.flags -all"), re.M)
    everything, error_file = answers(jvm, "flags", "flags -XX:errorfile=x")
    shown = dict(re.findall(r'^(\w+) += "?([^"\s]*)', everything, re.MULTILINE))
    assert len(reference) > 400
    assert {name: shown.get(name) for _, name, _ in reference} == {
        name: value for _, name, value in reference}
    assert re.match(r'ErrorFile += "odd%p"  \(command line\)\n', error_file)


def test_list_finds_sources(target, jdk):
    source = (SCENARIOS / "Inspected.java").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "clerk rests here" in text)
    first, more, start = in_frame(target, CLERK, "Inspected.serve", "list", "list", "list 1")
    assert f"=> {line:5}  {source[line - 1]}\n" in first
    assert more.startswith(f"   {line + 5:5}") and f"       1  {source[0]}\n" in start
    if any(path.exists() for path in (jdk.home / "src.zip", jdk.home / "lib/src.zip")):
        (text,) = in_frame(target, CLERK, "java.util.concurrent.locks.LockSupport.park", "list")
        assert "src.zip!/" in text and re.search(r"=> .*\.park\(false, 0L\);", text)
