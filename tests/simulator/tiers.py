# SPDX-License-Identifier: GPL-3.0-or-later
"""Calls service_tiers, and goes through a description as the playbooks do."""

from contextlib import nullcontext

from ansible_collections.flotilla.openstack.plugins.module_utils._ansible import connection, scaling_options, tier_tasks
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.runner import Call, attempt, result_of
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.spelling import respelt
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.tier_options import Tier
from ansible_collections.flotilla.openstack.plugins.module_utils._core.report import Report

from .modules import TIMEOUT, _filled
from .project import Project
from .seam import Killed, SimulatedCloud, SimulatedOutside, Wire
from .services import glance


def _options(spec, given):
    spec = {**connection.OPTIONS, **spec}
    return _filled(spec, respelt(spec, {"timeout": TIMEOUT, **given}))


class Service:
    """`tiers` has each tier's options of scaling_group by name, with those of launch_config under `recipe`."""

    def __init__(self, **tiers):
        self.project, self.tiers, self.logins, self.before_write = Project(0), tiers, 0, lambda write: None
        for name in ("good-1", "good-2", "sick-1"):
            glance.upload(self.project, name)
        self.troubled_by(None)

    def troubled_by(self, trouble):
        self.wire = Wire(self.project, lambda write: nullcontext(self.before_write(write)), trouble)

    def call(self, names=None, *, act=None, check=False, **more):
        tiers = [self._tier(name, more) for name in names or self.tiers]
        task = Call(_options({}, {"tiers": tiers, "described": list(self.tiers), "act": act}), check, Report())
        failure = attempt(lambda it: tier_tasks.service_tiers(it, SimulatedOutside, self._log_in, diff=True), task)
        return {**result_of(task, failure, diff=True), "warnings": task.report.warnings}

    def survey(self, names=None, **more):
        before = len(self.wire.writes)
        result = self.call(names, **more)
        assert "tiers" in result, result
        assert self.wire.writes[before:] == []
        return result["tiers"]

    def deploy(self, names=None, **more):
        """Each tier's result, up to the first that fails. Each call has only its own tier."""
        results = {}
        for name in names or self.tiers:
            try:
                results[name] = self.call([name], act=name, **more)
            except Killed:
                results[name] = {"code": "killed", "msg": ""}
            if "code" in results[name]:
                break
        return results

    def teardown(self, names=None, **more):
        return self.deploy(names or list(self.tiers)[::-1], state="absent", **more)

    def _tier(self, name, more):
        group = {"name": name, "launch_config": name, **self.tiers[name], **more}
        recipe = group.pop("recipe", None)
        config = recipe and _options(scaling_options.LAUNCH_CONFIG, {"name": group["launch_config"], **recipe})
        return Tier(name, _options(scaling_options.SCALING_GROUP, group), config)

    def _log_in(self, call):
        self.logins += 1
        return SimulatedCloud(self.wire, read_only=call.check_mode)
