# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How far a run has come."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field

from ..._core.frozen import frozen
from ..._core.report import Step
from .context import Context
from .plan import Plan, Write
from .steps import Judgement
from .world import World


@frozen
class Outcome:
    before: World | None = None
    """The stored group, as it was first seen."""
    context: Context | None = None
    """As last seen. None if the request was refused."""
    step: Step | None = None
    """The change of the record."""
    writes: Sequence[Write] = ()
    left: Plan = field(default_factory=Plan)
    forecast: bool = False
    """The writes were planned, not done."""
    judgements: Sequence[Judgement] = ()
