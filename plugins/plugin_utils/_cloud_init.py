# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waits for cloud-init on a member. That takes only a shell there, since Python may be what cloud-init installs."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

# systemd is asked first, so that a status which is read after its "no job" is the last one. `status --wait` would never
# return where cloud-init does not start. Some images let only root read its configuration. One line, for any shell.
LOOK = (
    "echo look=begun; "
    "if command -v cloud-init >/dev/null; then "
    "systemctl list-jobs --full --no-legend 2>/dev/null | sed 's/^/job=/'; "
    "sed 's/^/shutdown=/' /run/systemd/shutdown/scheduled 2>/dev/null; "
    "echo now=$(date +%s); "
    "said=$(cloud-init status --long 2>&1); "
    'case "$said" in *"status: "*) ;; *) root=$(sudo -n cloud-init status --long 2>/dev/null);; esac; '
    "printf 'said=\\n%s\\n' \"${root:-$said}\"; "
    "fi; echo look=ended"
)

_BUSY = re.compile(r"^job=.* (cloud-final\.service|shutdown\.target) +start ", re.MULTILINE)
_REASON = re.compile(r"^(?:detail:(.*?))?(?:^errors:(.*?))?(?:^recoverable_errors:.*)?\Z", re.MULTILINE | re.DOTALL)
_LONGEST_PAUSE = 10
_LONGEST_REASON = 1000


class State(Enum):
    UNREACHABLE = auto()
    RUNNING = auto()
    """Or yet to start, or the server is about to reboot, as `power_state` makes it."""
    FAILED = auto()
    DEGRADED = auto()
    """It has ended with what it calls recoverable errors, such as a deprecated key. From 23.4 on."""
    UNREADABLE = auto()
    DONE = auto()
    """Or it is disabled, was never started, or is not installed."""


@dataclass(frozen=True)
class Status:
    state: State
    reason: str = ""


def read(output: str, seconds_left: float) -> Status:
    """From what `LOOK` printed. The exit code tells less: 1 is also a crash, and 2 also an unknown command."""
    whole = re.search(r"look=begun\n(.*)^look=ended", output.replace("\r", ""), re.MULTILINE | re.DOTALL)
    if not whole:
        return Status(State.UNREACHABLE, _short(output))
    system, installed, said = whole[1].partition("said=\n")
    word = _field("status: ", said)
    if not installed:
        return Status(State.DONE)
    if _BUSY.search(system) or word == "running":  # it says "error" from its first one on, and runs on
        return Status(State.RUNNING, _reason(said))
    if word == "error":
        return Status(State.FAILED, _reason(said))
    shutdown, now = _field("shutdown=USEC=", system), _field("now=", system)
    if shutdown.isdecimal() and now.isdecimal() and int(shutdown) / 1e6 < int(now) + seconds_left:
        return Status(State.RUNNING, "A reboot or a shutdown is scheduled")
    if not word:
        return Status(State.UNREADABLE, _short(said.strip().rpartition("\n")[2]))
    return Status(State.DEGRADED if "degraded" in word + _field("extended_status: ", said) else State.DONE)


def wait(look: Callable[[], str], connect_seconds: float, seconds: float) -> Status:
    """`look` gives the output of `LOOK`, or why there is none. `seconds` count from the first answer."""
    deadline = time.monotonic() + connect_seconds
    while (status := read(look(), seconds)).state is State.UNREACHABLE and time.monotonic() < deadline:
        time.sleep(1)
    if status.state is not State.RUNNING:
        return status
    deadline, pause, ended = time.monotonic() + seconds, 1.0, False
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        seen = read(look(), left)
        busy = seen.state in (State.RUNNING, State.UNREACHABLE)
        # A good end is seen twice, since `power_state` acts just after it. Its reboot would wipe an error.
        if seen.state is State.FAILED or (ended and not busy):
            return seen
        status = (
            Status(State.RUNNING, f"SSH no longer answers: {seen.reason}") if seen.state is State.UNREACHABLE else seen
        )
        pause, ended = min(pause * 1.5, _LONGEST_PAUSE) if busy else 1.0, not busy
    return status


def _field(label: str, text: str) -> str:
    return next((line.removeprefix(label).strip() for line in text.splitlines() if line.startswith(label)), "")


def _reason(said: str) -> str:
    """Newer releases list the errors under a heading of their own, and older ones as the detail."""
    found = _REASON.search(said)
    detail, errors = (_short(it or "") for it in found.groups()) if found else ("", "")
    return detail if errors in ("", "[]") else errors.removeprefix("- ")


def _short(text: str) -> str:
    return " ".join("".join(it if it.isprintable() else " " for it in text).split())[:_LONGEST_REASON].rstrip(".")
