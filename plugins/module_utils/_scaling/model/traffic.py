# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The part that a kind of resource takes in whether a member serves."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ..._core.frozen import frozen
from .context import Context, Site
from .kinds import Kind
from .plan import Item, Write
from .snapshot import Server
from .world import Member, Turn, World


class Traffic(Kind):
    """Gives a server its requests, and takes them away."""

    def configure(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Before its health is checked."""
        return ()

    def join(self, context: Context, site: Site) -> Iterable[Item]:
        """Once it is healthy: give it a share of the traffic. In a surge, the old server still has its own."""
        return ()

    def publish(self, context: Context, site: Site) -> Iterable[Item]:
        """Once it has joined, and in a surge once the old server is withdrawn: give it what is the slot's."""
        return ()

    def drain(self, context: Context, site: Site) -> Iterable[Item]:
        """Undo `join` for one turn, and let its open requests end. It comes first, whatever ends a service."""
        return ()

    def withdraw(self, context: Context, site: Site) -> Iterable[Item]:
        """Undo `publish` and `configure`."""
        return ()


class MoveTraffic(Kind):
    """Keeps requests from a member while a move or a host's drain interrupts it. The record has no part in that."""

    def drain_for_move(self, context: Context, site: Site) -> Iterable[Item]:
        """The cloud has to show afterwards that this was not done by hand."""
        return ()

    def serve_after_move(self, context: Context, site: Site, *, unproved: bool) -> Iterable[Item]:
        """Undo `drain_for_move`. For a server that is `unproved`, only where it is checked before it gets requests."""
        return ()

    def proving_doors(self, context: Context, site: Site) -> Iterable[str]:
        """The pools that have such a check, if it tells as much as the group's own."""
        return ()

    def door_of(self, write: Write) -> str:
        """For one of its writes: what the user calls the pool. Empty if the write changes no traffic."""
        raise NotImplementedError


class Witness(Kind):
    """Knows whether requests reach a server, or how it answers them."""

    def probe_address(self, world: World, member: Member, turn: Turn, so_far: str | None) -> str | None:
        """Where the turn's server is checked, given what the kinds before say. None if it cannot be."""
        return so_far

    def doors(self, world: World, member: Member) -> Mapping[str, Collection[int]]:
        """By each way on which clients should reach the member: the turns that it leads to, which may be none."""
        return {}

    def shares_requests(self, world: World) -> bool:
        """Whether a new member takes requests that the others would have answered."""
        return False

    def changes_doors(self, world: World) -> bool:
        """Whether members have yet to leave a door that the group has given up, or to get one with their version."""
        return False

    def watches(self, context: Context) -> bool:
        """Whether `monitors` will have a word on a new server."""
        return False

    def skips_security_groups(self, context: Context) -> bool:
        """Whether that word is the same if the server's security groups shut its clients out."""
        return False

    def monitors(self, context: Context, member: Member, turn: Turn) -> Iterable[Monitored]:
        return ()

    def lacks_setup(self, context: Context, member: Member, server: Server) -> str | None:
        """Why the server is not fit to serve whatever it answers, if so."""
        return None


@frozen
class Monitored:
    """What something other than a probe says of a server."""

    check: str
    """Which monitor, on which port."""
    passes: bool | None
    """None if it has not said."""
    detail: str
    since: float
    """When it began to watch."""
    settled: bool = True
    """It has watched for long enough that a failure would show."""
