# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded stories, in shards that run side by side. SIMULATOR_SEED draws others."""

import os

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.runner import collect_rarely

from .machine import explore

FIRST_SEED = int(os.environ.get("SIMULATOR_SEED", "0"))
_SEEDS_OF_A_SHARD = 1000


@pytest.mark.parametrize(
    ("shard", "tasks"),
    [*((it, 1250) for it in range(4)), *(pytest.param(it, 5000, marks=pytest.mark.soak) for it in range(4, 44))],
)
def test_the_promises_hold_however_the_features_combine(shard, tasks):
    collect_rarely()
    explore(tasks, FIRST_SEED + shard * _SEEDS_OF_A_SHARD)
