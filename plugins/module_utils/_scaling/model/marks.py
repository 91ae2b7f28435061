# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The marks that say whose a resource is. They are users' stored data; docs/state.md has the format."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

METADATA_KEY = "flotilla"
VOLUME_INDEX_KEY = "flotilla_group"
"""Cinder filters on whole metadata values only, so a volume also carries the group's bare name."""
MEMBER_TAG = "flotilla"

_PREFIX = "flotilla/1"


class Role(StrEnum):
    SHARED = "shared"
    SERVER = "server"
    PORT = "port"
    ADDRESS = "address"
    TRIAL_ADDRESS = "trial"
    """Lets a surge's new server be configured and checked before it gets the slot's own address."""
    BOOT = "boot"
    RETIRED_BOOT = "retired"
    DATA = "data"


@dataclass(frozen=True)
class Mark:
    group: str
    uid: str
    role: Role
    slot: int = 0
    turn: int = 0
    """Counts the slot's surges. It tells the new server and its ports from the old."""
    key: str = ""
    """A port's NIC number, a data volume's name, or the digest of the recipe that made a server or boot volume."""
    version: int = 0
    retain: bool = False
    passed: str = ""
    """On a trial address: the server that has passed its check."""

    def __str__(self) -> str:
        words = {"group": self.group, "id": self.uid, "role": self.role, "slot": self.slot, "turn": self.turn}
        words |= {"key": self.key, "version": self.version, "retain": int(self.retain), "passed": self.passed}
        return " ".join([_PREFIX, *(f"{name}={value}" for name, value in words.items() if value)])

    @classmethod
    def parse(cls, text: str | None) -> Mark | None:
        """None unless the text is a mark."""
        prefix, *rest = (text or "").split() or [""]
        if prefix != _PREFIX:
            return None
        words = dict(word.split("=", 1) for word in rest if "=" in word)
        try:
            return cls(
                group=words["group"],
                uid=words["id"],
                role=Role(words["role"]),
                slot=int(words.get("slot", 0)),
                turn=int(words.get("turn", 0)),
                key=words.get("key", ""),
                version=int(words.get("version", 0)),
                retain=words.get("retain") == "1",
                passed=words.get("passed", ""),
            )
        except (KeyError, ValueError):
            return None


def group_tag(name: str) -> str:
    return f"{MEMBER_TAG}:{name}"
