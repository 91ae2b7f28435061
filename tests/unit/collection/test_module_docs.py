# SPDX-License-Identifier: GPL-3.0-or-later
"""Each module's documentation says what its argument spec does. The integration tests check the return values."""

from importlib import import_module

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible import connection

from tests.unit.collection.support import MODULES, documentation


def terms(options, nested, path=""):
    flat = {}
    for name, option in options.items():
        flat[path + name] = {
            "type": option.get("type", "str"),
            "elements": option.get("elements"),
            "required": option.get("required", False),
            "default": option.get("default"),
            "choices": sorted(option.get("choices", ())),
            "aliases": sorted(option.get("aliases", ())),
        }
        flat |= terms(option.get(nested, {}), nested, f"{path}{name}.")
    return flat


@pytest.mark.parametrize("name", MODULES)
def test_the_documented_options_are_the_argument_spec(name):
    module = import_module(f"ansible_collections.flotilla.openstack.plugins.modules.{name}")
    documented = documentation()[name]["doc"]
    assert terms(documented["options"], "suboptions") == terms({**connection.OPTIONS, **module.OPTIONS}, "options")
    assert documented["attributes"]["check_mode"]["support"] == "full"
