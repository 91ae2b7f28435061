# SPDX-License-Identifier: GPL-3.0-or-later
"""`cloud_check` says what the modules then do, and leaves nothing behind."""

import socket

import pytest

from tests.integration.ecosystem.support import SPEC

QUICK = {"FLOTILLA_LEASE_SECONDS": "3"}


def unusable(result):
    """But for Heat's, which only some sandboxes run."""
    return {name for name, feature in result["features"].items() if not feature["usable"]} - {"heat_stacks"}


@pytest.mark.traffic
def test_a_member_s_check_only_reads_and_foretells_the_refusals(sandbox, project):
    project.quota(floating_ips=0, server_group_members=10, instances=5)
    project.boot("other", network=False)
    with project.recording() as recorded:
        found = project.run("cloud_check")

    assert (recorded.writes, found["changed"], found["probe"]) == ([], False, "skipped")
    assert unusable(found) == {"migrate", "drain"}
    assert found["quotas"]["instances"] == {"limit": 5, "used": 1}
    assert "member" in found["roles"] and "router" in found["extensions"]
    assert not any(it["error"] for it in found["services"].values())
    assert found["features"]["heat_stacks"]["usable"] == sandbox.settings.heat
    assert "floating_ips" in found["features"]["floating_ips"]["limits"][0]
    assert "`admin`" in found["features"]["drain"]["remedy"]
    assert project.fail("host_drain", hosts=["compute1"], check=True)["code"] == "forbidden"
    group = {"name": "web", "launch_spec": SPEC, "desired_capacity": 1, "floating_ip": {"network": "public"}}
    assert project.fail("scaling_group", **group)["code"] == "quota"


def test_the_playbook_probes_and_leaves_nothing(project):
    with project.recording() as recorded:
        outcome = project.playbook("cloud_check", {"cloud_check_probe": "true"})

    assert (outcome.rc, outcome.changed, outcome.stats["cloud_check"]["probe"]) == (0, [], "passed"), outcome
    assert "yes  scaling" in outcome.output and "NO   drain" in outcome.output
    assert {it.service for it in recorded.writes} == {"glance", "keystone"}
    assert [it.status for it in recorded.writes if it.method == "POST"].count(409) == 1
    assert project.records() == []


@pytest.mark.more
@pytest.mark.traffic
def test_roles_and_services_decide(project):
    assert unusable(project.run("cloud_check", role="admin")) == set()
    assert unusable(project.run("cloud_check", role="manager")) == {"drain"}
    read = project.run("cloud_check", role="reader", probe=True)
    assert (set(read["features"]) - unusable(read) - {"heat_stacks"}, read["probe"]) == (
        {"inventory", "audit"},
        "failed",
    )
    assert all("`admin`" in read["features"][name]["remedy"] for name in ("migrate", "drain"))

    project.hide("octavia", "designate", "cinder")
    with project.recording() as recorded:
        found = project.run("cloud_check", role="admin", probe=True, check=True)
    assert (unusable(found), found["probe"], recorded.writes) == (
        {"volumes", "snapshots", "load_balancers", "dns"},
        "skipped",
        [],
    )
    assert "no Designate" in found["features"]["dns"]["reason"]


@pytest.mark.more
def test_what_fails_is_a_finding(project):
    refused = {"status": 403, "times": -1}
    project.faults(
        http=[{"service": "glance", "match": "POST /v2/images", **refused}, {"match": "/volumes", **refused}]
    )
    assert "scaling" not in unusable(found := project.run("cloud_check"))
    assert "Cinder answered" in found["features"]["volumes"]["reason"]

    found = project.run("cloud_check", probe=True)
    assert found["probe"] == "failed" and "add_image" in found["features"]["scaling"]["reason"]
    assert not {"inventory", "audit", "resize"} & unusable(found)


@pytest.mark.more
@pytest.mark.parametrize("version", ["", "/v2"])
def test_endpoints_that_override_the_catalog(sandbox, project, version):
    def usable(**endpoints):
        overrides = {f"{service}_endpoint_override": url for service, url in endpoints.items()}
        cloud = {"auth": project.auth("admin"), "image_api_version": "2", **overrides}
        features = project.run("cloud_check", cloud=cloud)["features"]
        return [name for name in ("scaling", "drain") if features[name]["usable"]]

    url = sandbox.settings.endpoint
    assert usable(image=url("glance") + version, compute=url("nova"), placement=url("placement")) == [
        "scaling",
        "drain",
    ]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert usable(placement=f"http://127.0.0.1:{closed.getsockname()[1]}") == ["scaling"]


@pytest.mark.soak
def test_the_next_probe_removes_what_a_killed_one_left(project, wait_until):
    project.faults(http=[{"service": "glance", "match": "POST", "body_match": "writer", "after": True, "hang": 60}])
    run = project.spawn("cloud_check", probe=True, env=QUICK)
    wait_until(lambda: sum(it["flotilla_kind"] == "probe" for it in project.records()) == 2, what="two generations")
    run.kill()
    project.faults()

    assert project.run("cloud_check", probe=True)["probe"] == "passed"
    assert project.records() == []
