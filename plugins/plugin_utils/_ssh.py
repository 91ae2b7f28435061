# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""SSH settings that know a server by its id. A slot keeps its address, but each new server has a new host key."""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ansible import constants
from ansible.plugins.loader import connection_loader

VARIABLES = (
    "ansible_ssh_args",
    "ansible_ssh_common_args",
    "ansible_ssh_extra_args",
    "ansible_host_key_checking",
    "ansible_ssh_host_key_checking",
)
"""What `settings` has to know of a host."""

_TRUST = " -o StrictHostKeyChecking=accept-new -o HostKeyAlias="
_ADDED_BEFORE = re.compile(f"{re.escape(_TRUST)}\\S+$")


def settings(server_id: str, address: str, variables: Mapping[str, Any]) -> dict[str, str]:
    """Variables for the host. A server's first key is accepted, and a different one refused from then on."""
    own = _ADDED_BEFORE.sub("", _option("ssh_args", variables) or "")
    named = _named_options(own, *(_option(name, variables) or "" for name in ("ssh_common_args", "ssh_extra_args")))
    has_policy = "stricthostkeychecking" in named and "hostkeyalias" not in named
    # A connection that Ansible keeps open must not be taken for one to the next server at that address.
    socket = hashlib.sha256(f"{server_id} {address}".encode()).hexdigest()[:12]
    found = {"ansible_control_path": f"%(directory)s/{socket}-%%p-%%r"}
    if _option("host_key_checking", variables) and not has_policy:
        found["ansible_ssh_args"] = own + _TRUST + shlex.quote(server_id)
    return found


def _named_options(*arguments: str) -> set[str]:
    """Those given with `-o` for this host, and not those inside a ProxyCommand, which are for the bastion."""
    words: list[str] = []
    for text in arguments:
        with suppress(ValueError):  # the connection reports an unclosed quote
            words += shlex.split(text)
    given = (word[2:] or following for word, following in pairwise([*words, ""]) if word.startswith("-o"))
    return {re.split(r"[=\s]", option.strip())[0].lower() for option in given}


def _option(name: str, variables: Mapping[str, Any]) -> Any:
    """As the connection would find it: in the variables, on the command line, in the environment or in ansible.cfg."""
    connection_loader.get("ssh", class_only=True)
    return constants.config.get_config_value(name, plugin_type="connection", plugin_name="ssh", variables=variables)
