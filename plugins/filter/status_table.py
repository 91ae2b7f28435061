# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: status_table
short_description: Lay out scaling groups as text tables
version_added: 0.2.0
author: The flotilla.openstack contributors
description:
  - Shows how many members serve, who is at work on each group and what to run next, and then the details.
  - The first lines sum up, and name the groups that need attention. A long result ends with them again.
options:
  _input:
    description: The result of M(flotilla.openstack.scaling_group_info).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the groups
  ansible.builtin.debug:
    msg: "{{ found | flotilla.openstack.status_table }}"
"""

RETURN = r"""
_value:
  description: The lines.
  type: list
  elements: str
"""

import time
from collections.abc import Callable

from ..plugin_utils._status_report import read_fleet
from ..plugin_utils._status_table import table
from ..plugin_utils._wording import Json


def status_table(found: Json) -> list[str]:
    return table(read_fleet(found, time.time()))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[str]]]:
        return {"status_table": status_table}
