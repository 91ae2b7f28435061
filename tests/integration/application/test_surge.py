# SPDX-License-Identifier: GPL-3.0-or-later
"""Roles and a hook in a surge. tests/simulator/test_applications.py has the other cases."""

import json

import pytest
import yaml

from tests.harness.runner import BIN
from tests.integration.application.test_description import write
from tests.integration.ecosystem.support import Workstation
from tests.integration.scaling.support import HTTP, SPEC, ids

pytestmark = [pytest.mark.more, pytest.mark.traffic]

FILES = f"""
hosts: ""
group_vars/all/tiers.yml: |
  scaled_services:
    web:
      launch_config: {json.dumps(SPEC)}
      health_check: {json.dumps(HTTP)}
      initial_capacity: 1
      load_balancers: [{{pool: web, port: 8080, drain_seconds: 0}}]
      rolling_update: {{max_surge: 1}}
      roles: [app]
      on_added: hook.yml
      vars: {{release: "{{{{ release }}}}"}}
roles/app/tasks/main.yml: |
  - shell: |
      echo roles {{{{ scaled_service_member.id }}}} {{{{ release }}}} >> {{{{ playbook_dir }}}}/log
      mkdir -p www && echo {{{{ 500 if release == 'bad' else 200 }}}} > www/status && systemctl restart app
hook.yml: |
  - shell: echo hook {{{{ scaled_service_member.id }}}} {{{{ release }}}} >> {{{{ playbook_dir }}}}/log
"""


def test_a_surge_that_is_given_up_announces_the_old_server_and_runs_no_role_on_it(project):
    """Promise 11."""
    project.balancer()
    station, log = Workstation(project, BIN), project.folder / "log"
    write(project, yaml.safe_load(FILES))
    deploy = ("flotilla.openstack.deploy", "-i", "hosts")
    station.playbook(*deploy, release="good")
    old = ids(project)["web-1"]
    log.unlink()

    printed = station.run("ansible-playbook", *deploy, "-e", "release=bad", status=2).stdout

    ran = [(what, server == old, release) for what, server, release in map(str.split, log.read_text().splitlines())]
    assert ran == [("roles", False, "bad"), ("hook", False, "bad"), ("hook", True, "good")]
    assert ids(project) == {"web-1": old}
    assert "change group web: version 2 (variables release)" in printed and "went back to version 1" in printed
