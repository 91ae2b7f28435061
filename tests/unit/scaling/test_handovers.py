# SPDX-License-Identifier: GPL-3.0-or-later
"""What is planned from a record with an adoption or a detachment in it, also if its notes are lost."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import (
    Cause,
    Power,
    Replacement,
    Slot,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.handover import Adopted, Handed
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import Wait
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import RollingUpdate
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Disk
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.floating_ip.model import PortOf
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.model import DATA, Volume

from tests.unit.scaling.scenes import OLD, context, group, mark, member, planned, port, recorded, words

HANDED = tuple(Handed(it.id, str(it.mark)) for it in member(1))
ADOPTED = (Adopted(1, "server1.0"),)


@pytest.mark.parametrize("notes", [None, recorded(member(1))], ids=["lost", "kept"])
def test_what_arrives_is_marked_and_nothing_is_made(notes):
    unmarked = [replace(it, mark=None, name="old") for it in member(1)]
    found = context(group(1, arriving=HANDED, adopted=ADOPTED), unmarked, notes=notes)
    assert words(found) == ["mark_port web-1", "mark_floating_ip web-1", "mark_server web-1"]


@pytest.mark.parametrize("notes", [None, recorded(member(1))], ids=["lost", "stale"])
@pytest.mark.parametrize("size", [0, 1])
def test_what_departs_is_unmarked_and_neither_deleted_nor_called_back(notes, size):
    found = context(replace(group(0, departing=HANDED), desired_capacity=size), member(1), notes=notes)
    made = ["create_port web-1", "create_floating_ip web-1", "create_server web-1"] * size
    assert words(found) == ["unmark_server web-1", "unmark_port web-1", "unmark_floating_ip web-1", *made]


def test_the_port_of_an_adopted_server_is_set_aside_before_that_is_deleted():
    wanted = group(1, adopted=ADOPTED, rolling_update=RollingUpdate("1"))
    wanted = wanted.with_slots([Slot(1, replacement=Replacement("server1.0", Cause.REQUEST, ""))])
    steps = ["set_port_aside", "delete_server", "free_port", "create_server"]
    assert words(context(wanted, member(1))) == [f"{it} web-1" for it in steps]


@pytest.mark.parametrize(("adopted", "waits"), [((), False), (ADOPTED, True)], ids=["made", "adopted"])
def test_the_address_of_an_adopted_server_is_released_only_once_that_is_gone(adopted, waits):
    found = context(group(0, adopted=adopted), member(1))
    (track,) = planned(found).tracks
    assert words(found) == ["delete_server web-1", "delete_floating_ip web-1", "delete_port web-1"]
    assert isinstance(track.items[1], Wait) == waits


@pytest.mark.parametrize(("now_on", "steps"), [(None, ["delete_floating_ip web-1"]), ("theirs", [])])
def test_an_address_whose_port_is_not_listed_is_released_unless_it_is_still_attached(now_on, steps):
    found = context(group(0), [member(1)[2]])
    assert words(found, {PortOf: now_on}) == steps
    assert any("port theirs uses it" in it for it in planned(found, {PortOf: now_on}).notices) == bool(now_on)


def test_a_port_that_was_set_aside_is_freed_before_it_is_deleted():
    aside = port(1)
    assert words(context(group(0), [replace(aside, mark=replace(aside.mark, passed="gone"))])) == [
        "free_port web-1",
        "delete_port web-1",
    ]


def test_a_port_that_was_set_aside_goes_back_before_its_server_is_stopped():
    server, plugged, address = member(1)
    aside = replace(plugged, mark=replace(plugged.mark, passed=server.id))
    found = context(group(1, adopted=ADOPTED, power=Power.STOPPED), [server, aside, address])
    assert words(found) == ["put_port_back web-1", "stop_server web-1"]


@pytest.mark.parametrize(
    ("adopted", "protected", "grows"), [(ADOPTED, True, False), (ADOPTED, False, True), ((), True, True)]
)
def test_the_volume_of_an_adopted_server_grows_only_once_its_protection_is_lifted(adopted, protected, grows):
    spec = replace(OLD, data_volumes=(Disk("data", 100, retain=True),))
    marked = mark(DATA, 1, key="data", retain=True)
    volume = Volume("data", marked, "web-1-data", size=10, status="in-use", server_ids=("server1.0",), indexed=True)
    wanted = group(1, spec, adopted=adopted).with_slots([Slot(1, protected=protected)])
    found = context(wanted, [*member(1, spec=spec), volume])
    assert words(found) == ["extend_volume web-1"] * grows
    assert ("keeps its 10 GiB" in str(planned(found).notices)) != grows
