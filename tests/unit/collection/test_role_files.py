# SPDX-License-Identifier: GPL-3.0-or-later
"""Which changes of a project's files make a new version."""

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs import role_files

FILES = {
    "app/meta/main.yml": "dependencies: [{role: base}]",
    "app/tasks/main.yml": "[{block: [{ansible.builtin.include_role: {name: tls}}]}, {import_role: name=absent}]",
    "app/templates/app.conf.j2": "one",
    "base/tasks/main.yml": "[]",
    "tls/tasks/main.yml": "[{include_role: {name: app}}, {include_role: {name: '{{ later }}'}}]",
    "other/tasks/main.yml": "[]",
}


def fingerprint(folder, files, names=("app",)):
    for name, text in files.items():
        (folder / "roles" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "roles" / name).write_text(text)
    loader = DataLoader()
    loader.set_basedir(str(folder))
    return role_files.fingerprint(role_files.find(names, loader))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        *((it, True) for it in ("app/templates/app.conf.j2", "app/files/.env", "app/filter_plugins/own.py")),
        *((it, True) for it in ("base/defaults/main.yml", "tls/files/deep/ca.pem")),
        *((it, False) for it in ("app/README.md", "app/molecule/default/converge.yml", "other/tasks/more.yml")),
        *((it, False) for it in ("app/meta/.galaxy_install_info", "app/tasks/.main.yml.swp", "app/files/.git/HEAD")),
        ("app/filter_plugins/__pycache__/own.pyc", False),
    ],
)
def test_a_file_counts_if_it_can_change_a_server(tmp_path, name, counts):
    """Field report 162."""
    before, after = fingerprint(tmp_path / "laptop", FILES), fingerprint(tmp_path / "awx", FILES | {name: "two"})
    assert (before != after) == counts


def test_the_order_of_the_roles_counts_and_a_link_may_lead_in_a_circle(tmp_path):
    before = fingerprint(tmp_path, FILES, ["base", "other", "app"])
    (tmp_path / "roles/app/templates/again").symlink_to(".")
    assert fingerprint(tmp_path, {}, ["base", "other", "app"]) == before != fingerprint(tmp_path, {}, ["app", "other"])


def test_a_missing_dependency_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="There is no role 'gone'"):
        fingerprint(tmp_path, FILES | {"base/meta/main.yml": "dependencies: [gone]"})
