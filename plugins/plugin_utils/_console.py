# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The host keys that cloud-init prints on a server's console. They come through Nova, so nobody on the way to the
server can swap them."""

from __future__ import annotations

import re
import time
from collections.abc import Callable

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from ._openssh import Host

_BLOCK = re.compile(r"BEGIN SSH HOST KEY KEYS(.*?)END SSH HOST KEY KEYS", re.DOTALL)
_KEY = re.compile(r"(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+) [A-Za-z0-9+/=]+")
_STAGE = re.compile(r"Cloud-init v\. \S+ (running|finished)")
_PAUSE = 2


def learn_keys(host: Host, read_log: Callable[[], str], deadline: float) -> None:
    """cloud-init shows itself before sshd starts, and the keys near its end. So once sshd answers, a log without it
    will get none."""
    while not host.answers():
        if time.monotonic() > deadline:
            return
        time.sleep(_PAUSE)
    while not (keys := host_keys(log := read_log())):
        if _STAGE.findall(log)[-1:] != ["running"] or time.monotonic() > deadline:
            return
        time.sleep(_PAUSE)
    host.learn(keys)


def host_keys(log: str) -> list[str]:
    return [key for block in _BLOCK.findall(log)[-1:] for key in _KEY.findall(block) if _is_whole(key)]


def _is_whole(key: str) -> bool:
    """The kernel may have printed into the middle of it."""
    try:
        load_ssh_public_key(key.encode())
    except (ValueError, UnsupportedAlgorithm):
        return False
    return True
