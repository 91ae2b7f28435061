# SPDX-License-Identifier: GPL-3.0-or-later
"""A resize restarts its server, so by default no two are down at once."""

import pytest

pytestmark = pytest.mark.more


def test_servers_are_resized_one_after_the_other(new_project):
    project = new_project(router=False)
    servers = [project.boot(name, network=False)["id"] for name in ("web-1", "web-2")]
    with project.recording() as recording:
        project.module("server_resize", servers=servers, flavor="m1.small")
    acted_on = [it.path.split("/")[-2] for it in recording.writes if it.path.endswith("/action")]
    assert acted_on in ([first, first, second, second] for first, second in (servers, servers[::-1]))
    assert [it["flavor"]["original_name"] for it in project.servers()] == ["m1.small"] * 2
