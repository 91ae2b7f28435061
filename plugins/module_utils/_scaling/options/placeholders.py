# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A %volume:NAME% that would not become a path. The guest's data would end up on its root disk."""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from ..._core.errors import InvalidInput
from ..model.spec import VOLUME_WORD, LaunchSpec

_BUSES = ("virtio", "scsi")
_MOST_UNPACKED = 2**20


def volume_fault(spec: LaunchSpec) -> str | None:
    """Completes "The launch configuration ..."."""
    names = [disk.name for disk in spec.data_volumes]
    for name in spec.volumes_named:
        if name not in names:
            has = f"has only: {', '.join(names)}" if names else "is empty"
            return f"uses %{VOLUME_WORD}{name}%, but `data_volumes` {has}."
        if spec.disk_bus not in _BUSES:
            return (
                f"uses %{VOLUME_WORD}{name}%, but its image {spec.image_name} has `hw_disk_bus={spec.disk_bus}`. "
                f"A volume's path is known only for {' and '.join(_BUSES)}."
            )
    return None


def refuse_unfilled_volumes(spec: LaunchSpec) -> None:
    if not spec.data_volumes:
        return
    names = "|".join(re.escape(disk.name) for disk in spec.data_volumes)
    spellings = [rf"% *volumes? *: *({names}) *%"]
    if spec.substitute:  # with another separator, or without a percent sign or the name. %VOLUME% may be Windows's
        spellings += [rf"% *volumes?[ :._=-]+({names})(?![\w.-])%?", rf"\bvolumes?:({names})%", "(?-i:%volume%)"]
    meant = re.compile("|".join(spellings), re.IGNORECASE)
    for found in (it for text in (spec.userdata_text, *spec.metadata.values()) for it in meant.finditer(text)):
        if not spec.substitute:
            raise InvalidInput(f"{found[0]} is filled in only with `substitute: true`.")
        if found[0] not in (f"%{it}%" for it in spec.placeholders):
            name = next(filter(None, found.groups()), spec.data_volumes[0].name)
            raise InvalidInput(f"{found[0]} would not be filled in. Write %{VOLUME_WORD}{name}%.")
    for found in (it for text in _decoded(spec.userdata_text) for it in meant.finditer(text)):
        raise InvalidInput(
            f"{found[0]} cannot be filled in, as that part of `userdata` is encoded in base64. Give it as plain text."
        )


def _decoded(text: str) -> Iterator[str]:
    """Whatever may be base64 in it, also over gzip. Other words may run into it, so it may begin at any character."""
    for run in re.findall(r"[A-Za-z0-9+/]{12,}", "".join(text.split())):
        for start in range(4):
            data = base64.b64decode(f"{run[start:]}AAA"[: (len(run) - start + 3) // 4 * 4])
            yield data.decode("latin-1")
            for packed in re.finditer(b"\x1f\x8b\x08", data):
                with suppress(zlib.error):
                    unpacker = zlib.decompressobj(wbits=31)
                    yield unpacker.decompress(data[packed.start() :], _MOST_UNPACKED).decode("latin-1")
