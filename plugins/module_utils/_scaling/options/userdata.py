# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A recipe's userdata, from the task's text to what a record may hold, and back."""

from __future__ import annotations

import base64
from collections.abc import Callable
from dataclasses import replace

from ..._cloud.connection import Cloud
from ..._cloud.keyring import Keyring, Locked, Opened
from ..._core.errors import Refused
from ..._core.sealing import Sealed
from ..model.codec import rebuilt
from ..model.group import Group
from ..model.spec import LaunchSpec
from ..model.userdata import specs_of

WITH_THE_KEY = "Run again with the key. If it came from FLOTILLA_KEY and is lost for good, set that to a new one."


def sealed(keys: Keyring, spec: LaunchSpec, scope: str) -> LaunchSpec:
    return _with(spec, keys.seal(base64.b64decode(spec.userdata), scope)) if spec.userdata else spec


def in_clear(keys: Keyring, spec: LaunchSpec) -> LaunchSpec | Locked:
    """As a task would give it."""
    if spec.sealed_userdata is None:
        return spec
    found = keys.open(spec.sealed_userdata)
    return found if isinstance(found, Locked) else spec.with_userdata(found.secret)


def for_group(cloud: Cloud, wanted: LaunchSpec, group: Group, scope: str, warn: Callable[[str], None]) -> LaunchSpec:
    """The recipe, sealed. Userdata that the group has already keeps its id, so that nobody becomes outdated by it.

    So does userdata that is given again for one whose key is lost, since nothing can tell whether it is the same.
    """
    keys, known = cloud.keys, [it.sealed_userdata for it in specs_of(group) if it.sealed_userdata]
    given = in_clear(keys, wanted)
    if isinstance(given, Locked):
        if same := next((it for it in known if wanted.sealed_userdata and _overlap(it, wanted.sealed_userdata)), None):
            return _with(wanted, same)
        raise Refused(
            f"Group '{group.name}' cannot take that version of '{scope}': its userdata cannot be decrypted, because "
            f"{given.reason}. Run with the key, or publish the userdata again with launch_config. Nothing was changed.",
            code=given.code,
        )
    secret = base64.b64decode(given.userdata or "")
    for each in known if secret else ():
        if isinstance(found := keys.open(each), Opened) and found.secret == secret:
            return _with(wanted, _confirmed(each, found.index))
    wanted = sealed(keys, wanted, scope)
    if (new := wanted.sealed_userdata) is None:
        return wanted
    if old := next((it for it in known if it.id == new.id), None) or _lost(keys, group, wanted, new):
        warn(
            f"Group '{group.name}' could not decrypt its userdata, and goes on with this task's. Nothing can tell "
            "whether its members have that, so they stay, with the drift `userdata`. If the userdata has changed, run "
            "with `rollout: {drifted: true}`."
        )
        again = replace(new.ciphertexts[-1], since=int(cloud.compute.now()))
        return _with(wanted, replace(old, ciphertexts=(*old.ciphertexts, again)))
    return wanted


def shared_with(group: Group, spec: LaunchSpec) -> Group:
    """With all that `for_group` has learned of that userdata, in each of the group's recipes that has it."""
    new = spec.sealed_userdata
    return rebuilt(group, Sealed, lambda it: new if new and it.id == new.id else it) if new else group


def _lost(keys: Keyring, group: Group, wanted: LaunchSpec, new: Sealed) -> Sealed | None:
    """The group's userdata, if its key is lost and nothing shows that the new one is another."""
    spec, old = group.spec, group.spec.sealed_userdata
    if old is None or not isinstance(lock := keys.open(old), Locked):
        return None
    if not lock.lost:
        raise Refused(
            f"The userdata of group '{group.name}' cannot be decrypted, because {lock.reason}. {WITH_THE_KEY} "
            "Nothing was changed.",
            code=lock.code,
        )
    rejected = group.rejection and group.rejection.spec.sealed_userdata
    if rejected and rejected.id != old.id:  # it may be either, and the one that failed must not pass for the good one
        return None
    words = spec.substitute != wanted.substitute or spec.sealed_placeholders == wanted.sealed_placeholders
    return old if words and len(old.ciphertexts[-1].data) == len(new.ciphertexts[-1].data) else None


def _confirmed(known: Sealed, index: int) -> Sealed:
    """The key of an earlier ciphertext is back, and shows that the userdata was the same all along."""
    later = (replace(it, since=0) for it in known.ciphertexts[index + 1 :])
    return replace(known, ciphertexts=(*known.ciphertexts[: index + 1], *later))


def _overlap(one: Sealed, other: Sealed) -> bool:
    return not {it.data for it in one.ciphertexts}.isdisjoint(it.data for it in other.ciphertexts)


def _with(spec: LaunchSpec, secret: Sealed) -> LaunchSpec:
    return replace(spec, userdata=None, sealed_userdata=secret, sealed_placeholders=spec.userdata_placeholders)
