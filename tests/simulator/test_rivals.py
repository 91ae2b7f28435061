# SPDX-License-Identifier: GPL-3.0-or-later
"""A second task while a playbook is at its roles, or may be."""

import os
import socket

import pytest

from .steps import HEAL, act, deploy, serving
from .test_actions import CANCEL, ROLES, begun
from .test_applications import call, shown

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
    assert (result.code, result.writes, serving(story)) == ("timeout", [], [2, 3])
    assert f"process {ALIVE['pid']}" in result.msg


def test_a_rollout_goes_on_once_that_playbook_has_ended(monkeypatch):
    story, ended = left_in_roles(RELEASE, ALIVE), []
    story.project.later(100, lambda: ended.append(monkeypatch.setattr(socket, "gethostname", lambda: "renamed")))
    assert not story.take(RELEASE).code
    assert (len(ended), serving(story)) == (1, [1, 2, 3])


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
