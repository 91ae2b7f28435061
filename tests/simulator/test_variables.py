# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 12 for a version's variables, which of them are taken, and life without their key or their record."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options import application

from .steps import AGAIN, HEAL, SHRINK, deploy, serving
from .test_applications import (
    BROKEN,
    FIRST,
    GROW,
    SECOND,
    begun,
    by_roles,
    call,
    release,
    releases,
    servers,
    shown,
    versions,
)
from .test_secrets import LOSE_KEY, RIGHT, key, kinds, visible


def test_neither_the_cloud_nor_a_result_shows_a_value():
    story, said = begun(named=True), []
    for step in (release(SECOND), release(BROKEN), GROW, SHRINK):
        said += [repr(replace(story.take(step), writes=[])), visible(story), repr(shown(story))]
    assert not [it for it in (FIRST, SECOND, BROKEN) if it in " ".join(said)]


def test_roles_without_variables_need_no_key():
    story = begun(application=False)
    call(story, "scaling_group", name="web", lifecycle=by_roles("key", release_roles=True))
    result = call(story, "scaling_group", name="web", lifecycle=by_roles("key", "second", release_roles=True))
    assert (result.values["pending"]["vars"], len(result.values["pending"]["added"])) == ({}, 1)
    assert "key" not in kinds(story)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        *(({it: 1}, f"`{it}`") for it in ("ansible_host", "hostvars", "playbook_dir", "scaled_service_roles")),
        *(({it: 1}, f"`{it}`") for it in ("flotilla_member", "__run", "class", "true")),
        *(({it: 1}, "no variable name") for it in ("a-secret", "1st", "", "é", "line\n")),
        *((it, "must be a dict") for it in ("a-secret", "[1]", "a: secret", "null")),
        ({"large": "a-secret" * 7000}, "may not exceed"),
    ],
    ids=lambda it: str(it)[:30],
)
def test_bad_variables_are_refused(given, words):
    result = call(begun(size=1), "scaling_group", name="web", vars=given, lifecycle=by_roles("key"))
    assert (result.code, words in result.msg, "secret" in result.msg, result.writes) == (
        "invalid_input",
        True,
        False,
        [],
    )


def test_the_same_variables_in_another_form_are_no_change():
    story = begun(deploy("none", vars={"a": {"x": 1, "y": "é"}, "b": None}), size=2)
    for given in ('{"b": null, "a": {"y": "\\u00e9", "x": 1}}', "", None):
        result = call(story, "scaling_group", name="web", vars=given, lifecycle=by_roles("key"))
        assert (result.code, result.plan, result.writes) == (None, [], [])


def test_variables_need_roles():
    story = begun(application=False, hooks=())
    result = call(story, "scaling_group", name="web", vars={"a": 1})
    assert (result.code, "has none" in result.msg, result.writes) == ("invalid_input", True, [])


def test_a_reserved_name_in_a_record_reaches_no_role(monkeypatch):
    story = begun(size=2, rolling=None)
    with monkeypatch.context() as patch:  # as another program could have written it
        patch.setattr(application, "parse_variables", lambda given: given)
        assert call(story, "scaling_group", name="web", vars={"ansible_host": "elsewhere"}).code is None

    result = story.take(GROW)

    assert (result.code, "`ansible_host`" in result.msg, result.writes, story.roles_run) == ("bad_record", True, [], [])


def test_a_caller_without_a_key_of_its_own_gets_no_server():
    result = call(begun(), "scaling_adjustment", group="web", adjustment=1, lifecycle=by_roles(None))
    assert (result.code, result.writes) == ("hooks_required", [])


@pytest.mark.parametrize("step", [GROW, SHRINK, {"do": "member", "slots": [1], "state": "replaced"}, release(SECOND)])
def test_without_the_key_no_server_comes_or_goes(step):
    story = begun(LOSE_KEY)
    before = servers(story)

    result = story.take(step)

    assert (result.code, "variables of" in result.msg, story.roles_run) == ("blocked", True, [])
    assert (servers(story), serving(story)) == (before, [1, 2, 3])


@pytest.mark.parametrize("userdata", [False, True])
def test_variables_that_are_given_again_mend_a_lost_key(userdata):
    story = begun(LOSE_KEY, userdata=userdata)
    before = servers(story)
    assert "cannot be decrypted" in " ".join(story.take(HEAL).warnings)

    for step in (release(FIRST, rollout={"rollback": False}), GROW):
        assert story.take(step).code is None

    assert (servers(story)[:3], releases(story), versions(story)) == (before, [FIRST] * 4, [2] * 4)


def test_growth_behind_a_step_names_the_way_past_lost_variables():
    story = begun(LOSE_KEY, rolling={"steps": [1], "rollback": False})
    grown = {"desired_capacity": 4}

    assert "`rollout: {rollback: false, steps: []," in story.take(release(FIRST, **grown)).msg
    assert story.take(release(FIRST, **grown, rollout={"steps": [], "rollback": False})).code is None

    assert (releases(story), versions(story)) == ([FIRST] * 4, [2] * 4)


def test_removal_roles_whose_variables_are_lost_get_those_deployed_since():
    story = begun(LOSE_KEY, size=2, rolling={"rollback": False})

    assert story.take(release(SECOND, "good")).code is None

    assert (story.roles_run.count(("removing", "web-1", SECOND)), versions(story)) == (1, [2, 2])


def test_a_key_that_is_only_out_of_reach_makes_no_new_version(monkeypatch):
    with key(monkeypatch, RIGHT):
        story = begun()

    result = story.take(release(FIRST))

    assert ("FLOTILLA_KEY" in result.msg, result.writes, "key" in kinds(story)) == (True, [], False)


@pytest.mark.parametrize(("name", "version"), [(SECOND, 2), ("the-next-release", 3)])
def test_a_lost_record_costs_no_server(name, version):
    story = begun(release(SECOND), pool=None)
    before, records = servers(story), story.project.records
    for lost in [record for record, it in records.items() if it["flotilla_kind"] == "scaling_group"]:
        del records[lost]
    settings = {"health_check": story.user.health_check, "rolling_update": {}, "dns": {"enabled": False}}

    for step in (release(name, **settings), {"do": "member", "slots": [1, 2, 3], "protected": False}, release(name)):
        assert story.take(step).code is None

    assert (servers(story), releases(story), versions(story)) == (before, [name] * 3, [version] * 3)
    assert story.take(AGAIN).writes == []
