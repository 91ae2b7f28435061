# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/awx/configure.yml runs, and calls awx.awx as that collection documents. Run by `make compat`."""

import json

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.harness.runner import BIN
from tests.unit.collection.support import ENVS, awx, awx_modules, configure_awx, execute

pytestmark = pytest.mark.separate

OLDEST = ENVS / "oldest/bin"


@pytest.mark.parametrize(("tools", "optional"), [(OLDEST, "given"), (BIN, "given"), (BIN, "")])
def test_the_calls_are_valid_and_name_only_what_exists(tools, optional, tmp_path):
    modules = awx_modules()
    real = json.loads(execute(OLDEST / "ansible-doc", "--json", *modules).stdout)
    settings = dict.fromkeys(("awx_admin_credential", "awx_scheduled_group"), optional)
    settings |= {"awx_machine_credential": optional and "ssh", "awx_vault_credential": optional and "vault"}
    secrets = {"autoscale_prometheus": {"url": "https://prometheus.example.com"}} if optional else {}
    calls = configure_awx(tools, tmp_path, **settings, awx_job_vars=secrets)

    made = {module.rpartition(".")[2]: {} for module in modules}
    for module, options in calls:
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
    further = ["ssh", "vault", "Flotilla secrets"] if optional else []
    assert templates["Deploy with approval (apply)"]["credentials"] == ["required", *further]
    assert [templates[f"Deploy with approval ({it})"]["job_type"] for it in ("plan", "apply")] == ["check", "run"]
    expected = [templates[f"Roll out with approval ({it})"]["extra_vars"] for it in ("plan", "apply")]
    assert [it.get("rollout_expected_version") for it in expected] == [
        None,
        "{{ rollout.scaling_group.version_id }}",
    ]
    privileged = [name for name, it in templates.items() if it["credentials"][0] != "required"]
    assert privileged == [name for name in templates if name.startswith(("Maintain hosts", "Balance hosts"))]
    assert (len(privileged), len(made["schedule"])) == ((4, len(awx("schedules"))) if optional else (0, 0))
