# SPDX-License-Identifier: GPL-3.0-or-later
"""Boot volumes from a snapshot, and volumes that Cinder reports in error."""

import json

import pytest

from . import modules
from .one_member import TERMS, Web, member
from .seam import Trouble, Wire

BOOT = {"boot_from_volume": True, "volume_size": 2}


@pytest.fixture
def web():
    return Web()


def snapshot_image(web, **origin):
    """The name of an image as Nova makes it of a server that booted from a volume, and the snapshot that it names."""
    project = web.project
    fields = {
        "status": "available",
        "size": 2,
        "metadata": {},
        "server_id": None,
        "image_id": next(iter(project.images)),
    }
    volume = project.add(project.volumes, **fields, **origin, snapshots={})
    snapshot = project.add(volume["snapshots"], **fields, volume_id=volume["id"])
    disks = [{"source_type": "snapshot", "snapshot_id": "data", "boot_index": None}]
    disks += [{"source_type": "snapshot", "snapshot_id": snapshot["id"], "boot_index": 0, "volume_size": 2}]
    return web.image(block_device_mapping=json.dumps(disks)), snapshot


def made_from(web, snapshot):
    return [key for key, it in web.project.volumes.items() if it.get("snapshot_id") == snapshot["id"]]


@pytest.mark.parametrize("kind", Trouble.KINDS)
def test_a_boot_volume_from_a_snapshot_is_the_groups_whatever_became_of_its_request(web, kind):
    """Field report 151."""
    image, snapshot = snapshot_image(web)
    options = {"name": "web", "desired_capacity": 1, "launch_spec": {**web.spec, **BOOT, "image": image}}
    plain = Web()
    snapshot_image(plain)
    writes = [it.name for it in plain.call("scaling_group", **options).writes if it.name != "delete_record"]
    trouble = Trouble(kind, writes.index("create_volume") + 1)
    modules.call(Wire(web.project, web.story.oracle.watch, trouble), "scaling_group", options)
    web.project.sleep(600)

    result = web.call("scaling_group", **options)

    assert (result.code, made_from(web, snapshot)) == (None, list(web.server["volumes"]))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda web, snapshot: web.project.volumes.pop(snapshot["volume_id"]), "is gone, or another project's"),
        (lambda web, snapshot: snapshot.update(status="creating"), "is creating"),
        (lambda web, snapshot: snapshot.update(size=3), "needs 3 GiB"),
    ],
)
def test_no_member_goes_for_a_snapshot_that_makes_no_volume(web, spoil, words):
    """Field report 151."""
    member(web.deploy(**BOOT))
    image, snapshot = snapshot_image(web)
    spoil(web, snapshot)

    result = web.deploy(image=image)

    assert (words in result.msg, result.writes) == (True, []), result.msg


def test_a_snapshot_in_another_zone_is_tried_only_beside_the_member(web):
    member(web.deploy(**BOOT, availability_zone="az1"))
    image, snapshot = snapshot_image(web, availability_zone="az2")

    result = web.deploy(image=image)

    assert ("is in az2, and web-1 is to boot in az1" in result.msg, result.writes) == (True, []), result.msg
    surge = {**TERMS, "max_surge": 1, "max_unavailable": 0}
    member(web.call("scaling_group", name="web", launch_spec=web.spec, rollout=surge))
    assert made_from(web, snapshot) == list(web.server["volumes"])


def heal(web):
    web.story.by_hand("crash", 1)
    return web.call("scaling_group_heal", group="web", with_volumes=True, max_unhealthy="100%")


def roll(web):
    return web.deploy("data", image=web.image())


@pytest.mark.parametrize("renew", [heal, roll])
@pytest.mark.parametrize("status", ["error_extending", "error_backing-up"])
def test_a_volume_whose_data_is_intact_passes_on(web, renew, status):
    """Field report 161."""
    old = member(web.deploy("data"))
    web.volumes()["data"]["status"] = status

    new = member(renew(web))

    assert (new["id"] != old["id"], new["volumes"], web.volumes()["data"]["status"]) == (True, old["volumes"], "in-use")


@pytest.mark.parametrize("status", ["error", "error_restoring", "error_deleting"])
def test_a_member_stays_while_its_volume_may_be_damaged(web, status):
    member(web.deploy("data"))
    volume = web.volumes()["data"]
    volume["status"] = status

    result = roll(web)

    assert (f"--state in-use {volume['id']}" in result.msg, result.writes) == (True, []), result.msg


def test_a_loose_volume_in_error_needs_an_admin(web):
    member(web.deploy("data"))
    volume = web.volumes()["data"]
    web.resize(0)
    volume["status"] = "error_extending"

    result = web.call("scaling_group", name="web", desired_capacity=1)

    assert (
        f"Its data is intact. Have an admin run `openstack volume set --state available {volume['id']}`" in result.msg
    )
    volume["status"] = "available"
    web.resize(1)
    assert web.volumes() == {"data": volume}


def test_a_member_with_a_volume_in_error_is_not_resized(web):
    member(web.deploy("data"))
    web.volumes()["data"]["status"] = "error_extending"

    result = web.deploy("data", flavor="m1.small")

    assert ("cannot be resized" in result.msg, result.writes) == (True, []), result.msg


@pytest.mark.parametrize("status", ["error", "error_extending", "error_restoring", "error_deleting"])
def test_a_boot_volume_that_outlived_its_server_in_error_blocks_nothing(web, status):
    member(web.deploy(**BOOT))
    old = web.volumes()["boot"]
    web.story.by_hand("delete", 1)
    web.project.volumes[old["id"]] = old | {"status": status}

    result = web.deploy()

    assert (member(result)["status"], old["id"] in web.server["volumes"]) == ("ACTIVE", False)
    assert (old["id"] in web.project.volumes) == (status == "error_deleting")
    assert web.deploy().writes == []
