# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups and snapshots for the planners, which are pure."""

from dataclasses import replace

from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine import preflight
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.demand import Quotas
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.forecasting import forecast
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.observe import opened
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Context, Intent, Memory
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Group, Slot, Source
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import Mark
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import Problem, Write
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Notes, Server, Snapshot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec, Nic
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import roster
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources import questions
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.floating_ip.model import (
    Address,
    FloatingIps,
    PortOf,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.pool_member.leaving import AllPools
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.port.model import Port
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.security_group.model import (
    SecurityGroup,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server import (
    checks,
    namesakes,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server_group.kind import HostCount
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume import (
    questions as about_volumes,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume_snapshot.reading import (
    Snapshots,
)

UID = "f" * 32
OLD = LaunchSpec("old-image", "flavor", (Nic("net"),), vcpus=1, ram=512)
NEW = replace(OLD, image_id="new-image")
DEFAULT = frozenset({"default"})
IMAGE, FLAVOR = {"status": "active"}, {"disk": 1}
NETWORK = {"name": "net", "project_id": "ours", "subnets": ["subnet"]}

ALL_IS_WELL = {
    checks.Bootable: (IMAGE, FLAVOR),
    checks.HasKeyPair: True,
    namesakes.WasBegun: True,
    namesakes.Named: frozenset(),
    questions.WhoAsks: questions.Caller("ours", admin=False),
    questions.Zones: {"az1": True, "az2": True, "a": True, "b": True, "c": True},
    questions.Network: NETWORK,
    PortOf: None,
    questions.Subnets: [{"id": "subnet", "ip_version": 4}],
    questions.Routes: {"subnet": {"public"}},
    about_volumes.VolumeZones: frozenset({"az1", "az2"}),
    Snapshots: [],
    about_volumes.CanKeepVolumes: True,
    AllPools: [],
    HostCount: None,
    Quotas: {},
}
"""By the type of a question: the planners' input where a case gives no other."""


def mark(role, slot, **details):
    return Mark("web", UID, role, slot, **details)


def group(size, spec=OLD, **fields):
    fields = {"floating_ip": FloatingIps("public"), "desired_capacity": size, **fields}
    settings = {it.name: value for it in KINDS.settings if (value := fields.pop(it.name, None))}
    slots = tuple(map(Slot, range(1, size + 1)))
    return Group("web", UID, spec=spec, source=Source(version=1), slots=slots, settings=settings, **fields)


def port(slot, turn=0, **fields):
    usual = {"network_id": "net", "fixed_ips": ("127.0.0.2",), "subnet_ids": ("subnet",), "security_group_ids": DEFAULT}
    fields = {"id": f"port{slot}.{turn}", "name": f"web-{slot}", **usual, **fields}
    return Port(mark=mark("port", slot, turn=turn, key="0"), **fields)


def server(slot, turn=0, spec=OLD, **fields):
    usual = {"name": f"web-{slot}", "status": "ACTIVE", "launched": 1, "host_id": f"host{slot}"}
    fields = {"id": f"server{slot}.{turn}", **usual, **fields}
    return Server(mark=mark("server", slot, turn=turn, key=spec.digest), tags=("flotilla", "flotilla:web"), **fields)


def address(slot, port_id):
    return Address(f"address{slot}", mark("address", slot), f"127.1.0.{slot}", network_id="public", port_id=port_id)


def member(slot, **fields):
    running = server(slot, **fields)
    return [running, port(slot, device_id=running.id), address(slot, f"port{slot}.0")]


def members(size):
    return [resource for slot in range(1, size + 1) for resource in member(slot)]


def recorded(resources, **notes):
    """The notes of a run that ended with these resources."""
    return Notes({it.id: it.mark for it in resources if it.mark}, complete=True, **notes)


def snapshot(resources, notes=None):
    return Snapshot({it.id: it for it in (SecurityGroup("default", None, "default"), *resources)}, notes or Notes())


def context(wanted, resources, intent=None, notes=None, stored=None):
    """After the roster has been reconciled, as a run has it."""
    seen = snapshot(resources, notes)
    world = opened("web", stored or wanted, seen, KINDS).with_group(wanted)
    found = Context(world, intent or Intent(roll=True), Memory(now=10_000, before=frozenset(seen.resources)))
    return found.with_group(roster.reconcile(found))


def answering(found, answers=None):
    known = ALL_IS_WELL | (answers or {})
    return lambda asked: found.memory.answers.update({it: known[type(it)] for it in asked})


def planned(found, answers=None):
    while (plan := forecast(found, answering(found, answers))).questions:
        answering(found, answers)(plan.questions)
    return plan


def checked(found, answers=None):
    """The plan, or the refusal, of a run before its first write."""
    return preflight.check(found, None, answering(found, answers))[1]


def words(found, answers=None):
    """A plan's writes and problems, as text."""
    items = (item for track in planned(found, answers).tracks for item in track.items)
    return [
        f"{it.action} {it.label.target}" if isinstance(it, Write) else "problem"
        for it in items
        if isinstance(it, Write | Problem)
    ]
