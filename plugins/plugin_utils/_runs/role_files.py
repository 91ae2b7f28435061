# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The files of a group's roles, and their fingerprint. It is stored with a version, so its method may not change."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._core.errors import InvalidInput
from .._internals import role_path
from .._project import folders

_FOLDERS = (
    *("tasks", "handlers", "defaults", "vars", "files", "templates", "meta"),
    *("library", "module_utils", "*_plugins"),
)
"""What Ansible reads of a role. Its README, tests and molecule scenarios change no server."""
_LITTER = (".git", "__pycache__", "*.pyc", ".*.sw?", "*~", ".#*", "#*#", ".DS_Store", ".galaxy_install_info")
"""What differs between two checkouts of one commit."""
_INCLUDES = ("include_role", "import_role")


def find(names: Sequence[str], loader: Any) -> list[Path]:
    """Those roles, and the ones that they depend on or include. A name that is a template is not followed."""
    found: list[Path] = []

    def visit(name: str, parent: Path | None, *, needed: bool) -> None:
        path = role_path(name, parent, loader)
        if path is None and needed:
            searched = ", ".join(str(folder / "roles") for folder in folders())
            raise InvalidInput(f"There is no role '{name}' in {searched}, `roles_path` or a collection.")
        if path and path not in found:
            found.append(path)
            for other, always in _named_by(path, loader):
                if "{" not in other:
                    visit(other, path.parent, needed=always and needed)

    for name in names:
        visit(name, None, needed=True)
    return found


def fingerprint(roles: Sequence[Path]) -> str:
    """The same wherever the roles lie, and whenever they were checked out."""
    listed = [[[file.relative_to(role).as_posix(), _digest(file)] for file in _files(role)] for role in roles]
    return hashlib.sha256(json.dumps(listed).encode()).hexdigest()[:32]


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise InvalidInput(f"The file {file} of a role cannot be read: {error.strerror}.") from None


def _files(role: Path) -> list[Path]:
    found, seen = list[Path](), set[Path]()
    for top in sorted(it for it in role.iterdir() if _matches(it.name, _FOLDERS)):
        for folder, inner, names in os.walk(top, followlinks=True):
            again = Path(folder).resolve() in seen  # a link may lead in a circle
            seen.add(Path(folder).resolve())
            inner[:] = [] if again else sorted(it for it in inner if not _matches(it, _LITTER))
            found += [Path(folder, it) for it in sorted(names) if not again and not _matches(it, _LITTER)]
    return [file for file in found if file.is_file()]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, it) for it in patterns)


def _named_by(role: Path, loader: Any) -> Iterator[tuple[str, bool]]:
    """Each with whether it is sure to be needed. A task that includes one may be skipped."""
    for file in (it for it in _files(role) if it.suffix in (".yml", ".yaml")):
        folder = file.relative_to(role).parts[0]
        with suppress(AnsibleError):  # Ansible reports a broken file, if it ever reads it
            if folder == "meta" and file.stem == "main":
                for entry in (loader.load_from_file(str(file)) or {}).get("dependencies") or []:
                    given = entry if isinstance(entry, Mapping) else {"role": entry}
                    yield str(given.get("role") or given.get("name") or given.get("src")), True
            elif folder == "tasks" and b"_role" in file.read_bytes():
                yield from ((name, False) for name in _included(loader.load_from_file(str(file))))


def _included(tasks: Any) -> Iterator[str]:
    for task in (it for it in tasks if isinstance(it, Mapping)) if isinstance(tasks, list) else ():
        for key, value in task.items():
            if key in ("block", "rescue", "always"):
                yield from _included(value)
            elif str(key).rpartition(".")[2] in _INCLUDES:
                words = (word.partition("=")[::2] for word in str(value).split())
                options = value if isinstance(value, Mapping) else dict(words)
                yield from filter(None, [str(options.get("name") or options.get("role") or "")])
