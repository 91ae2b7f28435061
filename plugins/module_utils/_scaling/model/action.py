# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Rolling actions: what is done once to each member, although its version stays."""

from __future__ import annotations

from dataclasses import field
from enum import StrEnum, auto

from ..._core.frozen import frozen
from .context import Context
from .group import Group, Setting

_REMEMBERED = 20


class Verb(StrEnum):
    CONFIGURE = auto()
    REBOOT = auto()
    REPLACE = auto()
    RESTORE = auto()


@frozen
class Action:
    key: str
    """Equal for tasks that ask for the same, so that a rerun finds it."""
    verb: Verb
    slots: tuple[int, ...] = ()
    """Those that it was last asked for, in order."""
    named: tuple[str, ...] = ()
    """As the task named them. Empty for all that the group had."""
    last: tuple[str, ...] = ()
    terms: dict[str, str] = field(default_factory=dict)
    """Those that its latest task gave, for status to suggest again."""
    request_id: str | None = None
    roles: tuple[str, ...] = ()
    """The names of those that the caller runs for it, in place of the group's."""
    snapshot: str | None = None
    """As the task gave it."""
    snapshot_set: str | None = None
    """The id that this stood for then."""
    done: tuple[int, ...] = ()
    """The slots that have had it. Any run does what is left for them, such as a start."""
    batch: dict[str, str] = field(default_factory=dict)
    """By slot: the server that it had when its turn came. They stay here until they are seen to serve again."""
    over: bool = False
    cancelled: bool = False
    unreported: bool = False
    """It is over, and its task is not, as in the warm pool's refill. A rerun after a kill does not repeat it."""

    def has_proved(self, slot: int) -> bool:
        return slot in self.done and str(slot) not in self.batch

    def left(self, group: Group) -> list[int]:
        """The slots that have yet to have it, or to serve after it."""
        staying = {it.number for it in group.staying}
        return [it for it in self.slots if it in staying and not self.has_proved(it)]

    @property
    def title(self) -> str:
        details = (self.snapshot_set, ", ".join(self.roles), self.request_id)
        return f"the action {self.verb}" + f" ({'; '.join(filter(None, details))})" * any(details)


ACTIONS: Setting[tuple[Action, ...]] = Setting("actions", tuple[Action, ...], (), option=False)
"""Those that are unfinished, the latest of those that have a `request_id`, and the last. The oldest first."""


def find(group: Group, key: str) -> Action | None:
    return next((it for it in ACTIONS.of(group) if it.key == key), None)


def unfinished(group: Group) -> list[Action]:
    return [it for it in ACTIONS.of(group) if not it.over]


def current(context: Context) -> Action | None:
    """The one that this run is to go on with. No other task does."""
    action = find(context.group, context.intent.action) if context.intent.action else None
    return action if action and not (action.over or context.intent.only_restores) else None


def storing(group: Group, action: Action) -> Group:
    actions = {it.key: it for it in (*ACTIONS.of(group), action)}.values()
    forgotten = [it for it in actions if it.over and it.request_id][:-_REMEMBERED]
    latest = [it for it in actions if it is action or it.unreported or (it.cancelled and action.cancelled)]
    forgotten += [it for it in actions if it.over and not it.request_id and it not in latest]
    return ACTIONS.set(group, tuple(it for it in actions if it not in forgotten))


def news(stored: Group, group: Group) -> list[str]:
    """What a change of the record does to the actions."""
    before, after = ({it.key: it for it in unfinished(side)} for side in (stored, group))
    begun = (it for key, it in after.items() if key not in before or it.slots != before[key].slots)
    return [*(f"begin {it.title}" for it in begun), *cancellations(stored, group)]


def cancellations(stored: Group, group: Group) -> list[str]:
    open_now = {it.key for it in unfinished(group)}
    ended = (it for it in unfinished(stored) if it.key not in open_now)
    return [f"cancel {it.title}" for it in ended if (now := find(group, it.key)) and now.cancelled]
