# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which hosts a drain found disabled for something else, so that undoing the drain leaves them so.

A compute service has no metadata, so the note is an aggregate without hosts, which the scheduler never sees.
"""

from __future__ import annotations

import hashlib

from . import hosts
from .connection import Cloud


def notes(cloud: Cloud, host: str) -> dict[str, int]:
    """The names and ids of a host's notes."""
    return {it["name"]: it["id"] for it in hosts.aggregates(cloud) if it["name"].startswith(_prefix(host))}


def name(host: str, reason: str) -> str:
    """It no longer matches once someone has disabled the host for another reason."""
    return _prefix(host) + hashlib.sha256(reason.encode()).hexdigest()[:8]


def write(cloud: Cloud, host: str, reason: str) -> None:
    body = {"aggregate": {"name": name(host, reason)}}
    cloud.compute.send("POST", "/os-aggregates", body=body, tolerate=(409,), repeatable=True)


def delete(cloud: Cloud, note: int) -> None:
    cloud.compute.delete(f"/os-aggregates/{note}")


def _prefix(host: str) -> str:
    return f"flotilla disabled {host[:200]} "
