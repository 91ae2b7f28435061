# SPDX-License-Identifier: GPL-3.0-or-later
"""Servers that are built and stopped ahead of need."""

import pytest

from tests.integration.application.test_description import write
from tests.integration.day_two.scenes import REBOOT, Site, histories, hosts_seen, statuses
from tests.integration.harm.scenes import assert_says, assert_warns
from tests.integration.scaling.support import (
    HTTP,
    NEXT,
    assert_idle,
    counts,
    delete_server,
    ids,
    images,
    plain,
    web,
    without_records,
)
from tests.integration.traffic.pools import POOL, behind, served

pytestmark = pytest.mark.more

ONE = {"warm_pool": {"size": 1}, "health_check": HTTP}


def test_roles_run_while_a_server_is_warm_and_the_hook_once_it_is_a_member(project):
    site = Site(project, initial_capacity=1, roles=["app"], on_added="hook.yml", warm_pool={"size": 1})
    write(project, {"cloud.flotilla.yml": "plugin: flotilla.openstack.members"})

    assert hosts_seen(site.run("deploy")) == ["web-1"]
    assert site.take_log() == ["app web-1", "hook web-1", "warm web-2"]
    assert statuses(project) == {"web-1": "ACTIVE", "web-2": "SHUTOFF"}
    before = ids(project)

    outcome = site.run("scale", "scale_group=web scale_adjustment=1", inventory="cloud.flotilla.yml")

    assert (hosts_seen(outcome), outcome.stats["scale"]["added"]) == (["web-1", "web-2"], ["web-2"])
    assert site.take_log() == ["hook web-2", "warm web-3"]
    assert before.items() < ids(project).items()
    assert histories(project) == {"web-1": [], "web-2": REBOOT, "web-3": ["stop"]}
    site.run("teardown")
    assert (any(without_records(project).values()), site.take_log()) == (False, [])
    assert [it["flotilla_kind"] for it in project.records()] == ["key"]


@pytest.mark.soak
def test_roles_that_fail_on_a_warm_server_only_warn_and_a_release_refills_the_pool(project):
    site = Site(project, initial_capacity=1, roles=["app"], removal_roles=["leave"], warm_pool={"size": 3})
    (site.folder / "fail-app-web-2").touch()
    project.faults(unreachable="^web-3$")
    site.describe(connect_timeout=10)

    outcome = site.run("deploy")

    assert (hosts_seen(outcome), site.take_log()) == (["web-1"], ["app web-1", "warm web-4"])
    assert statuses(project) == {"web-1": "ACTIVE", "web-4": "SHUTOFF"}
    assert_says(" ".join(outcome.output.split()), "has 1 of 3 servers", "did not finish on web-2", "finish on web-3")
    assert not site.run("deploy").changed

    (site.folder / "fail-app-web-2").unlink()
    project.faults()
    site.describe(vars={"release": "two"}, rolling_update={"max_unavailable": 1}, warm_pool={"size": 1})
    assert hosts_seen(site.run("deploy")) == ["web-1"]
    assert [it.split()[0] for it in site.take_log()] == ["app", "warm"]
    assert [(project.home(it) / "www/index.html").read_text() for it in ids(project).values()] == ["two\n"] * 2


@pytest.mark.traffic
@pytest.mark.soak
def test_a_warm_server_stands_in_and_a_full_quota_only_warns(project, wait_until):
    balancer, zone = project.balancer(), project.zone()
    project.quota(instances=2)
    group = behind(1, health_check=HTTP, warm_pool={"size": 2}, dns={"zone": zone.name, "ttl": 1})
    assert_warns(project.module("scaling_group", **group), "1 of 2", "quota")
    assert (statuses(project), served(balancer)) == ({"web-1": "ACTIVE", "web-2": "SHUTOFF"}, ["web-1"])
    assert list(zone.records()) == ["web-1"]
    assert_idle(project, "scaling_group", **group)
    warm = ids(project)["web-2"]
    delete_server(project, wait_until, "web-1")

    project.faults(boot_seconds=600)
    with balancer.load(5) as load:
        healing = project.spawn("scaling_group_heal", group="web")
        wait_until(lambda: load.answered[warm], what="the stand-in to serve")
        project.faults()
        result = healing.result()

    assert not result["failed"], result
    assert (served(balancer), sorted(statuses(project).values())) == (["web-1"], ["ACTIVE", "SHUTOFF"])
    assert warm not in ids(project).values()
    project.module("scaling_group", name="web", state="absent")
    assert (counts(project), balancer.members(), zone.records()) == ({}, [], {})


@pytest.mark.soak
def test_too_few_hosts_only_warn_and_the_pool_gives_way_to_a_surge(project):
    """The zone has three hosts."""
    apart = {"placement": {"policy": "anti-affinity"}, "availability_zones": ["az1"], "health_check": HTTP}
    group = plain(1, **apart, warm_pool={"size": 3}, rolling_update={"max_surge": 1})

    assert_warns(project.module("scaling_group", **group), "warm pool")
    assert sorted(statuses(project).values()) == ["ACTIVE", "SHUTOFF", "SHUTOFF"]

    project.module("scaling_group", **group | {"launch_spec": NEXT})

    assert sorted(statuses(project).values()) == ["ACTIVE", "SHUTOFF", "SHUTOFF"]
    assert set(images(project).values()) == {"cirros-next"}
    assert len({it["OS-EXT-SRV-ATTR:host"] for it in project.servers()}) == 3


def test_growth_does_not_wait_for_a_refill(project, wait_until):
    """The first run would give the warm server 10 minutes for its first boot."""
    slow = {"type": "status", "grace_period": 600}
    first = project.spawn("scaling_group", **plain(1, health_check=slow, warm_pool={"size": 1}))
    wait_until(lambda: statuses(project).get("web-2") == "ACTIVE")
    warm = ids(project)["web-2"]

    project.module("scaling_group", name="web", desired_capacity=2, warm_pool={"size": 0}, timeout=60)

    assert (statuses(project), ids(project)["web-2"]) == ({"web-1": "ACTIVE", "web-2": "ACTIVE"}, warm)
    assert_warns(first.result(), "Another run came")


@pytest.mark.exclusive
@pytest.mark.traffic
def test_a_run_with_no_change_makes_as_few_requests_at_any_size(project):
    """With a warm pool, `max_age` and an action that is over."""
    project.balancer()
    full = {"load_balancers": [POOL], "dns": {"zone": project.zone().name}, "max_age": "30d", **ONE}
    project.module("scaling_group", **web(1, **full))
    project.module("scaling_group", name="web", rollout={"action": "reboot", "request_id": "1", "max_unavailable": 1})
    made = []
    for size in (1, 3):
        project.module("scaling_group", **web(size, **full))
        with project.recording() as log:
            assert_idle(project, "scaling_group", **web(size, **full))
        made.append(len(log.requests))
    assert made[0] == made[1] <= 22
