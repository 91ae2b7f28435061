# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user asks of a group. Each gives a task, or None if it does not apply now."""

from dataclasses import replace

from tests.integration.harm.scenes import add_image
from tests.integration.scaling.support import RULES
from tests.integration.walk.model import BAD, Task

LARGEST = 3


def declare(wish, replaces=(), **options):
    return Task("scaling_group", {"name": wish.name, **options}, wish, frozenset(replaces))


def create(wish):
    settings = {"launch_spec": wish.launch_spec, "floating_ip": wish.floating_ip, "security_group_rules": RULES}
    return declare(wish, desired_capacity=wish.size, **settings)


def unprotect(wish):
    options = {"group": wish.name, "members": sorted(wish.protected), "protected": False}
    return Task("scaling_group_member", options, replace(wish, protected=frozenset()))


def purge(wish):
    return declare(replace(wish, size=0), state="absent", purge=True)


def rerun(world, wish, rng):
    return declare(wish)


def grow(world, wish, rng):
    if wish.size == LARGEST:
        return None
    options = {"group": wish.name, "adjustment": 1, "request_id": str(rng.random())}
    return Task("scaling_adjustment", options, replace(wish, size=wish.size + 1))


def shrink(world, wish, rng):
    return declare(replace(wish, size=wish.size - 1), desired_capacity=wish.size - 1) if wish.size else None


def _roll(world, wish, budget, *, boots=True):
    wish = replace(wish, image=add_image(world.project, "good" if boots else BAD), boots=boots)
    outdated = world.held(wish.name, "servers").keys() - wish.protected
    return declare(wish, outdated, launch_spec=wish.launch_spec, rollout=budget)


def roll_in_place(world, wish, rng):
    return _roll(world, wish, {"max_unavailable": rng.choice([1, "100%"])})


def roll_by_surge(world, wish, rng):
    return None if wish.volume_size else _roll(world, wish, {"max_surge": rng.choice([1, 2])})


def roll_to_an_image_that_never_boots(world, wish, rng):
    budget = "max_unavailable" if wish.volume_size else rng.choice(["max_unavailable", "max_surge"])
    return _roll(world, wish, {budget: 1}, boots=False) if wish.size else None


def heal(world, wish, rng):
    sick = {name for name, server in world.held(wish.name, "servers").items() if server["status"] == "ERROR"}
    options = {"group": wish.name, "max_unhealthy": LARGEST, "with_volumes": True}
    return Task("scaling_group_heal", options, wish, frozenset(sick - wish.protected))


def replace_a_member(world, wish, rng):
    servers = world.held(wish.name, "servers")
    if not (free := sorted(servers.keys() - wish.protected)):
        return None
    name = rng.choice(free)
    options = {"group": wish.name, "members": [servers[name]["id"]], "state": "replaced"}
    return Task("scaling_group_member", options, wish, frozenset([name]))


def change_protection(world, wish, rng):
    if wish.protected:
        return unprotect(wish)
    if not (names := list(world.held(wish.name, "servers"))):
        return None
    name = rng.choice(names)
    options = {"group": wish.name, "members": [name], "protected": True}
    return Task("scaling_group_member", options, replace(wish, protected=frozenset([name])))


def change_retain_of_addresses(world, wish, rng):
    wish = replace(wish, retain_address=not wish.retain_address)
    return declare(wish, floating_ip=wish.floating_ip)


def change_retain_of_volumes(world, wish, rng):
    wish = replace(wish, retain_volume=not wish.retain_volume)
    return declare(wish, launch_spec=wish.launch_spec) if wish.volume_size else None


def change_size_of_volumes(world, wish, rng):
    if not wish.volume_size:
        return None
    wish = replace(wish, volume_size=rng.choice([size for size in (1, 2, 3) if size != wish.volume_size]))
    return declare(wish, launch_spec=wish.launch_spec)


OPERATIONS = [
    *[grow, shrink] * 2,
    rerun,
    roll_in_place,
    roll_by_surge,
    roll_to_an_image_that_never_boots,
    heal,
    replace_a_member,
    change_protection,
    change_retain_of_addresses,
    change_retain_of_volumes,
    change_size_of_volumes,
]
