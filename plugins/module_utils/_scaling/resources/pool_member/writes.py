# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a pool. Each locks the load balancer, so members share one wherever Octavia allows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from ...._cloud import balancers
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import CloudError, Refused
from ...._core.frozen import frozen
from ...model.group import MOST_MEMBERS
from ...model.plan import Write
from ...model.snapshot import Effect
from .model import Entry, Pool, read_entries


@frozen
class OnEntry(Write):
    """`entry` is as it should be. It has the id of the one that it changes, if any."""

    together = MOST_MEMBERS

    pool: Pool
    entry: Entry
    timeout: float
    serving: bool = False
    """Its server runs, and gets no more requests after this."""

    @property
    def subject(self) -> str:
        return f"{self.pool.id} {self.entry.address} {self.entry.port}"

    @property
    def company(self) -> str:
        return f"{self.action} {self.pool.id}"

    @property
    def what(self) -> str:
        return f"{super().what} {self.pool.name}"

    @property
    def takes_down(self) -> bool:
        return self.serving

    def _seen(self, cloud: Cloud) -> Pool:
        return replace(self.pool, entries={it.endpoint: it for it in read_entries(cloud, self.pool.id)})

    def _change(self, cloud: Cloud, send: Callable[[], object]) -> None:
        balancers.change(cloud, self.pool.balancer_id, self.pool.id, send, timeout=self.timeout)

    def _delete(self, cloud: Cloud) -> None:
        path = f"/lbaas/pools/{self.pool.id}/members/{self.entry.id}"
        self._change(cloud, partial(balancers.octavia(cloud).delete, path))

    def _holder(self, pool: Pool) -> Entry | None:
        """The entry that has the address and port now, which has to be the group's."""
        holder = pool.entries.get(self.entry.endpoint)
        if holder and holder.id != self.entry.id and holder.mark != self.entry.mark:
            raise Refused(f"Somebody else has just added {holder.address} to it, as {holder.id}. Run again.")
        return holder

    def _outcome(self, cloud: Cloud, writes: Sequence[OnEntry]) -> Effect:
        pool = self._seen(cloud)
        made = tuple(filter(None, (pool.entries.get(it.entry.endpoint) for it in writes)))
        if any(it.failed for it in made):
            raise CloudError(
                "Octavia accepted the change and then put the pool's member in ERROR. Run again. If that does not "
                f"help, an operator has to look at the load balancer {pool.balancer_id}.",
                status=500,
            )
        return Effect((pool,), made=made)


class InBatch(OnEntry):
    def expected(self) -> Effect:
        return Effect(made=(self.entry,))

    @classmethod
    def send_together(cls, cloud: Cloud, writes: Sequence[Self]) -> Effect:
        writes[0]._change(cloud, partial(cls._put, cloud, writes))
        return writes[0]._outcome(cloud, writes)

    @classmethod
    def _put(cls, cloud: Cloud, writes: Sequence[Self]) -> None:
        """A batch overwrites whoever has the address and port, so it looks first, after every wait for the lock."""
        pool = writes[0]._seen(cloud)
        for write in writes:
            write._holder(pool)
        body = {"members": [it._changed(pool.entries.get(it.entry.endpoint)) for it in writes]}
        path = f"/lbaas/pools/{pool.id}/members"
        balancers.octavia(cloud).send("PUT", path, params={"additive_only": "true"}, body=body)

    def _changed(self, now: Entry | None) -> Json:
        """The member as it is now, with what this write means to change. A person may have set the rest meanwhile."""
        wanted, seen = _fields(self.entry), self.pool.entries.get(self.entry.endpoint)
        if not (seen and now and seen.id == now.id):
            return wanted
        before = _fields(seen)
        return _fields(now) | {name: it for name, it in wanted.items() if it != before.get(name)}


class JoinPool(InBatch):
    action = "join_pool"
    gathers = True

    def quota(self) -> dict[str, int]:
        return {} if self.entry.created else {"pool_members": 1}


class EnableInPool(InBatch):
    action = "enable_in_pool"

    def expected(self) -> Effect:
        return Effect(made=(replace(self.entry, operating_status="ONLINE"),))


class UpdateInPool(InBatch):
    action = "update_in_pool"


class DrainFromPool(InBatch):
    """By disabling it. A weight of 0 still gets sticky clients, and OVN ignores it."""

    action = "drain_from_pool"


class JoinSingly(OnEntry):
    """For OVN. An entry that is there already is deleted first, and its successor gets all that it had.

    Only a create of its own makes a server with a distributed floating IP answer through the load balancer's. And up to
    9.0.0, an entry that is enabled again stays OFFLINE if any pool of the load balancer has a monitor.
    """

    action = "join_pool"
    together = 1

    def quota(self) -> dict[str, int]:
        return {} if self.entry.created else {"pool_members": 1}

    def expected(self) -> Effect:
        return Effect(made=(self.entry,))

    def send(self, cloud: Cloud) -> Effect:
        if self.entry.created:
            self._delete(cloud)
        self._change(cloud, partial(self._post, cloud))
        return replace(self._outcome(cloud, [self]), drop=(self.entry.id,) if self.entry.created else ())

    def _post(self, cloud: Cloud) -> None:
        """Octavia refuses a second entry for an address and port, so a request whose reply was lost can be repeated."""
        body = {"member": _fields(self.entry)}
        try:
            balancers.octavia(cloud).post(f"/lbaas/pools/{self.pool.id}/members", body, repeatable=True)
        except CloudError as error:
            holder = self._holder(self._seen(cloud)) if error.status == 409 else None
            if holder is None or holder.id == self.entry.id:
                raise


class LeavePool(OnEntry):
    """One request each: the only batch that deletes would also delete what somebody else adds meanwhile."""

    action = "leave_pool"

    def quota(self) -> dict[str, int]:
        return {"pool_members": -1}

    def expected(self) -> Effect:
        return Effect(drop=(self.entry.id,))

    @classmethod
    def send_together(cls, cloud: Cloud, writes: Sequence[Self]) -> Effect:
        for write in writes:
            write._delete(cloud)
        pool = writes[0]._seen(cloud)
        left = {it.id for it in pool.entries.values()}
        return Effect((pool,), drop=tuple(it.entry.id for it in writes if it.entry.id not in left))


def _fields(entry: Entry) -> Json:
    """What a batch omits is reset, so it says everything."""
    return {
        "name": entry.name,
        "address": entry.address,
        "protocol_port": entry.port,
        "weight": entry.weight,
        "admin_state_up": entry.enabled,
        "tags": list(entry.tags),
        **({"subnet_id": entry.subnet_id} if entry.subnet_id else {}),
        **entry.extras,
    }
