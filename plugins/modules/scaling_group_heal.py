#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_group_heal
short_description: Replace the unhealthy members of a scaling group, once
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.scaling
description:
  - Runs the group's health check and replaces the members that fail it. Each slot keeps its address and data volumes.
  - The monitors of the group's pools count too. While a rollout is unfinished, a member keeps its version.
  - Unlike M(flotilla.openstack.scaling_group), it never takes a new version or starts a rollout, so it is safe to
    schedule.
  - Running it is the consent to heal. It stands down only if the group has C(heal.enabled) set to false.
options:
  group:
    description: The name of the scaling group.
    type: str
    required: true
  max_unhealthy:
    description: Overrides the group's C(heal.max_unhealthy) for this run. A count or a percentage.
    type: raw
  with_volumes:
    description: Overrides the group's C(heal.with_volumes) for this run.
    type: bool
"""

EXAMPLES = r"""
- name: Heal a group
  flotilla.openstack.scaling_group_heal:
    group: web
    max_unhealthy: 2
"""

RETURN = r"""
scaling_group:
  description: The group, as M(flotilla.openstack.scaling_group) returns it.
  returned: always
  type: dict
added:
  description: The names of the members that got their first server.
  returned: always
  type: list
  elements: str
removed:
  description: The names of the members that were removed.
  returned: always
  type: list
  elements: str
replaced:
  description: The names of the members that got another server.
  returned: always
  type: list
  elements: str
updated:
  description: The names of the members that were changed without a restart, which this module does not begin.
  returned: always
  type: list
  elements: str
configured:
  description: The names of the members whose roles ran again for another version of the application.
  returned: always
  type: list
  elements: str
rebooted:
  description: The names of the members whose reboot it finished for an action that was interrupted.
  returned: always
  type: list
  elements: str
restored:
  description: The names of the members whose restore it finished for an action that was interrupted.
  returned: always
  type: list
  elements: str
resized:
  description: The names of the members whose resize it confirmed for a rollout that was interrupted.
  returned: always
  type: list
  elements: str
retained:
  description: The volumes and addresses that are kept for no member. Each has C(type), C(id), C(name) and C(slot).
  returned: always
  type: list
  elements: dict
pending:
  description:
    - What is left for the caller under O(lifecycle).
    - C(added) and C(removing) list members, each with a C(handle).
    - Each of C(added) also has C(has_served), which is false for a new server, and the C(version) that it is to run.
      Where C(needs_roles) is false, it is to be announced again, and not configured.
    - With O(lifecycle.key), C(vars) has the variables for each C(handle) whose version has some, encrypted.
    - C(batches) counts those of a rollout that have not begun, and C(schedule) has the members' names for each.
  returned: always
  type: dict
summary:
  description: What changed and why or, in check mode, would, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample: ["replace web-1, web-2: image cirros -> cirros-next"]
plan:
  description: The steps that were done or, in check mode, would be. Each has C(action), C(target) and C(reason).
  returned: always
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible import scaling_options, scaling_tasks
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "group": {"type": "str", "required": True},
    "max_unhealthy": {"type": "raw"},
    "with_volumes": {"type": "bool"},
    **scaling_options.LIFECYCLE,
}


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_group_heal)


if __name__ == "__main__":
    main()
