# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Encrypting a secret for a record that others can read. It is users' stored data: see docs/contributing/state.md."""

from __future__ import annotations

import base64
import hmac
from dataclasses import dataclass, field
from typing import Any

_NONCE = 12
_BLOCK = 256
"""A secret is padded to a multiple of this, so that its length tells little."""


@dataclass(frozen=True)
class Ciphertext:
    key: str
    """Where its key is: the id of an image, or the name of an environment variable."""
    data: str = field(repr=False)
    since: int = 0
    """When it was given in place of one that could not be opened, and so may differ from that."""


@dataclass(frozen=True)
class Sealed:
    id: str
    """Stands for the secret wherever a hash would. Without the key it confirms no guess."""
    ciphertexts: tuple[Ciphertext, ...]
    """The oldest first. There are several only if a run had to do without the key of the others."""

    @property
    def in_doubt_before(self) -> int:
        """What was made before this time may have had another secret."""
        return max((it.since for it in self.ciphertexts), default=0)


@dataclass(frozen=True)
class Key:
    name: str
    material: bytes = field(repr=False)

    def seal(self, secret: bytes, scope: str) -> Sealed:
        """A secret seals alike each time within one scope. Nobody can tell that two scopes have the same."""
        mac = hmac.digest(self._derived(b"id"), scope.encode() + b"\0" + secret, "sha256")
        padded = secret + b"\x80" + bytes(-(len(secret) + 1) % _BLOCK)
        data = mac[:_NONCE] + self._cipher().encrypt(mac[:_NONCE], padded, None)
        return Sealed(mac.hex(), (Ciphertext(self.name, base64.b64encode(data).decode()),))

    def open(self, ciphertext: Ciphertext) -> bytes | None:
        """None if this is not its key, or if it was changed."""
        from cryptography.exceptions import InvalidTag

        try:
            data = base64.b64decode(ciphertext.data)
            padded: bytes = self._cipher().decrypt(data[:_NONCE], data[_NONCE:], None)
        except (InvalidTag, ValueError):
            return None
        return padded.rpartition(b"\x80")[0]

    def _cipher(self) -> Any:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._derived(b"cipher"))

    def _derived(self, purpose: bytes) -> bytes:
        return hmac.digest(self.material, b"flotilla/1 " + purpose, "sha256")
