# SPDX-License-Identifier: GPL-3.0-or-later
"""service_tiers: a tier's turn, and the survey of all tiers."""

from collections import Counter

import pytest

from . import hands
from .metrics import VERIFY
from .project import PORT
from .seam import Trouble
from .tiers import Service

RECIPE = {"image": "good-1", "flavor": "m1.tiny", "network": "private"}
CHECK = {"type": "http", "port": PORT, "grace_period": 10}
ROLLING = {"health_check": CHECK, "rolling_update": {"max_unavailable": 1}}
SSH = {"protocol": "tcp", "port_range_min": 22}


def tier(recipe=(), **options):
    return {"initial_capacity": 1, "recipe": None if recipe is None else {**RECIPE, **dict(recipe)}, **options}


def succeeded(results):
    assert [it["msg"] for it in results.values() if "code" in it] == []
    return results


def steps(results):
    return Counter((it["action"], it["target"]) for result in results.values() for it in result["plan"])


def flags(survey, flag):
    return [name for name, it in survey.items() if it[flag]]


def records(service):
    return sorted(it["name"].removeprefix("flotilla/").rpartition("/")[0] for it in service.project.records.values())


def test_the_survey_of_an_empty_project_is_what_then_happens():
    service = Service(
        db=tier({"userdata": "#!/bin/sh\n"}, security_group_rules=[SSH]),
        web=tier({"security_groups": ["db"]}, security_group_rules=[{**SSH, "remote_group": "db"}]),
        batch=tier({"security_groups": ["flotilla-web"]}),
        spare=tier(None, launch_config="db"),
        twin=tier({"userdata": "#!/bin/sh\n"}, launch_config="db"),
    )
    survey = succeeded(service.survey())
    assert (service.logins, flags(survey, "idle"), flags(survey, "refused")) == (1, [], [])
    assert survey["db"]["summary"][0].startswith("publish db version 1")
    assert survey["spare"]["scaling_group"]["launch_config"] == "db"

    assert steps(succeeded(service.deploy())) == steps(survey)
    assert flags(service.survey(), "idle") == list(service.tiers)
    written = len(service.wire.writes)
    assert (steps(service.deploy()), service.wire.writes[written:]) == ({}, [])


def test_two_recipes_under_one_name_are_refused():
    survey = Service(a=tier(), b=tier({"image": "good-2"}, launch_config="a")).survey()
    assert flags(survey, "refused") == ["b"] and "The tier 'a' publishes another recipe" in survey["b"]["msg"]


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (tier({"image": "none"}), "No image"),
        (tier({"flavor": "none"}), "No flavor"),
        (tier({"network": "none"}), "No network"),
        (tier(load_balancers=[{"pool": "none", "port": 80}]), "pool"),
        (tier(min_size=2), "min_size"),
        (tier(None, launch_config="none"), "no launch configuration"),
        (tier(security_group_rules=[{**SSH, "remote_group": "nobody"}]), "No security group"),
        (tier(timeout=0), "timeout"),
    ],
)
def test_bad_input_is_refused_and_publishes_nothing(bad, said):
    service = Service(db=tier(), web=bad)
    survey, turn = service.survey(), service.deploy(["web"])["web"]
    assert (flags(survey, "refused"), survey["web"]["plan"]) == (["web"], [])
    assert turn["msg"].startswith("Tier 'web': ") and said in turn["msg"]
    assert survey["web"]["msg"] == f"{turn['msg']} Nothing was changed."
    assert service.wire.writes == []


def test_a_version_that_the_group_would_refuse_is_not_published():
    service = Service(db=tier(), web=tier(initial_capacity=2, rolling_update={}))
    succeeded(service.deploy())
    service.tiers["web"]["recipe"]["image"], written = "good-2", len(service.wire.writes)
    assert flags(service.survey(), "refused") == ["web"]
    assert "has no health check" in service.deploy()["web"]["msg"]
    assert service.wire.writes[written:] == []


def test_a_missing_prometheus_is_refused_also_beside_what_an_earlier_tier_may_mend():
    judged = {"health_check": CHECK, "rolling_update": {"max_surge": 1, "steps": [1], "verify": VERIFY}}
    service = Service(db=tier(desired_capacity=2), web=tier(initial_capacity=2, **judged))
    succeeded(service.deploy())
    service.project.instance_quota, service.tiers["db"]["desired_capacity"] = 4, 1
    service.tiers["web"]["recipe"]["image"] = "good-2"

    survey = service.survey()

    assert flags(survey, "refused") == ["web"]
    assert "has no `prometheus`" in survey["web"]["msg"] and "quota" in survey["web"]["msg"]


def test_what_an_earlier_tier_may_mend_is_not_refused():
    service = Service(db=tier(), web=tier(initial_capacity=3, **ROLLING), api=tier(initial_capacity=2, **ROLLING))
    service.tiers["api"]["rolling_update"] = {"max_unavailable": 1, "rollback": True}
    succeeded(service.deploy())
    service.tiers["api"]["recipe"]["image"] = "sick-1"
    assert "went back to version 1" in service.deploy()["api"]["msg"]
    service.tiers["web"]["recipe"]["image"] = "good-2"
    server = next(it for it in service.project.servers.values() if it["name"] == "web-1")
    for action in ("sicken", "lock"):
        hands.to_server(service.project, action, server)
    service.project.sleep(60)

    survey = service.survey()

    assert (survey["web"]["code"], survey["api"]["code"]) == ("blocked", "rolled_back")
    assert (flags(survey, "refused"), flags(survey, "idle")) == ([], ["db"])


def test_tiers_that_fit_only_one_at_a_time_are_refused_unless_an_earlier_one_makes_room():
    service = Service(db=tier(desired_capacity=2), web=tier(desired_capacity=2))
    service.project.instance_quota = 3
    survey = service.survey()
    assert (flags(survey, "refused"), survey["web"]["code"]) == (["web"], "quota")

    succeeded(service.deploy(["db"]))
    assert flags(service.survey(), "refused") == ["web"]
    service.tiers["db"]["desired_capacity"] = 1
    assert flags(service.survey(), "refused") == []
    succeeded(service.deploy())


def test_a_pin_holds_in_the_plan_as_in_the_run():
    service = Service(web=tier(launch_config_version=1, **ROLLING))
    succeeded(service.deploy())
    service.tiers["web"] = tier({"image": "good-2"}, **ROLLING)
    assert steps(service.survey()) == steps(service.deploy()) == {("publish_version", "web"): 1}
    assert ("create_server", "web-1") in steps(service.survey(launch_config_version="latest"))


def test_a_later_call_of_a_run_publishes_nothing():
    service = Service(web=tier())
    succeeded(service.deploy())
    service.tiers["web"]["recipe"]["image"] = "none"
    assert steps(succeeded(service.deploy(lifecycle={"continues": True}))) == {}


def test_a_tier_with_a_hook_due_or_a_killed_run_is_not_idle():
    service = Service(db=tier(lifecycle={"hold_added": True}), web=tier())
    assert succeeded(service.deploy())["db"]["pending"]["added"]
    assert flags(service.survey(), "idle") == ["web"]
    service.troubled_by(Trouble("kill", 1))
    service.deploy(["web"], max_size=5)
    service.troubled_by(None)
    survey = service.survey(["web"], max_size=5)
    assert (survey["web"]["plan"], survey["web"]["idle"]) == ([], False)


def test_a_teardown_keeps_what_todays_recipe_retains_and_withdraws_what_nobody_uses():
    volume = {"name": "data", "size": 1, "retain": False}
    service = Service(db=tier({"data_volumes": [volume]}), web=tier(), api=tier(launch_config="web"))
    succeeded(service.deploy())
    volume["retain"], service.tiers["db"]["recipe"]["image"] = True, "gone"
    survey = succeeded(service.survey(["api", "web", "db"], state="absent"))

    first = succeeded(service.teardown(["api"]))
    assert "launch_config/web" in records(service)
    assert steps(first) + steps(succeeded(service.teardown())) == steps(survey)

    assert (len(service.project.volumes), records(service)) == (1, ["scaling_group/db"])
    assert flags(service.survey(state="absent"), "idle") == list(service.tiers)


def test_the_launch_configuration_stays_until_the_removal_hooks_have_run():
    service = Service(web=tier(lifecycle={"hold_removals": True}))
    succeeded(service.deploy())
    (member,) = service.teardown()["web"]["pending"]["removing"]
    assert "launch_config/web" in records(service)
    succeeded(service.teardown(lifecycle={"hold_removals": True, "released": [member["handle"]], "continues": True}))
    assert records(service) == []
