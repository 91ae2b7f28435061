# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 3, for scaling."""

from collections import Counter

import pytest

from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    addresses,
    assert_idle,
    counts,
    delete_server,
    ids,
    images,
    plain,
    refused,
    web,
    without_records,
)

HOST = "OS-EXT-SRV-ATTR:host"
APART = {"policy": "anti-affinity"}


def hosts(project):
    assert {server["status"] for server in project.servers()} == {"ACTIVE"}
    return Counter(server[HOST] for server in project.servers())


@pytest.mark.soak
def test_six_members_on_six_hosts(project):
    """Field reports 6 and 7, and rolling a group that has no spare host."""
    project.run("scaling_group", **web(6, placement=APART, health_check=BY_STATUS))
    assert list(hosts(project).values()) == [1] * 6
    before, own = without_records(project), addresses(project)

    assert "6 hosts" in refused(project, "scaling_group", name="web", desired_capacity=7, role="admin")
    result = project.fail("scaling_group", name="web", desired_capacity=8)
    assert "anti-affinity" in result["msg"] and "no host with room is left" in result["msg"]
    assert len(result["scaling_group"]["members"]) == 6
    assert without_records(project) == before

    result = project.fail(
        "scaling_group",
        name="web",
        desired_capacity=6,
        launch_spec=NEXT,
        rolling_update={"max_surge": 1, "rollback": False},
    )
    assert "`max_surge: 0`" in result["msg"]
    assert (without_records(project), addresses(project)) == (before, own)

    project.run("scaling_group", name="web", rolling_update={"max_unavailable": 2})
    assert list(hosts(project).values()) == [1] * 6
    assert set(images(project).values()) == {"cirros-next"}
    assert addresses(project) == own


def test_affinity_and_max_server_per_host(project):
    project.run("scaling_group", **plain(2, placement={"policy": "affinity"}))
    assert list(hosts(project).values()) == [2]
    project.module("scaling_group", name="web", desired_capacity=0)

    project.run("scaling_group", **plain(4, placement={**APART, "max_server_per_host": 2}, availability_zones=["az1"]))
    assert max(hosts(project).values()) == 2
    assert [(it["policy"], it["rules"]) for it in project.server_groups()] == [
        ("anti-affinity", {"max_server_per_host": 2})
    ]


@pytest.mark.soak
def test_an_existing_server_group_is_joined_and_never_deleted(project):
    theirs = project.server_group("theirs", "anti-affinity")
    project.boot("peer", group=theirs, network=False)
    options = plain(2, placement={"server_group": "theirs"})

    project.run("scaling_group", **options)
    assert set(project.server_groups()[0]["members"]) == set(ids(project).values())
    assert list(hosts(project).values()) == [1] * 3
    assert_idle(project, "scaling_group", **options)

    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {"servers": 1, "server_groups": 1}


@pytest.mark.more
def test_the_quota_of_server_group_members_is_named(project):
    """Field report 8, at Nova's default of 10."""
    project.quota(server_group_members=10)
    project.module("scaling_group", **plain(10, placement={"policy": "soft-anti-affinity"}))
    assert "server_group_members (limit 10, 10 used" in refused(
        project, "scaling_group", name="web", desired_capacity=11
    )


@pytest.mark.more
def test_placement_is_verified_after_the_boot(project):
    """With its server group deleted, Nova no longer knows the old members, and places the new one among them."""
    project.module("scaling_group", **plain(3, placement=APART, availability_zones=["az1"]))
    before = ids(project)
    project.api.call("DELETE", "nova", f"/os-server-groups/{project.server_groups()[0]['id']}")

    result = project.fail("scaling_group", name="web", desired_capacity=4)

    assert "web-4 was placed against the anti-affinity policy" in result["msg"]
    assert ids(project) == before


@pytest.mark.soak
def test_a_boot_waits_for_the_scheduler_to_notice_a_live_migration(project, wait_until):
    project.module("scaling_group", **plain(3, placement=APART, availability_zones=["az1"]))
    left, freed = project.server("web-1"), project.server("web-3")[HOST]
    delete_server(project, wait_until, "web-3")
    assert project.act(left["id"], "os-migrateLive", {"host": freed, "block_migration": "auto"})[HOST] == freed

    project.module("scaling_group", name="web")

    assert project.server("web-3")[HOST] == left[HOST]
