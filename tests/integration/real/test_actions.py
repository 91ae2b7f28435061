# SPDX-License-Identifier: GPL-3.0-or-later
"""A rolling reboot and a restore, as the guests tell them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import pairwise

import pytest

from tests.harness import wait_until
from tests.integration.real.journal import DATA, Guest, deploy, recipe, repeating, userdata
from tests.integration.scaling.support import addresses, ids

pytestmark = [pytest.mark.real, pytest.mark.separate]

BY_DEVICE = recipe(data=False, data_volumes=[DATA], userdata=userdata(disk="/dev/vdb"))


def test_a_cluster_is_rebooted_node_by_node_with_its_primary_last(project):
    deploy(project, recipe(data=False), size=3)
    guests = {name: Guest(address).when_up() for name, address in addresses(project).items()}
    heard = {name: {} for name in guests}

    def listen(name):
        with suppress(OSError, HTTPException):
            boots = int(guests[name].get("/boots", timeout=3))
            heard[name].setdefault(boots, []).append(time.monotonic())

    with ThreadPoolExecutor(50) as pool, repeating(lambda: [pool.submit(listen, it) for it in guests], 0.25):
        wait_until(lambda: all(heard.values()))
        project.run("scaling_group", name="web", rollout={"action": "reboot", "last": ["web-1"], "max_unavailable": 1})
        wait_until(lambda: all(2 in it for it in heard.values()))

    assert [guest.get("/boots") for guest in guests.values()] == ["2"] * 3
    silences = sorted((max(it[1]), min(it[2]), name) for name, it in heard.items())
    assert [name for _from, _until, name in silences] == ["web-2", "web-3", "web-1"]
    assert all(earlier[1] < later[0] for earlier, later in pairwise(silences)), silences


@pytest.mark.parametrize(("spec", "same_server"), [(BY_DEVICE, True), (recipe(), False)], ids=["by device", "by path"])
def test_a_deleted_file_is_back_after_a_restore(project, spec, same_server):
    """A guest that finds its volume by the path gets a new server, since a restored volume has another."""
    guest, before = deploy(project, spec), ids(project)
    wait_until(guest.write)
    guest.ask("sync")
    project.run("scaling_group_snapshot", group="web", name="nightly")
    earlier = guest.ask("read=data")
    wait_until(guest.write)
    assert (guest.ask("delete"), guest.ask("read=data")) == ("deleted", "")

    project.run("scaling_group", name="web", rollout={"action": "restore", "snapshot": "nightly", "max_unavailable": 1})

    assert guest.acknowledged[0] in earlier
    assert (guest.ask("read=data"), ids(project) == before) == (earlier, same_server)
