#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_group_compliance
short_description: Mend breaches of server group policies with few moves
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - Moves servers until the groups' policies hold. No move breaks another hard policy or worsens a breach.
  - With the admin role it names each destination. With the manager role the scheduler chooses, and the result is
    verified. A member can only shelve, which takes O(allow_downtime).
options:
  server_groups:
    description: Names or ids of Nova server groups. Without it, all are taken. An empty list means none.
    type: list
    elements: str
  all_projects:
    description: Takes the groups of every project. It needs the admin role.
    type: bool
    default: false
  include_soft:
    description:
      - Mends soft-affinity and soft-anti-affinity groups too.
      - A soft-anti-affinity group with more members than hosts is spread as evenly as they allow.
    type: bool
    default: false
  max_moves:
    description:
      - The most moves that the task may make. The servers beyond it are blocked, so by default a longer repair moves
        nothing, and with O(allow_partial) it makes this many moves and then fails.
    type: int
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.moves
  - flotilla.openstack.moves.downtime
  - flotilla.openstack.moves.make_room
seealso:
  - module: flotilla.openstack.server_group_compliance_info
"""

EXAMPLES = r"""
- name: Mend the project's hard policies
  flotilla.openstack.server_group_compliance:

- name: Mend every project's policies, soft ones too, unless that takes more than 20 moves
  flotilla.openstack.server_group_compliance:
    all_projects: true
    include_soft: true
    max_moves: 20
"""

RETURN = r"""
summary:
  description: What changed or, in check mode, would change, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample:
    - "live migrate web-2: compute1 -> compute5"
plan:
  description: The steps that were taken or, in check mode, would be.
  returned: always
  type: list
  elements: dict
  contains:
    action:
      description: V(live_migrate), V(cold_migrate), V(evacuate), V(shelve_and_unshelve),
        V(abort_migration), V(reset_state), V(clear_mark) or V(failed_move).
        For a member of a scaling group, V(drain_from_pool) comes before its move and V(enable_in_pool) after.
      type: str
    target:
      description: The name of the server or host.
      type: str
    reason:
      description: Why the step is needed.
      type: str
moves:
  description: The moves, in the order in which they ended.
  returned: always
  type: list
  elements: dict
  contains:
    server:
      description: The server's id.
      type: str
    name:
      description: The server's name.
      type: str
    project_id:
      description: The project that owns the server.
      type: str
    method:
      description: V(live), V(cold), V(evacuate), V(shelve) or V(resize).
      type: str
    source:
      description: The host that it left. Without the admin role, hosts are given by their C(hostId).
      type: str
    destination:
      description: The host that it reached. It is null while the scheduler has yet to choose.
      type: str
    status:
      description:
        - V(done), V(planned) in check mode, V(started) without O(wait), V(unconfirmed) or V(failed).
        - V(in_progress) for a move that has outlasted O(timeout) and goes on.
      type: str
    reason:
      description: Why it was moved, or why the move failed.
      type: str
    scaling_group:
      description: The scaling group whose member the move interrupts, and whose budget it keeps. Otherwise null.
      type: str
    crosses_zones:
      description: Whether it leaves its availability zone. Only an admin is told.
      type: bool
blocked:
  description: The servers that cannot be moved. Any entry fails the task.
  returned: always
  type: list
  elements: dict
  contains:
    server:
      description: The server's id.
      type: str
    name:
      description: The server's name.
      type: str
    project_id:
      description: The project that owns the server.
      type: str
    reason:
      description: The rule that blocks it, and what would help.
      type: str
intact:
  description: False if a move is still in progress, or has left its server in ERROR, shelved or otherwise in need of
    attention.
  returned: with a failure for blocked servers
  type: bool
refusals:
  description: The attempts that Nova refused, each with C(server), C(name), C(method), C(destination) and C(reason).
  returned: always
  type: list
  elements: dict
compliant:
  description:
    - Whether every hard policy holds after the moves.
    - In check mode, whether it would. Moves whose host the scheduler has yet to choose are then left out.
  returned: once the cloud has been read
  type: bool
violations:
  description: The breaches that remain, as M(flotilla.openstack.server_group_compliance_info) gives them.
  returned: once the cloud has been read
  type: list
  elements: dict
server_groups:
  description: The groups after the moves, as M(flotilla.openstack.server_group_compliance_info) gives them.
  returned: once the cloud has been read
  type: list
  elements: dict
hosts:
  description: The compute hosts, as M(flotilla.openstack.server_group_compliance_info) gives them.
  returned: once the cloud has been read
  type: list
  elements: dict
unfinished_moves:
  description:
    - The servers whose move was begun and has not ended well, because it is under way, its run was killed, or it left
      them in ERROR. Running the task that began it again finishes a move. They do not count against RV(compliant).
    - Each has C(server), C(name), C(project_id), C(status), C(host), C(method), C(source) and C(destination).
  returned: once the cloud has been read
  type: list
  elements: dict
scope:
  description: What was audited, as C(cloud), C(region), C(project) and C(project_id). The last two are null for all.
  returned: once the cloud has been read
  type: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible.moves import PACE_OPTIONS, server_group_compliance
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "server_groups": {"type": "list", "elements": "str"},
    "all_projects": {"type": "bool", "default": False},
    "include_soft": {"type": "bool", "default": False},
    "allow_downtime": {"type": "bool", "default": False},
    "make_room": {"type": "bool", "default": True},
    "max_moves": {"type": "int"},
    **PACE_OPTIONS,
}


def main() -> None:
    run_module(OPTIONS, server_group_compliance)


if __name__ == "__main__":
    main()
