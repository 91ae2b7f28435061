# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one task and judges it by the promises, from the cloud before and after and from the request log."""

from dataclasses import dataclass

from tests.integration.harm.scenes import holders
from tests.integration.identity.scenes import pairs, userdata
from tests.integration.scaling.support import actions
from tests.integration.walk.model import HAND_MADE_LABEL, HAND_MADE_PAIR, KINDS, Task, Wish, World

# What would show that a thing was touched. A volume's attachments are left out: they end with a member.
LOOKS = (
    *("name", "description", "metadata", "tags", "size"),
    *("OS-EXT-STS:vm_state", "device_id", "port_id", "security_groups", "security_group_rules"),
)


@dataclass(frozen=True)
class Run:
    world: World
    task: Task
    wish: Wish
    """The settings in force: the task's, unless it was refused before any write."""
    before: dict
    forecast: dict
    result: dict

    def was(self, kind):
        return self.world.held(self.wish.name, kind, self.before)

    def now(self, kind):
        return self.world.held(self.wish.name, kind)

    def scaled_in(self, member):
        """Whether this member has gone because the group has enough without it."""
        staying = self.now("servers").keys() | self.wish.kept
        return member not in staying and not self.wish.stopped and len(staying) >= self.wish.size


def run_and_judge(world, task):
    """Check mode, the real run and, if that succeeded, the same again. Returns the real run's result."""
    project, group, before = world.project, task.wish.name, world.look()
    with project.recording() as check_log:
        forecast = project.spawn(task.module, check=True, **task.options).result()
    with project.recording() as log:
        result = project.spawn(task.module, **task.options).result()
    world.look()
    world.credit(group, before)
    if log.writes or not result["failed"]:
        world.wishes[group] = task.wish
        world.hand_over(task)
    run = Run(world, task, world.wishes.get(group, task.wish), before, forecast, result)

    try:
        others_are_untouched(run, log.writes)
        handovers_change_only_marks(run, log.writes)
        nothing_goes_on_a_hope(run)
        no_data_is_lost(run)
        addresses_stay(run)
        identities_stay(run)
        members_that_are_out_are_left_alone(run, log.writes)
        assert check_log.writes == [], "promise 7: check mode wrote"
        check_mode_told_the_truth(forecast, result, _changes(run, log.writes))
        if result["failed"]:
            the_failure_has_a_cause(run)
        else:
            the_work_is_done(run)
            updates_took_effect(run)
            a_second_run_is_idle(project, task)
    except AssertionError as error:
        told = {key: result.get(key) for key in ("code", "msg", "summary")}
        error.add_note(f"The run said {told}\nand did {list(actions(result))}")
        raise
    world.retained |= {thing["id"] for thing in result.get("retained", [])}
    for name, server in run.now("servers").items():
        if server["status"] == "SHUTOFF" and run.was("servers").get(name, {}).get("status") == "ACTIVE":
            world.asleep.add(server["id"])
        elif server["status"] != "SHUTOFF" and not run.wish.is_out(name) and (log.writes or not result["failed"]):
            world.asleep.discard(server["id"])
    return result


def others_are_untouched(run, writes):
    for kind in KINDS:
        for key, thing in run.before[kind].items():
            origin = run.world.origins.get(key)
            if (origin and origin.group == run.wish.name) or key in run.task.leaves:
                continue
            after = run.world.cloud[kind].get(key)
            assert after, f"promise 2: {key} of {kind} is not the group's, and was deleted"
            changed = [look for look in LOOKS if thing.get(look) != after.get(look)]
            assert not changed, f"promise 2: {key} of {kind} is not the group's, and changed in {changed}"
            # A member's attachment of someone's volume is written to, so that the volume outlives the member.
            touching = [it for it in writes if key in it.path and "/os-volume_attachments/" not in it.path]
            assert not touching, f"promise 2: {key} of {kind} is not the group's"
            if kind == "volumes":
                assert set(holders(after)) <= set(holders(thing)), f"promise 2: volume {key} was taken"


def handovers_change_only_marks(run, writes):
    for kind in KINDS:
        for key in (run.task.arrives | run.task.leaves) & run.before[kind].keys():
            thing, after = run.before[kind][key], run.world.cloud[kind].get(key)
            assert after, f"promise 4: {key} of {kind} was deleted as it came or went"
            wiring = ("name", "status" if kind == "servers" else "", "device_id", "port_id", "fixed_ips", "attachments")
            assert [thing.get(it) for it in wiring] == [after.get(it) for it in wiring], f"promise 1: {key} of {kind}"
            if key in run.task.leaves and writes:
                assert "flotilla" not in str([after.get(it) for it in ("metadata", "tags", "description")]), key


def nothing_goes_on_a_hope(run):
    now = run.now("servers")
    for name, server in run.was("servers").items():
        successor = now.get(name)
        if successor and successor["id"] == server["id"]:
            allowed = {_status_by_power(run, name, server), *[server["status"]] * run.result["failed"]}
            assert successor["status"] in allowed, f"promise 9: {name} is {successor['status']}"
        elif not run.scaled_in(name):
            assert name in run.task.replaces, f"promise 4: nobody asked for {name} to be replaced"
            assert not _has_a_volume_by_hand(run, server), f"the successor of {name} lacks a volume"
            assert run.world.can_be_made(run.wish), f"promise 9: {name} went although its recipe cannot be made"
            if server["status"] != "ACTIVE" or (successor and successor["status"] == "ACTIVE"):
                continue
            assert server["image"]["id"] in run.world.deleted, f"promise 9: {name} ran, and now nothing does"
            assert "cannot be put back" in str(run.forecast.get("warnings")), "promise 7: no word of the risk"


def _has_a_volume_by_hand(run, server):
    return any(it["name"] == "mine" and server["id"] in holders(it) for it in run.before["volumes"].values())


def _status_by_power(run, name, server):
    if name in run.wish.standby:
        return server["status"]
    if run.wish.stopped:
        asked = "power" in run.task.options or name in run.task.options.get("members", ())
        return "SHUTOFF" if server["status"] == "ACTIVE" and asked else server["status"]
    return "ACTIVE" if server["id"] in run.world.asleep and server["status"] == "SHUTOFF" else server["status"]


def members_that_are_out_are_left_alone(run, writes):
    for kind in ("servers", "ports", "floating_ips", "volumes"):
        was, now = (
            {name: it["id"] for name, it in side(kind).items() if run.wish.is_out(name)} for side in (run.was, run.now)
        )
        assert was == now, f"one of the {kind} of a member that is out came or went"
        for name, key in was.items():
            touching = [
                it for it in writes if key in it.path and (name in run.wish.standby or "/action" not in it.path)
            ]
            assert not touching, f"{name} is out, and one of its {kind} was written to"


def identities_stay(run):
    wish, ports, addresses = run.wish, run.now("ports"), run.now("floating_ips")
    for name, port in ports.items():
        if wish.fixed_ips:
            assert port["fixed_ips"][0]["ip_address"] == wish.fixed_ips[int(name.rpartition("-")[2]) - 1], name
        if (old := run.was("ports").get(name)) and HAND_MADE_PAIR in pairs(old):
            assert HAND_MADE_PAIR in pairs(port), f"promise 10: {name} has lost an address pair"
    for name, server in run.now("servers").items():
        if server["id"] not in run.before["servers"]:
            inside, outside = ports[name]["fixed_ips"][0]["ip_address"], addresses[name]["floating_ip_address"]
            assert userdata(server) == f"{name} {inside} {outside} 100%", f"the userdata of {name} is not its own"
            if server["image"]["id"] == wish.image:
                assert pairs(ports[name]) - {HAND_MADE_PAIR} == {wish.vip} - {None}, f"the address pairs of {name}"


def _assert_may_go(run, kind, retain):
    for name, thing in run.was(kind).items():
        if thing["id"] not in run.world.cloud[kind] and not run.task.purges:
            assert run.scaled_in(name), f"promises 1 and 4: {name} stays, but one of its {kind} is gone"
            assert not retain, f"promise 4: the {kind} of {name} were to be retained"
            assert thing["id"] not in run.world.retained, f"promise 4: the {kind} of {name} were reported as retained"


def no_data_is_lost(run):
    _assert_may_go(run, "volumes", run.wish.retain_volume)
    servers, old = run.now("servers"), run.before["servers"]
    for name, volume in run.now("volumes").items():
        own = [servers[name]["id"]] if name in servers else []
        if own and own[0] not in old:
            assert holders(volume) == own, f"promise 4: the new server of {name} lacks the slot's volume"
        else:
            had = holders(run.before["volumes"].get(volume["id"], {"attachments": []}))
            assert set(had) & set(own) <= set(holders(volume)) <= set(own), f"promise 4: the volume of {name} moved"


def addresses_stay(run):
    _assert_may_go(run, "floating_ips", run.wish.retain_address)
    servers, ports = run.now("servers"), run.now("ports")
    for name, address in run.now("floating_ips").items():
        if address["port_id"]:
            assert address["port_id"] == ports.get(name, {}).get("id"), f"promise 1: the address of {name} left it"
    for name, port in ports.items():
        if port["device_id"]:
            assert port["device_id"] == servers.get(name, {}).get("id"), f"promise 1: the port of {name} left it"


def _changes(run, writes):
    """It is no change to note in the record the disk of the flavor that a drifted member is to go back to."""
    learns = run.task.options.get("rollout", {}).get("drifted")
    return [] if learns and not run.result["changed"] and all(it.service == "glance" for it in writes) else writes


def check_mode_told_the_truth(forecast, result, writes):
    if result["failed"] and result["code"] == "boot_failed":
        assert not forecast["failed"], f"promise 7: only check mode refused: {forecast['msg']}"
    elif result["failed"]:
        assert [forecast.get(key) for key in ("code", "msg")] == [result["code"], result["msg"]], "promise 7"
    else:
        assert not forecast["failed"], f"promise 7: only check mode refused: {forecast['msg']}"
        assert actions(forecast) == actions(result), "promise 7: check mode planned other steps"
        assert forecast["changed"] == result["changed"] == bool(writes), "promise 7: `changed` is not true"


def the_failure_has_a_cause(run):
    """Or a group that refused everything would keep every promise."""
    wish, codes = run.task.wish, set()
    if not run.world.can_be_made(wish):
        codes |= {"blocked", "invalid_input"}
    if not wish.boots:
        codes |= {"boot_failed"}
    unready = wish.standby or any(it["status"] != "ACTIVE" for it in run.was("servers").values())
    if ("rollout" in run.task.options or run.task.options.get("state") == "replaced") and unready:
        codes |= {"blocked"}
    checks_health = "rollout" in run.task.options or run.task.options.get("power") == "running"
    if checks_health and any(it["status"] == "ERROR" for it in run.was("servers").values()):
        codes |= {"unhealthy"}
    chosen = (it for name, it in run.was("servers").items() if name in run.task.replaces)
    if any(it["status"] == "SHUTOFF" or _has_a_volume_by_hand(run, it) for it in chosen):
        codes |= {"blocked"}
    broken = {it["id"] for it in run.was("servers").values() if it["status"] == "ERROR"}
    if broken & run.world.adopted and "cannot save its disk" in run.result["msg"]:  # promise 4
        codes |= {"blocked"}
    assert run.result["code"] in codes, "promise 8: the walk knows no cause for this failure"


def the_work_is_done(run):
    wish, servers, addresses = run.wish, run.now("servers"), run.now("floating_ips")
    if wish.stopped:
        return
    able = {name for name, it in servers.items() if it["status"] == "ACTIVE"} - wish.standby
    last = bool(wish.size and able and not able & wish.kept)  # promise 11: one that serves stays, beside those kept
    assert len(servers.keys() | wish.standby) == max(wish.size, len(wish.kept) + last), f"the size is {wish.size}"
    for name, server in servers.items():
        if server["status"] == "ACTIVE" and name not in wish.standby:
            assert name in addresses, f"promise 1: {name} has no address"
            guest = run.world.project.guest(addresses[name]["floating_ip_address"])
            assert guest and guest["id"] == server["id"], f"promise 1: {name} does not answer on its address"
        passed_over = "rollout" in run.task.options and server["status"] == "SHUTOFF"
        if name in run.task.replaces and not (passed_over or _has_a_volume_by_hand(run, server)):
            assert server["id"] not in run.before["servers"], f"{name} was not replaced"
            assert (server["status"], server["image"]["id"]) == ("ACTIVE", wish.image), name
    assert run.now("ports").keys() - wish.standby == servers.keys() - wish.standby, "promise 5: a port is left over"


def updates_took_effect(run):
    wish = run.wish
    for name in run.task.updates & run.now("servers").keys():
        old, server, port = run.was("servers")[name], run.now("servers")[name], run.now("ports")[name]
        labels = {wish.label: name, HAND_MADE_LABEL: old["metadata"].get(HAND_MADE_LABEL)}
        found = {key: it for key, it in server["metadata"].items() if key != "flotilla"}
        assert found == {key: it for key, it in labels.items() if it}, f"promise 10: the metadata of {name}"
        tags = {tag for tag in server["tags"] if not tag.startswith("flotilla")}
        assert tags == {wish.label} | {HAND_MADE_LABEL} & set(old["tags"]), f"promise 10: the tags of {name}"
        assert pairs(port) - {HAND_MADE_PAIR} == {wish.vip} - {None}, f"promise 10: the address pairs of {name}"
        mends = run.task.options["rollout"].get("drifted")
        if mends or server["id"] not in run.world.resized:
            assert server["flavor"]["original_name"] == wish.flavor, f"promise 10: the flavor of {name}"
        if mends and wish.volume_size:
            assert holders(run.now("volumes")[name]) == [server["id"]], f"promise 10: the volume of {name}"


def a_second_run_is_idle(project, task):
    with project.recording() as log:
        again = project.module(task.module, **task.options)
    assert (again["changed"], again["plan"], log.writes) == (False, [], []), "promise 6"
