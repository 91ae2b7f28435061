# SPDX-License-Identifier: GPL-3.0-or-later
"""The names that Neutron publishes itself, and a group with `dns` while Designate is down."""

from copy import deepcopy

import pytest

from .seam import Wire
from .services.routing import ApiError
from .stage import Simulation, replay
from .steps import AGAIN, BEGIN, HEAL, IN_PLACE, SHRINK, STOP, SURGE, by_hand, deploy, serving
from .story import Setup

BOTH = pytest.mark.parametrize("publishes", ["fixed", "floating"])


def begun(publishes, **setup):
    story = Simulation(Setup(check="http", floating_ip=publishes == "floating", **setup))
    story.project.publishes = publishes
    story.play(BEGIN)
    return story


def assert_named(story):
    project = story.project
    servers = {it["name"]: it["id"] for it in project.servers.values()}
    assert {name: project.server_at(it)["id"] for name, it in project.names.items()} == servers
    assert {it.startswith("127.24.") for it in project.names.values()} == {project.publishes == "floating"}


@BOTH
@pytest.mark.parametrize("rollout", [SURGE, IN_PLACE], ids=["surge", "in place"])
@pytest.mark.parametrize("change", ["good", "sick"])
def test_neutrons_name_leads_to_the_member_after_a_rollout(publishes, rollout, change):
    """Field report 159."""
    story = begun(publishes)
    assert_named(story)
    result = story.take(deploy(change, rollout=rollout, check=True))
    assert bool(result.code) == (change == "sick")
    assert_named(story)


@BOTH
@pytest.mark.parametrize("then", [AGAIN, deploy("earlier", rollout=SURGE)], ids=["on", "back"])
def test_neutrons_name_outlasts_a_kill_at_any_write_of_a_surge(publishes, then):
    """Field report 159."""
    for kill in range(1, 40):
        story = begun(publishes, size=1)
        if story.take(deploy("good", kill, rollout=SURGE)).code is None:
            break
        assert story.take(then).code is None, kill
        assert_named(story)
    assert 8 < kill < 39


@pytest.fixture
def down(monkeypatch):
    """The services that answer 503."""
    services, carry = set(), Wire.carry

    def failing(wire, service, *request):
        if service in services:
            raise ApiError(503, "Service Unavailable")
        return carry(wire, service, *request)

    monkeypatch.setattr(Wire, "carry", failing)
    return services


@pytest.mark.parametrize("floating_ip", [False, True])
@pytest.mark.parametrize("harm", ["sicken", "delete"])
def test_healing_goes_on_while_designate_is_down(down, floating_ip, harm):
    story = replay(Setup(size=3, check="http", dns=True, floating_ip=floating_ip), [BEGIN, by_hand(harm, 1)])
    edited = next(it for it in story.project.recordsets.values() if it["name"].startswith("web-2"))
    edited["ttl"] = 999
    records = deepcopy(story.project.recordsets)
    down.add("dns")

    result = story.take(HEAL)

    assert (result.code, serving(story)) == (None, [1, 2, 3])
    assert any("neither checked nor mended" in it for it in result.warnings)
    assert story.take(deploy("none")).code is None
    down.clear()
    assert (story.take(HEAL).plan, story.project.recordsets) == ([], records)
    assert story.take({"do": "group", "state": "absent"}).code is None
    assert story.project.recordsets == {}


@pytest.mark.parametrize(
    ("floating_ip", "step"),
    [
        (False, SHRINK),
        (False, STOP),
        (False, {"do": "adjust", "by": 1}),
        (False, deploy("good", rollout=SURGE)),
        (False, {"do": "group", "dns": {"ttl": 7}}),
        (False, {"do": "group", "dns": {"enabled": False}}),
        (False, {"do": "group", "state": "absent"}),
        (False, {"do": "group", "floating_ip": {"network": "public"}}),
        (True, {"do": "group", "floating_ip": {"enabled": False}}),
    ],
)
def test_what_needs_a_record_to_change_is_refused_while_designate_is_down(down, floating_ip, step):
    story = replay(Setup(check="http", dns=True, floating_ip=floating_ip), [BEGIN])
    down.add("dns")
    result = story.take(step)
    assert (result.code, result.writes) == ("cloud_error", [])
    assert "Designate answered" in result.msg


def test_after_a_kill_the_records_have_to_be_read(down):
    """The killed run may have made one that the group's record does not list."""
    story = replay(Setup(check="http", dns=True), [BEGIN, {"do": "adjust", "by": 1, "trouble": ("kill", 4)}])
    down.add("dns")
    result = story.take(HEAL)
    assert (result.code, result.plan) == ("cloud_error", [])
