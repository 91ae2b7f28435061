# SPDX-License-Identifier: GPL-3.0-or-later
"""What status says in an incident, held against the oracle, and that its next command mends the group."""

import shlex

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs import requests
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_report import read_fleet
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_table import table

from . import hands, modules
from .seam import Wire
from .stage import replay
from .steps import BEGIN, HOOKS, IN_PLACE, STOP, SURGE, act, by_hand, deploy, serving, undo
from .story import Setup

PROBED = Setup(size=3, pool="plain", check="http", floating_ip=True, named=True)
MONITORED = Setup(size=2, pool="quick", check="load_balancer")
WITH_ROLES = Setup(size=2, pool="quick", check="http", hooks=HOOKS, application=True, rolling={"max_unavailable": 1})
ARMED = {"max_unavailable": 1, "max_surge": 0, "method": "replace"}
_TYPED = {"true": True, "false": False, "0": 0, "1": 1}


def look(story, health=True):
    result = modules.call(Wire(story.project, None), "scaling_group_info", {"health": health}, check=True)
    (group,) = result.values["scaling_groups"]
    return group


def shown(story, **options):
    return table(read_fleet({"scaling_groups": [look(story, **options)]}, story.project.now))


def run(story, command):
    """As the playbook or the client would."""
    program, what, *rest = shlex.split(command)
    if program == "openstack":
        for key in rest[1:]:
            hands.to_server(story.project, "start", story.project.servers[key])
        return
    role = what.rpartition(".")[2]
    typed = (it.removeprefix(f"{role}_").split("=") for it in rest[1::2])
    request = requests.of_role(
        role, {key: value.split(",") if key == "members" else _TYPED.get(value, value) for key, value in typed}
    )
    result = story.user._run(request.module, request.options)
    assert not result.code, (command, result.msg)


def after(setup, *steps):
    story = replay(setup, [BEGIN, *steps])
    story.project.sleep(700)  # a killed run's lease and claims have lapsed
    return story


def port(story, slot=1):
    return next(it for it in story.project.ports.values() if it["device_id"] == story.server_id(slot))


INCIDENTS = {
    "a sick member": (PROBED, [by_hand("sicken", 2)], "heal"),
    "a member that its monitor fails": (MONITORED, [by_hand("sicken", 2)], "heal"),
    "a sick member with a volume": (Setup(check="http", volumes="data"), [by_hand("sicken", 1)], "with_volumes=true"),
    "a deleted server": (WITH_ROLES, [by_hand("delete", 1)], "heal"),
    "a crash": (PROBED, [by_hand("crash", 1)], "heal"),
    "a stop by hand": (PROBED, [by_hand("stop", 1), by_hand("stop", 3)], "server start"),
    "a pool that nobody is in": (MONITORED, [by_hand("disable", 1), by_hand("disable", 2)], "members=web-1,web-2"),
    "a bad version behind a monitor": (MONITORED, [deploy("sick", rollout=IN_PLACE)], "undo=true"),
    "a failed surge": (PROBED, [deploy("sick", rollout=SURGE)], "undo=true"),
    "a version that does not boot": (PROBED, [deploy("dead", rollout=IN_PLACE)], "undo=true"),
    "a version that was never rolled out": (PROBED, [deploy("good")], "expected_version=2"),
    "servers older than max_age": (PROBED, [{"do": "group", "max_age": 600}], "rollout"),
    "the same after a rollback": (PROBED, [deploy("sick", rollout=ARMED), {"do": "group", "max_age": 600}], "undo"),
    "a killed undo": (PROBED, [deploy("good", rollout=ARMED), {**undo(**ARMED), "trouble": ("kill", 4)}], "undo=true"),
    "killed roles": (WITH_ROLES, [deploy("none", vars={"release": "2"}, hooks="killed during roles 1")], "rollout"),
    **{
        f"a reboot killed at write {n}": (
            PROBED,
            [{"do": "act", "action": "reboot", "slots": [3, 1], "request_id": "kernel", "trouble": ("kill", n)}],
            "rollout_action=reboot -e rollout_request_id=kernel -e rollout_members=web-3,web-1",
        )
        for n in (2, 5, 6, 8)
    },
    **{
        f"a {way} killed at write {n}": (PROBED, [deploy("good", kill=n, rollout=terms)], "rollout")
        for way, terms in (("rollout", ARMED), ("surge", SURGE))
        for n in (2, 5, 8, 11)
    },
    **{
        f"a change of size by {by} killed at write {n}": (
            PROBED,
            [{"do": "adjust", "by": by, "trouble": ("kill", n)}],
            "heal",
        )
        for by in (1, -1)
        for n in (1, 3)
    },
}


@pytest.mark.parametrize(("setup", "steps", "words"), INCIDENTS.values(), ids=INCIDENTS)
def test_the_count_is_true_and_the_next_command_mends(setup, steps, words):
    story = after(setup, *steps)
    group = look(story)
    assert [it["slot"] for it in group["members"] if it["serving"]] == serving(story)
    assert all(it["why_not_serving"] for it in group["members"] if not it["serving"])
    assert words in group["next"]

    run(story, group["next"])
    assert len(serving(story)) == group["desired_capacity"]
    group = look(story)
    assert (group["serving"], group["owed"], group["unfinished"]) == (group["desired_capacity"], [], False)
    assert group["next_reason"] is None


@pytest.mark.parametrize(
    ("setup", "steps", "words"),
    [
        (PROBED, [by_hand("sicken", it) for it in (1, 2, 3)], "something that they all depend on"),
        (PROBED, [{"do": "member", "slots": [1], "protected": True}, by_hand("sicken", 1)], "it is protected"),
        (PROBED, [deploy("good", rollout={**ARMED, "canary": 1})], "held as a canary"),
    ],
)
def test_no_command_decides_for_a_person(setup, steps, words):
    group = look(after(setup, *steps))
    assert group["next"] is None and words in group["next_reason"]


def test_a_killed_canary_is_not_promoted():
    story = after(PROBED, deploy("good", kill=4, rollout={**ARMED, "canary": 1}))
    run(story, look(story)["next"])
    assert sorted(it["version"] for it in look(story)["members"]) == [1, 1, 2]


@pytest.mark.parametrize("steps", [[], [deploy("sick", rollout=ARMED)]], ids=["at rest", "after a rollback"])
def test_drift_is_named_and_mended_on_the_version_that_runs(steps):
    story = after(PROBED, *steps)
    image = story.project.servers[story.server_id(1)]["image_id"]
    added = next(key for key, name in story.project.security_groups.items() if name == "open-too")
    port(story)["security_groups"].append(added)

    group = look(story)
    assert group["members"][0]["drift_details"] == {"security_groups": "open-too added"}
    assert (
        "web-1 differs from its recipe in: security_groups (open-too added)" in story.take({"do": "heal"}).warnings[0]
    )
    run(story, group["next"])
    assert added not in port(story)["security_groups"]
    assert {it["image_id"] for it in story.project.servers.values()} == {image}


def test_drift_names_a_metadata_key_and_no_value():
    story = after(PROBED, deploy("metadata", rollout={}))
    story.project.servers[story.server_id(2)]["metadata"]["step"] = "a-secret"
    lines = shown(story)
    assert "     web-2: metadata: step changed" in lines and "a-secret" not in str([lines, look(story)])


def test_without_probes_nobody_is_said_to_serve_whom_only_a_probe_could_judge():
    story = after(PROBED, by_hand("sicken", 1), by_hand("disable", 2))
    assert [it["serving"] for it in look(story, health=False)["members"]] == [None, False, None]
    assert shown(story, health=False)[0].startswith("0 of 3 serve for sure (2 may)")
    assert shown(after(MONITORED, by_hand("sicken", 1)), health=False)[0].startswith("1 of 2 serve in")
    assert {it["serving"] for it in story.take({"do": "group"}).values["scaling_group"]["members"]} == {None}


def test_members_that_this_machine_cannot_reach_are_not_said_to_serve():
    story = after(PROBED)
    shut = next(key for key, name in story.project.security_groups.items() if name == "shut")
    for slot in (1, 2, 3):
        port(story, slot)["security_groups"] = [shut]
    assert look(story)["serving"] == 0


def test_members_whose_pool_is_gone_are_not_said_to_serve():
    story = after(PROBED)
    story.project.pools.clear()
    story.project.entries.clear()
    group = look(story)
    assert (group["serving"], group["next"]) == (0, None) and "is gone" in group["next_reason"]


def test_nothing_is_owed_after_a_rollback():
    story = after(PROBED, deploy("sick", rollout=ARMED))
    group, lines = look(story), shown(story)
    assert (group["owed"], group["unfinished"], group["last_run"], group["next"]) == ([], False, "failed", None)
    assert lines[1] == "!  web: 3 of 3 serve; last run failed" and "went back from version 2" in lines[4]


def test_a_failed_surge_is_not_under_way_and_shows_its_trial():
    story = after(PROBED, deploy("sick", kill=5, rollout=SURGE))
    (trial,) = look(story)["trials"]
    assert trial["id"] in story.project.servers and (trial["health"], trial["has_traffic"]) == ("unhealthy", False)
    assert any(f"{trial['name']} (trial)" in it for it in shown(story))
    assert "is being" not in str(shown(after(PROBED, deploy("sick", rollout=SURGE))))


@pytest.mark.parametrize(
    ("setup", "step", "last_run"),
    [
        (PROBED, STOP, "succeeded"),
        (PROBED, deploy("good", kill=3, rollout=ARMED), "killed"),
        (PROBED, deploy("good", trouble=("interrupt", 3), rollout=ARMED), "interrupted"),
        (PROBED, deploy("sick", rollout=IN_PLACE), "failed"),
        (WITH_ROLES, deploy("none", vars={"release": "2"}, hooks="killed during roles 1"), "interrupted"),
        (WITH_ROLES, deploy("none", vars={"release": "broken"}, rollout={"rollback": False}), "failed"),
        (WITH_ROLES, act("reboot", roles=True, hooks="acting"), "failed"),
    ],
)
def test_how_the_last_run_ended(setup, step, last_run):
    assert look(after(setup, step))["last_run"] == last_run


def test_what_is_retained_has_its_size_and_age():
    story = after(Setup(volumes="data"), {"do": "adjust", "by": -1})
    (volume,) = (it for it in story.project.volumes.values() if it["name"] == "web-2-data" and it["metadata"])
    assert f"     volume web-2-data, 1 GiB, 11m old, {volume['id']}" in shown(story)
