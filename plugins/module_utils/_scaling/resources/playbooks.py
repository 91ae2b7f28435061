# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Notes which playbook is told to run roles on which servers."""

from __future__ import annotations

from dataclasses import replace

from ..model.context import Context
from ..model.group import Group
from ..model.phases import Recorder
from ..model.plan import On, Plan
from ..model.playbooks import PLAYBOOKS, recent


class Playbooks(Recorder):
    settings = (PLAYBOOKS,)

    def note_left(self, context: Context, left: Plan) -> Group:
        """Of several that were told of one server, only the last is kept."""
        group, intent, now = context.group, context.intent, context.memory.now
        winds_up = intent.one_batch or context.memory.problems  # the caller then only finishes new servers
        hooks = (wait for number, wait in left.hooks if wait.on is On.ADDED_HOOK or not winds_up)
        told = {it.ref for it in hooks} if intent.roles or intent.action else set()
        failed = frozenset() if group.returning else intent.failed | intent.broken  # the way back leads through these
        due = tuple(sorted(told - failed - intent.not_acted - intent.given_up))
        own = [replace(intent.playbook, since=int(now), servers=due)] if intent.playbook and due else []
        others = (
            replace(it, servers=tuple(key for key in it.servers if key not in told and key in context.world.owned))
            for it in (recent(group, now) if own else PLAYBOOKS.of(group))
            if not it.is_process_of(intent.playbook)
        )
        return PLAYBOOKS.set(group, (*(it for it in others if it.servers), *own))
