# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A large record's JSON in fewer characters. It is users' stored data; docs/contributing/state.md has the format.

Most of a large record is ids and userdata, which are as good as random, and which zlib alone would leave a fifth too
long. So they are taken out of the text and kept as bytes, each only once.
"""

from __future__ import annotations

import base64
import io
import re
import struct
import uuid
import zlib

_BULK = re.compile(r'[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=")(?:[A-Za-z0-9+/]{4}){64,}')
_GAP = re.compile("\t([ubr])([0-9]*);")  # JSON has a tab only as an escape


def pack(text: str) -> str:
    """`text` is compact ASCII JSON. The result needs no escapes in a request."""
    numbers: dict[str, int] = {}
    bulk = bytearray()

    def take_out(match: re.Match[str]) -> str:
        found = match[0]
        if found in numbers:
            return f"\tr{numbers[found]};"
        numbers[found] = len(numbers)
        is_uuid = "-" in found
        bulk.extend(raw := bytes.fromhex(found.replace("-", "")) if is_uuid else base64.b64decode(found))
        return "\tu;" if is_uuid else f"\tb{len(raw)};"

    rest = zlib.compress(_BULK.sub(take_out, text).encode())
    return base64.b85encode(struct.pack(">I", len(rest)) + rest + zlib.compress(bulk)).decode()


def unpack(packed: str) -> str:
    """Raises ValueError for what `pack` did not make."""
    seen: list[str] = []

    def put_back(match: re.Match[str]) -> str:
        if match[1] == "r":
            return seen[int(match[2])]
        raw = bulk.read(16 if match[1] == "u" else int(match[2]))
        seen.append(str(uuid.UUID(bytes=raw)) if match[1] == "u" else base64.b64encode(raw).decode())
        return seen[-1]

    try:
        whole = base64.b85decode(packed)
        end = 4 + struct.unpack_from(">I", whole)[0]
        bulk = io.BytesIO(zlib.decompress(whole[end:]))
        return _GAP.sub(put_back, zlib.decompress(whole[4:end]).decode())
    except (IndexError, struct.error, zlib.error) as error:
        raise ValueError(str(error)) from None
