# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A plan as data: for each slot, what is left to do, in order."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from ..._core.errors import Code
from ..._core.frozen import frozen
from ..._core.report import Step
from .group import Group, Slot
from .snapshot import Effect
from .update import Route

if TYPE_CHECKING:
    from ..._cloud.connection import Cloud

T = TypeVar("T")

ROLLOUT = 0
"""The rollout's track. A slot's track has the slot's number, and those of what all slots share are negative."""


class Label(NamedTuple):
    """Where a write stands in the plan, and why."""

    track: int
    target: str
    reason: str
    turn: int = 0
    route: Route | None = None
    """Set for the steps of an update."""


@frozen
class Write:
    """One request, with all that it sends. Each kind of write is a subclass, in the home of its resource.

    Only the first item of a track is ever sent. A later one may name something that is yet to be made.
    """

    action: ClassVar[str]
    """Its name in a result's `plan`."""
    optional: ClassVar[bool] = False
    """If the cloud refuses it, that is worth a warning and no more."""
    independent: ClassVar[bool] = False
    """If the cloud refuses it the run fails, but the rest of its track is still done."""
    founds: ClassVar[bool] = False
    """It makes something that all slots share, so they wait for it."""
    boots: ClassVar[bool] = False
    restarts: ClassVar[bool] = False
    """A server comes back by it, which it or an earlier step has taken down."""
    irreversible: ClassVar[bool] = False
    """It gives up something that a member keeps through every replacement, and that nobody could get back."""
    together: ClassVar[int] = 1
    """How many of its type `send_together` takes."""
    gathers: ClassVar[bool] = False
    """It waits a while for the other tracks that are on their way to the same request."""
    ways_out: ClassVar[Mapping[str, str]] = {}
    """By the kind of an error: what the user can do about it."""

    label: Label

    @property
    def subject(self) -> str:
        """What tells it from other writes of its type in the same turn: an id, or a name for what is to be made."""
        return ""

    @property
    def key(self) -> Hashable:
        """Equal for writes that do the same, whatever their words."""
        return self.action, self.label.track, self.label.turn, self.subject

    @property
    def company(self) -> str:
        """Equal for writes that can be sent together."""
        return self.action

    @property
    def new_id(self) -> str:
        """In a forecast, it stands for the id of what this write makes."""
        return f"new {self.key}"

    @property
    def step(self) -> Step:
        return Step(self.action, self.label.target, self.label.reason)

    @property
    def what(self) -> str:
        """Completes "could not ..."."""
        return self.action.replace("_", " ")

    @property
    def takes_down(self) -> bool:
        """It ends the service of a server that has run."""
        return False

    def quota(self) -> Mapping[str, int]:
        """What it takes of each quota, or below 0 what it frees."""
        return {}

    def expected(self) -> Effect:
        """What it will have done, as far as later steps depend on that."""
        return Effect()

    def ineffective(self) -> Problem | None:
        """What to report if the cloud accepts it again and again to no effect, where more can be said than that."""
        return None

    def send(self, cloud: Cloud) -> Effect:
        raise NotImplementedError

    @classmethod
    def send_together(cls, cloud: Cloud, writes: Sequence[Self]) -> Effect:
        return writes[0].send(cloud)


class On(StrEnum):
    CLOUD = auto()
    """A resource, which is looked at again until the plan no longer waits for it."""
    HEALTH = auto()
    TIME = auto()
    OTHERS = auto()
    """Other tracks. It ends when they do, or never."""
    ADDED_HOOK = auto()
    ACTION_HOOK = auto()
    REMOVAL_HOOK = auto()


HOOKS = (On.ADDED_HOOK, On.ACTION_HOOK, On.REMOVAL_HOOK)
"""A hook is the caller's to run, so the module returns."""


@frozen
class Wait:
    on: On
    ref: str = ""
    what: str = field(default="", compare=False)
    """Completes "waiting for ..."."""
    seconds: float = 0
    until: str = ""
    """Tells apart the waits for one resource, each of which has the whole `timeout`."""
    always: bool = field(default=False, compare=False)
    """It is waited for even with `wait: false`."""
    repeat: Write | None = field(default=None, compare=False)
    """A request that the cloud may have dropped. It is sent again from time to time."""
    overdue: Problem | None = field(default=None, compare=False)
    """What to report if it takes too long, where more can be said than that."""
    spent: float = field(default=0, compare=False)
    """How much of the `timeout` had passed before this run."""
    disturbs: bool = False
    """The roles are to run on a server that serves, and may restart anything on it."""

    @property
    def takes_down(self) -> bool:
        """A removal hook drains its server."""
        return self.on is On.REMOVAL_HOOK or self.disturbs


AFTER_ITS_PEERS = Wait(On.OTHERS, until="its peers have stopped")
"""For a slot without a server, they may be in the batch that has yet to begin."""


class Room(NamedTuple):
    """What a boot asks the scheduler for."""

    zone: str | None
    flavor_name: str


@frozen
class Problem:
    """Why a track cannot go on."""

    message: str
    code: Code = Code.BLOCKED
    refuses: bool = False
    """If it is known before the first write, the whole run is refused."""
    only_if_serving: bool = False
    """It is a reason to leave a running server alone, but not to leave a slot empty."""
    reject: str = ""
    """A new server that is to be deleted because of it."""
    retry: float | None = None
    """Seconds after which another boot is worth a try."""
    full: Room | None = None
    """That boot is to ask for something other than this."""


@frozen
class Notice:
    """A warning. The track goes on."""

    message: str


@frozen
class Question(Generic[T]):
    """Something that a planner has to know and that a snapshot does not hold. See `Context.ask`."""

    def answer(self, cloud: Cloud) -> T:
        raise NotImplementedError


@frozen
class Amend:
    """A decision to write into the record before the plan goes on."""

    group: Group
    needs_fresh_look: bool = False
    slot: Slot | None = None
    """A change of one slot, on top of `group`. Those of all tracks are written together."""


Item = Write | Wait | Problem | Notice | Question[Any] | Amend
Items = Iterator[Item]


@frozen
class Track:
    """What is left to do for one slot, or for something that all share. Only its first item can be acted on."""

    number: int
    items: tuple[Item, ...]
    batch: int = 0
    """Above 0 for a batch of the rollout that has not begun."""
    of_warm_pool: bool = False
    """In a forecast: it follows once the members need nothing more."""

    @property
    def writes(self) -> list[Write]:
        return [item for item in self.items if isinstance(item, Write)]


def takes_down(items: Iterable[Item]) -> bool:
    return any(isinstance(item, Write | Wait) and item.takes_down for item in items)


@frozen
class Plan:
    tracks: tuple[Track, ...] = ()
    batches: tuple[tuple[int, ...], ...] = ()
    """The slots of each batch that has not begun."""
    notices: tuple[str, ...] = ()
    remark: str | None = None
    """A warning that counts only if it still holds at the end."""

    @property
    def writes(self) -> list[Write]:
        return [write for track in self.tracks for write in track.writes]

    @property
    def heads(self) -> list[tuple[int, Item]]:
        return [(track.number, track.items[0]) for track in self.tracks]

    @property
    def questions(self) -> list[Question[Any]]:
        ends = (track.items[-1] for track in self.tracks)
        return list(dict.fromkeys(item for item in ends if isinstance(item, Question)))

    @property
    def problems(self) -> list[tuple[Track, Problem]]:
        return [(track, end) for track in self.tracks if isinstance(end := track.items[-1], Problem)]

    @property
    def hooks(self) -> list[tuple[int, Wait]]:
        """The hooks that the caller has to run before a track can go on."""
        return [(n, it) for n, it in self.heads if isinstance(it, Wait) and it.on in HOOKS]
