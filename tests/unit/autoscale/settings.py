# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `autoscale`, from YAML as it is typed, through the module's own argument spec."""

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.scaling_options import SETTINGS
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.spelling import respelt
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options.autoscale import autoscale


def parsed(text, warnings=None):
    checked = ArgumentSpecValidator({"autoscale": SETTINGS["autoscale"]}).validate(
        respelt(SETTINGS, {"autoscale": yaml.safe_load(text)})
    )
    assert checked.error_messages == []
    return autoscale(checked.validated_parameters["autoscale"], ([] if warnings is None else warnings).append)


def schedule(text, warnings=None):
    return parsed(f"schedules: [{{name: day, min_size: 6, {text}}}]", warnings).schedules[0]
