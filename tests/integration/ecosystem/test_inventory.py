# SPDX-License-Identifier: GPL-3.0-or-later
"""The tarball, installed outside the checkout: its main job, and its inventory plugin."""

import json

import pytest

from tests.integration.ecosystem.support import (
    SPEC,
    TEMPLATE,
    Workstation,
    answering,
    check_that_cloud_text_stays_text,
)

PLUGIN = {"plugin": "flotilla.openstack.members"}


def listing(station, *sources, **options):
    done = station.run("ansible-inventory", "--list", *(f"--inventory={name}" for name in sources), **options)
    found = json.loads(done.stdout.replace('"__ansible_unsafe"', '"text"'))
    hosts = found.pop("_meta")["hostvars"]
    addresses = {name: it["ansible_host"] for name, it in hosts.items()}
    groups = {name: sorted(it["hosts"]) for name, it in found.items() if "hosts" in it}
    return {name: it["text"] if isinstance(it, dict) else it for name, it in addresses.items()}, groups, done.stderr


@pytest.mark.more
def test_an_installed_copy_deploys_and_lists_the_members(project):
    station = Workstation(project)
    texts = {"description": "Сервер 運用", "meta": {"owner": "運用 تشغيل"}}
    # As a Windows editor saves it.
    service = (
        "\ufeffscaled_service_name: web-eu\r\n"
        f"scaled_service_launch_config: {json.dumps({**SPEC, **texts}, ensure_ascii=False)}\r\n"
        'scaled_service_initial_capacity: "1"\r\n'
        "scaled_service_floating_ip_network: public\r\n"
        "scaled_service_availability_zones: [az2]\r\n"
    )
    (project.folder / "web.yml").write_bytes(service.encode())
    station.playbook("flotilla.openstack.deploy", "--extra-vars=@web.yml")
    address = answering(project)["web-eu-1"]
    server = project.server("web-eu-1")
    assert (server["description"], server["metadata"]["owner"]) == (texts["description"], texts["meta"]["owner"])
    source = '\ufeff# Сервер\r\nplugin: flotilla.openstack.members\r\ncache_timeout: 5m\r\nactive_only: "true"\r\n'
    source += "interface: Public\r\n"
    (project.folder / "flotilla.yml").write_bytes(source.encode())
    with project.recording() as small:
        assert listing(station, "flotilla.yml")[0] == {"web-eu-1": address}

    project.module("scaling_group", name="db", launch_spec={**SPEC, "description": TEMPLATE}, desired_capacity=1)
    fixed = {it["name"]: it["addresses"]["private"][0]["addr"] for it in project.servers()}
    zone = project.server("db-1")["OS-EXT-AZ:availability_zone"]
    constructed = {
        "groups": {"public": "flotilla_member.floating_ip is not none"},
        "keyed_groups": [{"key": "flotilla_group.launch_spec.flavor", "prefix": "flavor"}],
    }
    with project.recording() as large:
        reader = {"OS_CLIENT_CONFIG_FILE": project.env("reader")["OS_CLIENT_CONFIG_FILE"]}
        addresses, groups, _ = listing(station, station.write("all.flotilla.yml", PLUGIN | constructed), env=reader)
    assert addresses == {"web-eu-1": address, "db-1": fixed["db-1"]}
    assert (groups["web_eu"], groups["web_eu_version_1"], groups["public"]) == (["web-eu-1"],) * 3
    assert groups["flotilla"] == groups["flavor_m1_tiny"] == ["db-1", "web-eu-1"]
    assert "web-eu-1" in groups["zone_az2"] and "db-1" in groups[f"zone_{zone}"]
    assert len(large.requests) == len(small.requests) and not large.writes

    check_that_cloud_text_stays_text(station, "db")
    with project.recording() as cached:
        check_that_cloud_text_stays_text(station, "db")
    assert cached.requests == []
    addresses, _, said = listing(station, "text.flotilla.yml", env={"OS_CLOUD": "other"})
    assert addresses == {} and "Cloud other was not found" in " ".join(said.split())

    project.act(project.server("db-1")["id"], "os-stop")
    chosen = {"scaling_groups": ["web-eu", "gone"], "use_fixed_ip": "yes", "hostname_prefix": "eu-"}
    sources = {
        "chosen.flotilla.yml": chosen,
        "active.flotilla.yml": {"active_only": True},
        "typo.flotilla.yml": {"scaling_group": "db"},
        "switch.flotilla.yml": {"active_only": "ja"},
    }
    addresses, _, said = listing(station, *(station.write(name, PLUGIN | it) for name, it in sources.items()))
    assert addresses == {"eu-web-eu-1": fixed["web-eu-1"], "web-eu-1": address}
    for message in ("no scaling group 'gone'", "Unknown options: scaling_group.", "`active_only` must be true or"):
        assert message in " ".join(said.split())
