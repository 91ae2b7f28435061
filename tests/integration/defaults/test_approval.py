# SPDX-License-Identifier: GPL-3.0-or-later
"""An approved rollout takes the version that its plan showed, or none."""

import pytest

from tests.integration.ecosystem.support import SPEC

pytestmark = pytest.mark.more

EXPECTED = {"rollout_expected_version": "{{ rollout.scaling_group.version_id }}"}
"""As the workflow of examples/awx gives it. AWX hands the plan's artifacts on as variables."""


def test_a_version_that_is_published_after_the_plan_is_not_rolled_out(new_project):
    project, answers = new_project(router=False), {"rollout_group": "web"}
    project.module("launch_config", name="web", **SPEC)
    project.module(
        "scaling_group", name="web", launch_config="web", initial_capacity=1, health_check={"type": "status"}
    )
    project.module("launch_config", name="web", **SPEC | {"image": "cirros-next"})
    (first,) = project.servers()
    plan = project.playbook("rollout", answers, check=True).stats
    assert plan["rollout"]["scaling_group"]["launch_config_version"] == 2

    project.module("launch_config", name="web", **SPEC | {"metadata": {"version": "3"}})
    with project.recording() as recording:
        refused = project.playbook("rollout", answers | EXPECTED | plan)
    assert (bool(refused.rc), refused.stats["rollout"]["code"], recording.writes) == (True, "conflict", [])
    assert "would take version 3 (" in refused.stats["rollout"]["msg"]

    applied = project.playbook("rollout", answers | {"rollout_expected_version": "3"})
    assert not applied.rc, applied.output
    assert [(it["id"], it["metadata"]["version"]) for it in project.servers()] == [(first["id"], "3")]
