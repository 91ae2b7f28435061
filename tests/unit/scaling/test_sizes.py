# SPDX-License-Identifier: GPL-3.0-or-later
"""Sizes, zones and the order of scale-in."""

from collections import Counter

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.operations.adjust import (
    REQUESTS_REMEMBERED,
    Adjustment,
    rule_on,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.capacity import (
    CHANGE,
    EXACT,
    PERCENT,
    adjusted,
    check_bounds,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.sizing import (
    Candidate,
    pick_for_removal,
    pick_numbers,
    spread,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.scaling.scenes import group


@pytest.mark.parametrize(
    ("size", "adjustment", "kind", "step", "expected"),
    [
        (3, -5, CHANGE, None, -2),
        (3, 0, EXACT, None, 0),
        (10, 25, PERCENT, None, 12),
        (10, -25, PERCENT, None, 8),
        (10, 1, PERCENT, None, 11),
        (10, -1, PERCENT, None, 9),
        (10, 10, PERCENT, 3, 13),
        (10, -10, PERCENT, 3, 7),
        (10, 50, PERCENT, 3, 15),
        (0, 50, PERCENT, None, 1),
        (0, 50, PERCENT, 2, 2),
        (4, 0, PERCENT, 2, 4),
    ],
)
def test_adjusted(size, adjustment, kind, step, expected):
    assert adjusted(size, adjustment, kind, step) == expected


@pytest.mark.parametrize(
    ("low", "high", "size"), [(2, 1, None), (-1, None, None), (1, 3, 0), (1, 3, 4), (0, None, 1001)]
)
def test_bounds_that_contradict(low, high, size):
    with pytest.raises(InvalidInput):
        check_bounds(low, high, desired_capacity=size)


def test_a_cooldown_ends_and_only_a_change_starts_one():
    cooling = rule_on(group(1, max_size=3), Adjustment(1, CHANGE, cooldown=60), now=1000).group
    assert rule_on(cooling, Adjustment(1, CHANGE), now=1059.5).cooldown_remaining == 1
    assert not rule_on(cooling, Adjustment(1, CHANGE), now=1059.5).applied
    full = rule_on(cooling, Adjustment(9, CHANGE), now=1060).group
    assert full.desired_capacity == 3
    assert rule_on(full, Adjustment(1, CHANGE, cooldown=60), now=2000).group == full


def test_request_ids_are_bounded():
    found = group(0)
    for number in range(REQUESTS_REMEMBERED + 5):
        found = rule_on(found, Adjustment(1, CHANGE, request_id=str(number)), now=0).group
    assert len(found.request_ids) == REQUESTS_REMEMBERED
    assert not rule_on(found, Adjustment(1, CHANGE, request_id="5"), now=0).applied


@pytest.mark.parametrize(
    ("members", "policy", "expected"),
    [
        ([Candidate(1), Candidate(3), Candidate(2)], "newest", [2, 3, 1]),
        ([Candidate(1), Candidate(3), Candidate(2)], "oldest", [1, 3, 2]),
        ([Candidate(1, outdated=True), Candidate(2, broken=True), Candidate(3)], "newest", [2, 1, 3]),
        ([Candidate(1, "a"), Candidate(2, "a"), Candidate(3, "b")], "newest", [2, 3, 1]),
        ([Candidate(1, "b", outdated=True), Candidate(2, "a"), Candidate(3, "a")], "oldest", [1, 2, 3]),
        ([Candidate(1, "a"), Candidate(2, "a", broken=True, removable=False), Candidate(3, "b")], "newest", [1, 3]),
    ],
)
def test_order_of_removal(members, policy, expected):
    assert pick_for_removal(members, 3, policy) == expected


def test_numbers():
    assert pick_numbers({1, 3}, 4, preferred=[7, 3]) == [7, 2, 4, 5]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(1, 4), st.lists(st.integers(0, 12), max_size=6), st.sampled_from(["newest", "oldest"]))
def test_zones_stay_level_through_any_sequence_of_sizes(zone_count, sizes, policy):
    zones, placed = [f"az{number}" for number in range(zone_count)], []
    for size in sizes:
        leaving = pick_for_removal([Candidate(*it) for it in enumerate(placed)], len(placed) - size, policy)
        placed = [zone for slot, zone in enumerate(placed) if slot not in leaving]
        placed = spread(zones, placed + [None] * (size - len(placed)))
        tally = Counter(placed)
        assert len(placed) == size
        assert max(tally[zone] for zone in zones) - min(tally[zone] for zone in zones) <= 1
