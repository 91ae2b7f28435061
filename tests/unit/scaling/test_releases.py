# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Canaries, rollbacks and fallbacks, as plans."""

import random
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Code, Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent, Probe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Release, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import Problem, Room
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Disk, Flavor, Recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import releases, sizing
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.rollout import Rollout
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.fallback import Fallback
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.model import Volume

from tests.unit.scaling.scenes import NEW, OLD, checked, context, group, mark, member, planned, port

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
        (releasing(3, rolling_update=RollingUpdate("1")), [NEW, OLD, None], ["web-3 old"]),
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
    found = releases.declared(world, RollingUpdate(rollback=True), world.group).stable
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


@pytest.mark.parametrize(("size", "protected", "kept"), [(1, False, [2]), (2, True, [1, 2])])
def test_a_member_of_a_still_earlier_version_is_no_stand_in_for_the_last_stable_one(size, protected, kept):
    wanted = releasing(3, desired_capacity=size).with_slots([Slot(1, protected=protected)])
    assert [it.number for it in context(wanted, running(OTHER, OLD, NEW), Intent()).group.staying] == kept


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


def test_a_member_is_put_back_on_the_fallback_flavor_that_it_had():
    big = replace(OLD, flavor_name="big")
    terms = {
        "former_recipes": (Recipe(big, 0),),
        "rolling_update": RollingUpdate("1"),
        "fallback": Fallback(False, (SMALL,)),
    }
    admitted = Rollout.of(
        context(group(1, replace(big, image_id="new"), **terms), member(1, spec=big, flavor_name="small"))
    ).admit()
    found = context(admitted, [port(1)])
    found.memory.put_back[1] = "Its successor failed to boot."
    assert [it.parts[0].server["flavorRef"] for it in planned(found).writes if it.boots] == ["small"]


def test_a_stable_member_is_not_booted_with_a_placeholder_that_the_group_can_no_longer_fill():
    stable = replace(OLD, substitute=True, metadata={"zone": "%zone%"})
    wanted = group(3, NEW, former_recipes=(Recipe(stable, 1),), release=Release(stable.digest, None, CANARY))
    with pytest.raises(Refused, match="Version 1, which web-3 is to run, uses %zone%"):
        checked(context(wanted, running(NEW, stable)))


@pytest.mark.parametrize(
    ("change", "terms", "goes_back"),
    [
        ({"flavor_id": "larger"}, {}, False),
        ({"flavor_id": "larger"}, {"rollback": True}, True),
        ({"flavor_id": "larger"}, {"method": "replace"}, True),
        ({"flavor_id": "larger", "image_id": "new-image"}, {}, True),
        ({"flavor_id": "faster"}, {}, True),
    ],
)
def test_a_rollback_that_nobody_asked_for_costs_no_resized_member_its_disk(change, terms, goes_back):
    rolling, disks = RollingUpdate(**terms), {"flavor": 1, "faster": 1, "larger": 2}
    release = {"former_recipes": (Recipe(OLD, 0),), "release": Release(OLD.digest, None, rolling)}
    assert releases.would_roll_back(group(2, replace(OLD, **change), root_disks=disks, **release), rolling) == goes_back
