# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Neutron's extensions. A cloud with provider networks alone may have neither routers nor security groups."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from .._core.errors import CloudError, Code, InvalidInput
from .connection import Cloud
from .replies import Json

ROUTER = "router"
SECURITY_GROUP = "security-group"
ADDRESS_PAIRS = "allowed-address-pairs"

_COLLECTIONS = {"floatingips": ROUTER, "security-groups": SECURITY_GROUP}


@cache
def aliases(cloud: Cloud) -> frozenset[str]:
    return frozenset(it["alias"] for it in cloud.network.get("/extensions")["extensions"])


def listing(cloud: Cloud, collection: str, params: Mapping[str, Any]) -> list[Json]:
    """Empty where the cloud has no such things. Any other 404 stays an error: it must not pass for a lost address."""
    try:
        return cloud.network.list(f"/{collection}", collection.replace("-", "_"), params=params)
    except CloudError as error:
        if error.status == 404 and collection in _COLLECTIONS and _COLLECTIONS[collection] not in aliases(cloud):
            return []
        raise


def require(cloud: Cloud, alias: str, option: str) -> None:
    """If the credentials may not read the list, the write has to tell."""
    try:
        offered = alias in aliases(cloud)
    except CloudError as error:
        if error.code is Code.FORBIDDEN:
            return
        raise
    if not offered:
        raise InvalidInput(f"`{option}` needs Neutron's extension `{alias}`, which this cloud lacks. Leave it out.")
