# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The real loop, given each of its orders in a random order, with random failures and kills.

What is checked is counted here from the snapshot's bare facts, and shares no code with the planners.
"""

import math
import random
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import CloudError
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.loop import Ask, Done, Look, Loop, Save
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.context import Probe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import On
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import (
    HealthCheck,
    RollingUpdate,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Effect, Server
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Recipe
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy import roster
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.floating_ip.model import (
    Address,
    FloatingIps,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.port.model import Port

from tests.unit.scaling.scenes import ALL_IS_WELL, NEW, OLD, context, group, member


def share(amount, size, rounded):
    return rounded(size * int(amount[:-1]) / 100) if amount.endswith("%") else int(amount)


class Story:
    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.size = size = pick.randint(1, 6)
        unavailable, surge = pick.choice(["0", "1", "2", "30%", "100%"]), pick.choice(["0", "0", "1", "2", "40%"])
        if size == 1 and unavailable in ("0", "30%") and surge == "0":  # a budget that spares the only member
            surge = "1"
        self.canary = pick.choice([None, None, "2", "50%"])
        self.max_surge = share(surge, size, math.ceil)
        self.max_unavailable = share(unavailable, size, math.floor) or int(not self.max_surge)
        self.floating = pick.choice([FloatingIps("public"), FloatingIps("public"), None])
        self.group = group(
            size,
            NEW,
            rolling_update=RollingUpdate(unavailable, surge, pick.choice([0, 5]), self.canary),
            health_check=HealthCheck("http", 80, grace_period=0),
            floating_ip=self.floating,
            former_recipes=(Recipe(OLD, 0),),
        )
        found = [it for slot in range(1, size + 1) for it in member(slot)]
        self.resources = {it.id: it for it in found if self.floating or not isinstance(it, Address)}
        self.sick = {it.id for it in found if isinstance(it, Server) and pick.random() < 0.15}
        self.passed = {it.id for it in found if isinstance(it, Server)}
        self.sick_at_first = len(self.sick)
        self.trouble, self.odds = pick.choice(["sick", "never boots", "refused"]), pick.choice([0, 0, 0.3, 1])
        self.taken_down = []

    def all(self, kind):
        return [it for it in self.resources.values() if isinstance(it, kind)]

    def run(self, steps=3000):
        """Returns the problems, or None if the run was killed."""
        loop = Loop(context(self.group, self.resources.values()), wait=True, looked=0)
        flights = []
        for _ in range(steps):
            self.group, self.resources = loop.context.group, loop.context.world.snapshot.resources
            self.check()
            match loop.step(now=0):
                case Done():
                    self.group = roster.settle(loop.context)
                    return loop.context.memory.problems
                case Look():
                    loop.looked(loop.context.world.snapshot, now=0)
                case Ask(questions):
                    loop.answered({it: ALL_IS_WELL[type(it)] for it in questions}, took=0)
                case Save(revised):
                    loop.saved(revised)
                case work:
                    loop.started(work.writes)
                    flights += work.writes
                    event = self.random.choice([*flights, *(wait for track, wait in work.waits)])
                    if event in flights:
                        flights.remove(event)
                        loop.landed([event], self.write(event))
                    else:
                        loop.changed(self.end_of(event, loop.context.memory))
        self.group, self.resources = loop.context.group, loop.context.world.snapshot.resources
        return None

    def meets(self, trouble, server):
        return self.trouble == trouble and server.mark.key != OLD.digest and self.random.random() < self.odds

    def write(self, write):
        new_id = f"id{self.random.random()}"
        match write.action:
            case "create_server":
                if self.meets("refused", write.server):
                    return CloudError("Nova says no.", status=400)
                self.sick |= {new_id} if self.meets("sick", write.server) else set()
                ports = [it["port"] for part in write.parts for it in (part.server or {}).get("networks", ())]
                return Effect(made=(replace(write.server, id=new_id),), patch={ports[0]: {"device_id": new_id}})
            case "delete_server":
                if write.server.mark.key == OLD.digest:
                    self.taken_down.append(write.label.track)
                return Effect(patch={write.server.id: {"task": "deleting"}})
            case "create_port":
                return Effect(made=(replace(write.port, id=new_id, fixed_ips=("127.0.0.2",), subnet_ids=("subnet",)),))
            case "hand_over_floating_ip":
                assert self.resources[write.then.port.id].device_id in self.passed, "its server had not passed"
            case other:
                assert other in ("create_trial_floating_ip", "delete_trial_floating_ip", "delete_port")
        return write.expected()

    def end_of(self, wait, memory):
        server = self.resources.get(wait.ref)
        if wait.on is On.TIME:
            memory.elapsed.add(wait)
        elif wait.on is On.HEALTH:
            memory.probes[wait.ref] = Probe(9, "503", server_error=True) if wait.ref in self.sick else Probe(0)
            self.passed |= {wait.ref} - self.sick
        elif server.task == "deleting":
            return Effect(drop=(server.id,))
        else:
            ended = {"status": "ERROR"} if self.meets("never boots", server) else {"status": "ACTIVE", "launched": 1}
            return Effect(patch={server.id: ended})
        return Effect()

    def serving(self):
        """The slots whose clients get an answer."""
        running = (
            it for it in self.all(Server) if it.status == "ACTIVE" and not it.task and it.mark.key != "rehearsal"
        )
        good = {it.id for it in running} - self.sick
        reached = {it.port_id for it in self.all(Address) if it.mark.role == "address"}
        return {
            it.mark.slot for it in self.all(Port) if it.device_id in good and (it.id in reached or not self.floating)
        }

    def check(self):
        assert self.size - len(self.serving()) <= max(self.max_unavailable, self.sick_at_first)
        assert sum(it.mark.key != "rehearsal" for it in self.all(Server)) <= self.size + self.max_surge
        for address in (it for it in self.all(Address) if it.mark.role == "address"):
            assert self.resources[address.port_id].mark.slot == address.mark.slot


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in range(0, 200, 50)], ids=str)
def test_a_rollout_ends_keeps_within_both_budgets_and_leaves_no_slot_empty(seeds):
    for seed in seeds:
        story = Story(seed)
        for _ in range(story.random.randint(0, 3)):
            story.run(steps=story.random.randint(1, 40))
        problems = story.run()
        assert problems is not None, seed
        assert sorted(it.mark.slot for it in story.all(Server) if it.status == "ACTIVE") == [
            *range(1, story.size + 1)
        ], seed
        assert len(story.all(Port)) == len(story.all(Server)) == story.size, seed
        if story.odds == 1:  # a bad recipe, however often it is tried
            lost = list(story.taken_down)
            assert (story.run() and story.taken_down == lost) or story.trouble == "sick", seed
            assert len(set(story.taken_down)) <= 2 * (story.max_unavailable + story.max_surge), seed
        elif not story.odds:
            wanted = min(share(story.canary or "100%", story.size, math.ceil), story.size)
            assert (problems, sum(it.mark.key == NEW.digest for it in story.all(Server))) == ([], wanted), seed
