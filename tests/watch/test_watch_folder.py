"""The folder of incidents, with its size cap and a full disk; and the command that follows one."""

import os
import shutil
import signal
from pathlib import Path

import pytest

import testkit
from testkit import isolation, jpns, wait_until
from testkit.processes import output_of
from testkit.watching import dump_of

NO_PAUSES = ("--max-pause", "1h")
FIRST_RELEASE = '{"format":1,"incident":{"kind":"deadlock"}}'
needs_root = pytest.mark.skipif(not isolation.available(), reason="this needs root")


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Night") as night:
        yield night


def make_incident(folder, dump=FIRST_RELEASE, size=4 << 20):
    folder.mkdir(parents=True)
    (folder / "dump.json").write_text(dump)
    (folder / "why.txt").write_text("why")
    with open(folder / "before.jfr", "wb") as recording:
        recording.truncate(size)
    return folder


def tree(folder):
    return {path for path in folder.rglob("*")}


def test_the_cap_removes_only_the_oldest_of_jpnss_own(jvm, watch, tmp_path):
    folder = tmp_path / "incidents"
    oldest, annotated, linking, newer, newest = (
        make_incident(folder / f"2020010{day}T000000.000Z-deadlock") for day in range(1, 6))
    outside = make_incident(tmp_path / "outside")
    (annotated / "notes.txt").write_text("mine")
    (linking / "why.txt").unlink()
    (linking / "why.txt").symlink_to(outside / "why.txt")
    (folder / "20190101T000000.000Z-deadlock").symlink_to(outside)
    make_incident(folder / "20190102T000000.000Z-deadlock", dump='{"format":1,"target":{}}')
    make_incident(folder / "20190103T000000.000Z-deadlock.kept")
    (folder / "20190104T000000.000Z-deadlock").write_text("a file")
    borrowed = make_incident(folder / "20190105T000000.000Z-deadlock")
    (borrowed / "dump.json").unlink()
    (borrowed / "dump.json").symlink_to(outside / "dump.json")
    if os.geteuid() == 0:
        os.chown(make_incident(folder / "20190106T000000.000Z-deadlock"), 65534, 65534)
    make_incident(folder / ".jpns-draft-1-fresh")
    abandoned = make_incident(folder / ".jpns-draft-1-abandoned")
    os.utime(abandoned, (1, 1))
    doomed = {oldest, *tree(oldest), abandoned, *tree(abandoned), annotated / "why.txt",
              *(each / name for each in (annotated, linking)
                for name in ("dump.json", "before.jfr"))}
    before = tree(tmp_path)

    night = watch("--max-size", "10M", *NO_PAUSES, jvm)
    written = night.request()
    night.wait_for("removed 3 old incidents, to keep within 10.0 MiB")
    assert tree(tmp_path) == before - doomed | {written, *tree(written)}
    assert newer.exists() and newest.exists()


@pytest.mark.plain_only
def test_the_newest_stays_and_a_removed_folder_comes_back(jvm, watch, tmp_path):
    night = watch("--max-size", "1k", *NO_PAUSES, jvm, folder=tmp_path / "a" / "b")
    shutil.rmtree(tmp_path / "a")
    assert dump_of(night.request())["incident"]["kind"] == "signal"
    newest = night.request()
    assert night.stop() == 0 and list(night.folder.iterdir()) == [newest]


def test_a_folder_that_will_not_do_is_refused_at_once(jvm, tmp_path):
    (tmp_path / "file").touch()
    refusal = jpns.run("watch", "--dir", tmp_path / "file", jvm, status=1).stderr
    assert "cannot keep incidents in" in refusal and "Not a directory" in refusal
    if os.geteuid() == 0:
        (tmp_path / "link").symlink_to(tmp_path)
        os.lchown(tmp_path / "link", 65534, 65534)
        refusal = jpns.run("watch", "--dir", tmp_path / "link", jvm, status=1).stderr
        assert "a symbolic link of another user" in refusal


@needs_root
@pytest.mark.plain_only
def test_a_full_disk_is_reported_and_leaves_no_part_of_an_incident(jvm, watch, tmp_path):
    fill = 'mount -t tmpfs -o size=2m disk "$0" && head -c 2020k /dev/zero >"$0/fill" && exec "$@"'
    night = watch(*NO_PAUSES, jvm, prefix=["unshare", "--mount", "sh", "-c", fill, tmp_path])
    disk = Path(f"/proc/{night.process.pid}/root{tmp_path}")
    night.process.send_signal(signal.SIGUSR1)
    night.wait_for("SIGUSR1.*; cannot write the incident into .*: No space left on device")
    assert list((disk / "incidents").iterdir()) == []
    (disk / "fill").unlink()
    assert dump_of(disk / "incidents" / night.request().name)["threads"]


def has_ended(pid):
    return output_of("sh", "-c", f"ps -o stat= -p {pid} || true").strip()[:1] in ("", "Z")


@pytest.mark.plain_only
def test_the_command_gets_facts_as_text_and_may_hang(default_jdk, launch, watch, tmp_path):
    hostile = "$(touch${IFS}owned);`touch${IFS}owned`'\"\x1b.jar"
    jvm = launch(default_jdk, "Night", flags=[f"-Dsun.java.command={hostile}"])
    command = ('env -0 >"$JPNS_INCIDENT.env"; grep SigBlk /proc/self/status >>masks; '
               '[ "$JPNS_KIND" = death ] && exit 9; sleep 1000 & echo $! >sleeper; wait')
    night = watch("--exec", command, *NO_PAUSES, jvm, cwd=tmp_path,
                  folder=Path("$(touch owned) x"), env={**os.environ, "JPNS_KIND": "inherited"})
    first = tmp_path / night.request()
    sleeper = tmp_path / "sleeper"
    pid = int(wait_until(lambda: sleeper.exists() and sleeper.read_text()))
    facts = dict(entry.split("=", 1) for entry in Path(f"{first}.env").read_text().split("\0")
                 if entry.startswith("JPNS_"))
    dump = dump_of(first)
    assert {name: facts[f"JPNS_{name.upper()}"] for name in dump["incident"]} == dump["incident"]
    assert (facts["JPNS_INCIDENT"], facts["JPNS_PID"]) == (str(first), str(jvm))
    assert facts["JPNS_PROGRAM"] == dump["vitals"]["program"].replace("\x1b", "\\x1b")

    jvm.process.kill()
    night.wait_for("the --exec command failed with status 9")
    assert not has_ended(pid)
    assert night.stop() == 0 and "has not finished in time" in night.log
    wait_until(lambda: has_ended(pid), "the command's child to end")
    assert set((tmp_path / "masks").read_text().split()) == {"SigBlk:", "0" * 16}
    assert not (tmp_path / "owned").exists()
