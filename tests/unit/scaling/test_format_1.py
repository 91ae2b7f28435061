# SPDX-License-Identifier: GPL-3.0-or-later
"""What users have stored opens whole. If one of these fails, add a migration; never change the fixture."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.records import LARGEST, Record
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling import reading
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import encode
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import MOST_MEMBERS, Group
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import MEMBER_TAG, Mark, group_tag
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.store import unpack

STORED = json.loads((Path(__file__).parents[2] / "fixtures/format-1.json").read_text())


def record(kind, **changes):
    image = next(it for it in STORED["records"] if it["flotilla_kind"] == kind)
    return Record("id", kind, image["flotilla_name"], int(image["flotilla_generation"]), 0, {**image, **changes})


def holds(whole, part):
    """Later releases may add fields."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return len(whole) == len(part) and all(map(holds, whole, part)) if isinstance(part, list) else whole == part


@pytest.mark.parametrize(("kind", "model"), [("launch_config", LaunchSpec), ("scaling_group", Group)])
def test_no_field_of_a_record_is_lost(kind, model):
    assert holds(encode(unpack(model, record(kind))), record(kind).data())


def test_a_recipe_keeps_its_digest():
    """With another, every member would look outdated after an upgrade."""
    assert unpack(LaunchSpec, record("launch_config")).digest == STORED["recipe_digest"]


def test_marks():
    assert [encode(Mark.parse(it["text"])) for it in STORED["marks"]] == [it["means"] for it in STORED["marks"]]
    found = reading.server_group({"id": "id", "name": STORED["server_group_name"], "policy": "affinity", "members": []})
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
