# SPDX-License-Identifier: GPL-3.0-or-later
"""What users have stored opens whole. If one of these fails, add a migration; never change the fixture."""

import json
from pathlib import Path

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.records import Record
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import (
    Group,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import MEMBER_TAG, Mark, group_tag
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server_group.model import (
    ServerGroup,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.store import unpack, unpack_group

from tests.unit.scaling.records import assert_holds

DATA = "flotilla_data_0"
STORED = json.loads((Path(__file__).parents[2] / "fixtures/format-1.json").read_text())


def record(kind, **changes):
    image = next(it for it in STORED["records"] if it["flotilla_kind"] == kind)
    return Record("id", kind, image["flotilla_name"], int(image["flotilla_generation"]), 0, {**image, **changes})


def test_a_record_opens_whole():
    assert_holds(unpack(LaunchSpec, record("launch_config")), json.loads(record("launch_config").image[DATA]))
    group, notes = unpack_group(record("scaling_group"), KINDS)
    assert_holds(group, json.loads(record("scaling_group").image[DATA]))
    assert (notes.held, notes.complete) == ({}, False)


def test_a_recipe_keeps_its_digest():
    """With another, every member would look outdated after an upgrade."""
    assert unpack(LaunchSpec, record("launch_config")).digest == STORED["recipe_digest"]


def test_marks():
    assert [Mark.parse(it["text"]) for it in STORED["marks"]] == [Mark(**it["means"]) for it in STORED["marks"]]
    found = ServerGroup.of({"id": "id", "name": STORED["server_group_name"], "policy": "affinity", "members": []})
    assert found.mark == Mark.parse(STORED["marks"][0]["text"])
    assert [MEMBER_TAG, group_tag("web")] == STORED["server_tags"]


@pytest.mark.parametrize("text", [None, "", "web-1", "flotilla/1", "flotilla/1 group=web id=x role=port slot=x"])
def test_other_text_is_no_mark(text):
    assert Mark.parse(text) is None


def test_a_record_of_the_wrong_shape_is_called_corrupt():
    with pytest.raises(Refused, match="is corrupt"):
        unpack(Group, record("launch_config"))
