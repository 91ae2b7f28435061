# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Joining and leaving pools, as plans."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent, Probe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Cause, Replacement, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.handover import Handed
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import Wait, Write
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.update import Route, Update
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import autoscale, roster
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.rollout import Rollout
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.pool_member import model as pools

from tests.unit.scaling.scenes import NEW, OLD, checked, context, group, mark, member, members, planned, port, server

JOINING = (pools.Joining("web", "pool", 80, 30),)
BALANCER = {"name": "lb", "provisioning_status": "ACTIVE", "vip_network_id": "net", "vip_address": "127.0.0.9"}
ENTRY = pools.Entry("entry", mark("pool_member", 1, key="pool"), "web-1", pool_id="pool", address="127.0.0.2", port=80)
ENTRY = replace(ENTRY, tags=("flotilla", "flotilla:web", str(ENTRY.mark)))
DRAIN = ["drain_from_pool", "30 s", "leave_pool"]


def in_pool(wanted, entry, intent=None):
    pool = pools.Pool("pool", None, "web", balancer_id="lb", entries={entry.endpoint: entry} if entry else {})
    return context(wanted, [*members(1), pool, *filter(None, [entry])], intent)


def traffic_steps(found):
    items = [it for track in planned(found, {pools.Lookup: BALANCER}).tracks for it in track.items]
    steps = [
        it.action if isinstance(it, Write) else f"{it.seconds:g} s" for it in items if isinstance(it, Write | Wait)
    ]
    return [it for it in steps if "pool" in it or "server" in it or it == "30 s"]


@pytest.mark.parametrize(
    ("fields", "entry", "expected"),
    [
        ({}, ENTRY, []),
        ({}, None, ["join_pool"]),
        ({}, replace(ENTRY, enabled=False), ["enable_in_pool"]),
        ({}, replace(ENTRY, weight=9), ["update_in_pool"]),
        ({"desired_capacity": 0}, ENTRY, [*DRAIN, "delete_server"]),
        ({"desired_capacity": 0}, replace(ENTRY, enabled=False), [*DRAIN[1:], "delete_server"]),
        ({"rolling_update": RollingUpdate("1")}, ENTRY, [*DRAIN, "delete_server", "create_server", "join_pool"]),
        ({"rolling_update": RollingUpdate("0", "1")}, ENTRY, ["create_server", "join_pool", *DRAIN, "delete_server"]),
    ],
)
def test_a_server_joins_before_the_old_one_drains_and_leaves_before_it_goes(fields, entry, expected):
    wanted = group(1, NEW, former_recipes=(Recipe(OLD, 0),), load_balancers=JOINING, **fields)
    assert traffic_steps(in_pool(wanted, entry)) == expected


def test_no_server_is_drained_for_a_load_balancer_in_error():
    found = in_pool(group(1, NEW, load_balancers=JOINING, rolling_update=RollingUpdate("1")), ENTRY, Intent(roll=True))
    with pytest.raises(Refused, match="failover lb"):
        checked(found, {pools.Lookup: {**BALANCER, "provisioning_status": "ERROR"}})


POOL = pools.Pool("pool", None, "web", balancer_id="lb")
WATCHED = replace(POOL, monitor=pools.Monitor(1, 1))


def entry(slot=1, turn=0, **fields):
    marked = mark("pool_member", slot, turn=turn, key="pool")
    tags = ("flotilla", "flotilla:web", str(marked))
    return replace(ENTRY, **{"id": f"entry{slot}.{turn}", "name": f"web-{slot}", "mark": marked, "tags": tags} | fields)


def next_step(found):
    """The first thing that the only track does or waits for."""
    answers = {pools.Lookup: BALANCER}
    heads = [track.items[0] for track in planned(found, answers).tracks]
    return " ".join(f"{it.action} {it.pool.id}" if isinstance(it, Write) else it.until for it in heads)


@pytest.mark.parametrize(
    ("status", "new", "expected"),
    [("ONLINE", True, "checked"), ("OFFLINE", False, "online"), ("ERROR", False, ""), ("ONLINE", False, "drain")],
)
def test_the_entry_for_a_former_port_serves_until_the_monitor_has_passed_the_new_one(status, new, expected):
    wanted = group(1, load_balancers=(replace(JOINING[0], port=81),))
    found = context(
        wanted, [*members(1), WATCHED, ENTRY, entry(port=81, operating_status=status, seen=1 if new else 99)]
    )
    assert next_step(found).removesuffix("_from_pool pool") == expected


def test_the_entry_for_a_former_port_stays_if_no_other_can_be_made():
    wanted = group(1, load_balancers=(replace(JOINING[0], port=81, subnet_id="elsewhere"),))
    assert traffic_steps(in_pool(wanted, ENTRY)) == []


@pytest.mark.parametrize(
    ("status", "expected"),
    [(None, "join_pool pool"), ("OFFLINE", "online"), ("ERROR", ""), ("ONLINE", "join_pool bare")],
)
def test_a_pool_without_a_monitor_gets_a_server_only_once_the_health_checks_monitor_has_passed_it(status, expected):
    both = (pools.Joining("bare", "bare", 80), *JOINING)
    wanted = group(1, load_balancers=both, health_check=HealthCheck("load_balancer"))
    there = [entry(operating_status=status)] if status else []
    assert next_step(context(wanted, [*members(1), WATCHED, replace(POOL, id="bare"), *there])) == expected


def test_a_surge_that_is_given_up_ends_only_once_the_old_server_is_back_in_its_pool():
    trial = [server(1, 1, NEW), port(1, 1, device_id="server1.1", fixed_ips=("127.0.0.3",))]
    wanted = group(1, former_recipes=(Recipe(NEW, 0),), load_balancers=JOINING)
    found = context(wanted, [*members(1), *trial, POOL, entry(turn=1, address="127.0.0.3")])
    assert traffic_steps(found) == ["join_pool", *DRAIN, "delete_server"]


@pytest.mark.parametrize(("joined", "kept"), [([2], [2]), ([1, 2], [1]), ([], [1])])
def test_scale_in_first_takes_a_member_that_is_not_in_its_pool(joined, kept):
    wanted = group(2, desired_capacity=1, load_balancers=JOINING)
    found = context(wanted, [*members(2), POOL, *map(entry, joined)])
    assert [it.number for it in found.group.staying] == kept


def rolling(size, joining=JOINING, **fields):
    terms = {"former_recipes": (Recipe(OLD, 0),), "load_balancers": joining, "rolling_update": RollingUpdate("1")}
    return group(size, NEW, **terms | fields)


@pytest.mark.parametrize(
    ("entries", "sick", "order"),
    [
        ([], 3, [3, 1, 2]),
        ([entry(1), entry(2)], None, [1, 2, 3]),
        ([entry(1), entry(2, enabled=False), entry(3)], None, [1, 2, 3]),
        ([entry(1), entry(3)], 3, [3, 1, 2]),
        ([entry(1, enabled=False), entry(2), entry(3)], 2, [2, 1, 3]),
    ],
    ids=["a new pool", "out of its pool", "half drained", "drained and sick", "half drained and sick"],
)
def test_a_rollout_takes_the_sick_first_and_those_that_were_drained_in_their_turn(entries, sick, order):
    found = context(rolling(3, health_check=HealthCheck("tcp", 80, grace_period=0)), [*members(3), POOL, *entries])
    found.memory.probes |= {f"server{slot}.0": Probe(9 if slot == sick else 0) for slot in (1, 2, 3)}
    writes = planned(found, {pools.Lookup: BALANCER}).writes
    assert [it.label.track for it in writes if it.action == "delete_server"] == order


@pytest.mark.parametrize(
    ("joining", "entries"),
    [
        (JOINING, []),
        ((replace(JOINING[0], port=81),), [entry(1)]),
        ((*JOINING, pools.Joining("other", "other", 80)), [entry(1)]),
    ],
    ids=["a first pool", "another port", "a second pool"],
)
def test_a_change_of_pools_does_not_make_the_last_member_that_serves_free_to_replace(joining, entries):
    wanted = rolling(2, joining, new_pools=joining[-1:]).with_slots([Slot(2, standby=True)])
    plan = planned(context(wanted, [*members(2), POOL, replace(POOL, id="other"), *entries]), {pools.Lookup: BALANCER})
    assert {it.action for it in plan.writes} <= {"join_pool"}
    assert "cannot go on within `max_unavailable`" in str(plan.problems)


@pytest.mark.parametrize("by_pool", [True, False])
@pytest.mark.parametrize(
    ("route", "expected"), [(Route.NETWORK, "checked"), (Route.RESIZE, "checked"), (Route.LIVE, "")]
)
def test_the_monitor_gets_its_time_after_a_change_that_may_shut_it_out(by_pool, route, expected):
    wanted = group(1, load_balancers=JOINING, health_check=HealthCheck("load_balancer" if by_pool else "status"))
    wanted = wanted.with_slots([Slot(1, update=Update("server1.0", route, OLD.digest, "a change"))])
    assert next_step(context(wanted, [*members(1), WATCHED, entry(operating_status="ONLINE", seen=1)])) == expected


def test_a_detached_server_is_drained_and_one_that_has_vanished_is_not():
    handed = tuple(Handed(it.id, str(it.mark)) for it in member(1))
    assert traffic_steps(in_pool(group(0, load_balancers=JOINING, departing=handed), ENTRY)) == [
        "unmark_server",
        *DRAIN,
    ]
    assert traffic_steps(context(group(0, load_balancers=JOINING), [POOL, replace(ENTRY, enabled=False)])) == DRAIN[1:]
    assert traffic_steps(context(group(0, load_balancers=JOINING), [port(1), POOL, ENTRY])) == ["leave_pool"]


def test_a_member_outside_its_pool_carries_no_load():
    found = context(group(3, load_balancers=JOINING), [*members(3), POOL, entry(1), entry(2, enabled=False)])
    assert autoscale.census(found, 0) == autoscale.Census(warm=1)


def test_a_protected_member_that_joins_a_new_pool_frees_no_other_to_be_replaced():
    wanted = rolling(3).with_slots([Slot(2, protected=True), Slot(3, standby=True)])
    assert traffic_steps(context(wanted, [*members(3), POOL, entry(2)])) == ["join_pool"]


def test_a_member_that_has_left_its_pool_serves_again_before_the_next_batch():
    found = context(rolling(2), [*members(2), POOL, entry(1)])
    assert traffic_steps(found) == ["join_pool", *[*DRAIN, "delete_server", "create_server", "join_pool"] * 2]


@pytest.mark.parametrize(("status", "closed"), [("ONLINE", True), ("ERROR", False), ("OFFLINE", False)])
@pytest.mark.parametrize(
    "slot",
    [
        Slot(1, replacement=Replacement("gone", Cause.ROLLOUT, "a change")),
        Slot(1, update=Update("server1.0", Route.NETWORK, OLD.digest, "a change")),
    ],
    ids=["replaced", "updated"],
)
def test_a_change_stays_open_until_the_monitor_has_passed_it_so_that_a_rerun_stops_too(slot, status, closed):
    wanted = group(1, load_balancers=JOINING).with_slots([slot])
    found = context(wanted, [*members(1), WATCHED, entry(operating_status=status)])
    assert roster.settle(found).slots[0].is_rolling != closed
    assert next_step(replace(found, intent=Intent())) == "", "a task that does not roll neither waits nor fails"


def test_a_group_that_starts_with_a_new_version_pending_serves_before_it_rolls():
    wanted = rolling(2, rolling_update=RollingUpdate("0", "1")).with_slots(Slot(it, asleep=True) for it in (1, 2))
    surge = ["create_server", "join_pool", *DRAIN, "delete_server"]
    assert traffic_steps(context(wanted, [*members(2), POOL])) == ["join_pool"] * 2 + surge * 2


def test_members_stay_in_a_former_pool_until_their_turn_if_the_new_one_comes_with_a_version():
    terms = {
        "former_pools": JOINING,
        "new_pools": (pools.Joining("other", "other", 80),),
        "rolling_update": RollingUpdate("0", "1"),
    }
    wanted = rolling(2, (pools.Joining("other", "other", 80),), **terms)
    found = context(wanted, [*members(2), POOL, replace(POOL, id="other"), entry(1), entry(2)])
    assert traffic_steps(found) == ["create_server", "join_pool", *DRAIN, "delete_server"] * 2


def test_a_started_member_that_the_monitor_fails_does_not_stop_the_rollout_that_is_to_replace_it():
    found = context(
        rolling(1).with_slots([Slot(1, asleep=True)]), [*members(1), WATCHED, entry(operating_status="ERROR")]
    )
    found.memory.before -= {"entry1.0"}
    assert traffic_steps(found) == [*DRAIN, "delete_server", "create_server", "join_pool"]


def test_the_batches_are_the_same_before_and_after_started_members_have_joined():
    wanted = rolling(2, rolling_update=RollingUpdate("1", "1")).with_slots(Slot(it, asleep=True) for it in (1, 2))
    before, after = (
        Rollout.of(context(wanted, [*members(2), POOL, *it])).schedule for it in ([], [entry(1), entry(2)])
    )
    assert before == after


def test_the_cleanup_after_a_failed_surge_keeps_the_entry_that_works():
    surge = Slot(1, replacement=Replacement("server1.0", Cause.ROLLOUT, "a change", surge=True))
    wanted = rolling(1, (replace(JOINING[0], port=81),)).with_slots([surge])
    found = context(wanted, [*members(1), WATCHED, ENTRY, entry(port=81, operating_status="ERROR")]).with_group(wanted)
    found.memory.before -= {"entry1.0"}
    found.memory.failed.add(1)
    assert not planned(found, {pools.Lookup: BALANCER}).writes
