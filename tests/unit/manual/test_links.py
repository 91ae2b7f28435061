# SPDX-License-Identifier: GPL-3.0-or-later
"""Every link in a page, and every page that the code names, leads somewhere."""

import re

import pytest

from tests.sandbox.layout import REPOSITORY
from tests.unit.manual.support import DOCS, FOR_USERS, name, prose

FOLDERS = ("changelogs/fragments", "docs", "examples", "extensions", "meta", "playbooks", "plugins", "roles", "tests")
FILES = sorted(
    path
    for path in (*REPOSITORY.iterdir(), *(it for folder in FOLDERS for it in (REPOSITORY / folder).rglob("*")))
    if path.suffix in (".md", ".py", ".yml", ".yaml", ".j2")
    and path.name != "CHANGELOG.md"  # it names the pages that each release had
)


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", it.lower()).replace(" ", "-") for it in headings}


def links(page):
    return [it for it in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in it]


def leads_somewhere(start, link):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [it for it in FILES if it.suffix == ".md"], ids=name)
def test_the_links_of_a_page(page):
    assert [it for it in links(page) if not leads_somewhere(page, it)] == []


def test_the_pages_that_messages_comments_and_module_documentation_name():
    named = {
        (name(path), it) for path in FILES for it in re.findall(r"\bdocs/[\w/-]+\.\w+(?:#[\w-]+)?", path.read_text())
    }
    assert any(path.startswith("plugins/") for path, _ in named)
    assert sorted(it for it in named if not leads_somewhere(REPOSITORY / "README.md", it[1])) == []


@pytest.mark.parametrize(
    ("index", "pages"), [("README.md", FOR_USERS[1:]), ("CONTRIBUTING.md", sorted(DOCS.glob("contributing/*.md")))]
)
def test_every_page_is_listed(index, pages):
    assert set(map(name, pages)) - {it.partition("#")[0] for it in links(REPOSITORY / index)} == set()
