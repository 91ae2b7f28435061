#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_group_member
short_description: Protect, remove, replace, adopt or detach chosen members of a scaling group
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.scaling
description:
  - Acts on the members that you name. It never starts a rollout.
  - It undoes what somebody has changed by hand in their pools, DNS records, floating IPs and ports.
  - The collection's C(docs/tenants/promises.md) has what may be done to a member in each state.
options:
  group:
    description: The name of the scaling group.
    type: str
    required: true
  members:
    description: Member names or server ids. With O(state=adopted), the names or ids of the servers to take.
    type: list
    elements: str
    required: true
  protected:
    description:
      - Keeps the members from being removed, replaced or updated, until this is V(false).
      - Adopted servers arrive protected, unless this is V(false).
    type: bool
  standby:
    description:
      - V(true) drains the members and takes them out of their pools and DNS. Their servers keep running, no removal
        hook runs, and the group leaves them wholly alone. They still count in its size.
      - V(false) gives them their traffic back once they are healthy. Removing or replacing one needs it too.
    type: bool
    version_added: 0.2.0
  state:
    description:
      - V(absent) removes the members' slots and lowers the size, but not below C(min_size).
      - V(replaced) gives the slots new servers of the group's stored version, within its C(max_unavailable), on
        the same ports, addresses and data volumes. If that is 0, as it is by default in a group of 1, they surge as in
        a rollout. It takes server ids only, so that a rerun changes nothing.
      - V(adopted) takes servers that something else made, with their ports, floating IP and volumes, and raises the
        size. Nothing restarts, no address moves, and no hook runs. The floating IP and the volumes count as retained.
        Before the group deletes such a server, it saves the root disk as an image, which is retained too.
      - V(detached) lets the members' servers go on outside the group, with their ports, floating IP and volumes, and
        lowers the size. They leave their pools and DNS, and no hook runs.
    type: str
    choices: [present, absent, replaced, adopted, detached]
    default: present
"""

EXAMPLES = r"""
- name: Keep a member through scale-ins and rollouts
  flotilla.openstack.scaling_group_member:
    group: web
    members: [web-1]
    protected: true

- name: Take a member out of service, to debug it
  flotilla.openstack.scaling_group_member:
    group: web
    members: [web-3]
    standby: true

- name: Remove a member for good
  flotilla.openstack.scaling_group_member:
    group: web
    members: [web-2]
    state: absent

- name: Take in two servers that already run
  flotilla.openstack.scaling_group_member:
    group: web
    members: [old-web-a, old-web-b]
    state: adopted

- name: Give a slot a new server
  flotilla.openstack.scaling_group_member:
    group: web
    members: [4f0c2f4e-6c1b-4a53-9d0e-0d7d1f6f2a11]
    state: replaced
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
adopted:
  description: The names of the members that the servers became.
  returned: with O(state=adopted)
  type: list
  elements: str
detached:
  description: The names of the members that were detached.
  returned: with O(state=detached)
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
    "members": {"type": "list", "elements": "str", "required": True},
    "protected": {"type": "bool"},
    "standby": {"type": "bool"},
    "state": {"type": "str", "choices": ["present", "absent", "replaced", "adopted", "detached"], "default": "present"},
    **scaling_options.LIFECYCLE,
}


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_group_member)


if __name__ == "__main__":
    main()
