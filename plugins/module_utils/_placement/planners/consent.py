# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a server's owner and the user allow for that one server."""

from __future__ import annotations

from collections.abc import Sequence

from ..member_marks import CONSENT_KEY
from ..model import PlacedServer, Terms

COLD, NEVER = "cold", "never"
_AS_USUAL = ("", "live")
NOT_LIVE = f"its owner has set {CONSENT_KEY} to {COLD}, which rules out live migration"


def veto(server: PlacedServer, terms: Terms) -> str:
    """Why it must stay where it is, or nothing. A word that is not understood may have meant `never`."""
    if server.id in terms.excluded:
        return "it is excluded"
    if server.consent == NEVER:
        return f"its owner has set {CONSENT_KEY} to {NEVER}; have them lift that"
    if server.consent not in (*_AS_USUAL, COLD):
        return f"its {CONSENT_KEY} is '{server.consent}', which is neither {COLD} nor {NEVER}; have its owner mend that"
    return ""


def may_stop(server: PlacedServer, terms: Terms) -> bool:
    return terms.allow_downtime or server.id in terms.downtime_for or server.consent == COLD


def over_budget(server: PlacedServer, beside: Sequence[PlacedServer] = (), *, as_one: bool = False) -> str:
    """Why its scaling group cannot spare it while those others are down too, or nothing. No option lifts that.

    A hard affinity group that goes down `as_one` needs no room.
    """
    if (duty := server.duty) is None or (as_one and not duty.unguarded):
        return ""
    alike = (it.duty for it in beside if it.duty and (it.project, it.duty.group) == (server.project, duty.group))
    return duty.why_no_more if duty.serves and sum(it.serves for it in alike) >= duty.room else ""


def may_give_way(server: PlacedServer, terms: Terms) -> bool:
    """Whether it may be moved for the sake of other servers."""
    return server.consent in _AS_USUAL and server.id not in terms.excluded and not is_stopped_by_drain(server)


def is_stopped_by_drain(server: PlacedServer) -> bool:
    """It waits on its host to be started again."""
    return server.status == "SHUTOFF" and bool(server.stopped_on) and server.stopped_on == server.host_id
