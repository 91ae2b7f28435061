# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What moves read and leave in a server's metadata. Every later release must read format 1."""

from __future__ import annotations

import json

from .model import HomeMark, Method, MoveMark

HOME_KEY = "flotilla:home"
FORMAT = 1
_FIELDS = ("method", "from", "to", "power", "job", "run")


def encode(mark: MoveMark) -> str:
    values = (mark.method, mark.source, mark.destination, mark.power, mark.job, mark.run)
    return json.dumps({"format": FORMAT, **dict(zip(_FIELDS, values, strict=True))}, separators=(",", ":"))


def decode(text: str) -> MoveMark | None:
    """A server's owner can write anything here, so what is not a mark is ignored. Later formats only add fields."""
    try:
        fields = json.loads(text)
        method, *values = (fields[name] for name in _FIELDS)
        return MoveMark(Method(method), *values) if all(isinstance(value, str) for value in values) else None
    except (ValueError, KeyError, TypeError):
        return None


def encode_home(mark: HomeMark) -> str:
    return json.dumps({"format": FORMAT, "host": mark.host, "drained": mark.drained}, separators=(",", ":"))


def decode_home(text: str | None) -> HomeMark | None:
    if not text:
        return None
    try:
        fields = json.loads(text)
        return HomeMark(str(fields["host"]), str(fields["drained"]))
    except (ValueError, KeyError, TypeError):
        return None
