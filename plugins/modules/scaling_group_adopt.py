#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_group_adopt
short_description: Make a scaling group from servers that run, or from a Heat stack
version_added: 0.2.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.scaling
  - flotilla.openstack.scaling.inline_recipe
description:
  - Adopts servers as M(flotilla.openstack.scaling_group_member) does, with no restart and no moment without their
    addresses. If the group does not exist, it is made, with the recipe and the settings that the servers show.
  - Nova does not show userdata, so the group boots nothing from such a recipe until a task gives it one. A recipe that
    Heat knows whole is no such guess.
  - With O(stack), it then has Heat let go. The stack is left empty, all that it made stays, and you can delete it.
  - It never starts a rollout. Give the group its other settings with M(flotilla.openstack.scaling_group).
options:
  group:
    description: The name of the scaling group.
    type: str
    required: true
  servers:
    description: The names or ids of the servers. Give either this or O(stack).
    type: list
    elements: str
  stack:
    description:
      - The name or id of a Heat stack. The servers of its AutoScalingGroup, ResourceGroup or InstanceGroup are adopted,
        however deeply they are nested. If it has no such group, all of its servers are.
      - Nothing else may update the stack or signal its policies meanwhile.
    type: str
  stack_resource:
    description:
      - Which group to take from a stack that has several, by its name in the template. It may be nested in another.
        Where names repeat, give its path, such as V(cluster/0/workers). The task lists the paths.
      - Heat lets go once each of them has been adopted.
    type: str
  launch_config:
    description: The launch configuration for new members. Without it or O(launch_spec), a recipe is worked out.
    type: str
  min_size:
    description: The smallest size. A new group gets that of Heat's group, or else 0.
    type: int
  max_size:
    description: The largest size, or V(-1) for none. A new group gets that of Heat's group, or else none.
    type: int
  protected:
    description: Adopted servers arrive protected, unless this is V(false).
    type: bool
"""

EXAMPLES = r"""
- name: Make a group of three servers
  flotilla.openstack.scaling_group_adopt:
    group: web
    servers: [old-web-a, old-web-b, old-web-c]

- name: Take over from Heat
  flotilla.openstack.scaling_group_adopt:
    group: web
    stack: web
"""

RETURN = r"""
scaling_group:
  description: The group, as M(flotilla.openstack.scaling_group) returns it.
  returned: always
  type: dict
adopted:
  description: The names of the members that the servers became.
  returned: always
  type: list
  elements: str
not_carried:
  description: What the servers or the stack have that the group did not take over, each with what to do about it.
  returned: always
  type: list
  elements: str
  sample: ["The cooldown of 300 s: give it to each scaling_adjustment."]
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
  sample: ["adopt old-web-a as web-1"]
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
    "servers": {"type": "list", "elements": "str"},
    "stack": {"type": "str"},
    "stack_resource": {"type": "str"},
    "launch_config": {"type": "str"},
    "launch_spec": scaling_options.LAUNCH_SPEC,
    "min_size": {"type": "int"},
    "max_size": {"type": "int"},
    "protected": {"type": "bool"},
    **scaling_options.LIFECYCLE,
}


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_group_adopt, mutually_exclusive=[("launch_spec", "launch_config")])


if __name__ == "__main__":
    main()
