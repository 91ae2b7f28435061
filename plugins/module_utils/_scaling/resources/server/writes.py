# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a server."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from urllib.parse import quote

from ...._cloud import compute
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import Refused
from ...._core.frozen import frozen
from ...model.context import Context, Site
from ...model.marks import METADATA_KEY, Mark
from ...model.phases import BootOptions
from ...model.plan import Items, Problem, Write
from ...model.snapshot import Effect, Server
from .reading import server_of

_DOTS = frozenset({".", ".."})
"""Nova takes them as keys and tags, but at the end of a URL they name the whole list, or the server itself."""


@frozen
class OnServer(Write):
    server: Server

    @property
    def subject(self) -> str:
        return self.server.id


@frozen
class CreateServer(OnServer):
    """`server` is as it should be. `parts` make up the request, and a later one overrides an earlier."""

    action = "create_server"
    boots = True

    parts: Sequence[BootOptions] = field(repr=False)

    def quota(self) -> Mapping[str, int]:
        total: Counter[str] = Counter()
        for part in self.parts:
            total.update(part.quota)
        return total

    def expected(self) -> Effect:
        return self._effect(replace(self.server, status="ACTIVE", launched=1))

    def send(self, cloud: Cloud) -> Effect:
        server: Json = {name: value for part in self.parts for name, value in (part.server or {}).items()}
        hints: Json = {name: value for part in self.parts for name, value in (part.hints or {}).items()}
        made = cloud.compute.post("/servers", {"server": server, "os:scheduler_hints": hints}).body["server"]
        return self._effect(replace(self.server, id=made["id"], created=cloud.compute.now()))

    def _effect(self, server: Server) -> Effect:
        patches = (part.attaches(server.id) for part in self.parts if part.attaches)
        return Effect(made=(server,), patch={key: fields for patch in patches for key, fields in patch.items()})


@frozen
class DeleteServer(OnServer):
    action = "delete_server"

    serving: bool = False
    """It has run, as the member."""
    replaced: bool = False
    frees: Mapping[str, int] = field(default_factory=dict)
    stopped: bool = False
    """The group has stopped it, for the sake of a disk."""

    @property
    def takes_down(self) -> bool:
        return self.serving

    def quota(self) -> Mapping[str, int]:
        return {name: -amount for name, amount in self.frees.items()}

    def expected(self) -> Effect:
        return Effect(drop=(self.server.id,))

    def send(self, cloud: Cloud) -> Effect:
        server = self.server
        if server.status == "BUILD" and server.attachments and not server.going:
            found = compute.server(cloud, server.id)
            if found and server_of(found).launched:  # by now its guest may write to a volume, so it is planned anew
                return Effect(put=(server_of(found),))
        if self.replaced or self.stopped or (not server.going and "admin" in cloud.roles):
            self._look_again(cloud)
        if server.status == "SOFT_DELETED":  # it keeps its ports and volumes until it is reclaimed
            cloud.compute.send("POST", f"/servers/{server.id}/action", body={"forceDelete": None}, tolerate=(404,))
            return Effect(patch={server.id: {"task": "deleting", "status": "DELETED"}})
        cloud.compute.delete(f"/servers/{server.id}")
        return Effect(patch={server.id: {"task": "deleting"}})

    def _look_again(self, cloud: Cloud) -> None:
        """Nova deletes a busy server for anyone, and a locked one for an admin."""
        found = compute.server(cloud, self.server.id)
        now = server_of(found) if found else None
        if now is None or now.going:
            return
        as_left = self.stopped and (now.status, now.task) == (self.server.status, self.server.task)
        if self.stopped and not as_left and (now.status, now.task) != ("SHUTOFF", None):
            raise Refused(f"It was shut down, and is now {now.task or now.status}. Run again.")
        if now.locked or (self.replaced and now.busy and not self.stopped):
            raise Refused(f"It is {'locked' if now.locked else 'busy'}. Run again once that has ended.")
        if self.serving and any(dies and not self.server.attachments.get(key) for key, dies in now.attachments.items()):
            raise Refused("A volume has just been attached that would be deleted with it. Run again.")


def has_served(context: Context, site: Site, server: Server) -> bool:
    ran = bool(server.launched) and not server.going and server.id not in context.memory.rejected
    return ran and not site.trial and not server.rehearsal


def require_unlocked(site: Site, server: Server) -> Items:
    """Nova would let an admin through."""
    if server.locked:
        yield Problem(f"{site.member.name} ({server.id}) is locked, so it was not deleted. Unlock it and run again.")


@frozen
class MarkServer(OnServer):
    action = "mark_server"

    mark: Mark | None
    """None if only the tags are to be set."""
    tags: tuple[str, ...]

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"tags": self.tags, **({"mark": self.mark} if self.mark else {})}})

    def send(self, cloud: Cloud) -> Effect:
        path = f"/servers/{self.server.id}"
        if self.mark:
            cloud.compute.post(f"{path}/metadata", {"metadata": {METADATA_KEY: str(self.mark)}}, repeatable=True)
        for tag in (it for it in self.tags if it not in self.server.tags):  # the whole list would drop a newer one
            cloud.compute.put(f"{path}/tags/{quote(tag, safe='')}")
        return self.expected()


@frozen
class UpdateServer(OnServer):
    """It names each item that it sets or removes, so that those of others stay whenever they were added."""

    action = "update_server"

    mark: Mark | None
    metadata: Mapping[str, str]
    without_keys: tuple[str, ...]
    tags: tuple[str, ...]
    without_tags: tuple[str, ...]
    description: str | None

    def expected(self) -> Effect:
        server = self.server
        kept = {key: value for key, value in server.metadata.items() if key not in self.without_keys}
        tags = (*(tag for tag in server.tags if tag not in self.without_tags), *self.tags)
        fields = {"metadata": {**kept, **self.metadata}, "tags": tags, "description": self.description}
        return Effect(patch={server.id: {**fields, "mark": self.mark}})

    def send(self, cloud: Cloud) -> Effect:
        """What goes comes first, to make room within Nova's limits. The mark comes last."""
        path, wanted = f"/servers/{self.server.id}", self.expected().patch[self.server.id]
        if _DOTS.isdisjoint((*self.without_keys, *self.without_tags, *self.tags)):
            for key in self.without_keys:
                cloud.compute.delete(f"{path}/metadata/{quote(key, safe='')}")
            for tag in self.without_tags:
                cloud.compute.delete(f"{path}/tags/{quote(tag, safe='')}")
            for tag in self.tags:
                cloud.compute.put(f"{path}/tags/{quote(tag, safe='')}")
        else:
            cloud.compute.put(f"{path}/metadata", {"metadata": wanted["metadata"]})
            cloud.compute.put(f"{path}/tags", {"tags": list(wanted["tags"])})
        if self.description != self.server.description:
            cloud.compute.put(path, {"server": {"description": self.description}})
        items = {**self.metadata, METADATA_KEY: str(self.mark)}
        cloud.compute.post(f"{path}/metadata", {"metadata": items}, repeatable=True)
        return Effect(patch={self.server.id: {**wanted, "updated": cloud.compute.now()}})
