# SPDX-License-Identifier: GPL-3.0-or-later
"""Flavors and volume types, which belong to no project and so outlive its purge."""

import pytest


@pytest.fixture
def add_flavor(sandbox):
    """Makes flavors that only one project may use. Their names start with that project's."""
    made = []

    def add(project, name, **size):
        fields = {"name": f"{project.name}-{name}", "vcpus": 1, "ram": 640, "disk": 1, **size}
        flavor = sandbox.api.create("nova", "/flavors", **fields, **{"os-flavor-access:is_public": False})
        made.append(flavor["id"])
        sandbox.api.call("POST", "nova", f"/flavors/{flavor['id']}/action", {"addTenantAccess": {"tenant": project.id}})
        return flavor

    yield add
    for flavor_id in made:
        sandbox.api.delete("nova", f"/flavors/{flavor_id}")


@pytest.fixture
def add_volume_type(sandbox):
    """Makes volume types whose names start with a project's. No volume may use one at the end."""
    made = []

    def add(project):
        body = {"volume_type": {"name": f"{project.name}-type"}}
        made.append(sandbox.api.call("POST", "cinder", "/types", body)["volume_type"])
        return made[-1]

    yield add
    for volume_type in made:
        sandbox.api.delete("cinder", f"/types/{volume_type['id']}")
