# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user asks of a group. Each gives a task, or None if it does not apply now."""

from dataclasses import replace

from tests.integration.harm.scenes import add_image
from tests.integration.scaling.support import BY_STATUS, RULES
from tests.integration.walk.model import BAD, Task

LARGEST = 3


def declare(wish, replaces=(), **options):
    return Task("scaling_group", {"name": wish.name, **options}, wish, frozenset(replaces))


def create(wish):
    settings = {"launch_spec": wish.launch_spec, "floating_ip": wish.floating_ip, "security_group_rules": RULES}
    settings["fixed_ips"] = {"private": list(wish.fixed_ips)} if wish.fixed_ips else {}
    return declare(wish, desired_capacity=wish.size, health_check=BY_STATUS, **settings)


def unprotect(wish):
    options = {"group": wish.name, "members": sorted(wish.protected), "protected": False}
    return Task("scaling_group_member", options, replace(wish, protected=frozenset()))


def end_standby(wish):
    options = {"group": wish.name, "members": sorted(wish.standby), "standby": False}
    return Task("scaling_group_member", options, replace(wish, standby=frozenset()))


def purge(wish):
    return declare(replace(wish, size=0, stopped=False), state="absent", purge=True)


def _replaceable(world, wish):
    return {
        name: it for name, it in world.held(wish.name, "servers").items() if not wish.stopped and name not in wish.kept
    }


def rerun(world, wish, rng):
    return declare(wish)


def grow(world, wish, rng):
    if wish.size == LARGEST:
        return None
    options = {"group": wish.name, "adjustment": 1, "request_id": str(rng.random())}
    return Task("scaling_adjustment", options, wish if wish.stopped else replace(wish, size=wish.size + 1))


def shrink(world, wish, rng):
    return declare(replace(wish, size=wish.size - 1), desired_capacity=wish.size - 1) if wish.size else None


def _roll(world, wish, budget, *, boots=True):
    wish = replace(wish, image=add_image(world.project, "good" if boots else BAD), boots=boots)
    wish = replace(wish, vip=None if wish.vip else "127.9.0.1")
    return declare(wish, _replaceable(world, wish), launch_spec=wish.launch_spec, rollout={**budget, "rollback": False})


def roll_in_place(world, wish, rng):
    return _roll(world, wish, {"max_unavailable": rng.choice([1, "100%"])})


def roll_by_surge(world, wish, rng):
    return None if wish.volume_size else _roll(world, wish, {"max_surge": rng.choice([1, 2])})


def roll_to_an_image_that_never_boots(world, wish, rng):
    budget = "max_unavailable" if wish.volume_size else rng.choice(["max_unavailable", "max_surge"])
    return _roll(world, wish, {budget: 1}, boots=False) if wish.size else None


def _update(world, wish, **terms):
    """A member that an earlier rollout passed over still has another image, and so is replaced."""
    servers = _replaceable(world, wish)
    behind = {name for name, it in servers.items() if it["image"]["id"] != wish.image}
    running = frozenset(name for name, it in servers.items() if it["status"] == "ACTIVE")
    task = declare(
        wish, behind, launch_spec=wish.launch_spec, rollout={"max_unavailable": 1, "rollback": False, **terms}
    )
    return replace(task, updates=running - behind)


def _relabelled(wish, rng):
    return replace(wish, label=f"label-{rng.randrange(10**6)}", vip=None if wish.vip else "127.9.0.1")


def update_live(world, wish, rng):
    return _update(world, _relabelled(wish, rng))


def change_the_flavor(world, wish, rng):
    wish = replace(_relabelled(wish, rng), flavor="m1.small" if wish.flavor == "m1.tiny" else "m1.tiny")
    return _update(world, wish, max_unavailable=rng.choice([1, "100%"]))


def mend_drift(world, wish, rng):
    return _update(world, wish, drifted=True)


def heal(world, wish, rng):
    sick = {name for name, server in _replaceable(world, wish).items() if server["status"] == "ERROR"}
    options = {"group": wish.name, "max_unhealthy": LARGEST, "with_volumes": True}
    return Task("scaling_group_heal", options, wish, frozenset(sick))


def replace_a_member(world, wish, rng):
    """A group's only member would get a surge, for which the walk has `roll_by_surge`."""
    if not (servers := _replaceable(world, wish)) or len(world.held(wish.name, "ports")) < 2:
        return None
    name = rng.choice(sorted(servers))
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


def change_standby(world, wish, rng):
    if wish.standby:
        return end_standby(wish)
    if not (names := list(world.held(wish.name, "servers"))):
        return None
    name = rng.choice(names)
    options = {"group": wish.name, "members": [name], "standby": True}
    return Task("scaling_group_member", options, replace(wish, standby=frozenset([name])))


def change_power(world, wish, rng):
    return declare(replace(wish, stopped=not wish.stopped), power="running" if wish.stopped else "stopped")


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
    update_live,
    change_the_flavor,
    mend_drift,
    heal,
    replace_a_member,
    change_protection,
    change_standby,
    change_power,
    change_retain_of_addresses,
    change_retain_of_volumes,
    change_size_of_volumes,
]
