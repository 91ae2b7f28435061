# SPDX-License-Identifier: GPL-3.0-or-later
"""What a guest has acknowledged is on its volume, whatever the group does with its server."""

import pytest

from tests.harness import wait_until
from tests.integration.real.journal import DATA, deploy, recipe
from tests.integration.scaling.support import ids

pytestmark = [pytest.mark.real, pytest.mark.separate]

IN_PLACE = {"max_unavailable": 1}


def test_a_deletion_by_hand_loses_the_lines(project):
    """The control: without it, the others could pass because the guest writes each line through at once."""
    guest = deploy(project)
    wait_until(guest.write)

    project.client().delete("nova", f"/servers/{ids(project)['web-1']}")
    wait_until(lambda: not project.servers())
    project.run("scaling_group", name="web")

    assert guest.lost() == set(guest.acknowledged)


def test_a_rollout_loses_no_line(project):
    """Field report 146."""
    guest, before = deploy(project), ids(project)

    with guest.writing():
        project.run("scaling_group", name="web", launch_spec=recipe("2"), rollout=IN_PLACE)

    assert ids(project) != before
    assert guest.ask("release") == "2"
    assert guest.lost() == set()


def test_a_resize_loses_no_line(project):
    guest, before = deploy(project), ids(project)
    memory = int(guest.ask("memory"))

    with guest.writing():
        project.run("scaling_group", name="web", launch_spec=recipe(flavor="m1.small"), rollout=IN_PLACE)

    assert ids(project) == before
    assert int(guest.ask("memory")) > memory + 64
    assert (guest.lost("data"), guest.lost("root")) == (set(), set())


def test_a_scale_in_and_back_loses_no_line(project):
    """Field report 146."""
    guest = deploy(project)

    with guest.writing():
        project.run("scaling_group", name="web", min_size=0, desired_capacity=0)
    assert project.servers() == []
    project.run("scaling_group", name="web", desired_capacity=1)

    assert guest.follow(project).lost() == set()


def test_a_stop_and_a_start_lose_no_line(project):
    guest = deploy(project)

    with guest.writing():
        project.run("scaling_group", name="web", power="stopped")
        assert guest.try_to_ask("release") is None
        project.run("scaling_group", name="web", power="running")

    assert (guest.lost("data"), guest.lost("root")) == (set(), set())


def test_a_guest_that_ignores_the_shutdown_does_not_hang_a_rollout(project):
    guest = deploy(project)
    wait_until(guest.write)
    assert (guest.ask("sync"), guest.ask("ignore-shutdown")) == ("synced", "deaf")

    project.run("scaling_group", name="web", launch_spec=recipe("2"), rollout=IN_PLACE)

    assert guest.ask("release") == "2"
    assert guest.lost() == set()


def test_a_volume_that_is_added_at_the_head_of_the_list_displaces_none(project):
    """Field report 150."""
    guest = deploy(project)
    device = guest.ask("device")
    volumes = [{"name": "cache", "size": 1}, DATA]

    with guest.writing():
        live = project.run("scaling_group", name="web", launch_spec=recipe(data_volumes=volumes), rollout=IN_PLACE)
        project.run("scaling_group", name="web", launch_spec=recipe("2", data_volumes=volumes), rollout=IN_PLACE)

    assert live["updated"] == ["web-1"]
    assert (guest.ask("release"), guest.ask("device")) == ("2", device)
    assert guest.lost() == set()


def test_a_retained_boot_volume_returns_with_every_line(project):
    """Field report 146."""
    guest = deploy(project, recipe(data=False, boot_from_volume=True, volume_size=1, terminate_volume=False))

    with guest.writing():
        project.run("scaling_group", name="web", min_size=0, desired_capacity=0)
    assert project.servers() == []
    project.run("scaling_group", name="web", desired_capacity=1)

    assert len(project.volumes()) == 1
    assert guest.follow(project).lost("root") == set()


def test_a_member_boots_from_the_snapshot_of_a_server_on_a_volume(project):
    """Field report 151."""
    on_volume = {"data": False, "boot_from_volume": True, "volume_size": 1}
    guest = deploy(project, recipe(**on_volume))
    wait_until(guest.write)
    guest.ask("sync")
    project.act(ids(project)["web-1"], "createImage", {"name": "golden"})
    wait_until(lambda: [it["status"] for it in project.client().find("cinder", "/snapshots")] == ["available"])

    project.run("scaling_group", name="web", launch_spec=recipe("2", image="golden", **on_volume), rollout=IN_PLACE)

    assert guest.ask("release") == "2"
    assert guest.lost("root") == set()
