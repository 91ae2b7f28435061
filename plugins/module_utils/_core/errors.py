# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one exception family. A message names the subject, the cause and the way out."""

from __future__ import annotations

from enum import StrEnum, auto

UNCHANGED = " Nothing was changed."
"""Ends a refusal. Whoever passes that on after changes of their own takes it off."""


class Code(StrEnum):
    """A failure's `code`. Playbooks test these words, so none is ever renamed. docs/results.md explains each."""

    INVALID_INPUT = auto()
    QUOTA = auto()
    FORBIDDEN = auto()
    UNAUTHORIZED = auto()
    BLOCKED = auto()
    NO_HOST = auto()
    BOOT_FAILED = auto()
    MOVE_FAILED = auto()
    UNHEALTHY = auto()
    ROLLED_BACK = auto()
    INCONCLUSIVE = auto()
    HOOKS_REQUIRED = auto()
    HOOK_FAILED = auto()
    TIMEOUT = auto()
    NOT_STOPPED = auto()
    CONFLICT = auto()
    BAD_RECORD = auto()
    CLOUD_ERROR = auto()
    INTERRUPTED = auto()
    MISSING_LIBRARY = auto()
    DEFECT = auto()


class FlotillaError(Exception):
    """A failure that the user can act on. The module runner turns it into the task's `msg` and `code`."""

    code = Code.BLOCKED

    def __init__(self, message: str, *, code: Code | None = None, unchanged: bool = False) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.cause = message
        """For one who tells of it after something else has changed."""
        self.unchanged = unchanged

    def __str__(self) -> str:
        return self.cause + UNCHANGED * self.unchanged


class InvalidInput(FlotillaError):
    """The options are wrong in themselves, or name something that does not exist."""

    code = Code.INVALID_INPUT


class Refused(FlotillaError):
    """The request is well formed, but carrying it out would break a promise or cannot work."""


class TimedOut(FlotillaError):
    """One wait took longer than the task's `timeout`."""

    code = Code.TIMEOUT


class CloudError(FlotillaError):
    """A service refused a request or could not be reached."""

    def __init__(self, message: str, *, status: int | None = None, kind: str = "", detail: str = "") -> None:
        super().__init__(message, code=_code_of(status, f"{kind} {detail}".lower()))
        self.status = status
        """The HTTP status, or None if no reply came."""
        self.kind = kind
        """Neutron's error type, or the name of Nova's or Cinder's fault."""
        self.detail = detail
        """The service's own words."""


class OutcomeUnknown(CloudError):
    """A request that must not be repeated blindly may or may not have taken effect: look before sending it again."""


class LoginEnded(CloudError):
    """A run needed a new token, and got none. Its request has had no effect, and another try would have none."""

    def __init__(self) -> None:
        super().__init__(
            "The login has ended, and Keystone does not renew it: its token, passcode or application credential has "
            "expired, or was revoked or changed. Run again with a fresh login, which finishes the work.",
            status=401,
        )


class AccessRuleMissing(CloudError):
    """An application credential's access rules forbid a call. Services answer that with 401, as if it were expired."""

    def __init__(self, name: str, service_type: str, method: str, path: str) -> None:
        self.reason = f"The application credential's access rules do not let it {method} {path} in {name}."
        self.remedy = (
            f"Make one that also has the rule {{service: {service_type}, method: {method}, path: {path}}}; "
            "docs/cloud.md lists all that are needed. If it has that rule, the operator has yet to set "
            f"`service_type` in {name}'s `keystone_authtoken`, and only a credential without rules works."
        )
        super().__init__(f"{self.reason} {self.remedy}", status=403)


def _code_of(status: int | None, said: str) -> Code:
    """Nova refuses for quota with 403, Neutron with 409 and Cinder with 413."""
    if status == 413 or (status in (403, 409) and "quota" in said):
        return Code.QUOTA
    return {401: Code.UNAUTHORIZED, 403: Code.FORBIDDEN}.get(status or 0, Code.CLOUD_ERROR)
