# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts that a kind of resource can take in a slot's life. slot.py puts their phases in order.

Each phase is pure, and yields what is left to do, so it yields nothing once that is done.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..._core.frozen import frozen
from .context import Asking, Context, Site
from .group import Group, Slot
from .kinds import Kind
from .plan import Item, Plan
from .settings import Heal
from .snapshot import Server
from .update import Change
from .world import Member, World


class Recorder(Kind):
    """Keeps something in the record."""

    def note_reports(self, context: Context, slot: Slot) -> Slot:
        """With the roles that the caller reports as ended or failed. It is asked before anybody is chosen to go."""
        return slot

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        """The slots, once their number and zones are settled, with what this kind keeps in them."""
        return slots

    def note(self, context: Context) -> Group:
        """The record with what this kind learns from any run. It is asked as the run begins, and as it ends."""
        return context.group

    def note_saved(self, context: Context) -> Group:
        """The record with what is worth noting only when it is written anyway. It is asked before each write."""
        return context.group

    def roll_back(self, world: World) -> Group:
        """The record without those of this kind's settings that came with the version that has failed."""
        return world.group

    def note_left(self, context: Context, left: Plan) -> Group:
        """The record with what a call leaves to its caller."""
        return context.group


class Shared(Kind):
    """Has something that all slots share."""

    def shared(self, context: Context, track: int) -> Iterable[Item]:
        """The track of what all slots share."""
        return ()


class Builder(Kind):
    """Has a part in making a server."""

    def choose_site(self, context: Context, site: Site) -> Asking[Site]:
        """The site with the zone and flavor to try, where those that it has are known to have no room."""
        yield from ()
        return site

    def check(self, context: Context, site: Site) -> Iterable[Item]:
        """What must be true for `prepare` and the boot to work, as problems. It writes nothing."""
        return ()

    def prepare(self, context: Context, site: Site) -> Iterable[Item]:
        """Before the boot. If the turn still has a server, its deletion is planned."""
        return ()

    def confirm(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Wait for the boot, and judge how it ended."""
        return ()

    def tidy(self, context: Context, site: Site, *, planned: bool) -> Iterable[Item]:
        """Once a server runs: remove what it does not need. `planned` says that the track has yet to boot it."""
        return ()


class BootPart(Kind):
    """Adds to the requests that make a server and its ports."""

    def port_subnets(self, context: Context, site: Site, nic: int) -> Asking[tuple[str, ...]]:
        """The subnets on which the new port for a NIC has to be. Empty if Neutron may choose."""
        yield from ()
        return ()

    def boot_options(self, context: Context, site: Site) -> BootOptions:
        return BootOptions()

    def freed_with(self, context: Context, member: Member, server: Server) -> Mapping[str, int]:
        """What a server's deletion frees of a quota on this kind's account."""
        return {}


class Scheduler(Kind):
    """Limits what may happen side by side."""

    def boots_at_once(self, context: Context) -> int | None:
        """How many more boots may begin now. None for any number."""
        return None

    def resizes_alone(self, world: World) -> bool:
        """Whether each resize has to be confirmed before the next begins."""
        return False

    def allows_surge(self, world: World) -> bool:
        """Whether a slot can have two servers at once."""
        return True

    def quota_used(self, world: World) -> Mapping[str, int]:
        """How much is used of those quotas for which the cloud does not say."""
        return {}


class Keeper(Kind):
    """Looks after a member that stays."""

    def tend(self, context: Context, site: Site) -> Iterable[Item]:
        """Keep the marks true."""
        return ()

    def conceal(self, context: Context, site: Site) -> Iterable[Item]:
        """For a member that is otherwise left alone: rewrite the marks that confirm a guess at its userdata."""
        return ()

    def keep(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Mend what is around it."""
        return ()

    def spares_from_healing(self, world: World, member: Member, heal: Heal) -> str | None:
        """Why a sick member is not to be replaced, if so. Completes "it is ..."."""
        return None

    def blinds_probes(self, world: World) -> bool:
        """Whether something is yet to be mended without which a failed probe says nothing about a member."""
        return False


class Updater(Kind):
    """Has a part in changing a server in place."""

    def check_update(self, context: Context, site: Site, change: Change) -> Iterable[Item]:
        """What must be true for `resize` and `update` to work, as problems. It writes nothing."""
        return ()

    def check_other_roles(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """What must be true for the caller to run an action's roles on it, as problems."""
        return ()

    def update(self, context: Context, site: Site, change: Change) -> Iterable[Item]:
        """Bring what needs no restart to the site's recipe. The server's mark comes last, and says that all is done."""
        return ()


class Restorer(Kind):
    """Has a part in a slot's `restore`."""

    def prepare_restore(self, context: Context, site: Site) -> Iterable[Item]:
        """While the member still serves: make what it is to get."""
        return ()

    def swap(self, context: Context, site: Site, server: Server | None) -> Iterable[Item]:
        """Make that the slot's. `server` is off, and stays. None if the slot's server is gone."""
        return ()


class Remover(Kind):
    """Has a part in the end of a server or a slot."""

    def keeps_a_disk(self, context: Context, site: Site, server: Server) -> Asking[bool]:
        """Whether something that the server writes to outlives it, so that it has to be shut down first."""
        yield from ()
        return False

    def take_down(self, context: Context, site: Site, servers: Sequence[Server]) -> Iterable[Item]:
        """Delete these servers, and save what must not go with them."""
        return ()

    def clear(self, context: Context, site: Site) -> Iterable[Item]:
        """The turn is over and its servers are gone: remove what belonged to it alone."""
        return ()

    def end_surge(self, context: Context, site: Site, *, planned: bool) -> Iterable[Item]:
        """Remove what only a trial needed. `planned` says that the track has yet to make some of it."""
        return ()

    def release(self, context: Context, site: Site, *, servers_gone: bool) -> Iterable[Item]:
        """The slot goes. It is asked twice: while its servers are being deleted, and when they are gone.

        An adopted server is gone by the first time too.
        """
        return ()

    def undo(self, context: Context, site: Site) -> Iterable[Item]:
        """After a failure, with no server left: remove what this run made for the slot, and nothing else."""
        return ()


class Machine(Kind):
    """What is done to the server alone."""

    def stop(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Once it is withdrawn."""
        return ()

    def shut_down(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Before its deletion: until it is seen to have stopped."""
        return ()

    def start(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        return ()

    def resize(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Once it is withdrawn: give it the site's flavor, so that this can still be reverted."""
        return ()

    def end_resize(self, context: Context, site: Site, server: Server, *, keep: bool) -> Iterable[Item]:
        """Confirm the resize, or revert it."""
        return ()

    def await_deletion(self, context: Context, site: Site, servers: Sequence[Server]) -> Iterable[Item]:
        return ()


@frozen
class BootOptions:
    """What a kind adds to the request that boots a server."""

    server: Mapping[str, Any] | None = None
    hints: Mapping[str, Any] | None = None
    quota: Mapping[str, int] | None = None
    """What each server takes of a quota on this kind's account."""
    attaches: Callable[[str], Mapping[str, Mapping[str, Any]]] | None = None
    """Given the new server's id: the fields that the boot changes, by the id of the resource."""
