"""What `jpns sample --push` sends: the bodies, and the labels."""

import collections
import json
import os
import re
import signal
import socket

import pytest

import testkit
from support.needs import need_perf_events
from support.pyroscope import LOOPBACK_ONLY, MIB, Server, pushing
from testkit import isolation, jpns, profiles
from testkit.jvm import command
from testkit.processes import output_of

QUICK = ("--debuginfo", "none")
ONCE = ("--loop", "10m", "-d", 0.2, "-m", "wall", *QUICK)
WITH_SAMPLES = ("--loop", "10m", "-d", 1, "-m", "wall", *QUICK)


def push(server, *arguments, **options):
    return jpns.run("sample", "--push", server.url, *arguments, env=LOOPBACK_ONLY, **options)


def total(requests, under=None):
    return sum(sample.values[-1] for request in requests for sample in request.samples
               if under in (None, *sample.names))


def test_each_period_is_sent_once_and_no_file_is_written(resting, tmp_path):
    with Server() as server, pushing(tmp_path, "sample", "--push", server.url, "--loop", "100ms",
                                     "-m", "wall", *QUICK, resting) as run:
        run.until(lambda: len(server.accepted) >= 3)
        run.end(signal.SIGINT)
    assert not list((tmp_path / "cwd").iterdir())
    times = [request.time_ns for request in server.accepted]
    assert times == sorted(set(times))
    sent, dropped = re.search(r"pushed (\d+) profiles to \S+, and dropped (\d+)", run.said).groups()
    assert int(sent) + int(dropped) == run.said.count(" samples in ")
    request = server.accepted[0]
    assert request.path == "/ingest" and request.query["spyName"] == "jpns"
    assert request.labels == {"service_name": "Fleet", "host": socket.gethostname(),
                              "pid": str(resting)}
    assert not {"Authorization", "X-Scope-OrgID"} & set(request.headers)


def test_the_body_has_what_a_file_has(resting, tmp_path):
    with Server() as server:
        push(server, *WITH_SAMPLES, "-o", tmp_path / "out.json", "-o", tmp_path / "out.jfr",
             "-r", 100, resting)
    profile = json.loads((tmp_path / "out.json").read_text())
    [request] = server.accepted
    assert request.types == ["wall:wall:nanoseconds:wall:nanoseconds"]
    for under in (None, "Fleet.block", "Scenario.sleep"):
        assert total([request], under) == profiles.weight(profile, under) * 10_000_000 > 0


@pytest.mark.plain_only
def test_a_recording_alone_does_not_cost_the_push_its_stacks(resting, tmp_path):
    with Server() as server:
        push(server, *WITH_SAMPLES, "-o", tmp_path / "out.jfr", resting)
    assert total(server.accepted, "Fleet.block")


@pytest.fixture(scope="module")
def costs(default_jdk):
    need_perf_events()
    flags = ("-Xmx128m", "-XX:+UseG1GC", "-XX:MaxDirectMemorySize=1g")
    with testkit.launch(default_jdk, "Costs", flags=flags) as jvm:
        yield jvm


@pytest.mark.plain_only
@pytest.mark.parametrize("mode, work, types", [
    ("cpu", "allocate 100 100", ["process_cpu:samples:count:cpu:nanoseconds",
                                 "process_cpu:cpu:nanoseconds:cpu:nanoseconds"]),
    ("alloc", "allocate 100 100", ["memory:alloc_space:bytes:space:bytes"]),
    ("lock", "contend 300", ["mutex:delay:nanoseconds:contentions:count"]),
    ("rss", "touch", ["memory:rss_inuse_space:bytes:space:bytes",
                      "memory:rss_alloc_space:bytes:space:bytes"]),
])
def test_each_mode_has_its_own_profile_type(costs, tmp_path, mode, work, types):
    with Server() as server, pushing(tmp_path, "sample", "--push", server.url, "--loop", "300ms",
                                     "-m", mode, "-r", 500, "-o", "%t.json", *QUICK, costs) as run:
        run.until(lambda: server.accepted)
        costs.ask(work)
        run.until(lambda: any(each.samples for each in server.accepted))
        run.end(signal.SIGINT)
    files = sorted((tmp_path / "cwd").iterdir())
    request, file = next(pair for pair in zip(server.accepted, files) if pair[0].samples)
    assert request.types == types
    per_unit = 2_000_000 if mode == "cpu" else 1
    assert total([request]) == profiles.weight(json.loads(file.read_text())) * per_unit


@pytest.mark.plain_only
@pytest.mark.min_jdk(21)
def test_a_large_profile_is_split_to_fit_the_limits(default_jdk, launch, tmp_path):
    jvm = launch(default_jdk, "Thicket", flags=["-Xint", "-Xmx256m"])
    # The end of a period waits until every thread has been read, and that of -d would not.
    with Server() as server, pushing(tmp_path, "sample", "--push", server.url, "--loop", "1200ms",
                                     "-r", 10, "-m", "wall", "--virtual", "--threads",
                                     "-o", "%t.json", *QUICK, jvm) as run:
        run.until(lambda: len({each.query["from"] for each in server.accepted}) > 1)
        run.end(signal.SIGINT)
    parts = [each for each in server.accepted if each.query == server.accepted[0].query]
    assert sum(part.size for part in parts) > 2 * MIB
    assert len({part.time_ns // 1_000_000 for part in parts}) == len(parts), "or a query skips some"
    assert all(later.arrived - part.arrived > part.size / (4 * MIB)
               for part, later in zip(parts, parts[1:]))
    samples = [sample for part in parts for sample in part.samples]
    assert len(samples) > 16000
    first_file = min((tmp_path / "cwd").iterdir())
    assert total(parts) == profiles.weight(json.loads(first_file.read_text())) * 1e8
    deep = max(samples, key=lambda sample: sample.locations)
    assert 990 < deep.locations <= 1000
    assert "Thicket.rest" in deep.names and "[incomplete: too deep for the server]" in deep.names


@pytest.mark.plain_only
def test_each_jvm_of_a_command_is_a_series_of_its_own(default_jdk):
    with Server() as server:
        push(server, "--loop", "10m", "-r", 500, *QUICK, "--", *command(default_jdk, "Forks"),
             status=3)
    methods = collections.defaultdict(list)
    for request in server.accepted:
        methods[request.labels["pid"]] += [name for name in ("parent", "left", "right", "later")
                                           if total([request], f"Forks.{name}")]
    assert sorted(methods.values()) == [["later"], ["left"], ["parent"], ["right"]]


def test_labels_are_added_replaced_and_removed(resting):
    labels = {"service_name": "my shop", "k8s.zone": "größe &=?#%2C+{\"", "host": "front"}
    with Server() as server:
        push(server, *ONCE, *(f"--label={key}={value}" for key, value in labels.items()),
             "--label", "pid=", resting)
    assert server.accepted[0].labels == labels


@pytest.mark.plain_only
def test_the_most_labels_still_fit(resting):
    with Server() as server:
        push(server, *ONCE, *(f"--label=key{i}={'v' * 2048}" for i in range(20)), resting)
    assert len(server.accepted[0].labels) == 23


def test_a_name_from_the_target_stays_one_value(default_jdk, launch):
    name = os.fsdecode(b"a},evil=1,{&format=jfr#\r\nX: y\xff" + "é".encode() * 3000)
    jvm = launch(default_jdk, "Fleet", 1, 1, env={"OTEL_SERVICE_NAME": name})
    with Server() as server:
        push(server, *ONCE, jvm)
    labels = server.accepted[0].labels
    assert set(labels) == {"service_name", "host", "pid"}
    assert labels["service_name"].startswith("a__evil_1__&format_jfr#\\r\\nX: y\ufffdéé")


@pytest.mark.plain_only
@pytest.mark.skipif(not isolation.available(), reason="containers need root")
def test_a_container_is_named(default_jdk, tmp_path):
    groups = tmp_path / "cgroup"

    def label(path):
        """jpns alone sees this path as the JVM's cgroup."""
        groups.write_text(f"0::{path}\n")
        disguise = f'mount --bind "$0" /proc/{container.pid}/cgroup && exec "$@"'
        push(server, *ONCE, container.pid,
             prefix=["unshare", "--mount", "sh", "-c", disguise, groups])
        return server.accepted.pop().labels["container"]

    with isolation.container(default_jdk, "Deadlocks") as container, Server() as server:
        output_of(*container.inside()["prefix"], "mount", "-n", "-t", "tmpfs", "etc", "/etc")
        assert label("/") == f"pidns-{os.stat(f'/proc/{container.pid}/ns/pid').st_ino}"
        container.path("/etc/hostname").write_text("shop-7d9f\n")
        assert label("/machine.slice") == "shop-7d9f"
        assert label(f"/docker/{'1' * 64}/kubepods/cri-containerd-{'2f' * 32}.scope") == "2f" * 6


@pytest.mark.parametrize("arguments, message", [
    (["--label", "a=b"], "--label needs --push"),
    (["--push", "URL"], "--push needs a period"),
    (["--push", "URL", "--loop", "2h"], "at most 30m"),
    (["--push", "URL", "--loop", 1, "-f", "html"], "add -o FILE"),
    *((["--push", "URL", "--loop", 1, *(f"--label={label}" for label in labels)], message)
      for labels, message in [
          (["env"], "'env' is not KEY=VALUE"), (["=x"], "is not KEY=VALUE"),
          (["my-key=1"], "only letters"), (["1a=1"], "only letters"),
          (["__name__=x"], "Pyroscope's own"), (["a=1", "a=2"], "given twice"),
          (["a=1,b=2"], "repeat --label"), (["a=x\ny"], "not printable"),
          (["a=" + "v" * 2049], "a value 2048"), ([f"k{i}=v" for i in range(21)], "at most 20")]),
])
def test_wrong_options_are_refused(resting, unused, arguments, message):
    words = [unused.url if word == "URL" else word for word in arguments]
    assert message in jpns.run("sample", *words, "-d", 0.1, resting, status=2).stderr
