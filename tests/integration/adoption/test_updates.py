# SPDX-License-Identifier: GPL-3.0-or-later
"""Adopted members under `method: auto`."""

import pytest

from tests.integration.adoption.fleets import MEMBER, give_address, give_volume, wiring
from tests.integration.harm.scenes import assert_refused, holders
from tests.integration.scaling.support import BY_STATUS, SPEC, assert_idle, ids, plain, run_as_forecast
from tests.integration.updates.scenes import APART, AUTO, SMALL, flavors, metadata

pytestmark = pytest.mark.soak


def test_an_adopted_server_is_stopped_resized_at_its_start_and_then_replaced(project):
    old = project.boot("old", metadata={"owner": "dba"})
    address, volume = give_address(project, old), give_volume(project, old, "old-data")
    wired, data = wiring(project), {"data_volumes": [{"name": "data", "size": 1}]}
    settings = {
        "floating_ip": {"network": "public"},
        "rolling_update": AUTO,
        "health_check": BY_STATUS,
    }
    project.module("scaling_group", **plain(0, launch_spec={**SPEC, **data, "description": "db"}, **settings))
    adopted = project.module(MEMBER, group="web", members=["old"], state="adopted", protected=False)
    assert "in: description" in str(adopted["warnings"])
    project.module("scaling_group", name="web", power="stopped")
    spec = {**SMALL, **data, "description": "db", "substitute": True, "metadata": {"at": "%name% %floating_ip%"}}

    result = run_as_forecast(project, "scaling_group", name="web", power="running", launch_spec=spec)

    [server] = project.servers()
    assert (result["resized"], server["id"], flavors(project)) == (
        ["web-1"],
        old["id"],
        {"old": ("m1.small", "ACTIVE")},
    )
    assert (metadata(server), server["description"]) == ({"owner": "dba", "at": f"web-1 {address}"}, "db")
    assert_idle(project, "scaling_group", name="web", launch_spec=spec)

    run_as_forecast(project, "scaling_group", name="web", launch_spec={**spec, "image": "cirros-next"})

    assert wiring(project) == wired
    assert [(it["id"], holders(it)) for it in project.volumes()] == [(volume, [ids(project)["web-1"]])]


def test_no_resize_gambles_on_a_hard_policy(project):
    project.boot("a", "compute1")
    project.boot("b", "compute2")
    project.module("scaling_group", **plain(0, placement=APART, rolling_update=AUTO))
    project.module(MEMBER, group="web", members=["a", "b"], state="adopted", protected=False)

    assert_refused(project, "scaling_group", "not in the server group", name="web", launch_spec=SMALL)
