# SPDX-License-Identifier: GPL-3.0-or-later
"""The action `restore`, on the server that a member has and on a new one."""

import pytest

from .steps import HEAL, act, any_trouble, by_hand, deploy, serving, targets
from .test_actions import CANCEL, ROLES, begun
from .test_applications import servers, shown, versions

RESTORE = act("restore", snapshot="nightly")
either_route = pytest.mark.parametrize("setup", [{}, ROLES], ids=["same server", "new server"])


def volumes(story, slot):
    attached = (it for it in story.project.volumes.values() if it["server_id"] == story.server_id(slot))
    return sorted(attached, key=lambda it: it["device"])


def data(story):
    return [it["data"] for slot in sorted(story.oracle.staying) for it in volumes(story, slot)]


def write(story, word):
    for slot in story.oracle.staying:
        for volume in volumes(story, slot):
            volume["data"] = f"{word} {volume['name']}"


def backed_up(*steps, **setup):
    story = begun(*steps, **{"size": 2, "volumes": "data", **setup})
    write(story, "saved")
    story.take({"do": "snapshot"})
    write(story, "later")
    return story


@either_route
def test_the_data_is_back_and_the_later_data_is_retained(setup):
    story = backed_up(deploy("volume"), **setup)
    before = servers(story)
    assert not story.take({**RESTORE, "check": True}).code
    assert data(story) == [f"saved web-{slot}-{name}" for slot in (1, 2) for name in ("data", "more")]
    assert (servers(story) == before) == (not setup)
    result = story.take(deploy("none", rollout={"drifted": True}))
    kept = sorted(story.project.volumes[it["id"]]["data"] for it in result.values["retained"])
    assert (result.plan, kept) == ([], [it.replace("saved", "later") for it in data(story)])

    story.take(deploy("good"))
    assert all(it.startswith("saved") for it in data(story))


@either_route
@any_trouble
def test_after_trouble_at_any_write_no_member_runs_on_mixed_or_empty_volumes(setup, kind):
    for at in range(1, 60):
        story = backed_up(deploy("volume"), size=1, rolling={"max_unavailable": 1}, **setup)
        first = story.take({**RESTORE, "request_id": "once", "trouble": (kind, at)})
        if not story._wire.troubled:
            break
        story.project.sleep(700)
        assert not story.take(HEAL).code
        assert serving(story) == [1]
        assert data(story) in ([f"{it} web-1-data", f"{it} web-1-more"] for it in ("saved", "later")), (at, first.msg)
        assert not story.take({**RESTORE, "request_id": "once"}).code
        assert data(story) == ["saved web-1-data", "saved web-1-more"]
        own = [it["data"].split()[0] for it in story.project.volumes.values() if "flotilla" in it["metadata"]]
        assert sorted(own) == ["later", "later", "saved", "saved"], at
    assert 15 < at < 59


@pytest.mark.parametrize(
    ("setup", "how"),
    [({}, {"trouble": ("interrupt", 5)}), (ROLES, {"trouble": ("interrupt", 5)}), (ROLES, {"hooks": "removing"})],
)
def test_no_other_task_goes_on_with_one_that_was_stopped_in_time(setup, how):
    story = backed_up(**setup)
    story.take({**RESTORE, **how})
    story.project.sleep(700)
    assert "is unfinished" in story.take({"do": "snapshot", "keep": 1}).msg
    for step in (HEAL, deploy("none"), CANCEL, {"do": "snapshot"}):
        assert not story.take(step).code
    assert (data(story), serving(story)) == (["later web-1-data", "later web-2-data"], [1, 2])
    assert len(story.project.volumes) == 3  # one is somebody else's


@pytest.mark.parametrize("harm", ["sicken", "crash", "delete"])
def test_a_member_that_is_down_gets_its_data_back(harm):
    story = backed_up()
    broken, server = volumes(story, 1)[0], story.project.servers[story.server_id(1)]
    story.take(by_hand(harm, 1))
    broken.update({"status": "error"} if harm == "delete" else {})

    def cure_once_it_is_off():
        server["ailing"] = server["on"]
        story.project.later(0.1, cure_once_it_is_off) if server["on"] else None

    cure_once_it_is_off()
    assert story.take({**RESTORE, "slots": [1]}).values["restored"] == ["web-1"]
    assert (data(story), serving(story)) == (["saved web-1-data", "later web-2-data"], [1, 2])


@either_route
@pytest.mark.parametrize("harm", ["cure", "crash", "delete"])
def test_peers_that_are_restored_together_all_stop_before_one_starts(setup, harm):
    story = backed_up(size=3, pool=None, rolling={"last": ["web-2"]}, **{**setup, "hooks": ("added",) * bool(setup)})
    story.take(by_hand("deafen", 3))
    story.take(by_hand(harm, 1))
    mixed = []

    def look():
        running = (it for it in story.project.servers.values() if it["status"] == "ACTIVE" and not it["task"])
        mixed.append(len({story.project.volumes[key]["data"][:5] for it in running for key in it["volumes"]}) > 1)
        story.project.later(0.2, look)

    look()
    assert not story.take({**RESTORE, "terms": {"max_unavailable": "100%"}}).code
    assert not any(mixed) and all(it.startswith("saved") for it in data(story))


def test_a_new_server_gets_the_version_that_the_member_had():
    story = backed_up(**ROLES, rolling=None)
    story.take(deploy("good"))
    story.take(RESTORE)
    assert versions(story) == [1, 1]


@pytest.mark.parametrize(
    ("step", "cause"), [({"do": "adjust", "by": 1}, "has no volume of web-3"), (by_hand("stop", 2), "it is stopped")]
)
def test_no_member_is_left_with_the_later_data_unless_the_others_are_named(step, cause):
    story = backed_up()
    story.take(step)
    terms = {"terms": {"max_unavailable": "100%"}}
    result = story.take({**RESTORE, **terms})
    assert cause in result.msg and "name them in `members`" in result.msg and not result.writes
    assert story.take({**RESTORE, **terms, "slots": [1]}).values["restored"] == ["web-1"]


def test_a_rerun_leaves_out_a_member_that_has_come_since():
    story = backed_up()
    story.take({**RESTORE, "trouble": ("kill", 14)})
    story.take({"do": "adjust", "by": 1})
    assert shown(story)["action"]["left"][-1] == "web-2"
    assert "web-2" in targets(story.take(RESTORE), "restore_volume")
    assert data(story) == ["saved web-1-data", "saved web-2-data", None]


@pytest.mark.parametrize(("quota", "room"), [("volumes", 4), ("gigabytes", 6)])
def test_a_quota_without_room_for_all_is_refused_first(quota, room):
    story = backed_up()
    story.project.volume_quotas[quota] = room
    result = story.take({**RESTORE, "check": True})
    assert (result.code, result.writes) == ("quota", [])
