# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How many members have to go on serving (promise 11)."""

from __future__ import annotations

from ..model.context import Context
from ..model.settings import RollingUpdate, amount
from .holds import Act, held


def terms(context: Context) -> RollingUpdate:
    """Those that bound this run, also if it does not roll."""
    group = context.group
    return context.rolling or group.rolling_update or (group.release.terms if group.release else RollingUpdate())


def budgets(rolling: RollingUpdate, size: int) -> tuple[int, int]:
    """(max_unavailable, max_surge). Each rounds to the safe side, but never both to 0."""
    surge = amount(rolling.max_surge, size, round_up=True)
    unavailable = amount(rolling.max_unavailable, size, round_up=False)
    return (unavailable if unavailable or surge else 1), surge


def floor(context: Context) -> int:
    """For a member that is replaced or changed."""
    size = len(context.world.staying)
    return size - budgets(terms(context), size)[0]


def floor_of_scale_in(context: Context) -> int:
    """A member on standby keeps its place in the size. Only a size of 0 takes the last one that serves."""
    group, world = context.group, context.world
    size, aside = group.desired_capacity, sum(bool(held(world, it, Act.SERVE)) for it in world.staying)
    return size and max(size - aside - budgets(terms(context), size)[0], group.min_size, 1)
