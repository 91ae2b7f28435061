# SPDX-License-Identifier: GPL-3.0-or-later
"""A client that sends requests at a steady rate, and counts those that are lost."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Self


@dataclass(frozen=True)
class Outcome:
    sent: float  # as time.time() and the request log count
    name: str | None = None  # of the guest that answered
    server_id: str | None = None
    error: str | None = None
    page: str | None = None  # what the guest's service has loaded


class Load:
    """Each request has its own connection, waits for no other, and is never retried. Anything but a 200 is lost.

    It sends while its `with` block runs, and then waits for the last answers.
    """

    def __init__(self, address: str, port: int, rate: float) -> None:
        if not address.startswith("127."):
            raise ValueError(f"{address} is not an address of the sandbox")
        self._address, self._port, self._rate = address, port, rate
        self._stop = threading.Event()
        self._sender = threading.Thread(target=self._send_steadily, daemon=True)
        self.outcomes: list[Outcome] = []

    def __enter__(self) -> Self:
        self._sender.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._stop.set()
        self._sender.join()

    @property
    def sent(self) -> int:
        return len(self.outcomes)

    @property
    def lost(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]

    @property
    def answered(self) -> Counter[str]:
        """The count for each server's id."""
        return Counter(outcome.server_id for outcome in list(self.outcomes) if outcome.server_id)

    def _send_steadily(self) -> None:
        due = time.monotonic()
        with ThreadPoolExecutor(1000) as pool:
            while not self._stop.wait(max(0, due - time.monotonic())):
                pool.submit(lambda: self.outcomes.append(self._request()))
                due += 1 / self._rate

    def _request(self) -> Outcome:
        sent = time.time()
        try:
            with closing(HTTPConnection(self._address, self._port, timeout=60)) as connection:
                connection.request("GET", "/")
                response = connection.getresponse()
                if response.status != 200:
                    return Outcome(sent, error=f"status {response.status}")
                guest = json.load(response)
        except (OSError, HTTPException, ValueError) as error:
            return Outcome(sent, error=repr(error))
        return Outcome(sent, guest["name"], guest["id"], page=guest.get("page"))
