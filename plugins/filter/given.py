# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: given
short_description: Drop the empty answers from a dict of options
version_added: 0.1.0
author: The flotilla.openstack contributors
description:
  - Drops each key whose value is null or blank text, which is how an unanswered survey question arrives.
  - Unlike the C(default) filter, it keeps V(0), V(false) and empty lists.
options:
  _input:
    description: The options.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Keep only the size
  ansible.builtin.debug:
    msg: "{{ {'desired_capacity': 0, 'max_size': ''} | flotilla.openstack.given }}"
"""

RETURN = r"""
_value:
  description: The options that have a value.
  type: dict
"""

from collections.abc import Callable, Mapping
from typing import Any


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: it for key, it in options.items() if it is not None and not (isinstance(it, str) and not it.strip())}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"given": given}
