# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How far a maintenance has come, and what follows from that. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .settings import DRAINED, ENABLED, MAINTAINED, Settings, View

GATHERED = ("moves", "blocked", "left")
"""The lists that the result takes from the modules, with whatever their entries hold."""
_FOR_THE_ROLE = (
    *("forecasts", "drains", "restores"),
    *("to_ask", "batches", "taken", "to_maintain", "to_enable", "due", "moved", "report"),
)


@dataclass
class Progress:
    hosts: list[str]
    done: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    """A host counts as failed from the start of its batch until it is done, so the result is true at any moment."""
    skipped: list[str] = field(default_factory=list)
    gathered: dict[str, list[View]] = field(default_factory=lambda: {key: [] for key in GATHERED})
    compliant: bool | None = None

    @property
    def pending(self) -> list[str]:
        return without(self.hosts, [*self.done, *self.failed])

    @property
    def result(self) -> View:
        hosts = {key: getattr(self, key) for key in ("hosts", "done", "failed", "pending", "skipped")}
        return {**hosts, **self.gathered, "compliant": self.compliant}

    def gather(self, result: Mapping[str, Any]) -> None:
        for key, entries in self.gathered.items():
            entries += result.get(key, ())

    def finish(self, hosts: list[str]) -> None:
        self.done, self.failed = self.done + hosts, without(self.failed, hosts)


@dataclass
class Run:
    settings: Settings
    progress: Progress
    check_mode: bool = False

    zones: dict[str, str] = field(default_factory=dict)
    """Of every host in the cloud."""
    breached_before: list[str] = field(default_factory=list)
    """The ids of the server groups whose policy did not hold at the start."""
    newly_breached: list[str] = field(default_factory=list)
    """The names of the others whose policy does not hold at the end."""
    would_be_blocked: list[str] = field(default_factory=list)
    """The hosts that the forecast skips."""

    batch: list[str] = field(default_factory=list)
    taken: list[str] = field(default_factory=list)
    """Those of the batch that no drain has skipped."""
    disabled: list[str] = field(default_factory=list)
    """Those that a drain has left disabled. One that was blocked only midway is among them."""
    restoring: bool = False
    due: list[list[View]] = field(default_factory=list)
    """The moves to make one by one, each as its servers."""
    moved: list[View] = field(default_factory=list)
    """How the last of those ended, for each of its servers."""
    report: list[str] = field(default_factory=list)
    """What the last step has to show."""

    @property
    def to_ask(self) -> list[str]:
        """The hosts for which `skip_if` runs."""
        return self.progress.hosts if self.settings.files["skip_if"] and self.settings.state != ENABLED else []

    @property
    def forecasts(self) -> bool:
        """A single drain can tell its own plan. Each later one would plan on hosts that are not yet empty."""
        return self.check_mode and self.settings.state != DRAINED

    @property
    def has_hooks(self) -> bool:
        files = self.settings.files
        return bool(files["before_move"] or files["after_move"]) and not self.check_mode

    @property
    def drains(self) -> bool:
        return bool(self.taken) and self.settings.state != ENABLED and not self.forecasts

    @property
    def restores(self) -> bool:
        return self.settings.restore and self.settings.state != DRAINED and not self.check_mode

    @property
    def batches(self) -> list[list[str]]:
        pending = self.progress.pending
        size = self.settings.batch_size if self.settings.state == MAINTAINED else len(self.progress.hosts)
        return [pending[start : start + size] for start in range(0, len(pending), size)]

    @property
    def to_maintain(self) -> list[str]:
        return self.taken if self.settings.state == MAINTAINED and self.settings.files["tasks"] else []

    @property
    def to_enable(self) -> list[str]:
        """Before the first batch, the hosts that need no maintenance: an earlier run may have left them disabled."""
        if self.settings.state == DRAINED:
            return []
        return list(dict.fromkeys(self.taken + self.disabled)) if self.batch else self.progress.skipped

    @property
    def finished_nearby(self) -> list[str]:
        """A server that goes to a finished host need not move again. That is not worth leaving its zone for."""
        zones = {self.zones[name] for name in self.batch}
        return [name for name, zone in self.zones.items() if name in self.progress.done and zone in zones]

    @property
    def view(self) -> View:
        """All that the role's tasks read."""
        own = {key: getattr(self, key) for key in _FOR_THE_ROLE}
        return own | {"files": self.settings.files, "result": self.progress.result}


def without(hosts: Iterable[str], others: Iterable[str]) -> list[str]:
    unwanted = set(others)
    return [name for name in hosts if name not in unwanted]
