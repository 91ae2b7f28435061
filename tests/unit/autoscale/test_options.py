# SPDX-License-Identifier: GPL-3.0-or-later
"""What people type gives the setting that they mean, or a message that names the cause."""

import json

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.autoscale import AUTOSCALE, Reading
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.codec import decode, encode
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options.readings import reading

from tests.unit.autoscale.settings import parsed, schedule

TIMES = {
    "08:00": ['"08:00"', "08:00", '"8:00"', "8", "08", "8am", "8 AM", "08:00:00", '" 8:00 "'],
    "20:00": ['"20:00"', "20", "8pm", '"20:00:00"'],
    "20:30": ['"20:30"', "8:30 pm"],
    "00:30": ["0:30", "00:30", "12:30am"],
    "01:00": ["01:00", "1"],
    "12:00": ["12pm", "12"],
    "24:00": ['"24:00"', "24", "00:00", "0", "12am", "null"],
}


@pytest.mark.parametrize(("typed", "meant"), [(it, meant) for meant, spellings in TIMES.items() for it in spellings])
def test_times(typed, meant):
    assert schedule(f"to: {typed}").to == meant


@pytest.mark.parametrize("typed", ["0700", "7:28", "900", "15:00", "1200", "20:00", "20:00:00", "0045"])
def test_a_time_that_yaml_has_made_a_number_is_refused(typed):
    """Field report 138. The first six arrive in pairs, as 448, 900 and 1200."""
    with pytest.raises(InvalidInput, match="`to` of schedule 'day' must be a time of day with a colon and in quotes"):
        schedule(f"to: {typed}")


@pytest.mark.parametrize("typed", ["GMT+2", "gmt-5", "UTC+2", "'+02:00'", "CEST", "AEST", "Etc/GMT+15", "Europe/Bern"])
def test_no_zone_of_another_offset_is_suggested(typed):
    """Field report 138."""
    with pytest.raises(InvalidInput, match=r"does not know\. Name a zone of the package tzdata by its city"):
        schedule(f"time_zone: {typed}")


def test_what_earlier_advice_led_to_is_questioned():
    warnings = []
    schedule("time_zone: Etc/GMT+2", warnings)
    parsed("targets: [{name: jobs, target: 1, query: 'sum(jobs) OR on() vector(0)'}]", warnings)
    assert "2 h behind UTC" in warnings[0] and "exporters are down" in warnings[1]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("[Fri, MONDAY, ' tues', thurs, fri]", "mon tue thu fri"),
        ("mon-fri", "mon tue wed thu fri"),
        ("Monday to Friday", "mon tue wed thu fri"),
        ("weekdays", "mon tue wed thu fri"),
        ("'sat, sun'", "sat sun"),
        ("sat sun", "sat sun"),
        ("[fri - mon, we]", "mon wed fri sat sun"),
        ("Sat..Sun", "sat sun"),
        ("null", "mon tue wed thu fri sat sun"),
    ],
)
def test_days(typed, meant):
    assert " ".join(schedule(f"days: {typed}").days) == meant


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("europe/paris", "Europe/Paris"), ("America/New York", "America/New_York"), ("utc", "UTC"), ("''", "UTC")],
)
def test_time_zones(typed, meant):
    assert schedule(f"time_zone: {typed}").time_zone == meant


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        *((f"to: {it}", "`to` of schedule 'day' must be a time of day") for it in ("25:00", "1800", "0800", "8.30")),
        *((f"from: {it}", "`from` of schedule 'day' must be a time") for it in ("'8:60'", "13pm", "on", "-1", "''")),
        ("to: 20:00:30", "must be a time of day"),
        ("from: '24:00'", "cannot begin at 24:00"),
        ("days: [mon, fry]", "'fry' in `days`"),
        ("days: [1, 2]", "'1' in `days`"),
        ("days: [s]", "'s' in `days`"),
        ("days: mon-", "in `days`"),
        ("days: []", "empty `days`"),
        ("time_zone: Paris", "Did you mean Europe/Paris?"),
        ("time_zone: Europe/Pariss", "Did you mean Europe/Paris?"),
        *((f"time_zone: {it}", "does not know") for it in ("CEST", "localtime", "Europe", "UTC+2")),
        ("max_size: 5", "Schedule 'day': `min_size` (6) is above `max_size` (5)"),
        ("max_size: -1", "Schedule 'day': `max_size` must be from 0 to 1000"),
    ],
)
def test_schedules_that_are_refused(typed, said):
    with pytest.raises(InvalidInput) as refusal:
        schedule(typed)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("{warmup: 60}", "needs `targets` or `schedules`"),
        ("schedules: [{name: day}]", "needs a `min_size` or a `max_size`"),
        ("targets: [{name: a, target: 1}, {name: 'a ', target: 2}]", "Two `targets` of `autoscale` are named 'a'"),
        ("targets: [{name: ' ', target: 1}]", "needs a `name`"),
        *((f"targets: [{{name: a, target: {it}}}]", "above 0") for it in ("0", "-1", ".nan", ".inf", "yes", "'1,5'")),
        ("{targets: [{name: a, target: 1}], tolerance: 100}", "`tolerance` must be"),
        ("{targets: [{name: a, target: 1}], warmup: -1}", "`warmup` cannot be negative"),
    ],
)
def test_settings_that_are_refused(typed, said):
    with pytest.raises(InvalidInput) as refusal:
        parsed(typed)
    assert said in str(refusal.value)


def test_numbers_have_one_spelling_and_survive_the_record():
    clean = parsed("{targets: [{name: cpu, target: 60, query: up}], schedules: [{name: day, max_size: 0}]}")
    typed = "{targets: [{name: cpu, target: 60%, query: 'up '}], tolerance: 10 %, warmup: '120', "
    assert parsed(typed + "schedules: [{name: day, max_size: '0', from: 0, to: 24, days: daily}]}") == clean
    assert decode(AUTOSCALE.shape, json.loads(json.dumps(encode(clean)))) == clean
    assert parsed("{enabled: false}") is None


def test_a_tolerance_that_looks_like_a_fraction_is_questioned():
    warnings = []
    assert parsed("{targets: [{name: cpu, target: 60}], tolerance: 0.1}", warnings).tolerance == 0.1
    assert "For 10%, write 10." in warnings[0]


@pytest.mark.parametrize("given", [85, 85.0, "85", " 85.0\n", "8.5e1", "85%"])
def test_good_values(given):
    assert reading(given, "It") == Reading(85)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        *((it, "gave nothing") for it in (None, "")),
        *((it, "where a number belongs") for it in (True, "high", "8,5", [85], {})),
        *((it, "NaN") for it in ("NaN", float("nan"))),
        *((it, "infinity") for it in ("+Inf", "-Inf", "1e999")),
        (-1, "never negative"),
    ],
)
def test_bad_values(given, said):
    found = reading(given, "It")
    assert found.value is None and said in found.problem
