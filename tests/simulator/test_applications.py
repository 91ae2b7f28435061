# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 13: variables and the files of the roles are part of a version."""

import pytest

from . import modules
from .seam import Wire
from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, START, STOP, by_hand, deploy, seconds_down, serving, undo
from .story import Setup, opened

FIRST, SECOND, THIRD = (f"the-{it}-release" for it in ("first", "second", "third"))
BROKEN, SICK = "the-broken-release", "the-sick-release"
GROW = {"do": "adjust", "by": 1}
either_door = pytest.mark.parametrize("pool", [None, "quick"])


def release(name, change="none", **options):
    return deploy(change, vars={"release": name}, **options)


def begun(*steps, **setup):
    usual = {"size": 3, "application": True, "hooks": HOOKS, "check": "http", "pool": "plain", "rolling": {}}
    story = replay(Setup(**usual | setup), [BEGIN, *steps])
    story.roles_run.clear()
    return story


def call(story, module, *, check=False, **options):
    return modules.call(Wire(story.project, story.oracle.watch), module, options, check=check)


def shown(story):
    return call(story, "scaling_group_info", name="web").values["scaling_groups"][0]


def versions(story):
    return [it["version"] for it in shown(story)["members"]]


def drifts(story):
    return [it["drift"] for it in shown(story)["members"]]


def servers(story):
    return [story.server_id(slot) for slot in sorted(story.oracle.members())]


def releases(story):
    """What the roles have left on each member."""
    found = (story.project.servers[it].get("application") for it in servers(story))
    return [it and it[0].get("release") for it in found]


def by_roles(key, files="first", **reports):
    held = {"hold_added": True, "hold_removals": True, "roles": list(HOOKS)}
    return {**held, "key": key, "fingerprint": files, **reports}


@either_door
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("step", "runs"), [(release(SECOND), SECOND), (deploy("none", files="second"), FIRST)])
def test_a_change_of_the_application_is_a_version_on_the_same_servers(step, runs, named, pool):
    """Field report 162."""
    story = begun(named=named, pool=pool)
    before = servers(story)

    result = story.take({**step, "check": True})

    assert (result.code, servers(story), serving(story)) == (None, before, [1, 2, 3])
    assert story.roles_run == [("added", f"web-{slot}", runs) for slot in (1, 2, 3)]
    group = shown(story)
    assert (group["version"], group["launch_config_version"]) == (2, 1)
    assert [(it["version"], it["launch_config_version"], it["drift"]) for it in group["members"]] == [(2, 1, [])] * 3


@pytest.mark.parametrize("step", [release(SECOND), deploy("none", files="second")])
def test_each_deploy_without_a_rollout_says_who_lacks_the_application(step):
    """Field report 162."""
    story = begun(rolling=None)

    for each in (step, AGAIN):
        (warning,) = story.take(each).warnings
        assert "have not reached web-1, web-2, web-3" in warning and "`rolling_update: {}`" in warning

    assert (story.take(deploy("none", rolling_update={})).warnings, versions(story)) == ([], [2, 2, 2])


def test_a_batch_takes_one_call_and_is_drained_first():
    story = begun(size=4, rolling={"max_unavailable": 2})
    task, due, batches = {"name": "web", "vars": {"release": SECOND}}, [], []
    for calls in range(3):
        result = call(story, "scaling_group", **task, lifecycle=by_roles("key", configured=due, continues=calls > 0))
        due = [it["handle"] for it in result.values["pending"]["added"]]
        batches.append((result.values["configured"], sorted(story.oracle.serving()), versions(story)))

    assert batches == [
        ([], [3, 4], [None, None, 1, 1]),
        (["web-1", "web-2"], [1, 2], [2, 2, None, None]),
        (["web-3", "web-4"], [1, 2, 3, 4], [2, 2, 2, 2]),
    ]


def test_check_mode_names_the_keys_and_never_the_values():
    story = begun(deploy("none", vars={"release": FIRST, "same": 1, "flag": 1, "gone": "a-secret-that-goes"}))
    given = {"release": SECOND, "same": 1, "flag": True}

    result = call(story, "scaling_group", name="web", vars=given, lifecycle=by_roles("key"), check=True)

    assert result.summary == [
        "change group web: version 3 (variables flag, gone, release)",
        "configure web-1, web-2, web-3: variables (version 3)",
    ]
    assert result.values["configured"] == ["web-1", "web-2", "web-3"] and not result.writes
    assert not any(it in repr(result) for it in (FIRST, SECOND, "a-secret"))


@either_door
@pytest.mark.parametrize(("bad", "code"), [(BROKEN, "hook_failed"), (SICK, "unhealthy")])
def test_a_bad_release_goes_back_to_what_worked_on_the_same_server(bad, code, pool):
    """Field report 164."""
    story = begun(pool=pool, grace=120)
    before = servers(story)

    result = story.take(release(bad))

    assert (result.code, result.msg.count("went back to version 1"), result.msg.count("web-1")) == (code, 1, 1)
    assert story.roles_run == [("added", "web-1", bad), ("added", "web-1", FIRST)]
    assert (servers(story), serving(story), versions(story)) == (before, [1, 2, 3], [1, 1, 1])
    assert story.take(AGAIN).code == "rolled_back"
    assert story.take(release(SECOND)).code is None and versions(story) == [3, 3, 3]


def test_a_member_that_goes_back_is_not_left_to_inspect_nor_ready_before_its_roles(monkeypatch, tmp_path):
    story = begun()
    monkeypatch.setenv("FLOTILLA_PROGRESS_FILE", str(tmp_path / "progress"))

    assert "inspect" not in story.take(release(SICK)).msg
    assert (tmp_path / "progress").read_text().splitlines().count("web-1: ready") == 1


def test_the_way_back_waits_for_no_grace_period():
    story = begun(grace=120)
    story.project.sleep(200)
    story.take(release(BROKEN, rollout={"rollback": False}))
    story.project.servers[story.server_id(1)]["installed"] = False
    began = story.project.now

    assert story.take(undo()).code is None

    assert story.project.now - began < 60 and releases(story) == [FIRST] * 3


@either_door
@pytest.mark.parametrize("bad", ["broken", "sick"])
@pytest.mark.parametrize(("mended", "version"), [("first", 1), ("second", 3)])
def test_bad_files_stop_the_rollout_until_others_are_deployed(mended, version, bad, pool):
    """Field report 164."""
    story = begun(pool=pool)
    before = servers(story)

    for step in (deploy("none", files=bad), AGAIN):
        result = story.take(step)
        assert result.code and "deploy the earlier files" in result.msg
    assert {name for kind, name, given in story.roles_run} == {"web-1"} and versions(story)[1:] == [1, 1]
    assert not pool or serving(story) == [2, 3]

    assert story.take(deploy("none", files=mended)).code is None
    assert (servers(story), serving(story), versions(story)) == (before, [1, 2, 3], [version] * 3)


@pytest.mark.parametrize("terms", [{}, {"max_surge": 1}, {"method": "replace"}])
def test_files_that_are_absent_take_nobody_down(terms):
    story = begun(deploy("none", files="second"), rolling=terms)

    result = story.take(undo())

    assert (result.msg.count("Check those files out"), result.writes) == (1, [])
    assert story.take({**undo(), "files": "first"}).code is None and versions(story) == [1, 1, 1]


@pytest.mark.parametrize("files", ["first", "second"])
def test_a_rollback_says_if_it_has_left_the_new_files(files):
    result = begun().take(release(BROKEN, files=files))
    assert ("went back" in result.msg, "deploy the earlier files" in result.msg) == (True, files == "second")


@pytest.mark.parametrize(("action", "code"), [("stop", "blocked"), ("crash", "blocked"), ("delete", None)])
def test_roles_that_were_cut_short_do_not_take_the_last_member_that_answers(action, code):
    """Promise 11. Without a pool, clients still reach it."""
    killed = deploy("none", files="second", hooks="killed during roles 1")
    story = replay(Setup(hooks=("added",), rolling={}, application=True), [BEGIN, killed, by_hand(action, 2)])
    story.roles_run.clear()
    assert story.take(deploy("none")).code == code
    assert [name for kind, name, given in story.roles_run] == ([] if code else ["web-2", "web-1"])


def test_variables_go_back_without_their_files_and_those_mend_the_drift():
    story = begun(release(BROKEN, files="second"))
    assert (releases(story), versions(story), drifts(story)) == ([FIRST] * 3, [1, 1, 1], [["roles"], [], []])

    assert story.take(release(FIRST, files="first")).code is None

    assert (story.roles_run, drifts(story)) == ([("added", "web-1", FIRST)], [[], [], []])


def test_a_version_that_does_not_cure_a_spoilt_member_has_failed_too():
    story = begun(release(SICK), size=1, rolling={"max_unavailable": 1, "rollback": False})
    assert story.take(release("another-sick-release")).code == "unhealthy"


def test_a_member_that_was_sick_before_does_not_count_against_the_version():
    story = begun(by_hand("sicken", 2), rolling={"max_unavailable": 2})
    assert (story.take(release(SECOND)).code, versions(story)) == (None, [2, 2, 2])


def test_behind_a_canary_each_server_gets_the_variables_of_its_side():
    story = begun(release(SECOND, rollout={"canary": 1}))

    for step in (GROW, by_hand("crash", 1), HEAL, by_hand("delete", 2), HEAL):
        story.take(step)

    assert (releases(story), versions(story)) == ([SECOND, FIRST, FIRST, FIRST], [2, 1, 1, 1])


def test_removal_roles_get_the_variables_that_the_server_runs():
    story = begun(size=1, rolling={"max_surge": 1})

    story.take(release(SECOND, "good"))

    assert story.roles_run[:2] == [("added", "web-1", SECOND), ("removing", "web-1", FIRST)]
    assert releases(story) == [SECOND]


@pytest.mark.parametrize("change", ["larger", "metadata", "volume", "opened"])
@pytest.mark.parametrize(("name", "runs", "version"), [(SECOND, SECOND, 2), (SICK, FIRST, 1), (BROKEN, FIRST, 1)])
def test_another_change_comes_with_the_variables(change, name, runs, version):
    story = begun(volumes="data", rolling={"rollback": True})

    story.take(release(name, change))

    assert (releases(story), versions(story), serving(story)) == ([runs] * 3, [version] * 3, [1, 2, 3])


def test_a_member_that_is_put_back_gets_its_former_variables():
    story = begun(rolling={"rollback": False})
    story.take(release(SECOND, "dead"))
    assert (releases(story), versions(story)) == ([FIRST] * 3, [1, 1, 1])


@pytest.mark.parametrize("then", [AGAIN, HEAL, release(FIRST), release(THIRD)], ids=["again", "heal", "back", "on"])
@pytest.mark.parametrize("change", ["none", "larger"])
@pytest.mark.parametrize("kill", range(2, 30, 4))
def test_after_a_kill_no_member_is_said_to_run_what_it_does_not(kill, change, then):
    story, meanings = begun(size=2), {1: FIRST}
    for step in (release(SECOND, change, kill=kill), then, release(THIRD)):
        story.take(step)
        story.project.sleep(600)
        for version, runs in zip(versions(story), releases(story), strict=True):
            assert version is None or meanings.setdefault(version, runs) == runs
    assert (releases(story), serving(story), len(set(versions(story)))) == ([THIRD] * 2, [1, 2], 1)


@pytest.mark.parametrize(
    "pause", [[STOP, START], [{"do": "member", "slots": [1], "standby": it} for it in (True, False)]]
)
def test_roles_that_are_owed_outlast_a_stop_and_a_standby(pause):
    story = begun(release(SECOND, hooks="added"), rolling={"rollback": False})
    story.take(pause[0])
    assert versions(story) == [None, 1, 1]

    story.take(pause[1])

    assert (releases(story), versions(story), serving(story)) == ([SECOND, FIRST, FIRST], [2, 1, 1], [1, 2, 3])


@pytest.mark.parametrize("skip", [False, True])
def test_a_run_without_the_roles_configures_nobody(skip):
    story = begun()
    result = story.take(release(SECOND, hooks="lacking", skip_hooks=skip))
    assert (result.code, result.writes) == ("hooks_required", [])


def test_a_server_that_serves_without_its_roles_runs_no_version():
    story = begun(release(SECOND, hooks="added"), rolling={"rollback": False})

    story.take({**HEAL, "hooks": "lacking"})
    assert (serving(story), versions(story)) == ([2, 3], [None, 1, 1])
    story.take({**HEAL, "hooks": "lacking", "skip_hooks": True})
    assert (serving(story), versions(story)) == ([1, 2, 3], [None, 1, 1])

    story.take(HEAL)
    assert (releases(story)[0], versions(story)) == (SECOND, [2, 1, 1])


def test_a_new_server_whose_roles_are_owed_goes_straight_to_the_next_version():
    story = begun()
    call(story, "scaling_adjustment", group="web", adjustment=1, lifecycle=by_roles("a run that is killed"))

    story.take(release(SECOND))

    assert [given for kind, name, given in story.roles_run] == [SECOND] * 4 and versions(story) == [2] * 4


def test_a_late_report_confirms_only_what_its_run_was_given():
    story = begun(size=2)

    def deploying(name, **reports):
        lifecycle = by_roles(name, **reports, continues=bool(reports))
        return call(story, "scaling_group", name="web", vars={"release": name}, lifecycle=lifecycle)

    one = story.server_id(1)
    given = [opened(it, deploying(it).values["pending"]["vars"][one])["release"] for it in (SECOND, THIRD)]
    assert given == [SECOND, THIRD]
    deploying(THIRD, configured=[one])
    assert versions(story)[0] == 3

    late = deploying(SECOND, configured=[one])

    assert (late.code, shown(story)["version"], versions(story)[0]) == ("conflict", 3, None)
    story.take(release(THIRD))
    assert (releases(story), versions(story)) == ([THIRD] * 2, [3, 3])


def test_a_timer_leaves_alone_a_member_whose_roles_another_run_has():
    story = begun()
    call(story, "scaling_group", name="web", vars={"release": SECOND}, lifecycle=by_roles("a release"))

    timer = call(story, "scaling_group_heal", group="web", lifecycle=by_roles("a timer"))
    assert (timer.values["pending"]["added"], timer.writes, serving(story)) == ([], [], [2, 3])

    story.project.sleep(600)
    story.take(HEAL)
    assert (story.roles_run, serving(story)) == ([("added", "web-1", SECOND)], [1, 2, 3])


def test_healing_keeps_the_disk_of_a_member_that_a_release_has_made_sick():
    story = begun(release(SICK), rolling={"rollback": False})
    before = servers(story)
    result = story.take(HEAL)
    assert (servers(story), "a deploy or an undo mends" in " ".join(result.warnings)) == (before, True)


@pytest.mark.parametrize("step", [deploy("good"), release(SECOND)])
@pytest.mark.parametrize(("files", "code"), [("broken", "hook_failed"), ("sick", "unhealthy")])
@pytest.mark.parametrize("judge", [{}, {"pool": "quick", "check": None}], ids=["check", "monitor"])
def test_a_way_back_that_lacks_its_files_says_so_and_ends_with_them(step, files, code, judge):
    """Field report 164."""
    story = begun(**judge)

    result = story.take({**step, "files": files})
    assert result.code == code and "deploy the earlier files" in result.msg
    assert serving(story) == [2, 3]

    assert story.take(release(FIRST, "earlier", files="first")).code is None
    assert (serving(story), versions(story), drifts(story)) == ([1, 2, 3], [1, 1, 1], [[], [], []])


@either_door
@pytest.mark.parametrize("size", [1, 3])
def test_a_first_deploy_that_was_cut_short_goes_on_with_mended_roles(size, pool):
    story = begun(size=0, pool=pool, check=None)
    call(story, "scaling_group", name="web", desired_capacity=size, lifecycle=by_roles("a run that is killed"))
    before = servers(story)

    assert story.take(deploy("none", files="second")).code is None

    assert (servers(story), versions(story), drifts(story)) == (before, [2] * size, [[]] * size)


@either_door
def test_roles_that_have_never_passed_the_check_can_be_mended(pool):
    story = begun(size=0, pool=pool)
    lifecycle = by_roles("a run whose roles start nothing")
    call(story, "scaling_group", name="web", desired_capacity=3, lifecycle=lifecycle)
    before = servers(story)
    for it in before:
        story.project.servers[it]["application"] = ({"release": FIRST}, "first")
    assert call(story, "scaling_group", name="web", lifecycle={**lifecycle, "configured": before}).code == "unhealthy"

    assert story.take(deploy("none", files="second")).code is None

    assert (servers(story), versions(story), serving(story)) == (before, [2, 2, 2], [1, 2, 3])


def test_roles_that_fail_on_a_member_of_the_earlier_version_are_not_asked_for_again():
    story = begun(release(SECOND, "larger", files="broken"))
    result = story.take(release(THIRD))
    assert (result.code, "deploy the earlier files" in result.msg, serving(story)) == ("hook_failed", True, [2, 3])


def test_an_adopted_server_gets_the_variables_by_a_rollout():
    story = begun({"do": "adopt"}, size=2)
    before = servers(story)
    assert (releases(story), versions(story)) == ([FIRST, FIRST, None], [1, 1, None])

    story.take(deploy("none"))

    assert (releases(story), versions(story), servers(story)) == ([FIRST] * 3, [1, 1, 1], before)


def test_the_only_member_goes_down_only_by_consent():
    story = begun(size=1)
    before = servers(story)

    refused = story.take(release(SECOND))
    assert ("`rolling_update: {max_unavailable: 1}`" in refused.msg, refused.writes) == (True, [])

    story.take(release(SECOND, rollout={"max_unavailable": 1}))
    assert (servers(story), releases(story)) == (before, [SECOND])


@pytest.mark.parametrize("terms", [{"max_surge": 1}, {"method": "replace"}])
def test_terms_that_ask_for_new_servers_get_them(terms):
    story = begun(rolling=terms)
    before = servers(story)
    story.take(release(SECOND))
    assert (set(before) & set(servers(story)), releases(story)) == (set(), [SECOND] * 3)


def test_data_volumes_have_no_rollback_by_default():
    story = begun(volumes="data")
    before = servers(story)
    story.take(release(BROKEN))
    assert (servers(story), versions(story), serving(story)) == (before, [None, 1, 1], [2, 3])


def test_a_retained_boot_volume_outlasts_a_release():
    story = begun(release(SECOND), volumes="kept", size=3)
    volumes = set(story.project.volumes)

    for step in ({"do": "adjust", "by": -1}, release(THIRD), GROW):
        story.take(step)

    assert (set(story.project.volumes), releases(story)) == (volumes, [THIRD] * 3)


def test_an_upgrade_outdates_nobody():
    story = begun(application=False)
    task = {"name": "web", "launch_spec": story.user.recipes[0]}

    def deploying(files, **more):
        return call(story, "scaling_group", **task, lifecycle=by_roles("key", files, release_roles=True), **more)

    noted = deploying("first")
    assert (noted.code, noted.plan, versions(story), deploying("first").writes) == (None, [], [1, 1, 1], [])
    assert deploying("second", check=True).values["configured"] == ["web-1", "web-2", "web-3"]


def test_a_number_stands_for_one_version():
    story, seen = begun(size=2, named=True), []
    for step in (
        release(SECOND),
        release(SECOND, "metadata"),
        release(FIRST),
        release(FIRST, "earlier"),
        release(SECOND),
    ):
        story.take(step)
        seen.append((shown(story)["version"], shown(story)["launch_config_version"]))

    assert seen == [(2, 1), (3, 2), (4, 2), (1, 3), (2, 3)]


def test_omitted_variables_stay_and_an_empty_dict_clears_them():
    story = begun(size=2)
    story.take({"do": "group", "launch_spec": story.user.recipes[0] | {"metadata": {"a": "b"}}})
    assert (story.roles_run, versions(story)) == ([], [2, 2])

    story.take(deploy("none", vars={}))

    assert (releases(story), versions(story)) == ([None, None], [3, 3])


def test_a_new_recipe_does_not_bring_back_variables_that_were_rolled_back():
    story = begun(release(BROKEN))
    story.take({"do": "group", "launch_spec": story.user.recipes[0] | {"image": story.image("good")}})
    assert (releases(story), versions(story)) == ([FIRST] * 3, [3, 3, 3])


@pytest.mark.parametrize("hooks", [HOOKS, ("added",)])
@pytest.mark.parametrize("bad", [BROKEN, SICK])
def test_a_surge_that_is_given_up_runs_no_role_on_the_server_that_is_in_its_pool(bad, hooks):
    story = begun(hooks=hooks, rolling={"max_surge": 1})

    assert "went back to version 1" in story.take(release(bad)).msg

    assert story.roles_run == [("added", "web-1", bad)]
    assert (serving(story), versions(story), story.take(HEAL).plan) == ([1, 2, 3], [1, 1, 1], [])


@pytest.mark.parametrize("finish", [undo(), release(FIRST)], ids=["undo", "deploy"])
@pytest.mark.parametrize(
    "first",
    [release(SECOND, hooks="killed during roles 1"), release(SECOND, rollout={"canary": 1})],
    ids=["half", "whole"],
)
def test_the_end_of_a_standby_does_not_bring_an_undone_version_back(first, finish):
    aside = {"do": "member", "slots": [1], "standby": True}
    story = begun(first, aside, undo())
    story.project.sleep(700)

    (warning,) = story.take({**aside, "standby": False, "check": True}).warnings
    story.take(HEAL)

    assert "web-1 is not given traffic" in warning and "undo: true" in warning
    assert (story.roles_run, serving(story)) == ([], [2, 3])
    result = story.take(finish)
    assert [action for action, target in result.plan if "pool" in action] == ["join_pool"]
    assert (result.code, result.warnings, serving(story), releases(story)) == (None, [], [1, 2, 3], [FIRST] * 3)


WITHHELD = [
    deploy("good", rollout={"canary": 1}),
    {"do": "member", "slots": [1], "standby": True},
    undo(),
    {"do": "member", "slots": [1], "standby": False},
]


@pytest.mark.parametrize(
    ("steps", "left"),
    [
        ([{"do": "member", "slots": [2], "standby": True, "check": True}], [3]),
        ([{"do": "member", "slots": [3], "state": "absent"}], [2]),
        ([by_hand("sicken", 3), HEAL], [2, 3]),
        ([by_hand("migrate", 1), HEAL], [2, 3]),
        ([STOP, START], [2, 3]),
        ([{"do": "member", "slots": [2, 3], "standby": True}], [1]),
    ],
    ids=["standby", "absent", "heal", "migration", "start", "nobody else"],
)
def test_an_undone_version_gets_traffic_only_as_the_last_resort(steps, left):
    assert serving(begun(*WITHHELD, *steps, application=False, hooks=())) == left


@pytest.mark.parametrize("back", [[undo()], [deploy("earlier")], [undo(), deploy("earlier")]], ids=str)
@pytest.mark.parametrize("terms", [{}, {"max_surge": 1, "max_unavailable": 0}], ids=["in place", "surge"])
def test_the_advised_undo_gives_a_withheld_member_the_groups_version(back, terms):
    story = begun(*WITHHELD[:2], *back, WITHHELD[3], application=False, hooks=())
    rejected, stable = story.server_id(1), story.project.servers[story.server_id(2)]["image_id"]
    assert serving(story) == [2, 3]
    joined = []

    def look():
        joined.append(rejected in story.project.servers and story.oracle.is_in_a_pool(story.project.servers[rejected]))

    seconds_down(story, undo(**terms), look)

    assert joined and not any(joined)
    assert (serving(story), {it["image_id"] for it in story.project.servers.values()}) == ([1, 2, 3], {stable})


@pytest.mark.parametrize("application", [False, True])
def test_a_server_that_came_without_its_roles_needs_them(application):
    without = {"do": "member", "slots": [1], "state": "replaced", "skip_hooks": True, "hooks": "lacking"}
    story = begun(without, application=application, check="status")

    result = call(story, "scaling_group", name="web", lifecycle=by_roles("key", release_roles=True))

    assert [(it["name"], it["needs_roles"]) for it in result.values["pending"]["added"]] == [("web-1", True)]


def test_check_mode_does_not_configure_a_member_that_the_run_leaves_alone():
    story = begun(release(SECOND, hooks="killed during roles 1"))

    result = call(story, "scaling_group_heal", group="web", lifecycle=by_roles("another"), check=True)

    assert "web-1 is left alone for now" in result.warnings[0]
    assert (result.plan, result.values["configured"]) == ([], [])


def test_healing_does_not_try_a_version_that_only_a_sick_member_has():
    story = begun(by_hand("sicken", 3))
    stopped = story.take(release(SICK))
    assert (stopped.code, stopped.warnings, versions(story)) == ("blocked", [], [1, 1, 2])

    assert story.take(HEAL).code is None

    assert (serving(story), releases(story)) == ([1, 2, 3], [FIRST] * 3)
    assert "went back to version 1" in story.take(release(SICK)).msg


def test_a_deploy_of_the_stable_version_does_not_let_an_undone_canary_serve():
    story = begun(release(SECOND), WITHHELD[1], undo(), release(FIRST), WITHHELD[3], rolling={"canary": 1})

    assert (versions(story), serving(story)) == ([2, 1, 1], [2, 3])
