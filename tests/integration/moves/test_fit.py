# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What Placement and the servers' devices rule out is refused before any downtime."""

import pytest

from tests.integration.moves.scenes import boot_group, failure, hosts, migrations, statuses

pytestmark = pytest.mark.exclusive

HOST = "compute6"
DRAIN = {"role": "admin", "host": HOST, "allow_downtime": True}


def refusal(project, module="host_drain", **task):
    """The message, which check mode gives too. Neither run may write."""
    with project.recording() as recording:
        real, rehearsal = (failure(project, module, check=check, **task) for check in (False, True))
    assert not recording.writes
    assert (real["msg"], real["code"]) == (rehearsal["msg"], "blocked")
    return real["msg"]


@pytest.mark.soak
def test_a_group_is_shelved_only_for_a_host_with_its_trait_and_devices_for_all(project, hardware):
    """Field report 67."""
    hardware.traits(HOST, "CUSTOM_FAST")
    hardware.gpus(HOST, 2)
    flavor = hardware.flavor({"trait:CUSTOM_FAST": "required", "resources:CUSTOM_GPU": "1"})
    boot_group(project, "db", "affinity", [HOST, HOST], flavorRef=flavor)
    hardware.gpus("compute2", 2)
    with project.recording() as recording:
        said = refusal(project, **DRAIN)
    assert "db-1, db-2: " in said and said.count("needs the trait CUSTOM_FAST") == 1
    assert sum("CUSTOM_FAST" in request.query for request in recording.requests) == 2  # once in each run

    hardware.traits("compute4", "CUSTOM_FAST")
    hardware.gpus("compute4", 1)
    assert "no room for 2 CUSTOM_GPU on compute4" in refusal(project, **DRAIN).replace("compute1, compute3, ", "")

    hardware.traits("compute2", "CUSTOM_FAST")
    result = project.module("host_drain", **DRAIN)
    assert (hosts(project), result["refusals"]) == ({"db-1": "compute2", "db-2": "compute2"}, [])


@pytest.mark.soak
@pytest.mark.parametrize("volume_size", [None, 1], ids=["image", "volume"])
def test_the_trait_of_an_image_decides_the_host(project, hardware, volume_size):
    hardware.traits(HOST, "CUSTOM_FAST")
    image = project.conn.image.create_image(
        "picky", data=b"disk", disk_format="raw", container_format="bare", **{"trait:CUSTOM_FAST": "required"}
    )
    project.boot("app", HOST, image=image.name, volume_size=volume_size, network=False)
    assert "needs the trait CUSTOM_FAST" in refusal(project, **DRAIN)
    hardware.traits("compute3", "CUSTOM_FAST")
    assert project.module("host_drain", **DRAIN)["refusals"] == []
    assert (hosts(project), len(migrations(project))) == ({"app": "compute3"}, 1)


@pytest.mark.soak
def test_what_only_placement_knows_is_foreseen_for_a_move_and_a_resize(project, hardware):
    project.boot("app", HOST, flavor="m1.small", network=False)
    hardware.limit_vcpus("compute2", 1)
    said = refusal(project, "server_migrate", role="admin", server="app", host="compute2")
    assert "Placement cannot allocate" in said and "2 VCPU" in said
    flavor = hardware.flavor({"trait:HW_CPU_X86_AVX2": "required"})
    project.boot("tiny", HOST, network=False)
    assert "trait HW_CPU_X86_AVX2" in refusal(project, "server_resize", role="admin", server="tiny", flavor=flavor)


@pytest.mark.soak
def test_a_group_is_not_shelved_out_of_the_aggregate_that_its_flavor_asks_for(project, hardware):
    hardware.aggregate([HOST], {"ssd": "true"})
    flavor = hardware.flavor({"aggregate_instance_extra_specs:ssd": "true"})
    boot_group(project, "db", "affinity", [HOST, HOST], flavorRef=flavor)
    assert "an aggregate with ssd=true" in refusal(project, **DRAIN)


@pytest.mark.soak
def test_a_member_with_a_vtpm_keeps_its_peers_from_being_shelved(project, hardware):
    """Field report 68."""
    hardware.traits(HOST, *(f"COMPUTE_SECURITY_TPM_{name}" for name in ("2_0", "TIS", "SECRET_SECURITY_USER")))
    group = project.server_group("db", "affinity")
    project.boot("db-1", HOST, group, network=False)
    project.boot("db-2", HOST, group, network=False, flavorRef=hardware.flavor({"hw:tpm_version": "2.0"}))
    assert "db-2: it has a vTPM, which rules out shelving" in refusal(project, **DRAIN)


@pytest.mark.soak
def test_a_pin_that_nova_does_not_show_is_not_crossed(sandbox, project):
    """Field report 68. Nova's version document is made to offer no more than 2.95."""
    boot_group(project, "db", "affinity", [HOST, HOST], availability_zone="az2")
    sandbox.disable("compute2", "compute4")
    document = sandbox.api.call("GET", "nova", "")
    document["version"]["version"] = "2.95"
    sandbox.faults(http=[{"match": "^GET /v2.1/?$", "times": -1, "status": 200, "body": document}])
    assert "may be pinned to zone az2" in refusal(project, **DRAIN)
    forced = {"role": "admin", "server": "db-1", "host": "compute1", "force": True}
    assert "may be pinned to zone az2" in refusal(project, "server_migrate", **forced)


@pytest.mark.soak
def test_a_destination_that_is_lost_after_the_plan_costs_no_downtime(sandbox, project, wait_until):
    boot_group(project, "db", "affinity", [HOST, HOST])
    sandbox.disable("compute1", "compute3", "compute4", "compute5")
    project.faults(http=[{"match": "^PUT /v2.1/os-services/", "after": True, "hang": 600}])
    with project.recording() as recording:
        run = project.spawn("host_drain", **DRAIN)
        wait_until(lambda: recording.faulted)
        sandbox.disable("compute2")
        project.faults()
        assert "disabled" in run.result()["msg"]
    assert [request.method for request in recording.writes] == ["PUT"]
    assert statuses(project) == {"db-1": "ACTIVE", "db-2": "ACTIVE"}
