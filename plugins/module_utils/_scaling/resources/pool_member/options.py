# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `load_balancers` as a stored setting."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from ...._cloud import balancers, lookup
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import InvalidInput, Refused
from ...model.group import Group
from ...options.declaring import Declared
from ...policy.previous import PREVIOUS
from .model import CAME_WITH_VERSION, FOR_NEW_VERSION, FORMER, LOAD_BALANCERS, WENT_WITH_VERSION, Entry, Joining, Pool

_RANGES = {"port": (1, 65535), "weight": (0, 256), "drain_seconds": (0, 3600)}


def declare(task: Declared, group: Group) -> Group:
    given, before = task.options["load_balancers"], LOAD_BALANCERS.of(task.before.group)
    listed = cache(lambda: balancers.pools(task.resolver.cloud))
    group = _following_the_version(task, group, listed)
    if given is not None:
        seen = {it.id: {"id": it.id, "name": it.name} for it in task.before.snapshot.all(Pool)}
        known = [seen[it.pool_id] for it in before if it.pool_id in seen]
        wanted = []
        for item in given:
            name = _checked(item)["pool"].strip()
            pool = lookup.pick("pool", name, known if any(name in it.values() for it in known) else listed())
            wanted.append(_joining(task, group, item, pool))
        if len({(it.pool_id, it.port) for it in wanted}) < len(wanted):
            raise InvalidInput("`load_balancers` lists a pool twice with the same `port`.")
        group = LOAD_BALANCERS.set(group, tuple(wanted))
    joined = LOAD_BALANCERS.of(group)
    if joined and not before:
        balancers.require_additive_batches(task.resolver.cloud)
    if group.check.by_pool and not joined:
        raise InvalidInput("The `health_check` of type load_balancer needs `load_balancers`. Change one of them.")
    if group.check.by_pool and (joined != before or not task.before.group.check.by_pool):
        _require_monitor(listed(), joined)
    _require_judge(task, group, listed)
    if joined != before:
        world, new = task.before.with_group(group), FOR_NEW_VERSION.of(group)
        given_again = not (before or task.before.group.spec.flavor_id)  # to a group whose record is being rebuilt
        behind = not given_again and any(it.server and world.outdated(it.server) for it in world.staying)
        had = {(it.pool_id, it.port) for it in (*FORMER.of(group), *before) if it not in new}
        group = FOR_NEW_VERSION.set(group, tuple(it for it in joined if behind and (it.pool_id, it.port) not in had))
    gone = {(it.pool_id, it.port): it for it in (*FORMER.of(group), *before)}
    kept = {(it.pool_id, it.port) for it in joined}
    return FORMER.set(group, tuple(it for key, it in gone.items() if key not in kept))


def _following_the_version(task: Declared, group: Group, pools: Callable[[], list[Json]]) -> Group:
    """An undo brings back the pools that a finished rollout replaced, unless they are gone or were changed since."""
    earlier, came, went = task.before.group, CAME_WITH_VERSION.of(group), WENT_WITH_VERSION.of(group)
    undoes, joined = group.undone and group.spec.digest != earlier.spec.digest, LOAD_BALANCERS.of(group)
    if not came or not (undoes or _previous_digest(group) != _previous_digest(earlier)):
        return group
    if undoes and set(came) <= set(joined) and {it.pool_id for it in went} <= {it["id"] for it in pools()}:
        by_place = {(it.pool_id, it.port): it for it in (*went, *joined) if it not in came}
        group = LOAD_BALANCERS.set(group, tuple(by_place.values()))
    return WENT_WITH_VERSION.set(CAME_WITH_VERSION.set(group, ()), ())


def _previous_digest(group: Group) -> str | None:
    return previous.recipe.spec.digest if (previous := PREVIOUS.of(group)) else None


def _checked(item: Mapping[str, Any]) -> Mapping[str, Any]:
    for name, (low, high) in _RANGES.items():
        if not low <= item[name] <= high:
            raise InvalidInput(f"In `load_balancers`, `{name}` must be from {low} to {high}, not {item[name]}.")
    if not item["pool"].strip():
        raise InvalidInput("In `load_balancers`, `pool` is empty. Give the name or id of an Octavia pool.")
    return item


def _joining(task: Declared, group: Group, item: Mapping[str, Any], pool: Json) -> Joining:
    subnet, subnet_id = (item["subnet"] or "").strip() or None, None
    if subnet:
        stored = LOAD_BALANCERS.of(task.before.group) if group.spec.nics == task.before.group.spec.nics else ()
        subnet_id = next((it.subnet_id for it in stored if it.subnet == subnet), None)
        subnet_id = subnet_id or _subnet_id(task.resolver.cloud, group, subnet)
    name = pool["name"] or pool["id"]
    return Joining(name, pool["id"], item["port"], item["drain_seconds"], item["weight"], subnet, subnet_id)


def _subnet_id(cloud: Cloud, group: Group, wanted: str) -> str:
    found = cloud.network.list("/subnets", "subnets", params={"network_id": [it.network_id for it in group.spec.nics]})
    if not any(wanted in (it["id"], it["name"]) for it in found):
        names = ", ".join(it["name"] or it["id"] for it in found) or "none"
        raise InvalidInput(f"The members' networks have no subnet '{wanted}' to join a pool from. They have: {names}.")
    return str(lookup.pick("subnet", wanted, found)["id"])


def _watched(pools: list[Json]) -> set[str]:
    return {it["id"] for it in pools if it.get("healthmonitor_id") and it.get("listeners")}


def _require_judge(task: Declared, group: Group, pools: Callable[[], list[Json]]) -> None:
    """Requests that reach the members today go to another port only if something checks that port."""
    joined, check = LOAD_BALANCERS.of(group), group.health_check
    if check and check.type == "status":
        return
    served = {(it.pool_id, it.port) for it in task.before.own(Entry)}
    dropped = served - {(it.pool_id, it.port) for it in joined}
    known = {port for pool_id, port in dropped} | ({check.port} if check else set())
    for item in (it for it in joined if (it.pool_id, it.port) not in served):
        in_use = dropped or any(pool_id == item.pool_id for pool_id, port in served)
        if in_use and item.port not in known and item.pool_id not in _watched(pools()):
            raise Refused(
                f"Pool {item.pool} has no monitor and the group's health check does not probe port {item.port}, so "
                f"nothing could tell whether the members answer there. Add `health_check: {{type: tcp, port: "
                f"{item.port}}}` or a monitor, or `health_check: {{type: status}}` to go without.",
                unchanged=True,
            )


def _require_monitor(pools: list[Json], joined: tuple[Joining, ...]) -> None:
    if _watched(pools).isdisjoint(it.pool_id for it in joined):
        raise InvalidInput(
            "The `health_check` of type load_balancer needs a pool with a listener and a health monitor, and "
            f"{', '.join(it.pool for it in joined)} lacks that. Add it, or use another type."
        )
