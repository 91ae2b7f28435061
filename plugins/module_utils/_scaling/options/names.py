# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The names that users choose."""

from __future__ import annotations

import re

from ..._core.errors import InvalidInput


def group_name(name: str) -> str:
    """50 characters leave room for the slot's number in a host name, and for the prefix in a Nova tag."""
    if not re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9-]{0,48}[A-Za-z0-9])?", name):
        raise InvalidInput(
            f"The group name {name!r} is not a valid host name, and its members are named after it. "
            "Use up to 50 ASCII letters, digits and hyphens, with no hyphen at either end."
        )
    return name


def label(kind: str, name: str, longest: int) -> str:
    if not re.fullmatch(rf"[A-Za-z0-9][A-Za-z0-9._-]{{0,{longest - 1}}}", name):
        raise InvalidInput(
            f"The {kind} name {name!r} is not valid. Use up to {longest} ASCII letters, digits, dots, hyphens and "
            "underscores, beginning with a letter or a digit."
        )
    return name


def config_name(name: str) -> str:
    return label("launch configuration", name, 100)


def security_group_name(group: str) -> str:
    return f"flotilla-{group}"
