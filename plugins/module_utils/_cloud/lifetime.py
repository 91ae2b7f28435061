# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How long a login lasts. A password gives new tokens for ever, but a token, a passcode, a trust or an application
credential may have an end, and a server that is down at that moment stays down."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from typing import Any

from .._core.errors import CloudError
from .._core.times import format_time

_LONGEST_WAIT = 900
"""Of `timeout`, no more counts, so that a fresh token of Keystone's usual hour is always enough."""
_ONLY_ONCE = re.compile(r"token$|totp|multifactor|authcode|deviceauthz|websso")
"""With these values of `auth_type`, logging in again gains no time, fails, or needs a person."""
_TRUSTED_SECONDS = 60


def seconds_for(waits: float, timeout: float) -> float:
    """The time to allow for so many waits."""
    return waits * min(timeout, _LONGEST_WAIT)


def too_short(end: float, seconds: float, aim: str) -> str:
    return (
        f"the login ends at {format_time(end)} and cannot be renewed, and {aim} may take {seconds:.0f} s. Run again "
        "with a fresh login or one that can be renewed, or with a lower `timeout`."
    )


class Lifetime:
    """Times are Keystone's. Safe to share between threads."""

    def __init__(
        self, expiry: Callable[[], float], renew: Callable[[], None] | None, sleep: Callable[[float], None]
    ) -> None:
        self.expiry = expiry
        """That of the token in use. The login lasts at least so long."""
        self._renew = renew
        self._sleep = sleep
        self._trusted_until = 0.0
        self._asking = threading.Lock()

    def end_within(self, seconds: float, now: float) -> float | None:
        """When the login ends, if that is so soon. Keystone cuts a token short at the end of what it was given for,
        so a login has an end if a later token lasts no longer."""
        with self._asking:
            for pause in (0, 1.1):  # an expiry is in whole seconds
                if (before := self.expiry()) >= now + seconds or now < self._trusted_until:
                    return None
                if self._renew is None:
                    return before
                self._sleep(pause)
                try:
                    self._renew()
                except CloudError as error:  # Keystone is down, or the password was changed: more tries would lock it
                    self._renew = None if error.status == 401 else self._renew
                    return before
            if self.expiry() <= before:
                self._renew = None
                return before
            self._trusted_until = now + _TRUSTED_SECONDS  # this cloud's tokens are all short
            return None


def of_session(
    session: Any, first: Any, auth_type: str, log_in: Callable[[], Any], sleep: Callable[[float], None]
) -> Lifetime:
    """`first` is the token that the run began with, and `log_in` gets a new one."""
    known = first

    def expiry() -> float:
        nonlocal known
        known = session.auth.auth_ref or known  # there is none while keystoneauth renews it
        return float(known.expires.timestamp())

    def renew() -> None:
        session.auth.auth_ref = log_in()

    return Lifetime(expiry, None if _ONLY_ONCE.search(auth_type) else renew, sleep)
