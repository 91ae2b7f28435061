# SPDX-License-Identifier: GPL-3.0-or-later
"""The failure that the sandbox reports without a traceback."""


class SandboxError(Exception):
    """Something that the user can mend. The message says how."""
