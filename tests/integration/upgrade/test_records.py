# SPDX-License-Identifier: GPL-3.0-or-later
"""The checkout reads what a release stored, and the release refuses what the checkout stored."""

import hashlib
import json

import pytest

from tests.integration.harm.scenes import (
    add_volume,
    assert_refused,
    assert_says,
    assert_warns,
    copy_server,
    failure,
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
    SHORT_LEASE,
    SPEC,
    addresses,
    allocate_address,
    assert_idle,
    ids,
    images,
    plain,
    web,
    without_records,
)
from tests.integration.traffic.pools import POOL, served
from tests.integration.upgrade.releases import with_releases

BY_POOL = {"type": "load_balancer"}
IN_PLACE = {"max_unavailable": 1}


def assert_within(old, new, path="result"):
    """All that the release reported is still reported. There may be more keys."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), path
        left_out = {"method", "rollback"} if path.endswith(".rolling_update") else set()  # they have new defaults
        for key in old.keys() - {"invocation", "cooldown_remaining", "userdata_sha256", *left_out}:
            assert_within(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), path
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_within(*pair, f"{path}[{index}]")
    else:
        assert old == new, path


@with_releases(first="more", second="main")
def test_what_the_release_stored_opens_whole_and_the_first_run_changes_nothing(project, released):
    recipe = {
        **with_data(volume_type="fast"),
        "name": "app",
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
        project.module(module, env=released, **options)
    assert {it["flotilla_format"] for it in project.records()} == {"1"}, "this is not the released code"

    for module in ("launch_config_info", "scaling_group_info"):
        result = project.module(module)
        assert_within(project.module(module, env=released), result)
    found = [member for group in result["scaling_groups"] for member in group["members"]]
    assert [(it["name"], it["outdated"], it["drift"]) for it in found] == [("db-1", False, []), ("web-1", False, [])]
    for module, options in (it for it in tasks if "heal" not in it[1]):
        assert_idle(project, module, **options)
    assert {it["flotilla_format"] for it in project.records()} == {"1"}
    with project.recording() as log:  # a task that heals notes once that the check can pass
        assert not project.module("scaling_group", **shared)["changed"]
    assert {it.service for it in log.writes} == {"glance"}
    assert_idle(project, "scaling_group", **shared)
    assert not assert_idle(project, "scaling_adjustment", group="web", adjustment=1)["applied"]

    kept, first = project.resources(), ids(project)["web-1"]
    project.module("scaling_group", name="web", desired_capacity=2)
    assert [project.resources()[kind] for kind in ("volumes", "floating_ips")] == [
        kept["volumes"],
        kept["floating_ips"],
    ]
    assert (ids(project)["web-1"], sorted(addresses(project))) == (first, ["web-1", "web-2"])
    assert {volume["status"] for volume in project.volumes()} == {"in-use"}
    assert [record_of(project, name)["flotilla_format"] for name in ("web", "db")] == ["3", "1"]


@pytest.mark.traffic
@with_releases(second="soak")
def test_what_only_format_2_could_hold_opens_whole(project, released):
    balancer, zone = project.balancer(monitor=True), project.zone()
    nic = {"net-name": "private", "allowed_address_pairs": [{"ip_address": "127.9.0.1"}]}
    spec = with_data({"image": "cirros", "flavor": "m1.tiny", "nics": [nic], "userdata": "%name%", "substitute": True})
    service = web(3, launch_spec=spec, load_balancers=[POOL], dns={"zone": zone.name, "ttl": 1}, health_check=BY_POOL)
    tasks = [
        ("scaling_group", {"name": "web", "launch_spec": {**spec, "image": "cirros-next"}, "rollout": {"canary": 1}}),
        ("scaling_group_member", {"group": "web", "members": ["web-3"], "standby": True}),
    ]
    for module, options in (("scaling_group", service), *tasks):
        project.module(module, env=released, **options)
    assert record_of(project)["flotilla_format"] == "2"

    assert_within(project.module("scaling_group_info", env=released), project.module("scaling_group_info"))
    sealed = project.module("scaling_group", **tasks[0][1])
    assert {it["action"] for it in sealed["plan"]} == {"update_group", "mark_server"}
    for module, options in tasks:
        assert_idle(project, module, **options)

    project.module("scaling_group_member", group="web", members=["web-3"], standby=False)
    project.module("scaling_group", name="web", rollout={})
    assert (set(images(project).values()), len(served(balancer))) == ({"cirros-next"}, 3)


@with_releases(second="soak")
def test_what_the_release_retained_stays_although_the_recipe_no_longer_says_so(new_project, released):
    project = new_project(router=False)
    project.module("scaling_group", env=released, **plain(1, launch_spec=with_data(retain=True)))
    project.module("scaling_group", env=released, name="web", desired_capacity=0)
    project.module("scaling_group", env=released, **plain(0, launch_spec=with_data(retain=False)))
    volumes = project.resources()["volumes"]

    for size in (1, 0):
        project.module("scaling_group", name="web", desired_capacity=size)

    assert (len(volumes), project.resources()["volumes"]) == (1, volumes)


@with_releases(first="more")
def test_a_recipe_that_is_now_read_otherwise_makes_no_member_outdated(new_project, released):
    """The release gave Nova a dict of userdata as Python prints it. The same playbook must not start a rollout."""
    project = new_project(router=False)
    options = plain(1, launch_spec={**SPEC, "userdata": {"runcmd": ["true"]}}, rolling_update=IN_PLACE)
    project.module("scaling_group", env=released, **options)
    before = ids(project)

    project.module("scaling_group", **options)  # it seals the userdata

    assert members(assert_idle(project, "scaling_group", **options), "outdated") == {"web-1": False}
    assert ids(project) == before


@with_releases(first="more", second="soak")
def test_copies_are_left_alone_whether_or_not_the_release_recorded_ids(project, released):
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


@with_releases(first="more", second="more")
def test_the_release_refuses_format_3_and_writes_nothing(new_project, released):
    project = new_project(router=False)
    project.module("launch_config", name="app", **SPEC)
    project.module("scaling_group", name="web", launch_config="app", desired_capacity=1)

    with project.recording() as log:
        for module, options in (
            ("scaling_group", plain(2)),
            ("scaling_group", {"name": "web", "state": "absent", "purge": True}),
            ("scaling_group", {"name": "other", "launch_config": "app", "desired_capacity": 1}),
            ("scaling_adjustment", {"group": "web", "adjustment": -1}),
            ("scaling_group_member", replacing(project, "web-1")),
            ("scaling_group_heal", {"group": "web"}),
            ("launch_config", {"name": "app", **NEXT, "keep_versions": 1}),
            ("launch_config", {"name": "app", "state": "absent"}),
        ):
            assert_says(failure(project, module, env=released, **options)["msg"], "format 3", "upgrade")
    assert log.writes == []


@with_releases(first="soak", second="more")
@pytest.mark.parametrize("holder", ["release", pytest.param("checkout", marks=pytest.mark.soak)])
def test_the_lease_keeps_the_release_and_the_checkout_apart(new_project, released, wait_until, holder):
    project = new_project(router=False)
    project.module("scaling_group", env=released, **plain(0))
    holds, waits = (released, {}) if holder == "release" else ({}, released)
    # The holder stalls before its first write of the record, so nothing but the lease can stop the other.
    project.faults(http=[{"match": "POST /v2/images", "body_match": '"flotilla_kind": ?"scaling_group"', "hang": 120}])
    with project.recording() as log:
        run = project.spawn("scaling_group", env={**SHORT_LEASE, **holds}, **plain(1))
        wait_until(lambda: [it for it in project.records() if it["flotilla_kind"].endswith("_lease")])
        # The lease is renewed meanwhile, and the other has to see that its holder is still the same.
        assert_says(failure(project, "scaling_group", env=waits, timeout=3, **plain(2))["msg"], "another run")
    assert {it.service for it in log.writes} == {"glance"}

    project.faults()
    assert (run.result()["added"], list(ids(project))) == (["web-1"], ["web-1"])


@with_releases(second="soak")
def test_a_group_outlives_a_launch_configuration_that_the_release_deletes(new_project, released):
    """The release passes over a group that it cannot read, and finds the configuration unused."""
    project = new_project(router=False)
    project.module("launch_config", env=released, name="app", **SPEC)
    project.module("scaling_group", name="web", launch_config="app", desired_capacity=0)

    assert_warns(project.module("launch_config", env=released, name="app", state="absent"), "web", "cannot be read")

    project.module("scaling_adjustment", group="web", adjustment=1)
    assert images(project) == {"web-1": "cirros"}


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
