# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: compliance_table
short_description: Lay out an audit of server groups as a text table
version_added: 0.1.0
author: The flotilla.openstack contributors
description: Gives a row for each group, those in breach first, and then a line for each breach.
options:
  _input:
    description: The result of M(flotilla.openstack.server_group_compliance_info).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the audit
  ansible.builtin.debug:
    msg: "{{ audit | flotilla.openstack.compliance_table }}"
"""

RETURN = r"""
_value:
  description: The lines of the table.
  type: list
  elements: str
"""

from collections.abc import Callable

from ..plugin_utils._compliance_report import table


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[str]]]:
        return {"compliance_table": table}
