# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: balance_table
short_description: Lay out hosts' loads before and after a balance as a text table
version_added: 0.2.0
author: The flotilla.openstack contributors
description: Gives a row for each host, zone by zone, and then a line on the whole.
options:
  _input:
    description: The result of M(flotilla.openstack.host_balance).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the balance
  ansible.builtin.debug:
    msg: "{{ balance | flotilla.openstack.balance_table }}"
"""

RETURN = r"""
_value:
  description: The lines of the table.
  type: list
  elements: str
"""

from collections.abc import Callable

from ..plugin_utils._balance_report import table


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[str]]]:
        return {"balance_table": table}
