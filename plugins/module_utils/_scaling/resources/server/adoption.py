# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking in a server that something else made, and letting one go alive."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from ...._cloud import lookup
from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.context import Context, Site
from ...model.group import Group
from ...model.handover import adopted_server
from ...model.marks import MEMBER_TAG, METADATA_KEY, group_tag
from ...model.observing import Reporter
from ...model.plan import Items, Label, Notice, Problem
from ...model.snapshot import Effect, Resource, Server
from ...model.spec import LaunchSpec, Recipe
from ...model.world import Member, Turn, View, World
from ...options.adopting import UNKNOWN, Adopter, Describer, Newcomer
from ...options.recipe import is_reserved
from . import reading
from .move_marks import ClearDrainMark
from .reading import ROLE
from .writes import OnServer

_MOST_TAGS = 50
_HEATS_OWN = "metering."


@frozen
class UnmarkServer(OnServer):
    action = "unmark_server"
    independent = True

    tags: tuple[str, ...]
    """Those to remove."""

    def expected(self) -> Effect:
        tags = tuple(it for it in self.server.tags if it not in self.tags)
        return Effect(patch={self.server.id: {"mark": None, "tags": tags}})

    def send(self, cloud: Cloud) -> Effect:
        path = f"/servers/{self.server.id}"
        if self.server.mark:
            cloud.compute.delete(f"{path}/metadata/{METADATA_KEY}")
        for tag in self.tags:
            cloud.compute.delete(f"{path}/tags/{quote(tag, safe='')}")
        return self.expected()


class ServerAdoption(Describer, Adopter, Reporter):
    def read_newcomers(self, cloud: Cloud, server_ids: Collection[str]) -> list[Server]:
        return reading.missing(cloud, set(server_ids), set())

    def describe(self, newcomer: Newcomer, spec: LaunchSpec) -> LaunchSpec:
        server = newcomer.server
        if server.image_id:
            spec = newcomer.resolver.with_image(spec, server.image_id)
        shape = (server.flavor_name, server.vcpus, server.ram)
        if shape != (spec.flavor_name, spec.vcpus, spec.ram):
            alike = (it["id"] for it in newcomer.resolver.flavors if (it["name"], it["vcpus"], it["ram"]) == shape)
            spec = replace(spec, flavor_id=next(alike, UNKNOWN), flavor_name=shape[0], vcpus=shape[1], ram=shape[2])
        shown = (key for key in spec.metadata if key in server.metadata)
        return replace(
            spec,
            key_name=server.key_name,
            config_drive=spec.config_drive and server.config_drive,
            description=spec.description and server.description,
            metadata={key: (spec.metadata if spec.substitute else server.metadata)[key] for key in shown},
            tags=tuple(it for it in spec.tags if it in server.tags),
        )

    def propose_recipe(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        servers, warn = [it.server for it in newcomers], newcomers[0].warn
        items = [{it for it in server.metadata.items() if _is_the_users(it[0])} for server in servers]
        tags = [set(filter(_is_the_users, server.tags)) for server in servers]
        descriptions = {server.description for server in servers}
        if uneven := sorted({key for key, value in set.union(*items) - set.intersection(*items)}):
            warn(f"The metadata {', '.join(uneven)} differs between the servers, so new ones do not get it.")
        if uneven := sorted(set.union(*tags) - set.intersection(*tags)):
            warn(f"Only some servers have the tags {', '.join(uneven)}, so new ones do not get them.")
        spec = replace(
            group.spec,
            metadata=dict(sorted(set.intersection(*items))),
            tags=tuple(sorted(set.intersection(*tags))),
            description=descriptions.pop() if len(descriptions) == 1 else None,
            config_drive=all(server.config_drive for server in servers),
        )
        for gap in _gaps(newcomers[0].resolver.cloud, spec):
            warn(f"{gap} Until that is mended, the group can boot no server.")
        return replace(group, spec=spec)

    def propose(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        zones = sorted({it.server.zone for it in newcomers if it.server.zone})
        return replace(group, availability_zones=tuple(zones)) if len(zones) > 1 else group

    def claim(self, newcomer: Newcomer, group: Group, slot: int, recipe: Recipe) -> Group:
        server = newcomer.server
        if server.status == "ERROR":
            raise newcomer.refusal("its status is ERROR. Mend it first.")
        if server.busy or server.moving or server.going:
            state = server.task or ("a move is unfinished" if server.moving else server.status)
            raise newcomer.refusal(f"it is busy ({state}). Run again once that has ended.")
        if server.locked:
            raise newcomer.refusal("it is locked, so it cannot be marked. Unlock it first.")
        if len({*server.tags, MEMBER_TAG, group_tag(group.name)}) > _MOST_TAGS:
            raise newcomer.refusal(f"Nova allows {_MOST_TAGS} tags, and the group needs two. Remove some.")
        # `retain` tells that its disk is to be saved, should the record be lost.
        mark = newcomer.world.mark(ROLE, slot, key=recipe.spec.digest, version=recipe.version, retain=True)
        return newcomer.take(group, server, mark)

    def adopt(self, context: Context, site: Site, server: Server) -> Items:
        mark = context.world.marked_as(server)
        if mark and mark.uid != context.group.uid:
            yield Problem(
                f"{server.name} was adopted by group '{mark.group}' at the same time. Take it out of one of the two "
                "groups with scaling_group_member and `state: detached`."
            )
        elif not mark and (server.busy or server.locked):
            yield Notice(f"{server.name} is busy or locked, so it is not yet marked as {site.member.name}. Run again.")

    def hand_over(self, world: World, member: Member) -> Iterator[Resource]:
        yield from member.all(Server)

    def detach(self, context: Context, label: Label, resource: Resource) -> Items:
        if not isinstance(resource, Server):
            return
        others = resource.mark is not None and resource.mark.uid != context.group.uid
        tags = tuple(
            it for it in (*(() if others else (MEMBER_TAG,)), group_tag(context.group.name)) if it in resource.tags
        )
        server = replace(resource, mark=None) if others else resource
        if not (server.mark or tags) or server.going:
            return
        if server.busy or server.locked or server.status == "ERROR":
            yield Notice(f"{server.name} has left the group, but cannot be unmarked in its present state. Run again.")
        else:
            yield from [ClearDrainMark(label, server)] if server.mark and server.drained else ()
            yield UnmarkServer(label, server, tags)

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        server = turn.server
        return {
            "server_name": server.name if server else None,
            "adopted": server is not None and server.id == adopted_server(world.group, member.number),
        }


def _is_the_users(word: str) -> bool:
    return not is_reserved(word) and not word.startswith(_HEATS_OWN)


def _gaps(cloud: Cloud, spec: LaunchSpec) -> Iterator[str]:
    if not spec.image_name and not (lookup.is_uuid(spec.image_id) and cloud.image.find(f"/images/{spec.image_id}")):
        yield "The servers' image is gone, or cannot be told: give the group a recipe with another."
    if spec.flavor_id == UNKNOWN:
        yield f"The servers' flavor {spec.flavor_name} is gone: give the group a recipe with another."
    if spec.key_name and not lookup.has_key_pair(cloud, spec.key_name):
        yield f"This user has no key pair '{spec.key_name}': import the public key under that name."
