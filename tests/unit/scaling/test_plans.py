# SPDX-License-Identifier: GPL-3.0-or-later
"""A table of snapshots and the plans for them."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.demand import peak_demand
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent, Probe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Cause, Replacement, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import On, Write
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    Heal,
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Server
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Disk, Nic
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.healing import plan_healing
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.health import probe_key
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.floating_ip.model import (
    Address,
    FloatingIps,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server_group.model import (
    Placement,
    ServerGroup,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.model import Volume

from tests.unit.scaling.scenes import (
    NEW,
    OLD,
    address,
    context,
    group,
    mark,
    member,
    members,
    planned,
    port,
    server,
    words,
)

BUILD = "create_port create_floating_ip create_server"
REMOVE = "delete_server delete_floating_ip delete_port"
DATA = replace(OLD, data_volumes=(Disk("data", 1, retain=True),))
ROLL = RollingUpdate("1")
BEHIND = [port(1), address(1, "port1.0")]
STILLBORN = {"status": "ERROR", "launched": None}


ROOT = replace(OLD, boot_volume=Disk("boot", 1, retain=False))


def data(retain=True, **fields):
    return Volume("volume", mark("data", 1, key="data", retain=retain), **{"size": 1, **fields})


def root(role, status):
    return Volume("volume", mark(role, 1, key=ROOT.digest), status=status)


def with_slot(**fields):
    return replace(group(1), slots=(Slot(1, **fields),))


CASES = {
    "converged": (group(1), member(1), ""),
    "empty slot": (group(1), [], BUILD),
    "a free address is not picked up": (group(1), [Address("free", None, "127.1.1.1")], BUILD),
    "deleted server": (group(1), BEHIND, "create_server"),
    "failed boot": (group(1), member(1, **STILLBORN), "delete_server create_server"),
    "a server that ran and failed stays": (group(1), member(1, status="ERROR"), ""),
    "a server whose cell is down stays": (group(1, NEW, rolling_update=ROLL), member(1, status="UNKNOWN"), ""),
    "address on another port": (group(1), [*member(1), address(1, "theirs")], "attach_floating_ip"),
    "another address on the port": (
        group(1),
        [*member(1), address(1, None), Address("x", None, port_id="port1.0")],
        "problem",
    ),
    "port bound to a server that is gone": (
        group(1),
        [*BEHIND, port(1, device_id="gone")],
        "unbind_port create_server",
    ),
    "lost marks": (group(1), [*member(1), replace(server(1), mark=None, tags=(), name="web-1")], "mark_server"),
    "port plugged into a stranger": (
        group(0),
        [*BEHIND, port(1, device_id="x"), Server("x", None, "bastion")],
        "delete_floating_ip problem",
    ),
    "soft-deleted": (group(1), member(1, status="SOFT_DELETED"), "delete_server create_server"),
    "soft-deleted and being reclaimed": (group(1), member(1, status="SOFT_DELETED", task="deleting"), "create_server"),
    "protected and soft-deleted while its replacement is open": (
        with_slot(protected=True, replacement=Replacement("old", Cause.ROLLOUT, "")),
        member(1, status="SOFT_DELETED"),
        "problem",
    ),
    "protected and soft-deleted beside a trial port": (
        with_slot(protected=True),
        [*member(1, status="SOFT_DELETED"), port(1, turn=1)],
        "delete_port problem",
    ),
    "protected, and the server before its own is soft-deleted": (
        with_slot(protected=True),
        [
            server(1, status="SOFT_DELETED"),
            port(1, device_id="server1.0"),
            server(1, turn=1),
            port(1, turn=1, device_id="server1.1"),
            address(1, "port1.1"),
        ],
        "delete_server delete_port",
    ),
    "retain turned on for a volume": (group(1, DATA), [*member(1), data(retain=False, status="in-use")], "mark_volume"),
    "retain turned on with the scale-in": (group(0, DATA), [data(retain=False, status="available")], "mark_volume"),
    "boot volume in error": (
        group(1, ROOT),
        [*BEHIND, root("boot", "error")],
        "delete_volume create_boot_volume create_server",
    ),
    "the last server's disk is not reused": (
        group(1, ROOT),
        [*BEHIND, root("retired", "available")],
        "create_boot_volume create_server",
    ),
    "a verdict from an earlier run is void": (
        with_slot(replacement=Replacement("server1.0", Cause.HEAL, "")),
        member(1),
        "",
    ),
    "a successor that stopped": (
        with_slot(replacement=Replacement("old", Cause.ROLLOUT, "")),
        member(1, status="SHUTOFF"),
        "problem",
    ),
    "surplus": (group(0), member(1), REMOVE),
    "locked surplus": (group(0), member(1, locked=True), "problem"),
    "retained address": (
        group(0, floating_ip=FloatingIps("public", retain=True)),
        member(1),
        "mark_floating_ip delete_server delete_port",
    ),
    "another group of the same name": (replace(group(0), uid="0" * 32), member(1), ""),
    "twin ports": (group(1), [*member(1), replace(port(1), id="twin")], "delete_port"),
    "twin server that failed": (group(1), [*member(1), server(1, id="twin", **STILLBORN)], "delete_server"),
    "twin that unbound the port": (
        group(1),
        [server(1), *BEHIND, server(1, id="twin", **STILLBORN)],
        "delete_server delete_server create_server",
    ),
    "a later copy of a member is not a twin": (group(1), [*member(1), server(1, id="copy", created=9999)], ""),
    "volume returns": (group(1, DATA), [*BEHIND, data(status="available")], "create_server"),
    "volume used elsewhere": (group(1, DATA), [*BEHIND, data(status="in-use", server_ids=("theirs",))], "problem"),
    "volume in error is not deleted": (group(1, DATA), [*BEHIND, data(status="error")], "problem"),
    "outdated is only reported": (group(1, NEW), member(1), ""),
    "rollout in place": (group(1, NEW, rolling_update=ROLL), member(1), "delete_server create_server"),
    "a member that a move has stopped is not rolled": (
        group(1, NEW, rolling_update=ROLL, health_check=HealthCheck(stopped_is_unhealthy=True)),
        member(1, moving=True, status="SHUTOFF"),
        "",
    ),
    "the mark of a move that is over holds nothing back": (
        group(1, NEW, rolling_update=ROLL),
        member(1, moving=True),
        "delete_server create_server",
    ),
    "rollout to another network": (
        group(1, replace(OLD, nics=(Nic("other"),)), rolling_update=ROLL),
        member(1),
        "delete_server create_port attach_floating_ip create_server delete_port",
    ),
    "rollout with a surge": (
        group(1, NEW, rolling_update=RollingUpdate("0", "1")),
        member(1),
        "create_port create_trial_floating_ip create_server hand_over_floating_ip "
        "delete_server delete_port delete_trial_floating_ip",
    ),
    "abandoned surge": (
        group(1),
        [*member(1), server(1, 1, NEW), port(1, 1, device_id="server1.1")],
        "delete_server delete_port",
    ),
}


@pytest.mark.parametrize(("wanted", "resources", "expected"), CASES.values(), ids=CASES)
def test_plan(wanted, resources, expected):
    assert [word.split()[0] for word in words(context(wanted, resources))] == expected.split()


def test_an_adjustment_starts_no_rollout():
    assert words(context(group(2, NEW, rolling_update=ROLL), members(2), Intent())) == []


@pytest.mark.parametrize(
    ("policy", "at_once"), [("anti-affinity", 1), ("affinity", 1), ("soft-anti-affinity", 1), (None, 3)]
)
def test_boots_take_turns_only_under_a_policy(policy, at_once):
    shared = ServerGroup("group", mark("shared", 0), placement=Placement(policy))
    plan = planned(
        context(group(3, placement=policy and Placement(policy), floating_ip=None), [shared, *map(port, (1, 2, 3))])
    )
    assert sum(isinstance(item, Write) and item.boots for slot, item in plan.heads) == at_once


def test_protected_members_stay_above_the_size():
    wanted = replace(group(2), desired_capacity=0, slots=(Slot(1), Slot(2, protected=True)))
    assert {word.split()[1] for word in words(context(wanted, members(2)))} == {"web-1"}


def test_a_member_on_its_way_out_is_called_back_and_announced_again():
    wanted = replace(group(2), slots=(Slot(1), Slot(2, leaving=True, configured="server2.0")))
    found = context(wanted, members(2))
    assert (found.group.slots, words(found)) == ((Slot(1), Slot(2, was_configured="server2.0")), [])


@pytest.mark.parametrize(
    ("wanted", "resources", "instances", "cores"),
    [
        (group(5), members(2), 3, 3),
        (group(1), member(1, vcpus=1, **STILLBORN), 0, 0),
        (
            group(3, NEW, rolling_update=RollingUpdate("0", "2")),
            [it for n in (1, 2, 3) for it in member(n, vcpus=1)],
            2,
            2,
        ),
        (group(2, replace(NEW, vcpus=4), rolling_update=ROLL), [it for n in (1, 2) for it in member(n, vcpus=1)], 0, 6),
        (group(2), [*member(1), *member(7, vcpus=1)], 0, 0),
    ],
)
def test_peak_demand(wanted, resources, instances, cores):
    found = context(wanted, resources)
    demand = peak_demand(found.world, planned(found).tracks)
    assert (max(demand["instances"], 0), max(demand["cores"], 0)) == (instances, cores)


def test_a_removal_hook_that_is_owed_binds_a_run_without_hooks():
    wanted = replace(with_slot(leaving=True, hook_owed=True), desired_capacity=0)
    [(slot, held)] = planned(context(wanted, member(1), Intent())).heads
    [(slot, released)] = planned(context(wanted, member(1), Intent(released=frozenset({"web-1"})))).heads
    assert (slot, held.on, released.action) == (1, On.REMOVAL_HOOK, "delete_server")


def test_a_zone_that_holds_a_members_data_cannot_be_dropped():
    with pytest.raises(Refused, match="does not list az1"):
        context(group(1, DATA, availability_zones=("az2",)), [*member(1, zone="az1"), data(zone="az1")])


@pytest.mark.parametrize(
    ("probe", "updated", "healed", "refused"),
    [
        (Probe(3, "503"), 0, True, False),
        (Probe(2, "503"), 0, False, False),
        (Probe(3, "refused"), 9_950, False, False),
        (Probe(3, "timed out", answered=False), 0, False, True),
    ],
    ids=["sick", "too few probes", "just rebooted", "blind prober"],
)
def test_healing_a_group_of_one(probe, updated, healed, refused):
    check = HealthCheck("http", 80)
    found = context(group(1, health_check=check, checks_passed=(probe_key(check),)), member(1, updated=updated))
    found.memory.probes["server1.0"] = probe
    healing = plan_healing(found, Heal())
    assert (bool(healing.group.slots[0].replacement), bool(healing.refusal)) == (healed, refused)


@pytest.mark.parametrize(
    ("fault", "updated", "code"),
    [("", 9_999, None), ("No valid host was found.", 9_999, "no_host"), ("", 9_000, "boot_failed")],
)
def test_a_failed_boot_is_judged_once_nova_has_had_time_to_say_why(fault, updated, code):
    found = context(group(1), member(1, status="ERROR", launched=None, fault=fault, updated=updated))
    found.memory.before = frozenset()
    [(_track, head)] = planned(found).heads
    assert getattr(head, "code", None) == code
