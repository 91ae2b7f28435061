# SPDX-License-Identifier: GPL-3.0-or-later
"""However Ansible starts a module, from the installed files or packed, it gets its options and its environment."""

import json
import shutil
import subprocess

import pytest

from tests.harness.runner import BIN
from tests.integration.scaling.support import BY_STATUS, SPEC, web
from tests.sandbox.layout import Layout

PLAY = """
- hosts: localhost
  gather_facts: false
  environment: {{OS_CLIENT_CONFIG_FILE: "", OS_CLOUD: sandbox}}
  module_defaults:
    flotilla.openstack.launch_config: {spec}
  tasks:
    - flotilla.openstack.launch_config:
        name: direct
        userdata: "syslog.LOG_USER \\"\\"\\" é"
        metadata: {{day: 2026-01-02}}
        description: {secret}
      register: direct
    - flotilla.openstack.launch_config: {{name: delegated}}
      delegate_to: elsewhere
    - flotilla.openstack.launch_config: {{name: interpreted}}
      vars:
        ansible_python_interpreter: {python}
    - flotilla.openstack.scaling_group: {{name: web, launch_config: direct}}
      async: 120
      poll: 1
      register: packed
    - ansible.builtin.assert:
        that:
          - direct.launch_config.description == 'from the vault'
          - packed.scaling_group.launch_spec.metadata.day == '2026-01-02'
"""


@pytest.mark.more
def test_environment_delegation_async_an_interpreter_and_a_value_from_the_vault(new_project):
    project = new_project(router=False)
    folder, env = project.folder / "play", project.env()
    folder.mkdir()
    shutil.copy(project.folder / "clouds-member.yaml", folder / "clouds.yaml")  # found beside the playbook
    (folder / "password").write_text("vault password")
    (folder / "hosts").write_text("elsewhere ansible_connection=local\n")
    vault = ["--vault-password-file", folder / "password"]
    encrypt = [BIN / "ansible-vault", "encrypt_string", *vault, "from the vault"]
    secret = subprocess.run(
        encrypt, env=env, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stdout
    python = folder / "python"  # the services' own, which has the SDK and no Ansible
    python.write_text(f'#!/bin/sh\ntouch {folder}/used\nexec {Layout().venv}/bin/python "$@"\n')
    python.chmod(0o755)
    (folder / "play.yml").write_text(PLAY.format(spec=SPEC, secret=secret.strip(), python=python))

    elsewhere = {"OS_CLIENT_CONFIG_FILE": str(folder / "none.yaml"), "OS_CLOUD": "none", "HARNESS_WARM_PREFIX": ""}
    elsewhere["ANSIBLE_ASYNC_DIR"] = str(folder / "async")
    outcome = project.playbook(folder / "play.yml", args=["-i", folder / "hosts", *vault], env=elsewhere)

    assert outcome.rc == 0, outcome
    assert sorted(it["flotilla_name"] for it in project.records()) == [
        "delegated",
        "direct",
        "interpreted",
        "secrets",
        "web",
    ]
    assert (folder / "used").exists()


@pytest.mark.more
def test_an_interpreter_that_sees_no_file_of_the_controller_s_gets_the_module_packed(project):
    """As one in a container does, with pipelining. A resize also needs what the module imports late."""
    project.run("scaling_group", **web(1, health_check=BY_STATUS))
    python = project.folder / "python"
    python.write_text(f"#!/bin/sh\necho $# >>$0.log\nexec {Layout().venv}/bin/python ${{1:+/elsewhere$1}}\n")
    python.chmod(0o755)
    larger = web(1, launch_spec={**SPEC, "flavor": "m1.small"}, rolling_update={"max_unavailable": 1})
    task = {"flotilla.openstack.scaling_group": larger, "vars": {"ansible_python_interpreter": str(python)}}
    (project.folder / "play.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}])
    )

    outcome = project.playbook(project.folder / "play.yml")

    assert outcome.rc == 0, outcome
    assert project.server("web-1")["flavor"]["original_name"] == "m1.small"
    assert (project.folder / "python.log").read_text().split() == ["2", "0"]  # the launcher, and then a pipe
