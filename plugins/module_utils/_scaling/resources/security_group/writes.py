# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a security group."""

from __future__ import annotations

from dataclasses import asdict, replace

from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.marks import Mark
from ...model.plan import Write
from ...model.snapshot import Effect
from ...options.names import security_group_name
from .model import OWN_GROUP, Rule, SecurityGroup


@frozen
class CreateSecurityGroup(Write):
    action = "create_security_group"
    founds = True

    mark: Mark
    wanted: frozenset[Rule]

    def quota(self) -> dict[str, int]:
        return {"security_groups": 1, "security_group_rules": 2}

    def expected(self) -> Effect:
        return Effect(made=(SecurityGroup(OWN_GROUP, self.mark),))

    def send(self, cloud: Cloud) -> Effect:
        body = {"name": security_group_name(self.mark.group), "description": str(self.mark)}
        group = SecurityGroup.of(
            cloud.network.post("/security-groups", {"security_group": body}).body["security_group"]
        )
        # Each cloud chooses which rules a new group starts with, so no plan could list the ones that have to go.
        for rule_id in (key for key, rule in group.rules.items() if rule not in self.wanted):
            cloud.network.delete(f"/security-group-rules/{rule_id}")
        return Effect(made=(replace(group, rules={key: it for key, it in group.rules.items() if it in self.wanted}),))


@frozen
class OnSecurityGroup(Write):
    group: SecurityGroup

    @property
    def subject(self) -> str:
        return self.group.id


@frozen
class MarkSecurityGroup(OnSecurityGroup):
    action = "mark_security_group"
    optional = True

    mark: Mark

    def send(self, cloud: Cloud) -> Effect:
        body = {"security_group": {"description": self.mark.beside(self.group.remark)}}
        cloud.network.put(f"/security-groups/{self.group.id}", body)
        return Effect(patch={self.group.id: {"mark": self.mark}})


@frozen
class CreateRules(OnSecurityGroup):
    action = "create_security_group_rules"
    founds = True

    rules: tuple[Rule, ...]

    def quota(self) -> dict[str, int]:
        return {"security_group_rules": len(self.rules)}

    def send(self, cloud: Cloud) -> Effect:
        rules = [
            {**{key: it for key, it in asdict(rule).items() if it is not None}, "security_group_id": self.group.id}
            for rule in self.rules
        ]
        made = cloud.network.post("/security-group-rules", {"security_group_rules": rules}).body["security_group_rules"]
        return Effect(patch={self.group.id: {"rules": {**self.group.rules, **{it["id"]: Rule.of(it) for it in made}}}})


@frozen
class DeleteRule(OnSecurityGroup):
    action = "delete_security_group_rule"

    rule_id: str

    @property
    def subject(self) -> str:
        return self.rule_id

    def quota(self) -> dict[str, int]:
        return {"security_group_rules": -1}

    def send(self, cloud: Cloud) -> Effect:
        cloud.network.delete(f"/security-group-rules/{self.rule_id}")
        rules = {key: rule for key, rule in self.group.rules.items() if key != self.rule_id}
        return Effect(patch={self.group.id: {"rules": rules}})


@frozen
class DeleteSecurityGroup(OnSecurityGroup):
    action = "delete_security_group"
    ways_out = {  # noqa: RUF012 - a ClassVar of Write
        "SecurityGroupInUse": "Take the security group off the ports and rules that are not the group's, and run again."
    }

    def quota(self) -> dict[str, int]:
        return {"security_groups": -1, "security_group_rules": -len(self.group.rules)}

    def send(self, cloud: Cloud) -> Effect:
        cloud.network.delete(f"/security-groups/{self.group.id}")
        return Effect(drop=(self.group.id,))
