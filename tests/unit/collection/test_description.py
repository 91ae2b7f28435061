# SPDX-License-Identifier: GPL-3.0-or-later
"""From a service's description, as users write it, to what the modules are asked."""

from contextlib import nullcontext

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs import tier
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs.description import Description
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs.variables import Variables


@pytest.fixture
def describe(tmp_path):
    def describe(text, extra=""):
        (tmp_path / "all.yml").write_text(f"groups: {{}}\nhostvars: {{}}\ninventory_hostname: localhost\n{text}")
        loader, over = DataLoader(), yaml.safe_load(extra) or {}
        written = loader.load_from_file(str(tmp_path / "all.yml"), trusted_as_template=True)
        return Description(Variables({**written, **over}, loader, set(over)))

    return describe


def asked(description, name):
    return tier.module_options(name, description.tier(name).settings)


@pytest.mark.parametrize(
    ("tiers", "order"),
    [
        ("{web: {after: [db]}, cache: , db: {}}", ["cache", "db", "web"]),
        ("{web: {after: 'db, cache'}, db: {after: cache}, cache: {}}", ["cache", "db", "web"]),
        ("{b: {}, a: {}}", ["b", "a"]),
    ],
)
def test_the_tiers_come_as_written_as_far_as_after_allows(describe, tiers, order):
    assert describe(f"scaled_services: {tiers}").chosen() == order
    assert describe(f"scaled_services: {tiers}", f"scaled_service_name: {order[-1]}").chosen() == order[-1:]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("scaled_services: {a: {after: [b]}, b: {after: [a]}}", "in a circle: a after b after a"),
        ("scaled_services: {a: {after: [a]}}", "in a circle"),
        ("scaled_services: {a: {after: [db]}}", "names 'db', but the tiers are a"),
        ("scaled_services: {a: {role: [x]}}", "unknown key `role`. Did you mean `roles`?"),
        ("scaled_services: {a: {scaled_service_image: x}}", "Did you mean `image`?"),
        ("scaled_services: {a: {name: b}}", "name is its key"),
        ("scaled_services: [a, b]", "must be a dict"),
        ("scaled_services: {a: [roles]}", "`scaled_services.a` must be a dict"),
        ("scaled_services: {a: {}}\nscaled_service_name: b", "the tiers of `scaled_services` are a"),
        ("other: 1", "no service to act on"),
        ("scaled_services: {a: {vars: {x: 1}}}", "no `roles`"),
        ("scaled_services: {a: {roles: [x], vars: secret}}", "`vars` must be a dict."),
        ("scaled_services: {a: {roles: [x], vars: {ports: {80: web}}}}", "key 80"),
        ("scaled_services: {a: {roles: [x], vars: {me: '{{ inventory_hostname }}'}}}", "evaluated once, on localhost"),
        ("scaled_services: {a: {}, b: {after: a, roles: [x], vars: {v: '{{ verison }}'}}}", "verison"),
        ("scaled_services: {b: {roles: [x], vars: {v: '{{ groups.db }}'}}}", "db"),
        ("scaled_services: {db: {}, b: {roles: [x], vars: {v: '{{ groups.db }}'}}}", "name that tier in `after`"),
        ("scaled_services: {a: {roles: [x], vars: '{secret: 2026-13-45}'}}", "`vars` must be a dict."),
    ],
)
def test_a_mistake_is_named(describe, text, words):
    with pytest.raises(InvalidInput) as refusal:
        description = describe(text)
        for name in description.chosen():
            description.tier(name)
    assert words in str(refusal.value) and "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "extra", "words"),
    [
        ("scaled_service_steps: [1]", "", "`scaled_service_steps`. Write `steps` inside"),
        ("scaled_service_role: web", "", "Did you mean `scaled_service_roles`?"),
        ("scaled_service_healthcheck: {port: 80}", "", "Did you mean `scaled_service_health_check`?"),
        ("", "rollout_undo: 'true'", "`rollout_undo`. Go back with the playbook `rollout`"),
        ("", "rollout_verify: {seconds: 60}", "Write `verify` inside"),
        ("", "rollout_canary: ''", None),
        ("rollout_canary: 1", "", None),
        ("scaled_service_port: 80\nscaled_service_members: [1]\nscaled_service_result: {changed: true}", "", None),
        ("scaled_service_canary: 1\nscaled_service_rolling_update: {canary: '{{ scaled_service_canary }}'}", "", None),
        ("scaled_services: {a: {rolling_update: {steps: '{{ rollout_steps }}'}}}", "rollout_steps: 1", None),
        ("scaled_service_rolling_update: {canary: '{{ 1 if rollout_canary else 0 }}'}", "rollout_canary: 'yes'", None),
        ("scaled_service_rollback: 'no'\nscaled_service_vars: {a: '{{ scaled_service_rollback | bool }}'}", "", None),
        (
            "scaled_service_pools: '{{ groups.db }}'\n"
            "scaled_services: {db: {}, web: {after: db, vars: {db: '{{ scaled_service_pools }}'}}}",
            "",
            None,
        ),
    ],
)
def test_a_variable_that_a_deployment_would_pass_over_is_named(describe, text, extra, words):
    description = describe(text, extra)
    said = description.passed_over(by_itself=True)
    assert words in said if words else said is None
    assert description.passed_over(by_itself=False) == (None if extra else said)


SHARED = """
scaled_service_image: shared
scaled_service_network: private
scaled_service_launch_config: {flavor: small}
scaled_service_floating_ip_network: public
scaled_service_pool: shared
scaled_service_vars: {stage: production, version: 1}
scaled_services:
  web: {roles: [web], vars: {version: 2}, pool_port: 80, key_name: "{{ omit }}"}
  db: {launch_config: {image: own, nics: [back]}, floating_ip_network: "", load_balancers: []}
  job: {floating_ip: {enabled: false}}
"""


def test_a_tier_goes_over_what_is_shared_however_either_is_written(describe):
    web, db, job = (asked(describe(SHARED), name) for name in ("web", "db", "job"))
    assert web == {
        "launch_config": {"name": "web", "image": "shared", "flavor": "small", "network": "private"},
        "group": {
            "name": "web",
            "launch_config": "web",
            "floating_ip": {"network": "public"},
            "load_balancers": [{"pool": "shared", "port": 80}],
            "vars": {"stage": "production", "version": 2},
        },
    }
    assert db == {
        "launch_config": {"name": "db", "image": "own", "flavor": "small", "nics": ["back"]},
        "group": {"name": "db", "launch_config": "db", "load_balancers": []},
    }
    assert job["group"]["floating_ip"] == {"enabled": False}


def test_a_tier_can_use_another_s_launch_configuration_beside_a_shared_key(describe):
    job = asked(describe("scaled_service_key_name: ops\nscaled_services: {job: {launch_config_name: web}}"), "job")
    assert job == {"launch_config": None, "group": {"name": "job", "launch_config": "web"}}


def test_an_extra_variable_goes_over_a_tier(describe):
    description = describe(SHARED, "{scaled_service_image: next, scaled_service_vars: '{version: 3}'}")
    assert asked(description, "db")["launch_config"]["image"] == "next"
    assert asked(description, "web")["group"]["vars"] == {"version": 3}
    assert asked(describe(SHARED, "scaled_service_image: ''"), "db")["launch_config"]["image"] == "own"


def test_an_extra_variable_that_the_version_would_pass_over_is_refused(describe):
    text = "scaled_services: {web: {roles: [web], vars: {version: '%s'}}}"
    with pytest.raises(InvalidInput, match="`version` is an extra variable"):
        describe(text % "2", "version: 3").tier("web")
    assert describe(text % "3", "version: 3").tier("web").settings["vars"] == {"version": "3"}
    assert describe(text % "v{{ version }}", "version: 3").tier("web").settings["vars"] == {"version": "v3"}


def test_what_asks_for_an_earlier_tier_s_members_waits_for_them(describe):
    text = "scaled_services: {db: {}, web: {after: db, roles: [web], vars: {a: 1, db: '{{ groups.db[0] }}'}}}"
    early, late = describe(text).tier("web"), describe(text, "groups: {db: [db-1]}").tier("web")
    assert (len(early.unknown), early.settings["vars"]["a"]) == (1, 1)
    assert (late.unknown, late.settings["vars"]) == ({}, {"a": 1, "db": "db-1"})


@pytest.mark.parametrize(
    ("recipe", "state", "waits"),
    [
        ("{userdata: '{{ groups.db[0] }}'}", "present", True),
        ("{userdata: '{{ groups.db[0] }}'}", "absent", False),
        ("\"{{ {'userdata': groups.db[0]} }}\"", "absent", True),
    ],
)
def test_a_tier_can_be_deleted_without_the_members_that_it_names(describe, recipe, state, waits):
    text = f"scaled_services: {{db: , web: {{after: db, state: {state}, launch_config: {recipe}}}}}"
    assert bool(describe(text).tier("web").lacks) == waits


@pytest.mark.parametrize("blank", ["''", "null"])
def test_a_blank_unsets_the_shared_recipe(describe, blank):
    text = f"scaled_service_launch_config: {{image: a}}\nscaled_services: {{web: {{launch_config: {blank}}}}}"
    assert asked(describe(text), "web")["launch_config"] is None


def test_one_group_s_roles_need_nothing_else_of_the_description(describe):
    text = "scaled_services: {db: {colour: 1}, web: {roles: [web], cloud: own, vars: {v: '{{ version }}'}}}"
    assert describe(text).tier("web", ["roles", "cloud"]).settings == {"roles": ["web"], "cloud": "own"}


@pytest.mark.parametrize(
    ("role", "written", "meant"),
    [
        ("rollout", {"rollout_member": "db-1"}, "rollout_members"),
        ("rollout", {"rollout_role": "patch"}, "rollout_roles"),
        ("rollout", {"rollout_lats": "db-1"}, "rollout_last"),
        ("status", {"status_failon": "drift"}, "status_fail_on"),
        ("rollout", {"rollout_groups": ["db"], "rollout_group": "db"}, None),
        ("rollout", {"rollout_ticket": "7", "rollout_result": {}}, None),
    ],
)
def test_a_misspelt_variable_of_a_role_is_refused(role, written, meant):
    variables = Variables(written, DataLoader(), set(written))
    with pytest.raises(InvalidInput, match=f"Did you mean `{meant}`") if meant else nullcontext():
        assert variables.refuse_misspelt(role) is None
