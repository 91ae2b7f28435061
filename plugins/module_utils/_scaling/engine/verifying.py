# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The watch of one step. It only reads and has no lease, so other tasks go on beside it."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from ..._cloud.prometheus import Prometheus
from ..._core.errors import CloudError, LoginEnded
from ..._core.progress import say
from ..model.context import Context, Memory
from ..model.steps import Check, Judgement
from ..model.world import Member
from ..options import readings
from ..policy import releases, steps, verdicts
from ..policy.health import judge
from ..policy.status import known_sick
from ..policy.verdicts import Due, Pace, Tally
from ..store import GroupStore
from .observe import observe, opened
from .outside import Outside
from .probing import survey


class Overtaken(Exception):
    """Another run has changed the version or the terms, or ended the release, so the watch says nothing about them."""


class Verification:
    def __init__(self, outside: Outside, context: Context, step: Due, prometheus: Prometheus | None) -> None:
        self._outside = outside
        self._start = context
        self._step = step
        self._prometheus = prometheus
        self._pace = Pace(step.verify)
        self._tallies: dict[Check | None, Tally] = {it: self._pace.tally(it) for it in (None, *step.verify.checks)}
        self._watched = {it.number: it.handle for it in verdicts.witnesses(context)}

    def judge(self) -> Judgement:
        if self._step.verify.checks and not self._prometheus:  # the run has finished an earlier one's change
            return verdicts.held(self._step, "The task has no `prometheus` to ask.")
        if early := self._await_service():
            return early
        names = [self._start.group.member_name(it) for it in self._watched]
        who = ", ".join(names) if len(names) <= 8 else f"{len(names)} members"
        say(f"{self._start.group.name}: {self._step.stage}: watching {who} for {self._pace.seconds} s")
        rounds = count()
        while True:
            began = self._outside.monotonic()
            if found := self._round(next(rounds)) or verdicts.judgement(self._step, self._tallies):
                return found
            self._outside.cloud.sleep(max(began + self._pace.interval - self._outside.monotonic(), 0))

    def _await_service(self) -> Judgement | None:
        """None once the step's members serve."""
        deadline = self._outside.monotonic() + self._start.intent.timeout
        while True:
            context = self._look(grace=True)
            members = self._members(context)
            if found := self._ended(context, members):
                return found
            if not (why := verdicts.absent(context, members)):
                return None
            if self._outside.monotonic() > deadline or not any(
                judge(context, it, it.serving).pending for it in members
            ):
                return verdicts.held(self._step, why)
            self._outside.cloud.sleep(context.group.check.interval)

    def _round(self, number: int) -> Judgement | None:
        try:
            context = self._look(grace=False)
        except LoginEnded:
            raise
        except CloudError as error:
            return self._missed(f"The members could not be seen. {error}")
        members = self._members(context)
        if found := self._ended(context, members):
            return found
        if why := verdicts.absent(context, members):
            return self._missed(why)
        self._tallies[None].count()
        asked = verdicts.questions(context, members, self._step.verify.checks)
        for check in (it for it in self._step.verify.checks if it not in asked and it in self._tallies):
            if number == 0 or not any(context.world.outdated(it.server) for it in context.world.staying if it.server):
                del self._tallies[check]
            else:
                self._tallies[check].count(miss=f"Check '{check.name}' has %old%, and no old member serves.")
        asked = {it: query for it, query in asked.items() if it in self._tallies and number >= self._tallies[it].first}
        if asked and self._prometheus:
            answers, now = (
                self._outside.query(self._prometheus, list(asked.values())),
                self._outside.cloud.compute.now(),
            )
            for check, query in asked.items():
                verdicts.count(self._tallies[check], check, readings.of_answer(answers[query], now, signed=True))
        return None

    def _missed(self, why: str) -> Judgement | None:
        """What is measured while a member is away says nothing of its version."""
        health = self._tallies[None]
        health.count(miss=why)
        return verdicts.held(self._step, why) if health.given_up else None

    def _members(self, context: Context) -> list[Member]:
        """Without those that another task has removed, or put on standby."""
        return [it for it in verdicts.witnesses(context) if self._watched.get(it.number) == it.handle]

    def _ended(self, context: Context, members: list[Member]) -> Judgement | None:
        if sick := releases.sick_member(context, members):
            known = {key: why for it in members for key, why in known_sick(context, it).items()}
            return replace(verdicts.failed(self._step, sick.message), sick=known)
        if lost := [it.name for it in context.world.staying if self._watched.get(it.number, it.handle) != it.handle]:
            return verdicts.held(self._step, f"{lost[0]} has lost the server that was being watched.")
        return None if members else verdicts.held(self._step, "No member of the new version serves.")

    def _look(self, *, grace: bool) -> Context:
        """A member that has served gets no grace period when it fails."""
        cloud, start = self._outside.cloud, self._start
        name, kinds = start.group.name, start.world.kinds
        store = GroupStore(cloud, name, kinds)
        store.load()
        group = store.group
        if not (group and steps.is_same_release(start.group, group)):
            raise Overtaken
        if not grace and group.health_check:
            group = replace(group, health_check=replace(group.health_check, grace_period=0))
        snapshot, now = observe(cloud, kinds, {name: (group, store.notes)})[name], cloud.compute.now()
        memory = Memory(now, start.memory.started, frozenset(snapshot.resources))
        context = Context(opened(name, group, snapshot, kinds), start.intent, memory)
        survey(self._outside, context)
        return context
