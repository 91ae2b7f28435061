# SPDX-License-Identifier: GPL-3.0-or-later
"""A cold move of members, through the product's guard. The move itself is modelled: the guest is off for a while."""

from types import SimpleNamespace

from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import FlotillaError, Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._core.report import Report
from ansible_collections.flotilla.openstack.plugins.module_utils._placement import member_marks, outages
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.journal import Journal
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Layout, PlacedServer
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.consent import over_budget
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.operations.moves.guard import GroupGuard

from .modules import TIMEOUT, Result
from .oracle import require
from .project import ID
from .seam import Killed, SimulatedCloud, SimulatedOutside
from .services import nova

SECONDS_OFF = 20
MOVABLE = ("ACTIVE", "SHUTOFF")
_JOB = SimpleNamespace(fingerprint="job", owns=lambda server: True)


def move(wire, oracle, server_ids, *, by_operator):
    """One after the other, as far as they are not in other hands. One that is stopped is taken as for a shelving."""
    cloud, journal = SimulatedCloud(wire, read_only=False), Journal(Report())
    if by_operator:
        cloud.project_id, cloud.roles = "the operator's", frozenset({"admin"})
    guard, result = GroupGuard(SimulatedOutside(cloud), TIMEOUT), Result()
    run = outages.Outages(guard, _JOB, journal)
    try:
        run.end_earlier(_layout(wire.project), check_mode=False)
        for key in server_ids:
            layout = _layout(wire.project)
            if (server := layout.servers.get(key)) and server.status in MOVABLE and not (server.busy or server.locked):
                _move_one(run, outages.inform(guard, layout, [server]) or layout, key, oracle)
    except FlotillaError as error:
        result.code, result.msg = error.code.value, str(error)
    except (Killed, KeyboardInterrupt):
        result.code = "interrupted"
    result.plan = [(it.action, it.target) for it in journal.report.steps]
    result.warnings, result.writes = journal.report.warnings, wire.writes
    return result


def _move_one(run, layout, key, oracle):
    if why := over_budget(layout.servers[key]):
        raise Refused(why)
    project, server = oracle.project, oracle.project.servers[key]
    with run.of(layout, [layout.servers[key]], exempt=()) as outage:
        own = (it for it in project.entries.values() if "flotilla:web" in it["tags"] and it["admin_state_up"])
        pooled = oracle.slot_of(server) and any(project.server_at(it["address"]) is server for it in own)
        require(not pooled, 11, f"{server['name']} is moved while its pool sends it requests")
        before = {"status": server["status"], "on": server["on"]}
        with oracle.watch(SimpleNamespace(name="the move")):
            nova.change(project, server, status="RESIZE", task="resize_migrating", on=False)
        project.sleep(SECONDS_OFF)
        nova.change(project, server, task=None, **before)
    for casualty in outage.casualties:
        raise FlotillaError(casualty.reason, code=casualty.code)


def _layout(project):
    def placed(server):
        metadata = dict(server["metadata"])
        return PlacedServer(
            server["id"],
            server["name"],
            "host",
            ID,
            status=server["status"],
            task=server["task"] or "",
            locked=server["locked"],
            drained=member_marks.decode_drained(metadata.get(member_marks.DRAINED_KEY)),
            metadata=metadata,
            tags=tuple(server["tags"]),
        )

    return Layout({}, {key: placed(it) for key, it in project.servers.items()}, {})
