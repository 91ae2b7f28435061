# SPDX-License-Identifier: GPL-3.0-or-later
"""A snapshot holds what the guest had on its disk at the time."""

import pytest

from tests.harness import wait_until
from tests.integration.harm.scenes import add_volume
from tests.integration.real.journal import boot, deploy

pytestmark = [pytest.mark.real, pytest.mark.separate]


def test_a_volume_from_a_snapshot_has_the_lines_of_its_time(project):
    guest = deploy(project)
    wait_until(guest.write)
    guest.ask("sync")
    [snapshot] = project.run("scaling_group_snapshot", group="web", name="nightly")["set"]["snapshots"]
    earlier = list(guest.acknowledged)
    wait_until(guest.write)
    guest.ask("sync")

    volume = add_volume(project, "restored", snapshot_id=snapshot["id"])
    [image] = project.api.find("glance", "/images", name="tiny")
    disks = [
        {"uuid": image["id"], "source_type": "image", "destination_type": "local", "boot_index": 0},
        {"uuid": volume, "source_type": "volume", "destination_type": "volume"},
    ]
    reader = boot(project, "reader", disk="/dev/vdb", block_device_mapping_v2=disks)

    assert reader.when_up().ask("read=data").split() == earlier
    assert guest.lost() == set()
