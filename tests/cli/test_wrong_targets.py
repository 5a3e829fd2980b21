"""What jpns says of a process that it cannot inspect, and which JVMs it lists."""

import errno
import os
import platform
import re
import shutil
import zipfile

import pytest

import testkit
from testkit import isolation, jpns, proc, scenarios, spawn

needs_root = pytest.mark.skipif(not isolation.available(), reason="needs root and namespaces")


def complaint(pid, **options):
    result = jpns.run(pid, status=1, **options)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


def complaint_about(command, jdk, **options):
    with testkit.jvm.start(jdk, command, **options) as impostor:
        return complaint(impostor)


def test_no_such_process():
    assert "there is no process 4194305" in complaint(4194305)  # above any pid_max


def test_zombie():
    with spawn(["true"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        said = complaint(process.pid)
    assert "(true) is a zombie" in said and f"process {os.getpid()}" in said


def test_plain_process(default_jdk):
    said = complaint_about([scenarios.program("impostor")], default_jdk)
    assert "(impostor) is not a JVM" in said


def test_native_image(default_jdk):
    image = scenarios.program("impostor", "-DNATIVE_IMAGE", "-s")
    assert "GraalVM native image" in complaint_about([image], default_jdk)


@pytest.mark.parametrize("names, said", [(["libjvm.so", "libj9vm29.so"], "OpenJ9"),
                                         (["libjvm.so"], "not HotSpot's")])
def test_another_vendors_libjvm(default_jdk, tmp_path, names, said):
    preload = ":".join(str(shutil.copy(scenarios.library("impostor"), tmp_path / name))
                       for name in names)
    assert said in complaint_about([scenarios.program("impostor")], default_jdk,
                                   env={"LD_PRELOAD": preload})


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the stand-in is x86 code")
@pytest.mark.parametrize("name, said", [("libjvm.so", "32-bit JVM"), ("tool", "32-bit program")])
def test_32_bit(default_jdk, tmp_path, name, said):
    program = scenarios.program("impostor", "-m32", "-nostdlib", "-static", "-fno-pie")
    try:
        assert said in complaint_about([shutil.copy(program, tmp_path / name)], default_jdk)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        pytest.skip("this kernel runs no 32-bit programs")


@pytest.mark.min_jdk(9)
def test_launcher_that_has_no_jvm_yet(default_jdk, tmp_path):
    os.mkfifo(tmp_path / "options")
    with spawn([default_jdk.java, f"@{tmp_path}/options"]) as process, \
            open(tmp_path / "options", "w"):
        assert "has not loaded its JVM yet" in complaint(process.pid)


def test_wrapper_script_and_thread_id(default_jdk, launch):
    script = ["sh", "-c", '"$@"; :', "-"]
    wrapper = launch(default_jdk, "Witness", prefix=script * 2)
    [inner] = proc.children(wrapper.pid)
    [java] = proc.children(inner)
    assert re.search(rf"\(sh\) is not a JVM, but it started one: .* {java}$", complaint(wrapper))

    tid = jpns.thread(jpns.dump(java), "idle")["tid"]
    document = jpns.dump(tid)
    assert document["target"]["pid"] == java != tid
    assert jpns.thread(document, "epoll")["complete"]


@pytest.fixture(scope="module")
def box(default_jdk):
    """A JVM of uid 65534, in a PID namespace where jpns sees only what the test started."""
    with isolation.container(default_jdk, "Witness", prefix=isolation.NOBODY) as container:
        yield container


STRANGER = ("setpriv", "--reuid=65533", "--regid=65533", "--clear-groups")


@needs_root
@pytest.mark.parametrize("who, said", [
    (STRANGER, "runs as uid 65534, and jpns as uid 65533"),
    (("setpriv", "--reuid=65534", "--regid=65533", "--clear-groups"), "gid 65534"),
    (("setpriv", "--bounding-set=-sys_ptrace"), "root without CAP_SYS_PTRACE"),
    (("setpriv", "--bounding-set=-dac_override,-dac_read_search"), "CAP_DAC_READ_SEARCH"),
    (("unshare", "--map-root-user"), "user namespace"),
])
def test_no_permission(box, who, said):
    message = complaint(1, **box.inside(*who))
    assert "no permission to read process 1" in message and said in message


@needs_root
def test_hidden_process(box):
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t proc -o hidepid=2 proc /proc && exec "$@"']
    assert "hidepid" in complaint(1, **box.inside(*hide, "-", *STRANGER))


@needs_root
def test_proc_of_another_namespace_is_refused(box):
    prefix = ["nsenter", "--target", box.pid, "--pid"]
    assert "another PID namespace" in complaint(1, prefix=prefix, env=isolation.NO_LEAK_CHECK)


def rows(result):
    heading, *lines = result.stdout.splitlines()
    assert heading.split() == ["PID", "USER", "JDK", "MAIN"]
    return [line.split(None, 3) for line in lines]


@needs_root
def test_list_of_nothing():
    result = jpns.run(prefix=[*isolation.NAMESPACES, "--mount-proc"])
    assert result.stdout == "" and "no HotSpot JVM" in result.stderr


@needs_root
def test_list_without_permission(box):
    result = jpns.run(**box.inside(*STRANGER))
    assert rows(result) == [["1", "nobody", "?", "Witness"]]
    assert "no permission" in result.stderr


@needs_root
def test_list(box, jdk, tmp_path):
    jar = tmp_path / "my \x1b[app.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Main-Class: Fleet\n")
        for path in scenarios.classes("Fleet", jdk).glob("*.class"):
            archive.write(path, path.name)
    enter = box.sidecar()["prefix"]
    from_jar = [jdk.java, "-Xmx32m", "-XX:-UsePerfData", "-jar", jar, 1, 1]
    embedded = isolation.embedder(jdk, "Witness", "orphan")
    with testkit.jvm.start(jdk, [*enter, *from_jar]) as first, \
            testkit.jvm.start(jdk, [*enter, *embedded]) as second:
        pids = [proc.children(each.pid)[0] for each in (first, second)]
        inner = [proc.status(pid)["NSpid"].split()[-1] for pid in pids]
        listed = rows(jpns.run(**box.sidecar()))
        for each in (first, second):  # so that nsenter reaps them, as this PID 1 would not
            each.process.stdin.close()
            each.process.wait(60)
    assert [[pid, user, main] for pid, user, _, main in listed] == [
        ["1", "nobody", "Witness"],
        [inner[0], "root", str(jar).replace("\x1b", "\\x1b")],
        [inner[1], "root", "[embedder]"],
    ]
    for (_, _, version, _), expected in zip(listed, (box.jvm.jdk, jdk, jdk)):
        assert version.startswith(expected.version)
