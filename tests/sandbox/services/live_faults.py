# SPDX-License-Identifier: GPL-3.0-or-later
"""The faults in force at this moment, and the counts of the http rules, which all services share."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .. import faults
from ..errors import SandboxError
from ..faults import Faults, HttpRule
from ..layout import Layout
from ..locks import locked

EXPIRED = HttpRule(status=401)


@dataclass(frozen=True)
class Firing:
    """A rule that acts on a request, and the version of the file that it is from."""

    rule: HttpRule
    scope: str | None
    version: str


def version(layout: Layout, project: str | None) -> str:
    """Changes whenever the file is written; empty if there is none."""
    try:
        status = layout.faults(project).stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"


def current(layout: Layout, project: str | None) -> Faults:
    """The project's keys override the global ones."""
    return _merged(layout, project, version(layout, None), version(layout, project))


def fire(layout: Layout, project: str | None, *, service: str, call: str, body: bytes, token: str) -> Firing | None:
    """Count the request, and return the first rule that acts on it. The project's rules come first."""
    fingerprint = hashlib.sha256(token.encode()).hexdigest()
    for scope in dict.fromkeys((project, None)):
        file_version = version(layout, scope)
        rules = faults.parse(_read(layout, scope, file_version)).http
        if not rules:
            continue
        with _counts(layout, scope, file_version) as counts:
            if fingerprint in counts["expired"]:
                return Firing(EXPIRED, scope, file_version)
            for index, rule in enumerate(rules):
                if rule.matches(service, call, body):
                    count = counts["matches"][str(index)] = counts["matches"].get(str(index), 0) + 1
                    if rule.fires_at(count):
                        if rule.status == 401 and token:
                            counts["expired"].append(fingerprint)
                        return Firing(rule, scope, file_version)
    return None


@contextmanager
def _counts(layout: Layout, scope: str | None, file_version: str) -> Iterator[dict[str, Any]]:
    with locked(layout.fault_counts(scope)) as file:
        counts = json.loads(file.read() or "{}")
        if counts.get("version") != file_version:
            counts = {"version": file_version, "matches": {}, "expired": []}
        try:
            yield counts
        finally:
            file.truncate(0)
            file.write(json.dumps(counts))


@lru_cache(maxsize=256)
def _merged(layout: Layout, project: str | None, global_version: str, own_version: str) -> Faults:
    shared, own = _read(layout, None, global_version), _read(layout, project, own_version)
    return faults.parse({**shared, **own, "http": [*own.get("http", []), *shared.get("http", [])]})


@lru_cache(maxsize=256)
def _read(layout: Layout, scope: str | None, _version: str) -> dict[str, Any]:
    try:
        return faults.read(layout, scope)
    except SandboxError as error:  # a half-edited file must not take the cloud down
        logging.getLogger(__name__).warning("%s", error)
        return {}
