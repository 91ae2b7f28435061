# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves need no router."""

from contextlib import ExitStack

import pytest

from tests.integration.moves.hardware import Hardware


@pytest.fixture
def project(new_project):
    return new_project(router=False)


@pytest.fixture
def hardware(project, wait_until):
    """For a test that is marked `exclusive`."""
    with ExitStack() as undo:
        yield Hardware(project, undo)
        for server in project.servers():
            project.api.call("DELETE", "nova", f"/servers/{server['id']}")
        wait_until(lambda: not project.servers())
