"""`-f jstack` keeps to what the parsers of Eclipse Jifa and TDA need."""

import re

import pytest

import testkit
from support.dumps import QUICK
from support.locks import SMALL_CORE
from testkit import jpns

pytestmark = pytest.mark.plain_only

IDS = r"os_prio=\d+ (cpu=\S+ elapsed=\S+ )?tid=0x\w+ nid=\w+ [a-z][\w .()]+"
FRAME = r"\tat \S+\.[^.\s]+\([^:()]+(:\d+)?\)"
STACK = rf"(({FRAME}|\t- .+)\n)*"
JAVA_THREAD = (rf'".+" #\d+ (\[\d+] )?(daemon )?prio=\d+ {IDS}\[0x\w+]\n'
               rf"   java.lang.Thread.State: .+\n{STACK}\n"
               r"(   Locked ownable synchronizers:\n(\t- .+\n)+\n)?")
LAST_THREAD = rf'"(VM Periodic Task Thread|<EndOfDump>)" {IDS}\n\n'
# Jifa gives up at a blank line between two members, or between two cycles.
CYCLE = (r'Found one Java-level deadlock:\n=+\n(".+":\n  waiting .+\n  which .+\n)+\n'
         rf'Java stack information for the threads listed above:\n=+\n(".+":\n{STACK})+')
DUMP = (rf'[\d :-]+\nFull thread dump .+:\n\n({JAVA_THREAD})+(".+" {IDS}\n\n)*{LAST_THREAD}'
        rf"({CYCLE})+\nFound 2 deadlocks\.\n")


def assert_opens(*arguments):
    text = jpns.run("-f", "jstack", *QUICK, *arguments).stdout
    assert re.match(DUMP, text), text
    return text


def test_live_selected_and_core(jdk, launch):
    jvm = launch(jdk, "Deadlocks", flags=SMALL_CORE)
    jpns.dump_when(jvm, lambda document: len(document["findings"]) >= 4, *QUICK)
    assert "<EndOfDump>" not in assert_opens(jvm)
    assert '"Finalizer"' not in assert_opens("-t", "main", jvm)
    assert "<EndOfDump>" not in assert_opens(testkit.gcore(jvm, jvm.folder / "core"))


def test_incomplete_stack_is_said_in_a_frame(default_jdk, launch):
    jvm = launch(default_jdk, "Spinner")
    text = jpns.run("-f", "jstack", "--never-stop", *QUICK, jvm).stdout
    assert "\tat [jpns].incomplete(it is running, and --never-stop forbids stopping it)\n" in text
    assert re.fullmatch(rf'(.*\n){{3}}({JAVA_THREAD})+(".+" {IDS}\n\n)*{LAST_THREAD}', text), text
