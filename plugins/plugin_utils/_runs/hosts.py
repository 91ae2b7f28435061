# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Making the play's inventory show the members as they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError
from jinja2 import UndefinedError

from .. import _ssh
from .._internals import Hosts
from .group_run import REMOVING, Run, View, members, warm_servers
from .role_run import RoleRun

_MEMBER = ("flotilla_member", "scaled_service_member")
_KNOWN = ("ansible_host", *_MEMBER, "ansible_control_path", *_ssh.VARIABLES)


class Inventory:
    """For the playbooks. A role in a play of the user's has to go through `add_host`."""

    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._shown: dict[str, Run] = {}
        self._warm: dict[str, set[str]] = {}
        self._read_for: set[tuple[str, bool]] = set()

    def update(self, state: RoleRun, *, check_mode: bool) -> None:
        for run in state.groups:
            if self._shown.get(run.name) != run:
                self._shown[run.name] = run
                self._update(run, changed=run.result["changed"] and not check_mode)

    def _update(self, run: Run, *, changed: bool) -> None:
        hosts, occasion = self._hosts, (run.name, bool(run.due))
        if changed and "flotilla" in hosts.groups and occasion not in self._read_for:  # before the roles, and after
            self._read_for.add(occasion)
            hosts.refresh()
        present = members(run)
        for name in {*run.result["removed"]} - {member["name"] for member in present} if changed else ():
            hosts.remove(name)
        warm = {it["name"] for it in warm_servers(run)}
        for name in self._warm.get(run.name, set()) - warm - {member["name"] for member in present}:
            hosts.remove(name)
        self._warm[run.name] = warm
        if run.result.get("scaling_group") or present:
            hosts.join(group(run), joining(run, hosts.groups), {"scaled_service_members": present})
        for change in list(changes(run, hosts.variables)):
            hosts.set(change["host"].pop("name"), change["host"])


def group(run: Run) -> str:
    return run.inventory_group or run.name.replace("-", "_")


def joining(run: Run, groups: Mapping[str, list[str]]) -> list[str]:
    """Ansible cannot take a host out again, so one that is leaving joins only if its roles need the variables."""
    leaving = (it["member"] for it in run.due if it["kind"] == REMOVING and not run.roles)
    left_out = {*groups.get(group(run), []), *(member["name"] for member in leaving if not member["replaced"])}
    return [member["name"] for member in (*members(run), *warm_servers(run)) if member["name"] not in left_out]


def changes(run: Run, hostvars: Mapping[str, Any]) -> Iterator[View]:
    """Only what differs, since `meta: refresh_inventory` repeats every `add_host` over what it has read."""
    present, due = [*members(run), *warm_servers(run)], {hook["member"]["name"] for hook in run.due}
    for member in present:
        known = _known(hostvars, member["name"])
        address = _address(member, known)
        wanted = {"ansible_host": address, "flotilla_member": member, "scaled_service_member": member}
        # It takes a process to ask ssh, which is too much for every member in every round.
        is_new = known.get("ansible_control_path") != _ssh.control_path(member["id"], address)
        if member["id"] and (is_new or member["name"] in due):
            wanted |= _ssh.settings(member["id"], address, known, adopted=member["adopted"])
        if different := {key: value for key, value in wanted.items() if known.get(key) != value}:
            label = f"{member['name']} {address} {member['availability_zone']}"
            yield {"label": label, "host": {"name": member["name"], **different}}
    for name in run.result["removed"]:
        if name in hostvars and name not in {member["name"] for member in present}:
            host = {
                "name": name,
                "ansible_host": _nowhere(name),
                "flotilla_member": None,
                "scaled_service_member": None,
            }
            if _known(hostvars, name).get("ansible_host") != host["ansible_host"]:
                yield {"label": f"{name} is gone", "host": host}


def _address(member: View, known: View) -> str:
    """An inventory that prefers the fixed address keeps it."""
    was = known.get("flotilla_member") or {}
    fixed = was and known.get("ansible_host") == was["fixed_ip"] != was["address"]
    return member["fixed_ip" if fixed else "address"] or _nowhere(member["name"])


def _nowhere(name: str) -> str:
    """A released address may be someone else's by now, and the bare name may be in DNS."""
    return f"{name}.gone.invalid"


def _known(hostvars: Mapping[str, Any], name: str) -> View:
    """A variable may refer to a host that a later play adds, such as a bastion."""
    found: View = {}
    variables = hostvars[name] if name in hostvars else {}  # noqa: SIM401 (`get` gives an undefined value)
    for key in _KNOWN:
        with suppress(AnsibleError, UndefinedError):
            if key in variables:
                value = variables[key]
                found[key] = value if key in _MEMBER else str(value)
    return found
