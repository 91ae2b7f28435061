# SPDX-License-Identifier: GPL-3.0-or-later
"""The fleet as tables and as a page."""

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_page import page
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_report import read_fleet
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_table import table

from tests.unit.pages import Page
from tests.unit.status.infos import NOW, activity, group

SICK = {"health": "unhealthy", "health_detail": "connection refused"}
DRIFTED = {"drift": ["flavor", "tags"], "flavor": "m1.large"}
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
    retained=[{"type": "floating_ip", "name": "203.0.113.9"}],
    history=[
        activity(outcome="failed", count=2, members=["web-4"], detail="", message="No room."),
        activity(members=["web-1", "web-2", "web-3", "web-5"], detail="grow", reason="load"),
    ],
)


def fleet(*groups, **more):
    return read_fleet({"scaling_groups": groups, **more}, NOW)


def test_the_table_starts_with_the_worst_and_ends_with_what_needs_attention():
    assert table(fleet(group("db", 1), WEB, warnings=["The record of 'old' cannot be read."])) == [
        "web: 3 of 4 members (min 2, max 6), launch configuration app version 2 (pinned), in cooldown for 3m",
        "   MEMBER  ADDRESS      ZONE  IMAGE   FLAVOR    AGE  HEALTH     DRIFT         NOTES",
        "!! web-3   203.0.113.3  az1   debian  m1.small  3d   unhealthy  -             connection refused",
        "!! web-4   -            -     -       -         -    missing    -             it has no server",
        "!  web-2   203.0.113.2  az1   debian  m1.large  3d   healthy    flavor, tags  -",
        "   web-1   203.0.113.1  az1   debian  m1.small  3d   healthy    -             protected",
        "   Owed:",
        "     create web-4",
        "   Retained:",
        "     floating IP 203.0.113.9",
        "   History:",
        "     WHEN                  ACTION  OUTCOME         BY        MEMBERS                         DETAILS",
        "     2030-05-07 08:59 UTC  scale   failed 2 times  deployer  web-4                           No room.",
        "     2030-05-07 08:59 UTC  scale   succeeded       deployer  web-1, web-2, web-3 and 1 more  grow; load",
        "",
        "db: 1 of 1 member (min 0, no max)",
        "   MEMBER  ADDRESS      ZONE  IMAGE   FLAVOR    AGE  HEALTH   DRIFT  NOTES",
        "   db-1    203.0.113.1  az1   debian  m1.small  3d   healthy  -      -",
        "",
        "!! web: 1 unhealthy, 1 missing, 1 drifted, work is owed, last run failed",
        "!  The record of 'old' cannot be read.",
        "2 groups with 4 members: 1 group needs attention, 1 warning",
    ]


@pytest.mark.parametrize(
    ("odd", "changes", "line"),
    [
        ({"protected": True}, {"cooldown_remaining": 9}, ""),
        ({}, {"history": [activity(), activity(outcome="failed")]}, ""),
        ({"health": None}, {}, ""),
        ({"health": None, "status": "ERROR"}, {}, "!! web: 1 ERROR"),
        ({"health": None, "status": "SHUTOFF"}, {}, "!  web: 1 SHUTOFF"),
        ({"health": "starting"}, {}, "!  web: 1 starting"),
        ({"outdated": True}, {}, "!  web: 1 outdated"),
        ({}, {"state": "deleting"}, "!  web: being deleted"),
        ({}, {"history": [activity(outcome="interrupted")]}, "!  web: last run was interrupted"),
        ({}, {"history": [activity(outcome="refused")]}, "!  web: last run was refused"),
        ({}, {"history": [activity(outcome="waiting")]}, "!  web: last run is unfinished"),
    ],
)
def test_what_needs_attention(odd, changes, line):
    verdict = "1 group needs attention" if line else "nothing needs attention"
    assert table(fleet(group("web", 2, {2: odd}, **changes)))[-2:] == [line, f"1 group with 2 members: {verdict}"]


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
    assert table(fleet(group("web", 1, {1: {"created": created}})))[2].split()[5] == age


def test_what_the_cloud_does_not_know_is_left_blank():
    unknown = dict.fromkeys(("address", "availability_zone", "image", "flavor", "created", "status", "health"))
    unknown["image_name"] = None
    lines = table(fleet(group("web", 1, {1: unknown}, history=[activity(user=None)])))
    assert lines[2].split() == ["!", "web-1", *"-----", "unknown", *"--"]
    assert lines[5].split()[4:7] == ["succeeded", "-", "-"]


def test_an_image_without_a_name_is_shown_by_its_id():
    assert table(fleet(group("web", 1, {1: {"image_name": None}})))[2].split()[3] == "5f0c2f4e"


def test_a_list_of_members_that_history_may_have_cut_short_is_not_taken_for_all():
    entry = activity(members=[f"web-{slot}" for slot in range(1, 51)])
    assert "web-1, web-2, web-3 and at least 47 more" in table(fleet(group("web", 0, history=[entry])))[3]


def test_no_group_and_a_deleted_one():
    assert table(fleet()) == ["No scaling group was found"]
    assert "No scaling group was found" in Page(page(fleet())).text
    kept = group("db", 0, state="deleted", retained=[{"type": "volume", "name": "db-1-data"}])
    assert table(fleet(kept))[:3] == [
        "db: deleted; what it retains stays until a purge",
        "   Retained:",
        "     volume db-1-data",
    ]


def test_the_page_says_all_that_the_table_says():
    shown = fleet(group("db", 30), WEB)
    on_page = set(" ".join(Page(page(shown)).text).lower().replace(":", " ").replace(",", " ").split())
    in_table = set(" ".join(table(shown)).lower().replace(":", " ").replace(",", " ").split())
    assert in_table - on_page == {"!", "!!", "-"}


@pytest.mark.parametrize(
    ("size", "odd", "folds"),
    [
        (3, {2: DRIFTED}, [[2, 1, 3]]),
        (200, {}, [[], [*range(1, 201)]]),
        (200, {1: DRIFTED, 200: SICK}, [[200, 1], [*range(2, 200)]]),
        (
            200,
            dict.fromkeys(range(1, 200), DRIFTED) | {99: SICK},
            [[99, *range(1, 20)], [*range(20, 99), *range(100, 200)], [200]],
        ),
    ],
)
def test_a_large_group_opens_with_its_worst_members_and_folds_the_rest(size, odd, folds):
    parts = page(fleet(group("web", size, odd))).split("<details>")
    assert [[int(text[4:]) for text in Page(part).text if text.startswith("web-")] for part in parts] == folds


def test_the_overview_leads_to_each_group():
    parsed = Page(page(fleet(group("db", 1), WEB)))
    links = [attrs["href"] for tag, attrs in parsed.tags if tag == "a"]
    assert links == [f"#{attrs['id']}" for tag, attrs in parsed.tags if tag == "section"] == ["#group-0", "#group-1"]
    assert [text.strip() for text in parsed.text if text.strip() in ("web", "db")] == ["web", "db"] * 2


def hostile(name):
    member = dict.fromkeys(("name", "address", "availability_zone", "image_name", "flavor", "health_detail"), name)
    entry = activity(**dict.fromkeys(("action", "outcome", "user", "message"), name), members=[name])
    kept = [{"type": "volume", "name": name}]
    named = group("web", 1, {1: member}, launch_config=name, owed=[name], retained=kept, history=[entry])
    return fleet(named | {"name": name}, group("db", 0), warnings=[name])


def test_names_are_text_whatever_they_hold():
    name = '"><script src=x>{{ 1 }} {% größe'
    text = page(hostile(name))
    assert Page(text).tags == Page(page(hostile("plain"))).tags
    assert sum(name in piece for piece in Page(text).text) == 17
    assert "{{" not in text and "{%" not in text


def test_a_name_cannot_add_a_line_or_steer_the_terminal():
    assert table(hostile("a\r\nb\x1b[2J\u202e")) == table(hostile("a b?[2J?"))
