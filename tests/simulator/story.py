# SPDX-License-Identifier: GPL-3.0-or-later
"""Stories: a group's set-up and a list of steps, both plain data, and the tasks that a user would write for them.

A story is played on a stage, which is the simulator or the sandbox.
"""

import base64
import hmac
import json
import socket
from dataclasses import dataclass

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from .metrics import FLAWED, PROMETHEUS
from .project import PORT, SHUT, ZONES

CHANGES = {
    **{fate: {"image": fate} for fate in ("good", "sick", "mute", "dead")},
    "larger": {"flavor": "m1.small"},
    "smaller": {"flavor": "m1.tiny"},
    "starved": {"flavor": "starved"},
    "metadata": {},
    "userdata": {},
    "opened": {"security_groups": ["open-too"]},
    "shut": {"security_groups": [SHUT]},
    "volume": {},
    "earlier": {},
    "none": {},
}
"""What a `deploy` step may change in the recipe."""
KILLS = {
    f"killed {when} roles {number}": (number, when == "after") for number in (1, 2) for when in ("during", "after")
}
"""The controller dies before it reports. For each: in which round of roles, and whether those have ended."""
_MOST_CALLS = 40


@dataclass(frozen=True)
class Setup:
    size: int = 2
    pool: str | None = None
    """plain, or with a monitor: quick or slow."""
    provider: str = "amphora"
    """Or ovn."""
    check: str | None = "status"
    grace: int = 0
    lag: int = 0
    floating_ip: bool = False
    dns: bool = False
    volumes: str | None = None
    """data, boot, or kept: a boot volume that is retained."""
    fallback: bool = False
    hooks: tuple = ()
    rolling: dict | None = None
    heals: bool = False
    named: bool = False
    """The recipe is a launch configuration."""
    adopted: bool = False
    userdata: bool = False
    application: bool = False
    """Its roles have variables and files. A `deploy` step may give other `vars`, and any step other `files`."""
    warm: int = 0
    """The size of its warm pool."""
    max_age: bool = False
    brisk: bool = False
    """Its waits are short, for a stage on which time is real."""
    terse: bool = False
    """Its tasks leave out every option that has a default."""
    seed: int = 0

    @property
    def monitored(self):
        return self.pool in ("quick", "slow")

    @property
    def sees_errors(self):
        """Whether anything can tell a guest that answers 503 from a good one."""
        return self.check == "http" or (self.monitored and self.provider != "ovn")

    @property
    def sees_silence(self):
        return self.check not in ("status", None) or self.monitored

    def could_notice(self, step):
        """Whether anything in the group could notice the harm that a step does, if it does any."""
        harm = step.get("change") or step.get("action")
        if step.get("by") == "operator":  # who runs no health check
            return self.check not in ("http", "tcp") or (self.pool in ("quick", "slow") and self.provider != "ovn")
        if has_fate("sick", step.get("vars", {}), step.get("files")) and not self.sees_errors:
            return False
        if harm in ("sick", "starved", "sicken"):
            return self.sees_errors
        if harm == "shut" and self.provider == "ovn":  # its monitor cannot, and then the task has to be refused
            return self.check != "status" and self.sees_silence
        return self.sees_silence or harm not in ("mute", "shut")


class User:
    """Turns steps into tasks. It runs the hooks between a module's calls as the roles do."""

    def __init__(self, stage, setup):
        self.stage, self.setup, self._last, self._count = stage, setup, None, 0
        disk = {"boot_from_volume": True, "volume_size": 1} if setup.volumes in ("boot", "kept") else {}
        disk |= {"terminate_volume": False} if setup.volumes == "kept" else {}
        disk |= {"data_volumes": [{"name": "data", "size": 1}]} if setup.volumes == "data" else {}
        usual = {"flavor": "m1.tiny", "network": "private", "security_groups": ["open"]}
        usual |= {"userdata": "password=the-first-secret"} if setup.userdata else {}
        self.recipes = [{"image": stage.image("good"), **usual, **disk}]
        pace = {"grace_period": setup.grace, "interval": 1 if setup.brisk else 5}
        probe = {"port": PORT, "unhealthy_threshold": 2} if setup.check in ("tcp", "http") else {}
        if setup.terse:
            pace, probe = {}, probe and {"port": PORT}
        self.variables, self.files, self._runs = {"release": "the-first-release"}, "first", 0
        self.health_check = setup.check and {"type": setup.check, **pace, **probe}

    def begin(self):
        setup = self.setup
        targets = [{"name": "load", "target": 1, "kind": "total"}]
        options = {
            "health_check": self.health_check,
            "floating_ip": setup.floating_ip and {"network": "public"},
            "load_balancers": setup.pool and self._pools("web"),
            "dns": setup.dns and {"zone": self.stage.zone, "ttl": 1 if setup.brisk else 60},
            "availability_zones": setup.fallback and list(ZONES),
            "fallback": setup.fallback and {"zones": True, "flavors": ["m1.large"]},
            "rolling_update": setup.rolling and self.possible(setup.rolling),
            "heal": setup.heals and {"max_unhealthy": "50%"},
            "autoscale": {"targets": targets, "scale_in_after": 0, "warmup": 0 if setup.brisk else 120},
            "warm_pool": setup.warm and {"size": setup.warm},
            "max_age": setup.max_age and "30d",
            "max_size": 5,
            "min_size": 0,
        }
        options = {key: value for key, value in options.items() if value} | self._recipe()
        options |= {"rolling_update": {}} if setup.rolling == {} else {}
        if setup.terse:
            options |= {"autoscale": {"targets": targets}, **({"heal": {}} if setup.heals else {})}
        if setup.adopted:
            servers = [self.stage.stranger(self.recipes[0], address=setup.floating_ip) for _ in range(setup.size)]
            self._run("scaling_group_adopt", {"group": "web", "servers": servers, "protected": False, **self._recipe()})
        options |= self._application({})
        return self._run(*self._group(initial_capacity=setup.size, **options))

    def take(self, step):
        """The task's last result, or None for a step that is no task."""
        step = dict(step)
        what, manner = step.pop("do"), {key: step.pop(key) for key in ("trouble", "hooks", "wait") if key in step}
        self.files = step.pop("files", self.files)
        if what == "by_hand":
            return self.stage.by_hand(**step)
        if what == "publish":  # somebody else does
            return self.stage.publish({"name": "web", **self.recipes[0], "image": self.stage.image("good")})
        if what == "move":
            return self.stage.move(**step, trouble=manner.get("trouble"))
        self._count += 1
        if what == "snapshot":
            return self.stage.snapshot(self._snapshot(**step), manner.get("trouble"))
        if what != "again":
            self._last = getattr(self, f"_{what}")(**step)
        return self._last and self._run(*self._last, **manner)

    def _deploy(self, change="none", rollout=None, names=(), **options):
        """`names` are those of its pools, and `options` the module's own."""
        changed = {"image": change} if change == FLAWED else CHANGES[change]
        recipe = self.recipes[-1] | changed
        if "image" in changed:
            recipe["image"] = self.stage.image(change)
        recipe |= {"metadata": {"step": str(self._count)}} if change == "metadata" else {}
        if change == "userdata" and self.setup.userdata:
            recipe["userdata"] = f"password=the-secret-of-step-{self._count}"
        if change == "volume" and self.setup.volumes == "data":
            recipe["data_volumes"] = [{"name": name, "size": 1} for name in ("data", "more")]
        if change == "earlier":
            recipe = self.recipes[-2:][0]
        self.recipes += [recipe] * (recipe != self.recipes[-1])
        options |= {} if rollout is None else {"rollout": self.possible(rollout)}
        options |= {"autoscale": {"enabled": False}} if "desired_capacity" in options else {}  # the two are refused
        return self._group(names, **self._recipe(), **options | self._application(options))

    def _application(self, options):
        self.variables = options.get("vars", self.variables)
        return {"vars": self.variables} if self.setup.application else {}

    def _restore(self, fresh, **options):
        """The task for a recipe that is known to work."""
        self.recipes.append({**self.recipes[-1], "flavor": "m1.tiny", "security_groups": ["open"]})
        if has_fate("sick", self.variables, self.files) or has_fate("broken", self.variables, self.files):
            self.variables, self.files = {"release": f"the-release-of-step-{self._count}"}, "first"
        return self._deploy("good" if fresh else "none", **options)

    def _undo(self, terms=None):
        return self._group(rollout={**self.possible(terms or {}), "undo": True})

    def _act(self, action, slots=(), last=(), roles=False, terms=None, **options):
        """`options` are those of `rollout`. With `roles`, the action has some of its own."""
        named = {key: [f"web-{it}" for it in found] for key, found in (("members", slots), ("last", last)) if found}
        rollout = {"action": action, **named, **self.possible(terms or {}), **options}
        return "scaling_group", {"name": "web", "rollout": rollout, **({"action_roles": ["patch"]} if roles else {})}

    def _terms(self, rolling):
        return "scaling_group", {"name": "web", "rolling_update": self.possible(rolling)}

    def _group(self, names=(), **options):
        pools = {"load_balancers": self._pools(*names)} if names and self.setup.pool else {}
        asks = {"prometheus": PROMETHEUS} if "verify" in (self.setup.rolling or {}) else {}
        return "scaling_group", {"name": "web", **pools, **asks, **options}

    def _adjust(self, by):
        return "scaling_adjustment", {"group": "web", "adjustment": by, "request_id": str(self._count)}

    def _autoscale(self, load):
        return "scaling_group_autoscale", {"group": "web", "values": {"load": load}}

    def _heal(self, limit=None, **options):
        terms = {"max_unhealthy": limit, "with_volumes": limit == "100%"}
        return "scaling_group_heal", {"group": "web", **terms, **options}

    def _member(self, slots, **options):
        by_id = options.get("state") == "replaced"
        named = [self.stage.server_id(it) for it in slots] if by_id else [f"web-{it}" for it in slots]
        return any(named) and (
            "scaling_group_member",
            {"group": "web", "members": list(filter(None, named)), **options},
        )

    def _snapshot(self, slots=(), **options):
        """`options` are the module's own."""
        named = {"members": [f"web-{it}" for it in slots]} if slots else {}
        return {"group": "web", "name": "nightly", **named, **options}

    def _adopt(self):
        server = self.stage.stranger(self.recipes[0], address=self.setup.floating_ip)
        return "scaling_group_member", {"group": "web", "members": [server], "state": "adopted", "protected": False}

    def _recipe(self):
        if not self.setup.named:
            return {"launch_spec": self.recipes[-1]}
        self.stage.publish({"name": "web", **self.recipes[-1]})
        return {"launch_config": "web"}

    def _pools(self, *names):
        pace = {} if self.setup.terse else {"drain_seconds": 1 if self.setup.brisk else 2}
        return [{"pool": name, "port": PORT, **pace} for name in names]

    def possible(self, terms):
        surges = str(terms.get("max_surge", 0)) != "0"
        return {**terms, "max_surge": 0, "max_unavailable": 1} if surges and self.setup.volumes == "data" else terms

    def process(self, run):
        """No system gives out such a process id, so each run has ended by the time that the next one looks."""
        return {"host": socket.gethostname(), "pid": 2**30 + run}

    def _run(self, module, options, trouble=None, hooks="run", wait=True):
        """`hooks` is run, lacking, the kind of hook that fails (added, acting or removing), or one of `KILLS`."""
        held, receipts, broken = () if hooks == "lacking" else self.setup.hooks, {}, []
        lifecycle = {"hold_added": "added" in held, "hold_removals": "removing" in held, "roles": list(held)}
        options = dict(options)
        lifecycle |= {"action_roles": options.pop("action_roles")} if "action_roles" in options else {}
        held = held or lifecycle.get("action_roles")
        self._runs += 1
        lifecycle |= self.process(self._runs)
        if self.setup.application:
            key = f"the key of run {self._runs}"
            lifecycle |= {"key": key, "fingerprint": self.files, "release_roles": "vars" in options}
        with self.stage.task(trouble) as call:
            first, stopped, rounds, spent = None, False, 0, []
            for calls in range(_MOST_CALLS):
                lifecycle |= {"continues": calls > 0} if self.setup.application else {}
                result = call(module, {**options, "wait": wait, "lifecycle": lifecycle | receipts if held else None})
                first = first or (result if result.code else None)
                pending = result.values.get("pending") or {}
                added, removing = pending.get("added", []), [] if first else pending.get("removing", [])
                acting = [] if first else [it["handle"] for it in pending.get("acting", ())]
                stopped = stopped or any((it["handle"], it["version"]) in spent for it in added)
                if stopped and not first:  # that call was only to tell of the failure
                    result.code = "hook_failed"
                    return result
                if result.code == "interrupted" or not (added or acting or removing) or stopped:
                    return first or result
                self._run_removal_hooks(removing, pending, lifecycle, fails=hooks == "removing")
                if removing and hooks == "removing":
                    given_up = {"given_up": [it["handle"] for it in removing]}
                    call(module, {**options, "wait": wait, "lifecycle": lifecycle | given_up})
                    result.code = "hook_failed"
                    return result
                rounds += bool(added or acting)
                killed = acting and hooks in KILLS and KILLS[hooks][0] == rounds
                self.stage.run_action_roles(acting, end=KILLS[hooks][1] if killed else hooks != "acting")
                if acting and (killed or hooks == "acting"):
                    if not killed:
                        call(module, {**options, "wait": wait, "lifecycle": lifecycle | {"not_acted": acting}})
                    result.code = "interrupted" if killed else "hook_failed"
                    return result
                killed = added and hooks in KILLS and KILLS[hooks][0] == rounds
                failed = self._run_added_hooks(pending, lifecycle, end=KILLS[hooks][1] if killed else hooks != "added")
                if killed:
                    result.code = "interrupted"
                    return result
                broken += failed
                spent += [(it["handle"], it["version"]) for it in added if it["handle"] in failed]
                receipts = {"one_batch": bool(first), "broken": broken, "released": [it["handle"] for it in removing]}
                receipts["acted"] = acting
                receipts["configured"] = [it["handle"] for it in added if it["handle"] not in failed]
                if failed and result.values["scaling_group"]["rollback_armed"]:
                    hooks, receipts["failed"] = "run", failed
                elif failed:
                    stopped = True
        raise AssertionError("The module keeps asking for hooks.")

    def _run_removal_hooks(self, members, pending, lifecycle, *, fails):
        for member in members if self.setup.application else ():
            self.stage.hand_to_removal_roles(member, opened(lifecycle["key"], pending["vars"].get(member["handle"])))
        self.stage.run_hook("removing", [it["handle"] for it in members], fails=fails)

    def _run_added_hooks(self, pending, lifecycle, *, end):
        """Returns the handles for which they have not ended."""
        handles = [it["handle"] for it in pending["added"]]
        if not self.setup.application:
            self.stage.run_hook("added", handles, fails=not end)
            return [] if end else handles
        due = (it["handle"] for it in pending["added"] if it["needs_roles"])
        given = {it: opened(lifecycle["key"], pending["vars"].get(it)) for it in due}
        return self.stage.run_roles(given, self.files, end=end)


def has_fate(word, variables, files):
    """The roles fail on an application that is `broken`. One that is `sick` is installed, and answers 503."""
    return word in f"{variables.get('release')} {files}"


def opened(key, data):
    """The variables that a result hands out. It goes by docs/contributing/state.md, not by the product's code."""
    if not data:
        return {}
    sealed, cipher = base64.b64decode(data), AESGCM(hmac.digest(key.encode(), b"flotilla/1 cipher", "sha256"))
    return json.loads(cipher.decrypt(sealed[:12], sealed[12:], None).rpartition(b"\x80")[0])
