# SPDX-License-Identifier: GPL-3.0-or-later
"""A release in steps, judged by a server of the test's. ecosystem/test_prometheus.py has the real Prometheus."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.integration.autoscale.scenes import stored
from tests.integration.scaling.support import HTTP, NEXT, SPEC, images
from tests.unit.autoscale.test_prometheus import TOKEN, server, vector

pytestmark = pytest.mark.more

CHECK = {"name": "errors", "query": 'avg(errors{instance=~"%new%"})', "max": 0.01}


def test_a_step_without_a_value_is_held_and_one_out_of_bounds_rolls_back(project):
    def release(value):
        with server(vector(value, time=2**32)) as (address, seen):
            asks = {"prometheus": {"url": f"http://{address}", "token": TOKEN}, "env": {"no_proxy": "*"}}
            result = project.fail("scaling_group", name="web", launch_spec=NEXT, **asks)
        assert {sent["Authorization"] for path, sent in seen} == {f"Bearer {TOKEN}"}
        assert [it for it in (address, TOKEN) if it in json.dumps(result) + stored(project)] == []
        return result, list(dict.fromkeys(parse_qs(urlsplit(path).query)["query"][0] for path, sent in seen))

    terms = {"steps": "1", "verify": {"seconds": "2s", "checks": [CHECK]}}
    group = {"desired_capacity": 2, "health_check": HTTP, "rolling_update": terms}
    project.module("scaling_group", name="web", launch_spec=SPEC, **group)
    first = images(project)

    held, asked = release("NaN")
    assert (held["code"], held["scaling_group"]["step"]["number"]) == ("inconclusive", 1)
    assert [name for name, image in images(project).items() if image != first[name]] == ["web-1"]
    assert asked == ['avg(errors{instance=~"(?:web-1)(?:[.][^:]+)?(?::[0-9]+)?"})']

    failed, asked = release("0.5")
    assert (failed["code"], failed["scaling_group"]["step"], images(project)) == ("unhealthy", None, first)
