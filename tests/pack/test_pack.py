"""A pack stands in for its JVM: the same frames, findings and values, with the JVM gone."""

import fcntl
import os
import re
import shutil
import stat

import pytest

import testkit
from support.dumps import QUICK
from support.locks import SMALL_CORE
from support.packs import pack, unpacked, walks
from support.repl import CLERK, INLINING, answers
from support.why import FLAGS, summaries, why
from testkit import cores, jpns, truth, wait_until

SECRET = "hunter2-of-the-environment"
CLERK_COMMANDS = (CLERK, "bt full", "locks", "print order", "print order.next.things[2]",
                  "print grid[1]", "print Inspected", "print java.lang.System.lineSeparator",
                  "frame 6", "bytecode", "flags *HeapSize", "vmstructs JavaThread", "libraries jvm",
                  "thread compiled", "ps", "findings")
RESTING = ("main", "order clerk", "compiled", "Finalizer")


def timeless(thread):
    return {key: value for key, value in thread.items() if key not in ("cpu_ms", "idle_ms")}


def resting_threads(dump):
    return [timeless(jpns.thread(dump, name)) for name in RESTING]


def jstack_threads(target):
    text = jpns.run("-f", "jstack", *QUICK, target).stdout
    return [re.sub(r" (cpu|elapsed)=\S+", "", block) for block in text.split("\n\n")
            if block.startswith(tuple(f'"{name}"' for name in RESTING))]


def clerk_answers(target):
    return [re.sub(r" cpu=\S+", "", text) for text in answers(target, *CLERK_COMMANDS)]


@pytest.fixture(scope="module")
def inspected(default_jdk):
    with testkit.launch(default_jdk, "Inspected", flags=[*INLINING, *SMALL_CORE],
                        env={"PASSWORD": SECRET}) as jvm:
        jpns.dump_when(jvm, lambda dump: jpns.thread(dump, "main")["waiting_for"], *QUICK)
        jvm.pack = pack(jvm, jvm.folder / "whole.pack")
        yield jvm


def check_that_it_stands_in(jdk, launch, tmp_path, *flags):
    jvm = launch(jdk, "Inspected", flags=[*INLINING, *flags, "-Xms256m", "-Xmx256m"])
    jpns.dump_when(jvm, lambda dump: jpns.thread(dump, "main")["waiting_for"], *QUICK)

    def views(target):
        return (resting_threads(jpns.dump(target, *QUICK, "--locals")), jstack_threads(target),
                clerk_answers(target))

    live = views(jvm)
    path = pack(jvm, tmp_path / "a.pack")
    jvm.process.kill()
    jvm.process.wait()
    assert views(path) == live
    assert "customer = " in live[2][3] and len(live[1]) == len(RESTING)
    assert walks(path, RESTING, "rewalk") == walks(path, RESTING, "pns")


@pytest.mark.plain_only
def test_it_stands_in_with_the_jvm_gone(jdk, launch, tmp_path):
    check_that_it_stands_in(jdk, launch, tmp_path)


@pytest.mark.min_jdk(17)
@pytest.mark.plain_only
def test_so_it_does_under_zgc(newest_jdk, launch, tmp_path):
    check_that_it_stands_in(newest_jdk, launch, tmp_path, "-XX:+UseZGC", "-XX:-ZProactive")


@pytest.mark.plain_only
def test_native_lines_need_no_file(default_jdk, launch, tmp_path):
    jvm = launch(default_jdk, "Sandwich", "block")
    live = jpns.thread(jpns.dump_when(
        jvm, lambda dump: jpns.is_paused(jpns.thread(dump, "sandwich"))), "sandwich")
    jpns.run("pack", "-d", "0.05", jvm, cwd=tmp_path)
    path, trace = tmp_path / f"jpns-{jvm}.pack", tmp_path / "trace"
    assert jpns.thread(jpns.dump(path), "sandwich")["frames"] == live["frames"]
    bare, live_bare = (jpns.thread(jpns.dump(each, *QUICK), "sandwich") for each in (path, jvm))
    assert bare["frames"] == live_bare["frames"] != live["frames"]
    text = jpns.run("repl", "-c", "thread sandwich", "-c", "rewalk", path,
                    prefix=["strace", "-f", "-e", "trace=%file", "-o", trace]).stdout
    assert "inlined call_back  (sandwich.c:31)" in text
    assert not re.search(r"libjvm|libsandwich|/debug/|/proc/\d", trace.read_text())


def test_the_options_of_a_dump_apply(inspected):
    path = inspected.pack
    dump = jpns.dump(path)
    assert dump["target"] == {"source": "pack", "packed_from": "live", "pid": inspected.pid,
                              "java_version": dump["target"]["java_version"]}
    assert resting_threads(dump) == resting_threads(jpns.dump(inspected, *QUICK))
    assert [each["name"] for each in jpns.dump(path, "-t", "CLERK")["threads"]] == ["order clerk"]
    assert "no thread matches" in jpns.run("-t", "nobody", path, status=1).stderr
    text = jpns.run("--java", "--group", path).stdout
    assert text.startswith(f"Inspected, a pack of pid {inspected}, JDK ") and "libjvm" not in text
    assert why(path)["vitals"]["heap"]
    assert "Nothing wrong" in jpns.run("why", "--check", path).stdout
    assert "or a pack" in jpns.run("--freeze", path, status=2).stderr
    assert "not in the pack" in jpns.run("--unwinder", "libunwind", path, status=1).stderr


def test_all_else_is_not_in_the_pack(inspected):
    assert "not in the pack" in jpns.run("heap", inspected.pack, status=1).stderr
    commands = ("heap", "instances String", "x 0x1000", "find 0x1000", "print 0x1000",
                "print java.io.File", "print grid[1][299]")
    for text in answers(inspected.pack, CLERK, *commands, status=1)[1:]:
        assert "not in the pack" in text
    assert SECRET.encode() not in unpacked(inspected.pack)


def test_a_pack_can_be_made_smaller(inspected, tmp_path):
    small = pack(inspected.pack, tmp_path / "small.pack", "--minimal", "-t", "compiled")
    assert small.stat().st_size < inspected.pack.stat().st_size / 2
    assert jpns.dump(small, "--locals")["threads"] == jpns.dump(
        inspected.pack, "-t", "compiled")["threads"]
    remarks = jpns.run("--locals", small).stderr
    assert "locals are not in the pack" in remarks and "leaves the other threads out" in remarks
    assert walks(small, ["compiled"], "rewalk") == walks(inspected.pack, ["compiled"], "pns")
    assert "Zoë".encode("latin-1") in unpacked(inspected.pack)
    assert "Zoë".encode("latin-1") not in unpacked(small)
    same = pack(inspected.pack, tmp_path / "same.pack")
    assert clerk_answers(same) == clerk_answers(inspected.pack)
    assert "overwrite" in jpns.run("pack", "-o", same, same, status=2).stderr


def test_only_its_owner_may_read_it(inspected, tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    old, linked, redirected = (tmp_path / name for name in ("old.txt", "linked", "redirected"))
    for path in (old, linked, redirected):
        path.touch()
        path.chmod(0o666)
    (tmp_path / "link").symlink_to(linked)
    os.link(old, tmp_path / "other name")
    for name in ("new.pack", "old.txt", "link"):
        result = jpns.run("pack", "--minimal", "-o", tmp_path / name, inspected.pack, umask=0)
        assert "can hold secrets" in result.stderr and mode(tmp_path / name) == 0o600
    assert "not what .txt means" in jpns.run("pack", "-o", old, inspected.pack).stderr
    with open(redirected, "w") as file:
        jpns.run("pack", "--minimal", "-o", "-", inspected.pack, stdout=file)
    assert mode(redirected) == 0o600 and redirected.read_bytes() == linked.read_bytes()
    assert (tmp_path / "other name").read_bytes() == b""


def test_a_terminal_gets_no_pack(inspected):
    master, slave = os.openpty()
    with open(master), open(slave) as terminal:
        result = jpns.run("pack", "-o", "-", inspected, stdout=terminal, status=1)
    assert "not text" in result.stderr


@pytest.mark.plain_only
def test_a_core_can_be_packed(inspected, tmp_path):
    core = cores.snapshot(inspected)
    path = pack(core, tmp_path / "core.pack")
    dump, expected = (jpns.dump(each, *QUICK, "--locals") for each in (path, core))
    assert dump["threads"] == expected["threads"] and dump["target"]["packed_from"] == "core"
    assert clerk_answers(path) == clerk_answers(core)
    core.unlink()


def test_what_was_said_while_packing_is_said_again(inspected, tmp_path):
    cut = shutil.copy(inspected.pack, tmp_path / "cut.pack")
    os.truncate(cut, inspected.pack.stat().st_size - 1)
    assert "MaxHeapSize" in jpns.run("repl", "-c", "flags MaxHeapSize", cut).stdout
    again = pack(pack(cut, tmp_path / "once.pack"), tmp_path / "twice.pack")
    assert jpns.run(again).stderr.startswith(f"jpns: when it was packed: {cut} is cut short")


@pytest.mark.parametrize("incident, kind", [
    ("starvedPool", "starvation"), ("silentPeer", "bottleneck"), ("nativeMutex", "deadlock"),
    ("childPipe", "process"), ("fileLock", "process"), ("stuckExit", "exit"),
    ("runaway", "runaway")])
@pytest.mark.plain_only
def test_it_has_the_findings(default_jdk, launch, tmp_path, incident, kind):
    def wait_of(answer, name):
        """An owner is an index, which changes as the JVM's own threads come and go."""
        wait = jpns.thread(answer, name).get("waiting_for", {})
        return {**wait, "owner": "owner" in wait and answer["threads"][wait["owner"]]["tid"]}

    def of_the_kind(answer):
        """With each thread's wait. A busy machine can add findings of other kinds."""
        return [(severity, [(name, wait_of(answer, name)) for name in names])
                for found, severity, names in summaries(answer) if found == kind]

    path = tmp_path / "a.pack"
    with open(tmp_path / "ledger", "w") as ledger:
        fcntl.lockf(ledger, fcntl.LOCK_EX)
        jvm = launch(default_jdk, "Incident", incident, flags=FLAGS, cwd=tmp_path)
        live = wait_until(lambda: of_the_kind(answer := why(jvm)) and answer, "the finding")
        pack(jvm, path, "-d", "0.2")
        if kind == "runaway":  # it is none while it gets too little of a CPU
            wait_until(lambda: of_the_kind(why(pack(jvm, path, "-d", "0.2"))), "a busy moment")
        assert of_the_kind(jpns.dump(path)) == of_the_kind(jpns.dump(jvm, *QUICK))
    packed = why(path)
    assert of_the_kind(packed) == of_the_kind(live)
    assert packed["vitals"].keys() == live["vitals"].keys()
    assert packed["findings"][0]["text"].split("\n")[0] in answers(path, "why")[0]
    jpns.run("why", "--check", path, status=3 * (of_the_kind(live)[0][0] == "problem"))


@pytest.mark.min_jdk(21)
def test_virtual_threads(default_jdk, launch, tmp_path):
    jvm = launch(default_jdk, "Virtual", 3)
    path = pack(jvm, tmp_path / "a.pack")
    live = jpns.dump(jvm, *QUICK, "--virtual", "--locals")
    assert jpns.thread(jpns.dump(path, "--virtual", "--locals"), "parked-2") == jpns.thread(
        live, "parked-2")
    result = jpns.run(path)
    assert '"mounted"' in result.stdout and "parked-2" not in result.stdout
    assert "--virtual shows them" in result.stderr
    assert [each["name"] for each in jpns.dump(path, "-t", "parked-1")["threads"]] == ["parked-1"]
    again, first = (walks(path, ["mounted", "parked-0"], each) for each in ("rewalk", "pns"))
    assert again["parked-0"] == first["parked-0"]
    assert again["mounted"][:len(first["mounted"])] == first["mounted"]


def check_busy_pack(checker, path):
    """Moving's links have a name, a number and a predecessor that all follow from each other."""
    dump = jpns.dump(path, "--locals", "--virtual")
    assert list(checker.dump(dump)) == []
    tids = [each["tid"] for each in dump["threads"]
            if "tid" in each and not each.get("virtual") and "carries_id" not in each]
    first, again = (walks(path, tids, each) for each in ("pns", "rewalk"))
    for tid in tids:
        assert (again[tid] == first[tid] or "not in the pack" in again[tid][0]
                or any(line.startswith("!") for line in first[tid]) or "modules_unknown" in dump)
        checker.checked["walks"] += again[tid] == first[tid]
    for thread in dump["threads"]:
        if re.fullmatch(r"link-\d+", name := thread.get("name", "")) and "tid" in thread:
            frame = next((number for number, called in enumerate(jpns.names(thread))
                          if called.startswith("Moving$Link.")), None)
            texts = answers(path, f"thread {thread['tid']}", f"frame {frame}", "print this.number",
                            "print this.thread.name", status=None)[2:] if frame else []
            for text, right in zip(texts, (f"= {name[5:]}\n", f'= "{name}"\n')):
                assert right in text or re.search("not in the pack|<[a-z]|String@0x", text)
                checker.checked["objects"] += right in text


@pytest.mark.parametrize("collector", ["G1", "ZGC"])
@pytest.mark.plain_only
def test_a_busy_jvm_gives_nothing_false(default_jdk, launch, tmp_path, collector):
    jvm = launch(default_jdk, "Moving", *["virtual"][:default_jdk.release >= 21],
                 flags=[*truth.FLAGS, *truth.COLLECTORS[collector][1]])
    checker = truth.Checker(default_jdk)
    for _ in range(2):
        check_busy_pack(checker, pack(jvm, tmp_path / "busy.pack"))
    assert checker.checked["walks"]
