# SPDX-License-Identifier: GPL-3.0-or-later
"""Stories that once broke a promise, and that the seeded draw may not come to. The oracle judges every write."""

import pytest

from . import hands, seam
from .services import octavia
from .stage import replay
from .story import Setup

IN_PLACE, SURGE = {"max_unavailable": 1, "max_surge": 0}, {"max_unavailable": 0, "max_surge": 1}
BEGIN, AGAIN, SHRINK, HEAL = {"do": "begin"}, {"do": "again"}, {"do": "adjust", "by": -1}, {"do": "heal"}
TWO_POOLS = [{"do": "group", "names": ["web", "other"]}, {"do": "by_hand", "action": "wait"}, HEAL]
STOP, START = {"do": "group", "power": "stopped"}, {"do": "group", "power": "running"}
HOOKS = ("added", "removing")
SHUT_OUT = {"do": "by_hand", "action": "shut_out_monitor"}


def deploy(change, kill=None, **options):
    return {"do": "deploy", "change": change, **({"trouble": ("kill", kill)} if kill else {}), **options}


def by_hand(action, slot):
    return {"do": "by_hand", "action": action, "slot": slot}


def check(**options):
    return {"type": "http", "port": 8080, "grace_period": 0, "interval": 5, "unhealthy_threshold": 2, **options}


def serving(simulation):
    simulation.play({"do": "by_hand", "action": "wait"})
    return sorted(simulation.oracle.serving())


def seconds_down(story, step, each_second=lambda: None):
    """For how long nobody serves during the step."""
    down = []

    def look():
        each_second()
        down.append(not story.oracle.serving())
        story.project.later(1, look)

    story.project.later(1, look)
    story.take(step)
    return sum(down)


STORIES = {
    "a scale-in after a failed rollout": (
        Setup(pool="quick", check="tcp", rolling=IN_PLACE),
        [deploy("sick"), SHRINK],
        [2],
    ),
    "a rollout beside a standby without a server": (
        Setup(pool="plain", check="http", rolling=IN_PLACE),
        [{"do": "member", "slots": [1], "standby": True}, by_hand("delete", 1), deploy("good")],
        [2],
    ),
    "members that one of two monitors fails are replaced in turn": (
        Setup(size=3, pool="quick", check="tcp"),
        [*TWO_POOLS, SHUT_OUT, {"do": "member", "slots": [1, 2, 3], "state": "replaced"}],
        [1, 2, 3],
    ),
    "a scale-in keeps the member that one of two monitors passes": (
        Setup(pool="quick", check="tcp"),
        [*TWO_POOLS, SHUT_OUT, by_hand("crash", 1), SHRINK],
        [2],
    ),
    "a scale-in beside a protected slot that is refilled": (
        Setup(check="tcp"),
        [{"do": "member", "slots": [2], "protected": True}, by_hand("delete", 2), SHRINK],
        [2],
    ),
    "another pool, where the monitors are the check": (
        Setup(size=3, pool="slow", check="load_balancer", rolling=SURGE),
        [{"do": "group", "names": ["other"]}],
        [1, 2, 3],
    ),
    "check mode plans the name of an adopted server that no monitor has seen yet": (
        Setup(pool="quick", check="load_balancer", dns=True),
        [{"do": "adopt", "check": True}],
        [1, 2, 3],
    ),
    "healing in the task that has failed to surge": (
        Setup(check="http", rolling=SURGE, heals=True),
        [deploy("sick"), by_hand("sicken", 2), deploy("none"), HEAL],
        [1, 2],
    ),
    "security groups that shut out the monitor that is the check": (
        Setup(pool="quick", check="load_balancer", rolling={**IN_PLACE, "method": "auto"}),
        [deploy("shut")],
        [2],
    ),
    "a scale-in after a killed rollout that brings another pool": (
        Setup(pool="plain", rolling=IN_PLACE),
        [deploy("good", kill=4, names=["other"]), SHRINK],
        [2],
    ),
    **{
        f"healing after a rollout that brings another pool is killed at write {kill}": (
            Setup(size=1, pool="plain", rolling=IN_PLACE),
            [deploy("good", kill, names=["other"]), HEAL],
            [1],
        )
        for kill in (3, 4, 5)
    },
    "a surge that brings another pool": (Setup(pool="slow", rolling=SURGE), [deploy("good", names=["other"])], [1, 2]),
    "a surge beside old servers that are in the former pool and the new one": (
        Setup(pool="slow", rolling={**SURGE, "max_surge": 2}),
        [deploy("dead", kill=9), {"do": "group", "names": ["other"]}, {"do": "recover", "fresh": True}],
        [1, 2],
    ),
    "back to the earlier version and pool, while only the trial serves": (
        Setup(pool="quick", rolling=SURGE),
        [deploy("good", kill=6, names=["other"]), deploy("earlier", names=["web"])],
        [1, 2],
    ),
    "back to the earlier pool after a kill between the two": (
        Setup(size=1, pool="plain", check="http", rolling=SURGE),
        [deploy("sick", kill=6, names=["other"]), deploy("earlier", names=["web"]), {"do": "recover", "fresh": False}],
        [1],
    ),
    "the calls that follow a failure begin no other batch": (
        Setup(pool="quick", check="http", hooks=HOOKS, rolling={**IN_PLACE, "max_surge": 1}, seed=160),
        [deploy("sick", kill=9, names=["web", "other"]), AGAIN],
        [1, 2],
    ),
    "a rollout after a replacement whose roles failed": (
        Setup(pool="plain", hooks=("added",), rolling=IN_PLACE),
        [{"do": "member", "slots": [1, 2], "state": "replaced", "hooks": "added"}, deploy("good")],
        [1, 2],
    ),
    "a pool that is listed again does not wait for the version": (
        Setup(pool="plain", check="tcp", hooks=HOOKS, rolling=IN_PLACE),
        [deploy("mute", 4, names=["other"]), deploy("dead", 6, names=["web", "other"]), HEAL],
        [1, 2],
    ),
    "a member whose removal hook may never have run still needs room": (
        Setup(size=3, check="http", hooks=HOOKS, rolling=IN_PLACE),
        [deploy("mute", kill=3), by_hand("stop", 3), AGAIN],
        [1, 2],
    ),
    "a member that is down goes before one whose removal hook may never have run": (
        Setup(check="http", hooks=HOOKS, rolling=IN_PLACE),
        [deploy("good", kill=3), by_hand("sicken", 2), AGAIN],
        [1, 2],
    ),
    "a handover where only the monitor knows that the old server is sick": (
        Setup(pool="quick", check="load_balancer", rolling=SURGE),
        [deploy("good", kill=6), by_hand("sicken", 1), {"do": "adjust", "by": 1}, {"do": "recover", "fresh": False}],
        [1, 3],
    ),
    "a removal makes room in the quota for a refill": (
        Setup(pool="plain", check="http"),
        [
            {"do": "by_hand", "action": "fill_quota"},
            by_hand("delete", 1),
            {"do": "member", "slots": [2], "state": "absent"},
        ],
        [1],
    ),
    "healing beside other security groups, of a member that answers 503": (
        Setup(size=1, check="http", rolling={**IN_PLACE, "method": "auto"}, heals=True),
        [by_hand("sicken", 1), deploy("opened")],
        [1],
    ),
    "healing after a rollout that came with growth, and failed before its first batch": (
        Setup(pool="quick", check="http"),
        [deploy("sick", rollout=IN_PLACE, desired_capacity=3), by_hand("sicken", 2), {**HEAL, "limit": "100%"}],
        [1, 2],
    ),
    "a smaller size after a failed rollout does not roll on": (
        Setup(pool="quick", check="http", rolling=IN_PLACE),
        [deploy("sick"), {"do": "group", "desired_capacity": 1}, AGAIN],
        [2],
    ),
    "nor does the task after a scale-in": (
        Setup(pool="quick", check="http", rolling=IN_PLACE),
        [deploy("sick"), SHRINK, deploy("none")],
        [2],
    ),
    "a start with a smaller size, while the roles keep failing": (
        Setup(pool="plain", hooks=("added",), rolling=IN_PLACE),
        [deploy("good", hooks="added"), STOP, {**START, "desired_capacity": 1, "hooks": "added"}],
        [2],
    ),
    "the same, if the member on which they fail is protected": (
        Setup(pool="plain", hooks=("added",), rolling=IN_PLACE),
        [
            deploy("good", hooks="added"),
            {"do": "member", "slots": [1], "protected": True, "hooks": "added"},
            STOP,
            {**START, "desired_capacity": 1, "hooks": "added"},
        ],
        [2],
    ),
    "a refill after a failed rollout": (
        Setup(pool="quick", check="http", rolling=IN_PLACE),
        [deploy("sick"), by_hand("delete", 2), HEAL],
        [2],
    ),
    "a refill when the image of the member's version is gone": (
        Setup(check="http", rolling=IN_PLACE),
        [deploy("good", kill=1), {"do": "by_hand", "action": "delete_first_image"}, by_hand("delete", 2), HEAL],
        [1, 2],
    ),
    "a member in a new pool whose monitor has passed nobody": (
        Setup(pool="quick", rolling={**IN_PLACE, "canary": 1}),
        [deploy("sick", kill=3, names=["other"]), by_hand("sicken", 2), AGAIN],
        [1],
    ),
    "a start with a smaller size after a failed rollout": (
        Setup(pool="quick", check="http", rolling=IN_PLACE),
        [deploy("sick"), STOP, {**START, "desired_capacity": 1}, deploy("none")],
        [2],
    ),
    "a start with a smaller size, where only the monitor sees who is sick": (
        Setup(pool="quick"),
        [by_hand("sicken", 1), STOP, {**START, "desired_capacity": 1}, AGAIN],
        [2],
    ),
    "a scale-in beside an empty slot and a stopped member": (
        Setup(size=3, rolling=SURGE),
        [by_hand("delete", 3), by_hand("stop", 2), SHRINK],
        [1, 3],
    ),
    "protection after a killed handover is the new server's": (
        Setup(size=1, check="http", floating_ip=True, hooks=HOOKS, rolling=SURGE),
        [deploy("good", kill=11), {"do": "member", "slots": [1], "protected": True}],
        [1],
    ),
    "healing when the image of the member's version is gone": (
        Setup(check="http", rolling=IN_PLACE),
        [deploy("good", kill=1), {"do": "by_hand", "action": "delete_first_image"}, by_hand("sicken", 2), HEAL],
        [1, 2],
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_who_serves_in_the_end(name):
    setup, steps, expected = STORIES[name]
    assert serving(replay(setup, [BEGIN, *steps])) == expected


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
