# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups, members and recipes as the modules return them."""

from __future__ import annotations

from dataclasses import asdict, fields, is_dataclass
from typing import Any

from ..model.application import config_version_run, version_run
from ..model.codec import encode
from ..model.group import Group
from ..model.kinds import Kinds
from ..model.observing import Reporter
from ..model.settings import HealthCheck
from ..model.spec import LaunchSpec, Nic
from ..model.world import Member, Turn, World
from ..policy.releases import would_roll_back
from . import drift, steps

View = dict[str, Any]


def recipe(spec: LaunchSpec) -> View:
    boot = spec.boot_volume
    userdata = spec.sealed_userdata.id if spec.sealed_userdata else "unencrypted" if spec.userdata else None
    return {
        "image": spec.image_name,
        "image_id": spec.image_id,
        "flavor": spec.flavor_name,
        "flavor_id": spec.flavor_id,
        "nics": [_nic(nic) for nic in spec.nics],
        "security_groups": None if spec.security_group_ids is None else list(spec.security_group_ids),
        "key_name": spec.key_name,
        "userdata_sha256": userdata,
        "metadata": spec.metadata,
        "substitute": spec.substitute,
        "tags": list(spec.tags),
        "config_drive": spec.config_drive,
        "description": spec.description,
        "scheduler_hints": spec.scheduler_hints,
        "availability_zone": spec.availability_zone,
        "boot_from_volume": boot is not None,
        "volume_size": boot.size if boot else None,
        "volume_type": boot.volume_type if boot else None,
        "terminate_volume": not (boot and boot.retain),
        "data_volumes": [asdict(disk) for disk in spec.data_volumes],
    }


def _nic(nic: Nic) -> View:
    optional = {
        "tag": nic.tag,
        "subnet": nic.subnet_id,
        "allowed_address_pairs": encode(nic.address_pairs) or None,
        "vnic_type": None if nic.vnic_type == "normal" else nic.vnic_type,
        "port_security": nic.port_security if nic.own_port_security else None,
    }
    return {"net-id": nic.network_id, **{name: value for name, value in optional.items() if value is not None}}


def settings(group: Group, kinds: Kinds) -> View:
    return {
        "name": group.name,
        "state": group.state.value,
        "desired_capacity": group.desired_capacity,
        "min_size": group.min_size,
        "max_size": group.max_size,
        "launch_config": group.source.name,
        "launch_config_version": group.recipe.config_version,
        "launch_config_pinned": group.source.pinned,
        "launch_spec": recipe(group.spec),
        **{setting.name: _shown(setting.of(group)) for setting in kinds.settings if setting.option},
        "availability_zones": list(group.availability_zones),
        "termination_policy": group.termination_policy,
        "rolling_update": _shown(group.rolling_update),
        "health_check": _health_check(group.health_check),
        "heal": _shown(group.heal),
        "power": group.power.value,
    }


def scaling_group(world: World) -> View:
    stable, release, rejection = world.group.stable, world.group.release, world.group.rejection
    return {
        **settings(world.group, world.kinds),
        "id": world.group.uid,
        "version": world.group.source.version,
        "version_id": world.group.spec.digest,
        "stable_version": stable.version if stable else None,
        "step": steps.view(world),
        "rollback_armed": bool(release and would_roll_back(world.group, release.terms)),
        "rolled_back": {"version": rejection.source.version, "reason": rejection.reason} if rejection else None,
        **{key: value for kind in world.kinds.of(Reporter) for key, value in kind.group_view(world).items()},
        "members": [member(world, it, it.serving) for it in world.members.values() if it.server and not it.is_warm],
        "vacant": [it.name for it in world.staying if not it.server],
    }


def member(world: World, shown: Member, turn: Turn) -> View:
    server, view = turn.server, {"name": shown.name, "slot": shown.number}
    for kind in world.kinds.of(Reporter):
        view |= kind.member_view(world, shown, turn)
    drifted = drift.details(world, shown) if turn is shown.serving else {}
    return {
        **view,
        "version": version_run(world, shown, server) if server else None,
        "launch_config_version": config_version_run(world, server) if server else None,
        "outdated": bool(server and world.outdated(server)),
        "protected": bool(shown.slot and shown.slot.protected),
        "standby": bool(shown.slot and shown.slot.standby),
        "drift": list(drifted),
        "drift_details": drifted,
        "serving": None,  # only results/serving.py judges that
    }


def _health_check(check: HealthCheck | None) -> View | None:
    if check is None:
        return None
    shown = {name: value for name, value in asdict(check).items() if name != "tls"}
    return {**shown, **(asdict(check.tls) if check.tls else {})}


def _shown(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name.rstrip("_"): _shown(getattr(value, field.name)) for field in fields(value)}
    return [_shown(item) for item in value] if isinstance(value, tuple) else value
