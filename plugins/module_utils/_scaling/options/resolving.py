# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A recipe's names turned into ids, and checked against each other."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..._cloud import extensions, lookup
from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from ..._cloud.service import Service
from ..._core.errors import InvalidInput
from ..model.marks import Mark
from ..model.spec import Disk, LaunchSpec, Nic
from .placeholders import volume_fault


class Resolver:
    """Asks the cloud for each list once."""

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.names: dict[str, str] = {}
        """By id: the networks and subnets that it has come across."""
        self.networks: dict[str, Json] = {}
        """By id: those of the recipes that it has resolved."""
        self.bootables: list[tuple[Json, Json]] = []
        """The image and the flavor of each of those."""
        self._shown: dict[str, Json] = {}
        self._external: dict[str | None, Json] = {}

    def recipe(self, named: LaunchSpec, options: Mapping[str, Any]) -> LaunchSpec:
        with self.cloud.executor(3) as pool:  # three services
            images = pool.submit(self._image, named.image_id, options["image_exclude"])
            flavors, nics = pool.submit(self._flavor, named.flavor_id, options), pool.submit(self._nics, named.nics)
        image, flavor = images.result(), flavors.result()
        _check_fit(image, flavor, named.boot_volume)
        self.bootables.append((image, flavor))
        groups = named.security_group_ids
        spec = replace(
            named,
            image_id=image["id"],
            image_name=image["name"] or "",
            disk_bus=_disk_bus(image),
            flavor_id=flavor["id"],
            flavor_name=flavor["name"],
            vcpus=flavor["vcpus"],
            ram=flavor["ram"],
            nics=nics.result(),
            security_group_ids=None if groups is None else tuple(sorted({self.security_group(it) for it in groups})),
            boot_volume=self._disk(named.boot_volume) if named.boot_volume else None,
            data_volumes=tuple(map(self._disk, named.data_volumes)),
        )
        if fault := volume_fault(spec):
            raise InvalidInput(f"The launch configuration {fault}")
        return spec

    def check_new_recipe(self, spec: LaunchSpec) -> None:
        """The names that stay names. They are checked only when a recipe is new, to keep a rerun cheap."""
        if spec.key_name and not lookup.has_key_pair(self.cloud, spec.key_name):
            raise InvalidInput(f"This user has no key pair named '{spec.key_name}'. Key pairs belong to a user.")
        if any(nic.address_pairs for nic in spec.nics):
            extensions.require(self.cloud, extensions.ADDRESS_PAIRS, "allowed_address_pairs")
        if spec.availability_zone:
            self.check_zones([spec.availability_zone])
        if spec.has_volumes and not self.cloud.offers("block-storage"):
            raise InvalidInput("The configuration has volumes, but this cloud's catalog lists no Cinder.")

    def check_zones(self, zones: Collection[str]) -> None:
        if unknown := [zone for zone in zones if zone not in self._zones]:
            raise InvalidInput(
                f"There is no availability zone '{unknown[0]}'. The cloud has: {', '.join(self._zones)}."
            )

    def security_group(self, wanted: str) -> str:
        """A security group's name wins over a scaling group's."""
        if own := [it for it in self._own_security_groups if wanted in (it["id"], it["name"])]:
            return str(lookup.pick("security group", wanted, own)["id"])
        marks = {it["id"]: Mark.parse(it.get("description")) for it in self._own_security_groups}
        theirs = [key for key, mark in marks.items() if mark and mark.group == wanted]
        if len(theirs) == 1 and not lookup.security_groups_called(self.cloud, wanted):
            return str(theirs[0])
        return str(lookup.security_group(self.cloud, wanted)["id"])

    def external_network(self, wanted: str | None) -> Json:
        if wanted not in self._external:
            self._external[wanted] = self._external_network(wanted)
        return self._external[wanted]

    def _external_network(self, wanted: str | None) -> Json:
        if not wanted:
            return _only(
                self.cloud.network.list("/networks", "networks", params={"router:external": "true"}),
                "floating_ip.network",
            )
        network = lookup.network(self.cloud, wanted)
        if not network.get("router:external"):
            raise InvalidInput(f"The network '{wanted}' is not external, so it has no floating IPs to give.")
        return network

    def subnets(self, network_id: str) -> list[Json]:
        found = self.cloud.network.list("/subnets", "subnets", params={"network_id": network_id})
        self.names |= {subnet["id"]: subnet["name"] for subnet in found}
        return found

    def network(self, network_id: str) -> Json:
        """Empty if it is not visible."""
        return dict(self._found(self.cloud.network, f"/networks/{network_id}").get("network", {}))

    def with_image(self, spec: LaunchSpec, image_id: str) -> LaunchSpec:
        """With the image of a server that runs, which may be gone."""
        if image_id == spec.image_id:
            return spec
        image = self._found(self.cloud.image, f"/images/{image_id}")
        return replace(spec, image_id=image_id, image_name=image.get("name") or "", disk_bus=_disk_bus(image))

    @cached_property
    def flavors(self) -> list[Json]:
        return lookup.flavors(self.cloud)

    def _found(self, service: Service, path: str) -> Json:
        if path not in self._shown:
            self._shown[path] = service.find(path) or {}
        return self._shown[path]

    def learn_names(self, network_ids: Collection[str]) -> None:
        if unknown := sorted(set(network_ids) - self.names.keys()):
            found = self.cloud.network.list("/networks", "networks", params={"id": unknown, "fields": ["id", "name"]})
            self.names |= {network["id"]: network["name"] for network in found}

    def _image(self, wanted: str, exclude: str | None) -> Json:
        image = lookup.image(self.cloud, wanted)
        if exclude and exclude in (image["name"] or ""):
            raise InvalidInput(f"The image '{image['name']}' is ruled out by `image_exclude`.")
        if image["status"] != "active":
            raise InvalidInput(f"The image '{wanted}' is {image['status']}, so no server can boot from it.")
        return image

    def _flavor(self, wanted: str, options: Mapping[str, Any]) -> Json:
        if wanted:
            return lookup.flavor(self.cloud, wanted)
        ram, include = options["flavor_ram"], options["flavor_include"] or ""
        fitting = [it for it in lookup.flavors(self.cloud) if it["ram"] >= ram and include in it["name"]]

        def preference(flavor: Json) -> tuple[Any, ...]:
            """Without a boot volume, Nova by default refuses a flavor that has no disk."""
            diskless = not flavor["disk"] and not options["boot_from_volume"]
            return diskless, flavor["ram"], flavor["vcpus"], flavor["disk"], flavor["id"]

        found = next((it for it in sorted(fitting, key=preference) if lookup.is_offered(self.cloud, it)), None)
        if found is None:
            raise InvalidInput(f"No flavor has {ram} MiB of RAM{f' and {include!r} in its name' if include else ''}.")
        return found

    def _nics(self, named: tuple[Nic, ...]) -> tuple[Nic, ...]:
        if not named and (default := self.cloud.configured_network("default_interface")):
            named = (Nic(default),)
        if named:
            found = lookup.networks(self.cloud, [nic.network_id for nic in named])
        else:
            visible = lookup.usable(self.cloud, self.cloud.network.list("/networks", "networks"))
            named, found = (Nic(""),), [_only([it for it in visible if not it.get("router:external")], "network")]
        for network in found:
            if not network["subnets"]:
                raise InvalidInput(f"The network '{network['name']}' has no subnet, so a server would get no address.")
            self.names[network["id"]], self.networks[network["id"]] = network["name"], network
        return tuple(self._nic(nic, network) for nic, network in zip(named, found, strict=True))

    def _nic(self, named: Nic, network: Json) -> Nic:
        usual = network.get("port_security_enabled", True)
        secure = named.port_security if named.own_port_security else usual
        if named.address_pairs and not secure:
            raise InvalidInput(
                f"The NIC on '{network['name']}' has no port security, so it may use any address, and Neutron refuses "
                "`allowed_address_pairs`. Leave them out, or give the NIC `port_security: true`."
            )
        nic = replace(named, network_id=network["id"], port_security=secure, own_port_security=secure != usual)
        if not nic.subnet_id:
            return nic
        subnets = self.subnets(network["id"])
        if all(nic.subnet_id not in (it["id"], it["name"]) for it in subnets):
            choices = ", ".join(f"{it['name'] or it['id']} ({it['cidr']})" for it in subnets[:10])
            raise InvalidInput(f"The network '{network['name']}' has no subnet '{nic.subnet_id}'. It has: {choices}.")
        return replace(nic, subnet_id=lookup.pick("subnet", nic.subnet_id, subnets)["id"])

    def _disk(self, disk: Disk) -> Disk:
        if not disk.volume_type:
            return disk
        return replace(disk, volume_type=lookup.pick("volume type", disk.volume_type, self._volume_types)["id"])

    @cached_property
    def _own_security_groups(self) -> list[Json]:
        return lookup.security_groups(self.cloud)

    @cached_property
    def _volume_types(self) -> list[Json]:
        return self.cloud.volume.list("/types", "volume_types")

    @cached_property
    def _zones(self) -> list[str]:
        return sorted(it["zoneName"] for it in self.cloud.compute.get("/os-availability-zone")["availabilityZoneInfo"])


def _only(networks: list[Json], option: str) -> Json:
    if len(networks) != 1:
        choices = ", ".join(f"{it['name']} ({it['id']})" for it in networks[:10]) or "none"
        raise InvalidInput(f"`{option}` is needed unless exactly one network fits. This project sees: {choices}.")
    return networks[0]


def _disk_bus(image: Json) -> str:
    return str(image.get("hw_disk_bus") or "virtio").lower()


def root_snapshot(image: Json) -> Json:
    """Nova's entry for the volume snapshot that stands for the image's root disk. Empty if there is none."""
    with suppress(ValueError, TypeError, AttributeError, KeyError):  # its owner may have written anything there
        for disk in json.loads(image.get("block_device_mapping") or "[]"):
            if (disk.get("source_type"), str(disk.get("boot_index"))) == ("snapshot", "0"):
                return {"snapshot_id": str(disk["snapshot_id"]), "size": int(disk.get("volume_size") or 0)}
    return {}


def disk_needed(image: Json) -> int:
    """In whole GiB. Cinder finds that an image does not fit only once it has accepted the volume."""
    size = max(image.get("virtual_size") or 0, image.get("size") or 0)
    return max(int(image.get("min_disk") or 0), math.ceil(size / 2**30), int(root_snapshot(image).get("size", 0)))


def _check_fit(image: Json, flavor: Json, boot_volume: Disk | None) -> None:
    disk, holder = (
        (boot_volume.size, "`volume_size`") if boot_volume else (flavor["disk"], f"flavor '{flavor['name']}'")
    )
    needed = disk_needed(image) if boot_volume else image.get("min_disk", 0)
    if disk and needed > disk:
        raise InvalidInput(f"The image '{image['name']}' needs a disk of {needed} GiB, but {holder} gives {disk}.")
    if image.get("min_ram", 0) > flavor["ram"]:
        raise InvalidInput(
            f"The image '{image['name']}' needs {image['min_ram']} MiB of RAM, "
            f"but flavor '{flavor['name']}' has {flavor['ram']}."
        )
