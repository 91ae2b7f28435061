# SPDX-License-Identifier: GPL-3.0-or-later
"""Neutron with its external DNS driver, and a Designate whose `min_ttl` is 3."""

import pytest

from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    PUBLIC,
    addresses,
    assert_idle,
    delete_server,
    ids,
    kill_at,
    plain,
    refused,
    run_as_forecast,
    web,
)

pytestmark = [pytest.mark.separate, pytest.mark.traffic, pytest.mark.profile("neutron-dns", "min-ttl")]

SURGE = {"launch_spec": NEXT, "health_check": BY_STATUS, "rollout": {"max_surge": 1, "max_unavailable": 0}}


def change(project, kind, key, **fields):
    project.client().call("PUT", "neutron", f"/{kind}s/{key}", {kind: fields})


@pytest.fixture
def zone(project):
    """The `dns_domain` of the project's network."""
    made = project.zone()
    change(project, "network", project.network_id, dns_domain=made.name)
    yield made
    change(project, "network", project.network_id, dns_domain="")
    change(project, "subnet", project.subnet_id, dns_publish_fixed_ip=False)


def publish_fixed(project):
    change(project, "subnet", project.subnet_id, dns_publish_fixed_ip=True)


def fixed(project):
    return {it["name"]: [it["addresses"]["private"][0]["addr"]] for it in project.servers()}


def test_neutron_names_a_floating_ip_for_the_life_of_its_member(project, zone, wait_until):
    """Field report 159. Nova refuses a port whose name is not the server's in lower case."""
    wanted = {**web(1), "name": "Web"}
    run_as_forecast(project, "scaling_group", **wanted)
    named = {"web-1": [addresses(project)["Web-1"]]}
    assert zone.records() == named
    assert_idle(project, "scaling_group", **wanted)

    run_as_forecast(project, "scaling_group", name="Web", **SURGE)
    assert zone.records() == named
    delete_server(project, wait_until, "Web-1")
    project.run("scaling_group_heal", group="Web")
    assert (zone.records(), list(ids(project))) == (named, ["Web-1"])
    project.run("scaling_group", name="Web", state="absent")
    assert zone.records() == {}


def test_a_surge_hands_over_the_name_of_a_fixed_address(project, zone, wait_until):
    """Field report 159. The second surge is killed while no port has the name."""
    publish_fixed(project)
    project.run("scaling_group", **plain(1))
    before = fixed(project)
    run_as_forecast(project, "scaling_group", name="web", **SURGE)
    assert zone.records() == fixed(project) != before

    back = plain(1, rollout=SURGE["rollout"])
    kill_at(
        project, wait_until, {"match": "PUT .*/ports/", "body_match": "dns_name", "skip": 1}, "scaling_group", **back
    )
    assert zone.records() == {}
    project.run("scaling_group", **back)
    assert zone.records() == fixed(project)
    assert_idle(project, "scaling_group", **back)


def test_a_surge_keeps_a_ports_own_domain(project, zone):
    publish_fixed(project)
    other = project.zone()
    project.run("scaling_group", **plain(1))
    change(project, "port", project.ports()[0]["id"], dns_domain=other.name)
    project.run("scaling_group", name="web", **SURGE)
    assert (zone.records(), other.records()) == ({}, fixed(project))


def test_dns_in_the_zone_where_neutron_publishes_fixed_addresses_is_refused(project, zone):
    """Field report 159."""
    publish_fixed(project)
    assert "Neutron makes the records" in refused(project, "scaling_group", **web(1, dns={"zone": zone.name}))


def test_dns_in_the_networks_zone_works_for_floating_ips(project, zone):
    """Field report 159."""
    dns = {"zone": zone.name, "ttl": 3}
    project.run("scaling_group", **plain(1))
    assert "in the next" in refused(project, "scaling_group", **web(1, dns=dns))
    project.run("scaling_group", name="web", dns=dns)
    project.run("scaling_group", name="web", desired_capacity=2, floating_ip=PUBLIC)
    project.run("scaling_group", name="web", **SURGE)
    assert zone.records() == {name: [it] for name, it in addresses(project).items()}
    assert [(it["ttl"], it["description"][:8]) for it in zone.recordsets()] == [(3, "flotilla")] * 2
    assert_idle(project, "scaling_group", name="web", dns=dns)
    project.run("scaling_group", name="web", state="absent")
    assert zone.records() == {}


def test_a_ttl_below_designates_minimum_is_refused(project):
    """Field report 161. An admin may go below it, and a member can then still give the record another address."""
    zone = project.zone()
    low, least = ({"zone": zone.name, "ttl": it} for it in (2, 3))
    assert "`ttl: 3`" in refused(project, "scaling_group", **plain(1, dns=low))
    project.run("scaling_group", **plain(1, dns=least))
    assert "`ttl: 3`" in refused(project, "scaling_group", name="web", dns=low)

    project.run("scaling_group", name="web", dns=low, role="admin")
    project.run("scaling_group", name="web", **SURGE)
    assert [(it["ttl"], it["records"]) for it in zone.recordsets()] == [(2, fixed(project)["web-1"])]
