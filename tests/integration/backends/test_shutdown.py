# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A server is shut down before a disk that outlives it is taken away, as its hypervisor has seen it."""

import pytest

from tests.integration.scaling.support import BY_STATUS, NEXT, SPEC, ids, plain, run_as_forecast

pytestmark = pytest.mark.more

DATA = {"data_volumes": [{"name": "data", "size": 1}]}


def group(size, spec):
    return plain(size, launch_spec=spec, health_check=BY_STATUS, rolling_update={"max_unavailable": size})


def holders(project):
    return {it["name"]: [each["server_id"] for each in it["attachments"]] for it in project.volumes()}


def endings(project, servers):
    return {name: project.ending(key) for name, key in servers.items()}


def test_only_a_server_whose_volume_outlives_it_is_shut_down(project):
    """Field report 146."""
    project.module("scaling_group", **group(2, SPEC | DATA))
    first = ids(project)
    project.faults(ignore_shutdown="^web-2$")

    run_as_forecast(project, "scaling_group", **group(2, NEXT | DATA))

    second = ids(project)
    assert endings(project, first) == {"web-1": "clean", "web-2": "timeout"}
    assert holders(project) == {f"{name}-data": [key] for name, key in second.items()}

    project.module("scaling_group", name="web", state="absent", purge=True)
    assert endings(project, second) == {"web-1": "cut", "web-2": "cut"}


@pytest.mark.exclusive
def test_a_volume_leaves_a_host_that_is_down_only_by_consent(sandbox, project):
    """Field report 147."""
    project.module("scaling_group", **group(2, SPEC | DATA), placement={"policy": "anti-affinity"})
    first, lost = ids(project), project.server("web-1")
    for key in first.values():
        project.act(key, "os-resetState", {"state": "error"})
    sandbox.force_down(lost["OS-EXT-SRV-ATTR:host"])
    heal = {"with_volumes": True, "max_unhealthy": "100%"}

    result = project.fail("scaling_group_heal", group="web", timeout=20, **heal)

    assert (result["code"], f"`fenced: [{lost['id']}]`" in result["msg"]) == ("not_stopped", True)
    assert endings(project, first) == {"web-1": None, "web-2": "clean"}
    assert holders(project) == {"web-1-data": [lost["id"]], "web-2-data": [ids(project)["web-2"]]}

    variables = {"heal_group": "web", "scaled_service_fenced": lost["id"]}
    assert project.playbook("flotilla.openstack.heal", variables).rc == 0
    assert lost["id"] not in ids(project).values()
    assert holders(project) == {f"{name}-data": [key] for name, key in ids(project).items()}


@pytest.mark.soak
def test_a_teardown_shuts_down_from_each_state(project):
    """Field report 146."""
    project.module("scaling_group", **group(4, SPEC | DATA))
    servers = ids(project)
    for name, action in (("web-1", "pause"), ("web-2", "suspend"), ("web-3", "shelve"), ("web-4", "rescue")):
        project.act(servers[name], action)

    result = project.fail("scaling_group", name="web", state="absent")
    assert (result["code"], list(ids(project))) == ("not_stopped", ["web-4"])

    project.act(servers["web-4"], "unrescue")
    project.module("scaling_group", name="web", state="absent")
    assert endings(project, servers) == dict.fromkeys(servers, "clean")
    assert holders(project) == {f"{name}-data": [] for name in servers}
