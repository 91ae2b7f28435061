# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a member's records can be made: the zone exists and has room, and the names are nobody else's."""

from __future__ import annotations

from dataclasses import replace

from ...._core.errors import Code
from ...model.context import Asking, Context, Site
from ...model.marks import group_tag
from ...model.plan import Notice, Problem
from ...model.world import World, per_world
from ...policy.holds import is_out
from .adoption import is_handed_over
from .model import DNS, Dns, Named, Ptr, Recordset
from .neutron import clash
from .reading import Ptrs, Zone, ZoneContents

_TAKE_THE_NAME = ("A", "AAAA", "CNAME", "NS")
_MADE_BY_DESIGNATE = ("SOA", "NS")


def name_obstacle(context: Context, site: Site, settings: Dns, address: str | None) -> Asking[Problem | Notice | None]:
    name, group = settings.name_of(site.member.name), context.group.name
    zone = yield from context.ask(ZoneContents(settings.zone_id))
    if zone is None:
        return Notice(
            f"The DNS zone '{settings.zone}' of group '{group}' is gone, so its members have no names. Give `dns` "
            "again with a zone that exists, or with `enabled: false`."
        )
    refuses = _refuses(context, site, Recordset)
    if (obstacle := (yield from ttl_obstacle(context, settings))) or (
        obstacle := (yield from clash(context, site, settings, has_worked=Recordset in _in_use(context.world)))
    ):
        return replace(obstacle, refuses=refuses)
    for other in zone.recordsets.get(name, ()):
        right = other.values == (address,) and not other.mark
        if other.type in _TAKE_THE_NAME and _is_anothers(context.world, other):
            if right and is_handed_over(other, group):
                continue
            hand_over = f"openstack recordset set --description {group_tag(group)} {settings.zone_id} {other.id}"
            way_out = f"Hand it to the group with `{hand_over}`" if right else "Delete that record"
            return Problem(
                f"{site.member.name} cannot have the name '{name}': the zone has a record of that name "
                f"({other.type} {', '.join(other.values)}) that {_whose(other, group)}. {way_out}, or use "
                "another zone or group name.",
                refuses=refuses,
            )
    if zone not in context.world.memo:  # every slot asks
        context.world.memo[zone] = _overruns(context.world, zone)
    if overruns := context.world.memo[zone]:
        return Problem(
            f"Group '{group}' does not fit the quota of {' and '.join(overruns)} in the DNS zone '{settings.zone}'. "
            "Have the quota raised, or lower the size.",
            Code.QUOTA,
            refuses=refuses,
        )
    return None


def ttl_obstacle(context: Context, settings: Dns) -> Asking[Problem | None]:
    zone = yield from context.ask(ZoneContents(settings.zone_id))
    if zone is None or settings.ttl >= zone.min_ttl:
        return None
    return Problem(
        f"`dns.ttl` of group '{context.group.name}' is {settings.ttl}, but this cloud's Designate takes no TTL below "
        f"{zone.min_ttl} seconds. Give `dns` with `ttl: {zone.min_ttl}`. A task waits that long before it gives up an "
        "address.",
        Code.INVALID_INPUT,
        refuses=True,
    )


def ptr_obstacle(context: Context, site: Site, address: str) -> Asking[Problem | None]:
    other = (yield from context.ask(Ptrs())).get(address)
    if other and _is_anothers(context.world, other) and not is_handed_over(other, context.group.name):
        return Problem(
            f"{site.member.name} cannot have a PTR record: its address {address} has one ('{other.name}') that "
            f"{_whose(other, context.group.name)}. Unset that, hand it to the group by giving it the description "
            f"`{group_tag(context.group.name)}`, or give `dns` without `ptr`.",
            refuses=_refuses(context, site, Ptr),
        )
    return None


def _refuses(context: Context, site: Site, kind: type[Named]) -> bool:
    """For a new member or a new setting. Otherwise one name that was taken away would stop all healing and scale-in."""
    return site.planned or kind not in _in_use(context.world)


@per_world
def _in_use(world: World) -> set[type[Named]]:
    settings = DNS.of(world.group)
    zone = settings.zone.lower() if settings else None
    return {type(it) for it in world.own(Named) if it.name.lower().partition(".")[2] == zone}


def _is_anothers(world: World, record: Named) -> bool:
    """An answer may still show a record of the group's that this run has deleted since."""
    if record.id in world.snapshot.resources:
        return record.id not in world.owned
    return not (record.mark and record.mark.uid == world.group.uid)


def _whose(record: Named, group: str) -> str:
    other = record.mark.group if record.mark and record.mark.group != group else None
    return f"belongs to group '{other}'" if other else f"group '{group}' did not make"


def _overruns(world: World, zone: Zone) -> list[str]:
    """The quotas that the zone exceeds once every member has its record."""
    members = sum(not is_out(world, it) for it in world.staying)
    needed = {"zone_recordsets": members, "zone_records": members}
    others = (it for named in zone.recordsets.values() for it in named if _is_anothers(world, it))
    for other in (it for it in others if not is_handed_over(it, world.group.name)):
        needed["zone_recordsets"] += 1
        needed["zone_records"] += 0 if other.type in _MADE_BY_DESIGNATE else len(other.values)
    return [f"{name} (limit {it}, {needed[name]} needed)" for name, it in zone.limits.items() if needed[name] > it]
