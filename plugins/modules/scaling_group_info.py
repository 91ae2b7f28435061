#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_group_info
short_description: List scaling groups with their members, health and history
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.info
description:
  - Returns the project's scaling groups. The number of requests does not grow with the groups or the members.
options:
  name:
    description: Return only this group. The list is empty if there is none of that name.
    type: str
  must_exist:
    description: Fail if there is no group O(name), and name those that there are.
    type: bool
    default: false
    version_added: 0.3.0
  health:
    description:
      - Run each group's health check, and add C(health) and C(health_detail) to each member.
      - Without it, a member whose check probes a port is not known to serve.
    type: bool
    default: false
  include_deleted:
    description: Also return deleted groups that still retain anything.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Check on a group
  flotilla.openstack.scaling_group_info:
    name: web
    health: true
  register: found

- name: Show its unhealthy members
  ansible.builtin.debug:
    msg: "{{ found.scaling_groups | map(attribute='members') | flatten | selectattr('health', 'eq', 'unhealthy') }}"
"""

RETURN = r"""
scaling_groups:
  description:
    - Each group, as M(flotilla.openstack.scaling_group) returns it, with these additions.
    - A member's C(health) is V(healthy), V(unhealthy), V(starting), V(stopped) or V(unknown).
    - Its C(serving) is true, false, or null if that is not known. Unless it is true, C(why_not_serving) says why.
      C(meant_to_serve) is false on standby, in a stopped group, and for a member that is being removed.
  returned: success
  type: list
  elements: dict
  contains:
    serving:
      description: How many members are known to serve.
      type: int
    lease:
      description:
        - The run that is at work on the group, or null. It has the cloud's C(user), the C(host) that it runs on,
          C(since), and when the lease C(expires) unless it is renewed.
      type: dict
    playbooks:
      description:
        - Those that were told to run roles, and have not reported back. One is listed for an hour, or for a day while
          it is seen to run.
        - Each has its C(host), C(pid), C(since) and whether it is C(running), which is null for one on another machine.
      type: list
      elements: dict
    last_run:
      description: V(running) while a run is known to be at work, V(killed), or else an outcome as in the history.
      type: str
    next:
      description:
        - The command to run next. Null if nothing needs mending, or a person has to decide.
        - Add your inventory and your cloud to it. The playbook C(status) does.
      type: str
    next_reason:
      description: What that command is for, or what to decide. Null if there is nothing to do.
      type: str
    unfinished:
      description: Whether something was begun and is not over, or a slot lacks its server.
      type: bool
    trials:
      description:
        - The new servers that stand beside members, in a surge. Each is shown as a member is, with C(health),
          C(health_detail) and C(has_traffic).
      type: list
      elements: dict
    retained:
      description: What is kept for no member. Each also has C(size) in GiB and C(created), or null for either.
      type: list
      elements: dict
    cooldown_remaining:
      description: Seconds until the group takes adjustments again.
      type: int
    owed:
      description: What is left to do, in plain lines.
      type: list
      elements: str
    history:
      description:
        - The last 20 activities, the newest first, with C(time), C(action), C(detail), C(reason), C(outcome),
          C(message), the C(user) who acted, the C(members) concerned, and the C(count) of a repeated failure.
        - The outcome is V(succeeded), V(failed), V(refused), V(interrupted), V(running), or V(waiting) for a hook.
      type: list
      elements: dict
unreadable:
  description: The names of the groups whose record cannot be read. A warning says why.
  returned: success
  type: list
  elements: str
orphans:
  description:
    - The resources of groups that have servers and whose record is gone, each with C(group), C(type), C(id) and
      C(name). A warning says how to get such a group back. If O(name) is one, the task fails.
  returned: success
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible import scaling_tasks
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "name": {"type": "str"},
    "must_exist": {"type": "bool", "default": False},
    "health": {"type": "bool", "default": False},
    "include_deleted": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_group_info, changes=False)


if __name__ == "__main__":
    main()
