"""The manual's links and paths lead somewhere."""

import re

import pytest

from testkit import ROOT

pytestmark = pytest.mark.plain_only

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", PAGES[0].read_text(), re.MULTILINE)
    assert sorted(ROOT / name for name in listed) == PAGES[1:]


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_the_paths_of_sources_exist(page):
    paths = re.findall(r"[` ]((?:src|tests|scripts|vmstructs|compat)/[a-z0-9_./-]*)(?<!\.)[`\s]",
                       page.read_text())
    of_the_users_project = {"src/main/java"}
    assert {path for path in paths if not (ROOT / path).exists()} <= of_the_users_project
