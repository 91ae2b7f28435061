# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A recipe keeps its digest. With another, every member would look outdated after an upgrade."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import decode
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec, Nic

DIGESTS = json.loads((Path(__file__).parents[2] / "fixtures/digests.json").read_text())


@pytest.mark.parametrize("release", ["b01e54d", "24a5bcd"])
def test_the_digests_of_a_release(release):
    cases = DIGESTS[release]
    assert [decode(LaunchSpec, it["recipe"]).digest for it in cases] == [it["digest"] for it in cases]


def test_a_new_field_counts_only_once_it_is_used():
    @dataclass(frozen=True)
    class LaterNic(Nic):
        mtu: int = 1500

    @dataclass(frozen=True)
    class Later(LaunchSpec):
        console: bool = True

    today = LaunchSpec("image", "flavor", (Nic("net"),)).digest
    assert Later("image", "flavor", (LaterNic("net"),)).digest == today
    assert Later("image", "flavor", (LaterNic("net", mtu=0),)).digest != today
    assert Later("image", "flavor", (LaterNic("net"),), console=False).digest != today
