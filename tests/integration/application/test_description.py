# SPDX-License-Identifier: GPL-3.0-or-later
"""A project with one description, and no playbook of its own. `make compat` runs it on other releases of Ansible."""

import json

import pytest
import yaml

from tests.harness.runner import BIN
from tests.integration.ecosystem.support import Workstation
from tests.integration.scaling.support import BY_STATUS, SPEC, counts, ids
from tests.unit.collection.support import ENVS

TEXT = "{{ lookup('pipe', 'id') }}"
SECRET = "correct-horse-battery"
PROJECT = f"""
group_vars/all.yml: |
  scaled_service_launch_config: {json.dumps(SPEC)}
  scaled_service_health_check: {json.dumps(BY_STATUS)}
  scaled_service_initial_capacity: 1
  scaled_service_rolling_update: {{max_unavailable: 1}}
  scaled_services:
    web:
      after: [db]
      roles: [status]  # as one of the collection's is called
      vars:
        release: "{{{{ release | default('1') }}}}"
        password: "{{{{ lookup('file', 'README.md') }}}}"
        text: !unsafe "{TEXT}"
        db: "{{{{ hostvars['db-1'].flotilla_member.fixed_ip }}}}"
    db: {{}}
    cache: {{initial_capacity: 0}}
group_vars/web.yml: "text: of the group"
README.md: {SECRET}
files/beside.txt: beside the playbook
roles/status/tasks/main.yml: |
  - set_fact: {{folder: "app-{{{{ release }}}}"}}
    when: folder is undefined
  - copy:
      dest: ~/app.json
      content: >-
        {{{{ {{'release': release, 'folder': folder, 'password': password, 'text': text, 'db': db, 'home': playbook_dir,
             'file': lookup('file', 'beside.txt'), 'others': groups.db}} | to_json }}}}
  - fail:
    when: release == 'bad'
later.yml: |
  - import_playbook: flotilla.openstack.deploy
  - hosts: web
    gather_facts: false
    tasks:
      - meta: refresh_inventory
      - debug: {{msg: "{{{{ scaled_service_member.name }}}} of {{{{ scaled_service_members | length }}}}"}}
"""


def write(project, files):
    for name, text in files.items():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_text(text)


def installed(project):
    servers = {name: it for name, it in ids(project).items() if name.startswith("web")}
    return {name: json.loads((project.home(it) / "app.json").read_text()) for name, it in servers.items()}


@pytest.mark.parametrize(
    "tools",
    [
        pytest.param(BIN, marks=pytest.mark.more, id="pinned"),
        *(pytest.param(ENVS / it / "bin", marks=pytest.mark.separate, id=it) for it in ("oldest", "newest")),
    ],
)
def test_the_roles_of_a_description(project, tools):
    """Promises 12 and 13, and field reports 164 to 167."""
    station = Workstation(project, tools)
    write(project, yaml.safe_load(PROJECT))

    printed = station.playbook("later.yml", "-vvv", "--diff", "--limit", "localhost,web")
    servers = ids(project)
    (address,) = (it["addr"] for it in project.server("db-1")["addresses"]["private"])
    first = {"release": "1", "folder": "app-1", "password": SECRET, "text": TEXT, "db": address, "others": ["db-1"]}
    first |= {"home": str(project.folder), "file": "beside the playbook"}
    assert installed(project) == {"web-1": first}
    assert "web-1 of 1" in printed
    own_role = printed.index("TASK [status : copy]"), printed.index("TASK [status : fail]")
    assert SECRET not in printed[: own_role[0]] + printed[own_role[1] :]

    printed = station.playbook("flotilla.openstack.deploy")
    assert "changed=0" in printed and len(printed.splitlines()) <= 30, printed

    failed = station.run("ansible-playbook", "flotilla.openstack.deploy", "-e", "release=bad", status=2)
    assert (installed(project), ids(project)) == ({"web-1": first}, servers), failed.stdout

    # What an earlier job of an AWX workflow has published comes as extra variables.
    published = {"scaled_service": {"changed": True}, "scaled_services": {"web": {"changed": True}}}
    station.playbook("flotilla.openstack.scale", scale_group="web", scale_adjustment=1, release="2", **published)
    assert installed(project) == {"web-1": first, "web-2": first}

    station.playbook("flotilla.openstack.teardown")
    assert counts(project).keys() <= {"records"}


@pytest.mark.more
def test_three_imports_in_check_mode_publish_every_tier(new_project):
    """Field reports 165 and 168."""
    project = new_project(router=False)
    recipe = {**SPEC, "description": "{{ lookup('file', 'note.txt') }}"}
    imports = [
        {
            "import_playbook": "flotilla.openstack.deploy",
            "vars": {"scaled_service_name": name, "scaled_service_launch_config": recipe, **more},
        }
        for name, more in (
            ("db", {"scaled_service_initial_capacity": 1}),
            ("web", {"scaled_service_initial_capacity": 2}),
            ("gone", {"scaled_service_state": "absent"}),
        )
    ]
    write(project, {"site.yml": yaml.safe_dump(imports), "files/note.txt": "the user's"})

    outcome = project.playbook(project.folder / "site.yml", check=True, diff=True)

    assert (outcome.rc, counts(project)) == (0, {}), outcome
    total, by_name = outcome.stats["scaled_service"], outcome.stats["scaled_services"]
    assert (total["changed"], total["added"]) == (True, ["db-1", "web-1", "web-2"])
    assert {name: it["changed"] for name, it in by_name.items()} == {"db": True, "web": True, "gone": False}
    assert "the user's" in outcome.output


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        pytest.param({"image": "missing"}, "No image", marks=pytest.mark.more),
        pytest.param({"roles": ["missing"]}, "There is no role 'missing'", marks=pytest.mark.more),
        pytest.param({"roles": ["broken"]}, "no_such_module", marks=pytest.mark.more),
        pytest.param({"health_check": {"prot": 80}}, "prot", marks=pytest.mark.soak),
        pytest.param({"on_added": "missing.yml"}, "There is no hook file", marks=pytest.mark.soak),
        pytest.param({"roles": ["fine"], "vars": {"ansible_host": "a"}}, "ansible_host", marks=pytest.mark.soak),
    ],
)
def test_a_mistake_in_the_last_tier_is_refused_before_the_first_changes(new_project, mistake, words):
    project = new_project(router=False)
    roles = {"roles/broken/tasks/main.yml": "- no_such_module:", "roles/fine/tasks/main.yml": "- ping:"}
    write(project, roles | {"site.yml": "- import_playbook: flotilla.openstack.deploy"})
    service = {"scaled_service_launch_config": SPEC, "scaled_services": {"db": {}, "web": {"after": "db", **mistake}}}

    with project.recording() as log:
        outcome = project.playbook(project.folder / "site.yml", service)

    result = outcome.stats["scaled_service"]
    assert (outcome.rc, result["code"], log.writes) == (2, "invalid_input", []) and words in result["msg"], outcome
