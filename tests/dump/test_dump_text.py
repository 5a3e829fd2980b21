"""The text of a dump, and the options that shape it."""

import os
import pty
import re

import pytest

import testkit
from support.dumps import QUICK, dump_at_rest
from testkit import jpns, wait_until

POSITION = r"(  \(\S+\))?(  \[[a-z ,]+\])*"
METHOD = r"[^ (]+\.[^ .(]+\(\S*\)[^ +]+"
MODULE = r"( [\w.]+(@\S+)?)?"
WORD = "0x[0-9a-f]{16}"
FRAME_LINE = re.compile("|".join([
    rf"[CV]  \[\S+\+0x[0-9a-f]+\](  .+\+0x[0-9a-f]+)?{POSITION}",
    rf"j  {METHOD}\+\d+{MODULE}{POSITION}",
    rf"J \d+%? (c1|c2|) {METHOD}{MODULE} \(\d+ bytes\) @ {WORD} \[{WORD}\+{WORD}\]{POSITION}",
    rf"v  ~.+ {WORD}",
]))
HEADER_LINE = re.compile(r'"(?P<name>.*)" (#\d+ )?tid=(?P<tid>\d+) nid=0x(?P<nid>[0-9a-f]+) .*')
COLOUR = re.compile("\x1b\\[[0-9;]*m")


def frame_lines(text):
    return [line.rstrip() for line in text.splitlines() if re.match("[CVjJv] ", line)]


def thread_names(text):
    return [match["name"] for line in text.splitlines() if (match := HEADER_LINE.fullmatch(line))]


def test_lines_have_one_shape_on_every_jdk(jdk, launch):
    text = jpns.run(launch(jdk, "Shapes", 3, flags=["-Xbatch"])).stdout
    lines = frame_lines(text)
    assert {line[0] for line in lines} == set("CVjJv")
    assert [line for line in lines if not FRAME_LINE.fullmatch(line)] == []
    assert re.search(r"^J \d+% c[12] Shapes\.loop\(", text, re.MULTILINE)
    assert re.search(r"^     inlined .*Shapes\.visit.*  \(Shapes.java:\d+\)$", text, re.MULTILINE)


@pytest.mark.min_jdk(21)
def test_lines_equal_those_of_the_jvms_own_crash_report(jdk, launch):
    """OnError keeps the JVM alive after it wrote hs_err, so even the addresses must agree."""
    jvm = launch(jdk, "Sandwich", "crash", ready=False, flags=[
        "-Xbatch", "-XX:-CreateCoredumpOnCrash", "-XX:OnError=touch reported; sleep 600"])
    wait_until((jvm.folder / "reported").exists, "the crash report")
    report = (jvm.folder / f"hs_err_pid{jvm.pid}.log").read_text(errors="replace")
    stacks = report[report.index("Native frames:"):report.index("siginfo:")]
    expected = frame_lines(stacks)
    assert {line[0] for line in expected} >= set("CjJv")
    assert [line for line in expected if not FRAME_LINE.fullmatch(line)] == []

    def comparable(line):
        # From JDK 26 the JVM decorates this name; jpns keeps it the same on every JDK.
        line = re.sub(r"(Stub Generator )?call_stub_stub( \(stub gen\))?", "call_stub", line)
        # For a native method's wrapper the JVM gives the anchor's pc, not the return address.
        return re.sub(r"(?<=\(0 bytes\)) @ .*", "", re.sub(f"{POSITION}$", "", line))

    printed = set(map(comparable, frame_lines(jpns.run("-t", "sandwich", jvm).stdout)))
    assert set(map(comparable, expected)) - printed == set()


@pytest.fixture(scope="module")
def fleet(default_jdk):
    with testkit.launch(default_jdk, "Fleet", 12, 2, flags=["-Xint"]) as jvm:
        dump_at_rest(jvm)
        yield jvm


def text_of(jvm, *arguments, **options):
    return jpns.run(*QUICK, *arguments, jvm, **options).stdout


def test_text_and_json_tell_the_same(fleet):
    thread, = jpns.dump(fleet, *QUICK, "-t", "worker-0")["threads"]
    text = text_of(fleet, "-t", "worker-0")
    assert re.search(rf'^"worker-0" #{thread["java_id"]} tid={thread["tid"]} nid={thread["nid"]:#x}'
                     r" daemon WAITING _thread_blocked cpu=[\d.]+ms$", text, re.MULTILINE)
    lines = frame_lines(text)
    assert len(lines) == len(thread["frames"])
    for line, frame in zip(lines, thread["frames"]):
        assert jpns.frame_name(frame) in line or jpns.frame_name(frame) == "?"
        assert "line" not in frame or line.endswith(f"({frame['file']}:{frame['line']})")


def test_threads_are_selected_by_tid_nid_and_glob(fleet):
    dump = jpns.dump(fleet, *QUICK)
    tid, nid = jpns.thread(dump, "worker-2")["tid"], jpns.thread(dump, "worker-3")["nid"]
    text = text_of(fleet, "-t", tid, "--thread", hex(nid), "--thread=worker-1?", "-t", "worker-10")
    assert sorted(thread_names(text)) == ["worker-10", "worker-11", "worker-2", "worker-3"]


def test_a_selector_that_matches_nothing_is_reported(fleet):
    result = jpns.run(*QUICK, "-t", "no-such-thread", fleet, status=1)
    assert "no thread matches" in result.stderr
    assert result.stdout == ""


def test_group_prints_identical_stacks_once(fleet):
    text = text_of(fleet, "--group", "-t", "worker-*")
    groups = [set(map(int, re.findall(r'"worker-(\d+)"', block)))
              for block in text.split("\n\n") if "Fleet.block" in block]
    assert sorted(number for group in groups for number in group) == list(range(12))
    assert text.count("Fleet.block") == len(groups)
    assert all(len({number % 4 for number in group}) == 1 for group in groups)
    # The first thread to wait for a monitor waits in another way than those after it.
    assert all({how, how + 4, how + 8} in groups for how in range(3))


def test_freeze_gives_the_same_stacks_and_lets_go(fleet):
    def stacks(*arguments):
        dump = jpns.dump(fleet, *QUICK, "-t", "worker-[0124568]", *arguments)
        return {thread["name"]: jpns.names(thread) for thread in dump["threads"]}

    assert stacks() == stacks("--freeze") != {}
    assert fleet.ask()


def on_a_terminal(jvm, *arguments, **environment):
    primary, secondary = pty.openpty()
    variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    output = b""
    with open(primary, "rb", buffering=0) as terminal, testkit.spawn(
            [jpns.PATH, *QUICK, "-t", "worker-0", *arguments, jvm], stdout=secondary,
            env=variables) as process:
        os.close(secondary)
        try:
            while chunk := terminal.read(65536):
                output += chunk
        except OSError:
            assert process.wait() == 0
    assert b"Fleet" in output
    return output.decode()


def test_colour_follows_the_terminal_and_the_user(fleet):
    assert COLOUR.search(on_a_terminal(fleet))
    assert not COLOUR.search(on_a_terminal(fleet, NO_COLOR="1"))
    assert not COLOUR.search(on_a_terminal(fleet, "--color", "never"))
    assert not COLOUR.search(on_a_terminal(fleet, "-f", "json"))
    assert not COLOUR.search(text_of(fleet))


def test_colour_changes_nothing_else(fleet):
    coloured = text_of(fleet, "--color", "always", "-t", "worker-0")
    assert COLOUR.search(coloured)
    assert frame_lines(COLOUR.sub("", coloured)) == frame_lines(text_of(fleet, "-t", "worker-0"))


def test_the_suffix_of_the_output_picks_the_format_unless_f_does(fleet, tmp_path):
    for name, options, start in (("a.json", (), "{"), ("b.json", ("-f", "text"), '"worker-0" '),
                                 ("c.txt", (), '"worker-0" ')):
        assert text_of(fleet, "-t", "worker-0", "-o", tmp_path / name, *options) == ""
        assert re.search(f"^{start}", (tmp_path / name).read_text(), re.MULTILINE)
    assert thread_names(text_of(fleet, "-t", "worker-0", "-o", "-")) == ["worker-0"]


@pytest.mark.parametrize("output, cause", [("missing/dump.txt", "No such file"),
                                           ("/dev/full", "No space left")])
def test_an_output_that_cannot_be_written_is_an_error(fleet, tmp_path, output, cause):
    errors = jpns.run(*QUICK, "-o", output, fleet, status=1, cwd=tmp_path).stderr
    assert output in errors and cause in errors


def test_a_selector_that_matches_nothing_is_named_beside_findings(default_jdk, launch):
    jvm = launch(default_jdk, "Deadlocks")
    jpns.dump_when(jvm, lambda dump: dump["findings"], *QUICK)
    result = jpns.run(jvm, *QUICK, "-t", "bystander", "-t", "onlooker")
    assert result.stderr == "jpns: no thread matches --thread onlooker\n"


def test_a_debug_dir_that_is_no_folder_is_named(fleet, tmp_path):
    result = jpns.run(*QUICK, "--debug-dir", tmp_path / "absent", "--debug-dir", "/dev/null", fleet)
    assert result.stderr == (f"jpns: --debug-dir {tmp_path}/absent: No such file or directory\n"
                             "jpns: --debug-dir /dev/null: Not a directory\n")
