# SPDX-License-Identifier: GPL-3.0-or-later
"""What users have stored opens whole. If one of these fails, add a migration; never change the fixture."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.records import LARGEST, Record
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import encode
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import (
    MOST_MEMBERS,
    Group,
    Refusal,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import Mark
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec, Recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.put_back import MOST_FORMER_RECIPES
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server.reading import (
    MEMBER_TAG,
    group_tag,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server_group.model import (
    ServerGroup,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.store import pack, unpack, unpack_group

STORED = json.loads((Path(__file__).parents[2] / "fixtures/format-1.json").read_text())


def record(kind, **changes):
    image = next(it for it in STORED["records"] if it["flotilla_kind"] == kind)
    return Record("id", kind, image["flotilla_name"], int(image["flotilla_generation"]), 0, {**image, **changes})


def test_a_record_is_written_back_as_it_was():
    assert encode(unpack(LaunchSpec, record("launch_config"))) == record("launch_config").data()
    group, notes = unpack_group(record("scaling_group"), KINDS)
    assert pack(group, KINDS) == (record("scaling_group").data(), set())
    assert (notes.held, notes.complete) == ({}, False)


def test_only_what_format_1_cannot_hold_calls_for_format_2():
    group = unpack_group(record("scaling_group"), KINDS)[0]
    slot = replace(group.slots[1], replacement=replace(group.slots[1].replacement, former="digest"))
    cases = {
        "former_recipes": replace(group, former_recipes=(Recipe(group.spec, 1),)),
        "refusal": replace(group, refusal=Refusal("why")),
        "retained": replace(group, retained=("id",)),
        "former": group.with_slots([slot]),
        "hooks_required": replace(group, settings={**group.settings, "hooks_required": True}),
    }
    assert [pack(it, KINDS)[1] for it in cases.values()] == [{name} for name in cases]
    noted = replace(
        group,
        settings={**group.settings, "had_hooks": ("added",)},
        history=tuple(replace(it, user="demo", count=2) for it in group.history),
    )
    assert pack(noted, KINDS) == pack(group, KINDS)


def test_a_recipe_keeps_its_digest():
    """With another, every member would look outdated after an upgrade."""
    assert unpack(LaunchSpec, record("launch_config")).digest == STORED["recipe_digest"]


def test_marks():
    assert [encode(Mark.parse(it["text"])) for it in STORED["marks"]] == [it["means"] for it in STORED["marks"]]
    found = ServerGroup.of({"id": "id", "name": STORED["server_group_name"], "policy": "affinity", "members": []})
    assert found.mark == Mark.parse(STORED["marks"][0]["text"])
    assert [MEMBER_TAG, group_tag("web")] == STORED["server_tags"]


@pytest.mark.parametrize("text", [None, "", "web-1", "flotilla/1", "flotilla/1 group=web id=x role=port slot=x"])
def test_other_text_is_no_mark(text):
    assert Mark.parse(text) is None


def test_a_record_of_the_wrong_shape_is_called_corrupt():
    with pytest.raises(Refused, match="is corrupt"):
        unpack(Group, record("launch_config"))


def test_the_largest_group_fits_a_record():
    group = unpack(Group, record("scaling_group"))
    slot = replace(group.slots[0], replacement=replace(group.slots[1].replacement, reason="x" * 300))
    largest = replace(group, slots=(slot,) * MOST_MEMBERS, spec=replace(group.spec, userdata="x" * 65_535))
    assert len(json.dumps(encode(largest))) < LARGEST
    former = (Recipe(largest.spec, 1),) * MOST_FORMER_RECIPES
    largest = replace(largest, slots=(replace(slot, replacement=None),) * MOST_MEMBERS, former_recipes=former)
    assert len(json.dumps(encode(largest))) < LARGEST
