# SPDX-License-Identifier: GPL-3.0-or-later
"""A guest that rewrites its memory faster than the hosts copy it, and each `on_timeout`. Field reports 148 and 153."""

import pytest

from tests.harness import wait_until
from tests.integration.real.journal import deploy, host_of, recipe
from tests.integration.scaling.support import ids

pytestmark = [pytest.mark.real, pytest.mark.separate, pytest.mark.exclusive]


@pytest.fixture
def guest(project):
    """Its counter, which a restart sets back to 0, stands at 1."""
    busy = deploy(project, recipe(data=False), rolling_update={"max_unavailable": 1})
    assert (busy.ask("count"), busy.ask("be-busy")) == ("1", "busy")
    return busy


def drain(project, on_timeout):
    return {"role": "admin", "host": host_of(project, "web-1"), "timeout": 25, "on_timeout": on_timeout}


def place(project):
    server = project.settled(ids(project)["web-1"])
    return server["status"], server["OS-EXT-SRV-ATTR:host"]


def test_leave_lets_it_go_on(project, guest):
    options = drain(project, "leave")

    assert project.fail("host_drain", **options)["code"] == "timeout"

    assert project.server("web-1")["status"] == "MIGRATING"
    guest.ask("calm-down")
    wait_until(lambda: host_of(project, "web-1") != options["host"])
    assert place(project)[0] == "ACTIVE"
    assert guest.ask("count") == "2"


def test_abort_keeps_it_running_where_it_was(project, guest):
    options, before = drain(project, "abort"), ids(project)

    assert project.fail("host_drain", **options)["code"] == "timeout"

    assert place(project) == ("ACTIVE", options["host"])
    project.run("scaling_group_heal", group="web")
    assert ids(project) == before
    assert guest.ask("count") == "2"


def test_force_complete_moves_it_with_its_memory(project, guest):
    options = drain(project, "force_complete")

    result = project.run("host_drain", **options)

    status, host = place(project)
    assert status == "ACTIVE" and host != options["host"]
    assert "forced" in result["moves"][0]["reason"]
    assert guest.ask("count") == "2"


def test_cold_restarts_it_elsewhere_with_its_disk(project, guest):
    options = drain(project, "cold") | {"timeout": 75}  # it bounds the cold migration too

    with guest.writing():
        project.run("host_drain", **options)

    status, host = place(project)
    assert status == "ACTIVE" and host != options["host"]
    assert guest.when_up().ask("count") == "1"
    assert guest.lost("root") == set()
