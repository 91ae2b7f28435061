# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One tier's settings, from the layers that give them to the options of the modules. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from ...filter.given import given
from ...module_utils._core.errors import InvalidInput

View = dict[str, Any]

_MERGED = ("launch_config", "vars")
_OF_THE_RECIPE = ("image", "flavor", "network", "key_name")
_SHORT = {"floating_ip_network": ("floating_ip", "network"), "dns_zone": ("dns", "zone")}
_EITHER = {"network": "nics", "nics": "network", "flavor": "flavor_ram", "flavor_ram": "flavor"}
_AS_THEY_ARE = (
    *("state", "launch_config_version", "fixed_ips", "power", "desired_capacity", "initial_capacity", "min_size"),
    *("max_size", "security_group_rules", "placement", "availability_zones", "fallback", "load_balancers"),
    *("floating_ip", "dns", "termination_policy", "rolling_update", "health_check", "autoscale", "heal", "vars"),
    *("warm_pool", "max_age", "prometheus", "cloud", "timeout"),
)


def layered(layers: Iterable[View]) -> View:
    """A later layer goes over the earlier ones, whichever way each writes a setting. A blank there unsets it."""
    found: View = {}
    for written in layers:
        layer = written | {key: as_dict(key, written[key]) for key in _MERGED if key in given(written)}
        recipe = {**given(layer).get("launch_config", {}), **{key: None for key in _OF_THE_RECIPE if key in layer}}
        outdone = {*recipe, *(_EITHER[key] for key in recipe if key in _EITHER)}
        if "launch_config" in found:
            found["launch_config"] = {key: it for key, it in found["launch_config"].items() if key not in outdone}
        outdone &= set(_OF_THE_RECIPE)
        outdone |= {"pool", "pool_port"} if "load_balancers" in layer else set()
        outdone |= {short for short, (long, key) in _SHORT.items() if _settles(layer, long, key)}
        merged = {key: found.get(key, {}) | layer[key] for key in _MERGED if key in given(layer)}
        found = given({key: it for key, it in found.items() if key not in outdone} | layer | merged)
    return found


def _settles(layer: View, option: str, key: str) -> bool:
    value = layer.get(option)
    return option in layer and not (isinstance(value, dict) and value.keys().isdisjoint((key, "enabled")))


def is_absent(settings: View) -> bool:
    return str(settings.get("state", "")).strip().lower() == "absent"


def module_options(name: str, settings: View) -> View:
    """An entry of the option `tiers` of the module service_tiers."""
    recipe = given(settings.get("launch_config", {})) | {
        key: settings[key] for key in _OF_THE_RECIPE if key in settings
    }
    config = settings.get("launch_config_name") or (recipe.get("name", name) if recipe else None)
    group = {"name": name, "launch_config": config} | {key: settings.get(key) for key in _AS_THEY_ARE}
    for short, (long, key) in _SHORT.items():
        if short in settings:
            group[long] = as_dict(long, group[long]) | {key: settings[short]}
    if pool := given({"pool": settings.get("pool"), "port": settings.get("pool_port")}):
        group["load_balancers"] = [pool]
    if is_absent(settings):
        group["purge"] = settings.get("purge")
    shared = given({key: settings.get(key) for key in ("cloud", "timeout")})
    return {"group": given(group), "launch_config": recipe | shared | {"name": config} if recipe else None}


def as_dict(name: str, value: Any) -> View:
    """A survey or `-e` gives it as text. The message never shows that, since it may be a secret."""
    try:
        found = yaml.safe_load(value) if isinstance(value, str) else value
    except (yaml.YAMLError, ValueError):
        found = value
    if found is not None and not isinstance(found, Mapping):
        raise InvalidInput(f"`{name}` must be a dict.")
    return dict(found or {})


def as_names(name: str, value: Any) -> list[str]:
    """A survey or `-e` gives a list as text."""
    names = re.split("[,\n]", value) if isinstance(value, str) else value or []
    if not isinstance(names, list) or not all(isinstance(it, str) for it in names):
        advice = " Give a role its variables in `scaled_service_vars`." * name.endswith("roles")
        raise InvalidInput(f"`{name}` must be a list of names.{advice}")
    return [it.strip() for it in names if it.strip()]
