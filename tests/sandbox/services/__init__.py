# SPDX-License-Identifier: GPL-3.0-or-later
"""Code that runs inside the services' processes, in the sandbox's own virtual environment."""
