# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Layouts written the short way."""

from dataclasses import replace

from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import (
    Host,
    Layout,
    PlacedServer,
    PolicyGroup,
)


def size(units):
    return (units, 0, units * 512, units)


def layout_of(residents, groups=None, *, capacity=8, hosts=None, servers=None, **options):
    """`residents` maps hosts to the names of their servers; `groups` maps names to (policy, members[, max per host]).

    `hosts` and `servers` override fields by name. A server's `units` and a host's `capacity` give their sizes.
    """
    made = {
        name: PolicyGroup(name, name, spec[0], tuple(spec[1].split()), *spec[2:])
        for name, spec in (groups or {}).items()
    }
    group_of = {member: group.id for group in made.values() for member in group.members}
    all_servers, all_hosts = {}, {}
    for host, names in residents.items():
        used = 0
        for name in names.split():
            fields = dict((servers or {}).get(name, {}))
            units = fields.pop("units", 1)
            used += units
            all_servers[name] = replace(
                PlacedServer(name, name, host, group=group_of.get(name, ""), size=size(units)), **fields
            )
        if host:
            fields = dict((hosts or {}).get(host, {}))
            all_hosts[host] = Host(host, free=size(fields.pop("capacity", capacity) - used), **fields)
    return Layout(all_hosts, all_servers, made, **options)


def steps(plan):
    return [f"{move.method} {'+'.join(s.name for s in move.servers)} {move.destination}".strip() for move in plan.moves]


def reasons(plan):
    return {entry.server.name: entry.reason for entry in plan.blocked}
