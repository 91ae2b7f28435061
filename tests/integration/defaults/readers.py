# SPDX-License-Identifier: GPL-3.0-or-later
"""All that a `reader` can fetch from a project, and what must not be in it."""

import json
import re

import requests

from tests.simulator.readers import forms

_LISTINGS = [
    ("glance", "/images?os_hidden=true&limit=1000"),
    ("glance", "/images?limit=1000"),
    ("nova", "/servers/detail"),
    ("nova", "/servers/detail?changes-since=2000-01-01"),
    ("nova", "/os-server-groups"),
    ("neutron", "/ports"),
    ("neutron", "/floatingips"),
    ("neutron", "/security-groups"),
    ("cinder", "/volumes/detail"),
]


def keys(project):
    return [it for it in project.records() if it["flotilla_kind"].startswith("key")]


def get(project, role, service, path):
    client = project.client(role)
    headers = {"X-Auth-Token": client.token, "OpenStack-API-Version": "compute latest, volume latest"}
    with requests.Session() as session:
        session.trust_env = False
        return session.get(client.url(service, path), headers=headers, timeout=120)


def fetched(project):
    """Every listing, each server with its actions, and an attempt at each hidden image's data."""
    replies = [get(project, "reader", *it) for it in _LISTINGS]
    assert [it.url for it in replies if not it.ok] == []
    for server in project.servers():
        paths = (f"/servers/{server['id']}{it}" for it in ("", "/metadata", "/os-instance-actions"))
        replies += [get(project, "reader", "nova", it) for it in paths]
    downloads = [get(project, "reader", "glance", f"/images/{it['id']}/file") for it in project.records()]
    assert {it.status_code for it in downloads} <= {403}
    return "\n".join(it.text for it in replies)


def digests(project):
    """Those in the marks of its servers and volumes."""
    marks = json.dumps([it["metadata"] for it in (*project.servers(), *project.volumes())])
    return set(re.findall(r"key=(\w{16,})", marks))


def assert_hidden(project, *secrets, also=(), results=()):
    seen = fetched(project) + json.dumps(results)
    assert "flotilla_data_0" in seen, "the reader has seen no record"
    assert [it for it in {*also}.union(*map(forms, secrets)) if it in seen] == []
