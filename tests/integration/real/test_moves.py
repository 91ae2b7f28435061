# SPDX-License-Identifier: GPL-3.0-or-later
"""Drains, with the memory and the disks of real guests."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import pairwise

import pytest

from tests.harness import wait_until
from tests.integration.real.journal import Guest, boot, deploy, host_of, recipe, repeating
from tests.integration.scaling.support import addresses

pytestmark = [pytest.mark.real, pytest.mark.separate, pytest.mark.exclusive]

GRACE = 40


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


def test_a_member_answers_throughout_while_every_host_under_its_group_is_drained_cold(project, new_project):
    """The operator cannot reach the guests, and so gives each the group's grace period to come back."""
    operator, heard = new_project(router=False), {}
    deploy(project, recipe(data=False, metadata={"flotilla:migration": "cold"}), size=3)
    project.run("scaling_group", name="web", health_check={"type": "http", "port": 8080, "grace_period": GRACE})
    guests = {name: Guest(address).when_up() for name, address in addresses(project).items()}

    def listen(name):
        with suppress(OSError, HTTPException):
            heard.setdefault((name, int(guests[name].get("/boots", timeout=3))), []).append(time.monotonic())

    with ThreadPoolExecutor(50) as pool, repeating(lambda: [pool.submit(listen, it) for it in guests], 0.25):
        wait_until(lambda: len(heard) == 3)
        for host in sorted({host_of(project, name) for name in guests}):
            operator.run("host_drain", role="admin", host=host)
            operator.run("host_drain", role="admin", host=host, state="enabled")
        boots = {name: int(guest.when_up().get("/boots")) for name, guest in guests.items()}
        wait_until(lambda: heard.keys() >= boots.items())

    assert min(boots.values()) >= 2
    silences = sorted((max(heard[name, n - 1]), min(heard[name, n])) for name, n in heard if n > 1)
    assert all(earlier[1] < later[0] for earlier, later in pairwise(silences)), silences
