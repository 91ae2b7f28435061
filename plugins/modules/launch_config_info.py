#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: launch_config_info
short_description: List launch configurations and their versions
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.info
description:
  - Returns the project's launch configurations, every version of each, and the groups that use them.
options:
  name:
    description: Return only this configuration. The list is empty if there is none of that name.
    type: str
"""

EXAMPLES = r"""
- name: Read a launch configuration
  flotilla.openstack.launch_config_info:
    name: web
  register: found
"""

RETURN = r"""
launch_configs:
  description:
    - The latest version of each configuration, as M(flotilla.openstack.launch_config) returns it.
    - C(versions) lists every version, the oldest first, with C(created_at). C(used_by) lists C(group) and C(version).
  returned: success
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible import launch_config_tasks
from ..module_utils._ansible.runner import run_module

OPTIONS = {"name": {"type": "str"}}


def main() -> None:
    run_module(OPTIONS, launch_config_tasks.launch_config_info, changes=False)


if __name__ == "__main__":
    main()
