# SPDX-License-Identifier: GPL-3.0-or-later
"""What the walk knows: what it asked for, and what it saw in the cloud. Nothing here comes from the collection."""

import re
from dataclasses import dataclass, field

KINDS = ("servers", "ports", "floating_ips", "volumes", "security_groups")
KEY = "deploy"
BAD = "bad"
"""No server boots from an image whose name starts with this."""
HAND_MADE_PAIR = "127.9.0.2"
HAND_MADE_LABEL = "audited"
USERDATA = "%name% %fixed_ip% %floating_ip% 100%"


def mark(thing):
    """The words of a resource's mark, as docs/contributing/state.md describes them."""
    return dict(re.findall(r"(\w+)=(\S+)", thing.get("metadata", {}).get("flotilla") or thing["description"] or ""))


@dataclass(frozen=True)
class Wish:
    """The settings that a group was last given."""

    name: str
    image: str
    size: int
    boots: bool = True
    volume_size: int | None = None
    retain_volume: bool = False
    retain_address: bool = False
    protected: frozenset = frozenset()
    fixed_ips: tuple = ()
    vip: str | None = None
    standby: frozenset = frozenset()
    stopped: bool = False
    flavor: str = "m1.tiny"
    label: str = "first"
    """A metadata item and a tag of the recipe."""

    @property
    def kept(self):
        """The members that no scale-in, rollout or healing takes."""
        return self.protected | self.standby

    def is_out(self, member):
        return self.stopped or member in self.standby

    @property
    def launch_spec(self):
        spec = {"image": self.image, "flavor": self.flavor, "key_name": KEY, "substitute": True, "userdata": USERDATA}
        spec |= {"metadata": {self.label: "%name%"}, "tags": [self.label]}
        spec["nics"] = [{"net-name": "private", "allowed_address_pairs": self.vip}]
        if self.volume_size:
            spec["data_volumes"] = [{"name": "data", "size": self.volume_size, "retain": self.retain_volume}]
        return spec

    @property
    def floating_ip(self):
        return {"network": "public", "retain": self.retain_address}


@dataclass(frozen=True)
class Task:
    """One run of a module, with the group's settings after it and the members that it is asked to replace."""

    module: str
    options: dict
    wish: Wish
    replaces: frozenset = frozenset()
    arrives: frozenset = frozenset()
    leaves: frozenset = frozenset()
    """The ids of what it adopts, and of what it detaches."""
    updates: frozenset = frozenset()
    """The members that are to get the recipe on the server that they have."""

    @property
    def purges(self):
        return self.options.get("purge", False)


@dataclass(frozen=True)
class Origin:
    group: str
    member: str | None


@dataclass
class World:
    """A thing is a group's if it appeared during a run on that group. All else is someone's own, whatever it says."""

    project: object
    wishes: dict = field(default_factory=dict)
    adopted: set = field(default_factory=set)
    origins: dict = field(default_factory=dict)
    retained: set = field(default_factory=set)
    deleted: set = field(default_factory=set)
    """The key pair and the images that were deleted by hand."""
    asleep: set = field(default_factory=set)
    """The servers that were stopped with their group."""
    resized: set = field(default_factory=set)
    """The servers that were resized by hand."""
    cloud: dict = field(default_factory=dict)

    def look(self):
        self.cloud = {kind: {it["id"]: it for it in getattr(self.project, kind)()} for kind in KINDS}
        return self.cloud

    def credit(self, group, before):
        """Note what a run has made. Its mark is read only now, before anyone can edit it, and only for the slot."""
        for kind in KINDS:
            for key in self.cloud[kind].keys() - before[kind].keys():
                slot = mark(self.cloud[kind][key]).get("slot")
                self.origins[key] = Origin(group, f"{group}-{slot}" if slot else None)

    def hand_over(self, task):
        """What is adopted is the group's from here on, and what is detached is someone's own."""
        self.adopted |= task.arrives
        for kind in KINDS:
            for key in task.arrives & self.cloud[kind].keys():
                self.origins[key] = Origin(task.wish.name, f"{task.wish.name}-{mark(self.cloud[kind][key])['slot']}")
                self.retained |= {key} if kind in ("floating_ips", "volumes") else set()
        for key in task.leaves:
            del self.origins[key]
            self.retained.discard(key)

    def held(self, group, kind, cloud=None):
        """The group's things of one kind, by member. No member has two."""
        found = [
            (origin.member, thing)
            for key, thing in (cloud or self.cloud)[kind].items()
            if (origin := self.origins.get(key)) and origin.group == group
        ]
        assert len(dict(found)) == len(found), f"promise 5: a slot has two {kind}: {[name for name, it in found]}"
        return dict(sorted(found))

    def can_be_made(self, wish):
        """Whether all that the recipe names is there."""
        return not self.deleted & {KEY, wish.image}
