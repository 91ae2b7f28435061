# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/awx/configure.yml keeps secrets out of the templates' variables, and the jobs still get them."""

import json
import os

import pytest

from tests.harness.runner import BIN
from tests.unit.collection.support import ENVS, configure_awx, execute

JOB_VARS = {
    "scaled_service_launch_config": {"userdata": "#cloud-config\npassword: hunter2\n", "tags": ["web"]},
    "autoscale_prometheus": {"url": "https://prometheus.example.com", "token": "hunter3"},
    "scaled_service_vars": {"db_password": "hunter4", "workers": 2},
    "scaled_service_prometheus": {"url": "https://prometheus.example.com", "token": "hunter5"},
    "rollout_prometheus": {"url": "https://prometheus.example.com", "token": "hunter6"},
    "scaled_service_roles": ["motd"],
}
JOB = """
- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.copy:
        content: "{{ [NAMES] | to_json }}"
        dest: "{{ playbook_dir }}/seen.json"
"""


@pytest.mark.parametrize("tools", [BIN, pytest.param(ENVS / "oldest/bin", marks=pytest.mark.separate)])
def test_only_the_credential_holds_the_secrets(tools, tmp_path):
    calls = configure_awx(tools, tmp_path, awx_job_vars=JOB_VARS)
    assert [module for module, options in calls if "hunter" in json.dumps(options)] == ["awx.awx.credential"]
    (kind,) = (options for module, options in calls if module == "awx.awx.credential_type")
    (credential,) = (options for module, options in calls if module == "awx.awx.credential")
    assert kind["injectors"] == {"env": {"FLOTILLA_SECRETS": "{{ secrets }}"}}
    templates = [options for module, options in calls if module == "awx.awx.job_template"]
    assert all(credential["name"] in template["credentials"] for template in templates)

    deploy = next(template for template in templates if template["name"] == "Deploy a service")
    (tmp_path / "job.yml").write_text(JOB.replace("NAMES", ", ".join(JOB_VARS)))
    env = {**os.environ, "FLOTILLA_SECRETS": credential["inputs"]["secrets"]}
    execute(tools / "ansible-playbook", tmp_path / "job.yml", "--extra-vars", json.dumps(deploy["extra_vars"]), env=env)
    assert json.loads((tmp_path / "seen.json").read_text()) == list(JOB_VARS.values())
