# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A task that may have steps to judge: a run up to each step, and between the runs a watch.

One that gave way to another playbook has a second run too, which waits for that.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ..._cloud.prometheus import Prometheus
from ..._core.errors import Code, FlotillaError, Refused
from ..._core.progress import say
from ..._core.report import Step
from ..model.context import Context, Intent
from ..model.group import Group, State
from ..model.kinds import Kinds
from ..model.outcome import Outcome
from ..model.steps import Judgement
from ..model.world import World
from ..policy import steps, verdicts
from .outside import Outside
from .run import Limits, Request, Run
from .verifying import Overtaken, Verification


class SteppedRun:
    def __init__(
        self, outside: Outside, kinds: Kinds, request: Request, limits: Limits, prometheus: Prometheus | None = None
    ) -> None:
        self._outside = outside
        self._kinds = kinds
        self._request = replace(request, intent=replace(request.intent, has_prometheus=prometheus is not None))
        self._limits = limits
        self._prometheus = prometheus
        self._runs = [Run(outside, kinds, self._request, limits)]
        self._judgements: list[Judgement] = []

    @property
    def outcome(self) -> Outcome:
        """That of all its runs together."""
        first, *later = (it.outcome for it in self._runs)
        if first.forecast and first.context and not first.step and verdicts.is_pending(first.context):
            reason = f"{steps.current(first.context.world)} is judged"
            return replace(first, step=Step("update_group", self._request.name, reason))
        for each in (it for it in later if it.context):
            if first.context and each.context:
                warnings = each.context.memory.warnings
                warnings[:] = dict.fromkeys((*first.context.memory.warnings, *warnings))
            first = replace(
                each, before=first.before, step=first.step or each.step, writes=(*first.writes, *each.writes)
            )
        if later and (last := first.context):  # the first run has noted those roles, and the result has to name them
            intent = replace(last.intent, configured=self._request.intent.configured)
            first = replace(first, context=replace(last, intent=intent))
        return replace(first, judgements=tuple(self._judgements))

    def forecast(self) -> None:
        self._runs[0].forecast()

    def execute(self) -> None:
        self._runs[0].execute(reports=self._request.intent.has_begun)
        first = self._runs[0].outcome
        if first.context and first.context.intent.gives_way:
            if first.left and first.left.hooks:
                return
            self._run_again(replace(self._request, intent=replace(self._reported, continues=True)))
        while True:
            outcome = self._runs[-1].outcome
            context = outcome.context
            if not (context and (step := verdicts.due(context, outcome.left))):
                return
            if context.intent.one_batch and (context.intent.resumes or outcome.writes or self._judgements):
                return
            judgement = None
            with suppress(Overtaken):
                judgement = Verification(self._outside, context, step, self._prometheus).judge()
                self._judgements.append(judgement)
                say(f"{context.group.name}: {judgement.message}")
            self._go_on(context, judgement)

    def _go_on(self, watched: Context, judgement: Judgement | None) -> None:
        """From the record as it is by now. The task's own options would undo what other tasks have done meanwhile."""

        def decide(stored: Group | None, before: World) -> Group:
            present = stored and stored.state is State.PRESENT
            same = present and stored and stored.spec.server_digest == watched.group.spec.server_digest
            if not (stored and same and (judgement is None or steps.is_same_release(watched.group, stored))):
                raise FlotillaError(
                    f"Another run changed the rollout of group '{self._request.name}' while this one watched "
                    f"{steps.current(watched.world)} of version {watched.group.recipe.version}, so this one has "
                    "stopped. Run it again if its change is still wanted.",
                    code=Code.CONFLICT,
                )
            return stored

        intent = replace(self._reported, judgement=judgement, require_hooks=None)
        self._run_again(Request(self._request.name, self._request.reason, decide, intent))

    @property
    def _reported(self) -> Intent:
        """The task's, once its first run has noted what the caller reports."""
        none = frozenset[str]()
        return replace(self._request.intent, configured=none, released=none, acted=none, failed=none)

    def _run_again(self, request: Request) -> None:
        self._runs.append(Run(self._outside, self._kinds, request, self._limits))
        try:
            self._runs[-1].execute()
        except Refused as refusal:
            if (judgement := request.intent.judgement) and judgement.code:
                raise FlotillaError(f"{judgement.message} {refusal.cause}", code=judgement.code) from None
            raise FlotillaError(refusal.cause, code=refusal.code) from None
