# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A value from anywhere, as a reading."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ..._cloud.prometheus import NoSample, Sample
from ..model.autoscale import Reading

STALE_AFTER = 300
"""Seconds. Prometheus drops a series after as many."""


def reading(given: Any, source: str, *, signed: bool = False) -> Reading:
    """`source` begins a sentence."""
    value = number(given)
    if value is None:
        shown = "nothing" if given is None or given == "" else repr(given)[:40]
        return Reading(problem=f"{source} gave {shown}, where a number belongs.")
    if not math.isfinite(value):
        return Reading(problem=f"{source} gave {'NaN' if math.isnan(value) else 'infinity'}, as after a division by 0.")
    if value < 0 and not signed:
        return Reading(problem=f"{source} gave {value:g}, but a load is never negative.")
    return Reading(value)


def of_answer(answer: Sample | NoSample, now: float, *, signed: bool = False) -> Reading:
    if isinstance(answer, NoSample):
        return Reading(problem=str(answer))
    found = aged(reading(answer.value, "The query", signed=signed), now - answer.time)
    if answer.warning and not found.problem:
        return replace(found, problem=f"Prometheus warns that its answer may be incomplete: {answer.warning}")
    return found


def aged(found: Reading, seconds: float) -> Reading:
    if found.problem or seconds <= STALE_AFTER:
        return found
    return Reading(problem=f"Its value is stale: it is {seconds:.0f} s old.")


def number(given: Any) -> float | None:
    try:
        return float(str(given).strip().removesuffix("%"))
    except ValueError:
        return None
