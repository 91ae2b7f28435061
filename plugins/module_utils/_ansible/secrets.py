# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping secrets out of results and logs without garbling everything else."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.validation import check_type_dict

from .._core.errors import Code, InvalidInput
from .spelling import respelt

try:  # from ansible-core 2.22, which no longer masks no_log_values
    from ansible.module_utils.secrets import register_secrets  # type: ignore[import-not-found,unused-ignore]
except ImportError:
    register_secrets = None  # type: ignore[assignment,unused-ignore]

_SECRET_KEY = re.compile(r"password|passcode|secret|token$|^(client_)?key$")
_SEALED = re.compile(r"(user.?data|var(iable)?s)$", re.IGNORECASE)
"""These are secrets also under a key that is misspelt or misplaced, which the failure would echo.

Each is masked as one text. As a dict, each of its values would be masked wherever it occurs.
"""
_PLAIN_KEYS = ("username", "ca_cert", "timeout")
_DISTINCTIVE = 8
"""A secret this long is masked wherever it occurs. A shorter one would turn up inside names and ids by chance."""


class DiscreetModule(AnsibleModule):  # type: ignore[misc,unused-ignore]
    """Masks the secrets inside `auth`, `prometheus` and a dict `cloud`, and only those."""

    params: Any
    no_log_values: set[Any]
    _headers: frozenset[str] = frozenset()
    """Masked only where options are echoed. A tenant is often named as the project or the group is."""

    def _load_params(self) -> None:
        # The constructor logs the options, and echoes them if they are invalid, so it has to know the secrets.
        super()._load_params()  # type: ignore[no-untyped-call,unused-ignore]
        self.learn_secrets(self.params)
        try:
            refuse_dicts_for_text(self.argument_spec, self.params)
            self.params = respelt(self.argument_spec, self.params)
        except InvalidInput as error:
            mistake = str(error)
        else:
            return
        self.params = {}  # nothing has yet been masked in them
        self.fail_json(mistake)  # outside the handler, where Ansible would attach a traceback

    def learn_secrets(self, params: dict[str, Any]) -> None:
        """Those of one task's options. A secret that is given as a dict becomes its JSON."""
        for name in ("auth", "cloud"):
            with suppress(TypeError):
                value = check_type_dict(params.get(name))  # type: ignore[no-untyped-call,unused-ignore]
                self.no_log_values.update(_secrets(value))
        server: dict[str, Any] = {}
        with suppress(TypeError):  # whatever its key, which may be misspelt
            server = check_type_dict(params.get("prometheus"))  # type: ignore[no-untyped-call,unused-ignore]
            self.no_log_values.update(str(it) for key, it in server.items() if it and key not in _PLAIN_KEYS)
        recipes = (params, params.get("launch_spec"), params.get("launch_config"))
        for recipe in (it for it in recipes if isinstance(it, dict)):
            for name in [it for it in recipe if _SEALED.search(str(it))]:
                if isinstance(recipe[name], dict | list):  # Ansible would make text of it as Python prints it
                    recipe[name] = json.dumps(recipe[name], ensure_ascii=False)
                self.no_log_values.update([str(recipe[name])] if recipe[name] else [])
        self.conceal(self.no_log_values - self._headers)
        self._headers |= frozenset(_inner_values(server)) - self.no_log_values
        self.no_log_values.update(self._headers)

    def conceal(self, secrets: set[Any]) -> None:
        self.no_log_values.update(secrets)
        if register_secrets is not None:
            register_secrets([secret for secret in secrets if len(secret) >= _DISTINCTIVE])

    def fail_json(self, msg: str, **result: Any) -> NoReturn:  # type: ignore[override,unused-ignore]
        """A failure without a `code` is the constructor's, which has found the options wrong."""
        super().fail_json(msg, **{"code": Code.INVALID_INPUT.value, **result})  # type: ignore[no-untyped-call,unused-ignore]
        raise SystemExit(1)

    def _log_invocation(self) -> None:
        params, self.params = self.params, _masked(self.params, self.no_log_values)
        super()._log_invocation()  # type: ignore[no-untyped-call,unused-ignore]
        self.params = params

    def take_params(self) -> dict[str, Any]:
        """The real options. What stays behind, to be echoed as the result's `invocation`, is masked."""
        params = dict(self.params)
        self.params = _masked(params, self.no_log_values)
        self.no_log_values = {secret for secret in self.no_log_values - self._headers if len(secret) >= _DISTINCTIVE}
        return params


def refuse_dicts_for_text(spec: Mapping[str, Any], params: Mapping[str, Any]) -> None:
    """Ansible would make text of such a dict, and a later message would show that with any secret in it."""
    for name, option in spec.items():
        if option.get("type") == "str" and isinstance(params.get(name), dict):
            instead = " A recipe itself goes into `launch_spec`." * (name == "launch_config")
            raise InvalidInput(f"`{name}` takes text, such as a name, and not a dict.{instead}")


def _masked(value: Any, secrets: set[Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    return "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER" if any(secret in str(value) for secret in secrets) else value


def _inner_values(settings: Mapping[str, Any]) -> Iterator[str]:
    for value in settings.values():
        for item in value if isinstance(value, list) else [value]:
            with suppress(TypeError):
                inner = check_type_dict(item)  # type: ignore[no-untyped-call,unused-ignore]
                yield from (str(it) for it in inner.values() if it)
            yield from [str(item)] if item and item is not value else []


def _secrets(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _secrets(value)
        elif value and _SECRET_KEY.search(str(key)):
            yield str(value)
