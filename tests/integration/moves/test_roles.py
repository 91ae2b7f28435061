# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The roles' molecule scenarios, and their playbooks as a survey would start them."""

import pytest

from tests.integration.moves.scenes import boot_group, force_onto, hosts


@pytest.mark.more
@pytest.mark.exclusive
def test_the_host_maintenance_scenario(sandbox, project):
    boot_group(project, "web", "anti-affinity", ["compute6", "compute2"])
    project.molecule("host_maintenance", role="admin")
    assert len(set(hosts(project).values()) - {"compute6"}) == 2
    assert sandbox.services()["compute6"]["status"] == "enabled"


@pytest.mark.more
def test_the_policy_compliance_scenario(project):
    force_onto(project, boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])[1], "compute1")
    project.molecule("policy_compliance", role="admin")
    assert len(set(hosts(project).values())) == 2


@pytest.mark.soak
@pytest.mark.exclusive
def test_the_maintenance_playbook_stops_at_a_blocked_host_and_spares_one_that_was_disabled(sandbox, project):
    boot_group(project, "db", "affinity", ["compute6"])
    sandbox.disable("compute4", reason="bad memory")
    answers = {"hosts": "compute4, compute6\n", "allow_downtime": "false", "batch_size": "", "timeout": "", "state": ""}
    run = project.playbook(
        "maintenance", {f"host_maintenance_{key}": value for key, value in answers.items()}, role="admin"
    )
    assert run.rc, run
    assert [entry["name"] for entry in run.stats["host_maintenance"]["blocked"]] == ["db-1"], run
    services = sandbox.services()
    assert (services["compute4"]["disabled_reason"], services["compute6"]["status"]) == ("bad memory", "enabled")


@pytest.mark.more
def test_the_compliance_playbook_reports_a_breach_and_fails(project, sandbox, tmp_path):
    name = "<b>{{ 6 * 7 }}</b>"
    force_onto(project, boot_group(project, name, "anti-affinity", ["compute1", "compute2"])[1], "compute1")
    answers = {
        "repair": "true",
        "max_moves": "0",
        "server_groups": "",
        "all_projects": "false",
        "report": tmp_path / "a.html",
    }
    variables = {f"policy_compliance_{key}": value for key, value in answers.items()}
    run = project.playbook("compliance", variables, role=sandbox.settings.role_to_migrate)
    assert run.rc, run
    published = run.stats["policy_compliance"]
    assert (published["compliant"], published["violations"][0]["name"]) == (False, name)
    assert "max_moves is 0" in published["blocked"][0]["reason"]
    assert f"{name}  anti-affinity  2        BREACH" in run.output
    assert "&lt;b&gt;&#123;&#123; 6 * 7 &#125;&#125;&lt;/b&gt;-1" in (tmp_path / "a.html").read_text()
    assert set(hosts(project).values()) == {"compute1"}
