# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Security group rules between the tiers of one description.

A rule needs the id of the security group that it names. So the security group of a tier that is deployed later is
reserved: made ahead and empty, under that tier's record, which counts as deleted until then. From there on it is what
any deleted group retains for another's rule, and the tier takes it up when it is created.
"""

from __future__ import annotations

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._cloud import lookup
from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from ..._core.errors import InvalidInput, OutcomeUnknown
from ..._core.report import Report, Step
from ..engine import exposure
from ..engine.observe import observe, opened
from ..engine.outside import Outside
from ..engine.run import Limits, Request, Run
from ..model.context import Intent
from ..model.group import Group, State
from ..model.marks import SHARED, Mark
from ..model.snapshot import Server
from ..model.world import World
from ..options.declaring import Declarer
from ..options.names import group_name, security_group_name
from ..resources.registry import KINDS
from ..store import GroupStore
from . import declare, existence

_RULES = "security_group_rules"
_CREATE = "create_security_group"
_DELETIONS = ("delete_security_group", "delete_security_group_rule")
_TRIES = 3


def named(cloud: Cloud, options: Mapping[str, Any], described: Iterable[str]) -> list[str]:
    """The other tiers that a task's rules name. A security group's name wins over a tier's."""
    remotes = {(rule["remote_group"] or "").strip() for rule in options[_RULES] or ()} - {"self"}
    found = [it for it in described if it != options["name"] and remotes & {it, security_group_name(it)}]
    listed = lookup.security_groups(cloud) if found else []
    free = remotes - {it["name"] for it in listed if _owner(it) not in found}
    return [it for it in found if free & {it, security_group_name(it)}]


def lacking(cloud: Cloud, names: Sequence[str]) -> list[str]:
    """Those that have no security group."""
    owners = set(map(_owner, lookup.security_groups(cloud) if names else ()))
    return [it for it in names if it not in owners]


def require_rules(cloud: Cloud, options: Mapping[str, Any], naming: Sequence[str], unknown: Collection[str]) -> None:
    """For a task without rules. `naming` are tiers that will name it. Of `unknown` ones, only the cloud can tell."""
    name, listed = options["name"], lookup.security_groups(cloud) if unknown else []
    own = {it["id"] for it in listed if _owner(it) == name}
    found = [
        owner
        for it in listed
        if (owner := _owner(it)) != name and owner in unknown
        if any(rule.get("remote_group_id") in own for rule in it[_RULES])
    ]
    if not (naming or found):
        return
    store = GroupStore(cloud, name, KINDS)
    store.load()
    has_rules = store.group and store.group.state is State.PRESENT and store.group.settings.get(_RULES)
    if not has_rules or (naming and options[_RULES] is not None):
        other = [*naming, *found][0]
        raise InvalidInput(
            f"A rule of the tier '{other}' names '{name}' as its `remote_group`, but only a tier with "
            f"`security_group_rules` has a security group. Give '{name}' a rule, such as one for SSH, or deploy "
            f"'{other}' without that one."
        )


def foreseeing(reader: Cloud, *, made: Collection[str] = (), emptied: Collection[str] = ()) -> Cloud:
    """The cloud as it will be once the groups in `made` have a security group, and those in `emptied` no rules."""

    def foresee(listed: list[Json]) -> list[Json]:
        missing = sorted(set(made) - set(map(_owner, listed)))
        return [*({**it, _RULES: []} if _owner(it) in emptied else it for it in listed), *map(_stand_in, missing)]

    view = reader.reader()
    view.foresee_security_groups = foresee
    return view


def reserve(outside: Outside, name: str, naming: str, report: Report, timeout: float) -> None:
    """The record comes first, so that whatever a killed run has made is found, and can be deleted."""
    cloud, store = outside.cloud, GroupStore(outside.cloud, group_name(name), KINDS)
    with outside.lease(store, timeout=timeout, looks_free=False):
        world = _found(cloud, store)
        if exposure.settle(cloud, world.group, timeout):
            world = _found(cloud, store)
        if not (writes := [it for kind in KINDS.of(Declarer) for it in kind.reserve(world)]):
            return
        said = exposure.seal_sources(cloud, store, world.group, timeout)
        report.warnings += [*said, *exposure.warnings(cloud, store, world.group)] if store.exposed else said
        store.save(world.group, replace(store.notes, complete=False))
        for left in reversed(range(_TRIES)):
            try:
                outside.send(writes)
            except OutcomeUnknown:
                if lacking(cloud, [name]):
                    if left:
                        continue
                    raise
            break
        tell_reserved(report, name, naming)


def _found(cloud: Cloud, store: GroupStore) -> World:
    """Sealed, if an earlier release has stored it. A group that has no record gets its id."""
    store.load()
    store.require_whole()
    name = store.ledger.name
    world = opened(name, store.group, observe(cloud, KINDS, {name: (store.group, store.notes)})[name], KINDS)
    if store.group:
        return exposure.hidden(cloud, store, world)
    existence.refuse_orphans(world)
    return world.with_group(replace(world.group, uid=uuid.uuid4().hex))


def tell_reserved(report: Report, name: str, naming: str) -> None:
    report.steps.append(Step(_CREATE, name, f"a rule of {naming} names it"))
    report.summary.append(f"create the security group of {name}, which a rule of {naming} names")


def without_reserved(steps: Iterable[Step]) -> list[Step]:
    """The plan of a group for which an earlier tier reserves."""
    return [it for it in steps if it.action != _CREATE]


def tell_kept(cloud: Cloud, report: Report, described: Collection[str]) -> None:
    """A deleted tier's security group that only other tiers name goes with their rules, so it is not `retained`."""
    for kept in [it for it in report.values["retained"] if it["type"] == "security_group"]:
        others = (it for it in lookup.security_groups(cloud) if it["id"] != kept["id"])
        naming = {_owner(it) for it in others if any(rule.get("remote_group_id") == kept["id"] for rule in it[_RULES])}
        if naming and naming <= set(described):
            report.values["retained"].remove(kept)
            report.summary.append(f"keep the security group {kept['name']} while a rule of {min(naming)} names it")


def may_have_freed(report: Report) -> bool:
    """Whether a rule is gone, which may have named a reserved security group."""
    return any(it.action in _DELETIONS for it in report.steps)


def release(outside: Outside, name: str, report: Report, timeout: float, *, check_mode: bool) -> bool:
    """Delete what a group that does not exist has kept for rules that are gone. Returns whether there is any work."""

    def decide(stored: Group | None, before: World) -> Group | None:
        if stored is None or stored.state is State.PRESENT or before.own(Server):
            return None
        return declare.decide_absence(stored, before, purge=False)

    store = GroupStore(outside.cloud, name, KINDS)
    store.load()
    if store.group.state is State.PRESENT if store.group else not store.unsettled:
        return False
    run = Run(outside, KINDS, Request(name, "scaling_group", decide, Intent(timeout=timeout)), Limits(True, timeout))
    try:
        run.forecast() if check_mode else run.execute()
    finally:
        steps = [*filter(None, [run.outcome.step]), *(it.step for it in run.outcome.writes)]
        report.steps += steps
        report.summary += [f"delete the security group of {name}, which no rule names now"] * bool(steps)
    return bool(steps) or store.unsettled


def _owner(security_group: Json) -> str:
    mark = Mark.parse(security_group.get("description"))
    return mark.group if mark else ""


def _stand_in(name: str) -> Json:
    key = uuid.uuid5(uuid.NAMESPACE_OID, name)
    mark = Mark(name, key.hex, SHARED)
    return {"id": str(key), "name": security_group_name(name), "description": str(mark), _RULES: []}
