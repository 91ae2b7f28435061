# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The metadata of moves that a scaling group reads too. It imports nothing, since every scaling task imports it."""

from __future__ import annotations

import json
from typing import NamedTuple

MOVE_KEY = "flotilla:move"
CONSENT_KEY = "flotilla:migration"  # its owner's to set
DRAINED_KEY = "flotilla:drained"
STOPPED_KEY = "flotilla:stopped"
_FORMAT = 1
_FLAGS = ("pooled", "served", "sick")


class DrainMark(NamedTuple):
    """A member of a scaling group was taken out of service for a move or a stop, and has yet to be put back."""

    job: str
    source: str  # a hostId
    pooled: bool  # it was in all its pools, so an entry that is missing was not deleted by hand
    served: bool  # if not, a check that it fails afterwards is no reason to keep it out
    sick: bool = False  # it has failed its health check since. The mark then stays until it passes that

    @property
    def keeps_out(self) -> bool:
        """It fell sick in a move, and has had no traffic since. One that is only `sick` gets back what it had."""
        return self.sick and self.served


def encode_drained(mark: DrainMark) -> str:
    flags = {name: getattr(mark, name) for name in _FLAGS}
    fields = {"format": _FORMAT, "job": mark.job, "from": mark.source, **flags}
    return json.dumps(fields, separators=(",", ":"))


def decode_drained(text: str | None) -> DrainMark | None:
    if not text:
        return None
    try:
        fields = json.loads(text)
        return DrainMark(str(fields["job"]), str(fields["from"]), *(fields[name] is True for name in _FLAGS))
    except (ValueError, KeyError, TypeError):
        return None
