# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options for rollouts and health as stored settings. None means that the setting is off."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ..._core.errors import InvalidInput
from ..._core.times import check_seconds
from ..model.settings import Heal, HealthCheck, RollingUpdate, Tls
from . import steps
from .action import names

Options = Mapping[str, Any]

_PROBES = ("http", "https", "tcp")
_USED_BY = {
    "path": ("http", "https"),
    "server_name": ("https",),
    "validate_certs": ("https",),
    "port": _PROBES,
    "use_fixed_ip": _PROBES,
    "timeout": _PROBES,
    "unhealthy_threshold": _PROBES,
}
"""The options of a health check that only some types have a use for."""


def rolling_update(options: Options) -> RollingUpdate | None:
    terms = rollout_terms(options)
    if terms.get("max_unavailable", "").isdecimal():  # with a count, not even a group of 1 needs a surge
        terms.setdefault("max_surge", "0")
    return checked(steps.laid_over(RollingUpdate(**terms), options)) if options["enabled"] else None


def checked(rolling: RollingUpdate) -> RollingUpdate:
    """For terms that are complete: those for one run are first laid over the stored ones."""
    if rolling.max_unavailable == "0" and not rolling.surges:
        raise InvalidInput("With `max_unavailable` 0 and no `max_surge`, no member could ever be replaced.")
    return rolling


def rollout_terms(options: Options) -> dict[str, Any]:
    """The fields of RollingUpdate that the options give or imply."""
    amounts = {name: parse_amount(name, options[name]) for name in ("max_unavailable", "max_surge", "canary")}
    terms = {name: value for name, value in {**amounts, "pause": options["pause"]}.items() if value is not None}
    terms |= {name: options[name] for name in ("rollback", "method", "drifted") if options.get(name) is not None}
    terms |= {} if options.get("last") is None else {"last": names(options["last"])}
    if terms.get("max_surge", "0") != "0":
        terms.setdefault("max_unavailable", "0")
    if "pause" in terms:
        check_seconds("pause", terms["pause"])
    return terms


def health_check(options: Options) -> HealthCheck | None:
    if not options["enabled"]:
        return None
    path = (options["path"] or "").strip()
    tls = Tls((options["server_name"] or "").strip().rstrip(".") or None, options["validate_certs"])
    kind = options["type"] or _implied_type(path, options["port"], tls)
    given = {**options, "path": path or "/", "server_name": tls.server_name}
    defaults = {**asdict(HealthCheck()), **asdict(Tls())}
    for name, types in _USED_BY.items():
        if kind not in types and given[name] != defaults[name]:
            has = f"is of type {kind}" if kind else "has no `type`"
            raise InvalidInput(
                f"`health_check` {has}, so its `{name}` would go unused. "
                f"Its `type` must be {' or '.join(types)} for that. Otherwise drop `{name}`."
            )
    port = {"http": 80, "https": 443}.get(kind or "") if options["port"] is None else options["port"]
    if kind in _PROBES and not (port and 1 <= port <= 65535):
        raise InvalidInput(f"A `health_check` of type {kind} needs a `port` from 1 to 65535.")
    if not re.fullmatch(r"/[!-~]*", given["path"]):
        raise InvalidInput("The `path` of a `health_check` must begin with a slash, and be URL-encoded.")
    if tls.server_name and not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*", tls.server_name, re.ASCII):
        raise InvalidInput(f"The `server_name` of a `health_check` must be a host name, not '{tls.server_name}'.")
    for name, least in (("grace_period", 0), ("interval", 1), ("timeout", 1)):
        check_seconds(f"health_check.{name}", options[name], least=least)
    if not 2 <= options["unhealthy_threshold"] <= 1000:
        raise InvalidInput("`unhealthy_threshold` must be at least 2, and at most 1000.")
    stored = {name: it for name, it in given.items() if name not in ("enabled", "server_name", "validate_certs")}
    return HealthCheck(**{**stored, "type": kind, "port": port}, tls=tls if kind == "https" else None)


def _implied_type(path: str, port: int | None, tls: Tls) -> str | None:
    """A port alone implies none: tcp would pass a server that answers with errors, and http fail a database."""
    if tls != Tls() or (path and port == 443):
        return "https"
    return "http" if path else None


def heal(options: Options) -> Heal:
    """Healing that is turned off stays stored, so that a scheduled healing job stands down too."""
    limit = parse_amount("max_unhealthy", options["max_unhealthy"]) or Heal.max_unhealthy
    return Heal(options["enabled"], limit, options["with_volumes"])


def parse_amount(name: str, value: Any) -> str | None:
    """A count or a percentage, in one spelling."""
    if value is None or value == "":
        return None
    match = re.fullmatch(r"([0-9]+) ?(%?)", str(value).strip())
    if not match or (match[2] and int(match[1]) > 100):
        raise InvalidInput(f"`{name}` must be a count such as 2, or a percentage up to 100%, not '{value}'.")
    return f"{int(match[1])}{match[2]}" if int(match[1]) else "0"
