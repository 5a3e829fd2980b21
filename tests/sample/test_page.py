"""The flame graph page, worked in a real browser."""

import json
import re
import signal
import subprocess
import time

import pytest

import testkit
from support.hostile import FILE, METHOD, THREAD
from support.needs import need
from testkit import browser, jpns, profiles, spawn, wait_until
from testkit.flame_page import READY, FlamePage
from testkit.jvm import command
from testkit.workloads import running

pytestmark = pytest.mark.plain_only

START = "clone3;start_thread;thread_native_entry;Thread::call_run;JavaThread::thread_main_inner"
JAVA = f"{START};thread_entry;JavaCalls::call_virtual;JavaCalls::call_helper;call_stub"
DEEP = ";".join(f"Deep.level{i}_[j]" for i in range(120))
KNOWN = f"""\
[app tid=1];{JAVA};App.a_[0];Leaf.run_[1];Leaf.run_[1] 2000
[app tid=1];{JAVA};App.a_[0];App.x_[0];Leaf.run_[j] 1500
[app tid=1];{JAVA};App.a_[0];App.y_[0];Leaf.run_[j] 1500
[clock tid=2];{JAVA};App.b_[0];Leaf.run_[j] 999
[clock tid=2];{JAVA};App.b_[0];{DEEP};Far.needle_[j] 1
[clock tid=2];{JAVA};App.b_[0];Near.needle_[j] 2
[app tid=1];{JAVA};App.b_[0];Java_App_b;App.callback_[0] 498
[app tid=1];{JAVA};App.b_[0];write;sys_write_[k] 500
[C2 CompilerThread0 tid=3];{START};CompileBroker::compiler_thread_loop;Compile::Optimize 2000
[GC Thread#0 tid=4];clone3;start_thread;WorkerThread::run;G1ParScanThreadState::trim 1000
"""


@pytest.fixture(scope="module")
def shared_page():
    with browser.browse(need(browser.find_chromium(), "chromium")) as tab:
        yield FlamePage(tab)


@pytest.fixture
def page(shared_page):
    """No page may raise an error, or ask for anything but itself."""
    yield shared_page
    shared_page.tab.settle()
    assert not shared_page.tab.errors()
    assert all(re.fullmatch(r"file:.*\.html", event["params"]["request"]["url"])
               for event in shared_page.tab.events
               if event["method"] == "Network.requestWillBeSent")


def report(folder, collapsed, *options):
    (folder / "in.collapsed").write_text(collapsed)
    jpns.run("report", "-o", folder / "out.html", *options, folder / "in.collapsed")
    return folder / "out.html"


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return report(tmp_path_factory.mktemp("known"), KNOWN)


@pytest.fixture(scope="module")
def wall(default_jdk, tmp_path_factory):
    """200 idle workers, and a server that stalls once on a lock and once in a loop."""
    folder = tmp_path_factory.mktemp("wall")
    with testkit.launch(default_jdk, "Hiccup", 200) as jvm, spawn(
            [jpns.PATH, "sample", "-m", "wall", "--threads", "--debuginfo", "none",
             "-o", folder / "out.html", "-o", folder / "out.jfr", jvm],
            stderr=subprocess.DEVNULL) as process:
        wait_until((folder / "out.jfr").exists, "sampling to begin")
        for request in ("lock", "gc", "spin"):
            time.sleep(1.2)
            jvm.ask(request)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    return folder / "out.html"


def chosen_time(page):
    return [float(each) for each in
            re.search(r"time=([\d.]+)-([\d.]+)", page.tab.evaluate("location.hash")).groups()]


def stall_button(page, words):
    [index] = [i for i, text in enumerate(page.of(".stall", "innerText")) if re.search(words, text)]
    return f".stall:nth-child({index + 1})"


class TestTime:
    def test_a_blocked_thread_catches_the_eye_and_a_drag_gives_its_stack(self, page, wall):
        page.open(wall)
        page.click("#lanes > [title=server]")
        axis, red = page.rectangle("#axis"), page.legend()["blocked"]
        blocked = page.columns_of(red, axis["bottom"] - 20)
        assert len(blocked) > 10
        middle = blocked[len(blocked) // 2]
        page.tab.drag(middle - 5, middle + 5, axis["bottom"] - 20)
        assert page.is_in_sight("Hiccup.lookUp")
        assert page.box("Hiccup.lookUp")["weight"] == page.box("all")["weight"]

    @pytest.mark.parametrize("words, frame", [
        (r"server: \d+ ms blocked in Hiccup.lookUp", "Hiccup.lookUp"),
        (r"server: \d+ ms in Hiccup.(lookUp|reload)", "Hiccup.reload")])
    def test_a_stall_is_named_and_one_click_from_its_stack(self, page, wall, words, frame):
        page.open(wall)
        page.click(stall_button(page, words))
        assert page.is_in_sight(frame)
        assert page.box(frame)["weight"] > 0.7 * page.box("all")["weight"]

    def test_a_time_has_the_samples_that_report_gives_it(self, page, wall):
        page.open(wall)
        axis = page.rectangle("#axis")
        page.tab.drag(axis["x"] + 700, axis["x"] + 200, axis["bottom"] - 10)
        begin, end = chosen_time(page)
        text = jpns.run("report", "--from", f"{begin}s", "--to", f"{end}s", "-t", "worker-*",
                        "-f", "collapsed", wall.with_suffix(".jfr")).stdout
        expected = sum(count for _, count in profiles.parse_collapsed(text))
        # The page's times are rounded to 0.1 ms, which may move one sample of each worker.
        assert page.box("[worker-*]")["weight"] == pytest.approx(expected, abs=200)
        assert expected == pytest.approx(200 * 99 * (end - begin), rel=0.05)
        page.tab.evaluate("history.back()")
        wait_until(lambda: page.box("[worker-*]")["weight"] > 1.5 * expected, "the whole run")

    def test_a_real_collection_is_marked(self, page, wall):
        page.open(wall)
        axis = page.rectangle("#axis")
        first = page.columns_of(page.legend()["GC pause"], axis["y"] + 29)[0]
        page.tab.hover(first, axis["y"] + 29)
        assert re.search(r"1 collection, [\d.]+ m?s", page.text("#tooltip"))

    def test_pauses_are_marked_and_a_long_one_is_a_stall(self, page, wall, tmp_path):
        # A collection of 2 ms at 0.3 s and one of 400 ms at 0.6 s: no JVM pauses so to order.
        pauses = '"pauses":[[3000,2000,1,1,0,0],[6000,400000,1,1,0,0]],"callCount"'
        (tmp_path / "out.html").write_text(re.sub('"pauses":.*,"callCount"', pauses,
                                                  wall.read_text()))
        page.open(tmp_path / "out.html")
        axis, brown = page.rectangle("#axis"), page.legend()["GC pause"]
        first = page.columns_of(brown, axis["y"] + 29)[0]
        page.tab.hover(first, axis["y"] + 29)
        assert re.search("1 collection, 2 ms", page.text("#tooltip"))
        page.click(stall_button(page, "JVM: 400 ms in a GC pause"))
        assert chosen_time(page) == [0.6, 1.0]

    def test_keys_choose_and_magnify_a_time(self, page, wall):
        page.open(wall)
        for key in ("t", "ArrowRight"):
            page.tab.press(key)
        _, length = chosen_time(page)
        page.tab.press("ArrowRight")
        assert chosen_time(page) == pytest.approx([length, 2 * length], abs=0.002)
        page.click("#magnify")
        assert page.rectangle("#window")["width"] >= page.rectangle("#axis")["width"]

    def test_a_profile_without_times_has_no_axis(self, page, known):
        page.open(known)
        assert page.rectangle("#timeline")["height"] == 0
        assert page.box("all")["weight"] == 10_000


class TestThreads:
    def test_pools_are_grouped_and_their_threads_in_natural_order(self, page, wall):
        page.open(wall)
        assert "worker-* (200)" in page.text("#lanes")
        assert [name for name in page.names(1) if "worker" in name] == ["[worker-*]"]
        page.tab.click(*page.middle("[worker-*]"))
        page.choose("#split", "threads")
        assert ([name.split()[0] for name in page.names(2)]
                == [f"[worker-{i}" for i in range(1, 201)])

    def test_filters_by_thread_and_state(self, page, wall):
        page.open(wall)
        page.fill("#thread", "worker-1")
        assert 0 < page.box("all")["weight"] < 1.1 * 99 * 60
        assert page.text("#lanes") == "worker-1"
        page.tab.press("Escape")
        page.click("#reset")
        page.choose("#state", "blocked")
        assert page.names(1) == ["[server]"]
        assert page.box("Hiccup.lookUp")["weight"] == page.box("all")["weight"]

    def test_each_jvm_has_its_root(self, page, default_jdk, tmp_path):
        jpns.run("sample", "--debuginfo", "none", "-o", tmp_path / "out.html", "--",
                 *command(default_jdk, "Forks"), status=3)
        page.open(tmp_path / "out.html")
        assert [name[:12] for name in page.names(1)] == ["[Forks, pid "] * 4
        page.click("#lanes > button")
        assert len(page.names(1)) == 1


def test_the_view_outlasts_a_reload_a_link_and_going_back(page, known):
    page.open(known)
    whole = page.boxes()
    page.tab.click(*page.middle("App.a"))
    zoomed = page.boxes()
    page.tab.press("/")
    for letter in "leaf":
        page.tab.type(letter)
    link = page.tab.evaluate("location.href")
    matched, searched = page.text("#matched"), page.boxes()
    assert zoomed != whole and matched.startswith("5,999 samples")

    page.tab.evaluate("history.back()")
    wait_until(lambda: page.of("#search", "value") == [""] and page.boxes() == zoomed, "the zoom")
    page.tab.evaluate("history.back()")
    wait_until(lambda: page.boxes() == whole, "the whole graph")
    page.tab.open(link, READY)
    assert (page.boxes(), page.text("#matched")) == (searched, matched)
    page.tab.open(known.as_uri() + "#zoom=x.y&tab=%3C&time=9-1&sort=z&split=q&at=.", READY)
    assert page.box("all")["weight"] == 10_000


def test_copies_a_name_and_a_stack(page, known):
    def pasted():
        page.of("#thread", "select()")
        page.tab.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
        [text] = page.of("#thread", "value")
        page.click("#reset")
        return text

    page.open(known)
    page.tab.hover(*page.middle("App.x"))
    page.tab.press("c")
    assert pasted() == "App.x"
    page.tab.click(*page.middle("App.y"))
    page.click("#copy-stack")
    assert pasted() == "App.y App.a [thread start-up]"


class TestSearch:
    def test_is_plain_text_unless_asked(self, page, known):
        page.open(known)
        page.choose("#split", "pools")
        for query, answer in (("[incomplete]", "No match"), ("App.(x|y)", "No match"),
                              ("[clock]", "1,002 samples, 10.02% of all, in 1 thread"),
                              ("leaf.run", "5,999 samples, 59.99% of all, in 2 threads")):
            page.fill("#search", query)
            assert page.text("#matched") == answer
        page.click("#regex")
        page.fill("#search", "App.(x|y)")
        assert page.text("#matched").startswith("3,000 samples")
        page.fill("#search", "App.(x")
        assert page.text("#matched").startswith("Bad regular expression: ")

    def test_a_key_goes_to_matches_that_are_narrow_or_far_up(self, page, known):
        page.open(known)
        page.fill("#search", "needle")
        assert page.text("#matched") == "3 samples, 0.03% of all, in 1 thread"
        assert not [name for name in page.names() if "needle" in name]
        for name, shift in (("Near.needle", False), ("Far.needle", False), ("Near.needle", True)):
            page.tab.press("Enter", shift)
            assert page.text("#name") == name and page.is_in_sight(name)


class TestReverse:
    def test_has_the_tier_of_most_samples(self, page, known):
        page.open(known)
        page.tab.press("r")
        assert page.box("Leaf.run")["weight"] == 5999
        assert page.colour("Leaf.run") == page.legend()["Java"] != page.legend()["C1"]

    def test_keeps_the_zoom(self, page, known):
        page.open(known)
        page.tab.click(*page.middle("App.b"))
        zoomed = page.boxes()
        page.tab.press("r")
        assert (page.box("all")["weight"], page.box("Leaf.run")["weight"]) == (2000, 999)
        assert "Under App.b" in page.text("#chips")
        page.tab.press("r")
        assert page.boxes() == zoomed

    def test_has_a_sortable_table(self, page, known):
        def rows():
            return [row.split("\t") for row in page.of("#rows tr", "innerText")]

        page.open(known)
        page.tab.press("r")
        assert rows()[:2] == [["59.99%", "59.99%", "Leaf.run"],
                              ["20.00%", "20.00%", "Compile::Optimize"]]
        page.click("#sort-total")
        assert rows()[1] == ["0.00%", "50.00%", "App.a"]
        page.click("#sort-name")
        assert rows()[0][2] == "App.a"
        page.click("#sort-name")
        assert rows()[0][2] == "write"
        page.click("#sort-own")
        page.click("#rows button")
        assert page.names(1) == ["Leaf.run"] and "App.x" in page.names(2)


class TestFindingTheApplication:
    def test_start_up_is_folded(self, page, known):
        page.open(known)
        assert page.names(1) == ["[thread start-up]"] and page.box("App.a")["depth"] == 2
        page.tab.click(*page.middle("App.a"))
        page.click("#startup")
        assert page.names(10) == ["App.a"]

    def test_the_jit_and_the_collector_have_shares_and_colours(self, page, known):
        page.open(known)
        assert page.of("#shares li", "innerText") == [
            "application 65.0%", "JIT 20.0%", "GC 10.0%", "kernel 5.0%"]
        jit, collector = page.colour("Compile::Optimize"), page.colour("WorkerThread::run")
        assert (jit, collector) == (page.legend()["JIT 20.0%"], page.legend()["GC 10.0%"])
        assert len({jit, collector, page.colour("Java_App_b")}) == 3

    def test_native_frames_can_be_hidden(self, page, known):
        page.open(known)
        page.tab.press("h")
        assert {box["name"]: box["weight"] for box in page.boxes(1)} == {
            "App.a": 5000, "App.b": 2000, "[GC]": 1000, "[JIT]": 2000}
        assert page.names(2) == ["App.x", "App.y", "Leaf.run", "App.callback", "Leaf.run"]

    def test_real_frames_are_folded_and_have_the_legends_colours(self, page, jdk, launch, tmp_path):
        jvm = launch(jdk, "Sandwich", "block")
        jpns.dump_when(jvm, lambda dump: "innermost" in jpns.names(jpns.thread(dump, "sandwich")))
        jpns.run("sample", "-m", "wall", "-d", "200ms", "-t", "sandwich", "-o",
                 tmp_path / "out.html", jvm)
        page.open(tmp_path / "out.html")
        assert page.names(2) == ["java.lang.Thread.run"]
        legend = page.legend()
        for name, kind in {"java.lang.Thread.run": "interpreted", "Sandwich.inner": "C2",
                           "Java_Sandwich_inner": "native", "middle": "inlined native"}.items():
            assert page.colour(name) == legend[kind], name


def luminance(colour):
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
              for part in (each / 255 for each in colour)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


class TestOtherMeans:
    def test_keys_select_and_zoom(self, page, known):
        page.open(known)
        for key, name in (("ArrowUp", "[thread start-up]"), ("ArrowUp", "App.a"),
                          ("ArrowRight", "App.b"), ("ArrowUp", "Leaf.run"), ("ArrowDown", "App.b")):
            page.tab.press(key)
            assert page.text("#name") == name
        page.tab.press("Enter")
        assert page.names(2) == ["App.b"]
        page.tab.hover(*page.middle("Leaf.run"))
        assert "9.99% of all, 49.95% of the zoomed frame" in page.text("#tooltip")
        page.tab.press("Escape")
        assert len(page.names(2)) == 4

    def test_a_tap_gives_numbers_and_a_second_zooms(self, page, known):
        page.open(known, 390, 760)
        page.tab.tap(*page.middle("App.a"))
        wait_until(lambda: page.text("#name") == "App.a", "the tap")
        assert page.text("#numbers").startswith("5,000 samples, 50.00% of all")
        assert len(page.names(2)) == 4
        page.tab.tap(*page.middle("App.a"))
        wait_until(lambda: page.names(2) == ["App.a"], "the zoom")

    def test_a_narrow_window_leaves_room_for_the_graph(self, page, wall):
        page.open(wall, 390, 760)
        assert page.of("html", "scrollWidth") == [390] and page.of("html", "scrollHeight") == [760]
        assert page.rectangle("#graph")["height"] > 300

    def test_scrolling_drops_the_tooltip_and_a_resize_keeps_the_place(self, page, known):
        def height_of(name):
            return page.rectangle("#graph")["bottom"] - page.box(name)["y"]

        page.open(known)
        page.fill("#search", "level0")
        page.tab.press("Enter")
        page.tab.hover(*page.middle("Deep.level5"))
        assert page.of("#tooltip", "hidden") == [False]
        before = height_of("Deep.level60")
        page.of("#scroller", "scrollTop -= 900")
        assert page.of("#tooltip", "hidden") == [True]
        for size in ((1200, 800), (800, 500), (1400, 1000)):
            page.tab.resize(*size)
            assert height_of("Deep.level60") == pytest.approx(before - 900, abs=1)

    @pytest.mark.parametrize("scheme", ["light", "dark"])
    def test_dimmed_callers_stay_legible(self, page, known, scheme):
        page.open(known, scheme=scheme)
        page.tab.click(*page.middle("App.x"))
        for name in ("[thread start-up]", "App.a"):
            box = page.box(name)
            shades = list(map(luminance, page.colours("#graph", box["x"], box["y"], 150, 17)))
            assert (max(shades) + 0.05) / (min(shades) + 0.05) >= 4.5


def test_a_differential_graph_allows_for_runs_of_different_length(page, tmp_path):
    (tmp_path / "base").write_text("A.main;A.grew 10\nA.main;A.same 50\nA.main;A.shrank 30\n"
                                   "A.main;A.gone 10\n")
    page.open(report(tmp_path, "A.main;A.grew 400\nA.main;A.same 500\nA.main;A.shrank 100\n",
                     "--base", tmp_path / "base"))
    assert page.colour("A.same") == page.colour("A.main") == page.legend()["same share"]
    (red, _, blue), (less_red, _, more_blue) = page.colour("A.grew"), page.colour("A.shrank")
    assert red > blue + 50 and more_blue > less_red + 50
    page.tab.hover(*page.middle("A.grew"))
    assert ("+30.00 points: from 10.00% (10 samples) to 40.00% (400 samples)"
            in page.text("#tooltip"))
    assert "A.gone" not in page.names()
    page.click("#widths")
    assert page.box("A.gone")["weight"] == 10
    page.tab.press("m")
    assert [row.split("\t")[1::3] for row in page.of("#rows tr", "innerText")[:3]] == [
        ["+30.00", "A.grew"], ["−20.00", "A.shrank"], ["−10.00", "A.gone"]]


@pytest.mark.parametrize("unit, words", [("bytes", "6 GiB"), ("ns", "6.44 s")])
def test_weights_are_in_the_profiles_unit(page, tmp_path, unit, words):
    path = report(tmp_path, f"A.main {6 << 30}\n")
    path.write_text(path.read_text().replace('"unit":"samples"', f'"unit":{json.dumps(unit)}'))
    page.open(path)
    assert page.text("#numbers") == f"{words}, 100.00% of all"


def test_hostile_names_stay_text(page, default_jdk, launch, tmp_path):
    jvm = launch(default_jdk, "Workloads", flags=["-Xint"])
    with running(jvm, "hostile"):
        wait_until(lambda: int(re.search(r"(\d+) samples in", jpns.run(
            "sample", "-d", "150ms", "-r", 1000, "--threads", "-t", "*img*", "--debuginfo", "none",
            "-o", tmp_path / "out.html", jvm).stderr)[1]) >= 20, "enough samples")
    page.open(tmp_path / "out.html")
    page.tab.hover(*page.middle(METHOD))
    lines = page.text("#tooltip").split("\n")
    assert lines[0] == METHOD and "interpreted" in lines and lines[-1].startswith(FILE + ":")
    assert page.text("#lanes") == THREAD
    page.tab.click(*page.middle(METHOD))
    page.click("#lanes > button")
    page.tab.press("r")
    assert METHOD in page.text("#rows") and page.of("#thread", "value") == [THREAD]
    assert page.tab.evaluate("[document.scripts.length, document.images.length]") == [2, 0]
    assert page.tab.evaluate("typeof hacked") == "undefined"


def test_only_what_is_wide_enough_is_laid_out(page, tmp_path):
    page.open(report(tmp_path, "".join(
        f"handler{i};" + ";".join(f"p/C{i}.m{j}_{depth}" for depth in range(5)) + " 1\n"
        for i in range(100) for j in range(200))))
    assert len(page.boxes()) == 101
    page.tab.click(*page.middle("handler7"))
    page.tab.hover(*page.middle("p.C7.m100_4"))
    assert page.text("#tooltip").startswith("p.C7.m100_4\n1 sample")


def test_an_empty_profile_opens(page, tmp_path):
    page.open(report(tmp_path, "A.main 0\n"))
    for key in ("r", "m", "h", "n", "s", "ArrowUp"):
        page.tab.press(key)
    assert page.text("#empty") == "No samples here."
