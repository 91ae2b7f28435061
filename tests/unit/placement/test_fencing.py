# SPDX-License-Identifier: GPL-3.0-or-later
"""A forced-down host is evacuated only once it is silent."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.times import format_time
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.fencing import Fencing
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Terms
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain

from tests.unit.placement.layouts import layout_of, reasons, steps

START = 1_800_000_000


class Listener:
    """An observer of a host whose service changes at the given seconds, in the given fields beside its date."""

    def __init__(self, host, changes):
        self.host, self.changes, self.waited = host, changes, 0
        self.cloud = SimpleNamespace(sleep=self.sleep, compute=SimpleNamespace(now=lambda: START + self.waited))

    def sleep(self, seconds):
        self.waited += seconds

    def hosts(self):
        host = self.host
        for moment, fields in self.changes.items():
            if moment <= self.waited:
                host = replace(host, heartbeat=format_time(START + moment), **fields)
        return {host.name: host}


@pytest.mark.parametrize(
    ("changes", "waited", "evacuated"),
    [
        ({-3600: {}}, 0, True),
        ({-10: {}}, 20, True),
        ({0: {}, 4: {"enabled": False}}, 30, True),
        ({-1: {}, 9: {}}, 10, False),
        ({0: {}, 4: {"enabled": False}, 10: {}}, 10, False),
    ],
    ids=["long dead", "just fenced", "disabled meanwhile", "alive", "disabled and alive"],
)
def test_only_a_silent_host_is_evacuated(changes, waited, evacuated):
    dead = {"h1": {"up": False, "forced_down": True}}
    layout = layout_of({"h1": "a", "h2": ""}, hosts=dead, servers={"a": {"volume_backed": True}})
    listener = Listener(layout.hosts["h1"], changes)
    layout, fencing = replace(layout, hosts={**layout.hosts, **listener.hosts()}), Fencing(listener)
    moves = plan_drain(layout, ["h1"], Terms()).moves
    for _look in range(2):
        plan = plan_drain(fencing.inform(layout, moves) or layout, ["h1"], Terms())
        assert (steps(plan), listener.waited) == (["evacuate a h2"] * evacuated, waited)
        assert evacuated or "still reports to Nova" in reasons(plan)["a"]
