#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_group_compliance_info
short_description: Check that servers are placed as their server groups demand
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - Nova checks a policy only when it places a server, so races and forced moves can leave it broken unnoticed.
  - Any reader of a project can audit its groups, through the servers' C(hostId). An admin sees the hosts' names.
options:
  server_groups:
    description: Names or ids of Nova server groups. Without it, all are taken. An empty list means none.
    type: list
    elements: str
  all_projects:
    description: Takes the groups of every project. It needs the admin role.
    type: bool
    default: false
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.info
seealso:
  - module: flotilla.openstack.server_group_compliance
"""

EXAMPLES = r"""
- name: Fail if a hard policy is broken
  flotilla.openstack.server_group_compliance_info:
  register: audit
  failed_when: not audit.compliant
"""

RETURN = r"""
compliant:
  description: Whether every hard policy holds. Soft breaches do not count. A member that Nova cannot locate does.
  returned: success
  type: bool
violations:
  description: The breaches, hard and soft.
  returned: success
  type: list
  elements: dict
  contains:
    server_group:
      description: The group's id.
      type: str
    name:
      description: The group's name.
      type: str
    project_id:
      description: The group's project.
      type: str
    policy:
      description: The group's policy.
      type: str
    severity:
      description: V(hard) or V(soft), as the policy is.
      type: str
    hosts:
      description: The host that holds too many members, or the hosts that an affinity group is spread over.
      type: list
      elements: str
    servers:
      description: The members there, each with C(id) and C(name).
      type: list
      elements: dict
    message:
      description: The breach in words.
      type: str
server_groups:
  description: The groups that were judged.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The group's id.
      type: str
    name:
      description: The group's name.
      type: str
    project_id:
      description: The group's project.
      type: str
    policy:
      description: V(affinity), V(anti-affinity), V(soft-affinity) or V(soft-anti-affinity).
      type: str
    max_server_per_host:
      description: The limit of an anti-affinity group, and null for the other policies.
      type: int
    compliant:
      description: As RV(compliant), for this group.
      type: bool
    members:
      description: Each with C(id), C(name), C(status) and C(host), which is a C(hostId) without the admin role.
      type: list
      elements: dict
hosts:
  description:
    - The compute hosts. The list is empty without the admin role.
    - Each has C(name), C(availability_zone), C(status) (V(enabled) or V(disabled)), C(state) (V(up) or V(down)),
      C(forced_down) and C(disabled_reason).
  returned: success
  type: list
  elements: dict
unfinished_moves:
  description:
    - The servers whose move was begun and has not ended well, because it is under way, its run was killed, or it left
      them in ERROR. Running the task that began it again finishes a move. They do not count against RV(compliant).
    - Each has C(server), C(name), C(project_id), C(status), C(host), C(method), C(source) and C(destination).
  returned: success
  type: list
  elements: dict
scope:
  description: What was audited, as C(cloud), C(region), C(project) and C(project_id). The last two are null for all.
  returned: success
  type: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible.moves import server_group_compliance_info
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "server_groups": {"type": "list", "elements": "str"},
    "all_projects": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(OPTIONS, server_group_compliance_info, changes=False)


if __name__ == "__main__":
    main()
