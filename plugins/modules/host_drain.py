#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: host_drain
short_description: Disable compute hosts and empty them, keeping every server group's policy
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - Disables the hosts, then moves every project's servers off them, in parallel across server groups and one at a
    time within one. A host that is forced down is evacuated, unless its compute service still reports.
  - The task succeeds only once the hosts are empty, whatever O(wait) says, but for what it lists in RV(left) and
    RV(skipped_hosts). A drain that is refused up front leaves them as they were.
  - A drain that was cut short is finished by the next run, even if its servers are shelved and on no host.
  - A disabled host is enabled for a moment if its shelved servers have nowhere else to go. Should the run be killed
    then, an admin's next task that moves servers disables it again, with its reason.
  - It needs the admin role. On the controller, it shows each move as it happens.
options:
  state:
    description: What the hosts are to be.
    type: str
    choices:
      drained: Disabled and empty.
      enabled: Enabled, once their compute service has reported afresh, but see O(keep_disabled).
        What O(stop_blocked) stopped is started.
      prepared: Disabled, unless a drain would be refused. No move is begun, and RV(due) lists those that are needed.
      restored: Holding again the servers that drains with O(remember) took from them, which move as one plan.
    default: drained
  remember:
    description: Notes on each server, before its first move, the host that O(state=restored) is to put it back on.
    type: bool
    default: false
  keep_disabled:
    description:
      - A host that was disabled for something else keeps its reason in a drain, and O(state=enabled) leaves it
        disabled and warns. Set it to V(false) to enable the host anyway, or to let a drain replace its reason.
      - Something else is any reason but O(reason). When enabling without one, it takes a drain that found the host
        disabled for something else. The drain notes that even if it is refused, or skips the host.
      - The default was V(false) before 0.3.0.
    type: bool
    default: true
  max_moves:
    description: The most moves that the task may make. A server that it would take more to move is blocked.
    type: int
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.moves
  - flotilla.openstack.moves.downtime
  - flotilla.openstack.moves.data_loss
  - flotilla.openstack.moves.make_room
  - flotilla.openstack.moves.wishes
  - flotilla.openstack.moves.drain
seealso:
  - module: flotilla.openstack.server_migrate
  - module: flotilla.openstack.server_group_compliance_info
"""

EXAMPLES = r"""
- name: Empty a host
  flotilla.openstack.host_drain:
    host: compute1
    reason: Kernel upgrade

- name: Empty it of all that can move, and stop the rest until it is enabled
  flotilla.openstack.host_drain:
    host: compute1
    same_zone: true
    allow_downtime_for: [db-1]
    stop_blocked: true

- name: Let it take servers again
  flotilla.openstack.host_drain:
    host: compute1
    state: enabled
    reason: Kernel upgrade  # so it stays disabled if someone has given it another reason

- name: Enable it, whatever it was disabled for
  flotilla.openstack.host_drain:
    host: compute1
    state: enabled
    keep_disabled: false
"""

RETURN = r"""
summary:
  description: What changed or, in check mode, would change, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample:
    - "disable compute1: takes no new servers while it is drained"
    - "live migrate web-1, web-2: compute1 -> compute5"
plan:
  description: The steps that were taken or, in check mode, would be.
  returned: always
  type: list
  elements: dict
  contains:
    action:
      description: V(disable_host), V(enable_host), V(stop), V(start), V(remember_host), V(forget_host),
        V(note_host), V(forget_note), or an action of M(flotilla.openstack.server_migrate).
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
  description: The servers that cannot be moved. Any entry fails the task, unless its host is skipped.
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
left:
  description:
    - The servers that are still on the hosts, as excluded or stopped. With O(state=restored), those that are not back.
    - Each has C(server), C(name), C(project_id), C(host), C(status) and C(reason).
  returned: always
  type: list
  elements: dict
skipped_hosts:
  description: The hosts that O(on_blocked=skip) has left. One that was blocked only midway is still disabled.
  returned: always
  type: list
  elements: str
due:
  description:
    - With O(state=prepared) or O(state=restored), the moves that are yet to be made, in their order.
    - Each is a list of its servers, which are several for an affinity group. They are as in RV(moves), and have
      C(gives_way) if it moves only for the sake of others, and C(may_stop) if there is consent to its downtime.
  returned: always
  type: list
  elements: list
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
hosts:
  description:
    - The named hosts as the task leaves them.
    - Each has C(name), C(availability_zone), C(status) (V(enabled) or V(disabled)), C(state) (V(up) or V(down)),
      C(forced_down) and C(disabled_reason).
  returned: once the hosts have been found
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible.host_tasks import DRAIN_OPTIONS, host_drain
from ..module_utils._ansible.moves import PACE_OPTIONS
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "state": {"type": "str", "choices": ["drained", "enabled", "prepared", "restored"], "default": "drained"},
    "remember": {"type": "bool", "default": False},
    "keep_disabled": {"type": "bool", "default": True},
    "max_moves": {"type": "int"},
    **DRAIN_OPTIONS,
    **PACE_OPTIONS,
}


def main() -> None:
    run_module(OPTIONS, host_drain)


if __name__ == "__main__":
    main()
