# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What counts as a breach, and which breaches a run answers for."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.audit import new_breaches
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.rules import Breach, breaches

from tests.unit.placement.layouts import layout_of

THREE = {"a": "h1", "b": "h1", "c": "h2", "shelved": "", "building": ""}


@pytest.mark.parametrize(
    ("policy", "limit", "expected"),
    [
        ("anti-affinity", 1, [Breach(True, ("h1",), ("a", "b"), 1)]),
        ("anti-affinity", 2, []),
        ("soft-anti-affinity", 1, [Breach(False, ("h1",), ("a", "b"), 1)]),
        ("affinity", 1, [Breach(True, ("h1", "h2"), ("a", "b", "c"), 1)]),
        ("soft-affinity", 1, [Breach(False, ("h1", "h2"), ("a", "b", "c"), 1)]),
    ],
)
def test_breaches(policy, limit, expected):
    assert breaches(policy, limit, THREE) == expected
    assert breaches(policy, limit, {}) == []


@pytest.mark.parametrize(
    ("policy", "before", "after", "count"),
    [
        ("anti-affinity", {"h1": "a", "h2": "b", "h3": "c"}, {"h2": "a b", "h3": "c"}, 1),
        ("anti-affinity", {"h1": "a", "h2": "b c"}, {"h3": "a", "h2": "b c"}, 0),
        ("affinity", {"h1": "a b c"}, {"h1": "b c", "h2": "a"}, 1),
        ("affinity", {"h1": "a b", "h2": "c"}, {"h1": "b", "h2": "a c"}, 0),
    ],
)
def test_only_what_a_move_made_worse_is_laid_at_its_door(policy, before, after, count):
    groups = {"g": (policy, "a b c")}
    assert len(new_breaches(layout_of(before, groups), layout_of(after, groups), {"a"})) == count
