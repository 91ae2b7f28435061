# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/awx/configure.yml runs, and calls awx.awx as that collection documents. Run by `make compat`.

With no AWX to talk to, an action plugin takes each module's place and notes its options.
"""

import json
import os

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.harness.runner import BIN
from tests.unit.collection.support import ENVS, EXAMPLES, awx, execute, load

pytestmark = pytest.mark.separate

PLAYBOOK = EXAMPLES / "awx/configure.yml"
OLDEST = ENVS / "oldest/bin"
RECORDER = """
import json
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(task_vars["log"], "a") as log:
            print(json.dumps([self._task.action, self._task.args]), file=log)
        return {}
"""


@pytest.mark.parametrize(("tools", "optional"), [(OLDEST, "given"), (BIN, "given"), (BIN, "")])
def test_the_calls_are_valid_and_name_only_what_exists(tools, optional, tmp_path):
    modules = {key for task in load(PLAYBOOK)[0]["tasks"] for key in task if key.startswith("awx.awx.")}
    real = json.loads(execute(OLDEST / "ansible-doc", "--json", *modules).stdout)
    actions = tmp_path / "ansible_collections/awx/awx/plugins/action"
    actions.mkdir(parents=True)
    for module in modules:
        (actions / f"{module.rpartition('.')[2]}.py").write_text(RECORDER)
    variables = {
        "log": str(tmp_path / "log"),
        **dict.fromkeys(("awx_project_url", "awx_credential", "awx_execution_environment"), "required"),
        **dict.fromkeys(("awx_admin_credential", "awx_scheduled_group"), optional),
    }
    env = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(tmp_path)}
    execute(tools / "ansible-playbook", PLAYBOOK, "--extra-vars", json.dumps(variables), env=env)

    made = {module.rpartition(".")[2]: {} for module in modules}
    for module, options in map(json.loads, (tmp_path / "log").read_text().splitlines()):
        keys = ("type", "elements", "required", "choices", "aliases")
        spec = {name: {k: it[k] for k in keys if k in it} for name, it in real[module]["doc"]["options"].items()}
        assert ArgumentSpecValidator(spec).validate(options).error_messages == []
        workflow = options.get("workflow_job_template")
        assert workflow in (None, *made["workflow_job_template"])
        assert options.get("unified_job_template") in (None, *made["job_template"])
        assert all((workflow, it) in made["workflow_job_template_node"] for it in options.get("success_nodes", ()))
        made[module.rpartition(".")[2]][options.get("name") or (workflow, options["identifier"])] = options

    templates = made["job_template"]
    assert templates["Scale a group"]["survey_spec"]["spec"] == awx("surveys")["scale"]
    assert [templates[f"Deploy with approval ({it})"]["job_type"] for it in ("plan", "apply")] == ["check", "run"]
    privileged = [name for name, it in templates.items() if it["credentials"] != ["required"]]
    assert privileged == [name for name in templates if name.startswith(("Maintain hosts", "Balance hosts"))]
    assert (len(privileged), len(made["schedule"])) == ((4, len(awx("schedules"))) if optional else (0, 0))
