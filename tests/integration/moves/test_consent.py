# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Consent for each server, the choice of hosts, and what a drain leaves behind."""

import pytest

from tests.integration.moves.scenes import (
    boot_group,
    failure,
    host_notes,
    hosts,
    kill_after,
    kill_at,
    migrations,
    statuses,
)

HOST = "compute6"
CONSENT = "flotilla:migration"


def boot(project, name, host=HOST, consent="", **options):
    return project.boot(name, host, network=False, metadata={CONSENT: consent} if consent else {}, **options)


def notes(project):
    """What the collection has left in the servers' metadata."""
    return {(s["name"], key) for s in project.servers() for key in s["metadata"] if key != CONSENT}


def warnings(result):
    return " ".join(map(str, result["warnings"]))


@pytest.mark.more
@pytest.mark.exclusive
def test_a_drain_asks_each_server_and_starts_again_what_it_had_to_stop(sandbox, project, new_project):
    other = new_project(router=False)
    boot(project, "plain"), boot(project, "cold", consent=" Cold"), boot(other, "kept (prod)")
    boot(other, "gpu", consent="never")
    other.act(boot(other, "off", consent="never")["id"], "os-stop")
    project.act(boot(project, "locked")["id"], "lock")
    task = {"role": "admin", "host": HOST, "exclude": ["kept (prod)"], "prefer_hosts": ["compute4"]}
    with project.recording() as recording:
        refused = failure(project, "host_drain", **task)
        rehearsal = project.module("host_drain", check=True, stop_blocked=True, **task)
    assert not recording.writes
    assert [entry["name"] for entry in refused["blocked"]] == ["gpu", "locked", "off"]

    result = project.module("host_drain", stop_blocked=True, **task)
    assert sorted(result["plan"], key=str) == sorted(rehearsal["plan"], key=str)
    assert hosts(project) == {"plain": "compute4", "cold": "compute4", "locked": HOST}
    assert sorted(entry["migration_type"] for entry in migrations(project)) == ["live-migration", "migration"]
    left = {"kept (prod)": "ACTIVE", "gpu": "SHUTOFF", "off": "SHUTOFF", "locked": "SHUTOFF"}
    assert statuses(project) | statuses(other) == {"plain": "ACTIVE", "cold": "ACTIVE", **left}
    assert {entry["name"]: entry["status"] for entry in result["left"]} == left
    assert f"{HOST} is not empty" in warnings(result)
    with project.recording() as recording:
        again = project.module("host_drain", stop_blocked=True, **task)
    assert (again["changed"], recording.writes, len(again["left"])) == (False, [], 4)

    project.module("host_drain", role="admin", host=HOST, state="enabled")
    assert [name for name, status in (statuses(project) | statuses(other)).items() if status != "ACTIVE"] == ["off"]
    assert not notes(project) | notes(other)
    assert sandbox.services()[HOST]["status"] == "enabled"


@pytest.mark.soak
@pytest.mark.exclusive
def test_a_server_that_was_moved_after_a_drain_stopped_it_is_started(sandbox, project):
    boot(project, "a"), boot(project, "b")
    project.module("host_drain", role="admin", host=HOST, stop_blocked=True, max_moves=0)
    project.module("server_migrate", role="admin", placements={"a": "compute2", "b": "compute4"})
    sandbox.disable("compute4")
    result = project.module("host_drain", role="admin", host=HOST, state="enabled")
    assert statuses(project) == {"a": "ACTIVE", "b": "SHUTOFF"}
    assert "on no host in service: b" in warnings(result)
    project.module("host_drain", role="admin", host="compute4", state="enabled")
    assert (statuses(project), notes(project)) == ({"a": "ACTIVE", "b": "ACTIVE"}, set())


@pytest.mark.soak
def test_placements_are_one_plan_and_to_hosts_confines_a_move(project):
    boot_group(project, "web", "anti-affinity", ["compute1", "compute3"])
    boot(project, "lone", "compute1")
    task = {"role": "admin", "placements": {"web-1": "compute3", "web-2": "compute1"}, "same_zone": True}
    rehearsal = project.module("server_migrate", check=True, **task)
    assert rehearsal["moves"][0]["destination"] == "compute5"
    assert len(rehearsal["moves"]) == 3

    task = {"role": "admin", "server": "lone", "to_hosts": ["compute2"]}
    assert "same_zone rules out compute2" in failure(project, "server_migrate", same_zone=True, **task)["msg"]
    result = project.module("server_migrate", **task)
    assert (hosts(project)["lone"], result["moves"][0]["crosses_zones"]) == ("compute2", True)
    assert "from zone az1 to zone az2: lone" in warnings(result)
    assert not project.module("server_migrate", **task)["changed"]

    task = {"role": "admin", "placements": {"web-1": "compute5", "lone": "compute3"}}
    project.module("server_migrate", **task)
    assert hosts(project) == {"web-1": "compute5", "web-2": "compute3", "lone": "compute3"}
    assert not project.module("server_migrate", **task)["changed"]


@pytest.mark.soak
def test_two_peers_change_places(project):
    boot_group(project, "web", "anti-affinity", ["compute1", "compute3"])
    project.module("server_migrate", role="admin", placements={"web-1": "compute3", "web-2": "compute1"})
    assert hosts(project) == {"web-1": "compute3", "web-2": "compute1"}


@pytest.mark.more
def test_the_loss_of_a_suspended_servers_memory_is_said_before(project):
    """Field report 73."""
    project.act(boot(project, "asleep", "compute1")["id"], "suspend")
    task = {"role": "admin", "server": "asleep", "away_from": "compute1"}
    assert "lose the memory that it has while SUSPENDED" in failure(project, "server_migrate", **task)["msg"]
    for check in (True, False):
        result = project.module("server_migrate", check=check, allow_downtime_for=["asleep"], **task)
        assert "asleep is SUSPENDED, and shelving loses its memory" in warnings(result)
    assert (hosts(project)["asleep"] != "compute1", statuses(project)) == (True, {"asleep": "SUSPENDED"})


@pytest.mark.soak
@pytest.mark.parametrize(
    ("module", "options", "code", "words"),
    [
        (
            "host_drain",
            {"host": HOST, "exclude": ["nobody"]},
            "invalid_input",
            "`exclude`: there is no server 'nobody'",
        ),
        ("host_drain", {"host": HOST, "to_hosts": []}, "invalid_input", "`to_hosts` names no host"),
        ("host_drain", {"host": HOST, "prefer_hosts": ["compute9"]}, "invalid_input", "no compute host 'compute9'"),
        ("server_migrate", {"placements": {"a": None}}, "invalid_input", "must give each server one host"),
        ("server_migrate", {"placements": {}, "host": HOST}, "invalid_input", "drop `servers`"),
        ("server_migrate", {"host": HOST}, "invalid_input", "either `servers` or `placements`"),
        ("server_migrate", {"server": "a", "to_hosts": HOST, "role": "manager"}, "forbidden", "`to_hosts` needs"),
        ("host_balance", {"threshold": 101}, "invalid_input", "from 0 to 100"),
        ("host_balance", {"hosts": []}, "invalid_input", "names no host"),
        ("host_balance", {"role": "manager"}, "forbidden", "needs the admin role"),
    ],
)
def test_bad_input(project, module, options, code, words):
    result = failure(project, module, **{"role": "admin", **options})
    assert (result["code"], result["changed"]) == (code, False)
    assert words in result["msg"]


@pytest.mark.soak
@pytest.mark.exclusive
@pytest.mark.parametrize("gives_up", [False, True])
@pytest.mark.parametrize("write", ["flotilla:stopped", "os-stop"])
def test_a_kill_while_stopping_leaves_no_server_down(project, wait_until, write, gives_up):
    boot_group(project, "db", "affinity", [HOST, HOST])
    task = {"role": "admin", "host": HOST, "stop_blocked": True}
    kill_after(project, wait_until, write, "host_drain", **task)
    if not gives_up:
        project.module("host_drain", **task)
        assert set(statuses(project).values()) == {"SHUTOFF"}
        kill_after(project, wait_until, "os-start", "host_drain", role="admin", host=HOST, state="enabled")
        kill_at(project, wait_until, "^DELETE /v2.1/servers/", "host_drain", role="admin", host=HOST, state="enabled")
    project.module("host_drain", role="admin", host=HOST, state="enabled")
    assert (set(statuses(project).values()), set(hosts(project).values())) == ({"ACTIVE"}, {HOST})
    assert not notes(project)


@pytest.mark.soak
@pytest.mark.exclusive
def test_kills_while_remembering_and_restoring_lose_no_home(sandbox, project, wait_until):
    boot(project, "a"), boot(project, "b")
    boot_group(project, "db", "affinity", [HOST, HOST])
    before, host = hosts(project), {"role": "admin", "host": HOST, "allow_downtime": True}
    drain = {**host, "remember": True, "reason": "Firmware"}
    sandbox.disable(HOST, reason="A broken fan")  # which the drain notes in an aggregate
    kill_at(project, wait_until, "^POST /v2.1/os-aggregates", "host_drain", **drain)
    kill_after(project, wait_until, "flotilla:home", "host_drain", **drain)
    project.module("host_drain", **drain)
    assert HOST not in hosts(project).values()
    assert len(project.module("host_drain", state="restored", **host)["left"]) == 4

    enable = {**host, "state": "enabled", "keep_disabled": False}
    kill_at(project, wait_until, "^PUT /v2.1/os-services", "host_drain", **enable)
    project.module("host_drain", **enable)
    assert not host_notes(project)
    kill_after(project, wait_until, "unshelve", "host_drain", state="restored", **host)
    kill_at(project, wait_until, "^DELETE /v2.1/servers/.*home", "host_drain", state="restored", **host)
    project.module("host_drain", state="restored", **host)
    assert (hosts(project), set(statuses(project).values()), notes(project)) == (before, {"ACTIVE"}, set())
    assert not project.module("host_drain", state="restored", **host)["changed"]
