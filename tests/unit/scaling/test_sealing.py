# SPDX-License-Identifier: GPL-3.0-or-later
"""Sealed secrets are users' stored data. Field report 112."""

import base64
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.sealing import Key
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import LaunchSpec

KEY, OTHER = Key("image", b"k" * 32), Key("image", b"o" * 32)


@pytest.mark.parametrize("secret", [b"x", b"\x80", b"a\x80\0\0", b"\0" * 255, b"x" * 256, bytes(range(256)) * 191])
def test_only_its_key_opens_a_secret(secret):
    [ciphertext] = KEY.seal(secret, "web").ciphertexts
    assert (KEY.open(ciphertext), OTHER.open(ciphertext)) == (secret, None)


@pytest.mark.parametrize(
    "damage", [lambda it: it[:-8], lambda it: it[:20] + "AAAA" + it[24:], lambda it: "", str.lower]
)
def test_a_ciphertext_that_was_changed_does_not_open(damage):
    [ciphertext] = KEY.seal(b"secret", "web").ciphertexts
    assert KEY.open(replace(ciphertext, data=damage(ciphertext.data))) is None


def test_no_two_secrets_scopes_or_keys_share_an_id_or_a_nonce():
    all_sealed = [key.seal(text, scope) for key in (KEY, OTHER) for text in (b"a", b"b") for scope in ("web", "db")]
    assert len({it.id for it in all_sealed}) == 8
    assert len({base64.b64decode(it.ciphertexts[0].data)[:12] for it in all_sealed}) == 8


def test_the_length_of_a_short_secret_does_not_show():
    assert len({len(KEY.seal(b"x" * size, "web").ciphertexts[0].data) for size in range(1, 256)}) == 1


def test_the_format_does_not_change():
    """Records hold the ciphertext, and servers the digest."""
    sealed = KEY.seal(b"secret", "web")
    spec = LaunchSpec("image", "flavor", (), sealed_userdata=sealed)
    assert (spec.digest, sealed.ciphertexts[0].data[-24:]) == ("s96b0c059bb76f2bf", "E82Q73aXWg3TK6BuObJO5zo=")
