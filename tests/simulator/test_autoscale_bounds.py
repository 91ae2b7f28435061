# SPDX-License-Identifier: GPL-3.0-or-later
"""What keeps the autoscaler, an alert or a playbook's rerun from emptying or flooding a group."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources import autoscaling

from . import modules
from .seam import Wire
from .stage import replay
from .steps import BEGIN, SHRINK, serving
from .story import Setup

LOAD = {"targets": [{"name": "load", "target": 1, "kind": "total"}], "scale_in_after": 0}
TO_NOTHING = [{"do": "autoscale", "load": 0}, {"do": "adjust", "by": -5}]


def call(story, module, **options):
    return modules.call(Wire(story.project, story.oracle.watch), module, options)


def evaluate(story, load):
    return call(story, "scaling_group_autoscale", group="web", values={"load": load})


@pytest.mark.parametrize("step", TO_NOTHING)
def test_the_last_member_goes_only_once_that_was_written(step):
    """Field report 118."""
    story = replay(Setup(size=3, brisk=True), [BEGIN, step, SHRINK])
    assert serving(story) == [1]
    assert story.take({"do": "group", "min_size": 0}).plan == [("update_group", "web")]
    story.take(step)
    assert serving(story) == []


def test_a_percentage_leaves_one_member_and_an_exact_size_none():
    story = replay(Setup(size=2), [BEGIN])
    call(story, "scaling_adjustment", group="web", adjustment=-100, adjustment_type="percent_change_in_capacity")
    assert len(story.project.servers) == 1
    call(story, "scaling_adjustment", group="web", adjustment=0, adjustment_type="exact_capacity")
    assert not story.project.servers


def test_targets_need_a_maximum():
    """Field report 118."""
    story = replay(Setup(size=1), [BEGIN])
    recipe = story.user.recipes[0]
    for options in ({"name": "web", "max_size": -1}, {"name": "api", "launch_spec": recipe, "autoscale": LOAD}):
        result = call(story, "scaling_group", **options)
        assert (result.code, result.writes, "Give it a `max_size`" in result.msg) == ("invalid_input", [], True)


def test_a_group_that_a_release_stored_without_a_maximum_follows_only_its_schedules(monkeypatch):
    """Field report 118."""
    story, rules = replay(Setup(size=2), [BEGIN]), {**LOAD, "schedules": [{"name": "always", "min_size": 3}]}
    with monkeypatch.context() as release:
        release.setattr(autoscaling, "_check", lambda *arguments: None)
        assert call(story, "scaling_group", name="web", max_size=-1, autoscale=rules).code is None
    assert evaluate(story, 1e6).values["added"] == ["web-3"]
    for load in (1e6, 0):
        result = evaluate(story, load)
        assert (result.code, result.writes, "Give it a `max_size`" in result.msg) == ("invalid_input", [], True)
    assert call(story, "scaling_group", name="web", max_size=4).code is None
    assert evaluate(story, 1e6).values["added"] == ["web-4"]


def test_a_playbook_with_a_size_does_not_undo_the_autoscaler():
    """Field report 119."""
    story = replay(Setup(size=2), [BEGIN, {"do": "autoscale", "load": 5}])
    for beside in ({"autoscale": LOAD}, {"launch_spec": story.user.recipes[0]}):
        result = call(story, "scaling_group", name="web", desired_capacity=2, **beside)
        assert (result.code, result.writes, "`initial_capacity`" in result.msg) == ("invalid_input", [], True)
    assert serving(story) == [1, 2, 3, 4, 5]
    story.take({"do": "group", "desired_capacity": 2})
    assert serving(story) == [1, 2]


def test_a_group_grows_as_far_as_the_quota_lets_it():
    story = replay(Setup(size=1), [BEGIN])
    story.project.instance_quota = 4
    first, second, third = (evaluate(story, 5) for _ in range(3))
    assert (first.code, first.values["added"], second.values["added"]) == (None, ["web-2", "web-3"], ["web-4"])
    assert "does not fit the project's quota" in " ".join(first.warnings)
    assert (third.code, third.writes, serving(story)) == ("quota", [], [1, 2, 3, 4])
