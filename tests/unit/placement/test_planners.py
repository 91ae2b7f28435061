# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Tables of layouts and the plans made of them."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import (
    Access,
    Flavor,
    Method,
    NoRoute,
    Terms,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.move import plan_move
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.order import prerequisites
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.repair import plan_repair
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.resize import plan_resize

from tests.unit.placement.layouts import layout_of, reasons, size, steps

ANTI = {"g": ("anti-affinity", "a b")}
TIED = {"g": ("affinity", "a b")}
DEAD = {"up": False, "forced_down": True}
DOWNTIME, LOSS = Terms(allow_downtime=True), Terms(allow_data_loss=True)


def drain(layout, terms=None):
    return plan_drain(layout, ["h1"], terms or Terms())


@pytest.mark.parametrize(
    ("server", "host", "terms", "expected"),
    [
        ({}, {}, Terms(), "live"),
        ({"status": "PAUSED"}, {}, Terms(), "live"),
        ({"status": "SHUTOFF"}, {}, Terms(), "cold"),
        ({"status": "SUSPENDED"}, {}, Terms(allow_downtime=True, allow_data_loss=True), "shelve"),
        ({}, {}, Terms(Method.COLD), "cold"),
        ({}, {}, Terms(allow_downtime=True, ruled_out={"a": {Method.LIVE: NoRoute("no")}}), "cold"),
        ({"volume_backed": True}, DEAD, Terms(), "evacuate"),
        ({"status": "ERROR"}, DEAD, LOSS, "evacuate"),
        ({"ephemeral": True}, {}, Terms(Method.SHELVE, allow_data_loss=True), "shelve"),
    ],
)
def test_the_least_disruptive_allowed_method_is_taken(server, host, terms, expected):
    plan = drain(layout_of({"h1": "a", "h2": ""}, servers={"a": server}, hosts={"h1": host}), terms)
    assert steps(plan) == [f"{expected} a h2"]


@pytest.mark.parametrize(
    ("server", "host", "terms", "expected"),
    [
        ({"locked": True}, {}, DOWNTIME, "unlock"),
        ({"task": "image_uploading"}, {}, Terms(), "busy (image_uploading)"),
        ({"status": "VERIFY_RESIZE"}, {}, DOWNTIME, "confirm or revert"),
        ({"status": "ERROR"}, {}, DOWNTIME, "it is ERROR"),
        ({"status": "SUSPENDED"}, {}, Terms(), "set allow_downtime and allow_data_loss"),
        ({"status": "SUSPENDED"}, {}, DOWNTIME, "SUSPENDED; set allow_data_loss to accept that, or have it resumed"),
        ({}, {"up": False}, LOSS, "fence it"),
        ({}, DEAD, Terms(), "set allow_data_loss"),
        ({"volume_backed": True, "ephemeral": True}, DEAD, Terms(), "ephemeral disk"),
        ({"ephemeral": True}, {}, Terms(Method.SHELVE), "ephemeral disk"),
        ({}, {}, Terms(Method.EVACUATE, allow_data_loss=True), "fenced and forced down"),
        ({"pinned_zone": "x"}, {"zone": "x"}, Terms(), "the pin to zone x rules out h2"),
        ({"units": 9}, {"capacity": 9}, Terms(), "no room for 9 vCPUs"),
        ({}, {}, Terms(refused={"a": {"h2": "wrong CPU"}}), "Nova refused h2 (wrong CPU)"),
    ],
)
def test_a_blocked_server_is_told_the_rule_and_the_way_out(server, host, terms, expected):
    plan = drain(
        layout_of({"h1": "a", "h2": ""}, servers={"a": server}, hosts={"h1": host, "h2": {"zone": "y"}}), terms
    )
    assert not plan.moves
    assert plan.exact
    assert expected in reasons(plan)["a"]


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        pytest.param(layout_of({"h1": "a", "h2": "b", "h3": "x y"}, ANTI), ["live a h3"], id="not beside a peer"),
        pytest.param(
            layout_of({"h1": "a", "h2": "b"}, {"g": ("anti-affinity", "a b", 2)}),
            ["live a h2"],
            id="max_server_per_host",
        ),
        pytest.param(
            layout_of(
                {"h1": "a", "h2": "b", "h3": "", "h4": "x"}, ANTI, servers={"b": {"task": "migrating", "also_on": "h3"}}
            ),
            ["live a h4"],
            id="a move in flight holds both hosts",
        ),
        pytest.param(
            layout_of(
                {"h1": "a", "h2": "", "h3": "", "h4": "x"}, hosts={"h2": {"enabled": False}, "h3": {"up": False}}
            ),
            ["live a h4"],
            id="disabled and down hosts",
        ),
        pytest.param(
            layout_of({"h1": "a", "h2": "", "h3": "x"}, hosts={"h2": {"zone": "other"}}),
            ["live a h3"],
            id="own zone first",
        ),
        pytest.param(
            layout_of({"h1": "a", "h2": "b", "h3": "x y"}, {"g": ("soft-anti-affinity", "a b")}),
            ["live a h3"],
            id="soft anti-affinity is preferred",
        ),
        pytest.param(
            layout_of({"h1": "a", "h2": "b"}, {"g": ("soft-anti-affinity", "a b")}),
            ["live a h2"],
            id="but never blocks",
        ),
        pytest.param(
            layout_of({"h1": "a", "h2": "", "h3": "b x"}, {"g": ("soft-affinity", "a b")}),
            ["live a h3"],
            id="soft affinity",
        ),
        pytest.param(
            layout_of({"h1": "a b", "h2": "", "h3": "x"}, TIED, hosts={"h2": {"capacity": 1}}),
            ["shelve a+b h3"],
            id="an affinity group moves as one, to where all fit",
        ),
        pytest.param(
            layout_of({"h1": "a", "h2": "", "h3": "b"}, TIED), ["live a h3"], id="a split one is gathered live"
        ),
        pytest.param(
            layout_of(
                {"h1": "a", "h2": "b", "h3": ""},
                ANTI,
                servers={"a": {"pinned_zone": "x"}},
                hosts={"h1": {"zone": "x"}, "h2": {"zone": "x"}, "h3": {"zone": "y"}},
            ),
            ["live b h3", "live a h2"],
            id="a peer gives way",
        ),
        pytest.param(
            layout_of(
                {"h1": "a", "h2": "x", "h3": "y"}, capacity=2, servers={"a": {"units": 2}, "y": {"locked": True}}
            ),
            ["live x h3", "live a h2"],
            id="a stranger makes room",
        ),
    ],
)
def test_a_drain_finds_the_route(layout, expected):
    plan = drain(layout, DOWNTIME)
    assert (steps(plan), plan.blocked, plan.exact) == (expected, (), True)


def test_a_bystander_is_never_stopped():
    servers = {"a": {"units": 2}, "x": {"status": "SUSPENDED"}, "y": {"locked": True}}
    plan = drain(layout_of({"h1": "a", "h2": "x", "h3": "y"}, capacity=2, servers=servers), DOWNTIME)
    assert (steps(plan), list(reasons(plan))) == ([], ["a"])


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (layout_of({"h1": "a b", "h2": ""}, TIED, servers={"b": {"locked": True}}), "b: it is locked"),
        (
            layout_of({"h1": "a", "h2": "", "": "b"}, ANTI, servers={"b": {"status": "UNKNOWN"}}),
            "cannot locate its peer b",
        ),
        (
            layout_of({"h1": "", "h2": "a"}, servers={"a": {"status": "VERIFY_RESIZE", "also_on": "h1"}}),
            "still holds h1",
        ),
    ],
)
def test_a_drain_never_passes_over_what_it_cannot_settle(layout, expected):
    plan = drain(layout, Terms(allow_downtime=True, allow_data_loss=True))
    assert not plan.moves
    assert expected in reasons(plan)["a"]


def test_a_search_that_hits_its_bound_says_so():
    """There is room in all, but never two units on one host, and too many orders of moves to try."""
    residents = {"h1": "a", **{f"n{index}": f"x{index}" for index in range(30)}}
    servers = {name: {"units": 2} for name in residents.values()}
    residents["n0"] += " " + " ".join(f"y{index}" for index in range(8))
    servers |= {f"y{index}": {"units": 0} for index in range(8)}
    plan = drain(layout_of(residents, capacity=3, servers=servers))
    assert not plan.exact
    assert "stopped at its bound" in reasons(plan)["a"]


def test_a_group_that_outnumbers_the_hosts_is_refused_for_certain_on_a_large_cloud():
    residents = {f"h{index}": f"m{index} x{index}" for index in range(200)}
    plan = drain(layout_of(residents, {"g": ("anti-affinity", " ".join(f"m{index}" for index in range(200)))}))
    assert plan.exact
    assert "bound" not in reasons(plan)["m1"]
    assert len(plan.moves) == 1


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (layout_of({"h1": "a b", "h2": ""}, ANTI, servers={"a": {"locked": True}}), ["live b h2"]),
        (layout_of({"h1": "a", "h2": "b c"}, {"g": ("affinity", "a b c")}), ["live a h2"]),
        (
            layout_of({"h1": "a", "h2": "b c"}, {"g": ("affinity", "a b c")}, servers={"a": {"locked": True}}),
            ["live b h1", "live c h1"],
        ),
        (layout_of({"h1": "a b c", "h2": ""}, {"g": ("soft-anti-affinity", "a b c")}), ["live a h2"]),
        (layout_of({"h1": "a b", "h2": "c"}, {"g": ("soft-anti-affinity", "a b c")}), []),
        (layout_of({"h1": "a", "": "b"}, TIED), []),
    ],
)
def test_a_repair_takes_the_fewest_moves(layout, expected):
    plan = plan_repair(layout, list(layout.groups.values()), Terms())
    assert (steps(plan), plan.blocked) == (expected, ())


def test_on_a_cloud_too_large_to_search_one_stranger_gives_way_sooner_than_four_members_move():
    residents = {"h1": "a b c d x", "h2": "e", **{f"n{index}": f"y{index}" for index in range(100)}}
    layout = layout_of(residents, {"g": ("affinity", "a b c d e")}, capacity=5)
    plan = plan_repair(layout, list(layout.groups.values()), DOWNTIME)
    assert [move.servers[0].name for move in plan.moves] == ["x", "e"]


def test_only_an_admin_names_hosts_and_only_from_2_91_for_unshelving():
    manager = layout_of({"h1": "a", "h2": ""}, access=Access.MANAGER)
    assert steps(plan_move(manager, [manager.servers["a"]], Terms(), away_from=["h1"])) == ["live a"]
    old = layout_of({"h1": "a b", "h2": ""}, TIED, unshelves_to_host=False)
    assert "microversion 2.91" in reasons(plan_move(old, [old.servers["a"]], DOWNTIME, host="h2"))["a"]


def test_force_overrides_the_policy_and_nothing_else():
    layout = layout_of({"h1": "a", "h2": "b", "h3": ""}, ANTI, hosts={"h3": {"enabled": False}})
    force, server = Terms(force=True, make_room=False), [layout.servers["a"]]
    assert steps(plan_move(layout, server, force, host="h2")) == ["live a h2"]
    assert "disabled" in reasons(plan_move(layout, server, force, host="h3"))["a"]


def test_groups_move_side_by_side_and_members_in_turn():
    layout = layout_of({"h1": "a b x", "h2": "", "h3": ""}, {"g": ("anti-affinity", "a b", 2)})
    moves = drain(layout).moves
    names = [move.servers[0].name for move in moves]
    waits = {name: [names[index] for index in first] for name, first in zip(names, prerequisites(moves), strict=True)}
    assert waits == {"a": [], "b": ["a"], "x": []}


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (layout_of({"h1": "a b", "h2": ""}, TIED), ""),
        (layout_of({"h1": "a b", "h2": ""}, TIED, capacity=5), "move the group to a larger host"),
        (layout_of({"h1": "a", "h2": "b"}, ANTI, hosts={"h1": {"capacity": 2}}), "anti-affinity group 'g' allows"),
        (layout_of({"h1": "a", "h2": ""}, servers={"a": {"root_gb": 9}}), "cannot shrink"),
        (layout_of({"h1": "a", "h2": ""}, servers={"a": {"root_gb": 9, "volume_backed": True}}), ""),
        (layout_of({"h1": "a", "h2": ""}, servers={"a": {"status": "VERIFY_RESIZE"}}), "confirm or revert"),
    ],
)
def test_a_resize_that_cannot_work_is_refused(layout, expected):
    plan = plan_resize(layout, [layout.servers["a"]], Flavor("1", "big", size(4), 4), Terms(), confirm=True)
    assert len(plan.moves) == (not expected)
    assert expected in reasons(plan).get("a", "")
