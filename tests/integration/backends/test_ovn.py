# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups behind a load balancer that acts as OVN's do. tests/simulator/test_ovn.py has more cases."""

import pytest

from tests.integration.scaling.support import HTTP, PUBLIC, SPEC, ids, refused
from tests.integration.traffic.pools import POOL, assert_serves, behind, pool_writes
from tests.integration.updates.scenes import add_security_group
from tests.sandbox.settings import PROVIDERS, SSH_PORT

pytestmark = [pytest.mark.traffic, pytest.mark.more]

BY_MONITOR = {"type": "load_balancer"}


def assert_all_answer(project, balancer, wait_until):
    servers = set(ids(project).values())
    with balancer.load() as load:
        wait_until(lambda: load.lost or set(load.answered) == servers)
    assert load.lost == []


def test_members_that_change_their_port_get_requests_there(project, wait_until):
    """Field report 155. The only other port on which a guest listens is that of SSH."""
    balancer = project.balancer(provider=PROVIDERS[1], monitor={"type": "TCP"})
    options = behind(2, health_check=BY_MONITOR)
    project.module("scaling_group", **options | {"load_balancers": [{**POOL, "port": SSH_PORT}]})

    project.module("scaling_group", **options)

    assert_serves(project, balancer)
    assert_all_answer(project, balancer, wait_until)


def test_a_member_is_put_back_as_a_new_entry_and_other_security_groups_need_a_probe(project, wait_until):
    """Field reports 156 and 157."""
    balancer = project.balancer(provider=PROVIDERS[1], monitor={"type": "TCP"})
    options = behind(2, health_check=BY_MONITOR)
    project.module("scaling_group", **options)
    entry = balancer.members()[0]
    balancer.write("PUT", f"/members/{entry['id']}", {"member": {"admin_state_up": False}})

    with project.recording() as log:
        project.module("scaling_group", **options)

    assert pool_writes(log) == ["DELETE", "POST"]
    assert_all_answer(project, balancer, wait_until)
    add_security_group(project, "closed")
    closing = {"launch_spec": {**SPEC, "security_groups": ["closed"]}, "rollout": {}}
    assert "pass security groups by" in refused(project, "scaling_group", name="web", **closing)


def test_members_with_floating_ips_answer_behind_a_vip_that_has_one(project, wait_until):
    """Field report 157. The reply to the first create is lost."""
    balancer = project.balancer(provider=PROVIDERS[1])
    vip = project.api.call("GET", "octavia", f"/loadbalancers/{balancer.id}")["loadbalancer"]["vip_port_id"]
    public = project.api.find("neutron", "/networks", name=PUBLIC["network"])[0]["id"]
    project.client().create("neutron", "/floatingips", floating_network_id=public, port_id=vip)
    project.faults(http=[{"match": "^POST .*/members$", "after": True, "drop": True}])

    project.module("scaling_group", **behind(2, floating_ip=PUBLIC, health_check=HTTP))

    assert_all_answer(project, balancer, wait_until)
