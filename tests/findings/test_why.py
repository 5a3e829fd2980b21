"""`jpns why` on relatives of the incidents, and on programs that are well."""

import re

import pytest

import testkit
from support.dumps import QUICK
from support.why import FLAGS, numbered, settled, summaries, why
from testkit import jpns, programs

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


def test_work_that_passes_through_many_methods_is_no_runaway(default_jdk, launch):
    jvm = launch(default_jdk, "Layers", flags=["-Xint"])
    for _ in range(3):
        assert summaries(settled(jvm, 1)) == [("runaway", "note", ["stuck"])]


@pytest.mark.parametrize("millis, how, options", [
    (1, "lock", []), (0, "lock", []), (1, "lock", ["--freeze"]), (1, "lock", ["--never-stop"]),
    (1, "monitor", []), (0, "monitor", [])])
def test_a_deadlock_whose_threads_keep_waking(default_jdk, launch, millis, how, options):
    jvm = launch(default_jdk, "WakingDeadlock", millis, how, flags=FLAGS)
    found = [summaries(jpns.dump(jvm, *QUICK, *options)) for _ in range(20)]
    assert found.count([("deadlock", "problem", ["left", "right"])]) >= 19, found


@pytest.mark.plain_only
def test_a_waiter_that_is_seldom_asleep_is_waited_for(default_jdk, launch):
    """A single look would find both threads asleep in about one dump of ten."""
    jvm = launch(default_jdk, "WakingDeadlock", 0, "monitor", flags=FLAGS)
    found = [[(kind, threads) for kind, _, threads
              in summaries(jpns.dump(jvm, *QUICK, "--never-stop"))] for _ in range(12)]
    assert found.count([("deadlock", ["left", "right"])]) >= 6, found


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
