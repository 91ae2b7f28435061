# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What differs on a member, for people."""

from __future__ import annotations

from collections.abc import Mapping

from ..model import by_hand
from ..model.observing import Reporter
from ..model.update import ROLES
from ..model.world import Member, World
from ..policy import routes


def from_recipe(world: World, member: Member) -> dict[str, str]:
    """By the word for the drift: what differs."""
    words, server = routes.drift(world, member), member.server
    if not (words and server):
        return {}
    said = {ROLES: "run from other files than its version's"}
    for kind in world.kinds.of(Reporter):
        said |= kind.explain_drift(world, member, server)
    return {word: said.get(word, "differs") for word in words}


def details(world: World, member: Member) -> dict[str, str]:
    """From its recipe, and from the group's settings."""
    changed = {**by_hand.shared_changes(world), **by_hand.changes(world, member)}
    found = {word: it.change.removesuffix(". It is left so") for word, it in changed.items()}
    return dict(sorted((found | from_recipe(world, member)).items()))


def in_words(found: Mapping[str, str]) -> str:
    return ", ".join(f"{word} ({detail})" for word, detail in found.items())
