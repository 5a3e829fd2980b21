"""`jpns why` on hangs of futures, pools, locks and exits, and on programs that are well."""

import re

import pytest

import testkit
from support.locks import SMALL_CORE
from testkit import cores, jpns, programs
from testkit.processes import wait_until

QUICK = ("--debuginfo", "none")
FLAGS = [*SMALL_CORE, "-Djdk.virtualThreadScheduler.parallelism=2"]


def why(target, *arguments):
    watch = ("-d", "0.2") if isinstance(target, testkit.Jvm) else ()
    return jpns.run("why", "-f", "json", *QUICK, *watch, *arguments, target).json()


def summaries(answer):
    """Each finding's kind, severity and threads."""
    return [(finding["kind"], finding["severity"],
             [answer["threads"][index]["name"] for index in finding["threads"]])
            for finding in answer["findings"]]


def numbered(prefix, count, first=1):
    return [f"{prefix}-{number}" for number in range(first, first + count)]


def settled(jvm, count):
    """The first answer with so many findings. Until a hang has formed, there are fewer."""
    return wait_until(lambda: len((answer := why(jvm))["findings"]) >= count and answer,
                      f"{count} findings")


INCIDENTS = {
    "starvedPool": ("starvation", "problem", numbered("report", 4), "has 4 queued tasks"),
    "futureCycle": ("deadlock", "problem", ["caller", "task-1"], 'is run by "task-1"'),
    "selfJoin": ("starvation", "problem", ["loop-1"], "its pool's only worker"),
    "readUpgrade": ("deadlock", "problem", ["upgrader"], 'held for reading by "upgrader"'),
    "silentPeer": ("bottleneck", "note", ["client", *numbered("request", 8, 0)],
                   '8 threads wait behind "client"'),
    "forgottenPool": ("exit", "problem", ["mailer-1"], "main has returned"),
    "exitInHook": ("deadlock", "problem", ["closer", "quitter"], "java.lang.Shutdown"),
    "stuckExit": ("exit", "problem", ["VM Thread", "helper"], "native exit handlers"),
    "runaway": ("runaway", "note", ["matcher"], "never left java.lang.String.matches"),
}


def check_first_finding(answer, kind, severity, threads, words):
    found_kind, found_severity, found_threads = summaries(answer)[0]
    assert (found_kind, found_severity, sorted(found_threads)) == (kind, severity, sorted(threads))
    assert words in answer["findings"][0]["text"] and answer["findings"][0]["advice"]
    if kind == "bottleneck":
        assert found_threads[0] == threads[0]


@pytest.mark.parametrize("incident", INCIDENTS)
@pytest.mark.plain_only
def test_an_incident_gets_its_first_finding(jdk, launch, incident):
    jvm = launch(jdk, "Incident", incident, flags=FLAGS)
    check_first_finding(settled(jvm, 1), *INCIDENTS[incident])


@pytest.mark.parametrize("incident", [name for name in INCIDENTS if name != "runaway"])
def test_so_does_its_core_and_the_text_fits_a_screen(default_jdk, launch, incident):
    jvm = launch(default_jdk, "Incident", incident, flags=FLAGS)
    first = settled(jvm, 1)["findings"][0]
    status = 3 if first["severity"] == "problem" else 0
    lines = jpns.run("why", "--check", "-d", "0.2", jvm, status=status).stdout.splitlines()
    assert len(lines) <= 60 and first["text"].split("\n")[0] in lines[:5]
    assert f"   Usual fix: {first['advice']}" in lines
    check_first_finding(why(cores.snapshot(jvm)), *INCIDENTS[incident])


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


RELATIVES = {
    "scheduled": ("starvation", "problem", numbered("scheduled", 2)),
    "subclass": ("starvation", "problem", numbered("subclass", 3)),
    "stages": ("starvation", "problem", numbered("stages", 2)),
    "forkJoin": ("starvation", "problem", numbered("forkJoin", 2)),
    "twoPools": ("starvation", "problem", ["twoPools-back-1", *numbered("twoPools-front", 2)]),
    "latch": ("starvation", "note", numbered("latch", 2)),
    "completionService": ("starvation", "note", numbered("completionService", 2)),
    "runningStage": ("deadlock", "problem", ["runningStage-caller", "runningStage-task-1"]),
    "runningForkJoinTask": ("deadlock", "problem",
                            ["runningForkJoinTask-caller", "runningForkJoinTask-task"]),
    "secondReader": ("deadlock", "problem", ["secondReader-second", "secondReader-writer"]),
    "behindWriter": ("deadlock", "problem",
                     ["behindWriter-new", "behindWriter-old", "behindWriter-writer"]),
    "abandoned": ("bottleneck", "problem", numbered("abandoned", 2)),
    "semaphore": ("bottleneck", "note",
                  [*numbered("semaphore-holder", 2, 0), *numbered("semaphore-waiter", 5, 2)]),
    "slowTask": ("bottleneck", "note", [*numbered("slowTask-caller", 4, 0), "slowTask-worker-1"]),
}


@pytest.fixture(scope="module", params=[0, 1000], ids=["interpreted", "compiled"])
def relatives(jdk, request):
    flags = [*FLAGS, "-XX:CompileThreshold=2000", "-Xbatch"]
    with testkit.launch(jdk, "Hangs", request.param, *RELATIVES, flags=flags) as jvm:
        yield jvm, settled(jvm, len(RELATIVES))


def test_relatives_of_the_incidents(relatives):
    _, answer = relatives
    found = [(kind, severity, sorted(threads)) for kind, severity, threads in summaries(answer)]
    assert sorted(found) == sorted(RELATIVES.values())
    severities = [severity for _, severity, _ in found]
    assert severities == sorted(severities, reverse=True)
    inferred = [threads[0].split("-")[0] for finding, (_, _, threads)
                in zip(answer["findings"], found) if finding.get("inferred")]
    assert sorted(inferred) == ["completionService", "latch", "semaphore"]
    semaphore, = (finding for finding in answer["findings"] if finding.get("holders") == 2)
    assert 'probably behind "semaphore-holder-*"' in semaphore["text"]


def test_many_findings_fit_a_screen_and_the_rest_is_counted(relatives):
    jvm, _ = relatives
    text = jpns.run("why", *QUICK, "-d", "0.2", jvm).stdout
    assert len(text.splitlines()) <= 60
    left_out = int(re.search(r"^(\d+) more findings", text, re.MULTILINE)[1])
    assert text.count("Usual fix: ") + left_out == len(RELATIVES)


def test_a_plain_dump_has_the_findings_that_need_no_watching(relatives):
    jvm, _ = relatives
    found = [(kind, severity, sorted(threads))
             for kind, severity, threads in summaries(jpns.dump(jvm, *QUICK))]
    assert sorted(found) == sorted(each for each in RELATIVES.values() if each[0] != "bottleneck")


def test_waits_that_can_end_are_no_findings(jdk, launch):
    jvm = launch(jdk, "Hangs", 0, "timedGet", "spareWorker", "eitherStage", "consumers",
                 flags=FLAGS)
    jpns.dump_when(jvm, lambda dump: jpns.thread(dump, "timedGet-2")["waiting_for"]["pool"], *QUICK)
    assert why(jvm)["findings"] == []
    text = jpns.run("why", "--check", *QUICK, "-d", "0.2", jvm).stdout
    assert "Nothing wrong was found" in text
    assert re.search(r'^ +4 waiting +"consumers-\*"  in Hangs.lambda\$consumers', text, re.M)


def test_pools_that_make_progress_have_no_problem(jdk, launch):
    jvm = launch(jdk, "Hangs", 0, "progress", flags=FLAGS)
    for _ in range(15):
        assert jpns.dump(jvm, *QUICK)["findings"] == []
    assert [each for each in summaries(why(jvm)) if each[1] == "problem"] == []


def test_a_busy_jvm_says_what_it_is_busy_with(default_jdk):
    with programs.javac(default_jdk) as running:
        text = jpns.run("why", *QUICK, running.jvm).stdout
    assert re.search(r"^Nothing wrong was found. The JVM is busy with .*, in \S", text, re.M)


@pytest.mark.parametrize("millis, how, options", [
    (1, "lock", []), (0, "lock", []), (1, "lock", ["--freeze"]), (1, "lock", ["--never-stop"]),
    (1, "monitor", []), (0, "monitor", [])])
def test_a_deadlock_whose_threads_keep_waking(default_jdk, launch, millis, how, options):
    jvm = launch(default_jdk, "WakingDeadlock", millis, how, flags=FLAGS)
    found = [summaries(jpns.dump(jvm, *QUICK, *options)) for _ in range(20)]
    assert found.count([("deadlock", "problem", ["left", "right"])]) >= 19, found


def test_java_only_leaves_out_all_else(default_jdk, launch):
    jvm = launch(default_jdk, "Fleet", 12, 2, flags=["-Xint"])
    whole, java = jpns.dump(jvm, *QUICK), jpns.dump(jvm, *QUICK, "--java")
    assert [(thread["name"], thread["frames"]) for thread in java["threads"]] == [
        (thread["name"], jpns.java_frames(thread)) for thread in whole["threads"]
        if "java_id" in thread]
    text = jpns.run("--java", jvm).stdout
    assert "waiting to lock" in text and not re.search(r"^[CVv]  ", text, re.MULTILINE)
    assert len(text.splitlines()) <= len(testkit.jcmd(jvm, "Thread.print").splitlines())


def test_groups_come_largest_first(default_jdk, launch):
    jvm = launch(default_jdk, "Fleet", 13, 2, flags=["-Xint"])
    text = jpns.run("--group", "--java", *QUICK, "-t", "worker-*", jvm).stdout
    assert re.findall(r"^(\d+) threads with this stack", text, re.M) == ["4", "3", "3", "3"]


def test_the_repl_asks_why_and_names_the_programs_frame(default_jdk, launch):
    jvm = launch(default_jdk, "Incident", "starvedPool", flags=FLAGS)
    text = jpns.run("repl", *QUICK, "-c", "why", "-c", "threads report-1", jvm).stdout
    assert 'Starvation: all 4 workers of "report-*"' in text
    assert re.search(r"report-1 +Incident.lambda\$starvedPool", text)
