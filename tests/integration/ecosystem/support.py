# SPDX-License-Identifier: GPL-3.0-or-later
"""Running Ansible as a user does: outside the checkout, on an installed copy of the collection."""

import json
import os
import shutil

from tests.harness.runner import BIN
from tests.sandbox.layout import Layout
from tests.sandbox.settings import SSH_PORT
from tests.unit.collection.support import EXAMPLES, build, execute, install

SPEC = {"image": "cirros", "flavor": "m1.tiny", "network": "private"}
TEMPLATE = "{{ 6 * 7 }} サーバー сервер"
"""Text for the cloud to hold, which must come back as it is."""


class Workstation:
    """The built tarball, installed in the project's folder by the Ansible in `tools`."""

    def __init__(self, project, tools=BIN):
        self.folder, self.tools = project.folder, tools
        self.env = {
            **project.warm_env(),
            **install(self.folder, build(self.folder), tools=tools),
            "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        }
        del self.env["ANSIBLE_PYTHON_INTERPRETER"]

    def run(self, command, *arguments, env=(), status=0):
        __tracebackhide__ = True
        return execute(self.tools / command, *arguments, env={**self.env, **dict(env)}, cwd=self.folder, status=status)

    def playbook(self, name, *arguments, env=(), **variables):
        """Returns what it printed."""
        __tracebackhide__ = True
        done = self.run("ansible-playbook", name, "--extra-vars", json.dumps(variables), *arguments, env=env)
        assert "DEPRECATION" not in done.stderr, done.stderr
        return done.stdout

    def write(self, name, content):
        (self.folder / name).write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        return name


def checkout(project, name):
    """A copy of examples/awx/project, whose group `web` has the role motd. The project gets its key pair."""
    if not project.client().find("nova", "/os-keypairs"):
        key = execute("ssh-keygen", "-y", "-f", Layout().ssh_key).stdout
        project.client().create("nova", "/os-keypairs", name="ops", public_key=key.strip())
    return shutil.copytree(EXAMPLES / "awx/project", project.folder / name, copy_function=shutil.copyfile)


def motd(project, name):
    """What the handler of that role has left on the member."""
    return (project.home(project.server(name)["id"]) / "motd.shown").read_text().strip()


def without_a_key(project):
    """The environment in which SSH finds the guests, and has no key for them unless it is given one."""
    config = project.folder / "ssh-config"
    config.write_text(f'Port {SSH_PORT}\nIdentityFile none\nUserKnownHostsFile "{project.folder}/known_hosts"\n')
    return {"ANSIBLE_SSH_ARGS": f"-F {config} -o ControlMaster=auto -o ControlPersist=60s", "SSH_AUTH_SOCK": ""}


def deploy_by_hand(project, folder, *arguments):
    """From the project's folder, as on a laptop. Returns what it printed."""
    __tracebackhide__ = True
    return execute(
        BIN / "ansible-playbook", "flotilla.openstack.deploy", *arguments, env=project.warm_env(), cwd=folder
    ).stdout


def drift(project):
    """By member. One that was given its version from other role files than that version's has `roles`."""
    (group,) = project.module("scaling_group_info")["scaling_groups"]
    return {member["name"]: member["drift"] for member in group["members"]}


def answering(project):
    """The name of the guest behind each floating IP."""
    addresses = (it["floating_ip_address"] for it in project.floating_ips())
    return {project.guest(address)["name"]: address for address in addresses}


def check_that_cloud_text_stays_text(station, host):
    """The group's description is TEMPLATE. A second call takes it from the cache."""
    source = {
        "plugin": "flotilla.openstack.members",
        "compose": {"note": "flotilla_group.launch_spec.description"},
        "strict": True,
        "cache": True,
        "cache_plugin": "ansible.builtin.jsonfile",
        "cache_connection": str(station.folder / "cache"),
    }
    arguments = ("-i", station.write("text.flotilla.yml", source), host, "-m", "debug")
    shown = station.run("ansible", *arguments, "-a", "msg='{{ note }}|{{ flotilla_group.launch_spec.description }}'")
    assert f"{TEMPLATE}|{TEMPLATE}" in shown.stdout
