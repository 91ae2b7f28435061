# SPDX-License-Identifier: GPL-3.0-or-later
"""Octavia and Designate in the sandbox, on which the tests of pools and DNS rest."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.purge import empty
from tests.sandbox.client import ApiError
from tests.sandbox.settings import PROVIDERS, REGION

pytestmark = [pytest.mark.traffic, pytest.mark.more]


def status_of(call, *arguments):
    try:
        call(*arguments)
    except ApiError as error:
        return error.status
    return 200


def test_a_missing_drain_loses_requests(project, wait_until):
    servers = [project.boot(name) for name in ("a", "b")]
    balancer = project.balancer(monitor=True)
    for server in servers:
        balancer.add_member(server["addresses"]["private"][0]["addr"], name=server["name"])
    project.faults(request_seconds=1)
    with balancer.load() as load:
        wait_until(lambda: len(load.answered) == 2)
    assert not load.lost
    with balancer.load() as load:
        wait_until(lambda: load.sent)
        project.faults(request_seconds=1, dead="^a$")
        wait_until(lambda: [it["operating_status"] for it in balancer.members()] == ["ERROR", "ONLINE"])
    assert load.lost


def test_locks_errors_and_quotas(project):
    balancer = project.balancer(provider=PROVIDERS[1])

    def add(number):
        body = {"member": {"address": f"127.9.0.{number}", "protocol_port": 80, "name": "doomed"}}
        return status_of(project.client().call, "POST", "octavia", f"/pools/{balancer.pool_id}/members", body)

    project.faults(apply_seconds=600)
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(add, range(1, 5))) == [200, 409, 409, 409]
    project.faults(fail_member="doomed", fail_balancer="web")
    balancer.settled()
    assert (balancer.status(), balancer.members()[0]["provisioning_status"], add(5)) == ("ERROR", "ERROR", 409)
    balancer.set_status("ACTIVE")
    project.quota(pool_members=1)
    assert add(5) == 403


def test_faults_the_log_and_the_purge(project, sandbox):
    member, zone = project.client(), project.zone()
    project.balancer()
    zone.add("www", "127.9.0.1")
    public = member.find("neutron", "/networks", name="public")[0]
    address = member.create("neutron", "/floatingips", floating_network_id=public["id"])
    reverse = {"ptrdname": f"www.{zone.name}", "description": ""}
    member.call("PATCH", "designate", f"/reverse/floatingips/{REGION}:{address['id']}", reverse)
    member.delete("neutron", f"/floatingips/{address['id']}")
    assert zone.records() == {"www": ["127.9.0.1"]}
    assert project.ptrs() == {address["floating_ip_address"]: f"www.{zone.name}"}

    project.faults(agent="sandbox", http=[{"service": kind, "status": 502} for kind in ("dns", "load-balancer")])
    assert (status_of(zone.records), status_of(member.find, "octavia", "/pools")) == (502, 502)

    empty(sandbox, project.id, [])
    assert (project.ptrs(), member.find("octavia", "/pools")) == ({}, [])
    assert all(it["action"] == "DELETE" for it in member.find("designate", "/zones"))
    assert not member.find("neutron", "/ports", device_owner="Octavia")
    project.quota(zone_recordsets=2)
    assert status_of(project.zone().add, "www", "127.9.0.1") == 413
    project.hide("designate")
    assert (project.conn.has_service("dns"), project.conn.has_service("load-balancer")) == (False, True)
