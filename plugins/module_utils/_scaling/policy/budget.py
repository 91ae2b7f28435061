# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How many members have to go on serving (promise 11)."""

from __future__ import annotations

from ..model.application import has_roles
from ..model.context import Context
from ..model.group import Cause
from ..model.phases import Scheduler
from ..model.settings import RollingUpdate, amount, rolling_for
from ..model.world import Member, World
from .health import probe_address
from .holds import Act, held
from .status import Service, status_of

ONE_DOWN = "`max_unavailable: 1` to `rollout` (for the playbook, `-e rollout_max_unavailable=1`)"


def terms(context: Context) -> RollingUpdate:
    """Those that bound this run, also if it does not roll."""
    group, intent = context.group, context.intent
    stored = group.rolling_update or (group.release.terms if group.release else RollingUpdate())
    return context.rolling or (rolling_for(stored, intent.one_off_rollout) if intent.action else None) or stored


def amounts(rolling: RollingUpdate, size: int) -> tuple[int, int]:
    """(max_unavailable, max_surge) for several members. Each rounds to the safe side, but never both to 0."""
    unavailable, surge = _as_written(rolling, size)
    return (unavailable if unavailable or surge else 1), surge


def _as_written(rolling: RollingUpdate, size: int) -> tuple[int, int]:
    unavailable, surge = rolling.max_unavailable or "0", rolling.max_surge or "0"
    return amount(unavailable, size, round_up=False), amount(surge, size, round_up=True)


def budgets(context: Context) -> tuple[int, int]:
    """(max_unavailable, max_surge). A group's only member goes down only by a `max_unavailable` that is written out."""
    rolling, staying = terms(context), context.world.staying
    if len(staying) != 1 or any(_as_written(rolling, 1)) or _is_down(context, staying[0]):
        return amounts(rolling, len(staying))
    return 0, int(rolling.max_surge is None and can_surge(context.world))


def _is_down(context: Context, member: Member) -> bool:
    if len(member.serving.servers) > 1 and not probe_address(context.world, member, member.serving):
        return True  # the twin of a create that was sent twice has unplugged its port
    if _only_lacks_its_first_roles(context, member):
        return True
    status, probe = status_of(context, member), context.memory.probes.get(member.handle)
    healed = member.replacement and member.replacement.cause is Cause.HEAL
    if healed and probe and probe.server_error and not status.health.answers:
        return True  # its service says so itself, also where no member has ever passed the check
    return status.service is Service.DOWN and not (status.health.pending or member.trial)


def _only_lacks_its_first_roles(context: Context, member: Member) -> bool:
    """Any run would give it those, so a rollout may give it a later application's."""
    server, group = member.server, context.group
    if not (member.slot and server and has_roles(group)) or member.slot.has_set_up(server.id):
        return False
    own = context.world.recipe_of(server) if terms(context).method == "auto" else None
    alike = own is not None and own.spec.bare.server_digest == group.spec.bare.server_digest
    return alike and not context.world.has_current_recipe(server) and not context.world.misplaced(server)


def can_surge(world: World) -> bool:
    return all(kind.allows_surge(world) for kind in world.kinds.of(Scheduler))


def only_member(context: Context, member: Member) -> str:
    """Why it stays, if it has no surge."""
    surge = " Or give it `max_surge: 1`, for a new server with a new disk." * can_surge(context.world)
    consent = f"`rolling_update: {{max_unavailable: 1}}` to the task that deploys it.{surge}"
    return (
        f"{member.name} stays, because it is the only member of group '{context.group.name}' and could be down for a "
        f"while. To accept that, add {f'{ONE_DOWN}.' if context.intent.action else consent}"
    )


def floor(context: Context) -> int:
    """For a member that is replaced or changed."""
    return len(context.world.staying) - budgets(context)[0]


def floor_of_scale_in(context: Context) -> int:
    """A member on standby keeps its place in the size. Only a size of 0 takes the last one that serves."""
    group, world = context.group, context.world
    size, aside = group.desired_capacity, sum(bool(held(world, it, Act.SERVE)) for it in world.staying)
    return size and max(size - aside - amounts(terms(context), size)[0], group.min_size, 1)
