# SPDX-License-Identifier: GPL-3.0-or-later
"""A member that is said to run a release has been restarted with it, whatever became of the run before."""

import pytest
import yaml

from tests.harness.runner import BIN
from tests.integration.application.test_description import write
from tests.integration.ecosystem.support import Workstation
from tests.integration.scaling.support import SPEC, ids
from tests.unit.collection.support import ENVS

PROJECT = """
roles/app/tasks/main.yml: |
  - copy: {dest: ~/installed, content: "{{ release }}"}
    notify: [Migrate]
  - meta: flush_handlers
  - copy: {dest: ~/settings, content: "{{ release }}"}
    notify: ["{{ 'Restart' }}", "{{ old_handler | default('Restart') }}"]
  - copy: {dest: ~/seed, content: once}
    notify: Wipe
  - copy: {dest: "{{ playbook_dir }}/certificate", content: "{{ release }}"}
    delegate_to: localhost
    notify: Reload
  - fail:
    when: trouble == 'fail'
  - debug:
    changed_when: trouble == 'kill'
    notify: Flush
  - ping:
  - command: kill -9 {{ lookup('file', 'pid', errors='ignore') }}
    delegate_to: localhost
    when: trouble == 'kill'
roles/app/handlers/main.yml: |
  - {name: Migrate, shell: "echo migrate $(cat ~/installed) >> ~/log"}
  - {name: Restart, shell: "echo restart $(cat ~/settings) >> ~/log"}
  - {name: Wipe, shell: "echo wipe >> ~/log"}
  - {name: Reload, shell: "echo reload >> ~/log"}
  - {name: Flush, shell: "echo flush >> ~/log"}
  - {name: "{{ old_handler | default('Renamed') }}", command: "true"}
"""


@pytest.mark.parametrize(
    "tools",
    [
        pytest.param(BIN, marks=pytest.mark.more, id="pinned"),
        *(pytest.param(ENVS / it / "bin", marks=pytest.mark.separate, id=it) for it in ("oldest", "newest")),
    ],
)
def test_the_next_run_runs_the_handlers_that_are_owed_and_no_other(new_project, tools):
    """Promises 5 and 13."""
    project = new_project(router=False)
    station = Workstation(project, tools)
    service = {"name": "web", "launch_config": SPEC, "initial_capacity": 1, "roles": "app"}
    service |= {"vars": {"release": "{{ release }}"}, "rolling_update": {"max_unavailable": 1, "rollback": False}}
    described = yaml.safe_dump({f"scaled_service_{key}": it for key, it in service.items()})
    deploy = f'echo $$ > pid; exec "{tools}/ansible-playbook" flotilla.openstack.deploy -e "$1"'
    write(project, yaml.safe_load(PROJECT) | {"group_vars/all.yml": described, "deploy.sh": deploy})

    station.run("/bin/sh", "deploy.sh", "release=1 trouble=none")
    home = project.home(ids(project)["web-1"])
    station.run("/bin/sh", "deploy.sh", "release=2 trouble=fail old_handler=Old", status=2)
    station.run("/bin/sh", "deploy.sh", "release=2 trouble=kill", status=-9)
    station.run("/bin/sh", "deploy.sh", "release=2 trouble=none")

    first, second = ["migrate 1", "restart 1", "wipe", "reload"], ["migrate 2", "restart 2", "reload", "flush"]
    assert (home / "log").read_text().splitlines() == first + second
    assert list(home.glob(".ansible/flotilla-*")) == []
