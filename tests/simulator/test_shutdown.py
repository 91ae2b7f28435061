# SPDX-License-Identifier: GPL-3.0-or-later
"""Field reports 146 and 147. A server is shut down before a disk that outlives it is taken away.

The oracle checks at every deletion that no kept disk leaves a server that was not seen to stop.
"""

import pytest

from .modules import TIMEOUT
from .services import cinder, nova
from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, IN_PLACE, SHRINK, START, STOP, SURGE, by_hand, deploy, serving
from .story import Setup

ROLL, WAIT = deploy("good"), {"do": "by_hand", "action": "wait"}
HEAL_ALL = {"do": "heal", "limit": "100%"}
REPLACE = {"do": "member", "slots": [2], "state": "replaced"}
REMOVE = {"do": "member", "slots": [2], "state": "absent"}
UNCOUNTED = ("take_lease", "delete_record")


def begun(*steps, **setup):
    usual = {"volumes": "data", "rolling": IN_PLACE, "pool": "plain", "check": "http"}
    return replay(Setup(**usual | setup), [BEGIN, *steps])


def server(story, slot):
    return story.project.servers[story.server_id(slot)]


def steps_of(result, slot):
    wanted = ("resume_server", "stop_server", "start_server", "delete_server", "create_server")
    return [it.removesuffix("_server") for it, target in result.plan if target == f"web-{slot}" and it in wanted]


def task(story, module, **options):
    with story.task(None) as call:
        return call(module, {"wait": True, "lifecycle": None, **options})


def killed_after_the_stop(step, *before, **setup):
    """The story, and the server that was stopped."""
    for at in range(1, 30):
        story = begun(*before, **setup)
        story.take({**step, "trouble": ("kill", at)})
        if stopping := [it for it in story.project.servers.values() if it["task"] == "powering-off"]:
            story.play(WAIT)
            return story, stopping[0]
    raise AssertionError("Nothing was stopped.")


@pytest.mark.parametrize(
    ("setup", "before", "step", "steps"),
    [
        ({}, [], ROLL, "stop delete create"),
        ({}, [], REPLACE, "stop delete create"),
        ({}, [], SHRINK, "stop delete"),
        ({}, [by_hand("sicken", 2)], HEAL_ALL, "stop delete create"),
        ({}, [by_hand("crash", 2)], HEAL_ALL, "stop delete create"),
        ({}, [by_hand("pause", 2)], REMOVE, "resume stop delete"),
        ({}, [by_hand("stop", 2)], REMOVE, "delete"),
        ({}, [by_hand("shelve", 2)], REMOVE, "delete"),
        ({}, [by_hand("delete", 2)], HEAL, "create"),
        ({"volumes": "kept"}, [], ROLL, "stop delete create"),
        ({"volumes": "kept", "rolling": SURGE}, [], ROLL, "create stop delete"),
        ({"volumes": None, "adopted": True}, [], SHRINK, "stop delete"),
        ({"volumes": "boot"}, [], ROLL, "delete create"),
        ({"volumes": None}, [], ROLL, "delete create"),
    ],
)
def test_only_a_server_with_a_disk_that_outlives_it_is_stopped_first(setup, before, step, steps):
    result = begun(*before, **setup).take({**step, "check": True})
    assert (result.code, steps_of(result, 2)) == (None, steps.split())


def test_the_stop_comes_after_the_drain_and_the_removal_hook():
    story = begun(hooks=HOOKS)
    began = len(story.diary)
    story.take(SHRINK)
    told = "".join(story.diary[began:])
    assert told.index("the removing hook runs") < told.index("stop_server") > told.index("pool")


@pytest.mark.parametrize(("purge", "steps"), [(False, ["stop", "delete"]), (True, ["delete"])])
def test_a_teardown_stops_only_for_what_it_retains(purge, steps):
    result = task(begun(), "scaling_group", name="web", state="absent", purge=purge)
    assert (result.code, steps_of(result, 1), steps_of(result, 2)) == (None, steps, steps)


def test_a_volume_that_was_attached_by_hand_outlives_even_a_purge():
    story = begun(volumes=None)
    volume = cinder.create_volume(story.project, {}, {"volume": {"name": "own", "size": 1, "metadata": {}}})["volume"]
    story.play(WAIT)
    nova.attach_volume(story.project, {}, {"volumeAttachment": {"volumeId": volume["id"]}}, story.server_id(2))
    result = task(story, "scaling_group", name="web", state="absent", purge=True)
    assert (result.code, steps_of(result, 1), steps_of(result, 2)) == (None, ["delete"], ["stop", "delete"])


def test_a_guest_that_ignores_the_shutdown_is_replaced_once_nova_has_cut_its_power():
    story = begun(by_hand("deafen", 1), by_hand("deafen", 2))
    assert (story.take(ROLL).code, serving(story)) == (None, [1, 2])


def test_a_server_that_has_run_for_long_gets_the_whole_timeout():
    story = begun(by_hand("deafen", 2))
    story.project.sleep(10 * TIMEOUT)
    assert story.take(REPLACE).code is None


def test_a_migration_ends_before_the_stop():
    story = begun(by_hand("migrate", 2))
    assert story.take(REMOVE).code == "not_stopped"
    story.project.sleep(100)
    assert steps_of(story.take(AGAIN), 2) == ["stop", "delete"]


def test_a_rescued_server_stays():
    story = begun()
    nova.change(story.project, rescued := server(story, 2), status="RESCUE")
    result = story.take(REMOVE)
    assert (result.code, server(story, 2)) == ("not_stopped", rescued)
    assert f"openstack server unrescue {rescued['id']}" in result.msg


def test_a_volume_stays_with_a_server_whose_host_is_down_and_the_others_are_healed():
    story = begun(by_hand("sicken", 1), by_hand("sicken", 2), by_hand("lose_host", 1), size=3)
    lost, other = server(story, 1), server(story, 2)
    result = story.take(HEAL_ALL)
    assert (result.code, f"`fenced: [{lost['id']}]`" in result.msg) == ("not_stopped", True)
    assert (server(story, 1), server(story, 2) is other, serving(story)) == (lost, False, [2, 3])

    began = story.project.now
    assert story.take(HEAL_ALL).code == "not_stopped"
    assert story.project.now - began < TIMEOUT / 2, "the simulated clock shows that it has waited all over again"
    assert story.take({**HEAL_ALL, "fenced": [other["id"]]}).code == "not_stopped"

    result = story.take({**HEAL_ALL, "fenced": [f" {lost['id'].upper()} "]})
    assert (result.code, server(story, 1)["volumes"], serving(story)) == (None, lost["volumes"], [1, 2, 3])
    assert "fenced" not in story.oracle.wishes


@pytest.mark.parametrize("between", [[], [HEAL]], ids=["at once", "after another task"])
@pytest.mark.parametrize("step", [ROLL, REPLACE, SHRINK])
def test_any_task_goes_on_with_consent(step, between):
    story = begun(by_hand("lose_host", 2))
    lost = story.server_id(2)
    assert [story.take(it).code for it in (step, *between)] == ["not_stopped"] * (1 + len(between))
    assert story.take({"do": "group", "fenced": [lost]}).code is None
    assert (lost in story.project.servers, story.oracle.all_serve()) == (False, True)


def test_a_host_that_comes_back_ends_the_shutdown():
    story = begun(by_hand("lose_host", 2))
    assert story.take(REPLACE).code == "not_stopped"
    story.play(by_hand("find_host", 2))
    assert (steps_of(story.take(HEAL), 2), serving(story)) == (["delete", "create"], [1, 2])


def test_a_server_that_is_called_fenced_by_mistake_is_shut_down_all_the_same():
    story = begun()
    result = story.take({**REPLACE, "fenced": [story.server_id(2)]})
    assert (result.code, steps_of(result, 2)) == (None, ["stop", "delete", "create"])


def test_a_fenced_server_that_no_run_has_tried_to_stop_goes_in_one_run():
    story = begun(by_hand("lose_host", 2))
    lost, began = story.server_id(2), story.project.now
    assert story.take({**REPLACE, "fenced": [lost]}).code is None
    assert (lost in story.project.servers, story.oracle.all_serve()) == (False, True)
    assert story.project.now - began < TIMEOUT / 2


def test_fenced_takes_no_names():
    result = begun().take({**HEAL, "fenced": ["web-1"]})
    assert (result.code, "server ids, not 'web-1'" in result.msg) == ("invalid_input", True)


@pytest.mark.parametrize("hooks", [(), HOOKS], ids=["plain", "with hooks"])
@pytest.mark.parametrize(
    ("before", "step"), [([], ROLL), ([], REPLACE), ([], SHRINK), ([by_hand("crash", 2)], HEAL_ALL)]
)
def test_the_next_run_finishes_what_was_killed_after_the_stop(before, step, hooks):
    story, stopped = killed_after_the_stop(step, *before, hooks=hooks)
    began = len(story.diary)
    assert story.take(AGAIN).code is None
    told = "".join(story.diary[began:])
    assert (stopped["id"] in story.project.servers, story.oracle.all_serve()) == (False, True)
    assert ("start_server" in told, f"removing hook runs on {stopped['name']}" in told) == (False, False)


@pytest.mark.parametrize("hooks", [(), HOOKS], ids=["plain", "with hooks"])
@pytest.mark.parametrize(
    ("step", "then"),
    [
        (ROLL, deploy("earlier")),
        (ROLL, HEAL),
        (SHRINK, {"do": "adjust", "by": 1}),
        (REPLACE, {"do": "member", "slots": [2], "protected": True}),
    ],
)
def test_a_member_that_is_to_stay_after_all_is_started(step, then, hooks):
    story, stopped = killed_after_the_stop(step, hooks=hooks)
    assert (story.take(then).code, stopped["status"], serving(story)) == (None, "ACTIVE", [1, 2])

    story.play(by_hand("stop", story.oracle.slot_of(stopped)))
    story.take(HEAL)
    assert stopped["status"] == "SHUTOFF", "a later stop is somebody else's"


def test_a_trial_that_an_earlier_run_left_is_stopped_if_its_boot_volume_is_kept():
    story = begun(deploy("sick", kill=5), WAIT, volumes="kept", rolling=SURGE)
    volumes, result = set(story.project.volumes), story.take(ROLL)
    assert (result.code, steps_of(result, 1)) == (None, ["stop", "delete", "create", "stop", "delete"])
    assert volumes < story.project.volumes.keys()


def test_a_member_whose_successor_can_no_longer_boot_is_started():
    story, stopped = killed_after_the_stop(ROLL)
    story.play({"do": "by_hand", "action": "delete_image"})
    assert story.take({"do": "group"}).code
    assert (stopped["status"], serving(story)) == ("ACTIVE", [1, 2])


@pytest.mark.parametrize("step", [ROLL, REPLACE, SHRINK])
@pytest.mark.parametrize("refused", ["act", "delete_server"])
def test_a_member_whose_stop_or_deletion_is_refused_serves_on(step, refused):
    writes = [it.name for it in begun().take(step).writes if it.name not in UNCOUNTED]
    story = begun()
    before = set(story.project.servers)
    assert story.take({**step, "trouble": ("refuse", writes.index(refused) + 1)}).code == "cloud_error"
    assert (set(story.project.servers), serving(story)) == (before, [1, 2])


def test_a_member_that_the_same_run_has_started_is_not_started_again():
    story = begun(STOP)
    result = story.take(deploy("good", power="running"))
    assert (result.code, steps_of(result, 2)) == (None, ["start", "stop", "delete", "create"])


def test_a_resize_that_was_left_open_is_confirmed_before_the_stop():
    terms = {"rolling": {**IN_PLACE, "method": "auto"}}
    writes = [it.name for it in begun(**terms).take(deploy("larger")).writes if it.name not in UNCOUNTED]
    story = begun(**terms)
    story.take(deploy("larger", kill=writes.index("act") + 1))
    story.play(WAIT)
    assert server(story, 1)["status"] == "VERIFY_RESIZE"

    result = task(story, "scaling_group", name="web", state="absent")
    assert (result.code, ("confirm_resize", "web-1") in result.plan) == (None, True)
    assert steps_of(result, 1) == ["stop", "delete"]


def test_a_scale_in_is_taken_back_if_the_member_that_was_to_stay_has_failed_since():
    story, stopped = killed_after_the_stop(SHRINK)
    story.play(by_hand("crash", 1))
    assert (story.take({"do": "group"}).code, stopped["status"], serving(story)) == (None, "ACTIVE", [2])


def stick_in_a_resume(story):
    story.take({"do": "group", "health_check": {"type": "status", "stopped_is_unhealthy": True}})
    story.play(by_hand("pause", 2))
    assert story.take(HEAL_ALL).code == "not_stopped"


def stick_in_the_groups_stop(story):
    assert [story.take(it).code for it in (STOP, START)] == ["timeout"] * 2


def stick_in_a_reboot(story):
    nova.change(story.project, server(story, 2), status="HARD_REBOOT", task="rebooting_hard", on=False)


@pytest.mark.parametrize("stick", [stick_in_a_resume, stick_in_the_groups_stop, stick_in_a_reboot])
def test_a_server_that_is_stuck_on_its_host_is_replaced_only_with_consent(stick):
    story = begun(by_hand("lose_host", 2))
    lost = server(story, 2)
    stick(story)
    story.take(HEAL_ALL)
    assert server(story, 2) is lost

    result = story.take({**HEAL, "fenced": [lost["id"]], "check": True})

    assert (result.code, steps_of(result, 2)) == (None, ["delete", "create"])
    assert (server(story, 2)["volumes"], serving(story)) == (lost["volumes"], [1, 2])


@pytest.mark.parametrize("setup", [{}, {"volumes": "kept", "rolling": SURGE}], ids=["in place", "surge"])
def test_healing_does_not_wait_for_a_server_that_a_rollout_could_not_stop(setup):
    story = begun(by_hand("lose_host", 1), **setup)
    assert story.take(ROLL).code == "not_stopped"
    began, served = story.project.now, serving(story)

    result = story.take(HEAL)

    assert (result.code, "Gave up" in result.msg, serving(story)) == ("not_stopped", False, served)
    assert story.project.now - began < TIMEOUT / 2


@pytest.mark.parametrize(
    "then",
    [[deploy("good", desired_capacity=2)], [{"do": "adjust", "by": 1}, STOP, REMOVE]],
    ids=["in the run that starts it", "after a stop of the group"],
)
def test_an_adopted_disk_is_saved_anew_if_its_server_has_served_again(then):
    adopted = {"volumes": None, "adopted": True}
    writes = [it.name for it in begun(**adopted).take(SHRINK).writes if it.name not in UNCOUNTED]
    story = begun(**adopted)
    old = server(story, 2)
    story.take({**SHRINK, "trouble": ("kill", writes.index("delete_server"))})
    story.project.sleep(30)
    assert (old["status"], len(story.project.snapshots)) == ("SHUTOFF", 1)

    assert [story.take(it).code for it in then] == [None] * len(then)

    images = [it for it in story.project.snapshots.values() if it["instance_uuid"] == old["id"]]
    assert (old["id"] in story.project.servers, len(images)) == (False, 2)


@pytest.mark.parametrize(("snapshots", "steps"), [([], ["delete"]), (["nightly"], ["stop", "delete"])])
def test_a_volume_that_is_not_retained_outlives_its_server_if_it_has_a_snapshot(snapshots, steps):
    """Cinder cannot delete it then, and the slot's next server gets it."""
    story = begun()
    story.user.recipes.append({**story.user.recipes[0], "data_volumes": [{"name": "data", "size": 1, "retain": False}]})
    assert story.take(deploy("none")).code is None
    (key,) = server(story, 2)["volumes"]
    story.project.volumes[key]["snapshots"] = {it: {"id": it, "volume_id": key} for it in snapshots}

    assert steps_of(story.take({**SHRINK, "check": True}), 2) == steps

    story.take({"do": "adjust", "by": 1})
    assert (key in server(story, 2)["volumes"]) == bool(snapshots)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("before", ["drain", "deletion"])
def test_the_trial_of_a_killed_surge_takes_over_from_an_old_server_that_has_fallen_sick(before, size):
    setup = {"size": size, "volumes": "kept", "rolling": SURGE}
    writes = [it.name for it in begun(**setup).take(ROLL).writes if it.name not in UNCOUNTED]
    story = begun(**setup)
    old = server(story, 1)
    story.take(
        deploy("good", kill=writes.index("create_server") + 2 if before == "drain" else writes.index("delete_server"))
    )
    story.project.sleep(700)
    old["ailing"] = True

    result = story.take(HEAL)

    assert (result.code, old["id"] in story.project.servers, len(serving(story))) == (None, False, size)
    assert steps_of(result, 1) == ["start"] * (before == "deletion") + ["stop", "delete"]
