# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A progressive release: what its steps are judged by, and how far that has come."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field

from ..._core.errors import Code
from ..._core.frozen import frozen


@frozen
class Check:
    name: str
    query: str
    max: float | None = None
    min: float | None = None


@frozen
class Verify:
    seconds: int = 300
    checks: tuple[Check, ...] = ()


@frozen
class Proof:
    """What the watches of the release's version have shown. One that was cut short leaves nothing here."""

    begun: bool = False
    """False for a release that only finds the members which an earlier one has passed over. It judges nothing."""
    members: int = 0
    """The size of the largest step that has passed."""
    whole: bool = False
    """The last step has passed."""
    held: str = ""
    """Why the latest watch did not pass."""


@frozen
class Stage:
    """One of the steps, for the size that the group has now."""

    number: int
    of: int
    members: int

    def __str__(self) -> str:
        return f"step {self.number} of {self.of}"


@frozen
class Judgement:
    """The end of a watch."""

    proof: Proof
    message: str
    code: Code | None = None
    """None if the step has passed."""
    sick: Mapping[str, str] = field(default_factory=dict)
    """By server: why it is unhealthy, which its grace period would hide from the next run."""
