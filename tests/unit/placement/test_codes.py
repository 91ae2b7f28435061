# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which `code` a blocked server and a failed task get."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Code
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.codes import code_of_run
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Access, Method, NoRoute, Terms
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.move import plan_move

from tests.unit.placement.layouts import layout_of


def tried(method, code):
    return Terms(ruled_out={"a": {method: NoRoute("that needs the admin role", code)}})


@pytest.mark.parametrize(
    ("access", "server", "terms", "expected"),
    [
        (Access.MEMBER, {}, Terms(), "forbidden"),
        (Access.MANAGER, {}, Terms(Method.EVACUATE), "forbidden"),
        (Access.MEMBER, {"locked": True}, Terms(), "blocked"),
        (Access.MEMBER, {"status": "ERROR"}, Terms(), "blocked"),
        (Access.MEMBER, {"status": "SUSPENDED"}, Terms(), "blocked"),
        (Access.MEMBER, {}, tried(Method.SHELVE, Code.MOVE_FAILED), "move_failed"),
        (Access.MEMBER, {}, tried(Method.SHELVE, Code.QUOTA), "quota"),
        (Access.MANAGER, {}, tried(Method.LIVE, Code.MOVE_FAILED), "move_failed"),
        (Access.MANAGER, {}, tried(Method.LIVE, Code.FORBIDDEN), "forbidden"),
        (Access.ADMIN, {"units": 9}, Terms(), "blocked"),
    ],
)
def test_the_code_of_a_server_follows_from_the_cause_and_not_from_its_words(access, server, terms, expected):
    layout = layout_of({"h1": "a", "h2": ""}, servers={"a": server}, access=access)
    plan = plan_move(layout, [layout.servers["a"]], terms, away_from=["h1"])
    assert [entry.code for entry in plan.blocked] == [expected]


@pytest.mark.parametrize(
    ("codes", "as_manager", "expected"),
    [
        (["forbidden", "forbidden"], None, "forbidden"),
        (["forbidden", "blocked"], None, "blocked"),
        (["forbidden", "blocked"], [], "forbidden"),
        (["forbidden"], ["blocked"], "blocked"),
        (["forbidden", "move_failed"], [], "move_failed"),
        (["timeout", "move_failed", "quota"], None, "move_failed"),
        (["blocked", "quota", "timeout"], None, "timeout"),
    ],
)
def test_a_task_is_forbidden_only_if_a_role_is_all_that_it_lacks(codes, as_manager, expected):
    assert code_of_run(codes, as_manager) == expected
