#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_migrate
short_description: Move servers to other hosts without breaking their server group's policy
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - Plans an order of moves in which every state obeys the server groups' policies, and refuses before the first
    write what cannot work. Each move is verified by host, flavor and status.
  - A hard affinity group moves as one, by shelving, so naming one member moves them all.
  - Power states and floating IPs are kept. A move that was cut short is finished by the next run.
  - Shelving needs the member role, live and cold migration the manager role (admin before Nova 32),
    and O(host), O(force) and evacuation
    the admin role.
options:
  servers:
    description: Names or ids of servers. Names are looked up in the caller's project; an admin reaches others by id.
    type: list
    elements: str
    aliases: [server]
  placements:
    description:
      - Servers, each with the host that it is to be on, instead of O(servers). It needs the admin role.
      - They move as one plan. Where servers swap full hosts, one waits on a third host meanwhile.
    type: dict
  host:
    description: The host that the servers are to be on. Give either this, or O(away_from) or O(to_hosts).
    type: str
  away_from:
    description:
      - Hosts that the servers are not to be on, each by its name or its C(hostId).
      - Without the admin role, a name cannot be checked, so a mistyped one only warns.
    type: list
    elements: str
  method:
    description: How to move. Naming V(cold) or V(shelve) implies O(allow_downtime).
    type: str
    choices:
      auto: The least disruptive method that is allowed.
      live: Live migration.
      cold: Cold migration, which is confirmed once its placement is verified.
      evacuate: Rebuilds the server elsewhere. Its host must be forced down.
      shelve: Shelves the server and unshelves it elsewhere.
    default: auto
  make_room:
    description:
      - Lets other servers give way where no host has room otherwise. It needs the admin role.
      - They are only ever migrated live or, if they are stopped already, cold.
      - It is on with O(away_from) and off with O(host) and O(placements), unless you set it.
    type: bool
  force:
    description:
      - The emergency override, for one server and a named O(host). The live migration or evacuation bypasses the
        scheduler and the group's policy. The task warns, and returns the breach that it made in RV(violations).
      - Most clouds check the policy again on the destination and set the server to ERROR. The task then resets that
        ERROR and fails.
      - Locks, zone pins, capacity and disabled hosts are still respected.
    type: bool
    default: false
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.moves
  - flotilla.openstack.moves.downtime
  - flotilla.openstack.moves.data_loss
  - flotilla.openstack.moves.wishes
seealso:
  - module: flotilla.openstack.host_drain
  - module: flotilla.openstack.server_resize
"""

EXAMPLES = r"""
- name: Move two servers off a host, to wherever their policies allow
  flotilla.openstack.server_migrate:
    servers: [web-1, web-2]
    away_from: compute1

- name: Move an affinity group to a named host, with downtime
  flotilla.openstack.server_migrate:
    server: db-1
    host: compute4
    allow_downtime: true

- name: Let two servers change places
  flotilla.openstack.server_migrate:
    placements: {web-1: compute3, web-2: compute1}
"""

RETURN = r"""
summary:
  description: What changed or, in check mode, would change, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample:
    - "live migrate web-1, web-2: compute1 -> compute5"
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
violations:
  description: The hard breaches that the moves made, as M(flotilla.openstack.server_group_compliance_info) gives them.
  returned: once the cloud has been read
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible.moves import PACE_OPTIONS, WISH_OPTIONS, server_migrate
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "servers": {"type": "list", "elements": "str", "aliases": ["server"]},
    "placements": {"type": "dict"},
    "host": {"type": "str"},
    "away_from": {"type": "list", "elements": "str"},
    "method": {"type": "str", "choices": ["auto", "live", "cold", "evacuate", "shelve"], "default": "auto"},
    "allow_downtime": {"type": "bool", "default": False},
    "allow_data_loss": {"type": "bool", "default": False},
    "make_room": {"type": "bool"},
    "force": {"type": "bool", "default": False},
    **WISH_OPTIONS,
    **PACE_OPTIONS,
}


def main() -> None:
    run_module(OPTIONS, server_migrate)


if __name__ == "__main__":
    main()
