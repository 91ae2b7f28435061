# SPDX-License-Identifier: GPL-3.0-or-later
"""The project's login, as Keystone and keystoneauth treat it."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Login:
    ends: float = math.inf
    """As a token or an application credential does. From then on, no request is answered."""
    token_seconds: float = 3600
    renews: bool = True

    def token(self, now):
        """The expiry of one that is issued now."""
        return min(int(now + self.token_seconds), self.ends)
