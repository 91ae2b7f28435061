# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 5 across an upgrade: the checkout finishes what a killed run of a release left half done."""

import pytest

from tests.integration.adoption.fleets import everything, give_address, give_volume, handovers, wiring
from tests.integration.adoption.fleets import marked as with_marks
from tests.integration.harm.scenes import assert_serving, holders, kill_after, members, record_of, with_data
from tests.integration.moves.scenes import ACTION, boot_group, hosts, marked, migrations, statuses
from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    addresses,
    assert_idle,
    counts,
    ids,
    images,
    plain,
    web,
)
from tests.integration.traffic.pools import POOL, assert_serves, served
from tests.integration.updates.scenes import AUTO, SMALL, flavors, nova_actions
from tests.integration.upgrade.releases import with_releases

IN_PLACE, SURGE = {"max_unavailable": 1}, {"max_surge": 1}
SOAK = pytest.mark.soak


def finish(project, **options):
    """The checkout's run converts the record, leaves nobody outdated, and leaves nothing for the next."""
    assert {it["flotilla_format"] for it in project.records()} <= {"1", "2"}
    project.module("scaling_group", **options)
    assert record_of(project)["flotilla_format"] == "3"
    assert not any(members(assert_idle(project, "scaling_group", **options), "outdated").values())


@with_releases(first="soak", second="more")
@pytest.mark.parametrize(
    "request_",
    [pytest.param("POST .*/volumes$", marks=SOAK), "POST /v2.1/servers$"],
    ids=["volume-sent", "server-sent"],
)
def test_a_growth(project, released, request_):
    options = web(2, launch_spec=with_data())
    project.module("scaling_group", env=released, **{**options, "desired_capacity": 1})
    kill_after(project, {"match": request_}, "scaling_group", env=released, **options)
    begun = everything(project)

    finish(project, **options)

    assert begun <= everything(project)
    assert counts(project) == {"servers": 2, "ports": 2, "floating_ips": 2, "volumes": 2, "records": 1}
    assert sorted(map(holders, project.volumes())) == sorted([it] for it in ids(project).values())
    assert_serving(project, addresses(project))


@with_releases(first="soak", second="soak")
def test_a_scale_in(project, released):
    project.module("scaling_group", env=released, **web(2, launch_spec=with_data(retain=True)))
    first, volumes = ids(project)["web-1"], project.resources()["volumes"]
    kill_after(
        project, {"match": "DELETE /v2.1/servers/"}, "scaling_group", env=released, name="web", desired_capacity=1
    )

    finish(project, name="web")

    assert (ids(project), project.resources()["volumes"]) == ({"web-1": first}, volumes)
    assert counts(project) == {"servers": 1, "ports": 1, "floating_ips": 1, "volumes": 2, "records": 1}


@with_releases(first="more", second="more")
@pytest.mark.parametrize(
    ("budget", "request_"),
    [
        pytest.param(IN_PLACE, "DELETE /v2.1/servers/", id="old-server-deleted"),
        pytest.param(IN_PLACE, "POST /v2.1/servers$", id="successor-sent", marks=SOAK),
        pytest.param(SURGE, "POST /v2.1/servers$", id="surge-sent"),
        pytest.param(SURGE, "PUT /v2.0/floatingips/", id="surge-passed", marks=SOAK),
    ],
)
def test_a_rollout(project, released, budget, request_):
    project.module("scaling_group", env=released, **web(2, health_check=HTTP))
    own, old = addresses(project), project.resources()["servers"]
    roll = {"name": "web", "launch_spec": NEXT, "rolling_update": budget}
    kill_after(project, {"match": request_}, "scaling_group", env=released, **roll)
    begun = project.resources()["servers"] - old

    finish(project, **roll)

    assert images(project) == {"web-1": "cirros-next", "web-2": "cirros-next"}
    assert begun <= project.resources()["servers"]
    assert counts(project) == {"servers": 2, "ports": 2, "floating_ips": 2, "records": 1}
    assert_serving(project, own)


@pytest.mark.traffic
@with_releases(second="soak")
def test_a_drain_from_a_pool(project, released):
    balancer = project.balancer()
    project.module("scaling_group", env=released, **plain(2, load_balancers=[{**POOL, "drain_seconds": 2}]))
    servers, drain = ids(project), {"service": "octavia", "match": "^PUT "}
    kill_after(project, drain, "scaling_group", env=released, name="web", desired_capacity=1)
    balancer.settled()
    assert (ids(project), served(balancer)) == (servers, ["web-1"])

    finish(project, name="web")

    assert ids(project) == {"web-1": servers["web-1"]}
    assert_serves(project, balancer)


@with_releases(second="soak")
def test_the_resize_of_a_member(new_project, released):
    project = new_project(router=False)
    project.module("scaling_group", env=released, **plain(1, rolling_update=AUTO, health_check=BY_STATUS))
    servers, resize = ids(project), {"name": "web", "launch_spec": SMALL}
    kill_after(project, {"match": ACTION, "body_match": '"resize"'}, "scaling_group", env=released, **resize)

    finish(project, **resize)

    assert (ids(project), flavors(project)) == (servers, {"web-1": ("m1.small", "ACTIVE")})
    assert nova_actions(project, "web-1") == ["resize", "confirmResize"]


@with_releases(second="soak")
def test_an_adoption(project, released):
    old, adopt = project.boot("old"), {"group": "web", "servers": ["old"], "protected": False}
    give_address(project, old)
    volume, wired = give_volume(project, old, "old-data"), wiring(project)
    kill_after(project, {"match": "PUT /v2.0/ports/"}, "scaling_group_adopt", env=released, **adopt)
    assert with_marks(project) < everything(project)

    project.module("scaling_group_adopt", **adopt)

    assert (ids(project), wiring(project)) == ({"old": old["id"]}, wired)
    assert (with_marks(project), handovers(project)) == (everything(project), {"adopted"})
    assert members(assert_idle(project, "scaling_group", name="web"), "outdated") == {"web-1": False}
    project.module("scaling_group", name="web", state="absent")
    assert (project.resources()["volumes"], len(project.floating_ips())) == ({volume}, 1)


@with_releases(first="more", second="soak")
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


@with_releases(first="more", second="soak")
def test_a_resize_that_was_left_unconfirmed(new_project, released, wait_until):
    project = new_project(router=False)
    [server] = boot_group(project, "app", "anti-affinity", ["compute1"])
    resize = {"server": "app-1", "flavor": "m1.small"}
    kill_after(project, {"match": ACTION, "body_match": '"resize"'}, "server_resize", env=released, **resize)
    wait_until(lambda: project.settled(server["id"])["status"] == "VERIFY_RESIZE")

    project.module("server_resize", **resize)

    assert (statuses(project), marked(project), len(migrations(project))) == ({"app-1": "ACTIVE"}, [], 1)
    assert project.server("app-1")["flavor"]["original_name"] == "m1.small"
