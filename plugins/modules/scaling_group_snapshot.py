#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_group_snapshot
short_description: Take, prune and delete snapshots of a scaling group's data volumes
version_added: 0.3.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
description:
  - Takes one set of Cinder snapshots, with one of each data volume of each member. Every run takes a new set, unless it
    repeats a O(request_id).
  - The data in a set is as after a crash, unless the servers are stopped. The snapshots are asked for side by side, and
    are not of one instant.
  - It changes no server, and waits for any other run on the group. A full quota is refused before the first write.
  - Sets outlive their members and the group, until M(flotilla.openstack.scaling_group) purges it.
notes:
  - It always waits for its snapshots, whatever O(wait) says.
  - M(flotilla.openstack.scaling_group_info) lists a group's sets as C(snapshot_sets).
options:
  group:
    description: The name of the scaling group.
    type: str
    required: true
  name:
    description:
      - The name that a series of sets shares, of up to 50 letters, digits, dots, hyphens and underscores. Case does not
        matter.
      - With O(state=absent) it may be the id of one set.
    type: str
    required: true
  state:
    description: V(absent) deletes every set of that name, also of a group that was deleted.
    type: str
    choices: [present, absent]
    default: present
  keep:
    description:
      - How many whole sets of this name to keep, the new one included. Without it nothing is pruned.
      - Older ones are deleted once the new one is whole, so the quota needs room for one more.
      - Sets are counted for each volume. One of some O(members) takes no backup from the others, and a member that has
        left keeps its last set.
      - A snapshot that Cinder does not delete is worth a warning, and the next run tries again.
    type: int
  members:
    description: The names or server ids of the members to back up. By default all.
    type: list
    elements: str
  request_id:
    description:
      - Makes the task safe to repeat. If a whole set was taken with this id, O(name) and O(members), no other is.
      - Use the date, or a job's id.
    type: str
"""

EXAMPLES = r"""
- name: Back up once a day, and keep a week
  flotilla.openstack.scaling_group_snapshot:
    group: db
    name: nightly
    keep: 7
    request_id: "{{ now(utc=true, fmt='%Y-%m-%d') }}"

- name: Back up one member before an upgrade
  flotilla.openstack.scaling_group_snapshot:
    group: db
    name: before-upgrade
    members: [db-1]

- name: Delete that backup
  flotilla.openstack.scaling_group_snapshot:
    group: db
    name: before-upgrade
    state: absent

- name: List the sets, and change nothing
  flotilla.openstack.scaling_group_snapshot:
    group: db
    name: any
    state: absent
  check_mode: true
  register: backups
"""

RETURN = r"""
set:
  description: The set that was taken, by this run or by one with the same O(request_id). Null if there is none.
  returned: always
  type: dict
  contains:
    id:
      description: It names this set for good. Null in check mode.
      type: str
      sample: nightly@20270102-030000-5c1e
    name: {description: The name of its series., type: str}
    created: {description: 'When it was begun, in UTC.', type: str}
    status:
      description:
        - Only a set that is V(whole) is a backup. One that is V(damaged) has lost a snapshot.
        - One that is V(unfinished) or V(deleting) is deleted by the next run. In check mode a new one is V(planned).
      type: str
    consistency:
      description: V(stopped) if no server could write to its volumes while it was taken, or else V(crash).
      type: str
    members: {description: The names of the members that it is of., type: list, elements: str}
    size: {description: The size of its volumes in GiB., type: int}
    snapshots:
      description: Each has C(member), C(volume), C(volume_id), C(id), C(size) and C(status).
      type: list
      elements: dict
sets:
  description: All of the group's sets, the newest first, each as RV(set). In check mode, those that exist now.
  returned: always
  type: list
  elements: dict
deleted:
  description: The ids of the sets that were deleted or, in check mode, would be.
  returned: always
  type: list
  elements: str
summary:
  description: What changed or, in check mode, would, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample: ["take the snapshot set nightly@20270102-030000-5c1e of db-1, db-2, as after a crash"]
plan:
  description: The steps that were done or, in check mode, would be. Each has C(action), C(target) and C(reason).
  returned: always
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible import scaling_tasks
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "group": {"type": "str", "required": True},
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "keep": {"type": "int"},
    "members": {"type": "list", "elements": "str"},
    "request_id": {"type": "str"},
}


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_group_snapshot)


if __name__ == "__main__":
    main()
