# SPDX-License-Identifier: GPL-3.0-or-later
"""The real Prometheus and Alertmanager, with the examples' configurations, on loopback. Run by `make alerts`."""

import json
import shutil

import pytest

from tests.harness import monitoring, wait_until
from tests.integration.autoscale.scenes import AUTOSCALE, group, stored, warned
from tests.integration.ecosystem.support import SPEC, Workstation, checkout, deploy_by_hand, drift, motd, without_a_key
from tests.integration.ecosystem.test_alerts import TOKEN, rulebook, send
from tests.integration.scaling.support import HTTP, NEXT, assert_idle, ids, images, plain
from tests.sandbox.layout import Layout
from tests.unit.collection.support import ENVS, EXAMPLES, execute, load

pytestmark = pytest.mark.separate

REQUESTS = 'sum(rate(http_requests_total{job="web"}[10s]))'


def wait_for_load(prometheus, low, high):
    wait_until(lambda: low < prometheus.series(REQUESTS).get("", -1) < high, what=f"a load from {low} to {high}")


def test_a_group_follows_the_requests_that_prometheus_counts(project):
    """The crontab's command grows the group and runs its roles, and the systemd service's shrinks it."""
    deploy_by_hand(project, checkout(project, "laptop"), "-erelease=2.0")
    rules = group(1, {"name": "requests", "kind": "total", "target": 4, "query": REQUESTS})["autoscale"]
    project.module("scaling_group", name="web", autoscale=rules)
    project.boot("stranger")
    station, folder = Workstation(project), checkout(project, "project")
    station.env |= without_a_key(project)
    with (folder / "group_vars/all.yml").open("a") as variables:
        variables.write((EXAMPLES / "autoscale/variables.yml").read_text().removeprefix("---"))
    shutil.copy(Layout().ssh_key, station.folder / "members.key")
    (station.folder / ".venv").symlink_to(station.tools.parent)

    def example(name, start):
        (line,) = (it for it in (EXAMPLES / "autoscale" / name).read_text().splitlines() if it.startswith(start))
        return line.removeprefix(start).replace("/srv/flotilla", str(station.folder)).replace("%i", "web")

    with monitoring.prometheus(project) as prometheus, monitoring.load(project, 6) as client:
        settings = {"OS_CLOUD": "sandbox", "PROMETHEUS_URL": prometheus.url, "PROMETHEUS_TOKEN": "secret-token"}
        login = ("ANSIBLE_REMOTE_USER", "ANSIBLE_PRIVATE_KEY_FILE")
        settings |= {name: example("autoscale.env", f"{name}=") for name in login}
        (station.folder / "autoscale.env").write_text("".join(f"{name}={it}\n" for name, it in settings.items()))
        wait_for_load(prometheus, 5.5, 6.5)
        assert execute("sh", "-c", example("crontab", "* * * * * "), env=station.env).stdout == ""
        assert list(ids(project)) == ["stranger", "web-1", "web-2"]
        assert motd(project, "web-2") == "Welcome to web-2 on Linux, version 2.0"
        assert drift(project) == {"web-1": [], "web-2": []}
        wait_until(lambda: prometheus.series("http_requests_total > 0").keys() == {"web-1", "web-2"})
        assert prometheus.series("up").keys() == {"web-1", "web-2"}

        client.rate = 2
        wait_for_load(prometheus, 1, 3)
        command = example("flotilla-autoscale@.service", "ExecStart=").split()
        home = example("flotilla-autoscale@.service", "WorkingDirectory=")
        shown = execute(*command, "-vvv", env={**station.env, **settings}, cwd=home)
        assert list(ids(project)) == ["stranger", "web-1"]
        wait_until(lambda: prometheus.series("up").keys() == {"web-1"})
    everything = shown.stdout + shown.stderr + (station.folder / "web.log").read_text() + stored(project)
    assert [it for it in (prometheus.address, "secret-token") if it in everything] == []


def test_no_bad_answer_shrinks_the_group(project):
    """Each query stands alone beside a target that asks for fewer members."""
    answers = {
        'sum(up{job="wbe"})': "result is empty",
        'up{job="web"}': "gives 2 series",
        "vector(0) / 0": "gave NaN",
        "1 / 0": "gave infinity",
        "vector(-1)": "never negative",
        "up[1m]": "gives a range",
        "sum(up": "unclosed left parenthesis",
    }
    low = {"name": "low", "target": 60, "query": "sum(up)"}
    project.module("scaling_group", **group(2, low))
    with monitoring.prometheus(project) as prometheus:
        wait_until(lambda: sum(prometheus.series("up").values()) == 2)
        ask = {"group": "web", "prometheus": {"url": f"{prometheus.url}/graph?g0.expr=up"}}
        assert project.module(AUTOSCALE, check=True, **ask)["removed"] == ["web-2"]
        for query, said in answers.items():
            project.module("scaling_group", **group(2, low, {"name": "bad", "target": 60, "query": query}))
            assert said in warned(assert_idle(project, AUTOSCALE, **ask))

        project.module("scaling_group", **group(2, low))
        wrong = {"group": "web", "prometheus": {"url": f"{prometheus.url}/elsewhere"}}
        assert "Check `url`" in warned(assert_idle(project, AUTOSCALE, **wrong))
    result = assert_idle(project, AUTOSCALE, **ask)
    assert "cannot be reached" in warned(result)
    assert prometheus.address not in json.dumps(result)
    assert len(ids(project)) == 2


def test_an_alert_from_prometheus_scales_once(project):
    station, port = Workstation(project, ENVS / "alerts/bin"), monitoring.free_port()
    project.module("scaling_group", name="web", launch_spec=SPEC, desired_capacity=1, max_size=9)
    rules, routing = load("examples/alerts/prometheus-rules.yml"), load("examples/alerts/alertmanager.yml")
    busy = rules["groups"][0]["rules"][0]
    # Without a cooldown only the alert's id can stop a repeat.
    busy |= {"expr": f"{REQUESTS} > 5", "for": "2s", "labels": busy["labels"] | {"flotilla_cooldown": "0"}}
    routing["route"]["routes"][0] |= {"group_wait": "1s", "group_interval": "5s", "repeat_interval": "20s"}
    routing["receivers"][1]["webhook_configs"][0]["url"] = f"http://127.0.0.1:{port}/alerts"

    with rulebook(station, FLOTILLA_PORT=str(port), FLOTILLA_TOKEN=TOKEN) as process:
        assert wait_until(lambda: send(port) or not process.running, 300) == 200, process.output
        with (
            monitoring.alertmanager(project, routing, {"flotilla-token": TOKEN}) as alertmanager,
            monitoring.prometheus(project, rules, alertmanager),
            monitoring.load(project, 10),
        ):
            wait_until(lambda: "has already been applied" in process.stdout or not process.running, 300)
            assert list(ids(project)) == ["web-1", "web-2", "web-3"], process.output


def test_a_release_is_judged_by_what_prometheus_scrapes(project):
    """Each step has to match its own members, once each. The second release fails its check only in its last step."""
    up = 'min_over_time(up{instance=~"%new%"}[2s])'
    checks = [
        {"name": "up", "query": f"min({up})", "min": 1},
        {"name": "apart", "query": "count(up{instance=~`%new%`}) * count(up{instance=~'%old%'})", "min": 1, "max": 1},
    ]
    terms = {"steps": [1], "verify": {"seconds": 20, "checks": checks}}
    project.module("scaling_group", **plain(2, health_check=HTTP, rolling_update=terms))
    first = images(project)
    with monitoring.prometheus(project) as prometheus:
        ask = {"name": "web", "prometheus": {"url": prometheus.url}}
        passed = project.module("scaling_group", launch_spec=NEXT, **ask)
        assert [it for it in passed["summary"] if "has passed" in it] == [
            "step 1 of 2 has passed",
            "step 2 of 2 has passed, without 'apart': no old member is left to compare with",
        ]
        second = images(project)
        assert set(second.values()).isdisjoint(first.values())

        few = {"verify": {"checks": [{"name": "few", "query": f"count({up})", "max": 1}]}}
        failed = project.fail("scaling_group", launch_spec=SPEC, rollout=few, **ask)
        assert "Step 2 of 2 has failed. Check 'few' gave 2" in failed["msg"]
        assert (failed["code"], images(project)) == ("unhealthy", second)
    assert prometheus.address not in json.dumps([passed, failed]) + stored(project)
