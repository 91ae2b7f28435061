# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a Linux guest finds a volume. Nova's libvirt driver gives the disk the volume's id as its serial number."""

from __future__ import annotations

from ...model.spec import VOLUME_WORD, LaunchSpec
from ...model.world import Member
from .model import DATA, Volume, find

_LINKS = {"virtio": "virtio-{:.20}", "scsi": "scsi-0QEMU_QEMU_HARDDISK_{}"}
"""By bus: the name that udev makes of it. virtio has room for 20 characters."""
_NOT_YET_MADE = "00000000-0000-0000-0000-000000000000"


def path_of(volume: Volume, spec: LaunchSpec) -> str | None:
    """On the server of that recipe to which it is attached. None on a bus for which it cannot be told.

    The device that Nova reports need not be the guest's. Only virtio has vd, but SATA and USB share sd with SCSI.
    """
    if volume.device.startswith("/dev/vd"):
        return _path("virtio", volume.id)
    as_in_recipe = not volume.device or (volume.device.startswith("/dev/sd") and spec.disk_bus == "scsi")
    return _path(spec.disk_bus, volume.id) if as_in_recipe else None


def placeholder_values(member: Member, spec: LaunchSpec, *, running: bool) -> dict[str, str | None]:
    """For the server that runs, or for the next. Its boot is planned anew once its volumes are made."""
    values = {}
    for name in spec.volumes_named:
        volume = find(member, DATA, name)
        if running:
            values[VOLUME_WORD + name] = path_of(volume, spec) if volume else None
        else:
            values[VOLUME_WORD + name] = _path(spec.disk_bus, volume.id if volume else _NOT_YET_MADE)
    return values


def _path(bus: str, volume_id: str) -> str | None:
    return f"/dev/disk/by-id/{_LINKS[bus].format(volume_id)}" if bus in _LINKS else None
