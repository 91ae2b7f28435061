# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns an Alertmanager notification into one event for each firing alert that asks to scale a group."""

from __future__ import annotations

import logging
import re
from typing import Any

DOCUMENTATION = r"""
short_description: Turn an Alertmanager notification into requests to scale
description:
  - Gives an event with the key C(scale) for each firing alert that has the label C(flotilla_group).
  - It also reads the labels C(flotilla_adjustment), C(flotilla_adjustment_type) and C(flotilla_cooldown).
  - An alert with a label that is not valid is logged and dropped.
options:
  cooldown:
    description: The cooldown of alerts that have no C(flotilla_cooldown), in seconds or as text such as C(5m).
    type: str
    default: 300
"""

EXAMPLES = r"""
- eda.builtin.webhook:
    port: 5050
    token: "{{ FLOTILLA_TOKEN }}"
  filters:
    - flotilla.openstack.scale_requests:
        cooldown: 600
"""

_LOG = logging.getLogger(__name__)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 24 * 3600}

# ansible-rulebook hands extra variables to Ansible as templates, so nothing passes that does not match in full.
_FORMS = {
    "flotilla_group": (r"[A-Za-z0-9][A-Za-z0-9-]{0,49}", "the name of a scaling group"),
    "flotilla_adjustment": (r"[+-]?[0-9]{1,4}", "a whole number"),
    "flotilla_adjustment_type": (
        r"(?ai)change_in_capacity|exact_capacity|percent_change_in_capacity",
        "change_in_capacity, exact_capacity or percent_change_in_capacity",
    ),
    "flotilla_cooldown": (r"[0-9]{1,6}|([0-9]{1,4} ?[smhd] ?){1,4}", "seconds, or text such as 90s or 5m"),
    "fingerprint": (r"[0-9a-f]{1,64}", "hexadecimal"),
    "startsAt": (r"[0-9][0-9TZ:.+-]{1,40}", "a time"),
}


def main(event: dict[str, Any], cooldown: int | str = 300) -> list[dict[str, Any]]:
    """An exception here would stop the listener, so whatever is malformed is only logged."""
    payload = event.get("payload")
    alerts = payload.get("alerts") if isinstance(payload, dict) else None
    if not isinstance(alerts, list):
        _LOG.warning("Ignored a request that is no Alertmanager notification: it has no list `alerts`.")
        return []
    events = []
    for alert in filter(_asks_to_scale, alerts):
        try:
            events.append({"scale": _request(alert, cooldown)})
        except ValueError as error:
            _LOG.warning("Ignored the alert %r: %s.", alert["labels"].get("alertname"), error)
    return events


def _asks_to_scale(alert: Any) -> bool:
    labels = alert.get("labels") if isinstance(alert, dict) else None
    return isinstance(labels, dict) and "flotilla_group" in labels and alert.get("status") == "firing"


def _request(alert: dict[str, Any], cooldown: int | str) -> dict[str, Any]:
    labels = {"flotilla_adjustment_type": "change_in_capacity", "flotilla_cooldown": cooldown, **alert["labels"]}
    return {
        "group": _checked(labels, "flotilla_group"),
        "adjustment": int(_checked(labels, "flotilla_adjustment")),
        "adjustment_type": _checked(labels, "flotilla_adjustment_type").lower(),
        "cooldown": _seconds(_checked(labels, "flotilla_cooldown")),
        # Both stay the same while an alert fires, however often it is sent. It starts anew once it has resolved.
        "request_id": f"alert-{_checked(alert, 'fingerprint')}-{_checked(alert, 'startsAt')}",
    }


def _seconds(text: str) -> int:
    """ansible-rulebook loads this file alone, so it cannot use the modules' reader of durations."""
    return sum(int(number) * _UNITS[unit] for number, unit in re.findall(r"([0-9]+) ?([smhd]?)", text))


def _checked(fields: dict[str, Any], name: str) -> str:
    pattern, meaning = _FORMS[name]
    text = str(fields.get(name, "")).strip()
    if not re.fullmatch(pattern, text):
        raise ValueError(f"{name} must be {meaning}, not {text[:80]!r}")
    return text
