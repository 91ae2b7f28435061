# SPDX-License-Identifier: GPL-3.0-or-later
"""What the sandbox's load balancers do with traffic: forward TCP on loopback. All of it runs in one event loop."""

import asyncio
import ipaddress
import logging
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from types import SimpleNamespace

from ..faults import Faults

Row = SimpleNamespace  # a row of Octavia's database, with the rows that belong to it
Statuses = dict[tuple[str, str], str]  # by kind and id

_COUNTERS = ("active_connections", "total_connections", "bytes_in", "bytes_out", "request_errors")
_UNAVAILABLE = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


def _on_loopback(address: str) -> str:
    if ipaddress.ip_address(address) not in ipaddress.ip_network("127.0.0.0/8"):
        raise OSError(f"{address} is not in 127.0.0.0/8")
    return address


@dataclass
class Member:
    """As in HAProxy, a new one is UP until its first check, and one that is enabled again is DOWN until it rises."""

    row: Row
    up: bool = True
    checked: bool = False
    streak: int = 0
    credit: int = 0
    watcher: asyncio.Task[None] | None = None


@dataclass
class Pool:
    weighted: bool
    enabled: bool = True
    monitor: Row | None = None
    members: dict[str, Member] = field(default_factory=dict)

    def configure(self, row: Row | None) -> None:
        """Connections that are open go on, whatever becomes of their member."""
        wanted = {member.id: member for member in row.members} if row else {}
        self.enabled, self.monitor = bool(row and row.enabled), row.monitor if row else None
        for gone in self.members.keys() - wanted.keys():
            if watcher := self.members.pop(gone).watcher:
                watcher.cancel()
        for key, member_row in wanted.items():
            member = self.members.setdefault(key, Member(member_row))
            if self.weighted and self.monitor and member_row.enabled and not member.row.enabled:
                member.up, member.checked, member.streak = False, True, 0
            member.row = member_row
            member.watcher = member.watcher or asyncio.create_task(self._watch(member))

    def weight(self, member: Member) -> int:
        return int(member.row.weight) if self.weighted else 1

    def pick(self) -> Member | None:
        """Smooth weighted round robin, whatever the pool's algorithm."""
        able = [m for m in self.members.values() if self.enabled and m.row.enabled and m.up and self.weight(m)]
        able = [member for member in able if member.row.mapped]
        able = [member for member in able if not member.row.backup] or able
        if not able:
            return None
        for member in able:
            member.credit += self.weight(member)
        chosen = max(able, key=lambda member: member.credit)
        chosen.credit -= sum(map(self.weight, able))
        return chosen

    def status_of(self, member: Member) -> str:
        if not (self.enabled and member.row.enabled):
            return "OFFLINE"
        if not self.monitor:
            return "NO_MONITOR"
        if not member.up:
            return "ERROR"
        return "ONLINE" if self.weight(member) else "DRAINING"

    def status(self) -> str:
        statuses = {self.status_of(member) for member in self.members.values()} - {"OFFLINE"}
        if not self.enabled:
            return "OFFLINE"
        return "ERROR" if statuses == {"ERROR"} else "DEGRADED" if "ERROR" in statuses else "ONLINE"

    async def _watch(self, member: Member) -> None:
        while True:
            await asyncio.sleep(self.monitor.delay if self.monitor else 0.5)
            if not (monitor := self.monitor) or not member.row.enabled:
                member.up, member.checked, member.streak = True, False, 0
                continue
            if not member.row.mapped:
                continue
            passed = await _probe(member.row, monitor)
            member.streak = 0 if passed == member.up else member.streak + 1
            if not member.checked or member.streak >= (monitor.rise_threshold if passed else monitor.fall_threshold):
                member.up, member.checked, member.streak = passed, True, 0


async def _probe(member: Row, monitor: Row) -> bool:
    """Any type but HTTP only connects."""
    address, port = member.monitor_address or member.ip_address, member.monitor_port or member.protocol_port
    with suppress(OSError, ValueError, IndexError):
        async with asyncio.timeout(monitor.timeout):
            reader, writer = await asyncio.open_connection(_on_loopback(address), port)
            try:
                if monitor.type != "HTTP":
                    return True
                writer.write(f"{monitor.http_method} {monitor.url_path} HTTP/1.0\r\n\r\n".encode())
                code = int((await reader.readline()).split()[1])
            finally:
                writer.close()
        spans = [span.split("-") for span in monitor.expected_codes.split(",")]
        return any(int(span[0]) <= code <= int(span[-1]) for span in spans)
    return False


class Listener:
    def __init__(self, protocol: str, faults: Callable[[], Faults]) -> None:
        self.protocol, self.faults = protocol, faults
        self.pool: Pool | None = None
        self.server: asyncio.Server | None = None
        self.counters = Counter(dict.fromkeys(_COUNTERS, 0))

    def close(self) -> None:
        if self.server:
            self.server.close()
        self.server = None

    async def handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One member for each connection, and no second try: a request sent to a server that is gone is lost."""
        self.counters.update(active_connections=1, total_connections=1)
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError):
                if not await self._forward(reader, writer) and self.protocol == "HTTP":
                    writer.write(_UNAVAILABLE)
        finally:
            self.counters["active_connections"] -= 1
            writer.close()

    async def _forward(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 50) if self.protocol == "HTTP" else b""
        self.counters.update(bytes_in=len(head))
        if not (member := self.pool.pick() if self.pool else None):
            return False
        if member.row.replies_astray:
            return False
        await asyncio.sleep(self.faults().request_seconds)  # the server has to outlive this, as it would a slow request
        try:
            address = _on_loopback(member.row.ip_address)
            answer, question = await asyncio.open_connection(address, member.row.protocol_port)
        except OSError:
            return False
        question.write(head)
        asking = asyncio.create_task(self._copy(reader, question, "bytes_in"))
        try:
            return await self._copy(answer, writer, "bytes_out")
        finally:
            asking.cancel()
            question.close()

    async def _copy(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, counter: str) -> bool:
        copied = False
        with suppress(OSError):
            while chunk := await source.read(65536):
                copied = True
                self.counters[counter] += len(chunk)
                sink.write(chunk)
                await sink.drain()
            if copied:
                sink.write_eof()
        return copied


class Balancer:
    def __init__(self, provider: str, faults: Callable[[], Faults]) -> None:
        self.flat, self.faults, self.enabled = provider == "ovn", faults, True
        self.pools: dict[str, Pool] = {}
        self.listeners: dict[str, Listener] = {}

    async def configure(self, vip: str, enabled: bool, listeners: list[Row], pools: list[Row]) -> set[str]:
        """Returns the listeners that could not listen."""
        self.enabled, failed = enabled, set()
        for gone in self.pools.keys() - {row.id for row in pools}:
            self.pools.pop(gone).configure(None)
        for row in pools:
            self.pools.setdefault(row.id, Pool(weighted=not self.flat)).configure(row)
        for gone in self.listeners.keys() - {row.id for row in listeners}:
            self.listeners.pop(gone).close()
        for row in listeners:
            listener = self.listeners.setdefault(row.id, Listener(row.protocol, self.faults))
            listener.pool = self.pools.get(row.default_pool_id)
            if not (enabled and row.enabled):
                listener.close()
            elif not listener.server:
                try:
                    listener.server = await asyncio.start_server(listener.handle, _on_loopback(vip), row.protocol_port)
                except OSError as error:
                    logging.getLogger(__name__).warning("Listener %s cannot listen: %s", row.id, error)
                    failed.add(row.id)
        return failed

    async def observe(self, own_id: str) -> tuple[Statuses, dict[str, dict[str, int]]]:
        """The operating statuses, and the counters by listener."""
        statuses = {("pools", key): pool.status() for key, pool in self.pools.items()}
        worst = next((status for status in ("ERROR", "DEGRADED") if status in statuses.values()), "ONLINE")
        statuses["loadbalancers", own_id] = worst if self.enabled else "OFFLINE"
        for pool in self.pools.values():
            statuses |= {("members", key): pool.status_of(member) for key, member in pool.members.items()}
        for key, listener in self.listeners.items():
            statuses["listeners", key] = "ONLINE" if listener.server else "OFFLINE"
        return statuses, {} if self.flat else {key: dict(each.counters) for key, each in self.listeners.items()}
