# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Records: JSON documents kept as private, hidden Glance images without data. See docs/contributing/state.md.

A record is never patched. Its next generation has an id derived from its own, and Glance refuses a second use of
an id, so appending is a compare-and-swap. A first generation has no predecessor, and its id cannot come from the
name alone, since a deleted id stays taken for ever. It comes from the name and the time instead; two writers who
straddle a tick are caught by a listing after the write.
"""

from __future__ import annotations

import hashlib
import json
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._core.errors import AccessRuleMissing, CloudError, Code, FlotillaError, Refused
from .._core.times import format_time, parse_time
from . import old_formats, packing
from .connection import Cloud
from .replies import Json

FORMAT = 3
LARGEST = 1_040_000
"""Characters of one document, as it is stored. A proxy in front of Glance commonly stops at 1 MiB."""

_NAMESPACE = uuid.UUID("6f0c1d0e-5b1f-4c58-9d55-f107111a0001")
_CHUNK = 60_000  # a property holds 65,535 bytes
_PACKED = "packed:"
_TICK = 5
_TRIES = 20
_LEASE = "_lease"
_LEASE_FORMAT = 1  # a run of any release has to know who holds a lease, and for how long
_NO_ROOM = (
    "The project's image quota (image_count_total) is full. flotilla.openstack keeps its records as hidden images, "
    "and any run that writes, a teardown too, needs room for 3 more while it lasts. Have the quota raised, or make "
    "room with `openstack image delete`. Of what `openstack image list --hidden` shows, you may delete a version "
    "that no group uses (flotilla/launch_config/NAME/VERSION) and, while nothing runs, a lease (flotilla/..._lease/). "
    "Never delete a key (flotilla/key/)."
)


class Conflict(FlotillaError):
    """Someone else wrote the next generation first."""

    code = Code.CONFLICT


@dataclass(frozen=True)
class Record:
    id: str
    kind: str
    name: str
    generation: int
    created: float
    image: Json = field(repr=False, compare=False)

    def check_format(self) -> None:
        found = str(self.image.get("flotilla_format", ""))
        if found.isdecimal() and int(found) > FORMAT:
            raise Refused(
                f"{self.title} has format {found}, which this release of flotilla.openstack cannot read. "
                "Upgrade the collection.",
                code=Code.BAD_RECORD,
            )

    @property
    def of_old_format(self) -> bool:
        return self.image.get("flotilla_format") in ("1", "2")

    def data(self) -> Json:
        """The document in today's format, or a refusal if this release cannot read it whole. Do not change it."""
        return self._document

    @cached_property
    def _document(self) -> Json:
        self.check_format()
        text, found = self._joined("data"), self.image.get("flotilla_format")
        intact = self.generation and _sha256(text) == self.image.get("flotilla_sha256")
        if not intact or found not in ("1", "2", "3"):
            raise self.corrupt("its properties were changed")
        try:
            data = dict(json.loads(packing.unpack(text.removeprefix(_PACKED)) if text.startswith(_PACKED) else text))
            if found != "3" and self.kind == "scaling_group":
                notes = self._joined("notes")
                whole = _sha256(notes) == self.image.get("flotilla_notes_sha256")
                return old_formats.upgraded(data, json.loads(notes) if whole else {})
        except (TypeError, ValueError):
            raise self.corrupt("it holds no JSON object") from None
        return data

    def _joined(self, part: str) -> str:
        chunks: list[str] = []
        while (chunk := self.image.get(f"flotilla_{part}_{len(chunks)}")) is not None:
            chunks.append(chunk)
        return "".join(chunks)

    def corrupt(self, cause: str) -> Refused:
        return Refused(
            f"{self.title} is corrupt: {cause}. Restore the image's properties, or delete that image "
            "and run the task that gives the recipe.",
            code=Code.BAD_RECORD,
        )

    @property
    def title(self) -> str:
        return f"The record of {self.kind} '{self.name}' (hidden image {self.id})"


class Ledger:
    """The generations of one record. A record and its lease share a key, so that one listing shows both."""

    def __init__(self, cloud: Cloud, kind: str, name: str) -> None:
        self.cloud = cloud
        self.kind = kind
        self.name = name
        self._key = _sha256(f"{cloud.region}/{kind.removesuffix(_LEASE)}/{name}")
        self._guarded = not kind.endswith(_LEASE)

    def lease(self) -> Ledger:
        return Ledger(self.cloud, self.kind + _LEASE, self.name)

    def read(self) -> list[Record]:
        """Every generation, the oldest first."""
        return _list(self.cloud, flotilla_key=self._key, flotilla_kind=self.kind)

    def read_with_lease(self) -> tuple[list[Record], list[Record]]:
        found = _list(self.cloud, flotilla_key=self._key)
        return [r for r in found if r.kind == self.kind], [r for r in found if r.kind != self.kind]

    def generation(self, number: int) -> Record | None:
        found = _list(self.cloud, flotilla_key=self._key, flotilla_kind=self.kind, flotilla_generation=str(number))
        return found[-1] if found else None

    def latest(self) -> Record | None:
        """Fetches one image, however many generations there are. Their names end in the padded number."""
        query = _query(self.cloud, flotilla_key=self._key, flotilla_kind=self.kind, sort="name:desc", limit="1")
        found = _own(self.cloud, self.cloud.image.get("/images", params=query)["images"])
        return found[0] if found else None

    def append(self, data: Json, *, after: Record | None, generation: int = 0, holds_data: bool = False) -> Record:
        """Write the generation that follows `after`, or raise Conflict."""
        nonce = uuid.uuid4().hex
        body = self._body(data, generation or (after.generation + 1 if after else 1), nonce)
        body |= {"disk_format": "raw", "container_format": "bare"} if holds_data else {}
        seed = after.id if after else f"{self.cloud.project_id}/{self._key}/{self.kind}/{self._tick()}"
        for attempt in range(_TRIES):
            image = self._create({**body, "id": str(uuid.uuid5(_NAMESPACE, f"{seed}/{attempt}"))})
            if image and after:
                return _record(image)
            present = self.read()
            # Ours may be there after a 409 too: the reply to an earlier copy of the request was lost.
            mine = _record(image) if image else next((r for r in present if r.image["flotilla_nonce"] == nonce), None)
            others = [record for record in present if record != mine]
            if mine and (after or not others):
                return mine
            if mine:
                self.delete([mine])
            if mine or (others[-1] if others else None) != after:
                break
            # Nobody has moved on, so the id is only used up: by a deleted image, or by another project.
        raise Conflict(f"Another run changed {self.kind} '{self.name}' at the same moment. Run again.")

    def rewrite(self, record: Record, data: Json) -> None:
        """Put other data in a generation's place. Only for the holder of the lease. Until it ends there are both."""
        body = {
            **self._body(data, record.generation, uuid.uuid4().hex),
            "flotilla_created": format_time(record.created),
        }
        key = str(uuid.uuid4())
        if not self._create({**body, "id": key}):  # the reply to an earlier copy of the request was lost
            self.cloud.image.get(f"/images/{key}")
        self.delete([record])

    def delete(self, records: Iterable[Record]) -> None:
        """The oldest first, so that an interruption never leaves an old generation looking like the latest."""
        for record in sorted(records, key=lambda record: record.generation):
            self.cloud.image.send("DELETE", f"/images/{record.id}", tolerate=(404,), guarded=self._guarded)

    def _tick(self) -> int:
        return int(self.cloud.image.now() // _TICK)

    def text(self, data: Json, *, spare: int = 0) -> str:
        """The data as it is stored. Refuses what would leave fewer than `spare` characters free."""
        text = as_stored(data)
        if len(text) + spare > LARGEST:
            raise Refused(
                f"The record of {self.kind} '{self.name}' would need {len(text) + spare:,} characters, and may not "
                f"exceed {LARGEST:,}. Use less userdata or metadata, or fewer members or resources for each."
            )
        return text

    def _body(self, data: Json, generation: int, nonce: str) -> Json:
        text = self.text(data)
        return {
            "name": f"flotilla/{self.kind}/{self.name}/{generation:010}",
            "visibility": "private",
            "os_hidden": True,
            **({"owner": self.cloud.project_id} if self.cloud.visits else {}),
            "flotilla_format": str(_LEASE_FORMAT if self.kind.endswith(_LEASE) else FORMAT),
            "flotilla_region": _sha256(self.cloud.region),
            "flotilla_key": self._key,
            "flotilla_kind": self.kind,
            "flotilla_name": self.name,
            "flotilla_generation": str(generation),
            "flotilla_nonce": nonce,
            "flotilla_sha256": _sha256(text),
            **{f"flotilla_data_{n}": text[at : at + _CHUNK] for n, at in enumerate(range(0, len(text), _CHUNK))},
        }

    def _create(self, body: Json) -> Json | None:
        """None if the id is taken."""
        try:
            reply = self.cloud.image.send("POST", "/images", body=body, tolerate=(409,), guarded=self._guarded)
        except CloudError as error:
            if error.status not in (403, 413) or isinstance(error, AccessRuleMissing):
                raise
            if error.status == 413 and "image_count_total" in error.detail:
                raise Refused(_NO_ROOM, code=Code.QUOTA) from None
            raise Refused(
                f"This cloud does not let these credentials create images, and flotilla.openstack keeps its records "
                f"as hidden Glance images without data. {error} It needs the `member` role, Glance's `add_image` and "
                "`delete_image` policies, and room in the image quota.",
                code=error.code,
            ) from None
        return None if reply.status == 409 else reply.body


def as_stored(data: Json) -> str:
    """What fits one property stays JSON, for people to read."""
    text = json.dumps(data, separators=(",", ":"), sort_keys=True)  # ASCII: Glance refuses 4-byte characters
    return text if len(text) <= _CHUNK else _PACKED + packing.pack(text)


def read_all(cloud: Cloud, kind: str) -> dict[str, list[Record]]:
    """Every record of a kind in this project and region, by name, the oldest generation first."""
    by_name: dict[str, list[Record]] = {}
    for record in _list(cloud, flotilla_kind=kind, flotilla_region=_sha256(cloud.region)):
        by_name.setdefault(record.name, []).append(record)
    return dict(sorted(by_name.items()))


def read_all_leases(cloud: Cloud, kind: str) -> dict[str, list[Record]]:
    return read_all(cloud, kind + _LEASE)


def _query(cloud: Cloud, **filters: str) -> dict[str, Any]:
    return {"os_hidden": "true", "owner": cloud.project_id, "limit": "200", **filters}


def _list(cloud: Cloud, **filters: str) -> list[Record]:
    return _own(cloud, cloud.image.list("/images", "images", params=_query(cloud, **filters)))


def _own(cloud: Cloud, images: Iterable[Json]) -> list[Record]:
    records = (_record(image) for image in images if image.get("owner") == cloud.project_id)
    return sorted(records, key=lambda record: (record.generation, record.created))


def _record(image: Json) -> Record:
    generation = str(image.get("flotilla_generation", ""))
    return Record(
        id=image["id"],
        kind=image.get("flotilla_kind", ""),
        name=image.get("flotilla_name", ""),
        generation=int(generation) if generation.isdecimal() else 0,
        created=parse_time(image.get("flotilla_created") or image["created_at"]),
        image={"flotilla_nonce": "", **image},
    )


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
