# SPDX-License-Identifier: GPL-3.0-or-later
"""Test projects and their address ranges.

A test claims a number by locking its file and writing its project's id there. A file that
holds an id but no lock belongs to a test that was killed.
"""

import fcntl
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

from tests.sandbox.locks import locked

from .purge import purge
from .sandbox import Sandbox


@dataclass(frozen=True)
class Claim:
    id: str
    name: str
    cidr: str


@contextmanager
def claim(sandbox: Sandbox) -> Iterator[Claim]:
    """A new Keystone project, purged afterwards."""
    for number, file in _unlocked(sandbox, range(256)):
        _release(sandbox, file)
        name = f"test-{uuid.uuid4().hex[:10]}"
        project = sandbox.api.create("keystone", "/projects", name=name, domain_id="default")["id"]
        file.write(project)
        file.flush()
        try:
            yield Claim(project, name, sandbox.settings.cidr(f"64.{number}.0/24"))
        finally:
            _release(sandbox, file)
        return
    raise AssertionError("All 256 test projects are in use.")


def purge_abandoned(sandbox: Sandbox) -> None:
    used = [int(path.name) for path in (sandbox.layout.run / "claims").glob("*") if path.stat().st_size]
    for _number, file in _unlocked(sandbox, used):
        _release(sandbox, file)


def _unlocked(sandbox: Sandbox, numbers: Iterable[int]) -> Iterator[tuple[int, IO[str]]]:
    """Each file that is free, locked for as long as the caller stays on it."""
    for number in numbers:
        with ExitStack() as held:
            try:
                path = sandbox.layout.run / "claims" / str(number)
                file = held.enter_context(locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB))
            except BlockingIOError:
                continue
            yield number, file


def _release(sandbox: Sandbox, file: IO[str]) -> None:
    """The id is forgotten first: a project that cannot be purged must fail one test, not every later one."""
    file.seek(0)
    project = file.read()
    file.truncate(0)
    if project:
        try:
            purge(sandbox, project)
        except KeyboardInterrupt:
            file.write(project)
            raise
