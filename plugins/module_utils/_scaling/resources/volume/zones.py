# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which zones a slot's volumes can follow it to."""

from __future__ import annotations

from ...model.context import Asking, Context, Site
from ..questions import Zones
from .model import DATA, Volume, find
from .questions import VolumeZones


def is_stranded(context: Context, volume: Volume, zone: str | None) -> Asking[bool]:
    """Whether a server in that zone could not use the volume."""
    if not zone or volume.zone in (None, zone):
        return False
    zones = yield from context.ask(VolumeZones())
    shared = volume.zone in zones and zone not in zones  # Cinder has no other place for that zone's volumes
    return not shared and volume.zone in (yield from context.ask(Zones()))


def is_blank(context: Context, site: Site, volume: Volume) -> bool:
    """Whether this run made it for a boot that found no host, so that it can be made again elsewhere."""
    slot, used = site.member.slot, any(it.launched and it.id in volume.server_ids for it in site.turn.servers)
    fresh = volume.role != DATA or not (slot and (slot.served or slot.replacement))
    return context.is_new(volume) and fresh and not used


def can_follow(context: Context, site: Site, zone: str | None) -> Asking[bool]:
    for disk in site.recipe.spec.data_volumes:
        volume = find(site.member, DATA, disk.name)
        if volume and not is_blank(context, site, volume) and (yield from is_stranded(context, volume, zone)):
            return False
    return True
