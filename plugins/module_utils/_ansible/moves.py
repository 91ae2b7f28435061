# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The five modules for moves: their options, checked and turned into jobs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._core.errors import InvalidInput
from .._placement.act.watch import OnTimeout
from .._placement.converge import MoveRun, Pace
from .._placement.jobs.compliance import Audit, Repair
from .._placement.jobs.drain import Drain, Enable
from .._placement.jobs.migrate import Migrate
from .._placement.jobs.resize import Resize
from .._placement.journal import Journal
from .._placement.model import Method, Terms
from .._placement.observe import Observer
from .runner import Call

_MOST_PARALLEL = 64
_LONGEST_REASON = 255

PACE_OPTIONS: dict[str, Any] = {
    "allow_partial": {"type": "bool", "default": False},
    "max_parallel": {"type": "int", "default": 4},
    "on_timeout": {"type": "str", "choices": [str(choice) for choice in OnTimeout], "default": "leave"},
}


def server_migrate(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), _pace(call)
    servers, host, away_from = _names(params, "servers"), (params["host"] or "").strip(), _names(params, "away_from")
    if bool(host) == bool(away_from):
        raise InvalidInput("Give either `host` or `away_from`, so that a second run can tell that the move is done.")
    if params["force"] and (len(servers) != 1 or not host):
        raise InvalidInput("`force` takes exactly one server and a named `host`.")
    if params["force"] and params["method"] in (Method.COLD, Method.SHELVE):
        raise InvalidInput(f"Nova cannot force method {params['method']}. Use live or evacuate, or drop `force`.")
    terms = Terms(
        method=None if params["method"] == "auto" else Method(params["method"]),
        allow_downtime=params["allow_downtime"],
        allow_data_loss=params["allow_data_loss"],
        make_room=not host if params["make_room"] is None else params["make_room"],
        force=params["force"],
    )
    MoveRun(Migrate(Observer(call.cloud), terms, servers, host, away_from), pace, journal).converge()


def server_resize(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), _pace(call)
    servers = _names(params, "servers")
    MoveRun(
        Resize(Observer(call.cloud), servers, params["flavor"], confirm=params["confirm"]), pace, journal
    ).converge()


def host_drain(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), _pace(call)
    hosts, reason = _names(params, "hosts"), (params["reason"] or "").strip()
    if not hosts:
        raise InvalidInput("`hosts` names no host.")
    if len(reason) > _LONGEST_REASON:
        raise InvalidInput(f"`reason` has {len(reason)} characters, and Nova takes at most {_LONGEST_REASON}.")
    terms = Terms(None, params["allow_downtime"], params["allow_data_loss"], params["make_room"])
    if params["state"] == "drained":
        # The next task may reboot the host, so safety needs even the last wait.
        MoveRun(
            Drain(Observer(call.cloud), terms, hosts, reason, journal), replace(pace, wait=True), journal
        ).converge()
        return
    job = Enable(Observer(call.cloud), terms, hosts, journal)
    job.enable(check_mode=call.check_mode, wait=call.wait, timeout=call.timeout)
    MoveRun(job, pace, journal).converge()


def server_group_compliance(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), _pace(call)
    if params["max_moves"] is not None and params["max_moves"] < 0:
        raise InvalidInput("`max_moves` cannot be negative.")
    terms = Terms(allow_downtime=params["allow_downtime"], make_room=params["make_room"])
    job = Repair(_audit(call), terms, include_soft=params["include_soft"], max_moves=params["max_moves"])
    MoveRun(job, pace, journal).converge()


def server_group_compliance_info(call: Call) -> None:
    _audit(call).run(call.report)


def _audit(call: Call) -> Audit:
    # An empty list, as from a filter that matched nothing, must not mean every group.
    wanted = None if call.params["server_groups"] is None else _names(call.params, "server_groups")
    return Audit(Observer(call.cloud), wanted, all_projects=call.params["all_projects"])


def _names(params: Mapping[str, Any], option: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in params[option] or () if name and name.strip()))


def _pace(call: Call) -> Pace:
    if not 1 <= call.params["max_parallel"] <= _MOST_PARALLEL:
        raise InvalidInput(f"`max_parallel` must be from 1 to {_MOST_PARALLEL}.")
    params, on_timeout = call.params, OnTimeout(call.params["on_timeout"])
    if on_timeout is OnTimeout.COLD and (params.get("method") == Method.LIVE or params.get("force")):
        raise InvalidInput("`on_timeout: cold` cannot go with `method: live` or `force`, which rule out a cold move.")
    return Pace(call.check_mode, call.wait, call.timeout, params["max_parallel"], params["allow_partial"], on_timeout)
