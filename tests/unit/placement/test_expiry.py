# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 160: which moves a login that ends in 10 minutes may begin."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.lifetime import Lifetime
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._placement import expiry
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Method, Move, PlacedServer


@pytest.mark.parametrize(
    ("method", "status", "count", "begun"),
    [
        (Method.LIVE, "ACTIVE", 1, True),
        (Method.EVACUATE, "ACTIVE", 1, True),
        (Method.RESIZE, "VERIFY_RESIZE", 1, True),
        (Method.LIVE, "ACTIVE", 2, False),
        (Method.COLD, "ACTIVE", 1, False),
        (Method.RESIZE, "ACTIVE", 1, False),
        (Method.SHELVE, "ACTIVE", 1, False),
    ],
)
def test_only_a_move_that_could_be_left_half_done_is_refused(method, status, count, begun):
    cloud = SimpleNamespace(lifetime=Lifetime(lambda: 600, None, print), compute=SimpleNamespace(now=lambda: 0))
    servers = tuple(PlacedServer(f"id-{it}", f"app-{it}", "compute1", status=status) for it in range(count))
    with nullcontext() if begun else pytest.raises(Refused, match="the login ends at"):
        expiry.require_time(cloud, [Move(servers, ("compute1",) * count, "", method, "")], 600)
