# SPDX-License-Identifier: GPL-3.0-or-later
"""Replacing, rebooting and patching members through the playbook `rollout`, and retiring them for their age."""

import pytest

from tests.integration.day_two.scenes import REBOOT, Site, histories, statuses
from tests.integration.scaling.support import HTTP, assert_idle, ids, plain
from tests.integration.traffic.pools import POOL, assert_serves, served

pytestmark = pytest.mark.more


@pytest.mark.traffic
def test_a_named_member_is_replaced_and_all_are_patched_under_load(project):
    """Field report 172."""
    balancer, zone = project.balancer(), project.zone()
    site = Site(project, initial_capacity=2, roles=["app"], removal_roles=["leave"], load_balancers=[POOL])
    site.describe(dns={"zone": zone.name, "ttl": 1}, rolling_update={"max_unavailable": 1})
    site.run("deploy")
    site.take_log()
    before = ids(project)
    patch = "rollout_group=web rollout_action=reboot rollout_roles=patch rollout_last=web-1"

    with balancer.load(5) as load:
        replaced = site.run("rollout", "rollout_group=web rollout_action=replace rollout_members=web-2").stats
        after, names = ids(project), zone.records()
        assert [after[name] == before[name] for name in before] == [True, False]
        assert (site.take_log(), replaced["rollout"]["replaced"]) == (["leave web-2", "app web-2"], ["web-2"])

        with project.recording() as log:
            (site.folder / "fail-patch-web-2").touch()
            assert site.run("rollout", patch, rc=2).stats["rollout"]["code"] == "hook_failed"
            assert (site.take_log(), served(balancer)) == (["patch web-2"], ["web-1"])
            assert histories(project) == {"web-1": [], "web-2": []}

            (site.folder / "fail-patch-web-2").unlink()
            assert site.run("rollout", patch).stats["rollout"]["rebooted"] == ["web-2", "web-1"]

    assert site.take_log() == ["patch web-2", "patch web-1"]
    assert (ids(project), histories(project)) == (after, {"web-1": REBOOT, "web-2": REBOOT})
    assert (zone.records(), sorted(names)) == (names, ["web-1", "web-2"])
    assert [it for it in log.writes if it.service == "designate"] == []
    assert (load.lost, {it.page.strip() for it in load.outcomes}) == ([], {"one"})
    assert_serves(project, balancer)


def test_roles_of_an_action_are_not_required_of_later_runs(project):
    project.module("scaling_group", **plain(2, health_check=HTTP))
    site = Site(project)

    site.run("rollout", "rollout_group=web rollout_action=configure rollout_roles=patch rollout_members=web-2,web-1")

    assert (site.take_log(), histories(project)) == (["patch web-2", "patch web-1"], {"web-1": [], "web-2": []})
    assert_idle(project, "scaling_group", name="web")
    project.module("scaling_adjustment", group="web", adjustment=1)
    assert list(statuses(project).values()) == ["ACTIVE"] * 3


@pytest.mark.soak
def test_a_deploy_ends_although_each_new_server_is_too_old_at_once(project):
    site = Site(project, initial_capacity=1, roles=["app"], max_age=1, warm_pool={"size": 1})
    site.describe(rolling_update={"max_unavailable": 1})
    site.run("deploy")
    assert site.take_log() == ["app web-1", "warm web-2"]
    before = ids(project)

    site.run("deploy")

    assert not {*before.values()} & {*ids(project).values()}
    assert sorted(statuses(project).values()) == ["ACTIVE", "SHUTOFF"]
    assert [it.split()[0] for it in site.take_log()] == ["app", "warm"]


@pytest.mark.soak
def test_roles_judge_a_reboot_and_a_failed_patch_is_cancelled(project):
    site = Site(project, initial_capacity=2, roles=["app"], on_added="hook.yml", health_check=None)
    site.run("deploy")
    site.take_log()

    site.run("rollout", "rollout_group=web rollout_action=reboot rollout_roles=patch")
    assert [it for it in site.take_log() if "hook" not in it] == [
        "patch web-1",
        "app web-1",
        "patch web-2",
        "app web-2",
    ]

    site.run("rollout", "rollout_group=web rollout_action=configure rollout_members=[web-2]")
    assert [it for it in site.take_log() if "hook" not in it] == ["app web-2"]

    (site.folder / "fail-patch-web-1").touch()
    site.run("rollout", "rollout_group=web rollout_action=reboot rollout_roles=patch", rc=2)
    site.run("rollout", "rollout_group=web rollout_action=cancel")
    assert not site.run("deploy").changed
    assert (site.take_log(), histories(project)) == (["patch web-1"], {"web-1": REBOOT, "web-2": REBOOT})


def test_roles_are_taken_over_only_from_a_playbook_that_has_ended(project, wait_until):
    site = Site(project, initial_capacity=1, roles=["app"], rolling_update={"max_unavailable": 1})
    site.run("deploy")
    site.take_log()
    patch, hold = "rollout_group=web rollout_action=configure rollout_roles=patch", site.folder / "hold-patch"
    hold.touch()

    def last_run():
        return project.module("scaling_group_info", name="web")["scaling_groups"][0]["last_run"]

    first = site.start("rollout", patch)
    wait_until(lambda: "patch" in (site.folder / "log").read_text())
    assert "is running roles" in " ".join(site.run("rollout", patch, rc=2).output.split())
    assert last_run() == "running"

    first.kill()
    hold.unlink()
    assert last_run() == "interrupted"
    site.run("rollout", patch)
    assert (site.take_log(), last_run()) == (["patch web-1"] * 2, "succeeded")
