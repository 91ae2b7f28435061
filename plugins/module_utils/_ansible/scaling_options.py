# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The argument specs that several scaling modules share."""

from __future__ import annotations

from typing import Any

from .spelling import duration

RECIPE: dict[str, Any] = {
    "image": {"type": "str"},
    "image_exclude": {"type": "str"},
    "flavor": {"type": "str"},
    "flavor_ram": {"type": "int"},
    "flavor_include": {"type": "str"},
    "network": {"type": "str"},
    "nics": {"type": "list", "elements": "raw"},
    "key_name": {"type": "str", "no_log": False},
    "security_groups": {"type": "list", "elements": "str"},
    "userdata": {"type": "str", "no_log": True, "aliases": ["user_data"]},
    "metadata": {"type": "raw", "aliases": ["meta"]},
    "substitute": {"type": "bool", "default": False},
    "tags": {"type": "list", "elements": "str"},
    "config_drive": {"type": "bool", "default": False},
    "description": {"type": "str"},
    "scheduler_hints": {"type": "dict"},
    "availability_zone": {"type": "str"},
    "boot_from_volume": {"type": "bool", "default": False},
    "volume_size": {"type": "int"},
    "volume_type": {"type": "str"},
    "terminate_volume": {"type": "bool", "default": True},
    "data_volumes": {
        "type": "list",
        "elements": "dict",
        "options": {
            "name": {"type": "str", "required": True},
            "size": {"type": "int", "required": True},
            "volume_type": {"type": "str"},
            "retain": {"type": "bool", "default": True},
        },
    },
    # Taken only so that a pasted openstack.cloud.server task is told what to use instead.
    "auto_ip": {"type": "bool", "aliases": ["auto_floating_ip", "public_ip"]},
    "floating_ips": {"type": "list", "elements": "str"},
    "floating_ip_pools": {"type": "list", "elements": "str"},
    "reuse_ips": {"type": "bool"},
    "delete_ips": {"type": "bool", "aliases": ["delete_fip"]},
    "volumes": {"type": "list", "elements": "str"},
    "boot_volume": {"type": "str", "aliases": ["root_volume"]},
}

LAUNCH_SPEC: dict[str, Any] = {
    "type": "dict",
    # With what results show beside the options, so that one of those can be given back.
    "options": {**RECIPE, **{name: {"type": "str"} for name in ("image_id", "flavor_id", "userdata_sha256")}},
}

LIFECYCLE: dict[str, Any] = {
    "lifecycle": {
        "type": "dict",
        "options": {
            "hold_added": {"type": "bool", "default": False},
            "hold_removals": {"type": "bool", "default": False},
            "configured": {"type": "list", "elements": "str", "default": []},
            "released": {"type": "list", "elements": "str", "default": []},
            "action_roles": {"type": "list", "elements": "str", "default": []},
            "acted": {"type": "list", "elements": "str", "default": []},
            "host": {"type": "str"},
            "pid": {"type": "int"},
            "not_acted": {"type": "list", "elements": "str", "default": []},
            "failed": {"type": "list", "elements": "str", "default": []},
            "broken": {"type": "list", "elements": "str", "default": []},
            "given_up": {"type": "list", "elements": "str", "default": []},
            "one_batch": {"type": "bool", "default": False},
            "required": {"type": "bool"},
            "roles": {"type": "list", "elements": "str", "choices": ["added", "removing"], "default": []},
            "fingerprint": {"type": "str"},
            "release_roles": {"type": "bool", "default": False},
            "key": {"type": "str", "no_log": True},
            "continues": {"type": "bool", "default": False},
        },
    },
    "skip_hooks": {"type": "bool", "default": False},
    "fenced": {"type": "list", "elements": "str", "default": []},
}

PROMETHEUS: dict[str, Any] = {
    "type": "dict",
    "options": {
        "url": {"type": "str", "required": True, "no_log": True},
        "token": {"type": "str", "no_log": True},
        "username": {"type": "str"},
        "password": {"type": "str", "no_log": True},
        "headers": {"type": "dict", "no_log": True},
        "ca_cert": {"type": "path"},
        "timeout": duration(10),
    },
}

ROLLOUT: dict[str, Any] = {
    "max_unavailable": {"type": "raw"},
    "max_surge": {"type": "raw"},
    "pause": duration(),
    "canary": {"type": "raw"},
    "steps": {"type": "raw"},
    "verify": {
        "type": "dict",
        "options": {
            "enabled": {"type": "bool", "default": True},
            "seconds": duration(),
            "checks": {
                "type": "list",
                "elements": "dict",
                "options": {
                    "name": {"type": "str", "required": True},
                    "query": {"type": "str", "required": True},
                    "max": {"type": "raw"},
                    "min": {"type": "raw"},
                },
            },
        },
    },
    "rollback": {"type": "bool"},
    "method": {"type": "str", "choices": ["replace", "auto"]},
    "drifted": {"type": "bool"},
    "last": {"type": "list", "elements": "str"},
}
ONCE: dict[str, Any] = {
    "undo": {"type": "bool"},
    "action": {"type": "str", "choices": ["configure", "reboot", "replace", "restore", "cancel"]},
    "members": {"type": "list", "elements": "str"},
    "request_id": {"type": "str"},
    "snapshot": {"type": "str"},
    "force": {"type": "bool"},
}
"""What `rollout` has beyond the terms that can be stored."""


def _setting(**options: Any) -> dict[str, Any]:
    return {"type": "dict", "options": {"enabled": {"type": "bool", "default": True}, **options}}


# None of these has a default of its own: it would overwrite the stored setting.
SETTINGS: dict[str, Any] = {
    "floating_ip": _setting(
        network={"type": "str"},
        addresses={"type": "list", "elements": "str"},
        retain={"type": "bool"},
        nat_destination={"type": "str"},
    ),
    "dns": _setting(zone={"type": "str"}, ttl=duration(60), ptr={"type": "bool", "default": False}),
    "fixed_ips": {"type": "dict"},
    "power": {"type": "str", "choices": ["running", "stopped"]},
    "security_group_rules": {
        "type": "list",
        "elements": "dict",
        "context": {
            "limits": {
                "address": ("remote_ip_prefix", "remote_group"),
                "protocol": ("protocol",),
                "port": ("port_range_min", "port_range_max"),
            }
        },
        "options": {
            "direction": {"type": "str", "choices": ["ingress", "egress"], "default": "ingress"},
            "ether_type": {"type": "str", "choices": ["IPv4", "IPv6"], "aliases": ["ethertype"]},
            "protocol": {"type": "str"},
            "port_range_min": {"type": "int"},
            "port_range_max": {"type": "int"},
            "remote_ip_prefix": {"type": "str"},
            "remote_group": {"type": "str"},
            "description": {"type": "str"},
        },
    },
    "placement": _setting(
        policy={"type": "str", "choices": ["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"]},
        max_server_per_host={"type": "int"},
        server_group={"type": "str"},
    ),
    "availability_zones": {"type": "list", "elements": "str"},
    "fallback": _setting(zones={"type": "bool", "default": False}, flavors={"type": "list", "elements": "str"}),
    "load_balancers": {
        "type": "list",
        "elements": "dict",
        "options": {
            "pool": {"type": "str", "required": True},
            "port": {"type": "int", "required": True, "aliases": ["protocol_port"]},
            "drain_seconds": duration(30),
            "weight": {"type": "int", "default": 1},
            "subnet": {"type": "str"},
        },
    },
    "termination_policy": {"type": "str", "choices": ["newest", "oldest"]},
    "rolling_update": _setting(**ROLLOUT),
    "health_check": _setting(
        type={"type": "str", "choices": ["status", "tcp", "http", "https", "load_balancer"]},
        port={"type": "int"},
        path={"type": "str"},
        server_name={"type": "str"},
        validate_certs={"type": "bool", "default": False},
        use_fixed_ip={"type": "bool", "default": False},
        grace_period=duration(120),
        interval=duration(2),
        timeout=duration(3),
        unhealthy_threshold={"type": "int", "default": 3},
        stopped_is_unhealthy={"type": "bool", "default": False},
    ),
    "autoscale": _setting(
        targets={
            "type": "list",
            "elements": "dict",
            "options": {
                "name": {"type": "str", "required": True},
                "target": {"type": "raw", "required": True},
                "kind": {"type": "str", "choices": ["average", "total"], "default": "average"},
                "query": {"type": "str"},
            },
        },
        tolerance={"type": "raw", "default": 10},
        warmup=duration(120),
        scale_in_after=duration(300),
        schedules={
            "type": "list",
            "elements": "dict",
            "options": {
                "name": {"type": "str", "required": True},
                "days": {"type": "list", "elements": "str"},
                "from": {"type": "raw"},
                "to": {"type": "raw"},
                "time_zone": {"type": "str", "default": "UTC"},
                "min_size": {"type": "int"},
                "max_size": {"type": "int"},
            },
        },
    ),
    "warm_pool": _setting(size={"type": "int"}),
    "max_age": duration(),
    "heal": _setting(max_unhealthy={"type": "raw"}, with_volumes={"type": "bool", "default": False}),
}

LAUNCH_CONFIG: dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "keep_versions": {"type": "int"},
    **RECIPE,
}

SCALING_GROUP: dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "purge": {"type": "bool", "default": False},
    "launch_config": {"type": "str"},
    "launch_config_version": {"type": "raw"},
    "launch_spec": LAUNCH_SPEC,
    "vars": {"type": "str", "no_log": True},
    "desired_capacity": {"type": "int"},
    "initial_capacity": {"type": "int"},
    "min_size": {"type": "int"},
    "max_size": {"type": "int"},
    "rollout": {"type": "dict", "options": {**ROLLOUT, **ONCE}},
    "prometheus": PROMETHEUS,
    **SETTINGS,
    **LIFECYCLE,
}
ONE_RECIPE = [("launch_spec", "launch_config"), ("launch_spec", "launch_config_version")]
"""The options of `SCALING_GROUP` that exclude each other."""
