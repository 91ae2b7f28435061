# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Consent, the choice of hosts, placements, and whole fleet runs."""

import os
import random

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import (
    HomeMark,
    Method,
    Terms,
    host_id,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.fleet import FleetRun, forecast
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.landings import landings
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.move import plan_move
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.placements import plan_placements
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.vacate import (
    WhenBlocked,
    plan_vacating,
)

from tests.unit.placement.clouds import fewest_moves, filled_cloud
from tests.unit.placement.layouts import layout_of, reasons, steps
from tests.unit.placement.oracle import Oracle, random_layout

SEEDS = int(os.environ.get("FLOTILLA_SEEDS", "400"))
ZONES = {"h1": {"zone": "a"}, "h2": {"zone": "a"}, "h3": {"zone": "a"}, "h4": {"zone": "b"}}


def only(*names):
    return frozenset(names)


@pytest.mark.parametrize(
    ("server", "terms", "outcome"),
    [
        ({"consent": "cold"}, Terms(), "cold a h2"),
        ({"consent": "live"}, Terms(), "live a h2"),
        ({"consent": "cold", "status": "PAUSED"}, Terms(), "lose the memory that it has while PAUSED"),
        ({"consent": "cold", "status": "PAUSED"}, Terms(allow_data_loss=True), "shelve a h2"),
        ({"consent": "cold"}, Terms(method=Method.LIVE), "rules out live migration"),
        ({"consent": "never"}, Terms(allow_downtime=True), "flotilla:migration to never"),
        ({"consent": "never"}, Terms(force=True), "flotilla:migration to never"),
        ({"consent": "nevr"}, Terms(), "is 'nevr', which is neither cold nor never"),
        ({"status": "SUSPENDED"}, Terms(downtime_for=only("a")), "shelve a h2"),
        ({"status": "SUSPENDED"}, Terms(downtime_for=only("b")), "lose the memory that it has while SUSPENDED"),
    ],
)
def test_consent_decides_the_route(server, terms, outcome):
    layout = layout_of({"h1": "a", "h2": ""}, servers={"a": server})
    plan = plan_move(layout, [layout.servers["a"]], terms, away_from=["h1"])
    assert outcome in [*steps(plan), *reasons(plan).values()][0]


def test_an_affinity_group_needs_the_consent_of_each_member():
    layout = layout_of({"h1": "a b", "h2": ""}, {"db": ("affinity", "a b")}, servers={"a": {"consent": "cold"}})
    assert "b: shelving would stop it" in reasons(plan_drain(layout, ["h1"], Terms()))["a"]
    assert steps(plan_drain(layout, ["h1"], Terms(downtime_for=only("b")))) == ["shelve a+b h2"]


@pytest.mark.parametrize(
    ("bystander", "excluded", "gives_way"),
    [
        ({}, (), True),
        ({}, ("b",), False),
        ({"consent": "never"}, (), False),
        ({"consent": "cold"}, (), False),
        ({"consent": "cold", "status": "SHUTOFF"}, (), False),
        ({"status": "SHUTOFF", "stopped_on": "x", "host_id": "x"}, (), False),
    ],
)
def test_who_gives_way(bystander, excluded, gives_way):
    layout = layout_of(
        {"h1": "a", "h2": "b", "h3": ""},
        {"web": ("anti-affinity", "a b")},
        hosts={"h3": {"capacity": 1}},
        servers={"a": {"units": 2}, "b": bystander},
    )
    plan = plan_drain(layout, ["h1"], Terms(allow_downtime=True, excluded=only(*excluded)))
    assert steps(plan) == (["live b h3", "live a h2"] if gives_way else [])


@pytest.mark.parametrize(
    ("terms", "outcome"),
    [
        (Terms(), "live a h3"),
        (Terms(prefer_hosts=only("h2")), "live a h2"),
        (Terms(prefer_hosts=only("h4")), "live a h4"),
        (Terms(prefer_hosts=only("h2", "h4")), "live a h2"),
        (Terms(prefer_hosts=only("h4"), same_zone=True), "live a h3"),
        (Terms(to_hosts=only("h4")), "live a h4"),
        (Terms(to_hosts=only("h4"), same_zone=True), "same_zone rules out h4; to_hosts leaves out h2, h3"),
    ],
)
def test_the_choice_of_hosts(terms, outcome):
    plan = plan_drain(layout_of({"h1": "a", "h2": "b", "h3": "", "h4": ""}, hosts=ZONES), ["h1"], terms)
    assert outcome in [*steps(plan), *reasons(plan).values()][0]


def test_preferred_hosts_take_as_many_servers_as_they_can():
    layout = layout_of({"h1": "a b c", "h2": "", "h3": ""}, hosts={"h2": {"capacity": 2}}, servers={"a": {"units": 2}})
    assert sorted(steps(plan_drain(layout, ["h1"], Terms(prefer_hosts=only("h2"))))) == [
        "live a h3",
        "live b h2",
        "live c h2",
    ]


def test_a_shelved_group_lands_only_where_the_user_allows():
    layout = layout_of({"h1": "a", "h2": "", "h3": "", "h4": ""}, hosts=ZONES)
    assert landings(layout, [layout.servers["a"]], "h1", "h3", ["h1"], only=False, terms=Terms(same_zone=True)) == [
        "h3",
        "h2",
    ]


def names(entries):
    return sorted(entry.server.name for entry in entries)


def test_what_a_drain_stops_leaves_and_is_blocked_by():
    never = {"consent": "never"}
    servers = {
        "gpu": never,
        "off": {**never, "status": "SHUTOFF"},
        "paused": {**never, "status": "PAUSED"},
        "busy": {"task": "image_snapshot"},
        "earlier": {"status": "SHUTOFF", "host_id": host_id("", "h1"), "stopped_on": host_id("", "h1")},
    }
    layout = layout_of({"h1": "free kept gpu off paused busy earlier", "h2": ""}, servers=servers)
    found = plan_vacating(layout, ["h1"], Terms(excluded=only("kept")), WhenBlocked(stop=True))
    assert (steps(found.plan), names(found.plan.blocked)) == (["live free h2"], ["busy", "paused"])
    assert (names(found.to_stop), names(found.left)) == (["gpu"], ["earlier", "kept", "off"])


def test_a_server_is_not_stopped_while_another_method_is_untried():
    found = plan_vacating(
        layout_of({"h1": "a", "h2": ""}), ["h1"], Terms(refused={"a": {"h2": "no"}}), WhenBlocked(stop=True)
    )
    assert (names(found.plan.blocked), found.to_stop) == (["a"], ())


@pytest.mark.parametrize(
    ("max_moves", "moves", "stopped"), [(0, [], ["a"]), (1, [], ["a"]), (2, ["live b h3", "live a h2"], [])]
)
def test_nobody_makes_room_for_a_server_that_is_stopped(max_moves, moves, stopped):
    layout = layout_of(
        {"h1": "a", "h2": "b", "h3": ""}, capacity=2, hosts={"h3": {"capacity": 1}}, servers={"a": {"units": 2}}
    )
    found = plan_vacating(layout, ["h1"], Terms(), WhenBlocked(stop=True, max_moves=max_moves))
    assert (steps(found.plan), names(found.to_stop), found.plan.blocked) == (moves, stopped, ())
    assert all("max_moves" in entry.reason for entry in found.to_stop)


@pytest.mark.parametrize(
    ("away_from", "moves", "blocked"), [(["h1"], [], ["x"]), (["h1", "h2"], ["shelve d1+d2 h3"], ["x"])]
)
def test_a_cold_affinity_group_is_shelved_only_if_it_has_to_leave(away_from, moves, blocked):
    layout = layout_of(
        {"h1": "x", "h2": "d1 d2", "h3": ""},
        {"db": ("affinity", "d1 d2")},
        capacity=3,
        hosts={"h3": {"capacity": 2}},
        servers={"x": {"units": 3}, "d1": {"consent": "cold"}, "d2": {"consent": "cold"}},
    )
    plan = plan_move(layout, list(layout.servers.values()), Terms(), away_from=away_from)
    assert (steps(plan), names(plan.blocked)) == (moves, blocked)


@pytest.mark.parametrize(("finished", "back", "unclaimed"), [((), [], ["a"]), (("h1",), ["live a h1"], [])])
def test_a_server_with_an_older_home_goes_back_there_or_not_at_all(finished, back, unclaimed):
    home = HomeMark(host_id("", "h1"), host_id("", "h1"))
    layout = layout_of({"h1": "", "h2": "a", "h3": ""}, servers={"a": {"home": home}})
    found = forecast(layout, FleetRun([["h2"]], finished, restore=True), Terms(to_hosts=only("h3"))).restoring
    assert (steps(found.plan), [server.name for server in found.unclaimed]) == (back, unclaimed)


def test_only_the_hosts_that_cannot_be_emptied_are_skipped():
    layout = layout_of(
        {"h1": "a x", "h2": "b", "h3": "c"}, capacity=3, servers={"x": {"locked": True}, "c": {"units": 3}}
    )
    found = plan_vacating(layout, ["h1", "h2"], Terms(), WhenBlocked(skip=True))
    assert (found.hosts, steps(found.plan), found.plan.blocked) == (("h2",), ["live b h1"], ())
    assert "x" in names(found.skipped_for)


def test_an_affinity_group_cannot_be_placed_on_two_hosts():
    layout = layout_of({"h1": "a b", "h2": "", "h3": ""}, {"db": ("affinity", "a b")})
    assert steps(plan_placements(layout, {"a": "h2"}, Terms(allow_downtime=True))) == ["shelve a+b h2"]
    plan = plan_placements(layout, {"a": "h2", "b": "h3"}, Terms(allow_downtime=True))
    assert (steps(plan), sorted(reasons(plan))) == ([], ["a", "b"])


def test_placements_agree_with_exhaustive_search():
    detours = 0
    for seed in range(SEEDS // 2):
        layout, rng = random_layout(seed, host_count=3 + seed % 2, server_count=4 + seed % 2), random.Random(seed)
        tied = {name for group in layout.groups.values() if group.policy == "affinity" for name in group.members}
        free = sorted(layout.servers.keys() - tied)[:3]
        seats = [layout.servers[name].host for name in free]
        wanted = dict(zip(free, rng.sample(seats, len(seats)), strict=True))
        plan, oracle = plan_placements(layout, wanted, Terms()), Oracle(layout, ())

        def done(where, wanted=wanted):
            return wanted.items() <= where.items()

        assert done(oracle.follow(plan.moves)) == (not plan.blocked), seed
        assert (None if plan.blocked else plan.length) == oracle.shortest(done), seed
        detours += any("makes room" in move.reason for move in plan.moves)
    assert detours >= 5


@pytest.mark.parametrize(("host_count", "zones"), [(5, 1), (6, 1), (9, 1), (20, 1), (15, 3), (50, 2)])
def test_a_rolling_maintenance_stays_within_5_percent_of_the_fewest_moves_and_is_undone(host_count, zones):
    for seed in range(max(SEEDS // 15 // host_count, 1)):
        layout = filled_cloud(seed, host_count, zones=zones)
        run = FleetRun([[host] for host in layout.hosts], restore=True)
        found = forecast(layout, run, Terms(allow_downtime=True))
        oracle, moves = Oracle(layout, layout.servers), []
        for host, drain in zip(layout.hosts, found.drains, strict=True):
            moves += drain.plan.moves
            assert host not in {move.destination for move in drain.plan.moves}
            assert host not in {s.id: move.destination for move in moves for s in move.servers}.values()
        made = sum(len(move.servers) for move in moves)
        assert made <= 1.05 * fewest_moves(layout), seed
        assert {server.id for move in moves for server in move.servers} == layout.servers.keys()
        assert oracle.follow([*moves, *found.restoring.plan.moves]) == oracle.start, seed
