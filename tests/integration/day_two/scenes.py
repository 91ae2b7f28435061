# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of actions and of the warm pool share. All that it reports comes from the cloud or the guests."""

import yaml

from tests.integration.application.test_description import write
from tests.integration.scaling.support import HTTP, SPEC, ids
from tests.integration.updates.scenes import nova_actions

TWO_DISKS = {**SPEC, "data_volumes": [{"name": "wal", "size": 1}, {"name": "data", "size": 1}]}
LOST = {"status": 504, "after": True}
REBOOT = ["stop", "start"]

# Each step adds a line to the log. A role's has the server that it really ran on.
_FILES = """
hosts: ""
group_vars/web.yml: "greeting: hello"
roles/app/tasks/main.yml: |
  - shell: |
      test {{ greeting }} = hello && test ! -e {{ folder }}/fail-app-$SERVER_NAME || exit 1
      echo {{ 'warm' if flotilla_member.warm | default(false) else 'app' }} $SERVER_NAME >> {{ folder }}/log
      mkdir -p www && echo {{ release }} > www/index.html && systemctl restart app
roles/patch/tasks/main.yml: |
  - shell: |
      echo patch $SERVER_NAME >> {{ folder }}/log
      while test -e {{ folder }}/hold-patch; do sleep 0.2; done
      systemctl restart app && test ! -e {{ folder }}/fail-patch-$SERVER_NAME
roles/leave/tasks/main.yml: |
  - shell: echo leave $SERVER_NAME >> {{ folder }}/log
hook.yml: |
  - shell: echo hook {{ scaled_service_member.name }} >> {{ folder }}/log
"""
_AFTERWARDS = """
hosts: localhost
gather_facts: false
tasks:
  - set_stats:
      data:
        in_group: "{{ groups.web | default([]) | sort }}"
        in_inventory: "{{ groups.all | reject('eq', 'localhost') | sort }}"
        listed: "{{ hostvars[groups.web[0]].scaled_service_members | map(attribute='name') | sort
                    if groups.web | default([]) else [] }}"
"""


class Site:
    """A user's folder with the tier `web`. After each playbook, a play of the user's tells which hosts it sees."""

    def __init__(self, project, **tier):
        self.project, self.folder = project, project.folder
        self.tier = {"launch_config": SPEC, "health_check": HTTP, "vars": {"release": "one"}}
        write(project, yaml.safe_load(_FILES) | {"log": ""})
        self.describe(**tier)

    def describe(self, **tier):
        self.tier |= tier
        variables = {"scaled_services": {"web": self.tier}, "folder": str(self.folder)}
        write(self.project, {"group_vars/all.yml": yaml.safe_dump(variables)})

    def start(self, playbook, text="", inventory="hosts"):
        """`text` is what follows `-e` on a command line."""
        plays = [{"import_playbook": f"flotilla.openstack.{playbook}"}, yaml.safe_load(_AFTERWARDS)]
        write(self.project, {"site.yml": yaml.safe_dump(plays)})
        arguments = ["-i", self.folder / inventory, *["-e", text] * bool(text)]
        return self.project.spawn_playbook(self.folder / "site.yml", args=arguments)

    def run(self, playbook, text="", *, rc=0, inventory="hosts"):
        outcome = self.start(playbook, text, inventory).result()
        assert outcome.rc == rc, outcome
        return outcome

    def take_log(self):
        """What has run since the last call, in order."""
        lines = (self.folder / "log").read_text().splitlines()
        write(self.project, {"log": ""})
        return lines


def hosts_seen(outcome):
    """The group's hosts, which have to be all of the inventory, and all of `scaled_service_members`."""
    assert outcome.stats["in_group"] == outcome.stats["in_inventory"] == outcome.stats["listed"]
    return outcome.stats["in_group"]


def statuses(project):
    return {it["name"]: it["status"] for it in project.servers()}


def histories(project):
    """By server: what Nova has done with it since its boot."""
    return {name: nova_actions(project, name) for name in ids(project)}


def disks(project, name):
    """A server's volumes, in the order of their devices."""
    path = f"/servers/{project.server(name)['id']}/os-volume_attachments"
    attached = project.api.call("GET", "nova", path)["volumeAttachments"]
    volumes = {it["id"]: it for it in project.volumes()}
    return [volumes[it["volumeId"]] for it in sorted(attached, key=lambda it: it["device"])]


def assert_restored(project, former):
    """`former` has the `disks` of each member. Those are kept, and copies of their snapshots have their places."""
    origins = {it["id"]: it["volume_id"] for it in project.snapshots()}
    for name, volumes in former.items():
        assert [origins.get(it["snapshot_id"]) for it in disks(project, name)] == [it["id"] for it in volumes]
    kept = {it["id"] for volumes in former.values() for it in volumes}
    assert {it["id"] for it in project.volumes() if it["status"] == "available"} == kept
    assert len(project.volumes()) == 2 * len(kept)
    assert statuses(project) == dict.fromkeys(former, "ACTIVE")
