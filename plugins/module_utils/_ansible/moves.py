# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The modules that move named servers or mend groups: their options, checked and turned into jobs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core.errors import InvalidInput
from .._placement.act.watch import OnTimeout
from .._placement.converge import MoveRun, Pace
from .._placement.guard import Guard
from .._placement.jobs.compliance import Audit, Repair
from .._placement.jobs.migrate import Migrate, Place
from .._placement.jobs.resize import Resize
from .._placement.jobs.wishes import Wishes
from .._placement.journal import Journal
from .._placement.model import Method, Terms
from .._placement.observe import Observer
from .._scaling.engine.outside import Outside
from .._scaling.operations.moves.guard import GroupGuard
from .runner import Call

_MOST_PARALLEL = 64

PACE_OPTIONS: dict[str, Any] = {
    "allow_partial": {"type": "bool", "default": False},
    "max_parallel": {"type": "int", "default": 4},
    "on_timeout": {"type": "str", "choices": [str(choice) for choice in OnTimeout], "default": "leave"},
}
WISH_OPTIONS: dict[str, Any] = {
    "to_hosts": {"type": "list", "elements": "str"},
    "prefer_hosts": {"type": "list", "elements": "str"},
    "same_zone": {"type": "bool", "default": False},
    "allow_downtime_for": {"type": "list", "elements": "str"},
}


def server_migrate(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), pace_of(call)
    servers, host, away_from = listed(params, "servers"), (params["host"] or "").strip(), listed(params, "away_from")
    wishes, placements = wishes_of(params), _placements(params)
    if placements is not None and (params["servers"] is not None or host or away_from):
        raise InvalidInput("`placements` names the servers and their hosts, so drop `servers`, `host` and `away_from`.")
    if placements is None and params["servers"] is None:
        raise InvalidInput("Give either `servers` or `placements`.")
    if placements is None and bool(host) == bool(away_from or wishes.to_hosts):
        raise InvalidInput(
            "Give either `host` or `away_from`, so that a second run can tell that the move is done. "
            "`to_hosts` can stand with `away_from` or in its place."
        )
    if params["force"] and (len(servers) != 1 or not host):
        raise InvalidInput("`force` takes exactly one server and a named `host`.")
    if params["force"] and params["method"] in (Method.COLD, Method.SHELVE):
        raise InvalidInput(f"Nova cannot force method {params['method']}. Use live or evacuate, or drop `force`.")
    terms = Terms(
        method=None if params["method"] == "auto" else Method(params["method"]),
        allow_downtime=params["allow_downtime"],
        allow_data_loss=params["allow_data_loss"],
        make_room=not (host or placements) if params["make_room"] is None else params["make_room"],
        force=params["force"],
    )
    observer = Observer(call.cloud)
    terms = wishes.added_to(terms, observer, call.report.warn, all_projects=False)
    job = (
        Migrate(observer, terms, servers, host, away_from) if placements is None else Place(observer, terms, placements)
    )
    MoveRun(job, pace, journal, guard_of(call)).converge()


def server_resize(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), pace_of(call)
    servers = listed(params, "servers")
    job = Resize(Observer(call.cloud), servers, params["flavor"], confirm=params["confirm"])
    MoveRun(job, pace, journal, guard_of(call)).converge()


def server_group_compliance(call: Call) -> None:
    params, journal, pace = call.params, Journal(call.report), pace_of(call)
    max_moves = max_moves_of(params)
    terms = Terms(allow_downtime=params["allow_downtime"], make_room=params["make_room"])
    job = Repair(_audit(call), terms, include_soft=params["include_soft"], max_moves=max_moves)
    MoveRun(job, pace, journal, guard_of(call)).converge()


def server_group_compliance_info(call: Call) -> None:
    _audit(call).run(call.report)


def _audit(call: Call) -> Audit:
    # An empty list, as from a filter that matched nothing, must not mean every group.
    wanted = None if call.params["server_groups"] is None else listed(call.params, "server_groups")
    return Audit(Observer(call.cloud), wanted, all_projects=call.params["all_projects"])


def guard_of(call: Call) -> Guard:
    return GroupGuard(Outside(call.cloud), call.timeout)


def listed(params: Mapping[str, Any], option: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in params[option] or () if name and name.strip()))


def wishes_of(params: Mapping[str, Any]) -> Wishes:
    given = {
        key: listed(params, key)
        for key in ("to_hosts", "prefer_hosts", "allow_downtime_for", "exclude")
        if key in params
    }
    # An empty list, as from a filter that matched nothing, must not mean every host.
    if params.get("to_hosts") is not None and not given["to_hosts"]:
        raise InvalidInput("`to_hosts` names no host.")
    return Wishes(same_zone=params["same_zone"], **given)


def max_moves_of(params: Mapping[str, Any]) -> int | None:
    if params["max_moves"] is not None and params["max_moves"] < 0:
        raise InvalidInput("`max_moves` cannot be negative.")
    return None if params["max_moves"] is None else int(params["max_moves"])


def _placements(params: Mapping[str, Any]) -> dict[str, str] | None:
    if params["placements"] is None:
        return None
    for server, host in params["placements"].items():
        if isinstance(host, bool) or not isinstance(host, str | int) or not str(host).strip():
            raise InvalidInput(f"`placements` must give each server one host, and has {host!r} for {server}.")
    return {str(server).strip(): str(host).strip() for server, host in params["placements"].items()}


def pace_of(call: Call) -> Pace:
    if not 1 <= call.params["max_parallel"] <= _MOST_PARALLEL:
        raise InvalidInput(f"`max_parallel` must be from 1 to {_MOST_PARALLEL}.")
    params, on_timeout = call.params, OnTimeout(call.params["on_timeout"])
    if on_timeout is OnTimeout.COLD and (params.get("method") == Method.LIVE or params.get("force")):
        raise InvalidInput("`on_timeout: cold` cannot go with `method: live` or `force`, which rule out a cold move.")
    return Pace(call.check_mode, call.wait, call.timeout, params["max_parallel"], params["allow_partial"], on_timeout)
