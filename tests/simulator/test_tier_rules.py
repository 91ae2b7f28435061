# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 170: `remote_group` names another tier of the description."""

import itertools

import pytest

from .seam import Trouble
from .test_secrets import as_released, assert_sealed, begun
from .test_tiers import SSH, flags, records, steps, succeeded, tier
from .tiers import Service

BOTH = {("db", "web"), ("web", "db")}


def admits(*names):
    return {"security_group_rules": [SSH, *({**SSH, "port_range_min": 5432, "remote_group": it} for it in names)]}


def mutual():
    return Service(db=tier(**admits("web")), web=tier(**admits("db")))


def own_groups(service):
    project = service.project
    made = (it for it in project.security_groups.items() if it[0] in project.made_security_groups)
    return {key: name.removeprefix("flotilla-") for key, name in made}


def admitted(service):
    """Pairs of a tier and one that its rule names."""
    names, rules = own_groups(service), service.project.rules.values()
    return {(names[it["security_group_id"]], names[it["remote_group_id"]]) for it in rules if "remote_group_id" in it}


def assert_deployed(service):
    names = own_groups(service)
    carried = {
        (service.project.servers[port["device_id"]]["name"], names[key])
        for port in service.project.ports.values()
        for key in names.keys() & port["security_groups"]
    }
    assert (admitted(service), sorted(names.values())) == (BOTH, ["db", "web"])
    assert carried == {("db-1", "db"), ("web-1", "web")}
    written = len(service.wire.writes)
    assert (steps(succeeded(service.deploy())), service.wire.writes[written:]) == ({}, [])
    assert flags(service.survey(), "idle") == ["db", "web"]


def assert_gone(service):
    project = service.project
    assert (own_groups(service), project.rules, project.ports, records(service)) == ({}, {}, {}, [])


def test_two_tiers_name_each_other_and_the_rule_is_there_before_the_later_one_boots():
    service, at_boots = mutual(), []
    service.before_write = lambda write: write.name == "create_server" and at_boots.append(admitted(service))
    survey = succeeded(service.survey())

    assert steps(succeeded(service.deploy())) == steps(survey)

    assert at_boots == [{("db", "web")}, BOTH]
    assert_deployed(service)
    plan, results = steps(succeeded(service.survey(["web", "db"], state="absent"))), succeeded(service.teardown())
    assert_gone(service)
    assert [(it["retained"], it["warnings"]) for it in results.values()] == [([], [])] * 2
    assert plan <= steps(results) and plan["delete_security_group", "web"] == plan["delete_security_group", "db"] == 1


@pytest.mark.parametrize("names", [["web", "db"], ["db"]])
def test_a_tier_that_was_never_deployed_leaves_nothing(names):
    service = mutual()
    succeeded(service.deploy(["db"]))
    assert admitted(service) == {("db", "web")} and flags(service.survey(["db"]), "idle") == ["db"]
    assert steps(service.survey(names, state="absent"))["delete_security_group", "web"] == 1
    succeeded(service.teardown(names))
    assert_gone(service)


def test_a_tier_that_is_deleted_alone_and_deployed_again_is_admitted_again():
    service = mutual()
    succeeded(service.deploy())
    assert "while a rule of db names it" in " ".join(succeeded(service.teardown(["web"]))["web"]["summary"])
    succeeded(service.deploy(["web"]))
    assert_deployed(service)


def test_a_reserved_security_group_goes_with_the_rule():
    service = mutual()
    succeeded(service.deploy(["db"]))
    service.tiers["db"] |= admits()
    succeeded(service.deploy(["db"]))
    assert list(own_groups(service).values()) == ["db"] and "scaling_group/web" not in records(service)


def test_running_tiers_get_their_first_rules():
    service = Service(db=tier(), web=tier())
    succeeded(service.deploy())
    servers, service.tiers = set(service.project.servers), mutual().tiers
    assert steps(succeeded(service.survey())) == steps(succeeded(service.deploy()))
    assert set(service.project.servers) == servers
    assert_deployed(service)


def test_a_record_of_an_earlier_release_is_sealed_before_it_is_written():
    story, service = begun(), Service(db=tier(**admits("web")), web=tier())
    digests = as_released(story)
    service.project = story.project
    service.tiers["db"]["recipe"]["image"] = story.user.recipes[-1]["image"]
    service.troubled_by(None)
    assert "rotate the secrets" in " ".join(succeeded(service.deploy(["db"]))["db"]["warnings"])
    assert not story.take({"do": "group", **admits()}).code
    assert_sealed(story, digests)
    assert admitted(service) == {("db", "web")}


def test_a_named_tier_without_rules_is_refused_before_it_changes():
    service = Service(db=tier(**admits("web")), web=tier())
    survey = service.survey()
    assert flags(survey, "refused") == ["web"] and "Give 'web' a rule" in survey["web"]["msg"]

    succeeded(service.deploy(["db"]))
    written = len(service.wire.writes)
    assert survey["web"]["msg"] == f"{service.deploy(['web'])['web']['msg']} Nothing was changed."
    assert not service.wire.writes[written:]
    service.tiers["db"] |= admits()
    assert flags(service.survey(), "refused") == []
    succeeded(service.deploy())


def test_a_security_groups_name_wins_over_a_tiers():
    service = Service(db=tier(**admits("open")), open=tier())
    succeeded(service.survey())
    succeeded(service.deploy())
    assert list(own_groups(service).values()) == ["db"]


def test_nothing_is_reserved_for_a_tier_that_is_refused():
    service = Service(db=tier(**admits("web", "nobody")), web=tier(**admits()))
    assert "'nobody'" in service.deploy()["db"]["msg"] and not service.wire.writes


def troubled(kind, prepare, run):
    """The service after that trouble, at each of the run's writes."""
    for at in itertools.count(1):
        service = mutual()
        prepare(service)
        service.troubled_by(Trouble(kind, at))
        run(service)
        if not service.wire.troubled:
            return
        service.troubled_by(None)
        service.project.sleep(60)
        yield service


@pytest.mark.parametrize("kind", ["kill", "lose_reply", "lose_request"])
def test_a_deploy_converges_after_trouble_at_any_write(kind):
    for service in troubled(kind, lambda it: None, Service.deploy):
        succeeded(service.deploy())
        assert_deployed(service)


def test_a_teardown_leaves_nothing_of_a_deploy_that_was_killed_at_any_write():
    for service in troubled("kill", lambda it: None, Service.deploy):
        succeeded(service.teardown())
        assert_gone(service)


@pytest.mark.parametrize("names", [None, ["db"]])
def test_a_teardown_converges_after_a_kill_at_any_write(names):
    for service in troubled("kill", lambda it: it.deploy(names), lambda it: it.teardown(names)):
        survey = service.survey(names or ["web", "db"], state="absent")
        for name in (it for it in survey if not survey[it]["idle"]):  # as the playbook does
            succeeded(service.teardown([name]))
        assert_gone(service)
