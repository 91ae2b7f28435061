# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a launch configuration module's options to its operation."""

from __future__ import annotations

from .._core.errors import InvalidInput
from .._scaling.operations import launch_configs
from .._scaling.options.names import config_name
from .runner import Call


def launch_config(call: Call) -> None:
    if call.params["state"] == "absent":
        name = _checked_name(call)
        launch_configs.delete(call.cloud, name, call.report, check_mode=call.check_mode, timeout=call.timeout)
    else:
        publish(call)


def publish(call: Call) -> launch_configs.Publication:
    name = _checked_name(call)
    return launch_configs.publish(
        call.cloud, name, call.params, call.report, check_mode=call.check_mode, timeout=call.timeout
    )


def _checked_name(call: Call) -> str:
    name, keep = config_name(call.params["name"]), call.params["keep_versions"]
    if keep is not None and keep < 1:
        raise InvalidInput("`keep_versions` must be at least 1.")
    return name


def launch_config_info(call: Call) -> None:
    call.report.values["launch_configs"] = launch_configs.describe(call.cloud, call.params["name"], call.report)
