# SPDX-License-Identifier: GPL-3.0-or-later
"""The promises, checked around every write. It knows what guests really answer, and imports nothing of the product.

Of what the product stores it reads only the user's wishes: the size, the power, standby, protection and the terms.
"""

import json
import re
from contextlib import contextmanager
from copy import deepcopy
from functools import reduce
from itertools import product

from . import acts, metrics, readers
from .backups import Backups
from .project import OK, PORT


class Broken(BaseException):
    """A promise. It is no Exception, so that nothing in the product can catch it."""


def require(holds, promise, why):
    if not holds:
        raise Broken(f"Promise {promise}: {why}")


def marked_slot(text):
    found = re.match(r"flotilla/1 group=web .*\bslot=(\d+)", text or "")
    return int(found[1]) if found else None


def _amount(text, size, up):
    return (int(text[:-1]) * size + 99 * up) // 100 if text.endswith("%") else int(text)


_NAMING = {"launch_spec", "launch_config", "launch_config_version", "vars", "rolling_update", "rollout"}


def _at(wishes, *path):
    return reduce(lambda found, key: (found or {}).get(key), path, wishes)


def _takes_requests(entry):
    return entry["up"] and entry["weight"] and entry["protocol_port"] == PORT


def _is_in_other_hands(server):
    stopped = server["status"] == "SHUTOFF" and server.get("by_hand")
    return server["task"] or server["locked"] or stopped or server["status"] in ("SHELVED_OFFLOADED", "PAUSED")


def _is_off(server):
    return server["status"] in ("SHUTOFF", "SHELVED_OFFLOADED") and server["task"] != "powering-on"


class Oracle:
    def __init__(self, project, versions=None):
        self.project, self.versions = project, versions
        """`versions` is the oracle for promise 13, if the group has an application."""
        self.wishes = {}
        self.module, self.options = None, {}
        """The call that is running."""
        self.volumes_before = set()
        """Those that were there when it began."""
        self.dismissed = set()
        """The servers that a task has named for removal or detachment."""
        self.disabled = set()
        """The servers that somebody has disabled in their pools, and that no task has put back."""
        self.kept_out = set()
        """Those of them that the group had no work on, and that no task has since been told to put back."""
        self.secrets = set()
        """All userdata that a task has given."""
        self.shut_down = set()
        """What was stopped by the running call, or after its removal hook. That it could be spared was judged then."""
        self.backups = Backups(self, require)
        self.acts = acts.Acts(self, require)
        self._have_served = set()
        self._others = {}
        self._addresses = {}
        self._used_volumes = set()

    def guard(self, table, item):
        """It is somebody else's."""
        self._others[item["id"]] = (table, deepcopy(item))

    def note_disabling(self, server):
        """Before it happens."""
        slot, entries = self.slot_of(server), self.project.entries.values()
        own = [it for it in entries if self.project.server_at(it["address"]) is server]
        joined = sorted(it["pool_id"] for it in own if it["admin_state_up"])
        whole = len(own) == len(joined) and joined == sorted(
            it["pool_id"] for it in self.wishes.get("load_balancers", ())
        )
        wish, ended = self.staying.get(slot), self.wishes["history"][-1]["outcome"] == "succeeded"
        at_rest = wish and ended and not wish.keys() & {"replacement", "update", "asleep", "standby", "released"}
        self.disabled |= {server["id"]} if own else set()
        if own and whole and at_rest and server["on"] and len(self.members()[slot]) == 1 and not self.stopped:
            self.kept_out.add(server["id"])

    def to_put_back(self, options):
        """The servers on which a task may undo what was done by hand."""
        named = set(options.get("members", ()))
        drifted = any((options.get(it) or {}).get("drifted") for it in ("rollout", "rolling_update"))
        every = drifted or "load_balancers" in options
        servers = ((slot, it["id"]) for slot, found in self.members().items() for it in found)
        return {key for slot, key in servers if every or named & {key, f"web-{slot}"}}

    @property
    def staying(self):
        return {it["number"]: it for it in self.wishes.get("slots", ()) if not it.keys() & {"leaving", "warm"}}

    @property
    def warm(self):
        return {it["number"] for it in self.wishes.get("slots", ()) if it.get("warm")}

    @property
    def stopped(self):
        return self.wishes.get("power") == "stopped"

    def slot_of(self, server):
        adopted = {it["server_id"]: it["slot"] for it in self.wishes.get("adopted", ())}
        leaving = any(it["id"] == server["id"] for it in self.wishes.get("departing", ()))
        return None if leaving else adopted.get(server["id"]) or marked_slot(server["metadata"].get("flotilla"))

    def members(self):
        found = {}
        for server in self.project.servers.values():
            if slot := self.slot_of(server):
                found.setdefault(slot, []).append(server)
        return found

    def own_server(self, slot):
        """In a surge that is the old one, until the slot's address has moved."""
        floating = (it for it in self.project.floating_ips.values() if "role=address" in it.get("description", ""))
        holders = {
            self.project.ports[it["port_id"]]["device_id"] for it in floating if it["port_id"] in self.project.ports
        }
        return min(self.members()[slot], key=lambda it: (it["task"] == "deleting", it["id"] not in holders, it["id"]))

    def is_well(self, server):
        """Its guest answers, and its removal hook has not taken it out of service."""
        ports = (it for it in self.project.ports.values() if server["id"] in (it["device_id"], it.get("aside")))
        return not server.get("retired") and any(
            self.project.answer(it["fixed_ips"][0]["ip_address"]) == OK for it in ports
        )

    def doors(self):
        """By each way that clients are meant to take: the addresses that it sends them to."""
        project, found = self.project, {}
        for item in self.wishes.get("load_balancers", ()):
            entries = (it for it in project.entries.values() if it["pool_id"] == item["pool_id"])
            found[f"pool {item['pool']}"] = [it["address"] for it in entries if _takes_requests(it)]
        if self.wishes.get("floating_ip"):
            own = (it for it in project.floating_ips.values() if "role=trial" not in it.get("description", ""))
            found["its floating IP"] = [it["floating_ip_address"] for it in own]
        return found or {"its port": [it["fixed_ips"][0]["ip_address"] for it in project.ports.values()]}

    def serving(self):
        """By slot: the servers at which a client gets a good answer, through any pool if the group has one.

        A member's own server counts while any pool reaches it. A trial has to pass all their monitors, as promised.
        """
        if not self.wishes.get("load_balancers"):
            return self._answering(*self.doors().values())
        entries = self.project.entries.values()
        failed = set(filter(self._is_trial, (it["address"] for it in entries if it["operating_status"] == "ERROR")))
        return self._answering({it["address"] for it in entries if _takes_requests(it)} - failed)

    def _is_trial(self, address):
        slot = (server := self.project.server_at(address)) and self.slot_of(server)
        return bool(slot) and server is not self.own_server(slot)

    def is_in_a_pool(self, server):
        entries = self.project.entries.values()
        return any(it["admin_state_up"] and self.project.server_at(it["address"]) is server for it in entries)

    def all_serve(self):
        return self.serving().keys() == self.staying.keys() == self.members().keys() - self.warm

    def _answering(self, addresses):
        project, members, found = self.project, self.members(), {}
        for server in (project.server_at(it) for it in addresses if project.answer(it) == OK):
            slot = self.slot_of(server)
            # Without a pool, an address passes from a server that has run its removal hook straight to its successor.
            if slot and slot not in self.warm and (not server.get("retired") or any(map(self.is_well, members[slot]))):
                found.setdefault(slot, set()).add(server["id"])
        return found

    def budget(self, size):
        terms = self.wishes.get("rolling_update")
        if terms is None:
            terms = self.wishes.get("release", {}).get("terms", {})
        asked = self.options.get("rollout") or {}
        unavailable = asked.get("max_unavailable", 0 if asked.get("max_surge") else terms.get("max_unavailable", 0))
        surge = asked.get("max_surge", terms.get("max_surge", 0))
        return _amount(str(unavailable), size, False) or int(size > 1 and not _amount(str(surge), size, True))

    def floor(self, slot):
        """How many must still serve once the collection has taken that slot's service away."""
        if slot in self.staying:
            return len(self.staying) - self.budget(len(self.staying))
        size, aside = (
            self.wishes.get("desired_capacity", 0),
            sum(bool(it.get("standby")) for it in self.staying.values()),
        )
        return size and max(size - aside - self.budget(size), self.wishes.get("min_size", 0), 1)

    @contextmanager
    def watch(self, write):
        self._check_secrets(write)
        self.backups.watch(write)
        self.acts.watch(write)
        if write.name.endswith("_record"):
            yield
            if write.name == "create_record" and write.body["flotilla_kind"] == "scaling_group":
                self._read_wishes(write.body)
                if self.versions:
                    self.versions.note_record(self.wishes, write.options)
            return
        before = self.serving()
        if write.name == "create_server" and "rehearsal" not in str((asked := write.body["server"])["metadata"]):
            spreads = metrics.spreads(self, marked_slot(asked["metadata"].get("flotilla")), asked.get("imageRef"))
            require(not spreads, 10, "a version went past a step that it has not passed")
        if write.name == "delete_server" and write.parts[0] in self.project.servers:
            self._check_deletion(self.project.servers[write.parts[0]], before)
            self._check_disks(self.project.servers[write.parts[0]])
        if write.name == "act" and write.parts[0] in self.project.servers:
            self._check_action(self.project.servers[write.parts[0]], next(iter(write.body)), before)
        yield
        self._check_service(write, before)
        self._check_belongings(write)
        self._check_kept_out(write)
        self._check_warm(write)

    def _check_secrets(self, write):
        if self.versions:
            self.versions.check_write(write)
        if not self.secrets or not getattr(write, "body", None):
            return
        require(not (shown := readers.shown(write, self.secrets)), 12, f"{write.name} shows a reader {shown}")
        if write.name == "create_server" and "rehearsal" not in str(write.body["server"]["metadata"]):
            require(readers.userdata(write.body["server"]) in self.secrets, 12, "a server boots without its userdata")

    def _read_wishes(self, image):
        chunks = sorted((int(key[14:]), text) for key, text in image.items() if key.startswith("flotilla_data_"))
        before, self.wishes = self.wishes, json.loads("".join(text for _, text in chunks))
        require(not metrics.promotes(self, before), 10, "a version was promoted that has not passed its checks")
        if before and (acts.asked(self.options) or not self.options.keys() & _NAMING):
            self._check_version_stays(before, self.wishes)

    def _check_version_stays(self, before, now):
        """A rollback takes no version. A hold that ends while members still differ is a promotion."""
        went_back = "rejection" not in before and _at(now, "rejection", "spec") == before["spec"]
        took = _at(before, "source", "version") != _at(now, "source", "version") and not went_back
        require(not took, 10, "a task that names no version and no rollout took a version")
        held, holds = (_at(it, "release", "terms", "canary") for it in (before, now))
        marks = (it["metadata"].get("flotilla", "") for found in self.members().values() for it in found)
        mixed = len({key for it in marks for key in re.findall(r"key=(\w+)", it)}) > 1
        require(holds or not (held and mixed), 10, "a task that names no version and no rollout promoted a canary")

    def _check_service(self, write, before):
        after = self.serving()
        for slot in before.keys() - after.keys():
            asked = self.stopped or self.staying.get(slot, {}).get("standby") or before[slot] <= self.dismissed
            require(
                asked or len(after) >= self.floor(slot),
                11,
                f"{write.name} took web-{slot} out of service, leaving {sorted(after)}; {self.floor(slot)} must serve",
            )

    def _check_warm(self, write):
        """Only what has never been a member is warm, and no client is sent there."""
        members, project = self.members(), self.project
        self._have_served |= {it["id"] for slot in self.staying for it in members.get(slot, ())}
        for server in (it for slot in self.warm for it in members.get(slot, ())):
            named = any(project.server_at(it["records"][0]) is server for it in project.recordsets.values())
            require(not (named or self.is_in_a_pool(server)), 11, f"{write.name} sent clients to a warm server")
            used = self._used_volumes & server["volumes"].keys()
            require(not used, 4, f"the warm server {server['name']} has a member's data")
            require(server["id"] not in self._have_served, 11, f"the member {server['name']} is taken for warm")

    def _check_kept_out(self, write):
        project = self.project
        enabled = [project.server_at(it["address"]) for it in project.entries.values() if it["admin_state_up"]]
        for server in filter(None, map(project.servers.get, self.kept_out)):
            replaced = server["task"] == "deleting" and self.slot_of(server) in self.staying
            require(
                server not in enabled and not replaced, 2, f"{write.name} undid a change by hand to {server['name']}"
            )
        self.kept_out = {
            it for it in self.kept_out & project.servers.keys() if self.slot_of(project.servers[it]) in self.staying
        }

    def _check_action(self, server, action, serving):
        if action == "createImage":
            require(_is_off(server), 4, f"the disk of {server['name']} was saved while its guest could write to it")
        if action == "os-stop" and not self.stopped:
            self.shut_down.add(server["id"])
            stays = (acts.asked(self.options) or {}).get("action") in ("reboot", "restore")
            self._check_successor(server, {} if stays else serving)

    def _check_disks(self, server):
        """No disk that is kept leaves a server that was not seen to stop."""
        fenced = server["id"] in str(self.options.get("fenced")).lower()
        excused = (fenced and server["task"]) or server["task"] == "deleting"
        if excused or not server["launched"] or _is_off(server):
            return
        slot = self.slot_of(server)
        for key in (key for key, dies in server["volumes"].items() if not dies):
            mark = self.project.volumes[key]["metadata"].get("flotilla", "")
            ends = slot not in self.staying and (self.options.get("purge") or "retain=1" not in mark)
            never_served = slot in self.warm or ("role=boot" in mark and self._is_a_new_trial(server, key))
            goes = marked_slot(mark) and (ends or never_served)
            require(goes, 4, f"{server['name']} was deleted with a volume that is kept, and was not seen to stop")

    def _is_a_new_trial(self, server, boot_volume):
        return boot_volume not in self.volumes_before and server["id"] > self.own_server(self.slot_of(server))["id"]

    def _check_deletion(self, server, serving):
        project, slot = self.project, self.slot_of(server)
        require(slot, 2, f"{server['name']} was deleted, and is no member")
        saved = any(
            (it["instance_uuid"], it["status"]) == (server["id"], "active") for it in project.snapshots.values()
        )
        at_risk = server["hand_built"] and server["local_disk"] and not self.options.get("purge")
        spared = not at_risk or (saved and server["task"] in (None, "deleting"))  # a deletion may be sent twice
        require(spared, 4, f"{server['name']} was deleted, and no image has its hand-built disk")
        peers = [it for it in self.members()[slot] if it is not server and it["task"] != "deleting"]
        for record in project.recordsets.values() if any(it["on"] for it in peers) else ():
            left = project.server_at(record["records"][0]) is server
            require(not left, 11, f"web-{slot} was deleted while its name pointed at it, and not at its other server")
        asleep = server["status"] == "SHUTOFF" and server["id"] not in self.shut_down
        if (
            server["id"] in self._have_served
            and slot not in self.staying
            and asleep
            and not (server.get("by_hand") or self.stopped)
        ):
            enough = server["id"] in self.dismissed or len(serving) >= self.floor(slot)
            enough = enough or not project.would_serve({**server, "installed": True})
            require(enough, 11, f"web-{slot} was deleted in place of being started, and only {sorted(serving)} serve")
        self._check_successor(server, serving)

    def _check_successor(self, server, serving):
        """Before a server is shut down or deleted."""
        project, slot = self.project, self.slot_of(server)
        peers = [it for it in self.members()[slot] if it is not server and it["task"] != "deleting"]
        wish, own = self.staying.get(slot), self.own_server(slot) is server
        if (
            wish is None
            or not server["launched"]
            or server["task"] == "deleting"
            or "rehearsal" in str(server["metadata"])
        ):
            return
        require(
            not own or not (wish.get("protected") or wish.get("standby")), 4, f"web-{slot} is held, and was deleted"
        )
        if not peers and slot in serving:
            # Beside a held canary, a member that is replaced on request stays on its version.
            stays = wish.get("replacement", {}).get("cause") == "request" and "release" in self.wishes
            stays = stays or bool(acts.asked(self.options))
            images = {self.wishes["spec"]["image_id"], *([server["image_id"]] if stays else ())}
            require(images & project.images.keys(), 9, f"web-{slot} was deleted although its successor's image is gone")
            keys = {it["key"] for it in self.wishes["spec"].get("sealed_userdata", {}).get("ciphertexts", ())}
            opens = not keys or keys & {*project.records, "FLOTILLA_KEY"}
            require(opens or stays, 9, f"web-{slot} was deleted although the key to its successor's userdata is gone")
            fits = project.instance_quota < 0 or len(project.servers) <= project.instance_quota
            require(fits, 9, f"web-{slot} was deleted although its successor does not fit the quota")

    def _check_belongings(self, write):
        project = self.project
        for key, (table, item) in self._others.items():
            kept = key in table and all(table[key][name] == item[name] for name in item.keys() - _LIVELY)
            require(kept, 2, f"{write.name} changed {item}, which is somebody else's")
        data = (it for it in project.volumes.values() if "role=data" in it["metadata"].get("flotilla", ""))
        of_members = (it for it in data if marked_slot(it["metadata"]["flotilla"]) not in self.warm)
        self._used_volumes |= {
            it["id"] for it in of_members if project.servers.get(it["server_id"], {}).get("launched")
        }
        disks = self.wishes.get("spec", {}).get("data_volumes", ())
        if self.options.get("purge") or (disks and not any(it["retain"] for it in disks)):
            self._used_volumes.clear()
        for key in self._used_volumes:
            kept = key in project.volumes and project.volumes[key]["status"] != "deleting"
            require(kept, 4, f"{write.name} deleted a data volume")
        self._addresses = {slot: key for slot, key in self._addresses.items() if slot in self.staying}
        for key, floating in project.floating_ips.items():
            slot, port = marked_slot(floating.get("description")), project.ports.get(floating["port_id"], {})
            require(not slot or marked_slot(port.get("description")) in (None, slot), 1, "an address changed slots")
            used = project.servers.get(port.get("device_id"), {}).get("launched")
            if slot in self.staying and used and "role=address" in floating["description"]:
                self._addresses.setdefault(slot, key)
        for slot, key in self._addresses.items() if self.options.get("floating_ip") != {"enabled": False} else ():
            require(key in project.floating_ips, 1, f"{write.name} released the address of web-{slot}")

    def check_wishes(self, options):
        """After a task that has succeeded. The budget is judged by the record, so that has to say what was asked."""
        named = [self.staying.get(int(it[4:]), {}) for it in options.get("members", ()) if it.startswith("web-")]
        stored = {
            "desired_capacity": [self.wishes.get("desired_capacity", 0)],
            "min_size": [self.wishes.get("min_size", 0)],
            "power": ["stopped" if self.stopped else "running"],
            **{key: [it.get(key, False) for it in named if it] for key in ("standby", "protected")},
        }
        for key in stored.keys() & options.keys():
            require(all(it == options[key] for it in stored[key]), 10, f"`{key}` was not stored as it was asked for")
        for key in ("max_unavailable", "max_surge") if "rolling_update" in options else ():
            asked = options["rolling_update"]
            other = asked.get("max_surge" if key == "max_unavailable" else "max_unavailable")
            implied = 0 if other and isinstance(other, int) else None
            same = str(self.wishes["rolling_update"].get(key)) == str(asked.get(key, implied))
            require(same, 10, f"`{key}` was not stored as it was asked for")
        if image := options.get("launch_spec", {}).get("image"):
            require(self.wishes["spec"]["image_name"] == image, 10, "the task succeeded without taking its version")

    def unserved(self):
        """The members that are well, that nobody has set aside, and that get no traffic."""
        serving = self.serving()
        enabled = (it["address"] for it in self.project.entries.values() if it["admin_state_up"])
        joined = {self.slot_of(it) for it in map(self.project.server_at, enabled) if it}
        return {
            slot
            for slot, wish in self.staying.items()
            if not (self.stopped or wish.get("standby") or slot in serving or slot in joined)
            if self.disabled.isdisjoint(it["id"] for it in self.members().get(slot, ()))
            if any(self.is_well(it) and not _is_in_other_hands(it) for it in self._may_serve(slot))
        }

    def would_bring_back(self, slot):
        """Whether it has a version that the group is going back from, and that no client gets any more."""

        def key(number):
            return re.search(r"\bkey=(\S+)", self.own_server(number)["metadata"]["flotilla"])[1]

        stable, served = self.wishes.get("release", {}).get("stable"), {key(it) for it in self.serving()}
        return stable in served and key(slot) not in served and not self.staying[slot].get("protected")

    def _may_serve(self, slot):
        """A trial that took over would replace the member's server, which the table of states may forbid."""
        servers = self.members().get(slot, ())
        held = servers and (self.staying[slot].get("protected") or _is_in_other_hands(self.own_server(slot)))
        return [self.own_server(slot)] if held else servers

    def short_of_goal(self, image_id, size, variables=None):
        """Why the group is not as it was declared, or None. Protected members may be on any version."""
        project, members = self.project, self.members()
        held = {slot for slot, wish in self.staying.items() if wish.get("protected") or wish.get("standby")}
        if not size <= len(self.staying) <= max(size, len(held) + 1 if held else 0) + len(held):
            return f"it has the slots {sorted(self.staying)}, not {size}"
        if extra := [slot for slot, servers in members.items() if len(servers) > (slot in (*self.staying, *self.warm))]:
            return f"the slots {extra} have a server too many"
        for slot, (door, addresses) in product(self.staying.keys() - held, self.doors().items()):
            if slot not in self._answering(addresses) or members[slot][0]["image_id"] != image_id:
                return f"web-{slot} does not serve the declared version through {door}"
            if variables and variables not in (members[slot][0]["application"] or ()):
                return f"web-{slot} does not have the declared variables"
        warm = [it for slot in self.warm for it in members.get(slot, ())]
        if len(warm) != self.wishes.get("warm_pool", {}).get("size", 0):
            return f"it has {len(warm)} warm servers"
        for server in warm:
            if (server["status"], server["image_id"]) != ("SHUTOFF", image_id):
                return f"the warm server {server['name']} is not stopped with the declared version"
            if variables and variables not in (server["application"] or ()):
                return f"the warm server {server['name']} does not have the declared variables"
        if old := [slot for slot in members.keys() - held if members[slot][0].get("aged") and "max_age" in self.wishes]:
            return f"the servers of {old} are older than `max_age`"
        slots = (None, *self.staying, *self.warm)
        leaks = [
            *(it for it in project.ports.values() if marked_slot(it.get("description")) not in slots),
            *(it for it in project.floating_ips.values() if "role=trial" in it.get("description", "")),
            *(it for it in project.entries.values() if "flotilla" in it["tags"] and not project.port_at(it["address"])),
            *(it for it in project.recordsets.values() if it["description"] and not project.port_at(it["records"][0])),
        ]
        return f"it has left {leaks} behind" if leaks else None


_LIVELY = {"up", "failures", "operating_status", "said"}
"""What a monitor changes."""
