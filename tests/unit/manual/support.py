# SPDX-License-Identifier: GPL-3.0-or-later
"""The manual's pages, as their prose and their fenced blocks."""

import re
import textwrap
from dataclasses import dataclass

from tests.sandbox.layout import REPOSITORY

DOCS = REPOSITORY / "docs"
FOR_USERS = [REPOSITORY / "README.md", *sorted(it for it in DOCS.rglob("*.md") if it.parent.name != "contributing")]
_FENCED = re.compile(r"^ *(```|~~~)(.*)\n((?:.*\n)*?) *\1$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str


def name(path):
    return str(path.relative_to(REPOSITORY))


def blocks(page):
    text = page.read_text()
    return [
        Block(f"{name(page)}:{len(text[: it.start()].splitlines()) + 1}", it[2], textwrap.dedent(it[3]))
        for it in _FENCED.finditer(text)
    ]


def prose(page):
    return _FENCED.sub("", page.read_text())
