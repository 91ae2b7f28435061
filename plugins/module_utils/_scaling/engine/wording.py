# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a refused write to words that help."""

from __future__ import annotations

from ..._core.errors import CloudError, Code, FlotillaError
from ..model.plan import Write

_BY_CODE = {
    Code.QUOTA: "Have the quota raised, or lower the size.",
    Code.FORBIDDEN: (
        "The cloud does not let this user do that. Change what the task asks for, or use credentials that may."
    ),
}


def is_explained(write: Write, error: FlotillaError) -> bool:
    """Whether the cause is known, so that another look would not help."""
    return isinstance(error, CloudError) and (error.kind in write.ways_out or error.code is Code.QUOTA)


def explain(write: Write, error: FlotillaError) -> str:
    message = f"{write.label.target}: could not {write.what}. {error}"
    if not isinstance(error, CloudError) or error.status is None or error.status >= 429:
        return message
    return f"{message} {write.ways_out.get(error.kind) or _BY_CODE.get(error.code, 'Mend the cause and run again.')}"
