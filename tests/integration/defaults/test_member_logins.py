# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Roles on real logins: a handler that fails, and host keys."""

import subprocess
import time

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils import _console, _ssh

from tests.integration.scaling.support import SPEC, addresses, ids, web
from tests.sandbox.command import ssh_args

pytestmark = pytest.mark.soak

SERVICE = {
    "scaled_service_name": "web",
    "scaled_service_launch_config": SPEC,
    "scaled_service_initial_capacity": 1,
    "scaled_service_floating_ip_network": "public",
}


def with_role(project):
    """A role that starts its service in a handler, which fails while the file `fail` is there."""
    role = project.folder / "app"
    for part, text in (
        ("tasks", "- {copy: {content: new, dest: ~/app.conf}, notify: Restart}"),
        ("handlers", f"- {{name: Restart, shell: test ! -e {project.folder}/fail && touch ~/started}}"),
    ):
        (role / part).mkdir(parents=True)
        (role / part / "main.yml").write_text(text)
    return {**SERVICE, "scaled_service_roles": [str(role)]}


def test_a_server_whose_handler_failed_is_made_afresh(project):
    """Field report 131."""
    service = with_role(project)
    (project.folder / "fail").touch()
    assert project.playbook("deploy", service).stats["scaled_service"]["code"] == "hook_failed"
    broken, own = ids(project)["web-1"], addresses(project)
    assert (project.home(broken) / "app.conf").exists()
    (project.folder / "fail").unlink()

    outcome = project.playbook("deploy", service)

    (fresh,) = ids(project).values()
    assert (outcome.rc, outcome.stats["scaled_service"]["replaced"]) == (0, ["web-1"]), outcome
    assert fresh != broken and (project.home(fresh) / "started").exists() and addresses(project) == own


def test_strict_host_key_checking_is_honoured(project, sandbox):
    """Field report 134. The server stays until its key is known."""
    known, config = project.folder / "known_hosts", project.folder / "ssh_config"
    config.write_text(f"StrictHostKeyChecking yes\nUserKnownHostsFile {known}\nInclude {sandbox.layout.ssh_config}\n")
    service = with_role(project) | {"scaled_service_connect_timeout": "15s"}
    env = {"ANSIBLE_SSH_ARGS": f"-F {config}"}

    with project.recording() as log:
        outcome = project.playbook("deploy", service, env=env, verbosity=1)

    server = ids(project)["web-1"]
    assert outcome.stats["scaled_service"]["code"] == "hook_failed", outcome
    assert not known.exists() and not (project.home(server) / "app.conf").exists()
    assert any(it.call.endswith("/action") for it in log.writes)
    assert "not taken from its console log" not in outcome.output

    options = {"ssh_executable": "ssh", "ssh_args": f"-F {config}"}.get
    real = key_of(project, sandbox, addresses(project)["web-1"])
    _console.learn_keys(_ssh.host(addresses(project)["web-1"], options), lambda: console(real), time.monotonic() + 30)
    assert project.playbook("deploy", service, env=env).rc == 0
    assert (project.home(server) / "started").exists()


def test_a_server_that_shows_another_key_than_its_console_is_refused(project, sandbox):
    """Field report 134. The sandbox's guests print no keys, so the test gives the log."""
    project.module("scaling_group", **web(2))
    servers, own, known = ids(project), addresses(project), project.folder / "known_hosts"
    arguments = f"{ssh_args(sandbox.layout)} -o UserKnownHostsFile={known}"
    for name, server in servers.items():
        host = _ssh.host(own[name], {"ssh_executable": "ssh", "ssh_args": f"{arguments} -o HostKeyAlias={server}"}.get)
        _console.learn_keys(host, lambda: console(key_of(project, sandbox, own["web-1"])), time.monotonic() + 30)
    service = with_role(project) | {"scaled_service_connect_timeout": 15}

    outcome = project.playbook("deploy", service, env={"ANSIBLE_SSH_ARGS": arguments})

    assert outcome.stats["scaled_service"]["code"] == "hook_failed", outcome
    assert [(project.home(server) / "started").exists() for server in servers.values()] == [True, False]


def key_of(project, sandbox, address):
    seen = project.folder / f"key-{address}"
    options = ("-o", "StrictHostKeyChecking=accept-new", "-o", f"UserKnownHostsFile={seen}")
    subprocess.run(["ssh", "-F", sandbox.layout.ssh_config, *options, address, "true"], check=True)
    return seen.read_text().splitlines()[0].split(maxsplit=1)[1]


def console(key):
    return f"-----BEGIN SSH HOST KEY KEYS-----\n{key}\n-----END SSH HOST KEY KEYS-----\n"
