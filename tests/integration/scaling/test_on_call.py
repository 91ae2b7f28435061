# SPDX-License-Identifier: GPL-3.0-or-later
"""Status for whoever is on call, and for CI."""

import shlex
import socket

import pytest
import yaml

from tests.integration.scaling.support import BY_STATUS, SHORT_LEASE, SPEC, ids, plain

pytestmark = pytest.mark.more


def status(project, *args, **options):
    """The run, and the lines that it printed."""
    page = f"status_report={project.folder / 'status.html'}"
    run = project.playbook("status", role="reader", args=["-e", page, *args], **options)
    return run, [line for name, result in run.tasks if name.endswith("Show the groups") for line in result["msg"]]


def paste(project, command):
    program, *words = shlex.split(command)
    (playbook,) = (it for it in words if it.startswith("flotilla.openstack."))
    words.remove(playbook)
    run = project.playbook(playbook.rpartition(".")[2], args=words)
    assert (program, run.rc) == ("ansible-playbook", 0), run


def test_a_running_and_a_killed_run_are_told_apart(new_project, wait_until):
    project = new_project(router=False)
    user, host = project.auth()["username"], socket.gethostname()

    def seen():
        (group,) = project.module("scaling_group_info", role="reader")["scaling_groups"]
        return group

    project.faults(http=[{"match": "POST /v2.1/servers$", "after": True, "hang": 600}])
    with project.recording() as log:
        process = project.spawn("scaling_group", env=SHORT_LEASE, **plain(2))
        wait_until(lambda: log.faulted)
    first = seen()
    assert (first["last_run"], first["lease"]["user"], first["lease"]["host"]) == ("running", user, host)
    assert first["next"] is None

    waiter = project.playbook("scale", {"scale_group": "web", "scale_adjustment": 1, "scale_timeout": 2})
    whose = f"scaling_group 'web' ({user} on {host}, since {first['lease']['since']})"
    assert f"Waiting for another run that is working on {whose}" in waiter.output
    assert whose in waiter.stats["scale"]["msg"]
    renewed = seen()["lease"]
    assert renewed["since"] == first["lease"]["since"] and renewed["expires"] > first["lease"]["expires"]

    process.kill()
    project.faults()
    wait_until(lambda: not seen()["lease"])
    run, lines = status(project, "-e", "status_fail_on=unfinished")
    assert run.rc and lines[1].endswith("last run was killed"), run
    paste(project, run.stats["status"]["next"]["web"])
    assert sorted(ids(project)) == ["web-1", "web-2"]
    assert [seen()[key] for key in ("serving", "unfinished", "next")] == [2, False, None]


def test_a_nightly_job_fails_on_drift_and_says_how_to_mend_it(new_project):
    project = new_project(router=False)
    project.module(
        "scaling_group", **plain(2, launch_spec=SPEC | {"metadata": {"token": "one"}}, health_check=BY_STATUS)
    )
    added = project.conn.network.create_security_group(name="debug; $(ssh)")
    server = project.server("web-1")["id"]
    project.conn.compute.set_server_metadata(server, token="a-secret")
    (port,) = (it for it in project.ports() if it["device_id"] == server)
    project.conn.network.update_port(port["id"], security_groups=[*port["security_groups"], added.id])

    run, lines = status(project, "-e", "status_fail_on=Outdated,DRIFT")
    result = run.stats["status"]
    assert (bool(run.rc), result["code"], result["findings"]["drift"]) == (True, "blocked", ["web-1"]), run
    assert {"     web-1: security_groups: debug; $(ssh) added", "     web-1: metadata: token changed"} <= set(lines)
    page = (project.folder / "status.html").read_text()
    assert "debug; $(ssh) added" in page and "a-secret" not in page + run.output

    paste(project, result["next"]["web"])
    assert project.server("web-1")["metadata"]["token"] == "one"
    assert not any(added.id in it["security_groups"] for it in project.ports())

    for mistake, words in (
        ("status_group=Web_", "Did you mean 'web'? Its groups are: web."),
        ("status_fail_on=drfit", "has 'drfit', but takes any of"),
    ):
        run, lines = status(project, "-e", mistake)
        assert run.rc and run.stats["status"]["code"] == "invalid_input" and words in run.stats["status"]["msg"], run


def test_the_tiers_are_found_in_their_own_clouds(new_project):
    projects = {"web": new_project(router=False), "db": new_project(router=False)}
    for name, project in projects.items():
        project.module("scaling_group", **plain(0, name=name))
    clouds, described = (project.folder / it for it in ("two-clouds.yaml", "described.yml"))
    clouds.write_text(yaml.safe_dump({"clouds": {f"of-{name}": {"auth": it.auth()} for name, it in projects.items()}}))
    described.write_text(yaml.safe_dump({"scaled_services": {name: {"cloud": f"of-{name}"} for name in projects}}))
    env = {"OS_CLIENT_CONFIG_FILE": str(clouds), "OS_CLOUD": ""}

    for args, groups in (((), ["web", "db"]), (("-e", "status_group=db"), ["db"])):
        run, _lines = status(project, "-e", f"@{described}", *args, env=env)
        assert sorted(run.stats["status"].get("groups", ())) == sorted(groups), run
