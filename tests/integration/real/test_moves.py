# SPDX-License-Identifier: GPL-3.0-or-later
"""Drains, with the memory and the disks of real guests."""

import pytest

from tests.harness import wait_until
from tests.integration.real.journal import boot, deploy, host_of

pytestmark = [pytest.mark.real, pytest.mark.separate, pytest.mark.exclusive]


def test_a_counter_in_memory_survives_a_drain(project):
    guest, host = deploy(project), host_of(project, "web-1")
    assert guest.ask("count") == "1"

    with guest.writing():
        project.run("host_drain", role="admin", host=host)

    assert host_of(project, "web-1") != host
    assert guest.ask("count") == "2"
    assert (guest.lost("data"), guest.lost("root")) == (set(), set())


def test_a_hard_affinity_pair_moves_as_one_with_its_disks(project):
    group = project.server_group("pair", "affinity")
    volume = project.client().create("cinder", "/volumes", size=1)["id"]
    wait_until(lambda: project.volumes()[0]["status"] == "available")
    image = project.api.find("glance", "/images", name="tiny")[0]["id"]
    disks = [
        {"uuid": image, "source_type": "image", "destination_type": "local", "boot_index": 0},
        {"uuid": volume, "source_type": "volume", "destination_type": "volume"},
    ]
    local = boot(project, "local", group=group, disk="/dev/vdb", block_device_mapping_v2=disks)
    on_volume = boot(project, "on-volume", group=group, volume_size=1)
    host = host_of(project, "local")

    with local.when_up().writing(), on_volume.when_up().writing():
        project.run("host_drain", role="admin", host=host, allow_downtime=True)

    assert host_of(project, "local") == host_of(project, "on-volume") != host
    assert (local.lost("data"), local.lost("root"), on_volume.lost("root")) == (set(), set(), set())
