# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Making and deleting sets, under the group's lease.

A set is in the record before its first snapshot is asked for, and is noted as going before its first is deleted. So the
next task knows what a killed one has left.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ...._core.errors import CloudError, Code, FlotillaError, OutcomeUnknown, TimedOut
from ...._core.polling import interval
from ...._core.report import Step
from ...engine.dispatcher import WORKERS
from ...engine.outside import Outside
from ...engine.wording import explain
from ...model.group import Group, State
from ...model.plan import Write
from ...model.snapshot_sets import SNAPSHOT_SETS, NotedSet, SnapshotSet, Stage, VolumeSnapshot, sets_of
from ...options.snapshotting import Snapshotter
from ...store import GroupStore

_TRIES = 5


class Work:
    def __init__(
        self, outside: Outside, store: GroupStore, cinder: Snapshotter, steps: list[Step], timeout: float
    ) -> None:
        """It adds to `steps` what it has done."""
        self._outside, self._store, self._cinder, self._steps, self._timeout = outside, store, cinder, steps, timeout
        self._listed: Sequence[VolumeSnapshot] = ()
        self._unanswered: Counter[str] = Counter()
        """By the id of a volume or a snapshot: the requests for it whose outcome is not known."""

    @property
    def group(self) -> Group:
        return self._store.group or Group(self._store.ledger.name, "", State.DELETED)

    @property
    def sets(self) -> list[SnapshotSet]:
        return sets_of(self.group, self._listed)

    @property
    def may_yet_appear(self) -> bool:
        return bool(self._unanswered)

    def look(self) -> None:
        self._listed = self._cinder.listed(self._outside.cloud)

    def note(self, changed: Sequence[NotedSet] = (), gone: Collection[str] = ()) -> None:
        noted = {it.id: it for it in (*(each.noted for each in self.sets), *changed)}
        sets = tuple(it for it in noted.values() if it.id not in gone)
        self._store.save(SNAPSHOT_SETS.set(self.group, sets), self._store.notes)

    def creations(self, noted: NotedSet) -> list[Write]:
        return [self._cinder.creation(self.group, noted, it) for it in noted.parts]

    def deletions(self, sets: Sequence[SnapshotSet], reason: str) -> list[Write]:
        return [self._cinder.deletion(self.group, it, reason) for each in sets for it in each.snapshots.values()]

    def take(self, noted: NotedSet) -> SnapshotSet:
        """Until all its snapshots are available. The record still calls it unfinished."""
        self.note([noted])
        due = writes = self.creations(noted)
        for waited in self._looks():
            outcomes = self._send(due)
            self._steps += [it.step for it in due if outcomes[it.subject] is None]
            for write in due:
                if (error := outcomes[write.subject]) and not self._may_try_again(write, error):
                    raise FlotillaError(explain(write, error), code=error.code)
            self.look()
            found = next(it for it in self.sets if it.id == noted.id)
            made = {it.volume_id for it in found.snapshots.values()}
            self._steps += [it.step for it in due if outcomes[it.subject] and it.subject in made]
            if found.intact:
                return found
            due = [it for it in due if outcomes[it.subject] and it.subject not in made]
            _require_hope(found, vanished=len(made) + len(due) < len(writes))
            if waited > self._timeout:
                break
        raise TimedOut(
            f"Gave up after {self._timeout:g} s of waiting for Cinder to make the snapshots of {noted.id}. The next "
            "task takes a new set. If the backend is that slow, raise `timeout`."
        )

    def twins(self, found: SnapshotSet) -> list[NotedSet]:
        """What a request made that seemed lost and was sent again, each as a set to delete."""
        extra = [
            replace(part, snapshot_id=it.id)
            for part in found.noted.parts
            for it in (self._listed if part.volume_id in self._unanswered else ())
            if (own := found.snapshots[part.place]).id != it.id
            and (it.name, it.mark, it.volume_id) == (own.name, own.mark, own.volume_id)
        ]
        return [
            NotedSet(f"{found.id}-{n}", found.noted.created, (it,), Stage.DELETING) for n, it in enumerate(extra, 1)
        ]

    def delete(self, reasons: Mapping[str, str], *, forget: bool = True) -> list[FlotillaError]:
        """The sets with these ids. Returns why snapshots are left. Their sets stay noted, for the next task."""
        self.note([it.at(Stage.DELETING) for it in self.sets if it.id in reasons and it.noted.stage is Stage.TAKEN])
        asked: dict[str, Write] = {}
        accepted: set[str] = set()
        failures: dict[str, FlotillaError] = {}
        for waited in self._looks():
            if asked or waited:
                self.look()
            left = {it.id: (it, each) for each in self.sets if each.id in reasons for it in each.snapshots.values()}
            self._steps += [asked.pop(key).step for key in list(asked) if key not in left]
            due = []
            for key, (snapshot, each) in left.items():
                write = self._cinder.deletion(self.group, snapshot, reasons[each.id])
                if key in failures:
                    continue
                if snapshot.deletable and key not in accepted:
                    due.append(asked.setdefault(key, write))
                elif snapshot.deletable and (problem := write.ineffective()):
                    failures[key] = FlotillaError(problem.message)
                elif not snapshot.in_transit or waited > self._timeout or self._is_stuck(snapshot, key in asked):
                    said = f"The snapshot {snapshot.title} is not deleted: Cinder reports it as {snapshot.status}."
                    failures[key] = FlotillaError(said, code=Code.TIMEOUT if snapshot.in_transit else Code.BLOCKED)
            for key, error in self._send(due).items():
                if error is None:
                    accepted.add(key)
                elif not self._may_try_again(asked[key], error):
                    failures[key] = FlotillaError(explain(asked[key], error), code=error.code)
            if left.keys() <= failures.keys():
                break
        self.note(gone=[it.id for it in self.sets if it.id in reasons and not it.snapshots and forget])
        return [error for key, error in failures.items() if key in left]

    def _is_stuck(self, snapshot: VolumeSnapshot, asked: bool) -> bool:
        """One that an earlier task has waited for in vain must not hold up each later one."""
        return not asked and self._outside.cloud.volume.now() - snapshot.updated > self._timeout

    def _may_try_again(self, write: Write, error: CloudError) -> bool:
        self._unanswered[write.subject] += isinstance(error, OutcomeUnknown)
        self._unanswered = +self._unanswered
        return isinstance(error, OutcomeUnknown) and self._unanswered[write.subject] < _TRIES

    def _send(self, writes: Sequence[Write]) -> dict[str, CloudError | None]:
        """Side by side, so that a set's snapshots are close in time."""

        def send(write: Write) -> CloudError | None:
            try:
                self._outside.send([write])
            except CloudError as error:
                return error
            return None

        with self._outside.cloud.executor(WORKERS) as pool:
            return dict(zip((it.subject for it in writes), pool.map(send, writes), strict=True))

    def _looks(self) -> Iterator[float]:
        """The seconds waited so far, with a pause before each but the first."""
        began, waited = self._outside.monotonic(), 0.0
        while True:
            yield waited
            self._outside.cloud.sleep(interval(waited))
            waited = self._outside.monotonic() - began


def _require_hope(found: SnapshotSet, *, vanished: bool) -> None:
    for snapshot in (it for it in found.snapshots.values() if not (it.sound or it.status == "creating")):
        raise FlotillaError(
            f"Cinder could not make the snapshot {snapshot.title}, and reports it as {snapshot.status}. "
            "`openstack volume message list` may say why.",
            code=Code.CLOUD_ERROR,
        )
    if vanished:
        raise FlotillaError(f"Somebody deleted a snapshot of {found.id} while the set was being taken. Run again.")
