# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The planner against exhaustive search on seeded random clouds. FLOTILLA_SEEDS widens the sample."""

import os
import random
from collections import Counter

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Terms
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.move import plan_move
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.order import prerequisites
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.repair import plan_repair

from tests.unit.placement.oracle import Oracle, holds, random_layout

SEEDS = int(os.environ.get("FLOTILLA_SEEDS", "400"))


def with_affinity_peers(layout, names):
    groups = [g for g in layout.groups.values() if g.policy == "affinity" and set(g.members) & set(names)]
    return {*names, *(name for group in groups for name in group.members)}


def shelvable(names, terms):
    """Unshelving boots a stopped server, so that needs consent too."""
    return names if terms.allow_downtime else []


def drain(layout, terms):
    subjects = with_affinity_peers(layout, [s.id for s in layout.servers.values() if s.host == "h0"])
    tethered = any(server.also_on == "h0" for server in layout.servers.values())
    oracle = Oracle(layout, shelvable(subjects, terms), closed=["h0"])
    return plan_drain(layout, ["h0"], terms), oracle, lambda where: "h0" not in where.values() and not tethered


def repair(layout, terms):
    groups = [group for group in layout.groups.values() if group.hard]
    start = {server.id: server.host for server in layout.servers.values()}
    subjects = [name for group in groups if not holds(group, start) for name in group.members]
    oracle = Oracle(layout, shelvable(subjects, terms))
    return plan_repair(layout, groups, terms), oracle, lambda where: all(holds(group, where) for group in groups)


def move(layout, terms):
    names = ["s0", "s1"]
    oracle = Oracle(layout, shelvable(with_affinity_peers(layout, names), terms))
    plan = plan_move(layout, [layout.servers[name] for name in names], terms, host="h1")
    return plan, oracle, lambda where: all(where[name] == "h1" for name in names)


@pytest.mark.parametrize("job", [drain, repair, move])
def test_small_clouds_agree_with_exhaustive_search(job):
    kinds = Counter()
    for seed in range(SEEDS):
        layout = random_layout(seed, host_count=3 + seed % 2, server_count=4 + seed % 3)
        plan, oracle, done = job(layout, Terms(allow_downtime=seed % 5 > 1))
        assert done(oracle.follow(plan.moves)) == (not plan.blocked), seed
        assert plan.exact, seed
        assert (None if plan.blocked else plan.length) == oracle.shortest(done), seed
        detour = any("makes room" in step.reason for step in plan.moves)
        kinds["none" if plan.blocked else "detour" if detour else "direct" if plan.moves else "idle"] += 1
    assert min(kinds[kind] for kind in ("none", "detour", "direct")) >= 5, kinds


@pytest.mark.parametrize("job", [drain, repair, move])
def test_every_state_is_legal_in_any_order_that_parallel_moves_allow(job):
    for seed in range(SEEDS // 20):
        plan, oracle, done = job(random_layout(seed, host_count=40, server_count=150), Terms(allow_downtime=True))
        end = oracle.follow(plan.moves)
        assert done(end) == (not plan.blocked), seed
        waits_for, order, rng = prerequisites(plan.moves), [], random.Random(seed)
        while len(order) < len(plan.moves):
            order.append(rng.choice([i for i, first in enumerate(waits_for) if i not in order and first <= {*order}]))
        assert oracle.follow([plan.moves[index] for index in order]) == end, seed
