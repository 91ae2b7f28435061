# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: status_html
short_description: Draw scaling groups as a web page
version_added: 0.2.0
author: The flotilla.openstack contributors
description:
  - Shows how many members serve, who is at work on each group and what to run next, and then the details.
  - The page has no script and loads nothing.
options:
  _input:
    description: The result of M(flotilla.openstack.scaling_group_info).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Write the page
  ansible.builtin.copy:
    content: "{{ found | flotilla.openstack.status_html }}"
    dest: /tmp/status.html
    mode: "0640"
"""

RETURN = r"""
_value:
  description: The page.
  type: str
"""

import time
from collections.abc import Callable

from ..plugin_utils._status_page import page
from ..plugin_utils._status_report import read_fleet
from ..plugin_utils._wording import Json


def status_html(found: Json) -> str:
    return page(read_fleet(found, time.time()))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"status_html": status_html}
