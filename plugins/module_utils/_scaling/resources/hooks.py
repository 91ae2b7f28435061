# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The caller's hooks and roles: one more party to a server's arrival and departure.

The module cannot run them. It returns where one is due, and the caller names the server when it calls again.
"""

from __future__ import annotations

from dataclasses import replace

from ..._core.errors import Code, Refused
from ..model.application import (
    ADDED,
    HAD,
    HOOK_SECONDS,
    REMOVAL,
    VERSIONS,
    have_failed,
    installed,
    owes_roles,
    would_get_other_files,
)
from ..model.context import Context, Intent, Site
from ..model.group import Group, Setting, Slot, State
from ..model.observing import Reporter
from ..model.phases import Builder, Recorder, Updater
from ..model.plan import Items, Notice, On, Plan, Problem, Wait
from ..model.snapshot import Server
from ..model.traffic import Traffic, Witness
from ..model.update import Change, Route
from ..model.world import Member, World
from ..policy.holds import Act, held, is_out, is_shut_down
from ..policy.status import lacks_setup
from .applications import require_variables_on, require_variables_to_remove

REQUIRED: Setting[bool] = Setting("hooks_required", bool, False)
NEW_SECONDS = 24 * 3600


class Hooks(Recorder, Builder, Updater, Traffic, Witness, Reporter):
    settings = (REQUIRED, HAD)

    def note(self, context: Context) -> Group:
        group, intent = context.group, context.intent
        if group.state is State.DELETED:
            return group
        if intent.require_hooks is not None:
            group = REQUIRED.set(group, intent.require_hooks)
        had = set() if intent.skip_hooks and intent.require_hooks is False else set(HAD.of(group))
        if intent.skip_hooks or (intent.hold_added and ADDED not in had):  # these serve as they are
            running = (it for it in context.world.staying if it.server and it.server.launched)
            group = group.with_slots(
                replace(
                    it.slot, configured=it.slot.configured if it.trial else None, was_configured=it.handle, broken=None
                )
                for it in running
                if it.slot and not it.slot.has_set_up(it.handle)
            )
        gone = (it for it in group.slots if it.released and it.released not in context.world.owned)
        group = group.with_slots(replace(it, released=None, released_at=0) for it in gone)
        return HAD.set(group, tuple(sorted(had | _present(intent))))

    def note_left(self, context: Context, left: Plan) -> Group:
        due = (context.world.members[number] for number, wait in left.hooks if wait.on is On.REMOVAL_HOOK)
        told = (
            _released(context, it.slot, it.handle)
            for it in due
            if it.slot and it.server and context.intent.hold_removals and not context.memory.problems
        )
        return context.group.with_slots(told)

    def note_reports(self, context: Context, slot: Slot) -> Slot:
        member = context.world.members.get(slot.number)
        return _with_reports(context, member, slot) if member else slot

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        members = context.world.members
        return [_with_hooks(context, members[it.number], it) if it.number in members else it for it in slots]

    def check(self, context: Context, site: Site) -> Items:
        if _lacks(context, ADDED):
            yield Problem(_not_built(context, site.member), Code.HOOKS_REQUIRED, refuses=True)

    def check_update(self, context: Context, site: Site, change: Change) -> Items:
        if site.route is Route.CONFIGURE and not _can_configure(context):
            yield Problem(_not_configured(context, site.member), Code.HOOKS_REQUIRED, refuses=True)

    def configure(self, context: Context, site: Site, server: Server) -> Items:
        slot, due = site.member.slot, context.intent.hold_added and not _lacks(context, ADDED)
        if site.trial and leaves_unconfigured(context, site):
            yield Problem(_not_built(context, site.member), Code.HOOKS_REQUIRED, refuses=True)
        owed = owes_roles(context.world, site.member, server)
        unreported = slot and slot.configured != server.id and not _would_be_spoilt(context, site.member, server)
        unreported = unreported and not _serves_a_lost_application(context, site, server)
        if due and slot and server.runs and (owed or unreported or slot.released == server.id):
            if have_failed(context, site.member, server) and (why := _dead_end(context, site.member, server)):
                yield Problem(why, Code.HOOK_FAILED)
            elif not _may_be_in_its_hook(context, site.member, server):
                yield from require_variables_on(context, site.member, server)
                yield Wait(On.ADDED_HOOK, server.id)
        elif owed and not due and site.member.update and context.intent.roll and not context.intent.skip_hooks:
            yield from (
                () if server.unconfirmed else [Problem(_not_configured(context, site.member), Code.HOOKS_REQUIRED)]
            )

    def lacks_setup(self, context: Context, member: Member, server: Server) -> str | None:
        if member.slot and member.slot.released == server.id:
            return "its removal hook has been started"
        unset = member.slot and not member.slot.has_set_up(server.id) and not context.intent.skip_hooks
        if not (unset and ADDED in HAD.of(context.group)):
            return "its roles have not ended" if _is_half_configured(context, member, server) else None
        return "its roles failed" if member.slot and member.slot.broken == server.id else "its roles have not run"

    def withdraw(self, context: Context, site: Site) -> Items:
        member, intent = site.member, context.intent
        if is_out(context.world, member):
            # Its server stays, and a removal hook may wipe it or take it out of a cluster.
            if REMOVAL in HAD.of(context.group) and member.server and member.server.runs:
                yield Notice(
                    f"The removal roles and hook do not run for a member of group '{context.group.name}' that is on "
                    "standby or is stopped. If they are what takes its traffic away, do that yourself."
                )
            return
        if member.stays and _is_forbidden(context, member, replaced=True):
            yield Problem(_required(context, member), Code.HOOKS_REQUIRED, refuses=True)
        owed = member.slot is not None and not member.stays and member.slot.hook_owed
        due = (owed or (member.stays and intent.hold_removals)) and member.handle not in intent.released
        if due and not is_shut_down(member):
            if intent.hold_removals:
                yield from require_variables_to_remove(context, member)
            yield Wait(On.REMOVAL_HOOK, member.handle)

    def owed(self, world: World) -> dict[str, list[str]]:
        members = world.staying if ADDED in HAD.of(world.group) else ()
        waiting = (
            it
            for it in members
            if it.slot and it.server and (it.slot.configured != it.server.id or owes_roles(world, it, it.server))
        )
        return {"waits to be configured": [it.name for it in waiting]}


def leaves_unconfigured(context: Context, site: Site) -> bool:
    """Whether the server still needs roles or a hook, and this run does not have them."""
    if site.route is Route.ACTION and site.member.slot:  # it keeps its server, and the action sees to its own roles
        return _lacks(context, ADDED) and not site.member.slot.has_set_up(site.member.handle)
    server = None if site.planned else site.turn.server
    return _lacks(context, ADDED) and (server is None or bool(lacks_setup(context, site.member, server)))


def _would_be_spoilt(context: Context, member: Member, server: Server) -> bool:
    """Whether it is whole, and this run has other files. After a surge that failed, those may be what has failed."""
    whole = member.slot is not None and member.slot.has_set_up(server.id)
    return whole and would_get_other_files(context.world, member, server, context.intent.fingerprint)


def _can_configure(context: Context) -> bool:
    """`skip_hooks` is no consent here: the roles are all that there is to the change."""
    return context.intent.hold_added and not _lacks(
        replace(context, intent=replace(context.intent, skip_hooks=False)), ADDED
    )


def _not_configured(context: Context, member: Member) -> str:
    what = "be configured" if context.intent.action else f"get version {context.group.source.version}"
    return (
        f"{member.name} cannot {what}: that takes the roles or the hook of group "
        f"'{context.group.name}', which this run lacks. Run it with them."
    )


def _dead_end(context: Context, member: Member, server: Server) -> str | None:
    """For roles that have failed where no rollback can help, since the server has an earlier version already."""
    world, own = context.world, context.world.recipe_of(server)
    earlier = server.id in context.intent.failed and not world.has_current_recipe(server)
    other_files = own is not None and own.spec.roles not in ("", context.intent.fingerprint)
    if own is None or not (earlier or (context.group.returning and other_files)):
        return None
    said = f"The roles failed on {member.name} with version {own.version}, the earlier one."
    if other_files:
        return f"{said} This run has other files than that, and the group keeps none: deploy the earlier files."
    return f"{said} Mend the cause and run again."


def _serves_a_lost_application(context: Context, site: Site, server: Server) -> bool:
    """Its roles would give it another, and only a rollout may do that to a member that serves."""
    own, member = context.world.recipe_of(server), site.member
    lost = bool(VERSIONS.of(context.group)) and not (own and own.version)
    return lost and not member.update and not lacks_setup(context, member, server)


def _is_half_configured(context: Context, member: Member, server: Server) -> bool:
    entry = installed(member, server)
    if entry is None or entry.excused or context.intent.skip_hooks:
        return False
    return owes_roles(context.world, member, server)


def _has_never_served(context: Context, slot: Slot, server: Server) -> bool:
    """One that has stood for long without its roles may have been put to use all the same."""
    is_new = context.memory.now < server.created + NEW_SECONDS
    return is_new and not slot.has_set_up(server.id) and slot.released != server.id


def _released(context: Context, slot: Slot, handle: str) -> Slot:
    return slot if slot.released == handle else replace(slot, released=handle, released_at=int(context.memory.now))


def _may_be_in_its_hook(context: Context, member: Member, server: Server) -> bool:
    """Another play may be running it this minute, to go on with a change that this run leaves alone."""
    slot, update = member.slot, member.update
    begun = slot and slot.released == server.id and context.memory.now < slot.released_at + HOOK_SECONDS
    # An action runs no such hook, and a resize begins only after it.
    waits = update and not (update.action or context.world.resize_has_begun(server, update))
    return bool(
        begun
        and not context.intent.roll
        and (member.replacement or waits)
        and not held(context.world, member, Act.REPLACE)
    )


def _is_as_before(context: Context, member: Member, slot: Slot) -> bool:
    """Whether a removal hook no longer speaks against the slot. With no roles to run again, its check has to tell."""
    if member.server is None or member.server.id != slot.released:
        return False
    if context.intent.skip_hooks or not slot.stays:
        return slot.stays
    can_tell = ADDED not in HAD.of(context.group) and (context.group.check.probes or context.group.check.by_pool)
    return can_tell and not _may_be_in_its_hook(context, member, member.server)


def _not_built(context: Context, member: Member) -> str:
    what = "stays, because its successor" if member.server else "gets no server, because that"
    return (
        f"{member.name} {what} could not serve: group '{context.group.name}' has roles or a hook for new members that "
        "this run lacks. Run it with them, or add `skip_hooks: true` to go without."
    )


def _with_reports(context: Context, member: Member, slot: Slot) -> Slot:
    intent = context.intent
    for turn in member.turns if intent.configured else ():
        if turn.server and turn.server.id in intent.configured:
            # In a surge, the other server stays as fit to serve as it was.
            others = [it.server.id for it in member.turns if it.server and it is not turn]
            other = next((it for it in others if slot.has_set_up(it)), None)
            slot = replace(slot, configured=turn.server.id, was_configured=other)
            slot = replace(slot, released=None) if slot.released == turn.server.id else slot
            slot = slot if slot.warm else replace(slot, warmed=None)
            slot = slot if slot.broken in others else replace(slot, broken=None)
    for turn in member.turns if intent.broken else ():
        if turn.server and turn.server.id in intent.broken and _has_never_served(context, slot, turn.server):
            slot = replace(slot, broken=turn.server.id)
    return slot


def _with_hooks(context: Context, member: Member, slot: Slot) -> Slot:
    intent = context.intent
    slot = _with_reports(context, member, slot)  # one that is called back has lost them
    if member.handle in intent.released:
        # Whichever server the slot ends up with is announced again: the hook may have undone things by name.
        slot = _released(context, slot.configuring(None), member.handle)
    elif slot.released and _is_as_before(context, member, slot):
        slot = replace(slot, released=None, released_at=0)
    if slot.stays or slot.warm:  # nothing has announced a warm server, and no role can run on one that is stopped
        return slot
    if (intent.hold_removals or not slot.hook_owed) and _is_forbidden(context, member, replaced=False):
        raise Refused(_required(context, member), code=Code.HOOKS_REQUIRED, unchanged=True)
    # A hook that one run owes binds the runs that have no hooks too: the member may be draining this minute.
    announced = bool(slot.configured or (member.server and member.server.launched))
    owed = (slot.hook_owed and not intent.skip_hooks) or (
        intent.hold_removals and announced and not is_shut_down(member)
    )
    return replace(slot, hook_owed=owed and intent.released.isdisjoint((member.handle, member.name)))


def _present(intent: Intent) -> set[str]:
    """What this run has, in the words of `HAD`."""
    held = {word for word, hold in ((ADDED, intent.hold_added), (REMOVAL, intent.hold_removals)) if hold}
    return held | {f"{word} roles" for word in held & intent.roles}


def _lacks(context: Context, word: str) -> bool:
    """Whether the group has had something for that occasion that this run has not. A file is no stand-in for roles."""
    missing = set(HAD.of(context.group)) - _present(context.intent)
    return not context.intent.skip_hooks and not missing.isdisjoint((word, f"{word} roles"))


def _is_unannounced(context: Context, member: Member) -> bool:
    """Whether a server that has run is to go, and the caller has not named it. A shutdown comes after the hook."""
    named = not context.intent.released.isdisjoint((member.handle, member.name))
    return bool(member.server and member.server.launched) and not named and not is_shut_down(member)


def _is_forbidden(context: Context, member: Member, *, replaced: bool) -> bool:
    if context.intent.skip_hooks or not _is_unannounced(context, member):
        return False
    has_none = REQUIRED.of(context.group) and not _present(context.intent)
    return has_none or _lacks(context, REMOVAL) or (replaced and _lacks(context, ADDED))


def _required(context: Context, member: Member) -> str:
    return (
        f"Group '{context.group.name}' requires its roles and hooks, and this run lacks some or all of them, so "
        f"{member.name} stays. Run it with them, or add `skip_hooks: true` to go without."
    )
