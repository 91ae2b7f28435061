# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Judging a group's forecast beside those of the groups that are deployed before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from ..._cloud import quotas
from ..._core.errors import Code, FlotillaError, Refused
from ..._core.report import Report
from ..engine.demand import Quotas, peak_demand
from ..engine.outside import Outside
from ..model.outcome import Outcome
from . import info

_FOR_EACH_GROUP = ("server_group_members",)


def taken(outcome: Outcome) -> Counter[str]:
    """How much more of each of the project's quotas is in use after the run. It may be less."""
    total: Counter[str] = Counter()
    for write in outcome.writes:
        total.update({name: it for name, it in write.quota().items() if name not in _FOR_EACH_GROUP})
    return total


def shortfall(outcome: Outcome, earlier: Mapping[str, int]) -> Refused | None:
    """For a plan that fits by itself, and so has asked for each quota that it needs."""
    context, short = outcome.context, []
    if context is None:
        return None
    for name, needed in peak_demand(context.world, outcome.left.tracks).items():
        limit, used = context.memory.answers.get(Quotas(quotas.service_of(name)), {}).get(name, (None, 0))
        if limit is not None and earlier.get(name, 0) > 0 and used + earlier[name] + needed > limit:
            short.append(
                f"{name} (limit {limit}, {used} used, {earlier[name]} for the tiers before it, {needed} for it)"
            )
    if not short:
        return None
    return Refused(
        f"Group '{context.group.name}' does not fit the project's quota of {' and '.join(short)}. "
        "Have the quota raised, or lower the sizes.",
        code=Code.QUOTA,
        unchanged=True,
    )


def is_well(outside: Outside, name: str) -> bool:
    """Whether no member is known to be unhealthy. If one is, the cause may lie in another tier."""
    with suppress(FlotillaError):
        groups = info.describe(outside, name, Report(), health=True, deleted=False)
        return all(it.get("health") != "unhealthy" for group in groups for it in group["members"])
    return False
