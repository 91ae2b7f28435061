# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves on clouds that keep deleted or shelved servers on their hosts, or have a cell that is down."""

from contextlib import contextmanager

import pytest

from tests.integration.clouds.scenes import execute, inventory, web
from tests.integration.harm.scenes import assert_refused, assert_warns
from tests.integration.moves.scenes import ACTION, HOST, boot_group, hosts, marked, statuses
from tests.integration.scaling.support import ids
from tests.sandbox.profiles import FAR_CELL

pytestmark = pytest.mark.separate


@pytest.mark.exclusive
@pytest.mark.profile("soft-delete")
def test_a_drain_tells_of_a_soft_deleted_server(project, wait_until):
    _kept, gone = (project.boot(name, "compute1", network=False) for name in ("kept", "gone"))
    project.client().delete("nova", f"/servers/{gone['id']}")
    wait_until(lambda: len(project.servers()) == 1, what="the soft delete")

    result = project.run("host_drain", hosts=["compute1"], role="admin")

    assert hosts(project)["kept"] != "compute1"
    assert_warns(result, "soft-deleted", gone["id"])


@pytest.mark.profile("late-offload")
def test_an_affinity_group_moves_where_offloading_is_delayed(project):
    boot_group(project, "db", "affinity", ["compute1", "compute1"])
    move = {"servers": ["db-1", "db-2"], "allow_downtime": True}
    running = {"db-1": "ACTIVE", "db-2": "ACTIVE"}

    result = project.fail("server_migrate", **move, away_from=project.server("db-1")["hostId"])
    assert (result["code"], statuses(project), marked(project)) == ("forbidden", running, []), result["msg"]

    project.run("server_migrate", **move, host="compute3", role="admin")
    assert (set(hosts(project).values()), statuses(project), marked(project)) == ({"compute3"}, running, [])


def test_a_resize_that_lands_beside_a_peer_is_reverted(project, wait_until):
    """The peer is forced onto the new host before the module hears that the resize was accepted."""
    server, peer = boot_group(project, "db", "anti-affinity", ["compute1", "compute2"])
    project.faults(
        late_policy_check=False, http=[{"match": ACTION, "body_match": '"resize"', "after": True, "hang": 600}]
    )
    run = project.spawn("server_resize", server="db-1", flavor="m1.small")
    wait_until(lambda: project.settled(server["id"])["status"] == "VERIFY_RESIZE", what="the resize")
    landed = project.server("db-1")[HOST]
    body = {"os-migrateLive": {"host": landed, "block_migration": "auto", "force": True}}
    project.admin.compute.post(f"/servers/{peer['id']}/action", json=body, microversion="2.67").raise_for_status()
    assert project.settled(peer["id"])[HOST] == landed
    project.faults()

    result = run.result()

    assert (result["failed"], result["code"]) == (True, "conflict"), result
    assert hosts(project) == {"db-1": "compute1", "db-2": landed}
    assert project.server("db-1")["flavor"]["original_name"] == "m1.tiny"
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])


@contextmanager
def in_a_cell_that_is_down(sandbox, server_id):
    """Nova's API takes the server for one of the second cell, whose database fails every query."""
    to_cell = "UPDATE instance_mappings SET cell_id = (SELECT id FROM cell_mappings WHERE name = ?)"
    tables = ("instances", "services", "compute_nodes", "migrations")
    execute(sandbox, "nova_api", f"{to_cell} WHERE instance_uuid = ?", "cell2", server_id)
    for table in tables:
        execute(sandbox, FAR_CELL, f"ALTER TABLE {table} RENAME TO lost_{table}")
    try:
        yield
    finally:
        for table in tables:
            execute(sandbox, FAR_CELL, f"ALTER TABLE lost_{table} RENAME TO {table}")
        execute(sandbox, "nova_api", f"{to_cell} WHERE instance_uuid = ?", "cell1", server_id)


@pytest.mark.exclusive
@pytest.mark.profile("cells")
def test_a_cell_that_is_down(sandbox, project):
    """Field report 81."""
    project.run("scaling_group", **web(2))
    before = ids(project)
    peers = boot_group(project, "db", "anti-affinity", ["compute1", "compute2"])
    drained = {"compute1", hosts(project)["web-2"]}

    with in_a_cell_that_is_down(sandbox, before["web-2"]):
        assert inventory(project).stats["hosts"] == ["web-1", "web-2"]
        with project.recording() as log:
            project.spawn("scaling_group_heal", group="web").result()
        assert [it for it in log.writes if it.service != "glance"] == []
        for host in drained:
            assert_refused(project, "host_drain", "cell", "down", code="cloud_error", hosts=[host], role="admin")
        assert not project.run("cloud_check", role="admin")["features"]["drain"]["usable"]

    with in_a_cell_that_is_down(sandbox, peers[1]["id"]):
        assert inventory(project).stats["hosts"] == ["web-1", "web-2"]
        move = {"servers": ["db-1"], "away_from": "compute1", "role": "admin"}
        assert_refused(project, "server_migrate", "cell", "down", code="cloud_error", **move)
    assert before.items() <= ids(project).items()
