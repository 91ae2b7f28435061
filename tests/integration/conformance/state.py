# SPDX-License-Identifier: GPL-3.0-or-later
"""What a cloud holds, in words that are the same on both stages."""

import re
from dataclasses import dataclass

from tests.simulator.services import cinder, neutron, nova

STAND_INS = {"starved": "m1.large"}
"""The sandbox's flavors are every project's, so one of them plays the flavor on which guests are sick."""


@dataclass(frozen=True)
class Listings:
    """As the APIs give them."""

    servers: list
    ports: list
    floating_ips: list
    volumes: list
    snapshots: list
    recordsets: list
    entries: dict
    """By the name of their pool."""
    names: dict
    """By id: those of the images and the security groups."""
    applications: dict
    """By the id of a server: what its roles have installed, from the variables that the module handed out."""


def simulated(project):
    entries = project.entries.values()
    return Listings(
        servers=nova.servers(project, {}, None)["servers"],
        ports=neutron.ports(project, {}, None)["ports"],
        floating_ips=neutron.floating_ips(project, {}, None)["floatingips"],
        volumes=cinder.volumes(project, {}, None)["volumes"],
        snapshots=cinder.snapshots(project, {}, None)["snapshots"],
        recordsets=list(project.recordsets.values()),
        entries={pool["name"]: [it for it in entries if it["pool_id"] == key] for key, pool in project.pools.items()},
        names=project.security_groups | {key: it["name"] for key, it in project.images.items()},
        applications={key: it["application"] for key, it in project.servers.items()},
    )


class Reader:
    """It calls a thing by the step after which it was first seen, so one that was kept differs from a new one."""

    def __init__(self, setup):
        self._zones_are_chosen, self._labels = setup.fallback, {}

    def read(self, cloud, step):
        """A sorted line for each resource."""
        for key, name in cloud.names.items():
            self._labels.setdefault(key, re.sub(r"-\d+$", f"@{step}", name))
        self._step = step
        for server in cloud.servers:
            self._name(server, "server", _mark(server["metadata"].get("flotilla"), "slot", "turn"), server["name"])
        for port in cloud.ports:
            self._name(port, "port", _mark(port.get("description"), "slot", "turn"), port["name"])
        for address in cloud.floating_ips:
            self._name(address, "floating IP", _mark(address.get("description"), "role", "slot"), "")
        for volume in cloud.volumes:
            self._name(volume, "volume", _mark(volume["metadata"].get("flotilla"), "slot", "turn"), volume["name"])
        for snapshot in cloud.snapshots:
            self._name(snapshot, "snapshot", _mark(snapshot["metadata"].get("flotilla"), "slot"), "")
        holders = {it["fixed_ips"][0]["ip_address"]: self._labels[it["id"]] for it in cloud.ports}
        holders |= {it["floating_ip_address"]: self._labels[it["id"]] for it in cloud.floating_ips}
        return sorted(
            [
                *(self._server(it, cloud.applications.get(it["id"])) for it in cloud.servers),
                *map(self._port, cloud.ports),
                *map(self._floating_ip, cloud.floating_ips),
                *map(self._volume, cloud.volumes),
                *map(self._snapshot, cloud.snapshots),
                *(_entry(pool, it, holders) for pool, entries in cloud.entries.items() for it in entries),
                *(_recordset(it, holders) for it in cloud.recordsets),
            ]
        )

    def _name(self, item, kind, place, name):
        self._labels.setdefault(item["id"], f"<{kind} {place or _plain(name)} @{self._step}>")

    def _label(self, key):
        return self._labels.get(key, "<unknown>") if key else None

    def _server(self, server, application):
        flavor = server["flavor"]["original_name"]
        return _line(
            self._label(server["id"]),
            name=_plain(server["name"]),
            status=server["status"],
            locked=server["locked"],
            image=self._label(server["image"] and server["image"]["id"]),
            flavor=STAND_INS.get(flavor, flavor),
            zone=self._zones_are_chosen and server["status"] == "ACTIVE" and server["OS-EXT-AZ:availability_zone"],
            metadata=_metadata(server),
            application=application,
            tags=sorted(server["tags"]),
            volumes=sorted(
                (self._label(it["id"]), it["delete_on_termination"])
                for it in server["os-extended-volumes:volumes_attached"]
            ),
        )

    def _port(self, port):
        return _line(
            self._label(port["id"]),
            name=port["name"],
            mark=_mark(port.get("description")),
            on=self._label(port["device_id"]),
            security_groups=sorted(map(self._label, port["security_groups"])),
        )

    def _floating_ip(self, address):
        on = self._label(address["port_id"])
        return _line(self._label(address["id"]), mark=_mark(address.get("description")), on=on)

    def _snapshot(self, snapshot):
        return _line(
            self._label(snapshot["id"]),
            name=snapshot["name"].partition("@")[0],
            status=snapshot["status"],
            size=snapshot["size"],
            mark=_mark(snapshot["metadata"].get("flotilla")),
            of=self._label(snapshot["volume_id"]),
        )

    def _volume(self, volume):
        return _line(
            self._label(volume["id"]),
            name=volume["name"],
            status=volume["status"],
            image=self._label(volume.get("volume_image_metadata", {}).get("image_id")),
            mark=_mark(volume["metadata"].get("flotilla")),
            on=[self._label(it["server_id"]) for it in volume["attachments"]],
        )


def _entry(pool, entry, holders):
    return _line(
        f"<entry of pool {pool}>",
        name=entry["name"],
        to=holders.get(entry["address"]),
        enabled=entry["admin_state_up"],
        weight=entry["weight"],
        status=entry["operating_status"],
        mark=" ".join(filter(None, map(_mark, entry["tags"]))),
    )


def _recordset(recordset, holders):
    name, values = recordset["name"].partition(".")[0], [holders.get(it) for it in recordset["records"]]
    return _line(f"<DNS record {name}>", to=values, mark=_mark(recordset["description"]))


def _line(label, **facts):
    return " ".join([label, *(f"{key}={value!r}" for key, value in facts.items())])


def _plain(name):
    """Each stage numbers the servers that are made by hand in its own way."""
    return re.sub(r"^old-\d+$", "old", name)


def _metadata(server):
    return {key: _mark(value) if key == "flotilla" else value for key, value in sorted(server["metadata"].items())}


def _mark(text, *keys):
    """Without the words that hold an id or a digest of ids."""
    words = (text or "").split() if (text or "").startswith("flotilla/") else ()
    wanted = keys or ("role", "slot", "turn", "version", "retain")
    return " ".join(it for it in words if it.partition("=")[0] in wanted)
