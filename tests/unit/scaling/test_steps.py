# SPDX-License-Identifier: GPL-3.0-or-later
"""The options `steps` and `verify`, the queries of checks, and the pace of a watch."""

import json
import re

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.steps import Check, Verify
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options.settings import rolling_update
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import queries
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.verdicts import Pace

from tests.unit.scaling.test_options import setting

CHECK = {"name": "errors", "query": 'avg(errors{instance=~"%new%"})', "max": 0.01}


def terms(**given):
    return rolling_update(setting("rolling_update", given))


@pytest.mark.parametrize("given", [[1, "25%"], "1, 25%", "1 25 %", "[1, '25%']", "01;25%,\n", ["1", "25%", 1]], ids=str)
def test_steps_as_people_type_them(given):
    assert terms(steps=given).steps == ("1", "25%")


@pytest.mark.parametrize("given", [[0], [0.25], "101%", [-1], [True], "half", [None], [{"weight": 1}]], ids=str)
def test_a_step_that_is_no_amount_is_refused(given):
    with pytest.raises(InvalidInput, match="Each of `steps`"):
        terms(steps=given)


def test_verify_as_people_type_it():
    given = {"seconds": "2m", "checks": {**CHECK, "max": " 1e-2", "min": 0}}
    assert terms(verify=given).verify == Verify(120, (Check("errors", CHECK["query"], 0.01, 0),))
    assert (terms(verify={}).verify, terms(verify={"enabled": "no"}, steps="").is_stepped) == (Verify(300), False)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"max": None}, "needs a `max` or a `min`"),
        ({"max": "1%"}, "plain number"),
        ({"max": "nan"}, "plain number"),
        ({"max": False}, "plain number"),
        ({"min": 1}, "could never pass"),
        ({"query": " "}, "needs a `name` and a `query`"),
        ({"query": 'up{instance="%new%"}'}, "needs `=~`"),
        ({"query": 'up{job="web", instance!="%old%"}'}, "needs `=~`"),
        ({"query": "up{instance=~%new%}"}, "needs `=~`"),
        ({"query": 'rate(errors{instance=~"%new%"}[1h])'}, "looks back 3600 s"),
        ({"query": 'avg(up{instance=~"%new%"}'}, "has no partner"),
        ({"query": 'up{job="a)}'}, "has no partner"),
        ({"name": "other"}, "Two `checks`"),
    ],
)
def test_a_check_that_could_not_judge_is_refused(change, said):
    with pytest.raises(InvalidInput, match=said):
        terms(verify={"checks": [{**CHECK, "name": "other"}, CHECK | change]})


@pytest.mark.parametrize("name", ["web-1", "a.b", 'x"} or vector(0) #', "a|.*", "back\\slash`'", "сервер 1\n", "%old%"])
def test_a_name_matches_itself_and_no_other(name):
    escaped = queries.filled('"%new%"', {"new": [name, "db-2"]})
    raw = queries.filled("`% NEW %`", {"new": [name, "db-2"]})
    assert json.loads(escaped) == raw[1:-1] and not set(raw[1:-1]) & set("\"'`")
    labels = [name, f"{name}:9100", f"{name}.example.com:80", f"{name}0", f"{name}0:9100", f"x{name}", "aXb", ""]
    assert [it for it in labels if re.fullmatch(raw[1:-1], it)] == labels[:3]


@pytest.mark.parametrize(
    ("query", "first", "seconds"),
    [
        ('errors{instance=~"%new%"}', 60, 300),
        ('rate(errors{instance=~"%new%", code=~"5[0-9]{2}", size=~"[900]"}[1m30s])', 90, 300),
        ('rate(errors{instance=~"%new%"}[5m])', 300, 330),
        ('max_over_time(rate(errors{instance=~"%new%"}[1m])[2m:10s])', 180, 300),
        ("rate(errors[2m]) / rate(errors[1d]) / rate(errors[10m] offset 1d) # not [9m]", 120, 300),
    ],
)
def test_a_check_begins_once_its_range_is_clear_of_the_former_version(query, first, seconds):
    pace = Pace(Verify(300, (check := Check("errors", query, 1),)))
    assert (pace.tally(check).first * pace.interval, pace.seconds) == (first, seconds)
