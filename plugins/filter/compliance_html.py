# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: compliance_html
short_description: Draw an audit of server groups as a web page
version_added: 0.1.0
author: The flotilla.openstack contributors
description: Draws hosts against groups with the breaches marked. The page has no script and loads nothing.
options:
  _input:
    description: The result of M(flotilla.openstack.server_group_compliance_info).
    type: dict
    required: true
  note:
    description: A line to show under the heading, such as the time of the audit.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Write the audit
  ansible.builtin.copy:
    content: "{{ audit | flotilla.openstack.compliance_html(note='Production') }}"
    dest: /tmp/audit.html
    mode: "0640"
"""

RETURN = r"""
_value:
  description: The page.
  type: str
"""

from collections.abc import Callable

from ..plugin_utils._compliance_page import page


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"compliance_html": page}
