"""Includes point one way, and knowledge of a CPU or a JDK release stays in its own place."""

import collections
import graphlib
import re

import pytest

from testkit import ROOT

pytestmark = pytest.mark.plain_only

DIRECTLY_BELOW = {
    "cli": ["repl", "watch", "push", "sampler", "recording"],
    "push": ["report", "vitals"],
    "watch": ["sampler", "recording", "push"],
    "recording": ["model"],
    "repl": ["pack", "report"],
    "pack": ["dump"],
    "report": ["model"],
    "dump": ["stack", "heap", "dump/findings"],
    "dump/findings": ["model"],
    "sampler": ["stack", "dump"],
    "stack": ["hotspot", "native"],
    "heap": ["vitals"],
    "vitals": ["hotspot"],
    "hotspot": ["target", "model", "vmstructs"],
    "native": ["target"],
    "target": ["arch", "elf"],
    "arch": ["base"],
    "elf": ["base"],
    "model": ["base"],
    "base": [],
    "vmstructs": [],
}
C_FILES_IN_A_FOLDER = 14
SOURCES = sorted(path.relative_to(ROOT) for folder in ("src", "vmstructs")
                 for path in (ROOT / folder).rglob("*.[ch]"))


def allowed(layer):
    return {layer}.union(*map(allowed, DIRECTLY_BELOW[layer]))


def layer_of(path):
    folders = path.parts[1:-1] if path.parts[0] == "src" else path.parts[:-1]
    return "/".join(folders[:2]) if "/".join(folders[:2]) in DIRECTLY_BELOW else folders[0]


def included(source):
    """The project's headers that a file includes, found as the compiler finds them."""
    text = (ROOT / source).read_text()
    for name in re.findall(r'^\s*#\s*include\s*"(.+?)"', text, re.MULTILINE):
        candidates = (ROOT / folder / name for folder in (source.parent, "src", "."))
        header = next((path for path in candidates if path.exists()), None)
        if header and name != "config.h":
            yield header.relative_to(ROOT)


INCLUDES = [(source, header) for source in SOURCES for header in included(source)]


def circle(edges):
    """The members of one circle in a graph, or None."""
    graph = collections.defaultdict(set)
    for user, used in edges:
        graph[str(user)] |= {str(used)} - {str(user)}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_every_layer_is_known():
    assert set(map(layer_of, SOURCES)) == set(DIRECTLY_BELOW)


def test_includes_point_one_way():
    assert ("target", "base") in {tuple(map(layer_of, edge)) for edge in INCLUDES}
    assert [f"{source} includes {header}" for source, header in INCLUDES
            if layer_of(header) not in allowed(layer_of(source))] == []


def test_a_circle_is_noticed():
    assert set(circle(["ab", "bc", "ca", "cd"])) == set("abc")


def test_files_form_no_circle():
    """A C file and its header count as one."""
    assert circle((source.with_suffix(""), header.with_suffix(""))
                  for source, header in INCLUDES) is None


def test_folders_form_no_circle():
    assert circle((source.parent, header.parent) for source, header in INCLUDES) is None


def test_folders_stay_small():
    sizes = collections.Counter(source.parent for source in SOURCES if source.suffix == ".c")
    assert {folder: size for folder, size in sizes.items() if size > C_FILES_IN_A_FOLDER} == {}


def test_only_files_named_for_a_cpu_include_its_header():
    assert [f"{source} includes {header}" for source, header in INCLUDES
            for cpu in ("x86_64", "aarch64") if cpu in str(header) and cpu not in str(source)] == []


RELEASE_KNOWLEDGE = {
    "a mangled symbol": (r'"_Z[A-Z0-9]', '"_ZN8VMThread10_vm_threadE"'),
    "a field of the tables": (r'"\w[\w<>*]*::_\w', '"Array<u2>::_data"'),
    "a release": (r"\b(JDKs?|Java) \d|layout(\.|->)release\b", "vm->layout.release > 8"),
    "a look-up by name": (r'vm_tables_find\([^;]*"', 'vm_tables_find(t, kind, "Klass", 5)'),
    "the mark word's bits": (r"\bmark (&|>>) ", "mark & 3"),
}


@pytest.mark.parametrize("kind", RELEASE_KNOWLEDGE)
def test_only_vmstructs_knows(kind):
    pattern, example = RELEASE_KNOWLEDGE[kind]
    assert re.search(pattern, example)
    assert [f"{source}: {match[0]}" for source in SOURCES if source.parts[0] != "vmstructs"
            for match in re.finditer(pattern, (ROOT / source).read_text())] == []


def test_every_source_is_in_the_build():
    listed = "".join((ROOT / name).read_text()
                     for name in ("Makefile.am", "src/sources.mk", "vmstructs/sources.mk")).split()
    assert [source for source in SOURCES if str(source) not in listed] == []
