# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The balance, judged by loads that are counted again here."""

import os
import random
from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import MEMORY, Terms
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.balance import Aim, plan_balance
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.loads import (
    capacities,
    with_capacities,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.order import prerequisites
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.outcome import after

from tests.unit.placement.layouts import layout_of, steps
from tests.unit.placement.oracle import Oracle, random_layout

SEEDS = int(os.environ.get("FLOTILLA_SEEDS", "400"))
SPREAD, PACK = Aim(MEMORY, False, 10), Aim(MEMORY, True, 80)


@pytest.mark.parametrize(
    ("residents", "groups", "servers", "aim", "moves"),
    [
        ({"h1": "a b", "h2": ""}, {}, {}, SPREAD, ["live a h2"]),
        ({"h1": "a b", "h2": ""}, {}, {}, replace(SPREAD, threshold=20), []),
        ({"h1": "a b", "h2": "c"}, {}, {}, replace(SPREAD, threshold=0), []),
        ({"h1": "a b c d", "h2": ""}, {}, {"d": {"units": 3}}, SPREAD, ["live d h2"]),
        ({"h1": "a b", "h2": ""}, {"g": ("affinity", "a b")}, {}, SPREAD, []),
        ({"h1": "a b", "h2": ""}, {"g": ("soft-affinity", "a b")}, {}, SPREAD, []),
        ({"h1": "a b", "h2": ""}, {}, {"a": {"consent": "cold"}, "b": {"status": "SHUTOFF"}}, SPREAD, ["cold b h2"]),
        ({"h1": "a", "h2": "b c", "h3": ""}, {}, {}, PACK, ["live a h2"]),
        ({"h1": "a", "h2": "b c"}, {}, {}, replace(PACK, threshold=25), []),
        ({"h1": "a", "h2": "b c"}, {"g": ("soft-anti-affinity", "a b")}, {}, PACK, []),
        ({"h1": "a", "h2": "b c"}, {}, {"a": {"locked": True}}, PACK, ["live b h1", "live c h1"]),
    ],
)
def test_tables(residents, groups, servers, aim, moves):
    layout = layout_of(residents, groups, servers=servers, capacity=10)
    assert steps(plan_balance(layout, layout.hosts, aim, Terms(), None)) == moves


def test_a_cap_never_leaves_a_host_half_emptied():
    layout = layout_of({"h1": "a b", "h2": "c d e"}, capacity=10)
    plan = plan_balance(layout, layout.hosts, PACK, Terms(), 1)
    assert (plan.moves, plan.exact) == ((), False)


def test_room_that_placement_has_yet_to_release_is_no_load():
    settled = layout_of({"h1": "a", "h2": "b"}, capacity=4)
    lagging = layout_of({"h1": "a", "h2": "b"}, capacity=4, hosts={"h1": {"capacity": 2}})
    mended = with_capacities(lagging, capacities(settled, settled.hosts, MEMORY), MEMORY)
    assert [host.free[MEMORY] for host in mended.hosts.values()] == [3 * 512, 3 * 512]


def scene(seed):
    rng = random.Random(seed)
    layout = random_layout(seed, host_count=rng.randint(2, 9), server_count=rng.randint(3, 40))
    extra = {name: rng.choice([0, 4, 16]) for name in layout.hosts}
    hosts = {
        name: replace(
            host, free=tuple(free + extra[name] * unit for free, unit in zip(host.free, (1, 0, 512, 1), strict=True))
        )
        for name, host in layout.hosts.items()
    }
    owners = [replace(s, consent=rng.choice(["cold", "never"])) for s in layout.servers.values() if rng.random() < 0.1]
    chosen = [name for name in hosts if rng.random() < 0.9]
    return replace(layout, hosts=hosts).with_servers(owners), chosen, Terms(same_zone=rng.random() < 0.5), rng


def loads(layout, where, hosts):
    used, total = Counter(), {name: host.free[0] for name, host in layout.hosts.items()}
    for server in layout.servers.values():
        for now, then in ((where[server.id], server.host), (server.also_on, server.also_on)):
            if now:
                used[now] += server.size[0]
                total[then] += server.size[0]
    return {name: used[name] / total[name] for name in hosts if total[name] and layout.hosts[name].enabled}


def strain(layout, where):
    """For each group, the pairs of members that go against its policy."""
    pairs = {
        g.id: [where[a] == where[b] for a in g.members for b in g.members if a < b] for g in layout.groups.values()
    }
    return {key: found.count("anti" in layout.groups[key].policy) for key, found in pairs.items()}


@pytest.mark.parametrize("pack", [False, True], ids=["spread", "pack"])
def test_no_state_is_illegal_or_worse_and_a_second_run_moves_nothing(pack):
    moved = 0
    for seed in range(SEEDS):
        layout, hosts, terms, rng = scene(seed)
        aim = Aim(MEMORY, pack, rng.choice([60, 80, 100] if pack else [0, 5, 20]))
        plan, oracle = plan_balance(layout, hosts, aim, terms, None), Oracle(layout, ())
        end, where = oracle.follow(plan.moves), dict(oracle.start)
        for move in plan.moves:
            (server,), before = move.servers, dict(where)
            where[server.id] = move.destination
            assert not server.consent and {move.sources[0], move.destination} <= set(hosts), seed
            assert not terms.same_zone or layout.hosts[move.destination].zone == layout.hosts[server.host].zone, seed
            soft = server.group and not layout.groups[server.group].hard
            assert not soft or strain(layout, where)[server.group] <= strain(layout, before)[server.group], seed
            old, new = loads(layout, before, hosts), loads(layout, where, hosts)
            if pack:
                assert new[move.destination] <= aim.threshold / 100 and move.destination in before.values(), seed
                assert move.sources[0] not in end.values(), seed
            else:
                assert min(old.values()) <= min(new.values()) and max(new.values()) <= max(old.values()), seed
        assert not plan_balance(after(layout, plan.moves), hosts, aim, terms, None).moves, seed
        assert plan_balance(layout, hosts, aim, terms, 2).length <= 2, seed
        waits_for, order = prerequisites(plan.moves), []
        while len(order) < len(plan.moves):
            order.append(rng.choice([i for i, first in enumerate(waits_for) if i not in order and first <= {*order}]))
        assert oracle.follow([plan.moves[index] for index in order]) == end, seed
        moved += bool(plan.moves)
    assert moved > SEEDS // 5
