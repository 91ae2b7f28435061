# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that the modules for moves share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  allow_partial:
    description:
      - Any server that is blocked fails the task. By default nothing is moved then, and if Nova blocks one midway,
        no further move is started.
      - With V(true), every other move is made before the task fails.
    type: bool
    default: false
  max_parallel:
    description: How many moves run at once, from 1 to 64. Members of one server group always move one at a time.
    type: int
    default: 4
"""

    DOWNTIME = r"""
options:
  allow_downtime:
    description:
      - Lets a running server be stopped for its move, by cold migration or by shelving. Its power state is kept.
      - A hard affinity group can change hosts in no other way.
      - A stopped server needs no such consent, although shelving and unshelving boots it for a moment.
    type: bool
    default: false
"""

    DATA_LOSS = r"""
options:
  allow_data_loss:
    description:
      - Admits a move that loses a local disk, which is evacuating a server that was booted from an image, or
        evacuating or shelving one that has an ephemeral disk.
    type: bool
    default: false
"""

    MAKE_ROOM = r"""
options:
  make_room:
    description:
      - Lets other servers give way where no host has room otherwise. It needs the admin role.
      - They are only ever migrated live or, if they are stopped already, cold.
    type: bool
    default: true
"""
