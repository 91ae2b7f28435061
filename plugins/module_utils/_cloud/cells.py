# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A cell of Nova's that is down. Nova leaves its servers out of most listings, and fails the others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .._core.errors import CloudError, Code, FlotillaError
from .connection import Cloud

_SHOWS_THEM = "2.69"


class CellDown(FlotillaError):
    code = Code.CLOUD_ERROR


@contextmanager
def naming_the_outage(cloud: Cloud, things: str) -> Iterator[None]:
    """Nova's own answer is a bare 500."""
    try:
        yield
    except CloudError as error:
        if error.status != 500 or not (lost := _out_of_reach(cloud)):
            raise
        raise CellDown(
            f"Nova cannot list {things} while a cell is down, and that of server {lost} is. "
            "Run again once the cloud's operator has brought it back."
        ) from None


def _out_of_reach(cloud: Cloud) -> str | None:
    """The id of one such server. Nova adds them only to a first page without filters."""
    if not cloud.compute.supports(_SHOWS_THEM):
        return None
    params = {"all_tenants": "true"} if "admin" in cloud.roles else None
    try:
        servers = cloud.compute.get("/servers", params=params, version=_SHOWS_THEM)["servers"]
    except CloudError:
        return None
    return next((str(it["id"]) for it in servers if it.get("status") == "UNKNOWN"), None)
