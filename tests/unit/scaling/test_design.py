# SPDX-License-Identifier: GPL-3.0-or-later
"""What keeps the design as CONTRIBUTING.md describes it."""

import ast
import graphlib
from pathlib import Path

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.holds import FORBIDS, Act

ROOT = Path(__file__).parents[3]
SCALING = ROOT / "plugins/module_utils/_scaling"
SWITCHES = {
    **dict.fromkeys(("standby", "protected", "asleep", "shut_down"), "policy/holds.py"),
    **dict.fromkeys(("surplus", "was_sick"), "policy/status.py"),
    **dict.fromkeys(("was_configured", "released_at"), "resources/hooks.py"),
    "leaving": "model/group.py",
}
"""By a field of `Slot`: the one file that may decide anything by it."""
SHOW_THEM = ("model/group.py", "results/views.py", "results/summary.py", "policy/history.py")
"""These store the switches or put them into words."""


def switches_read(source):
    """Called as a function, a name is no switch. Nor is it on `members`, which is the autoscaler's count."""
    nodes = list(ast.walk(ast.parse(source)))
    called = {it.func for it in nodes if isinstance(it, ast.Call)}
    read = (it for it in nodes if isinstance(it, ast.Attribute) and it not in called)
    by_name = (it.args[1] for it in nodes if isinstance(it, ast.Call) and getattr(it.func, "id", "") == "getattr")
    names = {it.attr for it in read if getattr(it.value, "id", "") != "members"}
    return (names | {getattr(it, "value", None) for it in by_name}) & SWITCHES.keys()


@pytest.mark.parametrize("source", ["slot.standby", "member.slot.standby", "getattr(slot, 'standby')"])
def test_reading_a_switch_is_noticed(source):
    assert switches_read(source) == {"standby"}


def test_decisions_read_a_slots_switches_in_one_place():
    found = {
        (name, switch)
        for path in SCALING.rglob("*.py")
        if (name := str(path.relative_to(SCALING))) not in SHOW_THEM
        for switch in switches_read(path.read_text())
        if SWITCHES[switch] != name
    }
    assert found == set(), "Ask policy/holds.py or policy/status.py instead."


@pytest.mark.parametrize("package", ["model", "policy", "life", "engine"])
def test_imports_form_no_circle_not_even_for_types(package):
    def siblings(path):
        imports = (
            it for it in ast.walk(ast.parse(path.read_text())) if isinstance(it, ast.ImportFrom) and it.level == 1
        )
        return {name for it in imports for name in ([it.module] if it.module else [one.name for one in it.names])}

    graph = {path.stem: siblings(path) for path in (SCALING / package).glob("*.py")}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == graph.keys()


def test_the_manuals_table_of_states_is_the_one_that_the_code_uses():
    rows = [["A member that is", *Act], ["---"] * (len(Act) + 1)]
    rows += [[hold.capitalize(), *("no" if act in acts else "yes" for act in Act)] for hold, acts in FORBIDS.items()]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows).replace("| --- ", "|---").replace("--- |", "---|")
    assert table in (ROOT / "docs/tenants/promises.md").read_text(), f"The page needs this table:\n{table}"
