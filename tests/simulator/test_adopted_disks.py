# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 123. The oracle fails any story that deletes a hand-built disk of which there is no active image."""

import pytest

from . import modules
from .seam import Trouble, Wire
from .stage import Simulation, replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, IN_PLACE, SHRINK, SURGE, by_hand, deploy, serving
from .story import Setup

ADOPTED = {"adopted": True, "check": "http", "floating_ip": True, "pool": "plain"}
ROUTES = {
    "in place": [deploy("good", rollout=IN_PLACE)],
    "surge": [deploy("good", rollout=SURGE)],
    "healing": [by_hand("sicken", 1), {"do": "heal", "limit": "100%"}],
    "scale-in": [SHRINK],
    "replaced": [{"do": "member", "slots": [1], "state": "replaced"}],
    "removed": [{"do": "member", "slots": [1], "state": "absent"}],
}


def call(story, module, **options):
    story.oracle.options = options
    return modules.call(Wire(story.project, story.oracle.watch), module, options)


def saved(story):
    return sorted(it["instance_uuid"] for it in story.project.snapshots.values() if it["status"] == "active")


def retained(story):
    groups = call(story, "scaling_group_info", include_deleted=True).values["scaling_groups"]
    return {it["id"] for group in groups for it in group["retained"] if it["type"] == "image"}


@pytest.mark.parametrize("hooks", [(), HOOKS])
@pytest.mark.parametrize("route", ROUTES)
def test_each_route_saves_the_disk_and_retains_the_image(route, hooks):
    story = replay(Setup(**ADOPTED, hooks=hooks), [BEGIN])
    old = set(story.project.servers)
    for step in ROUTES[route]:
        story.play(step if step["do"] == "by_hand" else {**step, "check": True})

    assert saved(story) == sorted(old - story.project.servers.keys()) != []
    assert retained(story) == story.project.snapshots.keys()


@pytest.mark.parametrize("seconds", [3, pytest.param(120, marks=pytest.mark.soak)])
@pytest.mark.parametrize("kind", Trouble.KINDS)
@pytest.mark.parametrize("route", ["in place", "surge", "scale-in"])
def test_trouble_at_the_snapshot_ends_with_a_current_image_for_each_server(route, kind, seconds):
    (step,), setup = ROUTES[route], Setup(**ADOPTED)
    writes = [
        it for it in replay(setup, [BEGIN]).user.take(step).writes if it.name != "delete_record" and hasattr(it, "body")
    ]
    first = next(number for number, it in enumerate(writes, 1) if "createImage" in str(it))
    for at in (first, first + 1):
        story = replay(setup, [BEGIN])
        old, story.project.snapshot_seconds = set(story.project.servers), seconds
        restarted = [it for it in story.take({**step, "trouble": (kind, at)}).writes if "os-start" in str(it)]

        assert story.take(AGAIN).code is None, story.diary
        gone = sorted(old - story.project.servers.keys())
        images = sorted(gone + [it.parts[0] for it in restarted if at > first])  # it has served since its first
        assert (saved(story), len(gone)) == (images, 1 if route == "scale-in" else 2), story.diary
        assert retained(story) == story.project.snapshots.keys()


def test_a_teardown_saves_the_disks_and_only_a_purge_deletes_them():
    story = replay(Setup(**ADOPTED), [BEGIN])
    old = sorted(story.project.servers)
    story.oracle.dismissed |= set(old)

    result = call(story, "scaling_group", name="web", state="absent")

    assert (result.code, saved(story), story.project.servers) == (None, old, {})
    assert {it["id"] for it in result.values["retained"]} >= retained(story) == story.project.snapshots.keys()
    assert call(story, "scaling_group", name="web", state="absent", purge=True).code is None
    assert (story.project.snapshots, retained(story)) == ({}, set())


@pytest.mark.parametrize("route", ["in place", "scale-in"])
def test_a_server_whose_snapshot_fails_stays_and_serves(route):
    story = replay(Setup(**ADOPTED), [BEGIN])
    old, story.project.snapshots_fail = set(story.project.servers), True

    assert "could not save the disk" in story.take(ROUTES[route][0]).msg
    assert (set(story.project.servers), serving(story)) == (old, [1, 2])


def test_an_image_from_a_run_that_was_given_up_long_ago_will_not_do():
    story = replay(Setup(**ADOPTED, size=1), [BEGIN])
    (old,), story.project.snapshot_seconds = story.project.servers, modules.TIMEOUT + 60
    assert story.take(deploy("good", rollout=IN_PLACE)).code == "timeout"
    story.project.sleep(86400)
    story.project.snapshot_seconds = 3

    assert story.take(AGAIN).code is None
    assert saved(story) == [old, old]


def test_healing_leaves_a_server_of_which_nova_can_take_no_snapshot():
    story = replay(Setup(**ADOPTED), [BEGIN, by_hand("crash", 1)])
    old = set(story.project.servers)

    assert "cannot save its disk as an image while it is ERROR" in story.take(HEAL).msg
    assert set(story.project.servers) == old


def guessed(**setup):
    story = Simulation(Setup(**setup))
    servers = [story.stranger(story.user.recipes[0], address=False) for _ in range(2)]
    assert call(story, "scaling_group_adopt", group="web", servers=servers, protected=False).code is None
    return story


def test_a_guessed_recipe_boots_nothing_until_a_task_gives_one():
    story = guessed()
    old = sorted(story.project.servers)

    for module, options in (
        ("scaling_adjustment", {"group": "web", "adjustment": 1}),
        ("scaling_group", {"name": "web", "desired_capacity": 3}),
        ("scaling_group_member", {"group": "web", "members": old[:1], "state": "replaced"}),
    ):
        result = call(story, module, **options)
        assert ("only guessed" in result.msg, result.writes) == (True, [])

    assert call(story, "scaling_group", name="web", launch_spec=story.user.recipes[0], desired_capacity=3).code is None
    assert len(story.project.servers) == 3


@pytest.mark.parametrize("fate", ["dead", "sick"])
def test_neither_a_put_back_nor_a_rollback_boots_a_guessed_recipe(fate):
    story = guessed()
    task = {"name": "web", "health_check": story.user.health_check | {"type": "http", "port": 8080}}
    task["rolling_update"] = {**IN_PLACE, "rollback": True}
    spec = story.user.recipes[0]

    result = call(story, "scaling_group", **task, launch_spec={**spec, "image": story.image(fate)})

    assert "only guessed" in result.msg
    assert [it["hand_built"] for it in story.project.servers.values() if it["fate"] == "good"] == [True]
    assert call(story, "scaling_group", **task, launch_spec={**spec, "image": story.image("good")}).code is None
    assert (sorted(story.oracle.serving()), len(saved(story))) == ([1, 2], 2)


@pytest.mark.parametrize("disks", [[], [{"name": "pg", "size": 1}]])
def test_a_recipe_that_would_leave_an_adopted_volume_behind_is_refused(disks):
    story = guessed(volumes="data")
    task = {"name": "web", "health_check": {"type": "status"}, "rolling_update": IN_PLACE}
    spec = {**story.user.recipes[0], "image": story.image("good")}
    volumes = {key for it in story.project.servers.values() for key in it["volumes"]}

    result = call(story, "scaling_group", **task, launch_spec={**spec, "data_volumes": disks})

    assert ("`data_volumes: [{name: data, size: 1}]`" in result.msg, result.writes) == (True, [])
    assert call(story, "scaling_group", **task, launch_spec=spec).code is None
    assert {key for it in story.project.servers.values() if not it["hand_built"] for key in it["volumes"]} == volumes
