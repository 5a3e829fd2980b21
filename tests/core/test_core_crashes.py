"""The crash finding, against the source of the fault and HotSpot's own hs_err file."""

import contextlib
import os
import re
import signal

import pytest

from support.cores import (SANDWICH, assert_in_order, crash_of, enter, frame_named, from_elsewhere,
                           line_of, short_names)
from testkit import cores, jpns, scenarios, wait_until

UNMAPPED = 0x12340
CALLERS = ["Crash.die", "java.lang.Thread.run"]
NATIVE_CALLERS = ["Java_Crash_inNative", "Crash.inNative", *CALLERS]


@pytest.fixture
def stack():
    with contextlib.ExitStack() as exits:
        yield exits


@pytest.fixture
def core_of(stack):
    def make(jdk, kind, *flags):
        flags = ["-Xbatch", *cores.LEAVE_FILES_OUT, *flags]
        return enter(stack, cores.crash(jdk, "Crash", kind, flags=flags))
    return make


def examine(core, name="victim"):
    finding, thread = crash_of(jpns.dump(core))
    assert name is None or thread["name"] == name
    assert thread["complete"], thread["incomplete_reason"]
    return finding, thread


def hs_err_beside(core):
    return next(core.parent.glob("hs_err_pid*.log")).read_text(errors="replace")


def assert_agrees_with_hs_err(core, finding, thread):
    """Gives the frames from the one that hs_err blames."""
    log = hs_err_beside(core)
    name, pc = re.search(r"^#  (SIG\w+) \(\w+\) at pc=(\w+)", log, re.MULTILINE).groups()
    assert finding["signal"] == name
    assert int(finding["address"], 16) == int(re.search(r"si_addr: (\w+)", log)[1], 16)
    pcs = [int(frame.get("pc", "-1"), 16) for frame in thread["frames"]]
    return {"frames": thread["frames"][pcs.index(int(pc, 16)):]}


def test_fault_in_jni_code(jdk, stack):
    core = enter(stack, cores.crash(jdk, "Sandwich", "crash"))
    finding, thread = examine(core, "sandwich")
    assert (finding["signal"], int(finding["address"], 16)) == ("SIGSEGV", 0)
    below = assert_agrees_with_hs_err(core, finding, thread)
    line = line_of("sandwich.c", "*nowhere = 1")
    fault = below["frames"][0]
    assert (fault["symbol"], fault["line"], fault["inlined"]) == ("innermost", line, True)
    assert_in_order(below, SANDWICH)

    finding_text, first_thread = re.split(r'^"', jpns.run(core).stdout, flags=re.MULTILINE)[:2]
    assert "SIGSEGV at address 0x0" in finding_text.split("\n")[0]
    assert f"in innermost (sandwich.c:{line}), inlined into middle" in finding_text
    assert "called from Sandwich.callback (Sandwich.java:" in finding_text
    assert first_thread.startswith('sandwich"')


def test_java_caller_is_named_below_many_libraries(default_jdk, core_of):
    finding, _ = examine(core_of(default_jdk, scenarios.library("relay")))
    lines = finding["text"].split("\n")
    callers = [line.split()[2] for line in lines if line.startswith("called from ")]
    assert callers == ["relay", "cross", "relay", "cross", "relay", "Crash.inNative", "Crash.die"]
    assert "(7 more callers are left out; see the stack)" in lines


def test_fault_in_libjvm(jdk, core_of):
    core = core_of(jdk, "libjvm")
    finding, thread = examine(core)
    below = assert_agrees_with_hs_err(core, finding, thread)
    assert below["frames"][0]["library"].endswith("/libjvm.so")
    assert_in_order(below, ["jni_GetArrayLength", *NATIVE_CALLERS])
    assert f"(crash.c:{line_of('crash.c', '/* bad handle */')})" in finding["text"]


def test_fault_in_compiled_code(jdk, core_of):
    core = core_of(jdk, "compiled")
    finding, thread = examine(core)
    below = assert_agrees_with_hs_err(core, finding, thread)
    assert int(finding["address"], 16) == UNMAPPED
    assert below["frames"][0]["kind"] == "compiled"
    assert_in_order(below, ["Crash.poke", *CALLERS])
    assert re.search(r"Crash\.poke .*compiled by C2", finding["text"])


def test_fault_in_a_stub(jdk, core_of):
    core = core_of(jdk, "stub")
    finding, thread = examine(core)
    below = assert_agrees_with_hs_err(core, finding, thread)
    assert below["frames"][0]["kind"] == "stub"
    assert_in_order(below, ["Crash.copy", *CALLERS])
    assert "arraycopy" in finding["text"] and "Crash.copy" in finding["text"]


def test_native_stack_overflow(jdk, core_of):
    finding, thread = examine(core_of(jdk, "overflow", "-Xss400k"))
    assert finding["signal"] == "SIGSEGV"
    assert "native stack overflow" in finding["text"] and "in recurse" in finding["text"]
    assert short_names(thread).count("recurse") > 100
    assert_in_order(thread, NATIVE_CALLERS)


def test_abort_in_a_library(jdk, core_of):
    finding, thread = examine(core_of(jdk, "abort"))
    assert finding["signal"] == "SIGABRT" and "address" not in finding
    assert f"in give_up (crash.c:{line_of('crash.c', '/* abort */')})" in finding["text"]
    assert_in_order(thread, ["give_up", *NATIVE_CALLERS])


def test_crash_on_out_of_memory(jdk, core_of, tmp_path):
    core = core_of(jdk, "oom", "-XX:+CrashOnOutOfMemoryError", "-XX:+DumpPrivateMappingsInCore")
    finding, thread = examine(core)
    assert finding["signal"] == "SIGABRT" and "address" not in finding
    assert "fatal error: OutOfMemory encountered: Java heap space" in finding["text"]
    assert "called from Crash.exhaustHeap (Crash.java:" in finding["text"]
    assert_in_order(thread, ["Crash.exhaustHeap", *CALLERS])

    without_files, _ = crash_of(jpns.dump(from_elsewhere(core, tmp_path)))
    assert "OutOfMemory encountered: Java heap space" in without_files["text"]


def test_failed_assertion_has_the_c_librarys_message(default_jdk, core_of):
    finding, _ = examine(core_of(default_jdk, "assert"))
    assert "Assertion `zero == 42' failed" in finding["text"]
    line = line_of("crash.c", "/* assertion */")
    assert re.search(rf"\nin insist(\.cold)? \(crash\.c:{line}\)", finding["text"])


def test_jni_fatal_error_names_its_caller(default_jdk, core_of):
    finding, _ = examine(core_of(default_jdk, "fatal"))
    assert "in jni_FatalError" in finding["text"]
    assert f"(crash.c:{line_of('crash.c', '/* fatal error */')})" in finding["text"]


def test_call_through_a_null_pointer(default_jdk, core_of):
    finding, thread = examine(core_of(default_jdk, "null-call"))
    assert (finding["signal"], int(finding["address"], 16)) == ("SIGSEGV", 0)
    assert frame_named(thread, "Java_Crash_inNative")["line"] == line_of("crash.c", "null call")
    assert_in_order(thread, NATIVE_CALLERS)


@pytest.mark.parametrize("kind, name", [("own-thread", None), ("in-handler", "victim"),
                                        ("unhandled", "victim")])
def test_wild_write_out_of_the_ordinary(default_jdk, core_of, kind, name):
    finding, thread = examine(core_of(default_jdk, kind), name)
    assert (finding["signal"], int(finding["address"], 16)) == ("SIGSEGV", UNMAPPED)
    assert f"in write_wildly (crash.c:{line_of('crash.c', '/* wild write */')})" in finding["text"]
    assert "overflow" not in finding["text"]
    assert_in_order(thread, NATIVE_CALLERS if name else ["write_wildly"])


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGSEGV], ids=lambda each: each.name)
def test_signal_from_another_process_blames_no_code(default_jdk, stack, number):
    jvm = enter(stack, cores.doomed(default_jdk, "Sandwich", "block", ready=True))
    jvm.process.send_signal(number)
    finding, _ = crash_of(jpns.dump(cores.remains(jvm)))
    assert finding["signal"] == number.name and "address" not in finding
    assert f"process {os.getpid()} sent the signal" in finding["text"]


def gcore_during_report(launch, jdk, *flags):
    flags = [*cores.SMALL, *cores.LEAVE_FILES_OUT, "-XX:OnError=touch reported; sleep 600", *flags]
    jvm = launch(jdk, "Crash", "libjvm", flags=flags, ready=False)
    wait_until((jvm.folder / "reported").exists, "the VM to run OnError")
    return cores.snapshot(jvm)


def test_gcore_of_a_vm_that_is_reporting_a_crash(default_jdk, launch):
    finding, thread = crash_of(jpns.dump(gcore_during_report(launch, default_jdk)))
    assert (finding["signal"], thread["name"]) == ("SIGSEGV", "victim")
    assert "called from Java_Crash_inNative" in finding["text"]


@pytest.mark.min_jdk(21)
def test_gcore_of_a_vm_that_ran_out_of_native_memory(default_jdk, launch):
    core = gcore_during_report(launch, default_jdk, "-XX:NativeMemoryTracking=summary",
                               "-XX:MallocLimit=synchronization:1:oom")
    finding, _ = crash_of(jpns.dump(core))
    wanted = re.search(r"failed to allocate (\d+ bytes)", hs_err_beside(core))[1]
    assert "ran out of native memory" in finding["text"] and "signal" not in finding
    assert f"could not get {wanted}" in finding["text"]


@pytest.mark.min_jdk(21)
def test_fault_on_a_virtual_thread(jdk, stack):
    core = enter(stack, cores.crash(jdk, "VirtualCrash", flags=cores.LEAVE_FILES_OUT))
    finding, thread = examine(core)
    assert thread["virtual"] and 'virtual thread "victim"' in finding["text"]
    below = assert_agrees_with_hs_err(core, finding, thread)
    assert_in_order(below, ["Java_Crash_inNative", "Crash.inNative", "VirtualCrash.work"])
