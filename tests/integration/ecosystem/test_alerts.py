# SPDX-License-Identifier: GPL-3.0-or-later
"""The rulebook under ansible-rulebook, on loopback. Run by `make alerts`."""

import json
import shutil
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

import pytest

from tests.harness import wait_until
from tests.harness.monitoring import free_port
from tests.harness.process import Process
from tests.integration.ecosystem.support import Workstation, checkout, deploy_by_hand, drift, motd
from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.alerts import alert
from tests.unit.collection.support import ENVS, EXAMPLES, execute

pytestmark = pytest.mark.separate

TOKEN = "20260301"  # digits, which a template would turn into a number


@contextmanager
def rulebook(station, *options, inventory=EXAMPLES / "alerts/inventory.yml", **variables):
    assert shutil.which("java") or "JAVA_HOME" in station.env, "ansible-rulebook needs Java 17 or newer."
    command = [
        station.tools / "ansible-rulebook",
        "--rulebook=flotilla.openstack.alertmanager",
        f"--inventory={inventory}",
        f"--env-vars={','.join(variables)}",
        *options,
    ]
    env = {**station.env, **variables, "PYTHONUNBUFFERED": "1"}
    process = Process(command, env=env, cwd=station.folder, folder=station.folder)
    try:
        yield process
    finally:
        process.kill()


def send(port, *alerts, token=TOKEN):
    """The status of the answer, or None if nothing listens."""
    headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection, suppress(ConnectionRefusedError):
        connection.request("POST", "/alerts", json.dumps({"version": "4", "alerts": alerts}), headers)
        return connection.getresponse().status
    return None


def test_a_resent_alert_scales_once_and_runs_the_group_s_roles(project):
    station, port = Workstation(project, ENVS / "alerts/bin"), free_port()
    laptop, tarball = checkout(project, "laptop"), project.folder / "project.tar.gz"
    deploy_by_hand(project, laptop, "-erelease=2.0")
    production = laptop / "production"  # an inventory that has the members and the description, and no localhost
    production.mkdir()
    for name in ("group_vars", "openstack.flotilla.yml"):
        (laptop / name).rename(production / name)
    execute("tar", "-czf", tarball, "--exclude-vcs", "--exclude=.venv", "-C", laptop, ".")

    with rulebook(station, FLOTILLA_PORT=str(port)) as process:
        process.wait()
        assert "'FLOTILLA_TOKEN' is undefined" in process.output

    with rulebook(
        station, f"--project-tarball={tarball}", inventory=production, FLOTILLA_PORT=str(port), FLOTILLA_TOKEN=TOKEN
    ) as process:

        def members_after(runs):
            wait_until(lambda: process.stdout.count("PLAY RECAP") >= runs or not process.running, 300)
            assert process.stdout.count("PLAY RECAP") == runs, process.output
            return [server["name"] for server in project.servers()]

        assert wait_until(lambda: send(port) or not process.running) == 200, process.output
        unwanted = alert({"flotilla_adjustment": "3"}, fingerprint="3")
        assert [send(port, unwanted, token=token) for token in (None, "wrong")] == [401, 401]

        busy = alert({"flotilla_cooldown": "0"})  # so that only its id can stop it
        assert send(port, {**unwanted, "status": "resolved"}, alert({"flotilla_group": "{{ 6 * 7 }}"}), busy) == 200
        assert members_after(1) == ["web-1", "web-2"]
        assert motd(project, "web-2") == "Welcome to web-2 on Linux, version 2.0"
        assert drift(project) == {"web-1": [], "web-2": []}
        assert "flotilla_group must be the name of a scaling group" in process.output
        send(port, busy)
        assert members_after(2) == ["web-1", "web-2"]
        assert "has already been applied" in process.stdout

        send(port, alert(startsAt="2026-03-02T10:00:00Z"))
        assert members_after(3) == ["web-1", "web-2", "web-3"]
        send(port, unwanted)
        assert members_after(4) == ["web-1", "web-2", "web-3"]
        assert "in cooldown" in process.stdout


def test_the_rulebook_for_awx_is_valid():
    check = (
        "import sys, yaml; from ansible_rulebook.validators import Validate;"
        "Validate.rulebook(yaml.safe_load(open(sys.argv[1])))"
    )
    execute(ENVS / "alerts/bin/python", "-c", check, REPOSITORY / "extensions/eda/rulebooks/alertmanager_awx.yml")
