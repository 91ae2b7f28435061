# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""server_resize, judged by the flavors and hosts afterwards."""

import pytest

from tests.integration.moves.scenes import (
    ACTION,
    boot_group,
    failure,
    hosts,
    kill_after,
    late_check_on_and_off,
    marked,
    migrations,
    statuses,
)


def flavors(project):
    return {server["name"]: server["flavor"]["original_name"] for server in project.servers()}


@pytest.mark.more
@late_check_on_and_off
def test_an_affinity_member_is_resized_in_place_or_not_at_all(project, late_check):
    """Field report 11."""
    boot_group(project, "db", "affinity", ["compute1", "compute1"])
    project.faults(late_policy_check=late_check)
    result = failure(project, "server_resize", server="db-1", flavor="m1.small")
    assert "Affinity group 'db'" in result["msg"]
    assert "allow_resize_to_same_host" in result["msg"]
    assert flavors(project) == {"db-1": "m1.tiny", "db-2": "m1.tiny"}

    project.faults(late_policy_check=late_check, resize_to_same_host=True)
    project.module("server_resize", server="db-1", flavor="m1.small")
    assert flavors(project) == {"db-1": "m1.small", "db-2": "m1.tiny"}
    assert hosts(project) == {"db-1": "compute1", "db-2": "compute1"}
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])


@pytest.mark.more
@late_check_on_and_off
def test_a_resize_that_the_cloud_confirms_by_itself_is_a_success(project, wait_until, late_check):
    """Field report 15. The module hears nothing until the confirmation, which is not its own, is over."""
    server = boot_group(project, "web", "anti-affinity", ["compute1"])[0]
    hold = {"match": ACTION, "body_match": '"resize"', "after": True, "hang": 600}
    project.faults(late_policy_check=late_check, http=[hold])
    run = project.spawn("server_resize", server="web-1", flavor="m1.small")
    wait_until(lambda: project.settled(server["id"])["status"] == "VERIFY_RESIZE")
    project.act(server["id"], "confirmResize")
    wait_until(lambda: statuses(project) == {"web-1": "ACTIVE"})
    project.faults(late_policy_check=late_check)
    result = run.result()
    assert (result["failed"], [move["status"] for move in result["moves"]]) == (False, ["done"]), result
    assert (flavors(project), marked(project), len(migrations(project))) == ({"web-1": "m1.small"}, [], 1)


def test_a_resize_can_be_left_unconfirmed_or_killed_and_is_then_finished(project, wait_until):
    servers = boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    both = {"servers": ["web-1", "web-2"], "flavor": "m1.small"}
    assert "holds two hosts" in failure(project, "server_resize", confirm=False, **both)["msg"]
    result = project.module("server_resize", server="web-1", flavor="m1.small", confirm=False)
    assert result["moves"][0]["status"] == "unconfirmed"
    assert statuses(project) == {"web-1": "VERIFY_RESIZE", "web-2": "ACTIVE"}

    kill_after(project, wait_until, "resize", "server_resize", **both)
    wait_until(lambda: project.settled(servers[1]["id"])["status"] == "VERIFY_RESIZE")
    assert project.module("server_resize", **both)["changed"]
    assert set(flavors(project).values()) == {"m1.small"}
    assert len(set(hosts(project).values())) == 2
    assert (set(statuses(project).values()), marked(project), len(migrations(project))) == ({"ACTIVE"}, [], 2)
    with project.recording() as recording:
        assert not project.module("server_resize", **both)["changed"]
    assert not recording.writes

    project.quota(cores=4)
    assert "Quota exceeded for cores" in failure(project, "server_resize", server="web-1", flavor="m1.large")["msg"]
    assert not marked(project)


@pytest.mark.more
def test_a_flavor_that_was_made_again_under_its_name_is_another(project):
    api, name = project.api, f"edited-{project.id}"

    def make(ram, name=name):
        flavor = api.create("nova", "/flavors", name=name, vcpus=1, ram=ram, disk=1)
        return f"/flavors/{flavor['id']}"

    old = make(512)
    project.boot("app", "compute1", flavor=name, network=False)
    spacer = make(512, f"spacer-{project.id}")  # or SQLite gives the new flavor the old one's row id
    api.delete("nova", old)
    new = make(1024)
    api.delete("nova", spacer)
    try:
        assert project.module("server_resize", server="app", flavor=name)["changed"]
        assert not project.module("server_resize", server="app", flavor=name)["changed"]
    finally:
        api.delete("nova", new)
    assert (project.server("app")["flavor"]["ram"], statuses(project)) == (1024, {"app": "ACTIVE"})
