# SPDX-License-Identifier: GPL-3.0-or-later
"""Somebody detaches a slot's volume, and attaches another in its place."""

import pytest

from .services import cinder, nova
from .stage import replay
from .steps import BEGIN, by_hand, deploy
from .story import Setup

DRIFTED = {"do": "group", "rollout": {"drifted": True}}
REPLACE = {"do": "member", "slots": [1], "state": "replaced"}
HEAL = {"do": "heal", "limit": "100%"}


def swapped(*, detach=True, attach=True, metadata=False):
    story = replay(Setup(volumes="data"), [BEGIN])
    project, server = story.project, story.server_id(1)
    [own] = project.servers[server]["volumes"]
    wanted = {"name": "restored", "size": 1, "metadata": dict(project.volumes[own]["metadata"]) if metadata else {}}
    other = cinder.create_volume(project, {}, {"volume": wanted})["volume"]["id"]
    if detach:
        nova.detach_volume(project, {}, None, server, own)
    project.sleep(5)
    if attach:
        nova.attach_volume(project, {}, {"volumeAttachment": {"volumeId": other}}, server)
    return story, own, other


@pytest.mark.parametrize("metadata", [False, True], ids=["bare", "with the mark"])
@pytest.mark.parametrize(
    "steps",
    [[DRIFTED], [by_hand("crash", 1), HEAL], [by_hand("crash", 1), REPLACE], [{"do": "snapshot", "keep": 1}]],
    ids=["drifted", "healing", "replacement", "snapshot"],
)
def test_the_old_volume_is_not_put_back(steps, metadata):
    """Field report 171."""
    story, own, other = swapped(metadata=metadata)
    server = story.server_id(1)

    *_, result = [story.take({**it, "check": True} if it["do"] != "by_hand" else it) for it in steps]

    assert (result.code, result.writes, list(story.project.servers[server]["volumes"])) == ("blocked", [], [other])
    for words in (own, other, "playbook `rollout`", "rollout_action=restore", "rollout_snapshot="):
        assert words in result.msg


def test_no_empty_volume_is_added_once_the_old_one_is_deleted():
    story, own, other = swapped()
    del story.project.volumes[own]
    story.oracle._used_volumes.discard(own)
    result = story.take(DRIFTED)
    assert (result.code, result.writes, other in result.msg, "which is gone" in result.msg) == (
        "blocked",
        [],
        True,
        True,
    )


@pytest.mark.parametrize("step", [{"do": "group"}, deploy("good", rollout={}), deploy("volume", rollout={})])
def test_other_tasks_leave_the_swap_and_warn(step):
    story, own, other = swapped()
    result = story.take(step)
    assert (result.code, story.project.volumes[own]["server_id"]) == (None, None)
    assert story.project.volumes[other]["server_id"] == story.server_id(1)
    assert any(own in it and other in it and "rollout_action=restore" in it for it in result.warnings)


@pytest.mark.parametrize(("change", "steps"), [("attach", [DRIFTED]), ("detach", [by_hand("crash", 1), HEAL])])
def test_half_a_swap_is_none(change, steps):
    story, own, _other = swapped(**{change: False})
    *_, result = map(story.take, steps)
    assert (result.code, story.project.volumes[own]["server_id"]) == (None, story.server_id(1))
