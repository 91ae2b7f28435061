# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A member's userdata and metadata: opened, and filled in if the recipe has `substitute`."""

from __future__ import annotations

import base64
from collections.abc import Generator, Mapping

from ...._cloud.keyring import Locked
from ...._core.errors import Code, InvalidInput
from ...model.context import Context, Site
from ...model.group import Group
from ...model.plan import Item, Items, Problem
from ...model.spec import PLACEHOLDER, LaunchSpec
from ...model.userdata import Unsealed, cannot_boot
from ...model.world import Member, World
from ...options.placeholders import volume_fault
from ...options.recipe import LARGEST_USERDATA
from ..floating_ip.model import FLOATING_IP, address_of, front_nic, front_port
from ..port.model import Port
from ..port.wanted import next_ports, planned_port
from ..questions import Network, is_routed
from ..volume.paths import placeholder_values

Values = Mapping[str, str]

_LONGEST_VALUE = 255
_NOT_YET_KNOWN = "255.255.255.255"


def require_values(group: Group) -> None:
    if lack := _missing_value(group, group.spec):
        raise InvalidInput(f"The launch configuration {lack}")


def _missing_value(group: Group, spec: LaunchSpec) -> str | None:
    if "floating_ip" in spec.placeholders and not FLOATING_IP.of(group):
        return f"uses %floating_ip%, but group '{group.name}' has no `floating_ip`. Give it one, or use %fixed_ip%."
    if "zone" in spec.placeholders and not (group.availability_zones or spec.availability_zone):
        return (
            "uses %zone%, but Nova would choose the zone only after it has the userdata. "
            f"Give group '{group.name}' `availability_zones`."
        )
    return volume_fault(spec)


def in_clear(context: Context, site: Site) -> Generator[Item, None, LaunchSpec | None]:
    """The site's recipe with its userdata, or None after the problem that ends the track."""
    spec = site.recipe.spec
    if spec.sealed_userdata is None:
        return spec
    found = yield from context.ask(Unsealed(spec.sealed_userdata))
    if isinstance(found, Locked):
        yield cannot_boot(context.group, site.recipe, found)
        return None
    return spec.with_userdata(found.secret)


def check(context: Context, site: Site) -> Items:
    """Nova's limits hold for the text as it is filled in."""
    spec = yield from in_clear(context, site)
    if spec is None or not spec.placeholders:
        return
    if lack := _missing_value(context.group, spec):  # a stable or former recipe
        version = f"Version {site.recipe.version}, which {site.member.name} is to run,"
        yield Problem(f"{version} {lack}", Code.INVALID_INPUT, refuses=True)
    nic = front_nic(context.world, spec)
    if (
        "fixed_ip" in spec.placeholders
        and "fixed_ip" not in of_next_server(context, site)
        and not spec.nics[nic].subnet_id
    ):
        network = yield from context.ask(Network(spec.nics[nic].network_id))
        if is_routed(network):
            yield Problem(
                f"The launch configuration uses %fixed_ip%, but on a routed network {site.member.name} gets its "
                "address only after Nova has the userdata. Give its NIC a `subnet`, or the group `fixed_ips`.",
                Code.INVALID_INPUT,
                refuses=True,
            )
    values = {**dict.fromkeys(("fixed_ip", "floating_ip"), _NOT_YET_KNOWN), **of_next_server(context, site)}
    long = [f"the metadata value of '{key}'" for key, it in metadata(spec, values).items() if len(it) > _LONGEST_VALUE]
    for what in long + ["`userdata`"] * (len(_userdata(spec, values)) > LARGEST_USERDATA):
        yield Problem(
            f"Once it is filled in for {site.member.name}, {what} is longer than Nova allows. Shorten it.",
            Code.INVALID_INPUT,
            refuses=True,
        )


def of_next_server(context: Context, site: Site) -> Values:
    """A surge's server gets the slot's own floating IP, which it will have, and not the one that it is tried on."""
    world, spec = context.world, site.recipe.spec
    if not spec.placeholders:
        return {}
    nic = front_nic(world, spec)
    port = next_ports(context, site)[nic] or planned_port(world, site, spec, nic)
    return _values(world, site.member, port, site.zone, placeholder_values(site.member, spec, running=False))


def metadata_for(world: World, member: Member, spec: LaunchSpec) -> dict[str, str]:
    """What a recipe's metadata is for the member that runs."""
    if not spec.placeholders:
        return spec.metadata
    zone = member.server.zone if member.server else None
    port, paths = front_port(world, member, member.serving), placeholder_values(member, spec, running=True)
    return metadata(spec, _values(world, member, port, zone, paths))


def metadata(spec: LaunchSpec, values: Values) -> dict[str, str]:
    return {key: _filled(text, values) if spec.substitute else text for key, text in spec.metadata.items()}


def userdata(spec: LaunchSpec, values: Values) -> str | None:
    """In base64."""
    return base64.b64encode(_userdata(spec, values)).decode() if spec.placeholders else spec.userdata


def _userdata(spec: LaunchSpec, values: Values) -> bytes:
    as_bytes = {word: value.encode().decode("latin-1") for word, value in values.items()}
    return _filled(spec.userdata_text, as_bytes).encode("latin-1")


def _filled(text: str, values: Values) -> str:
    return PLACEHOLDER.sub(lambda found: values.get(found[1], ""), text)


def _values(
    world: World, member: Member, port: Port | None, zone: str | None, paths: Mapping[str, str | None]
) -> Values:
    address = address_of(world, member)
    values = {
        "name": member.name,
        "slot": str(member.number),
        "group": world.group.name,
        "zone": zone,
        "fixed_ip": port.address if port else None,
        "floating_ip": address.name if address else None,
        **paths,
    }
    return {word: value for word, value in values.items() if value}
