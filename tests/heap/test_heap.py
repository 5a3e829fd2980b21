"""`jpns heap` agrees with the program, with jcmd and with the kernel."""

import re
from pathlib import Path

import pytest

import testkit
from testkit import cores, jcmd, jpns, wait_until

MB = 1 << 20
COUNT = 200_000


def heap(target, *options):
    return jpns.run("heap", "-f", "json", *options, target).json()


def rows(document, pattern="Census"):
    return {row["class"]: (row["instances"], row["bytes"]) for row in document["classes"]
            if re.search(pattern, row["class"]) and "Lambda" not in row["class"]}


def jcmd_rows(jvm, pattern="Census"):
    table = jcmd(jvm, "GC.class_histogram", "-all")
    found = re.findall(r"^ *\d+: +(\d+) +(\d+) +(\S+)", table, re.M)
    return {name: (int(count), int(size)) for count, size, name in found
            if re.search(pattern, name) and "Lambda" not in name}


def check_exact(document):
    assert (document["approximate"], document["unparsed_bytes"]) == (False, 0)
    assert rows(document)["Census$Item"][0] == COUNT
    counted = sum(row["bytes"] for row in document["classes"]) + document["unused_bytes"]
    assert counted == sum(space["used"] for space in document["spaces"])


@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1"])
def test_the_histogram_is_jcmds(jdk, launch, collector):
    """jcmd comes second, since it makes the heap parsable."""
    jvm = launch(jdk, "Census", COUNT, flags=[f"-XX:+Use{collector}GC", "-Xms64m"])
    document = heap(jvm)
    check_exact(document)
    assert document["unused_bytes"] > 0
    if collector == "G1":
        assert rows(document) == jcmd_rows(jvm) and len(rows(document)) == 3


@pytest.mark.parametrize("flags", [
    "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers -XX:TieredStopAtLevel=1",
    "-XX:ObjectAlignmentInBytes=32 -XX:+UseCompactObjectHeaders -XX:+UseParallelGC"])
def test_other_shapes_of_objects(jdk_of, launch, flags):
    jvm = launch(jdk_of(25), "Census", COUNT, flags=["-Xms64m", "-Xshare:off", *flags.split()])
    document = heap(jvm, "--freeze")
    check_exact(document)
    assert rows(document) == jcmd_rows(jvm)


@pytest.mark.min_jdk(21)
def test_stack_chunks(jdk, launch):
    jvm = launch(jdk, "Parked", 200, flags=["-XX:+UseSerialGC", "-Xms64m"])
    document = heap(jvm)
    assert document["unparsed_bytes"] == 0
    assert rows(document, "StackChunk$")["jdk.internal.vm.StackChunk"][0] >= 200


@pytest.mark.min_jdk(17)
def test_concurrent_collectors_say_what_is_missing(jdk, launch):
    document = heap(launch(jdk, "Census", COUNT, flags=["-XX:+UseShenandoahGC"]))
    assert document["approximate"] and rows(document)["Census$Item"][0] == COUNT
    document = heap(launch(jdk, "Census", COUNT, flags=["-XX:+UseZGC"]))
    assert "ZGC" in document["approximate_reason"] and document["classes"] == []
    assert 4 * MB < document["resident"]["java_heap"] <= 64 * MB


@pytest.fixture(scope="module")
def census(default_jdk):
    flags = [*cores.SMALL, *cores.LEAVE_FILES_OUT, "-Xmx32m", "-Xms32m", "-XX:+AlwaysPreTouch"]
    with testkit.launch(default_jdk, "Census", COUNT, flags=flags) as jvm:
        yield jvm


def test_the_map_adds_up_to_the_kernels_figure(census):
    resident = heap(census)["resident"]
    rollup = Path(f"/proc/{census}/smaps_rollup").read_text()
    assert resident["total"] == pytest.approx(1024 * int(re.search(r"Rss: +(\d+)", rollup)[1]),
                                              rel=0.02)
    assert resident["java_heap"] == 32 * MB
    assert 8 * MB <= resident["direct_buffers"] < 8.1 * MB
    uses = ("metaspace", "code_cache", "thread_stacks", "malloc", "mapped_files", "other")
    assert all(resident[use] > 0 for use in uses) and resident["other"] < 4 * MB
    assert resident["total"] == sum(map(resident.get, ("java_heap", "direct_buffers", *uses)))


def test_text(census):
    text = jpns.run("heap", census).stdout
    assert re.search(rf"CLASS\n +{COUNT} +{24 * COUNT} +[.\d]+%  Census\$Item\n", text)
    assert re.search(r"\n +8\.0 +[.\d]+%  direct buffers\n", text)
    assert "Approximate" not in text and text.count("\n") < 45


def test_a_core_has_the_same_objects(census):
    document = heap(cores.snapshot(census))
    check_exact(document)
    assert rows(document) == rows(heap(census))
    assert document["resident"]["held_in_core"] and document["resident"]["java_heap"] == 32 * MB


def test_instances_lead_to_objects(census):
    text = jpns.run("repl", "-c", "instances Named 2", "-c", "instances Census.Item[]", "-c",
                    "heap 1", census).stdout
    assert "Census$Named: 100 instances" in text and "and 98 more" in text
    assert "[LCensus$Item;: 1 instance " in text and "RESIDENT MB" in text
    address = re.search(r"^  (0x\w+)", text, re.M)[1]
    assert '"name-' in jpns.run("repl", "-c", f"print {address}.name", census).stdout
    assert "no loaded class" in jpns.run("repl", "-c", "instances Nope", census, status=1).stderr


@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1"])
def test_a_jvm_that_drowns_in_collections(default_jdk, launch, collector):
    jvm = launch(default_jdk, "Incident", "fullHeap",
                 flags=[f"-XX:+Use{collector}GC", "-Xmx24m", "-XX:-UseGCOverheadLimit"])
    finding = wait_until(lambda: next((each for each in jpns.dump(jvm)["findings"]
                                       if each["kind"] == "memory"), None), "a full heap")
    assert re.search(r"%  Incident\$Order, .*\n.*%  java.util.LinkedList\$Node, ", finding["text"])
    document = heap(jvm)
    assert [row["class"] for row in document["classes"][:2]] == [
        "Incident$Order", "java.util.LinkedList$Node"]
