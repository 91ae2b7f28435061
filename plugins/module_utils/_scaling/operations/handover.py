# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `state: adopted` and `state: detached` ask for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count

from ..._cloud import compute, lookup
from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from ..._core.errors import InvalidInput, Refused
from .. import store
from ..model import handover
from ..model.group import MOST_MEMBERS, Group, Slot
from ..model.handover import ADOPTED, DEPARTING, Adopted, Handed
from ..model.snapshot import Server
from ..model.spec import LaunchSpec, Recipe
from ..model.update import differences
from ..model.world import Member, World
from ..options.adopting import Adopter, Describer, Newcomer
from ..options.resolving import Resolver
from ..policy import advice
from ..policy.holds import Act
from ..resources.registry import KINDS
from . import members


class Adoption:
    def __init__(self, resolver: Resolver, wanted: Sequence[str], warn: Callable[[str], None]) -> None:
        self._resolver = resolver
        self._warn = warn
        self.server_ids = tuple(dict.fromkeys(self._id_of(it) for it in wanted))

    def newcomers(self, world: World, warn: Callable[[str], None] | None = None) -> list[Newcomer]:
        """The servers that are not yet the group's."""
        servers = []
        for key in (it for it in self.server_ids if it not in world.owned):
            server = world.snapshot.find(Server, key)
            if server is None:
                raise InvalidInput(f"Server {key} is gone, so it cannot be adopted.")
            servers.append(server)
        return [Newcomer(it, world, self._resolver, warn or self._warn, servers) for it in servers]

    def decide(self, world: World, protected: bool | None) -> Group:
        group, newcomers = world.group, self.newcomers(world)
        slots = {it.server.id: it.slot for it in world.staying if it.server and it.slot}
        if leaving := [world.owned[it] for it in self.server_ids if it in world.owned and it not in slots]:
            raise Refused(
                f"{leaving[0].name} belongs to group '{group.name}', but is on its way out or on trial. "
                "Run again once that has ended."
            )
        if protected is not None:
            group = group.with_slots(replace(slots[it], protected=protected) for it in self.server_ids if it in slots)
        if not newcomers:
            return group
        for newcomer in newcomers:
            self._check_free(newcomer)
        group = _with_room(group, newcomers)
        for newcomer, number in zip(newcomers, _numbers(world, newcomers), strict=True):
            group = _take_in(newcomer, group, Slot(number, protected=protected is not False))
        return group

    def _id_of(self, wanted: str) -> str:
        cloud, key = self._resolver.cloud, wanted.lower()
        if lookup.is_uuid(key) and any(it["id"] == key for it in self._listed):
            return key
        if lookup.is_uuid(key) and (found := compute.server(cloud, key)) and found["tenant_id"] != cloud.project_id:
            raise Refused(
                f"Server {key} belongs to another project, and a group holds only servers of its own. "
                "Log in to that project, and make the group there."
            )
        return str(lookup.pick("server", wanted, self._listed)["id"])

    @cached_property
    def _listed(self) -> list[Json]:
        return self._resolver.cloud.compute.list("/servers", "servers")

    def _check_free(self, newcomer: Newcomer) -> None:
        server, group = newcomer.server, newcomer.world.group
        if server.id in handover.departing(group):
            raise newcomer.refusal("its detachment is unfinished. Run that task again first.")
        if (holder := self.holders.get(server.id)) and holder != group.name:
            raise newcomer.refusal(
                f"it is a member of group '{holder}'. Take it out of that with scaling_group_member and "
                "`state: detached`."
            )
        if server.mark:
            raise newcomer.refusal(
                f"it carries the mark of group '{server.mark.group}'. If it is a member, take it out with "
                "scaling_group_member and `state: detached`. If not, remove the key `flotilla` from its metadata."
            )

    @cached_property
    def holders(self) -> dict[str, str]:
        """By id: the group that has it. Its mark may be stripped, or yet to be written."""
        found: dict[str, str] = {}
        for record in store.all_records(self._resolver.cloud):
            with suppress(Refused):  # the marks have to speak for a record that cannot be read
                group, notes = store.unpack_group(record, KINDS)
                found |= dict.fromkeys((*notes.held, *handover.arriving(group)), group.name)
        return found


def names(given: Iterable[str | None]) -> list[str]:
    """Ansible splits "a, b" at the comma and keeps the space. A survey gives one name on each line."""
    return [line.strip() for it in given for line in (it or "").splitlines() if line.strip()]


def recipe_of(newcomer: Newcomer, spec: LaunchSpec) -> LaunchSpec:
    """`spec`, with all that the server shows to be otherwise."""
    for kind in KINDS.of(Describer):
        spec = kind.describe(newcomer, spec)
    return spec


def with_settings_of(newcomers: Sequence[Newcomer], group: Group) -> Group:
    for kind in KINDS.of(Describer):
        group = kind.propose(newcomers, group)
    return group


def with_recipe_of(newcomers: Sequence[Newcomer], group: Group) -> Group:
    """One that makes more of these servers. Where they differ, the most common and then the newest counts."""
    newest_first = sorted(newcomers, key=lambda it: -it.server.created)
    specs = [recipe_of(it, LaunchSpec("", "", ())) for it in newest_first]
    alike = Counter(it.server_digest for it in specs)
    group = replace(group, spec=max(specs, key=lambda it: alike[it.server_digest]))
    for kind in KINDS.of(Describer):
        group = kind.propose_recipe(newcomers, group)
    return group


def detach(
    cloud: Cloud, world: World, wanted: Sequence[str], warn: Callable[[str], None], *, standby: bool | None
) -> Group:
    group, chosen = world.group, list({it.number: it for it in _named(cloud, world, wanted, warn)}.values())
    if standby is False:
        world = world.with_group(group.with_slots(replace(it.slot, standby=False) for it in chosen if it.slot))
    for member in chosen:
        _check_detachable(world, world.members[member.number])
    group = members.smaller(world, chosen, "Detaching", "Lower that first.")
    going = [it for member in chosen for kind in KINDS.of(Adopter) for it in kind.hand_over(world, member)]
    numbers = {member.number for member in chosen}
    group = replace(group, slots=tuple(it for it in group.slots if it.number not in numbers))
    group = ADOPTED.set(group, tuple(it for it in ADOPTED.of(group) if it.slot not in numbers))
    return DEPARTING.set(group, (*DEPARTING.of(group), *(Handed(it.id, str(it.mark)) for it in going)))


def _with_room(group: Group, newcomers: Sequence[Newcomer]) -> Group:
    size, most = len(group.counted) + len(newcomers), MOST_MEMBERS if group.max_size is None else group.max_size
    names = ", ".join(it.title for it in newcomers[:10])
    if size > most:
        raise Refused(
            f"Adopting {names} would give group '{group.name}' {size} members, but its `max_size` allows {most}. "
            "Raise that, or remove members first.",
            unchanged=True,
        )
    if group.stopped:
        raise Refused(f"Group '{group.name}' is stopped, and would stop {names}. Give it `power: running` first.")
    return replace(group, desired_capacity=group.clamp(size))


def _numbers(world: World, newcomers: Sequence[Newcomer]) -> list[int]:
    """Slots that hold nothing. A slot is kept for the server that is named as its member, so no two share a name."""
    taken = {*world.members, *(mark.slot for mark in handover.departing(world.group).values())}
    given: dict[str, int] = {}
    for newcomer in newcomers:
        named = re.fullmatch(rf"{world.group.name}-([1-9][0-9]{{0,3}})", newcomer.server.name)
        due = (kind.slot_for(newcomer) for kind in KINDS.of(Describer))
        number = next(filter(None, due), int(named[1]) if named else None)
        if number and number not in taken:
            given[newcomer.server.id] = number
            taken.add(number)
    params = {"name": f"^{world.group.name}-[0-9]+$"}
    in_use = {it["name"] for it in newcomers[0].resolver.cloud.compute.list("/servers", "servers", params=params)}
    free = (it for it in count(1) if it not in taken and world.group.member_name(it) not in in_use)
    return [given.get(it.server.id) or next(free) for it in newcomers]


def _take_in(newcomer: Newcomer, group: Group, slot: Slot) -> Group:
    # No role has run on it with the group's variables.
    server, spec = newcomer.server, recipe_of(newcomer, group.spec.bare if group.spec.variables else group.spec)
    recipe = group.recipe
    if spec.server_digest != group.spec.server_digest:
        newcomer.warn(
            f"{newcomer.title} differs from the recipe of group '{group.name}' in: "
            f"{', '.join(differences(group.spec, spec))}. So it is outdated, and a rollout changes or replaces it "
            "once it is not protected."
        )
        recipe = group.recipes.get(spec.digest) or Recipe(replace(spec, config_version=0), 0)
        vouched = any(it.version and it.spec.bare.digest == spec.bare.digest for it in group.recipes.values())
        group = group if vouched else handover.guessing(group, recipe)
        group = replace(group, former_recipes=(recipe, *(it for it in group.former_recipes if it != recipe)))
    # It serves already, so the roles and hooks for new members, which may restart things, are not for it.
    group = replace(group, slots=(*group.slots, replace(slot, served=True, configured=server.id)))
    group = ADOPTED.set(group, (*ADOPTED.of(group), Adopted(slot.number, server.id)))
    for kind in KINDS.of(Adopter):
        group = kind.claim(newcomer, group, slot.number, recipe)
    return group


def _named(cloud: Cloud, world: World, wanted: Sequence[str], warn: Callable[[str], None]) -> Iterator[Member]:
    by_key = world.by_any_name
    for key in wanted:
        if key in by_key:
            yield by_key[key]
        elif lookup.is_uuid(key) or any(it["name"] == key for it in cloud.compute.list("/servers", "servers")):
            warn(advice.skipped_server(world, key))
        elif not re.fullmatch(rf"{world.group.name}-[1-9][0-9]*", key):
            raise InvalidInput(advice.no_such_member(world, key))


def _check_detachable(world: World, member: Member) -> None:
    if member.server is None:
        raise Refused(f"{member.name} has no server to detach. Remove it with `state: absent`.")
    members.require_free(world, member, Act.DETACH)
    if member.update or member.replacement or sum(len(turn.servers) for turn in member.turns) > 1:
        raise Refused(f"{member.name} is in the middle of a change. Run the task that began it again first.")
