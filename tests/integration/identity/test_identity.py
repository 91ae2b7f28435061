# SPDX-License-Identifier: GPL-3.0-or-later
"""`substitute`, `fixed_ips` and the options of a NIC."""

import gzip

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    add_network,
    add_subnet,
    assert_refused,
    assert_serving,
    in_record,
    kill_after,
    members,
    update,
)
from tests.integration.identity.scenes import cidr_of, fixed, free_addresses, pairs, ports_of, userdata
from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    SPEC,
    addresses,
    assert_idle,
    counts,
    ids,
    images,
    plain,
    run_as_forecast,
    web,
)

MAC = "fa:16:3e:00:00:01"
OTHER_TEXT = "date +%Y%m%d 100% %%s %Name% %other% ${name} {{ name }} é\r\n"


def with_nic(spec=SPEC, **nic):
    return {"image": spec["image"], "flavor": spec["flavor"], "nics": [{"net-name": "private", **nic}]}


def test_a_surge_gets_the_slots_own_address_and_keeps_pairs_added_by_hand(project):
    own = {"substitute": True, "metadata": {"node": "%slot%@%fixed_ip%"}}
    own["userdata"] = f"%name% %slot% %group% %zone% %fixed_ip% %floating_ip%\n{OTHER_TEXT}"
    first = with_nic(allowed_address_pairs=[{"ip_address": "127.9.0.1"}])
    project.run("launch_config", name="web", **first, **own)
    group = {"name": "web", "launch_config": "web", "floating_ip": {}, "availability_zones": ["az2"]}
    project.run("scaling_group", **group, desired_capacity=1, health_check=BY_STATUS)
    address, old, [port] = addresses(project)["web-1"], ids(project), ports_of(project, "web-1")

    def assert_own_text():
        server, [inside] = project.server("web-1"), fixed(project)["web-1"]
        assert userdata(server) == f"web-1 1 web az2 {inside} {address}\n{OTHER_TEXT}"
        assert server["metadata"]["node"] == f"1@{inside}"

    assert_own_text()
    by_hand = [{"ip_address": "127.9.0.2"}, {"ip_address": "127.9.1.0/24", "mac_address": MAC}]
    update(project, "port", port["id"], allowed_address_pairs=port["allowed_address_pairs"] + by_hand)
    project.run("launch_config", name="web", **with_nic(NEXT, allowed_address_pairs=["127.9.0.3"]), **own)
    run_as_forecast(project, "scaling_group", **group, rolling_update={"max_surge": 1})

    assert ids(project) != old
    assert_own_text()
    assert pairs(ports_of(project, "web-1")[0]) == {"127.9.0.2", ("127.9.1.0/24", MAC), "127.9.0.3"}
    assert members(assert_idle(project, "scaling_group", **group), "drift") == {"web-1": []}


@pytest.mark.soak
def test_a_living_group_moves_to_fixed_addresses_and_keeps_its_floating_ips(project):
    subnet = add_subnet(project, add_network(project, "back"), routed=True)
    listed = free_addresses(cidr_of(project, subnet), 200)
    spec = {**SPEC, "network": "back"}
    project.run("scaling_group", **web(1, launch_spec=spec, health_check=BY_STATUS))
    own, before = addresses(project), fixed(project)
    listed = [it for it in listed if it not in before["web-1"]][:2]

    noted = project.run("scaling_group", name="web", fixed_ips={"back": listed})
    assert (members(noted, "outdated"), fixed(project)) == ({"web-1": True}, before)
    assert noted["scaling_group"]["fixed_ips"] == {"back": listed}
    assert "fixed_ips" in in_record(project)

    result = run_as_forecast(project, "scaling_group", name="web", desired_capacity=2, rolling_update=IN_PLACE)
    assert fixed(project) == {"web-1": listed[:1], "web-2": listed[1:]}
    assert "replace web-1: `fixed_ips` gives it another address" in result["summary"]
    assert_serving(project, {**addresses(project), **own})
    assert counts(project)["ports"] == 2
    assert_idle(project, "scaling_group", name="web", fixed_ips={"back": ", ".join(listed)})

    assert_refused(project, "scaling_adjustment", "web-3", "fixed_ips", group="web", adjustment=1)
    swapped = {"back": listed[::-1]}
    assert_refused(project, "scaling_group", listed[1], "web-2", name="web", fixed_ips=swapped)
    surge = {"name": "web", "rolling_update": {"max_surge": 1}}
    assert_refused(project, "scaling_group", "max_surge", "fixed_ips", code="invalid_input", **surge)

    project.run("scaling_group", name="web", fixed_ips={})
    assert (fixed(project)["web-1"], "fixed_ips" in in_record(project)) == (listed[:1], False)


@pytest.mark.soak
def test_the_options_of_a_nic_reach_its_port_and_leave_it_again(project):
    second = add_subnet(project, project.network_id)
    nic = {"subnet": second, "port_security": "no", "vnic_type": "smart-nic"}
    run_as_forecast(
        project,
        "scaling_group",
        **plain(1, launch_spec=with_nic(**nic), rolling_update=IN_PLACE, health_check=BY_STATUS),
    )

    def seen():
        [port] = project.ports()
        assert port["device_id"] == project.server("web-1")["id"]
        subnets = [it["subnet_id"] for it in port["fixed_ips"]]
        return (
            subnets,
            port["port_security_enabled"],
            len(port["security_groups"]),
            port["binding:vnic_type"],
            pairs(port),
        )

    assert seen() == ([second], False, 0, "smart-nic", set())
    before = fixed(project)
    secured = with_nic(subnet=second, allowed_address_pairs=["127.9.0.1"])
    run_as_forecast(project, "scaling_group", name="web", launch_spec=secured)
    assert (seen(), fixed(project)) == (([second], True, 1, "normal", {"127.9.0.1"}), before)

    run_as_forecast(project, "scaling_group", name="web", launch_spec=with_nic(subnet=project.subnet_id))
    assert seen() == ([project.subnet_id], True, 1, "normal", set())
    assert_idle(
        project, "scaling_group", name="web", launch_spec=with_nic(subnet=project.subnet_id, port_security=True)
    )


@pytest.mark.soak
def test_what_cannot_work_is_refused_before_any_write(project):
    other = add_subnet(project, project.network_id)
    inside, gateway = free_addresses(project.cidr), project.cidr.rsplit(".", 1)[0] + ".1"
    filled = {**SPEC, "substitute": True}
    cases = [
        ({"launch_spec": {**filled, "userdata": "H4sIAAAAAAAAA0tMSgYAwkEkNQMAAAA="}}, "gzip"),
        ({"launch_spec": {**filled, "userdata": "address: %floating_ip%"}}, "has no `floating_ip`"),
        ({"launch_spec": {**filled, "metadata": {"rack": "%zone%"}}}, "availability_zones"),
        ({"launch_spec": {**filled, "metadata": {"all": "%fixed_ip%" * 25}}}, "longer than Nova allows"),
        ({"launch_spec": with_nic(subnet="nowhere")}, "has no subnet 'nowhere'"),
        ({"launch_spec": with_nic(port_security=False, allowed_address_pairs=["127.9.0.1"])}, "no port security"),
        ({"launch_spec": with_nic(subnet=other), "fixed_ips": {"private": inside}}, "not in the `subnet`"),
        ({"fixed_ips": {"private": ["127.9.0.1"]}}, "in no subnet"),
        ({"fixed_ips": {"private": [gateway]}}, "gateway"),
        ({"fixed_ips": {"private": inside * 2}}, "twice"),
        ({"fixed_ips": {"private": [f"{inside[0]}/24"]}}, "not an IP address"),
        ({"fixed_ips": {"private": []}}, "needs a list"),
        ({"fixed_ips": {"public": ["127.24.0.9"]}}, "public"),
    ]
    for options, words in cases:
        assert_refused(project, "scaling_group", words, code="invalid_input", **plain(1, **options))
    assert_refused(project, "scaling_group", "no router", **web(1, launch_spec=with_nic(subnet=other)))

    project.run("scaling_group", **plain(1, launch_spec=with_nic(subnet=project.subnet_id)))
    [port] = project.ports()
    update(project, "port", port["id"], fixed_ips=[*port["fixed_ips"], {"subnet_id": project.subnet_id}])
    surge = {"name": "web", "launch_spec": NEXT, "rolling_update": {"max_surge": 1}}
    assert_refused(project, "scaling_group", "several fixed addresses", "max_surge: 0", **surge)


@pytest.mark.soak
def test_substitute_is_refused_for_a_file_that_is_compressed(project):
    path = project.folder / "userdata.gz"
    path.write_bytes(gzip.compress(b"name: %name%"))
    text = f"{{{{ lookup('file', '{path}') }}}}"

    result = project.fail("flotilla.openstack.launch_config", name="web", **SPEC, userdata=text, substitute=True)

    assert ("gzip" in result["msg"], project.records()) == (True, []), result["msg"]


@pytest.mark.soak
def test_a_member_is_put_back_on_its_old_port(project):
    """Promise 9."""
    project.run(
        "scaling_group", **web(1, launch_spec=with_nic(allowed_address_pairs=["127.9.0.1"]), health_check=BY_STATUS)
    )
    own, before = addresses(project), fixed(project)
    listed = [it for it in free_addresses(project.cidr) if it not in before["web-1"]]
    project.faults(fail_boot_image="cirros-next")

    result = project.fail(
        "scaling_group", name="web", launch_spec=NEXT, fixed_ips={"private": listed}, rollout=IN_PLACE
    )

    assert "was put back" in result["msg"]
    assert (fixed(project), images(project), pairs(*project.ports())) == (before, {"web-1": "cirros"}, {"127.9.0.1"})
    assert_serving(project, own)


@pytest.mark.soak
def test_a_fixed_address_stays_when_the_nics_change_places(project):
    add_subnet(project, add_network(project, "back"))
    nics, listed = [{"net-name": "private"}, {"net-name": "back"}], free_addresses(project.cidr)
    project.run(
        "scaling_group",
        **plain(1, launch_spec={**with_nic(), "nics": nics}, fixed_ips={"private": listed}, health_check=BY_STATUS),
    )

    run_as_forecast(
        project, "scaling_group", name="web", launch_spec={**with_nic(), "nics": nics[::-1]}, rollout=IN_PLACE
    )

    assert listed[0] in fixed(project)["web-1"]
    assert counts(project)["ports"] == 2
    assert members(assert_idle(project, "scaling_group", name="web"), "drift") == {"web-1": []}


PORT_WRITES = {
    "create with an address": {"match": "^POST .*/ports"},
    "address pairs": {"match": "^PUT .*/ports", "body_match": "allowed_address_pairs"},
    "vnic type": {"match": "^PUT .*/ports", "body_match": "vnic_type"},
}


@pytest.mark.soak
@pytest.mark.parametrize("fault", ["kill", "lost reply"])
@pytest.mark.parametrize("rule", PORT_WRITES.values(), ids=PORT_WRITES)
def test_a_fault_at_each_write_to_a_port(project, rule, fault):
    """Promise 5."""
    add_subnet(project, add_network(project, "back"))
    nics = [{"net-name": "private"}, {"net-name": "back"}]
    project.run("scaling_group", **web(1, launch_spec={**with_nic(), "nics": nics}, health_check=BY_STATUS))
    own, listed = addresses(project), [it for it in free_addresses(project.cidr) if it not in fixed(project)["web-1"]]
    nics[1] |= {"allowed_address_pairs": ["127.9.0.1"], "vnic_type": "smart-nic"}
    roll = {
        "name": "web",
        "launch_spec": {**with_nic(), "nics": nics},
        "fixed_ips": {"private": listed},
        "rollout": IN_PLACE,
    }

    if fault == "kill":
        kill_after(project, rule, "scaling_group", **roll)
    else:
        project.faults(http=[{**rule, "status": 504, "after": True}])
    with project.recording() as log:
        result = project.run("scaling_group", **roll)

    assert len(log.faulted) == (fault != "kill")
    front, back = project.ports()
    assert (front["fixed_ips"][0]["ip_address"], pairs(back), back["binding:vnic_type"]) == (
        listed[0],
        {"127.9.0.1"},
        "smart-nic",
    )
    assert not result.get("warnings")
    assert_serving(project, own)
    assert_idle(project, "scaling_group", **roll)


@pytest.mark.soak
def test_a_live_update_fills_in_metadata_and_keeps_pairs_added_by_hand(project):
    def recipe(node, vip):
        return {**with_nic(allowed_address_pairs=[vip]), "substitute": True, "metadata": {"node": node}}

    project.run(
        "scaling_group",
        **plain(
            1, launch_spec=recipe("%slot%", "127.9.0.1"), rolling_update={"max_unavailable": 1}, health_check=BY_STATUS
        ),
    )
    servers, [port] = ids(project), project.ports()
    update(project, "port", port["id"], allowed_address_pairs=[{"ip_address": f"127.9.0.{n}"} for n in (1, 2)])

    run_as_forecast(project, "scaling_group", name="web", launch_spec=recipe("%name%", "127.9.0.3"))
    assert (ids(project), project.server("web-1")["metadata"]["node"]) == (servers, "web-1")
    assert pairs(*project.ports()) == {"127.9.0.2", "127.9.0.3"}

    listed = [it for it in free_addresses(project.cidr) if it not in fixed(project)["web-1"]]
    run_as_forecast(project, "scaling_group", name="web", fixed_ips={"private": listed})
    assert (fixed(project)["web-1"], pairs(*project.ports())) == (listed[:1], {"127.9.0.2", "127.9.0.3"})
