# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups behind a load balancer of the provider OVN."""

import pytest

from .project import OK, PORT
from .services import octavia
from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, START, STOP, SURGE, TWO_POOLS, by_hand, deploy, seconds_down, serving
from .story import Setup

OVN = {"provider": "ovn", "pool": "quick", "check": "http", "terse": True, "grace": 120, "rolling": {}}
WAIT = {"do": "by_hand", "action": "wait"}
BY_MONITOR = [None, "load_balancer"]


def listing(*pairs):
    return {"load_balancers": [{"pool": name, "port": port} for name, port in pairs]}


def entries(story):
    """The group's, each with whether it gets requests."""
    own = (it for it in story.project.entries.values() if it["tags"])
    return sorted((it["name"], story.project.pools[it["pool_id"]]["name"], it["protocol_port"], it["up"]) for it in own)


def all_in(pool):
    return [(f"web-{it}", pool, PORT, True) for it in (1, 2)]


MOVES = {
    "another pool": ([], "other"),
    "one pool fewer": (TWO_POOLS, "web"),
    "one port fewer": ([{"do": "group", **listing(("web", PORT), ("web", 9999))}], "web"),
}


@pytest.mark.parametrize(("check", "kill"), [*((it, None) for it in BY_MONITOR), *(("http", it) for it in range(8))])
@pytest.mark.parametrize("move", MOVES)
def test_members_that_lose_an_entry_get_requests_through_the_others(move, check, kill):
    """Field report 155."""
    before, pool = MOVES[move]
    story = replay(Setup(**OVN | {"check": check}), [BEGIN, *before, WAIT])
    step = {"do": "group", "names": [pool], **({"trouble": ("kill", kill)} if kill else {"check": True})}
    reached = []

    def look():
        reached.append(any(it[1:] in (("web", PORT, True), (pool, PORT, True)) for it in entries(story)))

    seconds_down(story, step, look)
    assert (story.take(AGAIN).code, entries(story), all(reached)) == (None, all_in(pool), True)


@pytest.mark.parametrize("check", ["http", *BY_MONITOR])
def test_a_wrong_port_reaches_one_member_and_the_former_port_mends_it(check):
    """Field report 155."""
    story = replay(Setup(**OVN | {"check": check}), [BEGIN, WAIT])
    assert story.take({"do": "group", **listing(("web", 9999))}).code == "unhealthy"
    assert (story.take(AGAIN).code is not None, serving(story)) == (True, [2])
    assert (story.take({"do": "group", "names": ["web"]}).code, entries(story)) == (None, all_in("web"))


def test_an_only_member_changes_its_pool_once_the_user_accepts_an_outage():
    """Field report 155."""
    story = replay(Setup(**OVN, size=1), [BEGIN, WAIT])
    refused = story.take({"do": "group", "names": ["other"]})
    assert (refused.code, refused.writes, "max_unavailable: 1" in refused.msg) == ("blocked", [], True), refused.msg
    assert story.take({"do": "group", "names": ["other"], "rolling_update": {"max_unavailable": 1}}).code is None
    assert entries(story) == all_in("other")[:1]


@pytest.mark.parametrize(
    ("setup", "before", "change"),
    [
        ({"rolling": SURGE}, [], "none"),
        ({"rolling": {"max_unavailable": 0, "max_surge": 1}}, [], "metadata"),
        ({"size": 1}, [], "metadata"),
        ({}, [by_hand("sicken", 1)], "none"),
        ({}, [{"do": "member", "slots": [1], "standby": True}], "none"),
    ],
)
def test_a_move_without_room_in_the_budget_is_refused_first(setup, before, change):
    """Field report 155. Once stored, it would fail every later task too."""
    story = replay(Setup(**OVN | setup), [BEGIN, WAIT, *before])
    result = story.take(deploy(change, names=["other"], check=True))
    assert (result.code, result.writes, "max_unavailable" in result.msg) == ("blocked", [], True), result.msg


@pytest.mark.parametrize("hooks", [(), HOOKS])
@pytest.mark.parametrize("change", ["good", "metadata", "larger"])
def test_another_pool_comes_with_a_version(change, hooks):
    """Field report 155."""
    story = replay(Setup(**OVN, hooks=hooks), [BEGIN, WAIT])
    assert seconds_down(story, deploy(change, names=["other"])) == 0
    assert entries(story) == all_in("other")


def test_a_member_that_is_off_while_it_loses_a_pool_gets_requests_after_its_start():
    """Field report 155."""
    steps = [BEGIN, *TWO_POOLS, by_hand("stop", 1), {"do": "group", "names": ["web"]}, by_hand("start", 1), AGAIN]
    assert entries(replay(Setup(**OVN), steps)) == all_in("web")


@pytest.mark.parametrize("check", BY_MONITOR)
def test_a_new_server_joins_enabled_and_only_once_it_answers(check):
    """Field report 156."""
    story = replay(Setup(**OVN | {"check": check}, lag=12), [BEGIN, WAIT])
    project, answers = story.project, set()

    def ask():
        answers.update(project.answer(it["address"]) for it in project.entries.values() if it["up"])

    seconds_down(story, {"do": "adjust", "by": 1}, ask)
    assert (serving(story), answers) == ([1, 2, 3], {OK})


@pytest.mark.parametrize("trouble", [None, *((it, n) for it in ("kill", "lose_reply") for n in range(1, 5))], ids=str)
def test_a_disabled_entry_is_put_back(trouble):
    """Field report 156."""
    steps = [BEGIN, by_hand("disable", 1), {"do": "group", "names": ["web"], "trouble": trouble}, AGAIN]
    assert entries(replay(Setup(**OVN), steps)) == all_in("web")


def with_a_stuck_entry():
    story = replay(Setup(**OVN), [BEGIN, by_hand("disable", 1)])
    project = story.project
    entry = next(it for it in project.entries.values() if it["tags"] and not it["up"])
    fields = {**entry, "admin_state_up": True, "tags": [*entry["tags"], "mine"]}
    octavia.put_entry(project, project.pools[entry["pool_id"]], fields)
    story.oracle.kept_out.clear()  # whoever disabled it has changed their mind
    assert serving(story) == [2]
    return story


def test_an_entry_that_was_enabled_by_hand_and_stays_offline_is_made_anew_with_its_tags():
    """Field report 156."""
    story = with_a_stuck_entry()
    assert (story.take({"do": "group"}).code, entries(story)) == (None, all_in("web"))
    assert [it["name"] for it in story.project.entries.values() if "mine" in it["tags"]] == ["web-1"]


@pytest.mark.parametrize("trouble", [(it, n) for it in ("kill", "refuse") for n in range(1, 5)], ids=str)
def test_an_entry_that_a_failed_run_has_deleted_does_not_count_as_taken_out_by_hand(trouble):
    """Field report 156."""
    story = with_a_stuck_entry()
    story.take({"do": "group", "trouble": trouble})
    assert (story.take(AGAIN).code, entries(story)) == (None, all_in("web"))


@pytest.mark.parametrize("check", ["http", *BY_MONITOR])
def test_a_life_behind_ovn(check):
    """Field reports 156 and 157. Each member has a floating IP, so one that joined in a batch would not serve."""
    story = replay(Setup(**OVN | {"check": check}, floating_ip=True, lag=12), [BEGIN])
    surge = deploy("good", rollout={"max_surge": 1})
    for step in (deploy("good"), surge, deploy("larger"), STOP, START, by_hand("crash", 1), HEAL):
        result = story.take(step)
        assert not (result and result.code), result.msg
    assert serving(story) == [1, 2]


@pytest.mark.parametrize("method", ["auto", "replace"])
@pytest.mark.parametrize("check", BY_MONITOR)
@pytest.mark.parametrize("hooks", [(), HOOKS])
def test_the_monitor_is_no_proof_for_other_security_groups(check, method, hooks):
    """Field report 157."""
    story = replay(Setup(**OVN | {"check": check}, hooks=hooks), [BEGIN])
    result = story.take(deploy("shut", rollout={"method": method}))
    assert (result.code, result.writes, "pass security groups by" in result.msg) == ("blocked", [], True)


def test_a_probe_takes_back_security_groups_that_the_monitor_passes():
    """Field report 157."""
    story = replay(Setup(**OVN), [BEGIN])
    assert (story.take(deploy("shut")).code, serving(story)) == ("unhealthy", [1, 2])


def test_one_more_security_group_needs_no_proof():
    story = replay(Setup(**OVN | {"check": None}), [BEGIN])
    story.user.recipes[-1]["security_groups"] = ["open", "open-too"]
    result = story.take(deploy("none"))
    assert (result.code, bool(result.plan)) == (None, True)
