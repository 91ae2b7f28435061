# SPDX-License-Identifier: GPL-3.0-or-later
"""What the planners make of a scaling group's budget, and of shelving a server that is stopped."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Duty, Flavor, Method, Terms
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.order import prerequisites
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.resize import plan_resize
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.vacate import (
    WhenBlocked,
    plan_vacating,
)

from .layouts import layout_of, reasons, size, steps

COLD = Terms(method=Method.COLD)
PAIR = {"pair": ("affinity", "a b")}


def members(room, groups=None, **fields):
    each = {"duty": Duty("web", ("web",), room=room, why_no_more="no room"), **fields}
    return layout_of({"h1": "a b", "h2": ""}, groups, servers={"a": each, "b": each})


@pytest.mark.parametrize(
    ("layout", "terms", "moves"),
    [
        (members(0), Terms(), ["live a h2", "live b h2"]),
        (members(1), COLD, ["cold a h2", "cold b h2"]),
        (members(0), COLD, []),
        (members(0, consent="cold"), Terms(), []),
        (members(0), Terms(method=Method.COLD, downtime_for=frozenset("ab")), []),
        (members(0, status="SHUTOFF"), Terms(), ["cold a h2", "cold b h2"]),
        (members(0, PAIR), Terms(allow_downtime=True), ["shelve a+b h2"]),
    ],
)
def test_only_a_move_that_interrupts_a_member_needs_room(layout, terms, moves):
    plan = plan_drain(layout, ["h1"], terms)
    assert sorted(steps(plan)) == moves
    assert reasons(plan) == ({} if moves else {"a": "no room", "b": "no room"})


@pytest.mark.parametrize(("terms", "waits"), [(COLD, [set(), {0}]), (Terms(), [set(), set()])])
def test_members_are_interrupted_one_after_the_other(terms, waits):
    assert prerequisites(plan_drain(members(2), ["h1"], terms).moves) == waits


@pytest.mark.parametrize(("room", "blocked"), [(0, {"a": "no room"}), (1, {})])
def test_a_resize_needs_room(room, blocked):
    layout = members(room)
    plan = plan_resize(layout, [layout.servers["a"]], Flavor("2", "larger", size(2), 2), Terms(), confirm=True)
    assert reasons(plan) == blocked


@pytest.mark.parametrize(("room", "groups", "stopped"), [(0, None, 0), (1, None, 1), (2, None, 2), (0, PAIR, 2)])
def test_servers_that_cannot_move_are_stopped_only_as_far_as_the_budget_goes(room, groups, stopped):
    found = plan_vacating(members(room, groups, consent="never"), ["h1"], Terms(), WhenBlocked(stop=True))
    assert (len(found.to_stop), len(found.plan.blocked)) == (stopped, 2 - stopped)
    assert all(it.reason.endswith("It is not stopped, because no room") for it in found.plan.blocked)


def test_a_stopped_affinity_pair_is_not_booted_without_consent():
    """Field report 175."""
    stopped = {"status": "SHUTOFF"}
    layout = layout_of({"h1": "a b", "h2": ""}, PAIR, servers={"a": stopped, "b": stopped})
    refused = plan_drain(layout, ["h1"], Terms())
    assert not refused.moves
    assert "would boot it for a moment, although it is stopped; set allow_downtime" in reasons(refused)["a"]
    assert steps(plan_drain(layout, ["h1"], Terms(allow_downtime=True))) == ["shelve a+b h2"]
