# SPDX-License-Identifier: GPL-3.0-or-later
"""What people do to a cloud by hand, and the checks that the tests of harm share."""

import re

from tests.harness import wait_until
from tests.integration.scaling.support import SHORT_LEASE, SPEC, addresses, ids

IN_PLACE = {"max_unavailable": 1, "method": "replace", "rollback": False}
SICK = {"state": "error"}


def with_data(spec=SPEC, **volume):
    return {**spec, "data_volumes": [{"name": "data", "size": 1, **volume}]}


def failure(project, module, /, **options):
    result = project.spawn(module, **options).result()
    assert result["failed"], result
    return result


def assert_refused(project, module, /, *words, code="blocked", **options):
    """The task fails before any write, with these words in its message, and check mode says the same."""
    with project.recording() as log:
        result = failure(project, module, **options)
        assert log.writes == [], result["msg"]
        forecast = failure(project, module, check=True, **options)
    assert log.writes == []
    assert (result["code"], result["changed"]) == (code, False), result["msg"]
    assert (forecast["code"], forecast["msg"]) == (code, result["msg"])
    assert_says(result["msg"], *words)


def assert_says(text, *words):
    assert [word for word in words if word.lower() not in text.lower()] == [], text


def assert_warns(result, *words):
    """One warning has all of these words."""
    warnings = [str(warning) for warning in result.get("warnings", [])]
    assert any(all(word.lower() in warning.lower() for word in words) for warning in warnings), (words, warnings)


def assert_serving(project, own):
    """Each of these members has this floating IP, and answers on it."""
    servers = ids(project)
    assert addresses(project) == own
    assert {name: (project.guest(address) or {}).get("id") for name, address in own.items()} == {
        name: servers[name] for name in own
    }


def members(result, key):
    return {member["name"]: member[key] for member in result["scaling_group"]["members"]}


def replacing(project, name):
    """The options of scaling_group_member that give this member a new server."""
    return {"group": "web", "members": [project.server(name)["id"]], "state": "replaced"}


def kill_after(project, rule, module, /, *, faults=None, env=None, **options):
    """Kill a run just after the cloud has done the request that `rule` picks. Other `faults` stay in force."""
    faults = faults or {}
    project.faults(**faults, http=[{"after": True, "hang": 600, **rule}])
    with project.recording() as log:
        process = project.spawn(module, env={**SHORT_LEASE, **(env or {})}, **options)
        wait_until(lambda: log.faulted or not process.running, timeout=300, what=f"the request {rule}")
    assert process.running, process.output
    process.kill()
    project.faults(**faults)


def record_of(project, name="web"):
    [record] = [it for it in project.records() if (it["flotilla_kind"], it["flotilla_name"]) == ("scaling_group", name)]
    return record


def lose_record(project, name="web"):
    project.api.delete("glance", f"/images/{record_of(project, name)['id']}")


def in_record(project, name="web"):
    """The names of all fields in a small group's record. One that is at its default is not there."""
    return set(re.findall(r'"(\w+)":', record_of(project, name)["flotilla_data_0"]))


def image_id(project, name):
    return project.api.find("glance", "/images", name=name)[0]["id"]


def public_id(project):
    return project.api.find("neutron", "/networks", name="public")[0]["id"]


def add_image(project, name, **fields):
    client = project.client()
    image = client.call(
        "POST", "glance", "/images", {"name": name, "disk_format": "raw", "container_format": "bare", **fields}
    )
    client.call("PUT", "glance", f"/images/{image['id']}/file", b"disk")
    return image["id"]


def add_key(project, name):
    public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
    project.client().create("nova", "/os-keypairs", name=name, public_key=public_key)


def add_network(project, name, **fields):
    return project.client().create("neutron", "/networks", name=name, **fields)["id"]


def add_subnet(project, network, number=0, *, routed=False):
    """Each `number` gives a range that no other project uses."""
    cidr = f"127.{80 + number}.{project.cidr.split('.', 2)[2]}"
    fields = {"network_id": network, "ip_version": 4, "cidr": cidr, "enable_dhcp": False}
    subnet = project.client().create("neutron", "/subnets", **fields)["id"]
    if routed:
        route(project, subnet)
    return subnet


def route(project, subnet):
    [router] = project.api.find("neutron", "/routers", project_id=project.id)
    project.api.call("PUT", "neutron", f"/routers/{router['id']}/add_router_interface", {"subnet_id": subnet})


def update(project, kind, resource_id, **fields):
    """Change a resource of Neutron, such as a `port` or a `floatingip`."""
    project.client().call("PUT", "neutron", f"/{kind.replace('_', '-')}s/{resource_id}", {kind: fields})


def volume_in(project, volume_id, status):
    """The volume, once it has this status."""

    def if_there():
        volume = project.api.call("GET", "cinder", f"/volumes/{volume_id}")["volume"]
        return volume if volume["status"] == status else None

    return wait_until(if_there, what=f"volume {volume_id} to be {status}")


def add_volume(project, name, **fields):
    made = project.client().create("cinder", "/volumes", name=name, size=1, **fields)
    return volume_in(project, made["id"], "available")["id"]


def attach(project, server_id, volume_id, **fields):
    body = {"volumeAttachment": {"volumeId": volume_id, **fields}}
    project.client().call("POST", "nova", f"/servers/{server_id}/os-volume_attachments", body)
    volume_in(project, volume_id, "in-use")


def detach(project, server_id, volume_id):
    path = f"/servers/{server_id}/os-volume_attachments"
    project.client().call("DELETE", "nova", f"{path}/{volume_id}")
    volume_in(project, volume_id, "available")
    wait_until(lambda: volume_id not in str(project.api.call("GET", "nova", path)), what="Nova to forget the volume")


def holders(volume):
    return [attachment["server_id"] for attachment in volume["attachments"]]


def resize(project, server_id, flavor):
    [flavor_id] = [it["id"] for it in project.api.find("nova", "/flavors") if it["name"] == flavor]
    assert project.act(server_id, "resize", {"flavorRef": flavor_id})["status"] == "VERIFY_RESIZE"
    project.act(server_id, "confirmResize")
    wait_until(lambda: project.settled(server_id)["status"] != "VERIFY_RESIZE", what="the resize to be confirmed")


def copy_server(project, server, name, **options):
    """Boot another server with this one's metadata and tags, on none of its ports."""
    return project.boot(name, metadata=server["metadata"], tags=server["tags"], **options)["id"]
