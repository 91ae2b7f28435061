# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the move engine asks of whoever looks after the service that a server is part of. This one knows of none."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from .model import Duty, PlacedServer


@dataclass(frozen=True)
class Return:
    """How the attempt to put one member back into service ended."""

    pools: tuple[str, ...] = ()  # it gets requests from these again
    trouble: str = ""  # why it does not serve
    served: bool = False  # it did before this run took it out


class Hold:
    """No other run changes the servers' scaling groups while it lasts. Its results are by the id of the server."""

    def take_out(self, job: str) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Mark the members, and drain them. Yields each that leaves a pool, with the pools."""
        return iter(())

    def give_back(self, *, restarted: bool) -> Mapping[str, Return]:
        """Those that run get their traffic once they are healthy, and lose their marks. The others keep them."""
        return {}


class Guard:
    """`dead` are the names of hosts that are down, whose servers Nova goes on showing as ACTIVE."""

    def duties(self, servers: Sequence[PlacedServer], dead: Collection[str]) -> Mapping[str, Duty]:
        """For those that are members of a scaling group. It writes nothing."""
        return {}

    def hold(
        self, servers: Sequence[PlacedServer], budgeted: Collection[str], dead: Collection[str]
    ) -> AbstractContextManager[Hold]:
        """It waits until the servers with the ids `budgeted` may all be down at once, and is refused if they cannot."""
        return nullcontext(Hold())
