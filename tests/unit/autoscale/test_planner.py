# SPDX-License-Identifier: GPL-3.0-or-later
"""The size for a load: tables, and properties of random cases and of whole histories."""

import math
import random
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.observe import opened
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.autoscale import (
    Autoscale,
    LowLoadPeriod,
    Reading,
    Schedule,
    Target,
    Trend,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Context, Intent, Memory
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Group, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.autoscale import (
    Census,
    census,
    recommend,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.hooks import HAD
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS

from tests.unit.scaling import scenes

NOW = 1_000_000
TARGETS = {"cpu": Target("cpu", 60), "requests": Target("requests", 200, "total"), "share": Target("share", 0.1)}
BAD, PARTIAL = Reading(problem="empty"), Reading(6, "incomplete")


def evaluate(size, values, *, members=None, trend=None, bounds=(0, None), schedules=(), now=NOW, **settings):
    """Each schedule is a (min_size, max_size) that is always in force."""
    always = tuple(Schedule(f"s{n}", min_size=low, max_size=high) for n, (low, high) in enumerate(schedules))
    may_empty = settings.pop("may_empty", False)
    settings = Autoscale(tuple(TARGETS[it] for it in values), schedules=always, **{"scale_in_after": 0, **settings})
    group = Group("web", "", desired_capacity=size, min_size=bounds[0], max_size=bounds[1], may_empty=may_empty)
    readings = {name: it if isinstance(it, Reading) else Reading(it) for name, it in values.items()}
    return recommend(group, settings, trend or Trend(), members or Census(warm=size), readings, now)


@pytest.mark.parametrize(
    ("size", "values", "scene", "expected", "why"),
    [
        (2, {"cpu": 85}, {}, 3, "goes from 2 to 3: cpu is 85 against a target of 60, which calls for 3."),
        (4, {"cpu": 30}, {}, 2, "calls for 2"),
        (4, {"cpu": 50}, {}, 4, "calls for 4"),
        (1, {"share": 0.3}, {}, 3, ""),
        (3, {"share": 0.1}, {"tolerance": 0}, 3, ""),
        (2, {"requests": 1001}, {}, 6, "target of 200 for each member"),
        (2, {"requests": 1e308}, {}, 1000, ""),
        # The tolerance includes its edges.
        (20, {"cpu": 66}, {}, 20, "within the tolerance"),
        (20, {"cpu": 54}, {}, 20, "within the tolerance"),
        (20, {"cpu": 66.1}, {}, 23, ""),
        (20, {"cpu": 53.9}, {}, 18, ""),
        (10, {"requests": 2200}, {}, 10, "within the tolerance"),
        (10, {"requests": 2201}, {}, 12, ""),
        # From and to nothing.
        (0, {"requests": 1}, {}, 1, ""),
        (0, {"cpu": 85}, {}, 1, ""),
        (0, {"cpu": 10, "requests": 0}, {}, 0, ""),
        # The largest wins, then the schedules, then the bounds.
        (4, {"cpu": 15, "requests": 1200}, {}, 6, "requests is 1200"),
        (4, {"cpu": 15, "requests": 500}, {}, 3, ""),
        (4, {"cpu": 15}, {"schedules": [(6, None)]}, 6, "schedule 's0' wants at least 6"),
        (4, {"cpu": 180}, {"schedules": [(None, 9), (None, 5)]}, 5, "schedule 's1' allows at most 5"),
        (4, {"cpu": 60}, {"schedules": [(6, None), (None, 2)]}, 6, "at least 6"),
        (4, {"cpu": 60}, {"schedules": [(6, None)], "bounds": (0, 5)}, 5, "`max_size` is 5"),
        (4, {"cpu": 60}, {"schedules": [(None, 0)], "bounds": (2, 5)}, 2, "`min_size` is 2"),
        (4, {}, {}, 4, "no schedule is in force"),
        (4, {}, {"schedules": [(None, 0)], "scale_in_after": 300}, 0, "at most 0"),
        # A bad value stops the load from shrinking the group, and nothing else.
        (4, {"cpu": BAD}, {}, 4, "cpu has no usable value"),
        (4, {"cpu": BAD, "requests": 0}, {}, 4, "cpu has no usable value"),
        (4, {"cpu": BAD, "requests": 1200}, {}, 6, ""),
        (4, {"cpu": BAD}, {"schedules": [(6, None)]}, 6, ""),
        (4, {"cpu": PARTIAL}, {}, 4, "may be too low"),
        (4, {"cpu": replace(PARTIAL, value=90)}, {}, 6, ""),
        # New members are not bought twice, whether they boot, warm up, or are all that there is.
        (3, {"cpu": 90}, {"members": Census(2)}, 3, "on their way"),
        (3, {"cpu": 90}, {"members": Census(2, 1)}, 3, "on their way"),
        (3, {"cpu": 150}, {"members": Census(2, 1)}, 5, ""),
        (2, {"cpu": 90}, {"members": Census(0, 2)}, 3, ""),
        (3, {"cpu": 90}, {"members": Census(0, 3), "trend": Trend(grew_from=2)}, 3, "on their way"),
        (3, {"cpu": 90}, {"members": Census(3), "trend": Trend(grew_from=2)}, 5, ""),
        (4, {"cpu": 15}, {"members": Census(2, 2), "trend": Trend(grew_from=2)}, 4, "still warming up"),
        (4, {"cpu": 15}, {"members": Census(2), "trend": Trend(grew_from=2)}, 1, ""),
        # Members that carry nothing keep their place, and are no capacity.
        (3, {"cpu": 90}, {"members": Census(2, idle=1)}, 4, "calls for 3, beside 1 out of service"),
        (3, {"requests": 600}, {"members": Census(2, idle=1)}, 4, ""),
        (3, {"requests": 400}, {"members": Census(2, idle=1)}, 3, ""),
        (5, {"cpu": 15}, {"members": Census(4, idle=1)}, 2, ""),
        # Protection keeps 6 running.
        (3, {"cpu": 30}, {"members": Census(6)}, 3, "calls for 3 of 6"),
        (3, {"cpu": 20}, {"members": Census(6)}, 2, ""),
        (3, {"cpu": 60}, {"members": Census(6)}, 6, ""),
        # A value from before another run's change.
        (3, {"cpu": 90}, {"members": Census(3, overtaken=True), "trend": Trend(grew_from=2)}, 3, ""),
        (2, {"cpu": 30}, {"members": Census(2, overtaken=True)}, 2, "another run has just resized"),
        (2, {"cpu": 30}, {"members": Census(2, leaving=2)}, 2, "earlier scale-in is unfinished"),
        (2, {"cpu": 90}, {"members": Census(2, leaving=2, overtaken=True)}, 3, ""),
    ],
)
def test_sizes(size, values, scene, expected, why):
    found = evaluate(size, values, **scene)
    assert found.size == expected
    assert why in found.reason


@pytest.mark.parametrize(
    ("lull", "value", "scene", "size", "noted"),
    [
        (None, 30, {}, 4, LowLoadPeriod(NOW, 4)),
        (LowLoadPeriod(NOW - 299, 4), 15, {}, 4, LowLoadPeriod(NOW - 299, 4)),
        (LowLoadPeriod(NOW - 300, 4), 30, {}, 2, None),
        (LowLoadPeriod(NOW - 900, 4), 60, {}, 4, None),
        (LowLoadPeriod(NOW - 900, 4), BAD, {}, 4, None),
        (LowLoadPeriod(NOW - 10, 4), 90, {}, 6, None),
        (LowLoadPeriod(NOW - 900, 3), 30, {}, 4, LowLoadPeriod(NOW, 4)),  # someone has resized it since
        (None, 30, {"bounds": (4, None)}, 4, None),
        (None, 30, {"schedules": [(4, None)]}, 4, None),
        (LowLoadPeriod(NOW - 10, 4), 15, {"schedules": [(None, 3)]}, 3, LowLoadPeriod(NOW - 10, 3)),
    ],
)
def test_the_load_has_to_stay_low(lull, value, scene, size, noted):
    found = evaluate(4, {"cpu": value}, trend=Trend(lull), scale_in_after=300, **scene)
    assert (found.size, found.trend.lull) == (size, noted)


@pytest.mark.parametrize(
    ("size", "values", "scene", "expected"),
    [
        (3, {"requests": 0}, {}, 1),
        (1, {"cpu": 0}, {}, 1),
        (3, {"requests": 0}, {"may_empty": True}, 0),
        (3, {"requests": 0}, {"schedules": [(0, None)]}, 0),
        (3, {"requests": 0}, {"schedules": [(None, 2)]}, 1),
        (3, {"requests": 900}, {"schedules": [(None, 0)]}, 0),
        (0, {"requests": 0}, {}, 0),
    ],
)
def test_the_last_member_goes_only_if_that_was_written(size, values, scene, expected):
    """Field report 118."""
    assert evaluate(size, values, **scene).size == expected


def test_a_group_that_a_schedule_has_emptied_comes_back_without_an_average():
    settings = Autoscale((TARGETS["cpu"],), schedules=(Schedule("night", to="06:00", max_size=0),))
    group, hours = Group("web", "", max_size=4), (5, 7)
    assert [recommend(group, settings, Trend(), Census(), {"cpu": BAD}, it * 3600).size for it in hours] == [0, 1]


def test_who_counts_as_capacity():
    states = [{}, {"launched": NOW - 119}, {"launched": None, "status": "BUILD"}, {"status": "SHUTOFF"}, {}, {}]
    resources = [it for slot, state in enumerate(states, 1) for it in scenes.member(slot, **state)]
    slots = [Slot(1, configured="server1.0"), Slot(5, standby=True), Slot(6, leaving=True)]
    world = opened("web", scenes.group(7).with_slots(slots), scenes.snapshot(resources), KINDS)
    found = Context(world, Intent(), Memory(now=NOW))
    assert census(found, 120) == Census(warm=1, warming=1, idle=2, leaving=1, removable=1)
    assert census(found, 119) == Census(warm=2, idle=2, leaving=1, removable=1)
    assert census(found.with_group(HAD.set(world.group, ("added",))), 0) == Census(
        warm=1, idle=2, leaving=1, removable=1
    )


def test_random_cases():
    chance = random.Random(11)
    for _ in range(2000):
        low, size, high = sorted(chance.randrange(15) for _ in range(3))
        idle = chance.randint(0, size // 3)
        warm = chance.randint(0, size - idle)
        scene = {
            "bounds": (low, high),
            "members": Census(warm, chance.randint(0, size - idle - warm), idle, overtaken=chance.random() < 0.2),
            "trend": Trend(
                chance.choice([None, LowLoadPeriod(NOW - chance.randrange(600), size)]), chance.choice([None, 2])
            ),
            "scale_in_after": chance.choice([0, 300]),
            "tolerance": chance.choice([0, 10, 50]),
        }
        values = {"cpu": chance.randrange(130), "requests": chance.randrange(3000)}
        found = evaluate(size, values, **scene)
        assert low <= found.size <= high
        for name in values:
            assert evaluate(size, {**values, name: values[name] + chance.randrange(99)}, **scene).size >= found.size
            assert evaluate(size, {**values, name: chance.choice([BAD, PARTIAL])}, **scene).size >= size
        if found.size == size:  # the next evaluation has nothing new to note
            assert evaluate(size, values, **{**scene, "trend": found.trend}).trend == found.trend
        if found.size > size:
            assert (
                evaluate(size, values, **{**scene, "trend": Trend(None, scene["trend"].grew_from)}).size == found.size
            )


@pytest.mark.parametrize("name", ["cpu", "requests"])
def test_a_group_settles_after_each_step_of_its_load_and_never_overshoots(name):
    """A new member shows in the average only after 120 s. The group is evaluated every 30 s."""
    chance, each = random.Random(name), TARGETS[name].target
    born, trend, now = [0, 0], Trend(), NOW
    for _ in range(150):
        load, sizes = chance.randrange(1, 40 * each), [len(born)]
        for _ in range(16):
            now += 30
            warm = sum(now - it >= 120 for it in born)
            value = load if name == "requests" else load / warm * (1 - 1e-12)  # never rounded up
            members = Census(warm, len(born) - warm)
            found = evaluate(len(born), {name: value}, members=members, trend=trend, now=now, scale_in_after=300)
            born, trend = (born + [now] * found.size)[: found.size], found.trend
            sizes.append(found.size)
        right = math.ceil(load / each)
        if abs(load / sizes[0] - each) <= each / 10:
            assert set(sizes) == {sizes[0]}
        else:
            waits = 1 if right > sizes[0] else 11
            assert sizes == [sizes[0]] * waits + [right] * (17 - waits)
