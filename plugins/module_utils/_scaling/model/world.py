# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A group and a snapshot, joined: which resource belongs to which slot, and which server is the member."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

from ..._core.frozen import frozen
from . import handover, ownership
from .group import Group, Replacement, Setting, Slot
from .kinds import Kind, Kinds
from .marks import Mark
from .snapshot import Effect, Notes, R, Resource, Server, Snapshot
from .spec import Recipe
from .update import Route, Update, has_flavor

T = TypeVar("T")
View = dict[str, Any]

MAX_AGE: Setting[int | None] = Setting("max_age", int | None, None)


@frozen
class Turn:
    """One server of a slot, with what belongs to that server alone. A slot has one turn, and two during a surge."""

    number: int = 0
    resources: Sequence[Resource] = ()
    servers: Sequence[Server] = ()
    """The best claim first. More than one means that a create was sent twice."""
    server: Server | None = None
    """The first of them, unless it is being deleted."""

    def all(self, kind: type[R]) -> list[R]:
        return [it for it in self.resources if isinstance(it, kind)]


@frozen
class Member:
    """A slot, with everything that it holds."""

    number: int
    name: str
    slot: Slot | None
    """None if the record does not list the slot: what it holds is surplus, or retained."""
    resources: Sequence[Resource]
    serving: Turn
    trial: Turn | None = None
    """A new server beside the serving one, until it takes over or is dropped."""
    stale: tuple[Turn, ...] = ()

    @cached_property
    def server(self) -> Server | None:
        return self.serving.server

    @cached_property
    def stays(self) -> bool:
        return self.slot is not None and self.slot.stays

    @property
    def is_warm(self) -> bool:
        """Then it is no member as users know them, and is not among the `staying`."""
        return self.slot is not None and self.slot.warm

    @property
    def replacement(self) -> Replacement | None:
        """The decision to replace the server that it has."""
        found = self.slot and self.slot.replacement
        return found if found and self.server and found.server_id == self.server.id else None

    @property
    def succession(self) -> Replacement | None:
        """The replacement whose old server is gone, and whose new one has yet to prove itself."""
        return self.slot.replacement if self.slot and not self.replacement else None

    @property
    def update(self) -> Update | None:
        """The decision to change the server that it has."""
        found = self.slot and self.slot.update
        return found if found and self.server and found.server_id == self.server.id else None

    @property
    def turns(self) -> tuple[Turn, ...]:
        return (self.serving, *self.stale, *((self.trial,) if self.trial else ()))

    @property
    def handle(self) -> str:
        """What the caller names to say that the member's removal hook has run."""
        return self.server.id if self.server else self.name

    def all(self, kind: type[R]) -> list[R]:
        return [it for it in self.resources if isinstance(it, kind)]


@frozen
class World:
    group: Group
    snapshot: Snapshot
    kinds: Kinds
    memo: dict[Any, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def with_group(self, group: Group) -> World:
        return self if group == self.group else World(group, self.snapshot, self.kinds)

    def with_snapshot(self, snapshot: Snapshot) -> World:
        return World(self.group, snapshot, self.kinds)

    def noting(self, **changes: Any) -> World:
        """With notes that only write down what this world takes for the group's, so nothing is worked out anew."""
        world = self.with_snapshot(self.snapshot.noting(**changes))
        vars(world).update({name: vars(self)[name] for name in ("owned", "members", "staying") if name in vars(self)})
        return world

    def mark(self, role: str, slot: int = 0, **details: Any) -> Mark:
        return Mark(self.group.name, self.group.uid, role, slot, **details)

    @cached_property
    def at_work(self) -> Kinds:
        """The kinds that have a part in this group's slots. With many slots, asking the others would show."""
        return Kinds(*(it for it in self.kinds.of(Kind) if not isinstance(it, Dispensable) or it.concerns(self)))

    @cached_property
    def owned(self) -> Mapping[str, Resource]:
        """The group's resources by id, each with the mark that it should carry."""
        owned = ownership.claim(self.group, self.snapshot)
        for kind in self.kinds.of(Owner):
            owned |= {it.id: it for it in kind.recognise(self.group, self.snapshot, owned)}
        return owned

    def own(self, kind: type[R]) -> list[R]:
        return [it for it in self.owned.values() if isinstance(it, kind)]

    @property
    def copies(self) -> list[Resource]:
        """What carries the group's mark and is not the group's."""
        marked = (it for it in self.snapshot.resources.values() if it.mark and it.mark.uid == self.group.uid)
        departing = handover.departing(self.group)
        return [it for it in marked if it.id not in self.owned and it.id not in departing]

    def plugged_into(self, resource_id: str, kind: type[R]) -> set[str]:
        """The ids of all that links to a resource, whoever owns it."""
        return {it.id for it in self._linking.get(resource_id, ()) if isinstance(it, kind)}

    @cached_property
    def _linking(self) -> Mapping[str, list[Resource]]:
        found: dict[str, list[Resource]] = {}
        for resource in self.snapshot.resources.values():
            for key in resource.links:
                found.setdefault(key, []).append(resource)
        return found

    def marked_as(self, resource: Resource) -> Mark | None:
        """The mark that it carries in the cloud."""
        return self.snapshot.resources[resource.id].mark

    def remembered(self) -> World:
        """With all that is now taken for the group's in the notes, so that no later change can unsettle it."""
        held = {key: it.mark for key, it in self.owned.items() if it.mark}
        return self.noting(held=held)

    @cached_property
    def members(self) -> Mapping[int, Member]:
        """By slot number, in order: the slots of the record, and any other that still holds something."""
        held: dict[int, list[Resource]] = defaultdict(list)
        for resource in self.owned.values():
            if resource.mark and resource.mark.slot:
                held[resource.mark.slot].append(resource)
        slots = {slot.number: slot for slot in self.group.slots}
        return {n: self._member(n, slots.get(n), held.get(n, [])) for n in sorted({*slots, *held})}

    @cached_property
    def staying(self) -> list[Member]:
        return [member for member in self.members.values() if member.stays and not member.is_warm]

    @cached_property
    def by_any_name(self) -> Mapping[str, Member]:
        """By a member's name, its server's id, or the name that an adopted server still has if no other has it too."""
        names = Counter(it.server.name for it in self.staying if it.server)
        found = {it.server.name: it for it in self.staying if it.server and names[it.server.name] == 1}
        return found | {key: member for member in self.staying for key in (member.name, member.handle)}

    def resize_has_begun(self, server: Server, update: Update) -> bool:
        """Whether Nova has been asked for the update's resize."""
        wanted = self.group.recipes.get(update.to)
        return update.route is Route.RESIZE and (server.resizing or bool(wanted and has_flavor(server, wanted.spec)))

    def around(self, member: Member, *effects: Effect) -> World:
        """What effects would make of one member, without the cost of the whole group."""
        seen = (*member.resources, *self._shared, *(it for turn in member.turns for it in self._on(turn)))
        held = {it.id: it.mark for it in member.resources if it.mark}
        snapshot = Snapshot({it.id: it for it in seen}, Notes(held, complete=True)).after(*effects)
        return World(replace(self.group, slots=(member.slot,) if member.slot else ()), snapshot, self.kinds)

    def _on(self, turn: Turn) -> Iterable[Resource]:
        return (it for resource in turn.resources for it in self._linking.get(resource.id, ()))

    @cached_property
    def _shared(self) -> list[Resource]:
        return [it for it in self.snapshot.resources.values() if it.serves_all]

    def recipe_of(self, server: Server) -> Recipe | None:
        """None if the group no longer has it."""
        return self.group.recipes.get(server.mark.key if server.mark else "")

    def version_of(self, server: Server) -> int | None:
        if self.has_current_recipe(server):
            return self.group.source.version
        return (server.mark.version or None) if server.mark else None

    def runs_stable(self, server: Server) -> bool:
        """Whether it runs the stable version while a canary is held."""
        return self.group.held and self.recipe_of(server) == self.group.stable

    def has_current_recipe(self, server: Server) -> bool:
        recipe = self.recipe_of(server)
        return recipe is not None and recipe.spec.server_digest == self.group.spec.server_digest

    def outdated(self, server: Server) -> bool:
        return not self.has_current_recipe(server) or bool(self.misplaced(server))

    def misplaced(self, server: Server) -> str | None:
        """Why the group's settings call for another server, whatever its recipe."""
        zones = self.group.availability_zones
        if zones and server.host_id and server.zone and server.zone not in zones:
            return "its zone is no longer listed"
        reasons = (kind.misplaced(self, server) for kind in self.kinds.of(Owner))
        return next(filter(None, reasons), "it is older than `max_age`" if self.is_too_old(server) else None)

    def is_too_old(self, server: Server) -> bool:
        most = MAX_AGE.of(self.group)
        return most is not None and 0 < server.created < self.snapshot.notes.as_of - most

    def was_retained(self, resource: Resource) -> bool:
        return resource.id in self.snapshot.notes.retained

    def _member(self, number: int, slot: Slot | None, resources: list[Resource]) -> Member:
        by_turn: dict[int, list[Resource]] = {}
        for resource in resources:
            if resource.per_turn and resource.mark:
                by_turn.setdefault(resource.mark.turn, []).append(resource)
        turns = [_turn(turn, by_turn[turn]) for turn in sorted(by_turn)]
        member = Member(number, self.group.member_name(number), slot, resources, turns[0] if turns else Turn())
        if len(turns) == 1 and not any(it.rehearsal for it in turns[0].servers):
            return member
        fit = [turn for turn in turns if not any(it.rehearsal for it in turn.servers)]
        fit = [turn for turn in fit if turn.server] or fit
        chosen = (kind.serving_turn(self, member, fit) for kind in self.kinds.of(Owner))
        serving = next(filter(None, chosen), fit[0] if fit else Turn(max(min(by_turn, default=0) - 1, 0)))
        trial = turns[-1] if turns and turns[-1].number > serving.number else None
        stale = tuple(turn for turn in turns if turn is not serving and turn is not trial)
        return replace(member, serving=serving, trial=trial, stale=stale)


def _turn(number: int, resources: list[Resource]) -> Turn:
    servers = [it for it in resources if isinstance(it, Server)]
    if len(servers) > 1:
        plugged = {key for it in resources for key in it.links}
        servers.sort(key=lambda it: (it.going, it.launched is None, it.id not in plugged, it.created))
    return Turn(number, resources, servers, servers[0] if servers and not servers[0].going else None)


def per_world(work_out: Callable[[World], T]) -> Callable[[World], T]:
    """For what every slot asks of the same world: it is worked out once."""

    @wraps(work_out)
    def remembering(world: World) -> T:
        if work_out not in world.memo:
            world.memo[work_out] = work_out(world)
        found: T = world.memo[work_out]
        return found

    return remembering


class Owner(Kind):
    """Tells what is the group's, and where it belongs."""

    def recognise(self, group: Group, snapshot: Snapshot, owned: Mapping[str, Resource]) -> Iterable[Resource]:
        """What has no mark and is not recorded, but is plainly the group's. Each with the mark that it should have."""
        return ()

    def given_away(self, world: World, member: Member) -> Iterable[Resource]:
        """What a person has taken out of the group, by clearing its mark."""
        return ()

    def serving_turn(self, world: World, member: Member, turns: Sequence[Turn]) -> Turn | None:
        """For a slot with several turns, or with none: the one that serves, if this kind can tell."""
        return None

    def retained(self, world: World, member: Member) -> Iterable[tuple[Resource, View]]:
        """What the slot keeps although no member uses it, each with its entry in a result's `retained`."""
        return ()

    def retained_by_group(self, world: World) -> Iterable[tuple[Resource, View]]:
        """The same, of what belongs to no slot. It is kept only for as long as something else needs it."""
        return ()

    def misplaced(self, world: World, server: Server) -> str | None:
        """Why this kind's settings call for another server, if so."""
        return None


class Dispensable(Kind):
    """Many groups have no use for it."""

    def concerns(self, world: World) -> bool:
        """If not, none of its phases would yield anything for any slot."""
        raise NotImplementedError
