# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 5 across an upgrade: the checkout finishes what a killed run of the release left half done."""

import pytest

from tests.integration.harm.scenes import IN_PLACE, assert_serving, kill_after
from tests.integration.moves.scenes import ACTION, boot_group, hosts, marked, migrations, statuses
from tests.integration.scaling.support import HTTP, NEXT, addresses, assert_idle, counts, images, web

SURGE = {"max_surge": 1}


@pytest.mark.more
@pytest.mark.parametrize(
    ("budget", "request_"),
    [
        pytest.param(IN_PLACE, "DELETE /v2.1/servers/", id="old-server-deleted", marks=pytest.mark.more),
        pytest.param(IN_PLACE, "POST /v2.1/servers$", id="successor-sent", marks=pytest.mark.more),
        pytest.param(SURGE, "POST /v2.1/servers$", id="surge-sent"),
        pytest.param(SURGE, "PUT /v2.0/floatingips/", id="surge-passed", marks=pytest.mark.more),
    ],
)
def test_a_rollout(project, released, budget, request_):
    project.module("scaling_group", env=released, **web(2, health_check=HTTP))
    own, old = addresses(project), project.resources()["servers"]
    roll = {"name": "web", "launch_spec": NEXT, "rolling_update": budget}
    kill_after(project, {"match": request_}, "scaling_group", env=released, **roll)
    begun = project.resources()["servers"] - old

    project.module("scaling_group", **roll)

    assert images(project) == {"web-1": "cirros-next", "web-2": "cirros-next"}
    assert begun <= project.resources()["servers"]
    assert counts(project) == {"servers": 2, "ports": 2, "floating_ips": 2, "records": 1}
    assert_serving(project, own)
    assert_idle(project, "scaling_group", **roll)


@pytest.mark.more
def test_a_move_that_left_its_servers_shelved(new_project, released, wait_until):
    project = new_project(router=False)
    stopped = boot_group(project, "db", "affinity", ["compute1"] * 2)[1]
    project.act(stopped["id"], "os-stop")
    move = {"role": "admin", "server": "db-1", "away_from": "compute1", "allow_downtime": True}
    kill_after(project, {"match": ACTION, "body_match": '"shelve"', "skip": 1}, "server_migrate", env=released, **move)
    wait_until(lambda: hosts(project) == {"db-1": None, "db-2": None})

    project.module("server_migrate", **move)

    assert hosts(project)["db-1"] == hosts(project)["db-2"] != "compute1"
    assert (statuses(project), marked(project), project.images()) == ({"db-1": "ACTIVE", "db-2": "SHUTOFF"}, [], [])


@pytest.mark.more
def test_a_resize_that_was_left_unconfirmed(new_project, released, wait_until):
    project = new_project(router=False)
    [server] = boot_group(project, "app", "anti-affinity", ["compute1"])
    resize = {"server": "app-1", "flavor": "m1.small"}
    kill_after(project, {"match": ACTION, "body_match": '"resize"'}, "server_resize", env=released, **resize)
    wait_until(lambda: project.settled(server["id"])["status"] == "VERIFY_RESIZE")

    project.module("server_resize", **resize)

    assert (statuses(project), marked(project), len(migrations(project))) == ({"app-1": "ACTIVE"}, [], 1)
    assert project.server("app-1")["flavor"]["original_name"] == "m1.small"
