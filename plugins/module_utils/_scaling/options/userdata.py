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

    So does that of a recipe which is given again after its key was lost, since nothing can tell whether it is the same.
    """
    keys, known = cloud.keys, [it.sealed_userdata for it in specs_of(group) if it.sealed_userdata]
    given = in_clear(keys, wanted)
    if isinstance(given, Locked):
        if same := next((it for it in known if wanted.sealed_userdata and _overlap(it, wanted.sealed_userdata)), None):
            return _with(wanted, same)
        raise Refused(
            f"Group '{group.name}' cannot take that version of '{scope}': its userdata cannot be decrypted, because "
            f"{given.reason}. Run with the key, or publish the userdata again with launch_config.",
            code=given.code,
            unchanged=True,
        )
    secret = base64.b64decode(given.userdata or "")
    alike = [
        _with(wanted, _confirmed(each, found.index))
        for each in known
        if secret and isinstance(found := keys.open(each), Opened) and found.secret == secret
    ]
    digests = {it.digest for it in specs_of(group)}
    if unchanged := next((it for it in alike if it.digest in digests), None):
        return unchanged
    wanted = sealed(keys, wanted, scope)
    if (new := wanted.sealed_userdata) is None:
        return wanted
    damaged = None if alike else next((it for it in known if it.id == new.id), None)
    if old := damaged or _lost(keys, group, wanted, new):
        warn(
            f"Group '{group.name}' could not decrypt its userdata, and goes on with this task's. Nothing can tell "
            "whether its members have that, so they stay, with the drift `userdata`. If the userdata has changed, run "
            "with `rollout: {drifted: true}`."
        )
        again = replace(new.ciphertexts[-1], since=int(cloud.compute.now()))
        return _with(wanted, replace(old, ciphertexts=(*old.ciphertexts, again)))
    return alike[0] if alike else wanted


def shared_with(group: Group, spec: LaunchSpec) -> Group:
    """With all that the task has learned of its secrets, in each of the group's recipes that has them."""
    new = {it.id: it for it in (spec.sealed_userdata, spec.variables) if it}
    return rebuilt(group, Sealed, lambda it: new.get(it.id, it)) if new else group


def _lost(keys: Keyring, group: Group, wanted: LaunchSpec, new: Sealed) -> Sealed | None:
    """The userdata of one of the group's recipes, if its key is lost and nothing shows that `wanted` is another recipe.

    A new version never stands in for an earlier one's userdata: a rollback would boot what has just failed.
    """
    own = group.spec.sealed_userdata
    if own and (lock := keys.lock_on(own)) and not lock.lost:
        raise Refused(
            f"The userdata of group '{group.name}' cannot be decrypted, because {lock.reason}. {WITH_THE_KEY}",
            code=lock.code,
            unchanged=True,
        )
    possible = [it for it in specs_of(group) if _may_be(keys, it, wanted, new)]
    if group.rejection and group.rejection.spec in possible:  # the one that failed must not pass for a good one
        return None
    return possible[0].sealed_userdata if possible else None


def _may_be(keys: Keyring, spec: LaunchSpec, wanted: LaunchSpec, new: Sealed) -> bool:
    old = spec.sealed_userdata
    if old is None or _with(wanted, old).digest != spec.digest:
        return False
    same_size = len(old.ciphertexts[-1].data) == len(new.ciphertexts[-1].data)
    return same_size and isinstance(lock := keys.open(old), Locked) and lock.lost


def _confirmed(known: Sealed, index: int) -> Sealed:
    """The key of an earlier ciphertext is back, and shows that the userdata was the same all along."""
    later = (replace(it, since=0) for it in known.ciphertexts[index + 1 :])
    return replace(known, ciphertexts=(*known.ciphertexts[: index + 1], *later))


def _overlap(one: Sealed, other: Sealed) -> bool:
    return not {it.data for it in one.ciphertexts}.isdisjoint(it.data for it in other.ciphertexts)


def _with(spec: LaunchSpec, secret: Sealed) -> LaunchSpec:
    return replace(spec, userdata=None, sealed_userdata=secret, sealed_placeholders=spec.userdata_placeholders)
