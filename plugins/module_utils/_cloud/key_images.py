# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A key as the data of a private image. By Glance's default policy a member may download that, and a reader may not."""

from __future__ import annotations

import secrets

from .._core.errors import AccessRuleMissing, CloudError, Refused
from .._core.sealing import Key
from .records import Ledger, Record
from .service import ATTEMPTS, TRANSIENT, backoff

VARIABLE = "FLOTILLA_KEY"
SET_VARIABLE = (
    f"Set the environment variable {VARIABLE} to the output of `openssl rand -base64 32`, and to that same value "
    "for every later run, healing and autoscaling too."
)
_UNFINISHED = ("queued", "saving", "killed")


def new_material() -> bytes:
    """Text, so that a saved copy of the image can serve as the variable."""
    return secrets.token_hex(32).encode()


def usable(images: list[Record]) -> list[Record]:
    return [it for it in images if (it.image.get("status"), it.image.get("visibility")) == ("active", "private")]


def download(ledger: Ledger, image_id: str) -> Key | None:
    """None if the image is gone, or has no data."""
    reply = ledger.cloud.image.send("GET", f"/images/{image_id}/file", tolerate=(404,))
    return Key(image_id, reply.content.strip()) if reply.status == 200 and reply.content.strip() else None


def establish(ledger: Ledger) -> Key:
    """The ledger's key, made now if it has none. Only for the holder of its lease, who clears away empty images."""
    images = ledger.read()
    ledger.delete(left_over := [it for it in images if it.image.get("status") in _UNFINISHED])
    for image in usable(images):
        if key := download(ledger, image.id):
            return key
    kept = [it for it in images if it not in left_over]
    image = ledger.append({}, after=kept[-1] if kept else None, holds_data=True)
    try:
        download(ledger, image.id)  # while it is empty nobody uses it, so it can still be deleted
        return _fill(ledger, image.id)
    except CloudError as error:
        if error.status is None or error.status in TRANSIENT:
            raise
        ledger.delete(it for it in ledger.read() if it.image.get("status") in _UNFINISHED)
        if isinstance(error, AccessRuleMissing):
            raise
        raise Refused(
            "Userdata is stored encrypted, with a key that is the data of a private image, but this cloud does not let "
            f"these credentials upload and download that. {error} {SET_VARIABLE}",
            code=error.code,
            unchanged=True,
        ) from None


def _fill(ledger: Ledger, image_id: str) -> Key:
    """A 409 means that an earlier copy of the request has arrived. What counts is what can be read back."""
    cloud, material = ledger.cloud, new_material()
    for attempt in range(1, ATTEMPTS + 1):
        cloud.image.send("PUT", f"/images/{image_id}/file", body=material, tolerate=(409,))
        if key := download(ledger, image_id):
            return key
        cloud.sleep(backoff(attempt))
    raise CloudError(f"Glance has not stored the data of the key image {image_id}. Run again.")
