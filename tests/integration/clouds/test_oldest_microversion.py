# SPDX-License-Identifier: GPL-3.0-or-later
"""A Nova whose API ends at microversion 2.64, the oldest that the collection takes."""

import pytest

from tests.integration.clouds.scenes import assert_empty, inventory, web
from tests.integration.harm.scenes import assert_refused, assert_serving, with_data
from tests.integration.moves.scenes import boot_group, hosts, marked, statuses
from tests.integration.scaling.support import HTTP, NEXT, PUBLIC, RULES, addresses, assert_idle

pytestmark = [pytest.mark.separate, pytest.mark.exclusive]


@pytest.fixture
def capped(sandbox):
    sandbox.faults(compute_microversion="2.64")
    with sandbox.recording() as log:
        yield
    assert [it for it in log.requests if it.status == 406] == []


def test_a_group_s_life(project, capped, wait_until):
    assert project.run("cloud_check")["services"]["compute"]["version"] == "2.64"
    options = {"floating_ip": PUBLIC, "placement": {"policy": "anti-affinity"}, "security_group_rules": RULES}
    project.run("scaling_group", **web(3, with_data(), health_check=HTTP, **options))
    assert_idle(project, "scaling_group", **web(3, with_data()))
    project.run("scaling_adjustment", group="web", adjustment=-1)
    own = addresses(project)
    assert inventory(project).stats["hosts"] == sorted(own) and len(own) == 2

    project.run("scaling_group", **web(2, with_data(NEXT), rolling_update={"max_unavailable": 1}))
    larger = {**with_data(NEXT), "flavor": "m1.small"}
    assert project.run("scaling_group", **web(2, larger, rolling_update={"method": "auto"}))["resized"] == sorted(own)
    project.api.call("POST", "nova", f"/servers/{project.server('web-1')['id']}/action", {"forceDelete": None})
    wait_until(lambda: len(project.servers()) == 1)
    project.run("scaling_group_heal", group="web")

    assert_serving(project, own)
    assert {it["flavor"]["original_name"] for it in project.servers()} == {"m1.small"}
    assert len(set(hosts(project).values())) == 2
    project.run("scaling_group", name="web", state="absent", purge=True)
    assert_empty(project)


def test_a_drain(project, capped):
    boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    boot_group(project, "db", "affinity", ["compute1", "compute1"])
    project.act(project.boot("idle", "compute1", network=False)["id"], "os-stop")
    before = statuses(project)

    project.run("host_drain", hosts=["compute1"], allow_downtime=True, role="admin")

    after = hosts(project)
    assert "compute1" not in after.values() and after["db-1"] == after["db-2"] and after["web-1"] != after["web-2"]
    assert (statuses(project), marked(project)) == (before, [])


def test_an_older_nova_is_refused(sandbox, project):
    sandbox.faults(compute_microversion="2.60")
    assert_refused(project, "scaling_group", "2.64", "2.60", **web(1))
    assert "2.64" in project.run("cloud_check")["features"]["scaling"]["reason"]
