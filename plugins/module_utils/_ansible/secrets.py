# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping secrets out of results and logs without garbling everything else."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ansible.module_utils.basic import AnsibleModule, remove_values
from ansible.module_utils.common.validation import check_type_dict

_SECRET_KEY = re.compile(r"password|passcode|secret|token$|^(client_)?key$")
_DISTINCTIVE = 8
"""A secret this long is masked wherever it occurs. A shorter one would turn up inside names and ids by chance."""


class DiscreetModule(AnsibleModule):  # type: ignore[misc,unused-ignore]
    """Masks the secrets inside `auth` and a dict `cloud`, and only those."""

    params: Any
    no_log_values: set[Any]

    def _load_params(self) -> None:
        # The constructor logs the options, and echoes them if they are invalid, so it has to know the secrets.
        super()._load_params()  # type: ignore[no-untyped-call,unused-ignore]
        for name in ("auth", "cloud"):
            with suppress(TypeError):
                value = check_type_dict(self.params.get(name))  # type: ignore[no-untyped-call,unused-ignore]
                self.no_log_values.update(_secrets(value))

    def take_params(self) -> dict[str, Any]:
        """The real options. What stays behind, to be echoed as the result's `invocation`, is masked."""
        params = dict(self.params)
        self.params = remove_values(params, self.no_log_values)  # type: ignore[no-untyped-call,unused-ignore]
        self.no_log_values = {secret for secret in self.no_log_values if len(secret) >= _DISTINCTIVE}
        return params


def _secrets(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _secrets(value)
        elif value and _SECRET_KEY.search(str(key)):
            yield str(value)
