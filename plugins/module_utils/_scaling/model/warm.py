# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The setting `warm_pool`. A warm server has a slot of its own, whose name and address it keeps as a member."""

from __future__ import annotations

from ..._core.frozen import frozen
from .group import Setting


@frozen
class WarmPool:
    size: int


@frozen
class WarmFailure:
    """A warm server could not be made. Timers must not spend the group's lease on that every minute."""

    digest: str
    """Of the group's recipe then."""
    until: int
    reason: str
    servers: tuple[str, ...] = ()
    """Those on which the roles have failed. The caller goes on telling of them after they are deleted."""


WARM_POOL: Setting[WarmPool | None] = Setting("warm_pool", WarmPool | None, None)
WARM_FAILURE: Setting[WarmFailure | None] = Setting("warm_failure", WarmFailure | None, None, option=False)
