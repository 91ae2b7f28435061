# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11 around stopping and starting."""

import pytest

from tests.integration.harm.scenes import assert_warns, kill_after
from tests.integration.identity.scenes import statuses
from tests.integration.scaling.support import HTTP, NEXT, SPEC, ids, plain
from tests.integration.serving.scenes import START, STOP, assert_answered_by, more, soak, stored, with_roles
from tests.integration.traffic.pools import POOL, behind
from tests.integration.updates.scenes import AUTO, SMALL, flavors, nova_actions

pytestmark = pytest.mark.traffic


@pytest.mark.more
@pytest.mark.parametrize("code", ["hooks_required", "quota"])
def test_a_version_that_is_refused_does_not_keep_a_group_from_starting(project, code):
    """Field report 94."""
    balancer = project.balancer()
    project.module("launch_config", name="web", **SPEC)
    group = {"name": "web", "launch_config": "web", "desired_capacity": 1, "rolling_update": {"max_surge": 1}}
    group |= {"health_check": HTTP, "load_balancers": [POOL]}
    if code == "quota":
        project.module("scaling_group", **group)
        project.quota(instances=1)
    else:
        with_roles(project, "scaling_group", **group)
    old = ids(project)
    project.module("scaling_group", **STOP)
    project.module("launch_config", name="web", **NEXT)

    assert project.fail("scaling_group", **START, launch_config="web")["code"] == code

    assert (ids(project), statuses(project)) == (old, {"web-1": "ACTIVE"})
    assert_answered_by(balancer, old["web-1"])
    assert stored(project)["launch_config_version"] == 1


@pytest.mark.parametrize("state", [more("VERIFY_RESIZE"), soak("SHELVED_OFFLOADED")])
def test_a_member_that_cannot_start_yet_is_started_once_it_can(project, wait_until, state):
    """Field report 95."""
    balancer = project.balancer()
    project.module("scaling_group", **behind(2, health_check=HTTP))
    old = ids(project)
    project.module("scaling_group", **STOP)
    if state == "VERIFY_RESIZE":
        (flavor,) = (it["id"] for it in project.api.find("nova", "/flavors") if it["name"] == SMALL["flavor"])
        project.act(old["web-1"], "resize", {"flavorRef": flavor})
    else:
        project.act(old["web-1"], "shelve")
    wait_until(lambda: project.settled(old["web-1"])["status"] == state)

    forecast = project.module("scaling_group", **START, check=True)
    assert_warns(project.module("scaling_group", **START, timeout=30), "web-1")
    assert_warns(forecast, "web-1")
    assert statuses(project) == {"web-1": state, "web-2": "ACTIVE"}
    assert_answered_by(balancer, old["web-2"])

    project.act(old["web-1"], "revertResize" if state == "VERIFY_RESIZE" else "unshelve")
    project.module("scaling_group", **START)
    assert (ids(project), set(statuses(project).values())) == (old, {"ACTIVE"})
    assert_answered_by(balancer, *old.values())


@pytest.mark.more
def test_a_stop_reverts_a_resize_that_a_killed_run_left(project):
    """Field report 97."""
    project.module("scaling_group", **plain(1, health_check=HTTP, rolling_update={**AUTO, "max_unavailable": 1}))
    old = ids(project)
    resize = {"match": "POST .*/action", "body_match": '"resize"'}
    kill_after(project, resize, "scaling_group", name="web", launch_spec=SMALL)
    assert project.settled(old["web-1"])["status"] == "VERIFY_RESIZE"

    project.module("scaling_group", **STOP)

    assert (ids(project), flavors(project)) == (old, {"web-1": ("m1.tiny", "SHUTOFF")})
    assert nova_actions(project, "web-1") == ["resize", "revertResize", "stop"]


@pytest.mark.parametrize(
    ("module", "options"), [more("scaling_group", {"name": "web"}), soak("scaling_group_heal", {"group": "web"})]
)
def test_a_member_that_was_stopped_by_hand_gets_no_traffic_until_it_runs_again(project, module, options):
    """Field report 107."""
    balancer = project.balancer()
    project.module("scaling_group", **behind(2, health_check=HTTP))
    old = ids(project)
    project.act(old["web-1"], "os-stop")

    result = project.module(module, **options)

    assert {it["name"]: it["admin_state_up"] for it in balancer.members()} == {"web-1": False, "web-2": True}
    assert_answered_by(balancer, old["web-2"])
    assert_warns(result, "web-1")

    project.act(old["web-1"], "os-start")
    project.module(module, **options)
    assert_answered_by(balancer, *old.values())


@pytest.mark.more
def test_removing_a_member_of_a_stopped_group_lowers_its_size_by_one(project):
    """Field report 109."""
    project.module("scaling_group", **plain(2))
    project.module("scaling_group", **STOP, desired_capacity=4)

    project.module("scaling_group_member", group="web", members=["web-2"], state="absent")

    project.module("scaling_group", **START)
    assert list(statuses(project).values()) == ["ACTIVE"] * 3
