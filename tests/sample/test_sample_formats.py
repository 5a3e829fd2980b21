"""Every format of a profile, read back by the programs that it is meant for."""

import json
import re
import shutil
import xml.etree.ElementTree as xml

import pytest

import testkit
from support.needs import need, need_module
from testkit import browser, jpns, profiles, wait_until
from testkit.paths import CACHE
from testkit.processes import output_of
from testkit.workloads import running

# What Workloads' hostile names must look like once their control characters are escaped.
THREAD = "</script><img src=x onerror=hacked=1>;a\\n\\x1b[2J\"'&\\ 7\uffff"
METHOD = "x<.script><!--&amp\\t\".say \"hi\" & ]\\n\\x1b 9"
FILE = "<b>;\\r.java"
SUFFIXES = {"json": "json", "collapsed": "collapsed", "svg": "svg", "html": "html",
            "pprof": "pb.gz", "speedscope": "speedscope.json"}


@pytest.fixture(scope="module")
def hostile(default_jdk, tmp_path_factory):
    """A file in each format, chosen by its suffix, of a thread and method with hostile names."""
    folder = tmp_path_factory.mktemp("formats")
    files = {name: folder / f"profile.{suffix}" for name, suffix in SUFFIXES.items()}
    with testkit.launch(default_jdk, "Workloads", flags=["-Xint"]) as jvm, running(jvm, "hostile"):
        for path in files.values():
            def has_samples():
                result = jpns.run("sample", "-d", "150ms", "-r", 1000, "--threads", "-t", "*img*",
                                  "--debuginfo", "none", "-o", path, jvm)
                return int(re.search(r"(\d+) samples in", result.stderr)[1]) >= 20
            wait_until(has_samples, "enough samples")
    return files


@pytest.fixture(scope="module")
def sandwich(default_jdk):
    with testkit.launch(default_jdk, "Sandwich", "block") as jvm:
        jpns.dump_when(jvm, lambda dump: "innermost" in jpns.names(jpns.thread(dump, "sandwich")))
        yield jvm


def resting(jvm, *arguments):
    return jpns.run("sample", "-m", "wall", "-d", "200ms", "-t", "sandwich", *arguments, jvm)


def test_json_keeps_names_as_they_are(hostile):
    [stack] = [stack for stack in profiles.stacks(json.loads(hostile["json"].read_text()))
               if stack.frames[0].get("method", "").startswith("say")][:1]
    assert stack.thread == "</script><img src=x onerror=hacked=1>;a\n\033[2J\"'&\\ 7\uffff"
    assert stack.frames[0]["method"] == "say \"hi\" & ]\n\033 9"
    assert stack.frames[0]["file"] == "<b>;\r.java"


def test_json_has_the_frames_of_a_dump(sandwich):
    [stack] = profiles.stacks(resting(sandwich, "-f", "json").json())
    dumped = jpns.thread(jpns.dump(sandwich), "sandwich")["frames"]
    keys = ("kind", "inlined", "class", "method", "bci", "tier", "symbol", "library", "offset",
            "line")
    assert ([[frame.get(key) for key in keys] for frame in stack.frames]
            == [[frame.get(key) for key in keys] for frame in dumped])


def test_collapsed_keeps_separators_out_of_names(hostile):
    lines = profiles.parse_collapsed(hostile["collapsed"].read_text())
    roots = {re.sub(r"\d+]$", "", frames[0]) for frames, _ in lines}
    assert roots == {"[" + THREAD.replace(";", "\\x3b") + " tid="}
    assert any(METHOD.replace("<.", "</") + "_[0]" in frames for frames, _ in lines)
    assert len({tuple(frames) for frames, _ in lines}) == len(lines)


def test_collapsed_is_root_first_with_suffixes(sandwich):
    [(frames, count)] = profiles.parse_collapsed(resting(sandwich, "-f", "collapsed").stdout)
    assert count > 0
    assert re.search(r";java/lang/Thread\.run_\[0];.*;Sandwich\.outer_\[[0j]];Java_Sandwich_outer;"
                     r"call_back_\[i];.*;Sandwich\.callback_\[[1j]];Sandwich\.inner_\[j];"
                     r"Java_Sandwich_inner;middle_\[i];innermost_\[i];\w*pause"
                     r"(;\w*syscall_cancel\w*)*$", ";".join(frames))


def test_lines_and_offsets_split_frames(sandwich):
    [(frames, _)] = profiles.parse_collapsed(resting(sandwich, "-f", "collapsed", "--lines").stdout)
    assert "innermost:15_[i]" in frames
    assert any(frame.startswith("Sandwich.callback:15_") for frame in frames)

    text = resting(sandwich, "-f", "collapsed", "--offsets", "--debuginfo", "none").stdout
    offset = re.search(r";Java_Sandwich_inner \[libsandwich\.so\+(0x\w+)];", text)[1]
    library = testkit.scenarios.library("sandwich")
    assert output_of("addr2line", "-fe", library, hex(int(offset, 16) - 1)).startswith("innermost")


def test_an_incomplete_stack_stands_under_its_reason(default_jdk, launch):
    jvm = launch(default_jdk, "Workloads")
    with running(jvm, "steady"):
        result = jpns.run("sample", "-m", "wall", "-d", "200ms", "-t", "steady", "--never-stop",
                          "-f", "collapsed", jvm,
                          prefix=(testkit.scenarios.program("refuse"), "perf_event_open"))
    count = re.search(r"^\[incomplete: thread not captured] (\d+)$", result.stdout, re.MULTILINE)[1]
    assert f" {count} incomplete: thread not captured" in result.stderr


def test_svg_is_well_formed_and_its_boxes_nest(hostile):
    space = "{http://www.w3.org/2000/svg}"
    svg = xml.parse(hostile["svg"]).getroot()
    assert {element.tag for element in svg.iter()} == {
        space + tag for tag in ("svg", "g", "rect", "text", "title")}
    titles = [title.text for title in svg.iter(space + "title")]
    assert any(title.startswith("[" + THREAD.replace("\uffff", "\\uffff")) for title in titles)
    assert any(title.startswith(METHOD) and FILE in title for title in titles)

    boxes = [[float(group.find(space + "rect").get(key)) for key in ("x", "y", "width")]
             for group in svg.iter(space + "g")]
    for x, y, width in boxes[1:]:
        assert any(below == y + 16 and left - 0.2 <= x and x + width <= left + span + 1
                   for left, below, span in boxes)


@pytest.mark.parametrize("by_thread", [True, False])
def test_speedscope_meets_its_schema(hostile, sandwich, by_thread):
    found = CACHE.glob("tools/node_modules/speedscope/dist/release/file-format-schema.json")
    schema = json.loads(need(next(found, None), "npm's speedscope").read_text())
    document = (json.loads(hostile["speedscope"].read_text()) if by_thread
                else resting(sandwich, "-f", "speedscope").json())
    need_module("jsonschema").validate(document, schema)
    [profile] = document["profiles"]
    assert sum(profile["weights"]) == profile["endValue"] > 0
    assert len(profile["weights"]) == len(profile["samples"])
    names = [[document["shared"]["frames"][i]["name"] for i in stack]
             for stack in profile["samples"]]
    if by_thread:
        assert THREAD in profile["name"]
        assert any(stack[-1] == METHOD for stack in names)
    else:
        *_, outer, middle, inner, wrapper = (name for name in names[0]
                                             if "syscall_cancel" not in name)
        assert [outer, middle, inner] == ["Java_Sandwich_inner", "middle", "innermost"]
        assert wrapper.endswith("pause")


def pprof(*arguments):
    go = shutil.which("go", path=CACHE / "tools" / "go" / "bin") or shutil.which("go")
    return output_of(need(go, "go"), "tool", "pprof", *arguments)


def test_pprof_reads_counts_inlines_lines_and_build_ids(sandwich, tmp_path):
    result = resting(sandwich, "-o", tmp_path / "out.pb.gz", "-r", 100)
    count = int(re.search(r"(\d+) samples in", result.stderr)[1])
    raw = pprof("-raw", tmp_path / "out.pb.gz")
    assert "samples/count wall/nanoseconds" in raw
    assert re.search(rf"^ *{count} +{count * 10_000_000}: ", raw, re.MULTILINE)
    assert "thread:[sandwich]" in raw
    assert re.search(r"innermost \S*sandwich.c:15\b.*\n +middle .*\n +Java_Sandwich_inner ", raw)
    assert re.search(r"libsandwich\.so [0-9a-f]{40}", raw)
    assert "Sandwich.callback Sandwich.java:15" in raw


def test_pprof_shows_hostile_names_as_text(hostile):
    traces = pprof("-traces", hostile["pprof"])
    assert METHOD in traces and THREAD in traces
    assert "\033" not in traces


@pytest.fixture(scope="module")
def page():
    with browser.browse(need(browser.find_chromium(), "chromium")) as opened:
        yield opened


def text_of(page, name):
    return page.evaluate(f"document.getElementById('{name}').innerText")


def middle_of(page, label):
    """Where on the screen the widest box of that label is."""
    return page.evaluate(f"""(() => {{
        const [box] = view.rows.flat()
            .filter(box => strings[box.node?.name] === {json.dumps(label)})
            .sort((a, b) => b.width - a.width);
        const {{left, top}} = canvas.getBoundingClientRect();
        return [left + box.x + box.width / 2, top + rowTop(box.node.depth) + 8];
    }})()""")


def colour_at(page, x, y):
    return page.evaluate(f"""(() => {{
        const {{left, top}} = canvas.getBoundingClientRect();
        const context = canvas.getContext('2d');
        const [r, g, b] = context.getImageData({x} - left, {y} - top - 7, 1, 1).data;
        return `rgb(${{r}}, ${{g}}, ${{b}})`;
    }})()""")


def assert_quiet(page, path):
    requests = [event["params"]["request"]["url"] for event in page.events
                if event["method"] == "Network.requestWillBeSent"]
    assert requests == [path.as_uri()]
    assert not [event for event in page.events if event["method"] == "Runtime.exceptionThrown"
                or event["params"].get("entry", {}).get("level") == "error"]


def with_tree(template, path, tree):
    """The page with other data: (depth, label, shade, samples) for each node, in preorder."""
    def replace(match):
        strings = {label: i for i, label in enumerate(dict.fromkeys(node[1] for node in tree))}
        nodes = [number for depth, label, shade, samples in tree
                 for number in (depth, strings[label], 0, 0, 1, shade, samples)]
        return json.dumps({**json.loads(match[0]), "strings": list(strings), "nodes": nodes})

    path.write_text(re.sub(r'(?<=type="application/json">).*?(?=</script>)', replace,
                           template.read_text(), flags=re.DOTALL))
    return path


@pytest.mark.plain_only
class TestHtml:
    def test_hostile_names_stay_text(self, page, hostile):
        page.open(hostile["html"])
        page.hover(*middle_of(page, METHOD))
        lines = text_of(page, "tooltip").split("\n")
        assert lines[0] == METHOD
        assert re.fullmatch(r"\d+ samples, [\d.]+% of all", lines[1])
        assert "interpreted" in lines and lines[-1].startswith(FILE + ":")
        assert page.evaluate("[document.scripts.length, document.images.length]") == [2, 0]
        assert page.evaluate("typeof hacked") == "undefined"
        assert_quiet(page, hostile["html"])

    def test_boxes_have_the_colours_of_the_legend(self, page, sandwich, tmp_path):
        resting(sandwich, "-o", tmp_path / "out.html")
        page.open(tmp_path / "out.html")
        legend = dict(page.evaluate(
            "[...document.querySelectorAll('#legend li')]"
            ".map(item => [item.innerText, item.firstChild.style.background])"))
        assert len(set(legend.values())) == len(legend)
        assert {"C1", "kernel"} < set(legend)
        for label, kind in {"java.lang.Thread.run": "interpreted", "Sandwich.inner": "C2",
                            "Java_Sandwich_inner": "native", "middle": "inlined native",
                            "JavaCalls::call_helper": "VM"}.items():
            assert colour_at(page, *middle_of(page, label)) == legend[kind], label

    def test_zoom_search_and_reverse(self, page, hostile, tmp_path):
        path = with_tree(hostile["html"], tmp_path / "known.html", [
            (0, "all", 9, 100), (1, "a", 0, 60), (2, "Leaf$1", 1, 20), (3, "Leaf$1", 1, 10),
            (1, "b", 0, 40), (2, "Leaf$1", 1, 30)])
        page.open(path)
        page.click(*middle_of(page, "b"))
        assert middle_of(page, "b")[0] == middle_of(page, "all")[0]
        page.hover(*middle_of(page, "Leaf$1"))
        assert "30.00% of all, 75.00% of the zoomed frame" in text_of(page, "tooltip")
        page.press("Escape")
        assert middle_of(page, "b")[0] > middle_of(page, "all")[0]

        page.press("r")
        assert middle_of(page, "all")[1] < middle_of(page, "Leaf$1")[1]
        page.hover(*middle_of(page, "Leaf$1"))
        assert "50 samples" in text_of(page, "tooltip")

        plain = colour_at(page, *middle_of(page, "Leaf$1"))
        for query, share in (("^(a|b)$", 100), ("(", 0), ("Leaf$1", 50)):
            page.evaluate("document.activeElement.blur()")
            page.press("/")
            page.type(query)
            assert text_of(page, "matched") == f"Matched: {share}.00%"
        assert colour_at(page, *middle_of(page, "Leaf$1")) != plain
        assert_quiet(page, path)

    def test_the_work_of_a_redraw_does_not_grow_with_100000_frames(self, page, hostile, tmp_path):
        tree = [(0, "all", 9, 20_000)]
        for i in range(100):
            tree.append((1, f"handler{i}", 2, 200))
            tree += [(2 + depth, f"p.C{i}.m{j}_{depth}", 3, 1)
                     for j in range(200) for depth in range(5)]
        path = with_tree(hostile["html"], tmp_path / "large.html", tree)
        page.open(path)
        assert page.evaluate("view.rows.flat().length") < 1000
        page.click(*middle_of(page, "handler7"))
        page.hover(*middle_of(page, "p.C7.m100_4"))
        assert text_of(page, "tooltip").startswith("p.C7.m100_4\n1 sample")
        page.press("r")
        page.press("/")
        page.type("C7.")
        assert text_of(page, "matched") == "Matched: 1.00%"
        assert_quiet(page, path)

    def test_an_empty_profile_opens(self, page, sandwich, tmp_path):
        jpns.run("sample", "-d", "1ms", "-t", "sandwich", "-o", tmp_path / "out.html", sandwich)
        page.open(tmp_path / "out.html")
        page.press("r")
        assert "0 samples" in text_of(page, "summary")
        assert_quiet(page, tmp_path / "out.html")
