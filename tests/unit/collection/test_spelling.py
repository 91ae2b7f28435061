# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 139. Durations and choices as people type them, in every module."""

import re
from importlib import import_module

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible import connection
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.spelling import duration, respelt
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput

from tests.unit.collection.support import MODULES

TIMED = re.compile(r"timeout|ttl|pause|cooldown|warmup|interval|seconds|_period|_after|_age")


def spec_of(module):
    own = import_module(f"ansible_collections.flotilla.openstack.plugins.modules.{module}").OPTIONS
    return {**connection.OPTIONS, **own}


def leaves(spec, wrap=lambda it: it):
    """Each option, with a function that makes a task of a value for it."""
    for name, option in spec.items():
        for key in (name, *option.get("aliases", ())):

            def task(value, key=key, many=option["type"] == "list"):
                return wrap({key: [value] if many else value})

            yield from leaves(option["options"], task) if "options" in option else [(name, option, task)]


@pytest.mark.parametrize("module", MODULES)
def test_every_duration_takes_a_unit_and_every_choice_any_case(module):
    spec = spec_of(module)
    for name, option, task in leaves(spec):
        for choice in option.get("choices", ()):
            assert respelt(spec, task(f" {choice.swapcase()} ")) == task(choice)
        if TIMED.search(name) and option["type"] not in ("bool", "str"):
            assert respelt(spec, task("5m")) == task(300), name


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        *[(it, 90) for it in (90, 90.0, "90", " 90 ", "90s", "90 S", "1.5m", "1m30s", "1 min 30 sec", "090")],
        ("12h", 43200),
        ("30d", 2592000),
        ("2 Weeks", 1209600),
        ("0s", 0),
    ],
)
def test_durations(given, seconds):
    assert respelt({"pause": duration()}, {"pause": given}) == {"pause": seconds}


@pytest.mark.parametrize("given", ["", "soon", "500ms", 0.5, "1M", "1,5h", "1h30", "-5m", "1e9", True, [5], "9" * 5000])
def test_what_is_no_duration_is_refused_by_name(given):
    with pytest.raises(InvalidInput, match=r"`rollout\.pause` must be whole seconds, or text such as 90s"):
        respelt(spec_of("scaling_group"), {"rollout": {"pause": given}})


def test_a_task_as_ansible_then_reads_it():
    spec = spec_of("scaling_group")
    task = {
        "name": "web",
        "timeout": None,
        "placement": {"policy": "Soft Anti_Affinity"},
        "health_check": "type=HTTP grace_period=2m",
        "lifecycle": {"roles": "Added, REMOVING"},
        "power": "paused",
    }
    result = ArgumentSpecValidator(spec).validate(respelt(spec, task))
    read = result.validated_parameters
    assert result.error_messages == ["value of power must be one of: running, stopped, got: paused"]
    assert (read["timeout"], read["placement"]["policy"]) == (600, "soft-anti-affinity")
    assert (read["health_check"]["type"], read["health_check"]["grace_period"]) == ("http", 120)
    assert read["lifecycle"]["roles"] == ["added", "removing"]
