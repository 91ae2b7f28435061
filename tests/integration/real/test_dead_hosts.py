# SPDX-License-Identifier: GPL-3.0-or-later
"""A host that has lost its power, and one that has lost only its compute service."""

import pytest

from tests.harness import wait_until
from tests.integration.real.journal import boot, deploy, host_of
from tests.integration.scaling.support import ids

pytestmark = [pytest.mark.real, pytest.mark.separate, pytest.mark.exclusive]


def test_an_evacuation_brings_back_what_was_on_the_volumes(sandbox, project):
    member, host = deploy(project), host_of(project, "web-1")
    on_volume = boot(project, "on-volume", host=host, volume_size=1).when_up()
    for guest in (member, on_volume):
        wait_until(guest.write)
        guest.ask("sync")
    sandbox.put(host, "off")
    sandbox.force_down(host)
    assert (member.try_to_ask("release"), on_volume.try_to_ask("release")) == (None, None)

    project.run("host_drain", role="admin", host=host, allow_data_loss=True)

    assert host not in {host_of(project, "web-1"), host_of(project, "on-volume")}
    assert (member.lost("data"), on_volume.lost("root")) == (set(), set())


def test_a_volume_stays_with_a_guest_that_runs_until_its_host_is_fenced(sandbox, project):
    """Field report 147."""
    guest = deploy(project, rolling_update={"max_unavailable": 1})
    host, before = host_of(project, "web-1"), ids(project)
    replace = {"group": "web", "members": [before["web-1"]], "state": "replaced"}
    sandbox.put(host, "silent")
    sandbox.force_down(host)

    with guest.writing():
        assert project.fail("scaling_group_member", **replace, timeout=20)["code"] == "not_stopped"

    assert [it["server_id"] for it in project.volumes()[0]["attachments"]] == [before["web-1"]]
    assert (guest.ask("count"), guest.ask("sync")) == ("1", "synced")
    sandbox.put(host, "off")

    project.run("scaling_group_member", **replace, fenced=[before["web-1"]])

    assert ids(project) != before
    assert guest.lost() == set()
