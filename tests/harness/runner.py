# SPDX-License-Identifier: GPL-3.0-or-later
"""Running modules, playbooks and molecule scenarios as real processes."""

import json
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from tests.sandbox.layout import REPOSITORY

from . import warm
from .process import Process
from .results import (
    ModuleProcess,
    PlaybookProcess,
    PlaybookResult,
    Result,
    TaskResults,
    failed_cleanly,
    succeeded,
)

COLLECTION = "flotilla.openstack"
MODULES = f"ansible_collections.{COLLECTION}.plugins.modules"
COLLECTIONS_PATH = REPOSITORY / ".dev"
BIN = Path(sys.executable).parent

Variables = Mapping[str, Any] | None
Environment = Mapping[str, str] | None


class Runner(ABC):
    """In every method, `env` adds to the environment of the role."""

    forks = True
    """Whether a module starts with its imports done, which would flatter a benchmark."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._processes: list[Process] = []

    @abstractmethod
    def env(self, role: str = "member") -> dict[str, str]: ...

    def warm_env(self, role: str = "member") -> dict[str, str]:
        """As `env`, but Ansible's tasks start with the SDK imported."""
        return {**self.env(role), **(warm.environment() if self.forks else {})}

    def run(self, module: str, /, **options: Any) -> Result:
        """One task, which must succeed. Takes `role`, `check`, `diff` and `env` too.

        A short name is a module of the collection, run as a bare process. A full name goes through ansible-playbook.
        """
        __tracebackhide__ = True
        return succeeded(module, self._task(module, **options))

    def fail(self, module: str, /, **options: Any) -> Result:
        """As `run`, but the task must fail, and without a crash."""
        __tracebackhide__ = True
        return failed_cleanly(module, self._task(module, **options))

    def play(
        self,
        *tasks: Mapping[str, Any],
        role: str = "member",
        check: bool = False,
        diff: bool = False,
        vars: Variables = None,
        env: Environment = None,
        verbosity: int = 0,
    ) -> TaskResults:
        """Run tasks on localhost, each whether or not the one before failed."""
        __tracebackhide__ = True
        play = {
            "hosts": "localhost",
            "gather_facts": False,
            "vars": dict(vars or {}),
            "tasks": [{"ignore_errors": True, **task} for task in tasks],
        }
        path = _write_yaml(self._new_folder() / "play.yml", [play])
        outcome = self.playbook(path, role=role, check=check, diff=diff, env=env, verbosity=verbosity)
        if outcome.rc:
            raise AssertionError(f"ansible-playbook ended with status {outcome.rc}:\n{outcome.output}")
        results = TaskResults(result for _name, result in outcome.tasks)
        results.output = outcome.output
        return results

    def playbook(self, playbook: str | Path, vars: Variables = None, **options: Any) -> PlaybookResult:
        """Run a playbook to its end, with the options of `spawn_playbook`. The caller judges `rc`."""
        return self.spawn_playbook(playbook, vars, **options).result()

    def spawn_playbook(
        self,
        playbook: str | Path,
        vars: Variables = None,
        *,
        role: str = "member",
        check: bool = False,
        diff: bool = False,
        env: Environment = None,
        verbosity: int = 0,
        args: Sequence[str | Path] = (),
    ) -> PlaybookProcess:
        """Start one of the collection's playbooks, given a bare name, or else a file. `vars` are extra vars."""
        folder = self._new_folder()
        target = f"{COLLECTION}.{playbook}" if isinstance(playbook, str) and playbook.isidentifier() else playbook
        flags = ["--check"] * check + ["--diff"] * diff + ["-v"] * verbosity
        extra = _write_yaml(folder / "vars.yml", dict(vars or {}))
        inherited = self.warm_env(role)
        callbacks = [str(Path(__file__).with_name("callback_plugins")), inherited.get("ANSIBLE_CALLBACK_PLUGINS")]
        environment = {
            **inherited,
            "ANSIBLE_CALLBACK_PLUGINS": ":".join(filter(None, callbacks)),
            "HARNESS_RESULTS": str(folder / "results"),
            **(env or {}),
        }
        command = [BIN / "ansible-playbook", target, f"--extra-vars=@{extra}", *flags, *args]
        process = PlaybookProcess(command, env=environment, cwd=REPOSITORY, folder=folder)
        self._processes.append(process)
        return process

    def module(self, module: str, /, **options: Any) -> Result:
        """As `run`, but always a bare process: a name with dots is that of a Python module."""
        __tracebackhide__ = True
        return succeeded(module, self.spawn(module, **options).result())

    def spawn(
        self,
        module: str,
        /,
        *,
        role: str = "member",
        check: bool = False,
        diff: bool = False,
        env: Environment = None,
        **options: Any,
    ) -> ModuleProcess:
        """Start a module as a process of its own."""
        folder = self._new_folder()
        arguments = {**options, "_ansible_check_mode": check, "_ansible_diff": diff, "_ansible_module_name": module}
        (folder / "args.json").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, default=str))
        source = module if "." in module else f"{MODULES}.{module}"
        environment = {**self.env(role), "PYTHONPATH": str(COLLECTIONS_PATH), **(env or {})}
        command: list[str | Path] = [sys.executable, "-m", source, folder / "args.json"]
        # Any other variable may be one that Python or a library reads only as it starts.
        fork = self.forks and all(name.startswith(("OS_", "FLOTILLA_")) for name in env or {})
        process = ModuleProcess(command, env=environment, cwd=folder, folder=folder, fork=fork)
        self._processes.append(process)
        return process

    def molecule(self, scenario: str, *, role: str = "member", env: Environment = None) -> str:
        """Run `molecule test` on a scenario in extensions/molecule, which must pass. Returns its output."""
        __tracebackhide__ = True
        folder = self._new_folder()
        environment = {
            **self.warm_env(role),
            "MOLECULE_GLOB": "extensions/molecule/*/molecule.yml",
            "MOLECULE_EPHEMERAL_DIRECTORY": str(folder / "ephemeral"),
            "ANSIBLE_HOME": str(folder / "home"),
            **(env or {}),
        }
        command: list[str | Path] = [BIN / "molecule", "test", "--scenario-name", scenario]
        process = Process(command, env=environment, cwd=REPOSITORY, folder=folder)
        self._processes.append(process)
        if process.wait():
            raise AssertionError(f"The scenario {scenario} failed:\n{process.output}")
        return process.output

    def kill_processes(self) -> None:
        for process in self._processes:
            process.kill()

    def _task(
        self,
        module: str,
        /,
        *,
        role: str = "member",
        check: bool = False,
        diff: bool = False,
        env: Environment = None,
        **options: Any,
    ) -> Result:
        __tracebackhide__ = True
        if "." in module:
            return self.play({module: options}, role=role, check=check, diff=diff, env=env)[0]
        return self.spawn(module, role=role, check=check, diff=diff, env=env, **options).result()

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="run-", dir=self.folder))


def _write_yaml(path: Path, content: Any) -> Path:
    """By way of JSON, which flattens tuples, enums, paths and shared objects."""
    plain = json.loads(json.dumps(content, default=str))
    path.write_text(yaml.safe_dump(plain, sort_keys=False), encoding="utf-8")
    return path
