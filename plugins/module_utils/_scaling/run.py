# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One run on one group, the same for every module: decide, check, take the lease, converge, and report."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from .._cloud.connection import Cloud
from .._cloud.lease import Lease
from .._core.errors import FlotillaError, InvalidInput, Refused
from .._core.report import Report
from . import preflight, results
from .loop import FRESH_FOR, Limits, Loop
from .model.group import Group, State
from .model.plan import Intent, Memory, Plan, Problem
from .model.resources import Snapshot
from .model.settings import Heal
from .model.world import World
from .observe import observe
from .planners import history, roster
from .planners.context import Context
from .planners.converge import plan_group
from .planners.health import plan_healing
from .planners.rollout import Rollout
from .planners.shared import plan_security_group
from .probing import survey
from .store import GroupStore

_PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class Request:
    """What one module wants of one group."""

    name: str
    reason: str
    """For the group's history."""
    decide: Callable[[Group | None, Snapshot], Group | None]
    """The wanted record, given the stored one; None if there is and should be none. It may be asked twice."""
    intent: Intent
    heal: Callable[[Group], Heal | None] = lambda group: None


class _NeedsLease(Exception):
    """The run has found something to write, and starts again with the lease."""


def converge(cloud: Cloud, request: Request, limits: Limits, report: Report, *, check_mode: bool) -> None:
    run = _Run(cloud, request, limits, report)
    try:
        if check_mode:
            run.forecast()
        else:
            run.execute()
    finally:
        run.tell()


class _Run:
    def __init__(self, cloud: Cloud, request: Request, limits: Limits, report: Report) -> None:
        self._cloud = cloud
        self._request = request
        self._limits = limits
        self._report = report
        self._store = GroupStore(cloud, request.name)
        self._leased = False
        self._begun = False
        self._memory = Memory()
        self._seen: tuple[Group | None, float, Snapshot] | None = None
        self._checked: Plan | None = None
        self._outcome = results.Outcome()
        self._loop: Loop | None = None

    def forecast(self) -> None:
        self._store.load()
        if context := self._decide():
            plan = self._check(context)
            self._outcome = replace(self._outcome, step=history.record_step(self._store.group, context.group))
            self._outcome = replace(self._outcome, context=context, tasks=plan.tasks, left=plan, forecast=True)
            found = (item.message for track in plan.tracks for item in track.items if isinstance(item, Problem))
            _raise([*self._memory.problems, *found])

    def execute(self) -> None:
        try:
            self._store.load()
            if not self._store.unsettled:
                return self._attempt()
        except (Refused, InvalidInput):
            # A refusal stands, unless it may stem from the half-done work of a run that has begun since.
            if not self._outcome.before or not self._store.has_moved():
                raise
            self._seen = None
        except _NeedsLease:
            pass
        with Lease(self._store.ledger, timeout=self._limits.timeout):
            self._leased = True
            self._store.load()
            self._store.prune()
            return self._attempt()

    def tell(self) -> None:
        if self._loop:
            self._outcome = replace(self._outcome, context=self._loop.context, tasks=self._loop.done)
        results.fill(self._report, self._outcome)

    def _attempt(self) -> None:
        self._loop = None
        context = self._decide()
        if context is None:
            return
        plan = self._check(context)
        self._loop = loop = Loop(
            self._cloud, context, self._limits, before_write=lambda: self._begin(plan), save=self._save
        )
        if history.record_step(self._store.group, context.group):
            self._begin(plan)
        try:
            left = loop.run()
        except (FlotillaError, KeyboardInterrupt) as error:
            with suppress(FlotillaError):
                if self._begun:
                    outcome = history.FAILED if isinstance(error, FlotillaError) else history.INTERRUPTED
                    self._save(history.end(loop.context.group, outcome, str(error)))
            raise
        self._outcome = replace(self._outcome, left=left)
        self._finish(loop.context, left)
        _raise(self._memory.problems)

    def _decide(self) -> Context | None:
        """Observe, and work out the record that the request calls for."""
        request, stored = self._request, self._store.group
        snapshot = self._observe(stored)
        self._outcome = results.Outcome(before=World(stored or Group(request.name, "", State.DELETED), snapshot))
        group = request.decide(stored, snapshot)
        if group is None:
            return None
        now = self._cloud.compute.now()
        self._memory = Memory(now, now, frozenset(snapshot.resources), probes=self._memory.probes)
        context = Context(World(group, snapshot), request.intent, self._memory)
        heal, rollout = request.heal(group), Rollout.of(context)
        if heal and any(plan_security_group(context.world)):
            heal = None  # until the rules are in place, a failed probe says nothing about the member
        if heal or len(group.staying) > group.desired_capacity or (rollout and rollout.due):
            survey(context)
        context = replace(context, world=context.world.with_group(roster.reconcile(context)))
        if heal:
            healing = plan_healing(context, heal)
            # A call that goes on after hooks chooses nobody new, or one member could be replaced for ever.
            if not (request.intent.configured or request.intent.released):
                context = replace(context, world=context.world.with_group(healing.group))
            self._memory.problems += filter(None, [healing.refusal])
            self._memory.warnings += healing.passed_over
        return context

    def _observe(self, stored: Group | None) -> Snapshot:
        """Every run writes the record before anything else, so if that is unchanged a recent look still stands."""
        if not self._seen or self._seen[0] != stored or time.monotonic() - self._seen[1] > FRESH_FOR:
            self._seen = (stored, time.monotonic(), observe(self._cloud, self._request.name, stored))
        return self._seen[2]

    def _check(self, context: Context) -> Plan:
        self._store.check_size(context.group)
        plan = plan_group(context)
        if not self._checked or self._checked.tasks != plan.tasks:
            preflight.check(self._cloud, context.world, plan)
            self._checked = plan
        return plan

    def _begin(self, plan: Plan) -> None:
        """Write the decision down before acting on it."""
        if self._begun or self._loop is None:
            return
        stored, group, intent = self._store.group, self._loop.context.group, self._request.intent
        resumes = bool(intent.configured or intent.released or intent.one_batch)
        step = history.record_step(stored, group)
        self._save(
            history.begin(stored, group, plan, reason=self._request.reason, now=self._memory.now, resumes=resumes)
        )
        self._begun = True
        self._outcome = replace(self._outcome, step=step)

    def _save(self, group: Group) -> None:
        if not self._leased:
            raise _NeedsLease
        self._store.save(group)
        if self._loop:
            self._loop.revise(group)

    def _finish(self, context: Context, left: Plan) -> None:
        problems, unfinished = self._memory.problems, bool(left.tasks or results.pending_hooks(left))
        group = roster.settle(context, waited=self._limits.wait)
        if self._begun:
            outcome = history.FAILED if problems else history.WAITING if unfinished else history.SUCCEEDED
            group = history.end(roster.note_service(World(group, context.world.snapshot)), outcome, " ".join(problems))
        elif self._leased:
            group = history.interrupted(group)
        elif group == context.group:
            return
        if group.state is State.PRESENT or problems or unfinished:
            self._save(group)
        elif results.retained(context.world):
            self._save(replace(group, state=State.DELETED))
        else:
            self._store.delete()


def _raise(problems: list[str]) -> None:
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        raise FlotillaError(
            " ".join(problems[:_PROBLEMS_SHOWN]) + (f" ({more} more problems are not shown.)" * (more > 0))
        )
