# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the role host_maintenance asks of the modules, and what it makes of their answers."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.spelling import respelt
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput, Refused
from ansible_collections.flotilla.openstack.plugins.modules import host_drain, host_maintenance_info, server_migrate
from ansible_collections.flotilla.openstack.plugins.plugin_utils._maintenance import store
from ansible_collections.flotilla.openstack.plugins.plugin_utils._maintenance.run import Progress, Run
from ansible_collections.flotilla.openstack.plugins.plugin_utils._maintenance.settings import Settings, host_names
from ansible_collections.flotilla.openstack.plugins.plugin_utils._maintenance.steps import Steps
from ansible_collections.flotilla.openstack.plugins.plugin_utils._runs.variables import check

from tests.unit.collection.support import load

ROLE = load("roles/host_maintenance/defaults/main.yml")
DEFAULTS = {name.removeprefix("host_maintenance_"): it for name, it in ROLE.items()} | {"hosts": "a,b,c"}
MODULES = {it.__name__.rpartition(".")[2]: it for it in (host_drain, host_maintenance_info, server_migrate)}
FILE = __file__
MOVER = {"server": "1", "name": "db", "source": "a", "destination": "b", "may_stop": False, "gives_way": False}
BLOCKED = {"failed": True, "code": "blocked", "intact": True}


class Maintenance:
    def __init__(self, *, check_mode=False, **variables):
        zones = {"a": "az1", "b": "az2", "c": "az1"}
        self.run = Run(Settings.read(DEFAULTS | variables), Progress(["a", "b", "c"]), check_mode, zones)
        self.asked = None

    def take(self, step, *subject, **answer):
        """One step, whose module gives this answer."""

        def call(module, options, *, only_plan=False):
            self.asked = {key: it for key, it in options.items() if it is not None}
            if module in MODULES:
                spec = MODULES[module].OPTIONS | {"wait": {"type": "bool"}, "timeout": {"type": "raw"}}
                check(spec, respelt(spec, self.asked), module)
            return answer

        self.asked = None
        return getattr(Steps(self.run, call), step)(*subject)

    @property
    def progress(self):
        return ["".join(self.run.progress.result[key]) for key in ("done", "failed", "pending")]


def disabled(*names):
    return [{"name": name, "status": "disabled"} for name in names]


@pytest.mark.parametrize(
    ("written", "names"),
    [("a, b\nc,a", ["a", "b", "c"]), (["b", ["a,b"], None, 7], ["b", "a", "7"]), (" ,", []), (None, [])],
)
def test_hosts_keep_their_order(written, names):
    assert host_names(written) == names


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"hosts": " "}, "names no host"),
        ({"state": "patched"}, "state must be"),
        *(({"batch_size": it}, "whole number") for it in (0, "-1", "1.5", True)),
        ({"restore": "maybe"}, "true or false"),
        ({"after_move": "/nowhere/{{ x }}.yml"}, "after_move: there is no file /nowhere/{{ x }}.yml"),
    ],
)
def test_a_wrong_setting_is_refused(variables, words):
    with pytest.raises(InvalidInput, match=words):
        Settings.read(DEFAULTS | variables)


@pytest.mark.parametrize("blank", ["", None])
def test_an_unanswered_question_means_the_default(blank):
    assert Settings.read(dict.fromkeys(DEFAULTS, blank) | {"hosts": "a", "on_blocked": "fail"}) == Settings.read(
        DEFAULTS
    )


@pytest.mark.parametrize(
    ("variables", "asked"),
    [
        ({}, {"reason": "Maintenance", "remember": False, "allow_downtime": False, "to_hosts": None, "timeout": None}),
        (
            {"restore": " Yes", "make_room": False, "timeout": "5m"},
            {"remember": True, "make_room": False, "timeout": "5m"},
        ),
        ({"exclude": "my db,web\r\n", "to_hosts": "b c"}, {"exclude": ["my db", "web"], "to_hosts": ["b", "c"]}),
        ({"to_hosts": []}, {"to_hosts": []}),
        ({"before_move": FILE}, {"max_moves": 0}),
        ({"before_move": FILE, "state": "drained", "check_mode": True}, {"max_moves": None}),
    ],
)
def test_what_a_drain_is_asked(variables, asked):
    it = Maintenance(**variables)
    it.take("start", ["a"])
    it.take("drain")
    assert {key: it.asked.get(key) for key in asked} == asked


@pytest.mark.parametrize(
    ("variables", "batches", "does"),
    [
        ({}, "a b c", "to_ask drains to_maintain to_enable restores"),
        ({"batch_size": "2"}, "ab c", "to_ask drains to_maintain to_enable restores"),
        ({"state": " Drained"}, "abc", "to_ask drains"),
        ({"state": "enabled"}, "abc", "to_enable restores"),
        ({"check_mode": True}, "a b c", "to_ask forecasts to_maintain to_enable"),
        ({"check_mode": True, "state": "drained"}, "abc", "to_ask drains"),
        ({"check_mode": True, "state": "enabled"}, "abc", "forecasts to_enable"),
    ],
)
def test_what_each_state_does(variables, batches, does):
    it = Maintenance(tasks=FILE, skip_if=FILE, restore=True, **variables)
    assert " ".join(map("".join, it.run.batches)) == batches
    it.take("start", it.run.batches[0])
    parts = ("to_ask", "forecasts", "drains", "to_maintain", "to_enable", "restores")
    assert " ".join(key for key in parts if it.run.view[key]) == does


def test_the_result_is_true_after_every_step():
    it = Maintenance(batch_size=2)
    it.take("skip", ["c"])
    assert (it.progress, it.run.to_enable, it.run.batches) == (["c", "", "ab"], ["c"], [["a", "b"]])
    it.take("start", ["a", "b"])
    assert it.progress == ["c", "ab", ""]
    it.take("drain", skipped_hosts=["a"], hosts=disabled("a", "b"), moves=[{"new": 1}], blocked=[{"name": "gpu"}])
    assert (it.run.taken, it.run.to_enable) == (["b"], ["b", "a"])
    it.take("finish")
    it.take("restore", failed=True, moves=[{"new": 2}], left=[{"name": "db"}])
    assert it.run.progress.result == {
        "hosts": ["a", "b", "c"],
        "done": ["c", "b"],
        "failed": ["a"],
        "pending": [],
        "skipped": ["c"],
        "moves": [{"new": 1}, {"new": 2}],
        "blocked": [{"name": "gpu"}],
        "left": [{"name": "db"}],
        "compliant": None,
    }
    store.save("test", it.run)
    assert store.load("test") == it.run


@pytest.mark.parametrize(("batch", "preferred"), [("c", ["x", "a"]), ("b", ["x"])])
def test_finished_hosts_of_the_zone_are_preferred(batch, preferred):
    it = Maintenance(prefer_hosts="x")
    it.take("skip", ["a"])
    it.take("start", [batch])
    it.take("drain")
    assert it.asked["prefer_hosts"] == preferred


@pytest.mark.parametrize(
    ("variables", "reason"),
    [({}, "Maintenance"), ({"state": "enabled"}, None), ({"state": "enabled", "reason": "bad DIMM"}, "bad DIMM")],
)
def test_the_reason_that_a_host_is_enabled_for(variables, reason):
    it = Maintenance(**variables)
    it.take("start", ["a", "b"])
    it.take("enable", hosts=[*disabled("a"), {"name": "b", "status": "enabled"}])
    assert (it.asked.get("reason"), it.asked["keep_disabled"], it.asked["wait"]) == (reason, True, True)
    assert it.run.report == ["Disabled before for another reason, and left so: a"]


def forecast(hosts, skipped="", *, refused=False):
    return {"hosts": list(hosts), "skipped_hosts": list(skipped), "refused": refused, "moves": [{"from": hosts}]}


@pytest.mark.parametrize(
    ("answer", "progress", "moves"),
    [
        ({"batches": [], "restore": None}, ["", "", "abc"], 0),
        ({"batches": [], "restore": {"moves": [{}]}}, ["", "", "abc"], 1),
        ({"batches": [forecast("abc", "b")]}, ["", "", "abc"], 1),
        ({"batches": [forecast("a"), forecast("b", refused=True)], "failed": True}, ["a", "b", "c"], 2),
        ({"batches": [forecast("ab", "a"), forecast("c")], "failed": True}, ["bc", "a", ""], 2),
        ({"failed": True}, ["", "", "abc"], 0),
    ],
)
def test_a_forecast_ends_where_the_run_would(answer, progress, moves):
    it = Maintenance(check_mode=True)
    result = it.take("forecast", summary=["..."], **answer)
    assert (it.progress, len(it.run.progress.result["moves"]), result["changed"]) == (progress, moves, bool(moves))


def test_a_host_that_the_forecast_skips_gets_no_tasks():
    it = Maintenance(check_mode=True, tasks=FILE)
    it.take("forecast", summary=[], batches=[forecast("abc", "b")])
    it.take("start", ["a", "b", "c"])
    it.take("finish")
    assert (it.run.to_maintain, it.progress) == (["a", "c"], ["ac", "b", ""])


@pytest.mark.parametrize(
    ("variables", "mover", "back", "asked"),
    [
        ({}, {}, False, {"host": None, "away_from": ["c", "a"], "prefer_hosts": ["b"], "allow_downtime_for": []}),
        ({"allow_downtime": True}, {"may_stop": True}, False, {"allow_downtime": False, "allow_downtime_for": ["1"]}),
        ({"on_timeout": "Cold"}, {"gives_way": True}, False, {"on_timeout": "abort"}),
        ({"on_timeout": "cold", "to_hosts": "b"}, {}, False, {"on_timeout": "cold", "to_hosts": ["b"]}),
        ({"to_hosts": "c", "same_zone": True}, {}, True, {"host": "b", "to_hosts": None, "same_zone": False}),
    ],
)
def test_what_a_move_between_hooks_is_asked(variables, mover, back, asked):
    it = Maintenance(after_move=FILE, **variables)
    it.take(*(["plan_way_back"] if back else ["start", ["c"]]), due=[[MOVER | mover]])
    it.take("move", *it.run.due)
    assert {key: it.asked.get(key) for key in asked} == asked


@pytest.mark.parametrize(
    ("variables", "answer", "back", "fails"),
    [
        ({}, BLOCKED, False, True),
        ({"on_blocked": "Skip"}, BLOCKED, False, False),
        ({"stop_blocked": "yes"}, BLOCKED | {"code": "move_failed"}, False, False),
        ({"stop_blocked": "false"}, BLOCKED, False, True),
        ({"on_blocked": "skip"}, BLOCKED | {"intact": False}, False, True),
        ({"on_blocked": "skip"}, BLOCKED | {"code": "timeout"}, False, True),
        ({"on_blocked": "skip", "on_timeout": "abort"}, BLOCKED | {"code": "timeout"}, False, False),
        ({"on_blocked": "skip"}, BLOCKED, True, True),
    ],
)
def test_which_failed_moves_end_the_run(variables, answer, back, fails):
    it = Maintenance(after_move=FILE, **variables)
    it.take(*(["plan_way_back"] if back else ["start", ["a"]]))
    done = MOVER | {"status": "done"}
    assert it.take("move", [MOVER, MOVER | {"server": "2"}], moves=[done], **answer)["failed"] == fails
    assert [(entry["server"], entry["status"]) for entry in it.run.moved] == [("1", "done"), ("2", "failed")]


def audit(hosts="abc", **compliant):
    groups = [
        {"id": name, "name": name, "compliant": holds, "policy": "affinity", "max_server_per_host": None, "members": []}
        for name, holds in compliant.items()
    ]
    known = [{"name": name, "availability_zone": "az1", "state": "up"} for name in hosts]
    return {"hosts": known, "server_groups": groups, "violations": [], "compliant": all(compliant.values())}


def test_an_unknown_host_is_refused_first():
    with pytest.raises(InvalidInput, match="There is no compute host a, c"):
        Maintenance().take("audit_before", **audit("b"))


def test_only_a_policy_that_held_before_has_to_hold():
    it = Maintenance()
    it.take("audit_before", **audit(old=False, web=True))
    it.take("audit_after", **audit(old=False, web=True))
    assert (it.take("verify"), it.run.progress.compliant) == ({"changed": False}, False)
    it.take("audit_after", **audit(old=False, web=False))
    with pytest.raises(Refused, match="The hard policy of web held before"):
        it.take("verify")


def test_a_blank_variable_sets_a_module_default_aside_and_a_later_value_counts():
    settings = Settings.read(DEFAULTS | {"on_timeout": ""})
    assert settings.chosen("on_timeout", "to_hosts") == {"on_timeout": None, "to_hosts": None}
    assert settings.with_options(DEFAULTS | {"exclude": "db"}).chosen("exclude") == {"exclude": ["db"]}
