# SPDX-License-Identifier: GPL-3.0-or-later
"""However Ansible starts a module, from the installed files or packed, it gets its options and its environment."""

import subprocess

import pytest

from tests.harness.runner import BIN
from tests.integration.scaling.support import SPEC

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
def test_environment_delegation_async_and_a_value_from_the_vault(new_project):
    project = new_project(router=False)
    folder, env = project.folder / "play", project.env()
    folder.mkdir()
    (folder / "clouds.yaml").write_text(
        (project.folder / "clouds-member.yaml").read_text()
    )  # found beside the playbook
    (folder / "password").write_text("vault password")
    (folder / "hosts").write_text("elsewhere ansible_connection=local\n")
    vault = ["--vault-password-file", folder / "password"]
    encrypt = [BIN / "ansible-vault", "encrypt_string", *vault, "from the vault"]
    secret = subprocess.run(
        encrypt, env=env, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stdout
    (folder / "play.yml").write_text(PLAY.format(spec=SPEC, secret=secret.strip()))

    elsewhere = {"OS_CLIENT_CONFIG_FILE": str(folder / "none.yaml"), "OS_CLOUD": "none", "HARNESS_WARM_PREFIX": ""}
    elsewhere["ANSIBLE_ASYNC_DIR"] = str(folder / "async")
    outcome = project.playbook(folder / "play.yml", args=["-i", folder / "hosts", *vault], env=elsewhere)

    assert outcome.rc == 0, outcome
    assert sorted(it["flotilla_name"] for it in project.records()) == ["delegated", "direct", "web"]
