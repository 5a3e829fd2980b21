"""The package, built and installed outside the checkout as its users would."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

import testkit
from support.pyroscope import Server
from testkit import ROOT, jpns, wait_until
from testkit.processes import output_of

pytestmark = pytest.mark.plain_only

# These builds differ in packaging only, so they skip optimisation and share their objects.
COMPILER = {"CC": "ccache cc" if shutil.which("ccache") else "cc", "CFLAGS": "-O0"}
INSTALLED = {
    "bin/jpns",
    "lib/systemd/system/jpns-watch.service",
    "share/bash-completion/completions/jpns",
    "share/fish/vendor_completions.d/jpns.fish",
    "share/man/man1/jpns.1",
    "share/zsh/site-functions/_jpns",
}


def run(folder, *command):
    folder.mkdir(parents=True, exist_ok=True)
    return output_of(*command, cwd=folder, env={**os.environ, **COMPILER}, timeout=900)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The sources from a tarball that passed make distcheck."""
    folder = tmp_path_factory.mktemp("dist")
    run(folder, ROOT / "configure")
    assert "ready for distribution" in run(folder, "make", "-j2", "distcheck")
    tarball, = folder.glob("jpns-*.tar.gz")
    run(folder, "tar", "-xf", tarball)
    with tarfile.open(tarball) as archive:
        return folder / archive.getnames()[0]


@pytest.fixture(scope="module")
def sandwich(default_jdk):
    with testkit.launch(default_jdk, "Sandwich", "block") as jvm:
        yield jvm


def assert_works(jvm, **how):
    text = jpns.run("-t", "sandwich", jvm, **how).stdout
    assert all(name in text for name in ("innermost", "Sandwich.callback", "JavaCalls::call"))
    assert "incomplete" not in text
    page = jpns.run("sample", "-m", "wall", "-d", "300ms", "-f", "html", "-o", "-", jvm, **how)
    assert all(text in page.stdout for text in ("<script", "</html>", "Java_Sandwich_inner"))


def test_the_tarball_holds_the_whole_project_and_no_litter(unpacked):
    shipped = files_in(unpacked)
    assert {"COPYING", "configure", "scripts/test", "tests/conftest.py"} <= shipped
    assert [name for name in shipped if name.endswith((".o", ".pyc"))] == []
    if (ROOT / ".git").exists():
        assert set(run(ROOT, "git", "ls-files").splitlines()) - shipped == {".gitignore"}


def test_installed_from_the_tarball(unpacked, sandwich, tmp_path):
    # As deep as distcheck's own folder, so that the compiler's cache knows the paths.
    build = unpacked / "_build" / "plain"
    run(build, "../../configure", f"--prefix={tmp_path}")
    run(build, "make", "-j2", "install")
    shutil.rmtree(build)
    assert files_in(tmp_path) == INSTALLED
    unit = tmp_path / "lib/systemd/system/jpns-watch.service"
    assert f"\nExecStart={tmp_path}/bin/jpns watch --all " in unit.read_text()
    assert_works(sandwich, program=tmp_path / "bin" / "jpns", cwd=tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_readmes_commands_work_in_any_order_in_a_clone(sandwich, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run(tmp_path, "git", "clone", "--depth=1", ROOT.as_uri(), clone)
    line = re.search(r"autoreconf -i && .*make install", (clone / "README.md").read_text())[0]
    line = line.replace("configure", f"configure --prefix={prefix} --with-linking=shared")

    def install():
        shutil.rmtree(prefix, ignore_errors=True)
        run(clone, "sh", "-c", f"export MAKEFLAGS=-j2; {line.replace('sudo ', '')}")
        assert files_in(prefix) == INSTALLED

    install()
    assert "Sandwich.callback" in run(clone, "scripts/demo", "-t", "sandwich")
    install()
    assert "1 passed" in run(clone, "scripts/test", "--numprocesses=0",
                             "tests/cli/test_command_line.py::test_version")
    assert run(clone, "git", "status", "--porcelain") == ""
    shutil.rmtree(clone)
    assert "\\-\\-never\\-stop" in (prefix / "share/man/man1/jpns.1").read_text()
    assert_works(sandwich, program=prefix / "bin" / "jpns", cwd=tmp_path)


@pytest.fixture(scope="module")
def static(unpacked):
    build = unpacked / "_build" / "static"
    run(build, "../../configure", "--with-linking=static")
    run(build, "make", "-j2", "jpns")
    return build / "jpns"


def test_the_static_build_loads_no_library(static, sandwich):
    assert "INTERP" not in output_of("readelf", "--program-headers", static)
    assert_works(sandwich, program=static)
    with Server() as server:
        refusal = jpns.run("sample", "--push", server.url, "--loop", 1, sandwich, program=static,
                           status=1)
    assert "a static build cannot load" in refusal.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
def test_the_static_build_works_in_an_empty_root(static, sandwich, tmp_path):
    shutil.copy(static, tmp_path)
    (tmp_path / "proc").mkdir()
    enter = ["unshare", "--mount", "sh", "-c", 'mount --rbind /proc "$0/proc" && chroot "$0" "$@"',
             tmp_path]
    how = {"prefix": enter, "program": "/jpns"}
    assert_works(sandwich, **how)
    assert str(sandwich.pid) in jpns.run(**how).stdout
    backtrace = jpns.run("repl", "-c", "thread sandwich", "-c", "bt", sandwich, **how).stdout
    assert "Sandwich.callback" in backtrace


def test_a_dump_needs_few_shared_libraries():
    """Each one costs start-up time. Capstone alone would add 2 ms to every run."""
    dynamic = output_of("readelf", "--dynamic", jpns.PATH)
    assert [name for name in ("capstone", "debuginfod", "stdc++") if name in dynamic] == []


def has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_the_demo_dumps_a_jvm_that_lives_exactly_as_long_as_the_dump():
    text = output_of(ROOT / "scripts" / "demo", timeout=900)
    assert "inlined innermost" in text and "Sandwich.callback" in text
    assert 'Bottleneck: 39 threads wait behind "http-1"' in text
    assert "Runtime.halt" not in text
    pid = re.search(r"^Shop, pid (\d+)", text)[1]
    wait_until(lambda: has_ended(pid), "the JVM to end")
