# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The marks that say whose a resource claims to be. They are users' stored data: see docs/contributing/state.md."""

from __future__ import annotations

import re

from ..._core.frozen import frozen

METADATA_KEY = "flotilla"
SHARED = "shared"
"""The role of what belongs to the whole group. Each kind of resource names its other roles itself."""
UNKNOWN = "unknown"
"""In place of a digest, where the recipe cannot be told."""
PLAIN_DIGEST = re.compile(r"\b[0-9a-f]{16}\b")
"""That of a recipe with nothing sealed. Earlier releases made it from the userdata too, so it may confirm a guess."""
SEALING = "its mark could confirm a guess at userdata"

_PREFIX = "flotilla/1"
MEMBER_TAG = "flotilla"
_WORDS = ("group", "id", "role", "slot", "turn", "key", "version", "retain", "passed")
_LONGEST_DESCRIPTION = 255


@frozen
class Mark:
    group: str
    uid: str
    role: str
    slot: int = 0
    turn: int = 0
    """Counts the slot's surges. It tells the new server and its ports from the old."""
    key: str = ""
    """A port's NIC number, a data volume's name, or the digest of the recipe that made a server or boot volume."""
    version: int = 0
    retain: bool = False
    passed: str = ""
    """On a port: the adopted server that it is set aside from."""

    def __str__(self) -> str:
        values = (self.group, self.uid, self.role, self.slot, self.turn, self.key, self.version, int(self.retain))
        words = zip(_WORDS, (*values, self.passed), strict=True)
        return " ".join([_PREFIX, *(f"{name}={value}" for name, value in words if value)])

    @property
    def has_plain_digest(self) -> bool:
        return self.role in ("server", "boot", "retired") and PLAIN_DIGEST.fullmatch(self.key) is not None

    def is_sealed_form_of(self, other: Mark | None) -> bool:
        """Whether the other still has the digest from before the recipe was sealed."""
        return other is not None and other.has_plain_digest and other.key != self.key and not self.has_plain_digest

    def beside(self, remark: str) -> str:
        """As a description that keeps what a person wrote there, as far as it fits."""
        return f"{self} {remark}".strip()[:_LONGEST_DESCRIPTION]

    @classmethod
    def parse(cls, text: str | None) -> Mark | None:
        """None unless the text begins with a mark."""
        return read_description(text)[0]


def read_description(text: str | None) -> tuple[Mark | None, str]:
    """The mark in a description, and what a person wrote beside it or in its place."""
    whole = (text or "").strip()
    prefix, *rest = whole.split() or [""]
    words: dict[str, str] = {}
    for name, equals, value in (word.partition("=") for word in rest) if prefix == _PREFIX else ():
        if not equals or name not in _WORDS or name in words:
            break
        words[name] = value
    try:
        mark = Mark(
            group=words["group"],
            uid=words["id"],
            role=words["role"],
            slot=int(words.get("slot", 0)),
            turn=int(words.get("turn", 0)),
            key=words.get("key", ""),
            version=int(words.get("version", 0)),
            retain=words.get("retain") == "1",
            passed=words.get("passed", ""),
        )
    except (KeyError, ValueError):
        return None, whole
    return mark, " ".join(rest[len(words) :])


def group_tag(name: str) -> str:
    return f"{MEMBER_TAG}:{name}"
