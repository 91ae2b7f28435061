# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Roles on guests whose cloud-init is slow, fails, or never starts."""

import pytest

from tests.integration.scaling.support import SPEC, ids, web

pytestmark = pytest.mark.more


def service(project, size, **more):
    """Its role notes whether cloud-init had ended."""
    tasks = project.folder / "app" / "tasks"
    tasks.mkdir(parents=True, exist_ok=True)
    (tasks / "main.yml").write_text("- raw: (test -e ~/.cloud-init-ended && echo after || echo before) > ~/ran")
    given = {"name": "web", "launch_config": SPEC, "initial_capacity": size, "floating_ip_network": "public"}
    return {f"scaled_service_{key}": it for key, it in {**given, "roles": [str(tasks.parent)], **more}.items()}


def ran(project):
    notes = {name: project.home(server) / "ran" for name, server in ids(project).items()}
    return {name: note.read_text().strip() for name, note in notes.items() if note.exists()}


def test_roles_wait_for_cloud_init_and_its_failure_is_the_members(project):
    """Field report 149."""
    project.faults(
        cloud_init_seconds=3,
        cloud_init_degraded="web-1",
        cloud_init_error="web-2",
        cloud_init_needs_root="web-2",
        cloud_init_off="web-3",
    )

    outcome = project.playbook("deploy", service(project, 3))

    result = outcome.stats["scaled_service"]
    assert ran(project) == {"web-1": "after", "web-3": "before"}, outcome
    assert result["code"] == "hook_failed"
    assert "cloud-init failed on web-2: ('scripts_user', RuntimeError('Runparts: 1 failures" in result["msg"]
    assert "on a new server" in result["msg"] and "ended with warnings on web-1" in outcome.output


@pytest.mark.soak
def test_a_server_is_waited_for_again_and_made_afresh_only_if_cloud_init_failed(project):
    """Field report 149."""
    project.faults(cloud_init_seconds=3600)
    result = project.playbook("deploy", service(project, 2, cloud_init_timeout="2s")).stats["scaled_service"]
    assert "cloud-init has not ended on web-1 after 2 s" in result["msg"] and not ran(project)
    first = ids(project)

    project.faults(cloud_init_seconds=0, cloud_init_error=first["web-2"])
    assert project.playbook("deploy", service(project, 2)).rc != 0
    assert (ids(project), ran(project)) == (first, {"web-1": "after"})

    outcome = project.playbook("deploy", service(project, 2))
    assert (outcome.rc, ran(project)) == (0, {"web-1": "after", "web-2": "after"}), outcome
    assert [name for name, server in ids(project).items() if server != first[name]] == ["web-2"]


@pytest.mark.soak
def test_an_old_error_does_not_fail_a_member_that_has_served(project):
    """Field report 149."""
    project.module("scaling_group", **web(1))
    before = ids(project)
    project.faults(cloud_init_error="web")

    refused = project.playbook("deploy", service(project, 1))  # the roles may restart the only member that serves
    assert (refused.stats["scaled_service"]["code"], ran(project)) == ("blocked", {}), refused
    outcome = project.playbook("deploy", service(project, 1, rolling_update={"max_unavailable": 1}))

    assert (outcome.rc, ids(project), ran(project)) == (0, before, {"web-1": "after"}), outcome
    assert "cloud-init failed on web-1" in outcome.output


@pytest.mark.soak
def test_the_wait_can_be_turned_off(project):
    project.faults(cloud_init_seconds=3600)

    outcome = project.playbook("deploy", service(project, 1, cloud_init_timeout=0))

    assert (outcome.rc, ran(project)) == (0, {"web-1": "before"}), outcome
