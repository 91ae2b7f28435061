# SPDX-License-Identifier: GPL-3.0-or-later
"""The oracle for actions: from the first try to the one that succeeds, each member has its turn exactly once."""

from collections import Counter
from dataclasses import dataclass, field

from .services.cinder import all_snapshots


@dataclass
class Tries:
    """All tasks that ask for one action, until it is over."""

    verb: str
    servers: dict
    """By slot: the server that it had at the first try."""
    outlasts_a_cancel: bool
    """It has a request id, and so is the same action whenever it is asked for."""
    turns: Counter = field(default_factory=Counter)
    stopped: set = field(default_factory=set)
    """The slots whose server it has shut down, also after a removal hook, when that may be for a deletion."""
    configured: set = field(default_factory=set)
    """The slots on which its roles have ended, or the group's if it has none."""
    in_doubt: set = field(default_factory=set)
    """The slots on which somebody else has gone over what the action did, so that it may be done again."""


def asked(options):
    return options.get("rollout") if (options.get("rollout") or {}).get("action") else None


def _key(options):
    rollout, roles = options["rollout"], (options.get("lifecycle") or {}).get("action_roles")
    members = rollout.get("request_id") or sorted(rollout.get("members", ()))
    return rollout["action"], str(members), bool(roles), rollout.get("snapshot")


class Acts:
    def __init__(self, oracle, require):
        self._oracle, self._require, self._open = oracle, require, {}

    def _tries(self, options):
        oracle = self._oracle
        servers = {slot: oracle.own_server(slot) for slot in oracle.staying.keys() & oracle.members().keys()}
        rollout = options["rollout"]
        if rollout["action"] == "replace":  # one that is still being built is as new as its successor would be
            servers = {slot: it for slot, it in servers.items() if it["status"] != "BUILD"}
        return self._open.setdefault(_key(options), Tries(rollout["action"], servers, bool(rollout.get("request_id"))))

    def note_by_hand(self, slot):
        for tries in self._open.values():
            tries.in_doubt.add(slot)

    def note_roles(self, server, *, of_action):
        """They have ended. Any run may finish the group's own."""
        for key, tries in self._open.items():
            if of_action == key[2]:
                tries.configured.add(self._oracle.slot_of(server))

    def watch(self, write):
        """Before each write."""
        oracle, options = self._oracle, getattr(write, "options", {})
        if not asked(options):
            return
        if options["rollout"]["action"] == "cancel":
            self._open = {key: it for key, it in self._open.items() if it.outlasts_a_cancel}
            return
        tries = self._tries(options)
        server = oracle.project.servers.get(write.parts[0]) if write.parts else None
        if tries.verb == "reboot" and write.name == "act" and "os-stop" in write.body and not server["task"]:
            tries.stopped.add(oracle.slot_of(server))
            self._count(tries, oracle.slot_of(server), options, is_asked=not server.get("retired"))
        if tries.verb == "replace" and write.name == "delete_server" and server and server["task"] != "deleting":
            slot = oracle.slot_of(server)
            self._count(tries, slot, options, is_asked=server is tries.servers.get(slot))
        if tries.verb == "restore" and write.name == "set_metadata" and "role=former" in str(write.body):
            volume = oracle.project.volumes[write.parts[0]]
            holder = oracle.project.servers.get(volume["server_id"], {})
            self._require(not holder.get("on"), 4, "a volume was exchanged while its server could write to it")

    def _count(self, tries, slot, options, *, is_asked):
        wish = self._oracle.staying.get(slot)
        if not (wish and is_asked) or (tries.verb == "reboot" and "replacement" in wish):
            return
        tries.turns[slot] += 1
        self._require(tries.turns[slot] == 1 or slot in tries.in_doubt, 5, f"web-{slot} had its {tries.verb} twice")
        named = options["rollout"].get("members")
        self._require(not named or f"web-{slot}" in named or tries.verb == "replace", 10, f"web-{slot} was not named")

    def is_over(self, options):
        """By the record, which may hold others that are unfinished."""
        verb, _members, roles, _snapshot = _key(options)
        own = verb, roles, sorted(options["rollout"].get("members", ()))
        left = (it for it in self._oracle.wishes.get("actions", ()) if not it.get("over"))
        return own not in ((it["verb"], bool(it.get("roles")), sorted(it.get("named", ()))) for it in left)

    def note_kill(self, options):
        """One after the task's very last write cannot be told from a success, unless there is a request id."""
        last_write = self._oracle.wishes["history"][-1]["outcome"] == "succeeded"
        if last_write and not options["rollout"].get("request_id"):
            self._open.pop(_key(options), None)

    def check_success(self, result, options, warnings):
        """After a task that has succeeded, and has waited. `warnings` are those of all its calls."""
        oracle, rollout = self._oracle, options["rollout"]
        if rollout["action"] == "cancel":
            return
        is_first, tries = _key(options) not in self._open, self._tries(options)
        for slot in oracle.staying.keys() & tries.servers.keys() if result.writes or not is_first else ():
            wanted = f"web-{slot}" in rollout.get("members", [f"web-{slot}"])
            told = any(f"web-{slot} is left out of" in it and "was not free" not in it for it in warnings)
            if wanted and not told and slot not in tries.in_doubt and slot in oracle.members():
                patched = slot in tries.configured or not _key(options)[2]
                self._require(self._has_had_it(tries, slot) and patched, 10, f"web-{slot} has not had its {tries.verb}")
        for key, other in self._open.items():  # it may have done what a like one had left
            other.in_doubt |= tries.servers.keys() if other is not tries and key[::2] == _key(options)[::2] else set()
        if not rollout.get("request_id"):
            del self._open[_key(options)]

    def _has_had_it(self, tries, slot):
        project, server = self._oracle.project, self._oracle.own_server(slot)
        if tries.verb == "restore":
            volumes = [it for it in project.volumes.values() if it["server_id"] == server["id"]]
            snapshots = all_snapshots(project)
            made = [it for it in volumes if it.get("snapshot_id")]
            sources = (snapshots[it["snapshot_id"]] for it in made if it["snapshot_id"] in snapshots)
            return made and all(f"slot={slot} " in it["metadata"]["flotilla"] for it in sources)
        is_new = server is not tries.servers[slot]
        return (
            is_new
            or (tries.verb == "configure" and slot in tries.configured)
            or (tries.verb == "reboot" and slot in tries.stopped)
        )
