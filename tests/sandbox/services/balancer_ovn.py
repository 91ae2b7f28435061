# SPDX-License-Identifier: GPL-3.0-or-later
"""What `loopback-flat` makes of changes to members. Where OVN's versions differ, it acts as the worst of them."""

from .balancer_proxy import Row


class Ovn:
    """One load balancer."""

    def __init__(self) -> None:
        self._members: dict[str, Row] = {}
        self._unmapped: set[str] = set()
        """Addresses. A pool with a monitor neither checks them nor sends them requests, and their status stays."""

    def apply(self, vip: str, pools: list[Row], made_singly: set[str], floating: set[str]) -> None:
        """Changes the rows of the members to what the proxy is to act on. `floating` have a floating IP."""
        before, now = self._members, {row.id: row for pool in pools for row in pool.members}
        monitored = any(pool.monitor for pool in pools)
        self._unmapped |= {before[key].ip_address for key in before.keys() - now.keys() if monitored}  # up to 8.0.0
        for row in now.values():
            if was := before.get(row.id):
                row.replies_astray = was.replies_astray
                row.enabled = row.enabled and (was.enabled or not monitored)  # up to 9.0.0
                beside = (it for it in now.values() if it.pool_id != row.pool_id and it.ip_address == row.ip_address)
                if monitored and was.enabled and not row.enabled and not any(beside):  # after 9.0.0
                    self._unmapped.add(row.ip_address)
            else:
                # A real load balancer fails such a member's clients only at its floating IP, where none listens here.
                row.replies_astray = row.id not in made_singly and {vip, row.ip_address} <= floating
                self._unmapped -= {row.ip_address} if row.enabled else set()
        for pool in pools:
            for row in pool.members:
                row.mapped = not (pool.monitor and row.ip_address in self._unmapped)
        self._members = now
