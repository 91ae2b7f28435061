# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The caller's hooks and roles: one more party to a server's arrival and departure.

The module cannot run them. It returns where one is due, and the caller names the server when it calls again.
"""

from __future__ import annotations

from dataclasses import replace

from ..._core.errors import Code, Refused
from ..model.context import Context, Site
from ..model.group import Group, Setting, Slot, State, Stored
from ..model.kind import Kind
from ..model.plan import Items, Notice, On, Problem, Wait
from ..model.snapshot import Server
from ..model.world import Member, World

REQUIRED: Setting[bool] = Setting("hooks_required", bool, False)
HAD: Setting[tuple[str, ...]] = Setting("had_hooks", tuple[str, ...], (), Stored.NOTES, option=False)
ADDED, REMOVAL = "added", "removal"


class Hooks(Kind):
    settings = (REQUIRED, HAD)

    def note(self, context: Context) -> Group:
        group, intent = context.group, context.intent
        if group.state is State.DELETED:
            return group
        if intent.require_hooks is not None:
            group = REQUIRED.set(group, intent.require_hooks)
        had = set() if intent.skip_hooks and intent.require_hooks is False else set(HAD.of(group))
        had |= {word for word, held in ((ADDED, intent.hold_added), (REMOVAL, intent.hold_removals)) if held}
        return HAD.set(group, tuple(sorted(had)))

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        members = context.world.members
        return [_with_hooks(context, members[it.number], it) if it.number in members else it for it in slots]

    def check(self, context: Context, site: Site) -> Items:
        if ADDED in HAD.of(context.group) and _goes_without(context):
            yield Notice(
                f"Group '{context.group.name}' has had roles or a hook for new members, but this run has none, so its "
                "new servers are not configured. The next run that has them will do that."
            )

    def configure(self, context: Context, site: Site, server: Server) -> Items:
        slot = site.member.slot
        if context.intent.hold_added and slot and slot.configured != server.id and server.status == "ACTIVE":
            yield Wait(On.ADDED_HOOK, server.id)

    def withdraw(self, context: Context, site: Site) -> Items:
        member, intent = site.member, context.intent
        if member.slot.hook_owed if member.slot and member.slot.leaving else member.stays and intent.hold_removals:
            if member.handle not in intent.released:
                yield Wait(On.REMOVAL_HOOK, member.handle)
        elif _is_unannounced(context, member):
            if member.stays and REQUIRED.of(context.group):
                yield Problem(_required(context, member), Code.HOOKS_REQUIRED, refuses=True)
            if REMOVAL in HAD.of(context.group):
                yield Notice(
                    f"Group '{context.group.name}' has had a removal hook, but this run has none, so its servers go "
                    "undrained. `require_hooks` refuses such a run, and `skip_hooks: true` silences this warning."
                )

    def owed(self, world: World) -> dict[str, list[str]]:
        members = world.staying if ADDED in HAD.of(world.group) else ()
        names = [it.name for it in members if it.slot and it.server and it.slot.configured != it.server.id]
        return {"waits to be configured": names}


def _with_hooks(context: Context, member: Member, slot: Slot) -> Slot:
    intent = context.intent
    for turn in member.turns if intent.configured else ():
        if turn.server and turn.server.id in intent.configured:
            slot = replace(slot, configured=turn.server.id)
    if member.handle in intent.released:
        # Whichever server the slot ends up with is announced again: the hook may have undone things by name.
        slot = replace(slot, configured=None)
    if not slot.leaving:
        return slot
    if not slot.hook_owed and REQUIRED.of(context.group) and _is_unannounced(context, member):
        raise Refused(f"{_required(context, member)} Nothing was changed.", code=Code.HOOKS_REQUIRED)
    # A hook that one run owes binds the runs that have no hooks too: the member may be draining this minute.
    announced = bool(slot.configured or (member.server and member.server.launched))
    owed = (slot.hook_owed and not intent.skip_hooks) or (intent.hold_removals and announced)
    return replace(slot, hook_owed=owed and intent.released.isdisjoint((member.handle, member.name)))


def _goes_without(context: Context) -> bool:
    intent = context.intent
    return not (intent.hold_added or intent.hold_removals or intent.skip_hooks)


def _is_unannounced(context: Context, member: Member) -> bool:
    """Whether a server that has run is to go in a run that knows nothing of hooks."""
    named = not context.intent.released.isdisjoint((member.handle, member.name))
    return bool(member.server and member.server.launched) and _goes_without(context) and not named


def _required(context: Context, member: Member) -> str:
    return (
        f"Group '{context.group.name}' requires its roles or hooks, and this run has none, so {member.name} stays. "
        "Run it with them, or add `skip_hooks: true` to go without."
    )
