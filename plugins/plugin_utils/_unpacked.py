# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A module that runs on the controller's own machine need not be packed, sent and compiled anew for every task.

It is still a process of its own, which Ansible starts with the task's interpreter, environment and folder.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import ansible
from ansible.module_utils.common.text.converters import to_text
from ansible.plugins.action.normal import ActionModule as NormalAction

from . import _whereabouts

_COLLECTION = __name__.rsplit(".", 3)[0]
_HERE = Path(__file__).parent
_PACKAGES = {
    "ansible": str(Path(ansible.__file__).parent),
    _COLLECTION.split(".")[0]: str(_HERE.parents[3]),
}


class UnpackedAction(NormalAction):  # type: ignore[misc,unused-ignore]
    @property
    def module(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        with self._also(_whereabouts.environment(task, task_vars)):
            result = super().run(tmp, task_vars)  # type: ignore[no-untyped-call,unused-ignore]
        if not task.no_log:
            _whereabouts.announce(result)
        return result

    @contextmanager
    def _also(self, variables: Mapping[str, str]) -> Iterator[None]:
        """Adds to the module's environment."""
        task: Any = self._task
        given = task.environment
        task.environment = [*(given if isinstance(given, list) else [given]), dict(variables)]
        try:
            yield
        finally:
            task.environment = given

    def _execute_module(self, *arguments: Any, **options: Any) -> Any:
        task: Any = self._task
        run: Any = super()._execute_module
        name = f"{_COLLECTION.partition('.')[2]}.{self.module}"
        local = getattr(self._connection, "transport", "") == "local"
        if local and not task.async_val and not self._connection.become:  # another user may not read the files
            loaders: Any = self._shared_loader_obj
            loaders.module_loader.add_directory(str(_HERE / "_launcher"))
            launch = {"name": name, "module": f"{_COLLECTION}.plugins.modules.{self.module}", "packages": _PACKAGES}
            given = {**json.loads(json.dumps(task.args, default=plain)), "_flotilla": launch}
            result = run(module_name="ansible.legacy.flotilla_unpacked", module_args=given, **options)
            # An interpreter in a container may not even see the launcher. Python then exits with 2.
            if not (result.get("flotilla_needs_packing") or result.get("rc") == 2):
                return result
        return run(*arguments, **{"module_name": name, **options})


def plain(value: Any) -> Any:
    """What packing makes of a value that JSON lacks, such as one from a vault. Before 2.19 nothing else would."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.isoformat() if isinstance(value, date) else to_text(value, errors="surrogate_or_strict")
