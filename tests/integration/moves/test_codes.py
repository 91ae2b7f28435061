# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A failure's `code`, and the `summary`, as a playbook gets them."""

import pytest

from tests.integration.moves.scenes import ACTION, boot_group, failure, force_onto, hosts, statuses


@pytest.mark.more
def test_the_code_tells_a_missing_role_from_every_other_cause(project, sandbox):
    mover = sandbox.settings.role_to_migrate
    web = boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    force_onto(project, web[1], "compute1")
    project.faults()

    def code(module, **options):
        return failure(project, module, **options)["code"]

    assert code("host_drain", host="compute1") == "forbidden"
    assert code("server_group_compliance", max_moves=0) == "blocked"
    assert code("server_resize", role="reader", server="web-1", flavor="m1.small") == "forbidden"
    project.quota(cores=2)
    assert code("server_resize", server="web-1", flavor="m1.large") == "quota"

    # A manager would move the other member.
    project.admin.compute.post(f"/servers/{web[0]['id']}/action", json={"lock": None}).raise_for_status()
    assert code("server_group_compliance") == "forbidden"
    assert code("server_migrate", server="web-1", away_from="compute1") == "blocked"

    project.faults(http=[{"match": ACTION, "status": 403, "body": {"forbidden": {"message": "Not for any role."}}}])
    assert code("server_group_compliance", role=mover) == "blocked"
    project.faults(fail_migrate="web-2")
    assert code("server_group_compliance", role=mover) == "move_failed"
    assert set(hosts(project).values()) == {"compute1"}

    project.faults()
    task = {"role": "admin", "server": "web-2", "host": "compute3"}
    assert project.module("server_migrate", check=True, **task)["summary"] == [
        "live migrate web-2: compute1 -> compute3"
    ]
    project.faults(migrate_seconds=600)
    assert code("server_migrate", timeout=1, **task) == "timeout"
    assert statuses(project) == {"web-1": "ACTIVE", "web-2": "MIGRATING"}
    project.faults()
    assert project.settled(web[1]["id"])["status"] == "ACTIVE"


@pytest.mark.soak
@pytest.mark.parametrize("refused", ["GET /v2.1/os-migrations", ACTION], ids=["listing", "action"])
def test_a_manager_whom_nova_refuses_is_told_to_be_admin(project, refused):
    """Field report 76. The sandbox answers as the policy of Nova 31 does."""
    project.boot("app", "compute1", network=False)
    body = {"forbidden": {"message": "Policy doesn't allow this to be performed."}}
    project.faults(http=[{"match": refused, "times": -1, "status": 403, "body": body}])
    result = failure(project, "server_migrate", role="manager", server="app", away_from="compute1")
    assert "live migration needs the admin role" in result["msg"] and "manager" not in result["msg"]
    assert (result["code"], hosts(project)) == ("forbidden", {"app": "compute1"})
