# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping track of which variables each server's roles were given, and whether they ended (promise 13).

The record says what a caller is handed before the caller gets it. A report confirms that, and nothing else.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._cloud.keyring import Locked
from ..._core.errors import Code
from ..model import variables
from ..model.application import (
    VERSIONS,
    as_known,
    giver,
    has_other_files,
    has_roles,
    have_failed,
    installed,
    ticket,
    wanted_on,
    with_installed,
    would_get_other_files,
)
from ..model.context import Context, Site
from ..model.group import Group, Installed, Slot
from ..model.observing import Reporter
from ..model.phases import Builder, Keeper, Recorder, Updater
from ..model.plan import Items, Notice, On, Plan, Problem
from ..model.settings import Heal
from ..model.snapshot import Server
from ..model.spec import Recipe, application_in
from ..model.update import ROLES, Change, Route
from ..model.userdata import Unsealed
from ..model.world import Dispensable, Member, World
from ..policy.status import was_sick

_RUNS_REMEMBERED = 4
_WITHOUT = "To go without the removal roles, run without them and with `skip_hooks: true`."


class Applications(Dispensable, Recorder, Builder, Keeper, Updater, Reporter):
    settings = (VERSIONS,)

    def concerns(self, world: World) -> bool:
        return bool(VERSIONS.of(world.group))

    def note(self, context: Context) -> Group:
        """Those that serve without their roles by consent run no version. `Hooks` is asked after this."""
        group, intent = context.group, context.intent
        if not (VERSIONS.of(group) and (intent.skip_hooks or (intent.hold_added and not has_roles(group)))):
            return group
        excused = []
        for member in context.world.staying:
            if member.slot and (server := member.server) and server.launched:
                known = as_known(member, server)
                if known.application != application_in(wanted_on(context.world, member, server)):
                    excused.append(with_installed(member.slot, replace(known, excused=True)))
        return group.with_slots(excused)

    def note_reports(self, context: Context, slot: Slot) -> Slot:
        return _with_reports(context, slot)

    def note_left(self, context: Context, left: Plan) -> Group:
        world, run, told = context.world, ticket(context.intent), []
        for number, wait in left.hooks if VERSIONS.of(world.group) else ():
            member, server = world.members[number], world.owned.get(wait.ref)
            if wait.on is On.ADDED_HOOK and member.slot and isinstance(server, Server):
                known, wanted = as_known(member, server), application_in(wanted_on(world, member, server))
                others = [it for it in known.handed.items() if it[0] != run][1 - _RUNS_REMEMBERED :]
                changes = would_get_other_files(world, member, server, context.intent.fingerprint)
                still = wanted if known.application == wanted and not changes else None
                now = 0 if have_failed(context, member, server) else int(context.memory.now)
                entry = replace(known, application=still, handed=dict([*others, (run, wanted)]), handed_at=now)
                told.append(with_installed(member.slot, entry))
        return world.group.with_slots(told)

    def note_saved(self, context: Context) -> Group:
        world = context.world
        members = world.members.values() if VERSIONS.of(world.group) else ()
        return world.group.with_slots(
            replace(it.slot, installed=_worth_keeping(world, it)) for it in members if it.slot
        )

    def check(self, context: Context, site: Site) -> Items:
        if context.intent.hold_added and not site.rehearsal:
            yield from require_variables(context, site.recipe)

    def check_update(self, context: Context, site: Site, change: Change) -> Items:
        if site.route in (Route.CONFIGURE, Route.RESIZE) and context.intent.hold_added:
            yield from require_variables(context, site.recipe)

    def check_other_roles(self, context: Context, site: Site, server: Server) -> Items:
        return require_variables_on(context, site.member, server)

    def spares_from_healing(self, world: World, member: Member, heal: Heal) -> str | None:
        """Other variables or roles mend what these have done, and keep the disk that healing would destroy."""
        update, runs = member.update, member.server and member.server.runs
        tried = runs and update and update.route is Route.CONFIGURE and update.begun and not was_sick(member)
        return "unwell since its roles ran for a new version, which a deploy or an undo mends" if tried else None

    def drift(self, world: World, member: Member, server: Server) -> Iterator[str]:
        yield from [ROLES] * has_other_files(world, member, server)


def require_variables_on(context: Context, member: Member, server: Server) -> Items:
    """Before a hook is handed out for the server. The result takes them from the answer to the question."""
    return require_variables(context, giver(context.group, wanted_on(context.world, member, server)))


def require_variables_to_remove(context: Context, member: Member) -> Items:
    """Those that are lost for good would keep the server for ever, so the ones that were deployed since stand in."""
    group, server = context.group, member.server
    recipe = giver(group, wanted_on(context.world, member, server) if server else "")
    if (sealed := recipe.spec.variables) and sealed != group.spec.variables:
        found = yield from context.ask(Unsealed(sealed))
        if isinstance(found, Locked) and found.lost:
            yield Notice(
                f"The variables of version {recipe.version} of group '{group.name}' cannot be decrypted, so its "
                f"removal roles get those of version {group.source.version}."
            )
            recipe = group.recipe
    yield from require_variables(context, recipe, or_else=_WITHOUT)


def require_variables(context: Context, recipe: Recipe, *, or_else: str = "") -> Items:
    if recipe.spec.variables is None:
        return
    found = yield from context.ask(Unsealed(recipe.spec.variables))
    if isinstance(found, Locked):
        yield variables.locked_out(context.group, recipe, found, or_else=or_else)
    elif problem := variables.unusable(context.group, recipe, found.secret):
        yield problem
    elif not context.intent.key:
        yield Problem(
            f"Version {recipe.version} of group '{context.group.name}' has variables for its roles, and this run has "
            "no `lifecycle.key` to get them with. Use the collection's roles or playbooks.",
            Code.HOOKS_REQUIRED,
            refuses=True,
        )


def _with_reports(context: Context, slot: Slot) -> Slot:
    """The roles that ended last count, even if another run has given the server a later version meanwhile."""
    intent = context.intent
    for entry in slot.installed:
        if entry.server_id in intent.configured and (ended := entry.handed.get(ticket(intent))) is not None:
            others = {key: it for key, it in entry.handed.items() if it != ended}
            slot = with_installed(slot, Installed(entry.server_id, ended, intent.fingerprint, others))
        elif entry.server_id in intent.broken | intent.failed and ticket(intent) in entry.handed:
            slot = with_installed(slot, replace(entry, handed_at=0))
    return slot


def _worth_keeping(world: World, member: Member) -> tuple[Installed, ...]:
    """An update may change the mark, so the entry has to be there before."""
    servers = sorted((it for turn in member.turns for it in turn.servers), key=lambda it: it.id)
    kept = []
    for server in servers:
        entry = installed(member, server)
        if member.update and server is member.server and has_roles(world.group):
            kept.append(as_known(member, server))
        elif entry and not _is_as_marked(world, member, server, entry):
            kept.append(entry)
    return tuple(kept)


def _is_as_marked(world: World, member: Member, server: Server, entry: Installed) -> bool:
    whole = entry.application == application_in(wanted_on(world, member, server))
    set_up = member.slot is not None and member.slot.has_set_up(server.id)
    return whole and set_up and not entry.handed and not has_other_files(world, member, server)
