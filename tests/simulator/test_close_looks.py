# SPDX-License-Identifier: GPL-3.0-or-later
"""Stories that need more than a list of steps: trouble during a task, a kill at each write, or a closer look."""

import pytest

from . import hands, seam
from .services import octavia
from .stage import replay
from .steps import (
    AGAIN,
    BEGIN,
    FILL_QUOTA,
    HEAL,
    HOOKS,
    IN_PLACE,
    SHRINK,
    SHUT_OUT,
    START,
    STOP,
    SURGE,
    TWO_POOLS,
    by_hand,
    check,
    deploy,
    seconds_down,
    serving,
)
from .story import Setup


@pytest.mark.parametrize("kill", range(1, 13))
@pytest.mark.parametrize(("first", "then"), [("sick", AGAIN), ("good", deploy("mute")), ("good", deploy("earlier"))])
@pytest.mark.parametrize("hooks", [(), HOOKS])
def test_a_surge_that_is_killed_anywhere_never_leaves_the_pool_empty(kill, first, then, hooks):
    setup = Setup(size=1, pool="slow", check="tcp", floating_ip=True, hooks=hooks, rolling=SURGE)
    assert serving(replay(setup, [BEGIN, deploy(first, kill), then])) == [1]


@pytest.mark.parametrize("kill", [6, 7])
@pytest.mark.parametrize("rollout", [SURGE, IN_PLACE])
def test_check_mode_plans_the_drain_of_an_old_server_that_first_gets_its_traffic_back(kill, rollout):
    setup = Setup(pool="plain", check="http", rolling=SURGE)
    assert serving(replay(setup, [BEGIN, deploy("good", kill), deploy("good", rollout=rollout, check=True)])) == [1, 2]


@pytest.mark.parametrize("harm", ["crash", "sicken"])
@pytest.mark.parametrize(("hooks", "kill"), [((), 5), ((), 6), *((HOOKS, it) for it in (7, 8, 9))])
def test_a_run_that_does_not_roll_hands_over_to_the_trial_once_the_old_server_has_failed(harm, hooks, kill):
    setup = Setup(size=1, check="http", floating_ip=True, hooks=hooks, rolling=SURGE)
    assert serving(replay(setup, [BEGIN, deploy("good", kill), by_hand(harm, 1), {"do": "adjust", "by": 1}])) == [1, 2]


@pytest.mark.parametrize("harm", ["crash", "sicken"])
def test_a_scale_in_gives_up_if_the_member_that_stays_fails_during_the_drain(harm):
    pools = [{"pool": "web", "port": 8080, "drain_seconds": 60}]
    story = replay(Setup(pool="plain", check="http"), [BEGIN, {"do": "group", "load_balancers": pools}])
    project, first = story.project, story.server_id(1)
    project.later(8, lambda: hands.to_server(project, harm, project.servers[first]))
    assert story.take(SHRINK).code == "blocked"
    assert serving(story) == [2]


def test_healing_does_not_take_the_work_of_a_removal_hook_for_sickness():
    rolling = {"max_unavailable": 2, "max_surge": 0, "method": "replace"}
    setup = Setup(pool="plain", check="tcp", hooks=("removing",), rolling=rolling, heals=True)
    assert serving(replay(setup, [BEGIN, {"do": "recover", "fresh": True}])) == [1, 2]


def test_a_removal_hook_counts_however_long_ago_it_failed():
    story = replay(
        Setup(pool="plain", hooks=("removing",), rolling=IN_PLACE), [BEGIN, deploy("good", hooks="removing")]
    )
    story.project.sleep(3600)
    for step in (HEAL, SHRINK):
        story.play(step)
    assert serving(story) == [2]


def test_a_check_that_is_new_with_a_bad_version_costs_no_member_of_the_version_that_serves(monkeypatch):
    story = replay(Setup(size=1, check="http"), [BEGIN])
    refused = seam.Failure("Connection refused", answered=True)
    monkeypatch.setattr(seam.SimulatedOutside, "probe", lambda self, check, addresses: [refused] * len(addresses))
    for step in (deploy("mute", health_check=check(port=9090)), {"do": "adjust", "by": 1}, SHRINK):
        story.play(step)
    assert serving(story) == [1]


@pytest.mark.parametrize("change", [{"timeout": 1}, {"use_fixed_ip": True}, {"path": "/other"}])
def test_healing_trusts_a_changed_check_only_once_it_has_passed(monkeypatch, change):
    story = replay(Setup(size=1, check="http"), [BEGIN])
    before, failure = story.server_id(1), seam.Failure("it answered 404", answered=True)
    monkeypatch.setattr(seam.SimulatedOutside, "probe", lambda self, check, addresses: [failure] * len(addresses))
    story.play({"do": "group", "health_check": check(**change)})
    assert (story.take(HEAL).code, story.server_id(1)) == ("unhealthy", before)


@pytest.mark.parametrize(
    ("out", "back"),
    [
        (STOP, START),
        ({"do": "member", "slots": [1], "standby": True}, {"do": "member", "slots": [1], "standby": False}),
    ],
)
def test_a_trial_outlasts_a_stop_once_the_old_servers_removal_hook_has_failed(out, back):
    setup = Setup(size=1, pool="quick", check="http", hooks=HOOKS, rolling=SURGE)
    story = replay(setup, [BEGIN, deploy("good", hooks="removing")])
    trial = story.oracle.serving()[1]
    for step in (out, back):
        story.play({**step, "hooks": "lacking"})
    assert (serving(story), story.oracle.serving()[1]) == ([1], trial)


@pytest.mark.parametrize("task", [{"state": "replaced"}, {"standby": True}, {"state": "absent"}])
@pytest.mark.parametrize("harm", [{"weight": 0}, {"admin_state_up": False}])
def test_a_member_is_taken_out_only_once_the_other_has_its_traffic_back(task, harm):
    story = replay(Setup(pool="quick", check="http"), [BEGIN])
    project = story.project
    first, second = (
        next(it for it in project.entries.values() if it["name"] == name and it["tags"]) for name in ("web-1", "web-2")
    )
    octavia.put_entry(project, project.pools[second["pool_id"]], {**second, **harm})
    story.take({"do": "group", "names": ["web"], "trouble": ("kill", 1)})  # it has recorded that it will undo that
    assert harm.items() <= second.items()
    watch, seen = story.oracle.watch, []
    story.oracle.watch = lambda write: (
        seen.append(first["admin_state_up"] or (second["up"] and second["weight"])) or watch(write)
    )
    assert story.take({"do": "member", "slots": [1], **task}).code is None
    assert seen and all(seen)


@pytest.mark.parametrize(
    "before",
    [[by_hand("delete", 1)], [deploy("good", hooks="removing"), deploy("earlier", hooks="added")]],
    ids=["refilled", "configured"],
)
def test_the_last_member_goes_on_standby_only_once_the_other_is_back(before):
    story = replay(Setup(pool="plain", check="http", hooks=HOOKS, rolling=IN_PLACE), [BEGIN, *before])
    assert seconds_down(story, {"do": "member", "slots": [2], "standby": True}) == 0
    assert serving(story) == [1]


@pytest.mark.parametrize(("pool", "kind"), [("plain", "http"), ("quick", "status")])
def test_the_old_server_does_not_stay_drained_for_the_grace_period_of_a_trial_that_has_failed(pool, kind):
    def outage(grace):
        pools = [{"pool": "web", "port": 8080, "drain_seconds": 30}]
        setup = Setup(size=1, pool=pool, check=kind, grace=grace, rolling=SURGE)
        story = replay(setup, [BEGIN, {"do": "group", "load_balancers": pools}])
        project, old = story.project, story.server_id(1)

        def sicken_the_trial():
            if any(it["tags"] and not it["admin_state_up"] for it in project.entries.values()):
                project.servers[max(project.servers)]["ailing"] = max(project.servers) != old

        seconds = seconds_down(story, deploy("good"), sicken_the_trial)
        assert (serving(story), story.server_id(1)) == ([1], old)
        return seconds

    assert outage(grace=120) <= outage(grace=0)


def test_a_run_without_the_removal_hook_keeps_an_old_server_on_which_that_has_failed():
    story = replay(Setup(size=1, pool="quick", check="http", hooks=HOOKS), [BEGIN])
    story.play(deploy("good", rollout=SURGE, hooks="removing"))
    both = set(story.project.servers)
    story.play(deploy("earlier", rollout=SURGE, hooks="lacking"))
    assert (serving(story), set(story.project.servers), len(both)) == ([1], both, 2)


@pytest.mark.parametrize("kill", [3, 4, None])
@pytest.mark.parametrize("size", [1, 2])
def test_healing_destroys_no_server_that_the_same_task_gives_its_security_groups_back(size, kill):
    story = replay(Setup(size=size, check="tcp", rolling={**IN_PLACE, "method": "auto"}, heals=True), [BEGIN])
    before = set(story.project.servers)
    story.play(deploy("shut", kill))
    assert story.take(deploy("earlier")).code is None
    assert (len(serving(story)), set(story.project.servers)) == (size, before)


def test_healing_gives_the_stored_version_once_the_last_rollout_is_over():
    finished = [deploy("good", kill=4, rollout=IN_PLACE), deploy("none", rollout=IN_PLACE, desired_capacity=3)]
    story = replay(Setup(check="http"), [BEGIN, *finished, deploy("good"), by_hand("sicken", 2), HEAL])
    assert story.project.servers[story.server_id(2)]["image_id"] == max(story.project.images)


@pytest.mark.parametrize("kill", range(3, 7))
def test_a_drained_member_that_waits_for_its_version_goes_back_to_all_its_pools(kill):
    moving = deploy("good", kill, load_balancers=[{"pool": "web", "port": 8081}])
    story = replay(Setup(size=1, pool="plain", rolling=IN_PLACE), [BEGIN, TWO_POOLS[0], moving, HEAL])
    assert {it["pool_id"] for it in story.project.entries.values() if it["up"]} == story.project.pools.keys()


def test_the_volume_of_a_member_that_could_not_go_is_not_reported_as_retained():
    story = replay(Setup(pool="quick", volumes="data"), [BEGIN, by_hand("sicken", 1), STOP])
    result = story.take({**START, "desired_capacity": 1})
    assert (serving(story), result.values["retained"]) == ([2], [])


def test_a_scale_in_that_leaves_only_the_canary_does_not_promote_it():
    setup = Setup(check="http", rolling={**IN_PLACE, "canary": 1})
    sizes = ({"do": "group", "desired_capacity": size} for size in (1, 2))
    story = replay(setup, [BEGIN, deploy("good"), by_hand("sicken", 2), *sizes])
    assert len({it["image_id"] for it in story.project.servers.values()}) == 2


def test_healing_names_a_member_that_it_leaves_to_its_grace_period():
    simulation = replay(Setup(check="http", grace=120), [BEGIN, by_hand("sicken", 2)])
    early = simulation.take(HEAL)
    assert not early.plan
    assert [it[:30] for it in early.warnings if "`grace_period`" in it] == ["web-2 has not passed its check"]
    simulation.project.sleep(120)
    late = simulation.take(HEAL)
    assert not late.warnings and serving(simulation) == [1, 2]


@pytest.mark.parametrize("secret", [{"userdata": True}, {"application": True, "hooks": ("added",)}])
def test_a_standby_ends_although_a_lost_key_keeps_a_slot_from_being_refilled(secret):
    aside, lose_key = {"do": "member", "slots": [1, 2], "standby": True}, {"do": "by_hand", "action": "delete_key"}
    simulation = replay(
        Setup(size=3, pool="plain", rolling={}, **secret), [BEGIN, aside, by_hand("delete", 1), lose_key]
    )
    assert simulation.take({**aside, "standby": False}).code == "blocked"
    assert serving(simulation) == [2, 3]
    simulation.recover(fresh=True)
    assert serving(simulation) == [1, 2, 3]


def test_a_member_that_was_to_be_replaced_stays_on_standby_if_that_is_refused():
    aside, lose_key = {"do": "member", "slots": [1], "standby": True}, {"do": "by_hand", "action": "delete_key"}
    simulation = replay(Setup(pool="plain", userdata=True), [BEGIN, aside, lose_key])
    result = simulation.take({**aside, "standby": False, "state": "replaced"})
    assert (result.code, result.writes, serving(simulation)) == ("blocked", [], [2])


def test_protection_takes_the_place_of_a_standby_that_a_refused_task_ends():
    aside = {"do": "member", "slots": [2], "standby": True}
    steps = [BEGIN, by_hand("sicken", 2), aside, by_hand("delete", 1), FILL_QUOTA]
    simulation = replay(Setup(size=3, pool="plain", check="http"), steps)
    kept = simulation.server_id(2)
    result = simulation.take({**aside, "standby": False, "protected": True})
    assert result.code == "quota" and result.msg.endswith("Only the standby of web-2 was ended.")
    simulation.project.instance_quota = -1
    simulation.take(HEAL)
    assert simulation.server_id(2) == kept


def test_a_refused_task_ends_the_standby_of_a_member_whose_rollout_failed():
    aside = {"do": "member", "slots": [1], "standby": True}
    steps = [BEGIN, deploy("sick"), aside, by_hand("delete", 2), FILL_QUOTA]
    simulation = replay(Setup(size=3, pool="plain", check="http", rolling=IN_PLACE), steps)
    assert simulation.take({**aside, "standby": False}).code == "quota"
    assert not simulation.oracle.staying[1].get("standby")
    assert serving(simulation) == [3]  # it still fails its check


def test_a_refusal_after_the_roles_have_run_does_not_say_how_little_was_changed():
    simulation = replay(Setup(size=2, hooks=("added",), userdata=True), [BEGIN])
    run_hook = simulation.run_hook

    def fill_meanwhile(kind, handles, fails):
        run_hook(kind, handles, fails=fails)
        simulation.by_hand("fill_quota")

    simulation.run_hook = fill_meanwhile
    result = simulation.user.take(deploy("good", rollout=SURGE))
    assert result.code == "quota"
    assert "was changed" not in result.msg and "only brought" not in result.msg


def test_a_member_that_the_run_replaces_is_not_said_to_be_left_to_its_grace_period():
    simulation = replay(Setup(check="http", grace=120, heals=True, rolling={}), [BEGIN, by_hand("sicken", 2)])
    result = simulation.take(deploy("good"))
    assert (result.code, result.warnings, serving(simulation)) == (None, [], [1, 2])


def test_a_run_that_lacks_the_roles_does_not_say_that_the_group_has_none():
    simulation = replay(Setup(pool="plain", check="http", hooks=HOOKS, rolling={}), [BEGIN, deploy("starved", 7)])
    simulation.project.sleep(700)
    result = simulation.take({**HEAL, "hooks": "lacking"})
    assert result.code == "unhealthy" and "Mend the cause" in result.msg


@pytest.mark.parametrize("flavor", ["larger", "starved"])
def test_a_resize_that_the_removal_hook_spoils_says_so(flavor):
    setup = Setup(pool="quick", check="tcp", hooks=("removing",), rolling={})
    simulation = replay(setup, [BEGIN, *TWO_POOLS, SHUT_OUT])
    assert any("Its removal hook has run" in it for it in simulation.take(deploy(flavor)).warnings)
    simulation.recover(fresh=False)
    assert serving(simulation) == [1, 2]
