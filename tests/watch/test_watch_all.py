"""`jpns watch --all` and its systemd unit. A PID namespace hides the host's own JVMs from it."""

import contextlib
import os
import re
import shlex
import signal
import subprocess

import pytest

from support.needs import need_tool
from testkit import ROOT, isolation, jpns, proc
from testkit.processes import TIMEOUT
from testkit.watching import dump_of, watching

UNIT = (ROOT / "systemd/jpns-watch.service.in").read_text().replace("@bindir@",
                                                                    str(jpns.PATH.parent))


@pytest.mark.plain_only
def test_systemd_accepts_the_unit(tmp_path):
    def complaints(text):
        unit = tmp_path / "jpns-watch.service"
        unit.write_text(text)
        result = subprocess.run([need_tool("systemd-analyze"), "verify", "--man=no", unit],
                                capture_output=True, text=True, timeout=TIMEOUT)
        return result.returncode, [line for line in result.stderr.splitlines() if "jpns" in line]

    assert complaints(UNIT) == (0, [])
    assert complaints(UNIT.replace("KillMode", "KilMode"))[1]


@pytest.mark.plain_only
@pytest.mark.skipif(not isolation.available(), reason="namespaces need root")
def test_jvms_come_and_go(default_jdk, launch, tmp_path):
    words = shlex.split(re.search("^ExecStart=(.*)", UNIT, re.MULTILINE)[1])
    assert words[:2] == [str(jpns.PATH), "watch"] and words[-1] == "$JPNS_OPTIONS"
    folder = tmp_path / "incidents"
    with contextlib.ExitStack() as stack:
        night = stack.enter_context(watching(
            folder, *words[2:-1], "--dir", folder, "--max-pause", "1h", "--debuginfo", "none",
            prefix=[*isolation.NAMESPACES, "--mount-proc"]))
        first, = proc.children(night.process.pid)
        enter = ["nsenter", "--target", first, "--pid", "--"]
        tool = launch(default_jdk, "Night", prefix=[*enter, "unshare", "--mount-proc"],
                      flags=["-XX:-UsePerfData"])
        box = stack.enter_context(isolation.container(default_jdk, "Night", outside=enter))
        pids = set(map(int, night.wait_for(r"Night, pid (\d+): watching", 2)))

        os.kill(first, signal.SIGUSR1)
        assert {dump_of(night.incident("signal", number))["target"]["pid"]
                for number in (1, 2)} == pids

        tool.process.stdin.close()
        night.wait_for("the JVM has (exited with status 0|ended)$")
        box.jvm.process.stdin.write(b"crash\n")
        box.jvm.process.stdin.flush()
        crash = night.incident("crash")
        assert "pid=1," in (crash / "hs_err.log").read_text()
        assert dump_of(crash)["vitals"]["program"] == "Night"

        os.kill(first, signal.SIGTERM)
        assert night.process.wait(TIMEOUT) == 0
        assert night.kinds() == ["signal", "signal", "crash"]
