# SPDX-License-Identifier: GPL-3.0-or-later
"""Promises 6, 7 and 10: a setting takes effect, or the result says that it did not."""

import base64
import json

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    assert_refused,
    assert_warns,
    detach,
    image_id,
    members,
    resize,
    update,
    with_data,
)
from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    PUBLIC,
    RULES,
    SPEC,
    actions,
    addresses,
    allocate_address,
    assert_idle,
    ids,
    plain,
    web,
)


def test_a_member_that_was_changed_by_hand_shows_its_drift(new_project):
    """Field report 39, and every other word of `drift`."""
    project = new_project(router=False)
    spec = with_data({**SPEC, "metadata": {"team": "shop"}, "tags": ["blue"]})
    options = plain(1, launch_spec=spec, placement={"policy": "soft-affinity"}, rolling_update=IN_PLACE)
    assert members(project.module("scaling_group", **options), "drift") == {"web-1": []}
    server, [port], [volume], call = ids(project)["web-1"], project.ports(), project.volumes(), project.client().call

    resize(project, server, "m1.small")
    project.act(server, "rebuild", {"imageRef": image_id(project, "cirros-next")})
    detach(project, server, volume["id"])
    result = assert_idle(project, "scaling_group", **options)

    assert sorted(members(result, "drift")["web-1"]) == ["flavor", "image", "volumes"]
    shown = [members(result, key)["web-1"] for key in ("flavor", "image", "created", "outdated")]
    assert shown == ["m1.small", image_id(project, "cirros-next"), project.server(server)["created"], False]
    assert_warns(result, "web-1", "flavor", "image", "volumes")

    call("POST", "nova", f"/servers/{server}/metadata", {"metadata": {"team": "other"}})
    call("DELETE", "nova", f"/servers/{server}/tags/blue")
    call("POST", "nova", f"/servers/{server}/os-interface", {"interfaceAttachment": {"net_id": project.network_id}})
    update(project, "port", port["id"], security_groups=[])
    call("DELETE", "nova", f"/os-server-groups/{project.server_groups()[0]['id']}")
    result = project.module("scaling_group", check=True, **options)

    words = {"flavor", "image", "volumes", "metadata", "tags", "networks", "security_groups", "server_group"}
    assert set(members(result, "drift")["web-1"]) == words


def test_settings_that_have_no_effect_are_warned_of(project):
    """Field reports 40, 41 and 42."""
    spec = {**SPEC, "security_groups": []}
    empty = web(1, floating_ip={"addresses": []})
    assert_refused(project, "scaling_group", "addresses", "empty", code="invalid_input", **empty)
    result = project.module("scaling_group", **web(1, launch_spec=spec))
    assert_warns(result, "security_groups", "default")
    servers, own, mine = ids(project), addresses(project), allocate_address(project)

    result = project.module("scaling_group", name="web", floating_ip={"addresses": [mine]}, security_group_rules=RULES)

    assert_warns(result, mine)
    assert (ids(project), addresses(project)) == (servers, own)
    assert project.ports()[0]["security_groups"] == [project.security_groups()[0]["id"]]
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.more
def test_a_soft_policy_is_met_where_there_is_room_and_else_reported(new_project):
    """Field report 43. The zone has three hosts."""
    project = new_project(router=False)
    options = plain(3, placement={"policy": "soft-anti-affinity"}, availability_zones=["az1"])

    result = project.module("scaling_group", **options)

    assert len({server["hostId"] for server in project.servers()}) == 3
    assert not result.get("warnings")
    assert_warns(project.module("scaling_group", name="web", desired_capacity=4), "soft-anti-affinity")


@pytest.mark.more
def test_userdata_that_is_a_dict_reaches_the_guest_as_json(new_project):
    """Field report 44."""
    project = new_project(router=False)
    ignition = {
        "ignition": {"version": "3.4.0"},
        "systemd": {"units": [{"name": "it's", "enabled": True, "mask": None}]},
    }

    project.module("scaling_group", **plain(1, launch_spec={**SPEC, "userdata": ignition}))

    assert json.loads(base64.b64decode(project.server("web-1")["OS-EXT-SRV-ATTR:user_data"])) == ignition


@pytest.mark.more
def test_check_mode_forecasts_new_settings_together_with_a_rollout(new_project):
    """Field report 45."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(2, rolling_update=IN_PLACE, health_check=BY_STATUS))
    change = {"name": "web", "launch_spec": NEXT, "floating_ip": PUBLIC, "security_group_rules": RULES}
    assert_refused(project, "scaling_group", "router", **change)
    assert_refused(project, "scaling_group", "router", name="web", floating_ip=PUBLIC)
    project.add_router()

    with project.recording() as log:
        forecast = project.module("scaling_group", check=True, **change)
    result = project.module("scaling_group", **change)

    assert log.writes == []
    assert actions(forecast) == actions(result)
    assert sorted(addresses(project)) == forecast["replaced"] == ["web-1", "web-2"]


@pytest.mark.more
@pytest.mark.exclusive
def test_a_run_with_no_change_makes_at_most_20_requests_with_volumes_addresses_and_rules(project):
    options = web(
        1,
        launch_spec=with_data(),
        security_group_rules=RULES,
        placement={"policy": "anti-affinity"},
        rolling_update=IN_PLACE,
    )
    made = []
    for size in (1, 3):
        project.module("scaling_group", **{**options, "desired_capacity": size})
        with project.recording() as log:
            assert_idle(project, "scaling_group", **{**options, "desired_capacity": size})
        made.append(log.requests)

    assert len(project.volumes()) == len(addresses(project)) == 3
    assert len(made[0]) == len(made[1]) <= 20, made
