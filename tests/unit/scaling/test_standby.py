# SPDX-License-Identifier: GPL-3.0-or-later
"""The plans for members that are out of service, and for slots with fixed addresses."""

import random
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Power, Slot
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.port.checks import Holders
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.port.fixed_ips import FixedIps
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.questions import Network

from tests.unit.scaling.scenes import NETWORK, NEW, OLD, checked, context, group, member, members, planned, words

STOPPED = group(1, power=Power.STOPPED)
WAKING = group(1).with_slots([Slot(1, asleep=True)])
STOP, START = "stop_server web-1", "start_server web-1"


@pytest.mark.parametrize(
    ("wanted", "server", "plan"),
    [
        (STOPPED, {}, [STOP]),
        (STOPPED, {"status": "BUILD", "launched": None}, [STOP]),
        (STOPPED, {"status": "SHUTOFF", "task": "powering-on"}, [STOP]),
        (STOPPED, {"task": "powering-off"}, []),
        (STOPPED, {"status": "SHUTOFF"}, []),
        (STOPPED, {"status": "ERROR"}, []),
        (STOPPED, {"status": "SUSPENDED"}, []),
        (STOPPED, {"status": "VERIFY_RESIZE"}, ["problem"]),
        (STOPPED, {"moving": True}, ["stop_server web-1"]),
        (STOPPED, {"status": "VERIFY_RESIZE"}, ["problem"]),
        (STOPPED, {"locked": True}, ["problem"]),
        (STOPPED.with_slots([Slot(1, protected=True)]), {}, [STOP]),
        (STOPPED.with_slots([Slot(1, standby=True)]), {}, []),
        (WAKING, {"status": "SHUTOFF"}, [START]),
        (WAKING, {"task": "powering-off"}, [START]),
        (WAKING, {"status": "SHUTOFF", "task": "powering-on"}, []),
        (WAKING.with_slots([Slot(1, asleep=True, standby=True)]), {"status": "SHUTOFF"}, []),
        (group(1), {"status": "SHUTOFF"}, []),
    ],
)
def test_who_is_stopped_and_started(wanted, server, plan):
    assert words(context(wanted, member(1, **server))) == plan


def test_a_rollout_that_gets_stuck_after_a_batch_is_foreseen_and_not_refused():
    wanted = group(3, NEW, rolling_update=RollingUpdate("1"), health_check=HealthCheck()).with_slots(
        [Slot(1, standby=True)]
    )

    plan = checked(context(wanted, [*member(1), *member(2, status="ERROR"), *member(3)]))

    assert {it.label.target for it in plan.writes} == {"web-2"}
    [(_track, problem)] = plan.problems
    assert "not ready: web-1 (it is on standby)." in problem.message


def test_a_call_for_one_batch_ends_before_the_rollout_gets_stuck():
    wanted = group(3, NEW, rolling_update=RollingUpdate("1"), health_check=HealthCheck()).with_slots(
        [Slot(1, standby=True)]
    )
    found = context(wanted, [*member(1), *member(2, status="ERROR"), *member(3)], Intent(roll=True, one_batch=True))

    assert not checked(found).problems


@pytest.mark.parametrize("seed", range(40))
def test_whatever_is_asked_nothing_is_written_for_a_member_on_standby(seed):
    rng = random.Random(seed)
    wanted = group(
        4,
        rng.choice([OLD, NEW]),
        desired_capacity=rng.randrange(6),
        power=rng.choice(list(Power)),
        rolling_update=RollingUpdate(str(rng.randrange(1, 5)), str(rng.randrange(2))),
    )
    aside = rng.randrange(1, 5)
    remaining = [it for it in members(4) if rng.random() < 0.8]

    found = context(wanted.with_slots([Slot(aside, standby=True)]), remaining)

    assert found.world.members[aside].stays
    writes = planned(found).writes
    assert aside not in {write.label.track for write in writes}
    assert not wanted.stopped or {write.action for write in writes} <= {"stop_server"}


def with_addresses(*addresses, **fields):
    listed = FixedIps("net", "net", addresses, ("subnet",) * len(addresses))
    return group(1, fixed_ips=(listed,), rolling_update=RollingUpdate("1"), **fields)


MOVED = [f"{it} web-1" for it in ("delete_server", "create_port", "attach_floating_ip", "create_server", "delete_port")]


@pytest.mark.parametrize(
    ("address", "answers", "plan"),
    [
        ("127.0.0.2", {}, []),
        ("127.0.0.9", {Holders: {}}, MOVED),
        ("127.0.0.9", {Holders: {"127.0.0.9": {"id": "other", "name": "vip"}}}, ["delete_server web-1", "problem"]),
        (
            "127.0.0.9",
            {Holders: {}, Network: {**NETWORK, "project_id": "theirs", "shared": True}},
            ["delete_server web-1", "problem"],
        ),
    ],
    ids=["it has it", "it is free", "it is taken", "only the network's owner may choose"],
)
def test_a_member_gets_its_fixed_address(address, answers, plan):
    assert words(context(with_addresses(address), member(1)), answers) == plan


@pytest.mark.parametrize("power", Power)
def test_a_size_beyond_the_list_is_refused(power):
    with pytest.raises(Refused, match="web-2 needs address number 2"):
        context(replace(with_addresses("127.0.0.2"), desired_capacity=2, power=power), member(1))
