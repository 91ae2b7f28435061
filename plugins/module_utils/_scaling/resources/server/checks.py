# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether what a recipe names is still there for Nova to boot from."""

from __future__ import annotations

from dataclasses import replace

from ...._cloud import compute, lookup
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import Code
from ...._core.frozen import frozen
from ...model.context import Context, Site
from ...model.plan import Items, Problem, Question
from ...model.snapshot import Server
from ...model.spec import LaunchSpec
from ..questions import WhoAsks, Zones


@frozen
class Bootable(Question[tuple[Json | None, Json | None]]):
    """The image and the flavor. Each is None if it is gone, or no longer visible."""

    image_id: str
    flavor_id: str

    def answer(self, cloud: Cloud) -> tuple[Json | None, Json | None]:
        flavor = cloud.compute.find(f"/flavors/{self.flavor_id}")
        return cloud.image.find(f"/images/{self.image_id}"), flavor["flavor"] if flavor else None


@frozen
class HasKeyPair(Question[bool]):
    name: str

    def answer(self, cloud: Cloud) -> bool:
        return lookup.has_key_pair(cloud, self.name)


@frozen
class ServerExists(Question[bool]):
    server_id: str

    def answer(self, cloud: Cloud) -> bool:
        return compute.server(cloud, self.server_id) is not None


def check(context: Context, site: Site) -> Items:
    spec = site.recipe.spec
    spec = replace(spec, flavor_id=site.fallback.id, flavor_name=site.fallback.name) if site.fallback else spec

    def cannot(why: str, *, only_if_serving: bool = False) -> Problem:
        return Problem(
            f"Group '{context.group.name}' cannot boot a server: {why}", refuses=True, only_if_serving=only_if_serving
        )

    image, flavor = yield from context.ask(Bootable(spec.image_id, spec.flavor_id))
    another = "Give it a configuration with another."
    if image is None or image["status"] != "active":
        yield cannot(
            f"its image {spec.image_name} ({spec.image_id}) is {image['status'] if image else 'gone'}. {another}"
        )
    elif flavor is None or flavor.get("OS-FLV-DISABLED:disabled"):
        yield cannot(
            f"its flavor {spec.flavor_name} ({spec.flavor_id}) is {'disabled' if flavor else 'gone'}. {another}"
        )
    elif not spec.boot_volume and not image.get("block_device_mapping"):
        needed = max(image.get("min_disk") or 0, (image.get("virtual_size") or image.get("size") or 0) / 2**30)
        if 0 < flavor["disk"] < needed:
            yield cannot(f"its image {spec.image_name} does not fit the disk of flavor {spec.flavor_name}. {another}")
        # Nova's default policy refuses this, but a cloud may allow it.
        if not flavor["disk"] and not _has_booted(context, spec) and not (yield from context.ask(WhoAsks())).admin:
            yield cannot(
                f"its flavor {spec.flavor_name} has no disk. Add `boot_from_volume`, or use another flavor.",
                only_if_serving=True,
            )
    if spec.key_name and not (yield from context.ask(HasKeyPair(spec.key_name))):
        yield cannot(
            f"this user has no key pair '{spec.key_name}'. "
            "Key pairs belong to a user, not to the project: import the public key under that name."
        )
    hinted = spec.scheduler_hints.get("same_host") or []
    for key in filter(lookup.is_uuid, map(str, hinted if isinstance(hinted, list) else [hinted])):
        if not (yield from context.ask(ServerExists(key))):
            yield cannot(f"the server {key} of its `same_host` hint is gone. {another}", only_if_serving=True)
    if site.zone and not (yield from context.ask(Zones())).get(site.zone):
        yield Problem(
            f"{site.member.name} cannot boot in the zone {site.zone}, which has no enabled host. "
            "Run again once it has, or give the group other `availability_zones`.",
            Code.NO_HOST,
        )


def _has_booted(context: Context, spec: LaunchSpec) -> bool:
    return any(it.launched and it.image_id and it.flavor_name == spec.flavor_name for it in context.world.own(Server))
