# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds out where the servers that a plan moves cannot run, so that the next plan does not send them there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._cloud import moves
from .._core.errors import FlotillaError
from . import demands
from .capacity import Capacity
from .fencing import Fencing
from .model import RESOURCE_CLASSES, Access, Flavor, Layout, Method, Misfit, Move, Origin, PlacedServer
from .observe import Observer
from .planners.board import fits, size_of
from .planners.evacuation import leaves_dead_host_as_one


class Fitting:
    """`flavor` is the one that the job resizes to. `force` says that its moves bypass the scheduler."""

    def __init__(self, observer: Observer, flavor: Flavor | None, *, force: bool) -> None:
        self._observer, self._flavor, self._force = observer, flavor, force
        self._images: dict[tuple[str, tuple[str, ...]], dict[str, str]] = {}
        self._fencing = Fencing(observer)

    def inform(self, layout: Layout, planned: Sequence[Move]) -> Layout | None:
        """The layout with what speaks against these moves, or None if it holds all of that already."""
        if informed := self._fencing.inform(layout, planned):
            return informed
        learned: dict[str, PlacedServer] = {}
        for move in planned:
            strict = self._force or move.method is Method.SHELVE or leaves_dead_host_as_one(layout, move)
            for mover in move.servers if strict or layout.access is Access.ADMIN else ():
                server = layout.servers[mover.id]  # a forecast's move has it where earlier ones leave it
                judged = self._judge(layout, server, self._observer.capacity, strict=strict)
                if _knows_more(judged, server):
                    learned[server.id] = judged
        # Or each server of that kind would cost a plan of its own.
        kinds = set() if self._flavor else {(server.origin, server.size) for server in learned.values()}
        for server in layout.servers.values() if kinds else ():
            if server.host and server.id not in learned and (server.origin, server.size) in kinds:
                learned[server.id] = self._judge(layout, server, self._observer.capacity, strict=False)
        return layout.with_servers(learned.values()) if learned else None

    def objection(self, layout: Layout, servers: Sequence[PlacedServer], host: str) -> str:
        """Why the host cannot take all these servers, on a fresh look. For the moment before they are taken down."""
        now = self._observer.hosts().get(host)
        if not now or not (now.enabled and now.up):
            return f"{host} takes no servers any more"
        capacity = Capacity(self._observer.cloud)
        arriving = [server for server in servers if server.host != host]
        if arriving and not fits(size_of(arriving), capacity.free(host, layout.devices)):
            return f"{host} has no room any more"
        judged = (self._judge(layout, server, capacity, strict=True) for server in arriving)
        return next((f"{server.unfit[host].reason} {host}" for server in judged if host in server.unfit), "")

    def _judge(self, layout: Layout, server: PlacedServer, capacity: Capacity | None, *, strict: bool) -> PlacedServer:
        """`strict` is for a move that Nova does not check in time. What may be a rule then counts as one."""
        if self._flavor and self._flavor.is_on(server):
            return server
        image = self._image(server.origin, strict=strict)
        barred = server.barred or demands.barred(server.origin.specs, image)
        if capacity is None:
            return replace(server, barred=barred)
        specs, size = server.origin.specs, server.size
        if self._flavor:
            specs, size = self._flavor.specs, self._flavor.size_for(volume_backed=server.volume_backed)
        if home := capacity.stock.get(server.host):
            # The image may have gained a trait since the boot. And Nova may have taken one kind of CPU for the other.
            image = {k: v for k, v in image.items() if not k.startswith("trait:") or k[len("trait:") :] in home.traits}
            size = tuple(
                0 if n.endswith("CPU") and n not in home.capacity else it
                for n, it in zip(RESOURCE_CLASSES, size, strict=False)
            )
        demand = demands.demand(size, specs, image)
        unfit = capacity.misfits(demand)
        if strict:
            unfit = self._doubts(layout, server, capacity, {trait for _group, trait in demand.traits}) | unfit
        return replace(server, barred=barred, unfit={**server.unfit, **unfit} if server.unfit else unfit)

    def _doubts(self, layout: Layout, server: PlacedServer, capacity: Capacity, traits: set[str]) -> dict[str, Misfit]:
        """Rules that no client can see to be in force, and that the server's present host meets."""

        def objection(host: str) -> str:
            metadata = list(capacity.aggregates.get(host, {}).values())
            return demands.aggregate_objection(server.origin.specs, traits, server.project, metadata)

        found = {}
        if not self._force and not objection(server.host):
            remedy = "put a host into the same aggregates as its own"
            found = {host: Misfit(reason, remedy) for host in layout.hosts if (reason := objection(host))}
        if (zone := layout.hosts[server.host].zone) and not self._observer.cloud.compute.supports(moves.SHOWS_PIN):
            reason = (
                f"it may be pinned to zone {zone}, which Nova shows only from microversion 2.96, and that rules out"
            )
            pin = Misfit(reason, f"use a host in {zone}")
            found |= {name: pin for name, host in layout.hosts.items() if host.zone not in ("", zone)}
        return found

    def _image(self, origin: Origin, *, strict: bool) -> Mapping[str, str]:
        key, cloud = (origin.image, origin.volumes), self._observer.cloud
        if key not in self._images:
            try:
                found = (
                    moves.image_properties(cloud, origin.image)
                    if origin.image
                    else moves.boot_volume_properties(cloud, origin.volumes)
                )
            except FlotillaError:
                if strict:
                    raise
                return dict(origin.properties or ())  # the scheduler checks this move before it begins
            self._images[key] = {
                name: str(value) for name, value in found.items() if name.startswith(("trait:", "hw_"))
            }
        if origin.properties is None:
            return self._images[key]
        return {k: v for k, v in self._images[key].items() if k.startswith("trait:")} | dict(origin.properties)


def _knows_more(judged: PlacedServer, server: PlacedServer) -> bool:
    return judged.barred != server.barred or not judged.unfit.keys() <= server.unfit.keys()
