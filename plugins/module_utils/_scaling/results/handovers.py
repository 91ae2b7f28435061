# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which servers a run adopted or detached."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.handover import departing
from ..model.outcome import Outcome
from ..model.world import Member


def adopted(outcome: Outcome) -> list[Member]:
    before, context = outcome.before, outcome.context
    if not (before and context and outcome.step):
        return []
    strangers = before.snapshot.resources.keys() - before.owned.keys()
    return [it for it in context.world.staying if it.server and it.server.id in strangers]


def detached(outcome: Outcome) -> list[Member]:
    before, context = outcome.before, outcome.context
    if not (before and context and outcome.step):
        return []
    gone = {*departing(context.group), *(it.subject for it in outcome.writes if it.action == "unmark_server")}
    return [it for it in before.staying if it.server and it.server.id in gone]


def lines(outcome: Outcome) -> Iterator[str]:
    yield from (f"adopt {it.server.name} as {it.name}" for it in adopted(outcome) if it.server)
    yield from (f"detach {it.name}: its server goes on, outside the group" for it in detached(outcome))
