# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole rollouts through the real planner, in any order of events, with failures and runs that are cut short."""

import random
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.marks import Role
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import (
    Action,
    On,
    Probe,
    Problem,
    Task,
    Wait,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.resources import Address, Port, Server
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    FloatingIps,
    HealthCheck,
    RollingUpdate,
    amount,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.world import World
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.planners import roster
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.planners.batches import budgets
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.planners.converge import plan_group

from tests.unit.scaling.scenes import NEW, context, group, mark, member, port, server


class Story:
    """Each step of a plan taken at its word, and the budgets checked after each."""

    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.size = pick.randint(1, 7)
        unavailable, surge = pick.choice(["0", "1", "2", "30%", "100%"]), pick.choice(["0", "0", "1", "2", "40%"])
        self.rolling = RollingUpdate(unavailable, surge, pick.choice([0, 5]), pick.choice([None, None, "2", "50%"]))
        floating = pick.choice([FloatingIps("public"), FloatingIps("public"), None])
        check = HealthCheck("http", 80, grace_period=0)
        self.group = group(self.size, NEW, rolling_update=self.rolling, health_check=check, floating_ip=floating)
        found = [
            it for slot in range(1, self.size + 1) for it in member(slot) if floating or not isinstance(it, Address)
        ]
        self.resources = {it.id: it for it in found}
        self.sick = {it.id for it in found if isinstance(it, Server) and pick.random() < 0.15}
        self.passed = {it.id for it in found if isinstance(it, Server)}
        self.failure = pick.choice([0, 0, 0.3, 1])
        self.sick_at_first = len(self.sick)
        self.touched = set()

    def run(self, steps=2000):
        """Returns the problems, or None if the run was cut short."""
        found = context(self.group, self.resources.values())
        memory = found.memory
        for _ in range(steps):
            self.group, self.resources = found.group, found.world.snapshot.resources
            self.check(found.world)
            plan = plan_group(found)
            heads = [(slot, it) for slot, it in plan.heads if not (isinstance(it, Wait) and it.on is On.OTHERS)]
            if plan.revised:
                memory.probes.clear()
                found = replace(found, world=World(plan.revised, found.world.snapshot))
                continue
            if not heads:
                self.group = roster.settle(found, waited=True)
                return memory.problems
            slot, item = next((it for it in heads if isinstance(it[1], Problem)), self.random.choice(heads))
            found = replace(
                found, world=World(found.group, found.world.snapshot.changed(*self.happen(found, slot, item)))
            )
        self.group, self.resources = found.group, found.world.snapshot.resources
        return None

    def happen(self, found, slot, item):
        """What is put and what is dropped."""
        subject = self.resources.get(getattr(item, "ref", None))
        if isinstance(item, Task):
            return self.write(found.world.holdings[slot], item, subject)
        if isinstance(item, Problem):
            found.memory.rejected[item.reject] = item.message
            found.memory.fail(slot, item.message)
        elif item.on is On.DELETION:
            return [], [item.ref]
        elif item.on is On.BOOT:
            failed = self.random.random() < self.failure / 2
            return [replace(subject, status="ERROR") if failed else replace(subject, status="ACTIVE", launched=1)], []
        elif item.on is On.TIME:
            found.memory.elapsed.add(item)
        else:
            found.memory.probes[item.ref] = Probe(9, "503") if item.ref in self.sick else Probe(0)
            self.passed |= {item.ref} - self.sick
        return [], []

    def write(self, held, task, subject):
        slot, turn, front = task.slot, task.turn, f"port{task.slot}.{task.turn}"
        self.touched.add(slot)
        match task.action:
            case Action.CREATE_PORT:
                return [port(slot, turn)], []
            case Action.CREATE_TRIAL_FLOATING_IP:
                return [
                    Address(f"trial{slot}", mark(Role.TRIAL_ADDRESS, slot, turn=turn), ip="trial", port_id=front)
                ], []
            case Action.CREATE_SERVER:
                new = server(slot, turn, NEW, id=f"new{self.random.random()}", status="BUILD", launched=None)
                self.sick |= {new.id} if self.random.random() < self.failure else set()
                return [new, replace(self.resources[front], device_id=new.id)], []
            case Action.DELETE_SERVER:
                return [replace(subject, task="deleting")], []
            case Action.DETACH_TRIAL_FLOATING_IP:
                return [replace(subject, port_id=None, mark=replace(subject.mark, passed=held.trial.server.id))], []
            case Action.ATTACH_FLOATING_IP:
                assert held.bay(turn).server.id in self.passed, "an address went to a server that had not passed"
                return [replace(subject, port_id=front)], []
            case Action.DELETE_PORT | Action.DELETE_TRIAL_FLOATING_IP:
                return [], [task.ref]
        raise AssertionError(f"a rollout has no need of {task.action}")

    def check(self, world):
        max_unavailable, max_surge = budgets(self.rolling, self.size)
        ready = [
            it for it in world.staying if it.server and it.server.status == "ACTIVE" and it.server.id not in self.sick
        ]
        assert self.size - len(ready) <= max(max_unavailable, self.sick_at_first)
        assert len(world.own(Server)) <= self.size + max_surge
        assert not self.group.floating_ip or all(
            it.address.port_id.startswith(f"port{it.number}.") for it in world.staying
        )


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in range(0, 400, 100)], ids=str)
def test_a_rollout_ends_and_keeps_within_both_budgets(seeds):
    for seed in seeds:
        story = Story(seed)
        for _ in range(story.random.randint(0, 3)):
            story.run(steps=story.random.randint(1, 40))
        problems = story.run()
        assert problems is not None, seed
        assert len(story.resources) <= 3 * story.size, seed
        if story.failure == 1:  # a bad image, however often it is tried
            assert story.run() is not None, seed
            assert len(story.touched) <= 2 * sum(budgets(story.rolling, story.size)), seed
        elif not story.failure:
            wanted = min(amount(story.rolling.canary or "100%", story.size, round_up=True), story.size)
            new = sum(isinstance(it, Server) and it.mark.key == NEW.digest for it in story.resources.values())
            assert (problems, new) == ([], wanted), seed
            assert sum(isinstance(it, Port) for it in story.resources.values()) == story.size, seed
