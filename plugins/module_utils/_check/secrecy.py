# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether userdata can be stored encrypted on this cloud, and whether its policy lets a reader get at it all the same.

No API shows a policy, so the only way to know what a reader may do is to ask as one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._cloud import key_images
from .._cloud.connection import Cloud
from .._cloud.key_images import SET_VARIABLE, VARIABLE
from .._cloud.records import Ledger
from .._cloud.service import Service
from .._core.errors import FlotillaError
from .._core.times import format_time
from .findings import Obstacle, Secrecy

Services = Callable[[str], Service]

_CREDENTIAL = "flotilla-cloud-check"
_CREDENTIAL_SECONDS = 300
_AS_READER = "Run this check with credentials that have only the role `reader`, once the project has a group."


def look(cloud: Cloud) -> Secrecy:
    """Without a write."""
    try:
        given = cloud.keys.given
    except FlotillaError as error:
        return Secrecy(no_key=Obstacle(str(error), ""))
    if cloud.roles != {"reader"}:
        return _unknown("it takes the probe", "Run this check with `probe`.")
    try:
        query = {"os_hidden": "true", "owner": cloud.project_id, "visibility": "private", "limit": 1}
        for image in cloud.image.get("/images", params=query)["images"]:
            return _shown_to_reader(cloud.service, image["id"], key_is_image=not given)
    except FlotillaError as error:
        return _unknown(str(error), "")
    return _unknown("the project has no record to try it on", _AS_READER)


def probe(ledger: Ledger) -> Secrecy:
    """For the holder of the probe's lease, who removes the images afterwards."""
    cloud = ledger.cloud
    try:
        given = cloud.keys.given
        image_id = ledger.append({}, after=None).id if given else key_images.establish(ledger).name
    except FlotillaError as error:
        return Secrecy(no_key=Obstacle(error.cause, ""))
    try:
        with _as_reader(cloud) as services:
            return _shown_to_reader(services, image_id, key_is_image=not given)
    except FlotillaError as error:
        return _unknown(f"no application credential with only that role could be used: {error}", _AS_READER)


def _shown_to_reader(services: Services, image_id: str, *, key_is_image: bool) -> Secrecy:
    """Glance applies its policy to an image without data too."""
    download = services("image").send("GET", f"/images/{image_id}/file", tolerate=(403, 404))
    listing = services("compute").send("GET", "/servers/detail", params={"limit": 1}, tolerate=(403,))
    by_glance = Obstacle(
        "Glance's policy lets a reader download images, and so the key that encrypts userdata and variables.",
        f"{SET_VARIABLE} Then rotate the secrets that are in those.",
    )
    by_nova = Obstacle(
        f"Nova's policy shows each server's userdata to a reader, with or without {VARIABLE}.",
        "Keep secrets out of userdata, or ask the operator to restrict `os-extended-server-attributes`.",
    )
    shown = any("OS-EXT-SRV-ATTR:user_data" in it for it in listing.body.get("servers", ()))
    return Secrecy(
        key_shown=by_glance if key_is_image and download.status < 300 else None,
        userdata_shown=by_nova if shown else None,
        tried=True,
    )


def _unknown(why: str, remedy: str) -> Secrecy:
    return Secrecy(
        key_shown=Obstacle(f"Whether a reader may download the key is not known: {why.rstrip('.')}.", remedy)
    )


@contextmanager
def _as_reader(cloud: Cloud) -> Iterator[Services]:
    """By an application credential of the caller's own. One that a killed probe leaves expires soon."""
    path, name = f"/users/{cloud.user_id}/application_credentials", f"{_CREDENTIAL}-{cloud.project_id}"

    def remove() -> None:
        for left in cloud.identity.get(path, params={"name": name})["application_credentials"]:
            if left["name"] == name:
                cloud.identity.delete(f"{path}/{left['id']}")

    remove()
    expires = format_time(cloud.image.now() + _CREDENTIAL_SECONDS)
    try:
        wanted = {"name": name, "roles": [{"name": "reader"}], "expires_at": expires}
        made = cloud.identity.post(path, {"application_credential": wanted}).body["application_credential"]
        yield lambda service_type: cloud.service_as(service_type, made["id"], made["secret"])
    finally:
        remove()
