#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: host_balance
short_description: Spread the load over compute hosts or pack it onto few, never against a policy
version_added: 0.2.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - A host's load is the share of its capacity, overcommit included, that its servers' flavors take.
  - No server is harmed. It moves live or, if it is stopped, cold. No move breaks a hard policy or strains a soft one.
  - Locked servers, hard affinity groups and servers whose owner has set C(flotilla:migration) stay where they are.
  - A second run moves nothing, unless O(max_moves) has cut the first short.
  - It needs the admin role. On the controller, it shows each move as it happens.
options:
  hosts:
    description: The hosts to balance among. By default, all. Those that are disabled or down neither give nor take.
    type: list
    elements: str
  resource:
    description: What counts as load. A move needs room in every resource all the same.
    type: str
    choices: [memory, vcpu]
    default: memory
  mode:
    description: What to bring about.
    type: str
    choices:
      spread: Loads that differ by at most O(threshold). The highest never rises, and the lowest never falls.
      pack: Empty hosts. A host is emptied wholly or left alone, and it stays enabled.
    default: spread
  threshold:
    description:
      - In percent of a host's capacity.
      - For V(spread), the gap between two hosts that is accepted, by default 10.
      - For V(pack), the load up to which a host is filled, by default 80.
    type: float
  max_moves:
    description: The most moves to make. If more would help, the task warns, and the next run goes on.
    type: int
  same_zone:
    description: Balances each availability zone by itself, so that no server leaves its own.
    type: bool
    default: true
  exclude:
    description: Servers that stay where they are, each by its id or by a name that no other in the cloud has.
    type: list
    elements: str
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.moves
seealso:
  - module: flotilla.openstack.host_drain
"""

EXAMPLES = r"""
- name: Even out the memory in use, with at most 20 moves
  flotilla.openstack.host_balance:
    max_moves: 20
  register: balance

- name: Show each host's load before and after
  ansible.builtin.debug:
    msg: "{{ balance | flotilla.openstack.balance_table }}"

- name: Free hosts by filling others to 85% of their vCPUs
  flotilla.openstack.host_balance:
    mode: pack
    resource: vcpu
    threshold: 85
"""

RETURN = r"""
hosts:
  description: The hosts, with the keys that M(flotilla.openstack.host_drain) gives them and these.
  returned: once the cloud has been read
  type: list
  elements: dict
  contains:
    load_before:
      description: In percent.
      type: float
    load_after:
      description: In percent. In check mode, what the plan would lead to.
      type: float
    servers_before:
      description: How many servers it held.
      type: int
    servers_after:
      description: How many it holds.
      type: int
    capacity:
      description: In MB or vCPUs, overcommit included.
      type: int
    included:
      description: False for a host that is disabled or down.
      type: bool
spread_before:
  description: The highest load less the lowest. With O(same_zone), in the zone where that is largest.
  returned: once the cloud has been read
  type: float
spread_after:
  description: As RV(spread_before), afterwards.
  returned: once the cloud has been read
  type: float
balanced:
  description: False if O(max_moves) has cut the balance short, or a spread is still wider than O(threshold).
  returned: once the cloud has been read
  type: bool
mode:
  description: As given.
  returned: success
  type: str
resource:
  description: As given.
  returned: success
  type: str
threshold:
  description: The one that was used.
  returned: success
  type: float
summary:
  description: What changed or, in check mode, would change, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
plan:
  description: As M(flotilla.openstack.server_migrate) returns it.
  returned: always
  type: list
  elements: dict
moves:
  description: As M(flotilla.openstack.server_migrate) returns it.
  returned: always
  type: list
  elements: dict
blocked:
  description: As M(flotilla.openstack.server_migrate) returns it. Only a move that went wrong puts a server here.
  returned: always
  type: list
  elements: dict
intact:
  description: False if a move is still in progress, or has left its server in ERROR, shelved or otherwise in need of
    attention.
  returned: with a failure for blocked servers
  type: bool
refusals:
  description: As M(flotilla.openstack.server_migrate) returns it.
  returned: always
  type: list
  elements: dict
violations:
  description: As M(flotilla.openstack.server_migrate) returns it.
  returned: once the cloud has been read
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible.host_tasks import host_balance
from ..module_utils._ansible.moves import PACE_OPTIONS
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "hosts": {"type": "list", "elements": "str"},
    "resource": {"type": "str", "choices": ["memory", "vcpu"], "default": "memory"},
    "mode": {"type": "str", "choices": ["spread", "pack"], "default": "spread"},
    "threshold": {"type": "float"},
    "max_moves": {"type": "int"},
    "same_zone": {"type": "bool", "default": True},
    "exclude": {"type": "list", "elements": "str"},
    **PACE_OPTIONS,
}


def main() -> None:
    run_module(OPTIONS, host_balance)


if __name__ == "__main__":
    main()
