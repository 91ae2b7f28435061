# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 134, with OpenSSH reading real files. Nothing connects."""

import time
from types import SimpleNamespace

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils import _console, _ssh
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

ADDRESS = "127.0.0.9"
KEY, OTHER = (
    Ed25519PrivateKey.from_private_bytes(seed * 32)
    .public_key()
    .public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    .decode()
    for seed in (b"1", b"2")
)
RUNNING = "[ 9.1] cloud-init[612]: Cloud-init v. 24.1.3-0ubuntu3 running 'init' at Mon\r\n"
FINISHED = "[19.1] cloud-init[912]: Cloud-init v. 24.1.3-0ubuntu3 finished at Mon\r\n"


def block(*keys):
    lines = ["-----BEGIN SSH HOST KEY KEYS-----", *(f"{key} root@web-1" for key in keys)]
    return "\r\n".join([*lines, "-----END SSH HOST KEY KEYS-----", ""])


@pytest.fixture
def arguments(tmp_path):
    def write(config="", known=""):
        (tmp_path / "known").write_text(known)
        (tmp_path / "config").write_text(f"UserKnownHostsFile {tmp_path}/known\n{config}\n")
        return f"-F {tmp_path}/config"

    return write


@pytest.mark.parametrize(
    ("config", "known", "adopted", "by_id"),
    [
        ("", "", False, True),
        ("StrictHostKeyChecking yes", "", False, False),
        ("Host 127.*\n StrictHostKeyChecking yes", "", False, False),
        ("Host other\n StrictHostKeyChecking yes", "", False, True),
        ("HostKeyAlias fleet", "", False, False),
        ("", f"{ADDRESS} {KEY}", True, False),
        ("Port 2222", f"[{ADDRESS}]:2222 {KEY}", True, False),
        ("", f"{ADDRESS} {KEY}", False, True),  # the key is that of the slot's former server
        ("", f"{ADDRESS} {KEY}\nid {OTHER}", True, True),
        ("", "", True, True),
    ],
)
def test_when_a_key_is_known_by_the_server_s_id(arguments, config, known, adopted, by_id):
    own = arguments(config, known)
    trusting = f"{own} -o StrictHostKeyChecking=accept-new -o HostKeyAlias="
    for given in (own, f"{trusting}former"):
        variables = {"ansible_ssh_args": given, "ansible_host_key_checking": "True"}
        found = _ssh.settings("id", ADDRESS, variables, adopted=adopted)
        assert found.get("ansible_ssh_args", given) == (f"{trusting}id" if by_id else own)


@pytest.mark.parametrize(
    ("logs", "keys"),
    [
        ([block(KEY)], [KEY]),
        ([RUNNING, RUNNING + block(KEY, OTHER)], [KEY, OTHER]),
        ([block(OTHER) + block(KEY)], [KEY]),
        ([block(KEY[:40] + "[ 12.0] eth0: up", OTHER)], [OTHER]),
        ([RUNNING, RUNNING + FINISHED], []),
        ([f"login: {KEY}"], []),
    ],
)
def test_the_keys_of_a_console_log(monkeypatch, logs, keys):
    monkeypatch.setattr(_console, "_PAUSE", 0)
    learned, left = [], iter(logs)

    _console.learn_keys(
        SimpleNamespace(answers=lambda: True, learn=learned.extend), lambda: next(left), time.monotonic() + 60
    )

    assert (learned, list(left)) == (keys, [])


def test_a_key_is_added_once_and_harms_no_other(arguments, tmp_path):
    options = {"ssh_executable": "ssh", "ssh_args": arguments("HostKeyAlias id", f"other {OTHER}")}
    host = _ssh.host(ADDRESS, options.get)

    for _ in range(2):
        host.learn([KEY])

    assert (tmp_path / "known").read_text() == f"other {OTHER}\nid {KEY}\n" and host.knows("id")
