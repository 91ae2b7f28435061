# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The audit and the repair, on breaches that Nova itself was made to commit."""

import pytest

from tests.integration.moves.scenes import boot_group, failure, force_onto, hosts, marked, migrations, statuses


@pytest.mark.more
def test_breaches_are_seen_by_every_role_and_mended_with_the_fewest_moves(project, new_project, sandbox):
    mover = sandbox.settings.role_to_migrate
    web = boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    db = boot_group(project, "db", "affinity", ["compute3"] * 3)
    boot_group(project, "cache", "soft-anti-affinity", ["compute4"] * 2)
    force_onto(project, web[1], "compute1")
    force_onto(project, db[0], "compute5")
    project.faults()

    audit = project.module("server_group_compliance_info", role="reader")
    assert not audit["compliant"]
    assert [(v["name"], v["severity"]) for v in audit["violations"]] == [
        ("cache", "soft"),
        ("db", "hard"),
        ("web", "hard"),
    ]
    assert audit["violations"][2]["hosts"] == [web[0]["hostId"]]
    assert "admin role" in failure(project, "server_group_compliance_info", all_projects=True)["msg"]

    operator = new_project(router=False)
    scope = {"role": "admin", "all_projects": True, "server_groups": [g["id"] for g in project.server_groups()]}
    audit = operator.module("server_group_compliance_info", **scope)
    assert [v["hosts"] for v in audit["violations"]] == [["compute4"], ["compute3", "compute5"], ["compute1"]]

    assert f"needs the {mover} role" in failure(project, "server_group_compliance")["msg"]
    assert "max_moves is 1" in failure(operator, "server_group_compliance", max_moves=1, **scope)["msg"]
    assert len(migrations(project)) == 2
    result = operator.module("server_group_compliance", **scope)
    assert (result["compliant"], [v["name"] for v in result["violations"]]) == (True, ["cache"])
    assert len(result["moves"]) == 2
    where = hosts(project)
    assert where["web-1"] != where["web-2"]
    assert {where["db-1"], where["db-2"], where["db-3"]} == {"compute3"}

    assert len(project.module("server_group_compliance", role=mover, include_soft=True)["moves"]) == 1
    assert hosts(project)["cache-1"] != hosts(project)["cache-2"]
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])
    with project.recording() as recording:
        assert not project.module("server_group_compliance", role="admin", include_soft=True)["changed"]
    assert not recording.writes


def test_a_member_mends_a_breach_by_shelving(project):
    web = boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    force_onto(project, web[1], "compute1")
    assert project.module("server_group_compliance", allow_downtime=True)["compliant"]
    assert len(set(hosts(project).values())) == 2
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])
