# SPDX-License-Identifier: GPL-3.0-or-later
"""Evacuation from a host that was marked as down, and never fenced."""

import pytest

from tests.integration.moves.scenes import hosts, migrations

pytestmark = [pytest.mark.more, pytest.mark.exclusive]

HOST = "compute6"


def test_a_forced_down_host_that_still_reports_is_not_evacuated(sandbox, new_project):
    project = new_project(router=False)
    project.boot("db", HOST, volume_size=1, network=False)
    sandbox.faults(unfenced=HOST)
    sandbox.force_down(HOST)
    with project.recording() as recording:
        refused = project.fail("host_drain", role="admin", host=HOST)
        forecast = project.fail("host_maintenance_info", role="admin", host=HOST)
    for result in (refused, forecast):
        assert (result["code"], "still reports to Nova" in result["msg"]) == ("blocked", True)
    assert (recording.writes, migrations(project)) == ([], [])

    sandbox.faults()
    project.module("host_drain", role="admin", host=HOST)
    assert hosts(project)["db"] != HOST
