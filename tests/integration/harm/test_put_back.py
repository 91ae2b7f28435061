# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 9: if the cloud refuses a successor in spite of every check, the slot is put back as it was."""

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    add_image,
    add_network,
    add_subnet,
    assert_refused,
    assert_says,
    assert_serving,
    assert_warns,
    failure,
    holders,
    image_id,
    in_record,
    kill_after,
    with_data,
)
from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    SHORT_LEASE,
    SPEC,
    addresses,
    assert_idle,
    counts,
    ids,
    images,
    plain,
    web,
    without_records,
)

BOOT = "POST /v2.1/servers$"
NEVER_STARTS = {"fail_boot_image": "cirros-next"}


def refusal(match, body_match):
    body = {"badRequest": {"code": 400, "message": "not in this cloud"}}
    return {"match": match, "body_match": body_match, "times": -1, "status": 400, "body": body}


def holdings(project):
    """All that a slot keeps from one server to the next."""
    return {kind: found for kind, found in without_records(project).items() if kind != "servers"}


def assert_whole(project, image, kept, own):
    """One member, on this image, with the ports, volume and address that it always had."""
    assert (images(project), holdings(project)) == ({"web-1": image}, kept)
    assert [holders(volume) for volume in project.volumes()] == [[ids(project)["web-1"]]]
    assert_serving(project, own)


def test_a_successor_that_nova_refuses_costs_the_member_once_and_no_more(project):
    project.module(
        "scaling_group", **web(1, launch_spec=with_data(retain=False), rolling_update=IN_PLACE, health_check=BY_STATUS)
    )
    kept, own = holdings(project), addresses(project)
    project.faults(http=[refusal(BOOT, image_id(project, "cirros-next"))])

    result = failure(project, "scaling_group", name="web", launch_spec=with_data(NEXT, retain=False))

    assert_whole(project, "cirros", kept, own)
    assert (result["code"], result["changed"]) == ("cloud_error", True)
    assert_says(result["msg"], "web-1", "not in this cloud")
    assert in_record(project) >= {"refusal", "former_recipes"}

    put_back = ids(project)
    project.faults(**NEVER_STARTS)
    result = failure(project, "scaling_group", name="web")
    assert ids(project) == put_back
    assert_whole(project, "cirros", kept, own)
    assert result["code"] == "boot_failed"
    assert_says(result["msg"], "injected boot failure")

    project.faults()
    project.module("scaling_group", name="web")
    assert_whole(project, "cirros-next", kept, own)
    assert not in_record(project) & {"refusal", "former_recipes", "replacement"}
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.more
def test_after_a_second_put_back_the_rollout_waits_to_be_asked_for(new_project):
    """A trial server has no userdata, so it does not show this refusal. What is put back gets its hook."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, rolling_update=IN_PLACE, health_check=BY_STATUS))
    project.faults(http=[refusal(BOOT, "user_data")])
    roll = {"name": "web", "launch_spec": {**NEXT, "userdata": "#!/bin/sh"}}

    result = failure(project, "scaling_group", **roll, lifecycle={"hold_added": True})
    first = ids(project)
    assert {it["name"]: it["id"] for it in result["pending"]["added"]} == first

    failure(project, "scaling_group", **roll, skip_hooks=True)
    assert ids(project) != first
    assert images(project) == {"web-1": "cirros"}
    assert_refused(project, "scaling_group", "not in this cloud", "`rollout", **roll)

    project.faults()
    project.module("scaling_group", **roll, rollout={}, skip_hooks=True)
    assert (images(project), counts(project)) == ({"web-1": "cirros-next"}, {"servers": 1, "ports": 1, "records": 2})


@pytest.mark.more
@pytest.mark.parametrize("retained", [True, False])
def test_a_member_on_a_boot_volume_is_put_back_on_the_same_one_if_that_is_retained(new_project, retained):
    project = new_project(router=False)
    root = {"boot_from_volume": True, "volume_size": 1, "terminate_volume": not retained}
    project.module(
        "scaling_group", **plain(1, launch_spec={**SPEC, **root}, rolling_update=IN_PLACE, health_check=BY_STATUS)
    )
    [before] = project.volumes()
    project.faults(http=[refusal(BOOT, '"release": ?"two"')])

    failure(project, "scaling_group", name="web", launch_spec={**NEXT, **root, "metadata": {"release": "two"}})

    [volume], [server] = project.volumes(), project.servers()
    assert (volume["id"] == before["id"], holders(volume), server["status"]) == (retained, [server["id"]], "ACTIVE")
    assert volume["volume_image_metadata"]["image_id"] == image_id(project, "cirros")


@pytest.mark.more
def test_a_rollout_from_an_image_that_was_deleted_warns_that_there_is_no_way_back(new_project):
    project = new_project(router=False)
    image = add_image(project, "old")
    project.module(
        "scaling_group",
        **plain(1, launch_spec={**SPEC, "image": "old"}, rolling_update=IN_PLACE, health_check=BY_STATUS),
    )
    roll = {"name": "web", "launch_spec": NEXT}
    assert not project.module("scaling_group", check=True, **roll).get("warnings")
    project.client().delete("glance", f"/images/{image}")

    for check in (True, False):
        assert_warns(project.module("scaling_group", check=check, **roll), "cannot be put back", "version 1")

    assert images(project) == {"web-1": "cirros-next"}


@pytest.mark.more
def test_a_successor_that_never_starts_stops_the_rollout_with_every_member_serving(project):
    """The whole recipe returns: flavor, metadata and network too. Going back to it then replaces nothing."""
    former = {**SPEC, "metadata": {"release": "one"}}
    project.module("scaling_group", **web(2, launch_spec=former, rolling_update=IN_PLACE, health_check=BY_STATUS))
    kept, own, before = holdings(project), addresses(project), ids(project)
    add_subnet(project, add_network(project, "other"), routed=True)
    project.faults(**NEVER_STARTS)
    wanted = {**NEXT, "flavor": "m1.small", "network": "other", "metadata": {"release": "two"}}

    result = failure(project, "scaling_group", name="web", launch_spec=wanted)

    assert images(project) == {"web-1": "cirros", "web-2": "cirros"}
    assert {(it["flavor"]["original_name"], it["metadata"]["release"]) for it in project.servers()} == {
        ("m1.tiny", "one")
    }
    assert (holdings(project), ids(project)["web-2"]) == (kept, before["web-2"])
    assert_serving(project, own)
    assert result["code"] == "boot_failed"
    assert_says(result["msg"], "web-1", "injected boot failure")

    put_back = ids(project)
    project.module("scaling_group", name="web", launch_spec=former)
    assert ids(project) == put_back
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.more
@pytest.mark.parametrize("service", ["neutron", "cinder"])
def test_a_port_or_a_boot_volume_that_is_refused_leaves_the_member_serving(project, service):
    project.module("scaling_group", **web(1, launch_spec=with_data(), rolling_update=IN_PLACE, health_check=BY_STATUS))
    kept, own = holdings(project), addresses(project)
    if service == "neutron":
        network = add_network(project, "other")
        add_subnet(project, network, routed=True)
        change, rule = {"network": "other"}, refusal("POST /v2.0/ports$", network)
    else:
        change, rule = {"boot_from_volume": True, "volume_size": 1}, refusal("POST .*/volumes$", "role=boot")
    project.faults(http=[rule])

    result = failure(project, "scaling_group", name="web", launch_spec=with_data({**NEXT, **change}))

    assert_whole(project, "cirros", kept, own)
    assert result["code"] == "cloud_error"
    assert_says(result["msg"], "web-1", "not in this cloud")


@pytest.mark.soak
@pytest.mark.parametrize(
    "rule",
    [
        pytest.param({"match": BOOT}, id="successor-sent", marks=pytest.mark.more),
        pytest.param({"match": "DELETE /v2.1/servers/", "skip": 1}, id="successor-deleted"),
        pytest.param({"match": BOOT, "skip": 1}, id="former-sent", marks=pytest.mark.more),
    ],
)
def test_a_put_back_that_was_killed_is_finished(project, rule):
    """With promise 5."""
    project.module("scaling_group", **web(1, launch_spec=with_data(), rolling_update=IN_PLACE, health_check=BY_STATUS))
    kept, own = holdings(project), addresses(project)
    roll = {"name": "web", "launch_spec": with_data(NEXT)}
    kill_after(project, rule, "scaling_group", faults=NEVER_STARTS, **roll)

    result = failure(project, "scaling_group", env=SHORT_LEASE, **roll)

    assert_whole(project, "cirros", kept, own)
    assert counts(project)["records"] == 1
    assert result["code"] == "boot_failed"
    assert_says(result["msg"], "injected boot failure")
