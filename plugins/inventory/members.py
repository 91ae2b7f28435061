# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: members
short_description: The members of scaling groups, as hosts
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
description:
  - Reads a YAML file whose name ends in C(flotilla.yml) or C(flotilla.yaml). An unknown key in it is an error.
  - Each member that has a server is a host, reached by its floating IP or else its fixed one.
  - The member C(web-1) is in the groups C(flotilla), C(web), C(web_version_N) and C(zone_ZONE).
  - Its variable C(flotilla_member) holds the member and C(flotilla_group) the group's settings, both as
    M(flotilla.openstack.scaling_group) returns them. Text from the cloud is never evaluated as a template.
  - The variable C(flotilla_projects) says which project was read. The collection's roles refuse to work in another.
  - The number of requests does not grow with the groups or the members. It needs only the C(reader) role.
requirements:
  - openstacksdk 1.5 or newer, on the controller
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: Marks the file as this plugin's.
    type: str
    required: true
    choices: [flotilla.openstack.members]
  cloud:
    description:
      - The name of a cloud in C(clouds.yaml), or a dict that holds a whole cloud configuration.
      - Without it, openstacksdk uses E(OS_CLOUD), the C(OS_*) variables, or the only cloud in C(clouds.yaml).
    type: raw
  region_name:
    description: The region to read.
    type: str
  interface:
    description: Which endpoints of the catalog to use. Without it, the cloud's configuration decides.
    type: str
    choices: [admin, internal, public]
  scaling_groups:
    description: Take only these groups. Without it, all are taken. An empty list means none.
    type: list
    elements: str
  active_only:
    description: Leave out the members whose server is not C(ACTIVE) or migrating live.
    type: bool
    default: false
  use_fixed_ip:
    description: Connect to the fixed address even if the member has a floating one.
    type: bool
    default: false
  trust_new_servers:
    description:
      - Know each SSH host key by the server's id, as the roles do, so that a replaced member can be reached.
      - A server's first key is accepted, and a different one refused. This sets each host's C(ansible_ssh_args).
      - C(StrictHostKeyChecking yes) in your SSH configuration stays in force, as does an adopted server's known key.
    type: bool
    default: false
    version_added: 0.2.0
  hostname_prefix:
    description: Goes before each host's name, to tell apart the members of equally named groups in several clouds.
    type: str
    default: ""
"""

EXAMPLES = r"""
# openstack.flotilla.yml
plugin: flotilla.openstack.members
scaling_groups: [web, worker]
compose:
  ansible_user: "'ubuntu'"
groups:
  outdated: flotilla_member.outdated
keyed_groups:
  - key: flotilla_group.launch_spec.flavor
    prefix: flavor
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.module_utils.parsing.convert_bool import BOOLEANS
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils._ansible import connection, whereabouts
from ..module_utils._ansible.spelling import duration, respelt
from ..module_utils._cloud.connection import OLDEST_SDK, MissingSdk, connect
from ..module_utils._core.errors import FlotillaError, InvalidInput
from ..module_utils._core.report import Report
from ..module_utils._scaling.engine.outside import Outside
from ..module_utils._scaling.operations.info import describe
from ..module_utils._scaling.options.names import group_name
from ..module_utils._scaling.results.views import View
from ..plugin_utils import _ssh
from ..plugin_utils._internals import as_data
from ..plugin_utils._whereabouts import PLACES

_CONNECTION = ("cloud", "region_name", "interface")
_SWITCHES = ("active_only", "use_fixed_ip", "trust_new_servers", "cache", "strict")
_RESPELT = {"interface": connection.OPTIONS["interface"], "cache_timeout": duration()}
_MEMBERS = "scaled_service_members"
_NOT_SETTINGS = (
    *("members", "trials", "history", "retained", "cooldown_remaining", "owed"),
    *("unfinished", "lease", "playbooks", "last_run", "next", "next_reason"),
)


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):  # type: ignore[misc,unused-ignore]
    NAME = "flotilla.openstack.members"

    def verify_file(self, path: str) -> bool:
        return path.endswith(("flotilla.yml", "flotilla.yaml")) and bool(super().verify_file(path))

    def set_options(self, task_keys: Any = None, var_options: Any = None, direct: Any = None) -> None:
        super().set_options(task_keys, var_options, direct and respelt(_RESPELT, direct))  # type: ignore[no-untyped-call,unused-ignore]

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path)
        try:
            self._check(self._read_config_data(path))
            others = list(self.inventory.groups["all"].vars.get(PLACES, ()))
            if isinstance(cloud := self.get_option("cloud"), str):  # Ansible goes on without a source that fails
                self._set_places([*others, {"cloud": cloud}])
            found = self._found(path, refresh=not cache)
            self._set_places([*others, found["place"]])
            self._add(self._chosen(found["groups"]))
        except MissingSdk as error:
            oldest = ".".join(map(str, OLDEST_SDK))
            raise AnsibleParserError(f"Install openstacksdk>={oldest} in the Python of Ansible ({error}).") from None
        except FlotillaError as error:
            raise AnsibleParserError(str(error)) from None

    def _check(self, written: Mapping[str, Any]) -> None:
        """Ansible would pass over these mistakes, and a play would then run on the wrong hosts."""
        known = self.get_options()
        if unknown := sorted(str(key) for key in written if key not in known):
            raise InvalidInput(f"Unknown options: {', '.join(unknown)}. The options are {', '.join(sorted(known))}.")
        for name in _SWITCHES:
            if str(written.get(name, False)).strip().lower() not in BOOLEANS:
                raise InvalidInput(f"`{name}` must be true or false, not {written[name]!r}.")
        if "scaling_groups" in written and written["scaling_groups"] is None:
            raise InvalidInput("`scaling_groups` has no value. List the groups, or leave it out to take all.")

    def _set_places(self, places: list[View]) -> None:
        self.inventory.set_variable("all", PLACES, as_data({PLACES: places})[PLACES])

    def _found(self, path: str, *, refresh: bool) -> View:
        settings = connection.sdk_settings(
            dict.fromkeys(connection.OPTIONS) | {name: self.get_option(name) for name in _CONNECTION}
        )
        if not self.get_option("cache"):
            return self._read_cloud(settings)
        key = f"{self.get_cache_key(path)}_{_fingerprint(settings)}"
        found: View | None = None if refresh else self._cache.get(key)
        if not isinstance(found, Mapping):
            found = self._cache[key] = self._read_cloud(settings)
        return found

    def _read_cloud(self, settings: Mapping[str, Any]) -> View:
        report, cloud = Report(), connect(settings, read_only=True)
        groups = describe(Outside(cloud), None, report)
        for warning in report.warnings:
            self.display.warning(warning)
        return {"groups": groups, "place": whereabouts.of(cloud)}

    def _chosen(self, groups: list[View]) -> list[View]:
        if self.get_option("scaling_groups") is None:
            return groups
        wanted = {group_name(str(name).strip()) for name in self.get_option("scaling_groups")}
        for name in sorted(wanted - {group["name"] for group in groups}):
            self.display.warning(f"There is no scaling group '{name}' in this project.")
        return [group for group in groups if group["name"] in wanted]

    def _add(self, groups: list[View]) -> None:
        self.inventory.add_group("flotilla")
        for group in groups:
            # A host's name cannot be marked as data, so the stored name is checked again.
            own = self.inventory.add_group(group_name(group["name"]).replace("-", "_"))
            settings = {key: value for key, value in group.items() if key not in _NOT_SETTINGS}
            self.inventory.set_variable(own, _MEMBERS, as_data({_MEMBERS: group["members"]})[_MEMBERS])
            for member in group["members"]:
                if member["status"] in ("ACTIVE", "MIGRATING") or not self.get_option("active_only"):
                    self._add_member(member, settings, own)

    def _add_member(self, member: View, settings: View, own_group: str) -> None:
        address = member["fixed_ip" if self.get_option("use_fixed_ip") else "address"]
        if not address:  # Ansible would connect to whatever has the member's name in DNS
            self.display.warning(f"{member['name']} has no address, and is left out.")
            return
        host = self.inventory.add_host((self.get_option("hostname_prefix") or "") + member["name"], group="flotilla")
        version, zone = member.get("version"), member["availability_zone"]
        for name in filter(None, [own_group, version and f"{own_group}_version_{version}", zone and f"zone_{zone}"]):
            self.inventory.add_host(host, group=self.inventory.add_group(re.sub(r"\W", "_", name)))

        trusts = self.get_option("trust_new_servers")
        login = _ssh.settings(member["id"], address, {}, adopted=member["adopted"]) if trusts else {}
        own = {"flotilla_member": member, "scaled_service_member": member, "flotilla_group": settings}
        variables = as_data({"ansible_host": address, **own, **login})
        for key, value in variables.items():
            self.inventory.set_variable(host, key, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, host, strict=strict)
        self._add_host_to_composed_groups(self.get_option("groups"), {}, host, strict=strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), {}, host, strict=strict)


def _fingerprint(settings: Mapping[str, Any]) -> str:
    """One file serves whichever cloud the environment selects, so each of those needs a cache entry of its own."""
    selectors = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("OS_") and not re.search("PASS|SECRET|TOKEN", name)
    }
    return hashlib.sha256(json.dumps([settings, selectors], sort_keys=True, default=str).encode()).hexdigest()[:12]
