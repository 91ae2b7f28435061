# SPDX-License-Identifier: GPL-3.0-or-later
"""Releases in steps, each judged by the members' health and by Prometheus."""

from collections import Counter
from itertools import chain, repeat

import pytest

from . import hands, modules
from .login import Login
from .metrics import ERRORS, FLAWED, PROMETHEUS, VERIFY
from .seam import Killed, Wire
from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, STOP, by_hand, deploy, serving
from .story import Setup

STEPS = {"steps": [1, "50%"], "verify": VERIFY}
OVERRIDE = {"verify": {"enabled": False}}
BLIND, SEEING = ({"do": "by_hand", "action": f"{it}_prometheus"} for it in ("stop", "start"))
BY_OLD = {"name": "worse", "query": 'errors{instance=~"%new%"} - errors{instance=~"%old%"}', "max": 0}
ROUTES = {
    "in place": ({}, {}, "good"),
    "a surge": ({"floating_ip": True}, {"max_surge": 2}, "good"),
    "a resize": ({}, {"max_unavailable": 2}, "larger"),
    "live": ({}, {}, "metadata"),
    "with roles": ({"hooks": HOOKS}, {"max_unavailable": 3}, "good"),
}


def story_of(*steps, size=4, terms=None, **setup):
    setup = {"check": "http", "pool": "plain", "rolling": {**STEPS, **(terms or {})}, **setup}
    return replay(Setup(size=size, **setup), [BEGIN, *steps])


def images(story):
    """How many servers there are of each image, the oldest image first."""
    found = Counter(it["image_id"] for servers in story.oracle.members().values() for it in servers)
    return [found[key] for key in story.project.images]


def watched(story):
    """How many members each watch has asked about."""
    return list(dict.fromkeys(len(matched) for time, matched in story.project.metrics.asked))


def answering(story, *values, then=None):
    answers = chain(values, repeat(then))
    story.project.metrics.instead = lambda: next(answers)


def during_the_watch(story, act, reading=2):
    answers = iter(range(1, 10**6))
    story.project.metrics.instead = lambda: (next(answers) == reading and act(), None)[1]


def beside(story, module, **options):
    """Another task, in the middle of the story's."""
    result = modules.call(Wire(story.project, story.oracle.watch), module, options)
    assert result.code is None, result.msg


def step_of(result):
    return result.values["scaling_group"]["step"]


@pytest.mark.parametrize("route", ROUTES)
def test_a_good_version_goes_through_its_steps(route):
    setup, terms, change = ROUTES[route]
    story = story_of(terms=terms, **setup)
    began, result = story.project.now, story.take(deploy(change, check=True))
    assert (result.code, watched(story), step_of(result)) == (None, [1, 2, 4], None), result.msg
    assert story.project.now - began > 3 * 60
    assert not any(it["outdated"] for it in result.values["scaling_group"]["members"])
    assert [(it["action"], it["outcome"]) for it in story.oracle.wishes["history"][1:]] == [("rollout", "succeeded")]


@pytest.mark.parametrize("members", [1, 2, 4], ids=lambda it: f"at {it}")
@pytest.mark.parametrize("route", ROUTES)
def test_a_failed_check_rolls_back_from_any_step_without_steps(route, members):
    setup, terms, change = ROUTES[route]
    story = story_of(terms={**terms, "rollback": True}, **setup)
    asked = story.project.metrics.asked
    story.project.metrics.instead = lambda: 0.5 if len(asked[-1][1]) == members else None
    result = story.take(deploy(change))
    assert (result.code, "'errors' gave 0.5, above its `max` of 0.01" in result.msg) == ("unhealthy", True), result.msg
    assert [len(matched) for time, matched in asked].count(members) == 2
    assert (watched(story)[-1], serving(story)) == (members, [1, 2, 3, 4])
    shown = story.take({"do": "group", "max_size": 5}).values["scaling_group"]
    assert ({it["launch_config_version"] for it in shown["members"]}, shown["step"]) == ({1}, None)


def test_without_rollback_a_failed_check_holds_its_step():
    story = story_of(terms={"rollback": False})
    for step in (deploy(FLAWED), AGAIN):
        result = story.take(step)
        assert (result.code, images(story), step_of(result)["number"]) == ("unhealthy", [3, 1], 1), result.msg


@pytest.mark.parametrize("answer", [[], [0, 0], "NaN", "+Inf"], ids=str)
def test_a_check_without_a_good_value_holds_its_step(answer):
    story = story_of()
    answering(story, then=answer)
    result = story.take(deploy("good"))
    assert (result.code, images(story)) == ("inconclusive", [3, 1]), result.msg
    assert step_of(result)["held"].startswith("Check 'errors' has no valid value.")
    assert story.oracle.wishes["history"][-1]["outcome"] == "failed"
    story.play(SEEING)
    assert (story.take(AGAIN).code, images(story)) == (None, [0, 4])


@pytest.mark.parametrize("trouble", [[0, 0.5], [[], [], []], [0] * 8 + [0.5], [-1]], ids=str)
def test_one_bad_reading_does_not_end_a_watch(trouble):
    story = story_of()
    answering(story, *trouble)
    assert (story.take(deploy("good")).code, images(story)) == (None, [0, 4])


def test_a_check_without_values_does_not_hide_one_that_fails():
    silent = {"name": "silent", "query": 'errors{instance=~"nobody"}', "min": 0}
    late = {**ERRORS, "query": 'errors{instance=~"%new%"}[55s]'}
    story = story_of(terms={"verify": {"seconds": 60, "checks": [silent, late]}})
    assert (story.take(deploy(FLAWED)).code, images(story)) == ("unhealthy", [4, 0])


def test_without_prometheus_no_member_changes():
    story = story_of()
    result = story.take(deploy("good", prometheus=None, check=True))
    assert (result.code, result.writes, "has no `prometheus`" in result.msg) == ("inconclusive", [], True)


def test_the_former_versions_errors_do_not_count_against_its_fix():
    ranged = {**ERRORS, "query": 'max_over_time(errors{instance=~"%new%"}[120s])'}
    story = story_of(deploy(FLAWED, rollout=OVERRIDE), terms={"verify": {"seconds": 60, "checks": [ranged]}})
    assert (story.take(deploy("good")).code, images(story)) == (None, [0, 0, 4])


@pytest.mark.parametrize("grace", [0, 600])
def test_a_member_that_falls_sick_in_the_watch_rolls_back(grace):
    story = story_of(grace=grace)
    during_the_watch(story, lambda: hands.to_server(story.project, "sicken", story.oracle.own_server(1)))
    result = story.take(deploy("good"))
    assert (result.code, "web-1 is unhealthy" in result.msg, images(story)) == ("unhealthy", True, [4, 0])


@pytest.mark.parametrize("action", ["stop", "delete"])
def test_a_member_that_is_taken_away_in_the_watch_holds_the_step(action):
    story = story_of()
    during_the_watch(story, lambda: hands.to_server(story.project, action, story.oracle.own_server(1)))
    assert (story.take(deploy("good")).code, watched(story)) == ("inconclusive", [1])


@pytest.mark.parametrize("members", [1, 2, 4])
def test_a_killed_run_watches_its_step_anew(members):
    story = story_of()
    asked = story.project.metrics.asked

    def kill():
        if [len(matched) for time, matched in asked].count(members) == 8:
            raise Killed

    story.project.metrics.instead = kill
    assert story.take(deploy("good")).code == "interrupted"
    story.play(SEEING)
    story.project.sleep(3600)
    asked.clear()
    assert (story.take(AGAIN).code, watched(story)[0], images(story)) == (None, members, [0, 4])
    assert [len(matched) for time, matched in asked].count(members) == 9


@pytest.mark.parametrize("stored", [True, False], ids=["rolling_update", "rollout"])
def test_other_tasks_keep_a_held_step_and_boot_the_stable_version(stored):
    story = story_of(BLIND, size=3, rolling=STEPS if stored else {})
    assert story.take(deploy("good", rollout=None if stored else STEPS, prometheus=PROMETHEUS)).code == "inconclusive"
    story.play(SEEING)
    for step in ({"do": "adjust", "by": 1}, {"do": "autoscale", "load": 5}, by_hand("delete", 2), HEAL):
        story.play(step)
    assert images(story) == [4, 1]
    for step in (deploy("none", rollout={}), deploy("none"), {"do": "group"}):
        assert story.take({**step, "prometheus": None}).code == "inconclusive"
    story.play({"do": "adjust", "by": -3})
    assert images(story) == [1, 1]
    for step in (by_hand("sicken", 1), {"do": "heal", "limit": "100%"}):
        story.play(step)
    assert images(story) == [2, 0]


@pytest.mark.parametrize("terms", [{}, {"steps": [1]}, {"verify": {"seconds": 30}}], ids=str)
def test_terms_that_leave_a_failed_check_out_do_not_promote_its_version(terms):
    story = story_of(deploy(FLAWED), terms={"rollback": False})
    result = story.take(deploy("none", rolling_update={"max_unavailable": 1, "rollback": False, **terms}))
    assert (result.code, images(story)) == ("unhealthy", [3, 1]), result.msg


@pytest.mark.parametrize("stored", [True, False], ids=["rolling_update", "rollout"])
@pytest.mark.parametrize(("terms", "code", "left"), [({}, "unhealthy", [3, 1]), (OVERRIDE, None, [0, 4])])
def test_a_newer_version_has_to_pass_the_check_that_holds_the_release(terms, code, left, stored):
    first = deploy(FLAWED, rollout=None if stored else STEPS, prometheus=PROMETHEUS)
    story = story_of(first, rolling={"rollback": False, **(STEPS if stored else {})})
    result = story.take(deploy("metadata", rolling_update={"rollback": False, **terms}, prometheus=PROMETHEUS))
    assert (result.code, images(story)) == (code, left), result.msg


def test_terms_that_turn_the_watch_off_go_on():
    story = story_of(BLIND, deploy("good"))
    assert (story.take(deploy("none", rolling_update=OVERRIDE)).code, images(story)) == (None, [0, 4])


def test_a_task_without_prometheus_that_finishes_a_killed_surge_holds_the_step():
    setup = {"pool": "slow", "floating_ip": True, "volumes": "boot", "hooks": ("added",), "rolling": {"canary": 1}}
    story = replay(Setup(size=1, **setup), [BEGIN, deploy("good", kill=12, rollout=STEPS, prometheus=PROMETHEUS)])
    result = story.take({"do": "deploy", "rollout": None})
    assert (result.code, "has no `prometheus`" in result.msg, serving(story)) == ("inconclusive", True, [1])


def test_a_held_step_is_overridden_on_purpose():
    story = story_of(BLIND, deploy("good"))
    assert (story.take(deploy("none", rollout=OVERRIDE, prometheus=None)).code, images(story)) == (None, [0, 4])
    assert story.take(deploy("good")).code == "inconclusive"


def test_the_way_back_needs_no_prometheus():
    story = story_of(BLIND, deploy("good"))
    result = story.take({"do": "group", "rollout": {"undo": True}, "prometheus": None})
    assert (result.code, images(story)) == (None, [4, 0]), result.msg
    story = story_of(deploy("good"))
    story.project.metrics.asked.clear()
    assert story.take({"do": "group", "rollout": {"undo": True}}).code is None
    assert (images(story), watched(story)) == ([4, 0], [])


def test_a_newer_version_begins_at_the_first_step():
    story = story_of()
    answering(story, *[0] * 9, then=[])
    assert step_of(story.take(deploy("good")))["number"] == 2
    story.play(SEEING)
    story.project.metrics.asked.clear()
    assert (story.take(deploy(FLAWED)).code, watched(story), images(story)) == ("unhealthy", [1], [4, 0, 0])


def test_a_task_beside_the_watch_does_not_wait_and_is_not_undone():
    story = story_of(size=3)
    grown = []

    def grow():
        assert not any(key.startswith("lease") for key in story.project.records)
        beside(story, "scaling_adjustment", group="web", adjustment=2)
        grown.extend(images(story))

    during_the_watch(story, grow)
    assert (story.take(deploy("good")).code, grown, images(story)) == (None, [4, 1], [0, 5])


def test_an_undo_beside_the_watch_stands():
    story = story_of()
    during_the_watch(story, lambda: beside(story, "scaling_group", name="web", rollout={"undo": True}))
    assert (story.take(deploy("good")).code, images(story)) == ("conflict", [4, 0])


def test_a_canary_holds_for_a_person_and_its_promotion_goes_on_with_the_steps():
    story = story_of(size=5, terms={"steps": [1, 4]})
    assert (story.take(deploy("good", rollout={"canary": 2})).code, watched(story)) == (None, [1, 2])
    assert story.take({"do": "group", "prometheus": None}).plan == []
    assert (story.take(deploy("none", rollout={})).code, watched(story)) == (None, [1, 2, 4, 5])


def test_verify_alone_judges_all_members_and_can_go_back():
    story = story_of(rolling={"verify": VERIFY})
    assert (story.take(deploy(FLAWED)).code, watched(story), images(story)) == ("unhealthy", [4], [4, 0])


def test_steps_alone_cut_the_batches():
    story = story_of(size=5, rolling={"steps": "50%, 1, 1", "max_unavailable": 4}, hooks=HOOKS)
    with story.task(None) as call:
        hooks = {"hold_added": True, "hold_removals": True, "roles": list(HOOKS)}
        recipe = {**story.user.recipes[-1], "image": story.image("good")}
        result = call("scaling_group", {"name": "web", "launch_spec": recipe, "lifecycle": hooks})
    assert [it["name"] for it in result.values["pending"]["removing"]] == ["web-1"]
    assert result.values["pending"]["schedule"] == [["web-2", "web-3"], ["web-4", "web-5"]]


def test_a_comparison_with_the_old_members_is_left_out_of_the_last_step():
    story = story_of(terms={"verify": {"seconds": 60, "checks": [BY_OLD]}})
    assert (story.take(deploy("good")).code, watched(story), images(story)) == (None, [1, 2], [0, 4])
    assert story.take(deploy(FLAWED)).code == "unhealthy"


def test_a_release_that_nothing_could_judge_is_refused():
    story = story_of(size=1, terms={"verify": {"seconds": 60, "checks": [BY_OLD]}})
    result = story.take(deploy("good"))
    assert (result.code, result.writes, "%old%" in result.msg) == ("inconclusive", [], True)


@pytest.mark.parametrize(("size", "sizes"), [(1, [1]), (2, [1, 2]), (3, [1, 2, 3])])
def test_steps_that_come_to_the_same_are_one(size, sizes):
    story = story_of(size=size, terms={"steps": ["50%", 1, "10%", 9]})
    assert (story.take(deploy("good")).code, watched(story)) == (None, sizes)
    assert len(story.project.metrics.asked) == 9 * len(sizes)


def test_a_member_that_was_sick_before_does_not_stand_for_the_version():
    story = story_of(by_hand("sicken", 1), terms={"max_unavailable": 2})
    answering(story, then=[])
    assert story.take(deploy("larger")).code == "inconclusive"
    assert {tuple(matched) for time, matched in story.project.metrics.asked} == {("web-2:9100",)}


def test_a_protected_member_does_not_keep_the_release_open():
    story = story_of({"do": "member", "slots": [3, 4], "protected": True})
    result = story.take(deploy("good"))
    assert (result.code, step_of(result), images(story)) == (None, None, [2, 2])


def test_a_first_deployment_and_check_mode_ask_nothing():
    story = story_of()
    with story.task(None) as call:
        recipe = {**story.user.recipes[-1], "image": story.image("good")}
        result = call("scaling_group", {"name": "web", "launch_spec": recipe, "prometheus": PROMETHEUS}, check=True)
    assert "go in steps to 1, 2, 4 of 4 members, and watch each for 60 s: health, errors" in result.summary
    assert watched(story) == []


def test_a_stopped_group_is_not_judged():
    story = story_of(BLIND, deploy("good"), STOP)
    assert (story.take(deploy("none")).code, "release" in story.oracle.wishes) == (None, True)


def test_neither_timeout_nor_wait_cuts_a_watch_short():
    story = story_of(size=2, terms={"verify": {**VERIFY, "seconds": "2h"}})
    began, result = story.project.now, story.take(deploy("good", wait=False))
    assert (result.code, step_of(result), story.project.now - began > 4 * 3600) == (None, None, True)


def test_the_login_has_to_outlast_the_watches():
    story = story_of(terms={"verify": {**VERIFY, "seconds": "30m"}})
    story.project.login = Login(story.project.now + 3600, renews=False)
    result = story.take(deploy("good"))
    assert (result.code, result.writes) == ("unauthorized", [])


def test_a_shorter_watch_for_one_run_keeps_the_checks():
    story = story_of()
    assert story.take(deploy(FLAWED, rollout={"verify": {"seconds": 10}})).code == "unhealthy"


def release(name, **options):
    return deploy("none", vars={"release": f"the-{name}-release"}, **options)


def releases(story):
    return [it[0]["application"][0]["release"].split("-")[1] for slot, it in sorted(story.oracle.members().items())]


@pytest.mark.parametrize("hooks", [HOOKS, ("added",)], ids=str)
def test_variables_go_through_the_steps_on_the_same_servers(hooks):
    story = story_of(application=True, hooks=hooks, terms={"max_unavailable": 2})
    servers = set(story.project.servers)
    assert (story.take(release("second", check=True)).code, watched(story)) == (None, [1, 2, 4])
    asked = story.project.metrics.asked
    story.project.metrics.instead = lambda: 0.5 if len(asked[-1][1]) == 4 else None
    assert (story.take(release("third")).code, releases(story)) == ("unhealthy", ["second"] * 4)
    assert (set(story.project.servers), serving(story)) == (servers, [1, 2, 3, 4])


def test_growth_beside_a_held_step_gets_the_stable_variables():
    story = story_of(BLIND, release("second"), {"do": "adjust", "by": 1}, size=2, application=True, hooks=HOOKS)
    assert releases(story) == ["second", "first", "first"]


def test_role_files_that_fail_a_check_are_held_until_the_earlier_ones_are_deployed():
    story = story_of(application=True, hooks=HOOKS)
    answering(story, then=0.5)
    result = story.take(deploy("none", files="second"))
    assert (result.code, step_of(result)["number"], "files" in result.msg) == ("unhealthy", 1, True), result.msg
    assert story.take(deploy("none", files="first")).code is None
    assert {it["application"][1] for it in story.project.servers.values()} == {"first"}


@pytest.mark.parametrize("verify", [VERIFY, {"enabled": False}], ids=["judged", "not judged"])
def test_progress_names_each_step(verify, tmp_path, monkeypatch):
    story = story_of(terms={"verify": verify})
    monkeypatch.setenv("FLOTILLA_PROGRESS_FILE", str(tmp_path / "lines"))
    story.take(deploy("good"))
    lines = (tmp_path / "lines").read_text().splitlines()
    assert [it for it in lines if "up to" in it] == [
        f"web: step {number} of 3: up to {members} of 4 members" for number, members in enumerate((1, 2, 4), 1)
    ]
    assert ("web: step 2 of 3: watching web-1, web-2 for 60 s" in lines) == (verify is VERIFY)


def test_status_says_where_a_release_is_held():
    story = story_of(BLIND)
    result = story.take(deploy("good"))
    assert "`rollout: {undo: true}`" in result.msg and "`rollout: {verify: {enabled: false}}`" in result.msg
    info = modules.call(Wire(story.project, None), "scaling_group_info", {"name": "web"})
    held = "step 1 of 3 of version 2 is held: Check 'errors' has no valid value. It gives 0 series."
    assert held in info.values["scaling_groups"][0]["owed"]


@pytest.mark.parametrize(
    ("setup", "change", "terms"),
    [
        ({}, "larger", {}),
        ({"floating_ip": True, "dns": True}, "good", {"max_surge": 1}),
        ({"volumes": "data"}, "good", {"canary": 4}),
        ({"volumes": "kept"}, "good", {}),
        ({"volumes": "boot"}, "good", {}),
    ],
    ids=str,
)
def test_one_task_grows_the_group_and_releases(setup, change, terms):
    story = story_of(size=2, terms=terms, **setup)
    result = story.take(deploy(change, desired_capacity=4, check=True))
    assert (result.code, watched(story), serving(story)) == (None, [1, 2, 4], [1, 2, 3, 4]), result.msg


def test_a_stable_version_that_cannot_boot_leaves_a_way_out():
    story = story_of(by_hand("delete", 1), {"do": "by_hand", "action": "delete_first_image"})
    result = story.take(deploy("good"))
    assert (result.writes, "To release without steps" in result.msg) == ([], True), result.msg
    assert (story.take(deploy("none", rollout={"steps": [], **OVERRIDE})).code, images(story)) == (None, [4])


def test_a_stable_version_whose_userdata_is_lost_leaves_a_way_out():
    story = story_of(by_hand("delete", 1), {"do": "by_hand", "action": "delete_key"}, userdata=True)
    story.recover(fresh=True)
    assert images(story) == [0, 4]


@pytest.mark.parametrize("kill", range(3, 9))
def test_a_version_that_takes_over_an_open_replacement_is_judged(kill):
    story = story_of(deploy("good", kill), size=1, floating_ip=True, hooks=HOOKS, terms={"max_surge": 1})
    assert (story.take(deploy(FLAWED)).code, images(story)[-1]) == ("unhealthy", 0)
