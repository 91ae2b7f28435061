# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a group takes over from a stack, and what it cannot."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from ...._cloud import lookup
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import InvalidInput
from ...model.group import MOST_MEMBERS, Group
from ...model.settings import RollingUpdate
from ...options.recipe import LARGEST_USERDATA
from ...options.userdata import sealed
from . import reading, stages
from .model import Part, Stack

Note = Callable[[str], None]

_COME_ALONG = (
    "OS::Neutron::Port",
    "OS::Neutron::FloatingIP",
    "OS::Neutron::FloatingIPAssociation",
    "OS::Cinder::Volume",
    "OS::Cinder::VolumeAttachment",
    "OS::Heat::CloudConfig",
    "OS::Heat::MultipartMime",
    "OS::Heat::Value",
)
_INSTEAD = {
    "PoolMember": "Tag them `flotilla:GROUP`, and give the group `load_balancers`.",
    "RecordSet": "Give the group `dns`.",
    "SecurityGroup": "Give the group `security_group_rules`.",
    "SoftwareDeployment": "Configure members with roles.",
    "StructuredDeployment": "Configure members with roles.",
}


def servers_in(stack: Stack, server_ids: Collection[str]) -> list[Part]:
    """By what they made, since a type may have any name."""
    return [it for it in stack.all_kept() if it.id in server_ids]


def has_group_of_servers(root: Stack) -> bool:
    """One that is empty counts, or a server beside it would be taken for its member. One of volumes does not."""
    contents = (it.nested.all_kept() for it in root.groups().values() if it.nested)
    return any(not parts or any(it.type not in _COME_ALONG for it in parts) for parts in contents)


def members_of(group: Part, server_ids: Collection[str]) -> list[Part]:
    """A server is a member of the innermost group that it is in. A group that has only groups stands for them all."""
    if group.nested is None:
        return []
    return [it for it in group.nested.ungrouped() if it.id in server_ids] or servers_in(group.nested, server_ids)


def server_groups(root: Stack, server_ids: Collection[str]) -> dict[str, Part]:
    """By path: the groups that have servers of their own."""
    groups = root.groups().items()
    return {path: it for path, it in groups if it.nested and any(p.id in server_ids for p in it.nested.ungrouped())}


def choose(root: Stack, wanted: str | None, server_ids: Collection[str]) -> Part | None:
    """The group whose servers are adopted. None for all servers of a stack that has no group, or none any longer."""
    every, groups = root.groups(), server_groups(root, server_ids)
    named = [every[wanted]] if wanted in every else [it for path, it in every.items() if path.endswith(f"/{wanted}")]
    if len(found := named if wanted else list(groups.values())) == 1:
        return found[0]
    if (wanted or groups) and not stages.has_begun(root):
        raise InvalidInput(
            f"Name one group of the stack {root.name} in `stack_resource`. It has: {', '.join(groups) or 'none'}."
        )
    return None


def with_bounds(cloud: Cloud, part: Part, group: Group, note: Note) -> Group:
    """With what the group's resource says: its bounds, its zones and how it is rolled."""
    found = reading.properties(cloud, part)
    if found is None:
        note(f"Heat no longer shows the settings of {part.name}. Give `min_size` and `max_size`.")
        return group
    low, high = (found.get(hot, found.get(cfn)) for hot, cfn in (("min_size", "MinSize"), ("max_size", "MaxSize")))
    if high is not None:
        group = replace(group, min_size=int(low or 0), max_size=min(int(high), MOST_MEMBERS))
        group = replace(group, termination_policy="oldest")
    if cooldown := found.get("cooldown", found.get("Cooldown")):
        note(f"The cooldown of {cooldown} s: give it to each scaling_adjustment.")
    if rolling := found.get("rolling_updates"):
        group = replace(group, rolling_update=rollout_terms(rolling, group.min_size))
        if int(rolling.get("min_in_service") or 0):
            note("`min_in_service`: set `rolling_update.max_unavailable` or `max_surge` to match.")
    template = cloud.orchestration.get(f"{part.stack_path}/template")
    definition = (template.get("resources") or template.get("Resources") or {}).get(part.name) or {}
    if definition.get("update_policy") or definition.get("UpdatePolicy"):
        note(f"The update policy of {part.name}: give the group `rolling_update`.")
    return group


def rollout_terms(rolling: Json, min_size: int) -> RollingUpdate:
    """Heat keeps `min_in_service` with extra servers, and shows a batch of 1 where the template has none.

    So no more go down than the smallest group could spare, and 1 is left to the default, which spares the last member.
    """
    batch, serving = int(rolling.get("max_batch_size") or 1), int(rolling.get("min_in_service") or 0)
    batch = min(batch, min_size - serving) if serving else batch
    return RollingUpdate(str(batch) if batch > 1 else None, pause=int(float(rolling.get("pause_time") or 0)))


def with_recipe(cloud: Cloud, servers: Sequence[Part], group: Group, note: Note) -> tuple[Group, bool]:
    """With what Heat knows of the servers and Nova does not show; and whether the recipe then has all their content."""
    found = [reading.properties(cloud, it) for it in servers]
    if not all(found):
        note("The userdata, which Heat no longer shows. If the servers have any, add it to the recipe.")
        return group, False
    known = [it for it in found if it]
    zones = {it.get("availability_zone") or it.get("AvailabilityZone") for it in known}
    if len(zones) == 1 and (zone := zones.pop()) and ":" not in zone:
        group = replace(group, availability_zones=(zone,))
    for name in sorted({name for it in known for name in ("personality", "admin_pass") if it.get(name)}):
        note(f"The servers' `{name}`, which a recipe does not have.")
    if hints := sorted({name for it in known for name in it.get("scheduler_hints") or ()} - {"group"}):
        note(f"The scheduler hints {', '.join(hints)}: add them to the recipe.")
    userdata = _userdata(cloud, known, note)
    whole = userdata is not None and not any(it.get("personality") for it in known)
    return replace(group, spec=sealed(cloud.keys, replace(group.spec, userdata=userdata or None), group.name)), whole


def deploys_software(stack: Stack) -> bool:
    """Whether Heat sets servers up after their boot, which no recipe repeats."""
    return any("Deployment" in part.type for each in stack.tree() for part in each.parts)


def left_behind(root: Stack, part: Part | None, server_ids: Collection[str]) -> Iterator[str]:
    inside = part.nested.all_kept() if part and part.nested else []
    types = Counter(it.type for it in inside if it.id not in server_ids and it.type not in _COME_ALONG)
    for name, count in sorted(types.items()):
        instead = _INSTEAD.get(name.rpartition("::")[2], "")
        yield f"The members' {count} {name} stay, but the group neither tends nor makes them. {instead}".strip()
    for it in (it for stack in root.tree() for it in stack.scaling_parts if "LaunchConfiguration" not in it.type):
        yield f"{it.name} ({it.type}) is deleted. Scale with scaling_adjustment or `autoscale`."
    # A group that only holds groups is no more than a template around them.
    own = [*server_groups(root, server_ids).values(), *filter(None, [part])]
    grouped = {it for group in own if group.nested for it in group.nested.all_kept()}
    beside_a_group = part is not None or has_group_of_servers(root)
    for it in (it for it in root.all_kept() if it not in grouped):
        if beside_a_group or (it.id not in server_ids and it.type not in _COME_ALONG):
            yield f"{it.name} ({it.type}, {it.id}) stays as it is, and belongs to no stack or group."


def _userdata(cloud: Cloud, known: list[Json], note: Note) -> str | None:
    """In base64. None if it cannot be carried over."""
    texts = {it.get("user_data") or it.get("UserData") or "" for it in known}
    stored = [cloud.orchestration.find(f"/software_configs/{it}") for it in texts if lookup.is_uuid(it)]
    texts = {it for it in texts if not lookup.is_uuid(it)} | {it and it["software_config"]["config"] for it in stored}
    text = texts.pop()
    if texts or text is None or len(text.encode()) > LARGEST_USERDATA:
        note("The userdata, which differs between the servers or is too long. Add it to the recipe, with `substitute`.")
        return None
    if any(it.get("user_data_format") != "RAW" for it in known):
        note("What Heat adds to userdata whose format is not RAW: its tools, and the way to signal the stack.")
    return base64.b64encode(text.encode()).decode()
