# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Records as Glance would return them, and the largest group."""

import hashlib
import random
import uuid
from dataclasses import MISSING, fields, is_dataclass, replace
from enum import EnumType
from types import UnionType
from typing import get_args, get_origin, get_type_hints

from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.records import Record, as_stored
from ansible_collections.flotilla.openstack.plugins.module_utils._core.sealing import Key
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import encode
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import (
    MOST_MEMBERS,
    Activity,
    Cause,
    Group,
    Replacement,
    RolledBack,
    Slot,
    Source,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import Mark
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Notes
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import (
    Disk,
    LaunchSpec,
    Nic,
    Recipe,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import history, put_back
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS

LONGEST_NAME = "a-group-whose-name-has-the-most-characters-allowed"


def stored(document, kind="scaling_group"):
    text = as_stored(document)
    image = {"flotilla_format": "3", "flotilla_data_0": text}
    return Record("id", kind, "web", 1, 0, {**image, "flotilla_sha256": hashlib.sha256(text.encode()).hexdigest()})


def assert_holds(value, data, path="record"):
    """All that the JSON says is in the value, which may have more fields."""
    if is_dataclass(value):
        settings = {it.name: it.of(value) for it in KINDS.settings} if isinstance(value, Group) else {}
        for name, item in data.items():
            assert_holds(settings[name] if name in settings else getattr(value, name), item, f"{path}.{name}")
    elif isinstance(value, tuple):
        for index, pair in enumerate(zip(value, data, strict=True)):
            assert_holds(*pair, f"{path}[{index}]")
    else:
        assert value == data, path


def filled(shape, name="text", default=None):
    """A value of this shape in which nothing is at its default."""
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is UnionType:
        return filled(arguments[0], name, default)
    if origin in (tuple, frozenset):
        return origin([filled(arguments[0], name)])
    if origin:
        return {"key": filled(arguments[1], name)}
    if is_dataclass(shape):
        hints = get_type_hints(shape)
        return shape(**{it.name: filled(hints[it.name], it.name, it.default) for it in fields(shape)})
    if isinstance(shape, EnumType):
        return next(it for it in shape if it != default)
    return {bool: default is not True, int: 7, float: 0.5}.get(shape, f"a {name}")


def defaults(shape, path):
    """The path and the stored form of each default within a shape."""
    for inner in get_args(shape):
        yield from defaults(inner, path)
    for field in fields(shape) if is_dataclass(shape) else ():
        if field.default is not MISSING:
            yield f"{path}.{field.name}", encode(field.default)
        if (inner := get_type_hints(shape)[field.name]) is not LaunchSpec:
            yield from defaults(inner, f"{path}.{field.name}")


def all_defaults():
    shapes = {"group": Group, "recipe": LaunchSpec, "notes": Notes, "mark": Mark}
    found = dict(it for path, shape in shapes.items() for it in defaults(shape, path))
    for setting in KINDS.settings:
        found |= {
            f"group.{setting.name}": encode(setting.default),
            **dict(defaults(setting.shape, f"group.{setting.name}")),
        }
    return found


def largest_group(*, recipes=put_back.MOST_FORMER_RECIPES + 1, data_volumes=4, surge=250):
    """In the middle of a surge. Ids are random, and each recipe has userdata of its own."""
    chance = random.Random(1)

    def new_id():
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))

    disks = tuple(Disk(f"data-volume-{n}", 100, retain=True, volume_type=new_id()) for n in range(data_volumes))
    spec = LaunchSpec(new_id(), new_id(), (Nic(new_id()), Nic(new_id())), data_volumes=disks)
    spec = replace(spec, boot_volume=Disk("boot", 20, retain=False))
    key = Key(new_id(), chance.randbytes(64))
    specs = [replace(spec, sealed_userdata=key.seal(chance.randbytes(49_149), "app")) for _ in range(recipes)]
    uid, pools = chance.randbytes(16).hex(), [new_id() for _ in range(3)]
    held, slots = {}, []

    def hold(role, slot, key_id=None, **words):
        held[key_id := key_id or new_id()] = Mark(LONGEST_NAME, uid, role, slot, **words)
        return key_id

    def boot(slot, turn, version):
        for index in ("0", "1"):
            hold("port", slot, turn=turn, key=index)
        for pool in pools:
            hold("pool_member", slot, turn=turn, key=pool)
        hold("boot", slot, turn=turn, key=specs[version].digest)
        return hold("server", slot, turn=turn, key=specs[version].digest, version=version + 1)

    for number in range(1, MOST_MEMBERS + 1):
        turn = chance.randrange(3)
        server = boot(number, turn, chance.randrange(recipes))
        hold("ptr", number, f"RegionOne:{hold('address', number, retain=True)}")
        hold("dns", number)
        for disk in disks:
            hold("data", number, key=disk.name, retain=True)
        slot = Slot(number, f"zone-{number % 3}", served=True, configured=server, was_configured=new_id())
        if number <= surge:
            hold("trial", number, turn=turn + 1)
            boot(number, turn + 1, recipes - 1)
            slot = replace(slot, released=server, released_at=1_800_000_000 + number)
            slot = replace(slot, replacement=Replacement(server, Cause.ROLLOUT, "its image differs " * 5, surge=True))
        slots.append(slot)

    def activity(minute):
        names = tuple(f"{LONGEST_NAME}-{n}" for n in chance.sample(range(MOST_MEMBERS), history.MEMBERS_NAMED))
        message = " ".join(f"Server {new_id()} failed to boot." for _ in range(9))[:500]
        return Activity(
            f"2027-01-01T00:{minute:02}:00Z", "rollout", message[:200], "r" * 200, "failed", message, "u", names
        )

    group = Group(
        LONGEST_NAME,
        uid,
        spec=specs[-1],
        source=Source("app", recipes),
        desired_capacity=MOST_MEMBERS,
        slots=tuple(slots),
        history=tuple(map(activity, range(history.KEPT))),
        former_recipes=tuple(Recipe(it, version) for version, it in enumerate(specs[:-1], start=1)),
        rejection=RolledBack(specs[0], Source("app", 1), "it was unhealthy", "unhealthy"),
    )
    return group, Notes(held, retained=frozenset(key for key, mark in held.items() if mark.retain))
