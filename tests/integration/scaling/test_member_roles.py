# SPDX-License-Identifier: GPL-3.0-or-later
"""A user's own roles, on members that are reached over SSH."""

import json

import pytest
import yaml

from tests.integration.scaling.support import HTTP, NEXT, SPEC, addresses, counts, ids, images, web

# As they would be written for any play. Each step adds a line to the log, with the server that it really ran on.
ROLES = """
group_vars/web.yml: {greeting: hello}
roles/base/tasks/main.yml:
  - shell: echo base $SERVER_ID >> {{ folder }}/log
roles/app/meta/main.yml: {dependencies: [base]}
roles/app/defaults/main.yml: {greeting: unset}
roles/app/templates/app.json.j2: >-
  {{ {'name': inventory_hostname, 'greeting': greeting, 'server': ansible_facts.env.SERVER_ID,
      'peers': scaled_service_members | map(attribute='name') | list, 'batch': ansible_play_batch} | to_json }}
roles/app/tasks/main.yml:
  - include_role: {name: gate}
  - template: {src: app.json.j2, dest: ~/app.json}
    notify: Restart
roles/app/handlers/main.yml:
  - name: Restart
    become: true
    become_user: service
    vars: {ansible_pipelining: true}
    shell: test -n "$SUDO_USER" && echo restart $SERVER_ID >> {{ folder }}/log
roles/gate/tasks/main.yml:
  - shell: |
      while test -e {{ folder }}/hang-$SERVER_NAME; do touch ~/hanging; sleep 0.2; done
      ! test -e {{ folder }}/fail-$SERVER_NAME
roles/leave/meta/main.yml: {dependencies: [base]}
roles/leave/tasks/main.yml:
  - shell: echo leave $SERVER_ID >> {{ folder }}/log
"""
SERVICE = {"scaled_service_roles": ["app"], "scaled_service_removal_roles": "leave"}


class Site:
    """A user's folder, with playbooks that import the collection's."""

    def __init__(self, project):
        self.project, self.folder = project, project.folder
        for name, content in yaml.safe_load(ROLES).items():
            self.write(name, content)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    def start(self, name, *later_plays, args=(), **variables):
        imported = {"import_playbook": f"flotilla.openstack.{name}", "vars": SERVICE | variables}
        playbook = self.write("site.yml", [imported, *later_plays])
        return self.project.spawn_playbook(playbook, {"folder": str(self.folder)}, args=args)

    def run(self, *arguments, **variables):
        return self.start(*arguments, **variables).result()

    def take_log(self):
        """By server, what has run on it since the last call."""
        steps = {}
        for line in (self.folder / "log").read_text().splitlines():
            step, server = line.split()
            steps.setdefault(server, []).append(step)
        self.write("log", "")
        return steps

    def settings(self, server):
        return json.loads((self.project.home(server) / "app.json").read_text())


def test_roles_run_as_in_any_play_and_a_killed_run_resumes(project, wait_until):
    """Promise 5, and field reports 58, 59 and 131."""
    site = Site(project)
    service = {"scaled_service_name": "web", "scaled_service_launch_config": SPEC, "scaled_service_initial_capacity": 3}
    project.faults(unreachable="^web-1$")
    site.write("fail-web-2", "")
    outcome = site.run("deploy", **service, scaled_service_connect_timeout="8")
    one, two, three = ids(project).values()
    result = outcome.stats["scaled_service"]
    assert (outcome.rc, result["code"]) == (2, "hook_failed"), outcome
    assert [name in result["msg"] for name in ids(project)] == [True, True, False]
    assert site.take_log() == {two: ["base"], three: ["base", "restart"]}
    names = ["web-1", "web-2", "web-3"]
    assert site.settings(three) == {
        "name": "web-3",
        "greeting": "hello",
        "server": three,
        "peers": names,
        "batch": ["web-3"],  # as in any play, those that have failed are out
    }

    project.faults()
    (site.folder / "fail-web-2").rename(site.folder / "hang-web-2")
    site.write("hang-web-1", "")
    running = site.start("deploy", **service)
    wait_until(lambda: ids(project).get("web-2", two) != two)  # its roles broke off, so it is made afresh
    two = ids(project)["web-2"]
    wait_until(lambda: all((project.home(server) / "hanging").exists() for server in (one, two)))
    running.kill()
    for file in site.folder.glob("hang-*"):
        file.unlink()
    outcome = site.run("deploy", **service)
    assert outcome.rc == 0, outcome
    assert site.take_log() == {one: ["base", "base", "restart"], two: ["base", "base", "restart"]}

    outcome = project.playbook("scale", {"scale_group": "web", "scale_adjustment": -1})
    assert (outcome.rc, outcome.stats["scale"]["code"]) == (2, "hooks_required")
    assert list(ids(project).values()) == [one, two, three]


@pytest.mark.more
def test_the_roles_in_a_play_of_the_user_s(project):
    """Field reports 58, 60 and 61: a hook file with a handler, and the cloud named only in `module_defaults`."""
    site = Site(project)
    clouds = site.write("two.yaml", {"clouds": {"mine": {"auth": project.auth()}, "other": {"auth": {}}}})
    site.write("roles/note/tasks/main.yml", [{"command": "true", "notify": "Note"}])
    site.write(
        "roles/note/handlers/main.yml", [{"name": "Note", "shell": "echo handler $SERVER_ID >> {{ folder }}/log"}]
    )
    login = {"delegate_to": "{{ scaled_service_member.name }}", "block": [{"import_role": {"name": "note"}}]}
    site.write("hook.yml", [login])
    service = {"name": "web", "launch_config": SPEC, "on_added": "hook.yml", "placement": {"policy": "anti-affinity"}}

    def role(name, /, **variables):
        variables = {f"{name}_{key}": it for key, it in variables.items()}
        return {"include_role": {"name": f"flotilla.openstack.{name}"}, "vars": variables}

    tasks = [
        role("scaled_service", **service, initial_capacity=2),
        role("heal", group="web"),
        role("policy_compliance", report=""),
        {"block": [role("scaled_service", name="web", roles=["app"])], "rescue": [{"meta": "noop"}]},
        {"set_stats": {"data": {"refusal": "{{ scaled_service_result.msg }}"}}},
        role("scale", group="web", adjustment=-1),
        {"set_stats": {"data": {"gone": "{{ hostvars[scale_result.removed[0]].ansible_host }}"}}},
    ]
    defaults = {"group/flotilla.openstack.openstack": {"cloud": "mine"}}
    play = {"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}
    environment = {"OS_CLIENT_CONFIG_FILE": str(clouds)}
    outcome = project.playbook(site.write("own.yml", [play]), {"folder": str(site.folder)}, env=environment)

    assert outcome.rc == 0, outcome
    log, (stays,) = site.take_log(), ids(project).values()
    assert stays in log and list(log.values()) == [["handler"]] * 2
    assert "import_playbook" in outcome.stats["refusal"] and outcome.stats["gone"].endswith(".invalid")


@pytest.mark.soak
def test_a_rollout_with_roles(project, sandbox):
    """Field report 61. Each member's old and new server have one address, and different host keys."""
    site = Site(project)
    project.module("scaling_group", **web(3, health_check=HTTP))
    project.module("scaling_group", name="web", launch_spec=NEXT)
    old, own = ids(project), addresses(project)
    inventory = site.write("cloud.flotilla.yml", {"plugin": "flotilla.openstack.members", "trust_new_servers": True})
    later = {"hosts": "web", "gather_facts": False, "tasks": [{"shell": "echo later $SERVER_ID >> {{ folder }}/log"}]}

    outcome = site.run(
        "rollout", later, args=["-i", inventory], rollout_group="web", rollout_max_unavailable=1, rollout_max_surge=1
    )

    assert outcome.rc == 0, outcome
    new = ids(project)
    assert (set(images(project).values()), addresses(project)) == ({"cirros-next"}, own)
    log = site.take_log()
    assert [log[server] for server in old.values()] == [["base", "leave"]] * 3
    assert [[step for step in log[server] if step != "base"] for server in new.values()] == [["restart", "later"]] * 3
    assert [log[server][0] for server in new.values()] == ["base"] * 3
    assert [site.settings(server)["batch"] == ["web-3"] for server in new.values()] == [False, False, True]
    assert [site.settings(server)["server"] for server in new.values()] == list(new.values())

    outcome = site.run("scale", later, args=["-i", inventory], scale_group="web", scale_adjustment=-2)
    assert outcome.rc == 0, outcome
    ((name, stays),) = ids(project).items()
    assert site.take_log() == {it: ["later"] if it == stays else ["base", "leave"] for it in new.values()}

    # Another machine answers at the member's address.
    keys = {line.split()[0]: line.split(maxsplit=1)[1] for line in sandbox.layout.known_hosts.read_text().splitlines()}
    known = site.write("known_hosts", f"{stays} {keys[old[name]]}\n")
    site.write("group_vars/all.yml", {"ansible_ssh_common_args": f"-o UserKnownHostsFile={known} -o ControlPath=none"})
    outcome = site.run("teardown", scaled_service_name="web", scaled_service_connect_timeout=1)
    assert outcome.stats["scaled_service"]["code"] == "hook_failed" and "HOST IDENTIFICATION HAS" in outcome.output
    assert (site.take_log(), ids(project)) == ({}, {name: stays})
    assert site.run("teardown", scaled_service_name="web", scaled_service_skip_hooks=True).rc == 0
    assert counts(project) == {}
