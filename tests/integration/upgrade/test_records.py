# SPDX-License-Identifier: GPL-3.0-or-later
"""The release and the checkout share a cloud. Each reads what the other stored, or refuses it unharmed."""

import hashlib
import json

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    add_volume,
    assert_refused,
    assert_says,
    assert_serving,
    copy_server,
    failure,
    holders,
    members,
    record_of,
    replacing,
    with_data,
)
from tests.integration.scaling.support import (
    HTTP,
    NEXT,
    PUBLIC,
    RULES,
    SPEC,
    addresses,
    allocate_address,
    assert_idle,
    counts,
    ids,
    images,
    plain,
    web,
    without_records,
)


def assert_within(old, new, path="result"):
    """All that the release reported is still reported. There may be more keys."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), path
        for key in old.keys() - {"invocation", "cooldown_remaining"}:
            assert_within(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), path
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_within(*pair, f"{path}[{index}]")
    else:
        assert old == new, path


def test_what_the_release_stored_opens_whole_and_the_first_run_writes_nothing(project, released):
    recipe = {
        **with_data(volume_type="fast"),
        "name": "app",
        "userdata": "#!/bin/sh\necho Сервер",
        "metadata": {"team": "shop"},
        "tags": ["blue"],
        "security_groups": ["default"],
        "description": "Сервер",
        "config_drive": True,
    }
    shared = {
        "name": "web",
        "launch_config": "app",
        "initial_capacity": 2,
        "max_size": 5,
        "floating_ip": {**PUBLIC, "addresses": [allocate_address(project)], "retain": True},
        "security_group_rules": [*RULES, {"protocol": "112", "remote_group": "self"}],
        "placement": {"policy": "anti-affinity"},
        "availability_zones": ["az1", "az2"],
        "health_check": HTTP,
        "heal": {"with_volumes": True},
        "rolling_update": IN_PLACE,
    }
    root = {**SPEC, "boot_from_volume": True, "volume_size": 1, "security_groups": []}
    inline = plain(1, name="db", launch_spec=root, rolling_update=IN_PLACE)
    alarm = {"group": "web", "adjustment": -1, "request_id": "alarm-1", "cooldown": 3600}
    tasks = [
        ("launch_config", recipe),
        ("scaling_group", shared),
        ("scaling_group", inline),
        ("scaling_group_member", {"group": "db", "members": ["db-1"], "protected": True}),
        ("scaling_adjustment", alarm),
    ]
    for module, options in tasks:
        assert "summary" not in project.module(module, env=released, **options), "this is not the released code"

    for module in ("launch_config_info", "scaling_group_info"):
        result = project.module(module)
        assert_within(project.module(module, env=released), result)
    found = [member for group in result["scaling_groups"] for member in group["members"]]
    assert [(it["name"], it["outdated"], it["drift"]) for it in found] == [("db-1", False, []), ("web-1", False, [])]
    for module, options in tasks:
        assert_idle(project, module, **options)
    assert not assert_idle(project, "scaling_adjustment", group="web", adjustment=1)["applied"]

    kept, first = project.resources(), ids(project)["web-1"]
    project.module("scaling_group", name="web", desired_capacity=2)
    assert [project.resources()[kind] for kind in ("volumes", "floating_ips")] == [
        kept["volumes"],
        kept["floating_ips"],
    ]
    assert (ids(project)["web-1"], sorted(addresses(project))) == (first, ["web-1", "web-2"])
    assert {volume["status"] for volume in project.volumes()} == {"in-use"}


@pytest.mark.more
def test_a_recipe_that_is_now_read_otherwise_makes_no_member_outdated(new_project, released):
    """The release gave Nova a dict of userdata as Python prints it. The same playbook must not start a rollout."""
    project = new_project(router=False)
    options = plain(1, launch_spec={**SPEC, "userdata": {"runcmd": ["true"]}}, rolling_update=IN_PLACE)
    project.module("scaling_group", env=released, **options)

    assert members(assert_idle(project, "scaling_group", **options), "outdated") == {"web-1": False}


@pytest.mark.more
def test_copies_are_left_alone_although_the_release_recorded_no_ids(project, released):
    project.module("scaling_group", env=released, **web(1, launch_spec=with_data(retain=False)))
    [server], [address], [volume] = project.servers(), project.floating_ips(), project.volumes()
    fields = {key: address[key] for key in ("floating_network_id", "description")}
    copies = {
        "servers": {copy_server(project, server, "web-1", network=False)},
        "floating_ips": {project.client().create("neutron", "/floatingips", **fields)["id"]},
        "volumes": {add_volume(project, volume["name"], metadata=volume["metadata"])},
    }

    assert members(assert_idle(project, "scaling_group", name="web"), "id") == {"web-1": server["id"]}
    project.module("scaling_group", name="web", state="absent", purge=True)
    assert_idle(project, "scaling_group", name="web", state="absent", purge=True)

    assert {kind: found for kind, found in without_records(project).items() if found} == copies


@pytest.mark.more
def test_the_two_take_turns_on_a_plain_group(project, released):
    """As when one execution environment is upgraded before another."""
    options = web(1, launch_spec=with_data(retain=False), security_group_rules=RULES, rolling_update=IN_PLACE)
    project.module("scaling_group", **options)
    assert_idle(project, "scaling_group", env=released, **options)

    project.module("scaling_adjustment", env=released, group="web", adjustment=1)
    project.module("scaling_group_member", env=released, **replacing(project, "web-1"))
    own, volumes = addresses(project), project.resources()["volumes"]
    assert not assert_idle(project, "scaling_group", name="web").get("warnings")

    options |= {"launch_spec": with_data(NEXT, retain=False), "desired_capacity": 2}
    project.module("scaling_group", **options)
    assert images(project) == {"web-1": "cirros-next", "web-2": "cirros-next"}
    assert [holders(it) for it in project.volumes() if it["id"] in volumes] == [[it] for it in ids(project).values()]
    assert_serving(project, own)
    assert_idle(project, "scaling_group", env=released, **options)

    project.module("scaling_group", env=released, name="web", desired_capacity=1)
    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {}


@pytest.mark.more
@pytest.mark.parametrize(
    ("use", "end"),
    [
        pytest.param({"lifecycle": {"required": True}}, {"lifecycle": {"required": False}}, id="hooks"),
        pytest.param(
            {"launch_spec": NEXT, "rollout": {"canary": 1}}, {"rollout": {}}, id="canary", marks=pytest.mark.more
        ),
    ],
)
def test_the_release_refuses_a_record_of_format_2_while_there_is_one(new_project, released, use, end):
    project = new_project(router=False)
    project.module("scaling_group", **plain(2))
    project.module("scaling_group", name="web", **use)
    assert record_of(project)["flotilla_format"] == "2"

    with project.recording() as log:
        for module, options in (
            ("scaling_group", plain(1)),
            ("scaling_group", {"name": "web", "state": "absent", "purge": True}),
            ("scaling_adjustment", {"group": "web", "adjustment": -1}),
            ("scaling_group_member", replacing(project, "web-1")),
            ("scaling_group_heal", {"group": "web"}),
        ):
            assert_says(failure(project, module, env=released, **options)["msg"], "format 2", "upgrade")
    assert log.writes == []

    project.module("scaling_group", name="web", **end)
    assert record_of(project)["flotilla_format"] == "1"
    assert_idle(project, "scaling_group", env=released, name="web")


@pytest.mark.more
def test_a_record_with_an_unknown_field_is_read_but_never_rewritten(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1))
    servers, record = ids(project), record_of(project)
    stored = json.loads(record["flotilla_data_0"])
    properties = {key: it for key, it in record.items() if key.startswith("flotilla_") or key in ("name", "os_hidden")}

    for document in (
        {**stored, "from_the_future": 1},
        {**stored, "slots": [{**stored["slots"][0], "from_the_future": 1}]},
        {**stored, "spec": {**stored["spec"], "from_the_future": 1}},
    ):
        text = json.dumps(document)
        project.client().delete("glance", f"/images/{record_of(project)['id']}")
        data = {"flotilla_data_0": text, "flotilla_sha256": hashlib.sha256(text.encode()).hexdigest()}
        project.client().call("POST", "glance", "/images", properties | data)

        [group] = project.module("scaling_group_info", name="web")["scaling_groups"]
        assert {member["name"]: member["id"] for member in group["members"]} == servers
        assert_refused(project, "scaling_group", "from_the_future", code="bad_record", name="web", desired_capacity=0)
