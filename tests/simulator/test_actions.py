# SPDX-License-Identifier: GPL-3.0-or-later
"""Rolling actions, and `max_age`."""

import pytest

from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, START, STOP, act, any_trouble, by_hand, deploy, serving, targets
from .story import Setup
from .test_applications import by_roles, call, servers, shown, versions

ROLES = {"application": True, "hooks": HOOKS}
CANCEL = act("cancel")


def begun(*steps, **setup):
    story = replay(Setup(**{"size": 3, "check": "http", "pool": "plain", "rolling": {}} | setup), [BEGIN, *steps])
    story.roles_run.clear()
    return story


def patched(story):
    return [name for kind, name, _ in story.roles_run if kind == "acting"]


@pytest.mark.parametrize(
    ("whom", "order"),
    [
        ({}, [1, 2, 3]),
        ({"last": [1]}, [2, 3, 1]),
        ({"slots": [3, 1]}, [3, 1]),
        ({"slots": [3, 2, 1], "last": [3]}, [2, 1, 3]),
    ],
)
@pytest.mark.parametrize(("verb", "write", "way"), [("reboot", "stop", "rebooted"), ("replace", "delete", "replaced")])
def test_members_have_their_turns_in_order(verb, write, way, whom, order):
    story, names = begun(dns=True), [f"web-{it}" for it in order]
    before = servers(story)
    result = story.take(act(verb, check=True, **whom))
    assert targets(result, f"{write}_server") == result.values[way] == names
    assert not targets(result, "delete_dns_record")
    renewed = [slot for slot, (old, new) in enumerate(zip(before, servers(story), strict=True), 1) if old != new]
    assert (renewed, serving(story)) == (sorted(order) if verb == "replace" else [], [1, 2, 3])


@pytest.mark.parametrize("step", [act("reboot", last=[1], terms={"max_unavailable": 3}), deploy("good")])
def test_the_last_goes_alone_however_large_the_budget(step):
    story = begun(rolling={"max_unavailable": 3, "last": ["web-1"]})
    plan = story.take(step).plan
    assert plan.index(("drain_from_pool", "web-1")) > max(plan.index(("join_pool", it)) for it in ("web-2", "web-3"))


def test_the_last_is_no_canary():
    story = begun()
    story.take(deploy("good", rollout={"canary": 1, "last": ["web-1"]}))
    assert versions(story) == [1, 2, 1]


@any_trouble
@pytest.mark.parametrize(
    ("step", "setup"),
    [(act("reboot"), {}), (act("reboot", roles=True), {**ROLES, "check": None}), (act("replace"), {"volumes": "data"})],
    ids=["reboot", "patch", "replace"],
)
def test_after_trouble_at_any_write_each_member_has_one_turn(step, setup, kind):
    """The oracle counts the turns. A timer's healing comes between the two tries."""
    for at in range(1, 60):
        story = begun(**{"size": 2, **setup})
        first = story.take({**step, "request_id": "once", "trouble": (kind, at)})
        if not story._wire.troubled:
            break
        story.project.sleep(700)
        story.take(HEAL)
        assert not story.take({**step, "request_id": "once"}).code, (at, first.msg)
        assert (serving(story), shown(story)["action"]) == ([1, 2], None)
    assert 10 < at < 59


def test_only_a_request_id_keeps_an_action_that_is_over_from_running_again():
    story = begun()
    done = [story.take(it).values["rebooted"] for it in (act("reboot", slots=[2]), AGAIN)]
    done += [story.take(act("reboot", request_id="x", **it)).values["rebooted"] for it in ({"slots": [2]}, {}, {})]
    assert done == [["web-2"], ["web-2"], ["web-2"], ["web-1", "web-3"], []]


@pytest.mark.parametrize("pool", [None, "plain", "quick"])
def test_the_first_member_that_does_not_come_back_stops_the_rest(pool):
    story = begun(pool=pool)
    second = story.project.servers[story.server_id(2)]

    def sicken_once_it_is_off():
        second["ailing"] = not second["on"]
        story.project.later(0.1, sicken_once_it_is_off) if second["on"] else None

    sicken_once_it_is_off()
    for stopped in (["web-1", "web-2"], []):
        result = story.take(act("reboot", terms={"max_unavailable": 1}))
        assert (result.code, targets(result, "stop_server")) == ("unhealthy", stopped)
        assert "web-2" in result.msg
    assert [shown(story)["action"][it] for it in ("done", "stopped_at")] == [["web-1"], "web-2"]

    assert story.take(act("replace", slots=[2])).values["replaced"] == ["web-2"]
    assert targets(story.take(act("reboot", terms={"max_unavailable": 1})), "stop_server") == ["web-3"]
    assert (serving(story), shown(story)["action"]) == ([1, 2, 3], None)


def test_a_reboot_that_cures_a_sick_member_takes_it_first():
    story = begun(by_hand("sicken", 3), pool="quick", grace=60)
    sick = story.project.servers[story.server_id(3)]

    def cure_once_it_is_off():
        sick["ailing"] = sick["on"]
        story.project.later(0.1, cure_once_it_is_off) if sick["on"] else None

    story.project.sleep(100)
    cure_once_it_is_off()
    assert story.take(act("reboot")).values["rebooted"] == ["web-3", "web-1", "web-2"]


def test_configure_runs_the_roles_of_each_members_own_version():
    story = begun(deploy("none", vars={"release": "the-second-release"}, rollout={"canary": 1}), **ROLES)
    assert not story.take(act("configure")).code
    assert [it[1:] for it in story.roles_run] == [
        ("web-1", "the-second-release"),
        ("web-2", "the-first-release"),
        ("web-3", "the-first-release"),
    ]
    assert versions(story) == [2, 1, 1]


def test_configure_ships_no_files_that_are_not_released():
    result = begun(**ROLES).take(act("configure", files="second"))
    assert "their files are not those of its version" in result.msg and not result.writes


def test_without_a_health_check_the_roles_judge_a_reboot():
    story = begun(check=None, **ROLES)
    story.take(act("reboot", slots=[2]))
    assert story.roles_run == [("added", "web-2", "the-first-release")]


@pytest.mark.parametrize("way_out", [act("reboot", roles=True), CANCEL])
def test_a_member_whose_patch_failed_stays_out_until_the_action_ends(way_out):
    story = begun(act("reboot", roles=True, hooks="acting"))
    healing = story.take(HEAL)
    assert serving(story) == [2, 3] and any("is unfinished" in it for it in healing.warnings)
    assert not story.take(way_out).code
    assert patched(story) == ([] if way_out is CANCEL else ["web-1", "web-2", "web-3"])
    assert (serving(story), shown(story)["action"]) == ([1, 2, 3], None)


@pytest.mark.parametrize("then", [CANCEL, HEAL, deploy("none")])
@pytest.mark.parametrize("how", [{"trouble": ("interrupt", 4)}, {"hooks": "removing"}])
def test_no_other_task_deletes_a_server_for_an_action_that_was_stopped(how, then):
    story = begun(**ROLES)
    before = servers(story)
    assert story.take(act("replace", terms={"max_unavailable": 2}, **how)).code
    story.project.sleep(700)
    assert not story.take(then).code
    assert (servers(story), serving(story)) == (before, [1, 2, 3])


def during_the_first_patch(story, module, **options):
    """Another run's call comes between two of the action's. Returns the results of both."""
    patch, found = story.run_action_roles, []

    def meanwhile(handles, *, end):
        if handles and not found:
            found.append(call(story, module, **{"lifecycle": by_roles("another key"), **options}))
        patch(handles, end=end)

    story.run_action_roles = meanwhile
    own = story.user.take(act("reboot", roles=True, terms={"max_unavailable": 1}))
    return own, found[0]


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("scaling_adjustment", {"group": "web", "adjustment": -1}),
        ("scaling_group_heal", {"group": "web"}),
        ("scaling_group", {"name": "web", "rollout": {"action": "reboot", "max_unavailable": 1}}),
        ("scaling_group", {"name": "web", "rollout": {"action": "replace", "members": ["web-1"]}}),
    ],
)
def test_no_other_run_touches_a_member_that_is_being_patched(module, options):
    story = begun(**{**ROLES, "hooks": ("added",)})
    own, other = during_the_first_patch(story, module, **options)
    assert "web-1" not in dict(other.plan).values() and not own.code
    assert patched(story) == [f"web-{it}" for it in serving(story)] and "web-1" in patched(story)


def test_of_two_runs_at_the_same_roles_only_the_later_gives_the_member_its_traffic():
    story = begun(**ROLES)
    lifecycle = by_roles("another key", action_roles=["patch"])
    rollout = {"action": "reboot", "max_unavailable": 1}
    own, other = during_the_first_patch(story, "scaling_group", name="web", rollout=rollout, lifecycle=lifecycle)
    assert (own.code, len(other.values["pending"]["acting"]), serving(story)) == ("conflict", 1, [2, 3])


def test_a_run_whose_action_another_has_cancelled_fails():
    story = begun(**ROLES, pool=None)
    own, _ = during_the_first_patch(story, "scaling_group", name="web", rollout={"action": "cancel"})
    assert (own.code, patched(story)) == ("conflict", ["web-1"])


def test_a_request_id_drops_no_member_that_it_has_yet_to_reach():
    story = begun(act("reboot", slots=[1, 2], request_id="x", trouble=("kill", 3)))
    assert "has yet to reach web-1, web-2" in story.take(act("reboot", slots=[3], request_id="x")).msg


@pytest.mark.parametrize("verb", ["reboot", "replace"])
def test_an_action_releases_no_version(verb):
    story = begun(deploy("good", kill=2), {"do": "publish"}, named=True)
    assert not story.take(act(verb)).code
    assert versions(story) == [1, 1, 1] and shown(story)["version"] == 2


def test_a_member_that_is_held_has_its_turn_once_it_is_free():
    story = begun({"do": "member", "slots": [2], "protected": True})
    assert "protected" in story.take(act("reboot", slots=[2])).msg
    result = story.take(act("reboot", request_id="x"))
    assert result.values["rebooted"] == ["web-1", "web-3"] and "web-2 is left out" in result.warnings[0]
    story.take({"do": "member", "slots": [2], "protected": False})
    assert story.take(act("reboot", request_id="x")).values["rebooted"] == ["web-2"]


@pytest.mark.parametrize(
    ("setup", "before", "rollout", "cause"),
    [
        ({"size": 1}, [], {"action": "reboot"}, "rollout_max_unavailable=1"),
        ({"rolling": {"max_surge": 1}}, [], {"action": "reboot"}, "rollout_max_unavailable=1"),
        ({"check": None}, [], {"action": "reboot"}, "has no health check"),
        ({}, [STOP], {"action": "reboot"}, "is stopped"),
        ({}, [by_hand("sicken", 1)], {"action": "reboot", "last": ["web-1"]}, "not ready: web-1"),
        ({}, [], {"action": "reboot", "members": ["web-9"]}, "'web-9' is not a member"),
        ({}, [], {"action": "reboot", "last": ["web1"]}, "'web1' is not a member"),
        ({}, [], {"action": "reboot", "members": []}, "is empty"),
        ({}, [], {"members": ["web-1"]}, "only with an `action`"),
        ({}, [], {"action": "reboot", "undo": True}, "does not go with `undo`"),
        ({}, [], {"action": "restore"}, "go together"),
        ({}, [], {"action": "configure"}, "has no roles"),
        (ROLES, [], {"action": "configure"}, "which this run lacks"),
        (ROLES, [], {"action": "replace"}, "this run lacks"),
    ],
)
def test_what_is_refused_before_any_write(setup, before, rollout, cause):
    result = call(begun(*before, **setup), "scaling_group", name="web", rollout=rollout)
    assert cause in result.msg and not result.writes


@pytest.mark.parametrize("typed", [["web-3 web-1"], ["[web-3", " web-1]"], ["'web-3'", "web-1", "web-3"]])
def test_members_as_people_type_them(typed):
    result = call(begun(), "scaling_group", name="web", rollout={"action": " Reboot", "members": typed})
    assert result.values["rebooted"] == ["web-3", "web-1"]


@pytest.mark.parametrize("rolling", [{}, {"canary": 1}, {"steps": [1]}])
def test_only_a_rollout_replaces_a_server_for_its_age(rolling):
    story = begun(by_hand("age", 2), max_age=True, rolling=rolling)
    assert not story.take(HEAL).plan
    assert [it["outdated"] for it in shown(story)["members"]] == [False, True, False]
    assert story.take(deploy("none", check=True)).values["replaced"] == ["web-2"]


def test_a_rollout_that_takes_longer_than_max_age_ends():
    story = begun(**ROLES, lag=12, grace=120)
    story.project.sleep(60)
    result = story.user.take(deploy("none", max_age=1))
    assert not result.code
    assert [name for kind, name, _ in story.roles_run if kind == "added"] == ["web-1", "web-2", "web-3"]


def test_a_member_that_joins_has_no_turn_in_a_request_that_was_cancelled_meanwhile():
    story = begun(act("replace", request_id="x", trouble=("kill", 1)), {"do": "adopt"}, CANCEL)
    assert story.take(act("replace", request_id="x")).values["replaced"] == ["web-1", "web-2", "web-3"]


@pytest.mark.parametrize("setup", [{}, {"check": None, "hooks": ("added",)}])
@pytest.mark.parametrize("at", range(5, 8))
def test_a_cancel_gives_nobody_a_second_reboot_under_one_request_id(setup, at):
    story = begun(act("reboot", request_id="x", trouble=("kill", at)), CANCEL, size=2, pool=None, **setup)
    assert story.take(act("reboot", request_id="x")).values["rebooted"] == ["web-2"]


@pytest.mark.parametrize("hold", ["standby", "protected"])
def test_a_member_that_is_held_and_has_yet_to_be_started_cannot_be_named(hold):
    story = begun(STOP, {"do": "member", "slots": [1], hold: True}, {**START, "trouble": ("kill", 1)})
    result = story.take(act("replace", slots=[1]))
    assert hold in result.msg and not result.plan


@pytest.mark.parametrize(("hooks", "code"), [(HOOKS, None), (("removing",), "unhealthy")])
def test_a_reboot_does_not_make_up_for_a_removal_hook(hooks, code):
    story = begun(deploy("good", kill=6), hooks=hooks, check="status", size=2, rolling={"max_unavailable": 1})
    assert story.take(act("reboot", request_id="x")).code == code
    assert all(story.oracle.is_well(it) for it in story.project.servers.values() if story.oracle.is_in_a_pool(it))
