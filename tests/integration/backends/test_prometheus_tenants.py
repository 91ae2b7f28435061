# SPDX-License-Identifier: GPL-3.0-or-later
"""Autoscaling by a server that has tenants, and may answer from a part of its data."""

import json

import pytest

from tests.integration.autoscale.scenes import AUTOSCALE, CPU, group, stored, warned
from tests.integration.scaling.support import ids
from tests.unit.autoscale.test_prometheus import server, vector

pytestmark = pytest.mark.more

KEY = "a-secret-key"


def test_a_tenants_partial_answer_shrinks_nothing_and_no_header_is_shown(project):
    """Field report 158. The tenant has the group's name, which has to stay readable in the result."""
    name, key = "production", "{{ lookup('env', 'KEY') }}"  # Ansible quotes the lines of a task that fails
    project.module("scaling_group", **group(2, CPU | {"query": "cpu"}) | {"name": name})

    with server(vector("1", time=2**32, isPartial=True)) as (address, seen):
        headers = {"X-Scope-OrgID": name, "X-Key": key}
        tasks = (
            {f"flotilla.openstack.{AUTOSCALE}": {"group": name, "prometheus": {"url": f"http://{address}?a=b", **it}}}
            for it in ({"headers": headers}, {"header": headers}, {"headers": [f"X-Key: {key}"]})
        )
        env = {"no_proxy": "*", "KEY": KEY}
        results = project.play(*(it | {"ignore_errors": True} for it in tasks), env=env, verbosity=3)

    assert [(path, sent["X-Scope-OrgID"], sent["X-Key"]) for path, sent in seen] == [
        ("/api/v1/query?a=b&query=cpu", name, KEY)
    ]
    assert list(ids(project)) == [f"{name}-1", f"{name}-2"] and "marked as partial" in warned(results[0])
    assert [it["name"] for it in results[0]["scaling_group"]["members"]] == list(ids(project))
    assert [it.get("code") for it in results] == [None, "invalid_input", "invalid_input"]
    assert KEY not in json.dumps(list(results)) + results.output + stored(project)
