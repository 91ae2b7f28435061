# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One step of a role's run: the module calls until roles or hooks are due, or the inventory has to catch up."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from typing import Protocol

from ...filter.given import given
from ...module_utils._core.errors import Code, FlotillaError, InvalidInput, Refused
from .._failures import code_of
from .._project import runs_by_itself
from .._unpacked import plain
from . import group_run, hooks, requests, role_files, tier
from .description import ROLE, Description, Tier
from .group_run import ADDED, Run, View
from .requests import Request
from .role_run import RoleRun
from .variables import TIERS, Variables

_TIERS_MODULE = "service_tiers"
_LOGIN = ("cloud", "timeout")


class Task(Protocol):
    variables: Variables
    check_mode: bool

    def call(self, module: str, options: View, *, forecast: bool = False) -> View: ...

    def show(self, result: View) -> None:
        """Makes that module's `changed` and `diff` the task's."""

    def mistake_in(self, roles: Sequence[str], variables: Mapping[str, object]) -> str | None: ...


class Step:
    def __init__(self, state: RoleRun, task: Task) -> None:
        self._state = state
        self._task = task
        self._description = Description(task.variables)
        self._tiers: dict[str, tuple[Tier, Run]] = {}

    def begin(self) -> None:
        with self._noting_mistakes():
            if self._state.role == ROLE:
                self._begin_service()
            else:
                self._begin_group()

    def go_on(self, receipts: Collection[str]) -> None:
        state = self._state
        if state.is_over:
            return
        with self._noting_mistakes():
            if (run := state.current) is None:
                self._next_tiers()
            else:
                run, request = self._with_today_s_files(run), Request(**state.request).again()
                request = requests.only_recording(run.name, run.login) if run.error else request
                result = self._call(request, run, group_run.terms(run, receipts))
                self._note(group_run.after_call(group_run.after_hooks(run, receipts), result))

    def _with_today_s_files(self, run: Run) -> Run:
        """Members that got their roles from edited files must not count as having the version's."""
        with suppress(InvalidInput):  # files that are gone fail the roles
            found = role_files.find(run.roles.get(ADDED, []), self._task.variables.loader)
            if found and (fingerprint := role_files.fingerprint(found)) != run.fingerprint:
                self._state.remarks.append(f"The files of the roles of {run.name} changed in this run. Deploy again.")
                return replace(run, fingerprint=fingerprint, releases=False)
        return run

    @contextmanager
    def _noting_mistakes(self) -> Iterator[None]:
        try:
            yield
        except FlotillaError as error:
            error.unchanged = not isinstance(error, _ModuleRefused)
            self._state.error = {"msg": str(error), "code": error.code.value}

    def _begin_group(self) -> None:
        role, variables = self._state.role, self._task.variables
        variables.refuse_misspelt(role)
        written = variables.of_role(role)
        own, name = given(written), str(written["group"] or "").strip()
        is_blank = "rollout_members" in variables.extra and "members" not in own
        if is_blank and str(own.get("action")).strip().lower() == "restore":  # as from a shell variable that is not set
            raise InvalidInput("`rollout_members` is empty. Name the members to restore, or write `all`.")
        own = {"action_roles" if key == "roles" else key: it for key, it in own.items()}
        if not name:
            raise InvalidInput(f"`{role}_group` is empty. Give the name of the scaling group.")
        shared = (*hooks.KEYS, *_LOGIN, *["prometheus"] * (role in ("rollout", "autoscale")))
        described = self._description.tier(name, shared, but=own).settings
        if "inventory_group" in described and not self._describes(name):
            del described["inventory_group"]
        settings = {"state": None} | described | own
        self._state.requires_values = bool(hooks.switch("autoscale_require_values", own.get("require_values")))
        run, request = self._start(name, settings), requests.of_role(role, settings)
        if "expected_version" in own:
            self._expect(request, run, str(own["expected_version"]).strip())
        self._first_call(request, run)

    def _describes(self, name: str) -> bool:
        """The members' roles need the variables of the inventory group that the service has them in."""
        with suppress(InvalidInput):
            return name in (self._description.names or [self._task.variables.get(f"{ROLE}_name") or name])
        return True

    def _expect(self, request: Request, run: Run, expected: str) -> None:
        found = self._call(request, run, group_run.terms(run, ()), forecast=True)
        if "msg" in found:
            raise _ModuleRefused(found)
        number, content = (str(found["scaling_group"][key]) for key in ("version", "version_id"))
        if expected not in (number, content):
            raise Refused(
                f"{run.name} would take version {number} ({content}), and not the expected {expected}. "
                "Look at the plan again.",
                code=Code.CONFLICT,
            )

    def _begin_service(self) -> None:
        state, description = self._state, self._description
        names, asked = description.chosen(), f"{ROLE}_state"
        insists = state.teardown and asked in self._task.variables.extra and self._task.variables.get(asked)
        if insists and not tier.is_absent({"state": insists}):
            raise InvalidInput(f"This playbook removes the service. Leave {asked} out of its extra variables.")
        if not state.teardown and (mistake := description.passed_over(by_itself=runs_by_itself())):
            raise InvalidInput(mistake)
        leaving = [name for name in names if self._leaves(name)]
        state.waiting = [name for name in names if name not in leaving] + leaving[::-1]
        if len(names) > 1:
            self._check_roles()
            self._survey()
        elif not (len(description.names) > 1 and self._look_at(description.names, description.after(names[0]))):
            self._next_tiers()

    def _leaves(self, name: str) -> bool:
        return self._state.teardown or tier.is_absent(self._description.tier(name, ["state"]).settings)

    def _check_roles(self) -> None:
        """Each tier, before the first one changes."""
        for described, run in map(self._tier, self._state.waiting):
            for roles in run.roles.values():
                if mistake := self._task.mistake_in(roles, described.settings.get("vars", {})):
                    raise InvalidInput(f"Ansible cannot load the roles of '{run.name}' ({', '.join(roles)}): {mistake}")

    def _tier(self, name: str) -> tuple[Tier, Run]:
        """Evaluated with the inventory as it is in this step."""
        if name not in self._tiers:
            leaves = self._leaves(name)
            found = self._description.tier(name, but=["vars"] * leaves)
            found = replace(found, settings=found.settings | {"state": "absent"}) if leaves else found
            run = self._start(name, found.settings)
            self._tiers[name] = found, replace(run, releases=not leaves, described=list(found.settings.get("vars", ())))
        return self._tiers[name]

    def _start(self, name: str, settings: View) -> Run:
        state, login = self._state, {key: settings[key] for key in _LOGIN if key in settings}
        process = {"host": socket.gethostname(), "pid": os.getppid()}  # a task runs in a child of the playbook
        run, loader = Run(name, state.handle, login, process), self._task.variables.loader
        return hooks.start(run, settings, loader, in_playbook=state.in_playbook, heals=state.role == "heal")

    def _next_tiers(self) -> None:
        state = self._state
        if state.surveyed and not state.ended:  # the inventory now has the members, so the tiers may ask for more
            self._survey()
            for name, surveyed in state.surveyed.items():
                if surveyed["refused"] and not self._tier(name)[0].unknown:
                    raise _ModuleRefused(surveyed)
        elif not state.ended:
            self._check_roles()
        while state.waiting and (self._task.check_mode or not state.has_failed):
            described, run = self._tier(state.waiting[0])
            if (found := self._known_result(described)) is None:
                if described.lacks and not self._task.check_mode:
                    raise InvalidInput(described.lacks)
                options = {"tiers": [tier.module_options(run.name, described.settings)], "act": run.name}
                state.waiting.pop(0)
                self._first_call(Request(_TIERS_MODULE, options | {"described": self._description.names}), run)
                return
            state.waiting.pop(0)
            self._task.show(found)
            self._note(group_run.after_call(run, found))

    def _survey(self) -> None:
        state, asked = self._state, {name: self._asked(name) for name in self._state.waiting}
        if asked == state.asked:
            return
        found = self._task.call(_TIERS_MODULE, {"tiers": list(asked.values()), "described": self._description.names})
        if "tiers" not in found:
            raise _ModuleRefused(found)
        state.asked, state.surveyed = asked, found["tiers"]
        groups = {name: it.get("scaling_group") for name, it in state.surveyed.items()}
        state.seen = [group_run.as_seen(self._tier(name)[1], group) for name, group in groups.items()]

    def _asked(self, name: str) -> View:
        described, run = self._tier(name)
        options = tier.module_options(name, described.settings)
        asked: View = json.loads(json.dumps(_with_terms(options, run, group_run.terms(run, ())), default=plain))
        return asked

    def _known_result(self, described: Tier) -> View | None:
        """What the survey has found, if a call could find nothing else."""
        state = self._state
        found: View | None = state.surveyed.get(described.name)
        if found and self._task.check_mode:
            if not described.unknown:
                return found
            state.remarks.append(
                f"The plan of {described.name} may differ once the tiers before it have their members."
            )
            return {key: it for key, it in found.items() if not (found.get("refused") and key in ("msg", "code"))}
        if not (found and found.get("idle")):
            return None
        if tier.is_absent(described.settings):  # it may name the members of a tier that is gone too
            return found
        unchanged = not (described.unknown or any(it.result["changed"] for it in state.ended))
        return found if unchanged and self._asked(described.name) == state.asked[described.name] else None

    def _first_call(self, request: Request, run: Run) -> None:
        self._state.request = asdict(request)
        self._note(group_run.after_call(run, self._call(request, run, group_run.terms(run, ()))))

    def _call(self, request: Request, run: Run, terms: View, *, forecast: bool = False) -> View:
        options = request.options
        if request.module == _TIERS_MODULE:
            options = options | {"tiers": [_with_terms(it, run, terms) for it in options["tiers"]]}
        else:
            options = options | group_run.options(run, terms)
        found = self._task.call(request.module, options, forecast=forecast)
        result: View = found["tiers"][run.name] if "tiers" in found else found
        if not forecast:
            self._task.show(result)
        return result

    def _note(self, run: Run) -> None:
        state = self._state
        state.current = run if run.due else None
        if not run.due:
            state.ended.append(run)
            state.remarks += group_run.warm_failures(run)
            self._remark(group_run.outcome(run))
        elif run.roles and "flotilla" not in self._task.variables.written["groups"]:  # the inventory plugin has them
            self._look_at([it for it in self._description.names if it not in (run.name, *state.surveyed)])

    def _remark(self, result: View) -> None:
        state = self._state
        if "msg" in result:
            return
        if state.role == "scale":
            state.remarks.append(result["reason"])
        if state.role == "autoscale":
            problems = [it["problem"] for it in result["recommendation"]["targets"] if it["problem"]]
            state.remarks += [result["recommendation"]["reason"], *problems]
            if problems and state.requires_values:
                state.error = {"msg": " ".join(state.remarks), "code": Code.BLOCKED.value}

    def _look_at(self, names: Sequence[str], needed: Collection[str] = ()) -> bool:
        """Variables and roles may ask for the members of any tier. Only one that is needed has to be found."""
        state, by_cloud = self._state, dict[str, View]()
        if state.has_looked or not names:
            return False
        state.has_looked = True
        for name in names:
            with nullcontext() if name in needed else suppress(InvalidInput):
                settings = self._description.tier(name, ["cloud", "inventory_group"]).settings
                login = {key: it for key, it in settings.items() if key == "cloud"}
                if (cloud := json.dumps(login)) not in by_cloud:
                    by_cloud[cloud] = self._task.call("scaling_group_info", login)
                if (groups := by_cloud[cloud].get("scaling_groups")) is None:
                    raise InvalidInput(f"The members of `{TIERS}.{name}` were not found. {by_cloud[cloud]['msg']}")
                run = Run(name, state.handle, login, inventory_group=str(settings.get("inventory_group", "")))
                state.seen += [group_run.as_seen(run, it) for it in groups if it["name"] == name]
        return True


def _with_terms(options: View, run: Run, terms: View) -> View:
    return options | {"group": options["group"] | group_run.options(run, terms)}


class _ModuleRefused(Refused):
    """In the module's own words, which say whether anything was changed."""

    def __init__(self, result: View) -> None:
        super().__init__(result["msg"], code=Code(code_of(result)))
