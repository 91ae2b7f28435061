# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/two-tier, as its README runs it."""

import pytest
import yaml

from tests.integration.scaling.support import addresses, counts, ids
from tests.unit.collection.support import EXAMPLES

EXAMPLE = EXAMPLES / "two-tier"


@pytest.mark.soak
def test_two_tiers_in_two_stages(new_project):
    staging, production = new_project(), new_project()
    clouds = staging.folder / "stages.yaml"
    stages = {"staging": {"auth": staging.auth()}, "production": {"auth": production.auth()}}
    clouds.write_text(yaml.safe_dump({"clouds": stages}))

    def run(stage, playbook, **variables):
        options = {"args": ["-i", EXAMPLE / stage], "env": {"OS_CLIENT_CONFIG_FILE": str(clouds)}}
        outcome = staging.playbook(EXAMPLE / playbook, variables, **options)
        assert outcome.rc == 0, outcome
        return outcome

    def loaded(name, project=staging):
        return (project.home(ids(project)[name]) / f"{name[:3]}.loaded").read_text().splitlines()

    def backends(project=staging):
        apps = sorted((it for it in project.servers() if it["name"].startswith("app")), key=lambda it: it["name"])
        return [f"backend {it['name']} {it['addresses']['private'][0]['addr']}:8080" for it in apps]

    run("staging", "deploy.yml")
    public = addresses(staging)
    assert (sorted(ids(staging)), sorted(public)) == (["app-1", "bastion-1", "web-1"], ["bastion-1", "web-1"])
    assert loaded("app-1") == ["name app-1", "stage staging", "workers 4", f"managed-from {public['bastion-1']}"]
    assert loaded("web-1") == backends()

    run("staging", "scale.yml", tier="app", by=1)
    old = ids(staging)
    assert (loaded("app-2")[0], loaded("web-1"), len(backends())) == ("name app-2", backends(), 2)

    resized = run("staging", "deploy.yml", app_flavor="m1.small")
    assert sum(name.startswith("drain :") for name in resized.changed) == 2
    new = ids(staging)
    assert new == old  # a new flavor is a resize
    for name in ("app-1", "app-2"):
        assert staging.server(name)["flavor"]["original_name"] == "m1.small"
        assert loaded(name)[0] == f"name {name}"
        assert not (staging.home(new[name]) / "draining").exists()
    assert (loaded("web-1"), addresses(staging)) == (backends(), public)

    run("staging", "teardown.yml")
    assert (staging.home(new["app-1"]) / "draining").exists()
    assert (counts(staging), counts(production)) == ({}, {})

    run("production", "deploy.yml")
    assert sorted(ids(production)) == ["app-1", "app-2", "bastion-1", "web-1", "web-2"]
    assert (loaded("app-2", production)[1], loaded("web-2", production)) == ("stage production", backends(production))
    assert counts(staging) == {}
