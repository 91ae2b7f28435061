# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which members a run's action has reached, or would."""

from __future__ import annotations

from ..model import action as actions
from ..model.action import Verb
from ..model.outcome import Outcome

_WAYS = {Verb.CONFIGURE: "configured", Verb.REBOOT: "rebooted", Verb.REPLACE: "replaced", Verb.RESTORE: "restored"}


def reached(outcome: Outcome) -> dict[int, tuple[str, str]]:
    """By slot, in order: what was done to it, and why. A member counts once it serves again."""
    before, context = outcome.before, outcome.context
    action = actions.find(context.group, context.intent.action) if context else None
    if not (before and context and action):
        return {}
    if outcome.forecast:
        slots = [*map(int, action.batch), *(it for batch in outcome.left.batches for it in batch)]
    else:
        earlier = actions.find(before.group, action.key)
        anew = earlier and earlier.over and not (action.request_id or earlier.unreported or context.intent.resumes)
        slots = [
            it for it in action.done if action.has_proved(it) and (anew or not (earlier and earlier.has_proved(it)))
        ]
    return dict.fromkeys(slots, (_WAYS[action.verb], action.title))
