# SPDX-License-Identifier: GPL-3.0-or-later
"""The warm pool."""

import pytest

from .services import nova
from .stage import replay
from .steps import BEGIN, FILL_QUOTA, HEAL, START, STOP, SURGE, act, any_trouble, by_hand, deploy, serving, targets
from .story import PROMETHEUS, Setup
from .test_actions import ROLES
from .test_actions import begun as any_begun
from .test_applications import GROW, call, release, shown
from .test_steps import STEPS

SECOND = "the-second-release"


def begun(*steps, **setup):
    return any_begun(*steps, **{"size": 2, "warm": 2, "floating_ip": True, "dns": True, **setup})


def pool(story):
    """By name: the id of each warm server, which has to be stopped."""
    warm = shown(story)["warm"]
    assert all(story.project.servers[it["id"]]["status"] == "SHUTOFF" and it["state"] == "ready" for it in warm)
    return {it["name"]: it["id"] for it in warm}


def test_warm_servers_are_no_members():
    story = begun()
    group = shown(story)
    assert ([it["name"] for it in group["members"]], list(pool(story))) == (["web-1", "web-2"], ["web-3", "web-4"])
    assert (group["owed"], len(story.project.recordsets)) == ([], 2)
    assert "is not a member" in story.take({"do": "member", "slots": [3], "standby": True}).msg


@pytest.mark.parametrize("step", [{"do": "adjust", "by": 3}, {"do": "autoscale", "load": 5}])
def test_growth_starts_them_first_and_the_pool_is_refilled_once_all_serve(step):
    story = begun()
    warm = pool(story)
    result = story.take({**step, "check": True})
    assert (result.values["added"], serving(story)) == (["web-3", "web-4", "web-5"], [1, 2, 3, 4, 5])
    assert {f"web-{it}": story.server_id(it) for it in (3, 4)} == warm
    joined = max(place for place, it in enumerate(result.plan) if it[0] == "join_pool")
    assert all(place > joined for place, it in enumerate(result.plan) if it[1] in ("web-6", "web-7"))
    assert list(pool(story)) == ["web-6", "web-7"]


def test_the_roles_run_while_it_is_warm_and_not_again():
    story = begun(**ROLES)
    story.take(GROW)
    assert ([it[1] for it in story.roles_run], serving(story)) == (["web-5"], [1, 2, 3])


@pytest.mark.parametrize("harm", ["sicken", "crash", "delete"])
def test_one_stands_in_while_a_member_is_healed(harm):
    story = begun(by_hand(harm, 1), lag=12, grace=50)
    story.project.sleep(60)
    address, stand_in = shown(story)["members"][-1]["floating_ip"], pool(story)["web-3"]
    result = story.take({**HEAL, "check": True})
    assert targets(result, "start_server") == ["web-3"]
    assert result.plan.index(("join_pool", "web-1")) < result.plan.index(("drain_from_pool", "web-3"))
    assert (serving(story), shown(story)["members"][-1]["floating_ip"]) == ([1, 2], address)
    assert len(pool(story)) == 2 and stand_in not in story.project.servers


@pytest.mark.parametrize("setup", [{}, ROLES, {"check": "load_balancer", "pool": "quick"}])
def test_a_stand_in_that_is_sick_fails_no_healing(setup):
    story = begun(by_hand("sicken", 3), by_hand("crash", 1), warm=1, **setup)
    assert not story.take(HEAL).code
    assert (serving(story), len(pool(story))) == ([1, 2], 1)


def test_the_stand_in_serves_for_as_long_as_the_member_cannot_be_rebuilt():
    story = begun(by_hand("crash", 1))
    story.project.full_zones |= {"az1", "az2"}
    assert story.take(HEAL).code == "no_host"
    assert serving(story) == [2, 3]
    story.project.full_zones.clear()
    assert not story.take(HEAL).code
    assert (serving(story), len(pool(story))) == ([1, 2], 2)


def test_a_former_members_data_comes_back_before_a_warm_server_and_never_goes_to_one():
    story = begun(volumes="data", size=1, warm=1)
    own = shown(story)["members"][0]["volumes"][0]["id"]
    result = story.take(deploy("good", desired_capacity=0))
    assert ([it["id"] for it in result.values["retained"]], list(pool(story))) == ([own], ["web-2"])
    story.take(GROW)
    assert [it["volumes"][0]["id"] for it in shown(story)["members"]] == [own]


@pytest.mark.parametrize("volumes", ["data", "kept"])
def test_nothing_is_retained_of_one_that_was_never_a_member(volumes):
    story = begun(volumes=volumes)
    result = story.take({"do": "group", "warm_pool": {"size": 0}, "check": True})
    assert (result.values["retained"], len(story.project.volumes)) == ([], 3)  # one is somebody else's


def test_no_stand_in_serves_from_an_empty_volume():
    result = begun(by_hand("delete", 1), volumes="data").take(HEAL)
    assert (result.values["replaced"], targets(result, "start_server")) == (["web-1"], [])


@pytest.mark.parametrize(
    ("steps", "version"),
    [
        ([release(SECOND)], 2),
        ([release(SECOND, rollout={"steps": [1]})], 2),
        ([release(SECOND, rollout={"canary": 1})], 1),
        ([release(SECOND), {"do": "undo"}], 1),
        ([deploy("good", rollout=SURGE)], 2),
        ([deploy("sick"), HEAL], 1),
    ],
)
def test_they_have_the_version_that_new_members_get(steps, version):
    story = begun(*steps, **ROLES)
    assert [it["version"] for it in shown(story)["warm"]] == [version] * 2


def test_growth_with_a_new_version_starts_no_old_server():
    story = begun()
    old = set(pool(story).values())
    story.take(deploy("good", desired_capacity=3))
    assert [it["version"] for it in shown(story)["members"]] == [2, 2, 2] and old.isdisjoint(story.project.servers)


@pytest.mark.parametrize("step", [act("configure"), by_hand("age", 3), by_hand("delete", 3)])
def test_one_that_is_stale_or_broken_is_made_anew(step):
    story = begun(max_age=True, **ROLES)
    old = pool(story)["web-3"]
    story.take(step)
    story.take(HEAL)
    assert len(pool(story)) == 2 and old not in story.project.servers


@pytest.mark.parametrize("step", [act("replace", slots=[1], terms={"max_surge": 1}), deploy("good", rollout=SURGE)])
def test_they_give_way_to_a_surge(step):
    story = begun()
    story.project.instance_quota = 4
    assert not story.take({**step, "check": True}).code
    assert len(pool(story)) == 2


def test_an_action_that_is_killed_in_the_refill_is_not_done_again():
    story = begun(act("replace", hooks="killed during roles 2"), **ROLES, size=1)
    members = [story.server_id(1)]
    story.project.sleep(700)
    assert not story.take(act("replace")).code
    assert ([story.server_id(1)], len(pool(story))) == (members, 2)
    assert story.take(act("replace")).code is None and story.server_id(1) not in members


def test_a_full_quota_leaves_the_pool_short_and_fails_nothing():
    story = begun()
    story.project.instance_quota = 5
    result = story.take({"do": "adjust", "by": 2, "check": True})
    assert (result.code, serving(story), len(pool(story))) == (None, [1, 2, 3, 4], 1)
    assert any("has 1 of 2 servers" in it and "quota" in it for it in result.warnings)


def test_they_give_their_quota_to_a_member():
    story = begun(by_hand("delete", 1), volumes="data")
    story.project.instance_quota = 3
    assert not story.take(HEAL).code
    assert (serving(story), len(pool(story))) == ([1, 2], 1)


def test_one_that_finds_no_host_is_tried_again_later():
    story = begun()
    story.project.full_zones |= {"az1", "az2"}
    result = story.take(GROW)
    assert result.code is None and any("stays short" in it for it in result.warnings)
    story.project.full_zones.clear()
    assert not story.take(HEAL).writes
    story.project.sleep(600)
    story.take(HEAL)
    assert len(pool(story)) == 2


def test_none_is_stopped_in_its_first_boot():
    story = begun(check="status", grace=120, warm=1)
    (server,) = map(story.project.servers.get, pool(story).values())
    assert story.project.now - server["on_since"] >= 120


def test_a_run_without_the_roles_makes_none():
    story = begun(by_hand("delete", 3), **ROLES)
    result = story.take({**HEAL, "hooks": "lacking"})
    assert result.code is None and not targets(result, "create_server")
    assert any("lacks the group's roles" in it for it in result.warnings)


@pytest.mark.parametrize("hooks", ["lacking", "run"])
def test_a_timer_leaves_one_alone_whose_roles_may_be_running(hooks):
    story = begun(by_hand("delete", 3), {**HEAL, "hooks": "killed during roles 1"}, **ROLES)
    assert not story.take({**HEAL, "hooks": hooks}).plan and not story.roles_run
    story.project.sleep(600)
    story.take(HEAL)
    assert len(pool(story)) == 2 and [it[1] for it in story.roles_run] == ["web-3"]


def test_a_stopped_group_starts_none():
    story = begun(STOP, FILL_QUOTA, START)
    assert (serving(story), len(pool(story))) == ([1, 2], 2)


@pytest.mark.parametrize(
    "options", [{"warm_pool": {"enabled": False}}, {"warm_pool": {"size": 0}}, {"state": "absent"}]
)
def test_nothing_of_them_is_left(options):
    story = begun()
    assert not call(story, "scaling_group", name="web", **options).code
    left = 0 if "state" in options else 2
    assert [len(it) for it in (story.project.servers, story.project.ports, story.project.floating_ips)] == [
        left,
        left + 1,
        left + 1,
    ]


@any_trouble
@pytest.mark.parametrize("before", [[], [by_hand("crash", 1)]], ids=["growth", "healing"])
def test_after_trouble_at_any_write_the_next_run_fills_the_pool(before, kind):
    step = HEAL if before else {"do": "group", "min_size": 3}
    for at in range(1, 60):
        story = begun(*before, warm=1, floating_ip=False, dns=False)
        story.take({**step, "trouble": (kind, at)})
        if not story._wire.troubled:
            break
        story.project.sleep(700)
        assert not story.take(step).code
        assert (len(serving(story)), len(pool(story))) == (2 if before else 3, 1), at
        assert len(story.project.servers) == len(serving(story)) + 1
    assert 8 < at < 59


def test_check_mode_knows_that_a_boot_volume_leaves_its_slot_free():
    story = begun(volumes="boot", rolling={"max_surge": 1})
    assert not story.take(deploy("good", check=True)).code
    assert list(pool(story)) == ["web-3", "web-4"]


def test_a_stopped_group_keeps_none_of_an_earlier_version():
    held = deploy("flawed", rollout={**STEPS, "max_unavailable": 1, "rollback": False}, prometheus=PROMETHEUS)
    story = begun(held, STOP, rolling={"max_surge": 1})
    assert not story.take(deploy("good")).code
    assert not pool(story)


def during_the_refill(story, step, other):
    """The other task comes as soon as the new warm server exists and the lease is free."""
    project, found = story.project, []

    def once_the_lease_is_free():
        if project.leased or len(project.servers) < 5:
            project.later(1, once_the_lease_is_free)
        else:
            found.append(other())

    once_the_lease_is_free()
    return story.user.take(step), found


@pytest.mark.parametrize("setup", [{"check": None, "grace": 120}, {"lag": 40, "grace": 120}])
@pytest.mark.parametrize("size", [0, 4])
def test_no_task_waits_for_a_refill(size, setup):
    story = begun(**setup)
    own, (other,) = during_the_refill(
        story, GROW, lambda: call(story, "scaling_group", name="web", desired_capacity=size)
    )
    assert (own.code, other.code, own.values["added"]) == (None, None, ["web-3"])
    assert any("Another run came" in it for it in own.warnings)
    assert (len(serving(story)), len(pool(story)), len(story.project.servers)) == (size, 2, size + 2)
    assert [it["outcome"] for it in shown(story)["history"]][-2:] == ["succeeded"] * 2


def test_a_refill_that_nobody_disturbs_is_one_activity():
    story = begun(check=None, grace=120)
    before = len(shown(story)["history"])
    result = story.take(GROW)
    assert [it.name for it in result.writes].count("take_lease") > 1 and not result.warnings
    assert (len(shown(story)["history"]), len(pool(story))) == (before + 1, 2)


def test_a_run_that_had_to_queue_does_not_hold_the_lease_for_the_refill():
    story = begun({**GROW, "trouble": ("kill", 8)}, check=None)
    project, held = story.project, []
    assert [it["state"] for it in shown(story)["warm"]] == ["ready", "building"]
    project.later(100, lambda: held.append(project.leased))
    story.take(HEAL)
    assert (held, len(pool(story))) == ([False], 2)


def test_a_run_that_is_superseded_reports_nothing_of_the_other(monkeypatch):
    story, power_off = begun(), nova._power_off
    monkeypatch.setattr(nova, "_power_off", lambda project, it: project.later(20, lambda: power_off(project, it)))
    replace = {"action": "replace", "members": ["web-1"], "max_unavailable": 1}
    own, (other,) = during_the_refill(story, GROW, lambda: call(story, "scaling_group", name="web", rollout=replace))
    assert (own.values["added"], own.values["replaced"], other.values["replaced"]) == (["web-3"], [], ["web-1"])


def test_a_rollback_is_reported_once_although_the_pool_is_refilled():
    story = begun(lag=20, grace=60)
    result = story.take(deploy("sick", rollout={"max_surge": 1, "max_unavailable": 0}))
    assert (result.code, len(pool(story))) == ("unhealthy", 2)


@pytest.mark.parametrize(
    ("setup", "before", "step"),
    [
        (Setup(size=1, warm=2, rolling={"max_unavailable": 1, "canary": 1}), [], deploy("good")),
        (Setup(warm=2, rolling={}), [STOP, deploy("good")], {**START, "desired_capacity": 0}),
    ],
    ids=["all members are canaries", "all outdated members go"],
)
def test_check_mode_shows_the_refill_after_a_rollout_that_ends_early(setup, before, step):
    story = replay(setup, [BEGIN, *before])
    result = story.take({**step, "check": True})
    assert (result.code, len(targets(result, "stop_server")), len(pool(story))) == (None, 2, 2)
