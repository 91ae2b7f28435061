# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 5 for updates in place: a kill, and a lost reply, at each kind of write."""

import pytest

from tests.integration.faults.sampling import sample
from tests.integration.harm.scenes import failure, holders, in_record, kill_after, with_data
from tests.integration.scaling.support import HTTP, SPEC, assert_idle, counts, ids, plain
from tests.integration.updates.scenes import (
    AUTO,
    SMALL,
    add_security_group,
    address_pairs,
    flavors,
    metadata,
    nova_actions,
    security_groups,
    tags,
    with_pairs,
)

FIRST = {**SPEC, "metadata": {"old": "1"}, "tags": ["old"]}
LIVE = {"metadata": {"new": "2"}, "tags": ["new"], "description": "second", "security_groups": ["new"]}
SECOND = with_data(with_pairs({**SMALL, **LIVE}, "10.0.0.2"))
WRITES = {
    "decision": {"match": "POST /v2/images", "body_match": '"flotilla_kind": ?"scaling_group"', "skip": 1},
    "resize": {"match": "POST .*/action", "body_match": '"resize"'},
    "confirm": {"match": "POST .*/action", "body_match": "confirmResize"},
    "security groups": {"match": "PUT .*/ports/", "body_match": "security_groups"},
    "address pairs": {"match": "PUT .*/ports/", "body_match": "allowed_address_pairs"},
    "new volume": {"match": "POST .*/volumes$"},
    "attachment": {"match": "POST .*/os-volume_attachments"},
    "old key": {"match": "DELETE .*/metadata/"},
    "old tag": {"match": "DELETE .*/tags/"},
    "new tag": {"match": "PUT .*/tags/"},
    "description": {"match": "PUT .*/servers/[^/]*$"},
    "mark": {"match": "POST .*/servers/.*/metadata"},
}
REVERT = {"match": "POST .*/action", "body_match": "revertResize"}
LOST = {"status": 504, "after": True}


@pytest.fixture
def before(project):
    add_security_group(project, "new")
    project.module("scaling_group", **plain(1, launch_spec=FIRST, health_check=HTTP, rolling_update=AUTO))
    return ids(project)


def assert_updated(project, before):
    [server], [volume] = project.servers(), project.volumes()
    assert (ids(project), flavors(project)) == (before, {"web-1": ("m1.small", "ACTIVE")})
    assert (metadata(server), tags(server), server["description"]) == ({"new": "2"}, {"new"}, "second")
    assert (security_groups(project), address_pairs(project)) == ({"web-1": {"new"}}, {"web-1": {"10.0.0.2"}})
    assert (holders(volume), counts(project)["records"]) == ([server["id"]], 1)
    assert nova_actions(project, "web-1") == ["resize", "confirmResize", "attach_volume"]
    assert_idle(project, "scaling_group", name="web", launch_spec=SECOND)


def assert_as_at_first(project, before):
    [server] = project.servers()
    assert (ids(project), flavors(project)) == (before, {"web-1": ("m1.tiny", "ACTIVE")})
    assert (metadata(server), tags(server), server["description"]) == ({"old": "1"}, {"old"}, None)
    assert security_groups(project) == {"web-1": {"default"}}


@pytest.mark.more
@pytest.mark.parametrize("write", sample(WRITES, 1))
def test_a_kill_after_each_write(project, before, write):
    kill_after(project, WRITES[write], "scaling_group", name="web", launch_spec=SECOND)
    project.module("scaling_group", name="web", launch_spec=SECOND)
    assert_updated(project, before)


@pytest.mark.more
def test_one_run_rides_out_a_lost_reply_to_each_write(project, before):
    project.faults(http=[{**rule, **LOST} for rule in WRITES.values()])
    with project.recording() as log:
        project.module("scaling_group", name="web", launch_spec=SECOND)
    assert len(log.faulted) == len(WRITES)
    assert_updated(project, before)


@pytest.mark.soak
@pytest.mark.parametrize("write", ["resize", "description"])
def test_the_earlier_recipe_undoes_what_a_killed_run_began(project, before, write):
    spec = SMALL if write == "resize" else {**SPEC, **LIVE}
    kill_after(project, WRITES[write], "scaling_group", name="web", launch_spec=spec)
    project.settled(before["web-1"])
    project.module("scaling_group", name="web", launch_spec=FIRST)
    assert_as_at_first(project, before)
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.soak
def test_a_run_that_does_not_roll_finishes_a_resize(project, before):
    kill_after(project, WRITES["resize"], "scaling_group", name="web", launch_spec=SECOND)
    project.module("scaling_group_heal", group="web")
    assert flavors(project) == {"web-1": ("m1.small", "ACTIVE")}
    assert "update" not in in_record(project)
    assert_updated(project, before)


@pytest.mark.soak
@pytest.mark.parametrize("killed", [True, False], ids=["killed", "reply lost"])
def test_a_revert(project, before, killed):
    sick = {"sick_flavor": "m1.small"}
    if killed:
        kill_after(project, REVERT, "scaling_group", faults=sick, name="web", launch_spec=SECOND)
        project.module("scaling_group_heal", group="web")
    else:
        project.faults(**sick, http=[{**REVERT, **LOST}])
        assert failure(project, "scaling_group", name="web", launch_spec=SECOND)["code"] == "unhealthy"
    assert_as_at_first(project, before)
    assert nova_actions(project, "web-1") == ["resize", "revertResize"]
