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
    description:
      - How many moves run at once, from 1 to 64, spread over the hosts that they leave.
      - Members of one server group always move one at a time. Those of a scaling group are restarted one at a time.
    type: int
    default: 4
  on_timeout:
    description:
      - What becomes of a live migration that outlasts O(timeout). Its time in the host's queue does not count.
      - Nova cannot end any other kind of move early, so that is left. Only a shelving is seen through regardless.
      - From Nova 32.2 an abort leaves the server in ERROR with its guest running. The task resets that, which needs the
        admin role. Without it, V(abort) and V(cold) fail there.
    type: str
    choices:
      leave: It goes on and keeps its slot. The task fails with the move V(in_progress), and the next run takes it up.
      abort: It is aborted, and the task fails with the server running where it was.
      force_complete: Nova pauses the guest, or switches to post-copy, until the migration is complete.
      cold: It is aborted, and the server is migrated cold. This is consent to that restart, but not for a server that
        only makes room.
    default: leave
"""

    DOWNTIME = r"""
options:
  allow_downtime:
    description:
      - Lets a running server be stopped for its move, by cold migration or by shelving. Its power state is kept.
      - A hard affinity group can change hosts in no other way.
      - A stopped server needs it only for shelving, since unshelving boots it for a moment.
      - It does not lift a scaling group's budget. A member is drained from its pools first, and is blocked if its group
        cannot spare it. Only a hard affinity group goes down as one.
    type: bool
    default: false
"""

    DATA_LOSS = r"""
options:
  allow_data_loss:
    description:
      - Admits a move that loses a local disk, which is evacuating a server that was booted from an image, or
        evacuating or shelving one that has an ephemeral disk.
      - Admits shelving a paused or suspended server, which loses all that it holds in memory.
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

    WISHES = r"""
options:
  to_hosts:
    description: The only hosts that a server may be sent to, even one that only makes room. It needs the admin role.
    type: list
    elements: str
  prefer_hosts:
    description:
      - Hosts to try before others, though after those that a soft policy asks for. It needs the admin role.
      - If some of them are in the servers' own zone, no server leaves its zone for the sake of the rest.
    type: list
    elements: str
  same_zone:
    description:
      - Keeps each server in its availability zone, even one that is not pinned to it. It needs the admin role.
      - Without it the own zone is still tried first, and the task warns of each move that leaves it.
    type: bool
    default: false
  allow_downtime_for:
    description:
      - As O(allow_downtime), for these servers only, each by its id or by a name that no other has.
      - One that is paused or suspended may lose its memory, even without O(allow_data_loss).
      - A hard affinity group needs it for each member.
    type: list
    elements: str
notes:
  - A server's owner can set its metadata item C(flotilla:migration). With V(cold) it never moves live, and may be
    restarted for a move. With V(never) it is blocked. Neither is ever moved to make room.
"""

    DRAIN = r"""
options:
  hosts:
    description: Compute hosts, each by its name or the id of its compute service.
    type: list
    elements: str
    required: true
    aliases: [host]
  reason:
    description: Why the hosts are disabled, as Nova shows it. Without it, a host that is disabled keeps its reason.
    type: str
  exclude:
    description:
      - Servers that stay where and as they are, each by its id or by a name that no other in the cloud has.
      - Their host is then not empty, and the result says so.
    type: list
    elements: str
  stop_blocked:
    description:
      - Stops the running servers that cannot move, locked ones too, once all others have left.
        Enabling their host with M(flotilla.openstack.host_drain) starts them again.
      - Those that are stopped or suspended already stay so. One in any other state still blocks its host.
      - A member of a scaling group is drained from its pools first, and is stopped only within its group's budget.
    type: bool
    default: false
  on_blocked:
    description: What a blocked server means for the hosts.
    type: str
    choices:
      fail: The drain fails.
      skip: Its host is not drained, and the others are.
    default: fail
"""
