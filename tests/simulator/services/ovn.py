# SPDX-License-Identifier: GPL-3.0-or-later
"""Pools of the provider OVN, all on one load balancer. Where its versions differ, it acts as the worst of them.

An entry gets requests from the moment that it is made, and until it has failed three checks. A check only connects, and
no security group stops it. All checks of an address need one mapping, which an entry of that address makes and removes.
"""

from ..project import OK, PORT, SICK, uuid

BALANCER = uuid(0, 9)
FALLS = 3


def create(project, pool, entry, *, in_batch):
    """A batch leaves a floating IP distributed, and the server's replies then bypass the load balancer's."""
    port = project.port_at(entry["address"])
    floating = port and any(it["port_id"] == port["id"] for it in project.floating_ips.values())
    entry.update(operating_status="OFFLINE", up=False, failures=0, mapped=False, bypasses=in_batch and floating)
    if entry["admin_state_up"]:
        entry["operating_status"] = "ONLINE" if pool["delay"] else "NO_MONITOR"
        _map(project, _beside(project, entry), mapped=True)
    if pool["delay"]:
        project.later(pool["delay"], lambda: _check(project, pool, entry))


def update(project, pool, entry):
    """Up to 9.0.0, enabling keeps the last status under a monitor. After that, disabling removes the mapping."""
    if not entry["admin_state_up"]:
        entry["operating_status"] = "OFFLINE"
        _map(project, (it for it in _beside(project, entry) if it["pool_id"] == pool["id"]), mapped=False)
    elif not any(it["delay"] for it in project.pools.values()):
        entry["operating_status"] = "NO_MONITOR"
    _route(project, entry)


def delete(project, entry):
    """Up to 8.0.0, the mapping goes for the other pools too."""
    _map(project, _beside(project, entry), mapped=False)


def _beside(project, entry):
    return [it for it in project.entries.values() if it["address"] == entry["address"]]


def _map(project, entries, *, mapped):
    for entry in entries:
        entry["mapped"] = mapped
        _route(project, entry)


def _route(project, entry):
    known = entry["mapped"] or not project.pools[entry["pool_id"]]["delay"]
    entry["up"] = known and entry["operating_status"] in ("ONLINE", "NO_MONITOR") and not entry["bypasses"]


def _check(project, pool, entry):
    """Without its mapping, an entry keeps the status that it had."""
    if entry["id"] not in project.entries:
        return
    if entry["mapped"] and entry["operating_status"] != "OFFLINE":
        server = project.server_at(entry["address"])
        listens = server and entry["protocol_port"] == PORT and project.guest(server) in (OK, SICK)
        entry["failures"] = 0 if listens else entry["failures"] + 1
        entry["operating_status"] = "ONLINE" if entry["failures"] < FALLS else "ERROR"
        _route(project, entry)
    project.later(pool["delay"], lambda: _check(project, pool, entry))
