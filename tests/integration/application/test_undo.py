# SPDX-License-Identifier: GPL-3.0-or-later
"""Going back to the version before. tests/simulator/test_undo.py has the other cases."""

import pytest

from tests.integration.scaling.support import BY_STATUS, NEXT, SPEC, images

pytestmark = pytest.mark.more


def test_an_undo_leaves_no_pin_and_keeps_the_undone_version_away(new_project):
    """Field report 169."""
    project = new_project(router=False)
    terms = {"desired_capacity": 1, "health_check": BY_STATUS, "rolling_update": {"max_unavailable": 1}}
    described = {"name": "web", "launch_config": "app", **terms}
    for recipe in (SPEC, NEXT):
        project.run("launch_config", name="app", **recipe)
        project.run("scaling_group", **described)

    undone = project.run("scaling_group", name="web", rollout={"undo": True})
    assert "change group web: version 2 is undone, back to version 1" in undone["summary"]
    assert project.fail("scaling_group", **described)["code"] == "rolled_back"
    assert images(project) == {"web-1": "cirros"}

    project.run("launch_config", name="app", **NEXT, metadata={"mended": "yes"})
    project.run("scaling_group", **described)
    assert (images(project), project.servers()[0]["metadata"]["mended"]) == ({"web-1": "cirros-next"}, "yes")
