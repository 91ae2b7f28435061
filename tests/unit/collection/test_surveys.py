# SPDX-License-Identifier: GPL-3.0-or-later
"""The surveys and schedules of examples/awx ask what the roles take, in forms that AWX accepts."""

import re

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.support import EXAMPLES, PLAYBOOKS, awx, documentation, load

SURVEYS = awx("surveys")
TEMPLATES = {template.get("survey", template["playbook"]): template for template in awx("templates")}
"""By survey."""
OF_THE_PROJECT = {"release": {"type": "str", "description": "The example's description passes it on."}}


def role_options(playbook):
    text = (REPOSITORY / f"playbooks/{playbook}.yml").read_text()
    (role,) = set(re.findall(r"lifecycle_role: (\w+)", text) or re.findall(r"name: flotilla\.openstack\.(\w+)", text))
    return load(f"roles/{role}/meta/argument_specs.yml")["argument_specs"]["main"]["options"]


def module_option(module, path):
    name, _dot, suboption = path.partition(".")
    option = documentation()[module]["doc"]["options"][name]
    return option["suboptions"][suboption] if suboption else option


def test_every_playbook_has_a_template_a_survey_and_a_place_in_the_project():
    assert sorted(SURVEYS) == sorted(TEMPLATES)
    assert sorted({template["playbook"] for template in awx("templates")}) == PLAYBOOKS
    assert {workflow["playbook"] for workflow in awx("workflows")} <= set(PLAYBOOKS)
    for name in PLAYBOOKS:
        play = load(EXAMPLES / f"awx/project/{name}.yml")[-1]
        assert play["import_playbook"] == f"flotilla.openstack.{name}"


@pytest.mark.parametrize("name", SURVEYS)
def test_every_answer_that_a_survey_allows_suits_the_role(name):
    options, survey = role_options(TEMPLATES[name]["playbook"]) | OF_THE_PROJECT, SURVEYS[name]
    required = {question["variable"]: "1" for question in survey if question["required"]}
    required |= TEMPLATES[name].get("vars", {})
    for question in survey:
        assert question["type"] in ("text", "textarea", "integer", "multiplechoice")
        answers = question.get("choices") or ["1", 1]
        assert question.get("default", answers[0]) in answers
        assert all(isinstance(choice, str) for choice in question.get("choices", ()))
        for answer in answers + [""] * (not question["required"]):
            given = {**required, question["variable"]: answer}
            assert ArgumentSpecValidator(options).validate(given).error_messages == []

        # Where the role only hands the answer on, the module's choices are the ones that count.
        handed = re.match(
            r"As O\(flotilla\.openstack\.(\w+)#module:([\w.]+)\)", str(options[question["variable"]]["description"])
        )
        if handed and (choices := module_option(*handed.groups()).get("choices")):
            assert sorted(question["choices"]) == sorted(choices)


def launches():
    playbooks = {template["name"]: template["playbook"] for template in awx("templates")}
    for schedule in awx("schedules"):
        yield pytest.param(playbooks[schedule["template"]], schedule["answers"], id=schedule["name"])
    job = load("extensions/eda/rulebooks/alertmanager_awx.yml")[0]["rules"][0]["action"]["run_job_template"]
    typed = {"scale_adjustment": 1, "scale_cooldown": 300, "scale_adjustment_type": "exact_capacity"}
    answers = {name: typed.get(name, it) for name, it in job["job_args"]["extra_vars"].items()}
    yield pytest.param(playbooks[job["name"]], answers, id="alert")


@pytest.mark.parametrize(("playbook", "answers"), list(launches()))
def test_what_launches_a_template_answers_its_survey(playbook, answers):
    questions = {question["variable"]: question for question in SURVEYS[playbook]}
    assert {name for name, question in questions.items() if question["required"]} <= set(answers) <= set(questions)
    for name, answer in answers.items():
        assert isinstance(answer, int if questions[name]["type"] == "integer" else str)
        assert answer in questions[name].get("choices", [answer])
