# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 5: a kill or a lost reply at each write of an adoption, the first replacement and a detachment."""

import pytest

from tests.integration.adoption.fleets import (
    MEMBER,
    everything,
    give_address,
    give_volume,
    handovers,
    marked,
    port_of,
    wiring,
)
from tests.integration.faults.test_kills import KINDS, kill_after
from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    SHORT_LEASE,
    SPEC,
    actions,
    assert_idle,
    counts,
    ids,
    kill_at,
)

pytestmark = pytest.mark.soak

ADOPT = {"group": "web", "servers": ["old"], "protected": False}
DETACH = {"group": "web", "members": ["web-1"], "state": "detached"}
DATA = {"data_volumes": [{"name": "data", "size": 1}]}
IN_PLACE = {"health_check": BY_STATUS, "rolling_update": {"max_unavailable": 1}}
POINTS = [("resource", number) for number in range(1, 8)] + [("record", number) for number in range(1, 4)]


@pytest.fixture
def old(project):
    server = project.boot("old")
    give_address(project, server)
    give_volume(project, server, "old-data")
    return server


@pytest.mark.parametrize("fault", ["kill", "lost"])
@pytest.mark.parametrize(("kind", "number"), POINTS)
def test_each_write(project, wait_until, record_property, old, fault, kind, number):
    wired, (volume,), rule, met = wiring(project), project.volumes(), KINDS[kind][0], []

    def run(module, **task):
        if fault == "kill":
            met.append(kill_after(project, wait_until, rule, number, module, env=SHORT_LEASE, **task))
        else:
            project.faults(http=[{**rule, "skip": number - 1, "after": True, "status": 504}])
        with project.recording() as log:
            project.module(module, **task)
        met.append(bool(log.faulted))
        project.faults()
        assert_idle(project, module, **task)
        (server,) = project.servers()
        assert (wiring(project), port_of(project, server)["id"]) == (wired, next(iter(wired)))
        assert server["os-extended-volumes:volumes_attached"] == [{"id": volume["id"], "delete_on_termination": False}]
        saved = {} if server["id"] == old["id"] else {"images": 1}
        assert counts(project) == {"servers": 1, "ports": 1, "floating_ips": 1, "volumes": 1, "records": 1, **saved}
        return server["id"]

    assert run("scaling_group_adopt", **ADOPT, launch_spec={**SPEC, **DATA}) == old["id"]
    assert (marked(project), handovers(project)) == (everything(project), {"adopted"})
    project.module("scaling_group", name="web", **IN_PLACE)
    new = run(MEMBER, group="web", members=[old["id"]], state="replaced")
    assert new != old["id"]
    assert run(MEMBER, **DETACH) == new
    assert (marked(project), handovers(project)) == (set(), set())
    record_property("kills" if fault == "kill" else "lost", sum(met))
    assert any(met)


@pytest.mark.parametrize("rule", [KINDS["record"][0], KINDS["resource"][0]], ids=["record", "resource"])
def test_deleting_the_group_after_a_killed_detachment_spares_the_server(project, wait_until, old, rule):
    project.module("scaling_group_adopt", **ADOPT)
    found = everything(project)
    kill_at(project, wait_until, rule, MEMBER, **DETACH)

    project.module("scaling_group", name="web", state="absent", purge=True)

    assert (everything(project), marked(project), project.records()) == (found, set(), [])


def test_a_port_that_was_set_aside_goes_back_if_its_server_stays(project, wait_until, old):
    spec = {**NEXT, **DATA}
    project.module("scaling_group_adopt", **ADOPT)
    kill_at(
        project, wait_until, {"match": "PUT /v2.0/ports/"}, "scaling_group", name="web", launch_spec=spec, **IN_PLACE
    )
    assert [it["device_id"] for it in project.ports()] == [""]

    project.module(MEMBER, group="web", members=["old"], protected=True)

    assert (ids(project), [it["device_id"] for it in project.ports()]) == ({"old": old["id"]}, [old["id"]])
    assert_idle(project, "scaling_group", name="web")


def test_a_deletion_that_nova_fails_is_one_step_and_the_address_goes_after_it(project, old):
    project.module("scaling_group_adopt", **ADOPT)
    task = {"name": "web", "state": "absent", "purge": True}
    forecast = project.module("scaling_group", check=True, **task)
    project.faults(agent="neutronclient", http=[{"match": "^DELETE /v2.0/ports/", "status": 409}])
    with project.recording() as log:
        result = project.module("scaling_group", **task)
    deletions = [it.path.rpartition("/")[2] for it in log.writes if it.method == "DELETE" and it.service != "glance"]
    assert deletions[:2] == [old["id"]] * 2
    assert actions(result) == actions(forecast)
    assert everything(project) == set()


def test_an_address_is_not_taken_for_anothers_if_its_port_goes_between_two_listings(project, wait_until, old):
    project.module("scaling_group_adopt", **ADOPT)
    project.faults(http=[{"match": "^GET /v2.0/ports$", "hang": 120}])
    with project.recording() as log:
        run = project.spawn("scaling_group", check=True, name="web", state="absent", purge=True)
        wait_until(lambda: any(it.path.endswith("/floatingips") for it in log.requests))
    project.client().call("DELETE", "nova", f"/servers/{old['id']}")
    wait_until(lambda: not project.ports())
    with project.recording() as log:
        project.faults()
        result = run.result()
    assert any("/floatingips/" in it.path for it in log.requests)
    assert ("delete_floating_ip", "web-1") in actions(result)
    assert "not released" not in str(result.get("warnings"))
