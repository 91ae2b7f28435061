# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_group_adopt` asks for: a group made from servers that run, in one write of its record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._cloud.connection import Cloud
from ..._cloud.lease import Lease
from ..._cloud.records import Ledger
from ..._core.errors import InvalidInput
from ..._core.report import Report
from .. import store
from ..model.group import Group, Source, State
from ..model.handover import guessing
from ..model.world import World
from . import existence, handover
from .declare import Declaration
from .heat import carrying, reading, release, stages
from .heat.model import Part, Stack

_DECLARED = ("launch_config", "launch_spec", "min_size", "max_size")


class Takeover:
    def __init__(self, cloud: Cloud, name: str, options: Mapping[str, Any], report: Report) -> None:
        self._cloud = cloud
        self._name = name
        self._options = options
        self._report = report
        declared = defaultdict(lambda: None, name=name, **{key: options[key] for key in _DECLARED})
        self.declaration = Declaration(cloud, declared, report)
        self._root: Stack | None = None
        self._group: Part | None = None
        self._servers: list[Part] = []
        self._server_ids: set[str] = set()
        wanted = handover.names(options["servers"] or ())
        if options["stack"]:
            self._read_stack(options["stack"].strip(), (options["stack_resource"] or "").strip())
            wanted = [it.id for it in self._servers]
        self.adoption = handover.Adoption(self.declaration.resolver, wanted, report.warn)

    def decide(self, stored: Group | None, before: World) -> Group:
        notes: list[str] = []
        self._report.values["not_carried"] = notes
        if stored is None or stored.state is not State.PRESENT:
            stored = self._founded(stored, before, notes)
        elif self._options["stack"] and not self._root:
            self._report.warn(f"There is no stack '{self._options['stack']}', or no longer; nothing was taken from it.")
        if self._root and not stages.has_begun(self._root):
            notes += carrying.left_behind(self._root, self._group, self._server_ids)
        group = self.declaration.decide(stored, before)
        return self.adoption.decide(before.with_group(group), self._options["protected"])

    def let_go(self, *, check_mode: bool, timeout: float) -> None:
        """Heat lets go of a stack as a whole, so only once all of its groups are adopted."""
        root = self._root
        if root is None:
            return
        groups = carrying.server_groups(root, self._server_ids)
        servers = {path: carrying.members_of(it, self._server_ids) for path, it in groups.items()}
        taken = {*self.adoption.server_ids, *self.adoption.holders}
        if waiting := [name for name, parts in servers.items() if any(it.id not in taken for it in parts)]:
            self._report.warn(
                f"Heat still holds all of the stack {root.name}, so do not delete or update it. Adopt "
                f"{', '.join(waiting)} too, with `stack_resource`: Heat lets go with the last."
            )
        elif check_mode:
            release.forecast(root, self._report)
        elif stages.remaining(root):
            with Lease(Ledger(self._cloud, store.KIND, self._name), timeout=timeout):
                release.release(self._cloud, root, self._report, timeout=timeout)

    def _read_stack(self, wanted: str, resource: str) -> None:
        cloud, stack_id = self._cloud, reading.find(self._cloud, wanted)
        if stack_id is None:
            return
        self._root = root = release.settled(cloud, stack_id, self._options["timeout"])
        self._server_ids = {it["id"] for it in cloud.compute.list("/servers", "servers")}
        self._group = group = carrying.choose(root, resource, self._server_ids)
        if group:
            self._servers = carrying.members_of(group, self._server_ids)
        elif not (stages.has_begun(root) or carrying.has_group_of_servers(root)):
            self._servers = carrying.servers_in(root, self._server_ids)
        release.check(cloud, root)

    def _founded(self, stored: Group | None, before: World, notes: list[str]) -> Group:
        """The group as the servers and the stack have it. The task's options are then laid over that."""
        options, cloud = self._options, self._cloud
        if stored is None:
            existence.refuse_orphans(before)
        elif stored.state is State.DELETING:
            existence.require(stored, before)
        if options["stack"] and not self._root:
            raise InvalidInput(f"There is no stack '{options['stack']}' in this project and region.")
        given = options["launch_config"] or options["launch_spec"]
        if not (newcomers := self.adoption.newcomers(before, notes.append)):
            raise InvalidInput(f"There is no server to adopt, so group '{before.group.name}' was not made.")
        group = self.declaration.blank(stored, before)
        group = self.declaration.decide(group, before) if given else handover.with_recipe_of(newcomers, group)
        group = handover.with_settings_of(newcomers, group)
        if self._group:
            group = carrying.with_bounds(cloud, self._group, group, notes.append)
        if given:
            return group
        group, whole = replace(group, source=Source(None, 1, since=int(cloud.compute.now()))), False
        if self._root and self._servers:
            group, whole = carrying.with_recipe(cloud, self._servers, group, notes.append)
            whole = whole and not carrying.deploys_software((self._group and self._group.nested) or self._root)
        else:
            notes.append("The userdata, which Nova does not show. If the servers have any, add it to the recipe.")
        if whole:
            return group
        self._report.warn(
            f"The recipe of group '{group.name}' is only a guess, so the group boots no server until scaling_group "
            "gives it a `launch_spec` or a `launch_config`."
        )
        return guessing(group, group.recipe)
