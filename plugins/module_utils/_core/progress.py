# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The module's end of progress reports: a line for each event, in a file that an action plugin shows."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

FILE_VARIABLE = "FLOTILLA_PROGRESS_FILE"


def say(text: str) -> None:
    """Names come from the cloud, so nothing that could steer a terminal gets through."""
    if path := os.environ.get(FILE_VARIABLE):
        with suppress(OSError), Path(path).open("a", encoding="utf-8") as file:
            file.write("".join(letter if letter.isprintable() else " " for letter in text) + "\n")
