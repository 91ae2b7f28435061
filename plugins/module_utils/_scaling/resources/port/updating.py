# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Changing the ports of a server that runs."""

from __future__ import annotations

from ...model.context import Context, Site
from ...model.plan import Items, Write
from ...model.update import Change
from ..security_group import model as security
from . import wanted, writes
from .model import ports_for


def update(context: Context, site: Site, change: Change) -> Items:
    """Security groups that were added by hand stay, unless the task mends drift. Such address pairs always stay."""
    world, spec = context.world, site.recipe.spec
    before, after = (security.for_new_server(world, it) for it in (change.former, spec))
    for nic, former, port in zip(spec.nics, change.former.nics, ports_for(site.turn, spec), strict=True):
        if port is None or (port.port_security != nic.port_security and not change.drifted):
            continue
        groups = port.security_group_ids
        if change.drifted or not nic.port_security:
            groups = after if nic.port_security else frozenset()
        elif before != after:
            groups = groups - before | after
        steps: list[Write] = []
        if (groups, nic.port_security) != (port.security_group_ids, port.port_security):
            steps.append(writes.UpdatePort(site.label(), port, groups, nic.port_security))
        pairs = wanted.address_pairs(world, nic, port)
        if pairs != port.address_pairs and (change.drifted or former.address_pairs != nic.address_pairs):
            steps.append(writes.SetAddressPairs(site.label(), port, pairs))
        yield from steps if nic.port_security else reversed(steps)  # Neutron allows pairs only with port security
