# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with a member's DNS records in each phase.

The name is the slot's, so it stays through a replacement that keeps the address. It never points at an address that the
slot has given up: whoever got that next would answer for it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._core.errors import CloudError
from ...model import by_hand
from ...model.by_hand import Comparer, Comparison, Found
from ...model.context import Context, Site
from ...model.group import Group
from ...model.observing import Observer, Records, Reporter
from ...model.phases import Keeper, Recorder, Remover
from ...model.plan import Items, Notice
from ...model.snapshot import Notes, Resource
from ...model.traffic import Traffic
from ...model.world import Dispensable, Member, Owner, Turn, View, World
from ...options.declaring import Declared, Declarer
from ...policy.holds import is_out
from ..floating_ip.model import address_of, front_port, has_address
from ..port.model import ports_in_service
from ..port.wanted import next_ports
from . import adoption, caches, checks, options, outage, reading, writes
from .model import DNS, FORWARD, REVERSE, Dns, Named, Ptr, Recordset, type_of


class DnsRecords(Dispensable, Declarer, Recorder, Comparer, Observer, Owner, Keeper, Traffic, Remover, Reporter):
    settings = (DNS, caches.WITHDRAWN)

    def concerns(self, world: World) -> bool:
        return bool(DNS.of(world.group) or world.own(Named) or caches.WITHDRAWN.of(world.group))

    def declare(self, task: Declared, group: Group) -> Group:
        return caches.noting_new_settings(task.before, options.declare(task, group), task.resolver.cloud.compute.now())

    def note_saved(self, context: Context) -> Group:
        return context.group if outage.of(context.world) else caches.noting_withdrawals(context)

    def compare(self, world: World, member: Member) -> Iterator[Comparison]:
        settings = DNS.of(world.group)
        if not (settings and member.server and (address := _address(world, member, member.serving))):
            return
        name = settings.name_of(member.name)
        wanted = {(name, address, settings.ttl, kind) for kind in (FORWARD, REVERSE)[: 1 + settings.ptr]}
        found = {(it.name, " ".join(it.values), it.ttl, FORWARD) for it in member.all(Recordset)}
        found |= {(it.name, it.address, it.ttl, REVERSE) for it in member.all(Ptr)}
        state = Found.AS_SET if found == wanted else Found.CHANGED
        change = "had its DNS record edited or deleted by hand. It is left so"
        comparison = Comparison(DNS.name, (settings.zone_id, sorted(wanted)), state, change)
        if not outage.of(world):
            yield comparison
        elif by_hand.is_by_hand(world.group, by_hand.server_id(member), comparison):  # what is noted stays noted
            yield replace(comparison, found=Found.AS_SET)

    def read(self, cloud: Cloud, records: Records) -> list[Resource]:
        """Only for groups that use DNS or have used it, so that the others work whatever the state of Designate."""
        roles = {mark.role for group, notes in records.values() for mark in notes.held.values()}
        for group in (group for group, notes in records.values() if group):
            if settings := DNS.of(group):
                roles |= {FORWARD, REVERSE} if settings.ptr else {FORWARD}
            elif not group.spec.flavor_id:  # its record was lost, and the settings with it
                roles |= {FORWARD, REVERSE}
        if roles.isdisjoint((FORWARD, REVERSE)) or not cloud.offers("dns"):
            return []
        try:
            marked = reading.recordsets(cloud, description="flotilla/*")
            return [*marked, *(reading.ptrs(cloud) if REVERSE in roles else ())]
        except CloudError as error:
            return outage.stand_ins(error, records)

    def read_missing(self, cloud: Cloud, recorded: Notes, related: Collection[str]) -> list[Recordset]:
        if not (any(mark.role == FORWARD for mark in recorded.held.values()) and cloud.offers("dns")):
            return []
        return [it for it in reading.recordsets(cloud) if it.id in recorded.held]

    def given_away(self, world: World, member: Member) -> Iterator[Resource]:
        """A record that has lost its mark and says something else has become somebody's own."""
        settings = DNS.of(world.group)
        for record in (it for it in member.all(Named) if not world.marked_as(it)):
            if isinstance(record, Recordset):
                as_made = record.values in [(_address(world, member, turn),) for turn in member.turns]
            else:
                as_made = settings is not None and record.name == settings.name_of(member.name)
            if not as_made:
                yield record

    def tend(self, context: Context, site: Site) -> Items:
        """It comes before all else, so a record has left an address by the time that a new setting releases it."""
        world, member, settings = context.world, site.member, DNS.of(context.group)
        if not member.stays or is_out(world, member) or DNS.name in by_hand.changes(world, member):
            return
        yield from () if outage.of(world) else self._follow_settings(context, site)
        floating = address_of(world, member)
        if floating and floating.is_on(site.turn) and not has_address(context.group, member):  # it is to be given up
            yield from outage.problem(context, site) if member.all(Named) else ()
            yield from caches.await_change(context, member) if settings else caches.await_withdrawal(context, member)

    def _follow_settings(self, context: Context, site: Site) -> Items:
        world, member, settings = context.world, site.member, DNS.of(context.group)
        if settings is None:
            yield from _delete(site._replace(reason="`dns` is turned off"), member.all(Named))
            return
        if not settings.ptr:
            yield from _delete(site._replace(reason="`dns.ptr` is turned off"), member.all(Ptr))
        else:
            left = [it for it in member.all(Ptr) if it.address != _address(world, member, site.turn)]
            yield from _delete(site._replace(reason="the slot no longer has that address"), left)
        elsewhere = [it for it in member.all(Recordset) if it.zone_id != settings.zone_id]
        yield from _delete(site._replace(reason="the zone has changed"), elsewhere)
        record = _record(member, settings)
        if record is None or (member.trial and _is_only_of(world, member, member.trial, record)):
            return
        if address := _address(world, member, site.turn) if _has_run(member) else _next_address(context, site):
            yield from _mend(context, site, record, address)
        elif not (_has_run(member) and has_address(context.group, member)):  # or else it is about to get one
            yield from _delete(site._replace(reason="the slot no longer has that address"), [record])

    def publish(self, context: Context, site: Site) -> Items:
        world, member, settings = context.world, site.member, DNS.of(context.group)
        if settings is None:
            return
        if outage.of(world):
            is_new = site.planned and not (member.all(Named) or (member.slot and member.slot.served))
            if is_new or (site.trial and not has_address(context.group, member)):
                yield from outage.problem(context, site)
            return
        if DNS.name in by_hand.changes(world, member) and not (site.planned or site.trial):
            if _record(member, settings) is None:  # it may have gone with its zone
                obstacle = yield from checks.name_obstacle(context, site, settings, None)
                yield from [obstacle] if isinstance(obstacle, Notice) else []
            return
        address = _next_address(context, site) if site.planned else _address(world, member, site.turn)
        gets_one = site.planned or (has_address(context.group, member) and front_port(world, member, site.turn))
        if not (address or gets_one):
            return
        record = _record(member, settings)
        if record and not site.trial and _goes_first(site, record, address):
            record = None
        if record and (address is None or record.type == type_of(address)):
            if address is None or (
                site.trial and not has_address(context.group, member)
            ):  # `tend` has seen to the rest
                yield from _mend(context, site, record, address or "")
        else:
            if obstacle := (yield from checks.name_obstacle(context, site, settings, address)):
                yield obstacle
                return
            yield from _delete(site, [record] if record else [])
            mark, name = world.mark(FORWARD, member.number), settings.spelling_of(member.name)
            record = Recordset(f"new {mark}", mark, name, ttl=settings.ttl, zone_id=settings.zone_id)
            record = replace(record, type=type_of(address or ""), values=(address or "",))
            handed = yield from adoption.takeover(context, site, settings, address)
            yield handed or writes.CreateRecordset(site.label(site.reason or "it has no name in DNS"), record)
        if settings.ptr:
            yield from _publish_ptr(context, site, settings)
        if site.trial and member.server and member.all(Recordset) and not has_address(context.group, member):
            yield from caches.await_change(context, member)

    def withdraw(self, context: Context, site: Site) -> Items:
        world, member = context.world, site.member
        if not member.stays or is_out(world, member):
            yield from outage.problem(context, site) if member.all(Named) else ()
            yield from _delete(site, member.all(Named))
            yield from () if member.stays else caches.await_withdrawal(context, member)
        elif not (member.trial or (member.replacement and member.replacement.surge)):
            now, then = _address(world, member, site.turn), _next_address(context, site)
            if then is None or now != then:
                yield from outage.problem(context, site) if member.all(Named) else ()
                yield from _delete(site, member.all(Recordset))
                yield from caches.await_withdrawal(context, member)

    def drain(self, context: Context, site: Site) -> Items:
        """A trial server that had the name gives it back."""
        world, member = context.world, site.member
        if site.trial and site.turn.server and member.all(Named) and not has_address(context.group, member):
            yield from outage.problem(context, site)
        for record in member.all(Recordset) if site.trial else ():
            if _is_only_of(world, member, site.turn, record):
                address = _address(world, member, member.serving)
                yield from _mend(context, site, record, address) if address else _delete(site, [record])

    def undo(self, context: Context, site: Site) -> Items:
        return _delete(site, [it for it in site.member.all(Named) if context.is_new(it)])

    def warnings(self, context: Context) -> Iterator[str]:
        yield from outage.warnings(context.world)
        if failed := sorted({it.name for it in context.world.own(Named) if it.failed}):
            yield (
                f"Designate could not get the records of {', '.join(failed[:10])} to its nameservers, and keeps "
                "trying. If that lasts, tell the cloud's operator."
            )

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        settings = DNS.of(world.group)
        return {"dns_name": settings.spelling_of(member.name).removesuffix(".") if settings else None}


def _address(world: World, member: Member, turn: Turn) -> str | None:
    """What the name stands for while that turn serves."""
    if has_address(world.group, member):
        floating = address_of(world, member)
        return floating.name if floating else None
    return next((port.address for port in ports_in_service(world, turn)), None)


def _next_address(context: Context, site: Site) -> str | None:
    """That of the turn's next server. None if it is yet to be made."""
    if has_address(context.group, site.member):
        return _address(context.world, site.member, site.turn)
    return next((port.address if port else None for port in next_ports(context, site)), None)


def _record(member: Member, settings: Dns) -> Recordset | None:
    return next((it for it in member.all(Recordset) if it.zone_id == settings.zone_id), None)


def _has_run(member: Member) -> bool:
    return bool(member.server and member.server.launched)


def _goes_first(site: Site, record: Recordset, address: str | None) -> bool:
    """Whether an earlier step of the track, in `tend` or `withdraw`, deletes the record."""
    if address is None:
        return site.planned
    return record.type != type_of(address) or (site.planned and _has_run(site.member) and record.values != (address,))


def _is_only_of(world: World, member: Member, turn: Turn, record: Recordset) -> bool:
    """Whether the record has an address that goes with that turn."""
    return not has_address(world.group, member) and record.values == (_address(world, member, turn),)


def _mend(context: Context, site: Site, record: Recordset, address: str) -> Items:
    settings = DNS.of(context.group)
    wanted = replace(record, values=(address,), ttl=settings.ttl if settings else record.ttl)
    if address and type_of(address) != record.type:
        yield from _delete(site._replace(reason="its address has changed"), [record])
        return
    if settings and wanted.ttl != record.ttl and (obstacle := (yield from checks.ttl_obstacle(context, settings))):
        yield obstacle
        return
    seen = replace(record, mark=context.world.marked_as(record))
    if wanted.values != seen.values:
        why = site.reason or "the record does not have the member's address"
    else:
        why = "its mark was edited" if wanted.ttl == seen.ttl else f"the TTL is to be {wanted.ttl}"
    if wanted != seen:
        yield writes.UpdateRecordset(site.label(why), wanted, seen)


def _publish_ptr(context: Context, site: Site, settings: Dns) -> Items:
    world, member = context.world, site.member
    floating, mark = address_of(world, member), world.mark(REVERSE, member.number)
    address = floating.name if floating else ""
    ptr = next((it for it in member.all(Ptr) if it.address == address), None)
    wanted = ptr or Ptr(f"new {mark}", mark, address=address)
    wanted = replace(wanted, name=settings.name_of(member.name), ttl=settings.ttl)
    may_have_one = ptr is None and floating and not context.is_new(floating)
    if may_have_one and (obstacle := (yield from checks.ptr_obstacle(context, site, address))):
        yield obstacle
    elif ptr is None or ptr != wanted or world.marked_as(ptr) != ptr.mark:
        why = site.reason or ("the record differs from the settings" if ptr else "its address has no name in DNS")
        yield writes.SetPtr(site.label(why), wanted, floating.id if floating else "")


def _delete(site: Site, records: Sequence[Named]) -> Items:
    yield from (writes.DeletePtr(site.label(), it) for it in records if isinstance(it, Ptr))
    yield from (writes.DeleteRecordset(site.label(), it) for it in records if isinstance(it, Recordset))
