# SPDX-License-Identifier: GPL-3.0-or-later
"""What others have put into a group's pool or taken from it, and tasks that are run twice."""

import pytest

from tests.integration.adoption.fleets import MEMBER
from tests.integration.harm.scenes import assert_warns
from tests.integration.identity.scenes import fixed
from tests.integration.scaling.support import HTTP, assert_idle, ids, plain, refused
from tests.integration.serving.scenes import START, STOP, assert_answered_by, attempt, more, sicken, soak
from tests.integration.traffic.pools import POOL, assert_serves, behind

pytestmark = pytest.mark.traffic

ADOPT = {"group": "web", "members": ["legacy"], "state": "adopted", "protected": False}
SCALE_IN = {"group": "web", "adjustment": -1}


def adopt_under_anothers_entry(project, balancer):
    """A group of web-1 and the server `legacy`, which both serve. Returns the entry that somebody made for that."""
    project.module("scaling_group", **plain(1, health_check=HTTP, load_balancers=[{**POOL, "drain_seconds": 3}]))
    project.boot("legacy")
    entry = balancer.add_member(*fixed(project)["legacy"], name="by hand")
    attempt(project, MEMBER, **ADOPT)  # the server is taken, although it cannot get an entry of the group's
    assert "flotilla:web" in project.server("legacy")["tags"]
    return entry


@pytest.mark.more
def test_a_server_that_serves_under_somebody_elses_entry_is_not_removed(project):
    """Field report 106."""
    balancer = project.balancer()
    adopt_under_anothers_entry(project, balancer)
    old = ids(project)

    refused(project, "scaling_adjustment", **SCALE_IN)

    assert_answered_by(balancer, *old.values())


@pytest.mark.more
def test_an_entry_that_was_handed_over_is_drained_before_its_server_goes(project):
    """Field report 106."""
    balancer = project.balancer()
    entry = adopt_under_anothers_entry(project, balancer)
    balancer.write("PUT", f"/members/{entry['id']}", {"member": {"tags": ["flotilla:web"]}})
    project.faults(request_seconds=2)

    with balancer.load() as load:
        project.module("scaling_adjustment", **SCALE_IN)

    assert (list(ids(project)), load.lost) == (["web-1"], [])
    assert_serves(project, balancer)


@pytest.mark.parametrize("task", [more("heal"), soak("start"), soak("standby"), soak("scale-in")])
def test_a_zone_that_is_gone_holds_nothing_back(project, wait_until, task):
    """Field report 110."""
    balancer, zone = project.balancer(), project.zone()
    project.module("scaling_group", **behind(2, health_check=HTTP, dns={"zone": zone.name, "ttl": 1}))
    old = ids(project)
    if task == "start":
        project.module("scaling_group", **STOP)
    elif task == "heal":
        sicken(project, "web-2")
    project.client().delete("designate", f"/zones/{zone.id}")
    wait_until(lambda: not project.client().find("designate", "/zones", name=zone.name), what="the zone to go")
    module, options, kept, serving = {
        "heal": ("scaling_group_heal", {"group": "web"}, ["web-1"], ["web-1", "web-2"]),
        "start": ("scaling_group", START, ["web-1", "web-2"], ["web-1", "web-2"]),
        "standby": (MEMBER, {"group": "web", "members": ["web-2"], "standby": True}, ["web-1", "web-2"], ["web-1"]),
        "scale-in": ("scaling_adjustment", SCALE_IN, ["web-1"], ["web-1"]),
    }[task]

    result = project.module(module, **options)

    now = ids(project)
    assert [name for name in old if now.get(name) == old[name]] == kept
    assert_answered_by(balancer, *(now[name] for name in serving))
    assert_warns(result, zone.name.rstrip("."))


@pytest.mark.parametrize("dropped", [more("pool"), soak("port")])
def test_the_rerun_after_dropping_a_pool_or_a_port_writes_nothing(project, dropped):
    """Field report 111, and promise 6."""
    balancer = project.balancer()
    kept = [POOL] if dropped == "port" else []
    project.module("scaling_group", **plain(1, load_balancers=[*kept, {**POOL, "port": 8081}]))
    project.module("scaling_group", name="web", load_balancers=kept)
    assert [it["protocol_port"] for it in balancer.members()] == [it["port"] for it in kept]

    assert_idle(project, "scaling_group", name="web", load_balancers=kept)


@pytest.mark.more
def test_an_adopted_server_can_be_removed_by_its_name_twice(project):
    """Field report 111, and promise 6."""
    project.module("scaling_group", **plain(0))
    project.boot("legacy")
    project.module(MEMBER, **ADOPT)
    removal = {"group": "web", "members": ["legacy"], "state": "absent"}
    project.module(MEMBER, **removal)
    assert project.servers() == []

    assert_idle(project, MEMBER, **removal)


@pytest.mark.more
def test_a_cooldown_without_end_is_refused(project):
    """Field report 111, and promise 8."""
    project.module("scaling_group", **plain(0))

    with project.recording() as log:
        result = attempt(project, "scaling_adjustment", group="web", adjustment=1, cooldown=10**400)

    assert (result.get("code"), log.writes) == ("invalid_input", [])
    project.module("scaling_adjustment", group="web", adjustment=1)
    assert list(ids(project)) == ["web-1"]
