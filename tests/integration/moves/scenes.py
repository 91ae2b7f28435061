# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Setting the scene for moves, and looking at it afterwards."""

import pytest

HOST = "OS-EXT-SRV-ATTR:host"
ACTION = "POST /v2.1/servers/[^/]+/action"

late_check_on_and_off = pytest.mark.parametrize("late_check", [True, False], ids=["late-check", "no-late-check"])


def boot_group(project, name, policy, hosts, **options):
    """Members `name-1`, `name-2` and so on, one on each of `hosts`."""
    group = project.server_group(name, policy, **options.pop("rules", {}))
    options.setdefault("network", False)
    return [project.boot(f"{name}-{number}", host, group, **options) for number, host in enumerate(hosts, 1)]


def force_onto(project, server, host):
    """Stage a breach the way operators cause one. It turns the project's late check off."""
    project.faults(late_policy_check=False)
    body = {"os-migrateLive": {"host": host, "block_migration": "auto", "force": True}}
    project.admin.compute.post(f"/servers/{server['id']}/action", json=body, microversion="2.67").raise_for_status()
    assert project.settled(server["id"])[HOST] == host


def hosts(project):
    return {server["name"]: server[HOST] for server in project.servers()}


def statuses(project):
    return {server["name"]: server["status"] for server in project.servers()}


def marked(project):
    return [server["name"] for server in project.servers() if "flotilla:move" in server["metadata"]]


def migrations(project):
    """Those of the project's servers, whoever asked for them, oldest first."""
    found = (project.api.find("nova", "/os-migrations", instance_uuid=server["id"]) for server in project.servers())
    return sorted((entry for entries in found for entry in entries), key=lambda entry: entry["id"])


def failure(project, module, **options):
    result = project.spawn(module, **options).result()
    assert result["failed"], result
    assert "Unexpected" not in result["msg"]
    return result


def kill_after(project, wait_until, action, module, *, skip=0, **options):
    """Run a module until Nova has accepted a write with the key `action`, and kill it before it hears so."""
    project.faults(
        http=[{"match": "^POST /v2.1/servers/", "body_match": f'"{action}"', "skip": skip, "after": True, "hang": 600}]
    )
    with project.recording() as recording:
        process = project.spawn(module, **options)
        wait_until(lambda: recording.faulted or not process.running, what=f"the action {action}")
    assert process.running, process.output
    process.kill()
    project.faults()


def kill_at(project, wait_until, match, module, *, skip=0, **options):
    """As `kill_after`, for a write that is known by its method and path."""
    project.faults(http=[{"match": match, "skip": skip, "after": True, "hang": 600}])
    with project.recording() as recording:
        process = project.spawn(module, **options)
        wait_until(lambda: recording.faulted or not process.running, what=match)
    assert process.running, process.output
    process.kill()
    project.faults()


def disabled(sandbox):
    return {name: it["disabled_reason"] for name, it in sandbox.services().items() if it["status"] == "disabled"}


def host_notes(project):
    return [it["name"] for it in project.api.find("nova", "/os-aggregates") if it["name"].startswith("flotilla")]
