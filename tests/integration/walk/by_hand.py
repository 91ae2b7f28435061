# SPDX-License-Identifier: GPL-3.0-or-later
"""What people do to a running member behind the group's back. Each returns False if it does not apply."""

from dataclasses import dataclass

from tests.harness import wait_until
from tests.integration.harm import scenes
from tests.integration.walk.model import HAND_MADE_LABEL, HAND_MADE_PAIR, KEY


@dataclass(frozen=True)
class Member:
    group: str
    server: dict
    port: dict | None
    address: dict | None
    volume: dict | None

    @property
    def path(self):
        return f"/servers/{self.server['id']}"


def running_members(world, group):
    others = [world.held(group, kind) for kind in ("ports", "floating_ips", "volumes")]
    return {
        name: Member(group, server, *(held.get(name) for held in others))
        for name, server in world.held(group, "servers").items()
        if server["status"] == "ACTIVE"
    }


def copy_the_server(world, member, rng):
    name = rng.choice(["debug-copy", member.server["name"]])
    return scenes.copy_server(world.project, member.server, name, network=False)


def copy_the_marks_of_its_port_and_address(world, member, rng):
    if not (member.port and member.address):
        return False
    create = world.project.client().create
    create("neutron", "/ports", **{key: member.port[key] for key in ("network_id", "name", "description")})
    create("neutron", "/floatingips", **{key: member.address[key] for key in ("floating_network_id", "description")})
    return True


def copy_the_volume(world, member, rng):
    volume = member.volume
    return bool(volume) and scenes.add_volume(world.project, volume["name"], metadata=volume["metadata"])


def rename(world, member, rng):
    return world.project.client().call("PUT", "nova", member.path, {"server": {"name": "renamed"}})


def resize(world, member, rng):
    flavor = "m1.small" if member.server["flavor"]["original_name"] == "m1.tiny" else "m1.tiny"
    scenes.resize(world.project, member.server["id"], flavor)
    world.resized.add(member.server["id"])


def add_metadata_and_a_tag(world, member, rng):
    call = world.project.client().call
    call("POST", "nova", f"{member.path}/metadata", {"metadata": {HAND_MADE_LABEL: "yes"}})
    call("PUT", "nova", f"{member.path}/tags/{HAND_MADE_LABEL}")


def stop(world, member, rng):
    world.project.act(member.server["id"], "os-stop")


def put_in_error(world, member, rng):
    world.project.act(member.server["id"], "os-resetState", scenes.SICK)


def detach_the_volume(world, member, rng):
    if not (member.volume and scenes.holders(member.volume)):
        return False
    scenes.detach(world.project, member.server["id"], member.volume["id"])
    return True


def detach_the_address(world, member, rng):
    return bool(member.address) and scenes.update(world.project, "floatingip", member.address["id"], port_id=None)


def detach_the_port(world, member, rng):
    if not (member.port and member.port["device_id"]):
        return False
    client, port = world.project.client(), member.port["id"]
    client.call("DELETE", "nova", f"{member.path}/os-interface/{port}")
    return wait_until(lambda: not any(it["device_id"] for it in client.find("neutron", "/ports", id=port)))


def attach_a_volume_that_goes_with_the_server(world, member, rng):
    volume = scenes.add_volume(world.project, "mine")
    scenes.attach(world.project, member.server["id"], volume, delete_on_termination=True)


def delete_the_server(world, member, rng):
    """Any volume attached by hand goes too, which is not the group's doing."""
    project = world.project
    project.client().delete("nova", member.path)
    wait_until(lambda: all(server["id"] != member.server["id"] for server in project.servers()))
    wait_until(lambda: all(volume["status"] in ("available", "in-use") for volume in project.volumes()))


def delete_the_address(world, member, rng):
    return bool(member.address) and world.project.client().delete("neutron", f"/floatingips/{member.address['id']}")


def add_an_address_pair(world, member, rng):
    if not member.port or any(it["ip_address"] == HAND_MADE_PAIR for it in member.port["allowed_address_pairs"]):
        return False
    pairs = [*member.port["allowed_address_pairs"], {"ip_address": HAND_MADE_PAIR}]
    return scenes.update(world.project, "port", member.port["id"], allowed_address_pairs=pairs)


def edit_descriptions(world, member, rng):
    for kind, thing in (("port", member.port), ("floatingip", member.address)):
        if thing:
            scenes.update(world.project, kind, thing["id"], description=rng.choice(["", "ticket 4711"]))


def clear_metadata(world, member, rng):
    call = world.project.client().call
    call("PUT", "nova", f"{member.path}/metadata", {"metadata": {}})
    if member.volume and scenes.holders(member.volume):
        call("PUT", "cinder", f"/volumes/{member.volume['id']}/metadata", {"metadata": {}})


def delete_the_key_pair(world, member, rng):
    world.project.client().delete("nova", f"/os-keypairs/{KEY}")
    world.deleted.add(KEY)


def delete_the_image(world, member, rng):
    image = world.wishes[member.group].image
    world.project.client().delete("glance", f"/images/{image}")
    world.deleted.add(image)


CUTTING_OFF = (detach_the_address, detach_the_port)
BY_HAND = [
    copy_the_server,
    copy_the_marks_of_its_port_and_address,
    copy_the_volume,
    rename,
    resize,
    add_metadata_and_a_tag,
    stop,
    put_in_error,
    detach_the_volume,
    detach_the_address,
    detach_the_port,
    attach_a_volume_that_goes_with_the_server,
    delete_the_server,
    delete_the_address,
    add_an_address_pair,
    edit_descriptions,
    clear_metadata,
    delete_the_key_pair,
    delete_the_image,
]
