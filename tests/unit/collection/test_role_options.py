# SPDX-License-Identifier: GPL-3.0-or-later
"""What the scaling roles hand to their modules when the user sets nothing."""

import pytest

from tests.unit.collection.support import load

ROLES = ("scaled_service", "rollout", "scale", "heal", "autoscale", "standby", "power")


@pytest.mark.parametrize("role", ROLES[2:])
def test_only_a_deployment_or_a_rollout_names_a_version(role):
    """Field report 115."""
    (task,) = load(f"roles/{role}/tasks/run.yml")
    named = {*task["vars"]["lifecycle_options"], *task["vars"].get("lifecycle_later_options", ())}
    assert named.isdisjoint({"launch_config", "launch_config_version", "launch_spec", "rollout"})


def test_no_default_of_a_role_hides_a_module_s():
    defaults = {name: it for role in ROLES for name, it in load(f"roles/{role}/defaults/main.yml").items()}
    own = {name for name, it in defaults.items() if it not in ("", [], {}) and "scaled_service_" not in str(it)}
    assert own == {"scaled_service_state", "scaled_service_purge", "heal_restore_placement", "standby_enabled"}
