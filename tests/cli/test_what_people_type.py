"""Targets, threads and file names as people type them."""

import os
import re
import zipfile

import pytest

from support.dumps import QUICK
from testkit import jpns, jvm, scenarios

STEM = f"shop-{os.getpid()}"


@pytest.fixture(scope="module")
def command(default_jdk, tmp_path_factory):
    jar = tmp_path_factory.mktemp("typed") / f"{STEM}.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Main-Class: Typed\n")
        for path in scenarios.classes("Typed", default_jdk).glob("*.class"):
            archive.write(path, path.name)
    return [default_jdk.java, *jvm.SMALL_FOOTPRINT, "-Xint", "-jar", jar]


@pytest.fixture(scope="module")
def shop(default_jdk, command):
    with jvm.start(default_jdk, command) as running:
        yield running


def test_a_jar_is_a_target(shop, command):
    for name in (f"{STEM}.jar", STEM):
        assert jpns.dump(name, *QUICK)["target"]["pid"] == shop.pid
    assert "Mailer" in jpns.run(*QUICK, STEM).stdout
    assert "Mailer" in jpns.run("repl", *QUICK, "-c", "threads", STEM).stdout
    assert str(shop.pid) in jpns.run("why", *QUICK, "-d", "10msec", "-f", "JSON", STEM).stdout
    profile = jpns.run("sample", "-m", "WALL", "-d", "0.1sec", "-f", "Collapsed", command[-1])
    assert "Scenario.sleep" in profile.stdout


def test_an_existing_file_wins(shop, tmp_path):
    (tmp_path / STEM).write_text("no core")
    assert "core" in jpns.run(STEM, cwd=tmp_path, status=1).stderr


def test_several_matches_are_listed(shop, default_jdk, command):
    with jvm.start(default_jdk, command) as twin:
        said = jpns.run(STEM, status=2).stderr
    assert "2 JVMs" in said and f"{shop.pid} (" in said and f"{twin.pid} (" in said


def test_no_match():
    assert "no JVM in sight runs" in jpns.run(f"{STEM}-absent", status=1).stderr


@pytest.fixture(scope="module")
def recording(shop):
    jpns.run("sample", "-m", "wall", "-d", "0.1", "-o", shop.folder / "all.jfr", shop)
    return shop.folder / "all.jfr"


SELECTED = {"exec-5": ["http-exec-5"], "EXEC": ["http-exec-5", "http-exec-6"], "job-1": ["job-1"],
            "mail*": ["Mailer"]}


@pytest.mark.parametrize("selector", SELECTED)
def test_a_part_of_a_name_counts_only_if_no_name_fits(shop, recording, selector):
    threads = jpns.dump(shop, *QUICK, "-t", selector)["threads"]
    assert [each["name"] for each in threads] == SELECTED[selector]
    assert all(each["complete"] for each in threads)
    options = ("--threads", "-f", "collapsed", "-t", selector)
    for profile in (jpns.run("sample", "-m", "wall", "-d", "0.1", *options, shop),
                    jpns.run("report", *options, recording)):
        assert sorted(set(re.findall(r"^\[?([\w-]+)", profile.stdout, re.MULTILINE))) == (
            SELECTED[selector])


def test_a_java_id(shop):
    number = jpns.thread(jpns.dump(shop, *QUICK), "Mailer")["java_id"]
    assert [each["name"] for each in jpns.dump(shop, *QUICK, "-t", f"#{number}")["threads"]] == [
        "Mailer"]


@pytest.mark.parametrize("name, options, warns", [
    ("x.png", (), True), ("x.json.gz", (), True), ("x.json.gz", ("-f", "json"), True),
    ("x.json", ("-f", "text"), True), ("x.json", (), False), ("x.log", (), False),
    ("x.txt", ("-f", "jstack"), False)])
def test_a_misleading_suffix(shop, tmp_path, name, options, warns):
    said = jpns.run(*QUICK, *options, "-o", tmp_path / name, shop).stderr
    assert ("will hold" in said) == warns
    assert "Mailer" in (tmp_path / name).read_text()
