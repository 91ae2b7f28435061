# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 5 for actions and the warm pool: a kill, and a lost reply, at each kind of write."""

import pytest

from tests.integration.day_two.scenes import LOST, REBOOT, TWO_DISKS, assert_restored, disks, histories, statuses
from tests.integration.faults.sampling import sample
from tests.integration.harm.scenes import kill_after
from tests.integration.scaling.support import HTTP, assert_idle, counts, ids, plain

pytestmark = pytest.mark.more

STOP, START = ({"match": "POST .*/action", "body_match": it} for it in ("os-stop", "os-start"))
BOOT = {"match": "POST .*/servers$"}
VOLUMES = {
    "new volume": {"match": "POST .*/volumes$"},
    "mark of the new": {"match": "POST .*/volumes/.*/metadata", "body_match": "role=data"},
    "mark of the former": {"match": "POST .*/volumes/.*/metadata", "body_match": "role=former"},
}
EXCHANGE = {
    "detach": {"match": "DELETE .*/os-volume_attachments/"},
    "attach": {"match": "POST .*/os-volume_attachments"},
}


def reboot(project):
    """Each scene prepares a group, yields the task, and then judges the cloud."""
    project.module("scaling_group", **plain(2, health_check=HTTP))
    yield {"rollout": {"action": "reboot", "max_unavailable": 1}}
    assert histories(project) == {"web-1": REBOOT, "web-2": REBOOT}


def restore(project, method="auto"):
    project.module("scaling_group", **plain(1, launch_spec=TWO_DISKS, health_check=HTTP))
    project.module("scaling_group_snapshot", group="web", name="nightly")
    before, former = ids(project), {"web-1": disks(project, "web-1")}
    yield {"rollout": {"action": "restore", "snapshot": "nightly", "max_unavailable": 1, "method": method}}
    assert_restored(project, former)
    in_place = method == "auto"
    done = ["stop", *["detach_volume", "attach_volume"] * 2, "start"] if in_place else []
    assert (ids(project) == before, histories(project)) == (in_place, {"web-1": done})


def restore_anew(project):
    yield from restore(project, "replace")


def growth(project):
    project.module("scaling_group", **plain(0, health_check=HTTP, warm_pool={"size": 1}))
    warm = ids(project)
    yield {"desired_capacity": 1}
    assert warm.items() < ids(project).items()
    assert (histories(project), counts(project)["ports"]) == ({"web-1": REBOOT, "web-2": ["stop"]}, 2)
    assert statuses(project) == {"web-1": "ACTIVE", "web-2": "SHUTOFF"}


WRITES = {
    reboot: {"stop": STOP, "start": START},
    restore: {"stop": STOP, **VOLUMES, **EXCHANGE, "start": START},
    restore_anew: {"stop": STOP, **VOLUMES, "delete": {"match": "DELETE .*/servers/[^/]*$"}, "boot": BOOT},
    growth: {"start": START, "boot": BOOT, "stop": STOP},
}


def finish(project, scene):
    """The scene's verdict. Nothing may be left for a later run."""
    assert next(scene, None) is None
    assert assert_idle(project, "scaling_group", name="web")["scaling_group"]["action"] is None


@pytest.mark.parametrize(("play", "write"), sample([(it, write) for it in WRITES for write in WRITES[it]], 1))
def test_a_kill_after_each_write(project, play, write):
    scene = play(project)
    task = {"name": "web", **next(scene)}
    kill_after(project, WRITES[play][write], "scaling_group", **task)
    project.module("scaling_group", **task)
    finish(project, scene)


@pytest.mark.parametrize("play", [reboot, restore, growth, pytest.param(restore_anew, marks=pytest.mark.soak)])
def test_one_run_rides_out_a_lost_reply_to_each_write(project, play):
    scene = play(project)
    task = {"name": "web", **next(scene)}
    project.faults(http=[{**rule, **LOST} for rule in WRITES[play].values()])
    with project.recording() as log:
        project.module("scaling_group", **task)
    assert len(log.faulted) == len(WRITES[play])
    finish(project, scene)
