# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_adjustment` asks for."""

from __future__ import annotations

import hashlib
import math
from dataclasses import replace

from ..._core.errors import InvalidInput
from ..._core.frozen import frozen
from ..._core.times import MOST_SECONDS, check_seconds
from ..model.group import Group
from ..policy import capacity

REQUESTS_REMEMBERED = 200


@frozen
class Adjustment:
    adjustment: int
    kind: str
    min_step: int | None = None
    cooldown: int = 0
    ignore_cooldown: bool = False
    request_id: str | None = None

    def __post_init__(self) -> None:
        if self.min_step is not None and (self.kind != capacity.PERCENT or self.min_step < 1):
            raise InvalidInput(f"`min_adjustment_step` must be at least 1, and goes only with {capacity.PERCENT}.")
        if self.kind == capacity.EXACT and self.adjustment < 0:
            raise InvalidInput(f"With {capacity.EXACT}, `adjustment` is a size and cannot be negative.")
        check_seconds("cooldown", self.cooldown)

    def __str__(self) -> str:
        amount = {capacity.EXACT: f"to {self.adjustment}", capacity.PERCENT: f"{self.adjustment:+}%"}
        request = f", request {self.request_id}" if self.request_id else ""
        return f"scaling_adjustment {amount.get(self.kind, f'{self.adjustment:+}')}{request}"


@frozen
class Ruling:
    group: Group
    reason: str
    applied: bool = False
    cooldown_remaining: int = 0


def cooldown_remaining(group: Group, now: float) -> int:
    """A record may hold an end that is later than any cooldown allows. That counts as none."""
    return math.ceil(group.cooldown_until - now) if now < group.cooldown_until < now + 2 * MOST_SECONDS else 0


def rule_on(group: Group, request: Adjustment, now: float) -> Ruling:
    """The size, the cooldown and the request's id go into one record, so they take effect together or not at all."""
    key = hashlib.sha256((request.request_id or "").encode("utf-8", "replace")).hexdigest()[:24]
    remaining = cooldown_remaining(group, now)
    size = group.desired_capacity
    if request.request_id and key in group.request_ids:
        return Ruling(group, f"Request '{request.request_id}' has already been applied.", cooldown_remaining=remaining)
    if group.stopped:
        return Ruling(group, "The group is stopped, and keeps its size.", cooldown_remaining=remaining)
    asked = capacity.adjusted(size, request.adjustment, request.kind, request.min_step)
    wanted = group.clamp(asked)
    bound = "" if wanted == asked else f", its {'minimum' if wanted > asked else 'maximum'}"
    if size and not wanted and request.kind != capacity.EXACT and not group.may_empty:  # promise 11
        wanted, bound = 1, ": the last member goes only if the group has `min_size: 0`, or for an exact size of 0"
    if wanted == size:
        return Ruling(group, f"The size is already {size}{bound}.", cooldown_remaining=remaining)
    if remaining and not request.ignore_cooldown:
        return Ruling(group, f"The group is in cooldown for another {remaining} s.", cooldown_remaining=remaining)
    group = replace(
        group,
        desired_capacity=wanted,
        cooldown_until=max(
            group.cooldown_until if remaining else 0, int(now) + request.cooldown if request.cooldown else 0
        ),
        request_ids=(*group.request_ids, key)[-REQUESTS_REMEMBERED:] if request.request_id else group.request_ids,
    )
    return Ruling(group, f"The size goes from {size} to {wanted}{bound}.", True, max(remaining, request.cooldown))
