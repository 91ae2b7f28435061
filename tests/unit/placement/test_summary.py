# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `summary` of a run of moves."""

from ansible_collections.flotilla.openstack.plugins.module_utils._core.report import Report
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.act.endings import Moved, MoveStatus
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.journal import Journal
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import (
    Flavor,
    Method,
    PlacedServer,
    host_id,
)


def summary(*entries, flavor=None):
    journal = Journal(Report())
    journal.record(entries, flavor)
    return journal.report.summary


def moved(name, method, source, destination, status=MoveStatus.DONE):
    return Moved(PlacedServer(name, name, source, flavor="tiny"), method, source, destination, status, "why")


def test_servers_that_share_a_route_share_a_line():
    assert summary(
        moved("web-1", Method.LIVE, "h1", "h5"),
        moved("db-1", Method.COLD, "h1", "h5"),
        moved("web-2", Method.LIVE, "h1", "h5"),
    ) == ["live migrate web-1, web-2: h1 -> h5", "cold migrate db-1: h1 -> h5"]


def test_a_failed_attempt_that_changed_nothing_has_no_line():
    assert summary(moved("a", Method.LIVE, "h1", "h2", MoveStatus.FAILED)) == []


def test_a_resize_names_the_flavors():
    entries = moved("a", Method.RESIZE, "h1", "h2"), moved("b", Method.RESIZE, "h3", "")
    assert summary(*entries, flavor=Flavor("2", "small", (), 1)) == ["resize a, b: tiny -> small"]


def test_a_host_id_is_shortened():
    source = host_id("project", "h1")
    assert summary(moved("a", Method.LIVE, source, "")) == [
        f"live migrate a: host {source[:8]} -> the scheduler's choice"
    ]


def test_a_large_drain_stays_short():
    lines = summary(*(moved(f"s{index}", Method.LIVE, "h", f"h{index}") for index in range(500)))
    assert (len(lines), lines[-1]) == (21, "and 480 more, which `plan` lists")
