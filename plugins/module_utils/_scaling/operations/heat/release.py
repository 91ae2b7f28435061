# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Emptying a stack so that all that it made stays. stages.py has the way."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import CloudError, FlotillaError, OutcomeUnknown, Refused, TimedOut
from ...._core.polling import gave_up, interval
from ...._core.progress import say
from ...._core.report import Report, Step
from . import reading, stages
from .model import Stack
from .stages import Stage

_TRIES = 5


def settled(cloud: Cloud, stack_id: str, timeout: float) -> Stack:
    began = time.monotonic()
    while True:
        root = reading.read(cloud, stack_id)
        if root is None or root.status.startswith(("DELETE", "SUSPEND")):
            raise Refused(
                f"The stack {root.name if root else stack_id} is suspended or being deleted. Resume it, if it can be."
            )
        busy = next((it for it in root.tree() if it.status.endswith("IN_PROGRESS")), None)
        if busy is None:
            return root
        if (waited := time.monotonic() - began) > timeout:
            raise TimedOut(gave_up(f"the stack {busy.name}, which is {busy.status}", timeout))
        time.sleep(max(interval(waited), 0.5))


def check(cloud: Cloud, root: Stack) -> None:
    """What can be known before the first write."""
    for stack in stages.remaining(root):
        _resolved(cloud, stack)


def forecast(root: Stack, report: Report) -> None:
    report.steps += [_step(it) for it in stages.remaining(root)]
    _sum_up(root, report)


def release(cloud: Cloud, root: Stack, report: Report, *, timeout: float) -> None:
    known, first = {it.id for it in root.all_kept()}, root
    sent: Counter[tuple[str, Stage]] = Counter()
    root = settled(cloud, root.id, timeout)
    while due := stages.due(root):
        _refuse_additions(root, known)
        # Heat's parser of `yaql` fails when it is used for two stacks at once, and no code tells that from a lasting
        # error. So whatever has failed is tried again, alone.
        again = [(stack, stage) for stack, stage in due if sent[stack.id, stage]]
        for stack, stage in again[:1] or due:
            if sent[stack.id, stage] >= _TRIES:
                failed = stack.status.endswith("FAILED") and stack.reason
                raise _failure(root, stack, failed or "Its update did not take effect")
            sent[stack.id, stage] += 1
            try:
                with suppress(OutcomeUnknown):  # the next look tells
                    _send(cloud, stack, stage)
            except CloudError as error:
                if error.status != 400 or sent[stack.id, stage] >= _TRIES:
                    raise _failure(root, stack, str(error), error) from None
                continue
            if stage is Stage.EMPTY and _step(stack) not in report.steps:
                report.steps.append(_step(stack))
        root = settled(cloud, root.id, timeout)
        say(f"{root.name}: Heat still holds {len(root.all_kept())} resources")
    _sum_up(first, report)


def _send(cloud: Cloud, stack: Stack, stage: Stage) -> None:
    heat = cloud.orchestration
    body = stages.request(stack, stage, heat.get(f"{stack.path}/template"), _resolved(cloud, stack))
    # A signal to a scaling policy makes Heat put the group's own templates back, which retain nothing.
    now = reading.shown(cloud, stack.path)
    if now["stack_status"] == stack.status and stack.description in ("", now["description"]):
        heat.send("PATCH", stack.path, body=body, repeatable=False)


def _resolved(cloud: Cloud, stack: Stack) -> Json:
    found = {it.name: reading.properties(cloud, it) for it in stages.dependents(stack)}
    if unknown := [name for name, it in found.items() if it is None]:
        raise Refused(
            f"Heat cannot be made to let go of the stack {stack.name}: its resource {unknown[0]} depends on a group or "
            "a nested stack, and Heat no longer shows what it got from there. Run `openstack stack check` on the "
            "stack, which records that again."
        )
    return found


def _refuse_additions(root: Stack, known: Collection[str]) -> None:
    if added := [it.name for it in root.all_kept() if it.id not in known]:
        raise Refused(
            f"Heat has added {', '.join(added[:5])} to the stack {root.name} meanwhile. Do not delete the stack. "
            "Stop what updates it or signals its policies, and run again."
        )


def _failure(root: Stack, stack: Stack, why: str, cause: FlotillaError | None = None) -> FlotillaError:
    if "ResourceActionRestricted" in why:
        why = f"{why.rstrip('.')}. That is, any update would change that resource, and it was left as it is"
    return FlotillaError(
        f"The servers are adopted, but Heat has not let go of the stack {stack.name}: {why.rstrip('.')}. Do not delete "
        f"{root.name}, which would delete what it still holds. Mend the cause and run again.",
        code=cause.code if cause else None,
    )


def _step(stack: Stack) -> Step:
    return Step("empty_stack", stack.name, "what it made stays")


def _sum_up(root: Stack, report: Report) -> None:
    if stages.remaining(root):
        report.summary.append(f"empty stack {root.name}: what it made stays, and the stack can be deleted")
