# SPDX-License-Identifier: GPL-3.0-or-later
"""An update sends what it means to change, so what somebody else has changed since the last look stays."""

import pytest

from .seam import Wire
from .stage import replay
from .steps import BEGIN
from .story import Setup


def first(table):
    return next(it for it in table.values() if "slot=1" in str(it))


@pytest.fixture
def meanwhile(monkeypatch):
    """Changes a resource as the task writes the group's record, which is after its look and before its other writes."""

    def arrange(resource, **fields):
        def changing(wire, service, method, *request):
            if method != "GET":
                monkeypatch.undo()
                resource.update(fields)
            return carry(wire, service, method, *request)

        carry = Wire.carry
        monkeypatch.setattr(Wire, "carry", changing)

    return arrange


def test_marking_a_floating_ip_does_not_undo_its_move(meanwhile):
    """Field report 161."""
    story = replay(Setup(floating_ip=True), [BEGIN])
    address, elsewhere = first(story.project.floating_ips), next(iter(story.project.ports))
    mark = address["description"]
    address["description"] = "edited"
    meanwhile(address, port_id=elsewhere)
    result = story.user.take({"do": "group"})
    assert next(it.body for it in result.writes if it.name == "update_floating_ip") == {
        "floatingip": {"description": address["description"]}
    }
    assert mark in address["description"]


def test_a_new_ttl_does_not_undo_a_new_value(meanwhile):
    story = replay(Setup(dns=True), [BEGIN])
    record = first(story.project.recordsets)
    other = next(it["records"] for it in story.project.recordsets.values() if it is not record)
    meanwhile(record, records=other)
    result = story.user.take({"do": "group", "dns": {"ttl": 99}})
    assert [it.body for it in result.writes if it.name == "update_recordset"][:2] == [{"ttl": 99}] * 2


def test_mending_the_tags_keeps_a_new_one(meanwhile):
    story = replay(Setup(), [BEGIN])
    server = first(story.project.servers)
    own, server["tags"] = server["tags"], ["flotilla"]
    meanwhile(server, tags=["flotilla", "audited"])
    story.user.take({"do": "group"})
    assert set(server["tags"]) == {*own, "audited"}


def test_a_new_weight_does_not_enable_a_pool_member(meanwhile):
    story = replay(Setup(pool="plain", check="http"), [BEGIN])
    meanwhile(first(story.project.entries), admin_state_up=False)
    result = story.user.take({"do": "group", "load_balancers": [{"pool": "web", "port": 8080, "weight": 5}]})
    sent = next(it.body["members"] for it in result.writes if "members" in (getattr(it, "body", None) or {}))
    assert [(it["weight"], it["admin_state_up"]) for it in sent if it["name"] == "web-1"] == [(5, False)]
