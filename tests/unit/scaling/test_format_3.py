# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The format that is written: all is stored, defaults are left out, and the largest group fits."""

import base64
import json
import random
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud import packing
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.records import LARGEST, as_stored
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import (
    decode,
    encode,
    unknown_fields,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Group, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import Mark
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import Plan
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import RollingUpdate
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Notes
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.store import (
    pack,
    room_for,
    unknown_in_group,
    unpack_group,
)

from tests.unit.scaling.records import all_defaults, filled, largest_group, stored
from tests.unit.scaling.scenes import NEW, context, group, members, planned

FIXED = json.loads((Path(__file__).parents[2] / "fixtures/format-3.json").read_text())


def everything():
    """A group and its notes with each field in use, whatever fields there are by now."""
    settings = {it.name: filled(it.shape, it.name, it.default) for it in KINDS.settings}
    return replace(filled(Group), settings=settings), replace(filled(Notes), reply_lost=False)


def test_every_field_and_setting_is_stored():
    record = stored(pack(*everything()))
    assert unpack_group(record, KINDS) == everything()
    assert list(unknown_in_group(record, KINDS)) == []


def test_no_setting_has_the_name_of_another_part_of_the_record():
    names = ["notes", *Group.__dataclass_fields__, *(it.name for it in KINDS.settings)]
    assert len(names) == len(set(names))


def test_what_is_at_its_default_is_not_written():
    document = pack(Group("web", "uid", slots=(Slot(1),)), Notes({"port": Mark("web", "uid", "port", 1)}))
    notes = {"held": {"1": [{"id": "port", "role": "port"}]}}
    assert document == {"name": "web", "uid": "uid", "slots": [{"number": 1}], "notes": notes}


def test_no_default_has_changed():
    """Each record that leaves the field out would change its meaning."""
    today = all_defaults()
    assert {path: today.get(path, "gone") for path in FIXED["defaults"]} == FIXED["defaults"]


def test_a_new_field_needs_only_a_default():
    @dataclass(frozen=True)
    class Later(Slot):
        ratio: float = 1.0
        note: str | None = "none yet"
        seen: frozenset[str] = frozenset()
        by_name: dict[str, Slot] = field(default_factory=dict)

    used = Later(1, ratio=2, note=None, seen=frozenset("ab"), by_name={"peer": Slot(2)})
    assert (encode(Later(1)), decode(Later, {"number": 1})) == ({"number": 1}, Later(1))
    assert decode(Later, json.loads(json.dumps(encode(used)))) == used
    assert list(unknown_fields(Slot, encode(used))) == ["ratio", "note", "seen", "by_name"]


@pytest.mark.parametrize(
    "path", [(), ("spec", "nics", 0), ("slots", 0, "update"), ("dns",), ("notes",), ("notes", "held", "7", 0)], ids=str
)
def test_a_field_of_a_later_release_is_noticed_wherever_it_is(path):
    place = document = pack(*everything())
    for step in path:
        place = place[step]
    place["from_the_future"] = 1

    assert unpack_group(stored(document), KINDS) == everything()
    assert list(unknown_in_group(stored(document), KINDS)) == ["from_the_future"]


@pytest.mark.parametrize("notes", [None, {"held": []}, {"held": {"one": [{"id": "x"}]}}, {"copies": 1}], ids=str)
def test_notes_of_the_wrong_shape_are_called_corrupt(notes):
    with pytest.raises(Refused, match="is corrupt"):
        unpack_group(stored({"name": "web", "uid": "uid", "notes": notes}), KINDS)


def test_a_packed_record_stays_readable():
    assert json.loads(packing.unpack(FIXED["packed"]["text"].removeprefix("packed:"))) == FIXED["packed"]["means"]


def test_any_text_survives_packing():
    chance, key = random.Random(1), str(uuid.UUID(int=7))
    pieces = [
        key,
        key.upper().replace("0", "A"),
        key[:-1],
        "\tu;",
        "\tr0;",
        '"',
        "\\",
        "é",
        "=",
        "-",
        "a" * 255,
        "A" * 256,
    ]
    pieces += [base64.b64encode(chance.randbytes(size)).decode() for size in (191, 192, 193, 194)]
    for _ in range(300):
        text = json.dumps(["".join(chance.choices(pieces, k=chance.randrange(4))) for _ in range(6)])
        assert packing.unpack(packing.pack(text)) == text


@pytest.mark.parametrize("cut", [0, 3, 20, -5])
def test_damaged_packing_is_an_error_of_value(cut):
    with pytest.raises(ValueError):
        packing.unpack(packing.pack('{"name":"web"}')[:cut])


def test_the_largest_group_fits_with_room_for_more_in_each_slot():
    document = pack(*(largest := largest_group()))
    assert unpack_group(stored(document), KINDS) == largest

    chance = random.Random(2)
    for slot in document["slots"]:  # 150 characters
        digests = {name: chance.randbytes(8).hex() for name in ("recipe", "roles")}
        slot["more"] = {"id": str(uuid.UUID(bytes=chance.randbytes(16))), "stage": "draining", **digests}
        slot["more"]["since"] = 1_800_000_000 + chance.randrange(10**6)
    text = as_stored(document)
    assert len(text) + room_for(Plan()) < LARGEST
    assert len(json.dumps(text)) == len(text) + 2, "escapes would take the request past its limit"


def test_the_room_for_a_run_follows_the_most_that_it_holds_at_once():
    def room(wanted, size):
        return room_for(planned(context(wanted, members(size), Intent(roll=True))))

    def rolling(*budget):
        return room(group(8, NEW, rolling_update=RollingUpdate(*budget)), 8)

    assert room(replace(group(8), desired_capacity=4), 8) == 0
    assert 0 < room(group(8), 8) < room(group(8), 4) < room(group(8), 0)
    assert rolling("8", "0") < rolling("0", "1") < rolling("0", "8")


def test_the_room_that_is_kept_for_growth_is_enough():
    whole, notes = largest_group(recipes=1, surge=0)
    empty = replace(whole, slots=tuple(Slot(it.number, it.zone) for it in whole.slots), history=())
    growth = len(as_stored(pack(whole, notes))) - len(as_stored(pack(empty, Notes())))

    [track] = planned(context(group(1), [])).tracks
    writes = (track.writes[0],) * (len(notes.held) // len(whole.slots))
    assert growth < room_for(Plan((replace(track, items=writes),) * len(whole.slots)))
