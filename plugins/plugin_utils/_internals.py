# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""All that the playbooks need of Ansible's internals. `make compat` tries it on the oldest and the newest release.

A playbook's plays are fixed when it is loaded, but a run learns only from the cloud which members come next. So the
collection's own play is followed by plays that are made when they are due, and run by the same task queue.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ansible import constants, template
from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.executor import task_executor, task_queue_manager
from ansible.playbook.handler import Handler
from ansible.playbook.play import Play
from ansible.playbook.role.definition import RoleDefinition
from ansible.plugins.loader import add_all_plugin_dirs
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display
from ansible.utils.vars import load_extra_vars

from . import _owed_handlers
from ._project import folders, is_ours

View = dict[str, Any]

_QUEUE: Any = task_queue_manager.TaskQueueManager
_RUN_PLAY = _QUEUE.run
_PLAY: Any = Play
_ANSIBLE: Any = AnsibleCollectionConfig


def as_data(variables: Mapping[str, Any]) -> View:
    """From ansible-core 2.19 text is data unless it is marked as a template. Before, it is the other way round."""
    if hasattr(template, "trust_as_template"):
        return dict(variables)
    from ansible.utils.unsafe_proxy import wrap_var

    return dict(wrap_var(variables))


def extra_variables(loader: Any) -> frozenset[str]:
    return frozenset(load_extra_vars(loader))  # type: ignore[no-untyped-call,unused-ignore]


def without_extra(name: str, variables: Mapping[str, Any], task: Any) -> View:
    """As they would be without that extra variable. With no task to ask, only the host's own value is found."""
    manager = variables["hostvars"]._variable_manager
    host, taken = manager._inventory.get_host(variables["inventory_hostname"]), manager.extra_vars.pop(name)
    try:
        below = manager.get_vars(play=task and task.get_play(), host=host, task=task)
    finally:
        manager.extra_vars[name] = taken
    return {**variables, name: below.get(name)}


def role_path(name: str, parent: Path | None, loader: Any) -> Path | None:
    """Where a play of the user's would find it."""
    with _as_the_user_s():
        definition: Any = RoleDefinition(role_basedir=parent and str(parent))  # type: ignore[no-untyped-call,unused-ignore]
        try:
            return Path(definition.load_data(name, loader=loader).get_role_path())
        except AnsibleError:
            return None


def mistake_in(roles: Sequence[str], variables: Mapping[str, Any], task: Any) -> str | None:
    """Why Ansible cannot even load a play with these roles."""
    play, given = {"hosts": "all", "roles": list(roles)}, {**task.get_play().vars, **as_data(variables)}
    with _as_the_user_s():
        try:
            _PLAY.load(play, task.get_variable_manager(), task.get_loader(), vars=given)
        except AnsibleError as error:
            # The members' play may have a stored variable that is not known here.
            unknown = any(isinstance(it, AnsibleUndefinedVariable) for it in (error, error.__context__))
            return None if unknown else str(error)
    return None


@contextmanager
def noting_handlers(journals: Mapping[str, str]) -> Iterator[None]:
    """Each task of those hosts that notifies a handler, or is one, notes that in the host's journal as it ends."""
    executor: Any = task_executor.TaskExecutor
    execute = executor._execute

    def noting(self: Any, *arguments: Any, **options: Any) -> Any:
        result = execute(self, *arguments, **options)
        task, journal = self._task, journals.get(self._host.name)
        changed, failed, skipped, unreachable = (
            result.get(it) if isinstance(result, dict) else getattr(result, it)
            for it in ("changed", "failed", "skipped", "unreachable")
        )
        if journal and hasattr(self, "_handler") and not (skipped or unreachable):
            if changed and task.notify and not failed:
                _owed_handlers.note(journal, _owed_handlers.DUE, task.notify)
            if isinstance(task, Handler):
                names = [task.get_name()] if failed else [task.name, task.get_name(), *task.listen]
                _owed_handlers.note(journal, _owed_handlers.DUE if failed else _owed_handlers.DONE, names)
            if not task.delegate_to:
                _owed_handlers.send(self._handler, journal)
        return result

    executor._execute = noting
    try:
        yield
    finally:
        executor._execute = execute


def take_over(conduct: Callable[[Stage], None]) -> None:
    """From now on, `conduct` is handed each play of the collection's playbooks, and has to run it."""

    def run(queue: Any, play: Any) -> Any:
        if not is_ours(queue._loader.get_basedir()):
            return _RUN_PLAY(queue, play)
        home = str(folders()[0])
        queue._loader.set_basedir(home)  # Ansible sets it anew for the next play
        add_all_plugin_dirs(home)  # type: ignore[no-untyped-call,unused-ignore]
        stage = Stage(queue, play)
        conduct(stage)
        return stage.status

    _QUEUE.run = run


class Stage:
    """One play of the collection's, in the process that has the inventory and the hosts' variables."""

    def __init__(self, queue: Any, play: Any) -> None:
        self._queue = queue
        self._play = play
        self.status = 0
        self.hosts = _hosts(queue)
        self.localhost = str(queue._inventory.get_host("localhost").name)  # an inventory may call it 127.0.0.1
        self.extra_variables: View = queue._variable_manager.extra_vars

    def begin(self) -> None:
        self.status = _RUN_PLAY(self._queue, self._play)

    def on_localhost(self, play: View) -> bool:
        """Whether it ended well. If not, the playbook ends with it."""
        self.status = self._run({**play, "hosts": "localhost"}, {})
        return not self._queue._terminated and self.localhost not in self._failed()

    def on_members(self, names: Sequence[str], play: View, variables: View, hidden: Iterable[str]) -> set[str]:
        """Returns those on which it failed. They can be in the next play all the same, as for the way back.

        `hidden` are extra variables that it does not get. Nor does `--limit` hold: these members are out of service.
        """
        queue, inventory = self._queue, self._queue._inventory
        taken = {name: self.extra_variables.pop(name) for name in hidden if name in self.extra_variables}
        limit, inventory._subset = inventory._subset, None
        failed, unreachable = dict(queue._failed_hosts), dict(queue._unreachable_hosts)
        self._forgive(names)
        try:
            broke_off = self._run({**play, "hosts": list(names)}, as_data(variables)) & queue.RUN_FAILED_BREAK_PLAY
            return set(names) if broke_off or queue._terminated else self._failed().intersection(names)
        except AnsibleError as error:  # such as a handler that does not exist, which would end the playbook
            Display().error(str(error))  # type: ignore[no-untyped-call,unused-ignore]
            return set(names)
        finally:
            self._forgive(names)
            queue._failed_hosts.update(failed)  # a failure in an earlier play of the user's still counts
            queue._unreachable_hosts.update(unreachable)
            inventory._subset = limit
            self.extra_variables.update(taken)

    def set_by_tasks(self, host: str) -> tuple[View, View]:
        """What `set_fact` and `register`, and `include_vars`, have left on a host. Both go over a play's `vars`."""
        manager = self._queue._variable_manager
        return manager._nonpersistent_fact_cache.setdefault(host, {}), manager._vars_cache.setdefault(host, {})

    def _run(self, play: View, variables: View) -> int:
        queue, own = self._queue, self._play
        queue._inventory.remove_restriction()
        with _as_the_user_s():
            written = {"gather_facts": False, "tags": [str(tag) for tag in own.tags], **play}
            loaded = _PLAY.load(written, queue._variable_manager, queue._loader, vars={**own.vars, **variables})
            try:
                return int(_RUN_PLAY(queue, loaded))
            except task_queue_manager.AnsibleEndPlay as end:
                return int(end.result)

    def _failed(self) -> set[str]:
        return {*self._queue._failed_hosts, *self._queue._unreachable_hosts}

    def _forgive(self, names: Iterable[str]) -> None:
        for name in names:
            self._queue._failed_hosts.pop(name, None)
            self._queue._unreachable_hosts.pop(name, None)


class Hosts:
    """The inventory. What is added outlasts `meta: refresh_inventory`, as what `add_host` adds does."""

    def __init__(self, queue: Any) -> None:
        self._queue = queue
        self._inventory = queue._inventory
        self._members: dict[str, set[str]] = {}
        self._group_variables: dict[str, View] = {}
        self._host_variables: dict[str, View] = {}
        self._read_again, self._inventory.refresh_inventory = self._inventory.refresh_inventory, self.refresh

    @property
    def groups(self) -> Mapping[str, list[str]]:
        return dict(self._inventory.get_groups_dict())

    @property
    def variables(self) -> Any:
        return self._queue.hostvars

    def refresh(self) -> None:
        for name, variables in self._host_variables.items():  # a role's `add_host` may have gone over them since
            now = self._inventory.hosts[name].vars if name in self._inventory.hosts else {}
            variables.update({key: now[key] for key in variables if key in now})
        self._read_again()
        for group, names in self._members.items():
            self.join(group, sorted(names), self._group_variables[group])
        for name, variables in self._host_variables.items():
            self.set(name, variables)

    def join(self, group: str, names: Sequence[str], variables: View) -> None:
        self._members.setdefault(group, set()).update(names)
        self._group_variables[group] = variables
        added = self._inventory.add_group(group)
        for name in names:
            self._inventory.add_host(name, group=added)
        # A version may have this list in its variables, so the order must not depend on who joined when.
        self._inventory.groups[added].hosts.sort(key=lambda host: (len(host.name), host.name))
        for key, value in as_data(variables).items():
            self._inventory.groups[added].vars[key] = value
        self._inventory.reconcile_inventory()

    def set(self, name: str, variables: View) -> None:
        self._host_variables[name] = self._host_variables.get(name, {}) | variables
        if host := self._inventory.hosts.get(name):
            host.vars.update(as_data(variables))

    def remove(self, name: str) -> None:
        for names in self._members.values():
            names.discard(name)
        self._host_variables.pop(name, None)
        if host := self._inventory.hosts.get(name):
            self._inventory._inventory.remove_host(host)
            if name in self._queue._failed_hosts:  # Ansible looks those up before each play, and runs nothing on them
                self._inventory.add_host(name)
            self._inventory.reconcile_inventory()


@cache
def _hosts(queue: Any) -> Hosts:
    return Hosts(queue)


@contextmanager
def _as_the_user_s() -> Iterator[None]:
    """A bare name is not one of this collection's. Roles include others by name, so those need the search path."""
    paths, collection = list(constants.DEFAULT_ROLES_PATH), _ANSIBLE.default_collection
    constants.DEFAULT_ROLES_PATH[:0] = [str(folder / "roles") for folder in folders()]
    _ANSIBLE.default_collection = None
    try:
        yield
    finally:
        constants.DEFAULT_ROLES_PATH[:] = paths
        _ANSIBLE.default_collection = collection
