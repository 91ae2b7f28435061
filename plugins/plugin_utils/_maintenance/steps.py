# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of a maintenance: what each asks of a module, and what it notes of the answer. Pure but for `call`."""

from __future__ import annotations

from typing import Protocol

from ...module_utils._core.errors import Code, InvalidInput, Refused
from .._compliance_report import table
from .run import Run, without
from .settings import DEFAULT_REASON, ENABLED, View

_CONSENT = ("allow_downtime", "allow_downtime_for", "allow_data_loss", "exclude")
_PLANNING = (*_CONSENT, "same_zone", "stop_blocked", "on_blocked", "make_room", "to_hosts", "prefer_hosts")
_PACE = ("on_timeout", "max_parallel", "timeout")
_NO_CHANGE = {"changed": False}


class Call(Protocol):
    def __call__(self, module: str, options: View, *, only_plan: bool = False) -> View:
        """A failure is returned. An option that is None is left out, whatever the module defaults say."""


class Steps:
    """Each public method is a task of the role, and returns that task's result."""

    def __init__(self, run: Run, call: Call) -> None:
        self._run, self._settings, self._progress, self._call = run, run.settings, run.progress, call

    def audit_before(self) -> View:
        run, audit = self._run, self._audit()
        if not audit.get("failed"):
            run.zones = {host["name"]: host["availability_zone"] for host in audit["hosts"]}
            run.breached_before = [it["id"] for it in audit["server_groups"] if not it["compliant"]]
            if unknown := without(self._progress.hosts, run.zones):
                raise InvalidInput(f"There is no compute host {', '.join(unknown)}. Nothing was changed.")
        return audit

    def skip(self, hosts: list[str]) -> View:
        self._progress.skipped += hosts
        self._progress.finish(hosts)
        return _NO_CHANGE

    def forecast(self) -> View:
        run, settings, progress = self._run, self._settings, self._progress
        options = {
            "hosts": progress.hosts,
            "finished_hosts": progress.hosts if settings.state == ENABLED else progress.done,
            "batch_size": settings.batch_size,
            "reason": self._reason_to_compare,
            "restore": settings.restore,
        }
        result = self._call("host_maintenance_info", options | settings.chosen(*_PLANNING))
        run.report = result["summary"] if "batches" in result else []
        batches, back = result.get("batches", []), result.get("restore") or {}
        for part in (*batches, back):
            progress.gather(part)
        run.would_be_blocked = [name for it in batches for name in it["skipped_hosts"]]
        if result.get("failed"):  # no batch follows, so this is where the run would stop
            lost = {*run.would_be_blocked, *(name for it in batches if it["refused"] for name in it["hosts"])}
            progress.failed = [name for it in batches for name in it["hosts"]]
            progress.finish(without(progress.failed, lost))
        return result | {"changed": bool(batches or back.get("moves"))}

    def start(self, batch: list[str]) -> View:
        """With hooks, this also disables the hosts and plans their moves."""
        run = self._run
        run.batch, run.taken, run.disabled, run.due = batch, without(batch, run.would_be_blocked), [], []
        self._progress.failed += batch
        if not (run.has_hooks and run.drains):
            return _NO_CHANGE
        result = self._drain({"state": "prepared", "max_moves": None})
        run.due = result.get("due", [])
        return result

    def move(self, servers: list[View]) -> View:
        run = self._run
        result = self._call("server_migrate", self._move_options(servers))
        self._progress.gather(result)
        ended = {entry["server"]: entry for entry in result.get("moves", ())}
        run.moved = [ended.get(it["server"], it | {"status": "failed"}) for it in servers]
        return result | {"failed": False} if self._is_left_to_the_drain(result) else result

    def drain(self) -> View:
        return self._drain({"state": "drained", "max_moves": self._max_moves})

    def enable(self) -> View:
        options = {
            "hosts": self._run.to_enable,
            "state": "enabled",
            "reason": self._reason_to_compare,
            "keep_disabled": True,
            "wait": True,  # the next batch must not start beside a dead host
        }
        result = self._call("host_drain", options | self._settings.chosen("timeout"))
        spared = ", ".join(_disabled(result))
        self._run.report = [f"Disabled before for another reason, and left so: {spared}"] if spared else []
        return result

    def finish(self) -> View:
        self._progress.finish(self._run.taken)
        return _NO_CHANGE

    def plan_way_back(self) -> View:
        """For the hooks. It never fails: `restore` reports whatever is in the way."""
        run = self._run
        plan = self._call("host_drain", self._restore_options, only_plan=True) if run.has_hooks else {}
        run.restoring, run.due = True, plan.get("due", [])
        return _NO_CHANGE

    def restore(self) -> View:
        options = self._restore_options | self._settings.chosen(*_PACE) | {"max_moves": self._max_moves}
        result = self._call("host_drain", options)
        self._progress.gather(result)
        return result

    def audit_after(self) -> View:
        run, audit = self._run, self._audit()
        if not audit.get("failed"):
            breached = (it for it in audit["server_groups"] if not it["compliant"])
            run.newly_breached = [it["name"] for it in breached if it["id"] not in run.breached_before]
            self._progress.compliant, run.report = audit["compliant"], table(audit)
        return audit

    def verify(self) -> View:
        if self._run.newly_breached:
            raise Refused(
                f"The hard policy of {', '.join(self._run.newly_breached)} held before the maintenance and does not "
                "now. Mend it with the role policy_compliance.",
                code=Code.MOVE_FAILED,
            )
        return _NO_CHANGE

    def _audit(self) -> View:
        return self._call("server_group_compliance_info", {"all_projects": True})

    def _drain(self, goal: View) -> View:
        run, settings = self._run, self._settings
        options = settings.chosen(*_PLANNING, *_PACE, "allow_partial") | {
            "hosts": run.taken,
            "reason": settings.reason,
            "keep_disabled": True,
            "remember": settings.restore,
            "prefer_hosts": settings.options["prefer_hosts"] + run.finished_nearby,
        }
        result = self._call("host_drain", options | goal)
        run.taken = without(run.taken, result.get("skipped_hosts", ()))
        run.disabled += _disabled(result)
        run.report = result.get("summary", []) if run.check_mode else []
        self._progress.gather(result)
        return result

    def _move_options(self, servers: list[View]) -> View:
        settings, first = self._settings, servers[0]
        options = settings.chosen("allow_data_loss", "on_timeout", "timeout") | {
            "servers": [it["server"] for it in servers],
            "prefer_hosts": [first["destination"]],
            "method": "auto",
            "make_room": False,
            "allow_downtime": False,
            "allow_downtime_for": [it["server"] for it in servers if it["may_stop"]],
            "wait": True,
        }
        if settings.on_timeout == "cold" and first["gives_way"]:
            options["on_timeout"] = "abort"
        if self._run.restoring:
            return options | {"host": first["destination"], "away_from": None, "to_hosts": None, "same_zone": False}
        # In a drain another host will do, if Nova refuses the planned one.
        away = {"host": None, "away_from": [*self._run.taken, first["source"]]}
        return options | away | settings.chosen("to_hosts", "same_zone")

    def _is_left_to_the_drain(self, move: View) -> bool:
        """The drain that follows stops or skips what could not move. It knows nothing of what a move has broken."""
        codes = (Code.BLOCKED, Code.MOVE_FAILED, *([Code.TIMEOUT] if self._settings.on_timeout == "abort" else []))
        is_harmless = bool(move.get("intact")) and move.get("code") in codes
        return is_harmless and self._settings.goes_on_when_blocked and not self._run.restoring

    @property
    def _restore_options(self) -> View:
        options = {"hosts": self._progress.hosts, "state": "restored", "allow_partial": True}
        return options | self._settings.chosen(*_CONSENT)

    @property
    def _max_moves(self) -> int | None:
        """No move is made without its hooks."""
        return 0 if self._run.has_hooks else None

    @property
    def _reason_to_compare(self) -> str | None:
        """With no reason of its own, `enabled` spares only a host that `drained` found disabled for something else."""
        settings = self._settings
        return None if (settings.state, settings.reason) == (ENABLED, DEFAULT_REASON) else settings.reason


def _disabled(result: View) -> list[str]:
    return [host["name"] for host in result.get("hosts", ()) if host["status"] == "disabled"]
