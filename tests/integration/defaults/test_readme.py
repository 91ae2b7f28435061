# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The README's example and its commands, taken from its text."""

import re

import pytest

from tests.integration.ecosystem.support import Workstation
from tests.integration.scaling.support import addresses, counts, ids
from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.support import execute

README = (REPOSITORY / "README.md").read_text()
(EXAMPLE,) = re.findall(r"```yaml\n(# group_vars/all.yml\n.*?)```", README, re.DOTALL)
COMMANDS = dict(it[::-1] for it in re.findall(r"^(ansible-playbook flotilla.openstack.(\w+).*)$", README, re.MULTILINE))


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([("deploy", 3, "1.0"), ("scale", 5, "1.0"), ("deploy", 5, "1.0")], marks=pytest.mark.more),
        pytest.param(
            [
                ("scale", 0, "1.0"),
                ("deploy", 3, "1.0"),
                ("deploy", 3, "1.0"),
                ("deploy", 3, "2.0"),
                ("scale", 5, "2.0"),
            ],
            marks=pytest.mark.soak,
        ),
    ],
)
def test_they_run_in_any_order_and_any_number_of_times(project, sandbox, steps):
    """Each step comes with the group's size after it, and the `app_version` that is described."""
    station = Workstation(project)
    key = execute("ssh-keygen", "-y", "-f", sandbox.layout.ssh_key).stdout
    project.client().create("nova", "/os-keypairs", name="ops", public_key=key)
    description, tasks = project.folder / "group_vars/all.yml", project.folder / "roles/app/tasks/main.yml"
    description.parent.mkdir()
    tasks.parent.mkdir(parents=True)
    tasks.write_text("- raw: echo {{ app_version }} >> $HOME/app")
    before, ran = {}, {}

    for step, size, version in steps:
        description.write_text(EXAMPLE.replace("ubuntu-24.04", "cirros").replace('"1.0"', f'"{version}"'))
        done = station.run(*COMMANDS[step].split(), status=0 if size else 2)

        after = ids(project)
        assert len(after) == len(addresses(project)) == size and before.items() <= after.items(), done.stdout
        if not size:  # there is nothing to scale yet
            assert counts(project) == {}
            continue
        expected = {name: list(dict.fromkeys([*ran.get(name, ()), version])) for name in after}
        assert {name: (project.home(it) / "app").read_text().split() for name, it in after.items()} == expected
        assert ("changed: [" in done.stdout) == (expected != ran), done.stdout
        before, ran = after, expected
