# SPDX-License-Identifier: GPL-3.0-or-later
"""`status_fail_on`, and the suggested command as the role completes it."""

import shlex
from pathlib import Path

import pytest
from ansible import constants
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_command import completed
from ansible_collections.flotilla.openstack.plugins.plugin_utils._status_verdict import FINDERS, chosen, failure

from tests.unit.status.infos import DRIFTED, SICK, STANDBY, group, kept

HEAL = "flotilla.openstack.heal -e heal_group=web"


def found(*groups, **more):
    return {"scaling_groups": groups, "unreadable": [], "orphans": [], **more}


@pytest.mark.parametrize(
    "typed",
    [
        ["not_serving", "drift"],
        ["Not-Serving, drift", "drift"],
        "not_serving,drift",
        " NOT SERVING ;\r\nDrift,\n",
        "[not_serving, 'drift']",
    ],
)
def test_the_words_are_read_as_people_type_them(typed):
    assert chosen(typed) == ["not_serving", "drift"]


@pytest.mark.parametrize("typed", ["", " ", None, [], "[]", False])
def test_an_empty_answer_fails_on_nothing(typed):
    assert chosen(typed) == []


@pytest.mark.parametrize("typed", ["drift,drifted", True, {"drift": True}])
def test_a_wrong_word_is_refused_with_the_right_ones(typed):
    with pytest.raises(InvalidInput, match="takes any of: not_serving, drift, outdated, unfinished, retained"):
        chosen(typed)


@pytest.mark.parametrize(
    ("odd", "changes", "word", "named"),
    [
        ({}, {}, None, None),
        (STANDBY, {}, None, None),
        ({}, {"vacant": ["web-3"], "power": "stopped"}, None, None),
        (SICK, {}, "not_serving", "web-2"),
        ({**SICK, "serving": None}, {}, "not_serving", "web-2"),
        ({}, {"vacant": ["web-3"]}, "not_serving", "web-3"),
        (DRIFTED, {}, "drift", "web-2"),
        ({"outdated": True}, {}, "outdated", "web-2"),
        ({}, {"unfinished": True}, "unfinished", "web"),
        ({}, {"action": {"action": "reboot"}}, "unfinished", "web"),
        ({}, {"retained": [kept("volume", "web-3-data")]}, "retained", "web-3-data"),
    ],
)
def test_each_word_fails_on_its_own_finding(odd, changes, word, named):
    result = found(group("db", 1), group("web", 2, {2: odd}, **changes))
    failures = {it: said for it in FINDERS if (said := failure(result, [it]))}
    assert failures == ({word: f"Failed by `status_fail_on`, for {word}: {named}."} if word else {})


def test_a_member_that_was_not_checked_fails_nothing():
    unchecked = group("web", 1, {1: {"serving": None}})
    del unchecked["members"][0]["health"]
    assert failure(found(unchecked), ["not_serving"]) is None


def test_a_group_that_cannot_be_judged_leaves_no_job_green():
    result = found(unreadable=["db"], orphans=[{"group": "web"}] * 2)
    assert failure(result, []) is None and failure(result, ["drift"]).endswith("cannot be read: db, web.")


@pytest.mark.parametrize(
    ("options", "cloud", "described", "expected"),
    [
        ({"inventory": tuple(constants.DEFAULT_HOST_LIST)}, None, False, HEAL),
        ({"inventory": (str(Path.cwd() / "staging"),)}, "staging", True, f"-i staging {HEAL}"),
        (
            {"inventory": ("/a b;c",), "vault_ids": ("ops@prompt",)},
            None,
            True,
            f"-i '/a b;c' --vault-id ops@prompt {HEAL}",
        ),
        ({"extra_vars": ("password=secret", "@/vars.yml")}, None, True, f"-e @/vars.yml {HEAL}"),
        ({}, "prod", False, f"{HEAL} -e scaled_service_cloud=prod"),
        ({}, "my $(cloud)", False, f"""{HEAL} -e '{{"scaled_service_cloud": "my $(cloud)"}}'"""),
    ],
)
def test_a_command_goes_where_the_status_went(options, cloud, described, expected):
    assert completed(f"ansible-playbook {HEAL}", options, cloud, described=described) == f"ansible-playbook {expected}"


def test_the_client_gets_the_cloud():
    command = completed("openstack server start 1", {"inventory": ("staging",)}, "a; b", described=True)
    assert shlex.split(command) == ["openstack", "--os-cloud", "a; b", "server", "start", "1"]
