# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a rollout or an action from taking over roles that another playbook is running.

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


def _others(cloud: Cloud, group: Group | None, intent: Intent) -> list[Playbook]:
    """A run that has begun goes on, or two could wait for each other."""
    if group is None or intent.continues or intent.resumes or intent.force:
        return []
    return [it for it in recent(group, cloud.image.now()) if not it.is_process_of(intent.playbook)]


def require_none(cloud: Cloud, group: Group | None, intent: Intent) -> None:
    """For an action, which would be done once more if it waited for a run of the same."""
    for other in _others(cloud, group, intent) if intent.action else ():
        if group and (runs := is_running(other)) is not False:
            state = "is running" if runs else "has not reported back from, and may still be running,"
            forced = "" if runs else " Once it is gone, add `force: true` to `rollout` (`-e rollout_force=true`)."
            raise Refused(
                f"Another playbook ({other}) {state} roles on a member of group '{group.name}'. Wait for it, or "
                f"end it.{forced}",
                code=Code.CONFLICT,
                unchanged=True,
            )


def awaited(cloud: Cloud, group: Group | None, intent: Intent) -> Playbook | None:
    """For a rollout, which takes its turn as for the lease."""
    return next(filter(is_running, _others(cloud, group, intent)), None) if intent.roll else None


def wait_for_all(outside: Outside, store: GroupStore, intent: Intent, timeout: float) -> None:
    """Each batch of roles has the whole timeout. The store is loaded before, and up to date after."""
    known, since, what = None, 0.0, ""
    while other := awaited(outside.cloud, store.group, intent):
        if other != known:
            known, since, what = other, outside.monotonic(), f"another playbook that is running roles ({other})"
            say(f"Waiting for {what}")
        if (waited := outside.monotonic() - since) > timeout:
            raise TimedOut(gave_up(what, timeout))
        outside.cloud.sleep(interval(waited))
        store.load()
