# SPDX-License-Identifier: GPL-3.0-or-later
"""A stretch of the request log."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.sandbox import request_log
from tests.sandbox.request_log import Request


class Recording:
    """The collection's requests, in order of arrival. It can be read while it is still growing."""

    def __init__(self, log: Path, projects: Collection[str | None] | None) -> None:
        self._log, self._projects = log, projects
        self._start = log.stat().st_size
        self._end: int | None = None

    @property
    def requests(self) -> list[Request]:
        logged = request_log.read(self._log, self._start, self._end)
        return sorted(filter(self._is_wanted, logged), key=lambda request: request.time)

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.is_write]

    @property
    def faulted(self) -> list[Request]:
        """Those that an http rule acted on. A hanging request is here from the start of its hang."""
        return [request for request in self.requests if request.fault]

    def stop(self) -> None:
        self._end = self._log.stat().st_size

    def _is_wanted(self, request: Request) -> bool:
        return "flotilla" in request.agent.lower() and (self._projects is None or request.project in self._projects)


@contextmanager
def record(log: Path, projects: Collection[str | None] | None = None) -> Iterator[Recording]:
    recording = Recording(log, projects)
    try:
        yield recording
    finally:
        recording.stop()
