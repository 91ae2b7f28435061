# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a run from taking over roles that another playbook is running.

The member would get traffic once this run's roles have ended, while those of the other restart its service.
"""

from __future__ import annotations

import os
import socket

from ..._cloud.connection import Cloud
from ..._core.errors import Code, Refused, TimedOut
from ..._core.polling import gave_up, interval
from ..._core.progress import say
from ..model.context import Intent
from ..model.group import Group
from ..model.playbooks import Playbook, recent
from ..store import GroupStore
from .outside import Outside

_UNSEEN_SECONDS = 3600
"""After so long, one that is not seen to run is taken to have ended."""
_FORCE = "add `force: true` to `rollout` (the playbook `rollout` with `-e rollout_force=true`)"


def is_running(playbook: Playbook) -> bool | None:
    """None if it is on another machine."""
    if playbook.host != socket.gethostname():
        return None
    try:
        os.kill(playbook.pid, 0)  # sends nothing
    except PermissionError:  # it is another user's
        return True
    except (ProcessLookupError, OverflowError):
        return False
    return True


def at_roles(group: Group, now: float) -> list[Playbook]:
    """Those that are running roles, or have not reported back from them lately."""
    return [it for it in recent(group, now) if now < it.since + _UNSEEN_SECONDS or is_running(it)]


def _others(cloud: Cloud, group: Group | None, intent: Intent) -> list[Playbook]:
    found = () if intent.force or group is None else at_roles(group, cloud.image.now())
    return [it for it in found if not it.is_process_of(intent.playbook)]


def in_other_hands(cloud: Cloud, group: Group | None, intent: Intent) -> frozenset[str]:
    """For a run that does not wait, such as one that heals or scales: the servers on which it runs no roles."""
    return frozenset(key for it in filter(is_running, _others(cloud, group, intent)) for key in it.servers)


def require_none(cloud: Cloud, group: Group | None, intent: Intent) -> None:
    """For an action, which would be done once more if it waited for a run of the same."""
    for other in _others(cloud, group, intent) if intent.action and not intent.has_begun else ():
        if group and (runs := is_running(other)) is not False:
            state = "is running" if runs else "has not reported back from, and may still be running,"
            forced = "" if runs else f" Once it is gone, {_FORCE}."
            raise Refused(
                f"Another playbook ({other}) {state} roles on a member of group '{group.name}'. Wait for it, or "
                f"end it.{forced}",
                code=Code.CONFLICT,
                unchanged=True,
            )


def awaited(cloud: Cloud, group: Group | None, intent: Intent) -> Playbook | None:
    """For a rollout, and for an action that has begun. These take their turn as for the lease."""
    waits = intent.roll or (intent.action and intent.has_begun)
    return next(filter(is_running, _others(cloud, group, intent)), None) if waits else None


def wait_for_all(outside: Outside, store: GroupStore, intent: Intent, timeout: float) -> None:
    """Each batch of roles has the whole timeout. The store is loaded before, and up to date after."""
    known, since, what = None, 0.0, ""
    while other := awaited(outside.cloud, store.group, intent):
        if other != known:
            known, since, what = other, outside.monotonic(), f"another playbook that is running roles ({other})"
            say(f"Waiting for {what}")
        if (waited := outside.monotonic() - since) > timeout:
            raise TimedOut(f"{gave_up(what, timeout)} If that process is no playbook, {_FORCE}.")
        outside.cloud.sleep(interval(waited))
        store.load()
