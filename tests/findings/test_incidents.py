"""Each way in which real JVMs hang gets the right first finding from `jpns why`.

test_vitals.py has the two incidents that need a certain collector.
"""

import fcntl

import pytest

from support.why import FLAGS, numbered, settled, summaries, why
from testkit import cores, jpns

INCIDENTS = {
    "starvedPool": ("starvation", "problem", numbered("report", 4), "has 4 queued tasks"),
    "futureCycle": ("deadlock", "problem", ["caller", "task-1"], 'is run by "task-1"'),
    "selfJoin": ("starvation", "problem", ["loop-1"], "its pool's only worker"),
    "readUpgrade": ("deadlock", "problem", ["upgrader"], 'held for reading by "upgrader"'),
    "silentPeer": ("bottleneck", "note", ["client", *numbered("request", 8, 0)],
                   '8 threads wait behind "client"'),
    "nativeMutex": ("deadlock", "problem", ["codec", "flusher"], "(a pthread mutex)"),
    "childPipe": ("process", "problem", ["runner"], "(seq 1000000)"),
    "fileLock": ("process", "note", ["writer"], "waits for a file lock"),
    "forgottenPool": ("exit", "problem", ["mailer-1"], "main has returned"),
    "exitInHook": ("deadlock", "problem", ["closer", "quitter"], "java.lang.Shutdown"),
    "stuckExit": ("exit", "problem", ["VM Thread", "helper"], "native exit handlers"),
    "runaway": ("runaway", "note", ["matcher"], "never left java.lang.String.matches"),
}
NOT_IN_A_CORE = ("runaway", "childPipe")


@pytest.fixture
def start(launch, tmp_path):
    def start_incident(jdk, incident):
        jvm = launch(jdk, "Incident", incident, flags=FLAGS, cwd=tmp_path)
        if incident == "stuckExit":
            assert jvm.read_line() == "IN THE EXIT HANDLER"
        return jvm

    with open(tmp_path / "ledger", "w") as ledger:
        fcntl.lockf(ledger, fcntl.LOCK_EX)
        yield start_incident


def check_first_finding(answer, kind, severity, threads, words):
    found_kind, found_severity, found_threads = summaries(answer)[0]
    assert (found_kind, found_severity, sorted(found_threads)) == (kind, severity, sorted(threads))
    assert words in answer["findings"][0]["text"] and answer["findings"][0]["advice"]
    if kind == "bottleneck":
        assert found_threads[0] == threads[0]


@pytest.mark.parametrize("incident", INCIDENTS)
@pytest.mark.plain_only
def test_an_incident_gets_its_first_finding(jdk, start, incident):
    check_first_finding(settled(start(jdk, incident), 1), *INCIDENTS[incident])


@pytest.mark.parametrize("incident", [name for name in INCIDENTS if name not in NOT_IN_A_CORE])
def test_so_does_its_core_and_the_text_fits_a_screen(default_jdk, start, incident):
    jvm = start(default_jdk, incident)
    first = settled(jvm, 1)["findings"][0]
    status = 3 if first["severity"] == "problem" else 0
    lines = jpns.run("why", "--check", "-d", "0.2", jvm, status=status).stdout.splitlines()
    assert len(lines) <= 60 and first["text"].split("\n")[0] in lines[:5]
    assert f"   Usual fix: {first['advice']}" in lines
    check_first_finding(why(cores.snapshot(jvm)), *INCIDENTS[incident])


def test_a_finding_is_the_same_whichever_thread_is_selected(default_jdk, start):
    jvm = start(default_jdk, "silentPeer")
    expected = settled(jvm, 1)["findings"][0]["advice"]
    answer = why(jvm, "-t", "main")
    check_first_finding(answer, *INCIDENTS["silentPeer"])
    assert answer["findings"][0]["advice"] == expected


def test_an_exit_that_begins_during_a_dump_is_not_taken_for_a_safepoint(default_jdk, launch):
    jvm = launch(default_jdk, "Incident", "stuckExit", flags=FLAGS)
    answers = (why(jvm, "-d", "0.001")["findings"] for _ in range(1000))
    assert next(filter(None, answers))[0]["kind"] == "exit"


@pytest.mark.min_jdk(21)
@pytest.mark.max_jdk(23)
def test_pinned_carriers_starve(jdk, launch):
    jvm = launch(jdk, "PinnedCarriers", flags=FLAGS)
    for target in (jvm, cores.snapshot(jvm)):
        answer = why(target)
        check_first_finding(answer, "starvation", "problem", numbered("logger", 2, 0), '"holder"')
        assert jpns.thread(answer, "holder")["waiting_for"]["kind"] == "carrier"


@pytest.mark.min_jdk(24)
def test_monitors_no_longer_pin_carriers(jdk, launch):
    assert why(launch(jdk, "PinnedCarriers", flags=FLAGS))["findings"] == []
