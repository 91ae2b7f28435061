# SPDX-License-Identifier: GPL-3.0-or-later
"""Adjustments, chosen members, health and healing."""

import pytest

from tests.integration.scaling.support import (
    HTTP,
    NEXT,
    SPEC,
    addresses,
    assert_idle,
    ids,
    images,
    plain,
    refused,
    run_as_forecast,
    web,
)


def test_adjustments_are_clamped_cooled_down_and_applied_once(project, wait_until):
    project.module("launch_config", name="app", **SPEC)
    project.module("scaling_group", name="web", launch_config="app", max_size=3, rolling_update={})
    project.module("launch_config", name="app", **NEXT)
    by_half = {
        "group": "web",
        "adjustment": 50,
        "adjustment_type": "percent_change_in_capacity",
        "request_id": "тревога 1",
    }

    assert run_as_forecast(project, "scaling_adjustment", **by_half)["applied"]
    assert images(project) == {"web-1": "cirros"}
    assert "already been applied" in assert_idle(project, "scaling_adjustment", **by_half)["reason"]

    assert "its maximum" in project.run("scaling_adjustment", group="web", adjustment=5, cooldown=3600)["reason"]
    assert list(images(project).values()) == ["cirros"] * 3
    skipped = assert_idle(project, "scaling_adjustment", group="web", adjustment=-1)
    assert not skipped["applied"] and 3000 < skipped["cooldown_remaining"] <= 3600
    assert f"cooldown for another {skipped['cooldown_remaining']} s" in skipped["reason"]

    project.run("scaling_adjustment", group="web", adjustment=1, adjustment_type="exact_capacity", ignore_cooldown=True)
    assert list(ids(project)) == ["web-1"]
    history = project.run("scaling_group_info", name="web")["scaling_groups"][0]["history"]
    assert [it["detail"].split(";")[0] for it in history] == [
        "size 3 to 1",
        "size 1 to 3",
        "size 0 to 1",
        "size 0, version 1",
    ]
    assert history[2]["reason"] == "scaling_adjustment +50%, request тревога 1"


def test_members_are_protected_removed_and_replaced(project):
    project.module("scaling_group", **web(3, min_size=1))
    before, own = ids(project), addresses(project)

    def member(*members, **options):
        return {"group": "web", "members": list(members), **options}

    run_as_forecast(project, "scaling_group_member", **member("web-3", protected=True))
    assert "protected members: web-3" in refused(project, "scaling_group", name="web", state="absent")
    run_as_forecast(project, "scaling_group_member", **member("web-1", state="absent"))
    assert list(ids(project)) == ["web-2", "web-3"]
    assert (
        assert_idle(project, "scaling_group_member", **member("web-1", state="absent"))["scaling_group"][
            "desired_capacity"
        ]
        == 2
    )

    run_as_forecast(project, "scaling_group_member", **member(before["web-2"], state="replaced"))
    assert ids(project)["web-2"] != before["web-2"]
    assert addresses(project) == {name: own[name] for name in ("web-2", "web-3")}
    assert_idle(project, "scaling_group_member", **member(before["web-2"], state="replaced"))

    project.module("scaling_group", name="web", desired_capacity=1, launch_spec=NEXT, rolling_update={})
    assert ids(project) == {"web-3": before["web-3"]}
    assert "`min_size`" in refused(project, "scaling_group_member", **member("web-3", state="absent", protected=False))


def test_healing_is_opt_in_cautious_and_keeps_the_address(project):
    project.module("scaling_group", **web(3, health_check={**HTTP, "grace_period": 3600}))
    before, own = ids(project), addresses(project)
    project.faults(sick=before["web-1"], dead=before["web-2"])
    assert_idle(project, "scaling_group_heal", group="web")
    project.module("scaling_group", name="web", health_check=HTTP)

    with project.recording() as log:
        members = project.run("scaling_group_info", name="web", health=True)["scaling_groups"][0]["members"]
    assert [it["health"] for it in members] == ["unhealthy", "unhealthy", "healthy"]
    assert log.writes == []
    assert "2 of 3 members look unhealthy" in refused(project, "scaling_group_heal", group="web")
    assert ids(project) == before

    tcp = {**HTTP, "type": "tcp"}
    result = run_as_forecast(project, "scaling_group", name="web", health_check=tcp, heal={"enabled": True})

    assert [name for name, key in ids(project).items() if key != before[name]] == result["replaced"] == ["web-2"]
    assert addresses(project) == own
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.more
def test_healing_spares_stopped_members_and_those_with_volumes(project):
    """Promise 4."""
    project.module(
        "scaling_group", **plain(2, launch_spec={**SPEC, "boot_from_volume": True, "volume_size": 1}, heal={})
    )
    before = ids(project)
    project.act(before["web-1"], "os-resetState", {"state": "error"})
    project.act(before["web-2"], "os-stop")

    assert "with_volumes" in str(assert_idle(project, "scaling_group", name="web")["warnings"])
    project.run("scaling_group_heal", group="web", with_volumes=True)

    assert [(it["id"] == before[it["name"]], it["status"]) for it in project.servers()] == [
        (False, "ACTIVE"),
        (True, "SHUTOFF"),
    ]
    assert len(project.volumes()) == 2
