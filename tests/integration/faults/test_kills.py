# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 5: kill a run just after each of its writes, and one clean run mends all. Field report 21."""

from collections import Counter

import pytest

from tests.integration.faults.life import live
from tests.integration.faults.sampling import sample
from tests.integration.moves.scenes import boot_group, hosts, marked, statuses
from tests.integration.scaling.support import HTTP, NEXT, SHORT_LEASE, addresses, counts, ids, images, web

# Renewals of the lease come whenever they are due, so writes are counted by kind, not in one row.
# For each kind: the rule, and the most writes of that kind in any stage.
KINDS = {
    "resource": ({"match": "^(POST|PUT|DELETE) (?!/v2/images)"}, 10),
    "record": ({"match": "POST /v2/images", "body_match": '"flotilla_kind": ?"scaling_group"'}, 4),
    "lease": ({"match": "POST /v2/images", "body_match": "scaling_group_lease"}, 2),
    "prune": ({"match": "DELETE /v2/images"}, 4),
}
POINTS = [(kind, number) for kind, (rule, most) in KINDS.items() for number in range(1, most + 1)]
SLOW = [point for point in POINTS if point[0] == "prune"]  # each kill waits for a lease of full length to lapse
QUICK = [point for point in POINTS if point not in SLOW]
ANY_WRITE = {"match": "^(POST|PUT|DELETE) "}
DRAIN_WRITES, RESIZE_WRITES = 10, 4


def points(writes):
    """The point beyond the last write must never be reached, so that a new write cannot escape."""
    return [*sample(range(1, writes + 1), 1), writes + 1]


def kill_after(project, wait_until, rule, number, module, /, **options):
    """Returns whether the run got as far as that write."""
    project.faults(http=[{**rule, "skip": number - 1, "after": True, "hang": 600}])
    with project.recording() as log:
        process = project.spawn(module, **options)
        wait_until(lambda: log.faulted or not process.running, timeout=600)
        process.kill()
    project.faults()
    assert log.faulted or not process.result()["failed"]
    return bool(log.faulted)


@pytest.mark.parametrize(("kind", "number"), sample(QUICK, 1) + sample(SLOW, 0))
def test_scaling(project, wait_until, record_property, kind, number):
    rule = KINDS[kind][0]
    killed = []

    def run(stage, options):
        # A short lease would have its own old generations pruned among the record's.
        env = {} if kind == "prune" else SHORT_LEASE
        if kill_after(project, wait_until, rule, number, "scaling_group", env=env, **options):
            killed.append(stage.name)
        project.module("scaling_group", **options)

    live(project, run)
    record_property("kills", len(killed))
    assert killed


def test_no_write_of_a_stage_lies_beyond_the_points_of_the_kills(project):
    most = {"resource": 0, "record": 0}

    def run(stage, options):
        project.faults(http=[{**KINDS[kind][0], "times": -1, "hang": 0.001} for kind in most])
        with project.recording() as log:
            project.module("scaling_group", **options)
        made = Counter("record" if it.service == "glance" else "resource" for it in log.faulted)
        most.update({kind: max(most[kind], made[kind]) for kind in most})

    live(project, run)
    assert most == {kind: KINDS[kind][1] for kind in most}


@pytest.mark.soak
@pytest.mark.parametrize("surge", [0, 1])
def test_a_rollout_killed_in_its_second_batch(project, wait_until, record_property, surge):
    project.module("scaling_group", **web(2, health_check=HTTP))
    own = addresses(project)
    roll = {"name": "web", "launch_spec": NEXT, "rolling_update": {"max_surge": surge}}

    assert kill_after(
        project, wait_until, {"match": "POST /v2.1/servers$"}, 2, "scaling_group", env=SHORT_LEASE, **roll
    )
    project.module("scaling_group", **roll)

    record_property("kills", 1)
    assert counts(project) == {"servers": 2, "ports": 2, "floating_ips": 2, "records": 1}
    assert {name: project.guest(address)["id"] for name, address in own.items()} == ids(project)
    assert set(images(project).values()) == {"cirros-next"}


@pytest.mark.more
@pytest.mark.exclusive
@pytest.mark.parametrize("number", points(DRAIN_WRITES))
def test_a_drain_with_an_affinity_group(sandbox, new_project, wait_until, record_property, number):
    project = new_project(router=False)
    stopped = boot_group(project, "pair", "affinity", ["compute6"] * 2)[1]
    project.act(stopped["id"], "os-stop")
    drain = {"hosts": ["compute6"], "allow_downtime": True, "role": "admin"}

    killed = kill_after(project, wait_until, ANY_WRITE, number, "host_drain", **drain)
    project.module("host_drain", **drain)

    record_property("kills", int(killed))
    assert killed == (number <= DRAIN_WRITES)
    assert len(set(hosts(project).values()) - {"compute6", None}) == len(set(hosts(project).values())) == 1
    assert statuses(project) == {"pair-1": "ACTIVE", "pair-2": "SHUTOFF"}
    assert (marked(project), project.images(), sandbox.services()["compute6"]["status"]) == ([], [], "disabled")


@pytest.mark.parametrize("number", points(RESIZE_WRITES))
def test_a_resize(new_project, wait_until, record_property, number):
    project = new_project(router=False)
    group = project.server_group("apart", "anti-affinity")
    resize = {"servers": [project.boot("solo", group=group, network=False)["id"]], "flavor": "m1.small"}

    killed = kill_after(project, wait_until, ANY_WRITE, number, "server_resize", **resize)
    project.module("server_resize", **resize)

    record_property("kills", int(killed))
    assert killed == (number <= RESIZE_WRITES)
    assert (statuses(project), marked(project)) == ({"solo": "ACTIVE"}, [])
    assert project.server("solo")["flavor"]["original_name"] == "m1.small"
