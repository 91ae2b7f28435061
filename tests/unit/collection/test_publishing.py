# SPDX-License-Identifier: GPL-3.0-or-later
"""The tools of Galaxy, the docs site and execution environments accept the collection. Run by `make packaging`."""

import json
import os
import shutil

import pytest

from tests.unit.collection.support import ENVS, EXAMPLES, MODULES, build, execute, install

pytestmark = pytest.mark.separate

TOOLS = ENVS / "packaging/bin"


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return build(tmp_path_factory.mktemp("dist"))


def tool(name, *arguments, env=(), **options):
    path = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"
    return execute(TOOLS / name, *arguments, env={**os.environ, "PATH": path, **dict(env)}, **options)


def test_galaxy_importer(tarball, tmp_path):
    # Its lint step needs Galaxy, and `make lint` runs a stricter profile.
    (tmp_path / "importer.cfg").write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\n")
    env = {"GALAXY_IMPORTER_CONFIG": str(tmp_path / "importer.cfg")}
    done = tool("python", "-m", "galaxy_importer.main", tarball, env=env, cwd=tmp_path)
    assert [line for line in (done.stdout + done.stderr).splitlines() if line.startswith(("ERROR", "WARNING"))] == []
    contents = json.loads((tmp_path / "importer_result.json").read_text())["contents"]
    assert sorted(it["name"] for it in contents if it["content_type"] == "module") == MODULES


def test_antsibull(tarball, tmp_path):
    env = install(tmp_path, tarball)
    installed = tmp_path / "collections/ansible_collections/flotilla/openstack"
    options = ("--plugin-docs", "--validate-collection-refs=self", "--skip-rstcheck")
    tool("antsibull-docs", "lint-collection-docs", *options, installed, env=env, cwd=tmp_path)
    tool("antsibull-changelog", "lint-changelog-yaml", "--strict", "changelogs/changelog.yaml")


def test_ansible_builder(tarball, tmp_path):
    definition = shutil.copytree(EXAMPLES / "execution-environment", tmp_path / "examples/execution-environment")
    shutil.copytree(tarball.parent, tmp_path / "build")
    tool("ansible-builder", "create", "--file", definition / "execution-environment.yml", cwd=tmp_path)
    staged = tmp_path / "context/_build"
    # What the image's build does next, as far as that needs no container.
    install(tmp_path, "--requirements-file", "requirements.yml", cwd=staged)
    assert "openstacksdk>=" in tool("ansible-builder", "introspect", tmp_path / "collections").stdout
