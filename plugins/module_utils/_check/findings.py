# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a look at a cloud has found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Obstacle:
    reason: str
    remedy: str


@dataclass(frozen=True)
class Found:
    """One service."""

    name: str
    listed: bool = True
    version: str = ""
    """Its newest microversion, or the version of its API if it has none."""
    error: str = ""
    """Why it cannot be used, although the catalog lists it."""

    def reaches(self, version: str) -> bool:
        return bool(self.version) and _numbers(self.version) >= _numbers(version)


@dataclass(frozen=True)
class Secrecy:
    """What stands in the way of keeping userdata secret."""

    no_key: Obstacle | None = None
    key_shown: Obstacle | None = None
    """Also if that could not be found out."""
    userdata_shown: Obstacle | None = None
    tried: bool = False
    """The cloud was asked as a reader."""


@dataclass(frozen=True)
class Findings:
    roles: frozenset[str]
    services: Mapping[str, Found]
    """By service type."""
    extensions: frozenset[str] | None = None
    """Neutron's. None if it does not tell."""
    unreadable: Mapping[str, Obstacle] = field(default_factory=dict)
    """By the name of a listing, such as `servers`."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """For each other listing: the items on its first page."""
    quotas: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """(limit, used) for those that are limited and shown."""
    probed: bool = False
    probe_failure: Obstacle | None = None
    secrecy: Secrecy = field(default_factory=Secrecy)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
