# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one command to run next on a group, and why. What is most urgent comes first, and the next look has the rest.

A command is given only where it is safe to paste: it takes no version that the group does not have, and deletes no
data. Where a person has to decide, there is only the reason.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from ..._core.frozen import frozen
from ..model import by_hand
from ..model.context import Context, Intent
from ..model.group import State
from ..model.settings import Heal, RollingUpdate
from ..model.update import ROLES
from ..model.world import Member
from ..policy import previous, releases, routes
from ..policy.advice import UNDO
from ..policy.healing import plan_healing
from ..policy.history import FAILED
from ..policy.holds import Act, Hold, held, is_asleep, is_out, is_shut_down, with_way_out
from ..policy.status import lacks_traffic
from .serving import outage
from .summary import listing
from .views import View

_PLAIN = re.compile(r"[\w@%+:,./-]*")
_STARTS = {"SHUTOFF": "start", "PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve"}
_STARTS["SHELVED_OFFLOADED"] = _STARTS["SHELVED"]


@frozen
class Remedy:
    reason: str
    command: str | None = None


def of(context: Context, shown: View) -> Remedy | None:
    """`shown` is the group's view, with its lease and its last run."""
    if context.group.state is State.DELETED:
        return None
    if shown["lease"]:
        return Remedy("Wait for the run that holds the lease. Another would only queue behind it.")
    if any(it["running"] for it in shown["playbooks"]):
        return Remedy("Wait for the playbook that is running roles.")
    found = list(_remedies(context, shown))
    return next((it for it in found if it.command), found[0] if found else None)


def _remedies(context: Context, shown: View) -> Iterator[Remedy]:
    world, group = context.world, context.group
    if group.state is State.DELETING:
        yield Remedy("Finish the deletion.", _command("teardown", scaled_service_name=group.name))
        return
    if group.stopped:
        yield from _of_stopped_group(context, shown)
        return
    if why := outage(world):
        yield Remedy(f"Clients may reach nobody, since {why}. Make it again, and then deploy.")
        return
    if way_back := _way_back(context, shown):
        yield way_back
        return
    yield from _of_changes_by_hand(context)
    yield from _of_sickness(context)
    yield from _of_action(context, shown)
    begun = group.mid_rollout or group.release or group.refusal or any(it.is_rolling for it in group.slots)
    if begun:
        yield from _of_rollout(context)
    if _needs_repair(context) or (shown["unfinished"] and not begun and not shown["action"]):
        yield Remedy("Finish what is owed.", _command("heal", heal_group=group.name))
    if not begun:
        yield from _of_rollout(context)
    yield from _of_drift(context)
    for it in (it for it in shown["members"] if it["meant_to_serve"] and it["serving"] is False):
        yield Remedy(f"Look at {it['name']}, since {it['why_not_serving']}.")
    if shown["unfinished"] and world.staying:
        yield Remedy("Run the task that began it again.")


def _of_stopped_group(context: Context, shown: View) -> Iterator[Remedy]:
    if running := [it.name for it in _in(context) if it.server and it.server.runs]:
        stop = _command("power", power_group=context.group.name, power_state="stopped")
        yield Remedy(f"The group is stopped. Stop {listing(running)} too.", stop)
    elif shown["unfinished"]:
        yield Remedy("The group is stopped. What is owed waits until it runs again.")


def _in(context: Context) -> list[Member]:
    """Those that are not on standby."""
    return [it for it in context.world.staying if held(context.world, it, Act.SERVE) is not Hold.STANDBY]


def _way_back(context: Context, shown: View) -> Remedy | None:
    world, group = context.world, context.group
    undo = _command("rollout", rollout_group=group.name, rollout_undo="true", **_surge(context))
    if group.returning and any(_may_be_rolled(context, it) for it in world.staying):
        return Remedy(f"Finish going back to version {group.source.version}.", undo)
    earlier = previous.of(world)
    if not (earlier and previous.can_be_undone(world) and (why := _against_the_version(context, shown))):
        return None
    if releases.differs_only_in_files(group):
        return Remedy(f"{why}, whose roles have other files. Check the earlier ones out, and deploy.")
    data = f" That keeps what version {group.source.version} wrote to the data volumes." * bool(group.spec.data_volumes)
    return Remedy(f"{why}. Unless the cause is elsewhere, go back to version {earlier.recipe.version}.{data}", undo)


def _against_the_version(context: Context, shown: View) -> str | None:
    """A member that falls sick on a version that has proved itself is a case for healing."""
    group = context.group
    version, members = group.source.version, _in(context)
    sick = [it for it in members if any(releases.speaks_against_it(context, it, turn) for turn in it.turns)]
    on_trial = group.release or group.mid_rollout or any(it.slot and it.slot.is_rolling for it in sick)
    just_rolled = bool(group.history) and group.history[-1].action == "rollout" and len(sick) == len(members) > 1
    if sick and (on_trial or just_rolled):
        own = (it.name if releases.speaks_against_it(context, it, it.serving) else f"{it.name} (trial)" for it in sick)
        return f"{listing(own)} {'is' if len(sick) == 1 else 'are'} unhealthy on version {version}"
    tried = (it.is_rolling or (it.broken and on_trial) for it in group.slots)
    if group.refusal or (shown["last_run"] == FAILED and any(tried)):
        return f"The rollout of version {version} has failed"
    return None


def _of_changes_by_hand(context: Context) -> Iterator[Remedy]:
    world, members = context.world, _in(context)
    if cut_off := [it.name for it in members if it.server and by_hand.is_cut_off(world, it)]:
        yield Remedy(
            f"Undo the change by hand that cuts off {listing(cut_off)}, unless it was meant.", _naming(context, cut_off)
        )
    for member in (it for it in members if not it.server and is_out(world, it)):
        restore = shlex.join(["openstack", "server", "restore", by_hand.server_id(member)])
        yield Remedy(f"Restore the server of {member.name}, which was deleted by hand.", restore)
    halted = [
        (it.name, it.server.id, _STARTS[it.server.status])
        for it in members
        if it.server and it.server.status in _STARTS and not (it.server.task or is_asleep(it) or is_shut_down(it))
        if not it.server.in_maintenance
    ]
    for member in (it for it in members if it.server and it.server.in_maintenance):
        yield Remedy(f"Wait for {member.name}, which is {with_way_out(world, member, Hold.MAINTENANCE)}")
    if alike := [it for it in halted if it[2] == halted[0][2]]:
        names, ids, verbs = zip(*alike, strict=True)
        start = shlex.join(["openstack", "server", verbs[0], *ids])
        yield Remedy(f"Start {listing(names)}, which the group has not stopped, unless that was meant.", start)


def _of_sickness(context: Context) -> Iterator[Remedy]:
    """Healing itself is asked what it would do."""
    group = context.group
    stored, with_roles = group.heal or Heal(), replace(context, intent=Intent(hold_added=True))
    if not stored.enabled:
        return
    for heal in (stored, replace(stored, with_volumes=True)):
        healing = plan_healing(with_roles, heal)
        sick = [group.member_name(it.number) for it in healing.group.slots if it not in group.slots]
        if sick:
            volumes = {"heal_with_volumes": "true"} if heal is not stored else {}
            yield Remedy(
                f"Replace {listing(sick)}. Local disks are lost{', and data volumes stay' * bool(volumes)}.",
                _command("heal", heal_group=group.name, **volumes),
            )
            return
    if healing.refusal:
        yield Remedy(f"Healing would be refused. {healing.refusal.removeprefix('Nothing was healed: ')}")
    yield from (Remedy(it.replace("was not healed", "would not be healed")) for it in healing.passed_over)


def _of_action(context: Context, shown: View) -> Iterator[Remedy]:
    """The command has all that tells this action from another, or it would begin a new one."""
    if action := shown["action"]:
        lists = {key: ",".join(action[key] or ()) for key in ("members", "roles")}
        given = {**{key: action[key] for key in ("action", "request_id", "snapshot")}, **lists, **action["terms"]}
        at = f", which is at {action['stopped_at']}" * bool(action["stopped_at"])
        members, first = context.world.staying, ""
        if unsure := [it["host"] for it in shown["playbooks"] if it["running"] is None]:
            first = f"Once the playbook on {unsure[0]} is gone, add `-e rollout_force=true`. "
        elif failed := [it.name for it in members if it.update and it.update.failed]:
            first = f"The roles have failed on {listing(failed)}, so mend the cause first. "
        yield Remedy(
            f"{first}Go on with the action {action['action']}{at}. To give it up, use `rollout_action=cancel`.",
            _command(
                "rollout", rollout_group=context.group.name, **{f"rollout_{k}": it for k, it in given.items() if it}
            ),
        )


def _of_rollout(context: Context) -> Iterator[Remedy]:
    world, group = context.world, context.group
    release, version = group.release, group.source.version
    rolling = any(it.is_rolling for it in group.slots)
    behind = [it for it in world.staying if it.server and world.outdated(it.server)]
    only_old = all(it.server and world.is_too_old(it.server) and world.has_current_recipe(it.server) for it in behind)
    tried = (it for it in world.staying if it.slot and it.slot.is_rolling)
    if sick := [it.name for it in tried if releases.speaks_against_it(context, it, it.serving)]:
        yield Remedy(
            f"Version {version} has failed on {listing(sick)}, and there is none to go back to. Mend the cause and "
            "run the rollout again, or deploy another version."
        )
    elif release and release.terms.is_stepped and release.terms != group.rolling_update and not group.returning:
        yield Remedy(f"Version {version} goes out in steps that are not stored. Run that rollout again, as it was.")
    elif release and group.holds_canary and not rolling and _has_its_canaries(context, release.terms):
        yield Remedy(f"Version {version} is held as a canary. Deploy it without `canary`, or go back with {UNDO}.")
    elif only_old and any(_may_be_rolled(context, it) for it in behind):
        yield _rollout(context, f"Replace {listing(it.name for it in behind)}, for `max_age`. Local disks are lost.")
    elif rolling or group.stepping or any(_may_be_rolled(context, it) for it in behind):
        yield _rollout(context, f"Roll version {version} out to {listing(it.name for it in behind) or 'the end'}.")
    for member in behind:
        if hold := held(world, member, Act.REPLACE):
            yield Remedy(f"A rollout passes over {member.name}, because it is {with_way_out(world, member, hold)}")


def _has_its_canaries(context: Context, terms: RollingUpdate) -> bool:
    members = context.world.staying
    return sum(releases.runs_new_version(context.world, it) for it in members) >= (terms.canary_size(len(members)) or 0)


def _may_be_rolled(context: Context, member: Member) -> bool:
    world = context.world
    return bool(member.server and world.outdated(member.server)) and not held(world, member, Act.REPLACE)


def _needs_repair(context: Context) -> bool:
    world = context.world
    lacking = (it for it in _in(context) if not by_hand.is_cut_off(world, it))
    return any(not it.server or it.server.stillborn or (it.server.runs and lacks_traffic(world, it)) for it in lacking)


def _of_drift(context: Context) -> Iterator[Remedy]:
    world, group, members = context.world, context.group, _in(context)
    if changed := [it.name for it in members if it.server and by_hand.changes(world, it)]:
        yield Remedy(f"Undo what was changed by hand on {listing(changed)}.", _naming(context, changed))
    drifted = {
        it.name: words for it in members if not held(world, it, Act.UPDATE) and (words := routes.drift(world, it))
    }
    if (drifted or by_hand.shared_changes(world)) and not group.held:
        files = f" Check out the role files of version {group.source.version} first."
        files *= any(ROLES in it for it in drifted.values())
        what = listing(drifted) or "the security group"
        yield _rollout(context, f"Mend the drift of {what}. That may restart or replace a member.{files}", drifted=True)


def _rollout(context: Context, reason: str, *, drifted: bool = False) -> Remedy:
    """A plain rollout would try a version again that was rolled back, take a newer one, or promote a canary."""
    group = context.group
    more = {"rollout_drifted": "true"} if drifted else {}
    if group.rejection:
        more["rollout_undo"] = "true"
    elif group.source.name and not group.source.pinned:
        more["rollout_expected_version"] = str(group.source.version)
    if group.release and group.holds_canary and group.release.terms != group.rolling_update:
        more["rollout_canary"] = str(group.release.terms.canary)
    return Remedy(reason, _command("rollout", rollout_group=group.name, **more, **_surge(context)))


def _surge(context: Context) -> dict[str, str]:
    """A surge that one run asked for goes on as one."""
    stored = context.group.rolling_update
    began = any(it.is_rolling and it.replacement and it.replacement.surge for it in context.group.slots)
    return (
        {"rollout_max_surge": "1", "rollout_max_unavailable": "0"} if began and not (stored and stored.surges) else {}
    )


def _naming(context: Context, names: list[str]) -> str:
    """To name a member undoes what was changed on it, and this is the playbook that names members."""
    group = context.group.name
    return _command("standby", standby_group=group, standby_members=",".join(names), standby_enabled="false")


def _command(playbook: str, **variables: str) -> str:
    """Ansible would split a value at its spaces, and evaluate one that looks like a template."""

    def extra(name: str, value: str) -> str:
        return f"{name}={value}" if _PLAIN.fullmatch(value) else f"{{{name}: !unsafe {json.dumps(value)}}}"

    given = (word for name, value in variables.items() for word in ("-e", extra(name, value)))
    return shlex.join(["ansible-playbook", f"flotilla.openstack.{playbook}", *given])
