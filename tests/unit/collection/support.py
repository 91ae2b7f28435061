# SPDX-License-Identifier: GPL-3.0-or-later
"""The collection as its users get it: its documentation, its tarball and the examples."""

import json
import os
import re
import subprocess
from functools import cache

import yaml

from tests.harness.runner import BIN, COLLECTION, COLLECTIONS_PATH
from tests.sandbox.layout import REPOSITORY

EXAMPLES = REPOSITORY / "examples"
ENVS = REPOSITORY / ".cache/envs"
MODULES = sorted(path.stem for path in (REPOSITORY / "plugins/modules").glob("*.py"))
PLAYBOOKS = sorted(path.stem for path in (REPOSITORY / "playbooks").glob("*.yml"))
RECORDER = """
import json
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(task_vars["log"], "a") as log:
            print(json.dumps([self._task.action, self._task.args]), file=log)
        return {}
"""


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


def awx_modules():
    return set(re.findall(r"(awx\.awx\.\w+):", (EXAMPLES / "awx/configure.yml").read_text()))


def configure_awx(tools, folder, **settings):
    """The calls of examples/awx/configure.yml. With no AWX to talk to, an action plugin notes each module's options."""
    actions = folder / "ansible_collections/awx/awx/plugins/action"
    actions.mkdir(parents=True)
    for module in awx_modules():
        (actions / f"{module.rpartition('.')[2]}.py").write_text(RECORDER)
    required = dict.fromkeys(("awx_project_url", "awx_credential", "awx_execution_environment"), "required")
    variables = json.dumps({"log": str(folder / "log"), **required, **settings})
    env = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(folder)}
    execute(tools / "ansible-playbook", EXAMPLES / "awx/configure.yml", "--extra-vars", variables, env=env)
    return [json.loads(line) for line in (folder / "log").read_text().splitlines()]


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
