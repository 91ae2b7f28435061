# SPDX-License-Identifier: GPL-3.0-or-later
"""The guests follow the cloud and the faults."""

import socket

import pytest
import requests


def fixed_ip(server):
    return server["addresses"]["private"][0]["addr"]


def status_at(address):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(f"http://{address}:8080/health").status_code


@pytest.mark.more
def test_guests_follow_addresses_power_and_faults(project):
    building = [project.boot("one", wait=False), project.boot("two", image="cirros-next", volume_size=1, wait=False)]
    one, two = (project.settled(server["id"]) for server in building)
    ports = {port["device_id"]: port["id"] for port in project.ports()}
    public = project.api.find("neutron", "/networks", name="public")[0]["id"]
    floating = project.client().create("neutron", "/floatingips", floating_network_id=public, port_id=ports[one["id"]])
    address = floating["floating_ip_address"]

    def point_at(port):
        project.client().call("PUT", "neutron", f"/floatingips/{floating['id']}", {"floatingip": {"port_id": port}})

    assert project.guest(address) == project.guest(fixed_ip(one)) == {"name": "one", "id": one["id"]}
    point_at(ports[two["id"]])
    assert project.guest(address) == {"name": "two", "id": two["id"]}
    point_at(None)
    assert project.guest(address) is None

    project.faults(sick=one["id"])
    assert (status_at(fixed_ip(one)), status_at(fixed_ip(two))) == (503, 200)
    project.faults(sick_image="^cirros-next$")
    assert (status_at(fixed_ip(one)), status_at(fixed_ip(two))) == (200, 503)
    project.faults(dead="^one$")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((fixed_ip(one), 8080))

    project.faults()
    project.act(one["id"], "os-stop")
    assert project.guest(fixed_ip(one)) is None
    project.act(one["id"], "os-start")
    assert project.guest(fixed_ip(one))["name"] == "one"
