# SPDX-License-Identifier: GPL-3.0-or-later
"""The scaling modules on a cloud in memory, with an oracle. docs/contributing/simulator.md explains it."""
