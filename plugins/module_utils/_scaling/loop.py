# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan, act and look again until nothing is left. Threads send the requests; only this loop waits."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from .._cloud.connection import Cloud
from .._cloud.lease import LeaseLost
from .._core.errors import CloudError, FlotillaError, OutcomeUnknown
from .act.dispatch import explain, perform, suggests_stale_snapshot
from .act.effect import Effect
from .model.group import Group
from .model.plan import Action, On, Plan, Problem, Task, Wait
from .model.resources import Server, Snapshot
from .model.world import World
from .observe import observe
from .planners.context import Context
from .planners.converge import plan_group
from .retries import BootRetries
from .watch import Watch

WORKERS = 8
_PORTS_AT_ONCE = 25
_TRIES = 5
FRESH_FOR = 5
"""Seconds for which a snapshot is good enough to take servers down on."""


@dataclass(frozen=True)
class Limits:
    wait: bool
    timeout: float


class Loop:
    def __init__(
        self,
        cloud: Cloud,
        context: Context,
        limits: Limits,
        *,
        before_write: Callable[[], None],
        save: Callable[[Group], None],
    ) -> None:
        self.context = context
        self.done: list[Task] = []
        self._cloud = cloud
        self._limits = limits
        self._before_write = before_write
        self._save = save
        self._memory = context.memory
        self._retries = BootRetries(cloud)
        self._watch = Watch(cloud, limits.timeout)
        self._flights: dict[Future[Effect], Sequence[Task]] = {}
        self._tries: Counter[Task] = Counter()
        self._uncertain: set[Task] = set()
        self._observed: float | None = time.monotonic()
        """When the snapshot was last listed whole. None once it has been patched."""

    def run(self) -> Plan:
        """Returns what is left: tracks that wait for the caller's hooks, or for the wait that was not wanted."""
        with ThreadPoolExecutor(WORKERS) as pool:
            while True:
                self._memory.now = self._cloud.compute.now()
                self._memory.in_flight = {task.slot: task for tasks in self._flights.values() for task in tasks}
                plan = plan_group(self.context)
                heads = [(slot, item) for slot, item in plan.heads if slot not in self._memory.in_flight]
                if problems := [(slot, item) for slot, item in heads if isinstance(item, Problem)]:
                    self._meet(problems)
                elif plan.revised:
                    self._admit(plan.revised)
                else:
                    backlog = self._start(pool, [item for slot, item in heads if isinstance(item, Task)])
                    waits = [
                        (slot, item) for slot, item in heads if isinstance(item, Wait) and self._awaits(plan, item)
                    ]
                    if self._flights or waits or backlog:
                        self._pass_time([] if backlog else waits)
                    elif self._observed is None:
                        self._observe()
                    else:
                        return plan

    def revise(self, group: Group) -> None:
        self.context = replace(self.context, world=self.context.world.with_group(group))

    def _admit(self, group: Group) -> None:
        """A batch takes servers down, so it begins only on a fresh look."""
        if self._observed is None or time.monotonic() - self._observed > FRESH_FOR:
            self._observe()
            return
        self._before_write()
        self._save(replace(group, history=self.context.group.history))
        self._memory.probes.clear()

    def _awaits(self, plan: Plan, item: Wait) -> bool:
        if item.on in (On.OTHERS, On.ADDED_HOOK, On.REMOVAL_HOOK):
            return False
        placement, server = self.context.group.placement, self.context.world.snapshot.resources.get(item.ref)
        unplaced = placement and placement.hard and isinstance(server, Server) and not server.host_id
        return bool(self._limits.wait or unplaced or any(track.tasks for track in plan.tracks))

    def _start(self, pool: ThreadPoolExecutor, ready: list[Task]) -> bool:
        """Returns whether tasks were left over."""
        for tasks in _requests(ready):
            if len(self._flights) >= WORKERS:
                return True
            self._before_write()
            self._tries.update(tasks)
            if self._tries[tasks[0]] > _TRIES:
                self._fail(tasks, FlotillaError("It was accepted several times but did not take effect."))
                return True
            self._flights[pool.submit(perform, self._cloud, self.context.world, tasks)] = tasks
        return False

    def _pass_time(self, waits: list[tuple[int, Wait]]) -> None:
        delay = self._watch.until_due(self.context, waits)
        if self._flights:
            self._land(wait(self._flights, delay, FIRST_COMPLETED).done)
        elif delay:
            time.sleep(delay)
        before = self.context.world.snapshot
        after = self._watch.look(self.context, waits)
        if after is not before:
            if any(server.launched and server.id not in after.resources for server in before.all(Server)):
                self._retries.note_deletion()
            self._show(after)

    def _land(self, finished: set[Future[Effect]]) -> None:
        look_again = False
        for future in [future for future in self._flights if future in finished]:
            tasks = self._flights.pop(future)
            self._observed = None
            try:
                effect = future.result()
            except LeaseLost:
                raise
            except FlotillaError as error:
                look_again |= self._recover(tasks, error)
            else:
                self.done += [task for task in tasks if task not in self._uncertain]
                self._uncertain -= set(tasks)
                self._show(self.context.world.snapshot.changed(effect.put, effect.drop))
        if look_again:
            self._observe()
            self._observed = None if self._flights else self._observed

    def _recover(self, tasks: Sequence[Task], error: FlotillaError) -> bool:
        """Returns whether the cloud has to be listed again."""
        tries = self._tries[tasks[0]]
        if isinstance(error, OutcomeUnknown):
            self.done += [task for task in tasks if task not in self._uncertain]
            self._uncertain.update(tasks)
            if tries >= _TRIES:
                self._fail(tasks, FlotillaError(f"{error} Tried {tries} times; run again once it has recovered."))
            return True
        if suggests_stale_snapshot(error) and tries == 1:
            return True
        self._fail(tasks, error)
        return isinstance(error, CloudError) and (error.status or 500) >= 500  # it may have taken effect

    def _fail(self, tasks: Sequence[Task], error: FlotillaError) -> None:
        for task in tasks:
            self._memory.refused.add(task)
            if task.tidying:
                self._memory.warnings.append(explain(self.context.world, task, error))
            else:
                self._memory.fail(task.slot, explain(self.context.world, task, error))

    def _meet(self, problems: list[tuple[int, Problem]]) -> None:
        memory, world = self._memory, self.context.world
        for slot, problem in problems:
            if problem.reject:
                memory.rejected[problem.reject] = problem.message
            server = world.snapshot.one(Server, problem.reject) if problem.placement else None
            if server and (delay := self._retries.delay(self.context, slot, server)) is not None:
                memory.delays[slot] = Wait(On.TIME, server.id, "another try at a host", delay)
                self._tries = Counter({task: tries for task, tries in self._tries.items() if task.slot != slot})
                continue
            memory.fail(slot, problem.message)
            if server and world.group.placement and world.group.placement.hard:
                self._spare_the_rest(slot)

    def _spare_the_rest(self, failed: int) -> None:
        """Under a hard policy, where one boot found no host the next will not either."""
        zones = {slot.number: slot.zone for slot in self.context.group.slots}
        for held in self.context.world.staying:
            waiting = not held.serving.servers and held.number not in {*self._memory.failed, *self._memory.in_flight}
            if waiting and zones[held.number] == zones[failed] and not self.context.world.holdings[failed].trial:
                self._memory.fail(held.number, f"{held.name} was not started, for the same reason.")

    def _observe(self) -> None:
        group, snapshot = self.context.group, self.context.world.snapshot
        expected = [server.id for server in snapshot.all(Server)]
        self._show(observe(self._cloud, group.name, group, expected=expected))
        self._observed = time.monotonic()

    def _show(self, snapshot: Snapshot) -> None:
        self.context = replace(self.context, world=World(self.context.group, snapshot))


def _requests(ready: list[Task]) -> Iterator[Sequence[Task]]:
    """Boots go first, since they take longest. Ports are created many to a request."""
    ports = [task for task in ready if task.action is Action.CREATE_PORT]
    others = (task for task in ready if task.action is not Action.CREATE_PORT)
    yield from ([task] for task in sorted(others, key=lambda task: task.action is not Action.CREATE_SERVER))
    yield from (ports[start : start + _PORTS_AT_ONCE] for start in range(0, len(ports), _PORTS_AT_ONCE))
