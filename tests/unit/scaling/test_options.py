# SPDX-License-Identifier: GPL-3.0-or-later
"""Options that are read, or refused, without the cloud."""

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.scaling_options import RECIPE, SETTINGS
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.spelling import respelt
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import RollingUpdate
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Nic
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options import settings
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options.names import group_name
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options.recipe import parse_recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.security_group.model import Rule
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.security_group.options import (
    parse_rules,
)


def validated(spec, options):
    result = ArgumentSpecValidator(spec).validate(respelt(spec, options))
    assert not result.error_messages
    return result.validated_parameters


def recipe(**options):
    return parse_recipe(validated(RECIPE, {"image": "cirros", "flavor": "m1.tiny", **options}))


def setting(name, given):
    return validated(SETTINGS, {name: given})[name]


@pytest.mark.parametrize(
    ("options", "field", "expected"),
    [
        ({"meta": "a=1, b=x=y"}, "metadata", {"a": "1", "b": "x=y"}),
        ({"metadata": {"n": 1, "on": True, "city": "東京"}}, "metadata", {"n": "1", "on": "true", "city": "東京"}),
        ({"nics": "net-name=a,tag=x,net-id=b"}, "nics", (Nic("a", "x"), Nic("b"))),
        ({"nics": ["net-name=a,net-name=b", {"net-id": "c"}]}, "nics", (Nic("a"), Nic("b"), Nic("c"))),
        ({"security_groups": "ssh, web"}, "security_group_ids", ("ssh", "web")),
        ({"auto_ip": False, "reuse_ips": False, "delete_fip": True, "volumes": []}, "boot_volume", None),
        ({"userdata": "é"}, "userdata", "w6k="),
    ],
)
def test_forms_that_a_server_task_may_use(options, field, expected):
    assert getattr(recipe(**options), field) == expected


@pytest.mark.parametrize(
    ("options", "instead"),
    [
        ({"auto_ip": True}, "floating_ip: {network"),
        ({"floating_ip_pools": ["public"]}, "floating_ip: {network"),
        ({"floating_ips": ["127.1.1.1"]}, "floating_ip: {addresses"),
        ({"reuse_ips": True}, "floating_ip.addresses"),
        ({"delete_ips": False}, "retain"),
        ({"volumes": ["data"]}, "data_volumes"),
        ({"root_volume": "root"}, "boot_from_volume"),
        ({"nics": [{"port-name": "mine"}]}, "net-name"),
        ({"nics": "net-name=a,v4-fixed-ip=127.0.0.5"}, "v4-fixed-ip"),
        ({"scheduler_hints": {"group": "x"}}, "placement"),
        ({"availability_zone": "az1:compute1"}, "zone alone"),
        ({"boot_from_volume": True}, "volume_size"),
        ({"meta": "a"}, "key=value"),
        ({"meta": {"город": "x"}}, "metadata key"),
        ({"meta": {"flotilla": "x"}}, "reserved"),
        ({"meta": {"flotilla:move": "x"}}, "reserved"),
        ({"meta": {"flotilla:migration": "nevr"}}, "one of cold, never, live"),
        ({"tags": ["flotilla:web"]}, "reserved"),
        ({"description": "🚀"}, "emoji"),
        ({"network": "a", "nics": "net-name=b"}, "not both"),
        ({"data_volumes": [{"name": "d", "size": 1}] * 2}, "name of its own"),
    ],
)
def test_a_refusal_says_what_to_use_instead(options, instead):
    with pytest.raises(InvalidInput) as refusal:
        recipe(**options)
    assert instead in str(refusal.value)


@pytest.mark.parametrize("name", ["", "web_1", "-web", "web-", "web.example", "wéb", "web\n", "w" * 51])
def test_names_that_are_no_host_names(name):
    with pytest.raises(InvalidInput, match="host name"):
        group_name(name)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, RollingUpdate()),
        ({"max_surge": 2}, RollingUpdate("0", "2")),
        ({"max_surge": "25 %", "max_unavailable": "1", "canary": 0, "pause": "5"}, RollingUpdate("1", "25%", 5, "0")),
        ({"enabled": "false", "max_surge": 2}, None),
    ],
)
def test_rolling_update(given, expected):
    assert settings.rolling_update(setting("rolling_update", given)) == expected


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("rolling_update", {"max_unavailable": "0%"}),
        ("rolling_update", {"max_surge": -1}),
        ("rolling_update", {"max_surge": "101%"}),
        ("rolling_update", {"canary": 1.5}),
        ("health_check", {"type": "tcp"}),
        ("health_check", {"port": 80}),
        ("health_check", {"type": "http", "path": "health"}),
        ("health_check", {"unhealthy_threshold": 1}),
    ],
)
def test_settings_that_make_no_sense(name, given):
    with pytest.raises(InvalidInput):
        getattr(settings, name)(setting(name, given))


def test_rules_that_neutron_takes_for_equal_are_one():
    same = [
        {"protocol": "TCP", "port_range_min": 22},
        {"protocol": 6, "port_range_max": 22, "remote_ip_prefix": "0.0.0.0/0"},
    ]
    v6 = {"protocol": "icmp", "port_range_min": -1, "port_range_max": -1, "remote_ip_prefix": "fd00::1/8"}
    assert parse_rules(setting("security_group_rules", [*same, v6]), None) == (
        Rule("ingress", "IPv4", "tcp", 22, 22),
        Rule("ingress", "IPv6", "ipv6-icmp", remote_ip_prefix="fd00::/8"),
    )
