# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record for a group that has lost its own, from what its resources show."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..._core.errors import Code, Refused
from ..model.group import Group, Power, Slot, State
from ..model.handover import ADOPTED, ARRIVING, Adopted, Handed
from ..model.snapshot import Server
from ..model.world import Member, World
from ..options.adopting import Recoverer
from ..options.resolving import Resolver
from ..policy.holds import Hold, holds_of
from ..results.summary import listing


def rebuilt(world: World, resolver: Resolver, options: Mapping[str, Any], warn: Callable[[str], None]) -> Group:
    """It has no recipe yet. If all that is left was retained, it is the record of a deleted group."""
    kept = (it for it in world.owned.values() if it.mark and it.mark.retain and not it.per_turn)
    group = ARRIVING.set(world.group, tuple(Handed(it.id, str(it.mark)) for it in kept))  # as if they were adopted
    members = [it for it in world.members.values() if _is_in_use(it)]
    if not members:
        return group
    _require_unknown_settings(world, members, resolver, options)
    servers = [it.server for it in members if it.server]
    zones = tuple(sorted({it.zone for it in servers if it.zone}))
    group = replace(
        ADOPTED.set(group, tuple(Adopted(it.number, server.id) for it in members for server in _adopted(it))),
        state=State.PRESENT,
        slots=tuple(map(_slot, members)),
        desired_capacity=len(members),
        availability_zones=zones if len(zones) > 1 else (),
    )
    for kind in world.kinds.of(Recoverer):
        group = kind.recover(world, group, members, resolver, options)
    after = world.with_group(group)
    aside = [it.name for it in after.staying if Hold.STANDBY in holds_of(after, it)]
    states = {it.server.status for it in after.staying if it.server and it.name not in aside}
    if states == {"SHUTOFF"}:  # a stop passes by those on standby
        group = group.with_slots(
            replace(it.slot, asleep=True) for it in after.staying if it.slot and it.name not in aside
        )
        group = replace(group, power=Power.STOPPED)
    warn(
        f"The record of group '{group.name}' was gone, and is rebuilt from its resources. These members are now "
        f"protected: {listing([it.name for it in members])}. Give again the settings that no resource shows, such as "
        "the bounds, `health_check` and `autoscale`. If the group had roles or hooks, deploy it with them: until then, "
        "new servers get none. Then lift the protection with scaling_group_member."
    )
    if aside:
        warn(
            f"These members of group '{group.name}' got no traffic from a pool or a DNS name, and are now on standby: "
            f"{listing(aside)}. Nothing tells whether they were on standby, taken out by hand, or in the middle of a "
            "change. To have them serve, use scaling_group_member with `standby: false`."
        )
    if group.stopped:
        warn(
            f"Group '{group.name}' is taken to be stopped. Nothing tells whether a member that is shut off was on "
            "standby, so each of those serves after `power: running`."
        )
    return group


def _require_unknown_settings(
    world: World, members: list[Member], resolver: Resolver, options: Mapping[str, Any]
) -> None:
    unknown = (kind.unknown_settings(world, members, resolver) for kind in world.kinds.of(Recoverer))
    if missing := {name: none for it in unknown for name, none in it.items() if options[name] is None}:
        raise Refused(
            f"The record of group '{world.group.name}' is gone, and its resources do not show whether it had "
            f"{' or '.join(f'`{name}`' for name in missing)}. Add to this task what it had. For none, give "
            f"{' and '.join(f'`{name}: {none}`' for name, none in missing.items())}.",
            code=Code.BAD_RECORD,
            unchanged=True,
        )


def _is_in_use(member: Member) -> bool:
    """Also a slot whose server alone is missing."""
    return any(not it.going and (it.per_turn or not (it.mark and it.mark.retain)) for it in member.resources)


def _adopted(member: Member) -> list[Server]:
    """Earlier releases did not mark an adopted server as one to retain."""
    return [it for it in member.all(Server) if it.name != member.name or (it.mark and it.mark.retain)][:1]


def _slot(member: Member) -> Slot:
    """A member serves as it is. The next run with roles configures it, unless it was adopted."""
    server_id = member.server.id if member.server and member.server.launched else None
    configured = server_id if _adopted(member) else None
    return Slot(member.number, protected=True, served=True, configured=configured, was_configured=server_id)
