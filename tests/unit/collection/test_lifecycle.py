# SPDX-License-Identifier: GPL-3.0-or-later
"""What the scaling roles do next, given what the module returned."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils import _ssh
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs import group_run as lifecycle
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs.role_run import RoleRun
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs.tier import as_dict

RUN = lifecycle.Run("web", "key", roles={"added": ["app"], "removing": ["leave"]})


def member(slot, server="old", **more):
    return {"name": f"web-{slot}", "handle": f"{server}-{slot}", "status": "ACTIVE", "replaced": True, **more}


def called(run, failure=None, **pending):
    return lifecycle.after_call(run, {"pending": pending, **(failure or {})})


def finish(run, *failing):
    receipts = [hook["receipt"] for hook in run.due if hook["member"]["name"] not in failing]
    return lifecycle.after_hooks(run, receipts)


def due(run):
    return [(hook["kind"], hook["member"]["handle"]) for hook in run.due]


def test_a_member_that_fails_is_left_and_its_batch_goes_on():
    run = finish(called(RUN, removing=[member(1), member(2)]), "web-1")
    run = called(run, removing=[member(1)], added=[member(2, "new")])
    assert due(run) == [("added", "new-2")]
    result = lifecycle.outcome(called(finish(run), removing=[member(1)]))
    assert result["code"] == "hook_failed" and "web-1" in result["msg"] and "web-2" not in result["msg"]


def test_a_warm_server_without_its_roles_is_given_up_and_fails_nothing():
    run = called(RUN, {"scaling_group": {"rollback_armed": True}}, added=[member(2, warm=True)])
    told = lifecycle.terms(run, [])
    assert (told["broken"], told["failed"]) == (["old-2"], [])
    run = called(finish(run, "web-2"))
    assert "msg" not in lifecycle.outcome(run)
    assert ["web-2" in it for it in lifecycle.warm_failures(run)] == [True]


def test_after_a_failed_call_new_servers_are_configured_and_none_is_let_go():
    run = called(RUN, {"msg": "No.", "code": "quota"}, added=[member(1, "back")], removing=[member(2)])
    assert due(run) == [("added", "back-1")]
    result = lifecycle.outcome(called(finish(run), removing=[member(2)]))
    assert (result["msg"], result["code"]) == ("No.", "quota")


def test_the_way_back_leads_through_the_server_that_failed_and_is_told_once():
    """Field report 164."""
    back = {"scaling_group": {"rolled_back": {"version": 2}}}
    run = called(finish(called(RUN, added=[member(1, version=2)]), "web-1"), back, added=[member(1, version=1)])
    assert due(run) == [("added", "old-1")]
    assert due(called(finish(run, "web-1"), back, added=[member(1, version=1)])) == []
    said = {"msg": "It went back.", "code": "hook_failed"}
    assert lifecycle.outcome(called(finish(run), back | said))["msg"] == "It went back."


def test_a_server_is_given_up_only_once_no_rollback_leads_through_it():
    armed, back = ({"scaling_group": it} for it in ({"rollback_armed": True}, {"rolled_back": {"version": 2}}))
    run = called(RUN, armed, added=[member(1, version=2)], removing=[member(2)])
    assert lifecycle.terms(run, [])["given_up"] == ["old-2"]
    run = called(finish(run, "web-1"), back, added=[member(1, version=1)])
    assert lifecycle.terms(run, [run.due[0]["receipt"]])["given_up"] == []
    assert lifecycle.terms(run, [])["given_up"] == ["old-1"]


@pytest.mark.parametrize(
    ("policy", "leaving", "roles", "spared"),
    [
        ("none", member(1), ["leave"], False),
        ("none", member(1, status="SHUTOFF"), [], False),
        ("none", member(1, status="VERIFY_RESIZE"), ["leave"], False),
        ("none", member(1, status="ERROR"), ["leave"], True),
        ("replaced", member(1), ["leave"], True),
        ("replaced", member(1, replaced=False), ["leave"], False),
        ("all", member(1, replaced=False), ["leave"], True),
    ],
)
def test_who_goes_without_the_removal_roles(policy, leaving, roles, spared):
    (hook,) = called(replace(RUN, remove_unreachable=policy), removing=[leaving]).due
    assert (hook["roles"], hook["may_be_unreachable"]) == (roles, spared)


@pytest.mark.parametrize(
    ("variables", "arguments"),
    [
        ({}, "-J gate -o StrictHostKeyChecking=accept-new -o HostKeyAlias=new"),
        (
            {"ansible_ssh_args": "-C -o StrictHostKeyChecking=accept-new -o HostKeyAlias=old"},
            "-C -o StrictHostKeyChecking=accept-new -o HostKeyAlias=new",
        ),
        ({"ansible_ssh_common_args": "-o StrictHostKeyChecking=yes"}, None),
        (
            {"ansible_ssh_common_args": '-o ProxyCommand="ssh -o StrictHostKeyChecking=no -W %h:%p gate"'},
            "-J gate -o StrictHostKeyChecking=accept-new -o HostKeyAlias=new",
        ),
        ({"ansible_ssh_extra_args": "-oStrictHostKeyChecking=yes -o 'ProxyCommand ssh -o HostKeyAlias=a gate'"}, None),
        ({"ansible_host_key_checking": "False"}, None),
    ],
)
def test_the_user_s_ssh_settings_stay(variables, arguments):
    given = {"ansible_ssh_args": "-J gate", "ansible_host_key_checking": "True", **variables}
    assert _ssh.settings("new", "192.0.2.1", given).get("ansible_ssh_args") == arguments


def test_a_refusal_says_that_nothing_was_changed_only_if_no_call_or_tier_before_it_did():
    refusal = {"msg": "No. Nothing was changed.", "code": "quota"}
    idle, changed = called(RUN), called(RUN, {"changed": True})
    assert lifecycle.outcome(called(idle, refusal))["msg"] == "No. Nothing was changed."
    assert lifecycle.outcome(called(changed, refusal))["msg"] == "No."
    later = called(replace(RUN, name="worker"), refusal)
    assert RoleRun("scaled_service", True, ended=[idle, later]).result["msg"] == "No. Nothing was changed."
    assert RoleRun("scaled_service", True, ended=[changed, later]).result["msg"] == "No."


def test_a_run_whose_roles_are_still_due_is_no_success():
    assert RoleRun("scale", True, current=called(RUN, added=[member(1)])).result["code"] == "defect"


def test_a_run_keeps_a_date_from_variables_that_came_as_text():
    state = RoleRun("scaled_service", True, request=as_dict("vars", "day: 2026-01-31"))
    state.save()
    assert RoleRun.load(state.handle).request == {"day": "2026-01-31"}
