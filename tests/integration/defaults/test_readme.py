# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The README's example and its `scale` command, taken from its text."""

import re
import shlex

import pytest

from tests.integration.scaling.support import counts, ids
from tests.sandbox.layout import REPOSITORY

README = (REPOSITORY / "README.md").read_text()
(EXAMPLE,) = re.findall(r"```yaml\n(# web.yml\n.*?)```", README, re.DOTALL)
(COMMAND,) = re.findall(r"^ansible-playbook (flotilla.openstack.scale .*)$", README, re.MULTILINE)


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([("example", 3), ("scale", 5), ("example", 5)], marks=pytest.mark.more),
        pytest.param(
            [("scale", 0), ("example", 3), ("example", 3), ("scale", 5), ("scale", 7), ("scale", 7), ("example", 7)],
            marks=pytest.mark.soak,
        ),
    ],
)
def test_they_run_in_any_order_and_any_number_of_times(project, steps):
    """Each step comes with the group's size after it."""
    (project.folder / "web.yml").write_text(EXAMPLE)
    tasks = project.folder / "roles/app/tasks/main.yml"
    tasks.parent.mkdir(parents=True)
    tasks.write_text("- shell: echo ran >> ~/app")
    playbook, *arguments = shlex.split(COMMAND)
    before = {}

    for step, size in steps:
        if step == "example":
            outcome = project.playbook(project.folder / "web.yml")
        else:
            outcome = project.playbook(playbook, args=arguments, env={"ANSIBLE_ROLES_PATH": str(tasks.parents[2])})

        after = ids(project)
        assert len(after) == size and before.items() <= after.items(), outcome
        if not size:  # there is nothing to scale yet
            assert (outcome.stats["scale"]["code"], counts(project)) == ("invalid_input", {})
            continue
        assert outcome.rc == 0 and bool(outcome.changed) == (after != before), outcome
        if step == "scale":
            assert {(project.home(server) / "app").read_text() for server in after.values()} == {"ran\n"}
        before = after
