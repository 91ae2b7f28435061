# SPDX-License-Identifier: GPL-3.0-or-later
"""Stories that once broke a promise, and that the seeded draw may not come to. The oracle judges every write."""

import pytest

from . import hands, seam
from .services import octavia
from .stage import replay
from .story import Setup

IN_PLACE, SURGE = {"max_unavailable": 1, "max_surge": 0}, {"max_unavailable": 0, "max_surge": 1}
BEGIN, AGAIN, SHRINK, HEAL = {"do": "begin"}, {"do": "again"}, {"do": "adjust", "by": -1}, {"do": "heal"}
TWO_POOLS = [{"do": "pool", "names": ["web", "other"]}, {"do": "by_hand", "action": "wait"}, HEAL]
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
        [{"do": "pool", "names": ["other"]}],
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
@pytest.mark.parametrize("hooks", [(), ("added", "removing")])
def test_a_surge_that_is_killed_anywhere_never_leaves_the_pool_empty(kill, first, then, hooks):
    setup = Setup(size=1, pool="slow", check="tcp", floating_ip=True, hooks=hooks, rolling=SURGE)
    assert serving(replay(setup, [BEGIN, deploy(first, kill), then])) == [1]


@pytest.mark.parametrize("harm", ["crash", "sicken"])
@pytest.mark.parametrize(("hooks", "kill"), [((), 5), ((), 6), *((("added", "removing"), it) for it in (7, 8, 9))])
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
        ({"do": "group", "power": "stopped"}, {"do": "group", "power": "running"}),
        ({"do": "member", "slots": [1], "standby": True}, {"do": "member", "slots": [1], "standby": False}),
    ],
)
def test_a_trial_outlasts_a_stop_once_the_old_servers_removal_hook_has_failed(out, back):
    setup = Setup(size=1, pool="quick", check="http", hooks=("added", "removing"), rolling=SURGE)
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


def test_a_scale_in_that_leaves_only_the_canary_does_not_promote_it():
    setup = Setup(check="http", rolling={**IN_PLACE, "canary": 1})
    sizes = ({"do": "group", "desired_capacity": size} for size in (1, 2))
    story = replay(setup, [BEGIN, deploy("good"), by_hand("sicken", 2), *sizes])
    assert len({it["image_id"] for it in story.project.servers.values()}) == 2
