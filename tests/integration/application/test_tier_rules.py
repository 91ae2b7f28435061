# SPDX-License-Identifier: GPL-3.0-or-later
"""service_tiers on the real Neutron. tests/simulator/test_tier_rules.py has trouble at each write."""

import json
from collections import Counter

import pytest

from tests.integration.scaling.support import SHORT_LEASE, SPEC, actions, counts, kill_at

pytestmark = pytest.mark.more

NAMES = ["db", "web"]


def rules(name):
    return [{"protocol": "tcp", "port_range_min": 8080, "remote_group": it} for it in NAMES if it != name]


def tier(name, **options):
    group = {"name": name, "launch_config": name, "initial_capacity": 1, "security_group_rules": rules(name), **options}
    return {"group": group, "launch_config": {"name": name, **SPEC, "userdata": "#!/bin/sh\n"}}


def turn(name, **options):
    return {"tiers": [tier(name, **options)], "described": NAMES, "act": name}


def admitted(project):
    groups = project.security_groups()
    names = {it["id"]: it["name"].removeprefix("flotilla-") for it in groups}
    found = (rule for it in groups for rule in it["security_group_rules"] if rule["remote_group_id"])
    return {(names[it["security_group_id"]], names[it["remote_group_id"]]) for it in found}


def test_two_tiers_name_each_other(project):
    """Field report 170."""
    empty, tiers = counts(project), [tier(name) for name in NAMES]
    with project.recording() as log:
        survey = project.run("service_tiers", tiers=tiers)["tiers"]
    assert log.writes == []

    assert actions(project.run("service_tiers", **turn("db"))) == actions(survey["db"])
    assert (admitted(project), len(project.servers())) == ({("db", "web")}, 1)
    assert actions(project.run("service_tiers", **turn("web"))) == actions(survey["web"])
    assert admitted(project) == {("db", "web"), ("web", "db")}
    own = {it["name"]: it["id"] for it in project.security_groups()}
    (port,) = (it for it in project.ports() if it["device_id"] == project.server("web-1")["id"])
    assert sorted(own) == ["flotilla-db", "flotilla-web"] and own["flotilla-web"] in port["security_groups"]

    with project.recording() as log:
        survey = project.run("service_tiers", tiers=tiers)["tiers"]
    assert ([it["idle"] for it in survey.values()], log.writes) == ([True, True], [])
    assert set(Counter((it.service, it.call, it.query) for it in log.requests).values()) == {1}

    for name in NAMES[::-1]:
        assert project.run("service_tiers", **turn(name, state="absent"))["retained"] == []
    assert counts(project) == {**empty, "records": 1}
    assert [it["flotilla_kind"] for it in project.records()] == ["key"]


@pytest.mark.soak
@pytest.mark.parametrize("finished", [False, True])
def test_a_later_tier_that_is_never_deployed_leaves_nothing(project, wait_until, finished):
    """Field report 170."""
    kill_at(project, wait_until, {"match": "^POST .*/security-groups$"}, "service_tiers", **turn("db"))
    assert [it["name"] for it in project.security_groups()] == ["flotilla-web"]
    if finished:
        project.run("service_tiers", env=SHORT_LEASE, **turn("db"))
        assert (admitted(project), len(project.security_groups())) == ({("db", "web")}, 2)

    project.run("service_tiers", **turn("db", state="absent"))

    assert (project.security_groups(), [it["flotilla_kind"] for it in project.records()]) == ([], ["key"])


@pytest.mark.soak
def test_the_playbooks_take_tiers_that_name_each_other(project):
    """Field report 170."""
    described = {
        name: {"launch_config": SPEC, "initial_capacity": 1, "security_group_rules": rules(name)} for name in NAMES
    }
    plan = project.playbook("deploy", {"scaled_services": described}, check=True)
    assert (plan.rc, counts(project)) == (0, {}), plan

    for changes in (True, False):
        outcome = project.playbook("deploy", {"scaled_services": described})
        assert (outcome.rc, outcome.stats["scaled_service"]["changed"]) == (0, changes), outcome
        assert outcome.output.count(f"In project '{project.name}'") == changes
        assert admitted(project) == {("db", "web"), ("web", "db")}

    outcome = project.playbook("teardown", {"scaled_services": described})
    assert (outcome.rc, counts(project), "retained" in outcome.output) == (0, {}, False), outcome


@pytest.mark.soak
def test_each_tier_is_held_against_the_inventorys_project(project, new_project):
    other = new_project(router=False)
    places = [{"cloud": "sandbox", "project": project.name, "project_id": project.id, "region": "RegionOne"}]
    env = {"FLOTILLA_INVENTORY": json.dumps({"places": places, "compare": ["project_id", "region"]})}
    tiers = [tier("db", security_group_rules=[]), tier("web", security_group_rules=[], auth=other.auth())]

    survey = project.run("service_tiers", tiers=tiers, env=env)["tiers"]
    failure = project.fail("service_tiers", tiers=tiers, act="web", env=env)

    assert (survey["db"]["project"], survey["db"]["refused"], survey["web"]["refused"]) == (project.name, False, True)
    assert failure["msg"] == survey["web"]["msg"] and "Tier 'web': The inventory is of" in failure["msg"]
    assert counts(other) == {}
