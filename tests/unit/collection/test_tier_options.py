# SPDX-License-Identifier: GPL-3.0-or-later
"""service_tiers checks and masks a tier's options as scaling_group and launch_config do. Nothing logs in."""

import json
import os
import subprocess
import sys

import pytest

from tests.harness.runner import COLLECTIONS_PATH, MODULES

LAUNCH = """
import runpy, sys
from ansible.module_utils.basic import AnsibleModule
AnsibleModule.log = lambda module, line, log_args=None: print(line, log_args, file=sys.stderr)
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""
NOWHERE = {"cloud": "no-such-cloud"}
MISTAKES = [
    ("scaling_group", {"desired_capacty": 2}),
    ("scaling_group", {"power": "of", "min_size": "few"}),
    ("scaling_group", {"launch_config": "web", "launch_spec": {}}),
    ("scaling_group", {"rolling_update": {"pause": "soon"}}),
    ("scaling_group", {"launch_config": {"image": "cirros"}}),
    ("scaling_group", {"power": "Stopped ", "timeout": "5m", "verify": False}),
    ("launch_config", {"imgae": "cirros"}),
    ("launch_config", {"data_volumes": [{"name": "data"}]}),
]


@pytest.fixture
def run(tmp_path):
    """Gives the result, and all that the module has printed or logged."""

    def run(module, **options):
        arguments = {**options, "_ansible_module_name": f"flotilla.openstack.{module}"}
        (tmp_path / "args").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}))
        command = [sys.executable, "-c", LAUNCH, f"{MODULES}.{module}", tmp_path / "args"]
        env = {"PATH": os.defpath, "HOME": str(tmp_path), "PYTHONPATH": str(COLLECTIONS_PATH)}
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, check=False)
        return json.loads(done.stdout), done.stdout + done.stderr

    return run


def test_the_messages_are_those_of_the_two_modules(run):
    tiers = [
        {"group": {"name": f"t{n}", **options}}
        if module == "scaling_group"
        else {"group": {"name": f"t{n}"}, "launch_config": {"name": "recipe", **options}}
        for n, (module, options) in enumerate(MISTAKES)
    ]
    survey = run("service_tiers", tiers=tiers, validate_certs=True, **NOWHERE)[0]["tiers"]
    for (name, found), (module, options) in zip(survey.items(), MISTAKES, strict=True):
        alone = run(module, name=name, **options, **NOWHERE)[0]
        assert (found["msg"], found["code"], found["refused"]) == (
            f"Tier '{name}': {alone['msg']} Nothing was changed.",
            alone["code"],
            True,
        )


@pytest.mark.parametrize("act", [None, "web"])
def test_no_secret_is_shown_or_logged(run, act):
    secrets = {
        "auth": {"password": "hunter-auth"},
        "cloud": {"auth": {"token": "hunter-cloud"}},
        "vars": {"app": "hunter-vars"},
        "lifecycle": {"key": "hunter-key"},
        "prometheus": {"url": "http://hunter-url", "pasword": "hunter-misspelt", "headers": {"Tenant": "hunter-3"}},
    }
    echoing = {"power": "hunter-auth hunter-cloud hunter-key hunter-misspelt hunter-3 hunter4"}
    tiers = [
        {"group": {"name": "web", **secrets, **echoing}, "launch_config": {"name": "web", "user_data": "hunter4"}},
        {
            "group": {"name": "db"},
            "launch_config": {"name": "db", "userdata": {"a": "hunter-dict"}, "state": "hunter4"},
        },
    ]
    result, shown = run("service_tiers", tiers=tiers, act=act, **NOWHERE)
    assert "Invoked with" in shown and "hunter" not in shown
    assert "value of power must be one of" in (result if act else result["tiers"]["web"])["msg"]


@pytest.mark.parametrize("tiers", ["userdata=hunter2", [{"userdata": "hunter2"}], [{"group": "vars=hunter2"}]])
def test_tiers_of_another_shape_are_refused_unseen(run, tiers):
    result, shown = run("service_tiers", tiers=tiers)
    assert result["msg"].startswith("`tiers` must be a list") and "hunter" not in shown
