# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds layouts from Nova and Placement, with as much in them as the caller's role may see."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from .._cloud import compute, hosts, lookup, moves
from .._cloud.connection import Cloud
from .._cloud.replies import Json
from .._core.errors import Code, FlotillaError, Refused
from .._core.times import format_time, parse_time
from . import demands, marks, member_marks
from .capacity import Capacity
from .model import (
    AWAITING_CONFIRMATION,
    NO_LIMITS,
    OFFLOADED,
    RESOURCE_CLASSES,
    UNKNOWN,
    UNLIMITED,
    Access,
    Flavor,
    Host,
    Layout,
    Origin,
    Pairs,
    PlacedServer,
    PolicyGroup,
    Resources,
    host_id,
)
from .nearby import Nearby

ENDED = ("completed", "confirmed", "done", "reverted", "error", "failed", "cancelled")  # statuses of a migration
_GUEST_STATES = {1: "ACTIVE", 3: "PAUSED"}


class Observer:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self._services = hosts.compute_services(cloud)
        self._services_unread = self._keystone_answers = True
        self._dead: frozenset[str] = frozenset()
        self._devices: tuple[str, ...] = ()
        self._wide = self._surveyed = False
        self.nearby = Nearby(cloud)
        self.capacity: Capacity | None = None  # as of the last layout, for an admin
        self.supposed_disabled: dict[str, str] | None = None
        """For check mode: the hosts that a killed run left enabled, with their reasons. None until that is known."""

    @cached_property
    def access(self) -> Access:
        """Asked of Nova and not read from the token, since a cloud's policy may use other names."""
        if self._services is not None:
            return Access.ADMIN
        return Access.MANAGER if moves.may_migrate(self.cloud) else Access.MEMBER

    @property
    def names_hosts_to_unshelve(self) -> bool:
        return self.access is Access.ADMIN and self.cloud.compute.supports(moves.UNSHELVE_TO_HOST)

    @property
    def role_to_migrate(self) -> str:
        """For a caller whom Nova refuses. Managers may migrate from Nova 32, which ends at 2.100 as 31 does."""
        if "manager" in self.cloud.roles or not self.cloud.compute.supports("2.100"):
            return "the admin role on this cloud"
        return "the manager role" + (
            "" if self.cloud.compute.supports("2.101") else ", or before Nova 32 the admin role"
        )

    def require_admin(self, feature: str) -> None:
        if self.access < Access.ADMIN:
            raise Refused(f"{feature} needs the admin role, and these credentials lack it.", code=Code.FORBIDDEN)

    def project_name(self, project: str) -> str:
        """Its id, where Keystone does not tell."""
        try:
            return lookup.project_name(self.cloud, project) if self._keystone_answers else project
        except FlotillaError:
            self._keystone_answers = False
            return project

    def hosts(self) -> dict[str, Host]:
        """The compute hosts, without their capacity; none for a caller who may not see them."""
        if self._services is not None and not self._services_unread:
            self._services = hosts.compute_services(self.cloud)
        self._services_unread = False
        found = self.known_hosts
        self._dead = frozenset(name for name, host in found.items() if host.forced_down)
        return found

    @property
    def known_hosts(self) -> dict[str, Host]:
        """As they were last read."""
        found = {service["host"]: _host(service) for service in self._services or ()}
        for name in found.keys() & (supposed := self.supposed_disabled or {}).keys():
            found[name] = replace(found[name], enabled=False, disabled_reason=supposed[name])
        return found

    def layout(self, *, all_projects: bool, for_moves: bool = True, around: Collection[str] = ()) -> Layout:
        """With `around`, it may hold only the servers that matter to the emptying of those hosts."""
        known = self.hosts()
        partial = self._may_be_partial(known, around)
        raw_groups, raws = self.nearby.read(around) if partial else self._everything(all_projects)
        groups = {raw["id"]: _group(raw) for raw in raw_groups}
        group_of = {member: group.id for group in groups.values() for member in group.members}
        used = {name for raw in raws.values() for name in demands.devices(_specs(raw.get("flavor") or {}))}
        self._devices = tuple(sorted(used))
        servers = {key: self._server(raw, group_of.get(key, "")) for key, raw in raws.items()}
        if around:
            self.nearby.followed.update(s.id for s in servers.values() if s.host in around or s.mark or s.drained)
        unlimited = NO_LIMITS + (UNLIMITED,) * len(self._devices)
        if for_moves and self.access is Access.ADMIN:
            known = self._with_capacity(known)
            servers = {key: self._with_other_end(server, known) for key, server in servers.items()}
        elif for_moves:
            known = _unseen_hosts(groups.values(), unlimited)
        for server in servers.values():
            for name in {server.host, server.also_on} - {""} - known.keys():
                # To an admin, a host without a service is one that nothing can be sent to.
                known[name] = Host(name, free=unlimited, enabled=self.access < Access.ADMIN)
        return Layout(
            known,
            servers,
            groups,
            self.access,
            self.names_hosts_to_unshelve,
            self._devices,
            self.role_to_migrate,
            partial,
        )

    @contextmanager
    def widened(self) -> Iterator[None]:
        """No layout is partial meanwhile."""
        self._wide = True
        try:
            yield
        finally:
            self._wide = False

    def _may_be_partial(self, known: Mapping[str, Host], around: Collection[str]) -> bool:
        # A drain that was cut short leaves its host disabled, and only a listing of all finds the servers that it
        # marked and that have landed since: Nova cannot filter by metadata.
        was_disabled = not self._surveyed and any(not known[name].enabled for name in around if name in known)
        self._surveyed |= bool(around)
        return bool(around) and not (was_disabled or self._wide) and self.cloud.compute.supports(moves.SHOWS_GROUP)

    def _everything(self, all_projects: bool) -> tuple[list[Json], dict[str, Json]]:
        # Groups before servers: a member that is then missing was deleted, or cannot be read.
        groups = compute.server_groups(self.cloud, all_projects=all_projects)
        servers = {raw["id"]: raw for raw in moves.servers(self.cloud, all_projects=all_projects)}
        for member in {member for group in groups for member in group["members"]} - servers.keys():
            if raw := moves.living_server(self.cloud, member):
                servers[member] = raw
        return groups, servers

    def server(self, server_id: str, group: str) -> PlacedServer | None:
        """One server as it is now, or None if it is gone."""
        raw = moves.server(self.cloud, server_id)
        return self._server(raw, group) if raw and raw["status"] not in moves.GONE else None

    def peers(self, server: PlacedServer) -> list[PlacedServer]:
        """The other members of its group as they are now, with both ends of their moves."""
        members = (member for member in moves.group_members(self.cloud, server.group) if member != server.id)
        peers = [peer for member in members if (peer := self.server(member, server.group))]
        return [self._with_other_end(peer, ()) for peer in peers] if self.access is Access.ADMIN else peers

    def last_migration(self, server: PlacedServer) -> Json | None:
        return next(iter(self.migrations({"instance_uuid": server.id})), None)

    def recent_migrations(self, seconds: float) -> list[Json]:
        return self.migrations({"changes-since": format_time(self.cloud.compute.now() - seconds)})

    def migrations(self, filters: Json) -> list[Json]:
        if self.access < Access.MANAGER:
            return []
        return moves.migrations(self.cloud, filters, all_projects=self.access is Access.ADMIN)

    def _server(self, raw: Json, group: str) -> PlacedServer:
        if raw["status"] == UNKNOWN and "hostId" not in raw:  # all that Nova knows while the server's cell is down
            nothing = (0,) * (len(RESOURCE_CLASSES) + len(self._devices))
            return PlacedServer(raw["id"], raw["id"], "", raw.get("tenant_id", ""), group, UNKNOWN, size=nothing)
        if self.access is Access.ADMIN and raw["hostId"] and "OS-EXT-SRV-ATTR:host" not in raw:
            raise Refused(
                "These credentials may list compute services, but not see which host a server is on. "
                "That needs the admin role, or Nova's policy os_compute_api:os-extended-server-attributes.",
                code=Code.FORBIDDEN,
            )
        host = (raw.get("OS-EXT-SRV-ATTR:host") if self.access is Access.ADMIN else raw["hostId"]) or ""
        task = raw.get("OS-EXT-STS:task_state") or ""
        if host in self._dead and not task.startswith("rebuild"):
            task = ""  # it will never end, and evacuation does not mind it
        flavor, volume_backed = flavor_from(raw["flavor"]), not raw["image"]
        origin, devices = _origin(raw, flavor), demands.devices(flavor.specs)
        return PlacedServer(
            id=raw["id"],
            name=raw["name"],
            host=host,
            project=raw["tenant_id"],
            group=group,
            status=raw["status"] if task or host not in self._dead else _resting_status(raw),
            task=task or ("shelving_offloading" if raw["status"] == OFFLOADED and host else ""),
            locked=raw["locked"],
            lock_reason=raw.get("locked_reason") or "",
            size=(*flavor.size_for(volume_backed=volume_backed), *(devices[name] for name in self._devices)),
            flavor=flavor.name,
            root_gb=flavor.root_gb,
            pinned_zone=raw.get("pinned_availability_zone") or "",
            volume_backed=volume_backed,
            ephemeral=flavor.ephemeral,
            host_id=raw["hostId"],
            consent=raw["metadata"].get(member_marks.CONSENT_KEY, "").strip().lower(),
            stopped_on=raw["metadata"].get(member_marks.STOPPED_KEY, ""),
            home=marks.decode_home(raw["metadata"].get(marks.HOME_KEY)),
            mark=marks.decode(raw["metadata"].get(member_marks.MOVE_KEY, "")),
            drained=member_marks.decode_drained(raw["metadata"].get(member_marks.DRAINED_KEY)),
            metadata=raw["metadata"],
            tags=tuple(raw.get("tags", ())),
            shape=flavor.shape,
            updated=parse_time(raw["updated"]),
            guest=_GUEST_STATES.get(raw.get("OS-EXT-STS:power_state", 0), ""),
            volumes=_volumes(raw),
            origin=origin,
            barred=demands.barred(origin.specs, dict(origin.properties or ())),
        )

    def _with_other_end(self, server: PlacedServer, names: Iterable[str]) -> PlacedServer:
        if server.moving or server.status == AWAITING_CONFIRMATION:
            migration = self.last_migration(server)
            if migration and migration["status"] not in ENDED:
                ends = {migration["source_compute"], migration["dest_compute"]} - {server.host, None}
                return replace(server, also_on=min(ends, default=""))
        if server.mark and not server.host:
            return replace(server, also_on=host_named(names, server.project, server.mark.destination))
        return server

    def _with_capacity(self, known: dict[str, Host]) -> dict[str, Host]:
        self.capacity = capacity = Capacity(self.cloud)
        return {
            name: replace(
                host, free=capacity.free(name, self._devices), aggregates=frozenset(capacity.aggregates.get(name, ()))
            )
            for name, host in known.items()
        }


def host_named(names: Iterable[str], project: str, wanted: str) -> str:
    """The host that a project knows by the hostId `wanted`, or nothing. A name may be a hostId itself."""
    return next((name for name in names if wanted in (name, host_id(project, name))), "") if wanted else ""


def flavor_from(raw: Json) -> Flavor:
    """From a flavor, or from the copy of one that a server holds."""
    specs = raw.get("extra_specs") or {}
    cpus = (0, raw["vcpus"]) if specs.get("hw:cpu_policy") == "dedicated" else (raw["vcpus"], 0)
    ephemeral = raw.get("ephemeral", raw.get("OS-FLV-EXT-DATA:ephemeral")) or 0
    disk = raw["disk"] + ephemeral + -(-int(raw.get("swap") or 0) // 1024)
    size = tuple(
        int(override) if (override := str(specs.get(f"resources:{name}", ""))).isdecimal() else amount
        for name, amount in zip(RESOURCE_CLASSES, (*cpus, raw["ram"], disk), strict=True)
    )
    shape = (raw["vcpus"], raw["ram"], raw["disk"], disk)
    return Flavor(
        str(raw.get("id", "")),
        raw.get("original_name") or raw["name"],
        size,
        raw["disk"],
        shape,
        _specs(raw),
        bool(ephemeral),
    )


def _specs(flavor: Json) -> Pairs:
    return tuple(sorted((key, str(value)) for key, value in (flavor.get("extra_specs") or {}).items()))


def _volumes(raw: Json) -> tuple[str, ...]:
    return tuple(it["id"] for it in raw.get("os-extended-volumes:volumes_attached", ()))


def _origin(raw: Json, flavor: Flavor) -> Origin:
    if not raw["image"]:
        return Origin(flavor.specs, volumes=_volumes(raw))
    shown = raw["image"].get("properties")
    properties = None if shown is None else tuple(sorted((k, str(v)) for k, v in shown.items() if k.startswith("hw_")))
    return Origin(flavor.specs, raw["image"]["id"], properties)


def _resting_status(raw: Json) -> str:
    """The status without the task that colours it, such as REBOOT."""
    return {"active": "ACTIVE", "stopped": "SHUTOFF"}.get(raw.get("OS-EXT-STS:vm_state", ""), str(raw["status"]))


def _host(service: Json) -> Host:
    return Host(
        name=service["host"],
        zone=service.get("zone", ""),
        enabled=service["status"] == "enabled",
        up=service.get("state") == "up",
        forced_down=bool(service.get("forced_down")),
        disabled_reason=service.get("disabled_reason") or "",
        service_id=service.get("id", ""),  # none while its cell is down
        heartbeat=service.get("updated_at") or "",
    )


def _group(raw: Json) -> PolicyGroup:
    limit = int((raw.get("rules") or {}).get("max_server_per_host", 1))
    return PolicyGroup(raw["id"], raw["name"], raw["policy"], tuple(raw["members"]), limit, raw["project_id"])


def _unseen_hosts(groups: Iterable[PolicyGroup], free: Resources) -> dict[str, Host]:
    """Stand-ins for the hosts that only the scheduler knows: enough for the largest group to spread over."""
    count = max((len(group.members) for group in groups), default=0) + 1
    return {name: Host(name, free=free) for name in (f"unseen host {number}" for number in range(count))}
