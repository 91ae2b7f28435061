# SPDX-License-Identifier: GPL-3.0-or-later
"""A group's whole life, as stages to inject faults into, and what the cloud must hold after each."""

from dataclasses import dataclass

from tests.integration.scaling.support import HTTP, NEXT, RULES, SPEC, addresses, counts, ids, web

DATA = {"data_volumes": [{"name": "data", "size": 1, "retain": False}]}
ROOT = {"boot_from_volume": True, "volume_size": 1}


@dataclass(frozen=True)
class Stage:
    name: str
    options: dict
    members: int
    volumes: int
    version: int
    keeps_first_server: bool = False


FIRST = web(1, launch_spec={**SPEC, **DATA}, security_group_rules=RULES, placement={"policy": "anti-affinity"})
STAGES = [
    Stage("create", {**FIRST, "health_check": HTTP}, 1, 1, 1),
    Stage("grow", {"desired_capacity": 2}, 2, 2, 1, keeps_first_server=True),
    Stage("shrink", {"desired_capacity": 1}, 1, 1, 1, keeps_first_server=True),
    Stage("rollout", {"launch_spec": {**NEXT, **DATA}, "rolling_update": {"max_unavailable": 1}}, 1, 1, 2),
    Stage("surge", {"launch_spec": {**SPEC, **ROOT}, "rolling_update": {"max_surge": 1}}, 1, 2, 3),
    Stage("teardown", {"state": "absent"}, 0, 0, 0),
]


def live(project, run):
    """`run(stage, options)` takes the group through one stage. Exactly the wanted resources must be left."""
    first_address = first_server = None
    for stage in STAGES:
        run(stage, {"name": "web", **stage.options})

        project.faults()
        each = dict.fromkeys(("servers", "ports", "floating_ips"), stage.members)
        wanted = {**each, "volumes": stage.volumes, "security_groups": 1, "server_groups": 1, "records": 1}
        assert counts(project) == (wanted if stage.members else {}), stage.name
        if not stage.members:
            continue
        servers, own = ids(project), addresses(project)
        assert {name: project.guest(address)["id"] for name, address in own.items()} == servers, stage.name
        assert all(f"version={stage.version}" in it["metadata"]["flotilla"] for it in project.servers()), stage.name
        assert own["web-1"] == (first_address := first_address or own["web-1"]), stage.name
        assert (servers["web-1"] == first_server) == stage.keeps_first_server, stage.name
        first_server = servers["web-1"]
