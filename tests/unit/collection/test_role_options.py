# SPDX-License-Identifier: GPL-3.0-or-later
"""What the scaling roles hand to their modules when the user sets nothing."""

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs import requests

from tests.unit.collection.support import load

ROLES = ("scaled_service", "rollout", "scale", "heal", "autoscale", "standby", "power")


@pytest.mark.parametrize("role", ROLES[2:])
def test_only_a_deployment_or_a_rollout_names_a_version(role):
    """Field report 115."""
    versions = ("launch_config", "launch_config_version", "launch_spec", "rollout", "vars")
    request = requests.of_role(role, dict.fromkeys(("group", "state", *versions), "given"))
    assert {*request.options, *request.again().options}.isdisjoint(versions)


def test_no_default_of_a_role_hides_a_module_s():
    defaults = {name: it for role in ROLES for name, it in load(f"roles/{role}/defaults/main.yml").items()}
    own = {name for name, it in defaults.items() if it not in ("", [], {})}
    assert own == {"scaled_service_state", "scaled_service_purge", "heal_restore_placement", "standby_enabled"}
