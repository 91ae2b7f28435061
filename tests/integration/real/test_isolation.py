# SPDX-License-Identifier: GPL-3.0-or-later
"""The hosts' libvirt has no login, so nothing may reach the sandbox, nor may it reach anything."""

import json
import subprocess

import pytest

pytestmark = [pytest.mark.real, pytest.mark.separate]


def test_the_sandbox_has_a_network_of_its_own_with_no_route_out():
    routes = json.loads(subprocess.check_output(["ip", "-json", "route"]))
    links = json.loads(subprocess.check_output(["ip", "-json", "link"]))

    assert {(it["dst"], it["dev"]) for it in routes} == {("10.0.0.0/8", "sandbox"), ("192.0.2.0/24", "sandbox")}
    assert {it["ifname"] for it in links if "UP" in it["flags"]} == {"lo", "sandbox"}
