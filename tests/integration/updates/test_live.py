# SPDX-License-Identifier: GPL-3.0-or-later
"""`method: auto`: what changes while a server runs, and what still takes a new one."""

import pytest

from tests.integration.harm import scenes
from tests.integration.harm.scenes import (
    assert_refused,
    assert_says,
    assert_warns,
    failure,
    holders,
    kill_after,
    members,
)
from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    SPEC,
    assert_idle,
    delete_server,
    ids,
    images,
    plain,
    run_as_forecast,
)
from tests.integration.updates.scenes import (
    AUTO,
    add_security_group,
    address_pairs,
    flavors,
    metadata,
    nova_actions,
    security_groups,
    tags,
    with_pairs,
)


def test_all_that_can_change_live_does_and_what_others_added_stays(project):
    """Promises 2, 6, 7 and 10."""
    groups = {name: add_security_group(project, name) for name in ("old", "new", "by-hand")}
    first = {
        **with_pairs(SPEC, "10.0.0.1"),
        "metadata": {"tier": "a", "old key.json": "x"},
        "tags": ["kept", "old #1?"],
        "description": "first",
        "security_groups": ["old"],
    }
    project.module("scaling_group", **plain(2, launch_spec=first, health_check=HTTP, rolling_update=AUTO))
    before, port, call = ids(project), project.ports()[0], project.client().call
    call("POST", "nova", f"/servers/{before['web-1']}/metadata", {"metadata": {"backup": "daily"}})
    call("PUT", "nova", f"/servers/{before['web-1']}/tags/audited")
    pairs = [{"ip_address": it} for it in ("10.0.0.1", "10.0.0.99")]
    both = [groups["old"], groups["by-hand"]]
    scenes.update(project, "port", port["id"], security_groups=both, allowed_address_pairs=pairs)
    second = {
        **with_pairs(SPEC, "10.0.0.2"),
        "metadata": {"tier": "b", "me": "%name%"},
        "substitute": True,
        "tags": ["kept", "new 100%"],
        "security_groups": ["new"],
        "data_volumes": [{"name": "logs", "size": 1}],
    }

    result = run_as_forecast(project, "scaling_group", name="web", launch_spec=second)

    one, two = project.servers()
    assert ids(project) == before
    assert (metadata(one), metadata(two)) == (
        {"tier": "b", "me": "web-1", "backup": "daily"},
        {"tier": "b", "me": "web-2"},
    )
    assert (tags(one), tags(two)) == ({"kept", "new 100%", "audited"}, {"kept", "new 100%"})
    assert (one["description"], two["description"]) == (None, None)
    assert security_groups(project) == {"web-1": {"new", "by-hand"}, "web-2": {"new"}}
    assert address_pairs(project) == {"web-1": {"10.0.0.2", "10.0.0.99"}, "web-2": {"10.0.0.2"}}
    assert [holders(it) for it in project.volumes()] == [[one["id"]], [two["id"]]]
    assert nova_actions(project, "web-1") == ["attach_volume"]
    assert (result["updated"], result["replaced"]) == (["web-1", "web-2"], [])
    assert members(result, "launch_config_version") == {"web-1": 2, "web-2": 2}
    assert_says(result["summary"][-1], "update web-1, web-2 live:", "metadata", "security_groups", "volumes")
    assert_idle(project, "scaling_group", name="web", launch_spec=second)


@pytest.mark.more
def test_a_canary_holds_a_live_update_and_an_image_still_replaces(project):
    project.module("scaling_group", **plain(2, health_check=BY_STATUS))
    before, second = ids(project), {**SPEC, "metadata": {"tier": "b"}}

    held = run_as_forecast(project, "scaling_group", name="web", launch_spec=second, rollout={**AUTO, "canary": 1})

    assert ([metadata(it) for it in project.servers()], ids(project)) == ([{"tier": "b"}, {}], before)
    assert_says(held["summary"][-1], "hold the canary at 1 of 2")
    run_as_forecast(project, "scaling_group", name="web", launch_spec=SPEC, rollout=AUTO)
    assert ([metadata(it) for it in project.servers()], ids(project)) == ([{}, {}], before)

    third = {**NEXT, "metadata": {"tier": "c"}}
    result = run_as_forecast(project, "scaling_group", name="web", launch_spec=third, rollout=AUTO)

    assert (set(images(project).values()), result["updated"]) == ({"cirros-next"}, [])
    assert_says(result["summary"][-1], "replace web-1, web-2", "a change of image takes a new server")


@pytest.mark.more
def test_drifted_members_go_back_to_their_recipe_each_by_its_own_route(project):
    spec = scenes.with_data({**SPEC, "metadata": {"tier": "a"}, "tags": ["prod"]})
    project.module("scaling_group", **plain(4, launch_spec=spec, rolling_update=AUTO, health_check=BY_STATUS))
    before, call = ids(project), project.client().call
    call("POST", "nova", f"/servers/{before['web-1']}/metadata", {"metadata": {"tier": "z", "backup": "daily"}})
    call("DELETE", "nova", f"/servers/{before['web-1']}/tags/prod")
    scenes.update(project, "port", project.ports()[0]["id"], security_groups=[add_security_group(project, "open")])
    scenes.detach(project, before["web-1"], project.volumes()[0]["id"])
    scenes.resize(project, before["web-2"], "m1.small")
    project.act(before["web-3"], "rebuild", {"imageRef": scenes.image_id(project, "cirros-next")})
    assert_warns(assert_idle(project, "scaling_group", name="web"), "web-2", "`rollout: {drifted: true}`")

    result = run_as_forecast(project, "scaling_group", name="web", rollout={"drifted": True})

    one = project.server("web-1")
    assert [result[key] for key in ("updated", "resized", "replaced")] == [["web-1"], ["web-2"], ["web-3"]]
    assert [name for name, key in ids(project).items() if key != before[name]] == ["web-3"]
    assert (metadata(one), tags(one)) == ({"tier": "a", "backup": "daily"}, {"prod"})
    assert (security_groups(project)["web-1"], holders(project.volumes()[0])) == ({"default"}, [one["id"]])
    assert (set(flavors(project).values()), set(images(project).values())) == ({("m1.tiny", "ACTIVE")}, {"cirros"})
    assert nova_actions(project, "web-4") == []
    assert not assert_idle(project, "scaling_group", name="web", rollout={"drifted": True}).get("warnings")


@pytest.mark.soak
def test_with_the_method_replace_a_drifted_member_is_replaced_and_one_that_is_mended_anyway_is_not(project):
    project.module("scaling_group", **plain(2, launch_spec={**SPEC, "tags": ["prod"]}, health_check=BY_STATUS))
    before, call = ids(project), project.client().call
    call("DELETE", "nova", f"/servers/{before['web-1']}/tags/prod")
    rules = [{"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}]

    result = run_as_forecast(
        project, "scaling_group", name="web", security_group_rules=rules, rollout={"drifted": True, "method": "replace"}
    )

    assert [name for name, key in ids(project).items() if key != before[name]] == result["replaced"] == ["web-1"]
    assert [tags(it) for it in project.servers()] == [{"prod"}] * 2
    assert_says(result["summary"][1], "replace web-1: it has drifted in tags")


@pytest.mark.soak
def test_security_groups_that_cut_a_member_off_reach_no_second_one(project):
    add_security_group(project, "closed")
    project.module("scaling_group", **plain(2, health_check=HTTP, rolling_update=AUTO))
    closed = {"name": "web", "launch_spec": {**SPEC, "security_groups": ["closed"]}}
    # The sandbox filters nothing, so the guest is silenced as its port changes.
    kill_after(project, {"service": "neutron", "match": "^PUT .*/ports/"}, "scaling_group", **closed)
    project.faults(dead="^web-1$")

    for _ in range(2):
        assert failure(project, "scaling_group", **closed)["code"] == "unhealthy"
        assert security_groups(project) == {"web-1": {"closed"}, "web-2": {"default"}}

    project.faults()
    project.module("scaling_group", name="web", launch_spec=SPEC)
    assert security_groups(project) == {"web-1": {"default"}, "web-2": {"default"}}


@pytest.mark.soak
def test_what_cannot_work_is_refused_before_any_member_changes(project):
    project.module("scaling_group", **plain(2, rolling_update=AUTO))
    project.quota(volumes=1)
    spec = scenes.with_data({**SPEC, "metadata": {"tier": "b"}})
    assert_refused(project, "scaling_group", "volumes", code="quota", name="web", launch_spec=spec)

    gone = add_security_group(project, "gone")
    project.module("launch_config", name="web", **SPEC, security_groups=["gone"])
    project.client().delete("neutron", f"/security-groups/{gone}")
    assert_refused(project, "scaling_group", gone, "is gone", name="web", launch_config="web")


@pytest.mark.soak
def test_a_member_that_does_not_run_is_passed_over_and_never_replaced_for_its_metadata(project):
    project.module("scaling_group", **plain(3, rolling_update=AUTO))
    before = ids(project)
    project.act(before["web-1"], "os-resetState", scenes.SICK)
    project.act(before["web-2"], "os-stop")

    result = run_as_forecast(project, "scaling_group", name="web", launch_spec={**SPEC, "metadata": {"tier": "b"}})

    assert (ids(project), [metadata(it) for it in project.servers()]) == (before, [{}, {}, {"tier": "b"}])
    assert_warns(result, "web-1", "passes over", "ERROR")
    assert_warns(result, "web-2", "passes over", "stopped")


@pytest.mark.soak
def test_keys_and_tags_of_dots_are_no_part_of_a_url(project):
    dots = {**SPEC, "metadata": {"..": "a", ".": "b"}, "tags": ["..", "."]}
    project.module("scaling_group", **plain(1, rolling_update=AUTO))
    before = ids(project)
    project.client().call("PUT", "nova", f"/servers/{before['web-1']}/tags/audited")

    for spec in (dots, SPEC):
        project.module("scaling_group", name="web", launch_spec=spec)
        [server] = project.servers()
        assert (server["id"], metadata(server)) == (before["web-1"], spec.get("metadata", {}))
        assert tags(server) == {"audited", *spec.get("tags", ())}


@pytest.mark.soak
def test_a_retained_boot_volume_returns_after_a_live_update(project, wait_until):
    spec = {**SPEC, "boot_from_volume": True, "volume_size": 1, "terminate_volume": False, "config_drive": True}
    project.module("scaling_group", **plain(1, launch_spec=spec, rolling_update=AUTO))
    [disk] = project.volumes()
    result = run_as_forecast(project, "scaling_group", name="web", launch_spec={**spec, "metadata": {"tier": "b"}})
    assert_warns(result, "config drive keeps")
    delete_server(project, wait_until, "web-1")

    project.module("scaling_group", name="web")

    assert [(it["id"], holders(it)) for it in project.volumes()] == [(disk["id"], [ids(project)["web-1"]])]
