# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The modules that work on hosts: their options, checked and turned into jobs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._core.errors import InvalidInput
from .._placement.converge import MoveRun
from .._placement.jobs.balance import Balance
from .._placement.jobs.drain import Drain, DrainOptions
from .._placement.jobs.enable import Enable
from .._placement.jobs.forecast import Forecaster, Maintenance
from .._placement.jobs.host_job import HostJob
from .._placement.jobs.restore import Restore
from .._placement.journal import Journal
from .._placement.model import RESOURCE_CLASSES, Terms
from .._placement.observe import Observer
from .._placement.planners.balance import Aim
from .._placement.planners.vacate import WhenBlocked
from .._placement.reopening import disable_left_open
from .moves import WISH_OPTIONS, guard_of, listed, max_moves_of, pace_of, wishes_of
from .runner import Call

_LONGEST_REASON = 255
_RESOURCES = {"memory": "MEMORY_MB", "vcpu": "VCPU"}
_THRESHOLDS = {"spread": 10.0, "pack": 80.0}

DRAIN_OPTIONS: dict[str, Any] = {
    "hosts": {"type": "list", "elements": "str", "required": True, "aliases": ["host"]},
    "reason": {"type": "str"},
    "allow_downtime": {"type": "bool", "default": False},
    "allow_data_loss": {"type": "bool", "default": False},
    "make_room": {"type": "bool", "default": True},
    "exclude": {"type": "list", "elements": "str"},
    "stop_blocked": {"type": "bool", "default": False},
    "on_blocked": {"type": "str", "choices": ["fail", "skip"], "default": "fail"},
    **WISH_OPTIONS,
}


def host_drain(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), pace_of(call)
    call.report.values.update(left=[], skipped_hosts=[], due=[])
    hosts, reason, max_moves, state = _hosts(params), _reason(params), max_moves_of(params), params["state"]
    wishes = wishes_of(params)
    observer = Observer(call.cloud)
    observer.require_admin("host_drain")
    terms = _terms(params)
    disable_left_open(observer, journal, call.timeout, check_mode=call.check_mode)  # a job reads its hosts at once
    job: HostJob
    if state == "enabled":
        job = Enable(observer, terms, hosts, journal)
        keep = params["keep_disabled"]
        job.enable(reason, keep_disabled=keep, check_mode=call.check_mode, wait=call.wait, timeout=call.timeout)
    else:
        terms = wishes.added_to(terms, observer, call.report.warn, all_projects=True)
        pace = replace(pace, wait=True)  # the next task may reboot the host, so safety needs even the last wait
        if state == "restored":
            job = Restore(observer, terms, hosts, max_moves, journal)
        else:
            blocked = replace(_when_blocked(params), max_moves=max_moves)
            options = DrainOptions(reason, params["keep_disabled"], blocked, params["remember"], state == "prepared")
            job = Drain(observer, terms, hosts, options, journal)
    run = MoveRun(job, pace, journal, guard_of(call))
    run.converge()
    job.finish(run.outages, call.timeout, check_mode=call.check_mode)


def host_maintenance_info(call: Call) -> None:
    params = call.params
    if params["batch_size"] < 1:
        raise InvalidInput("`batch_size` must be at least 1.")
    finished, when_blocked, wishes = listed(params, "finished_hosts"), _when_blocked(params), wishes_of(params)
    task = Maintenance(_hosts(params), finished, params["batch_size"], _reason(params), when_blocked, params["restore"])
    observer = Observer(call.cloud)
    forecaster = Forecaster(observer, call.report, guard_of(call))
    forecaster.run(task, wishes.added_to(_terms(params), observer, call.report.warn, all_projects=True))


def host_balance(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), pace_of(call)
    threshold = _THRESHOLDS[params["mode"]] if params["threshold"] is None else params["threshold"]
    if not 0 <= threshold <= 100:
        raise InvalidInput("`threshold` is in percent, and must be from 0 to 100.")
    aim = Aim(RESOURCE_CLASSES.index(_RESOURCES[params["resource"]]), params["mode"] == "pack", threshold)
    hosts, max_moves = None if params["hosts"] is None else _hosts(params), max_moves_of(params)
    call.report.values.update(mode=params["mode"], resource=params["resource"], threshold=threshold)
    observer = Observer(call.cloud)
    observer.require_admin("host_balance")
    terms = wishes_of(params).added_to(Terms(), observer, call.report.warn, all_projects=True)
    MoveRun(Balance(observer, terms, hosts, aim, max_moves), pace, journal, guard_of(call)).converge()


def _hosts(params: Mapping[str, Any]) -> list[str]:
    if not (hosts := listed(params, "hosts")):
        raise InvalidInput("`hosts` names no host.")
    return hosts


def _reason(params: Mapping[str, Any]) -> str:
    reason: str = (params["reason"] or "").strip()
    if len(reason) > _LONGEST_REASON:
        raise InvalidInput(f"`reason` has {len(reason)} characters, and Nova takes at most {_LONGEST_REASON}.")
    return reason


def _terms(params: Mapping[str, Any]) -> Terms:
    return Terms(None, params["allow_downtime"], params["allow_data_loss"], params["make_room"])


def _when_blocked(params: Mapping[str, Any]) -> WhenBlocked:
    return WhenBlocked(params["stop_blocked"], params["on_blocked"] == "skip")
