# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Enabling a disabled host for a moment, and disabling it again: in the same run or, after a kill, in the next."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._cloud import host_notes, hosts
from .._core.errors import CloudError, TimedOut
from .._core.polling import wait_for
from .._core.progress import say
from .journal import Journal
from .model import Access, host_id
from .observe import Observer

_QUIET_SECONDS = 5  # a run that lives sends its next unshelve sooner
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def reopened(observer: Observer, name: str) -> Iterator[None]:
    """Only for servers that would otherwise stay down. So they do not wait for a note that Nova will not take."""
    cloud = observer.cloud
    with _ONE_AT_A_TIME:
        host = observer.hosts().get(name)
        if host is None or host.enabled:
            yield
            return
        try:
            host_notes.note_reopening(cloud, name, host.disabled_reason)
        except CloudError as error:
            say(f"{name}: cannot note that it was disabled for {in_words(host.disabled_reason)}: {error}")
        try:
            hosts.enable(cloud, host.service_id)
            yield
        finally:
            if _is_enabled(observer, name):  # or else someone has disabled it since, for a reason of their own
                hosts.disable(cloud, host.service_id, host.disabled_reason)
            with suppress(CloudError):  # the next run deletes it
                for note in host_notes.reopenings(cloud, [name]):
                    host_notes.delete(cloud, note.id)


def disable_left_open(observer: Observer, journal: Journal, timeout: float, *, check_mode: bool) -> None:
    """Comes before a run's first plan, which would otherwise send servers to such a host."""
    if observer.access < Access.ADMIN or observer.supposed_disabled is not None:
        return
    cloud, known, observer.supposed_disabled = observer.cloud, observer.known_hosts, {}
    notes = host_notes.reopenings(cloud, known)
    if notes and not check_mode:
        _outwait(observer, [note.host for note in notes], timeout)
        notes = host_notes.reopenings(cloud, known := observer.hosts())
    for note in notes:
        host = known[note.host]
        if not host.service_id:  # its cell is down
            continue
        if host.enabled and note.reason is not None:
            if check_mode:
                observer.supposed_disabled[host.name] = note.reason
            else:
                hosts.disable(cloud, host.service_id, note.reason)
            why = f"an earlier run enabled it for a moment, and it was disabled for {in_words(note.reason)}"
            journal.step("disable_host", host.name, why)
            before = {"status": "enabled", "disabled_reason": None}
            journal.change(host.name, before, {"status": "disabled", "disabled_reason": note.reason or None})
        else:
            journal.step("forget_note", host.name, "an earlier run left it")
        if not check_mode:
            host_notes.delete(cloud, note.id)


def suppose_disabled(observer: Observer) -> None:
    """For a forecast: the hosts as `disable_left_open` would leave them."""
    known = observer.known_hosts
    notes = host_notes.reopenings(observer.cloud, [name for name, host in known.items() if host.enabled])
    observer.supposed_disabled = {note.host: note.reason for note in notes if note.reason is not None}


def in_words(reason: str) -> str:
    return f"'{reason}'" if reason else "no stated reason"


def _is_enabled(observer: Observer, name: str) -> bool:
    """In doubt it is."""
    with suppress(CloudError, KeyError):
        return observer.hosts()[name].enabled
    return True


def _outwait(observer: Observer, names: list[str], timeout: float) -> None:
    """The run that left the notes may still live, and be bringing servers back to them."""
    everyone = observer.layout(all_projects=True, for_moves=False).servers.values()
    returning = [s for s in everyone if s.mark and any(s.mark.source == host_id(s.project, it) for it in names)]
    stirred = time.monotonic()

    def at_rest() -> bool | None:
        nonlocal stirred
        now = [found for server in returning if (found := observer.server(server.id, server.group))]
        if any(server.busy for server in now):
            stirred = time.monotonic()
            return None
        is_down = any(server.status.startswith("SHELVED") for server in now)
        return not is_down or time.monotonic() - stirred > _QUIET_SECONDS or None

    with suppress(TimedOut):
        wait_for(at_rest, timeout=timeout, what="another run")
