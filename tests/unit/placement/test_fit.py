# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a flavor and an image ask of a host, and the plans and messages that follow from it."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement import demands
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.causes import causes
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import (
    Blocked,
    Method,
    Misfit,
    PlacedServer,
    Terms,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.evacuation import one_by_one

from tests.unit.placement.layouts import layout_of, reasons, steps

PLAIN = "DISK_GB:1,MEMORY_MB:512,VCPU:2"
TIED = {"g": ("affinity", "a b")}
DEAD = {"up": False, "forced_down": True}
ALL = Terms(allow_downtime=True, allow_data_loss=True)


@pytest.mark.parametrize(
    ("specs", "image", "query"),
    [
        ({"hw:numa_nodes": "1", "resources:VGPU": "0"}, {}, {"resources": PLAIN}),
        (
            {"trait:A": "required", "trait:B": "forbidden"},
            {"trait:C": "required"},
            {"resources": PLAIN, "required": "!B,A,C"},
        ),
        (
            {"resources_gpu:VGPU": "1", "trait_gpu:CUSTOM_BIG": "required", "group_policy": "isolate"},
            {},
            {"resources": PLAIN, "resources_gpu": "VGPU:1", "required_gpu": "CUSTOM_BIG", "group_policy": "isolate"},
        ),
        (
            {"resources1:VCPU": "2"},
            {},
            {"resources": "DISK_GB:1,MEMORY_MB:512", "resources1": "VCPU:2", "group_policy": "none"},
        ),
        ({}, {"hw_tpm_version": "2.0"}, {"resources": PLAIN, "required": "COMPUTE_SECURITY_TPM_2_0"}),
        ({"hw:pmem": "4GB, 4GB"}, {}, {"resources": f"CUSTOM_PMEM_NAMESPACE_4GB:2,{PLAIN}"}),
    ],
)
def test_the_question_to_placement(specs, image, query):
    assert demands.demand((2, 0, 512, 1), tuple(specs.items()), image).query() == query


@pytest.mark.parametrize(
    ("specs", "image", "methods"),
    [
        ({}, {"hw_tpm_version": "2.0"}, "evacuate live shelve"),
        ({"hw:tpm_version": "2.0", "hw:tpm_secret_security": "host"}, {}, "evacuate shelve"),
        ({"hw:mem_encryption": "True"}, {}, "live"),
        ({"hw:mem_encryption": "false"}, {}, ""),
        ({"accel:device_profile": "fpga"}, {}, "cold live resize"),
    ],
)
def test_what_nova_never_does(specs, image, methods):
    assert sorted(dict(demands.barred(tuple(specs.items()), image))) == methods.split()


@pytest.mark.parametrize(
    ("metadata", "refused"),
    [
        ([{"ssd": "true, nvme"}], False),
        ([], True),
        ([{"ssd": "true"}, {"filter_tenant_id": "other"}], True),
        ([{"ssd": "true", "filter_tenant_id": "other", "filter_tenant_id2": "mine"}], False),
        ([{"ssd": "true", "trait:CUSTOM_A": "required"}], False),
        ([{"ssd": "true", "trait:CUSTOM_B": "required"}], True),
    ],
)
def test_aggregates(metadata, refused):
    specs = (("aggregate_instance_extra_specs:ssd", "true"),)
    assert bool(demands.aggregate_objection(specs, {"CUSTOM_A"}, "mine", metadata)) == refused


def test_a_group_goes_only_where_every_member_fits():
    lacking = Misfit("it needs the trait X, which is missing on", "add it")
    hosts = {"h1": "a b", "h2": "", "h3": "c"}
    assert steps(plan_drain(layout_of(hosts, TIED, servers={"b": {"unfit": {"h2": lacking}}}), ["h1"], ALL)) == [
        "shelve a+b h3"
    ]
    nowhere = layout_of(hosts, TIED, servers={"b": {"unfit": {"h2": lacking, "h3": lacking}}})
    plan = plan_drain(nowhere, ["h1"], ALL)
    assert "trait X, which is missing on h2, h3" in reasons(plan)["a"]
    assert not plan.moves and not any(entry.crowded for entry in plan.blocked)


def test_a_server_that_cannot_migrate_live_goes_cold_with_consent():
    layout = layout_of({"h1": "a", "h2": ""}, servers={"a": {"barred": ((Method.LIVE, "a vTPM"),)}})
    assert "it has a vTPM, which rules out live migration" in reasons(plan_drain(layout, ["h1"], Terms()))["a"]
    assert steps(plan_drain(layout, ["h1"], ALL)) == ["cold a h2"]


@pytest.mark.parametrize(
    ("residents", "sent"),
    [
        ({"h1": "a b", "h2": ""}, [("b", True), ("a", False)]),
        ({"h1": "a", "h2": "b"}, [("a", False)]),
        ({"h1": "a", "h2": "", "": "b"}, [("a", True)]),
    ],
)
def test_only_the_first_of_a_group_is_forced_off_a_dead_host(residents, sent):
    layout = layout_of(residents, TIED, hosts={"h1": DEAD}, servers={"a": {"status": "SHUTOFF"}})
    moves = one_by_one(layout, plan_drain(layout, ["h1"], ALL).moves)
    assert [(move.servers[0].name, move.forced) for move in moves] == sent
    assert {(move.method, move.destination) for move in moves} == {(Method.EVACUATE, "h2")}


def test_a_message_gives_each_cause_once_with_the_owners():
    def blocked(name, project, reason, **fields):
        return Blocked(replace(PlacedServer(name, name, "h1", project), **fields), reason)

    entries = [
        blocked("a", "mine", "no room"),
        blocked("b", "mine", "it is locked", locked=True),
        blocked("c", "theirs", "no room"),
        blocked("d", "theirs", "no room"),
    ]
    assert causes(entries, "mine", str.upper) == [
        "a; c, d (project THEIRS): no room.",
        "b (project MINE): it is locked.",
    ]
    many = causes([blocked(str(number), "mine", f"cause {number}") for number in range(12)], "mine", str)
    assert many[-1] == "`blocked` lists 2 more."
