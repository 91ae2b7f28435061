# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What results say of the steps of a release."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..model.context import Context
from ..model.outcome import Outcome
from ..model.world import World
from ..policy import steps, verdicts


def view(world: World) -> dict[str, Any] | None:
    stage, release = steps.current(world), world.group.release
    if not (stage and release):
        return None
    held = release.proof.held if steps.verify(world.group) else ""
    return {"number": stage.number, "of": stage.of, "members": stage.members, "held": held or None}


def owed(world: World) -> Iterator[str]:
    shown = view(world)
    if shown and (steps.verify(world.group) or not world.group.holds_canary):
        state = f"is held: {shown['held']}" if shown["held"] else "is unfinished"
        yield f"{steps.current(world)} of version {world.group.recipe.version} {state}"


def lines(context: Context, outcome: Outcome) -> Iterator[str]:
    yield from (it.message for it in outcome.judgements if not it.code)
    verify, sizes = steps.verify(context.group), verdicts.ahead(context)
    if outcome.forecast and sizes and (outcome.left.batches or verdicts.is_pending(context)):
        by = ", ".join(["health", *(it.name for it in verify.checks)]) if verify else ""
        watch = f", and watch each for {verdicts.Pace(verify).seconds} s: {by}" if verify else ""
        yield f"go in steps to {', '.join(map(str, sizes))} of {len(context.group.staying)} members{watch}"
