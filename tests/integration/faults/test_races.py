# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 6: concurrent runs on one group take turns."""

import signal

import pytest

from tests.integration.scaling.support import NEXT, SHORT_LEASE, SPEC, counts, ids, plain


def results(*processes):
    found = [process.result() for process in processes]
    assert [it.get("msg") for it in found if it["failed"]] == []
    return found


@pytest.mark.soak
def test_eight_adjustments_give_eight_members(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(0))

    found = results(*(project.spawn("scaling_adjustment", group="web", adjustment=1) for _ in range(8)))

    assert (
        sorted(name for it in found for name in it["added"]) == list(ids(project)) == [f"web-{n}" for n in range(1, 9)]
    )
    assert counts(project) == {"servers": 8, "ports": 8, "records": 1}


@pytest.mark.more
def test_first_creations_and_a_teardown_race(new_project):
    project = new_project(router=False)
    project.faults(latency=0.2)
    published = results(*(project.spawn("launch_config", name="app", **spec) for spec in (SPEC, NEXT)))
    assert sorted(it["launch_config"]["version"] for it in published) == [1, 2]

    created = results(*(project.spawn("scaling_group", **plain(1, placement={"policy": "affinity"})) for _ in range(2)))
    assert sorted(it["changed"] for it in created) == [False, True]
    assert counts(project) == {"servers": 1, "ports": 1, "server_groups": 1, "records": 3}

    teardown = project.spawn("scaling_group", name="web", state="absent")
    growth = project.spawn("scaling_adjustment", group="web", adjustment=1).result()
    results(teardown)
    assert not growth["failed"] or "There is no scaling group 'web'" in growth["msg"]
    assert counts(project) == {"records": 2}


def test_a_stalled_holder_stops_writing_once_it_is_taken_over(new_project, wait_until):
    project = new_project(router=False)
    project.faults(http=[{"match": "POST /v2.0/ports", "after": True, "hang": 600}])
    with project.recording() as log:
        stalled = project.spawn("scaling_group", **plain(2), env=SHORT_LEASE)
        wait_until(lambda: log.faulted)
        stalled.signal(signal.SIGSTOP)
    project.faults()
    project.module("scaling_group", **plain(1))
    before = project.resources()

    stalled.signal(signal.SIGCONT)

    assert "another took over" in stalled.result()["msg"]
    assert project.resources() == before
    assert counts(project) == {"servers": 1, "ports": 1, "records": 1}


def test_a_cancelled_run_gives_its_lease_back(new_project, wait_until):
    project = new_project(router=False)
    project.faults(boot_seconds=600)
    process = project.spawn("scaling_group", **plain(1))
    wait_until(project.servers)

    process.signal(signal.SIGTERM)

    result = process.result()
    assert "interrupted" in result["msg"] and result["changed"]
    assert counts(project) == {"servers": 1, "ports": 1, "records": 1}
