# SPDX-License-Identifier: GPL-3.0-or-later
"""The oracle for promise 13 notices a member that is not what results say. And stories in which it has done so."""

import pytest

from .oracle import Broken
from .steps import HEAL, START, STOP, deploy, serving, undo
from .test_applications import FIRST, SECOND, begun, release, releases, versions

UNTRUE = {
    "the variables": {"application": ({"release": SECOND}, "first")},
    "the roles": {"application": ({"release": FIRST}, "second")},
    "no roles that have ended": {"application": None},
    "the image": {"image_name": "another"},
    "the userdata": {"userdata": "another"},
}


@pytest.mark.parametrize("words", UNTRUE)
def test_the_oracle_notices_a_member_that_is_not_its_version(words):
    story = begun(size=1)
    story.project.servers[story.server_id(1)].update(UNTRUE[words])
    with pytest.raises(Broken, match=f"Promise 13: web-1 is said to run version 1, and has {words}"):
        story.take(HEAL)


def test_the_oracle_notices_a_value_in_a_write():
    story = begun(size=1)
    with pytest.raises(Broken, match=f"Promise 12: .*{FIRST}"):
        story.take({"do": "group", "launch_spec": story.user.recipes[0] | {"metadata": {"release": FIRST}}})


@pytest.mark.parametrize("pool", [None, "plain"])
def test_members_that_serve_without_their_roles_get_them_drained_and_within_the_budget(pool):
    failed = release(SECOND, hooks="added", rollout={"max_unavailable": 3})
    story = begun(failed, {**HEAL, "hooks": "lacking", "skip_hooks": True}, rolling={"rollback": False}, pool=pool)
    assert serving(story) == [1, 2, 3]

    assert story.take(HEAL).code is None

    assert (releases(story), serving(story)) == ([SECOND] * 3, [1, 2, 3])


@pytest.mark.parametrize("bad", ["sick", "broken"])
def test_the_files_that_fail_on_a_trial_do_not_reach_the_server_that_goes_on(bad):
    story = begun(rolling={"max_surge": 1})

    assert story.take(deploy("good", files=bad)).code

    assert (len(story.roles_run), serving(story), versions(story)) == (1, [1, 2, 3], [1, 1, 1])


def test_an_outdated_member_counts_as_serving_only_once_it_is_back_in_the_groups_first_pool():
    story = begun(STOP, size=2, adopted=True, rolling=None, pool="slow", check="status", floating_ip=True, seed=206)
    assert (story.take({**START, "desired_capacity": 1}).code, serving(story)) == (None, [1])


def test_a_member_on_which_other_files_fail_after_its_removal_roles_runs_no_version():
    story = begun(deploy("good", files="broken", hooks="removing"))
    assert (story.take(undo()).code, versions(story)) == ("hook_failed", [None, 1, 1])


def test_the_first_files_stand_for_the_adopted_version_too():
    story = begun(release(SECOND, files="sick", rollout={"rollback": False}), adopted=True, rolling=None, pool="slow")
    result = story.take(undo())
    assert (result.code, result.values["scaling_group"]["members"][0]["drift"]) == ("unhealthy", ["roles"])
