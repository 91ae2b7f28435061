# SPDX-License-Identifier: GPL-3.0-or-later
"""The fleet as tables and as a page."""

import re

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_page import page
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_report import read_fleet
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_table import table

from tests.unit.pages import Page
from tests.unit.status.infos import DRIFTED, LEASE, NOW, SICK, STANDBY, UNPROBED, activity, group, kept, member

TRIAL = member(
    "web-3", address="203.0.113.7", version=3, health="starting", health_detail="timed out", has_traffic=False
)
WEB = group(
    "web",
    3,
    {1: {"protected": True}, 2: DRIFTED, 3: SICK},
    desired_capacity=4,
    min_size=2,
    max_size=6,
    vacant=["web-4"],
    launch_config="app",
    launch_config_pinned=True,
    cooldown_remaining=200,
    owed=["create web-4"],
    unfinished=True,
    last_run="failed",
    next="ansible-playbook flotilla.openstack.heal -e heal_group=web",
    next_reason="Replace web-3.",
    trials=[TRIAL],
    retained=[kept("floating_ip", "203.0.113.9"), kept("snapshot", "web-1-data", 10, "2030-04-10T12:00:00Z")],
    history=[
        activity(outcome="failed", count=2, members=["web-4"], detail="", message="No room. Ask."),
        activity(members=["web-1", "web-2", "web-3", "web-5"], detail="grow", reason="load"),
    ],
)


def fleet(*groups, **more):
    return read_fleet({"scaling_groups": groups, **more}, NOW)


def test_the_table_opens_with_who_serves_and_what_to_run():
    assert table(fleet(group("db", 1), WEB, warnings=["The record of 'old' cannot be read."])) == [
        "3 of 5 serve in 2 groups: 1 group needs attention, 1 warning",
        "!! web: 2 of 4 serve; 1 unhealthy, 1 missing, 1 on trial, 1 drifted, work is owed, last run failed",
        "   Nobody holds the lease. The last run (scale by deployer) began at 2030-05-07 08:59 UTC (3d ago) and "
        "failed: No room.",
        "   Next: Replace web-3.",
        "     ansible-playbook flotilla.openstack.heal -e heal_group=web",
        "!  The record of 'old' cannot be read.",
        "",
        "web: 2 of 4 serve; min 2, max 6, launch configuration app version 2 (pinned), in cooldown for 3m",
        "   MEMBER         STATE      ADDRESS      ZONE  IMAGE   FLAVOR    AGE  DRIFT         NOTES",
        "!! web-3          unhealthy  203.0.113.3  az1   debian  m1.small  3d   -             connection refused",
        "!  web-3 (trial)  starting   203.0.113.7  az1   debian  m1.small  3d   -             version 3; timed out",
        "!! web-4          missing    -            -     -       -         -    -             it has no server",
        "!  web-2          serving    203.0.113.2  az1   debian  m1.large  3d   flavor, tags  -",
        "   web-1          serving    203.0.113.1  az1   debian  m1.small  3d   -             protected",
        "   Drift:",
        "     web-2: flavor: m1.small -> m1.large",
        "     web-2: tags: shop removed",
        "   Owed:",
        "     create web-4",
        "   Retained:",
        "     floating IP 203.0.113.9",
        "     snapshot web-1-data, 10 GiB, 30d old",
        "   History:",
        "     WHEN                  ACTION  OUTCOME         BY        MEMBERS                         DETAILS",
        "     2030-05-07 08:59 UTC  scale   failed 2 times  deployer  web-4                           No room. Ask.",
        "     2030-05-07 08:59 UTC  scale   succeeded       deployer  web-1, web-2, web-3 and 1 more  grow; load",
        "",
        "db: 1 of 1 serve; min 0, no max, version 2",
        "   MEMBER  STATE    ADDRESS      ZONE  IMAGE   FLAVOR    AGE  DRIFT  NOTES",
        "   db-1    serving  203.0.113.1  az1   debian  m1.small  3d   -      -",
    ]


def test_a_long_table_ends_as_it_opens():
    lines = table(fleet(group("db", 200), WEB))
    assert lines[-5:] == [*lines[1:5], lines[0]]


def ended(how, **more):
    return {"last_run": how, "history": [activity(outcome="running" if how == "killed" else how)], **more}


ACTION = {"action": "reboot", "request_id": None, "done": ["web-1"], "left": ["web-2"], "stopped_at": "web-2"}


@pytest.mark.parametrize(
    ("odd", "changes", "line"),
    [
        ({"protected": True}, {"cooldown_remaining": 9, "retained": [kept("volume", "data")]}, ""),
        ({}, ended("succeeded"), ""),
        ({}, ended("waiting"), ""),
        (UNPROBED, {}, ""),
        ({**SICK, "health": None}, {}, "!! web: 1 of 2 serve; 1 not serving"),
        ({**SICK, "health": "healthy"}, {}, "!! web: 1 of 2 serve; 1 not serving"),
        ({**SICK, "health": "starting"}, {}, "!  web: 1 of 2 serve; 1 starting"),
        ({**SICK, "serving": None}, {}, "!! web: 1 of 2 serve for sure (1 may); 1 unhealthy"),
        ({**UNPROBED, "health": "unknown"}, {}, "!  web: 1 of 2 serve for sure (1 may); 1 not known"),
        (STANDBY, {}, "!  web: 1 of 2 serve; 1 on standby"),
        ({**STANDBY, "standby": False}, {"desired_capacity": 1}, "!  web: 1 of 1 serve; 1 leaving"),
        ({"outdated": True}, {}, "!  web: 2 of 2 serve; 1 outdated"),
        ({}, {"state": "deleting"}, "!  web: 2 of 2 serve; being deleted"),
        ({}, {"action": ACTION}, "!  web: 2 of 2 serve; reboot has done 1 of 2, stopped at web-2"),
        ({}, ended("running", lease=LEASE, unfinished=True), "!  web: 2 of 2 serve; a run is at work"),
        ({}, ended("killed"), "!  web: 2 of 2 serve; last run was killed"),
        ({}, ended("interrupted"), "!  web: 2 of 2 serve; last run was interrupted"),
        ({}, ended("refused"), "!  web: 2 of 2 serve; last run was refused"),
        ({}, ended("waiting", unfinished=True), "!  web: 2 of 2 serve; work is owed, last run has not reported back"),
    ],
)
def test_what_needs_attention(odd, changes, line):
    summary, second, *_ = table(fleet(group("web", 2, {2: odd}, **changes)))
    assert second == line and summary.endswith("1 group needs attention" if line else "nothing needs attention")


def test_the_holder_of_the_lease_is_named():
    lines = table(fleet(group("web", 1, lease=LEASE, last_run="running")))
    assert lines[2] == "   deployer on ci-7 has held the lease since 2030-05-10 11:55 UTC (5m ago)."


def test_warm_servers_are_shown_and_not_counted():
    warm = [{"name": "web-warm-1", "id": "an-id", "state": "ready", "version": 2}]
    lines = table(fleet(group("web", 1, warm=warm, warm_pool={"size": 2})))
    assert lines[2] == "web: 1 of 1 serve; min 0, no max, version 2, 1 of 2 warm servers ready"
    assert lines[-2:] == ["   Warm servers:", "     web-warm-1: ready, version 2"]


@pytest.mark.parametrize(
    ("created", "age"),
    [
        ("2030-05-10T12:00:05Z", "0s"),
        ("2030-05-10T11:58:01Z", "119s"),
        ("2030-05-10T10:00:01", "119m"),
        ("2030-05-08T12:00:01Z", "47h"),
        ("2029-05-10T12:00:00Z", "365d"),
    ],
)
def test_a_member_s_age(created, age):
    assert table(fleet(group("web", 1, {1: {"created": created}})))[4].split()[6] == age


def test_what_the_cloud_does_not_know_is_left_blank():
    unknown = dict.fromkeys(("address", "availability_zone", "image", "flavor", "created", "status", "health"))
    unknown["image_name"] = None
    lines = table(fleet(group("web", 1, {1: unknown}, history=[activity(user=None)])))
    assert lines[4].split() == ["web-1", "serving", *"-------"]
    assert lines[7].split()[4:7] == ["succeeded", "-", "-"]


def test_an_image_without_a_name_is_shown_by_its_id():
    assert table(fleet(group("web", 1, {1: {"image_name": None}})))[4].split()[4] == "5f0c2f4e"


def test_a_list_of_members_that_history_may_have_cut_short_is_not_taken_for_all():
    entry = activity(members=[f"web-{slot}" for slot in range(1, 51)])
    assert "web-1, web-2, web-3 and at least 47 more" in table(fleet(group("web", 0, history=[entry])))[-1]


def test_no_group_and_a_deleted_one():
    assert table(fleet()) == ["No scaling group was found"]
    assert "No scaling group was found" in Page(page(fleet())).text
    deleted = group("db", 0, state="deleted", retained=[kept("volume", "db-1-data")])
    assert table(fleet(deleted))[2:] == [
        "db: deleted; what it retains stays until a purge",
        "   Retained:",
        "     volume db-1-data, an-id",
    ]


def test_the_page_says_all_that_the_table_says():
    shown = fleet(group("db", 30), WEB)
    on_page, in_table = (
        set(re.split(r"[\s:;,]+", " ".join(it).lower())) for it in (Page(page(shown)).text, table(shown))
    )
    assert in_table - on_page == {"!", "!!", "-"}


@pytest.mark.parametrize(
    ("size", "odd", "folds"),
    [
        (3, {2: DRIFTED}, [[2, 1, 3]]),
        (200, {}, [[], [*range(1, 201)]]),
        (200, {1: DRIFTED, 200: SICK}, [[200], [1], [*range(2, 200)]]),
        (
            200,
            dict.fromkeys(range(1, 200), DRIFTED),
            [[*range(1, 21)], [*range(21, 200)], [200]],
        ),
    ],
)
def test_a_large_group_opens_with_its_worst_members_and_folds_the_rest(size, odd, folds):
    parts = page(fleet(group("web", size, odd))).split("<details>")
    assert [[int(text[4:]) for text in Page(part).text if re.fullmatch(r"web-\d+", text)] for part in parts] == folds


def test_the_overview_leads_to_each_group():
    parsed = Page(page(fleet(group("db", 1), WEB)))
    links = [attrs["href"] for tag, attrs in parsed.tags if tag == "a"]
    assert links == [f"#{attrs['id']}" for tag, attrs in parsed.tags if tag == "section"] == ["#group-0", "#group-1"]
    assert [it[0] for text in parsed.text if (it := re.match(r"(web|db)(?=$|: \d)", text))] == ["web", "db"] * 2


def hostile(name):
    odd = dict.fromkeys(("name", "address", "availability_zone", "image_name", "flavor", "why_not_serving"), name)
    entry = activity(**dict.fromkeys(("action", "outcome", "user", "message"), name), members=[name])
    said = dict.fromkeys(("launch_config", "next_reason"), name) | {"lease": LEASE | {"user": name, "host": name}}
    lists = {"owed": [name], "retained": [kept("volume", name)], "history": [entry]}
    named = group("web", 1, {1: SICK | odd | {"drift_details": {"tags": name}}}, **said, **lists)
    return fleet(named | {"name": name, "next": " ".join(name.split())}, group("db", 0), warnings=[name])


def test_names_are_text_whatever_they_hold():
    name = '"><script src=x>{{ 1 }} {% größe'
    text = page(hostile(name))
    assert Page(text).tags == Page(page(hostile("plain"))).tags
    assert sum(name in piece for piece in Page(text).text) == 21
    assert "{{" not in text and "{%" not in text


def test_a_name_cannot_add_a_line_or_steer_the_terminal():
    assert table(hostile("a\r\nb\x1b[2J\u202e")) == table(hostile("a b?[2J?"))
