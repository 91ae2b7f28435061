# SPDX-License-Identifier: GPL-3.0-or-later
"""Restoring two volumes of a member, on the server that it has and on a new one."""

import pytest

from tests.integration.day_two.scenes import TWO_DISKS, Site, assert_restored, disks
from tests.integration.scaling.support import HTTP, assert_idle, counts, ids, plain, refused, run_as_forecast

pytestmark = pytest.mark.more


def test_a_restore_on_the_same_server(project):
    """Promises 2, 6 and 7."""
    group = plain(1, launch_spec=TWO_DISKS, health_check=HTTP, rolling_update={"max_unavailable": 1})
    restore = {"name": "web", "rollout": {"action": "restore", "snapshot": "nightly", "request_id": "monday"}}
    project.module("scaling_group", **group)
    project.module("scaling_group_snapshot", group="web", name="nightly")
    before, former = ids(project), {"web-1": disks(project, "web-1")}
    project.quota(volumes=3)
    assert "quota of volumes" in refused(project, "scaling_group", **restore)
    project.quota(volumes=4)

    result = run_as_forecast(project, "scaling_group", **restore)

    assert_restored(project, former)
    assert (ids(project), result["restored"], project.ending(before["web-1"])) == (before, ["web-1"], "clean")
    assert {it["id"] for it in result["retained"]} == {it["id"] for it in former["web-1"]}
    assert_idle(project, "scaling_group", **restore)
    assert_idle(project, "scaling_group", **group)
    project.module("scaling_group", name="web", state="absent", purge=True)
    assert counts(project) == {}


@pytest.mark.soak
def test_a_member_with_roles_is_restored_on_a_new_server(project):
    site = Site(project, initial_capacity=1, launch_config=TWO_DISKS, roles=["app"])
    site.describe(rolling_update={"max_unavailable": 1})
    site.run("deploy")
    project.module("scaling_group_snapshot", group="web", name="nightly")
    old, former = ids(project)["web-1"], {"web-1": disks(project, "web-1")}

    outcome = site.run("rollout", "rollout_group=web rollout_action=restore rollout_snapshot=nightly")

    assert_restored(project, former)
    assert (ids(project)["web-1"] == old, project.ending(old)) == (False, "clean")
    assert (site.take_log(), outcome.stats["rollout"]["restored"]) == (["app web-1"] * 2, ["web-1"])
    with project.recording() as log:
        site.run("deploy")
    assert log.writes == []
    project.module("scaling_group", name="web", state="absent", purge=True, skip_hooks=True)
    assert set(counts(project)) == {"records"}, "only the launch configuration and the key stay"
