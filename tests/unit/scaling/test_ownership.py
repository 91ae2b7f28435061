# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Promises 2 and 4: whose a resource is, and what is retained."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Cause, Replacement, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import read_description
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import RollingUpdate
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Notes
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot_sets import VolumeSnapshot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Disk, Recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import put_back
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server.checks import Bootable
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.model import Volume
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.questions import (
    OtherVolume,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume_snapshot.reading import (
    Snapshots,
)

from tests.unit.scaling.scenes import (
    FLAVOR,
    IMAGE,
    OLD,
    address,
    context,
    group,
    mark,
    member,
    port,
    recorded,
    server,
    words,
)

DATA = replace(OLD, data_volumes=(Disk("data", 1, retain=False),))
VOLUME = Volume("volume", mark("data", 1, key="data"), "web-1-data", status="in-use", size=1, server_ids=("server1.0",))
LOOSE = {"status": "available", "server_ids": ()}
WHOLE = [*member(1, spec=DATA), VOLUME]
COPIES = {
    "server": server(1, spec=DATA, id="copy", name="debug-copy", created=10),
    "server of the same name": server(1, spec=DATA, id="copy", created=10),
    "port": port(1, id="copy", created=9999),
    "address": replace(address(1, None), id="copy", name="127.1.0.9", created=10),
    "volume": replace(VOLUME, id="copy", created=10, **LOOSE),
}
NOTES = {"noted": recorded(WHOLE), "killed": replace(recorded(WHOLE), complete=False), "no notes": Notes()}


def actions(*arguments, answers=None, **options):
    return [word.split()[0] for word in words(context(*arguments, **options), answers)]


@pytest.mark.parametrize("notes", NOTES.values(), ids=NOTES)
@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_copy_is_left_alone_even_by_a_purge(copy, notes):
    found = context(group(0, DATA), [*WHOLE, copy], Intent(purge=True), notes, stored=group(1, DATA))
    assert [it.id for it in found.world.copies] == ["copy"]
    assert words(found) == [f"delete_{what} web-1" for what in ("server", "floating_ip", "port", "volume")]


@pytest.mark.parametrize(("name", "notes"), [("debug-copy", "no notes"), ("web-1", "noted")])
def test_a_copy_does_not_inherit_an_empty_slot(name, notes):
    left = [port(1), address(1, "port1.0"), replace(VOLUME, **LOOSE), server(1, spec=DATA, id="copy", name=name)]
    assert actions(group(1, DATA), left, notes=NOTES[notes]) == ["create_server"]


@pytest.mark.parametrize("edited", [None, mark("port", 2, key="0")], ids=["cleared", "another slot's"])
@pytest.mark.parametrize(("index", "action"), [*enumerate(["server", "port", "floating_ip", "volume"])])
def test_an_edited_mark_is_put_back(index, action, edited):
    resources = [replace(it, mark=edited) if it is WHOLE[index] else it for it in WHOLE]
    assert actions(group(1, DATA), resources, notes=NOTES["noted"]) == [f"mark_{action}"]


def test_what_a_killed_run_made_is_taken_up():
    assert actions(group(1, DATA), WHOLE, notes=Notes({}, complete=False)) == []


def test_a_description_keeps_what_a_person_wrote():
    own = mark("port", 1, key="0")
    assert read_description(own.beside("ticket 4711, slot=9")) == (own, "ticket 4711, slot=9")
    assert read_description("ticket 4711") == (None, "ticket 4711")


def test_what_was_retained_stays_whatever_the_settings_say_later():
    keeping = replace(DATA, data_volumes=(Disk("data", 1, retain=True),))
    idle = [replace(VOLUME, mark=replace(VOLUME.mark, retain=True), **LOOSE)]
    found = context(group(0, DATA), idle, stored=group(0, keeping))

    assert (words(found), found.world.snapshot.notes.retained) == ([], {"volume"})
    assert actions(group(0, DATA), idle, Intent(purge=True), stored=group(0, keeping)) == ["delete_volume"]


def test_a_volume_with_a_snapshot_is_left():
    answers = {Snapshots: [VolumeSnapshot("by hand", None, volume_id="volume")]}
    assert actions(group(0, DATA), [replace(VOLUME, **LOOSE)], answers=answers) == []


def test_a_data_volume_that_would_die_with_a_replaced_server_is_kept():
    wanted = group(1, DATA).with_slots([Slot(1, replacement=Replacement("server1.0", Cause.REQUEST, ""))])
    wanted = replace(wanted, rolling_update=RollingUpdate("1"))
    resources = [*member(1, spec=DATA, attachments={"volume": True}, launched=9000), VOLUME]
    assert actions(wanted, resources) == ["stop_server", "keep_volume", "delete_server", "create_server"]


@pytest.mark.parametrize(
    ("image", "kept"),
    [({}, True), ({"block_device_mapping": '[{"snapshot_id": "snapshot"}]'}, False)],
    ids=["restored by hand", "part of the image"],
)
def test_another_volume_that_would_die_with_a_removed_server(image, kept):
    wanted = replace(group(1), desired_capacity=0)
    other = Volume("other", None, created=500, cloned=True, snapshot_id="snapshot")
    answers = {OtherVolume: other, Bootable: ({**IMAGE, **image}, FLAVOR)}
    found = actions(wanted, member(1, attachments={"other": True}, launched=9000), answers=answers)
    assert found[: 1 + 2 * kept] == ["stop_server", "keep_volume"] * kept + ["delete_server"]


def test_a_restored_volume_is_not_taken_for_the_slots():
    restored = replace(VOLUME, id="restored", cloned=True)
    assert "delete_volume" not in actions(group(0, DATA), [*WHOLE[:3], restored], notes=NOTES["noted"])


def test_a_retained_boot_volume_returns_after_a_data_volume_has_grown():
    spec = replace(DATA, boot_volume=Disk("boot", 1, retain=True))
    larger = replace(spec, data_volumes=(Disk("data", 2, retain=False),))
    root = Volume("root", mark("boot", 1, key=spec.digest, retain=True), status="available")
    found = context(group(1, larger, former_recipes=(Recipe(spec, 0),)), [root])

    assert "create_boot_volume web-1" not in words(found)
    assert put_back.with_recipes_in_use(found.world).former_recipes == (Recipe(spec, 0),)


def test_the_boot_volume_of_a_shelved_member_is_not_spare():
    spec = replace(OLD, boot_volume=Disk("boot", 1, retain=False))
    root = Volume("root", mark("boot", 1, key=spec.digest), status="reserved")
    assert actions(group(1, spec), [*member(1, spec=spec, status="SHELVED_OFFLOADED"), root]) == []


def test_a_larger_data_volume_needs_no_new_server():
    larger = replace(DATA, data_volumes=(Disk("data", 2, retain=False),))
    found = context(group(1, larger, former_recipes=(Recipe(DATA, 0),)), WHOLE)
    assert words(found) == ["mark_server web-1", "extend_volume web-1"]
    assert not found.world.outdated(WHOLE[0])
