# SPDX-License-Identifier: GPL-3.0-or-later
"""The collection as its users get it: its documentation, its tarball and the examples."""

import json
import os
import subprocess
from functools import cache

import yaml

from tests.harness.runner import BIN, COLLECTION, COLLECTIONS_PATH
from tests.sandbox.layout import REPOSITORY

EXAMPLES = REPOSITORY / "examples"
ENVS = REPOSITORY / ".cache/envs"
MODULES = sorted(path.stem for path in (REPOSITORY / "plugins/modules").glob("*.py"))
PLAYBOOKS = sorted(path.stem for path in (REPOSITORY / "playbooks").glob("*.yml"))


def load(path):
    return yaml.safe_load((REPOSITORY / path).read_text(encoding="utf-8"))


def awx(name):
    """One of the variables of examples/awx."""
    return {key: it for path in EXAMPLES.glob("awx/vars/*.yml") for key, it in load(path).items()}[f"awx_{name}"]


def execute(*command, env=None, cwd=REPOSITORY, status=0):
    __tracebackhide__ = True
    done = subprocess.run(
        command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600, check=False
    )
    assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
    return done


@cache
def documentation():
    """Each module's `doc`, `examples` and `return`, as ansible-doc puts them together."""
    env = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS_PATH)}
    shown = execute(BIN / "ansible-doc", "--json", *(f"{COLLECTION}.{name}" for name in MODULES), env=env)
    return {name.rpartition(".")[2]: it for name, it in json.loads(shown.stdout).items()}


def build(folder):
    execute(BIN / "ansible-galaxy", "collection", "build", "--output-path", folder)
    (tarball,) = folder.glob("flotilla-openstack-*.tar.gz")
    return tarball


def install(folder, *source, tools=BIN, cwd=None):
    """Returns the environment in which Ansible finds that copy, and not the checkout."""
    found = {"ANSIBLE_COLLECTIONS_PATH": str(folder / "collections")}
    execute(tools / "ansible-galaxy", "collection", "install", *source, env={**os.environ, **found}, cwd=cwd or folder)
    return found
