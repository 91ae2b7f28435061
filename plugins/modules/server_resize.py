#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_resize
short_description: Resize servers without breaking their server group's policy
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - Gives servers another flavor, which restarts those that are running. Nova chooses the host.
  - The policy is checked before, and again before the resize is confirmed. One that broke it is reverted.
  - A member of a scaling group is drained from its pools first, and resized only within its group's budget.
  - Success is judged by the flavor, so a cloud may confirm resizes by itself.
  - A member of a hard affinity group can only be resized in place, on clouds with C(allow_resize_to_same_host).
  - It needs the member role. With the admin role, the hosts' capacity is checked first too.
options:
  servers:
    description: Names or ids of servers. Names are looked up in the caller's project; an admin reaches others by id.
    type: list
    elements: str
    required: true
    aliases: [server]
  flavor:
    description: The name or id of the flavor.
    type: str
    required: true
  confirm:
    description:
      - With V(false), servers are left in C(VERIFY_RESIZE). Running again with V(true) confirms them.
      - An unconfirmed resize holds two hosts, so only one member of an anti-affinity group may have one.
    type: bool
    default: true
  max_parallel:
    description:
      - How many servers are resized, and so down, at once, from 1 to 64.
      - Members of one server group always go one at a time.
    type: int
    default: 1
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.moves
seealso:
  - module: flotilla.openstack.server_migrate
"""

EXAMPLES = r"""
- name: Resize two servers
  flotilla.openstack.server_resize:
    servers: [web-1, web-2]
    flavor: m1.small

- name: Resize a server, and leave the confirmation for later
  flotilla.openstack.server_resize:
    server: web-3
    flavor: m1.small
    confirm: false
"""

RETURN = r"""
summary:
  description: What changed or, in check mode, would change, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample:
    - "resize web-1, web-2: m1.tiny -> m1.small"
plan:
  description: The steps that were taken or, in check mode, would be.
  returned: always
  type: list
  elements: dict
  contains:
    action:
      description: V(resize), V(abort_migration), V(reset_state), V(clear_mark) or V(failed_move).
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
violations:
  description: The hard breaches that the moves made, as M(flotilla.openstack.server_group_compliance_info) gives them.
  returned: once the cloud has been read
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible.moves import PACE_OPTIONS, server_resize
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "servers": {"type": "list", "elements": "str", "required": True, "aliases": ["server"]},
    "flavor": {"type": "str", "required": True},
    "confirm": {"type": "bool", "default": True},
    **PACE_OPTIONS,
    "max_parallel": {"type": "int", "default": 1},
}


def main() -> None:
    run_module(OPTIONS, server_resize)


if __name__ == "__main__":
    main()
