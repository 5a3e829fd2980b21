"""Libraries as they are shipped: stripped, split, without unwind data, deleted or replaced."""

import http.server
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import struct
import threading

import pytest

import testkit
from support.needs import need_dynamic_build
from testkit import jpns, scenarios
from testkit.processes import output_of
from testkit.stripped import stripped_libjvm

WITH_DWARF = ["doze", "inner_step", "plugin_rest", "outer_step", "plugin_enter"]
WITH_SYMBOLS = WITH_DWARF[1:]
WITH_EXPORTS = ["?", "plugin_rest", "?", "plugin_enter"]
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
NO_BUILD_ID = "-Wl,--build-id=none"


@pytest.fixture(scope="module")
def host(default_jdk):
    with testkit.launch(default_jdk, "Plugins") as jvm:
        yield jvm


class Plugin:
    """A private copy of one build of plugin.c, to change and then to load."""

    def __init__(self, jvm, folder, flags):
        self.jvm = jvm
        self.path = folder / "libplugin.so"
        self.stderr = ""
        shutil.copyfile(scenarios.library("plugin", "-Wl,--build-id", *flags), self.path)

    @property
    def build_id(self):
        return re.search(r"Build ID: (\w+)", output_of("readelf", "-n", self.path))[1]

    def change(self, *options):
        output_of("objcopy", *options, self.path)

    def split(self, debug_file, *options, link=True):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        output_of("objcopy", "--only-keep-debug", *options, self.path, debug_file)
        self.change("--strip-all", *([f"--add-gnu-debuglink={debug_file}"] if link else []))

    def load(self):
        assert self.jvm.ask(str(self.path)) == "ok"
        testkit.wait_until(lambda: jpns.is_paused(self.stack("--debuginfo", "none")),
                           "the thread to rest")
        return self

    def stack(self, *arguments, **options):
        result = jpns.run("-f", "json", "-t", self.path, *arguments, self.jvm, **options)
        self.stderr = result.stderr
        return jpns.thread(result.json(), str(self.path))

    def frames(self, *arguments, **options):
        """The library's own frames, from a stack that is otherwise whole."""
        stack = self.stack(*arguments, **options)
        assert [each["method"] for each in jpns.java_frames(stack)][:3] == [
            "rest", "callback", "enter"]
        assert stack["complete"]
        return [each for each in stack["frames"] if each.get("library") == str(self.path)]

    def names(self, *arguments, **options):
        return [jpns.frame_name(each) for each in self.frames(*arguments, **options)]


@pytest.fixture
def plugin(host, tmp_path):
    return lambda *flags: Plugin(host, tmp_path, flags)


@pytest.mark.parametrize("flags", [("-gdwarf-4",), ("-gdwarf-5", "-gz")], ids=" ".join)
def test_debuginfo_levels(plugin, flags):
    library = plugin(*flags)
    library.change("--remove-section=.debug_aranges")
    assert library.load().names() == WITH_DWARF
    assert all(each["file"].endswith("/plugin.c") for each in library.frames())
    assert library.names("--debuginfo", "none") == WITH_SYMBOLS


def section_offset(path, name):
    row = re.search(rf"{name} +\w+ +\w+ (\w+)", output_of("readelf", "-SW", path))
    return int(row[1], 16)


def test_large_dwarf_is_skipped_and_named_unless_asked_for(plugin, tmp_path):
    library = plugin("-gdwarf-5")
    padding = tmp_path / "padding"
    padding.write_bytes(bytes(17 << 20))
    library.change(f"--add-section=.debug_ranges={padding}")
    assert library.load().names() == WITH_SYMBOLS
    assert re.search(r"libplugin.so \(17 MB\).*--debuginfo full", library.stderr)
    assert library.names("--debuginfo", "full") == WITH_DWARF
    assert "libplugin" not in library.stderr


@pytest.mark.parametrize("claim, complaint", [(1 << 40, "limit of 2048 MB"), (1 << 30, "damaged")])
def test_a_decompression_bomb_costs_only_the_lines(plugin, claim, complaint):
    library = plugin("-gdwarf-5", "-gz")
    with open(library.path, "r+b") as file:
        file.seek(section_offset(library.path, ".debug_info") + 8)
        file.write(struct.pack("<Q", claim))
    assert library.load().names("--debuginfo", "full") == WITH_SYMBOLS
    assert complaint in library.stderr


@pytest.mark.parametrize("place", ["plugin.debug", ".debug/plugin.debug"])
def test_debuglink_is_checked_by_its_crc(plugin, tmp_path, place):
    library = plugin(NO_BUILD_ID)
    library.split(tmp_path / place, "--compress-debug-sections=zlib")
    assert library.load().names() == WITH_DWARF
    assert library.names("--debuginfo", "none") == WITH_SYMBOLS

    with open(tmp_path / place, "ab") as file:
        file.write(b"\0")
    assert library.names() == WITH_EXPORTS
    assert f"{place}, which belongs to another build" in library.stderr


def test_a_fifo_in_place_of_a_debug_file_does_not_block(plugin, tmp_path):
    library = plugin()
    library.split(tmp_path / "plugin.debug")
    (tmp_path / "plugin.debug").unlink()
    os.mkfifo(tmp_path / "plugin.debug")
    assert library.load().names("--debug-dir", tmp_path) == WITH_EXPORTS


def test_debug_dir_by_build_id(plugin, tmp_path):
    library = plugin()
    folder = tmp_path / "debug"
    debug_file = folder / ".build-id" / library.build_id[:2] / f"{library.build_id[2:]}.debug"
    library.split(debug_file, link=False)
    assert library.load().names() == WITH_EXPORTS
    assert library.names("--debug-dir", tmp_path, "--debug-dir", folder) == WITH_DWARF
    assert library.frames()[0]["build_id"] == library.build_id

    shutil.copyfile(scenarios.library("plugin", "-Wl,--build-id", "-gdwarf-4"), debug_file)
    assert library.names("--debug-dir", folder) == WITH_EXPORTS


def test_dwarf_shared_by_dwz(plugin, tmp_path):
    library = plugin("-gdwarf-4")
    shared = tmp_path / "shared.debug"
    twin = shutil.copyfile(library.path, tmp_path / "twin.so")
    output_of("dwz", "-m", shared, library.path, twin)
    assert library.load().names() == WITH_DWARF
    shared.unlink()
    os.mkfifo(shared)
    assert library.names()[1:] == WITH_SYMBOLS
    assert "gnu_debugaltlink" in library.stderr


@pytest.fixture
def debuginfod(tmp_path):
    """A server on loopback: its files by path, the paths asked for, and jpns's environment."""
    need_dynamic_build()
    files, requests = {}, []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield files, requests, {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
        server.shutdown()


def test_debuginfod(plugin, debuginfod, tmp_path):
    files, requests, env = debuginfod
    library = plugin()
    library.split(tmp_path / "served", link=False)
    address = f"/buildid/{library.build_id}/debuginfo"
    assert library.load().names("--debuginfo", "none", env=env) == WITH_EXPORTS
    assert not requests

    files[address] = scenarios.library("plugin", "-Wl,--build-id", "-gdwarf-4").read_bytes()
    assert library.names(env=env) == WITH_EXPORTS
    assert "it is another file" in library.stderr

    shutil.rmtree(tmp_path / "cache")
    files[address] = (tmp_path / "served").read_bytes()
    assert library.names(env=env) == WITH_DWARF


@pytest.mark.plain_only
def test_download_that_was_too_large_is_not_remembered_as_missing(plugin, debuginfod, tmp_path):
    files, _, env = debuginfod
    library = plugin()
    library.split(tmp_path / "served", link=False)
    files[f"/buildid/{library.build_id}/debuginfo"] = (
        (tmp_path / "served").read_bytes() + bytes(17 << 20))
    assert library.load().names(env=env) == WITH_EXPORTS
    if "static build" in library.stderr:
        pytest.skip("a static build has no debuginfod")
    assert "skipped a large download" in library.stderr
    assert not (tmp_path / "cache" / library.build_id / "debuginfo").exists()
    assert library.names("--debuginfo", "full", env=env) == WITH_DWARF


@pytest.mark.plain_only
def test_debuginfod_that_never_answers(plugin, debuginfod, tmp_path):
    library = plugin("-s").load()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {**debuginfod[2], "DEBUGINFOD_URLS": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        assert library.names(env=env) == WITH_EXPORTS
        if "static build" in library.stderr:
            pytest.skip("a static build has no debuginfod")
        assert library.stderr.count("stopped waiting for debuginfod") == 1
        assert not list(tmp_path.glob("cache/*/debuginfo"))
        silent.accept()[0].close()
        assert not select.select([silent], [], [], 0)[0], "it asked again after giving up"

        for command, status in ((["dump"], -signal.SIGINT),
                                (["sample", "-m", "wall", "-d", "100ms", "-o", "-"], 0)):
            with subprocess.Popen([jpns.PATH, *command, str(library.jvm)],
                                  env={**env, "DEBUGINFOD_TIMEOUT": "600"},
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as waiting:
                try:
                    silent.settimeout(60)
                    with silent.accept()[0]:
                        waiting.send_signal(signal.SIGINT)
                        assert waiting.wait(60) == status
                finally:
                    waiting.kill()


@pytest.mark.plain_only
def test_debuginfod_gives_a_core_its_missing_library(plugin, debuginfod, tmp_path):
    files, _, env = debuginfod
    library = plugin().load()
    library.jvm = core = testkit.gcore(library.jvm, tmp_path / "core")
    files[f"/buildid/{library.build_id}/executable"] = library.path.read_bytes()
    library.path.unlink()
    assert library.names("--debuginfo", "none") == WITH_EXPORTS
    fetched = library.names(env=env)
    core.unlink()
    assert fetched == WITH_DWARF


def test_only_gnu_debugdata(plugin, tmp_path):
    library = plugin()
    mini = tmp_path / "mini"
    output_of("objcopy", "--only-keep-debug", library.path, mini)
    output_of("objcopy", "--strip-all", "-K", "inner_step", "-K", "outer_step", mini)
    output_of("xz", "-0", mini)
    library.change("--strip-all", f"--add-section=.gnu_debugdata={mini}.xz")
    assert library.load().names() == WITH_SYMBOLS


@pytest.mark.parametrize("separate", [False, True], ids=["inside", "separate"])
def test_only_debug_frame(plugin, tmp_path, separate):
    library = plugin(*NO_TABLES)
    assert ".debug_frame" in output_of("readelf", "-SW", library.path)
    if separate:
        library.split(tmp_path / "plugin.debug", "--compress-debug-sections=zlib")
    assert library.load().names() == WITH_DWARF
    assert not any(each.get("approximate") for each in library.stack()["frames"])


@pytest.mark.parametrize("flags, names", [
    ((), WITH_SYMBOLS), (("-s",), WITH_EXPORTS), (("-s", "-fno-omit-frame-pointer"), WITH_EXPORTS),
], ids=["symbols", "stripped", "frame-pointers"])
def test_no_unwind_data(plugin, flags, names):
    library = plugin(*NO_TABLES, "-g0", *flags).load()
    assert library.names() == names
    assert library.frames()[1]["approximate"]

    stack = library.stack("--unwinder", "libunwind")
    assert not stack["complete"]
    assert "plugin_rest" not in jpns.names(stack)
    assert [each["method"] for each in jpns.java_frames(stack)][:3] == ["rest", "callback", "enter"]


def without_map_files():
    """Only root can open a deleted file, and only with one of these."""
    drop = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
    return drop if os.geteuid() == 0 else []


@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "replaced"])
def test_names_never_come_from_another_file(plugin, replaced):
    library = plugin().load()
    offsets = [each["offset"] for each in library.frames("--debuginfo", "none")]
    build_id = library.build_id
    library.path.unlink()
    if replaced:
        shutil.copyfile(scenarios.library("plugin", "-Dinner_step=impostor"), library.path)
    assert library.names() in (WITH_DWARF, WITH_EXPORTS)

    for unwinder in ("cached", "libunwind"):
        frames = library.frames("--unwinder", unwinder, prefix=without_map_files())
        assert [jpns.frame_name(each) for each in frames] == WITH_EXPORTS
        assert [each["offset"] for each in frames] == offsets
        assert frames[0]["build_id"] == build_id
        assert not any(each.get("approximate") for each in frames)
        assert "libplugin.so" in library.stderr


def test_libjvm_without_symtab(jdk, launch, tmp_path):
    stripped = stripped_libjvm(jdk, tmp_path)
    jvm = launch(jdk, "Sandwich", "block", flags=[f"-XXaltjvm={stripped.parent}"])
    dump = jpns.dump_when(jvm, lambda dump: "pause" in jpns.names(jpns.thread(dump, "sandwich")),
                          "--debuginfo", "none")
    stack = jpns.thread(dump, "sandwich")
    assert [each["method"] for each in jpns.java_frames(stack)][:3] == [
        "inner", "callback", "outer"]
    assert stack["complete"]
    assert any(each.get("library") == str(stripped) for each in stack["frames"])
    assert "JVM_MonitorWait" in jpns.names(jpns.thread(dump, "Finalizer"))
    stripped.unlink()
