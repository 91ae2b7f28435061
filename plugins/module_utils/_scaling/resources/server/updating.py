# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Changing a server in place: its flavor, and what Nova changes while it runs."""

from __future__ import annotations

from dataclasses import replace

from ...model.context import Context, Site
from ...model.group import Group
from ...model.plan import Items, Notice, On, Problem, Wait
from ...model.settings import rolling_for
from ...model.snapshot import Server
from ...model.update import Change
from ...model.world import World, per_world
from ...options.declaring import Declared
from ...policy.routes import EPHEMERAL_DISKS, ROOT_DISKS
from ..fallback import has_fallback_flavor
from . import resizing, writes
from .checks import Bootable
from .identity import metadata_for


def with_local_disks(task: Declared, group: Group) -> Group:
    """The record with the local disks of each flavor that a member may be resized to.

    It is learned only if there is something to resize, or an idle run would write the record.
    """
    rolling = rolling_for(group.rolling_update, task.one_off_rollout) or (group.release and group.release.terms)
    if not rolling or rolling.method != "auto":
        return group
    cloud, known, flavors = (
        task.resolver.cloud,
        ROOT_DISKS.of(group).keys() & EPHEMERAL_DISKS.of(group).keys(),
        {it.spec.flavor_id for it in group.recipes.values()},
    )
    servers = (it for it in task.before.own(Server) if not has_fallback_flavor(task.before, it))
    drifted = rolling.drifted and any(it.flavor_name != group.spec.flavor_name for it in servers)
    if flavors <= known or not (len(flavors) > 1 or drifted):
        return group
    found = {key: cloud.compute.find(f"/flavors/{key}") for key in flavors - known}
    for setting, field in ((ROOT_DISKS, "disk"), (EPHEMERAL_DISKS, "OS-FLV-EXT-DATA:ephemeral")):
        disks = {**setting.of(group), **{key: it["flavor"].get(field) or 0 for key, it in found.items() if it}}
        group = setting.set(group, {key: size for key, size in disks.items() if key in flavors})
    return group


def check_resize(context: Context, site: Site, server: Server) -> Items:
    spec = site.recipe.spec
    cannot = f"{site.member.name} cannot be resized to {spec.flavor_name}"
    flavor = (yield from context.ask(Bootable(spec.image_id, spec.flavor_id)))[1]
    if flavor is None or flavor.get("OS-FLV-DISABLED:disabled"):
        state = "disabled" if flavor else "gone"
        yield Problem(f"{cannot}: that flavor is {state}. Give it a configuration with another.", refuses=True)
    obstacles = yield from context.ask(resizing.ResizeObstacles(_running(context.world), spec.flavor_id))
    if reason := obstacles.get(server.id):
        yield Problem(f"{cannot}: {reason}. {resizing.OR_REPLACE}", refuses=True)


def resize(context: Context, site: Site, server: Server) -> Items:
    yield resizing.ResizeServer(site.label(), server, site.recipe.spec, context.intent.timeout)


def end_resize(context: Context, site: Site, server: Server, *, keep: bool) -> Items:
    write = resizing.ConfirmResize if keep else resizing.RevertResize
    yield write(site.label(), server, site.recipe.spec, context.intent.timeout)
    yield Wait(On.CLOUD)


def update(context: Context, site: Site, change: Change) -> Items:
    world, server, spec, former = context.world, change.server, site.recipe.spec, change.former
    mark = server.mark and replace(server.mark, key=spec.digest, version=site.recipe.version)
    wanted = metadata_for(world, site.member, spec)
    write = writes.UpdateServer(
        site.label(),
        server,
        mark,
        metadata={key: value for key, value in wanted.items() if server.metadata.get(key) != value},
        without_keys=tuple(key for key in former.metadata if key in server.metadata and key not in wanted),
        tags=tuple(tag for tag in spec.tags if tag not in server.tags),
        without_tags=tuple(tag for tag in former.tags if tag in server.tags and tag not in spec.tags),
        description=server.description if former.description == spec.description else spec.description or None,
    )
    if spec.config_drive and former.metadata != spec.metadata:
        yield Notice(
            f"The members of group '{context.group.name}' get their new metadata from the metadata service only: a "
            f"config drive keeps what it was made with. {resizing.OR_REPLACE}"
        )
    edits = write.metadata or write.without_keys or write.tags or write.without_tags
    if edits or write.description != server.description or mark != server.mark:
        yield write


@per_world
def _running(world: World) -> frozenset[str]:
    """One question for all, since its answer takes a look at the whole project."""
    servers = (member.server for member in world.staying)
    return frozenset(it.id for it in servers if it and it.created)
