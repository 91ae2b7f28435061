# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Rolling maintenance and the balance, through their playbooks."""

import pytest
import yaml

from tests.integration.moves.scenes import boot_group, disabled, host_notes, hosts, kill_after, migrations, statuses

pytestmark = pytest.mark.exclusive


def maintain(project, *, check=False, **answers):
    answers = {f"host_maintenance_{key}": value for key, value in answers.items()}
    return project.playbook("maintenance", answers, role="admin", check=check)


def tasks_file(path, *tasks):
    path.write_text(yaml.safe_dump(list(tasks)))
    return str(path)


def say(text):
    return {"ansible.builtin.debug": {"msg": f"<{text}>"}}


def said(run):
    return [result["msg"][1:-1] for _name, result in run.tasks if str(result.get("msg")).startswith("<")]


def progress(run):
    return [run.stats["host_maintenance"][key] for key in ("done", "failed", "pending")]


def ways(run):
    return sorted(
        (move["name"], move["source"], move["destination"]) for move in run.stats["host_maintenance"]["moves"]
    )


def boot(project, **where):
    for name, host in where.items():
        project.boot(name, host, network=False)


@pytest.mark.more
def test_a_fleet_run_does_what_it_forecast_skips_a_blocked_host_and_restores(sandbox, project, tmp_path):
    boot(project, a="compute2", b="compute4", c="compute4")
    project.boot("gpu", "compute6", network=False, metadata={"flotilla:migration": "never"})
    before = hosts(project)
    patch = tasks_file(tmp_path / "patch.yml", say("{{ host_maintenance_host }}"))
    answers = {"hosts": "compute2\ncompute6, compute4", "on_blocked": "skip", "restore": "true", "tasks": patch}
    with project.recording() as recording:
        rehearsal = maintain(project, check=True, **answers)
    assert (rehearsal.rc, recording.writes, bool(rehearsal.changed)) == (0, [], True), rehearsal

    run = maintain(project, **answers)
    assert not run.rc, run
    assert progress(run) == progress(rehearsal) == [["compute2", "compute4"], ["compute6"], []]
    assert ways(run) == ways(rehearsal)
    assert {("b", "compute4", "compute2"), ("c", "compute4", "compute2")} <= set(ways(run))
    assert said(run) == ["compute2", "compute4"]
    assert (hosts(project), disabled(sandbox), len(migrations(project))) == (before, {}, 6)
    assert [server["name"] for server in project.servers() if server["metadata"]] == ["gpu"]


@pytest.mark.soak
def test_a_run_that_failed_is_resumed_with_its_hooks_and_still_restores_everything(sandbox, project, tmp_path):
    boot(project, a="compute2", b="compute4")
    boot_group(project, "db", "affinity", ["compute6", "compute6"])
    before, host, move = hosts(project), "host_maintenance_host", "{{ host_maintenance_move.name }}"
    answers = {"hosts": ["compute2", "compute4", "compute6"], "restore": True, "reason": "Firmware"}
    refused = maintain(project, check=True, same_zone="true", **answers)
    assert (bool(refused.rc), progress(refused)) == (True, [["compute2", "compute4"], ["compute6"], []]), refused

    broken = tasks_file(tmp_path / "broken.yml", {"ansible.builtin.fail": {}, "when": f"{host} == 'compute4'"})
    first = maintain(project, tasks=broken, **answers)
    assert (bool(first.rc), progress(first)) == (True, [["compute2"], ["compute4"], ["compute6"]]), first
    assert disabled(sandbox) == {"compute4": "Firmware"}

    patched = {"ansible.builtin.set_fact": {"host_maintenance_skip": f"{{{{ {host} != 'compute6' }}}}"}}
    second = maintain(
        project,
        skip_if=tasks_file(tmp_path / "patched.yml", patched),
        before_move=tasks_file(tmp_path / "before.yml", say(f"before {move}")),
        after_move=tasks_file(tmp_path / "after.yml", say(f"{{{{ host_maintenance_move.status }}}} {move}")),
        allow_downtime_for="db-1\ndb-2",
        **answers,
    )
    assert (second.rc, progress(second)) == (0, [answers["hosts"], [], []]), second
    assert said(second)[:4] in (
        ["before db-1", "before db-2", "done db-1", "done db-2"],
        ["before db-2", "before db-1", "done db-2", "done db-1"],
    )
    moved = [name for name, _source, _destination in ways(second)]
    assert sorted(said(second)) == sorted(f"{word} {name}" for name in moved for word in ("before", "done"))
    assert (hosts(project), set(statuses(project).values()), disabled(sandbox)) == (before, {"ACTIVE"}, {})
    assert not any(server["metadata"] for server in project.servers())


@pytest.mark.soak
def test_a_host_that_is_blocked_midway_is_skipped_and_enabled_again(sandbox, project, tmp_path):
    boot(project, stuck="compute2", free="compute4")
    project.faults(fail_migrate="stuck")
    hook = tasks_file(
        tmp_path / "after.yml", say("{{ host_maintenance_move.name }} {{ host_maintenance_move.status }}")
    )
    for hooks in ({}, {"after_move": hook}):
        run = maintain(project, hosts="compute2,compute4", batch_size=2, on_blocked="skip", **hooks)
        assert (run.rc, progress(run)) == (0, [["compute4"], ["compute2"], []]), run
        assert (hosts(project)["stuck"], disabled(sandbox)) == ("compute2", {})
    assert said(run) == ["stuck failed"]


@pytest.mark.soak
def test_enabled_undoes_drained_and_no_more(sandbox, project):
    """Field report 72."""
    sandbox.disable("compute4", reason="bad DIMM")
    assert not maintain(project, hosts="compute4,compute6", state="drained", reason="Firmware").rc
    assert disabled(sandbox) == {"compute4": "bad DIMM", "compute6": "Firmware"}
    run = maintain(project, hosts="compute4,compute6", state="enabled")
    assert (run.rc, disabled(sandbox)) == (0, {"compute4": "bad DIMM"}), run
    assert "compute4 stays disabled, since it was disabled for something else: 'bad DIMM'" in " ".join(
        run.output.split()
    )
    assert not maintain(project, hosts="compute4", state="enabled", reason="bad DIMM").rc
    assert disabled(sandbox) == {}
    assert not host_notes(project)


@pytest.mark.soak
@pytest.mark.parametrize("on_blocked", ["fail", "skip"])
def test_a_drain_that_is_blocked_still_notes_a_host_that_was_disabled(sandbox, project, on_blocked):
    """Field report 72."""
    project.boot("gpu", "compute4", network=False, metadata={"flotilla:migration": "never"})
    sandbox.disable("compute4", reason="bad DIMM")
    task = {"role": "admin", "host": "compute4"}
    for writes in (1, 0):
        with project.recording() as recording:
            result = project.spawn("host_drain", reason="Maintenance", on_blocked=on_blocked, **task).result()
        assert (bool(result.get("failed")), len(recording.writes)) == (on_blocked == "fail", writes), result
    project.module("host_drain", state="enabled", **task)
    assert disabled(sandbox) == {"compute4": "bad DIMM"}

    project.module("host_drain", state="enabled", reason="bad DIMM", **task)
    sandbox.disable("compute4", reason="seen by no drain")
    project.module("host_drain", state="enabled", **task)
    assert disabled(sandbox) == {}


@pytest.mark.soak
def test_with_a_hook_a_server_that_failed_to_move_is_stopped_and_started(sandbox, project, tmp_path):
    boot(project, stuck="compute2")
    project.faults(fail_migrate="stuck")
    hook = tasks_file(tmp_path / "after.yml", say("{{ host_maintenance_move.status }}"))
    run = maintain(project, hosts="compute2", state="drained", stop_blocked=True, to_hosts="compute4", after_move=hook)
    assert (run.rc, said(run), progress(run)) == (0, ["failed"], [["compute2"], [], []]), run
    assert (hosts(project), statuses(project)) == ({"stuck": "compute2"}, {"stuck": "SHUTOFF"})
    project.module("host_drain", role="admin", host="compute2", state="enabled")
    assert (statuses(project), disabled(sandbox)) == ({"stuck": "ACTIVE"}, {})


@pytest.mark.soak
def test_with_a_hook_a_server_that_is_left_in_error_ends_the_run(project, tmp_path):
    project.boot("app", "compute2", network=False, metadata={"flotilla:migration": "cold"})
    boot(project, later="compute4")
    project.faults(fail_boot="app")
    hook = tasks_file(tmp_path / "after.yml", say("{{ host_maintenance_move.status }}"))
    run = maintain(project, hosts="compute2,compute4", on_blocked="skip", after_move=hook)
    assert (bool(run.rc), said(run), progress(run)) == (True, ["failed"], [[], ["compute2"], ["compute4"]]), run
    assert "left it in ERROR" in run.stats["host_maintenance"]["blocked"][0]["reason"]
    assert (statuses(project), hosts(project)["later"]) == ({"app": "ERROR", "later": "ACTIVE"}, "compute4")


@pytest.mark.soak
def test_a_server_with_an_older_home_is_not_put_back_and_both_forecast_and_restore_say_so(project):
    boot(project, a="compute2")
    for host, to in (("compute2", "compute4"), ("compute4", "compute6")):
        forecast = project.module("host_maintenance_info", role="admin", hosts=[host], restore=True)
        project.module("host_drain", role="admin", host=host, to_hosts=[to], remember=True)
    restored = project.module("host_drain", role="admin", host="compute4", state="restored")
    assert (forecast["restore"]["moves"], restored["moves"], hosts(project)) == ([], [], {"a": "compute6"})
    assert all("noted their home: a." in str(result["warnings"]) for result in (forecast, restored))


@pytest.mark.more
def test_a_balance_spreads_and_packs_around_policies_and_owners(project, tmp_path):
    """Each server takes 3.1% of a host's vCPUs."""
    options = {"flavor": "m1.large", "network": False}
    boot_group(project, "db", "affinity", ["compute1", "compute1"], **options)
    boot_group(project, "web", "anti-affinity", ["compute1", "compute3"], **options)
    project.boot("shy", "compute1", metadata={"flotilla:migration": "cold"}, **options)
    project.boot("<plain>", "compute1", **options)
    task = {"hosts": "compute1,compute3,compute5", "resource": "vcpu", "threshold": 7}
    with project.recording() as recording:
        rehearsal = project.module("host_balance", role="admin", check=True, **task)
    assert not recording.writes

    answers = {
        f"host_balance_{key}": str(it) for key, it in {**task, "report": tmp_path / "b.html", "mode": ""}.items()
    }
    run = project.playbook("balance", answers, role="admin")
    assert not run.rc, run
    where, published = hosts(project), run.stats["host_balance"]
    assert [name for name in sorted(where) if where[name] == "compute1"] == ["db-1", "db-2", "shy"]
    assert (where["web-1"], where["web-2"], len(migrations(project))) == ("compute5", "compute3", 2)
    assert (published["balanced"], published["hosts"]) == (True, rehearsal["hosts"])
    assert "compute1  az1   15.6%   9.4%   5 -> 3" in run.output
    assert "&lt;plain&gt;" in (tmp_path / "b.html").read_text()
    with project.recording() as recording:
        assert not project.module("host_balance", role="admin", **task)["changed"]
    assert not recording.writes

    packed = project.module("host_balance", role="admin", mode="pack", resource="vcpu")
    assert len(set(hosts(project).values())) == sum(host["servers_after"] > 0 for host in packed["hosts"]) == 2
    assert hosts(project)["web-1"] != hosts(project)["web-2"]


@pytest.mark.more
def test_the_audit_shows_a_member_on_a_dead_host_and_a_move_that_was_cut_short(sandbox, project, wait_until, tmp_path):
    """Field report 74."""
    boot_group(project, "db", "affinity", ["compute1"])
    (broken,) = boot_group(project, "web", "anti-affinity", ["compute6"])
    kill_after(
        project, wait_until, "shelve", "server_migrate", server="db-1", away_from="compute1", allow_downtime=True
    )
    wait_until(lambda: hosts(project)["db-1"] is None)
    reset = {"os-resetState": {"state": "error"}}
    project.admin.compute.post(f"/servers/{broken['id']}/action", json=reset).raise_for_status()
    sandbox.force_down("compute6")
    run = project.playbook("compliance", {"policy_compliance_report": str(tmp_path / "a.html")}, role="admin")
    assert not run.rc, run
    (move,) = run.stats["policy_compliance"]["unfinished_moves"]
    assert (move["name"], move["status"], move["source"]) == ("db-1", "SHELVED_OFFLOADED", "compute1")
    page = (tmp_path / "a.html").read_text()
    for text in (run.output, page):
        assert "web-1 is ERROR, and its host compute6 is down" in text
        assert "1 member in need of attention; 1 unfinished move" in text
    assert "cloud sandbox" in page
    assert f"project {project.name}" in page
