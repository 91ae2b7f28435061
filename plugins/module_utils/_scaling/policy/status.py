# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One status for each member. It is derived on each look, and never stored.

Rollouts, scale-in, healing, autoscaling, the gate and the results all ask here whether a member serves.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import Enum, IntEnum, auto
from functools import cached_property

from ..._core.frozen import frozen
from ..model.application import VERSIONS, owes_roles
from ..model.by_hand import is_cut_off
from ..model.context import Context
from ..model.group import Slot
from ..model.snapshot import Effect, Server
from ..model.traffic import Witness
from ..model.world import Member, Turn, World, per_world
from .health import Health, Verdict, judge, passes_over_http
from .holds import Act, held, is_out, is_shut_down, is_waking

DIRECT = ""
"""The door that every server has: its own addresses."""


class Service(IntEnum):
    DOWN = auto()
    """It is known not to serve, so taking it away costs nothing."""
    UNTRIED = auto()
    """Its roles have not reported back. They may have run all the same, so it is better than nobody."""
    AILING = auto()
    """Something speaks against it, but it may still be answering some clients."""
    UNSURE = auto()
    """It may be answering requests, but cannot be counted on."""
    READY = auto()
    """It is well, and lacks some of its traffic."""
    SERVING = auto()
    """Nothing that is known speaks against it."""


class Reach(IntEnum):
    """By which of a member's doors clients' requests may be getting an answer."""

    NO_DOOR = auto()
    SOME_DOORS = auto()
    EVERY_DOOR = auto()


class Version(Enum):
    WANTED = auto()
    STABLE = auto()
    """The one that a held canary keeps the others on."""
    OTHER = auto()


@frozen
class Status:
    member: Member
    health: Verdict
    """That of the slot's own server, which in a surge is the old one."""
    version: Version
    fitness: Mapping[int, Service]
    """By turn, for each that has a server. At best it is READY."""
    doors: Mapping[str, Collection[int]]
    """By each way on which clients should reach the member: the turns that it leads to."""

    @property
    def open_doors(self) -> set[str]:
        """Those behind which a server is sure to answer."""
        well = {turn for turn, it in self.fitness.items() if it is Service.READY}
        return {door for door, turns in self.doors.items() if not well.isdisjoint(turns)}

    @property
    def paths(self) -> set[tuple[str, int]]:
        """Each door and turn by which requests may be getting an answer."""
        alive = {turn for turn, it in self.fitness.items() if it > Service.DOWN}
        return {(door, turn) for door, turns in self.doors.items() for turn in turns if turn in alive}

    @cached_property
    def service(self) -> Service:
        best = max((self.fitness.get(turn, Service.DOWN) for turn in self.doors[DIRECT]), default=Service.DOWN)
        return Service.SERVING if best is Service.READY and len(self.open_doors) == len(self.doors) else best

    @property
    def is_reached(self) -> bool:
        """Whether clients' requests may be getting to it at all."""
        return len(self.doors) == 1 or any(door != DIRECT for door, turn in self.paths)

    @property
    def reach(self) -> Reach:
        if self.doors.keys() <= {door for door, turn in self.paths}:
            return Reach.EVERY_DOOR
        return Reach.SOME_DOORS if self.is_reached else Reach.NO_DOOR

    def carries(self, turn: Turn) -> bool:
        """Whether clients may be getting answers from that turn's server, other than by its own addresses."""
        return any(door != DIRECT and number == turn.number for door, number in self.paths)

    def loses_service(self, after: Status) -> bool:
        """Whether a server stops answering at some door, and no other is sure to do so in its place."""
        lost = {door for door, turn in self.paths - after.paths} | self.open_doors
        return not lost <= after.open_doors

    def after(self, world: World, *effects: Effect) -> Status:
        """With what the effects take away: doors, and servers. They make no server any fitter."""
        later = world.around(self.member, *effects)
        member = later.members.get(self.member.number)
        left = {it.server.id for it in (member.turns if member else ()) if it.server and not it.server.halted}
        gone = {it.server.id for it in self.member.turns if it.server} - left
        gone = gone.union(*(it.interrupts for it in effects))
        return replace(self, doors=_all_doors(later, member) if member else {}).without(gone)

    def without(self, server_ids: Collection[str]) -> Status:
        down = {it.number: Service.DOWN for it in self.member.turns if it.server and it.server.id in server_ids}
        return replace(self, fitness={**self.fitness, **down})


def status_of(context: Context, member: Member) -> Status:
    world, own, fitness = context.world, judge(context, member, member.serving), {}
    for turn in member.turns:
        if turn.server:
            verdict = own if turn is member.serving else judge(context, member, turn)
            fitness[turn.number] = _fitness(context, member, turn, turn.server, verdict)
    if member.server and is_cut_off(world, member):  # no run gives it its traffic back, so it cannot be counted on
        fitness[member.serving.number] = min(fitness[member.serving.number], Service.AILING)
    return Status(member, own, version_of(world, member), fitness, _all_doors(world, member))


def version_of(world: World, member: Member) -> Version:
    if member.server is None or not world.outdated(member.server):
        return Version.WANTED
    return Version.STABLE if world.runs_stable(member.server) else Version.OTHER


def has_pool(world: World) -> bool:
    """Whether something shares clients' requests among the group's members."""
    return any(it.shares_requests(world) for it in world.kinds.of(Witness))


def lacks_traffic(world: World, member: Member) -> bool:
    """Whether some door does not lead to the slot's own server, although it should."""
    return not is_out(world, member) and any(member.serving.number not in it for it in _doors(world, member).values())


def lacks_setup(context: Context, member: Member, server: Server) -> str | None:
    for kind in context.world.at_work.of(Witness):
        if reason := kind.lacks_setup(context, member, server):
            return reason
    return None


def awaits_setup(context: Context, member: Member) -> bool:
    """Whether the caller is about to configure its server, so that its health says nothing yet."""
    server = member.server
    return bool(context.intent.hold_added and server and server.runs and lacks_setup(context, member, server))


def is_released(member: Member) -> bool:
    """Whether its server's removal hook was started, and nothing has made up for that since."""
    return bool(member.slot and member.server and member.slot.released == member.server.id)


def is_made_afresh(context: Context, server: Server) -> bool:
    """Whether an earlier run's roles broke off on it, and this run has roles for its successor."""
    member, intent = context.world.members.get(server.mark.slot) if server.mark else None, context.intent
    if not (member and member.slot and member.slot.broken == server.id):
        return False
    return "added" in intent.roles and server.id not in intent.broken and not held(context.world, member, Act.REPLACE)


def is_on_probation(member: Member) -> bool:
    """Whether a rollout has made or changed its server, which has not been seen to serve since."""
    return bool(member.slot and member.slot.is_rolling and member.server and not member.replacement)


def is_between_versions(world: World, member: Member) -> bool:
    """Whether its server has had its roles before, and they have yet to end for the version that it is to run."""
    server = member.server
    return bool(member.slot and server and owes_roles(world, member, server) and member.slot.has_set_up(server.id))


def outlasted_its_trial(context: Context, member: Member, server: Server) -> bool:
    """Whether a pool sends it requests, and it is due only because the last hook was for a surge's other server.

    The hook may have to announce it again. Its roles have nothing to do, and could restart its service under load.
    """
    slot, world = member.slot, context.world
    if not (slot and slot.configured not in (None, server.id)) or lacks_setup(context, member, server):
        return False
    return has_pool(world) and bool(VERSIONS.of(world.group)) and not owes_roles(world, member, server)


def was_configured_warm(world: World, member: Member, server: Server) -> bool:
    """Whether its roles have ended before it became a member, so that the hook alone is due."""
    slot = member.slot
    return bool(slot and slot.warmed == server.id and slot.has_set_up(server.id)) and not owes_roles(
        world, member, server
    )


def is_surplus(slot: Slot | None) -> bool:
    return slot is not None and slot.surplus


def is_bounded(world: World, member: Member) -> bool:
    """Whether the budget covers it. A standby, a stop and a removal by name are asked for in so many words."""
    return is_surplus(member.slot) or (member.stays and not is_out(world, member))


def was_sick(member: Member) -> bool:
    """Whether its server was unhealthy before its last update."""
    return bool(member.slot and member.server and member.slot.was_sick == member.server.id)


def is_witness(context: Context, member: Member) -> bool:
    """Whether it can show how good its version is. One that was sick before it got that, and still is, cannot."""
    return not (is_out(context.world, member) or (was_sick(member) and judge(context, member, member.serving).failed))


def _all_doors(world: World, member: Member) -> dict[str, Collection[int]]:
    """Nobody knows the addresses of a trial that no other door leads to, unless the member has no other door."""
    doors = _doors(world, member)
    known = {member.serving.number}.union(*doors.values()) if doors else {it.number for it in member.turns}
    return {DIRECT: known, **doors}


def _doors(world: World, member: Member) -> dict[str, Collection[int]]:
    return {door: turns for kind in world.at_work.of(Witness) for door, turns in kind.doors(world, member).items()}


def _fitness(context: Context, member: Member, turn: Turn, server: Server, verdict: Verdict) -> Service:
    if is_out(context.world, member) or server.rehearsal or server.id in context.memory.rejected:
        return Service.DOWN
    if not server.launched or server.halted:
        return Service.DOWN
    if server.status == "ERROR" and not server.runs and (verdict.failed or not server.may_answer):
        return Service.DOWN
    if server is member.server and is_shut_down(member):
        return Service.DOWN
    own = turn is not member.trial
    if not own and server.task == "powering-off":
        return Service.DOWN
    if lacks_setup(context, member, server):
        return _fitness_without_setup(context, member, server, verdict) if own else Service.DOWN
    if verdict.health is not Health.UNHEALTHY:
        return Service.READY if verdict.proved or verdict.doubt else Service.UNSURE
    if not verdict.doubt or not own or member.succession or context.is_new(server):
        return Service.AILING if own and verdict.answers else Service.DOWN
    # A check that may be at fault itself says nothing against the version that has served. A later one has to pass it.
    trusted = _version_number(server) <= _first_version(context.world) and not verdict.cut_off
    return Service.READY if trusted else Service.AILING


def _fitness_without_setup(context: Context, member: Member, server: Server, verdict: Verdict) -> Service:
    if member.slot and member.slot.broken == server.id:
        return Service.DOWN
    drained = lacks_traffic(context.world, member)
    if drained and is_between_versions(context.world, member):
        return Service.DOWN
    may_answer = not (verdict.failed or drained)
    if is_released(member):  # a hook that has not reported back may have failed before it stopped anything
        return Service.AILING if may_answer and server.id not in context.intent.released else Service.DOWN
    if passes_over_http(context, server):
        return Service.AILING
    if not may_answer or server.id in context.intent.failed:
        return Service.DOWN
    # Unlike a new server, one that is between versions has an application to answer with.
    return Service.AILING if is_between_versions(context.world, member) else Service.UNTRIED


def _version_number(server: Server) -> int:
    return server.mark.version if server.mark else 0


@per_world
def _first_version(world: World) -> int:
    servers = (it.server for it in world.members.values() if it.server and (it.server.runs or is_waking(it)))
    return min(map(_version_number, servers), default=0)


def why_not_serving(context: Context, status: Status) -> str:
    member = status.member
    unfit = member.server and not is_out(context.world, member) and lacks_setup(context, member, member.server)
    unfit = unfit or (is_cut_off(context.world, member) and "it was cut off by hand")
    return unfit or status.health.detail or "it lacks some of its traffic"


def known_sick(context: Context, member: Member) -> dict[str, str]:
    """By server: why it is unhealthy. Once it is drained, no monitor says so any more."""
    status = status_of(context, member)
    found: dict[str, str] = {}
    for turn in member.turns:
        if turn.server and turn.server.runs and status.fitness[turn.number] <= Service.AILING:
            verdict = judge(context, member, turn)
            found |= {turn.server.id: verdict.detail} if verdict.health is Health.UNHEALTHY else {}
    return found
