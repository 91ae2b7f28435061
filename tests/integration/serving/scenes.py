# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of promise 11 share. All that it reports comes from the cloud."""

import pytest

from tests.harness import wait_until
from tests.harness.results import failed_cleanly
from tests.integration.scaling.support import HTTP, NEXT
from tests.integration.traffic.pools import POOL

OLD, NEW = "cirros", "cirros-next"
TCP = {**HTTP, "type": "tcp", "grace_period": 5}
"""A bad version passes this check, so only a pool's monitor can tell."""
DRAINED = {**POOL, "drain_seconds": 1}
IN_PLACE = {"name": "web", "launch_spec": NEXT, "rollout": {"max_unavailable": 1, "rollback": False}}
SURGE = {**IN_PLACE, "rollout": {"max_surge": 1, "rollback": False}}
STOP, START = {"name": "web", "power": "stopped"}, {"name": "web", "power": "running"}
DRAIN = {"service": "octavia", "match": "^PUT ", "body_match": '"admin_state_up": ?false'}
ROLES = {"hold_added": True, "hold_removals": True, "roles": ["added", "removing"]}


def more(*values):
    return pytest.param(*values, marks=pytest.mark.more)


def soak(*values):
    return pytest.param(*values, marks=pytest.mark.soak)


def attempt(project, module, /, **options):
    """A task of which only the effect on the cloud matters. It may fail, but not crash."""
    result = project.spawn(module, **options).result()
    return failed_cleanly(module, result) if result["failed"] else result


def with_roles(project, module, /, *, removal_fails=False, **options):
    """Call a module as the collection's roles do, until no member waits for a hook."""
    done = {}
    for _ in range(6):
        pending = project.module(module, **options, lifecycle={**ROLES, **done})["pending"]
        added, removing = ([it["handle"] for it in pending[key]] for key in ("added", "removing"))
        if not added and (removal_fails or not removing):
            return
        done = {"configured": added, "released": [] if removal_fails else removing}
    raise AssertionError(f"Hooks are still pending: {pending}")


def assert_answered_by(balancer, *server_ids):
    """Requests to the load balancer reach these servers and no other, and none is lost."""
    with balancer.load(40) as load:
        wait_until(lambda: load.sent >= 12)
    assert (set(load.answered), load.lost) == (set(server_ids), [])


def await_monitor(balancer, name, status):
    def reported():
        return [it["operating_status"] for it in balancer.members() if it["name"] == name] == [status]

    wait_until(reported, what=f"the monitor to report {status} for {name}")


def sicken(project, *names):
    """Only these servers: their successors are well."""
    project.faults(sick="|".join(project.server(name)["id"] for name in names))


def stored(project):
    """The one thing that only the collection can read: the group's record."""
    return project.module("scaling_group_info", name="web")["scaling_groups"][0]
