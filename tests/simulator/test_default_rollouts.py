# SPDX-License-Identifier: GPL-3.0-or-later
"""Rollouts for which the user has left every option out."""

import pytest

from .project import OK
from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, IN_PLACE, START, STOP, by_hand, check, deploy, seconds_down, serving
from .story import Setup

CHECKED = {"check": "http", "terse": True, "grace": 120, "rolling": {}}
BLIND = {**CHECKED, "check": None}
SETTINGS = [{"do": "group", **it} for it in ({"max_size": 9}, {"min_size": 1}, {"names": ["web", "other"]})]


def replaced(*slots):
    return {"do": "member", "slots": list(slots), "state": "replaced"}


def servers(story):
    return {key: (it["image_id"], it["flavor"]) for key, it in story.project.servers.items()}


def assert_refused(story, step, code, advice):
    result = story.take(step)
    assert (result.code, result.writes, advice in result.msg) == (code, [], True), result.msg


@pytest.mark.parametrize("pool", [None, "plain"])
@pytest.mark.parametrize("step", [deploy("sick"), deploy("starved"), deploy("shut"), replaced(1, 2)])
def test_no_member_goes_for_a_server_that_nothing_could_judge(pool, step):
    """Field report 113."""
    assert_refused(replay(Setup(**BLIND, pool=pool), [BEGIN]), step, "blocked", "`health_check: {type: status}`")


def test_no_pool_gets_a_version_by_growth_that_nothing_could_judge():
    story = replay(Setup(**BLIND | {"rolling": None}, pool="plain"), [BEGIN])
    assert_refused(story, deploy("sick"), "blocked", "`health_check: {type: status}`")


@pytest.mark.parametrize(
    ("setup", "step"),
    [
        ({"pool": "quick"}, deploy("good")),
        ({"hooks": ("added",)}, deploy("good")),
        ({}, deploy("good", health_check={"type": "status"})),
        ({}, deploy("metadata")),
        ({}, replaced(1)),
    ],
    ids=["a monitor", "roles", "consent", "a live update", "one member by name"],
)
def test_what_needs_no_health_check(setup, step):
    story = replay(Setup(**BLIND, **setup), [BEGIN])
    assert (story.take(step).code, serving(story)) == (None, [1, 2])


@pytest.mark.parametrize("steps", [*([it] for it in SETTINGS), [STOP, START]])
@pytest.mark.parametrize(
    "before",
    [{"do": "publish"}, deploy("good", rollout={"canary": 1}), deploy("good", trouble=("interrupt", 1))],
    ids=["published", "held", "interrupted"],
)
def test_a_task_that_names_no_version_replaces_nobody(before, steps):
    """Field report 115. The oracle holds the record to its version and its canary."""
    story = replay(Setup(**CHECKED, pool="plain", named=True), [BEGIN, before])
    old = servers(story)
    assert [story.take(it).code for it in steps] == [None] * len(steps)
    assert servers(story) == old


@pytest.mark.parametrize(
    ("before", "finishes"),
    [
        ({"do": "publish"}, False),
        (deploy("good", rollout={"canary": 1}), False),
        (deploy("sick"), False),
        (deploy("good", trouble=("interrupt", 1)), True),
    ],
    ids=["published", "held", "rolled back", "interrupted"],
)
def test_a_task_that_names_only_the_group_finishes_what_was_begun_and_no_more(before, finishes):
    """Field report 115."""
    story = replay(Setup(**CHECKED, named=True), [BEGIN, before])
    old = servers(story)
    assert (story.take({"do": "group"}).code, servers(story) != old) == (None, finishes)


@pytest.mark.parametrize("change", ["metadata", "opened", "larger"])
def test_members_keep_their_servers_where_that_will_do(change):
    """Field report 120."""
    story = replay(Setup(**CHECKED), [BEGIN])
    old = servers(story)
    assert story.take(deploy(change)).plan
    assert servers(story).keys() == old.keys()


@pytest.mark.parametrize("step", [deploy("good"), deploy("sick"), deploy("dead"), replaced(1)])
@pytest.mark.parametrize("rolling", [{}, {"max_unavailable": "50%"}])
def test_the_only_member_serves_throughout(step, rolling):
    """Field report 121."""
    story = replay(Setup(**CHECKED | {"rolling": rolling}, size=1, floating_ip=True, lag=12), [BEGIN])
    story.project.sleep(130)
    assert seconds_down(story, step) == 0
    assert (serving(story), len(story.project.servers)) == ([1], 1)


@pytest.mark.parametrize("setup", [{"volumes": "data"}, {"rolling": {"max_surge": 0}}])
@pytest.mark.parametrize("step", [deploy("good"), deploy("larger"), replaced(1)])
def test_an_only_member_that_cannot_surge_stays_until_the_user_accepts_an_outage(setup, step):
    """Field report 121."""
    story = replay(Setup(**CHECKED | setup, size=1), [BEGIN])
    old = servers(story)
    assert_refused(story, step, "blocked", "`rolling_update: {max_unavailable: 1}`")
    assert [story.take(it).code for it in ({"do": "terms", "rolling": {"max_unavailable": 1}}, step)] == [None, None]
    assert servers(story) != old


@pytest.mark.parametrize("change", ["larger", "opened"])
def test_an_only_member_loses_its_disk_to_no_surge_that_nobody_asked_for(change):
    assert_refused(replay(Setup(**CHECKED, size=1), [BEGIN]), deploy(change), "blocked", "`max_surge: 1`")


def test_an_only_member_that_is_down_needs_no_surge():
    story = replay(Setup(**CHECKED, size=1, volumes="data"), [BEGIN, by_hand("crash", 1)])
    assert (story.take(deploy("good")).code, serving(story)) == (None, [1])


@pytest.mark.parametrize("pool", [None, "plain"])
def test_an_only_member_that_answers_503_is_healed_although_the_check_is_new(pool):
    steps = [BEGIN, by_hand("sicken", 1), deploy("good", health_check=check())]
    story = replay(Setup(size=1, pool=pool), steps)
    assert (story.take(HEAL).code, serving(story)) == (None, [1])


def test_an_only_member_gets_one_more_security_group_on_the_server_that_it_has():
    story = replay(Setup(**CHECKED, size=1), [BEGIN])
    old = servers(story)
    story.user.recipes[-1]["security_groups"] = ["open", "open-too"]
    assert story.take(deploy("none")).plan
    assert servers(story) == old


@pytest.mark.parametrize("named", [False, True])
def test_a_bad_version_is_rolled_back_and_its_rerun_fails(named):
    """Field reports 121 and 122."""
    story = replay(Setup(**CHECKED, named=named), [BEGIN])
    assert (story.take(deploy("sick")).code, serving(story)) == ("unhealthy", [1, 2])
    assert_refused(story, AGAIN, "rolled_back", "`rollout: {}`")
    assert story.take({"do": "group", "max_size": 9}).code is None
    assert story.take(deploy("good")).code is None


def test_a_rerun_that_fails_for_its_version_still_starts_the_group():
    story = replay(Setup(**CHECKED), [BEGIN, deploy("sick"), STOP])
    assert (story.take(deploy("none", power="running")).code, serving(story)) == ("rolled_back", [1, 2])


def test_an_earlier_version_does_not_get_the_data_of_a_later_one():
    """Field report 121."""
    story = replay(Setup(**CHECKED, volumes="data"), [BEGIN, deploy("sick")])
    assert (serving(story), "rejection" in story.oracle.wishes) == ([2], False)


@pytest.mark.parametrize("pool", ["plain", "quick"])
@pytest.mark.parametrize("typeless", [None, {}, {"grace_period": 60}], ids=str)
def test_with_no_check_a_new_server_gets_no_request_before_it_answers(pool, typeless):
    steps = [BEGIN, {"do": "group", "health_check": typeless}, {"do": "by_hand", "action": "wait"}]
    story = replay(Setup(**BLIND, pool=pool, lag=12), steps)
    project, answers = story.project, set()

    def ask():
        answers.update(project.answer(it["address"]) for it in project.entries.values() if it["up"])

    seconds_down(story, {"do": "adjust", "by": 1}, ask)
    assert (serving(story), answers) == ([1, 2, 3], {OK})


def test_other_terms_promote_no_canary_that_they_never_held():
    story = replay(Setup(**CHECKED, size=3), [BEGIN, deploy("good", rollout={"canary": 1})])
    old = servers(story)
    assert (story.take({"do": "terms", "rolling": {"pause": 5}}).code, servers(story)) == (None, old)


def pools(**ports):
    return {"load_balancers": [{"pool": name, "port": port} for name, port in ports.items()]}


def test_a_port_is_not_trusted_because_another_pool_has_it():
    """Field report 117."""
    story = replay(Setup(**CHECKED, pool="plain"), [BEGIN, {"do": "group", **pools(web=8080, other=9999)}])
    assert_refused(story, {"do": "group", **pools(web=9999, other=9999)}, "blocked", "port 9999")


def test_a_task_fails_whose_check_keeps_the_members_from_their_new_port():
    """Field report 117."""
    story = replay(Setup(**CHECKED, pool="plain"), [BEGIN])
    moving = {"do": "group", **pools(web=9999), "health_check": check(port=9999)}
    assert ([story.take(moving).code for _ in range(2)], serving(story)) == (["unhealthy"] * 2, [1, 2])


@pytest.mark.parametrize("kill", [None, 1, 4, 7])
@pytest.mark.parametrize("hooks", [(), ("added", "removing")])
@pytest.mark.parametrize("pool", ["plain", "quick"])
def test_a_rollback_takes_back_the_port_and_the_check_that_came_with_the_version(pool, hooks, kill):
    moving = deploy("good", kill, **pools(web=9999), health_check=check(port=9999))
    story = replay(Setup(**CHECKED, pool=pool, hooks=hooks), [BEGIN, moving])
    assert story.take(AGAIN).code in ("unhealthy", "rolled_back")
    assert (story.take(HEAL).code, serving(story)) == (None, [1, 2])


def test_a_rollback_of_the_pools_gives_no_traffic_to_a_member_that_was_taken_out_by_hand():
    steps = [BEGIN, deploy("metadata", names=["other"]), by_hand("disable", 1), deploy("mute")]
    story = replay(
        Setup(pool="plain", check="http", rolling={**IN_PLACE, "max_unavailable": 2, "canary": 1, "rollback": True}),
        steps,
    )
    assert 1 not in serving(story)


def test_one_refusal_names_every_line_to_add():
    result = replay(Setup(**BLIND, size=1, volumes="data"), [BEGIN]).take(deploy("good"))
    assert ("max_unavailable: 1" in result.msg, "health_check" in result.msg) == (True, True)
