# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 114. Each option of a health check is used, or refused."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.old_formats import upgraded
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import decode, encode
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import HealthCheck, Tls
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options.settings import health_check

from tests.unit.scaling.test_options import setting


@pytest.mark.parametrize(
    ("given", "expected", "probes"),
    [
        ({"path": "/ready"}, HealthCheck("http", 80, "/ready"), True),
        ({"path": "/", "port": 8080}, HealthCheck("http", 8080), True),
        ({"path": "/ready", "port": 443}, HealthCheck("https", 443, "/ready", tls=Tls()), True),
        ({"server_name": "a.example"}, HealthCheck("https", 443, tls=Tls("a.example")), True),
        ({"type": "tcp", "port": 22, "path": "/"}, HealthCheck("tcp", 22), True),
        ({"type": "status"}, HealthCheck("status"), False),
        ({}, HealthCheck(None), False),
        ({"grace_period": 5}, HealthCheck(None, grace_period=5), False),
    ],
)
def test_the_type_follows_from_the_options_and_is_status_only_if_written(given, expected, probes):
    check = health_check(setting("health_check", given))
    assert (decode(HealthCheck, encode(check)), check.probes) == (expected, probes)


@pytest.mark.parametrize(
    ("given", "unused"),
    [
        ({"type": "status", "path": "/ready"}, "path"),
        ({"type": "tcp", "port": 80, "path": "/ready"}, "path"),
        ({"type": "load_balancer", "path": "/ready"}, "path"),
        ({"type": "load_balancer", "unhealthy_threshold": 5}, "unhealthy_threshold"),
        ({"type": "http", "validate_certs": True}, "validate_certs"),
        ({"port": 8080}, "port"),
        ({"use_fixed_ip": True}, "use_fixed_ip"),
        ({"timeout": 10}, "timeout"),
    ],
)
def test_an_option_that_the_type_has_no_use_for_is_refused(given, unused):
    with pytest.raises(InvalidInput, match=f"`{unused}` would go unused"):
        health_check(setting("health_check", given))


@pytest.mark.parametrize(("path", "kind"), [("/ready", None), ("/", "status")])
def test_a_path_that_a_release_stored_without_a_type_is_no_choice_of_status(path, kind):
    stored = upgraded({"health_check": {"type": "status", "path": path}}, {})["health_check"]
    assert decode(HealthCheck, stored) == HealthCheck(kind, path=path)
