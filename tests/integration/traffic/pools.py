# SPDX-License-Identifier: GPL-3.0-or-later
"""Shorthands for the tests of pools."""

from tests.integration.scaling.support import plain

POOL = {"pool": "web", "port": 8080, "drain_seconds": 0}


def behind(size, **options):
    return plain(size, load_balancers=[POOL], **options)


def served(balancer):
    return [it["name"] for it in balancer.members() if it["admin_state_up"]]


def pool_writes(log):
    return [it.method for it in log.writes if it.service == "octavia"]


def assert_serves(project, balancer, besides=()):
    """The pool has each server once, by its fixed address, and nothing else."""
    names = {server["id"]: server["name"] for server in project.servers()}
    wanted = sorted((names[it["device_id"]], it["fixed_ips"][0]["ip_address"]) for it in project.ports())
    members = [it for it in balancer.members() if it["id"] not in besides]
    assert [(it["name"], it["address"]) for it in members] == wanted
    assert all(it["admin_state_up"] and it["provisioning_status"] == "ACTIVE" for it in members)
    assert all("flotilla:web" in it["tags"] for it in members)
