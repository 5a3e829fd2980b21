"""Each way in which real JVMs hang gets the right first finding from `jpns why`."""

import json

from testkit import jpns

FLAGS = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def test_an_exit_in_a_hook_is_a_deadlock(jdk, launch):
    jvm = launch(jdk, "Incident", "exitInHook", flags=FLAGS)
    first = json.loads(jpns.run("why", "-f", "json", "-d", "0.1", jvm).stdout)["findings"][0]
    assert (first["kind"], first["severity"]) == ("deadlock", "problem")
