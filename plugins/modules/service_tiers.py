#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: service_tiers
short_description: A part of the role scaled_service, not for use in a playbook
version_added: 0.3.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
description:
  - The collection's roles call this module, and it may change in any release. In a task of your own, use
    M(flotilla.openstack.launch_config) and M(flotilla.openstack.scaling_group).
  - It does the work of those two for the tiers of a service, in one process and with one login for each cloud. The
    connection options hold for each tier that does not give its own.
  - Without O(act), or in check mode, it surveys all tiers and writes nothing. Each is planned as if those before it
    had run. A tier's failure is then part of its result, and does not fail the task.
options:
  tiers:
    description:
      - The tiers, in the order in which they are deployed or deleted.
      - Each has C(group), the options of M(flotilla.openstack.scaling_group), and may have C(launch_config), those of
        M(flotilla.openstack.launch_config). None of this is logged or echoed.
    type: list
    elements: dict
    required: true
  described:
    description: The names of all tiers, also those that O(tiers) leaves out. C(remote_group) may name any of them.
    type: list
    elements: str
    default: []
  act:
    description:
      - The tier to converge. Its launch configuration is published first, unless the group would be refused.
      - With C(state=absent), the launch configuration is deleted once the group is gone, unless another group uses it.
    type: str
"""

EXAMPLES = r"""
- name: Survey the tiers, as the role scaled_service does
  flotilla.openstack.service_tiers:
    tiers:
      - group: {name: web, launch_config: web, initial_capacity: 2}
        launch_config: {name: web, image: cirros, flavor: m1.tiny, network: private}
"""

RETURN = r"""
tiers:
  description:
    - By name, what M(flotilla.openstack.scaling_group) returns in check mode, with C(warnings), and with C(msg) and
      C(code) if it fails.
    - C(idle) is true if a run would do and store nothing, and leave nothing pending.
    - C(refused) is true if the input is bad in a way that the earlier tiers will not mend.
  returned: from a survey
  type: dict
scaling_group:
  description: As from M(flotilla.openstack.scaling_group), whose other return values come with it.
  returned: with O(act), unless in check mode
  type: dict
summary:
  description: What changed and why, with the launch configuration, in a few lines for a person. Empty in a survey.
  returned: always
  type: list
  elements: str
plan:
  description: The steps that were done. Each has C(action), C(target) and C(reason). Empty in a survey.
  returned: always
  type: list
  elements: dict
"""

from functools import partial
from typing import Any

from ..module_utils._ansible import connection, tier_tasks
from ..module_utils._ansible.runner import run
from ..module_utils._ansible.tier_options import TiersModule

OPTIONS: dict[str, Any] = {
    "tiers": {"type": "list", "elements": "dict", "required": True},
    "described": {"type": "list", "elements": "str", "default": []},
    "act": {"type": "str"},
}


def main() -> None:
    module: Any = TiersModule(  # type: ignore[no-untyped-call,unused-ignore]
        argument_spec={**connection.OPTIONS, **OPTIONS}, supports_check_mode=True
    )
    run(module, partial(tier_tasks.service_tiers, diff=module._diff))


if __name__ == "__main__":
    main()
