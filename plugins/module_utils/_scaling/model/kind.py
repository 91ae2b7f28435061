# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""All that the engine asks of a kind of resource. CONTRIBUTING.md says how to add one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from .context import Asking, Context, Site
from .group import Group, Setting, Slot
from .newcomer import Newcomer
from .plan import Item, Label, Question
from .settings import Heal
from .snapshot import Effect, Notes, Resource, Server, Snapshot
from .spec import LaunchSpec, Recipe
from .update import Change
from .world import Member, Turn, World

if TYPE_CHECKING:
    from ..._cloud.connection import Cloud
    from ..options.resolving import Resolver

View = dict[str, Any]
Records = Mapping[str, tuple[Group | None, Notes]]
"""By name: the groups to read. A group is None if it has no record."""


@dataclass(frozen=True)
class Declared:
    """A `scaling_group` task, as a kind sees it."""

    options: Mapping[str, Any]
    one_off_rollout: Mapping[str, Any] | None
    before: World
    resolver: Resolver
    warn: Callable[[str], None]

    def gives_recipe(self, group: Group) -> bool:
        """Whether the task names a recipe, or has picked up a new version. Advice about one is due only then."""
        return bool(
            self.options["launch_spec"] or self.options["launch_config"] or group.spec != self.before.group.spec
        )


class Kind:
    """A kind overrides what concerns it. Only the methods that are given a cloud or a resolver may use one.

    slot.py puts the phases in order. Each yields what is left to do, so it yields nothing once that is done.
    """

    settings: ClassVar[Sequence[Setting[Any]]] = ()

    # Settings

    def declare(self, task: Declared, group: Group) -> Group:
        """The record with the task's options for this kind laid over it. It raises if they cannot be had."""
        return group

    def answers(self, resolver: Resolver) -> Mapping[Question[Any], Any]:
        """Those of this kind's questions that were answered when the task's names were resolved."""
        return {}

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        """The slots, once their number and zones are settled, with what this kind keeps in them."""
        return slots

    def note(self, context: Context) -> Group:
        """The record with what this kind learns from any run."""
        return context.group

    # Reading

    def read(self, cloud: Cloud, records: Records) -> Sequence[Resource]:
        """With a number of requests that does not grow with the groups or their members."""
        return ()

    def related(self, group: Group | None, concerned: Sequence[Resource], seen: Mapping[str, Resource]) -> set[str]:
        """The ids of servers that the snapshot needs although they may not be members."""
        return set()

    def read_missing(self, cloud: Cloud, recorded: Notes, related: Collection[str]) -> Sequence[Resource]:
        """What `read` did not find, such as what has lost its mark: `recorded.held`, and the `related` servers."""
        return ()

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        """Look again at those of the awaited resources that are of this kind."""
        return Effect()

    # Ownership

    def recognise(self, group: Group, snapshot: Snapshot, owned: Mapping[str, Resource]) -> Iterable[Resource]:
        """What has no mark and is not recorded, but is plainly the group's. Each with the mark that it should have."""
        return ()

    def given_away(self, world: World, member: Member) -> Iterable[Resource]:
        """What a person has taken out of the group, by clearing its mark."""
        return ()

    def serving_turn(self, world: World, member: Member, turns: Sequence[Turn]) -> Turn | None:
        """For a slot with several turns, or with none: the one that serves, if this kind can tell."""
        return None

    def retained(self, world: World, member: Member) -> Iterable[tuple[Resource, View]]:
        """What the slot keeps although no member uses it, each with its entry in a result's `retained`."""
        return ()

    # The whole group

    def shared(self, context: Context, track: int) -> Iterable[Item]:
        """The track of what all slots share."""
        return ()

    # Every slot, before anything else

    def tend(self, context: Context, site: Site) -> Iterable[Item]:
        """Keep the marks true."""
        return ()

    # A new server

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

    def port_subnets(self, context: Context, site: Site, nic: int) -> Asking[tuple[str, ...]]:
        """The subnets on which the new port for a NIC has to be. Empty if Neutron may choose."""
        yield from ()
        return ()

    def boot_options(self, context: Context, site: Site) -> BootOptions:
        return BootOptions()

    def boots_at_once(self, context: Context) -> int | None:
        """How many more boots may begin now. None for any number."""
        return None

    def quota_used(self, world: World) -> Mapping[str, int]:
        """How much is used of those quotas for which the cloud does not say."""
        return {}

    def confirm(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Wait for the boot, and judge how it ended."""
        return ()

    def tidy(self, context: Context, site: Site, *, planned: bool) -> Iterable[Item]:
        """Once a server runs: remove what it does not need. `planned` says that the track has yet to boot it."""
        return ()

    # A server that stays

    def keep(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Mend what is around it."""
        return ()

    def configure(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Before its health is checked."""
        return ()

    def join(self, context: Context, site: Site) -> Iterable[Item]:
        """Once it is healthy: give it a share of the traffic. In a surge, the old server still has its own."""
        return ()

    def publish(self, context: Context, site: Site) -> Iterable[Item]:
        """Once it has joined, and in a surge once the old server is withdrawn: give it what is the slot's."""
        return ()

    def is_unserved(self, world: World, member: Member) -> bool:
        """Whether a member's server lacks any of the traffic that `join` would give it."""
        return False

    def is_drained(self, world: World, member: Member) -> bool:
        """Whether a member's server is known to have lost all its traffic, so that replacing it costs nothing."""
        return False

    def monitor(self, world: World, member: Member, turn: Turn) -> Monitored | None:
        """For the health check `load_balancer`. None if the server is not being watched."""
        return None

    def has_passed(self, world: World, member: Member) -> bool:
        """Whether a killed run had begun to publish the slot's trial server."""
        return False

    def probe_address(self, world: World, member: Member, turn: Turn, so_far: str | None) -> str | None:
        """Where the turn's server is checked, given what the kinds before say. None if it cannot be."""
        return so_far

    def blinds_probes(self, world: World) -> bool:
        """Whether something is yet to be mended without which a failed probe says nothing about a member."""
        return False

    def misplaced(self, world: World, server: Server) -> str | None:
        """Why this kind's settings call for another server, if so."""
        return None

    def spares_from_healing(self, world: World, member: Member, heal: Heal) -> str | None:
        """Why a sick member is not to be replaced, if so. Completes "it is ..."."""
        return None

    # A server whose group is stopped, and started again

    def stop(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Once it is withdrawn."""
        return ()

    def start(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        return ()

    # A server that is changed in place

    def check_update(self, context: Context, site: Site, change: Change) -> Iterable[Item]:
        """What must be true for `resize` and `update` to work, as problems. It writes nothing."""
        return ()

    def resizes_alone(self, world: World) -> bool:
        """Whether each resize has to be confirmed before the next begins."""
        return False

    def resize(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Once it is withdrawn: give it the site's flavor, so that this can still be reverted."""
        return ()

    def end_resize(self, context: Context, site: Site, server: Server, *, keep: bool) -> Iterable[Item]:
        """Confirm the resize, or revert it."""
        return ()

    def update(self, context: Context, site: Site, change: Change) -> Iterable[Item]:
        """Bring what needs no restart to the site's recipe. The server's mark comes last, and says that all is done."""
        return ()

    # A server that goes

    def drain(self, context: Context, site: Site) -> Iterable[Item]:
        """Undo `join` for one turn, and let its open requests end. It comes first, whatever ends a service."""
        return ()

    def withdraw(self, context: Context, site: Site) -> Iterable[Item]:
        """Undo `publish` and `configure`."""
        return ()

    def take_down(self, context: Context, site: Site, servers: Sequence[Server]) -> Iterable[Item]:
        """Delete these servers, and save what must not go with them."""
        return ()

    def freed_with(self, context: Context, member: Member, server: Server) -> Mapping[str, int]:
        """What a server's deletion frees of a quota on this kind's account."""
        return {}

    def await_deletion(self, context: Context, site: Site, servers: Sequence[Server]) -> Iterable[Item]:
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

    # A server that something else made, or that leaves alive

    def read_newcomers(self, cloud: Cloud, server_ids: Collection[str]) -> Sequence[Resource]:
        """What servers that are to be adopted have of this kind, and `read` does not find."""
        return ()

    def describe(self, newcomer: Newcomer, spec: LaunchSpec) -> LaunchSpec:
        """The recipe, with what the server shows to be otherwise."""
        return spec

    def propose_recipe(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        """For a group that is made from these servers, and has the recipe of one: with what only all of them tell."""
        return group

    def propose(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        """For a group that is made from these servers: with this kind's settings as they have them."""
        return group

    def slot_for(self, newcomer: Newcomer) -> int | None:
        """The slot that this kind's settings mean for the server, if any."""
        return None

    def claim(self, newcomer: Newcomer, group: Group, slot: int, recipe: Recipe) -> Group:
        """The record with what the server has of this kind as the slot's. It raises if that cannot be."""
        return group

    def adopt(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Make what was claimed safe. `tend` and `keep` then mark it."""
        return ()

    def hand_over(self, world: World, member: Member) -> Iterable[Resource]:
        """What leaves with a member that is detached. The rest is released with the slot."""
        return ()

    def detach(self, context: Context, label: Label, resource: Resource) -> Iterable[Item]:
        """Unmark what has left, if it is of this kind."""
        return ()

    # Results

    def drift(self, world: World, member: Member, server: Server) -> Iterable[str]:
        """A word for each way in which a member differs from its recipe."""
        return ()

    def warnings(self, context: Context) -> Iterable[str]:
        """About the state in which a run leaves the group, such as a setting that has no effect."""
        return ()

    def owed(self, world: World) -> Mapping[str, Sequence[str]]:
        """By what they wait for: the names of members."""
        return {}

    def group_view(self, world: World) -> View:
        return {}

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        return {}


@dataclass(frozen=True)
class Monitored:
    """What something other than a probe says of a server."""

    passes: bool | None
    """None if it has not said."""
    detail: str
    since: float
    """When it began to watch."""


@dataclass(frozen=True)
class BootOptions:
    """What a kind adds to the request that boots a server."""

    server: Mapping[str, Any] | None = None
    hints: Mapping[str, Any] | None = None
    quota: Mapping[str, int] | None = None
    """What each server takes of a quota on this kind's account."""
    attaches: Callable[[str], Mapping[str, Mapping[str, Any]]] | None = None
    """Given the new server's id: the fields that the boot changes, by the id of the resource."""


class Kinds:
    """The kinds, in the order in which a member is built."""

    def __init__(self, *kinds: Kind) -> None:
        self.settings = [setting for kind in kinds for setting in kind.settings]
        self._kinds = kinds
        self._having: dict[str, list[Kind]] = {}

    def having(self, method: str) -> list[Kind]:
        """Those that override a method. With thousands of slots, asking the others would show."""
        if method not in self._having:
            self._having[method] = [it for it in self._kinds if getattr(type(it), method) is not getattr(Kind, method)]
        return self._having[method]
