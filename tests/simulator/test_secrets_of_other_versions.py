# SPDX-License-Identifier: GPL-3.0-or-later
"""Field reports 112 and 124: the userdata of versions other than the one that a task asks for."""

import base64
import hashlib
import json

import pytest

from . import test_adopted_disks
from .seam import Trouble
from .stage import Simulation
from .steps import AGAIN, BEGIN, HEAL, SURGE, deploy, serving
from .story import Setup
from .test_given_back import shown
from .test_secrets import (
    GROW,
    LOSE_KEY,
    RIGHT,
    SECRET,
    WRONG,
    as_released,
    assert_sealed,
    begun,
    call,
    either_source,
    key,
    kinds,
    members,
    userdata,
    visible,
)

FAILED = "password=the-failed-secret"
IN_CLEAR = base64.b64encode(SECRET.encode()).decode()
BY_SURGE = {**SURGE, "rollback": True}
any_size = pytest.mark.parametrize("secret", [SECRET, FAILED, FAILED * 20], ids=["same", "same size", "longer"])


def deploy_sick(story, secret=FAILED, **options):
    story.user.recipes.append({**story.user.recipes[-1], "userdata": secret})
    return story.take(deploy("sick", **options))


def give_first_recipe(story):
    story.user.recipes.append(story.user.recipes[0])
    return story.take(deploy("none"))


@pytest.mark.parametrize("in_clear", [False, True])
def test_the_recipe_that_is_shown_after_a_rollback_is_the_stable_one(in_clear):
    story = begun(rolling={})
    deploy_sick(story)
    servers = set(story.project.servers)
    if in_clear:
        as_released(story)

    result = test_adopted_disks.call(story, "scaling_group", name="web", launch_spec=shown(story))

    assert (result.code, set(story.project.servers), userdata(story)) == (None, servers, [SECRET] * 2)


@either_source
@any_size
def test_without_the_key_a_rollout_in_place_waits_for_the_running_recipe(named, secret):
    story = begun(LOSE_KEY, named=named, rolling={})
    servers = set(story.project.servers)

    refused = deploy_sick(story, secret)

    assert (refused.code, refused.writes, set(story.project.servers)) == ("blocked", [], servers)
    assert "first give the recipe of that version" in refused.msg and "surge" in refused.msg
    assert not give_first_recipe(story).code and set(story.project.servers) == servers
    assert "went back" in deploy_sick(story, secret).msg
    assert (userdata(story), serving(story)) == ([SECRET] * 2, [1, 2])


def test_a_group_with_data_volumes_needs_the_way_back_too():
    story = begun(LOSE_KEY, rolling={}, volumes="data")
    result = story.take(deploy("good"))
    assert (result.code, result.writes) == ("blocked", [])


@either_source
@any_size
def test_a_version_that_fails_in_a_surge_leaves_its_userdata_to_no_other(named, secret):
    story = begun(LOSE_KEY, named=named, rolling={})
    servers = set(story.project.servers)

    assert "went back" in deploy_sick(story, secret, rollout=BY_SURGE).msg

    assert (story.take(GROW).code, set(story.project.servers)) == ("blocked", servers)
    assert not give_first_recipe(story).code and not story.take(GROW).code
    assert servers < set(story.project.servers) and userdata(story) == [SECRET] * 3


@pytest.mark.parametrize("terms", [{}, BY_SURGE], ids=["in place", "surge"])
def test_a_version_that_fails_with_a_wrong_key_leaves_the_stable_one_whole(monkeypatch, terms):
    with key(monkeypatch, RIGHT):
        story = begun(rolling=terms)
    with key(monkeypatch, WRONG):
        assert deploy_sick(story).code
        assert story.take(GROW).code == "blocked"
    with key(monkeypatch, RIGHT):
        assert not story.take(GROW).code
    assert (userdata(story), members(story)) == ([SECRET] * 3, [(False, [])] * 3)


def test_another_try_of_a_failed_version_does_not_mend_the_stable_one():
    story = begun(deploy("sick"), LOSE_KEY, rolling={})
    story.user.recipes.append({**story.user.recipes[-1], "userdata": FAILED})
    story.take(deploy("none", rollout=BY_SURGE))
    assert (story.take(GROW).code, userdata(story)) == ("blocked", [SECRET] * 2)


def test_the_running_recipe_can_be_mended_while_the_group_has_a_newer_one():
    story = begun(rolling=None)
    story.user.recipes.append({**story.user.recipes[-1], "userdata": SECRET * 20})
    for step in (deploy("good"), LOSE_KEY, AGAIN):
        story.take(step)
    newer, servers = story.user.recipes[-1], set(story.project.servers)
    assert story.take({"do": "group", "rollout": {}}).code == "blocked"

    assert not give_first_recipe(story).code and set(story.project.servers) == servers

    story.user.recipes.append(newer)
    assert not story.take(deploy("none", rollout={})).code and userdata(story) == [SECRET * 20] * 2


@pytest.mark.parametrize("task", ["inline", "other", "absent"])
@pytest.mark.parametrize("kind", [None, "kill", "lose_reply"])
def test_a_group_that_leaves_its_launch_configuration_seals_it(task, kind):
    for at in range(1, 9) if kind else [0]:
        story = begun(named=True)
        digests, recipe = as_released(story), story.user.recipes[0]
        options = {"inline": {"launch_spec": recipe}, "other": {"launch_config": "app"}, "absent": {"state": "absent"}}
        if task == "other":
            story.publish({"name": "app", **recipe})
        story.oracle.options = options[task]
        story.oracle.dismissed |= set(story.project.servers) if task == "absent" else set()
        if kind:
            call(story, "scaling_group", Trouble(kind, at), name="web", **options[task])

        assert not call(story, "scaling_group", name="web", **options[task])[0].code

        assert_sealed(story, digests)
        assert kinds(story).count("launch_config") == 1 + (task == "other")


def test_a_launch_configuration_that_cannot_be_sealed_does_not_keep_its_group_from_being_deleted():
    story = begun(named=True)
    as_released(story)
    story.project.forbids_uploads = True
    result = story.take({"do": "group", "state": "absent"})
    assert (result.code, kinds(story), story.project.servers) == (None, ["launch_config"], {})
    assert any("may still have userdata in clear" in it for it in result.warnings)


def with_userdata_only_in_the_past():
    """The group's record is of format 2, and has no trace of userdata."""
    story = Simulation(Setup(named=True, check="http"))
    call(story, "launch_config", name="web", **story.user.recipes[0], userdata=SECRET)
    story.play(BEGIN)
    as_released(story)
    assert IN_CLEAR in visible(story)
    [record] = [it for it in story.project.records.values() if it["flotilla_kind"] == "scaling_group"]
    text = json.dumps({name: it for name, it in json.loads(record["flotilla_data_0"]).items() if name != "notes"})
    record.update(flotilla_format="2", flotilla_data_0=text, flotilla_sha256=hashlib.sha256(text.encode()).hexdigest())
    return story


def test_earlier_versions_are_sealed_although_the_current_one_has_no_userdata():
    story = with_userdata_only_in_the_past()

    result = story.take(HEAL)

    assert IN_CLEAR not in visible(story)
    assert any("rotate" in it for it in result.warnings)
    idle = [call(it, "scaling_group_heal", group="web")[1] for it in (story, begun(userdata=False))]
    assert (idle[0].writes, idle[0]._requests) == ([], idle[1]._requests)


def test_a_group_without_userdata_goes_on_where_no_key_can_be_made():
    story = with_userdata_only_in_the_past()
    story.project.forbids_uploads = True
    result = story.take(GROW)
    assert (result.code, serving(story)) == (None, [1, 2, 3])
    assert any("may still have userdata in clear" in it for it in result.warnings)


def test_a_rollout_that_wants_no_way_back_goes_on_without_the_key():
    story = begun(LOSE_KEY, rolling={})
    servers = set(story.project.servers)
    assert story.take(deploy("good")).code == "blocked"
    story.recover(fresh=False)
    assert servers.isdisjoint(story.project.servers) and serving(story) == [1, 2]
