# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Each tier's options, checked and masked as the modules scaling_group and launch_config do theirs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.parameters import remove_values
from ansible.module_utils.errors import UnsupportedError

from .._core.errors import InvalidInput
from . import connection, scaling_options
from .secrets import DiscreetModule, refuse_dicts_for_text
from .spelling import respelt

_MODULES = {"scaling_group": scaling_options.SCALING_GROUP, "launch_config": scaling_options.LAUNCH_CONFIG}


@dataclass(frozen=True)
class Tier:
    name: str
    group: dict[str, Any] = field(default_factory=dict, repr=False)
    launch_config: dict[str, Any] | None = field(default=None, repr=False)
    mistake: str = ""
    """What is wrong with its options. It then has none."""

    @property
    def absent(self) -> bool:
        return self.group.get("state") == "absent"

    @property
    def continues(self) -> bool:
        return bool((self.group["lifecycle"] or {}).get("continues"))

    @property
    def group_task(self) -> dict[str, Any]:
        """A deletion publishes nothing, and has to keep the volumes that today's recipe retains."""
        if not (self.absent and self.launch_config):
            return self.group
        recipe = {name: self.launch_config.get(name) for name in scaling_options.LAUNCH_SPEC["options"]}
        return {**self.group, "launch_config": None, "launch_config_version": None, "launch_spec": recipe}


class TiersModule(DiscreetModule):
    """Ansible never sees what is in `tiers`, so it can neither log nor echo it."""

    _tiers: Any = None

    def learn_secrets(self, params: dict[str, Any]) -> None:
        super().learn_secrets(params)
        if params.get("tiers") is not None:
            self._tiers, params["tiers"] = params["tiers"], []

    def take_params(self) -> dict[str, Any]:
        if not (isinstance(self._tiers, list) and all(map(_is_tier, self._tiers))):
            self.fail_json("`tiers` must be a list of dicts, each with a dict `group` and perhaps a `launch_config`.")
        for options in (it for given in self._tiers for it in given.values() if it):
            super().learn_secrets(options)
        tiers = [self._tier(given["group"], given.get("launch_config")) for given in self._tiers]
        return {**super().take_params(), "tiers": tiers}

    def _tier(self, group: dict[str, Any], config: dict[str, Any] | None) -> Tier:
        name = str(group.get("name") or "")
        try:
            group = self._checked("scaling_group", group, self.params)
            config = self._checked("launch_config", config, group) if config else None
        except InvalidInput as error:
            said = remove_values(str(error), self.no_log_values)  # type: ignore[no-untyped-call,unused-ignore]
            return Tier(name, mistake=said)
        if config and config["state"] == "absent" and group["state"] != "absent":
            return Tier(name, mistake="Its launch configuration cannot have `state: absent` while the tier uses it.")
        return Tier(name, group, config)

    def _checked(self, module: str, given: Mapping[str, Any], outer: Mapping[str, Any]) -> dict[str, Any]:
        """The connection options that are not given are those of `outer`."""
        spec = {**connection.OPTIONS, **_MODULES[module]}
        inherited = {
            name: outer[name]
            for name, option in connection.OPTIONS.items()
            if outer[name] is not None and all(given.get(it) is None for it in (name, *option.get("aliases", ())))
        }
        refuse_dicts_for_text(spec, given)
        exclusive = scaling_options.ONE_RECIPE if module == "scaling_group" else None
        validator: Any = ArgumentSpecValidator(spec, exclusive)  # type: ignore[no-untyped-call,unused-ignore]
        result = validator.validate(respelt(spec, {**given, **inherited}))
        self.conceal(result._no_log_values)
        if result.error_messages:
            unknown = isinstance(result.errors[0], UnsupportedError)
            lead = f"Unsupported parameters for (flotilla.openstack.{module}) module: " * unknown
            raise InvalidInput(lead + result.errors.msg)
        return dict(result.validated_parameters)


def _is_tier(given: Any) -> bool:
    return (
        isinstance(given, dict)
        and given.keys() <= {"group", "launch_config"}
        and isinstance(given.get("group"), dict)
        and isinstance(given.get("launch_config") or {}, dict)
    )
