# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 8: each cause of a failure has its `code`. The neighbouring files test the codes that are missing here."""

import signal

import pytest

from tests.integration.harm.scenes import IN_PLACE, SICK, assert_refused, failure, replacing
from tests.integration.scaling.support import HTTP, NEXT, SPEC, counts, ids, plain


def test_what_stops_a_first_deployment(new_project, add_flavor):
    project = new_project(router=False)

    def code(**options):
        result = failure(project, "scaling_group", **plain(1, **options))
        assert isinstance(result["summary"], list)
        if result["code"] == "invalid_input":
            assert "administrator" not in result["msg"]
        return result["code"]

    assert code(launch_spec={**SPEC, "image": "cirro"}) == "invalid_input"
    assert code(min_size=2) == "invalid_input"
    assert code(auth={**project.auth(), "password": "not-it-at-all"}) == "unauthorized"
    assert code(role="reader") == "forbidden"
    project.quota(instances=0)
    assert code() == "quota"
    assert counts(project) == {}

    project.quota(instances=-1)
    assert code(launch_spec={**SPEC, "flavor": add_flavor(project, "vast", vcpus=4096)["name"]}) == "no_host"
    assert counts(project) == {"records": 1}


@pytest.mark.more
def test_a_successor_that_fails_its_check(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, health_check=HTTP, rolling_update={"max_surge": 1}))
    servers = ids(project)
    project.faults(sick_image="cirros-next")

    assert failure(project, "scaling_group", name="web", launch_spec=NEXT)["code"] == "unhealthy"
    assert ids(project) == servers


@pytest.mark.more
def test_a_run_that_waits_for_another_and_one_that_is_cancelled(new_project, wait_until):
    project = new_project(router=False)
    project.faults(boot_seconds=600)
    first = project.spawn("scaling_group", **plain(1))
    wait_until(project.servers)

    assert failure(project, "scaling_group", **plain(2), timeout=1)["code"] == "timeout"
    first.signal(signal.SIGTERM)
    assert first.result()["code"] == "interrupted"
    assert counts(project) == {"servers": 1, "ports": 1, "records": 1}


def test_no_task_takes_a_member_down_without_the_hooks_that_its_group_requires(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, min_size=0, lifecycle={"required": True}))
    project.act(ids(project)["web-1"], "os-resetState", SICK)

    for module, options in (
        ("scaling_group", {"name": "web", "desired_capacity": 0}),
        ("scaling_group", {"name": "web", "launch_spec": NEXT, "rollout": IN_PLACE}),
        ("scaling_group", {"name": "web", "state": "absent"}),
        ("scaling_adjustment", {"group": "web", "adjustment": -1}),
        ("scaling_group_member", replacing(project, "web-1")),
        ("scaling_group_heal", {"group": "web"}),
    ):
        assert_refused(project, module, "web-1", "skip_hooks", code="hooks_required", **options)

    project.module("scaling_group", name="web", state="absent", skip_hooks=True)
    assert counts(project) == {}
