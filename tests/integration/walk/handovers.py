# SPDX-License-Identifier: GPL-3.0-or-later
"""The operations that bring a server into a group, or take one out alive."""

from dataclasses import replace

from tests.harness import wait_until
from tests.integration.adoption.fleets import MEMBER, give_address, give_volume
from tests.integration.walk.model import KEY, Task
from tests.integration.walk.operations import LARGEST

HANDED = ("servers", "ports", "floating_ips", "volumes")


def adopt(world, wish, rng):
    """A server whose port Nova has made, and would delete."""
    taken = {name for kind in HANDED for name in world.held(wish.name, kind)}
    free = [ip for number, ip in enumerate(wish.fixed_ips, 1) if f"{wish.name}-{number}" not in taken]
    if wish.stopped or _size(world, wish) >= LARGEST or (wish.fixed_ips and not free):
        return None
    project = world.project
    fields = {"networks": [{"uuid": project.network_id, "fixed_ip": free[0]}]} if free else {}
    if wish.boots and world.can_be_made(wish) and rng.random() < 0.5:
        fields |= {"imageRef": wish.image, "key_name": KEY}
    server = project.boot("stranger", **fields)
    give_address(project, server)
    if wish.volume_size:
        give_volume(project, server, "stranger-data")
    world.look()
    return adoption(world, wish, server["id"])


def adoption(world, wish, server_id):
    options = {"group": wish.name, "members": [server_id], "state": "adopted", "protected": False}
    return Task(MEMBER, options, replace(wish, size=_size(world, wish) + 1), arrives=_belongings(world, server_id))


def detach(world, wish, rng):
    """A member that has all of its slot's things, and nothing else."""
    whole = [
        server["id"]
        for name, server in world.held(wish.name, "servers").items()
        if server["status"] == "ACTIVE" and name not in wish.kept and not wish.stopped
        if _belongings(world, server["id"]) == {key for key in _seen(world) if _member_of(world, key) == name}
        if name in world.held(wish.name, "ports")
    ]
    if not whole or not wish.size:
        return None
    server_id = rng.choice(whole)
    options = {"group": wish.name, "members": [server_id], "state": "detached"}
    size = min(wish.size, _size(world, wish) - 1)  # one that stays beyond the size goes without lowering it
    return Task(MEMBER, options, replace(wish, size=size), leaves=_belongings(world, server_id))


def discard(world, keys):
    """What does not come back is deleted, since it holds the group's security group and a slot's fixed address."""
    client, cloud = world.project.client(), world.cloud
    for service, path, kind in (("nova", "servers", "servers"), ("neutron", "ports", "ports")):
        for key in keys & cloud[kind].keys():
            client.delete(service, f"/{path}/{key}")
        wait_until(lambda kind=kind: keys.isdisjoint(world.look()[kind]))
    wait_until(lambda: all(it["status"] == "available" for key, it in world.look()["volumes"].items() if key in keys))


def _size(world, wish):
    """An adoption costs no member its place, not even one that stays beyond the size."""
    return max(wish.size, len(world.held(wish.name, "servers").keys() | wish.kept))


def _seen(world):
    return {key for kind in HANDED for key in world.cloud[kind]}


def _member_of(world, key):
    return world.origins[key].member if key in world.origins else None


def _belongings(world, server_id):
    cloud = world.cloud
    ports = {key for key, it in cloud["ports"].items() if it["device_id"] == server_id}
    floating = {key for key, it in cloud["floating_ips"].items() if it["port_id"] in ports}
    volumes = {it["id"] for it in cloud["servers"][server_id]["os-extended-volumes:volumes_attached"]}
    return frozenset({server_id, *ports, *floating, *volumes})
