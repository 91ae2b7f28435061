# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 2: a copied mark proves nothing, and an edited one loses nothing."""

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    add_volume,
    assert_serving,
    assert_warns,
    copy_server,
    holders,
    public_id,
    replacing,
    update,
    with_data,
)
from tests.integration.scaling.support import (
    PUBLIC,
    RULES,
    addresses,
    assert_idle,
    counts,
    delete_server,
    ids,
    plain,
    web,
    without_records,
)


def test_copies_that_carry_a_members_marks_are_never_touched(project):
    """Field report 31, and the same for a port, an address, a volume and the security group."""
    project.module(
        "scaling_group",
        rolling_update=IN_PLACE,
        **web(1, launch_spec=with_data(retain=False), security_group_rules=RULES),
    )
    [server], [port], [address] = project.servers(), project.ports(), project.floating_ips()
    [volume], [firewall] = project.volumes(), project.security_groups()
    own, create = addresses(project), project.client().create
    copies = {
        "servers": copy_server(project, server, "debug-copy", network=False),
        "ports": create(
            "neutron", "/ports", network_id=port["network_id"], name=port["name"], description=port["description"]
        )["id"],
        "floating_ips": create(
            "neutron", "/floatingips", floating_network_id=public_id(project), description=address["description"]
        )["id"],
        "volumes": add_volume(project, volume["name"], metadata=volume["metadata"]),
        "security_groups": create("neutron", "/security-groups", name="copy", description=firewall["description"])[
            "id"
        ],
    }

    with project.recording() as log:
        result = assert_idle(project, "scaling_group", name="web")
        for copy in copies.values():
            assert_warns(result, copy)

        project.module("scaling_group_member", **replacing(project, "web-1"))
        new = ids(project)["web-1"]
        assert new not in (server["id"], copies["servers"])
        assert {it["id"]: it["device_id"] for it in project.ports()} == {port["id"]: new, copies["ports"]: ""}
        assert {it["id"]: holders(it) for it in project.volumes()} == {volume["id"]: [new], copies["volumes"]: []}
        assert_serving(project, own)

        project.module("scaling_group", name="web", state="absent", purge=True)
        assert_idle(project, "scaling_group", name="web", state="absent", purge=True)

    assert {kind: found for kind, found in without_records(project).items() if found} == {
        kind: {copy} for kind, copy in copies.items()
    }
    assert [it for it in log.writes if any(copy in it.path for copy in copies.values())] == []


@pytest.mark.more
def test_a_copy_does_not_inherit_the_slot_of_a_deleted_member(project, wait_until):
    """Field report 31, with a copy that has the member's name too and a port on its network."""
    project.module("scaling_group", **web(1))
    [server], [port], own = project.servers(), project.ports(), addresses(project)
    delete_server(project, wait_until, "web-1")
    copy = copy_server(project, server, "web-1")

    result = project.module("scaling_group", name="web")

    [new] = project.resources()["servers"] - {copy}
    assert project.guest(own["web-1"])["id"] == new
    assert [it["id"] for it in project.ports() if it["device_id"] == new] == [port["id"]]
    assert_warns(result, copy)
    project.module("scaling_group", name="web", desired_capacity=0)
    assert project.resources()["servers"] == {copy}


@pytest.mark.more
def test_what_has_lost_its_mark_is_still_the_slots(project):
    """Field reports 32 and 33, and the same for a volume, the security group and a renamed server."""
    project.module(
        "scaling_group",
        rolling_update=IN_PLACE,
        **web(1, launch_spec=with_data(retain=False), security_group_rules=RULES),
    )
    before, own = without_records(project), addresses(project)
    described = {"port": project.ports, "floatingip": project.floating_ips, "security_group": project.security_groups}

    def edit():
        for kind, listing in described.items():
            update(project, kind, listing()[0]["id"], description="ticket 4711")
        project.client().call("PUT", "cinder", f"/volumes/{project.volumes()[0]['id']}/metadata", {"metadata": {}})

    edit()
    [server] = before["servers"]
    project.client().call("PUT", "nova", f"/servers/{server}", {"server": {"name": "do-not-touch"}})
    project.client().call("PUT", "nova", f"/servers/{server}/metadata", {"metadata": {}})
    project.client().call("PUT", "nova", f"/servers/{server}/tags", {"tags": []})
    project.module("scaling_group", name="web")

    assert without_records(project) == before
    assert project.guest(own["web-1"])["id"] == server
    for kind, listing in described.items():
        assert all(words in listing()[0]["description"] for words in ("flotilla/1", "ticket 4711")), kind
    assert all("flotilla" in it["metadata"] for it in (*project.volumes(), *project.servers()))
    assert_idle(project, "scaling_group", name="web")

    edit()
    project.module("scaling_group_member", **replacing(project, server))
    new = ids(project)["web-1"]
    assert new != server
    assert without_records(project) == {**before, "servers": {new}}
    assert holders(project.volumes()[0]) == [new]
    assert_serving(project, own)

    edit()
    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {}


@pytest.mark.more
def test_a_retained_thing_whose_mark_was_cleared_has_left_the_group(project):
    """docs/contributing/state.md gives this as the way to keep one from a purge."""
    project.module("scaling_group", **plain(1, launch_spec=with_data(), floating_ip={**PUBLIC, "retain": True}))
    project.module("scaling_group", name="web", desired_capacity=0)
    [address], [volume] = project.floating_ips(), project.volumes()
    update(project, "floatingip", address["id"], description="")
    project.client().call("PUT", "cinder", f"/volumes/{volume['id']}/metadata", {"metadata": {}})

    project.module("scaling_group", name="web", state="absent", purge=True)

    assert counts(project) == {"floating_ips": 1, "volumes": 1}


@pytest.mark.more
def test_an_address_that_the_user_makes_their_own_stays_with_its_member_and_is_never_released(project):
    project.module("scaling_group", **web(1))
    own, [address] = addresses(project), project.floating_ips()
    update(project, "floatingip", address["id"], description="")
    options = web(1, floating_ip={"addresses": [own["web-1"]]})

    project.module("scaling_group", **options)
    assert_idle(project, "scaling_group", **options)
    assert_serving(project, own)

    project.module("scaling_group", name="web", state="absent", purge=True)
    assert counts(project) == {"floating_ips": 1}


@pytest.mark.more
def test_an_address_that_was_given_away_stays_so_when_it_is_described_anew(project):
    project.module("scaling_group", **web(1, floating_ip={**PUBLIC, "retain": True}))
    project.module("scaling_group", name="web", desired_capacity=0)
    [address] = project.floating_ips()
    update(project, "floatingip", address["id"], description="")
    project.module("scaling_group", name="web")
    update(project, "floatingip", address["id"], description="for the gateway")

    project.module("scaling_group", name="web", state="absent", purge=True)

    assert [it["description"] for it in project.floating_ips()] == ["for the gateway"]


@pytest.mark.more
def test_a_teardown_after_the_loss_of_the_record_leaves_a_copy(project):
    project.module("scaling_group", **plain(1))
    copy = copy_server(project, project.server("web-1"), "web-1", network=False)
    project.client().delete("glance", f"/images/{project.records()[0]['id']}")
    project.module("scaling_group", **plain(1))
    project.module("scaling_group_member", group="web", members=["web-1"], protected=False)

    for _ in range(2):
        project.module("scaling_group", name="web", state="absent")
        assert project.resources()["servers"] == {copy}
