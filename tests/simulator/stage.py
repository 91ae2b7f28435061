# SPDX-License-Identifier: GPL-3.0-or-later
"""The simulator as a stage for stories. It adds the promises that are about whole tasks: 5, 6 and 7."""

from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

from . import acts, hands, modules, moves
from .metrics import PROMETHEUS
from .oracle import Oracle, require
from .project import PORT, Project
from .seam import NeverEnds, Trouble, Wire
from .services import cinder, glance, neutron, nova, octavia
from .story import User, has_fate
from .versions import Versions

_DELAYS = {"plain": None, "quick": 4, "slow": 25}
_HOOK_SECONDS = 600
"""A run that dies may leave a lease, and its claim on a member whose roles or hook are due. That lapses after this."""
_ONLY_MEMBER, _CONSENT = "`rolling_update: {max_unavailable: 1}`", {"max_unavailable": 1}
_NO_SURGE, _IN_PLACE = "which a surge cannot keep", {"max_unavailable": 1, "max_surge": 0}
"""A group of one, or an adopted address, needs those in fair weather too. A run that is refused so does not count."""
_IN_AN_ACTION = "is not given traffic, because the roles of an action have not ended"
"""Nothing tells the group how far they have come, or that they are not running still."""
_ADVICE = {
    "{rollback: false, steps: [],": {"rollout": {"rollback": False, "steps": [], "verify": {"enabled": False}}},
    "With `rollback: false` the rollout": {"rollout": {"rollback": False}},
    "`max_surge: 0` and `max_unavailable: 1`": {"rollout": {"max_unavailable": 1, "max_surge": 0}},
    _ONLY_MEMBER: {"rolling_update": _CONSENT},
    "Add members, or raise `max_unavailable`": {"rollout": {"max_unavailable": 1}},
    "roll with `max_surge`": {"rollout": {"max_unavailable": 0, "max_surge": 1}},
    "roll with `health_check: {type: status}`": {"health_check": {"type": "status"}},
    "the flavor with `method: replace`": {"rollout": {"method": "replace"}},
    "rollout: {}": {"rollout": {}},
    "with `rollout`": {"rollout": {}},
    "`skip_hooks: true`": {"skip_hooks": True},
}
"""By words of a message: what a user who reads them adds to the task."""


class Simulation:
    tasks = 0
    """How many all simulations of this process have run."""
    zone = "example.test"

    def __init__(self, setup):
        self.setup, self.diary, self.roles_run = setup, [], []
        self.project = Project(setup.seed, lag=setup.lag, needs_roles="added" in setup.hooks)
        self.versions = Versions() if setup.application else None
        self.oracle = Oracle(self.project, self.versions)
        self.user = User(self, setup)
        self._add_what_is_somebody_elses()

    def play(self, step):
        if step["do"] == "begin":
            result = self.user.begin()
            require(result.code is None, 5, f"the group could not be made: {result.msg}")
            self.project.sleep(self._news_seconds)
        elif step["do"] == "recover":
            self.recover(step["fresh"])
        else:
            self.take(step)

    @property
    def _news_seconds(self):
        """How long it takes until all that can notice a change has."""
        monitor = _DELAYS.get(self.setup.pool) or 0
        return self.setup.lag + 2 + (monitor and monitor * (octavia.FALLS + 1) + octavia.REPORT_SECONDS)

    def _add_what_is_somebody_elses(self):
        project, guard = self.project, self.oracle.guard
        names = ("web", "other") if self.setup.pool else ()
        pools = [octavia.new_pool(project, it, _DELAYS[self.setup.pool], self.setup.provider) for it in names]
        guard(project.floating_ips, neutron.new_floating_ip(project))
        guard(project.ports, neutron.new_port(project, name="web-1"))
        guard(project.volumes, project.add(project.volumes, name="web-1-data", size=1, **_LOOSE_VOLUME))
        for pool in pools[:1]:
            fields = {"name": "web-1", "address": "127.9.9.9", "protocol_port": PORT, "weight": 1, "tags": []}
            guard(project.entries, octavia.put_entry(project, pool, {**fields, "admin_state_up": False}))

    # What a story asks of its stage

    def image(self, fate):
        return glance.upload(self.project, f"{fate}-{self.project.number()}")["name"]

    def publish(self, options):
        self.oracle.secrets |= {options.get("userdata")} - {None}
        result = modules.call(Wire(self.project, self.oracle.watch), "launch_config", options)
        if self.versions and not result.code:
            self.versions.note_published(options)

    def snapshot(self, options, trouble=None):
        """It changes no member, so of the promises about whole tasks only its own are checked."""

        def call(wire, *, check=False):
            Simulation.tasks += 1
            result = modules.call(wire, "scaling_group_snapshot", options, check=check)
            self.diary.append(f"    snapshot{' --check' * check}: {result.code or 'ok'} {result.msg} {result.plan}")
            return result

        self.oracle.options, wire = {}, Wire(self.project, self.oracle.watch, trouble and Trouble(*trouble))
        forecast = self._forecasts and call(Wire(self.project, None), check=True)
        result = call(wire)
        if forecast and not wire.troubled:
            same = forecast.code == result.code and Counter(forecast.plan) == Counter(result.plan)
            require(same, 7, "check mode and the snapshot task differ")
        if not result.code:
            self.oracle.backups.check_result(result, options)
        if not (result.code or result.warnings) and options.keys() & {"request_id", "state"}:
            again = call(Wire(self.project, self.oracle.watch))
            require(not (again.code or again.plan or again.writes), 6, "the second snapshot task failed or wrote")
        return result

    def move(self, slots, by, trouble=None):
        """It is no task of the group's, so the promises about whole tasks are left to the next one."""
        Simulation.tasks += 1
        self.oracle.module, self.oracle.options = None, {}
        wire, served = Wire(self.project, self.oracle.watch, trouble and Trouble(*trouble)), self.oracle.serving()
        result = moves.move(wire, self.oracle, list(map(self.server_id, slots)), by_operator=by == "operator")
        self.diary.append(f"    move: {result.code or 'ok'} {result.msg} {result.plan} {result.warnings}")
        self.was_troubled = wire.troubled
        if not (result.code or wire.troubled):
            lost = served.keys() & set(slots) & self.oracle.unserved()
            require(not lost, 11, f"the move succeeded, and left the healthy members {sorted(lost)} without traffic")
        return result

    def server_id(self, slot):
        return next((it["id"] for it in self.oracle.members().get(slot, ())), None)

    def stranger(self, recipe, *, address):
        """A server that somebody made by hand. Returns its name."""
        project = self.project
        image_id = next(key for key, it in project.images.items() if it["name"] == recipe["image"])
        request = {"name": f"old-{project.number()}", "imageRef": image_id, "flavorRef": "m1.tiny", "networks": [{}]}
        if "data_volumes" in recipe:
            volume = cinder.create_volume(project, {}, {"volume": {"name": "data", "size": 1, "metadata": {}}})[
                "volume"
            ]
            project.sleep(2)
            disk = {"uuid": volume["id"], "source_type": "volume", "delete_on_termination": True}
            request["block_device_mapping_v2"] = [disk]
        quota, project.instance_quota = project.instance_quota, -1
        server = nova.boot(project, {**request, "availability_zone": "az2"})
        server["installed"], project.instance_quota = True, quota
        port = next(it for it in project.ports.values() if it["device_id"] == server["id"])
        port["security_groups"] = [key for key, name in project.security_groups.items() if name == "open"]
        if address:
            neutron.new_floating_ip(project, port_id=port["id"])
        project.sleep(2 + project.lag)
        return server["name"]

    def by_hand(self, action, slot=None):
        if slot is None:
            hands.to_project(self.project, action)
            if self.versions and action == "delete_key":
                self.versions.note_lost_key()
        elif key := self.server_id(slot):
            if action == "disable":
                self.oracle.note_disabling(self.project.servers[key])
            self.oracle.acts.note_by_hand(slot)
            hands.to_server(self.project, action, self.project.servers[key])
        self.project.sleep(self._news_seconds)

    def run_hook(self, kind, handles, *, fails):
        """A removal hook that fails has stopped the service first. Only behind a pool may it do that."""
        for server in filter(None, map(self.project.servers.get, handles)):
            with self.oracle.watch(SimpleNamespace(name=f"the {kind} hook")):
                if kind == "added":
                    server.update({} if fails else {"installed": True, "retired": False})
                    self.oracle.acts.note_roles(server, of_action=False) if not fails else None
                elif "added" in self.setup.hooks:
                    server.update(retired=True, installed=not self.setup.pool)
                else:
                    server["installed"] = False
            self.diary.append(f"    the {kind} hook {'fails' if fails else 'runs'} on {server['name']}")

    def run_roles(self, given, files, *, end):
        """`given` has the variables for each handle. Returns the handles on which the roles have not ended.

        They run side by side, and each server that they change does not answer meanwhile. Its `application` is what
        they have left on it, or None if they broke off.
        """
        servers = [self.project.servers[it] for it in given if it in self.project.servers]
        answered = {it["id"]: it["installed"] for it in servers}
        for server in (it for it in servers if it["application"] != (given[it["id"]], files)):
            undrained = self.oracle.is_well(server) and self.oracle.is_in_a_pool(server)
            require(not undrained, 11, f"the roles change {server['name']} while its pool sends it requests")
            with self.oracle.watch(SimpleNamespace(name="the run of the roles")):
                server.update(installed=False, application=None, roles_began=True)
        for server in servers:
            application = (given[server["id"]], files)
            self.roles_run.append(("added", server["name"], application[0].get("release")))
            self.diary.append(f"    the roles {'run' if end else 'begin'} on {server['name']}: {application}")
            if has_fate("broken", *application):
                continue
            server.update(installed=end or answered[server["id"]], misconfigured=has_fate("sick", *application))
            self.oracle.acts.note_roles(server, of_action=False) if end else None
            server.update({"application": application, "retired": False} if end else {})
        return [it for it in given if not end or has_fate("broken", given[it], files)]

    def run_action_roles(self, handles, *, end):
        """They restart its service. If they break off, that runs on as before."""
        servers = [(it, it["installed"]) for it in map(self.project.servers.get, handles) if it]
        for server, _ in servers:
            require(not self.oracle.is_in_a_pool(server), 11, f"an action's roles run on {server['name']} undrained")
            with self.oracle.watch(SimpleNamespace(name="the run of the action's roles")):
                server["installed"] = False
        for server, installed in servers:
            server["installed"] = installed
            self.oracle.acts.note_roles(server, of_action=True) if end else None
            self.roles_run += [("acting", server["name"], None)] * end
            self.diary.append(f"    the action's roles {'run' if end else 'begin'} on {server['name']}")

    def hand_to_removal_roles(self, member, variables):
        self.roles_run.append(("removing", member["name"], variables.get("release")))
        self.versions.check_removal(member, variables)

    @contextmanager
    def task(self, trouble):
        self._wire = Wire(self.project, self.oracle.watch, trouble and Trouble(*trouble))
        self._warned = []
        yield self._call
        if self.versions:
            listed = modules.call(Wire(self.project, None), "scaling_group_info", {"name": "web"}, check=True)
            self.versions.check_result(listed, {})
            for group in listed.values["scaling_groups"]:
                self.versions.check_members(group["members"], self.project.servers)

    # The promises

    def _call(self, module, options, *, check=False):
        project, oracle, wire = self.project, self.oracle, Wire(self.project, None) if check else self._wire
        oracle.module, oracle.options, self._latest = module, options, (module, options)
        oracle.volumes_before = set(project.volumes)
        oracle.secrets |= {options.get("launch_spec", {}).get("userdata")} - {None}
        if options.get("state") in ("absent", "detached"):
            slots = [int(it.rpartition("-")[2]) for it in options.get("members", ())] or oracle.members()
            oracle.dismissed |= {it["id"] for slot in slots for it in oracle.members().get(slot, ())}
        oracle.shut_down &= {key for key, it in project.servers.items() if it.get("retired")}
        put_back = set() if check else oracle.to_put_back(options)
        oracle.kept_out -= put_back
        forecast = self._call(module, options, check=True) if self._forecasts and not check else None
        before = forecast and [{**it, "would_serve": project.would_serve(it)} for it in project.servers.values()]
        Simulation.tasks += not (options.get("lifecycle") or {}).keys() & {
            "configured",
            "released",
            "acted",
            "not_acted",
            "given_up",
        }
        try:
            result = modules.call(wire, module, options, check=check)
        except NeverEnds:
            require(False, 5, f"{module} never ends: {[it.name for it in wire.writes[-8:]]}")
        self._warned += result.warnings
        steps = ", ".join(" ".join(it) for it in result.plan)
        self.diary.append(f"    {module}{' --check' * check}: {result.code or 'ok'} {result.msg} [{steps}]")
        if self.versions:
            self._check_versions(result, options, is_whole=not (check or wire.troubled))
        oracle.disabled -= set() if result.code else put_back
        if forecast and not wire.troubled:
            self._compare(forecast, result, options, before)
        return result

    def _check_versions(self, result, options, *, is_whole):
        """Nobody sees the result of a run that is killed, and a forecast tells of what would be."""
        self.versions.check_result(result, options)
        if is_whole and (group := result.values.get("scaling_group")):
            self.versions.check_members(group["members"], self.project.servers)
            if not result.code:
                self.versions.check_taken(group, options)

    _forecasts, _hook_lapses = False, 0

    def _compare(self, forecast, result, options, before):
        refused = [it.code and not it.plan and "Nothing was changed" in it.msg for it in (forecast, result)]
        if any(refused):
            require(
                forecast.code == result.code and not result.plan, 7, "only one of check mode and the run is refused"
            )
        elif not result.code and not options["lifecycle"] and options["wait"] and self._is_foreseeable(result, before):
            require(not forecast.code, 7, "check mode fails, and the run does not")
            planned, done = Counter(forecast.plan), Counter(result.plan)
            require(
                planned == done, 7, f"planned and not done: {planned - done}; done and not planned: {done - planned}"
            )

    def _is_foreseeable(self, result, before):
        """Check mode supposes that each server that it boots or starts comes up well, and that no move ends."""
        for server in before:
            started = ("start_server", f"web-{self.oracle.slot_of(server)}") in result.plan
            landed = server["task"] == "migrating" != self.project.servers.get(server["id"], {}).get("task")
            if landed or (started and not server["would_serve"]):
                return False
        if any("The warm pool" in it and "stays short" in it for it in result.warnings):
            return False
        made = {target for action, target in result.plan}
        servers = (it for slot, found in self.oracle.members().items() if f"web-{slot}" in made for it in found)
        return not self.project.full_zones and all(
            it["status"] == "SHUTOFF" or self.oracle.is_well(it) for it in servers
        )

    def take(self, step):
        step = dict(step)
        self.diary.append(f"{step}")
        self._forecasts = step.pop("check", False)
        if self._forecasts:
            self.project.sleep(self._news_seconds + self.setup.grace)  # or the world would change between the two
        unserved, wishes, dismissed = self.oracle.unserved(), self.oracle.wishes, set(self.oracle.dismissed)
        cut_short = wishes["history"][-1]["outcome"] in ("running", "interrupted")  # a refusal may have come since
        at_rest = self.oracle.all_serve() and not (self._wire.troubled or cut_short)
        began, failing, result = self.project.now, self._failing(), self.user.take(step)
        self._forecasts = False
        if step["do"] == "move":
            return result
        if self.oracle.wishes is wishes:
            self.oracle.dismissed = dismissed
        died = result and (self._wire.troubled or result.code == "interrupted")
        if died and ("removing" in self.setup.hooks or self.setup.application):
            self._hook_lapses = self.project.now + _HOOK_SECONDS
        acting = result and step["do"] != "snapshot" and not result.code and acts.asked(self._latest[1])
        if result and result.code == "interrupted" and step["do"] != "snapshot" and acts.asked(self._latest[1]):
            self.oracle.acts.note_kill(self._latest[1])
        if acting and (step.get("wait", True) or self.oracle.acts.is_over(self._latest[1])):
            self.oracle.acts.check_success(result, self._latest[1], self._warned)
        if not result or result.code or step["do"] == "snapshot" or self._wire.troubled or not step.get("wait", True):
            return result
        self.oracle.check_wishes(self._latest[1])
        if step.get("hooks", "run") == "run":
            left = unserved & self.oracle.unserved()
            withheld = [said.split()[0] for said in result.warnings if "has gone back from" in said]
            named = (it for it in left if f"web-{it}" in withheld)
            left -= set(filter(self.oracle.would_bring_back, named))
            left -= {it for it in left if any(f"web-{it} {_IN_AN_ACTION}" in said for said in result.warnings)}
            told = all(any(f"web-{it} is left alone for now" in said for said in result.warnings) for it in left)
            if left and began < self._hook_lapses and (told or "removing" in self.setup.hooks):
                self.project.sleep(_HOOK_SECONDS)
                return self.take({"do": "again"})
            if self._hook_lapses and self.setup.hooks == ("removing",) and self.setup.check in ("status", None):
                # No role could start its service again, and no check could tell whether the hook has stopped it.
                left -= {it for it in left if any(f"web-{it} is not given traffic" in said for said in result.warnings)}
            require(not left, 11, f"the task succeeded, and left the healthy members {sorted(left)} without traffic")
        if acting and acting["action"] != "cancel" and not acting.get("request_id"):  # it would run again
            return result
        if any("grows by less than it needs" in it for it in self._warned):  # the next evaluation asks for the rest
            return result
        if not (self.setup.heals and self._failing() - failing):  # or the second run has news to heal by
            self._check_rerun(step, at_rest)
        return result

    def _failing(self):
        return {key for key, it in self.project.entries.items() if it["operating_status"] == "ERROR"}

    def _check_rerun(self, step, at_rest):
        """Healing goes by the members' health, and autoscaling also by what is under way. A run changes both."""
        members = self.oracle.members()
        settled = all(self.oracle.is_well(it) or not it["on"] for found in members.values() for it in found)
        if settled and (self._latest[0] != "scaling_group_autoscale" or (at_rest and self.oracle.all_serve())):
            again = self.user.take({"do": "again", **{key: step[key] for key in step.keys() & {"hooks"}}})
            written = [it.name for it in again.writes]
            require(
                not (again.code or again.plan or written), 6, f"the second run gave {again.code} and wrote {written}"
            )

    def recover(self, fresh):
        """Promise 5: once trouble ends, the declared task, or the one that is advised, reaches the goal in two runs."""
        self.diary.append("trouble ends")
        hands.end_trouble(self.project)
        self._start_services()
        held = [slot for slot, wish in self.oracle.staying.items() if wish.get("standby") or wish.get("protected")]
        disabled = (self.project.servers.get(it) for it in sorted(self.oracle.disabled))
        held += [
            slot for it in disabled if it and (slot := self.oracle.slot_of(it)) in self.oracle.staying.keys() - held
        ]
        if held:
            self.take({"do": "member", "slots": held, "standby": False, "protected": False})
        if any("other_roles" in it.get("update", {}).get("stages", ()) for it in self.oracle.staying.values()):
            self.take({"do": "act", "action": "cancel"})
        if "warm_failure" in self.oracle.wishes:
            self.project.sleep(_HOOK_SECONDS)
        images = {it["name"]: key for key, it in self.project.images.items()}
        image = self.user.recipes[-1]["image"]
        terms = {key: it for key, it in (self.setup.rolling or {}).items() if key != "canary"}
        size = {"desired_capacity": self.setup.size, "min_size": 0}
        options = {**size, "power": "running", "rolling_update": self.user.possible(terms)}
        if any(it in self.project.servers for it in self.oracle.disabled):  # on its way out, it could not be named
            options["names"] = [it["pool"] for it in self.oracle.wishes["load_balancers"]]
        step = {"do": "restore", "fresh": fresh or image not in images or not image.startswith("good"), **options}
        for _ in range(2):
            result = self.take(step)
            if _ONLY_MEMBER in result.msg and not result.plan and step["rolling_update"] != _CONSENT:
                result = self.take(step := {**step, "fresh": False, "rolling_update": _CONSENT})
            if _NO_SURGE in result.msg and not result.plan:
                result = self.take(
                    step := {**step, "fresh": False, "rolling_update": step["rolling_update"] | _IN_PLACE}
                )
            image_id = next(
                key for key, it in self.project.images.items() if it["name"] == self.user.recipes[-1]["image"]
            )
            self.project.sleep(self._news_seconds)
            variables = self.setup.application and self.user.variables
            if not (short := result.msg or self.oracle.short_of_goal(image_id, self.setup.size, variables)):
                if "health_check" in step:
                    self.take({"do": "group", "health_check": self.user.health_check or {"enabled": False}})
                return
            said = " ".join([result.msg, *result.warnings])
            if "Start its service by hand" in said:
                self._start_services()
            advised = next((it for words, it in _ADVICE.items() if words in said), None)
            if "`health_check: {type: status}` to go" in said:  # that may come beside other advice
                advised = {**(advised or {}), "health_check": {"type": "status"}}
            if "has no `prometheus`" in said:  # and so may this
                advised = {**(advised or {}), "prometheus": PROMETHEUS}
            require(advised or not result.code, 5, f"the task fails, and gives no advice to follow: {short}")
            step = {**step, "fresh": False, **(advised or {})}
        require(False, 5, f"there is no way out: {short}")

    def _start_services(self):
        """With no roles to do it, somebody makes up for a removal hook by hand."""
        for server in self.project.servers.values() if "added" not in self.setup.hooks else ():
            server["installed"] = True
        self.project.sleep(self._news_seconds + self.setup.grace)


_LOOSE_VOLUME = {"status": "available", "server_id": None, "image_id": None, "metadata": {}}


def replay(setup, steps):
    """Play a story, as a failure prints it."""
    simulation = Simulation(setup)
    try:
        for step in steps:
            simulation.play(step)
    except BaseException as error:
        error.add_note("\n".join(simulation.diary))
        raise
    return simulation
