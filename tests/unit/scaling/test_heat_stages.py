# SPDX-License-Identifier: GPL-3.0-or-later
"""The order in which a Heat stack is emptied, and what each update sends."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.operations.heat import carrying, stages
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.operations.heat.model import Part, Stack
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.operations.heat.stages import Stage

DONE, FAILED = "UPDATE_COMPLETE", "UPDATE_FAILED"
NEW, EMPTIED = ("", "CREATE_COMPLETE"), (Stage.EMPTY, DONE)


def member(name, state):
    description, status = state
    parts = () if state == EMPTIED else (Part("server", "OS::Nova::Server", name, f"{name}'s server"),)
    return Part(name, "member.yaml", "group", name, nested=Stack(name, name, status, "", description, parts))


def root(a, b):
    group = Stack("group", "group", "CREATE_COMPLETE", parts=(member("a", a), member("b", b)))
    parts = (
        Part("group", "OS::Heat::AutoScalingGroup", "root", "group", ("grow", "entry"), group),
        Part("grow", "OS::Heat::ScalingPolicy", "root", "grow", ("busy",)),
        Part("busy", "OS::Aodh::GnocchiResourcesAlarm", "root", "busy"),
        Part("entry", "OS::Designate::RecordSet", "root", "entry"),
        Part("net", "OS::Neutron::Net", "root", "net"),
    )
    return Stack("root", "root", "CREATE_COMPLETE", parts=parts)


@pytest.mark.parametrize(
    ("a", "b", "due"),
    [
        (NEW, NEW, {"a": Stage.CHECK, "b": Stage.CHECK}),
        ((Stage.CHECK, DONE), (Stage.CHECK, FAILED), {"b": Stage.CHECK}),
        ((Stage.CHECK, DONE), (Stage.RETAIN, DONE), {"a": Stage.RETAIN, "b": Stage.EMPTY}),
        ((Stage.RETAIN, FAILED), EMPTIED, {"a": Stage.RETAIN}),
        ((Stage.EMPTY, FAILED), EMPTIED, {"a": Stage.EMPTY}),
        (("the group's own template again", DONE), EMPTIED, {"a": Stage.CHECK}),
        (EMPTIED, EMPTIED, {"root": Stage.CHECK}),
    ],
)
def test_a_stack_is_emptied_only_once_it_retains_and_its_parent_only_after_it(a, b, due):
    assert {stack.name: stage for stack, stage in stages.due(root(a, b))} == due


@pytest.mark.parametrize(
    ("version", "resources", "kind", "properties", "policy"),
    [
        ("heat_template_version", "resources", "type", "properties", "deletion_policy"),
        ("HeatTemplateFormatVersion", "Resources", "Type", "Properties", "DeletionPolicy"),
    ],
)
def test_what_is_kept_is_retained_and_takes_nothing_from_what_is_dropped(version, resources, kind, properties, policy):
    stack = root(EMPTIED, EMPTIED)
    template = {
        version: "x",
        resources: {it.name: {kind: it.type, properties: {"from": "group"}} for it in stack.parts},
    }
    assert [it.name for it in stages.dependents(stack)] == ["entry"]

    sent = stages.request(stack, Stage.RETAIN, template, {"entry": {"from": "10.0.0.1"}})

    assert sent["template"][resources] == {
        **{name: {kind: "OS::Heat::None"} for name in ("group", "grow", "busy")},
        "entry": {kind: "OS::Designate::RecordSet", properties: {"from": "10.0.0.1"}, policy: "Retain"},
        "net": {kind: "OS::Neutron::Net", properties: {"from": "group"}, policy: "Retain"},
    }


@pytest.mark.parametrize(
    ("types", "counts"),
    [([], True), (["OS::Nova::Server", "OS::Neutron::Port"], True), (["OS::Cinder::Volume"], False)],
)
def test_a_server_beside_a_group_is_adopted_or_else_listed_as_left(types, counts):
    inner = Stack("inner", "inner", DONE, parts=tuple(Part(it, it, "inner", it) for it in types))
    group = Part("group", "OS::Heat::ResourceGroup", "root", "inner", nested=inner)
    stack = Stack("root", "root", DONE, parts=(group, Part("db", "OS::Nova::Server", "root", "db")))
    assert carrying.has_group_of_servers(stack) == counts
    assert ("db (OS::Nova::Server" in "".join(carrying.left_behind(stack, None, {"db"}))) == counts


@pytest.mark.parametrize(
    ("batch", "in_service", "min_size", "unavailable"),
    [(1, 0, 1, None), (3, 0, 1, "3"), (3, 2, 2, None), (3, 2, 4, "2"), (3, 2, 9, "3")],
)
def test_no_more_members_go_down_than_heat_would_take(batch, in_service, min_size, unavailable):
    terms = carrying.rollout_terms({"max_batch_size": batch, "min_in_service": in_service}, min_size)
    assert terms.max_unavailable == unavailable
