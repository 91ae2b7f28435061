# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a server may leave its host, wherever it goes: the least disruptive allowed method, or why there is none."""

from __future__ import annotations

from dataclasses import dataclass

from ..model import AWAITING_CONFIRMATION, OFFLOADED, UNKNOWN, Host, Method, Role, Server, Snapshot, Terms

ACCEPTED_STATES = {
    Method.LIVE: ("ACTIVE", "PAUSED"),
    Method.COLD: ("ACTIVE", "SHUTOFF"),
    Method.RESIZE: ("ACTIVE", "SHUTOFF"),
    Method.SHELVE: ("ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED"),
    Method.EVACUATE: ("ACTIVE", "SHUTOFF", "ERROR"),
}
NOUNS = {
    Method.LIVE: "live migration",
    Method.COLD: "cold migration",
    Method.RESIZE: "a resize",
    Method.SHELVE: "shelving",
    Method.EVACUATE: "evacuation",
}
_ROLES = {Method.LIVE: Role.MANAGER, Method.COLD: Role.MANAGER, Method.EVACUATE: Role.ADMIN}
_WAYS_OUT = {
    AWAITING_CONFIRMATION: "confirm or revert its resize",
    "ERROR": "recover it (a hard reboot often does) or delete it",
    "RESCUE": "unrescue it",
    "SHELVED": "offload or unshelve it",
    OFFLOADED: "unshelve it",
}


@dataclass(frozen=True, slots=True)
class NoRoute:
    reason: str


def left_in_error(server: Server, method: Method) -> str:
    return f"{NOUNS[method]} left it in ERROR on {server.host or 'no host'}; {_WAYS_OUT['ERROR']}"


def hindrance(server: Server) -> str:
    """What rules out every kind of move, or nothing."""
    if server.status == UNKNOWN:
        return "Nova cannot read it, as when its cell is down; run again once it can"
    if server.locked:
        return "it is locked; have its owner unlock it"
    if server.busy:
        return f"it is busy ({server.task or 'building'}); run again once that has ended"
    return ""


def choose(cloud: Snapshot, server: Server, source: Host, terms: Terms) -> Method | NoRoute:
    """The first method that nothing speaks against."""
    if reason := hindrance(server):
        return NoRoute(reason)
    if not source.up and not source.forced_down:
        return NoRoute(
            f"its host {source.name} is down; bring it back, or fence it and mark it with "
            f"`openstack compute service set --down {source.name} nova-compute` so that it can be evacuated"
        )
    objections = []
    for method in _candidates(cloud, server, source, terms):
        objection = _objection(cloud, server, source, method, terms)
        if not objection:
            return method
        objections.append(objection)
    return NoRoute(". Otherwise, ".join(dict.fromkeys(objections)))


def wrong_state(server: Server, method: Method) -> str:
    if server.status in ACCEPTED_STATES[method]:
        return ""
    way_out = _WAYS_OUT.get(server.status, f"it must be {' or '.join(ACCEPTED_STATES[method])}")
    return f"it is {server.status}, which rules out {NOUNS[method]}; {way_out}"


def _candidates(cloud: Snapshot, server: Server, source: Host, terms: Terms) -> list[Method]:
    if terms.method:
        return [terms.method]
    if source.forced_down:
        return [Method.EVACUATE]
    if terms.force:
        return [Method.LIVE]
    migrations = [method for method in (Method.LIVE, Method.COLD) if server.status in ACCEPTED_STATES[method]]
    if migrations and cloud.role < Role.MANAGER:
        return [migrations[0], Method.SHELVE]
    if Method.COLD not in migrations and server.status in ACCEPTED_STATES[Method.SHELVE]:
        return [*migrations, Method.SHELVE]
    return migrations or [Method.LIVE]


def _objection(cloud: Snapshot, server: Server, source: Host, method: Method, terms: Terms) -> str:
    noun = NOUNS[method]
    if failure := terms.ruled_out.get(server.id, {}).get(method):
        return failure
    if cloud.role < _ROLES.get(method, Role.MEMBER):
        return f"{noun} needs the {_ROLES[method].name.lower()} role"
    if method is Method.EVACUATE and not source.forced_down:
        return f"evacuation is only safe from a host that is fenced and forced down, and {source.name} is not"
    if method is not Method.EVACUATE and source.forced_down:
        return f"{noun} needs a working host, and {source.name} is forced down; use method evacuate"
    if reason := wrong_state(server, method):
        return reason
    consents = []
    stops_it = method in (Method.COLD, Method.SHELVE) and server.status != "SHUTOFF"
    if stops_it and not terms.allow_downtime:
        consents.append(("stop it", "allow_downtime"))
    if not terms.allow_data_loss:
        if method is Method.EVACUATE and not server.volume_backed:
            consents.append(("rebuild its root disk from the image", "allow_data_loss"))
        elif method in (Method.EVACUATE, Method.SHELVE) and server.ephemeral:
            consents.append(("lose its ephemeral disk", "allow_data_loss"))
    if consents:
        harms, options = zip(*consents, strict=True)
        return f"{noun} would {' and '.join(harms)}; set {' and '.join(options)} to accept that"
    return ""
