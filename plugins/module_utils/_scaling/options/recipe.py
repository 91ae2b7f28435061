# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of openstack.cloud.server as a recipe: all that can be checked without the cloud.

The ids in the result are still the user's names; see `resolving`.
"""

from __future__ import annotations

import ast
import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._core.errors import InvalidInput
from ..._placement.member_marks import CONSENT_KEY
from ..model.spec import Disk, LaunchSpec, Nic
from .names import label
from .nics import pairs, parse_nics
from .placeholders import refuse_unfilled_volumes

LARGEST_USERDATA = 49_149
"""Nova takes 65,535 characters of base64."""

NOT_JSON = "has `userdata` that is a dict as Python prints it, not JSON. It becomes JSON with the recipe's next change."

_ONE_SERVER_ONLY = {
    "auto_ip": "Give the scaling_group `floating_ip: {network: NAME}`: each member then gets its own address.",
    "floating_ip_pools": "Give the scaling_group `floating_ip: {network: NAME}`.",
    "floating_ips": "Give the scaling_group `floating_ip: {addresses: [...]}`.",
    "reuse_ips": "List the addresses that may be used in the scaling_group's `floating_ip.addresses`.",
    "volumes": "Use `data_volumes`, which gives each member its own.",
    "boot_volume": "Use `image` with `boot_from_volume` and `volume_size`, which gives each member its own.",
}
_CONSENTS = ("cold", "never", "live")
_GZIP = (b"\x1f", b"H4sI")
"""How gzip begins, as it is and in base64. Its second byte is no UTF-8, and may not survive the way here."""


def parse_recipe(options: Mapping[str, Any]) -> LaunchSpec:
    _refuse_what_cannot_be_shared(options)
    if not options["image"]:
        raise InvalidInput("A launch configuration needs an `image`.")
    if bool(options["flavor"]) == (options["flavor_ram"] is not None):
        raise InvalidInput("A launch configuration needs either `flavor` or `flavor_ram`.")
    if options["network"] and options["nics"]:
        raise InvalidInput("Give either `network` or `nics`, not both.")
    groups = options["security_groups"]
    if groups and not _words(groups):
        raise InvalidInput(
            "`security_groups` has only an empty name, which could give members the project's `default` group. "
            "Give it a value, or leave it out if that is meant."
        )
    spec = LaunchSpec(
        image_id=options["image"],
        flavor_id=options["flavor"] or "",
        nics=(Nic(options["network"]),) if options["network"] else parse_nics(options["nics"] or ()),
        security_group_ids=None if groups is None else tuple(_words(groups)),
        key_name=options["key_name"] or None,
        userdata=_userdata(options["userdata"], substitute=options["substitute"]),
        metadata=_metadata(options["metadata"]),
        tags=_tags(options["tags"] or ()),
        config_drive=options["config_drive"],
        description=_description(options["description"]),
        scheduler_hints=dict(options["scheduler_hints"] or {}),
        availability_zone=options["availability_zone"] or None,
        boot_volume=_boot_volume(options),
        data_volumes=_data_volumes(options["data_volumes"] or ()),
        substitute=options["substitute"],
    )
    refuse_unfilled_volumes(spec)
    return spec


def _refuse_what_cannot_be_shared(options: Mapping[str, Any]) -> None:
    for name, instead in _ONE_SERVER_ONLY.items():
        if options[name]:
            raise InvalidInput(
                f"`{name}` cannot be part of a launch configuration, which many servers share. {instead}"
            )
    if options["delete_ips"] is False:
        raise InvalidInput("Instead of `delete_ips: false`, give the scaling_group `floating_ip: {retain: true}`.")
    if "group" in (options["scheduler_hints"] or {}):
        raise InvalidInput(
            "The `group` scheduler hint cannot be part of a launch configuration. "
            "Give the scaling_group `placement: {server_group: NAME}` or `placement: {policy: ...}`."
        )
    if ":" in (options["availability_zone"] or ""):
        raise InvalidInput(
            "An `availability_zone` that names a host bypasses the placement policy. Name the zone alone."
        )


def is_same_but_for_json(stored: LaunchSpec, given: LaunchSpec) -> bool:
    """Whether a stored recipe has the same dict as its userdata, but written as Python prints it.

    Release 0.1.0 stored that. Taking the JSON for a new version would replace servers because of an upgrade alone.
    """
    if stored.userdata and given.userdata and stored.userdata != given.userdata:
        with suppress(ValueError, SyntaxError, TypeError):
            printed = base64.b64decode(stored.userdata).decode()
            data = json.loads(base64.b64decode(given.userdata))
            same = printed == str(ast.literal_eval(printed)) and ast.literal_eval(printed) == data
            return same and replace(given, userdata=stored.userdata).digest == stored.digest
    return False


def without_effect(options: Mapping[str, Any]) -> Iterator[str]:
    needs = {"volume_size": "boot_from_volume", "volume_type": "boot_from_volume", "flavor_include": "flavor_ram"}
    for name, needed in needs.items():
        if options[name] and not options[needed]:
            yield f"`{name}` has no effect without `{needed}`."
    if options["substitute"] and not parse_recipe(options).placeholders:
        yield (
            "`substitute` has no effect, since neither `userdata` nor a value of `metadata` has a placeholder such as "
            "%name%. Text that is encoded, as in base64, is not looked into."
        )


def _words(items: Iterable[Any]) -> list[str]:
    """Ansible splits "a, b" at the comma and keeps the space."""
    return [word for word in dict.fromkeys(str(item).strip() for item in items if item is not None) if word]


def _userdata(text: str | None, *, substitute: bool) -> str | None:
    data = (text or "").encode("utf-8", "surrogateescape")
    if substitute and data.startswith(_GZIP):
        raise InvalidInput(
            "`substitute` cannot fill in `userdata` that is compressed with gzip. Give it as plain text."
        )
    if len(data) > LARGEST_USERDATA:
        raise InvalidInput(
            f"`userdata` is {len(data):,} bytes in UTF-8, but Nova takes at most {LARGEST_USERDATA:,}. "
            "Shorten it, or have it fetch the rest."
        )
    return base64.b64encode(data).decode() or None


def _metadata(given: Any) -> dict[str, str]:
    if given and not isinstance(given, Mapping | str):
        raise InvalidInput("`metadata` must be a dict, or a string of the form key=value,key=value.")
    metadata = {}
    for key, value in pairs("metadata", given) if isinstance(given, str) else (given or {}).items():
        if not re.fullmatch(r"[a-zA-Z0-9_:. -]{1,255}", str(key)):
            raise InvalidInput(
                f"Nova allows only ASCII letters, digits, spaces and `-_:.` in a metadata key, not {key!r}."
            )
        if is_reserved(str(key)):
            raise InvalidInput(f"The metadata key '{key}' is reserved for the group's own marks. Choose another.")
        text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        if isinstance(value, Mapping | list) or len(text) > 255:
            raise InvalidInput(f"The metadata value of '{key}' must be a string of at most 255 characters.")
        if key == CONSENT_KEY and text.strip().lower() not in _CONSENTS:
            raise InvalidInput(f"The metadata value of '{key}' must be one of {', '.join(_CONSENTS)}, not '{text}'.")
        metadata[str(key)] = text
    return metadata


def _tags(given: Iterable[str]) -> tuple[str, ...]:
    tags = sorted(_words(given))
    if len(tags) > 48:
        raise InvalidInput("At most 48 `tags` fit: Nova allows 50, and the group needs two.")
    for tag in tags:
        if len(tag) > 60 or "," in tag or "/" in tag:
            raise InvalidInput(f"Nova allows no comma or slash in a tag, and at most 60 characters: {tag!r}.")
        if is_reserved(tag) or tag == CONSENT_KEY:
            raise InvalidInput(f"The tag '{tag}' is reserved for the group's own marks. Choose another.")
    return tuple(tags)


def is_reserved(word: str) -> bool:
    """The key that says how a server may be moved is its owner's to set."""
    return word != CONSENT_KEY and re.match(r"flotilla($|[:_])", word.lower()) is not None


def _description(given: str | None) -> str | None:
    text = (given or "").strip()  # a YAML block ends in a line break
    if len(text) > 255:
        raise InvalidInput("Nova allows at most 255 characters in a `description`.")
    if wrong := next(
        (char for char in text if ord(char) > 0xFFFF or not (char.isprintable() or char in "\xa0\u3000")), None
    ):
        raise InvalidInput(f"Nova does not allow the character {wrong!r} in a `description`: no line break, no emoji.")
    return text or None


def _boot_volume(options: Mapping[str, Any]) -> Disk | None:
    if not options["boot_from_volume"]:
        return None
    if (options["volume_size"] or 0) < 1:
        raise InvalidInput("`boot_from_volume` needs a `volume_size` of at least 1 GiB.")
    return Disk("boot", options["volume_size"], not options["terminate_volume"], options["volume_type"] or None)


def _data_volumes(given: Iterable[Mapping[str, Any]]) -> tuple[Disk, ...]:
    disks = tuple(
        Disk(label("data volume", it["name"], 32), it["size"], it["retain"], it["volume_type"] or None) for it in given
    )
    if len({disk.name for disk in disks}) < len(disks):
        raise InvalidInput("Each of `data_volumes` needs a name of its own.")
    if small := next((disk for disk in disks if disk.size < 1), None):
        raise InvalidInput(f"The data volume '{small.name}' needs a `size` of at least 1 GiB.")
    return disks
