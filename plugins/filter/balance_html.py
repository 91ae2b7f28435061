# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: balance_html
short_description: Draw hosts' loads before and after a balance as a web page
version_added: 0.2.0
author: The flotilla.openstack contributors
description: Draws each host's two loads as bars, and lists the moves. The page has no script and loads nothing.
options:
  _input:
    description: The result of M(flotilla.openstack.host_balance).
    type: dict
    required: true
  note:
    description: A line to show under the heading, such as the time of the balance.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Write the balance
  ansible.builtin.copy:
    content: "{{ balance | flotilla.openstack.balance_html(note='Production') }}"
    dest: /tmp/balance.html
    mode: "0640"
"""

RETURN = r"""
_value:
  description: The page.
  type: str
"""

from collections.abc import Callable

from ..plugin_utils._balance_report import page


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"balance_html": page}
