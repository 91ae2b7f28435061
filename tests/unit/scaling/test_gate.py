# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 9: what keeps a running server from being taken down."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.demand import Quotas
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.loop import (
    FRESH_FOR,
    Ask,
    Look,
    Loop,
    Work,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Intent
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import (
    BootFailure,
    Cause,
    Replacement,
    Slot,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.kinds import Kinds
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.phases import Builder
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import Problem
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Disk, Nic, Recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources import questions
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server.checks import (
    Bootable,
    HasKeyPair,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server.kind import Servers
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server_group.model import Placement
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.model import Volume
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.volume.questions import (
    CanKeepVolumes,
)

from tests.unit.scaling.scenes import (
    ALL_IS_WELL,
    FLAVOR,
    IMAGE,
    NETWORK,
    NEW,
    OLD,
    checked,
    context,
    group,
    mark,
    member,
    members,
    port,
    words,
)

OTHER = replace(NEW, nics=(Nic("other"),))
DATA = replace(NEW, data_volumes=(Disk("data", 1, retain=True),))
REQUEST = Replacement("server1.0", Cause.REQUEST, "")


def rolling(spec=NEW, size=1, **fields):
    return group(
        size,
        spec,
        rolling_update=RollingUpdate("1"),
        health_check=HealthCheck(),
        former_recipes=(Recipe(OLD, 0),),
        **fields,
    )


def data(**fields):
    return Volume("volume", mark("data", 1, key="data", retain=True), size=1, **fields)


OBSTACLES = {
    "image .* is gone": (rolling(), [], {Bootable: (None, FLAVOR)}),
    "is deactivated": (rolling(), [], {Bootable: ({"status": "deactivated"}, FLAVOR)}),
    "does not fit": (rolling(), [], {Bootable: ({**IMAGE, "virtual_size": 2**31}, FLAVOR)}),
    "flavor .* is gone": (rolling(), [], {Bootable: (IMAGE, None)}),
    "has no disk": (rolling(), [], {Bootable: (IMAGE, {"disk": 0})}),
    "no key pair": (rolling(replace(NEW, key_name="key")), [], {HasKeyPair: False}),
    "network other is gone": (rolling(OTHER), [], {questions.Network: None}),
    "may not make ports": (rolling(OTHER), [], {questions.Network: {**NETWORK, "project_id": "theirs"}}),
    "no router": (rolling(OTHER), [], {questions.Routes: {}}),
    "no IPv4": (rolling(OTHER), [], {questions.Routes: {}, questions.Subnets: [{"id": "subnet", "ip_version": 6}]}),
    "port security": (rolling(), [port(1, device_id="server1.0", port_security=False)], {}),
    "no longer exists": (rolling(placement=Placement("affinity", server_group_id="gone")), [], {}),
    "attached to server theirs": (rolling(DATA), [data(status="in-use", server_ids=("theirs",))], {}),
    "as error": (rolling(DATA), [data(status="error")], {}),
    "cannot follow": (rolling(DATA, availability_zones=("az2",)), [data(status="available", zone="az1")], {}),
    "no enabled host": (rolling(availability_zones=("az1",)), [], {questions.Zones: {"az1": False}}),
    "cores": (rolling(replace(NEW, vcpus=2)), [], {Quotas: {"cores": (1, 1)}}),
    "nothing can be made again": (rolling(), [], {Quotas: {"instances": (1, 2)}}),
    "requires its roles": (rolling(hooks_required=True), [], {}),
    "would be deleted with it": (
        rolling(DATA),
        [*member(1, attachments={data().id: True}), data()],
        {CanKeepVolumes: False},
    ),
}


@pytest.mark.parametrize("on_request", [False, True], ids=["rollout", "request"])
@pytest.mark.parametrize("message", OBSTACLES)
def test_an_obstacle_refuses_the_run_before_any_write(message, on_request):
    wanted, changed, answers = OBSTACLES[message]
    if on_request:
        wanted = replace(wanted, slots=(Slot(1, replacement=REQUEST),))
    with pytest.raises(Refused, match=message):
        checked(context(wanted, [*member(1, vcpus=1), *changed], Intent(roll=not on_request)), answers)


def test_a_doubt_does_not_keep_a_slot_empty():
    assert words(context(group(1, floating_ip=None), []), {Bootable: (IMAGE, {"disk": 0})})[-1] == "create_server web-1"


def test_a_healing_that_cannot_work_holds_nothing_else_up():
    sick = Slot(1, replacement=replace(REQUEST, cause=Cause.HEAL))
    wanted = replace(group(2, DATA), slots=(sick, Slot(2)))
    resources = [*member(1, spec=DATA), data(status="error")]
    found = context(wanted, resources, Intent(released=frozenset({"server1.0"})))

    assert {write.label.target for write in checked(found).writes} == {"web-2"}
    assert [it.message.split(".")[0] for it in found.memory.problems] == ["web-1 was not replaced"]


def test_a_new_kind_is_gated_with_no_word_to_the_engine():
    class Licences(Builder):
        def check(self, context, site):
            yield Problem("No licence is left.")

    found = context(rolling(floating_ip=None), member(1)[:1])
    found = replace(found, world=replace(found.world, kinds=Kinds(Licences(), Servers())))
    with pytest.raises(Refused, match="No licence"):
        checked(found)


@pytest.mark.parametrize(("age", "order"), [(FRESH_FOR, Work), (FRESH_FOR + 1, Look)])
def test_a_server_is_taken_down_only_on_a_fresh_look(age, order):
    loop = Loop(context(replace(rolling(OLD), slots=(Slot(1, replacement=REQUEST),)), member(1)), wait=True, looked=0)
    while isinstance(given := loop.step(now=age), Ask):
        loop.answered({it: ALL_IS_WELL[type(it)] for it in given.questions}, took=0)
    assert isinstance(given, order)


@pytest.mark.parametrize(
    ("refusal", "first"),
    [
        (BootFailure("why"), "create_port create_server delete_server delete_port delete_server create_server"),
        (BootFailure("why", rehearsed=True), "delete_server create_server"),
        (BootFailure("why", final=True), "problem"),
    ],
)
def test_after_a_put_back(refusal, first):
    steps = words(context(rolling(size=2, refusal=refusal), members(2)))
    assert [it.split()[0] for it in steps if not it.endswith("web-2")] == first.split()


BOTH = {"hold_added": True, "hold_removals": True}


@pytest.mark.parametrize(
    ("given", "replaces", "removes"),
    [
        ({**BOTH, "roles": frozenset({"added", "removing"})}, True, True),
        ({"skip_hooks": True}, True, True),
        ({"hold_removals": True, "roles": frozenset({"removing"})}, False, True),
        ({"hold_added": True, "roles": frozenset({"added"})}, False, False),
        (BOTH, False, False),
        ({}, False, False),
    ],
)
def test_one_hook_does_not_stand_in_for_another(given, replaces, removes):
    had = {"hooks_required": True, "had_hooks": ("added", "added roles", "removing", "removing roles")}

    def allowed(wanted):
        try:
            return bool(checked(context(wanted, member(1), Intent(roll=True, **given))).writes)
        except Refused:
            return False

    assert (allowed(rolling(**had)), allowed(group(1, desired_capacity=0, **had))) == (replaces, removes)
