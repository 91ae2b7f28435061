#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: host_maintenance_info
short_description: Forecast a rolling maintenance of compute hosts
version_added: 0.2.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - Plans each batch of hosts on the cloud as the batches before it would leave it. The role C(host_maintenance) shows
    this in check mode.
  - It fails if the run would, and returns the forecast up to there. It needs the admin role.
options:
  batch_size:
    description: How many hosts are out of service at a time.
    type: int
    default: 1
  finished_hosts:
    description: Hosts that need no maintenance. They are not drained, and are preferred as destinations.
    type: list
    elements: str
  restore:
    description: Also plans the way back for every server, at the end.
    type: bool
    default: false
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.info
  - flotilla.openstack.moves.downtime
  - flotilla.openstack.moves.data_loss
  - flotilla.openstack.moves.make_room
  - flotilla.openstack.moves.wishes
  - flotilla.openstack.moves.drain
seealso:
  - module: flotilla.openstack.host_drain
"""

EXAMPLES = r"""
- name: Find out whether these hosts could be patched tonight
  flotilla.openstack.host_maintenance_info:
    hosts: [compute1, compute2, compute3]
"""

RETURN = r"""
summary:
  description: The whole run in lines for a person.
  returned: once the run has been planned
  type: list
  elements: str
  sample: ["compute1: 2 moves", "  web-1, web-2: live, compute1 -> compute3", "moves in all: 2"]
batches:
  description:
    - The batches, up to the first that would be C(refused).
    - Each also has C(hosts) and C(summary), and C(moves), C(blocked), C(left) and C(skipped_hosts) as
      M(flotilla.openstack.host_drain) returns them.
  returned: once the run has been planned
  type: list
  elements: dict
restore:
  description: The way back, with C(moves), C(blocked), C(left) and C(summary). Null if it is not wanted or not reached.
  returned: once the run has been planned
  type: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible.host_tasks import DRAIN_OPTIONS, host_maintenance_info
from ..module_utils._ansible.runner import run_module

OPTIONS = {
    "batch_size": {"type": "int", "default": 1},
    "finished_hosts": {"type": "list", "elements": "str"},
    "restore": {"type": "bool", "default": False},
    **DRAIN_OPTIONS,
}


def main() -> None:
    run_module(OPTIONS, host_maintenance_info, changes=False)


if __name__ == "__main__":
    main()
