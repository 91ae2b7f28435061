# SPDX-License-Identifier: GPL-3.0-or-later
"""The faults that can be injected, and their files: a global one, and one for each project."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from .errors import SandboxError
from .layout import Layout
from .settings import CATALOG

ALWAYS = -1


@dataclass(frozen=True)
class HttpRule:
    """What to do to which requests. docs/contributing/sandbox.md describes each key."""

    match: str = ""
    service: str | None = None
    body_match: str | None = None
    skip: int = 0
    times: int = 1
    after: bool = False
    hang: float = 0
    drop: bool = False
    status: int | None = None
    retry_after: int | str | None = None
    body: str | dict[str, Any] | None = None

    def matches(self, service: str, call: str, body: bytes) -> bool:
        names = (None, service, CATALOG[service][0])
        if self.service not in names or not re.search(self.match, call):
            return False
        return self.body_match is None or bool(re.search(self.body_match, body.decode(errors="replace")))

    def fires_at(self, count: int) -> bool:
        """Whether it acts on its `count`th match, counted from 1."""
        return count > self.skip and (self.times == ALWAYS or count <= self.skip + self.times)


@dataclass(frozen=True)
class Faults:
    """docs/contributing/sandbox.md describes each key."""

    boot_seconds: float = 0
    migrate_seconds: float = 0
    snapshot_seconds: float = 0
    fail_boot: str | None = None
    fail_spawn: str | None = None
    fail_boot_image: str | None = None
    fail_migrate: str | None = None
    fail_migrate_to: str | None = None
    roll_back_to: str | None = None
    never_converge: str | None = None
    error_seconds: float = 1
    forced_seconds: float = 0
    post_copy: bool = False
    lose_migration: str | None = None
    keep_old_host: str | None = None
    unfenced: str | None = None
    concurrent_migrations: int = 1
    fail_snapshot: str | None = None
    ignore_shutdown: str | None = None
    late_policy_check: bool = True
    resize_to_same_host: bool = False
    sick: str | None = None
    sick_image: str | None = None
    sick_flavor: str | None = None
    dead: str | None = None
    unreachable: str | None = None
    ready_seconds: float = 0
    cloud_init_seconds: float = 0
    cloud_init_error: str | None = None
    cloud_init_degraded: str | None = None
    cloud_init_off: str | None = None
    cloud_init_needs_root: str | None = None
    apply_seconds: float = 0.2
    heartbeat_seconds: float = 0.5
    request_seconds: float = 0
    fail_member: str | None = None
    fail_balancer: str | None = None
    agent: str = "(?i)flotilla"
    latency: float = 0
    compute_microversion: str | None = None
    page_size: int | None = None
    http: tuple[HttpRule, ...] = ()


def hits(pattern: str | None, *texts: str) -> bool:
    return pattern is not None and any(re.search(pattern, text) for text in texts)


def parse(rules: Any) -> Faults:
    """Refuse mistakes: a fault that silently does nothing makes a test pass for the wrong reason."""
    _check(Faults, rules)
    http = rules.get("http", [])
    for rule in http:
        _check(HttpRule, rule)
        if not any(rule.get(effect) for effect in ("status", "drop", "hang")):
            raise SandboxError(f"The http rule {rule} does nothing: give it a status, drop or hang.")
    return Faults(**{**rules, "http": tuple(HttpRule(**rule) for rule in http)})


def read(layout: Layout, project: str | None = None) -> dict[str, Any]:
    """The checked contents of one file."""
    path = layout.faults(project)
    try:
        rules = json.loads(path.read_text().strip() or "{}")
        parse(rules)
    except FileNotFoundError:
        return {}
    except (ValueError, SandboxError) as error:
        raise SandboxError(f"{path} is ignored: {error}") from error
    return dict(rules)


def write(layout: Layout, rules: Mapping[str, Any], project: str | None = None) -> None:
    """Replace one file, which also restarts the counting of its http rules."""
    parse(rules)
    path = layout.faults(project)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(dict(rules), indent=2) + "\n")
    partial.replace(path)
    layout.fault_counts(project).unlink(missing_ok=True)


def _is_pattern(value: Any) -> bool:
    try:
        re.compile(value)
    except (re.error, TypeError):
        return False
    return True


_PATTERN = ("a regular expression", _is_pattern)
_SECONDS = ("a number of seconds", lambda value: type(value) in (int, float) and value >= 0)
_FLAG = ("true or false", lambda value: isinstance(value, bool))
_SERVICES = [*CATALOG, *(kind for kind, _path in CATALOG.values())]
_KINDS = {
    **dict.fromkeys(("fail_boot", "fail_boot_image", "fail_migrate", "fail_snapshot"), _PATTERN),
    **dict.fromkeys(
        ("sick", "sick_image", "sick_flavor", "dead", "unreachable", "agent", "match", "body_match"), _PATTERN
    ),
    **dict.fromkeys(
        ("boot_seconds", "ready_seconds", "migrate_seconds", "snapshot_seconds", "latency", "hang"), _SECONDS
    ),
    **dict.fromkeys(("late_policy_check", "resize_to_same_host", "after", "drop"), _FLAG),
    **dict.fromkeys(("apply_seconds", "heartbeat_seconds", "request_seconds"), _SECONDS),
    **dict.fromkeys(("fail_member", "fail_balancer"), _PATTERN),
    **dict.fromkeys(("fail_migrate_to", "roll_back_to", "never_converge", "keep_old_host", "unfenced"), _PATTERN),
    **dict.fromkeys(("fail_spawn", "lose_migration", "ignore_shutdown"), _PATTERN),
    "error_seconds": _SECONDS,
    "forced_seconds": _SECONDS,
    "post_copy": _FLAG,
    **dict.fromkeys(("page_size", "concurrent_migrations"), ("1 or more", lambda it: type(it) is int and it >= 1)),
    **dict.fromkeys(("cloud_init_error", "cloud_init_degraded", "cloud_init_off", "cloud_init_needs_root"), _PATTERN),
    "cloud_init_seconds": _SECONDS,
    "compute_microversion": ('such as "2.64"', lambda it: isinstance(it, str) and bool(re.fullmatch(r"2\.\d+", it))),
    "http": ("a list of rules", lambda value: isinstance(value, list | tuple)),
    "service": (f"one of {', '.join(CATALOG)}", lambda value: value in _SERVICES),
    "skip": ("0 or more", lambda value: type(value) is int and value >= 0),
    "times": (f"a count, or {ALWAYS} for always", lambda value: type(value) is int and value >= ALWAYS),
    "status": ("an HTTP status", lambda value: type(value) is int and 200 <= value <= 599),
    "retry_after": ("whole seconds or a date", lambda value: type(value) in (int, str)),
    "body": ("text or an object", lambda value: isinstance(value, str | dict)),
}


def _check(kind: type[Faults | HttpRule], given: Any) -> None:
    if not isinstance(given, Mapping):
        raise SandboxError(f"Expected an object, not {given!r}.")
    known = [field.name for field in fields(kind)]
    for key, value in given.items():
        if key not in known:
            raise SandboxError(f"Unknown fault key {key!r}. The keys are: {', '.join(known)}.")
        wanted, is_valid = _KINDS[key]
        if not is_valid(value):
            raise SandboxError(f"The fault key {key!r} must be {wanted}, not {value!r}.")
