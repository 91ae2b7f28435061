# SPDX-License-Identifier: GPL-3.0-or-later
"""Which route a member takes to its recipe, in which batch, and what its track holds."""

import random
from dataclasses import fields, replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._core.sealing import Sealed
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent, Probe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import BootFailure, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    Heal,
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import (
    LABELS,
    AddressPair,
    Application,
    Disk,
    LaunchSpec,
    Nic,
    Recipe,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.update import (
    Route,
    Update,
    differences,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import batches, put_back
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.healing import plan_healing
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server.resizing import (
    ResizeObstacles,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server_group.model import (
    Placement,
    ServerGroup,
)

from tests.unit.scaling.scenes import OLD, checked, context, group, member, planned, words

TINY = replace(OLD, flavor_name="tiny")
SMALL = replace(TINY, flavor_id="other", flavor_name="small", vcpus=2)
TAGGED = replace(TINY, tags=("prod",))
AS_TINY = {"flavor_name": "tiny", "vcpus": 1, "ram": 512, "root_gb": 2, "image_id": TINY.image_id, "created": 1}
AS_SMALL = {**AS_TINY, "flavor_name": "small", "vcpus": 2}
DATA = Disk("data", 1, retain=True)
FITS = {ResizeObstacles: {}}
AUTO = RollingUpdate("1")
RESIZE, REPLACE = "resize_server confirm_resize update_server", "delete_server create_server"

CHANGES = {
    "image_id": ("other", "image"),
    "flavor_id": ("other", "flavor"),
    "nics": ((Nic("other"),), "networks"),
    "security_group_ids": ((), "security_groups"),
    "key_name": ("key", "key_name"),
    "userdata": ("eA==", "userdata"),
    "metadata": ({"a": "b"}, "metadata"),
    "tags": (("a",), "tags"),
    "config_drive": (True, "config_drive"),
    "description": ("a", "description"),
    "scheduler_hints": ({"a": "b"}, "scheduler_hints"),
    "availability_zone": ("az1", "availability_zone"),
    "boot_volume": (DATA, "the boot volume"),
    "data_volumes": ((DATA,), "volumes"),
    "substitute": (True, "metadata"),
    "sealed_userdata": (Sealed("id", ()), "userdata"),
    "sealed_placeholders": (frozenset({"name"}), "userdata"),
    "application": (Application("id", Sealed("id", ())), "variables"),
}


@pytest.mark.parametrize("name", [it.name for it in fields(LaunchSpec) if it.name not in LABELS])
def test_no_field_of_a_recipe_changes_unnoticed(name):
    value, word = CHANGES[name]
    assert differences(OLD, replace(OLD, **{name: value})) == [word]


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ({}, {"image_name": "renamed"}, []),
        ({}, {"nics": (Nic("net", address_pairs=(AddressPair("10.0.0.1"),)),)}, ["address_pairs"]),
        ({}, {"nics": (Nic("net", "tag", address_pairs=(AddressPair("10.0.0.1"),)),)}, ["networks"]),
        ({"data_volumes": (DATA,)}, {"data_volumes": (replace(DATA, size=2, retain=False),)}, []),
        ({"data_volumes": (DATA,)}, {"data_volumes": (replace(DATA, name="logs"),)}, ["the set of data volumes"]),
        ({"userdata": "eA=="}, {"userdata": "eA==", "substitute": True}, ["userdata"]),
    ],
)
def test_differences(old, new, found):
    assert differences(replace(OLD, **old), replace(OLD, **new)) == found


def scene(wanted, *, size=1, runs=TINY, server=AS_TINY, update=None, intent=None, rolling=AUTO, **settings):
    record = group(size, wanted, rolling_update=rolling, former_recipes=(Recipe(runs, 0),), **settings)
    record = record.with_slots([Slot(1, update=update)])
    return context(record, [it for slot in range(1, size + 1) for it in member(slot, spec=runs, **server)], intent)


def actions(found):
    return " ".join(word.split()[0] for word in words(found, FITS))


RESIZING = Update("server1.0", Route.RESIZE, SMALL.digest, "flavor")
UNCONFIRMED = {**AS_SMALL, "status": "VERIFY_RESIZE"}
DRIFTED = replace(AUTO, drifted=True)
CASES = {
    "a tag": (scene(TAGGED), "update_server"),
    "a tag, by the method `replace`": (scene(TAGGED, rolling=RollingUpdate("1", method="replace")), REPLACE),
    "a tag and the image": (scene(replace(TAGGED, image_id="other")), REPLACE),
    "a new volume": (scene(replace(TINY, data_volumes=(DATA,))), "create_volume attach_volume update_server"),
    "a flavor": (scene(SMALL), RESIZE),
    "a flavor that it was given by hand": (scene(SMALL, server=AS_SMALL), "update_server"),
    "a flavor with a smaller disk": (scene(SMALL, root_disks={"other": 1}), REPLACE),
    "a smaller disk that is not used": (
        scene(SMALL, server={**AS_TINY, "image_id": None}, root_disks={"other": 1}),
        RESIZE,
    ),
    "a flavor that was made anew": (scene(replace(TINY, flavor_id="other")), REPLACE),
    "a server in ERROR": (scene(TAGGED, server={**AS_TINY, "status": "ERROR"}), ""),
    "a locked server": (scene(SMALL, server={**AS_TINY, "locked": True}), ""),
    "drift that nobody asked to mend": (scene(TAGGED, runs=TAGGED), ""),
    "a tag that has drifted": (scene(TAGGED, runs=TAGGED, rolling=DRIFTED), "update_server"),
    "drift beside a canary": (scene(TAGGED, runs=TAGGED, rolling=replace(DRIFTED, canary="0")), "update_server"),
    "a flavor that has drifted": (scene(TINY, server=AS_SMALL, rolling=DRIFTED), RESIZE),
    "a flavor that has drifted, left alone": (scene(TAGGED, server=AS_SMALL), "update_server"),
    "somebody's own resize": (scene(SMALL, server=UNCONFIRMED), ""),
    "a killed run's resize": (scene(SMALL, server=UNCONFIRMED, update=RESIZING), "confirm_resize update_server"),
    "that, in a run that does not roll": (
        scene(SMALL, server=UNCONFIRMED, update=RESIZING, intent=Intent()),
        "confirm_resize update_server",
    ),
    "a resize that never began, in such a run": (scene(SMALL, update=RESIZING, intent=Intent()), ""),
}


@pytest.mark.parametrize(("found", "expected"), CASES.values(), ids=CASES)
def test_plans(found, expected):
    assert actions(found) == expected


def test_a_resize_is_not_confirmed_before_the_member_has_passed():
    check = HealthCheck("tcp", 22, grace_period=0)
    for probe, head in ((None, "Wait"), (Probe(9, "refused"), "Problem"), (Probe(0), "ConfirmResize")):
        found = scene(SMALL, server=UNCONFIRMED, update=RESIZING, health_check=check)
        found.memory.probes.update({"server1.0": probe} if probe else {})
        assert type(planned(found).tracks[0].items[0]).__name__ == head


def test_a_run_that_does_not_roll_leaves_a_member_alone_that_was_drained_for_its_resize():
    hooks = Intent(hold_added=True)
    assert [len(planned(scene(SMALL, update=it, intent=hooks)).hooks) for it in (None, RESIZING)] == [1, 0]


def test_an_obstacle_to_the_last_resize_refuses_the_first():
    with pytest.raises(Refused, match=r"web-3 cannot be resized to small: its host is down\..*Nothing was changed"):
        checked(scene(SMALL, size=3), {ResizeObstacles: {"server3.0": "its host is down"}})


@pytest.mark.parametrize(("wanted", "steps"), [(TAGGED, "update_server"), (SMALL, RESIZE)])
def test_the_plan_for_a_start_has_the_update_that_follows_it(wanted, steps):
    found = scene(wanted, server={**AS_TINY, "status": "SHUTOFF"})
    assert actions(found.with_group(found.group.with_slots([Slot(1, asleep=True)]))) == f"start_server {steps}"


@pytest.mark.parametrize(
    ("policy", "inside", "refused"),
    [("anti-affinity", 2, False), ("anti-affinity", 1, True), ("affinity", 0, True), ("soft-anti-affinity", 0, False)],
)
def test_no_resize_while_a_member_is_outside_the_server_group_of_a_hard_policy(policy, inside, refused):
    placement = Placement(policy, server_group_id="own")
    found = scene(SMALL, size=2, placement=placement)
    own = ServerGroup("own", None, placement=Placement(policy), members=("server1.0", "server2.0")[:inside])
    found = context(found.group, [own, *found.world.owned.values()])
    assert actions(found) == ("problem problem" if refused else f"{RESIZE} {RESIZE}")


@pytest.mark.parametrize(("zone", "expected"), [("az1", "confirm_resize update_server"), ("az2", "problem")])
def test_a_resize_that_has_left_the_groups_zones_is_not_confirmed(zone, expected):
    found = scene(SMALL, server={**UNCONFIRMED, "zone": zone}, update=RESIZING, availability_zones=("az1",))
    assert actions(found) == expected


def test_metadata_that_is_too_long_once_filled_in_is_refused():
    wanted = replace(TINY, substitute=True, metadata={"long": "x" * 245 + "%zone%"})
    with pytest.raises(Refused, match="longer than Nova allows"):
        checked(scene(wanted, availability_zones=("a-long-name-for-a-zone",)))


@pytest.mark.parametrize(
    ("update", "status", "healed"), [(None, "ACTIVE", True), (RESIZING, "ACTIVE", False), (RESIZING, "ERROR", True)]
)
def test_a_member_that_is_down_for_its_resize_is_not_healed(update, status, healed):
    check = HealthCheck("tcp", 22, grace_period=0)
    found = scene(SMALL, server={**AS_TINY, "status": status}, update=update, intent=Intent(), health_check=check)
    found.memory.best_probe, found.memory.probes["server1.0"] = Probe(0), Probe(9, "refused")
    healing = plan_healing(found, Heal())
    assert (bool(healing.group.slots[0].replacement), not healing.passed_over) == (healed, healed)


@pytest.mark.parametrize(("server", "expected"), [(AS_SMALL, "problem"), (AS_TINY, "")])
def test_a_resize_for_drift_that_was_reverted_twice_is_not_tried_by_every_run(server, expected):
    found = scene(TINY, server=server, rolling=DRIFTED, refusal=BootFailure("It was sick.", rehearsed=True, final=True))
    saved = put_back.with_recipes_in_use(found.world)
    assert (actions(found.with_group(saved)), bool(saved.refusal)) == (expected, bool(expected))


@pytest.mark.parametrize(
    ("wanted", "settings", "expected"),
    [
        (TAGGED, {}, [(1, 2, 3)]),
        (TAGGED, {"rolling": replace(AUTO, canary="2")}, [(1, 2)]),
        (replace(TINY, security_group_ids=("default",)), {}, [(1,), (2,), (3,)]),
        (SMALL, {"rolling": replace(AUTO, max_unavailable="2", max_surge="1")}, [(1, 2), (3,)]),
        (
            SMALL,
            {"rolling": replace(AUTO, max_unavailable="2"), "placement": Placement("anti-affinity")},
            [(1,), (2,), (3,)],
        ),
    ],
)
def test_batches(wanted, settings, expected):
    assert list(planned(scene(wanted, size=3, **settings), FITS).batches) == expected


def test_no_mix_of_routes_goes_beyond_the_budget_or_loses_a_member():
    rng = random.Random(1)
    for _ in range(500):
        budget, alone = rng.randint(1, 3), rng.random() < 0.5
        members = {
            slot: batches.Standing(slot, rng.random() < 0.85, rng.random() < 0.8, route=rng.choice(list(Route)))
            for slot in range(1, rng.randint(2, 9))
        }
        rolling = RollingUpdate(str(budget), str(rng.randint(0, 2)))
        found = batches.schedule(list(members.values()), rolling, (budget, int(rolling.max_surge)), resizes_alone=alone)
        unready = {slot for slot, it in members.items() if not it.ready}
        for batch in found.batches:
            [route] = {members[slot].route for slot in batch.slots}
            down = set(batch.updated if route is Route.RESIZE else batch.in_place)
            assert len(down | unready) <= max(budget, len(unready))
            assert bool(batch.updated) != (route is Route.REPLACE)
            assert not (alone and route is Route.RESIZE and len(batch.slots) > 1)
            unready -= set(batch.slots)
        done = [slot for batch in found.batches for slot in batch.slots]
        assert sorted([*done, *found.stuck]) == [slot for slot, it in members.items() if it.outdated]
