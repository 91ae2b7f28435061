# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11: only members that serve count, and no step takes their number below the budget."""

import socket
import time
from contextlib import ExitStack

import pytest

from tests.harness.results import succeeded
from tests.integration.autoscale.scenes import AUTOSCALE, CPU, cpu, group
from tests.integration.identity.scenes import fixed
from tests.integration.scaling.support import HTTP, SPEC, delete_server, ids, plain, refused
from tests.integration.serving.scenes import (
    DRAINED,
    IN_PLACE,
    assert_answered_by,
    attempt,
    more,
    sicken,
    soak,
    stored,
)
from tests.integration.traffic.pools import POOL, assert_serves, behind, served
from tests.integration.updates.scenes import AUTO, metadata

pytestmark = pytest.mark.traffic

WRONG_PORT = {**HTTP, "port": 8081, "timeout": 1}


def put_on_standby(project, *names):
    project.module("scaling_group_member", group="web", members=names, standby=True)


@pytest.mark.more
def test_a_member_on_standby_counts_against_the_budget_also_without_a_server(project, wait_until):
    """Field report 99."""
    balancer = project.balancer()
    project.module("scaling_group", **behind(2, health_check=HTTP))
    put_on_standby(project, "web-1")
    delete_server(project, wait_until, "web-1")
    last = ids(project)["web-2"]

    refused(project, "scaling_group", **IN_PLACE)

    assert_answered_by(balancer, last)


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("scaling_adjustment", {"group": "web", "adjustment": -1}),
        soak("scaling_group", {"name": "web", "desired_capacity": 1}),
    ],
)
def test_scale_in_does_not_take_the_only_member_that_serves(project, module, options):
    """Field report 100."""
    balancer = project.balancer()
    project.module("scaling_group", **behind(2, health_check=HTTP, min_size=1))
    old = ids(project)
    put_on_standby(project, "web-1")

    result = project.module(module, **options)

    assert ids(project) == old
    assert_answered_by(balancer, old["web-2"])
    assert result.get("warnings")


@pytest.mark.more
def test_members_on_standby_do_not_raise_what_max_unhealthy_allows(project):
    """Field report 101."""
    project.balancer()
    project.module("scaling_group", **behind(4, health_check=HTTP))
    old = ids(project)
    put_on_standby(project, "web-1", "web-2")
    sicken(project, "web-3", "web-4")

    result = attempt(project, "scaling_group_heal", group="web", max_unhealthy="50%")

    assert (ids(project), result["failed"]) == (old, True)


@pytest.mark.parametrize(("kind", "value", "size"), [more("average", 30, 4), more("total", 180, 5)])
def test_sick_members_are_no_capacity(project, kind, value, size):
    """Field report 102. The target is 60, so the total needs three members that work."""
    project.balancer()
    scaled = group(4, {**CPU, "kind": kind}, max_size=5)
    project.module("scaling_group", **scaled, health_check=HTTP, load_balancers=[POOL])
    old = ids(project)
    sicken(project, "web-2", "web-3", "web-4")

    project.module(AUTOSCALE, **cpu(value))

    assert (len(ids(project)), old.items() <= ids(project).items()) == (size, True)


@pytest.mark.soak
def test_sick_members_that_never_joined_are_not_on_their_way(project):
    """Field report 102."""
    balancer = project.balancer()
    project.faults(sick="^web-[234]$")
    project.fail("scaling_group", **group(4, max_size=5), health_check=HTTP, load_balancers=[POOL])
    assert served(balancer) == ["web-1"]

    project.module(AUTOSCALE, **cpu(120))

    assert served(balancer) == ["web-1", "web-5"]


@pytest.mark.more
def test_a_version_is_not_blamed_for_a_member_that_was_sick_before(project):
    """Field report 103."""
    project.balancer()
    project.module("scaling_group", **behind(2, health_check=HTTP))
    old = ids(project)
    sicken(project, "web-2")
    change = {
        "launch_spec": {**SPEC, "metadata": {"new": "2"}},
        "rolling_update": {**AUTO, "canary": 1, "rollback": True},
    }

    for _ in range(2):
        project.module("scaling_group", name="web", **change)
        assert (ids(project), [metadata(it) for it in project.servers()].count({"new": "2"})) == (old, 1)

    record = stored(project)
    assert (record["launch_config_version"], record["rolled_back"]) == (2, None)


@pytest.mark.more
def test_a_check_that_has_never_passed_heals_nothing(project):
    """Field report 104."""
    project.module("scaling_group", **plain(1, health_check=WRONG_PORT))
    old = ids(project)

    for _ in range(2):
        result = attempt(project, "scaling_group_heal", group="web")
        assert (ids(project), result["failed"]) == (old, True)


@pytest.mark.parametrize("probes", [more("time out"), soak("are refused")])
def test_a_check_that_has_never_passed_lets_no_rollout_begin(project, probes):
    """Field report 104."""
    project.module("scaling_group", **plain(2, health_check=WRONG_PORT))
    old = ids(project)

    with ExitStack() as silent:
        for (address,) in fixed(project).values() if probes == "time out" else ():
            silent.enter_context(socket.create_server((address, WRONG_PORT["port"])))  # it never accepts
        refused(project, "scaling_group", **IN_PLACE)

    assert ids(project) == old


@pytest.mark.parametrize(("size", "budget"), [more(2, None), soak(3, 2)])
def test_replacing_every_member_keeps_within_the_budget(project, size, budget):
    """Field report 105."""
    balancer = project.balancer()
    terms = {"rolling_update": {"max_unavailable": budget}} if budget else {}
    project.module("scaling_group", **plain(size, health_check=HTTP, load_balancers=[DRAINED], **terms))
    old, in_pool = ids(project), set()

    with balancer.load() as load:
        run = project.spawn("scaling_group_member", group="web", members=list(old.values()), state="replaced")
        while run.running:
            in_pool.add(len(served(balancer)))
            time.sleep(0.5)

    succeeded("scaling_group_member", run.result())
    assert min(in_pool) >= size - (budget or 1)
    assert load.lost == []
    assert (list(ids(project)), set(ids(project).values()) & set(old.values())) == (list(old), set())
    assert_serves(project, balancer)
