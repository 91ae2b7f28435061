# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 150. A slot keeps the order of its volumes, and a guest can find each by its id."""

import base64
import gzip
from email.mime.text import MIMEText

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options import resolving
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume import order

from .one_member import LINKS, Web, member

FILLED = {"substitute": True, "userdata": "mount %volume:data%", "metadata": {"disk": "%volume:data%"}}


@pytest.fixture
def web():
    return Web()


@pytest.mark.parametrize("bus", LINKS)
def test_the_userdata_the_metadata_and_the_results_have_one_path(web, bus):
    made = member(web.deploy("logs", "data", **FILLED, image=web.image(hw_disk_bus=bus)))

    path = web.path("data", bus)
    assert (web.server["userdata"], web.server["metadata"]["disk"]) == (f"mount {path}", path)
    listed = [
        {"name": name, "id": it["id"], "size": 1, "path": web.path(name, bus)} for name, it in web.volumes().items()
    ]
    assert (made["volumes"], made["drift"], list(web.volumes())) == (listed, [], ["logs", "data"])
    again = web.deploy("logs", "data")
    assert (member(again)["volumes"], again.writes) == (listed, [])


@pytest.mark.parametrize("bus", LINKS)
def test_the_roles_of_a_new_member_get_its_volumes(web, bus):
    result = web.deploy("data", image=web.image(hw_disk_bus=bus), lifecycle={"hold_added": True})

    assert [it["path"] for it in result.values["pending"]["added"][0]["volumes"]] == [web.path("data", bus)]


def test_the_path_follows_the_bus_of_each_version(web):
    web.deploy("data", **FILLED)

    shown = member(web.deploy("data", image=web.image(hw_disk_bus="scsi")))

    assert web.server["userdata"] == f"mount {web.path('data', 'scsi')}"
    assert (shown["volumes"][0]["path"], shown["drift"]) == (web.path("data", "scsi"), [])


def test_a_member_that_is_put_back_gets_the_path_of_its_own_version(web):
    web.deploy("data", **FILLED)

    assert web.deploy("more", "data", image=web.image("dead", hw_disk_bus="scsi")).code
    assert web.deploy("more", "data").code  # with a rehearsal

    assert (web.server["status"], web.server["userdata"]) == ("ACTIVE", f"mount {web.path('data')}")
    assert {name: it["device"] for name, it in web.volumes().items()} == {"data": "/dev/vdb"}


def test_the_path_holds_when_the_image_is_given_another_bus(web):
    web.deploy("data", **FILLED)
    web.resize(0)
    for image in web.project.images.values():
        image["hw_disk_bus"] = "scsi"

    web.resize(1)

    assert (web.server["userdata"], web.volumes()["data"]["device"]) == (f"mount {web.path('data')}", "/dev/vdb")


def test_a_volume_that_is_added_live_has_its_path_in_the_metadata(web):
    web.deploy("data", **FILLED)
    old, metadata = web.server["id"], {"disk": "%volume:data%", "more": "%volume:more%"}
    forecast = web.deploy("more", "data", metadata=metadata, check=True)

    result = web.deploy("more", "data")

    assert (web.server["id"], web.server["metadata"]["more"]) == (old, web.path("more"))
    assert (member(result)["drift"], forecast.writes, forecast.plan) == ([], [], result.plan)


def test_a_shelved_member_keeps_its_paths(web):
    before = member(web.deploy("logs", "data", **FILLED, image=web.image(hw_disk_bus="scsi")))
    web.story.by_hand("shelve", 1)

    (shown,) = web.call("scaling_group_info", name="web").values["scaling_groups"][0]["members"]

    assert (shown["volumes"], "metadata" in shown["drift"]) == (before["volumes"], False)


@pytest.mark.parametrize("bus", [None, "scsi", "sata"])
def test_a_recipe_of_an_earlier_release_gets_no_path_by_a_guess(web, monkeypatch, bus):
    with monkeypatch.context() as patch:
        patch.setattr(resolving, "_disk_bus", lambda image: "")
        web.deploy("data", image=web.image(hw_disk_bus=bus))
    again = web.deploy("data")
    assert (member(again)["volumes"][0]["path"], again.writes) == (None if bus else web.path("data"), [])
    web.story.by_hand("shelve", 1)

    (shown,) = web.call("scaling_group_info", name="web").values["scaling_groups"][0]["members"]

    assert shown["volumes"][0]["path"] is None


def test_an_image_that_has_been_given_sata_since_gets_no_path(web):
    web.deploy("data")
    web.resize(0)
    for image in web.project.images.values():
        image["hw_disk_bus"] = "sata"

    assert member(web.call("scaling_group", name="web", desired_capacity=1))["volumes"][0]["path"] is None


def packed(data):
    return (
        "#cloud-config\nwrite_files:\n- encoding: b64\n  content: " + base64.b64encode(data).decode() + "\n  path: /a"
    )


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"userdata": "%volume:date%"}, "uses %volume:date%, but `data_volumes` has only: data."),
        ({"metadata": {"disk": "%volume:%"}}, "uses %volume:%, but"),
        ({"userdata": "%volume: data%"}, "uses %volume: data%, but"),
        ({"userdata": "%Volumes:data%"}, "Write %volume:data%."),
        (
            {"userdata": "mount %volume:data /srv\necho %name%"},
            "%volume:data would not be filled in. Write %volume:data%.",
        ),
        ({"userdata": "mount volume:data% /srv"}, "Write %volume:data%."),
        ({"userdata": "%volume.data%"}, "Write %volume:data%."),
        ({"userdata": "%volume%"}, "Write %volume:data%."),
        ({"substitute": False}, "only with `substitute: true`"),
        ({"userdata": MIMEText("mount %volume:data%", _charset="utf-8").as_string()}, "encoded in base64"),
        ({"userdata": packed(b"mount %volume:data%")}, "encoded in base64"),
        ({"userdata": packed(gzip.compress(b"mount %volume:data%", mtime=0))}, "encoded in base64"),
    ],
)
def test_a_placeholder_that_would_not_become_a_path_is_refused(web, changes, words, check):
    result = web.deploy("data", **FILLED | changes, check=check)
    published = web.call("launch_config", name="web", **web.spec, check=check)

    assert [(words in it.msg, it.writes) for it in (result, published)] == [(True, [])] * 2, result.msg


def test_a_bus_without_a_known_path_has_none(web):
    assert member(web.deploy("data", image=web.image(hw_disk_bus="sata")))["volumes"][0]["path"] is None

    result = web.deploy("data", **FILLED)

    assert ("`hw_disk_bus=sata`" in result.msg, result.writes) == (True, [])


def replace(web, *names):
    member(web.deploy(*names, image=web.image()))


def delete_by_hand(web, *names):
    web.story.by_hand("delete", 1)
    member(web.deploy(*names))


def shrink_and_grow(web, *names):
    web.resize(0)
    web.resize(1)


@pytest.mark.parametrize("renew", [replace, delete_by_hand, shrink_and_grow])
@pytest.mark.parametrize("recorded", [True, False])
def test_a_volume_that_was_added_at_the_head_stays_last(web, renew, recorded, monkeypatch):
    """Earlier releases did not record the order."""
    with monkeypatch.context() as patch:
        if not recorded:
            patch.setattr(order, "noted", lambda world: world.group)
        old = member(web.deploy("data"))["id"]
        assert member(web.deploy("logs", "data"))["id"] == old

    renew(web, "logs", "data")

    assert (list(web.volumes()), web.server["id"] != old) == (["data", "logs"], True)


@pytest.mark.parametrize("renew", [replace, delete_by_hand, shrink_and_grow])
def test_listing_the_volumes_in_another_order_moves_none(web, renew):
    web.deploy("a", "b", "c")
    web.deploy("c", "b", "a")

    renew(web, "c", "b", "a")

    assert list(web.volumes()) == ["a", "b", "c"]


@pytest.mark.parametrize("renew", [replace, shrink_and_grow])
def test_the_order_that_an_earlier_release_gave_a_server_stands(web, renew, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(order, "noted", lambda world: world.group)
        patch.setattr(order, "_order", lambda world, member: ())
        web.deploy("data")
        replace(web, "logs", "data")
    assert (list(web.volumes()), web.deploy("logs", "data").writes) == (["logs", "data"], [])

    renew(web, "logs", "data")

    assert list(web.volumes()) == ["logs", "data"]


def test_a_volume_that_is_made_again_takes_the_place_of_the_lost_one(web):
    web.deploy("data", "logs", **FILLED)
    lost = web.volumes()["data"]["id"]
    web.story.by_hand("delete", 1)
    del web.project.volumes[lost]
    web.story.oracle._used_volumes.discard(lost)

    member(web.deploy("data", "logs"))

    assert (list(web.volumes()), web.server["userdata"]) == (["data", "logs"], f"mount {web.path('data')}")


def test_a_volume_under_another_name_is_a_new_one_and_check_mode_says_so_too(web):
    web.deploy("data")

    results = [web.deploy("db", check=True), web.deploy("db")]

    warning = "Members get an empty volume 'db', and run without 'data'."
    assert [warning in " ".join(result.warnings) for result in results] == [True, True]
    assert not web.deploy("data").warnings
