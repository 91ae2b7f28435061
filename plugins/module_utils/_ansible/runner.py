# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a module: options in, one result or one failure out."""

from __future__ import annotations

import gc
import signal
import traceback
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NoReturn

from ansible.module_utils.basic import missing_required_lib

from .._cloud.connection import OLDEST_SDK, Cloud, MissingSdk, connect, log_to
from .._core.errors import Code, FlotillaError
from .._core.report import Report
from .._core.times import check_seconds
from . import connection, whereabouts
from .secrets import DiscreetModule


@dataclass
class Call:
    """One task, as the code behind a module sees it."""

    params: dict[str, Any]
    check_mode: bool
    report: Report
    place: dict[str, str] = field(default_factory=dict)
    """The project and the region, once it has logged in."""

    @property
    def wait(self) -> bool:
        return bool(self.params["wait"])

    @property
    def timeout(self) -> int:
        return int(self.params["timeout"])

    @cached_property
    def cloud(self) -> Cloud:
        """Logs in at its first use, so that options can be checked first. In check mode it refuses every write."""
        if self.params["sdk_log_path"]:
            log_to(self.params["sdk_log_path"], self.params["sdk_log_level"])
        cloud = connect(connection.sdk_settings(self.params), read_only=self.check_mode)
        whereabouts.check(cloud)
        self.place = {"project": cloud.project_name, "region": cloud.region}
        return cloud


def run_module(
    options: Mapping[str, Any], operation: Callable[[Call], object], *, changes: bool = True, **rules: Any
) -> None:
    """Run `operation`, which fills in `call.report`, and exit.

    `changes=False` is for info modules. `rules` are AnsibleModule's: `mutually_exclusive` and the like.
    """
    module: Any = DiscreetModule(  # type: ignore[no-untyped-call,unused-ignore]
        argument_spec={**connection.OPTIONS, **options}, supports_check_mode=True, **rules
    )
    run(module, operation, changes=changes)


def run(module: Any, operation: Callable[[Call], object], *, changes: bool = True) -> None:
    call = Call(module.take_params(), module.check_mode or not changes, Report())
    signal.signal(signal.SIGTERM, _interrupt)
    collect_rarely()
    failure = attempt(operation, call)
    gc.freeze()  # spares the interpreter a last collection as it exits

    result = result_of(call, failure, changes=changes, diff=module._diff)
    for warning in call.report.warnings:
        module.warn(warning)
    if failure:
        module.fail_json(**result)
    module.exit_json(**result)


def result_of(call: Call, failure: FlotillaError | None, *, changes: bool = True, diff: bool) -> dict[str, Any]:
    report = call.report
    result = {"changed": bool(report.steps), **call.place, **report.values}
    if changes:
        result["summary"] = report.summary
        result["plan"] = [asdict(step) for step in report.steps]
        if diff and report.steps:
            result["diff"] = {"before": report.before, "after": report.after}
    if failure:
        has_written = report.steps and not call.check_mode
        result |= {"msg": failure.cause if has_written else str(failure), "code": failure.code.value}
    return result


def collect_rarely() -> None:
    """Importing the SDK and planning make many objects and little garbage, so the usual collections only cost time."""
    gc.set_threshold(200_000, 20, 20)


def attempt(operation: Callable[[Call], object], call: Call) -> FlotillaError | None:
    """The failure, if any. Failing outside the handler keeps Ansible from attaching a traceback."""
    try:
        for name in ("timeout", "api_timeout"):
            if call.params[name] is not None:
                check_seconds(name, call.params[name], least=1)
        operation(call)
    except MissingSdk as error:
        library = "openstacksdk>=" + ".".join(map(str, OLDEST_SDK))
        advice = missing_required_lib(library)  # type: ignore[no-untyped-call,unused-ignore]
        return FlotillaError(f"{advice} ({error})", code=Code.MISSING_LIBRARY)
    except FlotillaError as error:
        return error
    except KeyboardInterrupt:
        return FlotillaError("The run was interrupted. Run it again to finish the work.", code=Code.INTERRUPTED)
    except Exception as error:  # a defect must not cost the user the list of what was done
        place = traceback.extract_tb(error.__traceback__)[-1]
        return FlotillaError(
            f"Unexpected {type(error).__name__} in {place.filename.rpartition('/')[2]}:{place.lineno}: {error}. "
            "This is a defect in flotilla.openstack; please report it. Running again is safe.",
            code=Code.DEFECT,
        )
    return None


def _interrupt(number: int, frame: object) -> NoReturn:
    """A cancelled job unwinds as Ctrl-C does, and so gives its lease back."""
    raise KeyboardInterrupt
