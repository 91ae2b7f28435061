# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one exception family. A message names the subject, the cause and the way out."""

from __future__ import annotations


class FlotillaError(Exception):
    """A failure that the user can act on. The module runner turns it into the task's message."""


class InvalidInput(FlotillaError):
    """The options are wrong in themselves, or name something that does not exist."""


class Refused(FlotillaError):
    """The request is well formed, but carrying it out would break a promise or cannot work."""


class TimedOut(FlotillaError):
    """One wait took longer than the task's `timeout`."""


class CloudError(FlotillaError):
    """A service refused a request or could not be reached."""

    def __init__(self, message: str, *, status: int | None = None, kind: str = "", detail: str = "") -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, or None if no reply came."""
        self.kind = kind
        """Neutron's error type, or the name of Nova's or Cinder's fault."""
        self.detail = detail
        """The service's own words."""


class OutcomeUnknown(CloudError):
    """A request that must not be repeated blindly may or may not have taken effect: look before sending it again."""
