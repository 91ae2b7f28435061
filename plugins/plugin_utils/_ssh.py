# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""SSH settings that know a server by its id. A slot keeps its address, but each new server has a new host key."""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ansible import constants
from ansible.plugins.loader import connection_loader

from ._openssh import Host

VARIABLES = (
    "ansible_ssh_args",
    "ansible_ssh_common_args",
    "ansible_ssh_extra_args",
    "ansible_ssh_executable",
    "ansible_port",
    "ansible_user",
    "ansible_host_key_checking",
    "ansible_ssh_host_key_checking",
)
"""What `settings` has to know of a host."""

_TRUST = " -o StrictHostKeyChecking=accept-new -o HostKeyAlias="
_ADDED_BEFORE = re.compile(f"{re.escape(_TRUST)}\\S+$")


def settings(server_id: str, address: str, variables: Mapping[str, Any], *, adopted: bool = False) -> dict[str, str]:
    """Variables for the host. A server's first key is accepted, and a different one refused from then on."""
    given = _option("ssh_args", variables) or ""
    own = _ADDED_BEFORE.sub("", given)
    found = {"ansible_control_path": control_path(server_id, address)}
    ssh = host(address, lambda name: own if name == "ssh_args" else _option(name, variables))
    if _option("host_key_checking", variables) and not _user_decides(ssh, server_id, adopted=adopted):
        return {**found, "ansible_ssh_args": own + _TRUST + shlex.quote(server_id)}
    return found if own == given else {**found, "ansible_ssh_args": own}


def control_path(server_id: str, address: str) -> str:
    """A connection that Ansible keeps open must not be taken for one to the next server at that address."""
    socket = hashlib.sha256(f"{server_id} {address}".encode()).hexdigest()[:12]
    return f"%(directory)s/{socket}-%%p-%%r"


def host(address: str, option: Callable[[str], Any]) -> Host:
    """`option` gives those of Ansible's connection."""
    words = [f"-o{name}={option(key)}" for name, key in (("Port", "port"), ("User", "remote_user")) if option(key)]
    for name in ("ssh_args", "ssh_common_args", "ssh_extra_args"):
        with suppress(ValueError):  # the connection reports an unclosed quote
            words += shlex.split(option(name) or "")
    return Host(str(option("ssh_executable")), words, address)


def _user_decides(ssh: Host, server_id: str, *, adopted: bool) -> bool:
    """By a setting, or by knowing the key of a server that was there before the group."""
    named = _named_options(ssh.arguments)
    if ssh.options.get("stricthostkeychecking") in ("true", "yes"):
        return True
    if "hostkeyalias" not in named and ("stricthostkeychecking" in named or "hostkeyalias" in ssh.options):
        return True
    return adopted and ssh.knows(ssh.key_name) and not ssh.knows(server_id)


def _named_options(words: Sequence[str]) -> set[str]:
    """Those given with `-o` for this host, and not those inside a ProxyCommand, which are for the bastion."""
    given = (word[2:] or following for word, following in pairwise([*words, ""]) if word.startswith("-o"))
    return {re.split(r"[=\s]", option.strip())[0].lower() for option in given}


def _option(name: str, variables: Mapping[str, Any]) -> Any:
    """As the connection would find it: in the variables, on the command line, in the environment or in ansible.cfg."""
    connection_loader.get("ssh", class_only=True)
    return constants.config.get_config_value(name, plugin_type="connection", plugin_name="ssh", variables=variables)
