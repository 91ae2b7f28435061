# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One run of a scaling role: call the module, run the hooks that it waits for, and call it again. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..module_utils._core.errors import Code
from . import _failures

View = dict[str, Any]

ADDED, REMOVING = "added", "removing"
"""The kinds of hook, as the modules name them under `pending`."""

_MOST_RUNS = 2
"""Of one hook on one server: before a surge's handover, and after it."""
_OFF = (None, "BUILD", "SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED", "SOFT_DELETED", "DELETED")
"""No login can work. A server in ERROR may still be serving, so it is tried."""
_RULING = ("applied", "reason", "cooldown_remaining", "recommendation", "project", "region")


def _empty_result() -> View:
    return {
        "changed": False,
        "added": [],
        "removed": [],
        "replaced": [],
        "updated": [],
        "resized": [],
        "plan": [],
        "summary": [],
    }


@dataclass(frozen=True)
class Run:
    """Between tasks it is kept in a fact, so it holds only what JSON can."""

    id: str
    result_name: str
    inventory_group: str = ""
    files: dict[str, str] = field(default_factory=dict)
    roles: dict[str, list[str]] = field(default_factory=dict)
    shared_roles: list[str] = field(default_factory=list)
    """What roles of both kinds depend on. Ansible would run it only on the first server of a member in a play."""
    required: bool | None = None
    skip_hooks: bool = False
    connect_timeout: int = 300
    cloud_init_timeout: int = 1800
    remove_unreachable: str = "none"
    """Which members go without their removal roles if they cannot be reached: none, replaced or all."""

    calls: int = 0
    result: View = field(default_factory=_empty_result)
    due: list[View] = field(default_factory=list)
    """The hooks to run now. Each has its `kind`, `member` and `roles`, the `receipt` that says it has finished, and
    the one that says its roles have `begun` and not ended."""
    schedule: list[list[str]] = field(default_factory=list)
    finished: list[list[str]] = field(default_factory=list)
    """Kind, member's name and handle."""
    failed: list[View] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    """By receipt: why cloud-init kept a member from its roles."""
    broken: list[str] = field(default_factory=list)
    """The handles of the new servers on which the roles began and failed."""
    error: View = field(default_factory=dict)
    """The `msg` and `code` of the first refusal or failed call."""


def terms(run: Run, tried: Collection[str], receipts: Collection[str]) -> View:
    """The module's option `lifecycle`. It hears of a failed hook only if that makes it roll back."""
    done = [hook for hook in run.due if hook["receipt"] in receipts]
    failed = [hook for hook in run.due if hook not in done and hook["member"]["name"] in tried]
    armed = (run.result.get("scaling_group") or {}).get("rollback_armed")
    return {
        "hold_added": ADDED in run.files or ADDED in run.roles,
        "hold_removals": REMOVING in run.files or REMOVING in run.roles,
        "required": run.required,
        "one_batch": bool(run.error),
        "roles": sorted(run.roles),
        "configured": [hook["member"]["handle"] for hook in done if hook["kind"] == ADDED],
        "released": [hook["member"]["handle"] for hook in done if hook["kind"] == REMOVING],
        "failed": [hook["member"]["handle"] for hook in failed if hook["kind"] == ADDED and armed],
        "broken": run.broken + _broken(failed, receipts),
    }


def has_news(run: Run, tried: Collection[str], receipts: Collection[str]) -> bool:
    """Whether the module is to be called."""
    told = terms(run, tried, receipts)
    return not run.calls or told["broken"] != run.broken or any(told[it] for it in ("configured", "released", "failed"))


def _broken(failed: list[View], receipts: Collection[str]) -> list[str]:
    return [it["member"]["handle"] for it in failed if it["kind"] == ADDED and it["begun"] in receipts]


def after_hooks(run: Run, tried: Collection[str], receipts: Collection[str]) -> Run:
    """Of the members that were tried, each without a receipt has failed."""
    done = [hook for hook in run.due if hook["receipt"] in receipts]
    failed = [hook for hook in run.due if hook not in done and hook["member"]["name"] in tried]
    return replace(
        run,
        due=[hook for hook in run.due if hook not in done + failed],
        finished=run.finished + [_key(hook["kind"], hook["member"]) for hook in done],
        failed=run.failed + failed,
        broken=run.broken + _broken(failed, receipts),
    )


def after_call(run: Run, call: Mapping[str, Any]) -> Run:
    """The servers that came up get their hooks even if the call failed, but then no other is taken down."""
    failure = {"msg": call["msg"], "code": _failures.code_of(call)} if "msg" in call else {}
    run = replace(run, calls=run.calls + 1, result=_total(run.result, call), error=run.error or failure)
    pending, failed = call.get("pending", {}), {hook["member"]["name"] for hook in run.failed}
    if (call.get("scaling_group") or {}).get("rolled_back"):  # the way back leads through those very members
        spent = [_key(hook["kind"], hook["member"]) for hook in run.failed]
        waiting = ((kind, member) for kind in (REMOVING, ADDED) for member in pending.get(kind, []))
        failed = {member["name"] for kind, member in waiting if _key(kind, member) in spent}
    due = [
        _hook(run, kind, member)
        for kind in ((ADDED,) if run.error else (REMOVING, ADDED))
        for member in pending.get(kind, [])
        if member["name"] not in failed and run.finished.count(_key(kind, member)) < _MOST_RUNS
    ]
    return replace(run, due=due, schedule=pending.get("schedule", []) if due and not run.error else [])


def batches(run: Run) -> list[list[str]]:
    """For `serial`, which takes each host once: those that wait now, then each batch of the rollout."""
    seen: set[str] = set()
    found = []
    for names in [[hook["member"]["name"] for hook in run.due], *run.schedule] if run.roles else []:
        found.append(sorted(set(names) - seen, key=lambda name: (len(name), name)))
        seen.update(names)
    return [names for names in found if names]


def rounds(run: Run, names: Collection[str] | None) -> int:
    """How many rounds of hooks these members, or all, are sure to need."""
    if not any(names is None or hook["member"]["name"] in names for hook in run.due):
        return 0
    return 1 + sum(names is None or set(batch) <= set(names) for batch in run.schedule)


def members(run: Run) -> list[View]:
    """The group's members. In a surge, one whose hook is due is shown with the server that the hook is for."""
    listed = (run.result.get("scaling_group") or {}).get("members", [])
    by_name = {member["name"]: member for member in (*listed, *(hook["member"] for hook in run.due))}
    return list(by_name.values())


def outcome(run: Run) -> View:
    """The role's result. It has `msg` and `code` if the run failed."""
    problems = [_failure(run, hook) for hook in run.failed]
    if missed := ", ".join(hook["member"]["name"] for hook in run.due):
        problems.append(f"The roles did not finish on {missed}: unreachable, or left out by --limit.")
    if problems and not (run.result.get("scaling_group") or {}).get("rolled_back"):
        afresh = ", on a new server if that one has never served" * bool(run.broken)
        problems.append(f"The next run tries again{afresh}.")
        if run.result.get("applied"):
            problems.append(
                "The new size is stored. Finish with `heal`, since a relative adjustment would apply again."
            )
    if run.error.get("code") == Code.HOOKS_REQUIRED or any(it["kind"] == REMOVING for it in run.failed + run.due):
        problems.append("To go without roles and hooks, run with `-e scaled_service_skip_hooks=true`.")
    if not problems and not run.error:
        return run.result
    said = [run.error["msg"]] if run.error else []
    return {**run.result, "msg": " ".join(said + problems), "code": run.error.get("code", Code.HOOK_FAILED.value)}


def _key(kind: str, member: View) -> list[str]:
    return [kind, member["name"], member["handle"]]


def _hook(run: Run, kind: str, member: View) -> View:
    roles = run.roles.get(kind, []) if kind == ADDED or member["status"] not in _OFF else []
    again = roles and any(done != kind and name == member["name"] for done, name, handle in run.finished)
    spared = run.remove_unreachable == "all" or (run.remove_unreachable == "replaced" and member.get("replaced"))
    patience = min(run.cloud_init_timeout, 300) if member.get("has_served") else run.cloud_init_timeout
    return {
        "kind": kind,
        "member": member,
        "roles": run.shared_roles + roles if again else roles,
        "file": run.files.get(kind, ""),
        "connect_timeout": run.connect_timeout if kind == ADDED else min(run.connect_timeout, 60),
        "cloud_init_timeout": patience if kind == ADDED else 0,
        "may_be_unreachable": bool(kind == REMOVING and (spared or member["status"] == "ERROR")),
        "receipt": f"{run.id} {run.calls} {kind} {member['name']}",
        "begun": f"{run.id} {run.calls} {kind} {member['name']} begun",
    }


def _failure(run: Run, hook: View) -> str:
    name = hook["member"]["name"]
    if hook["receipt"] in run.reasons:
        return run.reasons[hook["receipt"]]
    if not hook["roles"]:
        return f"The hook {hook['file'].rpartition('/')[2]} failed for {name}."
    what = "removal roles" if hook["kind"] == REMOVING else "roles"
    return f"The {what} ({', '.join(run.roles[hook['kind']])}) did not finish on {name}."


def _total(result: View, call: Mapping[str, Any]) -> View:
    """What a later call says of an adjustment is about the empty one that it was given, so the first word stands."""
    total = {**{key: call[key] for key in _RULING if key in call}, **result}
    total["changed"] = result["changed"] or call.get("changed", False)
    total["scaling_group"] = call.get("scaling_group", result.get("scaling_group"))
    total["retained"] = call.get("retained", result.get("retained", []))
    total["plan"] = result["plan"] + call.get("plan", [])
    for key in ("added", "removed", "replaced", "updated", "resized", "summary"):
        total[key] = list(dict.fromkeys(result[key] + call.get(key, [])))
    return total
