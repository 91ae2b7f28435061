# SPDX-License-Identifier: GPL-3.0-or-later
"""Lost replies, errors, dropped connections, expired tokens and hangs."""

from collections import Counter

import pytest

from tests.integration.faults.life import DATA, live
from tests.integration.faults.sampling import sample
from tests.integration.moves.scenes import boot_group, hosts, marked, migrations, statuses
from tests.integration.scaling.support import SPEC, counts, plain, web

COLLECTIONS = [
    "servers",
    "os-server-groups",
    "ports",
    "floatingips",
    "security-groups",
    "security-group-rules",
    "volumes",
]
WRITES = [{"match": f"^{verb} .*/{name}"} for verb in ("POST", "PUT", "DELETE") for name in [*COLLECTIONS, "images"]]
WRITES.append({"match": "POST /v2/images", "body_match": '"flotilla_kind": ?"scaling_group"'})
READS = [{"match": f"^GET .*/{name}"} for name in [*COLLECTIONS, "images", "limits", "flavors", "networks"]]
ACTIONS = ["os-migrateLive", "migrate", "confirmResize", "shelve", "unshelve", "os-stop", "resize"]
MOVE_WRITES = [{"match": "^POST .*/action", "body_match": f'"{action}"'} for action in ACTIONS]
MOVE_WRITES += [{"match": call} for call in ("^PUT .*/os-services", "^POST .*/metadata", "^DELETE .*/metadata")]
MOVE_READS = [
    {"match": f"^GET .*{name}"}
    for name in (
        "os-instance-actions",
        "servers/detail",
        "servers/",
        "os-server-groups",
        "os-services",
        "os-migrations",
    )
] + [{"match": f"^GET .*{name}"} for name in ("os-hypervisors", "os-aggregates", "allocation_candidates")]

LOST = {"504 after the work": {"status": 504, "after": True}}
OTHERS = {
    "dropped after the work": {"drop": True, "after": True},
    "dropped": {"drop": True},
    "token expired": {"status": 401},
    **{str(status): {"status": status} for status in (429, 500, 502, 503, 504)},
}
FAULTS = {**LOST, **dict(sample(OTHERS.items(), 0))}


@pytest.mark.more
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_one_run_rides_out_a_fault_on_every_kind_of_request(project, record_property, fault):
    """Field report 20. In each stage, the first request of each kind meets the fault."""
    kinds = WRITES if fault.get("after") else READS + WRITES

    def run(stage, options):
        project.faults(http=[{**kind, **fault} for kind in kinds])
        assert project.module("scaling_group", **options)["changed"]

    with project.recording() as log:
        live(project, run)
    record_property("faults", len(log.faulted))
    hit = {(it.method, name) for it in log.faulted for name in COLLECTIONS if f"/{name}" in it.path}
    assert {name for method, name in hit if method == "POST"} == set(COLLECTIONS)


@pytest.mark.exclusive
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.soak
def test_moves_ride_out_a_fault_on_every_kind_of_request(sandbox, new_project, record_property, fault):
    project, host = new_project(router=False), "compute6"
    project.act(boot_group(project, "pair", "affinity", [host] * 2)[1]["id"], "os-stop")
    boot_group(project, "web", "anti-affinity", [host])
    project.act(project.boot("stopped", host, network=False)["id"], "os-stop")
    project.faults(http=[{**kind, **fault} for kind in MOVE_WRITES + MOVE_READS * (not fault.get("after"))])

    with project.recording() as log:
        project.module("host_drain", role="admin", host=host, allow_downtime=True)
        assert host not in hosts(project).values()
        project.module("server_resize", role="admin", server="web-1", flavor="m1.small")

    record_property("faults", len(log.faulted))
    # Each rule fires once, but an expired token also fails the requests of moves that run beside it.
    writes = sum(it.method != "GET" for it in log.faulted)
    assert writes >= len(MOVE_WRITES) if fault.get("status") == 401 else writes == len(MOVE_WRITES)
    assert statuses(project) == {"pair-1": "ACTIVE", "pair-2": "SHUTOFF", "web-1": "ACTIVE", "stopped": "SHUTOFF"}
    assert hosts(project)["pair-1"] == hosts(project)["pair-2"]
    assert project.server("web-1")["flavor"]["original_name"] == "m1.small"
    assert (marked(project), project.images(), len(migrations(project))) == ([], [], 3)
    assert sandbox.services()[host]["status"] == "disabled"


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_publishing_and_repairing_ride_out_a_fault(project, wait_until, record_property, fault):
    rules = [{"match": "POST /v2/images", "body_match": '"flotilla_kind": ?"launch_config"'}]
    rules += [{"match": "^PUT .*/tags"}, {"match": "^(POST|PUT) .*/metadata"}, {"match": "^POST .*/os-interface"}]
    project.faults(http=[{**rule, **fault} for rule in rules])
    group = {"name": "web", "launch_config": "app", "desired_capacity": 1}

    with project.recording() as log:
        assert project.module("launch_config", name="app", **SPEC)["launch_config"]["version"] == 1
        project.module("scaling_group", **group)
        before, [port] = project.server("web-1"), project.ports()
        for part in ("tags", "metadata/flotilla"):
            project.api.delete("nova", f"/servers/{before['id']}/{part}")
            project.module("scaling_group", **group)
        project.api.delete("nova", f"/servers/{before['id']}/os-interface/{port['id']}")
        wait_until(lambda: not project.ports()[0]["device_id"])
        project.module("scaling_group_member", group="web", members=["web-1"])

    record_property("faults", len(log.faulted))
    assert len(log.faulted) == len(rules)
    after = project.server("web-1")
    assert all(after[key] == before[key] for key in ("id", "tags", "metadata"))
    assert [(it["id"], it["device_id"]) for it in project.ports()] == [(port["id"], before["id"])]
    assert counts(project) == {"servers": 1, "ports": 1, "records": 2}


@pytest.mark.more
def test_retries_are_bounded_and_honour_retry_after(project):
    project.faults(http=[{"match": "GET /v2/images", "status": 503, "times": -1}])
    with project.recording() as log:
        assert "Tried 5 times" in project.fail("scaling_group", **plain(1))["msg"]
    # The record and the image are looked up side by side.
    assert (sorted(Counter(str(it.query) for it in log.faulted).values()), log.writes) == ([5, 5], [])

    project.faults(
        http=[
            {"match": "POST /v2.0/ports", "status": 429, "retry_after": 3},
            {"match": "POST /v2.1/servers", "status": 500, "times": -1},
        ]
    )
    with project.recording() as log:
        assert "web-1: could not create server" in project.fail("scaling_group", **plain(1))["msg"]
    first, second = (it.time for it in log.writes if it.call == "POST /v2.0/ports")
    assert second - first >= 3
    assert sum(it.call == "POST /v2.1/servers" for it in log.writes) == 5
    assert counts(project) == {"records": 1}


@pytest.mark.more
def test_a_request_that_hangs_is_given_up_on(project):
    project.faults(
        http=[
            {"match": "POST /v2.1/servers$", "after": True, "hang": 600},
            {"match": "GET /v2.0/floatingips", "hang": 600},
        ]
    )
    with project.recording() as log:
        project.module("scaling_group", **plain(1), api_timeout=8)
    assert len(log.faulted) == 2
    assert counts(project) == {"servers": 1, "ports": 1, "records": 1}


@pytest.mark.more
@pytest.mark.exclusive
def test_login_and_discovery_are_retried(sandbox, new_project):
    project = new_project(router=False)
    documents = [
        {"match": "^GET (/|/v[0-9.]+/?)$", "service": name} for name in ("keystone", "nova", "glance", "neutron")
    ]
    sandbox.faults(http=[{**rule, "status": 503} for rule in [*documents, {"match": "POST /v3/auth/tokens"}]])
    with project.recording() as log:
        project.module("scaling_group", **plain(0))
    assert len(log.faulted) >= 4
    assert counts(project) == {"records": 1}


@pytest.mark.more
def test_discovery_gets_as_many_tries_as_any_request(project):
    project.faults(http=[{"match": "^GET /v3$", "service": "cinder", "status": 503, "times": 4}])
    with project.recording() as log:
        project.module("scaling_group", **plain(1, launch_spec={**SPEC, **DATA}))
    assert (len(log.faulted), counts(project)["volumes"]) == (4, 1)


@pytest.mark.more
def test_an_address_that_may_not_be_released_is_reported(project):
    """Field report 22."""
    project.module("scaling_group", **web(1))
    [address] = project.floating_ips()
    project.faults(http=[{"match": "DELETE /v2.0/floatingips", "status": 403, "times": -1}])

    result = project.fail("scaling_group", name="web", state="absent")

    assert address["floating_ip_address"] in result["msg"] and result["removed"] == ["web-1"]
    assert counts(project) == {"floating_ips": 1, "records": 1}
    project.faults()
    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {}
