# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Every kind of resource. The engine is given this list, and imports none of them."""

from __future__ import annotations

from ..model.kinds import Kind, Kinds
from .action.kind import Actions
from .ageing import Ageing
from .applications import Applications
from .autoscaling import Autoscaling
from .by_hand import ChangesByHand
from .dns_record.kind import DnsRecords
from .dns_record.neutron import NeutronNames
from .fallback import Fallbacks
from .floating_ip.adoption import AddressAdoption
from .floating_ip.kind import FloatingIpAddresses
from .guesses import Guesses
from .handover import Handovers
from .hooks import Hooks
from .playbooks import Playbooks
from .pool_member.interrupting import PoolsInMoves
from .pool_member.kind import PoolMembers
from .port.adoption import PortAdoption
from .port.kind import Ports
from .previous import PreviousVersion
from .recovery import Recovery
from .saved_disk.kind import SavedDisks
from .security_group.kind import SecurityGroups
from .server.adoption import ServerAdoption
from .server.kind import Servers
from .server_group.adoption import PlacementAdoption
from .server_group.kind import ServerGroups
from .sparing import Sparing
from .volume.adoption import VolumeAdoption
from .volume.kind import Volumes
from .volume.restoring import Restores
from .volume_snapshot.kind import SnapshotsBeforeDeletion, VolumeSnapshots
from .warm_pool import WarmServers

# In this order an exhausted pool or quota shows before anything boots.
KINDS = Kinds(
    PreviousVersion(),
    Guesses(),
    Fallbacks(),
    SecurityGroups(),
    ServerGroups(),
    PlacementAdoption(),
    ServerAdoption(),
    SavedDisks(),
    PortAdoption(),
    Ports(),
    NeutronNames(),
    AddressAdoption(),
    FloatingIpAddresses(),
    VolumeAdoption(),
    VolumeSnapshots(),
    Restores(),
    Volumes(),
    Servers(),
    Applications(),
    Hooks(),
    PoolMembers(),
    DnsRecords(),
    Autoscaling(),
    Ageing(),
    WarmServers(),
    Playbooks(),
    Handovers(),
    Recovery(),
    Sparing(),
    ChangesByHand(),
    Actions(),
)
FOR_DELETION = Kinds(*KINDS.of(Kind), SnapshotsBeforeDeletion())
FOR_MOVES = Kinds(
    Ports(), FloatingIpAddresses(), Servers(), Applications(), Hooks(), PoolMembers(), PoolsInMoves(), Actions()
)
"""Those that tell whether a member serves, and that an admin can read from another project."""
SERVERS_AND_VOLUMES = Kinds(Volumes(), Servers())
