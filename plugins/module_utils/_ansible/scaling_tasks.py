# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a scaling module's options to its operation.

A task imports for itself what scaling_group has no use for, since imports are most of a run that changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from .._cloud.connection import Cloud
from .._cloud.prometheus import Prometheus
from .._core.errors import InvalidInput, Refused
from .._scaling.engine.outside import Outside
from .._scaling.engine.run import Limits, Request
from .._scaling.engine.stepping import SteppedRun
from .._scaling.model.context import Intent
from .._scaling.model.group import Group
from .._scaling.model.kinds import Kinds
from .._scaling.model.outcome import Outcome
from .._scaling.model.playbooks import Playbook
from .._scaling.model.settings import Heal
from .._scaling.model.world import World
from .._scaling.operations import declare, existence, members, retaining
from .._scaling.options.names import group_name
from .._scaling.options.resolving import Resolver
from .._scaling.options.settings import parse_amount
from .._scaling.resources.registry import FOR_DELETION, KINDS, SERVERS_AND_VOLUMES
from .._scaling.results import report, variables
from .runner import Call

Seam = Callable[[Cloud], Outside]


def scaling_group(
    call: Call, seam: Seam = Outside, upcoming: declare.Upcoming = dict, described: Collection[str] = ()
) -> Outcome:
    name, purge = group_name(call.params["name"]), call.params["purge"]
    if call.params["state"] == "absent":

        def decide(stored: Group | None, before: World) -> Group | None:
            group = declare.decide_absence(stored, before, purge=purge)
            return group and retaining.as_asked(call.cloud, call.params, before.with_group(group))

        intent = replace(_intent(call), purge=purge, described=frozenset(described))
        return _converge(call, seam, Request(name, "scaling_group", decide, intent), kinds=FOR_DELETION)
    if purge:
        raise InvalidInput("`purge` goes only with `state: absent`.")

    def heal(group: Group) -> Heal | None:
        """An action may be meant for the very member that is sick."""
        return group.heal if group.heal and group.heal.enabled and not declaration.action else None

    declaration = declare.Declaration(call.cloud, call.params, call.report, upcoming)
    declaration.look_ahead()
    intent = replace(
        _intent(call),
        roll=declaration.rolls,
        names_version=declaration.releases and not declaration.undoes,
        gives_check=call.params["health_check"] is not None,
        action=declaration.action.key if declaration.action else "",
        one_off_rollout=declaration.terms,
        force=bool((call.params["rollout"] or {}).get("force")),
    )
    request = Request(
        name,
        "scaling_group",
        declaration.decide,
        intent,
        heal,
        answers=declaration.answers,
        objection=declaration.objection,
    )
    return _converge(call, seam, request, declaration.resolver.names)


def scaling_group_info(call: Call, seam: Seam = Outside) -> None:
    from .._scaling.operations import info

    params = call.params
    name, required = params["name"], params["name"] and params["must_exist"]
    name = (name if required else group_name(name)) if name else None  # a name that is not valid is no group's
    found = info.describe(
        seam(call.cloud), name, call.report, health=params["health"], deleted=params["include_deleted"]
    )
    if required and not found:
        raise info.no_such_group(call.cloud, params["name"])
    call.report.values["scaling_groups"] = found


def scaling_adjustment(call: Call, seam: Seam = Outside) -> None:
    from .._scaling.operations import adjust

    params, name = call.params, group_name(call.params["group"])
    request = adjust.Adjustment(
        params["adjustment"],
        params["adjustment_type"],
        params["min_adjustment_step"],
        params["cooldown"],
        params["ignore_cooldown"],
        params["request_id"] or None,
    )
    sizes: list[int] = []

    def decide(stored: Group | None, before: World) -> Group:
        ruling = adjust.rule_on(existence.require(stored, before), request, call.cloud.image.now())
        sizes.append(ruling.group.desired_capacity)
        call.report.values |= {
            "applied": ruling.applied,
            "reason": ruling.reason,
            "cooldown_remaining": ruling.cooldown_remaining,
        }
        return ruling.group

    try:
        _converge(call, seam, Request(name, str(request), decide, _intent(call)))
    finally:
        if call.report.values.get("applied") and report.stored_size(call.report) != sizes[-1]:  # it was refused
            call.report.values |= {"applied": False, "reason": "The adjustment was refused.", "cooldown_remaining": 0}


def scaling_group_autoscale(call: Call, seam: Seam = Outside) -> None:
    from .._scaling.operations import autoscale

    params, name, intent = call.params, group_name(call.params["group"]), _intent(call)
    gauges = autoscale.Gauges(params["values"] or {}, params["prometheus"] and Prometheus(params["prometheus"]))
    evaluation = autoscale.Evaluation(call.cloud, name, gauges, call.report)
    request = Request(name, evaluation.reason, existence.require, intent, resize=evaluation.resize)
    try:
        while True:
            try:
                _converge(call, seam, request)
                return
            except Refused as refusal:
                if not evaluation.settles_for_less(refusal):
                    raise
    finally:
        evaluation.tell()


def scaling_group_member(call: Call, seam: Seam = Outside) -> None:
    from .._scaling.operations import handover

    params, name = call.params, group_name(call.params["group"])
    wanted = [member.strip() for member in params["members"]]
    if params["state"] in ("adopted", "detached"):
        _hand_over(call, seam, name, handover.names(wanted))
        return

    def decide(stored: Group | None, before: World) -> Group:
        existence.require(stored, before)
        return members.decide(before, wanted, params["state"], params["protected"], call.report, params["standby"])

    _converge(call, seam, Request(name, "scaling_group_member", decide, _intent(call)))


def scaling_group_heal(call: Call, seam: Seam = Outside) -> None:
    params, name = call.params, group_name(call.params["group"])
    limit = parse_amount("max_unhealthy", params["max_unhealthy"])

    def heal(group: Group) -> Heal | None:
        stored = group.heal or Heal()
        if not stored.enabled:
            call.report.warn(f"Group '{name}' has `heal: {{enabled: false}}`, so no running member was replaced.")
            return None
        volumes = stored.with_volumes if params["with_volumes"] is None else params["with_volumes"]
        return Heal(True, limit or stored.max_unhealthy, volumes)

    _converge(call, seam, Request(name, "scaling_group_heal", existence.require, _intent(call), heal))


def scaling_group_adopt(call: Call, seam: Seam = Outside) -> None:
    from .._scaling.operations import handover, takeover

    params, name = call.params, group_name(call.params["group"])
    if bool(handover.names(params["servers"] or ())) == bool(params["stack"]):
        raise InvalidInput("Give either `servers` or `stack`.")
    if params["stack_resource"] and not params["stack"]:
        raise InvalidInput("`stack_resource` goes only with `stack`.")
    call.report.values |= {"adopted": [], "not_carried": []}
    task = takeover.Takeover(call.cloud, name, params, call.report)
    request = Request(name, "scaling_group_adopt", task.decide, _intent(call), newcomers=task.adoption.server_ids)
    _converge(call, seam, request, task.declaration.resolver.names)
    task.let_go(check_mode=call.check_mode, timeout=call.timeout)


def scaling_group_snapshot(call: Call, seam: Seam = Outside) -> None:
    from .._scaling.operations.snapshots.task import SnapshotTask
    from .._scaling.operations.snapshots.wish import Wish

    call.report.values |= {"set": None, "sets": [], "deleted": []}
    wish = Wish.of(call.params)
    task = SnapshotTask(seam(call.cloud), KINDS, SERVERS_AND_VOLUMES, wish, call.report, call.timeout)
    if call.check_mode:
        task.forecast()
    else:
        task.execute()


def _hand_over(call: Call, seam: Seam, name: str, wanted: list[str]) -> None:
    from .._scaling.operations import handover

    state, warn = call.params["state"], call.report.warn
    if call.params["standby"]:
        raise InvalidInput(f"`standby: true` does not go with `state: {state}`. Give it in a task of its own.")
    call.report.values[state] = []
    adoption = handover.Adoption(Resolver(call.cloud), wanted, warn) if state == "adopted" else None

    def decide(stored: Group | None, before: World) -> Group:
        existence.require(stored, before)
        if adoption:
            return adoption.decide(before, call.params["protected"])
        return handover.detach(call.cloud, before, wanted, warn, standby=call.params["standby"])

    newcomers = adoption.server_ids if adoption else ()
    _converge(call, seam, Request(name, "scaling_group_member", decide, _intent(call), newcomers=newcomers))


def _intent(call: Call) -> Intent:
    given, skip = call.params["lifecycle"], call.params["skip_hooks"]
    fenced = members.fenced(call.params["fenced"] or ())
    if not given:
        return Intent(skip_hooks=skip, fenced=fenced, timeout=call.timeout)
    return Intent(
        hold_added=given["hold_added"],
        hold_removals=given["hold_removals"],
        configured=frozenset(given["configured"]),
        released=frozenset(given["released"]),
        acted=frozenset(given["acted"]),
        not_acted=frozenset(given["not_acted"]),
        failed=frozenset(given["failed"]),
        broken=frozenset(given["broken"]),
        given_up=frozenset(given["given_up"]),
        one_batch=given["one_batch"],
        require_hooks=given["required"],
        skip_hooks=skip,
        fenced=fenced,
        roles=frozenset(given["roles"]),
        fingerprint=given["fingerprint"] or "",
        release_roles=given["release_roles"],
        key=given["key"] or "",
        continues=given["continues"],
        playbook=Playbook(given["host"], given["pid"]) if given["host"] and (given["pid"] or 0) > 0 else None,
        timeout=call.timeout,
    )


def _converge(
    call: Call, seam: Seam, request: Request, names: Mapping[str, str] | None = None, kinds: Kinds = KINDS
) -> Outcome:
    """`names` are those of networks, by id."""
    prometheus = Prometheus(call.params["prometheus"]) if request.intent.roll and call.params["prometheus"] else None
    run = SteppedRun(seam(call.cloud), kinds, request, Limits(call.wait, call.timeout), prometheus)
    try:
        if call.check_mode:
            run.forecast()
        else:
            run.execute()
    finally:
        report.fill(call.report, run.outcome, {**(names or {}), **variables.changed_keys(call.cloud.keys, run.outcome)})
    return run.outcome
