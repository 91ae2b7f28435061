# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups, members and recipes as the modules return them."""

from __future__ import annotations

import base64
import hashlib
from dataclasses import asdict
from typing import Any

from .model.group import Group
from .model.resources import Server
from .model.spec import LaunchSpec
from .model.world import Bay, Holdings, World

View = dict[str, Any]


def recipe(spec: LaunchSpec) -> View:
    boot = spec.boot_volume
    userdata = hashlib.sha256(base64.b64decode(spec.userdata)).hexdigest() if spec.userdata else None
    return {
        "image": spec.image_name,
        "image_id": spec.image_id,
        "flavor": spec.flavor_name,
        "flavor_id": spec.flavor_id,
        "nics": [{"net-id": nic.network_id, **({"tag": nic.tag} if nic.tag else {})} for nic in spec.nics],
        "security_groups": None if spec.security_group_ids is None else list(spec.security_group_ids),
        "key_name": spec.key_name,
        "userdata_sha256": userdata,
        "metadata": spec.metadata,
        "tags": list(spec.tags),
        "config_drive": spec.config_drive,
        "description": spec.description,
        "scheduler_hints": spec.scheduler_hints,
        "availability_zone": spec.availability_zone,
        "boot_from_volume": boot is not None,
        "volume_size": boot.size if boot else None,
        "terminate_volume": not (boot and boot.retain),
        "data_volumes": [asdict(disk) for disk in spec.data_volumes],
    }


def settings(group: Group) -> View:
    def shown(setting: Any) -> View | None:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(setting).items()} if setting else None

    return {
        "name": group.name,
        "state": group.state.value,
        "desired_capacity": group.desired_capacity,
        "min_size": group.min_size,
        "max_size": group.max_size,
        "launch_config": group.source.name,
        "launch_config_version": group.source.version,
        "launch_config_pinned": group.source.pinned,
        "launch_spec": recipe(group.spec),
        "floating_ip": shown(group.floating_ip),
        "security_group_rules": [shown(rule) for rule in group.security_group_rules],
        "placement": shown(group.placement),
        "availability_zones": list(group.availability_zones),
        "termination_policy": group.termination_policy,
        "rolling_update": shown(group.rolling_update),
        "health_check": shown(group.health_check),
        "heal": shown(group.heal),
    }


def scaling_group(world: World) -> View:
    return {
        **settings(world.group),
        "id": world.group.uid,
        "security_group_id": world.security_group.id if world.security_group else None,
        "server_group_id": world.server_group.id if world.server_group else None,
        "members": [member(world, held, held.serving) for held in world.holdings.values() if held.server],
        "vacant": [held.name for held in world.staying if not held.server],
    }


def member(world: World, held: Holdings, bay: Bay) -> View:
    server: Server | None = bay.live_server
    port = world.front_port(bay) or next(iter(bay.ports), None)
    fixed_ip = (port.ipv4 or next(iter(port.fixed_ips), None)) if port else None
    attached = next((it.ip for it in (held.address, *held.trial_addresses) if it and bay.holds(it)), None)
    return {
        "name": held.name,
        "slot": held.number,
        "id": server.id if server else None,
        "status": server.status if server else None,
        "floating_ip": held.address.ip if held.address and (world.group.floating_ip or attached) else None,
        "fixed_ip": fixed_ip,
        "address": attached or fixed_ip,
        "availability_zone": server.zone if server else None,
        "host_id": (server.host_id or None) if server else None,
        "launch_config_version": world.version_of(server) if server else None,
        "outdated": bool(server and world.outdated(server)),
        "protected": bool(held.slot and held.slot.protected),
    }
