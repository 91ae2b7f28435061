# SPDX-License-Identifier: GPL-3.0-or-later
"""A real OpenStack control plane on loopback. See docs/contributing/sandbox.md."""
