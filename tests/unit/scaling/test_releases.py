# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Canaries, rollbacks, fallbacks and pools, as plans."""

import random
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Code, Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent, Probe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Release, Slot, Source
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import Problem, Room, Wait, Write
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Disk, Flavor, Recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import releases, sizing
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.fallback import Fallback
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.pool_member import model as pools
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.model import Volume

from tests.unit.scaling.scenes import NEW, OLD, checked, context, group, mark, member, members, planned, port, server

OTHER = replace(OLD, image_id="other-image")
CANARY = RollingUpdate(canary="1")
NAMES = {OLD.digest: "old", NEW.digest: "new", OTHER.digest: "other"}


def releasing(size, terms=CANARY, spec=NEW, **fields):
    former = tuple(Recipe(it, 0) for it in (OLD, OTHER, NEW) if it != spec)
    return group(size, spec, former_recipes=former, release=Release(OLD.digest, None, terms), **fields)


def running(*specs):
    return [it for slot, spec in enumerate(specs, 1) if spec for it in member(slot, spec=spec)]


def boots(found):
    return [f"{it.label.target} {NAMES[it.server.mark.key]}" for it in planned(found).writes if it.boots]


@pytest.mark.parametrize(
    ("wanted", "specs", "expected"),
    [
        (releasing(3), [NEW, OLD, None], ["web-3 old"]),
        (releasing(2), [None, OLD], ["web-1 old"]),
        (releasing(3, rolling_update=CANARY), [OLD, OLD, None], ["web-3 old", "web-1 new"]),
        (releasing(3, rolling_update=CANARY), [OLD, OLD, OTHER], ["web-3 new"]),
        (releasing(3, rolling_update=RollingUpdate()), [NEW, OLD, None], ["web-3 old"]),
        (releasing(3, spec=OLD), [NEW, OLD, OLD], ["web-1 old"]),
        (releasing(3, spec=OLD, rolling_update=CANARY), [NEW, NEW, OLD], ["web-1 old", "web-2 old"]),
        (releasing(2, RollingUpdate(rollback=True)), [NEW, None], ["web-2 new"]),
    ],
)
def test_which_version_a_slot_gets(wanted, specs, expected):
    assert boots(context(wanted, running(*specs))) == expected


@pytest.mark.parametrize(
    ("specs", "stable"),
    [([OLD, OLD], OLD), ([OTHER, OLD, OLD], OLD), ([NEW, OLD], OLD), ([NEW, NEW, OLD], None), ([None], None)],
)
def test_the_stable_version_is_the_one_that_most_members_run(specs, stable):
    world = context(replace(releasing(len(specs)), release=None), running(*specs)).world
    found = releases.declared(world, RollingUpdate(rollback=True), Source()).stable
    assert (found and found.spec) == stable


@pytest.mark.parametrize(
    ("code", "goes_back"),
    [(Code.UNHEALTHY, True), (Code.BOOT_FAILED, True), (Code.QUOTA, False), (Code.CLOUD_ERROR, False)],
)
def test_only_the_versions_own_failure_is_rolled_back(code, goes_back):
    terms = RollingUpdate(rollback=True)
    found = context(releasing(2, terms, rolling_update=terms), running(NEW, OLD))
    found.memory.causes[1] = Problem("It failed.", code)
    assert bool(releases.met_fault(found)) == goes_back


def test_a_member_that_fails_on_the_earlier_version_causes_no_rollback():
    terms = RollingUpdate(rollback=True)
    found = context(releasing(2, terms, rolling_update=terms), running(NEW, OLD))
    found.memory.causes[2] = Problem("It was started, and failed its health check.", Code.UNHEALTHY)
    assert releases.met_fault(found) is None


def test_a_sick_stable_member_neither_causes_a_rollback_nor_stops_one():
    terms = RollingUpdate("0", "1", rollback=True)
    wanted = releasing(2, terms, rolling_update=terms, health_check=HealthCheck("http", 80, grace_period=0))
    found = context(wanted, running(NEW, OLD))
    found.memory.probes |= {"server1.0": Probe(0), "server2.0": Probe(9)}
    assert releases.known_fault(found) is None
    found.memory.probes["server1.0"] = Probe(9)
    assert boots(found.with_group(releases.rolled_back(found, releases.known_fault(found)))) == ["web-1 old"]


@pytest.mark.parametrize(("stable", "goes_back"), [(Probe(9, answered=False), False), (Probe(0), True)])
def test_no_answer_from_either_version_is_not_the_new_ones_fault(stable, goes_back):
    terms = RollingUpdate(rollback=True)
    wanted = releasing(2, terms, rolling_update=terms, health_check=HealthCheck("http", 80, grace_period=0))
    found = context(wanted, running(NEW, OLD))
    found.memory.probes |= {"server1.0": Probe(9, answered=False), "server2.0": stable}
    found.memory.causes[0] = Problem("The rollout has stopped.", Code.UNHEALTHY)
    assert bool(releases.known_fault(found)) == bool(releases.met_fault(found)) == goes_back


def test_a_member_that_the_rollout_passes_over_does_not_keep_a_rollback_armed():
    terms = RollingUpdate(rollback=True)
    wanted = releasing(2, terms, rolling_update=terms).with_slots([Slot(2, protected=True)])
    assert releases.settle(context(wanted, running(NEW, OLD))).release is None


def test_scale_in_beside_a_canary_keeps_a_stable_member_and_no_more_canaries_than_asked_for():
    for seed in range(500):
        pick = random.Random(seed)
        size, allowed = pick.randint(2, 9), pick.randint(0, 3)
        found = [sizing.Candidate(n, pick.choice("ab"), outdated=n == 0 or pick.random() < 0.7) for n in range(size)]
        pick.shuffle(found)
        how_many = pick.randint(1, size - 1)
        gone = sizing.pick_beside_canary(found, how_many, pick.choice(["newest", "oldest"]), allowed)
        had, left = (sum(not it.outdated for it in found if it.slot not in out) for out in ((), gone))
        assert len(set(gone)) == how_many, seed
        assert left == max(min(had, allowed, size - how_many - 1), had - how_many), seed
        assert left < size - how_many, seed


SMALL = Flavor("small", "small", 1, 256)
WITH_DATA = replace(OLD, flavor_name="big", data_volumes=(Disk("data", 1, True),))


@pytest.mark.parametrize(
    ("tried", "volume", "expected"),
    [
        ([], None, ["az1 flavor"]),
        ([("az1", "big")], None, ["az2 flavor"]),
        ([("az1", "big"), ("az2", "big")], None, ["az1 small"]),
        ([("az1", "big")], "kept", ["az1 small"]),
        ([("az1", "big")], "blank", ["delete_volume", "az2 flavor"]),
    ],
)
def test_a_fallback_tries_zones_and_then_flavors_and_leaves_no_volume_behind(tried, volume, expected):
    wanted = group(1, WITH_DATA, availability_zones=("az1", "az2"), fallback=Fallback(True, (SMALL,)))
    data = Volume("data", mark("data", 1, key="data", retain=True), zone="az1", status="available", size=1)
    found = context(wanted, [port(1), *([data] if volume else [])])
    found.memory.no_room[1] = [Room(*it) for it in tried]
    found.memory.before -= {"data"} if volume == "blank" else set()

    steps = [it for it in planned(found).writes if it.boots or it.action == "delete_volume"]

    asked = [it.parts[0].server if it.boots else None for it in steps]
    assert [f"{it['availability_zone']} {it['flavorRef']}" if it else "delete_volume" for it in asked] == expected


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
        ({"rolling_update": RollingUpdate()}, ENTRY, [*DRAIN, "delete_server", "create_server", "join_pool"]),
        ({"rolling_update": RollingUpdate("0", "1")}, ENTRY, ["create_server", "join_pool", *DRAIN, "delete_server"]),
    ],
)
def test_a_server_joins_before_the_old_one_drains_and_leaves_before_it_goes(fields, entry, expected):
    wanted = group(1, NEW, former_recipes=(Recipe(OLD, 0),), load_balancers=JOINING, **fields)
    assert traffic_steps(in_pool(wanted, entry)) == expected


def test_no_server_is_drained_for_a_load_balancer_in_error():
    found = in_pool(group(1, NEW, load_balancers=JOINING, rolling_update=RollingUpdate()), ENTRY, Intent(roll=True))
    with pytest.raises(Refused, match="failover lb"):
        checked(found, {pools.Lookup: {**BALANCER, "provisioning_status": "ERROR"}})


POOL = pools.Pool("pool", None, "web", balancer_id="lb")
WATCHED = replace(POOL, monitor_id="monitor")


def entry(slot=1, turn=0, **fields):
    marked = mark("pool_member", slot, turn=turn, key="pool")
    tags = ("flotilla", "flotilla:web", str(marked))
    return replace(ENTRY, **{"id": f"entry{slot}.{turn}", "name": f"web-{slot}", "mark": marked, "tags": tags} | fields)


def next_step(found):
    """The first thing that the only track does or waits for."""
    answers = {pools.Lookup: {**BALANCER, "delay": 1, "timeout": 1}}
    heads = [track.items[0] for track in planned(found, answers).tracks]
    return " ".join(f"{it.action} {it.pool.id}" if isinstance(it, Write) else it.until for it in heads)


@pytest.mark.parametrize(
    ("status", "new", "expected"),
    [("ONLINE", True, "checked"), ("OFFLINE", False, "online"), ("ERROR", False, ""), ("ONLINE", False, "drain")],
)
def test_the_entry_for_a_former_port_serves_until_the_monitor_has_passed_the_new_one(status, new, expected):
    wanted = group(1, load_balancers=(replace(JOINING[0], port=81),))
    found = context(wanted, [*members(1), WATCHED, ENTRY, entry(port=81, operating_status=status)])
    found.memory.before -= {"entry1.0"} if new else set()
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
    wanted = group(1, load_balancers=both, health_check=HealthCheck(by_pool=True))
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
