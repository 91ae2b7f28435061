# SPDX-License-Identifier: GPL-3.0-or-later
"""What a process does before its first request is most of a run that changes nothing."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError, dataclass, field, fields, is_dataclass, replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.frozen import frozen

from tests.harness.runner import COLLECTIONS_PATH

PLUGINS = "ansible_collections.flotilla.openstack.plugins"
OF_OTHER_TASKS = ["adjust", "autoscale", "handover", "heat", "info", "snapshots", "takeover"]


def printed(code):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=COLLECTIONS_PATH, stdin=subprocess.DEVNULL, text=True).split()


@pytest.mark.parametrize(
    ("plugin", "unused"),
    [
        ("action.scaling_group", ["_cloud", "_scaling", "_placement"]),
        (
            "modules.scaling_group",
            [
                "_check",
                "_placement.act",
                "_placement.planners",
                *(f"_scaling.operations.{it}" for it in OF_OTHER_TASKS),
            ],
        ),
    ],
)
def test_a_plugin_does_not_import_what_only_others_use(plugin, unused):
    imported = printed(f"import sys, {PLUGINS}.{plugin}; print(*sys.modules)")
    assert [it for it in unused if f"{PLUGINS}.module_utils.{it}" in imported] == []


def test_every_class_that_is_put_off_can_be_finished():
    code = f"""
import dataclasses, importlib, pathlib
from {PLUGINS}.module_utils._core import frozen
root = pathlib.Path(frozen.__file__).parents[1]
for path in root.rglob("[!_]*.py"):
    importlib.import_module(".".join(["{PLUGINS}.module_utils", *path.relative_to(root).with_suffix("").parts]))
print(len([dataclasses.fields(it) for it in list(frozen._unfinished)]))
"""
    assert int(*printed(code)) > 100


def family(of_base=frozen, of_child=frozen):
    @of_base
    class Base:
        name: str

    @of_child
    class Child(Base):
        size: int = 1

    return Base, Child


def test_a_frozen_class_is_not_compiled_before_its_first_use():
    base, child = family()
    base("web")
    assert "__init__" in vars(base)
    assert "__init__" not in vars(child)


@pytest.mark.parametrize("of_base", [frozen, dataclass(frozen=True)])
@pytest.mark.parametrize("of_child", [frozen, dataclass(frozen=True)])
def test_it_is_a_frozen_dataclass_whatever_its_relatives_are(of_base, of_child):
    base, child = family(of_base, of_child)
    made = child("web", size=2)
    assert {made, replace(child("web"), size=2)} == {made}
    assert made != base("web")
    assert repr(made).endswith("Child(name='web', size=2)")
    with pytest.raises(FrozenInstanceError):
        made.size = 3
    with pytest.raises(TypeError, match="name"):
        child()


def test_it_can_be_inspected_before_its_first_use():
    @frozen
    class Hidden:
        secret: str = field(default="", repr=False)

    assert Hidden.secret == ""
    assert is_dataclass(family()[1])
    assert [it.name for it in fields(family()[1])] == ["name", "size"]


def test_threads_may_be_the_first_to_use_it_at_once():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            for child in (family()[1] for attempt in range(50)):
                assert len(set(pool.map(child, ["web"] * 8))) == 1
    finally:
        sys.setswitchinterval(usual)
