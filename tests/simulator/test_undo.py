# SPDX-License-Identifier: GPL-3.0-or-later
"""`rollout: {undo: true}` goes to the version that served before, once, and leaves no pin."""

import pytest

from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, IN_PLACE, START, STOP, SURGE, by_hand, check, deploy, serving, undo
from .story import Setup

CANARY, ARMED = {**IN_PLACE, "canary": 1}, {**IN_PLACE, "rollback": True}


def images(story):
    """By slot: the number of the member's image, counted from the first that the story has made."""
    made = list(dict.fromkeys(it["image"] for it in story.user.recipes))
    named = {key: it["name"] for key, it in story.project.images.items()}
    members = sorted(story.oracle.members().items())
    return [made.index(named[it["image_id"]]) + 1 for slot, servers in members for it in servers]


def begun(*steps, **setup):
    return replay(Setup(**{"size": 3, "check": "http", "rolling": IN_PLACE, **setup}), [BEGIN, *steps])


BEFORE = {
    "a finished rollout": [deploy("good")],
    "a held canary": [deploy("good", rollout=CANARY)],
    "a canary that has grown": [deploy("good", rollout=CANARY), {"do": "adjust", "by": 1}, {"do": "adjust", "by": -1}],
    "a failed rollout": [deploy("sick")],
    "one that never boots": [deploy("dead")],
    "a killed rollout": [deploy("good", kill=9)],
    "one that was rolled back": [deploy("sick", rollout=ARMED)],
    "a version after one that was rolled back": [deploy("sick", rollout=ARMED), deploy("good")],
    "a version after one that failed": [deploy("sick"), deploy("good")],
    "a version after a canary": [deploy("good", rollout=CANARY), deploy("good")],
    "a version after one that was never rolled": [STOP, deploy("good"), deploy("good"), START, deploy("none")],
    "a version after one that was undone": [deploy("good"), undo(), deploy("good")],
}


@pytest.mark.parametrize("before", BEFORE)
@pytest.mark.parametrize("setup", [{}, {"named": True, "hooks": HOOKS, "pool": "quick"}], ids=["inline", "named"])
def test_it_goes_to_the_version_that_served(before, setup):
    """The stage also holds it to its check mode, and to an idle second run."""
    story = begun(*BEFORE[before], **setup)
    result = story.take({**undo(), "check": True})
    assert (result.code, images(story), serving(story)) == (None, [1, 1, 1], [1, 2, 3])
    assert result.values["scaling_group"]["launch_config_version"] == 1


def test_it_goes_back_one_version_and_says_so_when_asked_again():
    story = begun(deploy("good"), deploy("good"), undo())
    again = story.take(undo())
    assert (images(story), again.writes) == ([2, 2, 2], [])
    assert "back on version 2 already" in again.summary[0]


def test_an_empty_group_remembers_what_has_served():
    size = [{"do": "group", "desired_capacity": it} for it in (0, 3)]
    story = begun(deploy("good"), size[0], deploy("good"), deploy("good"), size[1], undo())
    assert images(story) == [2, 2, 2]


def test_a_protected_member_does_not_make_its_version_the_one_before():
    story = begun({"do": "member", "slots": [1], "protected": True}, deploy("good"), deploy("good"), undo(), size=2)
    assert images(story) == [1, 2]


@pytest.mark.parametrize("rolling", [IN_PLACE, SURGE], ids=["in place", "surge"])
@pytest.mark.parametrize("write", range(1, 16, 2))
def test_a_rerun_finishes_one_that_was_killed(rolling, write):
    story = begun(deploy("good"), deploy("good"), rolling=rolling, hooks=HOOKS)
    assert story.take({**undo(), "trouble": ("kill", write)}).code == "interrupted"
    assert (story.take(AGAIN).code, images(story)) == (None, [2, 2, 2])


def test_the_next_version_is_deployed_as_usual():
    """Field report 169."""
    story = begun(deploy("good", launch_config_version=2), named=True)
    assert story.take(undo()).values["scaling_group"]["launch_config_pinned"] is False
    assert (story.take(deploy("good")).code, images(story)) == (None, [3, 3, 3])


@pytest.mark.parametrize("named", [False, True])
def test_the_undone_version_comes_back_only_when_it_is_named_beside_rollout(named):
    story = begun(deploy("good"), undo(), named=named)
    for asking in (deploy("none"), {"do": "group", "rollout": {}}, {"do": "terms", "rolling": SURGE}):
        result = story.take(asking)
        assert (result.code, result.plan) == ("rolled_back", []) and "version 2 was undone" in result.msg
    for other in (by_hand("crash", 1), HEAL, {"do": "adjust", "by": 1}, {"do": "group"}):
        story.play(other)
    assert images(story) == [1, 1, 1, 1]
    assert (story.take(deploy("none", rollout={})).code, images(story)) == (None, [2, 2, 2, 2])


def test_a_deploy_after_a_killed_undo_finishes_the_way_back():
    story = begun(deploy("good"), {**undo(), "trouble": ("kill", 4)})
    assert (story.take(deploy("none")).code, images(story)) == ("rolled_back", [1, 1, 1])


VERIFY = {"seconds": 600, "checks": [{"name": "errors", "query": "errors", "max": 1}]}


@pytest.mark.parametrize("stored", [{"canary": 1}, {"steps": [1], "verify": VERIFY}], ids=["canary", "steps"])
def test_stored_terms_do_not_hold_the_way_back(stored):
    story = begun(deploy("good"), {"do": "terms", "rolling": {**IN_PLACE, **stored}})
    assert stored.keys() <= story.oracle.wishes["rolling_update"].keys()
    assert (story.take(undo()).code, images(story)) == (None, [1, 1, 1])


def test_a_pause_counts_only_if_the_task_gives_it():
    def seconds(**terms):
        story = begun(deploy("good"), rolling={**IN_PLACE, "pause": 150})
        began = story.project.now
        assert story.take(undo(**terms)).code is None
        return story.project.now - began

    assert seconds() < 150 and seconds(pause=100) >= 200


@pytest.mark.parametrize("terms", [IN_PLACE, CANARY, ARMED], ids=["finished", "held", "armed"])
def test_the_check_and_the_pools_that_came_with_the_version_go_with_it(terms):
    story = begun(deploy("good", rollout=terms, names=["other"], health_check=check(path="/new")), pool="quick")
    group = story.take(undo()).values["scaling_group"]
    assert (group["health_check"]["path"], [it["pool"] for it in group["load_balancers"]]) == ("/", ["web"])
    assert (images(story), serving(story)) == ([1, 1, 1], [1, 2, 3])


def test_a_check_and_pools_that_came_later_stay():
    later = {"do": "group", "names": ["other"], "health_check": check(path="/new")}
    group = begun(deploy("good"), later, pool="quick").take(undo()).values["scaling_group"]
    assert (group["health_check"]["path"], [it["pool"] for it in group["load_balancers"]]) == ("/new", ["other"])


def test_an_earlier_version_that_no_longer_works_costs_one_member():
    story = begun(deploy("good"))
    first = next(iter(story.project.images.values()))
    first["name"] = first["name"].replace("good", "sick")
    for _ in range(3):
        assert story.take(undo()).code and len(serving(story)) == 2


def test_nothing_that_serves_is_given_up_unchecked():
    story = begun(deploy("good"), {"do": "group", "health_check": {"enabled": False}})
    result = story.take(undo())
    assert "has no health check" in result.msg and not result.writes


UNDO = {"do": "group", "rollout": {"undo": True}}
REFUSED = {
    "no version that served before version 1": ([], undo()),
    "its image good-": ([deploy("good"), {"do": "by_hand", "action": "delete_first_image"}], undo()),
    "its userdata cannot be decrypted": ([deploy("userdata"), {"do": "by_hand", "action": "delete_key"}], undo()),
    "does not go with `launch_spec`": ([deploy("good")], deploy("none", rollout={"undo": True})),
    "does not go with `launch_config`": ([deploy("good")], {**UNDO, "launch_config": "web"}),
    "does not go with `launch_config_version`": ([deploy("good")], {**UNDO, "launch_config_version": 1}),
    "does not go with `vars`": ([deploy("good")], {**UNDO, "vars": "{}"}),
    "does not go with `canary`": ([deploy("good")], undo(canary=0)),
    "does not go with `steps`": ([deploy("good")], undo(steps=[1])),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_cannot_be_done_is_refused_before_any_change(words):
    before, task = REFUSED[words]
    result = begun(*before, userdata=True).take(task)
    assert result.code in ("blocked", "invalid_input") and words in result.msg and not result.writes


def test_a_later_call_of_a_run_does_not_undo_what_another_run_has_deployed():
    story = begun(deploy("good"), undo(), deploy("good"))
    with story.task(None) as call:
        result = call("scaling_group", {"name": "web", "rollout": {"undo": True}, "lifecycle": {"continues": True}})
    assert (result.code, result.writes) == ("conflict", [])


@pytest.mark.parametrize("step", [deploy("sick"), deploy("good", rollout=CANARY)], ids=["failed", "held"])
def test_it_is_the_way_back_that_messages_advise(step):
    result = begun().take(step)
    said = " ".join([result.msg, *result.summary])
    assert "`rollout: {undo: true}`" in said and "`-e rollout_undo=true`" in said


def with_roles(*steps, **setup):
    return begun(*steps, application=True, hooks=HOOKS, pool="plain", named=True, rolling={}, **setup)


def release(change="none", **options):
    return deploy(change, vars={"release": "the-second-release"}, **options)


def outcome(story, step):
    """The group's version, and what each member really has."""
    group = story.take(step).values["scaling_group"]
    servers = [it for slot, found in sorted(story.oracle.members().items()) for it in found]
    variables = [it["application"][0]["release"].split("-")[1] for it in servers]
    assert [it["version"] for it in group["members"]] == [group["version"]] * len(servers)
    return group["version"], set(zip(images(story), variables, strict=True))


@pytest.mark.parametrize("change", ["none", "good"])
@pytest.mark.parametrize("back", [undo(), {"do": "group", "launch_config_version": 1}], ids=["undo", "pin"])
def test_a_canary_behind_which_the_group_has_grown_goes_back_whole(change, back):
    """Field report 163."""
    story = with_roles(release(change, rollout={"canary": 1}), {"do": "adjust", "by": 1})
    assert outcome(story, back) == (1, {(1, "first")})


def test_the_stable_recipe_with_the_canarys_variables_is_another_version():
    """Field report 163."""
    story = with_roles(release("good", rollout={"canary": 1}))
    pinned = {"do": "group", "launch_config_version": 1, "vars": story.user.variables}
    assert outcome(story, pinned) == (3, {(1, "second")})


@pytest.mark.parametrize(("change", "image"), [("none", 1), ("good", 2)])
def test_variables_go_back_with_the_recipe_and_return_only_with_it(change, image):
    story, named = with_roles(release(change)), {"do": "group", "launch_config": "web"}
    assert outcome(story, undo()) == (1, {(1, "first")})
    assert [story.take(it).code for it in (named, deploy("none"))] == ["rolled_back"] * 2
    assert outcome(story, {**named, "rollout": {}}) == (2, {(image, "second")})


def test_files_that_a_group_first_hears_of_are_no_version_to_undo():
    story = begun(deploy("good"), hooks=HOOKS)
    lifecycle = {"hold_added": True, "hold_removals": True, "roles": list(HOOKS), "key": "key", "fingerprint": "first"}
    with story.task(None) as call:
        assert not call("scaling_group", {"name": "web", "lifecycle": {**lifecycle, "release_roles": True}}).code
    assert (story.take(undo()).code, images(story)) == (None, [1, 1, 1])


def test_the_version_before_gets_userdata_that_is_given_again_after_its_key_is_lost():
    story = begun({"do": "by_hand", "action": "delete_key"}, userdata=True, application=True, hooks=HOOKS, rolling=None)
    assert story.user.take(release()).code is None
    assert story.take(AGAIN).writes == []


def test_a_task_that_does_not_roll_says_why_a_member_on_the_undone_version_gets_no_traffic():
    grown, refused = deploy("volume", rollout={}), {**undo(), "trouble": ("refuse", 9)}
    story = replay(Setup(pool="plain", volumes="data", adopted=True), [BEGIN, by_hand("migrate", 2), grown, refused])
    assert any(it.startswith("web-1") and "has gone back from" in it for it in story.take(HEAL).warnings)
    assert (story.take(undo()).code, serving(story)) == (None, [1, 2])
