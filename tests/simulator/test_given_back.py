# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 124: the `launch_spec` that a result shows can be given back."""

import pytest

from .stage import replay
from .steps import BEGIN, IN_PLACE
from .story import Setup
from .test_adopted_disks import call, guessed

ROLL = {"name": "web", "rollout": IN_PLACE}


def shown(story):
    return call(story, "scaling_group_info", name="web").values["scaling_groups"][0]["launch_spec"]


def with_userdata(**setup):
    story = replay(Setup(check="http", **setup), [BEGIN])
    spec = {**story.user.recipes[0], "userdata": "#!/bin/sh\necho %name% é\n", "substitute": True, "tags": ["b", "a"]}
    assert call(story, "scaling_group", **ROLL, launch_spec=spec).code is None
    return story


@pytest.mark.parametrize("volumes", [None, "data", "boot"])
def test_as_it_is_it_changes_nothing(volumes):
    story = with_userdata(volumes=volumes)
    result = call(story, "scaling_group", **ROLL, launch_spec=shown(story))
    assert (result.code, result.writes, result.warnings) == (None, [], [])


def test_with_another_image_it_keeps_the_userdata_and_can_be_given_twice():
    story = with_userdata()
    before = shown(story)
    spec = {**before, "image": story.image("good"), "image_id": None}

    assert call(story, "scaling_group", **ROLL, launch_spec=spec).code is None

    assert shown(story) | {"image_id": None} == spec
    assert call(story, "scaling_group", **ROLL, launch_spec=spec).writes == []


def test_the_id_counts_when_the_name_has_passed_to_another_image():
    story = with_userdata()
    spec = shown(story)
    story.project.images[spec["image_id"]]["name"], other = "good-old", story.image("good")
    next(it for it in story.project.images.values() if it["name"] == other)["name"] = spec["image"]

    assert call(story, "scaling_group", **ROLL, launch_spec=spec).plan == []


@pytest.mark.parametrize(
    ("change", "words"),
    [({"flavor": "m1.small"}, "`flavor_id` is that of 'm1.tiny'"), ({"userdata_sha256": "0"}, "does not have")],
)
def test_what_contradicts_itself_or_the_group_is_refused(change, words):
    story = with_userdata()
    result = call(story, "scaling_group", **ROLL, launch_spec=shown(story) | change)
    assert (words in result.msg, result.writes) == (True, [])


def test_a_guess_that_is_given_back_replaces_nobody_and_may_boot():
    story = guessed(volumes="data")
    old = set(story.project.servers)

    assert call(story, "scaling_group", **ROLL, launch_spec=shown(story), desired_capacity=3).code is None

    assert old < story.project.servers.keys()
