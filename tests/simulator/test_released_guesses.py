# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 123, for what 0.2.0 adopted. Its records list no guesses."""

import hashlib
import json

from .stage import replay
from .steps import BEGIN, IN_PLACE, by_hand, deploy, serving
from .story import Setup
from .test_adopted_disks import call, guessed


def as_format_2(story):
    for record in story.project.records.values():
        document = json.loads(record["flotilla_data_0"])
        text = json.dumps({key: it for key, it in document.items() if key not in ("notes", "guessed_recipes")})
        record.update(flotilla_format="2", flotilla_data_0=text)
        record.update(flotilla_sha256=hashlib.sha256(text.encode()).hexdigest())


def test_what_was_worked_out_for_a_server_that_differed_is_not_put_back():
    story = replay(Setup(size=1, check="http"), [BEGIN, {"do": "member", "slots": [1], "protected": True}])
    other = story.stranger({"image": story.image("good")}, address=False)
    image_id = next(it["image_id"] for it in story.project.servers.values() if it["name"] == other)
    call(story, "scaling_group_member", group="web", members=[other], state="adopted", protected=False)
    as_format_2(story)

    result = story.take(deploy("dead", rollout=IN_PLACE))

    assert (result.code is not None, ("delete_server", "web-2") in result.plan) == (True, True)
    assert image_id not in [it["image_id"] for it in story.project.servers.values()]


def test_a_group_whose_recipe_was_given_still_heals():
    story = replay(Setup(adopted=True, check="http"), [BEGIN, by_hand("sicken", 1)])
    as_format_2(story)

    assert story.take({"do": "heal", "limit": "100%"}).code is None
    assert serving(story) == [1, 2]


def test_the_upgrade_step_gives_new_members_their_userdata():
    story = guessed()
    as_format_2(story)
    old, spec = set(story.project.servers), {**story.user.recipes[0], "userdata": "#!/bin/sh\n"}

    assert call(story, "scaling_group", name="web", launch_spec=spec, desired_capacity=3).code is None
    new = [bool(it["userdata"]) for key, it in story.project.servers.items() if key not in old]
    assert set(new) == {True}
