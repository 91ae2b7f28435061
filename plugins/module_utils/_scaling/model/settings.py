# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings for rollouts and health, as they are stored. A kind of resource keeps its own in its home."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._core.frozen import frozen
from .spec import LaunchSpec
from .steps import Verify


@frozen
class RollingUpdate:
    """The amounts are counts or percentages, as text: "2" or "25%". None is what the user has left out."""

    max_unavailable: str | None = None
    max_surge: str | None = None
    pause: int = 0
    canary: str | None = None
    rollback: bool | None = None
    method: str = "auto"
    """The least disruptive route, or `replace`."""
    drifted: bool = False
    steps: tuple[str, ...] = ()
    verify: Verify | None = None
    last: tuple[str, ...] = ()
    """The members that go after all others."""

    @property
    def is_stepped(self) -> bool:
        return bool(self.steps or self.verify)

    @property
    def surges(self) -> bool:
        """Whether the user has asked for a surge."""
        return self.max_surge not in (None, "0")

    def canary_size(self, size: int) -> int | None:
        """How many members of a group of that size get the new version, if a canary holds it."""
        return None if self.canary is None else amount(self.canary, size, round_up=True)

    def rolls_back(self, spec: LaunchSpec) -> bool:
        """An earlier version may not understand what a later one has written to a data volume."""
        return not spec.data_volumes if self.rollback is None else self.rollback


def rolling_for(stored: RollingUpdate | None, one_off: Mapping[str, Any] | None) -> RollingUpdate | None:
    """The terms of a run's rollout: the values given for this run alone, over the stored ones."""
    return stored if one_off is None else replace(stored or RollingUpdate(), **one_off)


@frozen
class Tls:
    server_name: str | None = None
    validate_certs: bool = False
    """Members are reached by address, which few certificates name."""


@frozen
class HealthCheck:
    type: str | None = "status"
    """None if the task named none and implied none. That judges as `status` does, but nobody has chosen it."""
    port: int | None = None
    path: str = "/"
    use_fixed_ip: bool = False
    grace_period: int = 120
    interval: int = 2
    timeout: int = 3
    unhealthy_threshold: int = 3
    stopped_is_unhealthy: bool = False
    tls: Tls | None = None
    """For the type `https`."""

    @property
    def by_pool(self) -> bool:
        return self.type == "load_balancer"

    @property
    def probes(self) -> bool:
        """Whether the machine that runs the module asks the members itself."""
        return self.type in ("tcp", "http", "https")


@frozen
class Heal:
    enabled: bool = True
    max_unhealthy: str = "25%"
    with_volumes: bool = False


def amount(text: str, size: int, *, round_up: bool) -> int:
    """A count, or a percentage of `size`."""
    if not text.endswith("%"):
        return int(text)
    return (int(text[:-1]) * size + (99 if round_up else 0)) // 100
