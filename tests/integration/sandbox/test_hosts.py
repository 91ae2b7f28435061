# SPDX-License-Identifier: GPL-3.0-or-later
"""The compute hosts and their faults."""

import pytest

HOST = "OS-EXT-SRV-ATTR:host"


@pytest.mark.more
def test_boot_and_migration_faults(new_project):
    project = new_project(router=False)
    project.faults(boot_seconds=600, fail_boot="^bad$", fail_boot_image="-next$")
    servers = [
        project.boot(name, image=image, network=False, wait=False)
        for name, image in (("good", "cirros"), ("bad", "cirros"), ("new", "cirros-next"))
    ]
    assert {server["status"] for server in project.servers()} == {"BUILD"}

    project.faults(fail_boot="^bad$", fail_boot_image="-next$", fail_migrate="good")
    good, bad, new = (project.settled(server["id"]) for server in servers)
    assert [good["status"], bad["status"], new["status"]] == ["ACTIVE", "ERROR", "ERROR"]

    move = {"host": None, "block_migration": "auto"}
    assert project.act(good["id"], "os-migrateLive", move)[HOST] == good[HOST]
    project.faults()
    assert project.act(good["id"], "os-migrateLive", move)[HOST] != good[HOST]


@pytest.mark.more
@pytest.mark.exclusive
def test_an_evacuated_host_can_be_restored(new_project, sandbox, wait_until):
    project = new_project(router=False)
    server = project.boot("refugee", host="compute1", network=False)
    sandbox.disable("compute1")
    sandbox.force_down("compute1")
    assert project.act(server["id"], "evacuate", {})["status"] != "ERROR"
    wait_until(lambda: project.server("refugee")[HOST] != "compute1")  # Nova notes the host after the task has ended

    sandbox.restore()
    assert {(service["state"], service["status"]) for service in sandbox.services().values()} == {("up", "enabled")}
    assert project.boot("settler", host="compute1", network=False)[HOST] == "compute1"


def test_only_an_exclusive_test_may_touch_a_host(sandbox):
    with pytest.raises(AssertionError, match=r"pytest\.mark\.exclusive"):
        sandbox.disable("compute1")
