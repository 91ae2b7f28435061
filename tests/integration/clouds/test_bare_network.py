# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 77: a Neutron without routers or security groups."""

import pytest

from tests.integration.clouds.scenes import assert_empty, inventory, web
from tests.integration.harm.scenes import assert_refused
from tests.integration.scaling.support import HTTP, NEXT, PUBLIC, SPEC, ids

pytestmark = [pytest.mark.separate, pytest.mark.profile("bare-network")]


def test_only_the_options_that_need_them_are_refused(new_project):
    project = new_project(router=False)
    features = project.run("cloud_check")["features"]
    assert [features[it]["usable"] for it in ("scaling", "floating_ips", "security_groups")] == [True, False, False]
    for option, extension, group in (
        ("floating_ip", "router", web(1, floating_ip=PUBLIC)),
        ("security_group_rules", "security-group", web(1, security_group_rules=[{"protocol": "icmp"}])),
        ("security_groups", "security-group", web(1, {**SPEC, "security_groups": ["default"]})),
        (
            "allowed_address_pairs",
            "allowed-address-pairs",
            web(1, {**SPEC, "network": None, "nics": [{"net-name": "private", "allowed_address_pairs": ["10.0.0.9"]}]}),
        ),
    ):
        assert_refused(project, "scaling_group", f"`{option}`", f"`{extension}`", code="invalid_input", **group)

    project.run("scaling_group", **web(2, health_check=HTTP))
    before = ids(project)
    assert not project.run("scaling_group", **web(2))["changed"]
    assert inventory(project).stats["hosts"] == ["web-1", "web-2"]
    project.run("scaling_group", **web(2, NEXT, rolling_update={"max_surge": 1}))
    assert ids(project).keys() == before.keys() and not set(ids(project).values()) & set(before.values())
    project.run("scaling_group", name="web", state="absent")
    assert_empty(project)
