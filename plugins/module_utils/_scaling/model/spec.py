# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The recipe for a server, with every name resolved to an id."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from dataclasses import field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any

from ..._core.frozen import frozen
from ..._core.sealing import Sealed

LABELS = ("image_name", "flavor_name", "vcpus", "ram", "disk_bus", "config_version")
VOLUME_WORD = "volume:"
PLACEHOLDER = re.compile(rf"%(name|slot|group|zone|fixed_ip|floating_ip|{VOLUME_WORD}[^%\n]{{0,64}})%")


@frozen
class AddressPair:
    """An address that a port may send from, besides its own."""

    ip_address: str
    mac_address: str | None = None
    """None stands for the port's own."""


@frozen
class Nic:
    network_id: str
    tag: str | None = None
    port_security: bool = True
    """Neutron refuses security groups on a network without it."""
    own_port_security: bool = False
    """`port_security` is the user's choice, and not what the network gives a port."""
    subnet_id: str | None = None
    address_pairs: tuple[AddressPair, ...] = ()
    vnic_type: str = "normal"


@frozen
class Disk:
    name: str
    size: int
    retain: bool
    volume_type: str | None = None


@frozen
class Flavor:
    id: str
    name: str
    vcpus: int
    ram: int


@frozen
class Application:
    """What a version's roles make of a server."""

    id: str = ""
    """Ends the recipe's digest. Empty for files that the group had before it first heard of them."""
    variables: Sealed | None = None
    """A JSON object."""
    roles: str = ""
    """The fingerprint of their files."""


@frozen
class LaunchSpec:
    image_id: str
    flavor_id: str
    nics: tuple[Nic, ...]
    image_name: str = ""
    flavor_name: str = ""
    vcpus: int = 0
    ram: int = 0
    security_group_ids: tuple[str, ...] | None = None
    """None stands for the project's `default` group."""
    key_name: str | None = None
    userdata: str | None = field(default=None, repr=False)
    """In base64, as a task gives it. Only earlier releases stored it so."""
    metadata: dict[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    config_drive: bool = False
    description: str | None = None
    scheduler_hints: dict[str, Any] = field(default_factory=dict)
    availability_zone: str | None = None
    boot_volume: Disk | None = None
    data_volumes: tuple[Disk, ...] = ()
    substitute: bool = False
    """`userdata` and the values of `metadata` have placeholders, such as %name%."""
    sealed_userdata: Sealed | None = None
    sealed_placeholders: frozenset[str] = frozenset()
    """Those of the sealed userdata, for who cannot open it."""
    disk_bus: str = ""
    """The image's `hw_disk_bus`, or Nova's default. Earlier releases did not store it."""
    application: Application | None = None
    """Only a group's own copy of a recipe has one."""
    config_version: int = 0
    """In a group that counts its own versions: the launch configuration's number for the recipe."""

    @cached_property
    def bare(self) -> LaunchSpec:
        """As a launch configuration has it. It is all that a server's disks are made from."""
        return replace(self, application=None, config_version=0) if self.application or self.config_version else self

    @property
    def variables(self) -> Sealed | None:
        return self.application.variables if self.application else None

    @property
    def roles(self) -> str:
        return self.application.roles if self.application else ""

    @cached_property
    def digest(self) -> str:
        """Equal for equal recipes. Servers carry it, so it must not change between releases."""
        if self.application:
            return ".".join(filter(None, (self.bare.digest, self.application.id)))
        recipe = {key: it for key, it in _digested(self).items() if key not in LABELS and it not in ("", [], {})}
        recipe["default_security_group"] = self.security_group_ids is None
        if self.sealed_userdata:
            recipe["sealed_userdata"] = self.sealed_userdata.id
        digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]
        return f"s{digest}" if self.sealed_userdata else digest

    @cached_property
    def server_digest(self) -> str:
        """Equal for recipes that differ only in what changes without a new server."""
        disks = tuple(replace(disk, size=0, retain=True, volume_type=None) for disk in self.data_volumes)
        return replace(self, data_volumes=disks, boot_volume=self.boot_disk).digest

    @cached_property
    def placeholders(self) -> frozenset[str]:
        """Those that `substitute` fills in."""
        texts = self.metadata.values() if self.substitute else ()
        return self.userdata_placeholders.union(*map(PLACEHOLDER.findall, texts))

    @property
    def userdata_placeholders(self) -> frozenset[str]:
        return self.sealed_placeholders.union(PLACEHOLDER.findall(self.userdata_text) if self.substitute else ())

    @property
    def volumes_named(self) -> list[str]:
        """Each NAME of a %volume:NAME% that is filled in."""
        return sorted(it.removeprefix(VOLUME_WORD) for it in self.placeholders if it.startswith(VOLUME_WORD))

    def with_userdata(self, secret: bytes) -> LaunchSpec:
        """In clear, in place of the sealed one."""
        text = base64.b64encode(secret).decode()
        return replace(self, userdata=text, sealed_userdata=None, sealed_placeholders=frozenset())

    @property
    def userdata_text(self) -> str:
        """One character for each byte, so that it can be turned back whatever its encoding."""
        return base64.b64decode(self.userdata or "").decode("latin-1")

    @cached_property
    def flavor(self) -> Flavor:
        return Flavor(self.flavor_id, self.flavor_name, self.vcpus, self.ram)

    @property
    def boot_disk(self) -> Disk | None:
        """The boot volume as a server sees it, whatever becomes of it afterwards."""
        return self.boot_volume and replace(self.boot_volume, retain=False)

    @property
    def has_volumes(self) -> bool:
        return bool(self.boot_volume or self.data_volumes)


@frozen
class Recipe:
    """A spec, with the number that the group knows it by."""

    spec: LaunchSpec
    version: int

    @property
    def config_version(self) -> int:
        """The launch configuration's number for it, or that of an inline recipe."""
        return self.spec.config_version or self.version


def application_in(digest: str) -> str:
    """The id of the application, which a mark tells even where the recipe is lost."""
    return digest.partition(".")[2]


def _digested(value: Any) -> Any:
    """Not the record's encoding, which may change. Defaults are left out, so that a new field changes no digest."""
    if is_dataclass(value):
        given = (it.name for it in fields(value) if getattr(value, it.name) != it.default or it.name == "port_security")
        return {name: _digested(getattr(value, name)) for name in given}
    if isinstance(value, frozenset):
        return sorted(value)
    return [_digested(it) for it in value] if isinstance(value, tuple) else value
