"""Includes point one way, and what depends on the CPU stays in files named for it."""

import re

import pytest

from testkit import ROOT

pytestmark = pytest.mark.plain_only

DIRECTLY_BELOW = {
    "cli": ["report"],
    "report": ["analysis"],
    "analysis": ["stack"],
    "stack": ["hotspot", "native"],
    "hotspot": ["target", "vmstructs"],
    "native": ["target"],
    "target": ["base"],
    "base": [],
    "vmstructs": [],
}
SOURCES = sorted([*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("vmstructs/**/*.[ch]")])


def allowed(layer):
    return {layer}.union(*map(allowed, DIRECTLY_BELOW[layer]))


def layer_of(path):
    parts = path.resolve().relative_to(ROOT).parts
    return parts[1] if parts[0] == "src" else parts[0]


def included(source):
    """The project's headers that a file includes, found as the compiler finds them."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.MULTILINE):
        candidates = (folder / name for folder in (source.parent, ROOT / "src", ROOT))
        header = next((path for path in candidates if path.exists()), None)
        if header and name != "config.h":
            yield header


def test_every_layer_is_known():
    assert set(map(layer_of, SOURCES)) <= set(DIRECTLY_BELOW)


def test_includes_point_one_way():
    edges = [(source, header) for source in SOURCES for header in included(source)]
    assert ("target", "base") in {tuple(map(layer_of, edge)) for edge in edges}
    assert [f"{source} includes {header}" for source, header in edges
            if layer_of(header) not in allowed(layer_of(source))] == []


def test_only_files_named_for_a_cpu_include_its_header():
    assert [f"{source} includes {header}" for source in SOURCES for header in included(source)
            for cpu in ("x86_64", "aarch64") if cpu in header.name and cpu not in source.name] == []


def test_every_source_is_in_the_build():
    listed = "".join((ROOT / name).read_text()
                     for name in ("Makefile.am", "src/sources.mk", "vmstructs/sources.mk")).split()
    assert [source for source in SOURCES if str(source.relative_to(ROOT)) not in listed] == []
