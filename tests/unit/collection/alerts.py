# SPDX-License-Identifier: GPL-3.0-or-later
"""Alerts as Alertmanager sends them."""


def alert(labels=(), **fields):
    return {
        "status": "firing",
        "labels": {"alertname": "WebBusy", "flotilla_group": "web", "flotilla_adjustment": "+1", **dict(labels)},
        "startsAt": "2026-03-01T10:00:00.123Z",
        "fingerprint": "5ef77f1f8a3ecaa4",
        **fields,
    }
