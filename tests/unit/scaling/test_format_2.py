# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What 24a5bcd stored opens whole. If one of these fails, add a migration; never change the fixture."""

import json
from pathlib import Path

from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.records import Record
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import Mark
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Notes
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.store import (
    pack,
    unknown_in_group,
    unpack,
    unpack_group,
)

from tests.unit.scaling.records import assert_holds, stored

CONFIG, GROUP = json.loads((Path(__file__).parents[2] / "fixtures/format-2.json").read_text())["records"]


def record(image, **changes):
    return Record("id", image["flotilla_kind"], image["flotilla_name"], 3, 0, {**image, **changes})


def test_a_launch_configuration():
    assert_holds(unpack(LaunchSpec, record(CONFIG)), json.loads(CONFIG["flotilla_data_0"]))


def test_a_group_with_its_notes():
    group, notes = unpack_group(record(GROUP), KINDS)

    document, noted = json.loads(GROUP["flotilla_data_0"]), json.loads(GROUP["flotilla_notes_0"])
    assert document.pop("retained") == ["safeguarded-volume"]
    assert_holds(group, document | {name: noted[name] for name in ("had_hooks", "port_extras", "root_disks")})
    assert [[it.user, list(it.members), it.count] for it in group.history] == noted["history"]
    held = {
        "server": Mark("web", group.uid, "server", 7, turn=2, key="91b1c0ffee00aa7a", version=3),
        "volume": Mark("web", group.uid, "data", 7, key="data", retain=True),
        "address": Mark("web", group.uid, "trial", 7, turn=3, passed="successor"),
        "security-group": Mark("web", group.uid, "shared"),
    }
    assert notes == Notes(held, frozenset({"copy"}), frozenset({"volume", "safeguarded-volume"}), complete=True)
    assert list(unknown_in_group(record(GROUP), KINDS)) == []


def test_nothing_is_lost_in_the_conversion():
    read = unpack_group(record(GROUP), KINDS)
    assert unpack_group(stored(pack(*read)), KINDS) == read


def test_damaged_notes_count_as_none_and_what_is_retained_stays_so():
    notes = unpack_group(record(GROUP, flotilla_notes_0="{"), KINDS)[1]
    assert notes == Notes(retained=frozenset({"safeguarded-volume"}))
