# SPDX-License-Identifier: GPL-3.0-or-later
"""Sets of snapshots: taking and pruning them, with trouble at every write, and their end with the group."""

import itertools

import pytest

from . import modules
from .seam import Trouble, Wire
from .services import cinder
from .stage import replay
from .steps import BEGIN, HOOKS, SHRINK, STOP, by_hand, deploy
from .story import Setup

GROW = {"do": "adjust", "by": 1}


def group(*steps, **setup):
    return replay(Setup(**{"volumes": "data", **setup}), [BEGIN, *steps])


def snapshot(story, **step):
    story.project.sleep(60)
    return story.take({"do": "snapshot", **step})


def taken(story, **step):
    result = snapshot(story, **step)
    assert result.code is None, result.msg
    return result.values["set"]["id"]


def call(story, module, trouble=None, *, check=False, **options):
    story.oracle.options = options
    wire = Wire(story.project, story.oracle.watch, trouble and Trouble(*trouble))
    return modules.call(wire, module, options, check=check), wire


def tear_down(story, **options):
    story.oracle.dismissed |= story.project.servers.keys()
    return call(story, "scaling_group", name="web", state="absent", **options)[0]


def sets(story):
    """By id: how many snapshots Cinder has."""
    return {key: len(it) for key, it in story.oracle.backups.in_cinder().items()}


def volumes(story):
    return {it["name"]: it for it in story.project.volumes.values() if "flotilla" in it["metadata"]}


def first_of(story, set_id):
    return story.oracle.backups.in_cinder()[set_id][0]


def restored_by_hand(story, source):
    wanted = {"name": "restored", "size": 1, "metadata": {}, "snapshot_id": source["id"]}
    made = cinder.create_volume(story.project, {}, {"volume": wanted})["volume"]
    story.project.sleep(2)
    return made["id"]


def with_disposable_volumes():
    story = group()
    story.user.recipes[-1] = {**story.user.recipes[-1], "data_volumes": [{"name": "data", "size": 1, "retain": False}]}
    assert story.take(deploy("none")).code is None
    return story


def test_a_set_has_the_data_of_every_volume():
    story = group(deploy("volume", rollout={"method": "auto"}))
    for name, volume in volumes(story).items():
        volume["data"] = f"rows of {name}"

    shown = snapshot(story, check=True).values["set"]

    copied = {it["volume_id"]: it["data"] for it in story.oracle.backups.snapshots.values()}
    assert copied == {it["id"]: it["data"] for it in volumes(story).values()}
    assert (len(copied), shown["size"], shown["members"], shown["consistency"]) == (4, 4, ["web-1", "web-2"], "crash")


@pytest.mark.parametrize(
    ("steps", "slots", "consistency"),
    [([STOP], (), "stopped"), ([by_hand("stop", 1)], (), "crash"), ([by_hand("stop", 1)], [1], "stopped")],
)
def test_the_result_says_whether_the_servers_were_stopped(steps, slots, consistency):
    assert snapshot(group(*steps), slots=slots).values["set"]["consistency"] == consistency


def test_a_server_that_is_started_meanwhile_makes_it_a_crash():
    story = group(STOP)
    story.project.later(60.2, lambda: next(iter(story.project.servers.values())).update(status="ACTIVE", on=True))
    assert snapshot(story).values["set"]["consistency"] == "crash"


def test_keep_counts_the_whole_sets_of_one_name():
    story = group()
    weekly, nightly = taken(story, name="weekly"), [taken(story) for _ in range(3)]
    assert list(sets(story)) == [weekly, *nightly]

    result = snapshot(story, name=" Nightly ", keep=2)

    assert list(sets(story)) == [weekly, nightly[2], result.values["set"]["id"]]
    assert (result.values["deleted"], [it["id"] for it in result.values["sets"]]) == (nightly[:2], [*sets(story)][::-1])


def test_sets_of_one_second_differ():
    story = group()
    story.project.soon = lambda happen: happen()
    assert len({story.take({"do": "snapshot"}).values["set"]["id"] for _ in range(3)}) == len(sets(story)) == 3


def test_a_set_of_some_members_takes_no_backup_from_the_others():
    story = group()
    everybody, _, last = taken(story, keep=1), taken(story, keep=1, slots=[1]), taken(story, keep=1, slots=[1])
    assert sets(story) == {everybody: 2, last: 1}


def test_one_request_id_serves_a_loop_over_members():
    story = group()
    assert len({taken(story, request_id="job 7", slots=[it]) for it in (1, 2, 1)}) == len(sets(story)) == 2


@pytest.mark.parametrize("kind", Trouble.KINDS)
@pytest.mark.parametrize("request_id", [{"request_id": "today"}, {}], ids=["with an id", "without"])
def test_trouble_at_any_write_leaves_one_new_set_after_a_rerun(kind, request_id):
    for at in itertools.count(1):
        story = group()
        old = taken(story)
        result = snapshot(story, keep=1, trouble=(kind, at), **request_id)
        if not (result.code or result.warnings) and at > 7:
            break
        assert story.oracle.backups.whole(), "for a while there was no backup"
        assert kind not in ("lose_reply", "lose_request") or (result.code, len(sets(story))) == (None, 1)

        new = taken(story, keep=1, **request_id)

        assert (sets(story), new != old) == ({new: 2}, True), (at, story.diary)
        assert not request_id or result.code or new == result.values["set"]["id"]


@pytest.mark.parametrize("kind", Trouble.KINDS)
def test_trouble_while_the_pieces_of_a_killed_task_go(kind):
    for at in range(1, 8):
        story = group()
        snapshot(story, trouble=("kill", 3), request_id="today")
        snapshot(story, trouble=(kind, at), request_id="today")
        new = taken(story, request_id="today")
        assert sets(story) == {new: 2}, (at, story.diary)


@pytest.mark.parametrize("kind", Trouble.KINDS)
def test_trouble_at_any_write_of_a_deletion(kind):
    for at in range(1, 5):
        story = group()
        weekly, _ = taken(story, name="weekly"), taken(story)
        snapshot(story, state="absent", trouble=(kind, at))
        assert (snapshot(story, state="absent").code, sets(story)) == (None, {weekly: 2}), (at, story.diary)


def test_a_request_that_lands_after_it_was_sent_again_leaves_no_twin(monkeypatch):
    story, carry = group(), Wire.carry

    def late(wire, service, method, path, query, body):
        if (method, path) == ("POST", "/snapshots") and not wire.troubled:
            story.project.later(1.1, lambda: cinder.create_snapshot(story.project, {}, body))
        return carry(wire, service, method, path, query, body)

    monkeypatch.setattr(Wire, "carry", late)
    result = snapshot(story, trouble=("lose_request", 2))

    assert (result.plan.count(("delete_snapshot", "web-1")), sets(story)) == (1, {result.values["set"]["id"]: 2})


@pytest.mark.parametrize(("end", "code", "left"), [("error", "cloud_error", 1), ("creating", "timeout", 2)])
def test_a_set_that_cinder_fails_to_make_prunes_nothing(end, code, left):
    story = group()
    old = taken(story)
    volumes(story)["web-2-data"]["snapshots_end_as"] = end

    result = snapshot(story, keep=1)

    assert (result.code, result.values["set"], sets(story)[old], len(sets(story))) == (code, None, 2, left)
    del volumes(story)["web-2-data"]["snapshots_end_as"]
    began, result = story.project.now, snapshot(story, keep=1)
    assert (result.code, list(story.oracle.backups.whole())) == (None, [result.values["set"]["id"]])
    assert story.project.now - began < 90, "it waited again for what is stuck"


@pytest.mark.parametrize(("quota", "limit"), [("snapshots", 3), ("gigabytes", 6)])
def test_a_full_quota_is_refused_before_any_write(quota, limit):
    story = group()
    taken(story)
    story.project.volume_quotas[quota] = limit

    result = snapshot(story, keep=1, check=True)

    assert (result.code, result.writes, len(result.values["sets"])) == ("quota", [], 1)
    assert f"{quota} (limit {limit}," in result.msg
    story.project.volume_quotas[quota] += 1
    assert taken(story, keep=1)


def test_the_pieces_of_a_killed_task_do_not_fill_the_quota():
    story = group()
    story.project.volume_quotas["snapshots"] = 2
    snapshot(story, trouble=("kill", 3))
    assert {taken(story): 2} == sets(story)


@pytest.mark.parametrize(
    ("setup", "step", "words"),
    [
        ({"volumes": None}, {}, "has no `data_volumes`"),
        ({"volumes": "kept"}, {}, "has no `data_volumes`"),
        ({}, {"group": "wbe"}, "There is no scaling group 'wbe'"),
        ({}, {"slots": [3]}, "Its members are: web-1, web-2"),
        ({}, {"members": [" "]}, "`members` is empty"),
        ({}, {"keep": 0}, "at least 1"),
        ({}, {"name": "every night"}, "is not valid"),
        ({}, {"name": "nightly@1"}, "is not valid"),
        ({}, {"state": "absent", "keep": 7}, "neither `keep` nor `members`"),
        ({}, {"state": "absent", "slots": [1]}, "neither `keep` nor `members`"),
    ],
)
def test_bad_input_is_named(setup, step, words):
    result = snapshot(group(**setup), **step)
    assert (result.code, result.writes, words in result.msg) == ("invalid_input", [], True), result.msg


def test_a_volume_that_cinder_would_refuse_is_named_first():
    story = group(by_hand("shelve", 2))
    result = snapshot(story)
    assert (result.code, result.writes, "web-2-data" in result.msg) == ("blocked", [], True)
    assert taken(story, slots=[1])


def test_it_needs_no_hooks_and_refills_nobody():
    story = group(by_hand("delete", 2), hooks=HOOKS, pool="plain")
    assert ({taken(story): 2}, len(story.project.servers)) == (sets(story), 1)


@pytest.mark.parametrize("purge", [False, True], ids=["pruning", "purge"])
def test_a_snapshot_with_a_copied_mark_is_left_alone(purge):
    story = group(size=1)
    original = first_of(story, taken(story))
    wanted = {"force": True, **{key: original[key] for key in ("volume_id", "name", "metadata")}}
    copy = cinder.create_snapshot(story.project, {}, {"snapshot": wanted})["snapshot"]

    for _ in range(2):
        story.project.sleep(5)
        options = {"group": "web", "name": "nightly", "keep": 1}
        result = tear_down(story, purge=True) if purge else call(story, "scaling_group_snapshot", **options)[0]

    left = story.oracle.backups.snapshots
    assert (result.code, original["id"] in left, copy["id"] in left) == (None, False, True)


def test_the_sets_of_an_earlier_group_of_that_name_are_left_alone():
    story = group()
    old = taken(story)
    for snapshot_ in story.oracle.backups.in_cinder()[old]:
        snapshot_["metadata"]["flotilla"] = snapshot_["metadata"]["flotilla"].replace(" id=", " id=other")
    result = call(story, "scaling_group_snapshot", group="web", name="nightly", keep=1)[0]
    assert (sets(story)[old], len(result.values["sets"])) == (2, 1)


def test_a_damaged_set_does_not_count_and_goes_only_by_its_id():
    story = group()
    first, second = taken(story), taken(story)
    del story.oracle.backups.promised[second]
    cinder.delete_snapshot(story.project, {}, None, first_of(story, second)["id"])

    result = snapshot(story, keep=2)

    third = result.values["set"]["id"]
    assert (sets(story), second in result.warnings[0]) == ({first: 2, second: 1, third: 2}, True)
    snapshot(story, name=second, state="absent")
    assert list(sets(story)) == [first, third]


def test_a_snapshot_that_the_backend_holds_fails_no_backup():
    story = group()
    story.project.clones_hold_snapshots = True
    held = taken(story)
    clone = restored_by_hand(story, first_of(story, held))

    for _ in range(3):
        result = snapshot(story, keep=1)
        assert (result.code, sets(story)) == (None, {held: 1, result.values["set"]["id"]: 2})
        assert "a volume that was made from it" in result.warnings[0]

    assert snapshot(story, name=held, state="absent").code == "blocked"
    del story.project.volumes[clone]
    assert {taken(story, keep=1): 2} == sets(story)


def test_a_member_that_has_left_keeps_its_last_set_and_its_volume():
    story = with_disposable_volumes()
    _, last = taken(story), taken(story)

    result = story.take(SHRINK)

    assert (result.code, result.warnings, [it["name"] for it in result.values["retained"]]) == (
        None,
        [],
        ["web-2-data"],
    )
    assert {last: 2, taken(story, keep=1): 1} == sets(story)
    snapshot(story, name=last, state="absent")
    story.take({"do": "group"})
    assert list(volumes(story)) == ["web-1-data"]


@pytest.mark.parametrize("retain", [True, False])
def test_sets_outlive_the_group_until_a_purge(retain):
    story = group() if retain else with_disposable_volumes()
    kept = taken(story)

    for result in (tear_down(story, check=True), tear_down(story), tear_down(story)):
        shown = [it for it in result.values["retained"] if it["type"] == "snapshot"]
        assert (result.code, len(result.values["retained"])) == (None, 4)
        assert [(it["slot"], it["size"], it["set"]) for it in shown] == [(1, 1, kept), (2, 1, kept)]
        assert all(it["created"].startswith("2027") for it in shown)
    assert (result.writes, sets(story), len(volumes(story)), story.project.servers) == ([], {kept: 2}, 2, {})

    forecast, result = tear_down(story, purge=True, check=True), tear_down(story, purge=True)

    assert (result.code, result.warnings, sorted(result.plan)) == (None, [], sorted(forecast.plan))
    assert (sets(story), volumes(story), story.project.records) == ({}, {}, {})


@pytest.mark.parametrize("kind", Trouble.KINDS)
def test_trouble_at_any_write_of_a_purge(kind):
    for at in range(1, 9):
        story = group(size=1)
        taken(story), snapshot(story, trouble=("kill", 2))
        forecast = tear_down(story, purge=True, check=True)
        assert forecast.plan.count(("delete_snapshot", "web-1")) == 2
        call(story, "scaling_group", (kind, at), name="web", state="absent", purge=True)
        result = tear_down(story, purge=True)
        assert (result.code, sets(story), volumes(story), story.project.records) == (None, {}, {}, {}), (at, result)


def test_a_purge_says_why_a_snapshot_stays():
    story = group(size=1)
    story.project.clones_hold_snapshots = True
    clone = restored_by_hand(story, first_of(story, taken(story)))
    assert "a volume that was made from it" in tear_down(story, purge=True).msg
    del story.project.volumes[clone]
    assert (tear_down(story, purge=True).code, sets(story), volumes(story)) == (None, {}, {})


def test_a_purge_deletes_a_slots_volume_before_the_snapshot_that_it_was_made_from():
    story = group(size=1)
    story.project.clones_hold_snapshots = True
    source = first_of(story, taken(story))
    story.take(deploy("volume", rollout={"method": "auto"}))
    taken(story)
    volumes(story)["web-1-more"]["snapshot_id"] = source["id"]
    assert (tear_down(story, purge=True).code, sets(story), volumes(story)) == (None, {}, {})


def test_the_status_of_a_deleted_group_lists_its_snapshots():
    story = group(size=1)
    kept = first_of(story, taken(story))
    tear_down(story)
    [shown] = call(story, "scaling_group_info", check=True, name="web", include_deleted=True)[0].values[
        "scaling_groups"
    ]
    assert [(it["id"], it["size"]) for it in shown["retained"] if it["type"] == "snapshot"] == [(kept["id"], 1)]


def test_a_purge_takes_the_snapshots_of_a_detached_member_and_leaves_its_volume():
    story = group()
    taken(story)
    volume = volumes(story)["web-2-data"]
    assert story.take({"do": "member", "slots": [2], "state": "detached"}).code is None
    assert (tear_down(story, purge=True).code, sets(story), volume["status"]) == (None, {}, "in-use")


def test_a_deleted_groups_sets_can_be_deleted_or_return_with_it():
    story = group()
    nightly, _ = taken(story), taken(story, name="weekly")
    tear_down(story)
    assert (snapshot(story, name="weekly", state="absent").code, sets(story)) == (None, {nightly: 2})
    assert story.user.begin().code is None
    assert {taken(story, keep=1): 2} == sets(story)


@pytest.mark.parametrize("deleted", [False, True])
def test_sets_survive_a_lost_record(deleted):
    story = group()
    whole = taken(story)
    snapshot(story, trouble=("kill", 2))
    assert not deleted or tear_down(story).code is None
    story.project.records.clear()
    assert snapshot(story).code == "bad_record"

    assert story.take(deploy("none", desired_capacity=2, dns={"enabled": False})).code is None

    result = snapshot(story)
    assert [it["status"] for it in result.values["sets"]] == ["whole", "damaged", "whole"]
    assert result.values["sets"][-1]["id"] == whole


def test_a_run_with_no_change_does_not_look_at_snapshots():
    story = with_disposable_volumes()
    story.take(SHRINK), story.take(GROW)
    before = call(story, "scaling_group", name="web")[1]._requests
    taken(story)
    assert call(story, "scaling_group", name="web")[1]._requests == before
    story.take(SHRINK)
    assert call(story, "scaling_group", name="web")[1]._requests == before
