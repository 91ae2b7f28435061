# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of identity, standby and power read from the cloud."""

import base64
import ipaddress


def free_addresses(cidr, count=3):
    """From the top of a range, where Neutron is as likely to find them free as anywhere."""
    return [str(ipaddress.ip_network(cidr)[-2 - number]) for number in range(count)]


def cidr_of(project, subnet_id):
    return project.api.call("GET", "neutron", f"/subnets/{subnet_id}")["subnet"]["cidr"]


def ports_of(project, name):
    server_id = project.server(name)["id"]
    return [port for port in project.ports() if port["device_id"] == server_id]


def fixed(project):
    """Member name to the fixed addresses of its server."""
    ports = project.ports()
    return {
        server["name"]: [ip["ip_address"] for it in ports if it["device_id"] == server["id"] for ip in it["fixed_ips"]]
        for server in project.servers()
    }


def pairs(port):
    """Without the MAC address where it is the port's own."""
    return {
        it["ip_address"] if it["mac_address"] == port["mac_address"] else (it["ip_address"], it["mac_address"])
        for it in port["allowed_address_pairs"]
    }


def userdata(server):
    return base64.b64decode(server["OS-EXT-SRV-ATTR:user_data"]).decode()


def statuses(project):
    return {server["name"]: server["status"] for server in project.servers()}
