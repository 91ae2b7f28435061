# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where each consent ends: no server is stopped for less than it was given for."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Code
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Method, Terms
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.move import plan_move
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.placements import plan_placements
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.repair import plan_repair
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.vacate import (
    WhenBlocked,
    plan_vacating,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.remarks import cost_of
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.setbacks import SetbackLog

from tests.unit.placement.layouts import layout_of, reasons, steps

COLD = {"consent": "cold"}


def names(entries):
    return sorted(entry.server.name for entry in entries)


@pytest.mark.parametrize(("status", "outcome"), [("ACTIVE", ["cold a h2"]), ("PAUSED", [])])
def test_on_timeout_cold_is_no_consent_to_shelving(status, outcome):
    layout, log = layout_of({"h1": "a", "h2": ""}, servers={"a": {"status": status}}), SetbackLog()
    log.go_cold(layout.servers["a"], "too slow")
    plan = plan_drain(layout, ["h1"], log.terms(Terms(), provisional=False))
    assert steps(plan) == outcome
    assert outcome or "lose the memory that it has while PAUSED" in reasons(plan)["a"]


@pytest.mark.parametrize(("owner", "outcome"), [({}, ["live b h3", "live a h2"]), (COLD, [])])
def test_a_named_server_that_need_not_move_is_not_restarted_to_make_room(owner, outcome):
    layout = layout_of(
        {"h1": "a", "h2": "b", "h3": ""},
        capacity=2,
        hosts={"h3": {"capacity": 1}},
        servers={"a": {"units": 2}, "b": owner},
    )
    assert steps(plan_move(layout, list(layout.servers.values()), Terms(), away_from=["h1"])) == outcome


@pytest.mark.parametrize(("owner", "solved"), [({}, True), (COLD, False)])
def test_a_server_that_is_in_its_place_is_not_restarted_so_that_others_can_swap(owner, solved):
    layout = layout_of(
        {"h1": "a", "h2": "b", "h3": "c", "h4": ""},
        capacity=2,
        hosts={"h4": {"capacity": 1}},
        servers={"a": {"units": 2}, "b": {"units": 2}, "c": owner},
    )
    plan = plan_placements(layout, {"a": "h2", "b": "h1", "c": "h3"}, Terms())
    assert (bool(plan.moves), bool(plan.blocked)) == (solved, not solved)


@pytest.mark.parametrize("shy", ["a", "b"])
def test_of_two_that_swap_the_one_that_moves_live_waits_on_a_third_host(shy):
    layout = layout_of({"h1": "a", "h2": "b", "h3": ""}, capacity=1, servers={shy: COLD})
    plan = plan_placements(layout, {"a": "h2", "b": "h1"}, Terms())
    assert sorted(move.method for move in plan.moves) == [Method.COLD, Method.LIVE, Method.LIVE]


@pytest.mark.parametrize(("owner", "moves"), [({}, 2), (COLD, 0)])
def test_a_repair_does_not_restart_a_member_that_breaks_nothing(owner, moves):
    layout = layout_of(
        {"h1": "a b", "h2": "c", "h3": ""},
        {"web": ("anti-affinity", "a b c")},
        hosts={"h3": {"capacity": 1}},
        servers={"a": {"units": 2}, "b": {"units": 2}, "c": owner},
    )
    assert plan_repair(layout, list(layout.groups.values()), Terms()).length == moves


@pytest.mark.parametrize("when_blocked", [WhenBlocked(stop=True), WhenBlocked(skip=True)])
def test_a_peer_that_is_moving_is_waited_for_before_anything_is_given_up(when_blocked):
    layout = layout_of(
        {"h1": "a", "h2": "b", "h3": ""},
        {"web": ("anti-affinity", "a b")},
        servers={"b": {"task": "migrating", "also_on": "h3"}},
    )
    found, log = plan_vacating(layout, ["h1"], Terms(), when_blocked), SetbackLog()
    assert (found.hosts, names(found.plan.blocked), found.to_stop) == (("h1",), ["a"], ())
    log.outwaited.add("b")
    log.give_up(layout.servers["a"], "its peer b is still moving", Code.TIMEOUT)
    found = plan_vacating(layout, ["h1"], log.terms(Terms(), provisional=False), when_blocked)
    assert (found.plan.blocked, names((*found.to_stop, *found.skipped_for))) == ((), ["a"])


def test_a_server_that_stays_busy_costs_only_its_host_and_is_not_stopped():
    layout = layout_of({"h1": "a", "h2": "b", "h3": ""}, servers={"a": {"task": "image_uploading"}})
    both, waited = WhenBlocked(stop=True, skip=True), Terms(outwaited=frozenset("a"))
    assert names(plan_vacating(layout, ["h1", "h2"], Terms(), both).plan.blocked) == ["a"]
    found = plan_vacating(layout, ["h1", "h2"], waited, both)
    assert (found.hosts, found.plan.blocked, found.to_stop, names(found.skipped_for)) == (("h2",), (), (), ["a"])


def test_what_a_drain_stopped_is_evacuated_if_its_host_dies():
    layout = layout_of(
        {"h1": "a", "h2": ""},
        hosts={"h1": {"up": False, "forced_down": True}},
        servers={"a": {"status": "SHUTOFF", "host_id": "x", "stopped_on": "x", "volume_backed": True}},
    )
    found = plan_vacating(layout, ["h1"], Terms(), WhenBlocked())
    assert (steps(found.plan), found.left) == (["evacuate a h2"], ())
    assert "stays off until the host that was drained is enabled" in cost_of(Method.EVACUATE, layout.servers["a"])
