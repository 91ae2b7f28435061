# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What keeps the group's hands off a member, and from what. The manual's table of states is made from `FORBIDS`.

This file and status.py are the only ones that read a slot's switches to decide anything.
"""

from __future__ import annotations

from dataclasses import replace
from enum import StrEnum

from ..model import by_hand
from ..model.group import Cause, Group, Power, Slot
from ..model.handover import adopted_server
from ..model.snapshot import STOPPED, Server
from ..model.update import Stage
from ..model.world import Member, World


class Hold(StrEnum):
    """Each completes "it is ..."."""

    STANDBY = "on standby"
    GROUP_STOPPED = "stopped with its group"
    WARM = "warm"
    PROTECTED = "protected"
    IN_ACTION = "in the roles of an action"
    LOCKED = "locked"
    BUSY = "busy"
    MAINTENANCE = "stopped for its host's maintenance"
    STOPPED = "stopped"
    FAILED = "not running"
    CUT_OFF = "cut off by hand"
    DELETED = "deleted by hand"
    ATTACHED = "holding something attached by hand"


class Act(StrEnum):
    SERVE = "Traffic and repairs"
    SCALE_IN = "Scale-in"
    REPLACE = "Rollout, healing, `replaced`"
    UPDATE = "Live update, resize, reboot"
    STOP = "`power: stopped`"
    REMOVE = "`absent`"
    DETACH = "`detached`"


_CHANGES = {Act.REPLACE, Act.UPDATE}
FORBIDS: dict[Hold, set[Act]] = {
    Hold.STANDBY: set(Act),
    Hold.GROUP_STOPPED: {Act.SERVE, Act.SCALE_IN, *_CHANGES},
    Hold.WARM: set(Act) - {Act.STOP, Act.REMOVE},
    Hold.PROTECTED: {Act.SCALE_IN, Act.REMOVE, *_CHANGES},
    Hold.IN_ACTION: {Act.SCALE_IN, *_CHANGES},
    Hold.LOCKED: set(Act) - {Act.SERVE},
    Hold.BUSY: {Act.STOP, Act.DETACH, *_CHANGES},
    Hold.MAINTENANCE: {Act.DETACH, *_CHANGES},
    Hold.STOPPED: _CHANGES,
    Hold.FAILED: {Act.UPDATE, Act.DETACH},
    Hold.CUT_OFF: _CHANGES,
    Hold.DELETED: set(Act) - {Act.STOP, Act.REMOVE},
    Hold.ATTACHED: {Act.REPLACE},
}
WAYS_OUT = {
    Hold.STANDBY: "Lift that with `standby: false` in scaling_group_member.",
    Hold.GROUP_STOPPED: "Give the group `power: running` first.",
    Hold.WARM: "It becomes a member when the group grows.",
    Hold.PROTECTED: "Lift that with `protected: false` in scaling_group_member.",
    Hold.IN_ACTION: "If that no longer runs, run it again, or give it up with `rollout: {action: cancel}`.",
    Hold.LOCKED: "Unlock it first.",
    Hold.BUSY: "Run again once that has ended.",
    Hold.MAINTENANCE: "Do not start it: the cloud's operator does, once the host is back.",
    Hold.STOPPED: "Start it, remove it, or set the group's `health_check.stopped_is_unhealthy`.",
    Hold.FAILED: "Mend, replace or remove it.",
    Hold.CUT_OFF: "Undo that, or name the member in scaling_group_member.",
    Hold.DELETED: "Restore its server, or name the member in scaling_group_member.",
    Hold.ATTACHED: "Its successor would lack that. Detach it first, and attach it to the new server afterwards.",
}


def holds_of(world: World, member: Member) -> list[Hold]:
    slot, server, found = member.slot, member.server, []
    if slot and (slot.standby or slot.warm or slot.protected or world.group.stopped) and slot.stays:
        switches = (
            (Hold.STANDBY, slot.standby),
            (Hold.GROUP_STOPPED, world.group.stopped),
            (Hold.WARM, slot.warm),
            (Hold.PROTECTED, slot.protected),
        )
        found += [hold for hold, on in switches if on]
    if server and server.runs and awaits_other_roles(member):
        found.append(Hold.IN_ACTION)
    if server and server.locked:
        found.append(Hold.LOCKED)
    if by_hand.is_cut_off(world, member):
        found.append(Hold.CUT_OFF if server else Hold.DELETED)
    if server is None or is_waking(member) or is_shut_down(member):
        return found
    if server.busy and not _is_being_saved(world, member, server):
        found.append(Hold.BUSY)
    elif server.in_maintenance:
        found.append(Hold.MAINTENANCE)
    elif server.status in STOPPED and not world.group.check.stopped_is_unhealthy:
        found.append(Hold.STOPPED)
    elif server.status != "ACTIVE":
        found.append(Hold.FAILED)
    return found


def _is_being_saved(world: World, member: Member, server: Server) -> bool:
    """The snapshot is the group's own, on the way to deleting an adopted server. Its image's mark names the server."""
    if not server.snapshotting or server.id != adopted_server(world.group, member.number):
        return False
    return bool(member.replacement) or any(it.mark and it.mark.key == server.id for it in member.resources)


def held(world: World, member: Member, act: Act, *, surge: bool = False) -> Hold | None:
    """What forbids the act, if anything. `surge` says that a successor would be built beside its server."""
    for hold in holds_of(world, member):
        if act in FORBIDS[hold]:
            return hold
    surge = surge or bool(member.replacement and member.replacement.surge)
    # Whoever has chosen the member for healing or by name has weighed this hold already.
    chosen = member.replacement and member.replacement.cause is not Cause.ROLLOUT and not surge
    loses = act in FORBIDS[Hold.ATTACHED] and member.server and by_hand.attached(world, member, surge=surge)
    return Hold.ATTACHED if loses and not chosen else None


def is_out(world: World, member: Member) -> bool:
    """Whether a member is kept out of service on purpose. The same as a hold on `Act.SERVE`, and quicker."""
    slot = member.slot
    if slot is None or not slot.stays:
        return False
    aside = slot.standby or slot.warm or world.group.stopped
    return aside or (member.server is None and by_hand.is_cut_off(world, member))


def awaits_other_roles(member: Member) -> bool:
    """Whether an action's roles may have begun on it. They may be running this minute, or have left it half done."""
    update = member.update
    return bool(update and update.begun and update.stages[:1] == (Stage.OTHER_ROLES,))


def is_on_standby(member: Member) -> bool:
    return member.slot is not None and member.slot.stays and member.slot.standby


def with_returns(stored: Group, wanted: Group) -> Group:
    """Of all that is wanted, only what puts members back into service: a start, and the end of a standby."""
    asked = {it.number: it for it in wanted.staying if not it.standby}
    group = stored if wanted.stopped else replace(stored, power=Power.RUNNING)
    return group.with_slots(
        replace(it, standby=False, protected=it.protected or wish.protected)  # one hold may take the other's place
        for it in stored.staying
        if it.standby and (wish := asked.get(it.number)) and wish.replacement in (None, it.replacement)
    )


def is_asleep(member: Member) -> bool:
    """Whether the group has stopped its server, and owes it a start or the check after one."""
    slot = member.slot
    if slot and is_shut_down(member):
        return slot.stays and not member.replacement and slot.broken != member.handle
    return slot is not None and slot.asleep


def was_told_to_stop(member: Member, server: Server) -> bool:
    return member.slot is not None and member.slot.shut_down == server.id


def is_shut_down(member: Member, server: Server | None = None) -> bool:
    """Whether the group has stopped a server in order to delete it, or is stopping it. By default, the member's."""
    server = server or member.server
    return server is not None and was_told_to_stop(member, server) and is_off_or_switching(server)


def was_shut_down_before(member: Member, moment: float) -> bool:
    return member.slot is not None and is_shut_down(member) and member.slot.ran_until < int(moment)


def without_stale_shutdown(world: World, slot: Slot, now: float) -> Slot:
    """Once the server is gone or runs again, a stop is somebody else's."""
    server = world.snapshot.find(Server, slot.shut_down)
    stale = slot.shut_down and not (server and is_off_or_switching(server))
    return replace(slot, shut_down=None, ran_until=int(now) if server else 0) if stale else slot


def is_off_or_switching(server: Server) -> bool:
    """It is off, or in a task that turns it off or on. On a host that is down, such a task never ends."""
    return _is_stopping(server) or server.task in ("unpausing", "resuming", "rebooting", "rebooting_hard")


def _is_stopping(server: Server) -> bool:
    return server.status == "SHUTOFF" or server.task == "powering-off"


def is_waking(member: Member) -> bool:
    """Whether the group has stopped its server, and can start it."""
    server = member.server
    return server is not None and is_asleep(member) and _is_stopping(server)


def in_words(member: Member, hold: Hold) -> str:
    server = member.server
    if hold is Hold.FAILED and server and server.runs:
        return "in ERROR since a live migration, although its guest runs"
    shown = server and (server.task or server.status) if hold in (Hold.BUSY, Hold.STOPPED, Hold.FAILED) else None
    return f"{hold} ({shown})" if shown else hold


def how_to_reset(server: Server) -> str:
    return f"An admin clears that with `openstack server set --state active {server.id}`."


def with_way_out(world: World, member: Member, hold: Hold) -> str:
    """Completes "it is ...", with its full stop."""
    if hold is Hold.FAILED and member.server and member.server.runs:
        return f"{in_words(member, hold)}. {how_to_reset(member.server)}"
    if hold is Hold.BUSY and member.server and member.server.moving and not member.server.task:
        cut_short = "If its move was cut short, whoever began it, such as the cloud's operator, has to run it again."
        return f"{in_words(member, hold)}. {cut_short}"
    attached = by_hand.attached(world, member, surge=True) if hold is Hold.ATTACHED else ()
    return f"{in_words(member, hold)}{f' ({listed})' if (listed := ', '.join(attached)) else ''}. {WAYS_OUT[hold]}"
