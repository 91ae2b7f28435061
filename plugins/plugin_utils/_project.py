# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the user's own files are. To Ansible, an imported play's home is the collection's folder."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from ansible import context

ROLES = (Path(__file__).parents[2] / "roles").resolve()
PLAYBOOKS = (Path(__file__).parents[2] / "playbooks").resolve()


@cache
def is_ours(folder: str) -> bool:
    return any(map(Path(folder).resolve().is_relative_to, (PLAYBOOKS, ROLES)))


def file_of(task: Any) -> Path:
    return Path(task.get_path().rpartition(":")[0]).resolve()


def own_role(task: Any) -> str | None:
    """The collection's role in whose files the task is written. A user's hook file is in none."""
    if (file := file_of(task)).is_relative_to(PLAYBOOKS):
        return "lifecycle"
    return file.relative_to(ROLES).parts[0] if file.is_relative_to(ROLES) else None


@cache
def _playbook_folders() -> list[Path]:
    """Of the user's playbooks on the command line."""
    files = (Path(name).absolute() for name in context.CLIARGS.get("args", ()))
    return [file.parent for file in files if file.is_file() and not is_ours(str(file.parent))]


def runs_by_itself() -> bool:
    """Whether the command line has one of the collection's playbooks, and no other."""
    names = context.CLIARGS.get("args", ())
    return len(names) == 1 and (names[0].startswith("flotilla.openstack.") or is_ours(str(Path(names[0]).parent)))


def folders() -> list[Path]:
    """Those, and then the working directory, which in AWX is the project's root."""
    return list(dict.fromkeys([*_playbook_folders(), Path.cwd()]))
