# SPDX-License-Identifier: GPL-3.0-or-later
"""Guests that serve only some time after they are ACTIVE, as real ones do."""

import socket

import pytest

from tests.integration.scaling.support import NEXT, images, plain
from tests.sandbox.settings import GUEST_PORT, SSH_PORT


@pytest.mark.traffic
@pytest.mark.more
def test_a_default_rollout_loses_no_request(project, wait_until):
    balancer = project.balancer()
    options = plain(2, health_check={"type": "http", "port": GUEST_PORT}, rolling_update={})
    options["load_balancers"] = [{"pool": "web", "port": GUEST_PORT, "drain_seconds": 1}]
    project.faults(ready_seconds=5)
    project.module("scaling_group", **options)

    with balancer.load() as load:
        project.module("scaling_group", **options | {"launch_spec": NEXT})
        wait_until(lambda: len(load.answered) == 4)

    assert (load.lost, set(images(project).values())) == ([], {"cirros-next"})


@pytest.mark.soak
def test_a_guest_refuses_both_ports_for_a_while_after_a_boot_a_start_and_a_resize(project, wait_until):
    project.faults(ready_seconds=10)
    server = project.boot("slow")["id"]
    address = project.ports()[0]["fixed_ips"][0]["ip_address"]
    small = next(it["id"] for it in project.api.find("nova", "/flavors") if it["name"] == "m1.small")

    def listening():
        return [accepts(address, it) for it in (GUEST_PORT, SSH_PORT)]

    for actions in ({}, {"os-stop": None, "os-start": None}, {"resize": {"flavorRef": small}}):
        for action, arguments in actions.items():
            project.act(server, action, arguments)
        assert listening() == [False, False]
        wait_until(lambda: all(listening()))


def accepts(address, port):
    with socket.socket() as connection:
        return connection.connect_ex((address, port)) == 0
