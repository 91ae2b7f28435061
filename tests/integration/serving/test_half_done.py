# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11: work that was left half done meets another task."""

import pytest

from tests.integration.autoscale.scenes import AUTOSCALE, CPU, cpu
from tests.integration.harm.scenes import assert_serving, kill_after
from tests.integration.identity.scenes import fixed
from tests.integration.scaling.support import HTTP, NEXT, SPEC, addresses, ids, images, plain, web
from tests.integration.serving.scenes import (
    DRAIN,
    DRAINED,
    IN_PLACE,
    NEW,
    OLD,
    SURGE,
    assert_answered_by,
    attempt,
    more,
    sicken,
    soak,
    with_roles,
)
from tests.integration.traffic.pools import POOL, assert_serves, behind, served
from tests.integration.updates.scenes import APART, metadata

pytestmark = pytest.mark.traffic

SECOND_THOUGHTS = {
    "protection": ("scaling_group_member", {"group": "web", "members": ["web-1"], "protected": True}),
    "earlier version": ("scaling_group", {**SURGE, "launch_spec": SPEC}),
}
NOT_ROLLING = {
    "heal": ("scaling_group_heal", {"group": "web"}),
    "adjustment": ("scaling_adjustment", {"group": "web", "adjustment": 1}),
    "autoscale": (AUTOSCALE, cpu(CPU["target"])),
}


def trial_that_serves(project, balancer, old):
    """The id of the surge's new server, which is the only one that gets requests."""
    (trial,) = {it["id"] for it in project.servers()} - {old}
    balancer.settled()
    assert_answered_by(balancer, trial)
    return trial


def test_a_trial_server_that_alone_serves_outlasts_the_start_of_a_newer_version(new_project):
    """Field report 91."""
    project = new_project()
    balancer = project.balancer()
    project.module("scaling_group", **web(1, health_check=HTTP, load_balancers=[DRAINED]))
    old, own = ids(project)["web-1"], addresses(project)
    kill_after(project, DRAIN, "scaling_group", **SURGE)
    trial_that_serves(project, balancer, old)

    with balancer.load() as load:
        project.module("scaling_group", **{**SURGE, "launch_spec": {**NEXT, "metadata": {"version": "3"}}})

    assert load.lost == []
    assert [metadata(it) for it in project.servers()] == [{"version": "3"}]
    assert_serves(project, balancer)
    assert_serving(project, own)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("cause", "then"),
    [
        more("kill", "earlier version"),
        soak("kill", "protection"),
        soak("removal role", "earlier version"),
        soak("removal role", "protection"),
    ],
)
def test_a_surge_that_is_given_up_serves_until_the_monitor_has_passed_the_old_server(project, cause, then):
    """Field report 92. An entry that is enabled again gets no request until it has passed two checks."""
    balancer = project.balancer(monitor={"delay": 2, "max_retries": 2})
    group = plain(1, health_check={**HTTP, "grace_period": 10}, load_balancers=[DRAINED])
    run = project.module if cause == "kill" else lambda module, **options: with_roles(project, module, **options)
    run("scaling_group", **group)
    old = ids(project)
    if cause == "kill":
        kill_after(project, DRAIN, "scaling_group", **SURGE)
    else:
        with_roles(project, "scaling_group", removal_fails=True, **SURGE)
    trial_that_serves(project, balancer, old["web-1"])
    module, options = SECOND_THOUGHTS[then]

    with balancer.load() as load:
        run(module, **options)

    assert (ids(project), load.lost) == (old, [])
    assert_serves(project, balancer)
    assert_answered_by(balancer, old["web-1"])


@pytest.mark.parametrize("then", [more("protection"), soak("earlier version")])
def test_a_trial_server_stays_while_the_old_one_needs_roles_that_the_task_lacks(project, then):
    """Field report 92. The removal role may have undone anything on the old server."""
    balancer = project.balancer()
    with_roles(project, "scaling_group", **plain(1, health_check=HTTP, load_balancers=[DRAINED]))
    old = ids(project)["web-1"]
    with_roles(project, "scaling_group", removal_fails=True, **SURGE)
    trial = trial_that_serves(project, balancer, old)
    module, options = SECOND_THOUGHTS[then]

    with balancer.load() as load:
        attempt(project, module, **options)

    assert ({it["id"] for it in project.servers()}, load.lost) == ({old, trial}, [])
    assert_answered_by(balancer, trial)


@pytest.mark.more
def test_a_replacement_on_request_surges_through_the_roles_and_loses_no_request(project):
    balancer, terms = project.balancer(), {"max_unavailable": 0, "max_surge": 1}
    with_roles(project, "scaling_group", **plain(1, health_check=HTTP, load_balancers=[DRAINED], rolling_update=terms))
    old = ids(project)["web-1"]

    with balancer.load() as load:
        with_roles(project, "scaling_group_member", group="web", members=[old], state="replaced")

    (new,) = (it["id"] for it in project.servers())
    assert (new != old, load.lost) == (True, [])
    assert_answered_by(balancer, new)


def migrate_in_the_drain(project, wait_until, server_id):
    """The rollout finds its member busy once the drain is over, and ends."""
    slow = {"migrate_seconds": 600}
    project.faults(**slow, http=[{**DRAIN, "after": True, "hang": 600}])
    with project.recording() as log:
        run = project.spawn("scaling_group", **IN_PLACE, timeout=20)
        wait_until(lambda: log.faulted)
    move = {"os-migrateLive": {"host": None, "block_migration": "auto"}}
    project.client("admin").call("POST", "nova", f"/servers/{server_id}/action", move)
    project.faults(**slow)
    run.result()
    project.faults()
    project.settled(server_id)


@pytest.mark.parametrize(
    ("cause", "then"),
    [
        ("kill", "heal"),
        more("migration", "autoscale"),
        soak("kill", "adjustment"),
        soak("kill", "autoscale"),
        soak("migration", "heal"),
        soak("migration", "adjustment"),
    ],
)
def test_a_member_that_was_drained_for_nothing_serves_again(project, wait_until, cause, then):
    """Field report 93."""
    balancer = project.balancer()
    pool = POOL if cause == "kill" else {**POOL, "drain_seconds": 6}  # so long that the run looks again afterwards
    scaling = {"initial_capacity": 2, "max_size": 3, "autoscale": {"targets": [CPU], "warmup": 0}}
    project.module("scaling_group", **plain(None, health_check=HTTP, load_balancers=[pool], **scaling))
    old = ids(project)
    if cause == "kill":
        kill_after(project, DRAIN, "scaling_group", **IN_PLACE)
        assert served(balancer) == ["web-2"]
    else:
        migrate_in_the_drain(project, wait_until, old["web-1"])
    module, options = NOT_ROLLING[then]

    project.module(module, **options)

    assert old.items() <= ids(project).items()
    assert_answered_by(balancer, *ids(project).values())


@pytest.mark.parametrize(
    ("cause", "then"),
    [more("kill", "heal"), more("timeout", "rollout"), soak("kill", "rollout"), soak("timeout", "heal")],
)
def test_the_mark_of_a_move_that_is_over_holds_nothing_back(project, cause, then):
    """Field report 96. A live migration is marked from its start only under a hard policy."""
    project.module("scaling_group", **plain(2, health_check=HTTP, placement=APART))
    old = ids(project)
    move = {"role": "admin", "server": old["web-1"], "away_from": project.server("web-1")["OS-EXT-SRV-ATTR:host"]}
    if cause == "kill":
        kill_after(project, {"match": f"^POST .*/{old['web-1']}/action"}, "server_migrate", **move)
    else:
        project.faults(migrate_seconds=600)
        assert project.fail("server_migrate", **move, timeout=2, on_timeout="leave")["code"] == "timeout"
        project.faults()
    moved = project.settled(old["web-1"])
    assert (moved["status"], "flotilla:move" in moved["metadata"]) == ("ACTIVE", True)

    if then == "heal":
        sicken(project, "web-1")
        project.module("scaling_group_heal", group="web")
        assert [name for name, key in ids(project).items() if key != old[name]] == ["web-1"]
    else:
        project.module("scaling_group", **IN_PLACE)
        assert images(project) == {"web-1": NEW, "web-2": NEW}


@pytest.mark.more
def test_a_name_leaves_a_trial_server_before_that_is_deleted(project):
    """Field report 98."""
    zone = project.zone()
    project.module("scaling_group", **plain(1, health_check=HTTP, dns={"zone": zone.name, "ttl": 1}))
    old, named = ids(project), fixed(project)
    kill_after(project, {"service": "designate", "match": "^PUT "}, "scaling_group", **SURGE)
    assert zone.records() != named
    module, options = SECOND_THOUGHTS["protection"]

    with project.recording() as log:
        project.module(module, **options)

    assert (ids(project), zone.records()) == (old, named)
    writes = [(it.service, it.method) for it in log.writes]
    assert writes.index(("designate", "PUT")) < writes.index(("nova", "DELETE"))


@pytest.mark.parametrize("unfinished", [more("failed surge"), soak("one batch")])
def test_healing_gives_an_old_member_the_version_that_it_ran(project, unfinished):
    """Field report 108."""
    balancer = project.balancer()
    project.module("scaling_group", **behind(2, health_check=HTTP))
    if unfinished == "failed surge":
        project.faults(sick_image=NEW)
        assert project.fail("scaling_group", **SURGE)["code"] == "unhealthy"
    else:
        project.module("scaling_group", **IN_PLACE, lifecycle={"one_batch": True})
    before, versions = ids(project), images(project)
    assert versions["web-2"] == OLD
    sicken(project, "web-2")

    project.module("scaling_group_heal", group="web")

    assert [name for name, key in ids(project).items() if key != before[name]] == ["web-2"]
    assert images(project) == versions
    assert_answered_by(balancer, *ids(project).values())
