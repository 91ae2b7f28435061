# SPDX-License-Identifier: GPL-3.0-or-later
"""From Alertmanager's notifications to requests to scale."""

import runpy

import pytest

from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.alerts import alert

FILTER = runpy.run_path(str(REPOSITORY / "extensions/eda/plugins/event_filter/scale_requests.py"))["main"]


def requests(*alerts):
    return [event["scale"] for event in FILTER({"payload": {"alerts": list(alerts)}})]


def test_labels_become_a_request():
    labels = {"flotilla_adjustment": "0", "flotilla_adjustment_type": "exact_capacity", "flotilla_cooldown": "0"}
    plain, exact = requests(alert(), alert(labels))
    assert (plain["group"], plain["adjustment"], plain["cooldown"]) == ("web", 1, 300)
    assert (exact["adjustment"], exact["adjustment_type"], exact["cooldown"]) == (0, "exact_capacity", 0)


def test_a_cooldown_takes_units_and_a_type_any_case():
    """Field report 139."""
    (request,) = requests(alert({"flotilla_adjustment_type": " Exact_Capacity", "flotilla_cooldown": "1h30m"}))
    assert (request["adjustment_type"], request["cooldown"]) == ("exact_capacity", 5400)


def test_only_a_resent_alert_has_the_same_request_id():
    sent = requests(alert(), alert(endsAt="2026-03-01"), alert(startsAt="2026-03-02T00:00:00Z"), alert(fingerprint="1"))
    first, resent, *others = (request["request_id"] for request in sent)
    assert first == resent
    assert len({first, *others}) == 3


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (alert({"flotilla_group": "{{ 6 * 7 }}"}), "flotilla_group"),
        (alert({"flotilla_adjustment": "1.5"}), "flotilla_adjustment"),
        (alert({"flotilla_adjustment": ""}), "flotilla_adjustment"),
        (alert({"flotilla_adjustment_type": "exact_capacity {{ 1 }}"}), "flotilla_adjustment_type"),
        (alert({"flotilla_cooldown": "500ms"}), "flotilla_cooldown"),
        (alert(fingerprint=None), "fingerprint"),
        (alert(startsAt="{{ now() }}"), "startsAt"),
    ],
)
def test_a_bad_alert_is_explained_and_costs_no_other(bad, named, caplog):
    assert requests(bad, alert()) == requests(alert())
    assert f"Ignored the alert 'WebBusy': {named} must be" in caplog.text


def test_whatever_does_not_ask_to_scale_is_passed_over():
    assert requests(alert(status="resolved"), {"status": "firing", "labels": {}}, {"labels": 1}, "text", None) == []
    assert [FILTER({"payload": payload}) for payload in ([], {}, {"alerts": "none"}, None)] == [[]] * 4
