# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Volumes as Nova and Cinder handle them: their order and paths, a snapshot to boot from, and their errors."""

import pytest

from tests.integration.identity.scenes import userdata
from tests.integration.scaling.support import BY_STATUS, NEXT, SPEC, assert_idle, ids, plain, refused, run_as_forecast

pytestmark = pytest.mark.more

ROLLING = {"health_check": BY_STATUS, "rolling_update": {"max_unavailable": 1, "method": "auto"}}
FILLED = {"substitute": True, "userdata": "mount %volume:data%", "metadata": {"disk": "%volume:data%"}}


def group(spec, *names):
    return plain(1, launch_spec={**spec, "data_volumes": [{"name": it, "size": 1} for it in names]}, **ROLLING)


def devices(project):
    return {it["name"]: it["attachments"][0]["device"] for it in project.volumes()}


def test_a_volume_keeps_its_place_and_is_found_by_its_id(project):
    """Field report 150."""
    project.module("scaling_group", **group(SPEC | FILLED, "data"))
    first, [data] = ids(project), project.volumes()
    project.module("scaling_group", **group(SPEC | FILLED, "logs", "data"))
    before = devices(project)
    assert (ids(project), before) == (first, {"web-1-data": "/dev/vdb", "web-1-logs": "/dev/vdc"})

    result = project.module("scaling_group", **group(NEXT | FILLED, "logs", "data"))

    [server], [member] = project.servers(), result["scaling_group"]["members"]
    path = f"/dev/disk/by-id/virtio-{data['id'][:20]}"
    assert (ids(project) != first, devices(project)) == (True, before)
    assert (userdata(server), server["metadata"]["disk"], member["drift"]) == (f"mount {path}", path, [])
    assert member["volumes"][0] == {"name": "data", "id": data["id"], "size": 1, "path": path}


def test_a_volume_that_could_not_be_extended_passes_on(project):
    """Field report 161."""
    project.module("scaling_group", **group(SPEC, "data"))
    first, [volume] = ids(project), project.volumes()
    failed = {"os-reset_status": {"status": "error_extending"}}
    project.api.call("POST", "cinder", f"/volumes/{volume['id']}/action", failed)
    project.act(first["web-1"], "os-resetState", {"state": "error"})

    project.module("scaling_group_heal", group="web", with_volumes=True, max_unhealthy="100%")

    [server], [after] = project.servers(), project.volumes()
    assert (server["id"] != first["web-1"], after["id"], after["status"]) == (True, volume["id"], "in-use")
    assert [it["server_id"] for it in after["attachments"]] == [server["id"]]


@pytest.fixture
def golden(project, wait_until):
    """The volume snapshot behind the image `golden`, which Nova has made of a server that booted from a volume."""
    server, client = project.boot("golden", volume_size=2, network=False), project.client()
    client.call("POST", "nova", f"/servers/{server['id']}/action", {"createImage": {"name": "golden"}})
    [snapshot] = client.find("cinder", "/snapshots")
    path = f"/snapshots/{snapshot['id']}"
    wait_until(lambda: client.call("GET", "cinder", path)["snapshot"]["status"] == "available")
    yield snapshot["id"]
    client.call("DELETE", "cinder", path)
    wait_until(lambda: not client.find("cinder", "/snapshots"))


def test_a_boot_volume_is_made_from_the_snapshot_that_its_image_names(project, golden):
    """Field report 151."""
    spec = {**SPEC, "image": "golden", "boot_from_volume": True, "volume_size": 2}
    assert "2 GiB" in refused(project, "scaling_group", **plain(1, launch_spec={**spec, "volume_size": 1}))

    project.module("scaling_group", **plain(1, launch_spec=spec))

    server, [volume] = project.server("web-1"), [it for it in project.volumes() if it["name"] == "web-1-boot"]
    assert (server["status"], volume["snapshot_id"]) == ("ACTIVE", golden)
    assert [it["server_id"] for it in volume["attachments"]] == [server["id"]]
    assert_idle(project, "scaling_group", **plain(1, launch_spec=spec))


@pytest.mark.soak
def test_a_scsi_image_gives_another_path(project):
    """Field report 150."""
    client, formats = project.client(), {"disk_format": "raw", "container_format": "bare"}
    image = project.conn.image.create_image("scsi", data=b"disk", hw_disk_bus="scsi", **formats)
    assert client.call("GET", "glance", f"/images/{image.id}")["hw_disk_bus"] == "scsi"

    result = run_as_forecast(project, "scaling_group", **group({**SPEC, **FILLED, "image": "scsi"}, "data"))

    [server], [volume], [member] = project.servers(), project.volumes(), result["scaling_group"]["members"]
    path = f"/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_{volume['id']}"
    assert (userdata(server), member["volumes"][0]["path"], member["drift"]) == (f"mount {path}", path, [])
