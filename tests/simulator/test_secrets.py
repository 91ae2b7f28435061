# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 12, and life without the key. Field report 112. The oracle also searches every write for the secrets."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.sealing import Key
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import decode
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec

from . import modules, readers
from .seam import Trouble, Wire
from .stage import Simulation, replay
from .steps import AGAIN, BEGIN, HEAL, IN_PLACE, SHRINK, STOP, SURGE, by_hand, deploy, serving
from .story import Setup

SECRET = "password=the-first-secret"
LOSE_KEY, GROW = {"do": "by_hand", "action": "delete_key"}, {"do": "adjust", "by": 1}
REPLACE = {"do": "member", "slots": [1], "state": "replaced"}
RIGHT, WRONG = "r" * 32, "w" * 32
either_source = pytest.mark.parametrize("named", [False, True], ids=["inline", "named"])


def begun(*steps, **setup):
    return replay(Setup(**{"userdata": True, "check": "http", "rolling": IN_PLACE, **setup}), [BEGIN, *steps])


def call(story, module, trouble=None, **options):
    wire = Wire(story.project, story.oracle.watch, trouble)
    return modules.call(wire, module, options), wire


def members(story):
    [group] = call(story, "scaling_group_info", name="web")[0].values["scaling_groups"]
    return [(it["outdated"], it["drift"]) for it in group["members"]]


def userdata(story):
    return [it["userdata"] for it in story.project.servers.values()]


def kinds(story):
    return sorted(it["flotilla_kind"] for it in story.project.records.values())


def visible(story):
    project = story.project
    return json.dumps(
        [project.records, [it["metadata"] for it in (*project.servers.values(), *project.volumes.values())]]
    )


@contextmanager
def key(monkeypatch, value):
    with monkeypatch.context() as patch:
        patch.setenv("FLOTILLA_KEY", value)
        yield


@either_source
def test_nothing_that_a_reader_sees_follows_from_the_userdata_alone(named):
    """Two projects that are alike but for their keys share no digest, so none can be worked out from a guess."""

    def digests(story):
        marks = set(re.findall(r"key=(\w{16,})", visible(story)))
        return marks | {
            call(story, "scaling_group_info")[0].values["scaling_groups"][0]["launch_spec"]["userdata_sha256"]
        }

    one, other = (digests(begun(named=named, volumes="boot")) for _ in range(2))
    assert len(one) == 2 and one.isdisjoint(other)
    assert digests(begun(userdata=False)) == digests(begun(userdata=False)), "the projects differ in something else"


@either_source
@pytest.mark.parametrize(
    "steps",
    [[GROW], [REPLACE], [by_hand("sicken", 1), {"do": "heal", "limit": "100%"}], [by_hand("delete", 1), HEAL]],
    ids=["growth", "a replacement", "healing", "a refill"],
)
def test_without_the_key_no_server_goes_or_boots(named, steps):
    story = begun(LOSE_KEY, *steps[:-1], named=named)
    servers = set(story.project.servers)

    result = story.take(steps[-1])

    assert (result.code, "is gone" in result.msg, set(story.project.servers)) == ("blocked", True, servers)
    story.take(deploy("none"))
    assert not story.take(steps[-1]).code and set(userdata(story)) == {SECRET}


@pytest.mark.parametrize("terms", [IN_PLACE, SURGE])
def test_a_rollout_that_was_cut_short_does_not_go_on_without_the_key(terms):
    story = begun(deploy("good", kill=1), LOSE_KEY, rolling=terms)
    assert story.take({"do": "group", "rollout": {}}).code == "blocked"
    assert serving(story) == [1, 2]


def test_without_the_key_only_a_person_makes_the_group_smaller():
    story = begun(LOSE_KEY, size=3)
    held = story.take({"do": "autoscale", "load": 1})
    assert (held.values["recommendation"]["size"], "is gone" in held.warnings[0], serving(story)) == (
        3,
        True,
        [1, 2, 3],
    )
    assert not story.take(SHRINK).code and serving(story) == [1, 2]
    assert not story.take({"do": "group", "state": "absent"}).code and not story.project.servers


@either_source
def test_userdata_that_is_given_again_outdates_nobody_and_shows_as_drift(named):
    story = begun(LOSE_KEY, named=named)
    servers = set(story.project.servers)

    story.take(deploy("none"))
    story.take(GROW)

    assert servers < set(story.project.servers)
    assert members(story) == [(False, ["userdata"]), (False, ["userdata"]), (False, [])]
    story.take({"do": "group", "rollout": {"drifted": True}})
    assert servers.isdisjoint(story.project.servers) and members(story) == [(False, [])] * 3


def test_userdata_that_visibly_differs_is_a_new_version_also_without_the_key():
    story = begun(LOSE_KEY)
    story.user.recipes.append({**story.user.recipes[-1], "userdata": SECRET * 20})
    story.take(deploy("none"))
    assert userdata(story) == [SECRET * 20] * 2 and members(story) == [(False, [])] * 2


def test_the_userdata_of_a_failed_version_does_not_pass_for_the_good_one():
    story = begun(rolling={**IN_PLACE, "rollback": True})
    story.user.recipes.append({**story.user.recipes[-1], "userdata": "password=the-failed-secret"})
    for step in (deploy("sick"), LOSE_KEY, AGAIN):
        story.take(step)
    assert len(story.oracle.wishes["rejection"]["spec"]["sealed_userdata"]["ciphertexts"]) == 1
    assert "password=the-failed-secret" not in [
        it["userdata"] for it in story.project.servers.values() if it["fate"] == "good"
    ]


@either_source
def test_a_run_with_a_wrong_key_costs_nothing(monkeypatch, named):
    with key(monkeypatch, RIGHT):
        story = begun(named=named)
    servers = set(story.project.servers)
    with key(monkeypatch, WRONG):
        assert story.take(REPLACE).code == "blocked"
        assert not story.take(deploy("none")).code
    with key(monkeypatch, RIGHT):
        assert not story.take(GROW).code
        story.take(deploy("none"))

    assert servers < set(story.project.servers) and members(story) == [(False, [])] * 3
    assert userdata(story) == [SECRET] * 3 and "key" not in kinds(story)


def test_a_change_that_was_given_with_a_wrong_key_rolls_out_with_the_right_one(monkeypatch):
    with key(monkeypatch, RIGHT):
        story = begun()
    with key(monkeypatch, WRONG):
        story.take(deploy("userdata"))
    assert userdata(story) == [SECRET] * 2
    with key(monkeypatch, RIGHT):
        story.take(AGAIN)
    assert userdata(story) == [story.user.recipes[-1]["userdata"]] * 2


def test_a_key_that_is_not_set_is_not_replaced_by_an_image(monkeypatch):
    with key(monkeypatch, RIGHT):
        story = begun(named=True)
    recipe = story.user.recipes[-1]
    for module, options in (("launch_config", recipe), ("scaling_group", {"launch_spec": recipe})):
        result, wire = call(story, module, name="web", **options)
        assert ("is not set" in result.msg, wire.writes) == (True, [])


def test_old_versions_are_not_deleted_by_a_run_that_cannot_open_them(monkeypatch):
    story = Simulation(Setup(userdata=True))
    for value in (RIGHT, WRONG):
        with key(monkeypatch, value):
            story.publish({"name": "app", **story.user.recipes[0], "keep_versions": 1})
    assert kinds(story) == ["launch_config"] * 2


@either_source
def test_where_uploads_are_forbidden_nothing_is_left(named):
    story = Simulation(Setup(userdata=True))
    story.project.forbids_uploads, recipe = True, story.user.recipes[0]
    options = recipe if named else {"launch_spec": recipe, "desired_capacity": 1}
    result, _ = call(story, "launch_config" if named else "scaling_group", name="web", **options)
    assert (result.code, "FLOTILLA_KEY" in result.msg, result.plan) == ("forbidden", True, [])
    assert not (story.project.records or story.project.servers)


def test_a_refused_task_and_check_mode_make_no_key():
    story = Simulation(Setup(userdata=True))
    options = {"name": "web", "launch_spec": story.user.recipes[0], "desired_capacity": 2}
    wire = Wire(story.project, story.oracle.watch)
    assert modules.call(wire, "scaling_group", options, check=True).plan
    story.project.instance_quota = 1
    assert (modules.call(wire, "scaling_group", options).code, wire.writes) == ("quota", [])


def test_the_same_userdata_from_another_source_outdates_nobody():
    story = begun()
    servers = set(story.project.servers)
    story.publish({"name": "app", **story.user.recipes[0]})
    story.take({"do": "group", "launch_config": "app"})
    assert set(story.project.servers) == servers and members(story) == [(False, [])] * 2


@pytest.mark.parametrize("kind", Trouble.KINDS)
@pytest.mark.parametrize("at", range(1, 6))
def test_trouble_while_the_key_is_made(kind, at):
    story = Simulation(Setup(userdata=True))
    options = {"name": "web", "launch_spec": story.user.recipes[0], "desired_capacity": 1}
    assert call(story, "scaling_group", Trouble(kind, at), **options)[1].troubled
    assert not call(story, "scaling_group", **options)[0].code
    assert (userdata(story), kinds(story)) == ([SECRET], ["key", "scaling_group"])


def as_released(story):
    """Turn the project into what 0.2.0 would have left, but for the record's format. Returns the digests."""
    project, digests = story.project, {}
    [material] = project.image_data.values()

    def opened(value):
        if isinstance(value, list):
            return list(map(opened, value))
        if not isinstance(value, dict):
            return value
        if "sealed_userdata" not in value:
            return {name: opened(it) for name, it in value.items()}
        spec = decode(LaunchSpec, value)
        secret = base64.b64encode(Key("", material).open(spec.sealed_userdata.ciphertexts[0])).decode()
        clear = {**{name: it for name, it in value.items() if name != "sealed_userdata"}, "userdata": secret}
        digests[spec.digest] = decode(LaunchSpec, clear).digest
        return clear

    def renamed(text):
        return re.sub(r"\bs[0-9a-f]{16}\b", lambda it: digests.setdefault(it[0], it[0][1:]), text)

    story.by_hand("delete_key")
    documents = [(it, opened(json.loads(it["flotilla_data_0"]))) for it in project.records.values()]
    for record, document in documents:
        text = renamed(json.dumps(document))
        record.update(flotilla_data_0=text, flotilla_sha256=hashlib.sha256(text.encode()).hexdigest())
    for item in (*project.servers.values(), *project.volumes.values()):
        item["metadata"] = {name: renamed(it) for name, it in item["metadata"].items()}
    story.project.sleep(10)
    return set(digests.values())


def assert_sealed(story, digests):
    known = digests.union(*map(readers.forms, story.oracle.secrets))
    assert [it for it in known if it in visible(story)] == []


CANARY = {**IN_PLACE, "canary": 1}
PASTS = {
    "at rest": [],
    "stopped": [STOP],
    "with a standby": [{"do": "member", "slots": [1], "standby": True}],
    "with a held canary": [deploy("userdata", rollout=CANARY)],
    "rolled back": [deploy("userdata"), deploy("sick", rollout={**IN_PLACE, "rollback": True})],
    "killed in a rollout": [deploy("userdata", kill=4)],
    "killed in a live update": [deploy("metadata", kill=2, rollout={**IN_PLACE, "method": "auto"})],
}


@either_source
@pytest.mark.parametrize("past", PASTS)
def test_the_first_run_seals_what_was_stored_in_clear(named, past):
    story, twin = (begun(*PASTS[past], named=named, volumes="boot") for _ in range(2))
    digests = as_released(story)
    assert digests and members(story) == members(twin)

    result, usual = story.take(HEAL), twin.take(HEAL)

    assert_sealed(story, digests)
    assert [it for it in result.plan if it[0] not in ("update_group", "mark_server", "mark_volume")] == [
        it for it in usual.plan if it[0] not in ("update_group", "mark_server", "mark_volume")
    ]
    assert members(story) == members(twin) and any("rotate" in it for it in result.warnings)
    story.recover(fresh=False)


@pytest.mark.parametrize("kind", Trouble.KINDS)
@pytest.mark.parametrize("module", ["launch_config", pytest.param("scaling_group_heal", marks=pytest.mark.soak)])
def test_trouble_at_each_write_of_the_sealing(kind, module):
    for at in range(1, 30):
        story = begun(deploy("userdata", rollout=CANARY), named=True, volumes="boot")
        before, servers, digests = members(story), set(story.project.servers), as_released(story)
        options = {"name": "web", **story.user.recipes[-1]} if module == "launch_config" else {"group": "web"}
        if not call(story, module, Trouble(kind, at), **options)[1].troubled:
            break
        assert members(story) == before
        assert not call(story, module, **options)[0].code and not story.take(HEAL).code
        assert_sealed(story, digests)
        assert (members(story), set(story.project.servers)) == (before, servers)
        assert kinds(story) == ["key", "launch_config", "launch_config", "scaling_group"]
    assert 6 < at < 29


def test_a_locked_server_gets_its_new_mark_later_and_is_never_outdated():
    story = begun(by_hand("lock", 1))
    digests = as_released(story)
    story.take(deploy("none"))
    assert members(story) == [(False, [])] * 2
    for step in (by_hand("unlock", 1), HEAL):
        story.take(step)
    assert_sealed(story, digests)


@either_source
def test_a_record_that_was_lost_before_it_was_sealed_leaves_no_digest_behind(named):
    story = begun(named=named, volumes="boot")
    digests = as_released(story)
    story.project.records.clear()
    story.take(deploy("none", dns={"enabled": False}))
    assert members(story) == [(False, [])] * 2
    assert_sealed(story, digests)


def test_a_group_in_clear_is_deleted_without_a_key():
    story = begun()
    as_released(story)
    story.project.forbids_uploads = True
    assert "FLOTILLA_KEY" in story.take(HEAL).msg
    assert not story.take({"do": "group", "state": "absent"}).code
    assert not (story.project.records or story.project.servers)
