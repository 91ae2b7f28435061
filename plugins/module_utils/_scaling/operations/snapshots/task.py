# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One task of `scaling_group_snapshot`.

It is no run of the engine, which would also refill members and ask for their roles. A backup must not depend on that.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...._cloud import quotas
from ...._core.errors import FlotillaError, Refused
from ...._core.report import Report
from ...engine import exposure
from ...engine.observe import observe, opened
from ...engine.outside import Outside
from ...model.action import unfinished
from ...model.kinds import Kinds
from ...model.snapshot_sets import SNAPSHOT_SETS, NotedSet, SnapshotSet, Stage
from ...model.world import World
from ...options.snapshotting import Snapshotter
from ...policy import advice, history
from ...results import snapshot_sets as shown
from ...store import GroupStore, pack
from .. import existence
from . import deciding
from .deciding import Decision
from .wish import Wish
from .work import Work

# Characters of a packed record that have to be free.
_FOR_AN_ID, _FOR_LATER_RUNS = 22, 15_000
_LEFT_OVER = "an earlier task left it behind"
_FAILURES_SHOWN = 3


class SnapshotTask:
    def __init__(
        self, outside: Outside, kinds: Kinds, observers: Kinds, wish: Wish, report: Report, timeout: float
    ) -> None:
        """`observers` see servers and volumes, so that no other service has to be up."""
        self._outside, self._cloud, self._kinds, self._observers = outside, outside.cloud, kinds, observers
        self._wish, self._report, self._timeout = wish, report, timeout
        self._store = GroupStore(outside.cloud, wish.group, kinds)
        self._cinder = kinds.of(Snapshotter)[0]
        self._work = Work(outside, self._store, self._cinder, report.steps, timeout)
        self._decision = Decision()

    def forecast(self) -> None:
        self._store.load()
        try:
            decision, work = self._decide(), self._work
            writes = work.deletions(decision.leftovers, _LEFT_OVER)
            writes += work.creations(decision.new) if decision.new else []
            self._report.steps += [it.step for it in (*writes, *work.deletions(decision.doomed, self._why))]
        finally:
            self._tell(forecast=True)

    def execute(self) -> None:
        """A task that has nothing to write takes no lease."""
        self._store.load()
        try:
            if (alone := not self._store.unsettled) and not self._decide().writes:
                return
            with self._outside.lease(self._store, timeout=self._timeout, looks_free=alone):
                self._store.load()
                self._store.prune()
                self._note_interruption()
                self._carry_out(self._decide())
        finally:
            self._tell(forecast=False)

    @property
    def _why(self) -> str:
        return "`state` is absent" if self._wish.absent else f"`keep` is {self._wish.keep}"

    def _note_interruption(self) -> None:
        """The lease that a killed run has left is gone now, and no later run could tell from it."""
        if self._store.group and not self._store.of_old_format:
            self._store.require_whole()
            self._store.save(history.interrupted(self._store.group), self._store.notes)

    def _look(self) -> World:
        name, stored = self._wish.group, self._store.group
        seen = observe(self._cloud, self._observers, {name: (stored, self._store.notes)})[name]
        return opened(name, stored, seen, self._kinds)

    def _decide(self) -> Decision:
        wish, stored, work = self._wish, self._store.group, self._work
        self._decision = Decision()
        self._store.require_whole()
        if stored and (SNAPSHOT_SETS.of(stored) or not stored.spec.flavor_id):
            work.look()
        if wish.absent:
            if stored is None:
                existence.refuse_orphans(self._look())
            self._decision = self._beside_restores(deciding.to_delete(wish, work.sets))
            return self._decision
        world = self._look()
        existence.require(stored, world)
        decision = deciding.to_take(wish, world, work.sets, self._cloud.volume.now(), self._report.warn)
        self._beside_restores(decision)
        if decision.new:
            deciding.require_room(wish, decision, quotas.of_cinder(self._cloud))
            self._require_record(world, decision.new)
        self._decision = decision
        return decision

    def _beside_restores(self, decision: Decision) -> Decision:
        """A new set would mix restored data with later data, and the one that is being restored must stay."""
        group = self._store.group
        for action in (it for it in unfinished(group) if it.snapshot_set) if group and decision.writes else ():
            raise Refused(
                f"The snapshots of group '{self._wish.group}' stay as they are while {action.title} is unfinished. "
                f"{advice.FINISH_OR_CANCEL}",
                unchanged=True,
            )
        return decision

    def _require_record(self, world: World, new: NotedSet) -> None:
        exposure.hidden(self._cloud, self._store, world)
        if self._store.exposed:
            raise Refused(
                f"Group '{self._wish.group}' still has userdata in clear, as an earlier release stored it. "
                "Run scaling_group on it once, which seals that.",
                unchanged=True,
            )
        group = SNAPSHOT_SETS.set(world.group, (*SNAPSHOT_SETS.of(world.group), new))
        self._store.ledger.text(pack(group, self._store.notes), spare=_FOR_AN_ID * len(new.parts) + _FOR_LATER_RUNS)

    def _carry_out(self, decision: Decision) -> None:
        work = self._work
        failures = work.delete({it.id: _LEFT_OVER for it in decision.leftovers}) if decision.leftovers else []
        self._warn_of(failures)
        reasons = {it.id: self._why for it in decision.doomed}
        if decision.new:
            if failures:  # their room was counted on
                deciding.require_room(self._wish, replace(decision, leftovers=()), quotas.of_cinder(self._cloud))
            found = self._take(decision.new)
            twins = work.twins(found)
            work.note([found.at(Stage.TAKEN), *twins])
            reasons |= {it.id: "it was made twice" for it in twins}
        failures = work.delete(reasons) if reasons else []
        if failures and self._wish.absent:
            raise FlotillaError(f"{_in_brief(failures)} Run again once that has changed.", code=failures[0].code)
        self._warn_of(failures)

    def _take(self, new: NotedSet) -> SnapshotSet:
        work = self._work
        try:
            found = work.take(new)
            return replace(found, noted=replace(new, stopped=new.stopped and self._is_still_at_rest(new)))
        except FlotillaError as error:
            with suppress(FlotillaError):  # the next task does what this one cannot
                work.look()
                work.delete({new.id: "its set is not whole"}, forget=not work.may_yet_appear)
            raise FlotillaError(f"{error.cause} No set was taken, and none was pruned.", code=error.code) from None

    def _is_still_at_rest(self, new: NotedSet) -> bool:
        """The lease keeps no person from starting a server."""
        with suppress(FlotillaError):
            world = self._look()
            sources = (self._cinder.source(world, world.members[it.slot], it.key) for it in new.parts)
            return all(it and it.at_rest for it in sources)
        return False

    def _warn_of(self, failures: Sequence[FlotillaError]) -> None:
        if failures:
            self._report.warn(f"{_in_brief(failures)} What is left counts as no backup, and the next task tries again.")

    def _tell(self, *, forecast: bool) -> None:
        decision, sets = self._decision, self._work.sets
        left = set() if forecast else {it.id for it in sets if it.snapshots}
        deleted = [it.id for it in (*decision.leftovers, *decision.doomed) if it.snapshots and it.id not in left]
        shown.fill(self._report, self._work.group, sets, decision.new, decision.answer, deleted, forecast=forecast)
        if not self._wish.absent:
            shown.warn_of_damage(self._report, [it for it in sets if it.name == self._wish.name])


def _in_brief(failures: Sequence[FlotillaError]) -> str:
    more = len(failures) - _FAILURES_SHOWN
    return " ".join(map(str, failures[:_FAILURES_SHOWN])) + f" {more} more snapshots are left." * (more > 0)
