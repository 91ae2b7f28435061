# SPDX-License-Identifier: GPL-3.0-or-later
"""Stories that once broke a promise, and that the seeded draw may not come to. The oracle judges every write."""

import pytest

from .metrics import PROMETHEUS, VERIFY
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
    deploy,
    serving,
    targets,
)
from .story import Setup

STORIES = {
    "a rollout into a pool that shuts out the last member that serves in the former one": (
        Setup(pool="slow", rolling={}),
        [*TWO_POOLS, by_hand("shelve", 2), SHUT_OUT, deploy("sick", names=["other"])],
        [1],
    ),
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
            FILL_QUOTA,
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
    "check mode knows that a shelved server takes its boot volume with it": (
        Setup(volumes="boot"),
        [by_hand("shelve", 2), {**SHRINK, "check": True}],
        [1],
    ),
    "a killed replacement by surge, whose new server has yet to get its roles": (
        Setup(check="tcp", floating_ip=True, hooks=("added",), rolling=SURGE),
        [
            {"do": "member", "slots": [1], "state": "replaced", "trouble": ("kill", 5)},
            {"do": "recover", "fresh": False},
        ],
        [1, 2],
    ),
    "check mode picks the same canary as the run, after the first one has vanished": (
        Setup(rolling={**IN_PLACE, "canary": 1}),
        [deploy("good"), by_hand("delete", 1), STOP, {**START, "check": True}],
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
    "a start with a smaller size and a good version, where all members are down": (
        Setup(size=3, check="tcp", rolling={"max_unavailable": 3}),
        [deploy("mute"), STOP, deploy("good", power="running", desired_capacity=2)],
        [1, 2],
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
    "a rollout after roles whose end was not recorded": (
        Setup(hooks=("added",), rolling=IN_PLACE),
        [by_hand("stop", 2), by_hand("delete", 1), STOP, {**START, "trouble": ("refuse", 3)}, deploy("good")],
        [1],
    ),
    "an adopted server that has the address of a vanished member's entry": (
        Setup(pool="plain", adopted=True),
        [by_hand("delete", 1), {"do": "adopt"}],
        [1, 2, 3],
    ),
    "healing with a budget of 0, where one of two monitors fails all": (
        Setup(pool="quick", rolling=SURGE),
        [*TWO_POOLS, SHUT_OUT, {"do": "heal", "limit": "100%"}],
        [1, 2],
    ),
    "a smaller size and a good version, where no member answers": (
        Setup(check="http", rolling={"max_unavailable": 2}),
        [deploy("shut"), deploy("opened", desired_capacity=1)],
        [1],
    ),
    "a way back from a pool whose monitor fails all": (
        Setup(pool="slow"),
        [
            deploy("good", names=["other"]),
            SHUT_OUT,
            deploy("earlier"),
            deploy("good"),
            {"do": "group", "names": ["web"]},
        ],
        [1, 2],
    ),
    "a rollout that is refused once the roles of a new server have run": (
        Setup(size=3, hooks=("added",), rolling=IN_PLACE),
        [by_hand("stop", 1), by_hand("crash", 3), deploy("good"), deploy("dead")],
        [2, 3],
    ),
    "a rollout beside a standby, where one of two monitors fails all": (
        Setup(size=3, pool="quick", rolling=IN_PLACE),
        [*TWO_POOLS, SHUT_OUT, {"do": "member", "slots": [1], "standby": True}, deploy("good")],
        [2, 3],
    ),
    "a scale-in that changes its choice, where one of two monitors fails all": (
        Setup(pool="slow", rolling={"max_unavailable": 1, "max_surge": 1, "rollback": True}),
        [
            deploy("sick", names=["web", "other"]),
            SHUT_OUT,
            {"do": "group", "desired_capacity": 1, "trouble": ("refuse", 4)},
            deploy("good"),
        ],
        [1, 2],
    ),
    "a scale-in that was cut short, whose sick member keeps only its floating IP": (
        Setup(pool="slow", floating_ip=True),
        [
            *TWO_POOLS,
            SHUT_OUT,
            by_hand("sicken", 1),
            {"do": "group", "desired_capacity": 1, "trouble": ("refuse", 4)},
            AGAIN,
        ],
        [2],
    ),
    "healing when the image of the member's version is gone": (
        Setup(check="http", rolling=IN_PLACE),
        [deploy("good", kill=1), {"do": "by_hand", "action": "delete_first_image"}, by_hand("sicken", 2), HEAL],
        [1, 2],
    ),
    "a rollout whose only new member a scale-in takes, beside a protected one": (
        Setup(hooks=("added",), application=True, rolling={**SURGE, "method": "auto", "steps": [1], "verify": VERIFY}),
        [
            {"do": "member", "slots": [2], "protected": True},
            deploy("none", vars={}),
            deploy("none", vars={"release": "second"}, desired_capacity=1, rollout={"max_unavailable": 1}),
        ],
        [2],
    ),
    "a release in steps whose key is lost, and a task that lacks both Prometheus and a way back": (
        Setup(hooks=("added",), application=True),
        [
            deploy("good", rollout={"canary": 1, "steps": [1], "verify": VERIFY}, prometheus=PROMETHEUS),
            {"do": "by_hand", "action": "delete_key"},
            {"do": "recover", "fresh": True},
        ],
        [1, 2],
    ),
    "a start with a scale-in, in which the member that stays gets a server and its roles": (
        Setup(hooks=HOOKS),
        [
            by_hand("delete", 1),
            STOP,
            {"do": "member", "slots": [1], "protected": True},
            {**START, "desired_capacity": 1},
        ],
        [1],
    ),
    "a warm server that an interrupted run has booted, and that fails its check": (
        Setup(check="tcp", grace=50, warm=1),
        [deploy("mute", trouble=("interrupt", 8)), SHRINK],
        [1],
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_who_serves_in_the_end(name):
    setup, steps, expected = STORIES[name]
    assert serving(replay(setup, [BEGIN, *steps])) == expected


def test_a_resize_that_is_taken_back_to_a_sick_flavor_does_not_stop_the_version_that_cures_it():
    rolling = {"max_unavailable": 1, "max_surge": 0, "canary": 1, "rollback": False}
    setup = Setup(pool="quick", check=None, grace=120, hooks=("added",), rolling=rolling, terse=True, seed=122)
    before = [deploy("starved", wait=False), deploy("earlier", trouble=("interrupt", 5))]
    story = replay(setup, [BEGIN, *before, {"do": "recover", "fresh": True}])
    assert serving(story) == [1, 2]


def test_a_server_that_a_killed_run_has_shut_down_goes_only_once_another_has_started():
    setup = Setup(pool="plain", check="tcp", rolling=IN_PLACE, seed=203)
    story = replay(setup, [BEGIN, deploy("good"), {"do": "adopt"}, deploy("none", kill=6), STOP])
    assert [it["number"] for it in story.oracle.wishes["slots"] if "shut_down" in it] == [3]

    story.take({**START, "desired_capacity": 1})

    assert serving(story) == [1]


def test_the_boot_volume_of_a_trial_that_an_earlier_run_has_left_is_retained_as_check_mode_says():
    story = replay(Setup(pool="slow", volumes="kept"), [BEGIN, deploy("good", kill=11, rollout=SURGE)])

    result = story.take({"do": "group", "check": True})

    assert ("delete_server", "web-1") in result.plan
    assert [it["name"] for it in result.values["retained"]] == ["web-1-boot"]


def test_a_task_that_starts_the_member_of_a_killed_action_leaves_nothing_to_the_next():
    reboot = {"do": "act", "action": "reboot", "slots": [1], "trouble": ("kill", 7)}
    story = replay(Setup(pool="quick", provider="ovn", check="http"), [BEGIN, reboot, {"do": "group"}])

    assert [it.get("update") for it in story.oracle.wishes["slots"]] == [None, None]


def test_a_scale_in_keeps_a_server_that_was_shut_down_until_another_is_known_to_answer():
    rolling = {"max_unavailable": 1, "max_surge": 0, "verify": VERIFY}
    setup = Setup(pool="quick", volumes="kept", rolling=rolling, terse=True)
    story = replay(setup, [BEGIN, deploy("good", kill=7), by_hand("sicken", 2), SHRINK])

    assert serving(story) == [1]


def test_terms_with_a_canary_are_taken_in_one_run_beside_a_canary_that_is_held():
    terms = {"do": "terms", "rolling": {**IN_PLACE, "canary": 1}}
    story = replay(Setup(), [BEGIN, deploy("metadata", rollout={"canary": 1}), terms])

    assert story.oracle.wishes["release"]["terms"]["method"] == "replace"


def test_an_action_is_done_again_after_a_cancel_although_its_run_was_killed_at_its_very_end():
    patch = {"do": "act", "action": "configure", "roles": True, "terms": {"max_unavailable": 1}}
    steps = [BEGIN, patch | {"trouble": ("kill", 10)}, {"do": "act", "action": "cancel"}, patch]
    story = replay(Setup(size=1, pool="quick", check="load_balancer"), steps)

    assert [it[:2] for it in story.roles_run] == [("acting", "web-1")] * 2


def test_the_advice_for_a_lost_key_is_enough_for_a_release_that_is_verified():
    rolling = {"max_unavailable": 2, "max_surge": 0, "rollback": True, "method": "replace", "verify": VERIFY}
    steps = [BEGIN, {"do": "by_hand", "action": "delete_key"}, SHRINK, {"do": "recover", "fresh": False}]

    assert len(serving(replay(Setup(hooks=("added",), rolling=rolling, application=True, warm=1), steps))) == 2


def test_a_server_that_is_adopted_during_a_rollback_is_not_taken_for_the_failed_version():
    setup = Setup(
        pool="quick", hooks=("added",), rolling={"max_unavailable": 1, "steps": [1]}, application=True, warm=2
    )
    grown = {"do": "group", "desired_capacity": 4}
    story = replay(setup, [BEGIN, deploy("none", names=["other"]), SHUT_OUT, deploy("sick"), grown])

    assert not any("has gone back from" in it for it in story.take({"do": "adopt"}).warnings)


@pytest.mark.parametrize("write", [3, 4, 5])
def test_an_adopted_server_gets_no_traffic_with_a_version_that_was_given_it_and_undone(write):
    setup = Setup(size=3, pool="plain", check="http", adopted=True, application=True, hooks=("added",))
    story = replay(setup, [BEGIN])
    canary = deploy("none", vars={"release": "v2"}, rollout={"canary": 1})
    for step in (canary, deploy("none", vars={"release": "v3"}, kill=2), {"do": "undo", "trouble": ("kill", write)}):
        story.user.take(step)
        story.project.sleep(700)
    story.user.take(HEAL)

    assert serving(story) == [2, 3]


def test_a_surge_deletes_the_server_that_it_has_shut_down_although_a_finished_move_has_left_its_mark():
    setup = Setup(size=1, floating_ip=True, volumes="kept", rolling={"max_unavailable": 0, "max_surge": 1})
    story = replay(setup, [BEGIN, by_hand("migrate", 1)])
    story.project.sleep(600)
    old = story.server_id(1)

    assert (story.take(deploy("good")).code, old in story.project.servers) == (None, False)


def test_the_old_server_of_a_surge_gets_no_other_variables_when_its_own_are_lost():
    rolling = {"max_unavailable": 0, "max_surge": 1, "rollback": False, "method": "replace", "steps": [1]}
    setup = Setup(pool="plain", floating_ip=True, hooks=("added", "removing"), rolling=rolling, application=True)
    story = replay(setup, [BEGIN, deploy("metadata", hooks="removing"), {"do": "by_hand", "action": "delete_key"}])
    old = next(it for it in story.project.servers.values() if it["name"] == "web-1")

    story.take(deploy("none", vars={"release": "the-second-release"}, rollout={"canary": 1}))
    assert old["application"][0] == {"release": "the-first-release"}


def test_a_failed_trial_that_was_shut_down_is_deleted_although_the_old_server_ails():
    rolling = {"max_unavailable": 0, "max_surge": 1, "rollback": False}
    setup = Setup(pool="quick", check="tcp", grace=120, volumes="kept", rolling=rolling)
    result = replay(setup, [BEGIN, *TWO_POOLS, deploy("shut"), SHUT_OUT]).take(deploy("none"))

    assert (result.code, targets(result, "delete_server")) == ("unhealthy", ["web-1"])


def test_a_reboot_does_not_start_a_trial_that_a_killed_run_has_shut_down():
    rolling = {"max_unavailable": 0, "max_surge": 1, "rollback": False}
    setup = Setup(check="tcp", volumes="kept", hooks=("added",), rolling=rolling)
    for write in range(1, 20):
        story = replay(setup, [BEGIN, deploy("shut", kill=write)])
        story.project.sleep(700)
        if any(it["status"] == "SHUTOFF" for it in story.project.servers.values()):
            break
    result = story.take({"do": "act", "action": "reboot", "terms": {"max_unavailable": 1, "max_surge": 0}})

    assert (write < 19, result.code, len(story.project.servers)) == (True, None, 2)


@pytest.mark.parametrize("write", range(6, 11))
def test_one_run_closes_the_reboot_of_a_member_that_was_still_starting_when_it_looked(write):
    reboot = {"do": "act", "action": "reboot", "roles": True, "trouble": ("interrupt", write)}
    story = replay(Setup(size=1, check="tcp", hooks=("added",), rolling={"max_unavailable": 1}), [BEGIN, reboot])
    story.take(HEAL)

    assert not story.take(HEAL).writes
