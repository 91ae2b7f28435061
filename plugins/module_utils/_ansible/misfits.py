# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Options of the wrong type that Ansible would misread, or refuse without naming them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.common.validation import check_type_dict


def misfits(spec: Mapping[str, Any], params: Mapping[str, Any]) -> Iterator[str]:
    """A message for each. None shows a value, which may be a secret."""
    for name, option in spec.items():
        given = params.get(name)
        if option.get("type") == "int" and isinstance(given, bool):
            yield f"`{name}` must be a number. YAML reads words such as `no` and `off` as booleans."
        if given is None or "options" not in option:
            continue
        for value in given if isinstance(given, list) else [given]:
            try:
                inner = check_type_dict(value)  # type: ignore[no-untyped-call,unused-ignore]
            except TypeError:
                shape = "a list of dicts" if option["type"] == "list" else "a dict"
                yield f"`{name}` must be {shape}, with keys such as {', '.join(list(option['options'])[:4])}."
            else:
                yield from misfits(option["options"], inner)
