# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes to Nova."""

from __future__ import annotations

from dataclasses import replace

from ..._cloud import compute
from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from ..._core.errors import Refused
from .. import reading
from ..model.marks import MEMBER_TAG, METADATA_KEY, Role, group_tag
from ..model.plan import Task
from ..model.resources import Server
from ..model.world import Holdings, World
from .effect import Effect


def create_server(cloud: Cloud, world: World, task: Task) -> Effect:
    spec, held = world.group.spec, world.holdings[task.slot]
    ports = sorted(held.bay(task.turn).ports, key=lambda port: port.nic)
    mark = world.mark(Role.SERVER, task.slot, turn=task.turn, key=spec.digest, version=world.group.source.version)
    tags = _tags(world, spec.tags)
    disks = _disks(world, held, task.turn)
    optional = {
        "key_name": spec.key_name,
        "user_data": spec.userdata,
        "config_drive": spec.config_drive,
        "description": spec.description,
        "availability_zone": (held.slot.zone if held.slot else None) or spec.availability_zone,
        "block_device_mapping_v2": disks,
    }
    server = {
        "name": held.name,
        "imageRef": "" if spec.boot_volume else spec.image_id,
        "flavorRef": spec.flavor_id,
        "networks": [{"port": port.id, **_nic_tag(world, port.nic)} for port in ports],
        "metadata": {**spec.metadata, METADATA_KEY: str(mark)},
        "tags": list(tags),
        **{name: value for name, value in optional.items() if value},
    }
    hints = {**spec.scheduler_hints, **({"group": world.server_group.id} if world.server_group else {})}
    server_id = cloud.compute.post("/servers", {"server": server, "os:scheduler_hints": hints}).body["server"]["id"]
    used = {disk["uuid"] for disk in disks}
    return Effect(
        (
            Server(server_id, mark, held.name, created=cloud.compute.now(), tags=tags, vcpus=spec.vcpus, ram=spec.ram),
            *(replace(port, device_id=server_id) for port in ports),
            *(replace(it, status="in-use", server_ids=(server_id,)) for it in held.volumes if it.id in used),
        )
    )


def delete_server(cloud: Cloud, world: World, task: Task) -> Effect:
    server = world.snapshot.one(Server, task.ref)
    slot = world.holdings[task.slot].slot
    replaced = bool(slot and server.launched)
    # The snapshot may be minutes old, and Nova deletes a busy server for anyone and a locked one for an admin.
    if (replaced or "admin" in cloud.roles) and (found := compute.server(cloud, server.id)):
        now = reading.server(found)
        if now.locked or (replaced and now.busy and not now.going):
            raise Refused(f"It is {'locked' if now.locked else 'busy'}. Run again once that has ended.")
    if server.status == "SOFT_DELETED":  # it keeps its ports and volumes until it is reclaimed
        cloud.compute.send("POST", f"/servers/{server.id}/action", body={"forceDelete": None}, tolerate=(404,))
        return Effect((replace(server, task="deleting", status="DELETED"),))
    cloud.compute.delete(f"/servers/{server.id}")
    return Effect((replace(server, task="deleting"),))


def mark_server(cloud: Cloud, world: World, task: Task) -> Effect:
    server = world.snapshot.one(Server, task.ref)
    version = world.version_of(server) or 0
    mark = server.mark or world.mark(
        Role.SERVER, task.slot, turn=task.turn, key=world.digest_of(server), version=version
    )
    if not server.mark:
        cloud.compute.post(f"/servers/{server.id}/metadata", {"metadata": {METADATA_KEY: str(mark)}}, repeatable=True)
    tags = _tags(world, server.tags)
    cloud.compute.put(f"/servers/{server.id}/tags", {"tags": list(tags)})
    return Effect((replace(server, mark=mark, tags=tags),))


def attach_port(cloud: Cloud, world: World, task: Task) -> Effect:
    bay = world.holdings[task.slot].bay(task.turn)
    server, port = bay.servers[0], bay.port(int(task.ref))
    if port is None:
        return Effect()
    attachment = {"port_id": port.id, **({} if world.outdated(server) else _nic_tag(world, port.nic))}
    cloud.compute.post(f"/servers/{server.id}/os-interface", {"interfaceAttachment": attachment})
    return Effect((replace(port, device_id=server.id),))


def create_server_group(cloud: Cloud, world: World, task: Task) -> Effect:
    body: Json = {"name": reading.server_group_name(world.mark(Role.SHARED))}
    if placement := world.group.placement:
        body["policy"] = placement.policy
        if placement.max_server_per_host > 1:
            body["rules"] = {"max_server_per_host": placement.max_server_per_host}
    reply = cloud.compute.post("/os-server-groups", {"server_group": body})
    return Effect((reading.server_group(reply.body["server_group"]),))


def delete_server_group(cloud: Cloud, world: World, task: Task) -> Effect:
    cloud.compute.delete(f"/os-server-groups/{task.ref}")
    return Effect(drop=(task.ref,))


def _tags(world: World, others: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*others, MEMBER_TAG, group_tag(world.group.name))))


def _nic_tag(world: World, nic: int) -> Json:
    tag = world.group.spec.nics[nic].tag
    return {"tag": tag} if tag else {}


def _disks(world: World, held: Holdings, turn: int) -> list[Json]:
    spec = world.group.spec
    disks = []
    if spec.boot_volume and (boot := held.volume(Role.BOOT, spec.digest, turn)):
        disks.append(_disk(boot.id, "volume", "volume", boot_index=0, temporary=not spec.boot_volume.retain))
    elif spec.data_volumes:
        disks.append(_disk(spec.image_id, "image", "local", boot_index=0, temporary=True))
    volumes = (held.volume(Role.DATA, disk.name) for disk in spec.data_volumes)
    return disks + [_disk(it.id, "volume", "volume", boot_index=-1, temporary=False) for it in volumes if it]


def _disk(uuid: str, source: str, destination: str, *, boot_index: int, temporary: bool) -> Json:
    return {
        "uuid": uuid,
        "source_type": source,
        "destination_type": destination,
        "boot_index": boot_index,
        "delete_on_termination": temporary,
    }
