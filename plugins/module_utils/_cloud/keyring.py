# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The keys that one task can reach. It asks the cloud for each only once, and only if there is a secret."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from .._core.errors import CloudError, Code, InvalidInput
from .._core.sealing import Ciphertext, Key, Sealed
from . import key_images
from .key_images import VARIABLE
from .lease import Lease
from .records import Ledger

if TYPE_CHECKING:
    from .connection import Cloud

SHORTEST = 32
"""A reader could try out a key that a person made up."""
_UNSAVED = "none"


@dataclass(frozen=True)
class Opened:
    secret: bytes = field(repr=False)
    index: int
    """Of the ciphertext that it came from."""


@dataclass(frozen=True)
class Locked:
    reason: str
    """Completes "it cannot be decrypted, because ..."."""
    lost: bool = False
    """The key is gone, and not just out of this run's reach."""
    code: Code = Code.BLOCKED


class Keyring:
    def __init__(self, cloud: Cloud) -> None:
        self._ledger = Ledger(cloud, "key", "secrets")
        self._downloaded: dict[str, Key | Locked] = {}
        self._sealing: Key | None = None
        self._unsettled = False

    @cached_property
    def given(self) -> Key | None:
        text = os.environ.get(VARIABLE, "").strip()
        if 0 < len(text) < SHORTEST:
            raise InvalidInput(f"{VARIABLE} must have at least {SHORTEST} characters. {key_images.SET_VARIABLE}")
        return Key(VARIABLE, os.fsencode(text)) if text else None

    def seal(self, secret: bytes, scope: str) -> Sealed:
        """Writes nothing. If the project has no key yet, the result serves for planning only: see `settle`."""
        return self._sealing_key().seal(secret, scope)

    def establish(self, timeout: float) -> None:
        """Make the key if the project has none."""
        self._sealing_key()
        self.settle(timeout)

    def settle(self, timeout: float) -> bool:
        """Make the key, if `seal` has had to do without. True if so: what it sealed has to be sealed again."""
        if not self._unsettled:
            return False
        with Lease(self._ledger, timeout=timeout, nested=True):
            self._sealing = key = key_images.establish(self._ledger)
        self._downloaded[key.name], self._unsettled = key, False
        return True

    def open(self, sealed: Sealed) -> Opened | Locked:
        """The newest of its ciphertexts that can be opened."""
        locks = []
        for index, ciphertext in reversed(list(enumerate(sealed.ciphertexts))):
            found = self._open(ciphertext)
            if isinstance(found, bytes):
                return Opened(found, index)
            locks.append(found)
        return min(locks, key=lambda it: it.lost, default=Locked("it was removed from the record", lost=True))

    def lock_on(self, sealed: Sealed) -> Locked | None:
        return found if isinstance(found := self.open(sealed), Locked) else None

    def _open(self, ciphertext: Ciphertext) -> bytes | Locked:
        for key in filter(None, (self._sealing, self.given)):
            if (secret := key.open(ciphertext)) is not None:
                return secret
        if ciphertext.key == VARIABLE:
            state = "is not the key that encrypted it" if self.given else "encrypted it, and is not set"
            return Locked(f"{VARIABLE} {state}", lost=bool(self.given))
        if isinstance(found := self._download(ciphertext.key), Locked):
            return found
        secret = found.open(ciphertext)
        return Locked(f"its key, the hidden image {found.name}, does not fit", lost=True) if secret is None else secret

    def _download(self, name: str) -> Key | Locked:
        if name not in self._downloaded:
            try:
                key = None if name == _UNSAVED else key_images.download(self._ledger, name)
                self._downloaded[name] = key or Locked(f"its key, the hidden image {name}, is gone", lost=True)
            except CloudError as error:
                said = str(error).rstrip(".")
                self._downloaded[name] = Locked(f"its key cannot be downloaded: {said}", code=error.code)
        return self._downloaded[name]

    def _sealing_key(self) -> Key:
        self._sealing = self._sealing or self.given or self._stored()
        return self._sealing

    def _stored(self) -> Key:
        """A lease may be that of a killed run, which `settle` then clears up after."""
        images, leases = self._ledger.read_with_lease()
        found = (self._download(it.id) for it in key_images.usable(images))
        key = next((it for it in found if isinstance(it, Key)), None)
        self._unsettled = key is None or bool(leases)
        return key or Key(_UNSAVED, key_images.new_material())
