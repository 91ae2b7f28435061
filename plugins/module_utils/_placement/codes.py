# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one `code` of a failure that has several causes."""

from __future__ import annotations

from collections.abc import Collection

from .._core.errors import Code

# What went wrong while the run acted, gravest first. Any of these outranks a mere refusal.
_MISHAPS = (Code.MOVE_FAILED, Code.TIMEOUT, Code.UNAUTHORIZED, Code.CLOUD_ERROR, Code.QUOTA, Code.CONFLICT)


def code_of_methods(codes: Collection[Code]) -> Code:
    """For one server, from what rules out each method. One method is enough, so one that only lacks a role counts."""
    return _mishap(codes) or (Code.FORBIDDEN if Code.FORBIDDEN in codes else Code.BLOCKED)


def code_of_run(codes: Collection[Code], as_manager: Collection[Code] | None = None) -> Code:
    """For a task, from its blocked servers. It is `forbidden` only if a higher role would leave none of them blocked.

    `as_manager` are the codes of the plan that a manager would get, if the caller is less than one. They decide, since
    a manager may meet a further obstacle, or mend a group by moving the member that is not locked.
    """
    remaining = codes if as_manager is None else as_manager
    return _mishap(codes) or (Code.FORBIDDEN if set(remaining) <= {Code.FORBIDDEN} else Code.BLOCKED)


def _mishap(codes: Collection[Code]) -> Code | None:
    return next((code for code in _MISHAPS if code in codes), None)
