# SPDX-License-Identifier: GPL-3.0-or-later
"""What the integration tests stand on. tests/integration/conftest.py turns it into fixtures."""

from .project import Project
from .sandbox import Sandbox
from .waiting import wait_until

__all__ = ["Project", "Sandbox", "wait_until"]
