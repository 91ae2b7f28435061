# SPDX-License-Identifier: GPL-3.0-or-later
"""A second task while a playbook is at its roles, or may be."""

import os
import socket
import subprocess

import pytest

from . import modules
from .steps import HEAL, SHRINK, act, deploy, serving
from .test_actions import CANCEL, ROLES, begun
from .test_applications import BROKEN, GROW, by_roles, call, release, shown
from .test_tiers import ROLLING, tier
from .tiers import Service

ALIVE = {"host": socket.gethostname(), "pid": os.getpid()}
ELSEWHERE = {"host": "another-machine", "pid": 7}
PATCH = act("reboot", roles=True)
RELEASE = deploy("none", vars={"release": "the-second-release"})


def left_in_roles(step, process, hooks="killed during roles 1"):
    story = begun(**ROLES)
    story.user.process = lambda run: process
    story.take({**step, "hooks": hooks})
    del story.user.process
    return story


@pytest.mark.parametrize("process", [ALIVE, ELSEWHERE])
@pytest.mark.parametrize("first", [PATCH, act("configure"), RELEASE])
@pytest.mark.parametrize("then", [PATCH, CANCEL])
def test_no_action_takes_roles_over_that_may_be_running(process, first, then):
    story = left_in_roles(first, process)
    result = story.take(then)
    assert (result.code, result.writes, serving(story)) == ("conflict", [], [2, 3])
    assert f"process {process['pid']} on {process['host']}" in result.msg
    assert ("-e rollout_force=true" in result.msg) == (process is ELSEWHERE)


@pytest.mark.parametrize("then", [PATCH, CANCEL])
@pytest.mark.parametrize(("after", "terms"), [(0, {"force": True}), (3601, {})])
def test_one_on_another_machine_is_overruled_by_force_or_by_time(then, after, terms):
    story = left_in_roles(PATCH, ELSEWHERE)
    story.project.sleep(after)
    assert not story.take({**then, **terms}).code
    assert (serving(story), shown(story)["playbooks"]) == ([1, 2, 3], [])


@pytest.mark.parametrize("process", [ALIVE, ELSEWHERE])
@pytest.mark.parametrize("then", [PATCH, CANCEL])
def test_one_that_has_reported_a_failure_holds_nobody_up(process, then):
    story = left_in_roles(PATCH, process, hooks="acting")
    assert not story.take(then).code
    assert serving(story) == [1, 2, 3]


def test_a_rollout_waits_for_a_playbook_that_is_known_to_run_and_healing_does_not():
    story = left_in_roles(RELEASE, ALIVE)
    assert not story.user.take(HEAL).code
    result = story.take(RELEASE)
    assert (result.code, [it.name for it in result.writes], serving(story)) == ("timeout", ["take_lease"], [2, 3])
    assert f"process {ALIVE['pid']}" in result.msg


@pytest.fixture
def other():
    """The process of another playbook. It ends when it is told to `communicate`."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


def test_a_rollout_goes_on_once_that_playbook_has_ended(other):
    story = left_in_roles(RELEASE, {**ALIVE, "pid": other.pid})
    story.project.later(100, other.communicate)
    assert not story.take(RELEASE).code
    assert (other.returncode, serving(story)) == (0, [1, 2, 3])


def during_each_round(story, then):
    """Calls `then` with the names of the members whose roles are running."""
    run_roles = story.run_roles

    def watched(given, files, *, end):
        if given:
            then([story.project.servers[it]["name"] for it in given])
        return run_roles(given, files, end=end)

    story.run_roles = watched


def test_a_rollout_that_has_begun_waits_too_and_holds_nobody_up_meanwhile(other):
    story, rounds, noted = begun(**ROLES), [], []

    def grow_once(names):
        if not rounds:
            process = by_roles("another key", **{**ALIVE, "pid": other.pid})
            assert not call(story, "scaling_adjustment", group="web", adjustment=1, lifecycle=process).code
            story.project.later(100, lambda: noted.extend(it["pid"] for it in shown(story)["playbooks"]))
            story.project.later(200, other.communicate)
        rounds.append(other.returncode)

    during_each_round(story, grow_once)
    assert not story.user.take(RELEASE).code
    assert (noted, rounds[0], set(rounds[1:])) == ([other.pid], None, {0})


@pytest.mark.parametrize(("first", "left", "rejected"), [(RELEASE, [1, 2, 3], False), (release(BROKEN), [2, 3], True)])
def test_what_its_roles_came_to_is_noted_before_it_waits(first, left, rejected):
    story, process = begun(**ROLES), by_roles("another key", **ALIVE)
    during_each_round(story, lambda _: call(story, "scaling_adjustment", group="web", adjustment=1, lifecycle=process))
    assert story.user.take(first).code == "timeout"
    assert (serving(story), bool(shown(story)["rolled_back"])) == (left, rejected)


@pytest.mark.parametrize("kind", ["added", "removing"])
def test_healing_and_scaling_hand_out_no_roles_beside_a_playbook_that_runs(kind):
    story, hooks = begun(hooks=("added", "removing")), {"hold_removals": True, "roles": ["added", "removing"]}
    first, second = by_roles("a key", **hooks, **ALIVE), by_roles("another key", **hooks, **ELSEWHERE)
    up = kind == "added"
    begins = call(story, "scaling_adjustment", group="web", adjustment=1 if up else -1, lifecycle=first)
    [member] = begins.values["pending"][kind]

    result = call(story, "scaling_adjustment", group="web", adjustment=-1 if up else 0, lifecycle=second)

    assert (result.code, result.values["pending"]["added"], result.values["pending"]["removing"]) == (None, [], [])
    assert member["handle"] in story.project.servers
    assert any(it.startswith(f"{member['name']} is left alone") for it in result.warnings)


def test_the_roles_of_a_rollback_are_noted_too():
    story, noted = begun(**ROLES), []
    during_each_round(story, lambda names: noted.append((names, len(shown(story)["playbooks"]))))
    assert story.user.take(release(BROKEN)).code
    assert noted == [(["web-1"], 1)] * 2


@pytest.mark.parametrize(("first", "left"), [(GROW, [1, 2, 3]), (RELEASE, [2, 3]), (act("configure"), [2, 3])])
@pytest.mark.parametrize("after", [0, 700, 7200])
def test_healing_leaves_its_members_to_a_playbook_that_runs(first, left, after):
    story = left_in_roles(first, ALIVE)
    story.project.sleep(after)
    story.roles_run.clear()
    result = story.user.take(HEAL)
    assert (result.code, story.roles_run, serving(story), shown(story)["last_run"]) == (None, [], left, "running")


def test_one_that_runs_still_counts_after_an_hour():
    story = left_in_roles(PATCH, ALIVE)
    story.project.sleep(7200)
    assert (story.take(CANCEL).code, serving(story)) == ("conflict", [2, 3])


def test_the_survey_of_a_service_waits_for_nobody():
    service, roles = Service(web=tier(initial_capacity=2, **ROLLING)), by_roles("a key")
    handles = [it["handle"] for it in service.deploy(lifecycle=roles)["web"]["pending"]["added"]]
    service.deploy(lifecycle=roles | {"configured": handles, "continues": True})
    assert service.survey(lifecycle=roles)["web"]["idle"]
    patching = by_roles("another key", release_roles=False, action_roles=["patch"], **ALIVE)
    modules.call(
        service.wire, "scaling_group", {"name": "web", "rollout": {"action": "configure"}, "lifecycle": patching}
    )

    began = service.project.now
    assert not service.survey(lifecycle=roles)["web"]["idle"]
    assert service.project.now - began < 10


def test_one_whose_removal_roles_failed_is_not_noted():
    assert shown(left_in_roles(SHRINK, ELSEWHERE, hooks="removing"))["playbooks"] == []


@pytest.mark.parametrize(
    ("process", "last_run", "advice"),
    [
        (ALIVE, "running", "Wait for the playbook"),
        (ELSEWHERE, "waiting", "Once the playbook on another-machine is gone"),
        ({**ALIVE, "pid": 2**30}, "interrupted", "Go on with the action"),
    ],
)
def test_status_tells_them_apart(process, last_run, advice):
    (group,) = call(left_in_roles(PATCH, process), "scaling_group_info", name="web").values["scaling_groups"]
    assert (group["last_run"], bool(group["next"])) == (last_run, process is not ALIVE)
    assert group["next_reason"].startswith(advice)
