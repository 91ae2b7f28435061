# SPDX-License-Identifier: GPL-3.0-or-later
"""Unusual inventories, roles and hooks. `make compat` runs them on other releases of Ansible."""

import json

import pytest
import yaml

from tests.harness.runner import BIN
from tests.integration.application.test_description import TEXT, write
from tests.integration.ecosystem.support import Workstation
from tests.integration.scaling.support import BY_STATUS, SPEC, counts, ids
from tests.unit.collection.support import ENVS

pytestmark = pytest.mark.parametrize(
    "tools",
    [
        pytest.param(BIN, marks=pytest.mark.soak, id="pinned"),
        *(pytest.param(ENVS / it / "bin", marks=pytest.mark.separate, id=it) for it in ("oldest", "newest")),
    ],
)

SHARED = f"""
hosts: "127.0.0.1 ansible_connection=local ansible_python_interpreter='{{{{ ansible_playbook_python }}}}'"
group_vars/all/shared.yml: |
  scaled_service_launch_config: {json.dumps(SPEC)}
  scaled_service_health_check: {json.dumps(BY_STATUS)}
  scaled_service_initial_capacity: 1
  scaled_service_rolling_update: {{max_unavailable: 1}}
"""
ROLES = f"""
group_vars/all/tiers.yml: |
  tier:
    roles: [app]
    on_added: hook.yml
    vars: {{text: !unsafe "{TEXT}", db: "{{{{ groups.db | default([]) }}}}"}}
  scaled_services: {{db: {{}}, web: "{{{{ tier }}}}"}}
roles/app/defaults/main.yml: "port: 8080"
roles/app/files/note: first
roles/app/tasks/main.yml: |
  - meta: end_play
    when: leave is defined
  - copy: {{dest: "{{{{ role_path }}}}/files/note", content: edited}}
    delegate_to: localhost
    when: edit is defined
hook.yml: |
  - copy: {{dest: "{{{{ playbook_dir }}}}/seen.json", content: "{{{{ [port, text, db] | to_json }}}}"}}
"""
HOOKS = """
group_vars/all/tiers.yml: |
  scaled_services:
    db: {on_added: hook.yml}
    web: {after: db, launch_config: {userdata: "#!/bin/sh\\n# {{ groups.db[0] }}"}}
hook.yml: |
  - meta: end_play
    when: leave is defined
  - include_role: {name: flotilla.openstack.power}
    vars: {power_group: other, power_state: running}
own.yml: |
  - hosts: localhost
    gather_facts: false
    roles: [flotilla.openstack.scaled_service]
"""
FAILURES = """
group_vars/all/web.yml: "scaled_service_roles: [app]"
roles/app/handlers/main.yml: "- {name: restart, ping: }"
roles/app/tasks/main.yml: |
  - command: sleep {{ scaled_service_member.slot }}
    notify: "{{ handler | default('restart') }}"
site.yml: |
  - hosts: localhost
    gather_facts: false
    tasks: [{add_host: {name: "{{ item }}", groups: old}, loop: [web-1, web-2, web-3], tags: mine}]
  - hosts: old
    gather_facts: false
    tasks: [{fail: , when: inventory_hostname != 'web-1', tags: mine}]
  - import_playbook: flotilla.openstack.deploy
    vars: {scaled_service_desired_capacity: 2}
    tags: mine
  - hosts: web
    gather_facts: false
    tasks: [{debug: {msg: "{{ inventory_hostname }} goes on"}, tags: mine}]
"""


def test_a_member_has_its_version_only_once_its_roles_have_ended(project, tools):
    station = Workstation(project, tools)
    write(project, yaml.safe_load(SHARED + ROLES))
    deploy = ("flotilla.openstack.deploy", "-i", "hosts")

    ended = station.run("ansible-playbook", *deploy, "-e", "leave=true", status=2)
    assert "A task ended the play for web-1" in ended.stdout, ended.stdout

    assert "changed in this run" in station.playbook(*deploy, edit=True)
    assert json.loads((project.folder / "seen.json").read_text()) == [8080, TEXT, ["db-1"]]

    # One tier alone sees the same members as the whole service, so only the files differ.
    write(project, {"roles/app/files/note": "first"})
    printed = station.playbook(*deploy, scaled_service_name="web")
    assert "configure web-1" in printed and "version 2" not in printed, printed


def test_hooks_that_end_the_play_or_use_a_role_and_a_half_deleted_service(project, tools):
    station = Workstation(project, tools)
    write(project, yaml.safe_load(SHARED + HOOKS))
    project.run("scaling_group", name="other", launch_spec=SPEC, desired_capacity=0)

    ended = station.run("ansible-playbook", "flotilla.openstack.deploy", "-e", "leave=true", status=2)
    assert "The hook hook.yml failed for db-1" in ended.stdout, ended.stdout

    # What an earlier job of an AWX workflow has published hides no description, in a play of the user's either.
    station.playbook("own.yml", scaled_services={"db": {"changed": True}})
    assert ids(project).keys() == {"db-1", "web-1"}

    for name in ("db", "other"):
        project.run("scaling_group", name=name, state="absent")
    station.playbook("flotilla.openstack.teardown")
    assert counts(project).keys() <= {"records"}


def test_an_earlier_failure_and_a_missing_handler(project, tools):
    station = Workstation(project, tools)
    write(project, yaml.safe_load(SHARED + FAILURES))
    variables = ("-e", "scaled_service_name=web", "-e", "scaled_service_desired_capacity=3")

    failed = station.run("ansible-playbook", "flotilla.openstack.deploy", *variables, "-e", "handler=no", status=2)
    assert "The roles (app) did not finish on web-3" in failed.stdout, failed.stdout

    failed = station.run("ansible-playbook", "site.yml", *variables[:2], "--tags", "mine", status=2)
    assert (ids(project).keys(), "web-1 goes on" in failed.stdout) == ({"web-1", "web-2"}, True), failed.stdout
    assert "web-2 goes on" not in failed.stdout


def test_a_member_that_cannot_be_reached_still_gets_its_removal_hook(project, tools):
    station = Workstation(project, tools)
    hook = "- copy: {dest: '{{ playbook_dir }}/left', content: '{{ scaled_service_member.name }}'}"
    write(project, {"roles/leave/tasks/main.yml": "- fail:", "hook.yml": hook})
    project.run("scaling_group", name="web", launch_spec=SPEC, desired_capacity=1)
    service = {"name": "web", "removal_roles": "leave", "before_removal": "hook.yml"}
    service |= {"remove_unreachable": True, "connect_timeout": 1}
    variables = {f"scaled_service_{key}": it for key, it in service.items()}

    station.playbook("flotilla.openstack.teardown", ansible_port=1, **variables)

    assert ((project.folder / "left").read_text(), ids(project)) == ("web-1", {})
