# SPDX-License-Identifier: GPL-3.0-or-later
"""Every example for users is held against the argument specs. One of a kind that is not known here fails.

The commands of other programs are only parsed by the shell. A block of `text` is what a command prints.
"""

import re
import shlex
import subprocess
from functools import cache
from importlib import import_module
from pathlib import Path

import ansible.modules
import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.splitter import parse_kv
from ansible.playbook.task import Task
from ansible_collections.flotilla.openstack.plugins.filter.given import given
from ansible_collections.flotilla.openstack.plugins.inventory import members
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible import connection
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.spelling import respelt
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import Code, InvalidInput
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs import requests, tier

from tests.harness.runner import COLLECTION
from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.support import EXAMPLES, MODULES, PLAYBOOKS, load
from tests.unit.manual.support import DOCS, FOR_USERS, Block, blocks, name, prose

OURS = f"{COLLECTION}."
PREFIX = "scaled_service_"
ROLE_OF = {
    "deploy": "scaled_service",
    "teardown": "scaled_service",
    "maintenance": "host_maintenance",
    "balance": "host_balance",
    "compliance": "policy_compliance",
}
"""The other playbooks are named as their roles are."""
ON_ONE_GROUP = ("scale", "autoscale", "heal", "standby", "power", "rollout")
OTHER_PROGRAMS = ("ansible-galaxy", "ansible-vault", "export", "openssl", "openstack", "pip", "sed", "tar")
ANY_VALUE = {"int": 1, "float": 1, "raw": 1, "bool": True, "dict": {}, "list": []}


@cache
def role_options(role):
    return load(f"roles/{role}/meta/argument_specs.yml")["argument_specs"]["main"]["options"]


def evaluated(spec, options):
    """Only a run knows what a template gives, so a value of the option's type stands in for it."""

    def value(option, it):
        if isinstance(it, str) and "{{" in it:
            return ANY_VALUE.get(option.get("type"), "text")
        if "options" in option and isinstance(it, list):
            return [value(option | {"type": "dict"}, one) for one in it]
        return evaluated(option["options"], it) if "options" in option and isinstance(it, dict) else it

    return {key: value(spec.get(key, {}), it) for key, it in options.items()}


def validate(spec, options):
    assert ArgumentSpecValidator(spec).validate(respelt(spec, evaluated(spec, options))).error_messages == []


def check_module(module, options):
    assert module in MODULES
    spec = import_module(f"ansible_collections.{OURS}plugins.modules.{module}").OPTIONS
    validate(connection.OPTIONS | spec, options)


def check_tier(group, keys):
    """As the role takes its keys, and as the modules take what the role makes of them."""
    keys = {key: it for key, it in keys.items() if key != "after"}
    spec = {key.removeprefix(PREFIX): it for key, it in role_options("scaled_service").items()}
    spec["vars"] = {"type": "dict"}  # the role also takes a dict's text
    validate(spec, keys)
    options = tier.module_options(group, tier.layered([evaluated(spec, keys)]))
    check_module("scaling_group", options["group"])
    if options["launch_config"]:
        check_module("launch_config", options["launch_config"])


def check_description(variables):
    """Returns the variables that are not the collection's."""
    shared = {key.removeprefix(PREFIX): it for key, it in variables.items() if key.startswith(PREFIX)}
    for group, keys in (variables.get("scaled_services") or {"web": {}}).items():
        check_tier(group, shared | keys)
    return {key: it for key, it in variables.items() if not key.startswith((PREFIX, "scaled_services"))}


def check_playbook(playbook, variables):
    assert playbook in PLAYBOOKS
    role = ROLE_OF.get(playbook, playbook)
    own = check_description(variables)
    validate(role_options(role), own)
    if role in ON_ONE_GROUP:
        assert f"{role}_group" in own
        request = requests.of_role(role, given({key.removeprefix(f"{role}_"): it for key, it in own.items()}))
        check_module(request.module, request.options)


def check_task(task):
    (action,) = task.keys() - Task.fattributes.keys()
    if action == "ansible.builtin.import_playbook":
        check_playbook(task[action].removeprefix(OURS), task.get("vars", {}))
    elif action.startswith(OURS):
        check_module(action.removeprefix(OURS), task[action])
    else:
        assert (Path(ansible.modules.__file__).parent / f"{action.removeprefix('ansible.builtin.')}.py").exists()


def check_inventory(source):
    constructed = {"compose", "groups", "keyed_groups", "strict"}
    assert source["plugin"] == f"{OURS}members"
    assert source.keys() <= yaml.safe_load(members.DOCUMENTATION)["options"].keys() | constructed


def check_yaml(text):
    content = yaml.safe_load(text)
    if isinstance(content, list):
        for task in content:
            check_task(task)
    elif "plugin" in content:
        check_inventory(content)
    elif "scaled_services" in content or re.match(r"# \S*group_vars/", text):
        # Beside Ansible's own, a variable is one that some example uses.
        used = " ".join(re.findall(r"\{\{.*?\}\}", " ".join(it.text for it in BLOCKS)))
        assert [it for it in check_description(content) if not it.startswith("ansible_") and it not in used] == []
    else:
        check_tier("web", content)


def check_ansible_playbook(words):
    playbooks, variables = [], {}
    while words:
        match words:
            case ["-e", pairs, *words]:
                variables |= DataLoader().load(pairs) if pairs.startswith("{") else parse_kv(pairs)
            case ["-i", inventory, *words]:
                assert (EXAMPLES / "shop" / inventory).exists()
            case [playbook, *words]:
                playbooks += [playbook] * (playbook != "--check")
    (playbook,) = playbooks
    if playbook.startswith(OURS):
        check_playbook(playbook.removeprefix(OURS), variables)
        return
    (path,) = (it for it in (REPOSITORY / playbook, EXAMPLES / "shop" / playbook) if it.exists())
    assert variables.keys() <= set(re.findall(r"\w+", path.read_text()))


def check_command(words):
    match words:
        case ["ansible-playbook", *arguments]:
            check_ansible_playbook(arguments)
        case ["ansible-rulebook", "--rulebook", rulebook, *_, "--env-vars", variables]:
            text = (REPOSITORY / f"extensions/eda/rulebooks/{rulebook.removeprefix(OURS)}.yml").read_text()
            assert all(it in text for it in variables.split(","))
        case ["ansible-builder", "build", "--file", path, *_]:
            assert (REPOSITORY / path).exists()
        case ["ansible", "-i", inventory, *_]:
            assert any(it.text.startswith(f"# {inventory}\n") for it in BLOCKS)
        case ["make", target]:
            assert f"\n{target}:" in (REPOSITORY / "Makefile").read_text()
        case [program, *_]:
            only_assigns = all(re.match(r"\w+=", it) for it in words)
            assert only_assigns or program in OTHER_PROGRAMS, f"There is no check for `{program}`."


def check_shell(text):
    assert subprocess.run(["sh", "-n"], input=text, text=True, check=False).returncode == 0
    for command in re.split(r"\n|&&|;|\|", re.sub(r"\\\n|(?<!\S)#.*", " ", text)):
        check_command(shlex.split(command))


def check_output(text):
    assert not re.search(r"^(ansible|- |\w+:$)", text, re.MULTILINE), "This looks like an example, not like output."


def check(block):
    checks = {"yaml": check_yaml, "sh": check_shell, "text": check_output}
    assert block.language in checks, f"There is no check for a block of '{block.language}'."
    checks[block.language](block.text)


BLOCKS = [it for page in FOR_USERS for it in blocks(page)]


@pytest.mark.parametrize("block", BLOCKS, ids=lambda it: it.place)
def test_an_example(block):
    check(block)


@pytest.mark.parametrize("page", FOR_USERS, ids=name)
def test_no_example_escapes_by_its_form(page):
    assert re.findall(r"```|~~~|\n\n {4,}\S.*", prose(page)) == []


@pytest.mark.parametrize("page", FOR_USERS, ids=name)
def test_the_prose_names_only_variables_and_content_that_exist(page):
    roles = [it.name for it in (REPOSITORY / "roles").iterdir()]
    rulebooks = [it.stem for it in REPOSITORY.glob("extensions/eda/rulebooks/*")]
    spans = " ".join(re.findall(r"`([^`]+)`", prose(page)))
    assert set(re.findall(rf"{OURS}([a-z_]+)", spans)) <= {
        *MODULES,
        *PLAYBOOKS,
        *roles,
        *rulebooks,
        "members",
        "openstack",
    }

    known = {*MODULES, *(it for role in roles for it in (f"{role}_result", *role_options(role)))}
    known |= {"scale_in_after", "scaled_service_member", "scaled_service_members", "host_maintenance_move"}
    assert set(re.findall(rf"\b(?:{'|'.join(roles)})_\w+", spans)) - known == set()


def test_every_failure_code_is_explained():
    table = (DOCS / "results.md").read_text().partition("Running again helps")[2]
    assert set(re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)) == {it.value for it in Code}


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("", "ansible-playbook flotilla.openstack.deploy"),
        ("text", "ansible-playbook flotilla.openstack.deploy"),
        ("sh", "frobnicate --all"),
        ("sh", "make nothing"),
        ("sh", "ansible-playbook flotilla.openstack.deplo"),
        ("sh", "ansible-playbook flotilla.openstack.deploy -e rollout_undo=true"),
        ("sh", "ansible-playbook flotilla.openstack.deploy -e scaled_service_nam=web"),
        ("sh", "ansible-playbook flotilla.openstack.heal"),
        ("sh", "ansible-playbook flotilla.openstack.scale -e scale_group=web -e scale_adjustment=many"),
        (
            "sh",
            "sed p &&\n ansible-playbook flotilla.openstack.rollout -e rollout_group=a -e rollout_action=x",
        ),
        ("yaml", "- flotilla.openstack.host_drain: {host: a, allow_downtim: true}"),
        ("yaml", "- flotilla.openstack.scaling_group: {name: a, rolling_update: {pause: soon}}"),
        ("yaml", "- some.other.module: {}"),
        ("yaml", "scaled_services: {web: {role: [app]}}"),
        ("yaml", "scaled_services: {web: {launch_config: {imag: '{{ image }}'}}}"),
        ("yaml", "# group_vars/all.yml\nscaled_servces: {}"),
        ("yaml", "health_check: {type: htp}"),
        ("yaml", "something: else"),
        ("yaml", "plugin: flotilla.openstack.members\ntrust: true"),
    ],
)
def test_a_wrong_or_unknown_example_is_noticed(language, text):
    with pytest.raises((AssertionError, InvalidInput)):
        check(Block("", language, text))
