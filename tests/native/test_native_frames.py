"""Native frames of real JVMs: against addr2line, against libunwind, and of every odd kind."""

import re

import pytest

import testkit
from testkit import jpns
from testkit.processes import output_of

ODD_KINDS = {
    "signal": ["on_signal", "...", "raise", "take_signal"],
    "altstack": ["on_signal", "...", "raise", "take_signal"],
    "vdso": ["on_tick", "...", "clock_gettime", "read_clock_until_caught"],
    "alloca": ["with_alloca"],
    "aligned": ["with_alignment"],
    "framed": ["with_frame_pointer"],
    "template": [
        "shapes::Box<long>::wait(long)",
        "shapes::Box<long>::open(long, char const*)::{lambda(long)#1}::operator()(long) const",
        "shapes::Box<long>::open(long, char const*)",
    ],
}


def rests_in_pause(*names):
    return lambda dump: all(jpns.is_paused(jpns.thread(dump, name)) for name in names)


@pytest.fixture(scope="module")
def sandwich(jdk):
    with testkit.launch(jdk, "Sandwich", "block") as jvm:
        jpns.dump_when(jvm, rests_in_pause("sandwich"), "--debuginfo", "none")
        yield jvm


@pytest.fixture(scope="module")
def odd_frames(default_jdk):
    with testkit.launch(default_jdk, "OddFrames") as jvm:
        jpns.dump_when(jvm, rests_in_pause(*ODD_KINDS), "--debuginfo", "none")
        yield jvm


def physical_frames(stack):
    """Each physical native frame as a list, with the frames inlined into it first."""
    group = []
    for frame in stack["frames"]:
        group.append(frame)
        if not frame.get("inlined"):
            if frame["kind"] == "native":
                yield group
            group = []


def addr2line(frame):
    address = hex(int(frame["offset"], 16) - 1)
    lines = output_of("addr2line", "-i", "-e", frame["library"], address).splitlines()
    return [line.split(" (discriminator")[0] for line in lines]


def assert_agrees_with_addr2line(stack, library):
    groups = [group for group in physical_frames(stack) if library in group[-1]["library"]]
    for group in groups:
        assert [f"{each['file']}:{each['line']}" for each in group] == addr2line(group[-1])
    return [frame["symbol"] for group in groups for frame in group]


def test_inlines_and_lines_equal_addr2lines(sandwich):
    stack = jpns.thread(jpns.dump(sandwich), "sandwich")
    assert assert_agrees_with_addr2line(stack, "libsandwich.so") == [
        "innermost", "middle", "Java_Sandwich_inner", "call_back", "Java_Sandwich_outer"]


def test_cplusplus_lines_equal_addr2lines(odd_frames):
    stack = jpns.thread(jpns.dump(odd_frames), "template")
    assert assert_agrees_with_addr2line(stack, "libodd_frames.so") == [
        "rest_here", *ODD_KINDS["template"], "dispatch", "Java_OddFrames_rest"]


def test_plt_entries_are_named_as_objdump_names_them(odd_frames):
    stack = jpns.thread(jpns.dump(odd_frames, "-t", "framed"), "framed")
    frame = next(each for each in stack["frames"] if each["symbol"] == "dispatch")
    bias = int(frame["pc"], 16) - int(frame["offset"], 16)
    listing = output_of("objdump", "-dC", frame["library"])
    entries = [(address, name) for address, name in re.findall(r"(\w+) <(.+@plt)>:", listing)
               if name != "__cxa_finalize@plt"]
    assert len(entries) > 5
    for address, name in entries:
        assert name in jpns.run("repl", odd_frames, "--debuginfo", "none",
                                "-c", f"find {bias + int(address, 16):#x}").stdout


def assert_unwinders_agree(target):
    def stacks(unwinder):
        dump = jpns.dump(target, "--debuginfo", "none", "--unwinder", unwinder)
        return {each["tid"]: (each["complete"], [frame.get("pc") for frame in each["frames"]])
                for each in dump["threads"]}

    def three_dumps():
        """A thread of the VM may wake up between two dumps."""
        before, second_opinion, after = stacks("cached"), stacks("libunwind"), stacks("cached")
        return before == second_opinion == after and before

    agreed = testkit.wait_until(three_dumps, "both unwinders to agree", 20)
    assert len(agreed) > 8
    assert all(complete and len(pcs) > 2 for complete, pcs in agreed.values())


def test_both_unwinders_agree(sandwich):
    assert_unwinders_agree(sandwich)


def test_both_unwinders_agree_on_odd_frames(odd_frames):
    assert_unwinders_agree(odd_frames)


@pytest.mark.plain_only
def test_both_unwinders_agree_on_a_core(odd_frames, tmp_path):
    core = tmp_path / "core"
    testkit.gcore(odd_frames, core)
    assert_unwinders_agree(core)
    core.unlink()


@pytest.mark.parametrize("kind", ODD_KINDS)
def test_odd_frames_lead_down_to_java(odd_frames, kind):
    stack = jpns.thread(jpns.dump(odd_frames, "-t", kind), kind)
    expected = [*ODD_KINDS[kind], "dispatch", "Java_OddFrames_rest", "OddFrames.rest"]
    pattern = "".join("(.*\n){1,6}" if name == "..." else re.escape(name) + "\n"
                      for name in expected)
    names = "\n".join(jpns.names_from_wrapper(stack))
    assert re.match("pause\n(.*\n)?rest_here\n" + pattern, names)
    assert stack["complete"]

    guessed = {each["symbol"] for each in stack["frames"] if each.get("approximate")}
    if kind not in ("alloca", "aligned"):
        assert not guessed
    assert guessed <= {"dispatch"}
    assert any(each.get("library") == "[vdso]" for each in stack["frames"]) == (kind == "vdso")


def test_a_zeroed_return_address_ends_the_native_frames_as_damage(default_jdk, launch):
    jvm = launch(default_jdk, "OddFrames", "zeroed")
    jpns.dump_when(jvm, rests_in_pause("zeroed"), "--debuginfo", "none", "--freeze")
    cached, second_opinion = (
        jpns.thread(jpns.dump(jvm, "--debuginfo", "none", "--freeze", "--unwinder", name), "zeroed")
        for name in ("cached", "libunwind"))
    assert jpns.names_from_wrapper(cached)[1:3] == ["zero_own_return_address", "OddFrames.rest"]
    assert jpns.names(second_opinion) == jpns.names(cached)
    assert not cached["complete"] and not second_opinion["complete"]


def test_only_a_scan_is_a_guess(odd_frames):
    """A stop gives the frame pointer, which a resting thread's alloca frame otherwise lacks."""
    resting, stopped = (jpns.thread(jpns.dump(odd_frames, "-t", "alloca", *options), "alloca")
                        for options in ([], ["--freeze"]))
    assert [each.get("pc") for each in resting["frames"]][1:] == [
        each.get("pc") for each in stopped["frames"]][1:]
    assert not any(each.get("approximate") for each in stopped["frames"])
