# SPDX-License-Identifier: GPL-3.0-or-later
"""Calling a module on the simulated cloud, from its options to its result."""

from dataclasses import dataclass, field
from importlib import import_module

from ansible_collections.flotilla.openstack.plugins.module_utils._ansible import launch_config_tasks, scaling_tasks
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.runner import Call
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.spelling import respelt
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import FlotillaError
from ansible_collections.flotilla.openstack.plugins.module_utils._core.report import Report

from .seam import Killed, SimulatedCloud, SimulatedOutside

TIMEOUT = 200


@dataclass
class Result:
    code: str | None = None
    """None if the task succeeded."""
    msg: str = ""
    plan: list = field(default_factory=list)
    values: dict = field(default_factory=dict)
    warnings: list = field(default_factory=list)
    writes: list = field(default_factory=list)
    summary: list = field(default_factory=list)
    details: list = field(default_factory=list)
    """All else that a user is shown: the reasons of the plan's steps, and the diff."""


def call(wire, module, options, *, check=False):
    spec = import_module(f"ansible_collections.flotilla.openstack.plugins.modules.{module}").OPTIONS
    wire.options = options
    task = Call({"wait": True, "timeout": TIMEOUT}, check, Report())
    task.cloud, code, message, before = SimulatedCloud(wire, read_only=check), None, "", len(wire.writes)
    try:
        task.params |= _filled(spec, respelt(spec, options))
        if module == "launch_config":
            launch_config_tasks.launch_config(task)
        else:
            getattr(scaling_tasks, module)(task, SimulatedOutside)
    except FlotillaError as error:
        code, message = error.code.value, str(error)
    except (Killed, KeyboardInterrupt):
        code = "interrupted"
    plan = [(it.action, it.target) for it in task.report.steps]
    report = task.report
    details = [*(it.reason for it in report.steps), report.before, report.after]
    return Result(code, message, plan, report.values, report.warnings, wire.writes[before:], report.summary, details)


def _filled(spec, given):
    """With the defaults, as Ansible gives them. Its own validator would take longer than most tasks."""
    filled = {name: option.get("default") for name, option in spec.items()} | given
    for name, value in given.items():
        if value is not None and (inner := spec.get(name, {}).get("options")):
            filled[name] = [_filled(inner, it) for it in value] if isinstance(value, list) else _filled(inner, value)
    return filled
