# SPDX-License-Identifier: GPL-3.0-or-later
"""Snapshots for the planners' tests."""

from dataclasses import replace

from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Group, Slot, Source
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import Mark, Role
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import (
    Intent,
    Memory,
    Problem,
    Task,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.resources import (
    Address,
    Port,
    Server,
    Snapshot,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import FloatingIps
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec, Nic
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.world import World
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.planners import roster
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.planners.context import Context
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.planners.converge import plan_group

UID = "f" * 32
OLD = LaunchSpec("old-image", "flavor", (Nic("net"),), vcpus=1, ram=512)
NEW = replace(OLD, image_id="new-image")
DEFAULT = frozenset({"default"})


def mark(role, slot, **details):
    return Mark("web", UID, role, slot, **details)


def group(size, spec=OLD, **settings):
    settings = {"floating_ip": FloatingIps("public"), "desired_capacity": size, **settings}
    return Group(
        "web", UID, spec=spec, source=Source(version=1), slots=tuple(map(Slot, range(1, size + 1))), **settings
    )


def port(slot, turn=0, **fields):
    fields = {"network_id": "net", "fixed_ips": ("127.0.0.2",), "security_group_ids": DEFAULT, **fields}
    return Port(f"port{slot}.{turn}", mark(Role.PORT, slot, turn=turn, key="0"), **fields)


def server(slot, turn=0, spec=OLD, **fields):
    fields = {"id": f"server{slot}.{turn}", "status": "ACTIVE", "launched": 1, "host_id": f"host{slot}", **fields}
    return Server(mark=mark(Role.SERVER, slot, turn=turn, key=spec.digest), tags=("flotilla", "flotilla:web"), **fields)


def address(slot, port_id):
    return Address(f"address{slot}", mark(Role.ADDRESS, slot), ip=f"127.1.0.{slot}", port_id=port_id)


def member(slot, **fields):
    running = server(slot, **fields)
    return [running, port(slot, device_id=running.id), address(slot, f"port{slot}.0")]


def members(size):
    return [resource for slot in range(1, size + 1) for resource in member(slot)]


def context(wanted, resources, intent=None):
    """After the roster has been reconciled, as a run has it."""
    snapshot = Snapshot({it.id: it for it in resources}, "default")
    found = Context(
        World(wanted, snapshot), intent or Intent(roll=True), Memory(now=10_000, before=frozenset(snapshot.resources))
    )
    return replace(found, world=found.world.with_group(roster.reconcile(found)))


def words(found):
    """A plan's tasks and problems, as text."""
    items = (item for track in plan_group(found).tracks for item in track.items)
    return [
        f"{it.action} {it.target}" if isinstance(it, Task) else "problem"
        for it in items
        if isinstance(it, Task | Problem)
    ]
