# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11 for moves. The oracle checks the budget at each write."""

import pytest

from .services import nova, octavia
from .steps import HEAL, SHUT_OUT, START, STOP, TWO_POOLS, act, any_trouble, by_hand, check, deploy, serving, targets
from .test_actions import ROLES, begun
from .test_applications import shown
from .test_rivals import ALIVE, ELSEWHERE, RELEASE, left_in_roles

POOLS = [
    {"pool": "plain"},
    {"pool": "quick"},
    {"pool": "slow", "check": "load_balancer"},
    {"pool": "plain", "provider": "ovn"},
    {"pool": "quick", "provider": "ovn"},
]
GROUP, FIRST = {"do": "group"}, {"do": "member", "slots": [1]}
SLOW_GUESTS = {"lag": 30, "grace": 60}
anybody = pytest.mark.parametrize("by", ["operator", "owner"])


def move(*slots, by="operator", **options):
    return {"do": "move", "slots": slots, "by": by, **options}


def marked(story):
    servers, entries = story.project.servers.values(), story.project.entries.values()
    left = [it["name"] for it in servers if "flotilla:drained" in it["metadata"]]
    return left + [it["name"] for it in entries if "flotilla_move" in it["tags"]]


def watched(story, step):
    """The step's result, the fewest that served meanwhile, and for how long a pool led to a guest that was down."""
    project, counts, failing = story.project, [], []

    def look():
        counts.append(len(story.oracle.serving()))
        addresses = story.oracle.doors().get("pool web", ())
        failing.append(any(not story.oracle.is_well(project.server_at(it)) for it in addresses))
        project.later(1, look)

    project.later(1, look)
    return story.take(step), min(counts), sum(failing)


@anybody
@pytest.mark.parametrize("setup", POOLS, ids=str)
def test_members_are_moved_in_turn_and_no_request_meets_a_guest_that_is_down(setup, by):
    story = begun(**SLOW_GUESTS, **setup)
    record = story.oracle.wishes
    result, fewest, failing = watched(story, move(1, 2, 3, by=by))
    assert (result.code, fewest, failing, serving(story), marked(story)) == (None, 2, 0, [1, 2, 3], [])
    assert targets(result, "drain_from_pool") == targets(result, "enable_in_pool") == ["web-1", "web-2", "web-3"]
    assert story.oracle.wishes is record
    assert not story.take(HEAL).plan


@anybody
@pytest.mark.parametrize("kind", ["http", "status", None])
def test_without_a_pool_each_member_is_back_before_the_next_goes(kind, by):
    story = begun(pool=None, check=kind, floating_ip=True, **SLOW_GUESTS)
    result, fewest, _failing = watched(story, move(1, 2, 3, by=by))
    assert (result.code, fewest, marked(story)) == (None, 2, [])


@anybody
@pytest.mark.parametrize(
    ("setup", "steps", "said"),
    [
        ({"size": 1}, [], "it is the only member"),
        ({"rolling": {"max_surge": 1, "max_unavailable": 0}}, [], "3 of its 3 members must serve"),
        ({}, [by_hand("stop", 2)], "web-2 (its status is SHUTOFF)"),
        ({"pool": "quick"}, [by_hand("sicken", 2)], "these do not: web-2"),
        ({}, [by_hand("disable", 2)], "web-2 (it was cut off by hand)"),
        ({}, [{"do": "member", "slots": [2], "standby": True}], "web-2 (it is on standby)"),
    ],
)
def test_a_group_with_no_room_blocks_the_move(setup, steps, said, by):
    result = begun(*steps, **setup).take(move(1, by=by))
    assert (result.code, result.writes) == ("blocked", [])
    assert "scaling group 'web' has no room" in result.msg and said in result.msg


def test_a_written_budget_lets_the_only_member_move():
    story = begun(size=1, rolling={"max_unavailable": 1})
    assert (story.take(move(1)).code, serving(story)) == (None, [1])


@pytest.mark.parametrize("provider", ["amphora", "ovn"])
def test_a_member_that_was_taken_out_by_hand_moves_freely_and_stays_out(provider):
    story = begun(by_hand("disable", 1), provider=provider)
    assert not story.take(move(1)).code
    story.take(HEAL)
    assert (serving(story), marked(story)) == ([2, 3], [])


@pytest.mark.parametrize(("setup", "by"), [({"pool": "quick"}, "operator"), ({"pool": "plain"}, "owner")])
def test_a_member_that_does_not_come_back_fails_the_task_and_spares_the_rest(setup, by):
    story = begun(**setup)
    first = story.project.servers[story.server_id(1)]
    story.project.later(15, lambda: first.update(ailing=True))
    result = story.take(move(1, 2, by=by))
    assert (result.code, serving(story)) == ("move_failed", [2, 3])
    assert story.take(move(2, by=by)).code == "blocked"


@any_trouble
@pytest.mark.parametrize("then", [move(), move(2), HEAL], ids=["the same job", "another move", "the group"])
@pytest.mark.parametrize("setup", [POOLS[1], POOLS[3]], ids=str)
def test_after_trouble_at_any_write_the_next_run_of_either_side_gives_the_traffic_back(setup, then, kind):
    for write in range(1, 20):
        story = begun(**SLOW_GUESTS, **setup)
        story.take(move(1, trouble=(kind, write)))
        if not story.was_troubled:
            break
        story.project.sleep(60)
        assert not story.take(then).code
        assert (serving(story), marked(story)) == ([1, 2, 3], []), write
    assert write > 4


def entry(story, pool=0):
    key = list(story.project.pools)[pool]
    return next(
        it for it in story.project.entries.values() if it["tags"] and (it["name"], it["pool_id"]) == ("web-1", key)
    )


def with_one_of_two_pools_watched(**setup):
    story = begun(*TWO_POOLS, pool="quick", **setup)
    web = next(iter(story.project.pools.values()))
    web["delay"] = None
    for it in story.project.entries.values():
        it.update({"operating_status": "NO_MONITOR", "turn": None} if it["pool_id"] == web["id"] and it["tags"] else {})
    story.take(HEAL)
    return story


def test_members_that_failed_a_monitor_before_their_move_are_put_back_as_they_were():
    story = with_one_of_two_pools_watched(check="status")
    story.play(SHUT_OUT)
    assert not story.take(move(1, 2, 3)).code
    assert (len(story.oracle.doors()["pool web"]), marked(story)) == (3, [])


@pytest.mark.parametrize(("grace", "code"), [(900, None), (4000, "blocked")])
def test_a_grace_period_beyond_the_timeout_is_waited_for_or_refused_beforehand(grace, code):
    story = begun(grace=grace)
    assert (story.take(move(1)).code, serving(story), marked(story)) == (code, [1, 2, 3], [])


def test_a_stopped_member_that_is_shelved_serves_once_somebody_starts_it():
    story = begun(by_hand("stop", 1), pool="quick")
    assert targets(story.take(move(1)), "drain_from_pool") == ["web-1"]
    story.play(by_hand("start", 1))
    assert (serving(story), marked(story)) == ([1, 2, 3], [])


@pytest.mark.parametrize(("weight", "then"), [(5, [HEAL]), (0, [HEAL, move()])])
def test_a_weight_that_was_set_by_hand_outlasts_a_killed_move(weight, then):
    story = begun()
    entry(story)["weight"] = weight
    for step in (move(1, trouble=("kill", 2)), *then):
        story.user.take(step)
    assert (entry(story)["weight"], entry(story)["admin_state_up"], marked(story)) == (weight, True, [])


@pytest.mark.parametrize("then", [move(), HEAL])
def test_an_entry_that_was_enabled_by_hand_after_a_killed_move_can_be_disabled_for_good(then):
    story = begun()
    story.take(move(1, trouble=("kill", 2)))
    enable_by_hand(story)
    for step in (then, by_hand("disable", 1), HEAL):
        story.take(step)
    assert serving(story) == [2, 3]


def test_a_drain_that_fails_halfway_says_where_it_leaves_the_member():
    result = begun(*TWO_POOLS).take(move(1, trouble=("refuse", 3)))
    assert (result.code, result.plan) == ("cloud_error", [("drain_from_pool", "web-1")])
    assert "web-1: it does not serve" in result.warnings[0]


def came_back_sick(make=begun, **setup):
    story = make(**setup)
    first = story.project.servers[story.server_id(1)]
    story.project.later(15, lambda: first.update(ailing=True))
    assert story.take(move(1, by="owner")).code == "move_failed"
    return story


def enable_by_hand(story):
    pool = story.project.pools[entry(story)["pool_id"]]
    octavia.put_entry(story.project, pool, {**entry(story), "admin_state_up": True})


def test_a_member_that_came_back_sick_needs_room_since_it_may_have_recovered():
    story = came_back_sick(size=2, pool=None, floating_ip=True)
    for step in (by_hand("cure", 1), by_hand("stop", 2)):
        story.take(step)
    assert (story.take(move(1)).code, serving(story)) == ("blocked", [1])


def test_a_member_that_came_back_sick_and_was_let_in_by_hand_gets_its_traffic_back():
    story = came_back_sick()
    story.take(by_hand("cure", 1))
    enable_by_hand(story)
    assert (story.take(move(1)).code, serving(story)) == (None, [1, 2, 3])
    story.take(GROUP)
    assert marked(story) == []


@anybody
@pytest.mark.parametrize("setup", [{}, {"pool": None, "floating_ip": True}], ids=str)
def test_a_member_that_is_still_sick_is_not_counted_on_for_having_traffic(setup, by):
    story = came_back_sick(size=2, **setup)
    if not setup:
        enable_by_hand(story)
    story.take(move(1, by=by))
    assert (story.take(move(2)).code, serving(story)) == ("blocked", [2])


def test_a_move_is_not_blamed_for_a_member_that_was_kept_out_before_it():
    story = came_back_sick()
    story.take(GROUP)
    result = story.take(move(1))
    assert (result.code, serving(story)) == (None, [2, 3])
    assert "since an earlier move" in result.warnings[0]


@anybody
@pytest.mark.parametrize("setup", [{}, {"pool": "quick"}, {"pool": None, "floating_ip": True}], ids=str)
def test_a_move_is_not_blamed_for_a_member_that_was_sick_before_it(setup, by):
    story = came_back_sick(**setup)
    result = story.take(move(1, by=by))
    assert (result.code, serving(story)) == (None, [2, 3])
    assert "web-1: it does not serve" in result.warnings[0]


@pytest.mark.parametrize(
    "between",
    [
        [GROUP],
        [by_hand("stop", 1), move(1), by_hand("start", 1)],
        [by_hand("stop", 1), move(1, by="owner"), by_hand("start", 1)],
        [{**FIRST, "standby": True}, move(1), {**FIRST, "standby": False}],
    ],
    ids=["a run of the group", "a move while stopped", "the owner's move while stopped", "a move on standby"],
)
@pytest.mark.parametrize("setup", [{}, {"pool": None, "floating_ip": True}], ids=str)
def test_a_member_that_came_back_sick_counts_only_once_it_has_passed_its_check(setup, between):
    story = came_back_sick(size=2, **setup)
    if not setup:
        enable_by_hand(story)
    for step in between:
        story.take(step)
    assert (story.take(move(2)).code, serving(story)) == ("blocked", [2])
    for step in (by_hand("cure", 1), GROUP):
        story.take(step)
    assert (marked(story), story.take(move(2)).code, serving(story)) == ([], None, [1, 2])


@anybody
@pytest.mark.parametrize("between", [[], [GROUP], [by_hand("stop", 1)]], ids=["at once", "after a run", "stopped"])
def test_a_monitor_does_not_overrule_the_check_that_a_member_failed(between, by):
    """The check may ask for a page that says more than the monitor's."""
    story = came_back_sick(pool="quick")
    for step in (*between, move(1, by=by)):
        story.take(step)
    assert not entry(story)["admin_state_up"]


@anybody
@pytest.mark.parametrize("slot", [1, 2])
@pytest.mark.parametrize(
    "leaves", [[{**FIRST, "standby": True}, {**FIRST, "standby": False}], [STOP, START]], ids=["standby", "stop"]
)
def test_no_move_puts_a_sick_member_into_a_pool_that_it_has_left(leaves, slot, by):
    story = came_back_sick(rolling={"max_unavailable": 2})
    enable_by_hand(story)
    for step in (move(1), *leaves, move(slot, by=by)):
        story.take(step)
    assert sorted(it["name"] for it in story.project.entries.values() if it["tags"]) == ["web-2", "web-3"]


def test_an_entry_that_was_deleted_by_hand_stays_away_when_its_member_recovers():
    story = came_back_sick()
    enable_by_hand(story)
    story.take(GROUP)
    del story.project.entries[entry(story)["id"]]
    story.take(by_hand("cure", 1))
    story.user.take(GROUP)
    assert serving(story) == [2, 3]


@pytest.mark.parametrize("grace", [0, 120])
def test_the_group_marks_a_member_as_sick_that_it_finds_so_after_a_killed_move(grace):
    story = begun(size=2, pool=None, floating_ip=True, grace=grace)
    for step in (move(1, by="owner", trouble=("kill", 1)), by_hand("sicken", 1), GROUP):
        story.take(step)
    assert (story.take(move(2)).code, serving(story)) == ("blocked", [2])


@pytest.mark.parametrize(
    ("before", "step"),
    [([], GROUP), ([STOP], START), ([GROUP], {**GROUP, "health_check": {"type": "load_balancer"}})],
    ids=["a run", "a start", "another check"],
)
def test_one_run_gives_a_member_that_has_recovered_its_traffic_as_check_mode_says(before, step):
    story = came_back_sick(pool="quick")
    for it in (*before, by_hand("cure", 1), {**step, "check": True}):
        story.take(it)
    assert (serving(story), marked(story)) == ([1, 2, 3], [])


def test_the_mark_of_a_sick_member_that_has_its_traffic_holds_up_no_run():
    story = came_back_sick(pool=None, floating_ip=True, grace=100)
    began, result = story.project.now, story.take(GROUP)
    assert (result.code, result.warnings, marked(story)) == (None, [], ["web-1"])
    assert story.project.now - began < 100


def test_check_mode_clears_no_mark_of_a_server_that_is_replaced_after_a_failed_reboot():
    story = came_back_sick()
    assert story.take(act("reboot")).code
    assert targets(story.take({**HEAL, "check": True}), "create_server") == ["web-1"]


def test_no_move_waits_for_a_member_that_came_back_sick_and_was_shelved():
    story = came_back_sick()
    story.take(by_hand("shelve", 1))
    assert story.take(move(2)).code == "blocked"


def test_a_detached_server_loses_the_mark_of_its_move():
    story = came_back_sick()
    assert (story.take({**FIRST, "state": "detached"}).code, marked(story)) == (None, [])


@anybody
def test_a_monitor_of_one_pool_does_not_open_another_to_a_member_that_is_still_sick(by):
    story = came_back_sick(with_one_of_two_pools_watched)
    for step in (GROUP, move(1, by=by)):
        story.take(step)
    assert not entry(story)["admin_state_up"]


@pytest.mark.parametrize(
    "then", [[move(1, by="owner")], [move(1)], [move(2)], [move()], [GROUP, move(1)], [GROUP, move(1, by="owner")]]
)
def test_no_later_move_gives_traffic_to_a_member_that_was_seen_to_come_back_sick(then):
    story = came_back_sick()
    for step in then:
        story.take(step)
    assert (entry(story)["admin_state_up"], serving(story)) == (False, [2, 3])
    story.take(by_hand("cure", 1))
    story.take(move(by="owner"))
    assert (serving(story), marked(story)) == ([1, 2, 3], [])


@pytest.mark.parametrize("weight", [1, 5])
def test_after_a_killed_move_the_group_waits_for_a_guest_that_is_booting(weight):
    story = begun(check="status", lag=40, grace=120)
    entry(story)["weight"] = weight
    story.project.sleep(200)
    story.take(move(1, trouble=("kill", 2)))
    story.project.sleep(60)
    nova.change(story.project, story.project.servers[story.server_id(1)], on=True)
    _result, _fewest, failing = watched(story, HEAL)
    assert (failing, serving(story)) == (0, [1, 2, 3])


@pytest.mark.parametrize(("setup", "by"), [({"pool": "quick"}, "operator"), ({"pool": "plain"}, "owner")])
def test_a_member_is_put_back_unmoved_if_another_fails_while_it_drains(setup, by):
    story = begun(**setup)
    story.take({"do": "group", "load_balancers": [{"pool": "web", "port": 8080, "drain_seconds": 60}]})
    story.project.later(5, lambda: story.project.servers[story.server_id(2)].update(ailing=True))
    result = story.take(move(1, by=by))
    assert (result.code, serving(story), marked(story)) == ("blocked", [1, 3], [])
    assert result.plan == [("drain_from_pool", "web-1"), ("enable_in_pool", "web-1")]


def test_a_member_that_is_stopped_for_maintenance_is_neither_healed_nor_said_to_need_a_start():
    story = begun({"do": "group", "health_check": check(stopped_is_unhealthy=True)}, by_hand("maintain", 1))
    before = story.server_id(1)
    assert (story.take(HEAL).code, story.server_id(1)) == (None, before)
    status = shown(story)
    assert status["next"] is None
    assert "Wait for web-1, which is stopped for its host's maintenance" in status["next_reason"]


def test_a_member_that_was_started_by_hand_is_no_longer_taken_to_be_in_maintenance():
    heals_stopped = {"do": "group", "health_check": check(stopped_is_unhealthy=True)}
    story = begun(heals_stopped, by_hand("maintain", 1), by_hand("start", 1), HEAL, by_hand("stop", 1))
    assert (targets(story.take(HEAL), "create_server"), serving(story)) == (["web-1"], [1, 2, 3])


@anybody
def test_members_that_all_fail_one_monitor_are_moved_also_after_a_long_drain(by):
    pools = [{"pool": it, "port": 8080, "drain_seconds": 30} for it in ("web", "other")]
    story = begun(*TWO_POOLS, {"do": "group", "load_balancers": pools}, SHUT_OUT, pool="quick", check="tcp")
    assert (story.take(move(1, by=by)).code, marked(story)) == (None, [])


def test_a_rollout_counts_a_member_that_a_killed_move_has_left_out():
    story = begun()
    story.take(move(2, trouble=("kill", 2)))
    assert serving(story) == [1, 3]
    assert not story.take(deploy("good")).code
    assert (serving(story), marked(story)) == ([1, 2, 3], [])


@pytest.mark.parametrize("process", [ALIVE, ELSEWHERE])
@pytest.mark.parametrize("slot", [1, 2])
def test_a_move_waits_for_a_playbook_that_has_a_member_in_its_roles(process, slot):
    story = left_in_roles(RELEASE, process)
    result = story.take(move(slot))
    assert (result.code, {it.name for it in result.writes}, serving(story)) == ("timeout", {"take_lease"}, [2, 3])


def test_a_group_with_roles_needs_none_for_a_move():
    story = begun(**ROLES)
    assert (story.take(move(1, 2, 3)).code, story.roles_run, serving(story)) == (None, [], [1, 2, 3])


@pytest.mark.parametrize("steps", [[move(1)], [move(1, trouble=("kill", 3)), HEAL]], ids=["the move", "the group"])
def test_with_ovn_a_member_that_is_back_in_one_pool_is_not_cut_off_as_it_joins_the_next(steps):
    story = begun(*TWO_POOLS, *steps[:-1], pool="quick", provider="ovn")
    story.project.sleep(60)
    result = story.take(steps[-1])
    remade = [it.name for it in result.writes if it.name in ("delete_member", "create_member")]
    assert (remade[:3], serving(story)) == (["delete_member", "delete_member", "create_member"], [1, 2, 3])
