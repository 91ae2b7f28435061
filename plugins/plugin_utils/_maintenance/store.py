# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a maintenance from one task to the next."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible import constants

from .run import Progress, Run
from .settings import Settings

_FIRST_TASK = "__host_maintenance_begun"


def handle_in(variables: Mapping[str, Any]) -> str:
    """The role registers what its first task returns."""
    return str(variables[_FIRST_TASK]["run"])


def save(handle: str, run: Run) -> None:
    _file(handle).write_text(json.dumps(asdict(run)))


def load(handle: str) -> Run:
    stored = json.loads(_file(handle).read_text())
    return Run(**stored | {"settings": Settings(**stored["settings"]), "progress": Progress(**stored["progress"])})


def _file(handle: str) -> Path:
    """Each task is a process of its own. They share this folder, which Ansible removes at the end."""
    return Path(constants.DEFAULT_LOCAL_TMP, f"flotilla-maintenance-{handle}")
