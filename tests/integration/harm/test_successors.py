# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 9: a running member goes only if nothing known speaks against its successor."""

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    SICK,
    add_image,
    add_key,
    add_network,
    add_subnet,
    assert_refused,
    assert_serving,
    attach,
    detach,
    replacing,
    route,
    update,
    with_data,
)
from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    RULES,
    SPEC,
    addresses,
    assert_idle,
    counts,
    delete_server,
    ids,
    images,
    plain,
    web,
    without_records,
)


def test_a_recipe_that_cannot_work_costs_no_member(project, add_flavor):
    """Field reports 23, 24 and 25, with a network that has no subnet or no router, and a quota."""
    project.module("scaling_group", **web(1, rolling_update=IN_PLACE, health_check=BY_STATUS))
    own = addresses(project)
    diskless = add_flavor(project, "diskless", disk=0)["name"]
    six = {"network_id": add_network(project, "only-six"), "ip_version": 6, "cidr": "fd00::/64", "enable_dhcp": False}
    project.client().create("neutron", "/subnets", **six)
    halves = add_network(project, "halves")

    def assert_no_roll(change, *words, **options):
        assert_refused(project, "scaling_group", *words, name="web", launch_spec={**SPEC, **change}, **options)

    assert_no_roll({"flavor": diskless}, diskless, "boot_from_volume")
    assert_no_roll({"network": "public"}, "public")
    assert_no_roll({"network": "only-six"}, "only-six")
    assert_no_roll({"network": "halves"}, "halves", "subnet", code="invalid_input")
    subnets = {add_subnet(project, halves, number) for number in (0, 1)}
    assert_no_roll({"network": "halves"}, "halves", "router")
    project.quota(cores=1)
    assert_no_roll({"flavor": "m1.small"}, "cores", code="quota")
    assert_serving(project, own)

    probe = project.client().create("neutron", "/ports", network_id=halves)
    project.client().delete("neutron", f"/ports/{probe['id']}")
    [passed_over] = subnets - {probe["fixed_ips"][0]["subnet_id"]}
    route(project, passed_over)
    project.module("scaling_group", name="web", launch_spec={**SPEC, "network": "halves"})

    assert [[ip["subnet_id"] for ip in port["fixed_ips"]] for port in project.ports()] == [[passed_over]]
    assert_serving(project, own)


def test_all_that_a_recipe_names_is_looked_at_again(new_project, add_flavor):
    """Field report 26, and the same for a key pair, an image and a flavor, whatever would take the member down."""
    project = new_project(router=False)
    image, flavor = add_image(project, "golden"), add_flavor(project, "own")
    theirs = project.server_group("theirs", "anti-affinity")["id"]
    add_key(project, "deploy")
    spec = {**SPEC, "image": "golden", "flavor": flavor["name"], "key_name": "deploy"}
    project.module(
        "scaling_group",
        **plain(
            1, launch_spec=spec, placement={"server_group": "theirs"}, health_check=BY_STATUS, rolling_update=IN_PLACE
        ),
    )
    servers, replace = ids(project), replacing(project, "web-1")

    project.client().delete("nova", "/os-keypairs/deploy")
    assert_refused(project, "scaling_group_member", "deploy", **replace)
    add_key(project, "deploy")

    project.api.call("POST", "glance", f"/images/{image}/actions/deactivate")
    assert_refused(project, "scaling_group_member", "golden", **replace)
    project.api.call("POST", "glance", f"/images/{image}/actions/reactivate")

    access = f"/flavors/{flavor['id']}/action"
    project.api.call("POST", "nova", access, {"removeTenantAccess": {"tenant": project.id}})
    assert_refused(project, "scaling_group_member", flavor["name"], **replace)
    project.api.call("POST", "nova", access, {"addTenantAccess": {"tenant": project.id}})

    project.client().delete("nova", f"/os-server-groups/{theirs}")
    assert_refused(project, "scaling_group", "server group", theirs, name="web", launch_spec=NEXT, rollout=IN_PLACE)
    project.act(servers["web-1"], "os-resetState", SICK)
    assert_refused(project, "scaling_group_heal", "server group", theirs, group="web")
    assert ids(project) == servers


@pytest.mark.more
def test_each_id_of_a_new_version_may_be_deleted_before_the_rollout(new_project, add_flavor, add_volume_type):
    """Each version is sound when it is published."""
    project = new_project(router=False)
    project.module("launch_config", name="app", **SPEC)
    project.module(
        "scaling_group",
        name="web",
        launch_config="app",
        desired_capacity=1,
        rolling_update=IN_PLACE,
        health_check=BY_STATUS,
    )
    before = without_records(project)
    image, flavor, kind = add_image(project, "golden"), add_flavor(project, "own"), add_volume_type(project)
    extra = project.client().create("neutron", "/security-groups", name="extra")["id"]
    network = add_network(project, "back")
    add_key(project, "deploy")

    def assert_no_roll(change, service, path, *words):
        project.module("launch_config", name="app", **{**SPEC, **change})
        (project.client() if "keypairs" in path else project.api).delete(service, path)
        assert_refused(project, "scaling_group", *words, name="web", launch_config="app")

    assert_no_roll({"image": "golden"}, "glance", f"/images/{image}", "image", "golden")
    assert_no_roll({"flavor": flavor["name"]}, "nova", f"/flavors/{flavor['id']}", "flavor", flavor["name"])
    assert_no_roll({"key_name": "deploy"}, "nova", "/os-keypairs/deploy", "key pair", "deploy")
    assert_no_roll({"security_groups": ["extra"]}, "neutron", f"/security-groups/{extra}", "security group", extra)
    assert_no_roll({"network": "back"}, "neutron", f"/subnets/{add_subnet(project, network)}", "subnet", "back")
    add_subnet(project, network)
    assert_no_roll({"network": "back"}, "neutron", f"/networks/{network}", "network", network)
    assert_no_roll(with_data(volume_type=kind["name"]), "cinder", f"/types/{kind['id']}", kind["id"], "data")
    assert without_records(project) == before


@pytest.mark.more
def test_a_member_stays_while_its_data_volume_cannot_pass_on(new_project):
    """Field report 27, and a volume in error."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, launch_spec=with_data(), rolling_update=IN_PLACE))
    member, [volume], other = ids(project)["web-1"], project.volumes(), project.boot("rescue", network=False)["id"]
    roll = {"name": "web", "launch_spec": with_data(NEXT)}
    detach(project, member, volume["id"])
    attach(project, other, volume["id"])

    assert_refused(project, "scaling_group", "web-1-data", other, **roll)
    assert_refused(project, "scaling_group_member", "web-1-data", other, **replacing(project, "web-1"))

    detach(project, other, volume["id"])
    project.api.call("POST", "cinder", f"/volumes/{volume['id']}/action", {"os-reset_status": {"status": "error"}})
    assert_refused(project, "scaling_group", "web-1-data", "error", **roll)
    assert project.server(member)["status"] == "ACTIVE"


@pytest.mark.more
@pytest.mark.exclusive
def test_a_member_stays_while_its_zone_has_no_enabled_host(sandbox, new_project):
    """Field report 28."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, availability_zones=["az2"], rolling_update=IN_PLACE))
    servers = ids(project)
    sandbox.disable(*(host for host, zone in sandbox.zones.items() if zone == "az2"))

    assert_refused(project, "scaling_group", "az2", code="no_host", name="web", launch_spec=NEXT)
    assert_refused(project, "scaling_group_member", "az2", code="no_host", **replacing(project, "web-1"))
    assert ids(project) == servers


@pytest.mark.more
def test_port_security_that_was_turned_off_on_a_port(new_project, wait_until):
    """Field report 29: the member stays, and a slot that is empty anyway is filled."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, security_group_rules=RULES, rolling_update=IN_PLACE))
    [port] = project.ports()
    update(project, "port", port["id"], port_security_enabled=False, security_groups=[])

    assert_refused(project, "scaling_group", "web-1", "port security", name="web", launch_spec=NEXT)
    project.act(port["device_id"], "os-resetState", SICK)
    assert_refused(project, "scaling_group_heal", "web-1", "port security", group="web")

    delete_server(project, wait_until, "web-1")
    project.module("scaling_group", name="web")

    [same] = project.ports()
    assert (same["id"], same["device_id"], same["port_security_enabled"]) == (port["id"], ids(project)["web-1"], True)
    assert sorted(same["security_groups"]) == sorted(port["security_groups"])


@pytest.mark.more
def test_port_security_that_was_turned_on_for_a_network(new_project):
    """Field report 29: a recipe from before would make ports that let nothing in."""
    project = new_project(router=False)
    update(project, "network", project.network_id, port_security_enabled=False)
    project.module("launch_config", name="app", **SPEC)
    project.module("scaling_group", name="web", launch_config="app", desired_capacity=1)
    update(project, "network", project.network_id, port_security_enabled=True)

    assert_refused(project, "scaling_group", "port security", "publish", name="web", desired_capacity=2)

    project.module("launch_config", name="app", **SPEC)
    project.module("scaling_group", name="web", launch_config="app", desired_capacity=2)
    [port] = [it for it in project.ports() if it["device_id"] == ids(project)["web-2"]]
    assert len(port["security_groups"]) == 1


@pytest.mark.more
def test_a_held_surge_takes_over_when_addresses_are_turned_off(project):
    """Field report 30."""
    project.module("scaling_group", **web(1, health_check=BY_STATUS))
    old = ids(project)["web-1"]
    project.module(
        "scaling_group", name="web", launch_spec=NEXT, rolling_update={"max_surge": 1}, lifecycle={"hold_added": True}
    )
    [new] = project.resources()["servers"] - {old}

    going_on = {"name": "web", "launch_spec": NEXT, "floating_ip": {"enabled": False}}
    assert_refused(project, "scaling_group", "web-1", **going_on, code="hooks_required")
    project.module("scaling_group", **going_on, skip_hooks=True)

    assert (ids(project), images(project)) == ({"web-1": new}, {"web-1": "cirros-next"})
    assert counts(project) == {"servers": 1, "ports": 1, "records": 1}
    assert_idle(project, "scaling_group", name="web")
