# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a member is in its pools as `load_balancers` has it."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.by_hand import Comparison, Found
from ...model.world import Member, World
from ..port.model import ports_in_service
from .model import LOAD_BALANCERS, Pool, entries_of, entry_for

_CHANGES = {
    Found.AS_SET: "",
    Found.CHANGED: "was given another weight in a pool by hand. It is left so",
    Found.CUT_OFF: "was taken out of a pool by hand, and gets no requests there. It is left so",
}


def compare(world: World, member: Member) -> Iterator[Comparison]:
    server, ports = member.server, ports_in_service(world, member.serving)
    listed = [it for it in LOAD_BALANCERS.of(world.group) if world.snapshot.find(Pool, it.pool_id)]
    if not (server and ports and listed):
        return
    pairs = [(it, entry_for(world, member, member.serving, it)) for it in listed]
    entries = [entry for joining, entry in pairs if entry]
    if len(entries) < len(entries_of(member, member.serving)) or any(it.failed for it in entries):
        return
    unwatched = {it.id for it in world.snapshot.all(Pool) if not it.monitor}
    if server.halted and any(it.enabled and it.pool_id in unwatched for it in entries):  # the group disables those
        return
    judged = [(joining, it) for joining, it in pairs if it or not server.was_pooled]
    if not all(it and (it.enabled or it.awaits_move) and (it.weight or not joining.weight) for joining, it in judged):
        found = Found.CUT_OFF
    else:
        found = Found.AS_SET if all(it and it.weight == joining.weight for joining, it in judged) else Found.CHANGED
    if found is Found.AS_SET and (len(judged) < len(pairs) or any(it.awaits_move for it in entries)):
        return  # a move has taken it out, and may have been killed
    by_ovn = {it.id for it in world.snapshot.all(Pool) if it.checked_by_ovn}
    if found is Found.AS_SET and any(it.pool_id in by_ovn and it.operating_status == "OFFLINE" for it in entries):
        return  # the group makes that entry anew, and may be killed after the deletion
    wanted = sorted((it.pool_id, it.port, it.weight, it.subnet_id or "") for it in listed), [it.id for it in ports]
    yield Comparison(LOAD_BALANCERS.name, wanted, found, _CHANGES[found])
