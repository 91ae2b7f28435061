# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One run on one group, the same for every module: decide, check, take the lease, and converge."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from ..._core.errors import Code, FlotillaError, InvalidInput, Refused
from ..._core.frozen import frozen
from ..._core.progress import say
from ..._core.report import Step
from ..model.context import Context, Intent, Memory
from ..model.group import Group, Installed, State
from ..model.kinds import Kinds
from ..model.outcome import Outcome
from ..model.phases import Recorder
from ..model.plan import On, Plan, Problem, Question, Wait
from ..model.settings import Heal
from ..model.snapshot import Snapshot
from ..model.traffic import Witness
from ..model.world import World
from ..policy import advice, health, history, put_back, releases, retention, roster, status, updates, verdicts, warm
from ..policy.actions import rollout_of
from ..policy.healing import plan_healing
from ..policy.holds import is_waking, with_returns
from ..store import GroupStore
from . import exposure, gate, planning, preflight, rivals
from .forecasting import forecast
from .loop import FRESH_FOR, Ask, Done, Look, Loop, Save, Work
from .observe import observe, opened
from .outside import Outside
from .probing import survey
from .progress import Progress
from .tenure import Superseded, Tenure
from .watch import Watch


@frozen
class Request:
    """What one module wants of one group."""

    name: str
    reason: str | Callable[[], str]
    """For the group's history. A function is asked once the decision is made."""
    decide: Callable[[Group | None, World], Group | None]
    """The wanted record, given the stored one; None if there is and should be none. It may be asked twice."""
    intent: Intent
    heal: Callable[[Group], Heal | None] = lambda group: None
    resize: Callable[[Context], Group] | None = None
    """For a size that depends on the members' health: the record with that, once they are probed."""
    newcomers: Sequence[str] = ()
    """The ids of the servers that it adopts, for `decide` to see."""
    answers: Callable[[Kinds], Mapping[Question[Any], Any]] = lambda kinds: {}
    """What `decide` has found out on its way."""
    objection: Callable[[], str | None] = lambda: None
    """A conflict that `decide` has met. The task is refused, but the roles that it reports are noted."""


@frozen
class Limits:
    wait: bool
    timeout: float


@dataclass
class _Sight:
    """A look at the cloud from before the first write."""

    stored: Group | None
    snapshot: Snapshot
    taken: float
    answers: dict[Question[Any], Any]


class Run:
    def __init__(self, outside: Outside, kinds: Kinds, request: Request, limits: Limits) -> None:
        self._outside = outside
        self._cloud = outside.cloud
        self._kinds = kinds
        self._request = request
        self._limits = limits
        self._store = GroupStore(outside.cloud, request.name, kinds)
        self._tenure = Tenure(outside, self._store, limits.timeout)
        self._begun = False
        self._memory = Memory()
        self._sight: _Sight | None = None
        self._outcome = Outcome()
        self._loop: Loop | None = None

    @property
    def outcome(self) -> Outcome:
        """How far it has come, also after a failure."""
        if self._loop is None:
            return self._outcome
        return replace(self._outcome, context=self._loop.context, writes=self._loop.done)

    def forecast(self) -> None:
        self._store.load()
        if (decided := self._decide()) and _awaits_probes(*decided):  # the run would make them as it goes
            survey(self._outside, decided[0])
            decided = self._decide()
        if decided:
            context, plan = decided
            self._memory.warnings += filter(None, (*plan.notices, plan.remark))
            step = self._step(context.group)
            self._outcome = Outcome(self._outcome.before, context, step, plan.writes, plan, forecast=True)
            rolled_back = filter(None, [releases.failure(context)])
            if problems := [*rolled_back, *self._memory.problems, *(problem for track, problem in plan.problems)]:
                raise preflight.failure(problems)

    def execute(self, *, reports: bool = False) -> None:
        """A run that has nothing to write takes no lease. One that `reports` on roles waits for no other playbook."""
        alone, intent = False, self._request.intent
        try:
            self._store.load()
            alone = not self._store.unsettled
            if alone and not rivals.awaited(self._cloud, self._store.group, intent) and self._attempt():
                return
        except (Refused, InvalidInput):
            # A refusal stands, unless it may stem from the half-done work of a run that has begun since.
            if not self._outcome.before or not self._store.has_moved():
                raise
            self._sight, alone = None, False
        with self._tenure:
            self._tenure.take(looks_free=alone)
            self._store.load()
            while rivals.awaited(self._cloud, self._store.group, intent):  # it needs the lease to report
                if reports:  # or two could wait for each other
                    self._request = replace(self._request, intent=replace(intent, gives_way=True))
                    break
                self._tenure.give_back()
                rivals.wait_for_all(self._outside, self._store, intent, self._limits.timeout)
                self._tenure.take(looks_free=False)
                self._store.load()
            self._store.prune()
            self._attempt()

    def _attempt(self) -> bool:
        """False if there is something to write and the run has no lease."""
        self._loop = None
        decided = self._decide()
        if decided and self._tenure.held and exposure.settle(self._cloud, decided[0].group, self._limits.timeout):
            self._store.load()
            decided = self._decide()
        if decided is None or self._sight is None:
            return True
        context, plan = decided
        if self._tenure.held:
            self._memory.warnings += exposure.seal_sources(
                self._cloud, self._store, context.group, self._limits.timeout
            )
        self._loop = loop = Loop(
            context, wait=self._limits.wait or verdicts.is_pending(context), looked=self._sight.taken
        )
        try:
            if self._step(context.group) and not self._begin(loop, plan):
                return False
            left = self._converge(loop, plan)
            if left is not None and (fault := releases.met_fault(loop.context)):
                if not self._begun and not self._begin(loop, plan):
                    return False
                loop = self._turn_back(loop, fault)
                left = self._converge(loop, forecast(loop.context))
        except Superseded:
            self._memory.warnings.append(
                f"Another run came while this one waited for the warm pool of group '{context.group.name}', "
                "so this one leaves the pool to later runs."
            )
        except (FlotillaError, KeyboardInterrupt) as error:
            with suppress(FlotillaError):
                if self._begun and self._tenure.held:
                    outcome = history.FAILED if isinstance(error, FlotillaError) else history.INTERRUPTED
                    self._save(loop, history.end(loop.context.group, outcome, str(error), _touched(loop)))
            raise
        else:
            if left is None or not self._finish(loop, left):
                return False
        if self._memory.problems:
            raise preflight.failure(self._memory.problems)
        return True

    def _step(self, group: Group) -> Step | None:
        step = history.record_step(self._store.group, group, self._kinds)
        return step or (Step("update_group", group.name, "its record is sealed") if self._store.exposed else None)

    def _turn_back(self, failed: Loop, fault: Problem) -> Loop:
        """Record the rollback, and return a loop that starts afresh towards the stable version."""
        self._save(failed, releases.rolled_back(failed.context, fault))
        say(f"{failed.context.group.name}: going back to version {failed.context.group.source.version}")
        world, old = failed.context.world, self._memory
        old.forget_probes()
        existing = frozenset(world.snapshot.resources)
        self._memory = Memory(old.now, old.started, existing, warnings=old.warnings, best_probe=old.best_probe)
        context = Context(world, self._request.intent, self._memory)
        survey(self._outside, context)
        context = context.with_group(roster.reconcile(context))
        self._loop = Loop(context, wait=self._limits.wait, looked=-FRESH_FOR)
        self._loop.done += failed.done
        self._save(self._loop, self._loop.context.group)
        return self._loop

    def _decide(self) -> tuple[Context, Plan] | None:
        """Observe, work out the record that the request calls for, and check that its plan can work."""
        request, stored = self._request, self._store.group
        self._store.require_whole()
        rivals.require_none(self._cloud, stored, request.intent)
        sight = self._observe(stored)
        before = exposure.hidden(self._cloud, self._store, opened(request.name, stored, sight.snapshot, self._kinds))
        stored = self._store.group
        self._outcome = Outcome(before)
        group = request.decide(stored, before)
        if group is None:
            return None
        if not self._tenure.held:  # after a wait for the lease they would be old
            sight.answers |= request.answers(self._kinds)
        now, existing = self._cloud.compute.now(), frozenset(sight.snapshot.resources)
        recorded, probes = self._store.notes.held, self._memory.probes
        self._memory = Memory(now, now, existing, recorded, probes=probes, answers=sight.answers)
        self._memory.token_expiry = self._cloud.lifetime.expiry()
        self._memory.in_other_hands = rivals.in_other_hands(self._cloud, stored, request.intent)
        world = before if group == stored else opened(request.name, group, before.snapshot, self._kinds)
        world = world if stored else exposure.recovered(self._cloud, world)

        def ask(questions: Sequence[Question[Any]]) -> None:
            began = self._outside.monotonic()
            sight.answers.update(self._outside.answer(questions))
            sight.taken += self._outside.monotonic() - began

        try:
            if objection := request.objection():
                raise Refused(objection, code=Code.CONFLICT, unchanged=True)
            context = self._with_members_chosen(self._noted(Context(world, request.intent, self._memory)))
            context, plan = preflight.check(context, stored, ask)
        except Refused as refusal:
            if not (restoring := self._restoring(before, group, ask)):
                raise
            context, plan = restoring
            said = f"{refusal.cause} {advice.despite_refusal(context, before, writes=bool(plan.writes))}".rstrip()
            self._memory.problems[:] = [Problem(said, refusal.code)]
        self._store.check_size(context.world, plan)
        self._memory.warnings += exposure.warnings(self._cloud, self._store, context.group)
        return context, plan

    def _noted(self, context: Context, left: Plan | None = None) -> Context:
        for kind in self._kinds.of(Recorder):
            context = context.with_group(kind.note(context))
            if left:
                context = context.with_group(kind.note_left(context, left))
        return context

    def _with_members_chosen(self, context: Context) -> Context:
        request = self._request
        heal = None if health.probes_say_nothing(context.world) else request.heal(context.group)
        if heal or request.resize or _depends_on_health(context):
            survey(self._outside, context)
        if request.resize:
            context = context.with_group(request.resize(context))
        context = verdicts.noted(context)
        if fault := releases.known_fault(context):
            context = context.with_group(releases.rolled_back(context, fault))
        context = context.with_group(roster.reconcile(context))
        if heal:
            healing = plan_healing(context, heal)
            # A call that goes on after hooks chooses nobody new, or one member could be replaced for ever.
            if not context.intent.resumes:
                context = context.with_group(healing.group)
            self._memory.problems += [Problem(healing.refusal, Code.UNHEALTHY, refuses=True)] if healing.refusal else []
            self._memory.warnings += healing.passed_over
        if warm.pool(context.world):
            rollout = rollout_of(context)
            surges = rollout is not None and any(it.surge for it in rollout.schedule.batches)
            context = context.with_group(warm.giving_way(context, surges=surges))
            context = context.with_group(warm.standing_in(context))
        return context

    def _restoring(self, before: World, wanted: Group, ask: planning.Ask) -> tuple[Context, Plan] | None:
        """For a task that is refused: the returns that it asks for, and the traffic that healthy members lack."""
        if before.group.state is not State.PRESENT or (before.group.stopped and wanted.stopped):
            return None
        world = before.with_group(with_returns(before.group, wanted))
        intent = replace(self._request.intent, roll=False, only_restores=True)
        owed = (it.server and (is_waking(it) or status.lacks_traffic(world, it)) for it in world.staying)
        reports = bool(intent.configured or intent.acted or intent.not_acted)
        if world is before and not reports and not any(owed):
            return None
        context = Context(world, intent, self._memory)
        with suppress(Refused):
            if reports:  # that the roles have run is noted in any case
                slots = roster.assigned(context, list(roster.with_reports(context).slots))
                context = context.with_group(world.group.with_slots(slots))
            context, plan = preflight.check(context, before.group, ask)
            ends_standby = world.group.slots != before.group.slots  # or no later task could refill that slot
            return (context, plan) if plan.writes or reports or ends_standby else None
        return None

    def _observe(self, stored: Group | None) -> _Sight:
        """Every run writes the record before anything else, so if that is unchanged a recent look still stands."""
        if not self._sight or self._sight.stored != stored or self._outside.monotonic() - self._sight.taken > FRESH_FOR:
            self._sight = self._look(stored)
        return self._sight

    def _look(self, group: Group | None) -> _Sight:
        name, intent = self._request.name, self._request.intent
        began = history.waiting_since(group) if group and (intent.resumes or intent.judgement) else 0
        notes = replace(self._store.notes, as_of=began)
        seen = observe(self._cloud, self._kinds, {name: (group, notes)}, self._request.newcomers)
        return _Sight(group, seen[name], self._outside.monotonic(), {})

    def _converge(self, loop: Loop, plan: Plan) -> Plan | None:
        """Carry out the loop's orders. Returns what is left, or None if that needs the lease."""
        watch, progress = Watch(self._outside, self._limits.timeout), Progress(loop.context, plan)
        with closing(self._outside.dispatcher()) as sender:
            while True:
                self._memory.now, self._memory.token_expiry = self._cloud.compute.now(), self._cloud.lifetime.expiry()
                order = loop.step(began := self._outside.monotonic())
                for line in progress.news(loop.context, loop.plan) if self._begun else ():
                    say(line)
                if self._tenure.is_needed(loop, order):
                    self._tenure.take_back()
                    if self._begun:
                        self._save(loop, history.end(loop.context.group, history.RUNNING))
                    continue
                if self._tenure.idles(loop, order):
                    self._finish(loop, Plan())  # the members need nothing more
                    self._tenure.lend()
                    continue
                match order:
                    case Done(left):
                        return left
                    case Look():
                        group, notes = loop.context.group, loop.context.world.snapshot.notes
                        seen = observe(self._cloud, self._kinds, {group.name: (group, notes)})[group.name]
                        self._tenure.require_no_other_run()
                        loop.looked(seen, self._outside.monotonic())
                    case Ask(questions):
                        loop.answered(self._outside.answer(questions), self._outside.monotonic() - began)
                    case Save() | Work() if order.changes and not self._begun:
                        if not self._begin(loop, plan):
                            return None
                    case Save(group):
                        self._save(loop, group)
                    case Work(writes, waits):
                        urgent = {track.number for track in loop.plan.tracks if gate.deletes_first(track)}
                        loop.started(started := sender.start(writes, urgent))
                        waits = waits if len(started) == len(writes) else ()
                        for landed, outcome in sender.land(self._tenure.pause(watch.until_due(loop.context, waits))):
                            loop.landed(landed, outcome)
                        watch.look(loop, waits)

    def _begin(self, loop: Loop, plan: Plan) -> bool:
        """Write the decision down before acting on it. False if that needs the lease."""
        if not self._tenure.held:
            return False
        stored, group, intent = self._store.group, loop.context.group, self._request.intent
        step = self._step(group)
        reason = self._request.reason if isinstance(self._request.reason, str) else self._request.reason()
        begun = history.activity(loop.context, stored, plan, step, reason=reason)
        begun = replace(begun, user=self._cloud.user_name)
        self._save(
            loop, history.begin(group, begun, resumes=intent.resumes or intent.one_batch or bool(intent.judgement))
        )
        self._begun = True
        self._outcome = replace(self._outcome, step=step)
        return True

    def _save(self, loop: Loop, group: Group, *, final: bool = False) -> None:
        """Until the last save the notes say that they may be incomplete, since the run may be killed."""
        world = loop.context.world.with_group(health.noting_passes(loop.context.with_group(group))).remembered()
        if final:
            copies = frozenset(it.id for it in world.copies)
            world = retention.remembering(world.with_snapshot(world.snapshot.noting(copies=copies)))
        for kind in self._kinds.of(Recorder):
            world = world.with_group(kind.note_saved(replace(loop.context, world=world)))
        group, notes = put_back.with_recipes_in_use(world), world.snapshot.notes
        self._store.save(group, replace(notes, complete=final and not notes.reply_lost, reply_lost=False))
        loop.saved(group)

    def _finish(self, loop: Loop, left: Plan) -> bool:
        """False if that needs the lease."""
        context, memory = loop.context, self._memory
        self._outcome = replace(self._outcome, left=left)
        memory.warnings += filter(None, [left.remark])
        if self._begun and health.probe_key(context.group.check) not in health.checks_passed(context):
            survey(self._outside, context, once=True)  # so that a later run can tell a sick member from a wrong check
        elif (self._begun or self._tenure.held) and updates.lack_a_probe(context):
            survey(self._outside, context, once=True)
        for slot, reason in memory.put_back.items():
            memory.problems[:] = [
                put_back.outcome(context, slot, it) if it.message == reason else it for it in memory.problems
            ]
        problems, unfinished = memory.problems, bool(left.writes or left.hooks)
        # A run that changes nothing does not write the record only to close what a rollout has left open.
        idle = not (self._begun or context.intent.roll) and any(it.is_rolling for it in context.group.slots)
        group = self._noted(context if idle else context.with_group(roster.settle(context)), left).group
        if self._begun or self._request.heal(group):
            group = health.noting_passes(context.with_group(group))
        # The caller's hooks may have to run on the way back, and after a failure it runs none.
        if (failure := releases.failure(context)) and (problems or not (unfinished or left.batches)):
            problems.insert(0, failure)
            group = releases.reported(group)
        if self._begun:
            failed = history.REFUSED if all(it.refuses for it in problems) else history.FAILED
            waits = unfinished or verdicts.is_pending(context.with_group(group))
            outcome = failed if problems else history.WAITING if waits else history.SUCCEEDED
            message = " ".join(problem.message for problem in problems)
            group = history.end(roster.note_service(context.world.with_group(group)), outcome, message, _touched(loop))
        elif self._tenure.held:
            group = history.interrupted(group)
        else:
            return group in (context.group, self._store.group) and not self._has_news(context.world.with_group(group))
        if group.state is State.PRESENT or problems or unfinished:
            try:
                self._save(loop, group, final=True)
            except FlotillaError:
                if _installed(group):  # variables are handed out only once the record says so
                    self._outcome = replace(self._outcome, left=Plan())
                raise
        elif retention.needs_record(context.world):
            self._save(loop, replace(group, state=State.DELETED), final=True)
        else:
            self._store.delete()
        return True

    def _has_news(self, world: World) -> bool:
        """Whether the run has learned something that later runs must know, although nothing else changes."""
        stored = self._store.group or world.group
        given_away = any(key in world.snapshot.resources and key not in world.owned for key in self._store.notes.held)
        released = (stored.release, stored.rejection) != (world.group.release, world.group.rejection)
        handed = _installed(stored) != _installed(world.group)
        return (
            given_away or released or handed or any(it.of(stored) != it.of(world.group) for it in self._kinds.settings)
        )


def _depends_on_health(context: Context) -> bool:
    """Whether anybody may be given traffic or lose it, so that the members have to be probed first."""
    group, world = context.group, context.world
    if (
        sum(bool(it.slot or it.server) and not it.is_warm for it in world.members.values()) > group.desired_capacity
        or releases.is_armed(context)
        or rollout_of(context)
        or any(it.changes_doors(world) for it in world.at_work.of(Witness))
    ):
        return True
    changing = (
        it.replacement or it.update or it.trial or status.is_released(it) or status.lacks_traffic(world, it)
        for it in world.staying
        if it.server
    )
    return any(changing) or any(it.server.drained for it in world.staying if it.server)


def _installed(group: Group) -> list[Installed]:
    return [it for slot in group.slots for it in slot.installed]


def _awaits_probes(context: Context, plan: Plan) -> bool:
    waits = (it for track in plan.tracks for it in track.items if isinstance(it, Wait) and it.on is On.HEALTH)
    return context.group.check.probes and not context.memory.probes and any(waits)


def _touched(loop: Loop) -> list[str]:
    tracks = {write.label.track for write in loop.done} | loop.context.memory.failed
    return [loop.context.group.member_name(number) for number in sorted(tracks) if number > 0]
