# SPDX-License-Identifier: GPL-3.0-or-later
"""Facts that are written in more than one place agree, and the tarball holds only the product."""

import tarfile

from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.connection import OLDEST_SDK
from ansible_collections.flotilla.openstack.plugins.module_utils._core.version import VERSION

from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.support import MODULES, build, load


def text(path):
    return (REPOSITORY / path).read_text()


def test_the_version():
    assert load("galaxy.yml")["version"] == VERSION
    assert VERSION in load("changelogs/changelog.yaml")["releases"]
    assert text("examples/execution-environment/execution-environment.yml").count(f"-{VERSION}.tar.gz") == 2


def test_the_oldest_releases_that_are_declared_are_those_that_are_tried():
    sdk = ".".join(map(str, OLDEST_SDK))
    assert text(load("meta/execution-environment.yml")["dependencies"]["python"]) == f"openstacksdk>={sdk}\n"
    for path in ("plugins/doc_fragments/connection.py", "plugins/inventory/members.py"):
        assert f"openstacksdk {sdk} or newer" in text(path)
    core = load("meta/runtime.yml")["requires_ansible"].removeprefix(">=").removesuffix(".0")
    assert f"openstacksdk=={sdk}.0\n" in text("requirements/oldest.txt")
    assert f"ansible-core=={core}." in text("requirements/oldest.txt")


def test_every_module_is_in_the_action_group():
    grouped = [it for it in load("meta/runtime.yml")["action_groups"]["openstack"] if isinstance(it, str)]
    assert grouped == sorted([*MODULES, "converge", "maintain"])


def test_the_tarball_holds_no_sandbox_or_tooling(tmp_path):
    with tarfile.open(build(tmp_path)) as tarball:
        entries = tarball.getmembers()
    names = [entry.name for entry in entries if not entry.isdir()]
    assert {name.partition("/")[0] for name in names} - {"README.md"} == {
        *("MANIFEST.json", "FILES.json", "LICENSE", "CHANGELOG.md"),
        *("changelogs", "docs", "examples", "extensions", "meta", "playbooks", "plugins", "roles"),
    }
    assert "extensions/eda/rulebooks/alertmanager.yml" in names
    unwanted = ("__pycache__", "/.", "extensions/molecule", "examples/demo")
    assert [name for name in names if any(part in name for part in unwanted)] == []
    assert not any(entry.issym() for entry in entries)
