# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a person reads: the summary, the diff, progress, history and advice."""

import pytest

from tests.integration.harm.scenes import add_network, add_subnet, assert_refused, failure
from tests.integration.scaling.support import BY_STATUS, NEXT, SPEC, assert_idle, ids, images, plain, task


def test_a_canary_says_what_it_does_as_it_goes_and_how_to_go_on(new_project):
    project = new_project(router=False)
    add_subnet(project, add_network(project, "back"))
    project.module("launch_config", name="app", **SPEC)
    created = project.module(
        "scaling_group", name="web", launch_config="app", desired_capacity=2, health_check=BY_STATUS
    )
    assert created["summary"] == ["create group web: size 2, image cirros, flavor m1.tiny", "add web-1, web-2"]
    change = "image cirros -> cirros-next, networks private -> back"
    published = project.module("launch_config", name="app", **{**NEXT, "network": "back"})
    assert published["summary"] == [f"publish app version 2: {change}"]
    canary = {"name": "web", "rollout": {"canary": 1}}

    forecast = project.module("scaling_group", check=True, **canary)
    results = project.play(task("scaling_group", **canary), diff=True)

    assert images(project) == {"web-1": "cirros-next", "web-2": "cirros"}
    assert forecast["summary"] == results[0]["summary"]
    assert results[0]["summary"] == [
        f"change group web: version 2 ({change})",
        f"replace web-1: {change}; a change of image or networks takes a new server",
        "hold the canary at 1 of 2 members, before web-2. Run without `canary` to go on, "
        "or go back with `rollout: {undo: true}` (for the playbook `rollout`, `-e rollout_undo=true`)",
    ]
    progress = [line.strip() for line in results.output.splitlines() if line.startswith("  web-1: ")]
    assert progress == [f"web-1: {event} (1 of 1)" for event in ("removed", "created", "ready")]
    after = results[0]["diff"]["after"]
    assert (set(after), list(after["members"])) == ({"launch_config_version", "launch_spec", "members"}, ["web-1"])
    assert after["launch_spec"] == {"image": "cirros-next", "nics": [{"net-name": "back"}]}

    project.module("scaling_group", name="web", launch_config_version=1)
    assert not assert_idle(project, "scaling_group", name="web").get("warnings")


@pytest.mark.more
def test_a_repeated_failure_takes_one_entry_and_gets_advice_that_fits(new_project):
    project = new_project(router=False)
    project.faults(fail_boot="web-2")

    messages = [failure(project, "scaling_group", **plain(2))["msg"] for _ in range(3)]

    assert not [it for it in messages if "undo" in it]
    [group] = project.module("scaling_group_info", name="web")["scaling_groups"]
    assert [(it["outcome"], it["count"], it["members"]) for it in group["history"]] == [
        ("failed", 3, ["web-1", "web-2"])
    ]
    assert group["history"][0]["user"] == project.auth()["username"]
    assert group["owed"] == ["web-2: needs a server"]


@pytest.mark.more
def test_a_group_remembers_its_hooks(new_project):
    """Field reports 59 and 130, for the modules."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(2), lifecycle={"hold_removals": True})
    servers = ids(project)

    for module, options in (
        ("scaling_adjustment", {"group": "web", "adjustment": -1}),
        ("scaling_group", {"name": "web", "launch_spec": NEXT, "rollout": {}}),
        ("scaling_group_member", {"group": "web", "members": [servers["web-1"]], "state": "replaced"}),
        ("scaling_group", {"name": "web", "state": "absent"}),
    ):
        assert_refused(project, module, "skip_hooks", code="hooks_required", **options)

    assert not project.module("scaling_adjustment", group="web", adjustment=-1, skip_hooks=True).get("warnings")
    assert ids(project) == {"web-1": servers["web-1"]}
