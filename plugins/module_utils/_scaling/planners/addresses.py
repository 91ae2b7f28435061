# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping a slot's floating IP on its port."""

from __future__ import annotations

from ..model.plan import Action, Items, Problem
from ..model.resources import Address, Port
from ..model.world import Bay, Holdings
from .context import Context, task


def secure_address(context: Context, held: Holdings, bay: Bay, reason: str) -> Items:
    """If the bay has no front port, the caller has planned its creation."""
    world, address, settings = context.world, held.address, context.group.floating_ip
    if not settings:
        yield from _give_up(context, held, bay)
        return
    port = world.front_port(bay)
    if port is None and bay.live_server and bay.holds(address):
        return  # an outdated server without a NIC on the new `nat_destination`
    occupant = world.addresses_by_port.get(port.id) if port else None
    supplied = held.slot.address if held.slot else None
    if occupant and occupant != address:
        yield Problem(
            f"{held.name}: its port holds the floating IP {occupant.ip}, which is not this slot's. Detach that address."
        )
    elif supplied and not address:
        yield Problem(
            f"{held.name}: its address {supplied} is no longer allocated to the project. "
            "Allocate it again, or take it out of `floating_ip.addresses`."
        )
    elif not address:
        yield task(held, Action.CREATE_FLOATING_IP, reason, turn=bay.turn)
    elif occupant is None and supplied and _used_by_another(context, address):
        yield Problem(
            f"{held.name}: its address {supplied} is attached to port {address.port_id}, which is not the group's. "
            "Detach it, or take it out of `floating_ip.addresses`."
        )
    elif occupant is None:
        why = f"{address.ip} is the slot's address and is {'on another port' if address.port_id else 'not attached'}"
        yield task(held, Action.ATTACH_FLOATING_IP, why, turn=bay.turn, ref=address.id)


def trial_address(held: Holdings, bay: Bay) -> Address | None:
    return next((it for it in held.trial_addresses if it.mark and it.mark.turn == bay.turn), None)


def secure_trial_address(context: Context, held: Holdings, bay: Bay, reason: str) -> Items:
    if not context.group.floating_ip:
        return
    address = trial_address(held, bay)
    if address is None:
        yield task(held, Action.CREATE_TRIAL_FLOATING_IP, reason, turn=bay.turn)
    elif not bay.holds(address):
        yield task(held, Action.ATTACH_FLOATING_IP, "the trial address is not attached", turn=bay.turn, ref=address.id)


def _used_by_another(context: Context, address: Address) -> bool:
    port = context.world.snapshot.resources.get(address.port_id or "")
    return bool(address.port_id) and not (isinstance(port, Port) and port.mark and port.mark.uid == context.group.uid)


def _give_up(context: Context, held: Holdings, bay: Bay) -> Items:
    address = held.address
    if address and not context.world.retains(address):
        yield task(held, Action.DELETE_FLOATING_IP, "`floating_ip` is turned off", ref=address.id)
    elif address and bay.holds(address):
        yield task(held, Action.DETACH_FLOATING_IP, "`floating_ip` is turned off", ref=address.id)
