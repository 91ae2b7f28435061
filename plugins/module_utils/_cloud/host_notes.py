# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a later run has to know about a disabled host.

A compute service has no metadata, so a note is an aggregate without hosts, which the scheduler never sees.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from . import hosts
from .connection import Cloud

_REASON_KEY = "flotilla:disabled_reason"


@dataclass(frozen=True)
class Reopening:
    """A run was about to enable a disabled host for a moment. Enabling erases the reason in Nova."""

    id: int
    host: str
    reason: str | None  # None if the run ended before it had stored that, and so before it enabled the host


def found_disabled(cloud: Cloud, host: str) -> list[int]:
    """The ids of the notes that a drain found this host disabled for something else."""
    return [it["id"] for it in hosts.aggregates(cloud) if it["name"].startswith(f"{_name('disabled', host)} ")]


def note_disabled(cloud: Cloud, host: str, reason: str) -> None:
    _create(cloud, f"{_name('disabled', host)} {hashlib.sha256(reason.encode()).hexdigest()[:8]}")


def reopenings(cloud: Cloud, names: Iterable[str]) -> list[Reopening]:
    wanted = {_name("reopened", host): host for host in names}
    return [
        Reopening(it["id"], wanted[it["name"]], (it.get("metadata") or {}).get(_REASON_KEY))
        for it in hosts.aggregates(cloud)
        if it["name"] in wanted
    ]


def note_reopening(cloud: Cloud, host: str, reason: str) -> None:
    """A reason may be as long as a whole name, so it goes into the metadata."""
    _create(cloud, _name("reopened", host))
    body = {"set_metadata": {"metadata": {_REASON_KEY: reason}}}
    for note in reopenings(cloud, [host]):
        cloud.compute.send("POST", f"/os-aggregates/{note.id}/action", body=body, repeatable=True)


def delete(cloud: Cloud, note: int) -> None:
    cloud.compute.delete(f"/os-aggregates/{note}")


def _create(cloud: Cloud, name: str) -> None:
    cloud.compute.send("POST", "/os-aggregates", body={"aggregate": {"name": name}}, tolerate=(409,), repeatable=True)


def _name(kind: str, host: str) -> str:
    return f"flotilla {kind} {host[:200]}"
