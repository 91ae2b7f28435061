# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which members a run added, removed, replaced or changed in place."""

from __future__ import annotations

from ..._core.frozen import frozen
from ..model.application import owes_roles
from ..model.outcome import Outcome
from ..model.plan import Label, On, Wait
from ..model.snapshot import Server
from ..model.update import Route
from ..model.world import World
from . import actions, handovers

IN_PLACE = ("updated", "configured", "resized", "rebooted", "restored")
WAYS = ("added", "removed", "replaced", *IN_PLACE)


@frozen
class Change:
    name: str
    what: str
    """One of `WAYS`."""
    reason: str
    old: Server | None


def changes(before: World, after: World, outcome: Outcome) -> dict[int, Change]:
    """By slot: what happened to its member, or would."""
    boots = {it.label.track: it.label.reason for it in outcome.writes if it.boots}
    deleted = {it.subject: it.label.reason for it in outcome.writes if it.action == "delete_server"}
    found, in_place, acted_on = {}, _in_place(outcome), actions.reached(outcome)
    taken = {it.number for it in handovers.adopted(outcome)}
    for number, member in before.with_group(after.group).members.items():
        old, now, was = member.server, after.members.get(number), before.members.get(number)
        if was and was.is_warm and now and now.stays and not now.is_warm:
            found[number] = Change(member.name, "added", "", old)
            continue
        if was and was.is_warm:
            continue
        if not (now and now.stays) or now.is_warm:
            if old and old.id in deleted:
                found[number] = Change(member.name, "removed", deleted[old.id], old)
            continue
        if number in taken:
            continue
        new, renewed = now.server, number in boots or bool(old and old.id in deleted)
        if renewed if outcome.forecast else new and not new.stillborn and (not old or old.id != new.id):
            served = (was and was.slot and was.slot.served) or (old and old.launched)
            reason = boots.get(number) or deleted.get(old.id if old else "", "")
            found[number] = Change(member.name, "replaced" if served else "added", reason, old)
        elif number in acted_on:
            found[number] = Change(member.name, *acted_on[number], old)
        elif why := _configured(before, number, outcome):
            found[number] = Change(member.name, "configured", why, old)
        elif label := in_place.get(number):
            found[number] = Change(
                member.name, "resized" if label.route is Route.RESIZE else "updated", label.reason, old
            )
    return {number: found[number] for number in (*acted_on, *found) if number in found}


def _configured(before: World, number: int, outcome: Outcome) -> str | None:
    """Why, if so. It counts once the caller has reported its roles."""
    member, context = before.members.get(number), outcome.context
    if member is None or context is None:
        return None
    items = (it for track in outcome.left.tracks if outcome.forecast and track.number == number for it in track.items)
    roles = [it for it in items if isinstance(it, Wait) and it.on is On.ADDED_HOOK]
    if foreseen := next((it for it in roles if it.disturbs and it.what), None):
        return foreseen.what
    update = member.update
    if not (update and update.route is Route.CONFIGURE and member.server and owes_roles(before, member, member.server)):
        return None
    return update.reason if roles or member.handle in context.intent.configured else None


def _in_place(outcome: Outcome) -> dict[int, Label]:
    """By slot: a step of its update. A resize counts once it is confirmed, and a live update unless it broke off."""
    unfinished = outcome.context.memory.failed if outcome.context else set()
    return {
        it.label.track: it.label
        for it in outcome.writes
        if it.label.route not in (None, Route.CONFIGURE, Route.ACTION)
        if it.action in ("confirm_resize", "update_server")
        or not (it.label.route is Route.RESIZE or it.label.track in unfinished)
    }
