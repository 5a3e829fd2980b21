"""How the REPL behaves: scripts, mistakes, the passing of time, and the terminal."""

import contextlib
import re
import shutil
import signal
import termios
import zipfile
from pathlib import Path

import pytest

import testkit
from support.cores import enter
from support.repl import CLERK, INLINING, answers, frame_number, on_terminal, through_pipes
from testkit import ROOT, cores, jpns, scenarios, wait_until
from testkit.paths import SCENARIOS
from testkit.processes import TIMEOUT

SERVE = "Inspected.serve"
FLAGS = [*INLINING, "-XX:+UseSerialGC"]


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Inspected", flags=FLAGS) as running:
        yield running


def stopped(jvm):
    return {stat.read_text().rsplit(")", 1)[1].split()[0] == "t"
            for stat in Path(f"/proc/{jvm.pid}/task").glob("*/stat")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scripts_may_come_from_any_editor(jvm, encoding):
    script = "# triage\r\n\r\n  thread 'order clerk' # why\r\nprint quantity\r\nquit\r\nbogus"
    result = jpns.run("repl", "--debuginfo=none", jvm, input=script.encode(encoding))
    assert result.stdout.startswith('"order clerk"') and result.stdout.endswith("quantity = 201\n")
    assert result.stderr == ""


def test_a_script_goes_on_after_a_failure_and_then_fails(jvm):
    result = jpns.run("repl", "--debuginfo=none", jvm, input="\nbogus\n\0\nflags Xbatch\nthread\n",
                      status=1)
    assert re.findall(r"^jpns: line (\d)", result.stderr, re.MULTILINE) == ["2", "3", "4"]
    assert result.stdout.startswith('"main"')
    result = jpns.run("repl", "-c", "up 1x", "-c", "thread", jvm, input="bt\n", status=1)
    assert result.stdout.count("\n") == 2 and "not '1x'" in result.stderr


def test_threads_are_selected_in_many_ways(jvm):
    clerk = jpns.thread(jpns.dump(jvm), "order clerk")
    ways = [clerk["tid"], hex(clerk["nid"]), f"#{clerk['java_id']}", "order*", "CLERK"]
    *selected, table = answers(jvm, *(f"thread {way}" for way in ways), "threads *clerk")
    assert all(text.startswith('"order clerk"') for text in selected)
    assert table.splitlines()[1].split() == [
        "*", str(clerk["tid"]), f"#{clerk['java_id']}", "WAITING", "order", "clerk",
        "Inspected.serve"]


def test_moving_through_frames(jvm):
    bt, *moves = answers(jvm, "bt", "up", "up 2", "down", "frame #4", "frame", "up 999", "f 0")
    lines = re.findall(r"^#.*\n", bt, re.MULTILINE)
    assert moves == [lines[number] for number in (1, 3, 2, 4, 4, -1, 0)]


def test_each_mistake_gets_a_hint(jvm):
    hints = {
        "thraeds": "did you mean threads?",
        "fi": "could be find or findings",
        "continue": "only reads",
        "thread mian": 'did you mean "main"?',
        "thread *Thread*": "threads match",
        "frame 999": "this thread's are 0 to",
        "down": "is the innermost",
        "x": "usage: x ADDRESS [WORDS]",
        "x 8": "not readable memory",
        "x $nosuch": "has no register",
        "find nowhere": "is no number",
        "info break": "usage: info",
        "pns 1 2": "usage: pns",
        "pns 1 2 3": "not in the used part",
        "print ordr": "did you mean order?",
        "print order.amonts": "did you mean amounts?",
        "print order.amounts[3]": "has 3 elements",
        "print order.next.next.id": "order.next.next is null",
        "print order[0]": "not an array",
        "print order + 1": "only .FIELD and [INDEX]",
        "print Inspected.desk": "no static field",
        "print Node": "write the package too",
        "print 0x10": "no object is at",
        "flags UseSerailGC": "did you mean UseSerialGC?",
        "vmstructs JavaThraed": "did you mean JavaThread?",
        "list 99999": "has only",
        "directory /no/such/place": "No such file",
        "\x1b[2J": r"'\x1b[2J'",
    }
    if not any((jvm.jdk.home / path).exists() for path in ("src.zip", "lib/src.zip")):
        hints["list 99999"] = "cannot find"
    for (command, hint), text in zip(hints.items(), answers(jvm, CLERK, *hints, status=1)[1:]):
        assert "jpns: line " in text and hint in text, command


def test_help_and_the_manual_have_the_same_commands(jvm):
    listed = re.findall(r"^(\w+)(.*?)  +\w", answers(jvm, "help")[0], re.MULTILINE)
    usages = [(name + arguments).strip() for name, arguments in listed]
    table = (ROOT / "docs/repl.md").read_text().split("## Commands")[1].split("##")[0]
    assert re.findall(r"^\| `(.*?)` \|", table.replace("\\|", "|"), re.MULTILINE) == usages


def test_the_snapshot_stays_until_refresh_and_outlives_the_jvm(launch, default_jdk):
    jvm = launch(default_jdk, "Inspected", flags=FLAGS)
    with through_pipes(jvm) as repl:
        repl.ask(CLERK)
        assert stopped(jvm) == {False}
        jvm.ask("pay")
        jvm.ask("hire")
        assert "paid = true\n(read after the snapshot" in repl.ask("print order.paid")
        assert "no thread matches" in repl.ask("threads newcomer")
        jvm.ask("collect")
        assert re.search("has moved or died|a collection has run", repl.ask("print order.id"))
        assert "id = 7\n(read after" in repl.ask("print Inspected.current.id")
        assert repl.ask("refresh").startswith('"order clerk"')
        assert "id = 7\n(read after" in repl.ask("print order.id")
        assert "newcomer" in repl.ask("threads newcomer")

        commands = ("bt full", "locals", "locks", "pss", "threads", "print label", "x $sp 1")
        before = [repl.ask(command) for command in commands]
        jvm.process.kill()
        jvm.process.wait(TIMEOUT)
        assert "the JVM has ended" in repl.ask("")
        assert [repl.ask(command) for command in commands[:-1]] == before[:-1]
        assert repl.ask(commands[-1])[:38] == before[-1][:38]
        assert "its contents went with the JVM" in repl.ask("print order")
        for command in ("print order.id", "print Inspected", "bytecode", "flags", "refresh"):
            assert "the JVM has ended" in repl.ask(command), command


def test_sources_are_found_in_projects_archives_and_debug_information(default_jdk, tmp_path):
    project = tmp_path / "my project"
    (project / "target/classes").mkdir(parents=True)
    for compiled in scenarios.classes("Sandwich", default_jdk).glob("*.class"):
        shutil.copy(compiled, project / "target/classes")
    text = (SCENARIOS / "Sandwich.java").read_text()
    with zipfile.ZipFile(tmp_path / "sources.jar", "w", zipfile.ZIP_STORED) as archive:
        archive.writestr("Sandwich.java", text.replace("\n", "\r\n"))
    with testkit.launch(default_jdk, "Sandwich", "block",
                        flags=["-cp", str(project / "target/classes")]) as jvm:
        jpns.dump_when(jvm, lambda dump: "Sandwich.inner" in jpns.names(
            jpns.thread(dump, "sandwich")))
        with through_pipes(jvm, "--debuginfo=auto") as repl:
            repl.ask("thread sandwich")
            backtrace = repl.ask("bt")
            repl.ask(f"frame {frame_number(backtrace, 'Java_Sandwich_inner')}")
            assert re.search(r"/sandwich\.c:\n(.*\n)*=> .*middle\(", repl.ask("list"))
            repl.ask(f"frame {frame_number(backtrace, 'Sandwich.callback')}")
            assert "cannot find Sandwich.java" in repl.ask("list")
            (project / "src/main/java").mkdir(parents=True)
            (project / "src/main/java/Sandwich.java").write_text(text)
            origin, from_project = repl.ask("list").split("\n", 1)
            assert origin == f"{project}/src/main/java/Sandwich.java:"
            assert re.search(r"=> .*return inner\(action\)", from_project)
            repl.ask(f"directory {tmp_path}/sources.jar")
            assert repl.ask("list") == f"{tmp_path}/sources.jar!/Sandwich.java:\n{from_project}"


def test_a_deadlock_is_announced_and_selected(launch, default_jdk, tmp_path):
    jvm = launch(default_jdk, "Deadlocks")
    dump = jpns.dump_when(jvm, lambda dump: dump["findings"])
    with on_terminal(jvm, tmp_path) as terminal:
        assert "(see `findings`)" in terminal.greeting
        assert dump["findings"][0]["text"].splitlines()[0] in terminal.ask("findings")
        first = dump["threads"][dump["findings"][0]["threads"][0]]["name"]
        assert re.search(f'"{first}" .*\n +- .* by "', terminal.ask("locks"))


def test_a_crash_has_the_registers_of_the_fault(default_jdk):
    with contextlib.ExitStack() as stack:
        core = enter(stack, cores.crash(default_jdk, "Sandwich", "crash"))
        log = next(core.parent.glob("hs_err*")).read_text().split("\nRegisters:")[1].lower()
        fault = frame_number(answers(core, "bt")[0], "Java_Sandwich_inner")
        first, findings, _, top, _, registers, _, from_caller = answers(
            core, "frame", "findings", "frame 0", "registers", f"frame {fault}", "registers",
            "up", "registers")
    shown = dict(re.findall(r"^(\w+) +(0x\w+)", registers, re.MULTILINE))
    logged = dict(re.findall(r"\b(r\w+) ?=(0x\w+)", log.split("\n\n")[0]))
    shared = shown.keys() & logged.keys()
    assert first.startswith(f"#{fault} ")
    assert findings.startswith("Crash: SIGSEGV") and top != registers
    assert len(shared) >= 16 and all(shown[name] == logged[name] for name in shared)
    assert from_caller.startswith(f"#{fault} ") and from_caller.endswith(registers)


@pytest.mark.min_jdk(21)
def test_virtual_threads_can_be_selected(launch, default_jdk):
    jvm = launch(default_jdk, "Virtual", 2)
    dump = jpns.dump_when(jvm, lambda dump: "Virtual.crunch" in jpns.names(
        jpns.thread(dump, "mounted")))
    tid = jpns.thread(dump, "mounted")["tid"]
    _, depth, unmounted, _, mounted, _, carrier = answers(
        jvm, "thread parked-1", "print depth", "registers", "thread mounted", "registers",
        f"thread {tid}", "registers", options=["--virtual"], status=1)
    assert depth.endswith("depth = 0\n") and "it is not mounted" in unmounted
    assert mounted.startswith("pc ") and "the virtual thread it carries" in carrier


def test_a_debuggers_breakpoint_does_not_hide_a_bytecode(jvm, launch, default_jdk):
    agent = f"-agentpath:{scenarios.library('breakpoint_agent')}"
    debugged = launch(default_jdk, "Inspected", flags=[*FLAGS, agent])
    assert "breakpoint set" in debugged.stderr
    listings = [answers(each, CLERK, f"frame {frame_number(answers(each, CLERK, 'bt')[1], SERVE)}",
                        "bytecode")[2].split("\n", 1)[1] for each in (jvm, debugged)]
    assert listings[0] == listings[1]


def test_tab_completes(jvm, tmp_path):
    with on_terminal(jvm, tmp_path) as terminal:
        assert "the JVM runs on" in terminal.greeting
        assert '\n"order clerk"' in terminal.ask("thread order c\t")
        assert "quantity = 201" in terminal.ask("pri\tquan\t")
        assert "order.amounts.length = 3" in terminal.ask("p ord\t.am\t.\t")
        assert "Thread.MAX_PRIORITY = 10" in terminal.ask("p java.la\tThread.MAX_P\t")
        assert "\nUseSerialGC " in terminal.ask("flags UseSerialG\t")
        assert "\nJavaFrameAnchor " in terminal.ask("vmstructs JavaFrameA\t")
        assert re.search(r"find +findings", terminal.ask("fin\t\t\t\x15"))


def test_history_is_private_and_comes_back(jvm, tmp_path):
    with on_terminal(jvm, tmp_path) as terminal:
        for line in ("bogus", "", "thread compiled", "thread compiled"):
            terminal.ask(line)
        terminal.send("\x04")
        assert terminal.process.wait(TIMEOUT) == 0
    history = tmp_path / "state/jpns/history"
    assert history.read_text() == "bogus\nthread compiled\n"
    assert history.stat().st_mode & 0o777 == 0o600
    with on_terminal(jvm, tmp_path) as terminal:
        assert '\n"compiled"' in terminal.ask("\x10")


def test_ctrl_c_cancels_a_line_or_a_command(jvm, tmp_path):
    with on_terminal(jvm, tmp_path) as terminal:
        terminal.send("half a line")
        terminal.expect("half a line")
        terminal.wait_until_it_reads()
        terminal.send("\x03")
        terminal.expect(terminal.PROMPT)
        assert '\n"main"' in terminal.ask("thread")
        terminal.send("x libjvm.so 2000000\r")
        terminal.expect("0x")
        terminal.send("\x03")
        terminal.expect("Cancelled")
        terminal.expect(terminal.PROMPT)
        assert '\n"main"' in terminal.ask("thread")
        terminal.wait_until_it_reads()
        terminal.process.terminate()
        assert terminal.process.wait(TIMEOUT) == -signal.SIGTERM
        assert termios.tcgetattr(terminal.reader)[3] & termios.ECHO


@pytest.mark.parametrize("leave", ["quit", "kill"])
def test_freeze_lasts_until_the_user_leaves(jvm, tmp_path, leave):
    with on_terminal(jvm, tmp_path, "--freeze") as terminal:
        terminal.send("print Inspected.served\r")
        assert terminal.expect(r"\(jpns, JVM frozen\) ").endswith("served = 998\n")
        assert terminal.ask("registers").count("0x") > 16
        terminal.ask("refresh")
        assert stopped(jvm) == {True}
        if leave == "quit":
            terminal.send("quit\r")
            assert terminal.process.wait(TIMEOUT) == 0
    wait_until(lambda: stopped(jvm) == {False}, "the JVM to run again")
    assert jvm.ask() == "ok"


def test_ctrl_z_ends_a_freeze_and_the_prompt_follows(jvm, tmp_path):
    job_control = ["bash", "-m", "-c", '"$@"; echo suspended; read -r; fg', "bash"]
    with on_terminal(jvm, tmp_path, "--freeze", prefix=job_control) as terminal:
        terminal.wait_until_it_reads()
        terminal.send("\x1a")
        terminal.expect("suspended")
        assert stopped(jvm) == {False}
        terminal.send("\r")
        assert "the JVM runs again" in terminal.expect(r"\(jpns\) ")
        terminal.send("refresh\r")
        terminal.expect(r"\(jpns, JVM frozen\) ")
        assert stopped(jvm) == {True}
        terminal.send("\x04")
        assert terminal.process.wait(TIMEOUT) == 0
