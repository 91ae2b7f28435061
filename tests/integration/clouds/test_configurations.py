# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups on clouds that are not set up as the sandbox usually is. The numbers are those of the field reports."""

import json
import re
from collections import Counter
from contextlib import contextmanager

import pytest

from tests.harness import wait_until
from tests.integration.clouds.scenes import assert_empty, execute, web
from tests.integration.harm.scenes import add_volume, assert_refused, assert_says, assert_serving, attach, with_data
from tests.integration.moves.scenes import boot_group, hosts
from tests.integration.scaling.support import BY_STATUS, HTTP, NEXT, PUBLIC, SPEC, addresses, ids
from tests.sandbox import seed
from tests.sandbox.layout import REPOSITORY
from tests.sandbox.settings import REGION

pytestmark = pytest.mark.separate


@contextmanager
def limited(project, service_type, name, amount):
    """A limit of the project's own in Keystone."""
    [service] = project.api.find("keystone", "/services", type=service_type)
    limit = {"project_id": project.id, "service_id": service["id"], "region_id": REGION}
    body = {"limits": [{**limit, "resource_name": name, "resource_limit": amount}]}
    [made] = project.api.call("POST", "keystone", "/limits", body)["limits"]
    try:
        yield
    finally:
        project.api.delete("keystone", f"/limits/{made['id']}")


@pytest.mark.exclusive
@pytest.mark.profile("schedulers")
def test_a_boot_that_loses_a_race_waits_for_its_peers(project):
    """78."""
    project.faults(boot_seconds=12)
    project.run("scaling_group", **web(6, placement={"policy": "anti-affinity"}))
    assert set(Counter(hosts(project).values()).values()) == {1}
    assert [it["status"] for it in project.servers()] == ["ACTIVE"] * 6


@pytest.mark.profile("unified-limits")
def test_a_limit_that_is_not_registered_is_none(project):
    """79."""
    assert project.client().call("GET", "nova", "/limits")["limits"]["absolute"]["maxTotalCores"] == 0
    project.run("scaling_group", **web(1, placement={"policy": "anti-affinity"}))
    assert list(ids(project)) == ["web-1"]
    for amount in (0, 1):
        with limited(project, "compute", "servers", amount):
            assert_refused(project, "scaling_group", f"instances (limit {amount}", code="quota", **web(2))


@pytest.mark.profile("unified-limits")
def test_nothing_is_shelved_for_an_admin_whose_own_limit_would_refuse_the_unshelve(project, new_project):
    """176."""
    operator, [server] = new_project(router=False), boot_group(project, "db", "affinity", ["compute1"])
    task = {"role": "admin", "server": server["id"], "host": "compute3", "allow_downtime": True}
    operator.boot("own", network=False)
    with limited(operator, "compute", "servers", 0):
        result = operator.fail("server_migrate", **task)
    assert (result["code"], result["changed"], hosts(project)) == ("quota", False, {"db-1": "compute1"})
    operator.run("server_migrate", **task)
    assert hosts(project) == {"db-1": "compute3"}


@pytest.mark.profile("no-date")
def test_a_controller_whose_clock_is_fast_respects_a_lease(project):
    """80."""
    assert "Date" not in project.conn.image.get("/images").headers
    (project.folder / "sitecustomize.py").write_text("import time\nreal = time.time\ntime.time = lambda: real() + 90\n")
    fast = {"PYTHONPATH": f"{project.folder}:{REPOSITORY / '.dev'}"}
    project.faults(boot_seconds=600)
    holder = project.spawn("scaling_group", **web(1))
    wait_until(project.servers, what="the first boot")

    with project.recording() as log:
        result = project.fail("scaling_group", **web(2), timeout=3, env=fast)

    assert_says(result["msg"], "another run")
    assert [it for it in log.writes if it.service != "glance"] == []
    project.faults()
    assert not holder.result()["failed"]
    assert project.run("cloud_check", probe=True, env=fast)["probe"] == "passed"


def documented_rules():
    text = (REPOSITORY / "docs/cloud.md").read_text()
    return [
        {"service": service, "method": method, "path": path}
        for service, methods, paths in re.findall(r"^\| `([\w-]+)` \| (GET[A-Z, ]*) \| (.+) \|$", text, re.MULTILINE)
        for method in methods.split(", ")
        for path in re.findall("`(.+?)`", paths)
    ]


def credential(project, name, rules):
    auth = project.auth()
    [user] = project.api.find("keystone", "/users", name=auth["username"])
    body = {"application_credential": {"name": name, "access_rules": rules}}
    made = project.client().call("POST", "keystone", f"/users/{user['id']}/application_credentials", body)
    login = {f"application_credential_{key}": made["application_credential"][key] for key in ("id", "secret")}
    cloud = {"auth_type": "v3applicationcredential", "auth": {"auth_url": auth["auth_url"], **login}}
    clouds = project.folder / f"{name}.json"
    clouds.write_text(json.dumps({"clouds": {"sandbox": cloud}}))
    return {"env": {"OS_CLIENT_CONFIG_FILE": str(clouds)}}


@pytest.mark.profile("access-rules")
def test_the_documented_access_rules_are_enough_and_a_missing_one_is_named(project):
    """82."""
    rules = documented_rules()
    lacking = credential(project, "lacking", [it for it in rules if "server-groups" not in it["path"]])
    missing = "{service: compute, method: GET, path: /v2.1/os-server-groups}"
    assert_refused(project, "scaling_group", missing, code="forbidden", **web(1, health_check=BY_STATUS), **lacking)
    assert missing in project.run("cloud_check", **lacking)["features"]["inventory"]["remedy"]

    whole = credential(project, "whole", rules)
    as_released = credential(project, "older", [it for it in rules if "extensions" not in it["path"]])
    assert project.run("scaling_group", **web(1, floating_ip=PUBLIC), check=True, **as_released)["changed"]
    options = {"floating_ip": PUBLIC, "placement": {"policy": "anti-affinity"}, "availability_zones": ["az1"]}
    options |= {"security_group_rules": [{"protocol": "icmp"}], "rolling_update": {"max_unavailable": 1}}
    options |= {"health_check": BY_STATUS}
    project.run("scaling_group", **web(1, with_data(), **options), **whole)
    own = addresses(project)
    assert project.run("scaling_group", **web(1, with_data(NEXT)), **whole)["replaced"] == ["web-1"]
    assert_serving(project, own)
    project.run("scaling_group", name="web", state="absent", purge=True, **whole)
    assert_empty(project)


@pytest.fixture
def routed_subnet(sandbox, project):
    """Of the network `routed`, whose one segment reaches every host."""
    network = project.api.create("neutron", "/networks", name="routed", project_id=project.id)["id"]
    [segment] = project.api.find("neutron", "/segments", network_id=network)
    subnet = {
        "project_id": project.id,
        "ip_version": 4,
        "cidr": project.cidr.replace("127.64.", "127.65."),
        "enable_dhcp": False,
    }
    for host in sandbox.hosts:  # as its agent would report
        execute(
            sandbox, "neutron", "INSERT INTO segmenthostmappings (segment_id, host) VALUES (?, ?)", segment["id"], host
        )
    return project.api.create("neutron", "/subnets", network_id=network, segment_id=segment["id"], **subnet)["id"]


@pytest.mark.profile("routed")
def test_a_floating_ip_on_a_routed_network(project, routed_subnet):
    """The port needs its address before the boot."""
    seed.add_router(project.api, project.id, routed_subnet)

    project.run("scaling_group", **web(2, {**SPEC, "network": "routed"}, floating_ip=PUBLIC))

    assert sorted(addresses(project)) == ["web-1", "web-2"]
    assert_serving(project, addresses(project))

    first = project.api.call("GET", "neutron", f"/subnets/{routed_subnet}")["subnet"]
    same = {key: first[key] for key in ("project_id", "network_id", "segment_id", "ip_version", "enable_dhcp")}
    second = project.api.create("neutron", "/subnets", cidr=first["cidr"].replace("127.65.", "127.66."), **same)["id"]
    seed.add_router(project.api, project.id, second)
    assert_refused(project, "scaling_group", "routed", "`subnet`", name="web", desired_capacity=3)
    named = {"image": "cirros", "flavor": "m1.tiny", "nics": [{"net-name": "routed", "subnet": second}]}
    project.run("scaling_group", **web(3, named))
    assert sorted(addresses(project)) == ["web-1", "web-2", "web-3"]


@pytest.mark.profile("routed")
def test_a_port_that_gets_its_address_at_the_boot(project, routed_subnet):
    """83."""
    spec = {**SPEC, "network": "routed"}

    result = project.run("scaling_group", **web(2, spec, health_check=HTTP), timeout=60)

    assert {it["ip_allocation"] for it in project.ports()} == {"deferred"}
    members = result["scaling_group"]["members"]
    assert {it["name"]: project.guest(it["fixed_ip"])["id"] for it in members} == ids(project)
    own = {**spec, "substitute": True, "userdata": "listen %fixed_ip%"}
    assert_refused(project, "scaling_group", "%fixed_ip%", "routed", code="invalid_input", **web(3, own))


@pytest.mark.profile("unified-limits")
def test_the_way_out_of_a_full_image_quota(project):
    """84."""
    for size in range(1, 5):
        project.run("launch_config", name="web", **SPEC, metadata={"n": str(size)})
    project.run("scaling_group", name="web", launch_config="web", desired_capacity=1)

    with limited(project, "image", "image_count_total", len(project.records())):
        assert "`images`" in project.run("cloud_check")["features"]["scaling"]["reason"]
        result = project.fail("scaling_group", name="web", state="absent")
        assert (result["code"], list(ids(project))) == ("quota", ["web-1"])
        assert_says(result["msg"], "room for 3 more", "a version that no group uses")
        for image in [it for it in project.records() if it["flotilla_kind"] == "launch_config"][:3]:
            project.client().delete("glance", f"/images/{image['id']}")
        assert project.run("cloud_check", probe=True)["probe"] == "passed"
        project.run("scaling_group", name="web", state="absent")
        project.run("launch_config", name="web", state="absent")
    assert_empty(project)


@pytest.mark.profile("unique-names")
def test_a_surge_where_names_must_be_unique(project):
    """85. Nova accepts the boot, and then never starts it."""
    project.run("scaling_group", **web(1, floating_ip=PUBLIC, health_check=BY_STATUS))
    own, before = addresses(project), project.resources()

    result = project.fail(
        "scaling_group", **web(1, NEXT, rolling_update={"max_surge": 1, "rollback": False}), timeout=60
    )

    assert_says(result["msg"], "unique", "max_surge: 0")
    assert {**project.resources(), "records": None} == {**before, "records": None}
    in_place = {"max_surge": 0, "max_unavailable": 1}
    assert project.run("scaling_group", **web(1, NEXT, rolling_update=in_place))["replaced"] == ["web-1"]
    assert_serving(project, own)


@pytest.mark.profile("unique-names", "soft-delete", "late-offload")
def test_an_adopted_server_stays_while_its_successor_s_name_is_taken(project):
    old, _first = project.boot("web-0"), project.boot("web-1")
    project.run("scaling_group_adopt", group="web", servers=["web-0"], protected=False)
    [member] = project.run("scaling_group", name="web")["scaling_group"]["members"]
    assert (member["name"], member["id"]) == ("web-2", old["id"])

    # Without a host it is deleted for good at once, and its name is free.
    shelved = project.boot("web-2", network=False)["id"]
    project.act(shelved, "shelve")
    project.act(shelved, "shelveOffload")
    project.client().delete("nova", f"/servers/{shelved}")
    roll = {"name": "web", "launch_spec": NEXT, "rolling_update": {"max_unavailable": 1}, "health_check": BY_STATUS}
    assert project.run("scaling_group", **roll, check=True)["replaced"] == ["web-2"]

    rival = project.boot("web-2")["id"]
    project.client().call("PUT", "nova", f"/servers/{rival}", {"server": {"name": "renamed"}})
    assert_refused(project, "scaling_group", "web-0 was not deleted", rival, "hostname", **roll)

    # With soft delete it keeps its name, although no plain listing shows it.
    project.client().delete("nova", f"/servers/{rival}")
    wait_until(lambda: soft_deleted(project), what="the soft delete")
    assert_refused(project, "scaling_group", "web-0 was not deleted", rival, "--force", **roll)

    project.client().call("POST", "nova", f"/servers/{rival}/action", {"forceDelete": None})
    wait_until(lambda: not soft_deleted(project), what="the deletion")
    assert project.run("scaling_group", **roll)["replaced"] == ["web-2"]


@pytest.mark.profile("unique-names")
def test_a_new_member_whose_name_is_taken(project):
    rival = project.boot("web-1")["id"]

    result = project.fail("scaling_group", **web(1), timeout=60)

    assert_says(result["msg"], "unique", rival)
    assert [it["id"] for it in project.servers()] == [rival]


def soft_deleted(project):
    deleted = project.api.find("nova", "/servers/detail", all_tenants=1, project_id=project.id, deleted=True)
    return [it for it in deleted if it["status"] == "SOFT_DELETED"]


@pytest.mark.profile("soft-delete")
def test_a_group_s_life_with_soft_delete(project):
    project.run(
        "scaling_group",
        **web(4, with_data(), floating_ip=PUBLIC, rolling_update={"max_unavailable": 1}, health_check=BY_STATUS),
    )
    own = {"web-1": addresses(project)["web-1"]}
    assert len(project.run("scaling_group", name="web", desired_capacity=1)["removed"]) == 3
    project.run("scaling_group", **web(1, with_data(NEXT)))
    assert_serving(project, own)
    assert soft_deleted(project) == []

    project.client().delete("nova", f"/servers/{ids(project)['web-1']}")
    wait_until(lambda: soft_deleted(project), what="the soft delete")
    assert_says(str(project.run("scaling_group", name="web")["warnings"]), "openstack server restore")
    assert len(soft_deleted(project)) == 1
    project.run("scaling_group_member", group="web", members=["web-1"])
    assert_serving(project, own)
    assert [it["attachments"][0]["server_id"] for it in project.volumes() if it["attachments"]] == [
        ids(project)["web-1"]
    ]

    project.run("scaling_group", name="web", state="absent", purge=True)
    assert soft_deleted(project) == []
    assert_empty(project)


@pytest.mark.profile("soft-delete")
def test_a_member_that_is_deleted_by_hand_keeps_its_volumes_and_its_protection(project):
    project.run("scaling_group", **web(1))
    project.run("scaling_group_member", group="web", members=["web-1"], protected=True)
    server, volume = ids(project)["web-1"], add_volume(project, "by hand")
    attach(project, server, volume, delete_on_termination=True)
    project.client().delete("nova", f"/servers/{server}")
    wait_until(lambda: soft_deleted(project), what="the soft delete")

    assert_says(str(project.run("scaling_group_heal", group="web")["warnings"]), f"restore {server}")
    named = project.fail("scaling_group_member", group="web", members=["web-1"])
    assert_says(named["msg"], "protected", f"restore {server}")
    assert [it["id"] for it in soft_deleted(project)] == [server]

    lifted = project.run("scaling_group_member", group="web", members=["web-1"], protected=False)
    healed = project.run("scaling_group_heal", group="web")

    assert_says(str([*lifted.get("warnings", ()), *healed.get("warnings", ())]), "for good")
    assert (soft_deleted(project), list(ids(project))) == ([], ["web-1"])
    assert [(it["id"], it["status"]) for it in project.volumes()] == [(volume, "available")]
