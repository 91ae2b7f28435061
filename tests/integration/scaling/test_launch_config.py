# SPDX-License-Identifier: GPL-3.0-or-later
"""Launch configurations."""

import base64
import hashlib
import json

import pytest

from tests.integration.scaling.support import BY_STATUS, NEXT, SPEC, assert_idle, counts, images, refused, task


def test_two_groups_share_versions_and_only_one_rolls(project):
    """Field report 19. Each run is a playbook of its own."""
    assert project.module("launch_config", name="app", check=True, **SPEC)["launch_config"]["version"] == 1
    assert counts(project) == {}
    project.run("launch_config", name="app", **SPEC)
    assert_idle(project, "launch_config", name="app", **{**SPEC, "network": project.network_id})
    project.run("scaling_group", name="a", launch_config="app", desired_capacity=1)
    project.run("scaling_group", name="b", launch_config="app", desired_capacity=1)

    published, a, b, configs, groups = project.play(
        task("launch_config", name="app", **NEXT),
        task("scaling_group", name="a", launch_config="app"),
        task("scaling_group", name="b", rolling_update={}, health_check=BY_STATUS),
        task("launch_config_info"),
        task("scaling_group_info"),
        diff=True,
    )

    assert images(project) == {"a-1": "cirros", "b-1": "cirros-next"}
    assert [published["diff"][side]["image"] for side in ("before", "after")] == ["cirros", "cirros-next"]
    assert (a["replaced"], b["replaced"]) == ([], ["b-1"])
    members = [member for group in groups["scaling_groups"] for member in group["members"]]
    assert [(it["name"], it["launch_config_version"], it["outdated"]) for it in members] == [
        ("a-1", 1, True),
        ("b-1", 2, False),
    ]
    [config] = configs["launch_configs"]
    assert [(it["version"], it["image"]) for it in config["versions"]] == [(1, "cirros"), (2, "cirros-next")]
    assert "in use by a, b" in refused(project, "launch_config", name="app", state="absent")


@pytest.mark.more
def test_versions_are_pinned_pruned_and_the_name_is_reused(project):
    def publish(mark, **options):
        return task("launch_config", name="app", meta={"mark": mark}, **SPEC, **options)

    results = project.play(
        publish(1),
        task("scaling_group", name="web", launch_config="app", launch_config_version="1"),
        publish(2),
        publish(3, keep_versions=1),
        task("scaling_group", name="web", launch_config="app"),
        task("scaling_group", name="web", launch_config_version=2),
        task("scaling_group", name="web", launch_config_version="latest"),
    )
    assert results[4]["scaling_group"]["launch_config_version"] == 1 and "stays pinned" in results.output
    assert "has no version 2. It has: 1, 3" in results[5]["msg"]
    assert results[6]["scaling_group"]["launch_config_version"] == 3
    assert [it["flotilla_generation"] for it in project.records() if it["flotilla_kind"] == "launch_config"] == [
        "1",
        "3",
    ]

    project.module("scaling_group", name="web", state="absent")
    project.module("launch_config", name="app", state="absent")
    assert counts(project) == {}
    assert project.module("launch_config", name="app", **NEXT)["launch_config"]["version"] == 1


@pytest.mark.more
def test_pasted_server_options_reach_the_server(project):
    member = project.client()
    back = member.create("neutron", "/networks", name="back", port_security_enabled=False)["id"]
    member.create("neutron", "/subnets", network_id=back, ip_version=6, cidr="fd00::/64", enable_dhcp=False)
    ssh = member.create("neutron", "/security-groups", name="ssh")["id"]
    key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMB7rqz9mYFhCoV0e7Qm2p3Zl8u1x5c4b6n7m8k9j0hG"
    member.create("nova", "/os-keypairs", name="deploy", public_key=key)
    expected = "#!/bin/sh\r\n# Привет 世界 🚀 {{ x }}\n".encode()
    padding = "x" * (49_149 - len(expected))
    pasted = {
        "image": "cirros",
        "flavor_ram": 1000,
        "nics": "net-name=back,net-name=private,tag=front",
        "meta": "a=1,b=2",
        "security_groups": "ssh",
        "key_name": "deploy",
        "tags": ["blue"],
        "config_drive": "yes",
        "description": "Сервер 服务器\n",
        "availability_zone": "az2",
        "auto_floating_ip": False,
        "boot_from_volume": True,
        "volume_size": "2",
        "terminate_volume": False,
        "userdata": "{{ lookup('ansible.builtin.file', path, rstrip=false) }}",
    }
    path = project.folder / "userdata"
    path.write_bytes(expected + padding.encode())

    results = project.play(
        task("launch_config", name="app", **pasted),
        task(
            "scaling_group",
            name="web",
            launch_config="app",
            desired_capacity=1,
            rolling_update={"max_unavailable": 1},
            floating_ip={"nat_destination": "private"},
        ),
        task("launch_config_info", name="app"),
        vars={"path": str(path)},
    )

    assert not any(result["failed"] for result in results), results.output
    server = project.server("web-1")
    assert base64.b64decode(server["OS-EXT-SRV-ATTR:user_data"]) == path.read_bytes()
    assert results[2]["launch_configs"][0]["userdata_sha256"] not in (
        None,
        hashlib.sha256(path.read_bytes()).hexdigest(),
    )
    assert "xxxx" not in json.dumps(results)
    assert (server["flavor"]["original_name"], server["key_name"], server["config_drive"]) == (
        "m1.small",
        "deploy",
        "True",
    )
    assert (server["description"], server["OS-EXT-AZ:availability_zone"]) == ("Сервер 服务器", "az2")
    assert server["metadata"].items() >= {"a": "1", "b": "2"}.items() and "blue" in server["tags"]
    first, second = project.ports()
    assert [(it["network_id"], it["security_groups"]) for it in (first, second)] == [
        (back, []),
        (project.network_id, [ssh]),
    ]
    assert project.floating_ips()[0]["port_id"] == second["id"]
    [root] = project.volumes()
    assert (root["size"], root["bootable"], server["image"]) == (2, "true", "")

    replaced = project.module("scaling_group_member", group="web", members=[server["id"]], state="replaced")
    assert [it["id"] for it in replaced["retained"]] == [root["id"]]
    assert {it["id"] == root["id"]: it["status"] for it in project.volumes()} == {True: "available", False: "in-use"}
