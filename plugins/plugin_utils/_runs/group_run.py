# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A run on one group: call the module, run the hooks that it waits for, and call it again. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._core.errors import UNCHANGED, Code
from .. import _failures

View = dict[str, Any]

ADDED, ACTING, REMOVING = "added", "acting", "removing"
"""The kinds of hook, as the modules name them under `pending`."""

_MOST_RUNS = 2
"""Of one hook on one server, for one version: before a surge's handover, and after it."""
_OFF = (None, "BUILD", "SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED", "SOFT_DELETED", "DELETED")
"""No login can work. A server in ERROR may still be serving, so it is tried."""
LISTS = ("added", "removed", "replaced", "updated", "resized", "configured", "rebooted", "restored", "summary")
_RULING = ("applied", "reason", "cooldown_remaining", "recommendation", "project", "region")


def empty_result() -> View:
    return {"changed": False, "plan": [], **{key: [] for key in LISTS}}


@dataclass(frozen=True)
class Run:
    """Between tasks it is kept in a file, so it holds only what JSON can."""

    name: str
    key: str
    """The module seals the members' variables with it, so that no result shows them."""
    login: View = field(default_factory=dict)
    """The options `cloud` and `timeout`."""
    process: View = field(default_factory=dict)
    """The playbook's `host` and `pid`."""
    inventory_group: str = ""
    files: dict[str, str] = field(default_factory=dict)
    roles: dict[str, list[str]] = field(default_factory=dict)
    fingerprint: str | None = None
    releases: bool = False
    """These files, and the variables that are `described`, are to be the group's version."""
    described: list[str] = field(default_factory=list)
    fenced: Any = ()
    required: bool | None = None
    skip_hooks: bool = False
    connect_timeout: int = 300
    cloud_init_timeout: int = 1800
    remove_unreachable: str = "none"
    """Which members go without their removal roles if they cannot be reached: none, replaced or all."""

    calls: int = 0
    result: View = field(default_factory=empty_result)
    due: list[View] = field(default_factory=list)
    """The hooks to run now. Each has its `kind`, `member` and `roles`, the `receipt` that says it has finished, and
    the one that says its roles have `begun` and not ended."""
    batches: int = 0
    """How many more the rollout has."""
    finished: list[list[str]] = field(default_factory=list)
    """Kind, member's name, handle and version."""
    failed: list[View] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    """By receipt: why cloud-init kept a member from its roles."""
    broken: list[str] = field(default_factory=list)
    """The handles of the new servers on which the roles began and failed."""
    error: View = field(default_factory=dict)
    """The `msg` and `code` of the first refusal or failed call."""


def terms(run: Run, receipts: Collection[str]) -> View:
    """The module's option `lifecycle`. A hook counts as `failed` only if that makes it roll back."""
    done = [hook for hook in run.due if hook["receipt"] in receipts]
    failed = [hook for hook in run.due if hook not in done]
    armed = _group(run).get("rollback_armed")
    return {
        "hold_added": ADDED in run.files or ADDED in run.roles,
        "hold_removals": REMOVING in run.files or REMOVING in run.roles,
        "required": run.required,
        "one_batch": bool(run.error),
        "continues": run.calls > 0,
        "roles": sorted(run.roles.keys() - {ACTING}),
        "action_roles": run.roles.get(ACTING, []),
        "fingerprint": run.fingerprint,
        "release_roles": bool(run.releases and run.fingerprint and not run.error),
        "key": run.key,
        **run.process,
        "configured": [hook["member"]["handle"] for hook in done if hook["kind"] == ADDED],
        "released": [hook["member"]["handle"] for hook in done if hook["kind"] == REMOVING],
        "acted": [hook["member"]["handle"] for hook in done if hook["kind"] == ACTING],
        "not_acted": [hook["member"]["handle"] for hook in (*run.failed, *failed) if hook["kind"] == ACTING],
        "given_up": [hook["member"]["handle"] for hook in (*run.failed, *failed) if _is_given_up(run, hook)],
        "failed": [
            hook["member"]["handle"] for hook in failed if hook["kind"] == ADDED and armed and not _is_warm(hook)
        ],
        "broken": run.broken + _broken(failed, receipts),
    }


def options(run: Run, told: View) -> View:
    """Those that every scaling module has."""
    return {"lifecycle": told, "skip_hooks": run.skip_hooks, "fenced": run.fenced}


def _group(run: Run) -> View:
    """As the last call has shown it. Empty if none has."""
    return run.result.get("scaling_group") or {}


def _is_given_up(run: Run, failed: View) -> bool:
    """A rollback runs the roles on the same server again, with the earlier version."""
    group = _group(run)
    rejected = (group.get("rolled_back") or {}).get("version", "none")
    may_return = failed["kind"] == ADDED and (
        group.get("rollback_armed") or failed["member"].get("version") == rejected
    )
    return not (may_return or _is_warm(failed))


def _broken(failed: list[View], receipts: Collection[str]) -> list[str]:
    """A warm server also counts if it could not be reached, or every later run would wait for it again."""
    spoilt = (it for it in failed if it["kind"] == ADDED and (it["begun"] in receipts or _is_warm(it)))
    return [it["member"]["handle"] for it in spoilt]


def _is_warm(hook: View) -> bool:
    return bool(hook["member"].get("warm"))


def after_hooks(run: Run, receipts: Collection[str]) -> Run:
    """Each without a receipt has failed."""
    done = [hook for hook in run.due if hook["receipt"] in receipts]
    failed = [hook for hook in run.due if hook not in done]
    return replace(
        run,
        due=[],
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
        waiting = ((kind, member) for kind in (REMOVING, ACTING, ADDED) for member in pending.get(kind, []))
        failed = {member["name"] for kind, member in waiting if _key(kind, member) in spent}
    due = [
        _hook(run, kind, member, pending.get("vars", {}).get(member["handle"]))
        for kind in ((ADDED,) if run.error else (REMOVING, ACTING, ADDED))
        for member in pending.get(kind, [])
        if member["name"] not in failed and run.finished.count(_key(kind, member)) < _MOST_RUNS
    ]
    return replace(run, due=due, batches=pending.get("batches", 0) if due and not run.error else 0)


def as_seen(run: Run, group: View | None) -> Run:
    """A group that was only looked at. A forecast also lists members that do not exist yet."""
    existing = group and {**group, "members": [member for member in group["members"] if member["id"]]}
    return replace(run, result={**empty_result(), "scaling_group": existing})


def members(run: Run) -> list[View]:
    """The group's members. In a surge, one whose hook is due is shown with the server that the hook is for."""
    listed = _group(run).get("members", [])
    by_name = {member["name"]: member for member in (*listed, *(hook["member"] for hook in run.due))}
    return [it for it in by_name.values() if not it.get("warm")]


def warm_servers(run: Run) -> list[View]:
    """Those whose roles are due. They are hosts for so long, since the roles need their group's variables."""
    return [hook["member"] for hook in run.due if _is_warm(hook)]


def warm_failures(run: Run) -> list[str]:
    """They leave the pool short, which fails no run."""
    return [f"{_failure(run, hook)} It is left out of the warm pool." for hook in run.failed if _is_warm(hook)]


def outcome(run: Run) -> View:
    """The role's result. It has `msg` and `code` if the run failed."""
    rejected = _group(run).get("rolled_back")
    told = rejected["version"] if rejected and run.error.get("code") == Code.HOOK_FAILED else "none"  # by the module
    untold = (it for it in run.failed if it["receipt"] in run.reasons or it["member"].get("version") != told)
    problems = [_failure(run, hook) for hook in untold if not _is_warm(hook)]
    if problems and (not rejected or ACTING in run.roles):
        broken = any(it["member"]["handle"] in run.broken for it in run.failed if not _is_warm(it))
        afresh = ", on a new server if that one has never served" * broken
        problems.append(f"The next run tries again{afresh}.")
        if run.result.get("applied"):
            problems.append(
                "The new size is stored. Finish with `heal`, since a relative adjustment would apply again."
            )
    if any(it["kind"] == ACTING for it in run.failed):
        problems.append(
            "Until then that member gets no traffic. To give the action up, run with `-e rollout_action=cancel`."
        )
    if run.error.get("code") == Code.HOOKS_REQUIRED or any(it["kind"] == REMOVING for it in run.failed):
        problems.append("To go without roles and hooks, run with `-e scaled_service_skip_hooks=true`.")
    if not problems and not run.error:
        return run.result
    said = [run.error["msg"].removesuffix(UNCHANGED * run.result["changed"])] if run.error else []
    return {**run.result, "msg": " ".join(said + problems), "code": run.error.get("code", Code.HOOK_FAILED.value)}


def _key(kind: str, member: View) -> list[str]:
    return [kind, member["name"], member["handle"], str(member.get("version") if kind == ADDED else "")]


def _hook(run: Run, kind: str, member: View, variables: str | None) -> View:
    has_use = member.get("needs_roles", True) if kind == ADDED else member["status"] not in _OFF
    roles = run.roles.get(kind, []) if has_use else []
    spared = run.remove_unreachable == "all" or (run.remove_unreachable == "replaced" and member.get("replaced"))
    receipt = f"{run.key[:8]} {run.calls} {kind} {member['name']}"
    patience = min(run.cloud_init_timeout, 300) if member.get("has_served") else run.cloud_init_timeout
    return {
        "kind": kind,
        "member": member,
        "roles": roles,
        "vars": variables if run.roles else None,
        "file": "" if member.get("warm") else run.files.get(kind, ""),
        "connect_timeout": min(run.connect_timeout, 60) if kind == REMOVING else run.connect_timeout,
        "cloud_init_timeout": patience if kind == ADDED else 0,
        "may_be_unreachable": bool(kind == REMOVING and (spared or member["status"] == "ERROR")),
        "journal": f"{kind}-{member['handle']}",
        "receipt": receipt,
        "begun": f"{receipt} begun",
    }


def hook_failure(hook: View) -> str:
    return f"The hook {hook['file'].rpartition('/')[2]} failed for {hook['member']['name']}."


def _failure(run: Run, hook: View) -> str:
    name = hook["member"]["name"]
    if hook["receipt"] in run.reasons:
        return run.reasons[hook["receipt"]]
    if not hook["roles"]:
        return hook_failure(hook)
    what = "removal roles" if hook["kind"] == REMOVING else "roles"
    return f"The {what} ({', '.join(run.roles[hook['kind']])}) did not finish on {name}."


def _total(result: View, call: Mapping[str, Any]) -> View:
    """What a later call says of an adjustment is about the empty one that it was given, so the first word stands."""
    total = {**{key: call[key] for key in _RULING if key in call}, **result}
    total["changed"] = result["changed"] or call.get("changed", False)
    total["scaling_group"] = call.get("scaling_group", result.get("scaling_group"))
    total["retained"] = call.get("retained", result.get("retained", []))
    total["plan"] = result["plan"] + call.get("plan", [])
    for key in LISTS:
        total[key] = list(dict.fromkeys(result[key] + call.get(key, [])))
    return total
