# SPDX-License-Identifier: GPL-3.0-or-later
"""Evaluations with given values. ecosystem/test_prometheus.py has those with the real Prometheus."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.harness.monitoring import free_port
from tests.integration.autoscale.scenes import AUTOSCALE, CPU, cpu, group, stored, warned
from tests.integration.ecosystem.test_examples import ANSIBLE_KEYS, mismatches
from tests.integration.harm.scenes import in_record
from tests.integration.scaling.support import (
    SHORT_LEASE,
    WRITE,
    assert_idle,
    counts,
    ids,
    kill_at,
    refused,
    run_as_forecast,
)
from tests.integration.scaling.test_member_roles import Site
from tests.unit.collection.support import documentation


def noted(project, **options):
    """An evaluation that writes only the record, and changes nothing. Returns since when the load is low."""
    with project.recording() as log:
        result = project.module(AUTOSCALE, **options)
    assert (result["changed"], {it.service for it in log.writes}) == (False, {"glance"})
    return result["scaling_group"]["load_low_since"]


def test_a_group_follows_its_load(project):
    """Promises 6, 7 and 10."""
    project.module("scaling_group", **group(1, warmup=600, scale_in_after=600))
    assert "within the tolerance" in assert_idle(project, AUTOSCALE, **cpu(64))["recommendation"]["reason"]

    grown = run_as_forecast(project, AUTOSCALE, **cpu("85\n"))
    assert list(ids(project)) == ["web-1", "web-2"]
    assert grown["recommendation"]["targets"] == [{"name": "cpu", "value": 85, "size": 2, "problem": None}]
    assert grown["summary"][-1] == "The size goes from 1 to 2: cpu is 85 against a target of 60, which calls for 2."
    assert "on their way" in assert_idle(project, AUTOSCALE, **cpu(85))["recommendation"]["reason"]

    assert noted(project, **cpu(20))
    assert "has to stay low" in assert_idle(project, AUTOSCALE, **cpu(10))["recommendation"]["reason"]
    assert noted(project, **cpu(60)) is None

    project.module("scaling_group", **group(1))
    assert "NaN" in warned(assert_idle(project, AUTOSCALE, **cpu("nan")))
    assert "Its targets are: cpu." in project.fail(AUTOSCALE, group="web", values={"CPU": 1})["msg"]
    assert project.module(AUTOSCALE, **cpu(20))["removed"] == ["web-2"]
    assert list(ids(project)) == ["web-1"]

    project.module("scaling_group", name="web", autoscale={"enabled": False})
    assert not in_record(project) & {"autoscale", "autoscale_trend"}
    assert "has no `autoscale`" in warned(assert_idle(project, AUTOSCALE, **cpu(200)))


@pytest.mark.more
def test_two_evaluators_at_once_scale_once(project, wait_until):
    """With no warm-up and no delay, so that nothing else holds the second one back."""
    project.module("scaling_group", **group(1, max_size=9))
    results = [it.result() for it in [project.spawn(AUTOSCALE, **cpu(180)) for _ in range(2)]]
    assert sorted((it["failed"], it["changed"]) for it in results) == [(False, False), (False, True)]
    assert len(ids(project)) == 3

    # This time the second begins when the first has stored its decision.
    project.faults(http=[{"match": "^DELETE .*/servers/", "hang": 6}])
    with project.recording() as log:
        first = project.spawn(AUTOSCALE, **cpu(30))
        wait_until(lambda: log.faulted)
        second = project.module(AUTOSCALE, **cpu(30))
    assert (first.result()["removed"], second["changed"]) == (["web-3"], False)
    assert len(ids(project)) == 2


@pytest.mark.more
def test_the_playbook_runs_the_roles_and_shows_no_secret(project):
    """Nothing listens on the port, so one target has no value."""
    site, port = Site(project), free_port()
    lost = {"name": "requests", "kind": "total", "target": 10, "query": "vector(1)"}
    project.module("scaling_group", **{**group(0, CPU, lost), "min_size": 0})
    prometheus = {"url": f"http://127.0.0.1:{port}/secret-path", "token": "secret-token"}
    options = {"autoscale_group": "web", "autoscale_prometheus": prometheus, "args": ["-vvv"]}

    grown = site.run("autoscale", **options, autoscale_values="cpu: 300", autoscale_require_values="true")
    (server,) = ids(project).values()
    assert (grown.rc, site.take_log()) == (2, {server: ["base", "restart"]}), grown
    assert grown.stats["autoscale"]["recommendation"]["reason"].startswith("The size goes from 0 to 1")
    assert "Prometheus cannot be reached: Connection refused" in grown.output
    everything = grown.output + json.dumps(grown.tasks) + stored(project)
    assert [it for it in ("secret-path", "secret-token", f":{port}") if it in everything] == []

    shrunk = site.run("autoscale", **options, autoscale_values={"cpu": 0, "requests": 0})
    assert (shrunk.rc, site.take_log(), project.servers()) == (0, {server: ["base", "leave"]}, []), shrunk


@pytest.mark.soak
def test_schedules_and_what_shows_them(project):
    zone = "Pacific/Auckland"
    opened = datetime.now(ZoneInfo(zone)) - timedelta(hours=2)
    window = {"from": f"{opened:%H:%M}", "to": f"{opened + timedelta(hours=5):%H:%M}", "time_zone": zone}
    busy = {"name": "busy", "days": f"{opened:%A}", "min_size": 2, **window}
    later = {**busy, "name": "later", "days": f"{opened + timedelta(days=2):%a}", "min_size": 9}
    made = project.module("scaling_group", **group(1, schedules=[busy, later]))
    assert "stops at its `max_size` (4)" in warned(made)
    assert_idle(project, "scaling_group", name="web", autoscale=made["scaling_group"]["autoscale"])

    result = run_as_forecast(project, AUTOSCALE, group="web")
    assert (len(ids(project)), result["recommendation"]["schedules"]) == (2, ["busy"])
    returned = {key: it for key, it in result.items() if key not in ANSIBLE_KEYS}
    assert list(mismatches(returned, documentation()[AUTOSCALE]["return"], AUTOSCALE)) == []
    assert_idle(project, AUTOSCALE, **cpu(1))

    status = project.playbook("status").output
    assert "autoscaled by cpu (target 60) and schedule busy" in status
    assert "schedule 'busy' wants at least 2" in status
    (project.folder / "web.flotilla.yml").write_text("plugin: flotilla.openstack.members\n")
    (project.folder / "show.yml").write_text(
        "- {hosts: web-1, gather_facts: false, tasks: [debug: {var: flotilla_group.autoscale.schedules.0.from}]}"
    )
    shown = project.playbook(project.folder / "show.yml", args=["-i", project.folder / "web.flotilla.yml"])
    assert window["from"] in shown.output

    quiet = {**window, "name": "quiet", "max_size": 1}
    project.module("scaling_group", **group(1, schedules=[quiet], scale_in_after=600))
    assert project.module(AUTOSCALE, **cpu(600))["removed"] == ["web-2"]
    assert list(ids(project)) == ["web-1"]


@pytest.mark.more
def test_a_schedule_with_dates_counts_only_between_them(project):
    def between(name, size, *days):
        start, end = (f"{datetime.now(ZoneInfo('UTC')) + timedelta(days=it):%Y-%m-%d %H:%M}" for it in days)
        return {"name": name, "min_size": size, "from": start, "to": end}

    schedules = [between("over", 3, -3, -1), between("sale", 2, -1, 1), between("coming", 4, 1, 3)]
    made = project.module("scaling_group", **group(1, schedules=schedules))
    assert_idle(project, "scaling_group", name="web", autoscale=made["scaling_group"]["autoscale"])

    result = run_as_forecast(project, AUTOSCALE, group="web")

    assert (len(ids(project)), result["recommendation"]["schedules"]) == (2, ["sale"])


@pytest.mark.soak
def test_the_group_shrinks_once_the_load_has_stayed_low(project, wait_until):
    project.module("scaling_group", **group(2, scale_in_after=5))
    assert noted(project, **cpu(20))
    assert len(ids(project)) == 2
    wait_until(lambda: project.module(AUTOSCALE, **cpu(20))["changed"])
    assert list(ids(project)) == ["web-1"]
    assert project.module(AUTOSCALE, **cpu(100))["added"] == ["web-2"]


@pytest.mark.soak
def test_standby_is_no_capacity_and_a_stopped_group_is_left_alone(project):
    project.module("scaling_group", **group(2, {**CPU, "kind": "total"}))
    project.module("scaling_group_member", group="web", members=["web-2"], standby=True)
    assert project.module(AUTOSCALE, **cpu(120))["added"] == ["web-3"]
    assert_idle(project, AUTOSCALE, **cpu(120))
    project.module(AUTOSCALE, **cpu(60))
    assert list(ids(project)) == ["web-1", "web-2"]

    project.module("scaling_group", name="web", power="stopped")
    assert "`power: stopped`" in assert_idle(project, AUTOSCALE, **cpu(240))["recommendation"]["reason"]


@pytest.mark.soak
def test_refusals_write_nothing(project):
    assert "There is no scaling group 'web'" in refused(project, AUTOSCALE, **cpu(1))
    military = {"name": "day", "to": 1800, "min_size": 1}
    assert "time of day" in refused(project, "scaling_group", **group(1, schedules=[military]))
    project.module("scaling_group", **group(1))
    project.quota(instances=1)
    assert "quota" in refused(project, AUTOSCALE, **cpu(120))
    url = f"http://127.0.0.1:{free_port()}/secret-path"
    for wrong in ({"url": url.removeprefix("http://")}, {"url": url, "tokn": "secret-token"}, url):
        result = project.fail(AUTOSCALE, group="web", prometheus=wrong)
        assert (result["code"], "secret-" in json.dumps(result)) == ("invalid_input", False)


@pytest.mark.soak
@pytest.mark.parametrize("write", range(7))
def test_a_killed_evaluation_is_finished_and_not_repeated(project, wait_until, write):
    """Promise 5."""
    project.module("scaling_group", **group(1, warmup=600))
    rule = {"match": WRITE + "(?!.*/auth/tokens)", "skip": write}
    kill_at(project, wait_until, rule, AUTOSCALE, **cpu(120))
    project.module(AUTOSCALE, env=SHORT_LEASE, **cpu(120))
    assert (counts(project)["servers"], counts(project)["ports"]) == (2, 2)
    assert_idle(project, AUTOSCALE, **cpu(120))
