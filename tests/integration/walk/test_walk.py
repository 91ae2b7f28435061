# SPDX-License-Identifier: GPL-3.0-or-later
"""Promises 1, 2, 4, 6, 7 and 9 along a seeded random walk. A step is something done by hand, then an operation."""

import ipaddress
import random

import pytest

from tests.integration.faults.sampling import SEED, SOAK
from tests.integration.harm.scenes import add_image, add_key, update
from tests.integration.identity.scenes import free_addresses
from tests.integration.walk import handovers, operations
from tests.integration.walk.by_hand import BY_HAND, CUTTING_OFF, running_members
from tests.integration.walk.model import BAD, KEY, KINDS, Task, Wish, World, mark
from tests.integration.walk.oracle import run_and_judge

OPERATIONS = [*operations.OPERATIONS, handovers.adopt, handovers.detach]
SEEDS, STEPS = ([f"{SEED}.{number}" for number in range(10)], 50) if SOAK else ([f"{SEED}.0"], 15)


class Deck:
    """Deals every card before it deals one again, so that even a short walk sees most of them."""

    def __init__(self, cards, rng):
        self._cards, self._rng, self._left = cards, rng, []

    def deal(self):
        self._left = self._left or self._rng.sample(self._cards, len(self._cards))
        return self._left.pop()


class Walk:
    """Two groups share the project, since only one without volumes and fixed addresses can surge."""

    def __init__(self, project, seed):
        self.world, self.rng, self.diary = World(project), random.Random(seed), []
        self._operations, self._by_hand = Deck(OPERATIONS, self.rng), Deck(BY_HAND, self.rng)

    def start(self):
        project = self.world.project
        project.faults(fail_boot_image=f"^{BAD}")
        add_key(project, KEY)
        # The addresses lie outside the pool, where Neutron gives them to nobody else.
        *own, last = free_addresses(project.cidr, operations.LARGEST + 1)
        pool = [{"start": str(ipaddress.ip_network(project.cidr)[2]), "end": last}]
        update(project, "subnet", project.subnet_id, allocation_pools=pool)
        for name, settings in (("web", {}), ("db", {"volume_size": 1, "fixed_ips": tuple(own)})):
            wish = Wish(name, add_image(project, "good"), size=2, **settings)
            self._run("create", operations.create(wish))

    def step(self):
        if KEY in self.world.deleted and self.rng.random() < 0.6:
            self._restore_key()
        group = self.rng.choice(sorted(self.world.wishes))
        if self.rng.random() < 0.5:
            self._start_members(group)
        self._meddle(group)
        wish = self.world.wishes[group]
        # Most operations do nothing to a stopped group, so it is not left for long.
        if wish.stopped and self.rng.random() < 0.5:
            self._run("change_power", operations.change_power(self.world, wish, self.rng))
            return
        # A recipe that cannot work makes most operations fail alike, so it is not left for long.
        if (not wish.boots or wish.image in self.world.deleted) and self.rng.random() < 0.4:
            self._run("roll_in_place", operations.roll_in_place(self.world, wish, self.rng))
            return
        task = None
        while not task:
            operation = self._operations.deal()
            task = operation(self.world, wish, self.rng)
        self._run(operation.__name__, task)
        self._clear_up(task)

    def finish(self):
        """A purge leaves only the volumes that somebody has detached and cleared of their mark."""
        wishes, taken_out = self.world.wishes, set()
        for name in list(wishes):
            if wishes[name].kept and not wishes[name].stopped:  # or a recipe that cannot work could refuse what follows
                self._run("change_power", operations.change_power(self.world, wishes[name], self.rng))
            if wishes[name].protected:
                self._run("unprotect", operations.unprotect(wishes[name]))
            if wishes[name].standby:
                self._run("end_standby", operations.end_standby(wishes[name]))
            volumes = (it for key, it in self.world.cloud["volumes"].items() if key in self.world.origins)
            own = (it for it in volumes if self.world.origins[it["id"]].group == name)
            taken_out |= {("volumes", it["id"]) for it in own if not (mark(it) or it["attachments"])}
            assert not self._run("purge", operations.purge(wishes[name]))["failed"]
        left = {(kind, key) for kind in KINDS for key in self.world.cloud[kind] if key in self.world.origins}
        assert left == taken_out
        # A record outlives its group only to tell later runs that the copies of its marks are not theirs.
        copied = {mark(it).get("group") for kind in KINDS for it in self.world.cloud[kind].values()}
        assert {record["flotilla_name"] for record in self.world.project.records()} <= {*copied, "secrets"}

    def _clear_up(self, task):
        """A server that has left may come back at once. Otherwise it goes, as does one that was refused."""
        world, outside = self.world, task.arrives | task.leaves
        left = world.cloud["servers"][task.options["members"][0]] if task.leaves else None
        # What an earlier recipe has put on it would count as somebody's own by now, which the oracle cannot tell.
        if left and left["id"] not in world.origins and task.wish.label in left["metadata"] and self.rng.random() < 0.5:
            self._run("adopt again", handovers.adoption(world, task.wish, left["id"]))
        if outside and outside.isdisjoint(world.origins):
            self.diary.append("by hand: delete the server that is outside")
            handovers.discard(world, outside)

    def _restore_key(self):
        self.diary.append("by hand: make the key pair again")
        add_key(self.world.project, KEY)
        self.world.deleted.remove(KEY)

    def _start_members(self, group):
        for name, server in self.world.held(group, "servers").items():
            if server["status"] == "SHUTOFF":
                self.diary.append(f"by hand, {name}: start")
                self.world.project.act(server["id"], "os-start")
                self.world.look()

    def _meddle(self, group):
        members = running_members(self.world, group)
        while members:
            name, deed = self.rng.choice(sorted(members)), self._by_hand.deal()
            self.diary.append(f"by hand, {name}: {deed.__name__}")
            if deed(self.world, members[name], self.rng) is not False:
                self.world.look()
                if deed in CUTTING_OFF:  # it stays so until a task names the member
                    naming = {"group": group, "members": [name]}
                    self._run("name it", Task("scaling_group_member", naming, self.world.wishes[group]))
                return
            self.diary.pop()

    def _run(self, name, task):
        self.diary.append(f"{name}: {task.module} {task.options}")
        result = run_and_judge(self.world, task)
        self.diary[-1] += f" -> {result.get('code') or ('changed' if result['changed'] else 'ok')}"
        return result


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk(project, seed):
    walk = Walk(project, seed)
    try:
        walk.start()
        for _ in range(STEPS):
            walk.step()
        walk.finish()
    finally:
        again = (
            f"{'SOAK=1 ' * SOAK}SEED={SEED} pytest 'tests/integration/walk/test_walk.py::test_a_random_walk[{seed}]'"
        )
        print(f"Seed {seed}. To repeat it: {again}", *walk.diary, sep="\n")  # pytest shows this on a failure
