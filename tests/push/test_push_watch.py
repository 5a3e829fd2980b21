"""`jpns watch --push`."""

import os
import re
import signal

import pytest

from support.pyroscope import HANG, LOOPBACK_ONLY, Server
from testkit import isolation, proc, wait_until
from testkit.processes import TIMEOUT
from testkit.watching import profile_of, watching

OPTIONS = ("--debuginfo", "none", "--max-pause", "1h", "-r", 20)
ENVIRONMENT = {**os.environ, **LOOPBACK_ONLY, "PYROSCOPE_AUTH_TOKEN": "hush"}


def test_every_sample_is_pushed_up_to_the_jvms_death(default_jdk, launch, tmp_path):
    jvm = launch(default_jdk, "Fleet", 4, 1)
    with Server() as server, watching(
            tmp_path / "incidents", "--push", server.url, "--loop", "300ms", "--label", "env=prod",
            "--exec", "env >&2", *OPTIONS, jvm, env=ENVIRONMENT) as watch:
        wait_until(lambda: len(server.accepted) >= 2)
        jvm.process.kill()
        assert watch.process.wait(TIMEOUT) == 0
        recorded, log = profile_of(watch.incident("death")), watch.log
    assert f"pushed {len(server.accepted)} profiles to {server.url}/ingest, and dropped 0" in log
    assert "JPNS_KIND=death" in log and "hush" not in log
    last = server.accepted[-1]
    assert last.headers["Authorization"] == "Bearer hush"
    assert last.labels.items() >= {"service_name": "Fleet", "pid": str(jvm), "env": "prod"}.items()
    assert last.types == ["wall:wall:nanoseconds:wall:nanoseconds"]
    assert sum(sample.values[0] for request in server.accepted
               for sample in request.samples) == recorded["samples"] * 50_000_000 > 0


@pytest.mark.plain_only
def test_sigusr1_does_not_cut_the_last_push_short(resting, tmp_path):
    def interrupt_and_defer(_):
        wait_until(lambda: started)
        started[0].process.send_signal(signal.SIGUSR1)
        return 503, {}, ""

    started = []
    with Server(interrupt_and_defer) as server, watching(
            tmp_path / "incidents", "--push", server.url, "--loop", "10m", "-d", 0.2, *OPTIONS,
            resting, env=ENVIRONMENT) as watch:
        started.append(watch)
        assert watch.process.wait(TIMEOUT) == 0
        assert "pushed 1 profile to" in watch.log and len(server.accepted) == 1


@pytest.mark.plain_only
def test_a_server_that_hangs_holds_up_no_incident(resting, tmp_path):
    with Server(otherwise=HANG) as server, watching(
            tmp_path / "incidents", "--push", server.url, "--loop", "100ms", *OPTIONS, resting,
            env=ENVIRONMENT) as watch:
        wait_until(lambda: server.requests)
        watch.request()
        assert watch.stop() == 0
        assert re.search(r"pushed 0 profiles .* unsent at the end\n$", watch.log)
        assert "cannot push" not in watch.log, "it has waited for the request's timeout"


@pytest.mark.plain_only
@pytest.mark.skipif(not isolation.available(), reason="namespaces need root")
def test_all_gives_each_jvm_its_own_labels(default_jdk, launch, tmp_path):
    """The PID namespace hides the host's own JVMs."""
    with Server() as server, watching(
            tmp_path / "incidents", "--all", "--push", server.url, "--loop", "300ms", *OPTIONS,
            prefix=[*isolation.NAMESPACES, "--mount-proc"], env=ENVIRONMENT) as watch:
        first, = proc.children(watch.process.pid)
        enter = ["nsenter", "--target", first, "--pid", "--", "unshare", "--mount-proc"]
        launch(default_jdk, "Fleet", 1, 1, prefix=enter, flags=["-XX:-UsePerfData"])
        launch(default_jdk, "Fleet", 1, 1, prefix=enter, flags=["-XX:-UsePerfData"],
               env={"PYROSCOPE_APPLICATION_NAME": "shop"})
        wait_until(lambda: {"Fleet", "shop"} <= {each.labels["service_name"]
                                                 for each in server.accepted})
        pids = set(watch.wait_for(r"pid (\d+): watching", 2))
        os.kill(first, signal.SIGTERM)
        assert watch.process.wait(TIMEOUT) == 0
    assert {each.labels["pid"] for each in server.accepted} == pids
    assert {each.headers["Authorization"] for each in server.accepted} == {"Bearer hush"}
