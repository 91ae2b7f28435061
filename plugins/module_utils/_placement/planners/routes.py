# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a server may leave its host, wherever it goes: the least disruptive allowed method, or why there is none."""

from __future__ import annotations

from ..._core.errors import Code
from ..codes import code_of_methods
from ..model import (
    AWAITING_CONFIRMATION,
    OFFLOADED,
    UNKNOWN,
    Access,
    Host,
    Layout,
    Method,
    NoRoute,
    PlacedServer,
    Terms,
    interrupts,
)
from . import consent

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
IN_MEMORY = ("PAUSED", "SUSPENDED")  # states whose memory their owner expects to find again
_ACCESS = {Method.LIVE: Access.MANAGER, Method.COLD: Access.MANAGER, Method.EVACUATE: Access.ADMIN}
_UNLESS_SHARED = ", unless its disk is on shared storage"
_WAYS_OUT = {
    AWAITING_CONFIRMATION: "confirm or revert its resize",
    "ERROR": "recover it (a hard reboot often does) or delete it",
    "RESCUE": "unrescue it",
    "SHELVED": "offload or unshelve it",
    OFFLOADED: "unshelve it",
}


def left_in_error(server: PlacedServer, method: Method) -> str:
    return f"{NOUNS[method]} left it in ERROR on {server.host or 'no host'}; {_WAYS_OUT['ERROR']}"


def hindrance(server: PlacedServer) -> str:
    """What rules out every kind of move, or nothing."""
    if server.status == UNKNOWN:
        return "Nova cannot read it, as when its cell is down; run again once it can"
    if server.locked:
        why = f" ({server.lock_reason})" if server.lock_reason else ""
        return f"it is locked{why}; have its owner unlock it"
    if server.busy:
        return f"it is busy ({server.task or 'building'}); run again once that has ended"
    return ""


def choose(layout: Layout, server: PlacedServer, source: Host, terms: Terms) -> Method | NoRoute:
    """The first method that nothing speaks against."""
    if reason := consent.veto(server, terms) or hindrance(server):
        return NoRoute(reason)
    if not source.up and not source.forced_down:
        return NoRoute(
            f"its host {source.name} is down; bring it back, or fence it and mark it with "
            f"`openstack compute service set --down {source.name} nova-compute` so that it can be evacuated"
        )
    if source.unfenced:
        return NoRoute(
            f"its host {source.name} is forced down but still reports to Nova, so evacuation could run the guest twice "
            f"on the same disks. Power the host off or, if it works, run `openstack compute service set --up "
            f"{source.name} nova-compute`"
        )
    objections = []
    for method in _candidates(layout, server, source, terms):
        objection = _objection(layout, server, source, method, terms)
        if not objection:
            return method
        objections.append(objection)
    return NoRoute(
        ". Otherwise, ".join(dict.fromkeys(each.reason for each in objections)),
        code_of_methods([each.code for each in objections]),
    )


def wrong_state(server: PlacedServer, method: Method) -> str:
    if server.status in ACCEPTED_STATES[method]:
        return ""
    way_out = _WAYS_OUT.get(server.status, f"it must be {' or '.join(ACCEPTED_STATES[method])}")
    return f"it is {server.status}, which rules out {NOUNS[method]}; {way_out}"


def barred(server: PlacedServer, method: Method) -> str:
    device = dict(server.barred).get(method)
    return f"it has {device}, which rules out {NOUNS[method]}" if device else ""


def _candidates(layout: Layout, server: PlacedServer, source: Host, terms: Terms) -> list[Method]:
    if terms.method:
        return [terms.method]
    if source.forced_down:
        return [Method.EVACUATE]
    if terms.force:
        return [Method.LIVE]
    wanted = (Method.COLD,) if server.consent == consent.COLD else (Method.LIVE, Method.COLD)
    migrations = [method for method in wanted if server.status in ACCEPTED_STATES[method]]
    if migrations and layout.access < Access.MANAGER:
        return [migrations[0], Method.SHELVE]
    if Method.COLD not in migrations and server.status in ACCEPTED_STATES[Method.SHELVE]:
        return [*migrations, Method.SHELVE]
    return migrations or [Method.LIVE]


def _objection(layout: Layout, server: PlacedServer, source: Host, method: Method, terms: Terms) -> NoRoute | None:
    if failure := terms.ruled_out.get(server.id, {}).get(method):
        return failure
    if layout.access < _ACCESS.get(method, Access.MEMBER):
        if reason := wrong_state(server, method) or barred(server, method):  # no role would help
            return NoRoute(reason)
        role = layout.role_to_migrate if _ACCESS[method] is Access.MANAGER else "the admin role"
        return NoRoute(f"{NOUNS[method]} needs {role}", Code.FORBIDDEN)
    reason = _unsafe(server, source, method, terms)
    if not reason and interrupts(method, server):
        reason = consent.over_budget(server, as_one=method is Method.SHELVE and layout.is_tied(server))
    return NoRoute(reason) if reason else None


def _unsafe(server: PlacedServer, source: Host, method: Method, terms: Terms) -> str:
    """Why the method cannot work or would do harm that the user has not accepted, or nothing."""
    noun = NOUNS[method]
    if method is Method.EVACUATE and not source.forced_down:
        return f"evacuation is only safe from a host that is fenced and forced down, and {source.name} is not"
    if method is not Method.EVACUATE and source.forced_down:
        return f"{noun} needs a working host, and {source.name} is forced down; use method evacuate"
    if method is Method.EVACUATE and server.status not in (*ACCEPTED_STATES[method], OFFLOADED):
        return (
            f"it is {server.status}, which rules out evacuation, and its dead host cannot change that. Its memory is "
            f"lost already: run `openstack server set --state error {server.id}`, and it is evacuated and started"
        )
    if reason := wrong_state(server, method) or barred(server, method):
        return reason
    if method is Method.LIVE and server.consent == consent.COLD:
        return consent.NOT_LIVE
    consents = []
    stops_it = interrupts(method, server)
    # A frozen guest cannot shut down, so what it has yet to write is lost too. Naming the server is consent to that.
    loses_memory = stops_it and server.status in IN_MEMORY and server.id not in terms.downtime_for
    if stops_it and not consent.may_stop(server, terms):
        harm = "boot it for a moment, although it is stopped" if server.status == "SHUTOFF" else "stop it"
        consents.append((harm, "allow_downtime"))
    if not terms.allow_data_loss:
        if loses_memory:
            consents.append((f"lose the memory that it has while {server.status}", "allow_data_loss"))
        if method is Method.EVACUATE and not server.volume_backed:
            consents.append((f"rebuild its root disk from the image{_UNLESS_SHARED}", "allow_data_loss"))
        elif method in (Method.EVACUATE, Method.SHELVE) and server.ephemeral:
            shared = _UNLESS_SHARED if method is Method.EVACUATE else ""
            consents.append((f"lose its ephemeral disk{shared}", "allow_data_loss"))
    if consents:
        harms, options = zip(*consents, strict=True)
        accept = f"set {' and '.join(dict.fromkeys(options))} to accept that"
        return f"{noun} would {' and '.join(harms)}; {accept}{', or have it resumed' if loses_memory else ''}"
    return ""
