# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One run of a scaling role over its groups, its result, and where it is kept between tasks."""

from __future__ import annotations

import base64
import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ansible import constants

from ...module_utils._core.errors import UNCHANGED, Code
from ...module_utils._core.sealing import Ciphertext, Key
from .._unpacked import plain
from .group_run import LISTS, Run, View, empty_result, outcome


@dataclass
class RoleRun:
    role: str
    in_playbook: bool
    teardown: bool = False
    handle: str = field(default_factory=lambda: secrets.token_hex(24))
    """Names its file, and is the key to it. A killed run leaves the file behind, and that holds secrets."""

    waiting: list[str] = field(default_factory=list)
    current: Run | None = None
    """The group whose roles or hooks are due."""
    request: View = field(default_factory=dict)
    """Its `Request`, as it was first evaluated."""
    ended: list[Run] = field(default_factory=list)
    seen: list[Run] = field(default_factory=list)
    """Groups that were only looked at, so that the others' variables and roles find their members."""
    has_looked: bool = False
    asked: View = field(default_factory=dict)
    """By tier: what the last survey of all tiers was asked."""
    surveyed: View = field(default_factory=dict)
    """What it found."""
    error: View = field(default_factory=dict)
    """The `msg` and `code` of a failure that is no single group's."""
    remarks: list[str] = field(default_factory=list)
    requires_values: bool = False

    @property
    def is_over(self) -> bool:
        return self.current is None and (self.has_failed or not self.waiting)

    @property
    def has_failed(self) -> bool:
        return bool(self.error) or any("msg" in it for it in self.results.values())

    @property
    def results(self) -> dict[str, View]:
        return {run.name: outcome(run) for run in self.ended}

    @property
    def result(self) -> View:
        found = total(self.results.values())
        if not self.is_over:
            return found | {"msg": "The members' plays did not run to their end.", "code": Code.DEFECT.value}
        if self.error:
            found |= self.error | {"msg": " ".join(filter(None, [found.get("msg"), self.error["msg"]]))}
        if found["changed"] and "msg" in found:  # a tier's refusal knows nothing of the tiers before it
            found["msg"] = found["msg"].replace(UNCHANGED, "")
        if self.waiting and self.ended and "msg" in found:
            found["msg"] += f" Not begun: {', '.join(self.waiting)}."
        return found

    @property
    def groups(self) -> list[Run]:
        """The latest that is known of each."""
        return list({run.name: run for run in (*self.seen, *self.ended, *filter(None, [self.current]))}.values())

    def save(self) -> None:
        sealed = _key(self.handle).seal(json.dumps(asdict(self), default=plain).encode(), "run")
        _file(self.handle).write_bytes(base64.b64decode(sealed.ciphertexts[0].data))

    @classmethod
    def load(cls, handle: str) -> RoleRun:
        stored = json.loads(unsealed(handle, base64.b64encode(_file(handle).read_bytes()).decode()))
        runs = {key: [Run(**it) for it in stored[key]] for key in ("ended", "seen")}
        return cls(**stored | runs | {"current": stored["current"] and Run(**stored["current"])})


def total(results: Iterable[Mapping[str, object]]) -> View:
    """Of several groups. What cannot be added up, such as `scaling_group`, is the last one's."""
    found = empty_result()
    for result in map(dict, results):
        lists = {key: [*found.get(key, []), *result[key]] for key in (*LISTS, "plan", "retained") if key in result}  # type: ignore[misc]
        failure = (
            {"msg": f"{found['msg']} {result['msg']}", "code": found["code"]} if "msg" in found.keys() & result else {}
        )
        found = found | result | lists | failure | {"changed": found["changed"] or result["changed"]}
    return found


def unsealed(handle: str, data: str) -> bytes:
    return _key(handle).open(Ciphertext("run", data)) or b""


def _key(handle: str) -> Key:
    return Key("run", handle.encode())


def _file(handle: str) -> Path:
    """Each task is a process of its own. They share this folder, which Ansible removes at the end."""
    return Path(constants.DEFAULT_LOCAL_TMP, f"flotilla-{hashlib.sha256(handle.encode()).hexdigest()[:16]}")
