"""How `jpns sample` starts, ends and writes."""

import contextlib
import json
import os
import pty
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

import testkit
from testkit import jpns, profiles, spawn, wait_until
from testkit.jvm import command
from testkit.profiles import percent_under, stacks
from testkit.workloads import running

QUICK = ("--debuginfo", "none")


@pytest.fixture(scope="module")
def jvm(default_jdk):
    with testkit.launch(default_jdk, "Workloads") as started:
        yield started


@contextlib.contextmanager
def sampling(*arguments, **options):
    """A wall-mode run that has got as far as looking at threads."""
    options.setdefault("stderr", subprocess.PIPE)
    with spawn([jpns.PATH, "sample", "-m", "wall", *QUICK, *arguments], **options) as process:
        def watches_threads():
            with contextlib.suppress(FileNotFoundError):
                links = map(os.readlink, Path(f"/proc/{process.pid}/fd").iterdir())
                return sum(link.endswith("schedstat") for link in links) > 3

        wait_until(watches_threads, "sampling to begin")
        yield process


def test_writes_html_by_default_and_sums_up(jvm, tmp_path):
    with running(jvm, "steady"):
        result = jpns.run("sample", "-d", "500ms", "-r", 1000, jvm, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [f"jpns-{jvm}.html"]
    assert not result.raw
    assert re.search(r"\d+ samples in [\d.]+ s, \d+ lost, \d+ incomplete", result.stderr)
    assert re.search(r"longest pause .*; own CPU [\d.]+ s", result.stderr)
    assert f"wrote jpns-{jvm}.html" in result.stderr
    assert "\r" not in result.stderr


@pytest.mark.parametrize("flags", [
    [], ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]])
def test_names_the_flags_for_exact_inlining_once_unless_they_are_on(default_jdk, flags):
    result = jpns.run("sample", "-r", 1000, "-f", "json", "--loop", "100ms", "-o", "-", *QUICK,
                      "--", *command(default_jdk, "Workloads", 500, 0, flags=flags))
    assert result.stderr.count("-XX:+DebugNonSafepoints") == (0 if flags else 1)


def test_shows_progress_on_a_terminal(jvm, tmp_path):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as stderr:
        with sampling(jvm, stderr=stderr, cwd=tmp_path):
            assert re.search(rb"\rSampling \d+: \d+ s, \d+ samples, \d+ lost", terminal.read(4096))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_still_writes_the_profile(jvm, tmp_path, number):
    with sampling("-o", tmp_path / "out.json", jvm) as process:
        process.send_signal(number)
        assert process.wait(60) == 0
    assert stacks(json.loads((tmp_path / "out.json").read_text()), "idle")


def test_the_death_of_the_jvm_still_writes_the_profile(default_jdk, launch, tmp_path):
    doomed = launch(default_jdk, "Workloads")
    with sampling("--loop", "100ms", "-o", tmp_path / "%t.json", doomed) as process:
        wait_until(lambda: list(tmp_path.glob("*.json")), "a first profile")
        doomed.process.kill()
        assert process.wait(60) == 0
        assert b"the JVM has ended" in process.stderr.read()
    written = [json.loads(path.read_text()) for path in tmp_path.iterdir()]
    assert len(written) >= 2
    idle = [stack for profile in written for stack in stacks(profile, "idle")]
    assert percent_under(idle, "Scenario.sleep") == 100


def test_a_kill_leaves_the_old_file_whole(jvm, tmp_path):
    (tmp_path / "out.html").write_text("old")
    with sampling("-o", tmp_path / "out.html", jvm):
        pass
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.html": "old"}


def test_a_bad_path_fails_before_anything_starts(jvm, tmp_path):
    bad = tmp_path / "missing" / "out-%p.html"
    assert "missing" in jpns.run("sample", "-o", bad, jvm, status=1).stderr
    jpns.run("sample", "-o", bad, "--", "touch", tmp_path / "ran", status=1)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_an_error(jvm):
    result = jpns.run("sample", "-d", "10ms", "-o", "/dev/full", jvm, status=1)
    assert "No space left" in result.stderr


def test_an_idle_jvm_gives_an_empty_profile_and_a_hint(jvm):
    result = jpns.run("sample", "-d", "100ms", "-r", 1, "-f", "json", jvm)
    assert result.json()["stacks"] == []
    assert "-m wall" in result.stderr


def test_selects_threads(jvm):
    wall = ("-m", "wall", "-d", "300ms", *QUICK)
    tid = jpns.thread(jpns.dump(jvm, *QUICK), "main")["tid"]
    chosen = profiles.sample(jvm, *wall, "-t", "id*", "-t", tid)
    assert {stack.thread for stack in stacks(chosen)} == {"idle", "main"}
    with running(jvm, "steady", "bursts"):
        chosen = profiles.sample(jvm, "-d", "400ms", "-r", 1000, "-t", "steady", *QUICK)
    assert {stack.thread for stack in stacks(chosen)} == {"steady"}
    result = jpns.run("sample", *wall, "-t", "nobody", "-f", "json", jvm, status=1)
    assert "no thread matched" in result.stderr and not result.raw


def test_loop_writes_one_profile_for_each_period(jvm, tmp_path):
    with sampling("--loop", "200ms", "-r", 50, "-o", "%p-%t-%%.json", jvm, cwd=tmp_path) as process:
        wait_until(lambda: len(list(tmp_path.glob("*.json"))) >= 4, "four profiles")
        process.terminate()
        assert process.wait(60) == 0
    for path in tmp_path.iterdir():
        assert re.fullmatch(rf"{jvm}-\d{{8}}T\d{{6}}\.\d{{3}}Z-%\.json", path.name)
        profile = json.loads(path.read_text())
        assert profiles.count(stacks(profile, "idle")) <= profile["duration_ms"] / 20 + 3


def test_loop_drops_what_it_knew_of_unloaded_code_and_goes_on(jvm, tmp_path):
    def handle_on_memory():
        with contextlib.suppress(FileNotFoundError):
            return {link for link in Path(f"/proc/{process.pid}/fd").iterdir()
                    if os.readlink(link).endswith("/mem")}

    with running(jvm, "classes"), sampling("--loop", "30ms", "-r", 1000, "-o", "%t.json", jvm,
                                           cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        first = wait_until(handle_on_memory)
        wait_until(lambda: (handle_on_memory() or first) != first, "the JVM to be opened afresh")
        earlier = set(tmp_path.glob("*.json"))
        wait_until(lambda: len(set(tmp_path.glob("*.json")) - earlier) > 5, "more profiles")
        process.terminate()
        assert process.wait(60) == 0
    later = [json.loads(path.read_text()) for path in set(tmp_path.iterdir()) - earlier]
    idle = [stack for profile in later for stack in stacks(profile, "idle")]
    assert percent_under(idle, "Scenario.sleep") == 100


def test_loop_keeps_a_profile_that_it_could_not_write(jvm, tmp_path):
    folder = tmp_path / "profiles"
    folder.mkdir()
    with sampling("--loop", "100ms", "-o", folder / "%t.json", jvm) as process:
        folder.rename(tmp_path / "moved")
        for _ in range(3):
            while b"No such file" not in process.stderr.readline():
                assert process.poll() is None
        folder.mkdir()
        wait_until(lambda: list(folder.glob("*.json")), "a profile")
        process.terminate()
        assert process.wait(60) == 1
    assert json.loads(min(folder.iterdir()).read_text())["duration_ms"] >= 290


def burner(jdk, status=0):
    return command(jdk, "Workloads", 250, status)


def launched(tmp_path, *words, status=0):
    jpns.run("sample", "-r", 1000, "-o", tmp_path / "out.json", *QUICK, "--", *words, status=status)
    return json.loads((tmp_path / "out.json").read_text())


def test_samples_a_command_from_its_start_and_passes_on_its_status(jdk, tmp_path):
    taken = stacks(launched(tmp_path, *burner(jdk, 42), status=42))
    assert profiles.count(taken, lambda stack: "Workloads.burn" in stack.names) > 50
    assert profiles.percent(taken, lambda stack: stack.incomplete_reason) < 10


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_stops_do_not_swallow_the_status_of_a_command(default_jdk, mode):
    jpns.run("sample", "--engine", "ptrace", "-m", mode, "-r", 2000, "-f", "json", *QUICK, "--",
             *burner(default_jdk, 42), status=42)


@pytest.mark.parametrize("script, status", [
    ("sleep 0.1; exec {java}", 5),
    ("({java}; true); exit 7", 7),
    ("{version} 2>/dev/null; {java}", 5),
    ("{java} & exit 0", 0),
], ids=["exec", "fork", "second_jvm", "background"])
def test_follows_a_launcher_script(default_jdk, tmp_path, script, status):
    script = script.format(java=shlex.join(burner(default_jdk, 5)),
                           version=shlex.join([str(default_jdk.java), "-version"]))
    taken = stacks(launched(tmp_path, "sh", "-c", script, status=status), "main")
    assert profiles.count(taken, lambda stack: "Workloads.burn" in stack.names) > 50


@pytest.mark.parametrize("words, status, message", [
    (["true"], 1, "started no HotSpot JVM"),
    (["sh", "-c", "exit 3"], 3, "started no HotSpot JVM"),
    (["sh", "-c", "kill -9 $$"], 137, "started no HotSpot JVM"),
    (["no-such-command"], 127, "cannot run no-such-command"),
    (["/dev/null"], 126, "cannot run /dev/null"),
])
def test_a_command_without_a_jvm(tmp_path, words, status, message):
    assert message in jpns.run("sample", "--", *words, status=status, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_the_command_gets_the_signal_mask_and_limits_of_the_shell():
    show = ("grep", "-hE", "^(SigBlk|SigIgn|Max open)", "/proc/self/status", "/proc/self/limits")
    with spawn(show, stdout=subprocess.PIPE) as plain:
        assert jpns.run("sample", "-f", "json", "--", *show, status=1).raw == plain.stdout.read()


def test_sigterm_reaches_the_command_and_the_profile_is_written(default_jdk, tmp_path):
    with sampling("-o", tmp_path / "%p.json", "--", *command(default_jdk, "Workloads"),
                  stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"READY\n"
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    [path] = tmp_path.iterdir()
    assert json.loads(path.read_text())["target"]["pid"] == int(path.stem)


def test_a_duration_ends_the_sampling_and_not_the_command(default_jdk, tmp_path):
    words = [jpns.PATH, "sample", "-d", "100ms", "-o", tmp_path / "out.json", "--",
             *command(default_jdk, "Workloads")]
    with spawn(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        wait_until((tmp_path / "out.json").exists, "the profile")
        process.communicate(b"exit 9\n", 60)
        assert process.returncode == 9
