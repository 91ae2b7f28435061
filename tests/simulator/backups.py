# SPDX-License-Identifier: GPL-3.0-or-later
"""The oracle for snapshots: no whole set is lost but by `keep`, `absent` or a purge. It goes by Cinder alone."""

import re

from .services.cinder import all_snapshots


def place_of(snapshot):
    slot, key = re.search(r"slot=(\d+) key=(\S+)", snapshot["metadata"]["flotilla"]).groups()
    return int(slot), key


class Backups:
    def __init__(self, oracle, require):
        self._oracle, self._require = oracle, require
        self.promised = {}
        """By the id of a set that a task has reported as whole, the oldest first: its snapshots by place."""
        self._released = set()
        """The sets that some task was entitled to delete. A later one may finish that."""

    @property
    def snapshots(self):
        return all_snapshots(self._oracle.project)

    def in_cinder(self):
        """By id, the oldest first: the snapshots that name each set."""
        found = {}
        for snapshot in sorted(self.snapshots.values(), key=lambda it: it["id"]):
            if key := snapshot.get("metadata", {}).get("flotilla_set"):
                found.setdefault(key, []).append(snapshot)
        return found

    def whole(self):
        """By id, the oldest first: the places of each set that has all of its snapshots."""
        found = {}
        for key, snapshots in self.in_cinder().items():
            places = {place_of(it) for it in snapshots if it["status"] == "available"}
            if len(places) == int(snapshots[0]["metadata"]["flotilla_set_size"]):
                found[key] = places
        return found

    def watch(self, write):
        """Before each write."""
        options = getattr(write, "options", {})
        if self.promised and (options.get("purge") or {"group", "name"} <= options.keys()):
            self._released |= {it for it in self.promised if self._may_go(it, options)}
        if write.name == "delete_snapshot" and (snapshot := self.snapshots.get(write.parts[0])):
            self._require("flotilla_set" in snapshot.get("metadata", {}), 2, "somebody else's snapshot was deleted")
            for key in (key for key, found in self.promised.items() if snapshot in found.values()):
                self._require(key in self._released, 4, f"a snapshot of the whole set {key} was deleted")

    def _may_go(self, key, options):
        name, whole = key.partition("@")[0], self.whole()
        if options.get("purge") or options.get("state") == "absent":
            return options.get("purge") or options["name"].strip().lower() in (name, key)
        if options["name"].strip().lower() != name or not options.get("keep") or key not in whole:
            return False
        newer = [whole[it] for it in list(whole)[list(whole).index(key) + 1 :] if it.startswith(f"{name}@")]
        return all(
            sum(place in it for it in newer) >= (options["keep"] if self._is_in_use(snapshot) else 1)
            for place, snapshot in self.promised[key].items()
        )

    def _is_in_use(self, snapshot):
        slot, key = place_of(snapshot)
        attached = self._oracle.project.volumes[snapshot["volume_id"]]["server_id"]
        disks = (it["name"] for it in self._oracle.wishes["spec"].get("data_volumes", ()))
        return slot in self._oracle.staying and attached and key in disks

    def check_result(self, result, options):
        """After a task that has succeeded."""
        require, whole, shown = self._require, self.whole(), result.values["set"]
        listed = {it["id"] for it in result.values["sets"] if it["status"] == "whole"}
        require(listed <= whole.keys(), 4, "a set is said to be whole, and is not")
        require(self.promised.keys() - self._released <= listed, 4, "a whole set is no longer listed")
        if options.get("state") == "absent":
            left = [it for it in self.in_cinder() if options["name"] in (it, it.partition("@")[0])]
            require(not left, 5, f"{left} is left after `state: absent`")
            return
        require(shown and shown["id"] in whole, 4, "the task succeeded without a whole set")
        self.promised[shown["id"]] = {
            place_of(it): it for it in (self.snapshots[it["id"]] for it in shown["snapshots"])
        }
        project = self._oracle.project
        volumes = [project.volumes[it["volume_id"]] for it in shown["snapshots"]]
        if ("create_snapshot", shown["members"][0]) in result.plan and shown["consistency"] == "stopped":
            running = any(project.servers.get(it["server_id"], {}).get("on") for it in volumes)
            require(not running, 4, "a set of running servers is said to be of stopped ones")
        pieces = self.in_cinder().keys() - listed
        require(not pieces or result.warnings, 5, f"the pieces of {pieces} are left, and nothing says so")
