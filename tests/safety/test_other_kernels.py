"""Kernels whose /proc tells less: Linux before 4.1, and gVisor."""

import json
import shlex
import shutil
import subprocess

import pytest

from testkit import isolation, jpns, proc, scenarios
from testkit.jvm import SMALL_FOOTPRINT

pytestmark = [pytest.mark.plain_only,
              pytest.mark.skipif(not isolation.available(), reason="needs root and namespaces")]

QUICK = ("--debuginfo", "none")
# In a mount namespace of its own, covers each status file of a process with a copy without NSpid.
WITHOUT_NSPID = """
for status in /proc/$1/status /proc/$1/task/*/status; do
    copy=$(mktemp -p "$2") && grep -v ^NS "$status" >"$copy" && mount --bind "$copy" "$status"
done
shift 2
exec "$@"
"""


def deadlocks(document):
    return sorted(sorted(document["threads"][index]["name"] for index in finding["threads"])
                  for finding in document["findings"] if finding["kind"] == "deadlock")


def java_stacks(document):
    return {thread["name"]: [(frame["method"], frame.get("line"))
                             for frame in jpns.java_frames(thread)]
            for thread in document["threads"] if jpns.java_frames(thread)}


def stacks_in_deadlocks(document):
    stacks = java_stacks(document)
    return {name: stacks[name] for cycle in deadlocks(document) for name in cycle}


@pytest.fixture(scope="module")
def box(default_jdk):
    with isolation.container(default_jdk, "Deadlocks") as started:
        yield started


@pytest.fixture(scope="module")
def expected(box):
    return jpns.dump_when(box.pid, lambda document: len(deadlocks(document)) == 4, *QUICK)


@pytest.mark.parametrize("refused", [("ioctl",), ("ioctl", "get_robust_list")],
                         ids=["glibc", "other-libc"])
def test_container_without_nspid(box, expected, tmp_path, refused):
    prefix = ["unshare", "--mount", "sh", "-c", WITHOUT_NSPID, "sh", box.pid, tmp_path,
              *isolation.refusing(*refused)]
    result = jpns.run("-f", "json", *QUICK, box.pid, prefix=prefix)
    assert stacks_in_deadlocks(result.json()) == stacks_in_deadlocks(expected)
    assert ("NSpid" in result.stderr) == ("get_robust_list" in refused)
    for thread in filter(jpns.java_frames, result.json()["threads"]):
        assert str(thread["nid"]) == proc.status(box.pid, thread["tid"])["NSpid"].split()[-1]


@pytest.mark.skipif(not shutil.which("runsc"), reason="needs gVisor's runsc")
def test_gvisor(default_jdk, expected, tmp_path):
    classes = scenarios.classes("Deadlocks", default_jdk)
    java = shlex.join(map(str, [default_jdk.java, *SMALL_FOOTPRINT, "-cp", classes, "Deadlocks"]))
    dump = f"{jpns.PATH} -f json --debuginfo none $!"
    script = f"""sleep 200 | {java} >/dev/null &
        for try in $(seq 20); do
            [ "$({dump} 2>/dev/null | grep -c '"kind": *"deadlock"')" = 4 ] && break; sleep 0.5
        done
        {dump}; echo SPLIT; {dump} --freeze; echo SPLIT; cat /proc/$!/task/*/stat"""
    output = subprocess.run(
        ["runsc", "--network=none", "--ignore-cgroups", f"--root={tmp_path}", "do", "sh", "-c",
         script], capture_output=True, text=True, check=True, timeout=120,
        stdin=subprocess.DEVNULL).stdout.split("SPLIT\n")
    plain, frozen = map(json.loads, output[:2])
    for document in (plain, frozen):
        assert stacks_in_deadlocks(document) == stacks_in_deadlocks(expected)
    assert all("gVisor" in thread["incomplete_reason"] for thread in plain["threads"])
    assert jpns.thread(frozen, "VM Thread")["complete"]
    assert {line.rpartition(") ")[2][0] for line in output[2].splitlines()} <= set("RS")
