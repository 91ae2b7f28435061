# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking over from the real Heat, whose `abandon` is off. Promises 4 to 7."""

import base64
import json
from contextlib import suppress

import pytest

from tests.harness import wait_until
from tests.integration.adoption.fleets import everything, marked, nova_actions, wiring
from tests.integration.faults.test_kills import kill_after
from tests.integration.scaling.support import (
    SHORT_LEASE,
    addresses,
    assert_idle,
    ids,
    images,
    polling,
    refused,
    run_as_forecast,
)

pytestmark = [pytest.mark.soak, pytest.mark.heat]

ADOPT = "scaling_group_adopt"
USERDATA = "#cloud-config\npackages: [nginx]\n"
BARE = {"image": "cirros", "flavor": "m1.tiny"}
SERVER = {**BARE, "user_data_format": "RAW", "user_data": USERDATA}
"""Heat passes a cloud-config on to cloud-init only in that format."""
INLINE = {"type": "OS::Nova::Server", "properties": {**SERVER, "networks": [{"network": "private"}]}}


def hot(resources, **sections):
    return {"heat_template_version": "2021-04-16", "resources": resources, **sections}


def resource(kind, **properties):
    return {"type": kind, "properties": properties}


def ref(name):
    return {"get_resource": name}


FILES = {
    "cluster.yaml": hot(
        {
            role: resource("OS::Heat::ResourceGroup", count=count, resource_def={"type": "bare.yaml"})
            for role, count in (("masters", 1), ("workers", 2))
        }
    ),
    "bare.yaml": hot(
        {
            "port": resource("OS::Neutron::Port", network="private", security_groups=[]),
            "server": resource("OS::Nova::Server", **BARE, networks=[{"port": ref("port")}]),
        }
    ),
    "member.yaml": hot(
        {
            "nic": resource("nic.yaml", firewall={"get_param": "firewall"}),
            "server": resource("OS::Nova::Server", **SERVER, networks=[{"port": {"get_attr": ["nic", "port"]}}]),
            "data": resource("OS::Cinder::Volume", size=1),
            "plug": resource("OS::Cinder::VolumeAttachment", volume_id=ref("data"), instance_uuid=ref("server")),
        },
        parameters={"firewall": {"type": "string"}},
    ),
    "nic.yaml": hot(
        {
            "port": resource("OS::Neutron::Port", network="private", security_groups=[{"get_param": "firewall"}]),
            "address": resource("OS::Neutron::FloatingIP", floating_network="public", port_id=ref("port")),
        },
        parameters={"firewall": {"type": "string"}},
        outputs={"port": {"value": ref("port")}},
    ),
}
NESTED = hot(
    {
        "firewall": resource("OS::Neutron::SecurityGroup", rules=[{"protocol": "tcp"}]),
        "group": resource(
            "OS::Heat::AutoScalingGroup",
            min_size=1,
            max_size={"get_param": "most"},
            desired_capacity=1,
            rolling_updates={"max_batch_size": 2},
            resource=resource("member.yaml", firewall=ref("firewall")),
        ),
        "grow": resource(
            "OS::Heat::ScalingPolicy",
            auto_scaling_group_id=ref("group"),
            adjustment_type="change_in_capacity",
            scaling_adjustment=1,
        ),
    },
    parameters={"most": {"type": "number", "default": 4}},
    outputs={"size": {"value": {"get_attr": ["group", "current_size"]}}},
)


class Stack:
    def __init__(self, project):
        self.heat, self.path, self._project = project.conn.orchestration, None, project

    def allow_policies(self):
        """The sandbox's Heat has no domain of its own, so it makes a policy's user with the caller's rights."""
        self.heat = self._project.admin.orchestration
        if not self._project.api.find("keystone", "/roles", name="heat_stack_user"):
            self._project.api.create("keystone", "/roles", name="heat_stack_user")

    def create(self, template):
        files = {name: json.dumps(it).replace("private", self._project.network_id) for name, it in FILES.items()}
        made = self.heat.post("/stacks", json={"stack_name": "web", "template": template, "files": files})
        assert made.ok, made.text
        self.path = f"/stacks/web/{made.json()['stack']['id']}"
        assert self.settled()["stack_status"] == "CREATE_COMPLETE", self.settled()["stack_status_reason"]

    def all(self):
        stacks = self.heat.get("/stacks", params={"show_nested": True}).json()["stacks"]
        return [it for it in stacks if it.get("project") in (None, self._project.id)]

    def settled(self):
        wait_until(lambda: not any("IN_PROGRESS" in it["stack_status"] for it in self.all()), timeout=300)
        return self.heat.get(self.path).json()["stack"]

    def delete(self):
        self.heat.delete(self.path)
        wait_until(lambda: not self.all(), timeout=300)


@pytest.fixture
def stack(project):
    made = Stack(project)
    yield made
    project.faults()
    with suppress(AssertionError):
        if made.all():
            made.delete()


def test_a_group_that_has_grown_in_nested_templates_outlives_its_stack(project, stack):
    """Any update of the outer stack would take the group back to its `desired_capacity`."""
    stack.allow_policies()
    stack.create(NESTED)
    stack.heat.post(f"{stack.path}/resources/grow/signal").raise_for_status()
    wait_until(
        lambda: len(addresses(project)) == 2 and [it["status"] for it in project.volumes()] == ["in-use"] * 2,
        timeout=300,
    )
    stack.settled()
    own, wired, done, found = (
        list(addresses(project).values()),
        wiring(project),
        nova_actions(project),
        everything(project),
    )
    wait_until(lambda: all(map(project.guest, own)))

    forecast = project.module(ADOPT, group="web", stack="web", check=True)
    with polling(project, own, pause=0.2) as seen:
        outcome = project.playbook("adopt", {"adopt_stack": "web"}, role="admin")
        assert outcome.rc == 0, outcome
        assert_idle(project, ADOPT, group="web", stack="web")
        stack.delete()

    assert all(answer for address in own for when, answer in seen[address])
    assert (wiring(project), nova_actions(project), everything(project), marked(project)) == (wired, done, found, found)
    assert len(project.security_groups()) == 1
    result = outcome.stats["adopt"]
    assert sorted(map(str, result["plan"])) == sorted(map(str, forecast["plan"]))
    group = result["scaling_group"]
    assert (group["min_size"], group["max_size"], group["rolling_update"]["max_unavailable"]) == (1, 4, "2")
    assert [it.split()[0] for it in result["not_carried"]] == ["grow", "firewall"]
    assert [(it["outdated"], it["drift"]) for it in group["members"]] == [(False, [])] * 2
    assert_idle(project, ADOPT, group="web", stack="web")

    project.module("scaling_adjustment", group="web", adjustment=1)
    new = project.server("web-3")
    assert new["OS-EXT-SRV-ATTR:user_data"] == project.server(group["members"][0]["id"])["OS-EXT-SRV-ATTR:user_data"]
    assert (len(new["os-extended-volumes:volumes_attached"]), new["security_groups"][0]["name"]) == (
        1,
        project.security_groups()[0]["name"],
    )
    assert project.guest(addresses(project)["web-3"])["id"] == new["id"]


def test_heat_lets_go_with_the_last_of_two_groups(project, stack):
    """Field report 124: the recipe that is shown can be given back, and keeps the userdata."""
    groups = {
        "front": resource("OS::Heat::ResourceGroup", count=2, resource_def=INLINE),
        "back": resource("OS::Heat::AutoScalingGroup", min_size=1, max_size=2, resource=INLINE),
    }
    spare = resource("OS::Neutron::Port", network="private", name={"get_attr": ["front", "refs", 0]})
    stack.create(hot({**groups, "spare": spare}))
    wired, done = wiring(project), nova_actions(project)

    assert "It has: " in refused(project, ADOPT, group="front", stack="web")
    assert "no stack 'wed'" in refused(project, ADOPT, group="front", stack="wed")
    first = project.module(ADOPT, group="front", stack="web", stack_resource="front", protected=False)
    assert ("Adopt back too" in str(first["warnings"]), stack.settled()["stack_status"]) == (True, "CREATE_COMPLETE")
    last = run_as_forecast(project, ADOPT, group="back", stack="web", stack_resource="back")
    stack.delete()

    assert (last["scaling_group"]["max_size"], wiring(project), nova_actions(project)) == (2, wired, done)
    roll = {"name": "front", "health_check": {"type": "status"}, "rollout": {"max_unavailable": 2}}
    [group], before = project.module("scaling_group_info", name="front")["scaling_groups"], ids(project)
    project.module("scaling_group", **roll, launch_spec=group["launch_spec"])
    assert ids(project) == before
    spec = {**group["launch_spec"], "image": "cirros-next", "image_id": None}
    project.module("scaling_group", **roll, launch_spec=spec)
    assert base64.b64decode(project.server("front-1")["OS-EXT-SRV-ATTR:user_data"]).decode() == USERDATA
    assert (images(project)["front-1"], images(project)["front-2"], wiring(project)) == (
        "cirros-next",
        "cirros-next",
        wired,
    )


def test_a_server_with_heats_default_userdata_format_is_adopted_without_heats_tools(project, stack):
    script = "#!/bin/sh\necho hello\n"
    server = resource("OS::Nova::Server", **BARE, user_data=script, networks=[{"network": "private"}])
    stack.create(hot({"server": server}))
    [made] = project.servers()
    assert "cfn-userdata" in base64.b64decode(made["OS-EXT-SRV-ATTR:user_data"]).decode()

    result = project.module(ADOPT, group="web", stack="web")
    stack.delete()
    project.module("scaling_adjustment", group="web", adjustment=1)

    assert "format is not RAW" in str(result["not_carried"])
    assert ids(project)[made["name"]] == made["id"]
    assert base64.b64decode(project.server("web-2")["OS-EXT-SRV-ATTR:user_data"]).decode() == script


def test_a_stack_that_any_update_would_change_is_not_touched(project, stack):
    stack.create(hot({"server": INLINE}))
    before = ids(project)
    stack.heat.patch(f"{stack.path}/resources/server", json={"mark_unhealthy": True}).raise_for_status()

    result = project.fail(ADOPT, group="web", stack="web")

    assert "Do not delete web" in result["msg"]
    assert (ids(project), list(nova_actions(project).values())) == (before, [["create"]])
    stack.heat.patch(f"{stack.path}/resources/server", json={"mark_unhealthy": False}).raise_for_status()
    project.module(ADOPT, group="web", stack="web")
    stack.delete()
    assert (ids(project), project.servers()[0]["status"]) == (before, "ACTIVE")


@pytest.mark.parametrize("fault", ["kill", "lost"])
@pytest.mark.parametrize("number", range(1, 5))
def test_a_kill_or_a_lost_reply_at_each_update_of_a_stack(project, stack, wait_until, fault, number):
    stack.create(hot({"group": resource("OS::Heat::ResourceGroup", count=1, resource_def=INLINE)}))
    wired, done, task, rule = (
        wiring(project),
        nova_actions(project),
        {"group": "web", "stack": "web"},
        {"match": "PATCH .*/stacks/"},
    )

    if fault == "kill":
        assert kill_after(project, wait_until, rule, number, ADOPT, env=SHORT_LEASE, **task)
    else:
        project.faults(http=[{**rule, "skip": number - 1, "after": True, "status": 504}])
    with project.recording() as log:
        project.module(ADOPT, **task)

    assert bool(log.faulted) == (fault == "lost")
    assert_idle(project, ADOPT, **task)
    stack.delete()
    assert (wiring(project), nova_actions(project), marked(project)) == (wired, done, everything(project))


def test_each_group_in_a_group_is_adopted_by_itself_and_ports_without_security_groups_are_no_drift(project, stack):
    """Field report 144. Heat answers the first two updates as it does when its parser is used twice at once."""
    stack.create(hot({"cluster": resource("OS::Heat::ResourceGroup", count=1, resource_def={"type": "cluster.yaml"})}))
    wired, done = wiring(project), nova_actions(project)
    assert [it["security_groups"] for it in project.ports()] == [[]] * 3
    assert "It has: cluster/0/" in refused(project, ADOPT, group="all", stack="web")

    first = project.module(ADOPT, group="masters", stack="web", stack_resource="masters")
    assert "Adopt cluster/0/workers too" in str(first["warnings"])
    error = {"error": {"type": "StackValidationFailed", "message": "Bad expression Parse error: unexpected '.'"}}
    project.faults(http=[{"match": "PATCH .*/stacks/", "status": 400, "body": error, "times": 2}])
    with project.recording() as log:
        last = project.module(ADOPT, group="workers", stack="web", stack_resource="cluster/0/workers")
    stack.delete()

    seen = [[(it["outdated"], it["drift"]) for it in each["scaling_group"]["members"]] for each in (first, last)]
    assert (seen, len(log.faulted)) == ([[(False, [])], [(False, [])] * 2], 2)
    assert (wiring(project), nova_actions(project)) == (wired, done)
    assert [it["security_groups"] for it in project.ports()] == [[]] * 3
