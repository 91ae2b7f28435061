# SPDX-License-Identifier: GPL-3.0-or-later
"""A release in steps, judged by a server of the test's. ecosystem/test_prometheus.py has the real Prometheus."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.integration.application.test_description import write
from tests.integration.autoscale.scenes import stored
from tests.integration.ecosystem.support import Workstation
from tests.integration.scaling.support import HTTP, NEXT, SPEC, ids, images
from tests.unit.autoscale.test_prometheus import TOKEN, server, vector

pytestmark = pytest.mark.more

CHECK = {"name": "errors", "query": 'avg(errors{instance=~"%new%"})', "max": 0.01}


def test_a_step_without_a_value_is_held_and_one_out_of_bounds_rolls_back(project):
    def release(value):
        with server(vector(value, time=2**32)) as (address, seen):
            asks = {"prometheus": {"url": f"http://{address}", "token": TOKEN}, "env": {"no_proxy": "*"}}
            result = project.fail("scaling_group", name="web", launch_spec=NEXT, **asks)
        assert {sent["Authorization"] for path, sent in seen} == {f"Bearer {TOKEN}"}
        assert [it for it in (address, TOKEN) if it in json.dumps(result) + stored(project)] == []
        return result, list(dict.fromkeys(parse_qs(urlsplit(path).query)["query"][0] for path, sent in seen))

    terms = {"steps": "1", "verify": {"seconds": "2s", "checks": [CHECK]}}
    group = {"desired_capacity": 2, "health_check": HTTP, "rolling_update": terms}
    project.module("scaling_group", name="web", launch_spec=SPEC, **group)
    first = images(project)

    held, asked = release("NaN")
    assert (held["code"], held["scaling_group"]["step"]["number"]) == ("inconclusive", 1)
    assert [name for name, image in images(project).items() if image != first[name]] == ["web-1"]
    assert asked == ['avg(errors{instance=~"(?:web-1)(?:[.][^:]+)?(?::[0-9]+)?"})']

    failed, asked = release("0.5")
    assert (failed["code"], failed["scaling_group"]["step"], images(project)) == ("unhealthy", None, first)


@pytest.mark.soak
def test_the_playbooks_hold_a_step_of_the_application_until_they_are_told_to_go_on(new_project):
    project = new_project(router=False)
    station = Workstation(project)
    web = {"launch_config": SPEC, "initial_capacity": 2, "roles": "app", "vars": {"release": "{{ release }}"}}
    web |= {"rolling_update": {"steps": "1", "verify": {"seconds": "2s", "checks": [CHECK]}}}
    web |= {"prometheus": {"url": "http://{{ metrics }}"}}
    role = [{"copy": {"dest": "~/release", "content": "{{ release }}"}}]
    files = {"group_vars/all.yml": {"scaled_services": {"web": web}}, "roles/app/tasks/main.yml": role}
    write(project, {name: json.dumps(it) for name, it in files.items()})

    def run(playbook, given, value, status):
        with server(vector(value, time=2**32)) as (address, _seen):
            arguments = (f"flotilla.openstack.{playbook}", "-e", f"{given} metrics={address}")
            printed = station.run("ansible-playbook", *arguments, env={"no_proxy": "*"}, status=status).stdout
        return printed, [(project.home(it) / "release").read_text() for name, it in sorted(ids(project).items())]

    assert run("deploy", "release=a", "0", 0)[1] == ["a", "a"]
    printed, releases = run("deploy", "release=b", "NaN", 2)
    assert (releases, printed.count("step 1 of 2: up to"), "rollout_verify=false" in printed) == (["b", "a"], 1, True)
    printed, releases = run("deploy", "release=b rollout_undo=true", "0", 2)
    assert (releases, "does not read `rollout_undo`" in printed) == (["b", "a"], True)
    assert run("rollout", "rollout_group=web rollout_verify=false", "NaN", 0)[1] == ["b", "b"]
    printed, releases = run("deploy", "release=c", "0", 0)
    assert (releases, re.findall("configure (web-.)", printed)) == (["c", "c"], ["web-1", "web-2"])
