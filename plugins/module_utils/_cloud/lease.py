# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The lease that makes concurrent runs take turns. It lapses by itself, so a dead run needs no unlocking."""

from __future__ import annotations

import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from .._core.errors import Code, FlotillaError, InvalidInput, TimedOut
from .._core.polling import gave_up, interval
from .._core.progress import say
from .._core.times import format_time
from .connection import Cloud
from .records import Conflict, Ledger, Record

SECONDS = 45
_SETTING = "FLOTILLA_LEASE_SECONDS"


class LeaseLost(FlotillaError):
    """Another run took over, because this one stalled for longer than the lease lasts."""

    code = Code.CONFLICT


@dataclass(frozen=True)
class Holder:
    """Who has a lease. One of an earlier release tells only the user's id, and when it was last renewed."""

    user: str | None
    host: str | None
    since: float
    until: float
    """When it lapses, unless it is renewed."""

    def __str__(self) -> str:
        where = f" on {self.host}" if self.host else ""
        return f"{self.user or 'an unknown user'}{where}, since {format_time(self.since)}"


def holder_of(cloud: Cloud, leases: Sequence[Record]) -> Holder | None:
    """None if all of them have lapsed."""
    live = [it for it in leases if cloud.image.now() <= _end(it)]
    return _holder(live[-1]) if live else None


class Lease:
    """A context manager. While it is held, every write through the cloud first checks that it still is."""

    def __init__(self, guarded: Ledger, *, timeout: float, looks_free: bool = False, nested: bool = False) -> None:
        """`looks_free` saves a read if the caller has just seen no lease. If one has come since, this one waits.

        After a `nested` one the run goes on writing, under the lease that it may have had before.
        """
        self._nested = nested
        self._outer = guarded.cloud.write_guard if nested else None
        self._looks_free = looks_free
        self._ledger = guarded.lease()
        self._subject = f"{guarded.kind} '{guarded.name}'"
        self._timeout = timeout
        self._seconds = _duration()
        self._data = {
            "holder": uuid.uuid4().hex,
            "user_id": guarded.cloud.user_id,
            "user": guarded.cloud.user_name,
            "host": socket.gethostname(),
            "seconds": self._seconds,
        }
        if guarded.cloud.visits:  # the project's users can read a lease
            self._data |= {"user": "the cloud's operator", "host": None}
        self._records: list[Record] = []
        self._renewed = (0.0, 0.0)
        self._lost = False
        self._renewing = threading.Lock()
        self._stop = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Self:
        self._acquire()
        self._ledger.cloud.write_guard = self.check
        self._keeper.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._keeper.join()
        with self._renewing:
            self._lost = True  # the guard stays, so that a straggling thread cannot write
            with suppress(FlotillaError):  # a lease that cannot be deleted lapses, and the next run clears it
                self._ledger.delete(self._records)
        if self._nested:
            self._ledger.cloud.write_guard = self._outer

    def check(self) -> None:
        if self._outer:
            self._outer()
        if self._age() > self._seconds * 0.7:
            self._renew()
        if self._lost:
            raise LeaseLost(
                f"This run stalled and another took over {self._subject}, so it stopped writing. "
                "Run it again if its change is still wanted."
            )

    def _acquire(self) -> None:
        if self._looks_free:
            try:
                self._extend()
                return
            except FlotillaError as error:  # the images that fill the quota may be those of a run that came since
                if not isinstance(error, Conflict) and error.code is not Code.QUOTA:
                    raise
        holder, since, awaited = None, time.monotonic(), f"another run that is working on {self._subject}"
        while True:
            self._records = self._ledger.read()
            live = [record for record in self._records if self._ledger.cloud.image.now() <= _end(record)]
            if not live:
                with suppress(Conflict):
                    self._extend()
                    return
            elif (seen := _terms(live[-1])[0]) != holder:  # each turn is a wait of its own
                holder, since = seen, time.monotonic()
                awaited = f"another run that is working on {self._subject} ({_holder(live[-1])})"
                say(f"Waiting for {awaited}")
            waited = time.monotonic() - since
            if waited > self._timeout:
                raise TimedOut(gave_up(awaited, self._timeout))
            self._ledger.cloud.sleep(min(interval(waited), 2) * random.uniform(0.5, 1.5))

    def _extend(self) -> None:
        started = (time.monotonic(), time.time())
        self._records.append(self._ledger.append(self._data, after=self._records[-1] if self._records else None))
        self._renewed = started
        self._data.setdefault("since", int(self._records[-1].created))
        with suppress(FlotillaError):  # tried again at the next renewal
            self._ledger.delete(self._records[:-1])
            del self._records[:-1]

    def _renew(self) -> None:
        with self._renewing:
            if self._lost or self._age() < self._seconds / 3:
                return
            try:
                self._extend()
            except Conflict:
                present = self._ledger.read()
                # An earlier renewal may have landed although it seemed to fail.
                self._lost = not present or _terms(present[-1])[0] != self._data["holder"]
                if not self._lost:
                    self._records = present
                    self._extend()

    def _keep(self) -> None:
        while not self._stop.wait(min(1.0, self._seconds / 10)):
            with suppress(FlotillaError):  # if it keeps failing, `check` raises it before the next write
                self._renew()

    def _age(self) -> float:
        """The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back."""
        return max(time.monotonic() - self._renewed[0], time.time() - self._renewed[1])


def _terms(record: Record) -> tuple[str, int]:
    """The holder and the duration. A lease that cannot be read lasts as long as any may."""
    try:
        data = record.data()
        return str(data["holder"]), min(int(data["seconds"]), 60)
    except (FlotillaError, KeyError, TypeError, ValueError):
        return record.id, 60


def _end(record: Record) -> float:
    return record.created + _terms(record)[1] + 1  # `created` is rounded down


def _holder(record: Record) -> Holder:
    try:
        data = record.data()
    except FlotillaError:
        data = {}
    user, host = (str(it)[:255] if it else None for it in (data.get("user") or data.get("user_id"), data.get("host")))
    since = data.get("since")
    since = since if isinstance(since, int) and 0 < since < record.created else record.created
    return Holder(user, host, since, _end(record))


def _duration() -> int:
    text = os.environ.get(_SETTING) or str(SECONDS)
    if not text.isdecimal() or not 3 <= int(text) <= SECONDS:
        raise InvalidInput(f"{_SETTING} must be a whole number from 3 to {SECONDS}, not '{text}'.")
    return int(text)
