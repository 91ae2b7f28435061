# SPDX-License-Identifier: GPL-3.0-or-later
"""The verdicts on clouds that the sandbox cannot be."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._check.features import judge
from ansible_collections.flotilla.openstack.plugins.module_utils._check.findings import Findings, Found, Obstacle

VERSIONS = {"compute": "2.100", "image": "2.17", "block-storage": "3.70", "placement": "1.39"}
SERVICES = {
    kind: Found(kind, version=VERSIONS.get(kind, ""))
    for kind in (*VERSIONS, "network", "load-balancer", "dns", "orchestration")
}
WHOLE = Findings(frozenset({"admin"}), SERVICES)
MOVES = {"audit", "resize", "migrate", "drain"}
ALL = set(judge(WHOLE))


def having(kind, **fields):
    return {"services": {**SERVICES, kind: replace(SERVICES[kind], **fields)}}


@pytest.mark.parametrize(
    ("changes", "unusable", "limited"),
    [
        ({}, set(), set()),
        ({"roles": frozenset({"_member_"})}, set(), set()),
        ({"roles": frozenset({"reader"})}, ALL - {"inventory", "audit"}, set()),
        ({"roles": frozenset({"reader"}), "probed": True}, set(), set()),
        (having("image", version="2.6"), ALL - MOVES, set()),
        (having("compute", version="", error="too old"), ALL, set()),
        (having("compute", version="2.64"), set(), {"volumes", "drain"}),
        (having("load-balancer", version="2.10"), {"load_balancers"}, set()),
        (having("placement", version="1.17"), {"drain"}, set()),
        (having("placement", version="", listed=False), set(), {"drain"}),
        ({"extensions": frozenset({"router", "security-group"})}, ALL - MOVES, set()),
        ({"counts": {"external networks": 0, "zones": 0}}, {"floating_ips"}, {"dns"}),
        ({"quotas": {"images": (10, 8)}}, ALL - MOVES - {"inventory"}, set()),
        ({"quotas": {"images": (10, 7), "cores": (20, 20)}}, set(), {"scaling"}),
        ({"probed": True, "probe_failure": Obstacle("a clock", "")}, ALL - MOVES - {"inventory"}, set()),
    ],
)
def test_verdicts(changes, unusable, limited):
    verdicts = judge(replace(WHOLE, **changes))
    assert {name for name, it in verdicts.items() if it.obstacle} == unusable
    assert {name for name, it in verdicts.items() if it.limits} == limited
