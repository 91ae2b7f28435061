# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run tells its caller. It is filled in as the run goes, so that a failure still carries it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """One change, as the user sees it in `plan`."""

    action: str
    target: str
    reason: str


@dataclass
class Report:
    steps: list[Step] = field(default_factory=list)
    """The steps done or, in check mode, the steps that would be. Any step makes the task `changed`."""
    values: dict[str, Any] = field(default_factory=dict)
    """The module's return values, as plain JSON types."""
    summary: list[str] = field(default_factory=list)
    """A few plain lines for a person."""
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
