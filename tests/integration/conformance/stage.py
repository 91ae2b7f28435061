# SPDX-License-Identifier: GPL-3.0-or-later
"""A project of the sandbox as a stage for the simulator's stories. tests/simulator/stage.py is the other."""

import itertools
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from tests.harness import wait_until
from tests.harness.results import failed_cleanly
from tests.integration.conformance.state import STAND_INS, Listings
from tests.integration.harm import scenes
from tests.integration.scaling.support import SHORT_LEASE
from tests.sandbox.client import ApiError
from tests.simulator.modules import TIMEOUT, Result
from tests.simulator.oracle import marked_slot
from tests.simulator.services.octavia import FALLS
from tests.simulator.story import User, has_fate

_MONITOR = {"delay": 2, "timeout": 2, "max_retries_down": FALLS}
_PROOF = timedelta(seconds=16)
"""ONLINE says nothing of a younger entry, since that monitor could not yet have reported it as failing."""
_COUNTED = {"match": "^(POST|PUT|PATCH|DELETE(?! /v2/images)) ", "body_match": r"(?s)\A(?!.*scaling_group_lease)"}
"""The writes that the simulator counts: all but those of the lease, and the pruning of records."""


class SandboxStage:
    def __init__(self, project, setup, pools):
        self.project, self.setup, self.diary = project, setup, []
        self._numbers, self._images, self._writes_to_kill = itertools.count(1), {}, None
        self._ailing, self._installed, self._stopped = set(), set(), set()
        self._applications = {}
        for name in ("open", "open-too"):
            project.client().create("neutron", "/security-groups", name=name)
        self._balancers = {it: project.balancer(it, monitor=setup.monitored and _MONITOR) for it in pools}
        self._zone = project.zone() if setup.dns else None
        self.zone = self._zone and self._zone.name.rstrip(".")
        self._add_what_is_somebody_elses()
        self._set_faults()
        self.user = User(self, setup)

    def _add_what_is_somebody_elses(self):
        project = self.project
        project.client().create("neutron", "/floatingips", floating_network_id=scenes.public_id(project))
        project.client().create("neutron", "/ports", name="web-1", network_id=project.network_id)
        scenes.add_volume(project, "web-1-data")
        if self._balancers:
            self._balancers["web"].add_member("127.9.9.9", name="web-1", admin_state_up=False)

    def _set_faults(self, *http):
        """Where roles install the service, a guest refuses connections until they have, and after a removal hook."""
        bare = "^" + "".join(f"(?!{it})" for it in self._installed) + "[0-9a-f]{8}-"
        dead = bare if "added" in self.setup.hooks else "|".join(self._stopped)
        sick = self._ailing | {key for key, it in self._applications.items() if it and has_fate("sick", *it)}
        self.project.faults(
            sick_image="^sick-",
            fail_boot_image="^dead-",
            sick_flavor=STAND_INS["starved"],
            **({"sick": "|".join(sick)} if sick else {}),
            **({"dead": dead} if dead else {}),
            http=list(http),
        )

    # What a story asks of its stage

    def image(self, fate):
        name = f"{fate}-{next(self._numbers)}"
        self._images[scenes.add_image(self.project, name)] = name
        return name

    def publish(self, options):
        self._call("launch_config", options)

    def snapshot(self, options, trouble):
        with self.task(trouble) as call:
            return call("scaling_group_snapshot", options)

    def server_id(self, slot):
        servers = sorted(self.project.servers(), key=lambda it: it["created"])
        return next((it["id"] for it in servers if marked_slot(it["metadata"].get("flotilla")) == slot), None)

    def stranger(self, recipe, *, address):
        project, fields = self.project, {"availability_zone": "az2", "security_groups": [{"name": "open"}]}
        # By its id, since other projects use its name.
        image = next(key for key, name in self._images.items() if name == recipe["image"])
        if "data_volumes" in recipe:
            root = {"uuid": image, "source_type": "image", "destination_type": "local", "boot_index": 0}
            disk = {"uuid": scenes.add_volume(project, "data"), "source_type": "volume", "destination_type": "volume"}
            fields["block_device_mapping_v2"] = [{**it, "delete_on_termination": True} for it in (root, disk)]
        server = project.boot(f"old-{next(self._numbers)}", imageRef=image, **fields)
        self._installed.add(server["id"])
        self._set_faults()
        if address:
            [port] = project.api.find("neutron", "/ports", device_id=server["id"])
            public = scenes.public_id(project)
            project.client().create("neutron", "/floatingips", floating_network_id=public, port_id=port["id"])
        return server["name"]

    def by_hand(self, action, slot=None):
        if slot is None:
            self._to_project(action)
        elif key := self.server_id(slot):
            self._to_server(action, self.project.server(key))

    def run_hook(self, kind, handles, *, fails):
        if kind == "added" and not fails:
            self._installed.update(handles)
        elif kind == "removing" and self.setup.pool:
            self._installed.difference_update(handles)
            self._stopped.update(handles)
        self._set_faults()

    def run_roles(self, given, files, *, end):
        failed = [it for it in given if not end or has_fate("broken", given[it], files)]
        self._applications |= {it: None if it in failed else (given[it], files) for it in given}
        self._installed = (self._installed | given.keys()) - set(failed)
        self._set_faults()
        return failed

    def run_action_roles(self, handles, *, end):
        """They leave a guest as it was."""

    def hand_to_removal_roles(self, member, variables):
        """Only the simulator has an oracle to judge that."""

    @contextmanager
    def task(self, trouble):
        kind, self._writes_to_kill = trouble or ("kill", None)
        assert kind == "kill"
        yield self._call
        self._writes_to_kill = None

    def _call(self, module, options):
        options = {"timeout": TIMEOUT, **_with_stand_ins(options)}
        reply = self._run_to_kill(module, options) if self._writes_to_kill else self._run(module, options)
        code = reply.get("code", "no code") if reply["failed"] else None
        plan = [(it["action"], it["target"]) for it in reply.get("plan", ())]
        self.diary.append(f"    {module}: {code or 'ok'} {reply.get('msg', '')} [{', '.join(map(' '.join, plan))}]")
        return Result(code, reply.get("msg", ""), plan, reply)

    def _run(self, module, options):
        reply = self.project.spawn(module, **options).result()
        return failed_cleanly(module, reply) if reply["failed"] else reply

    def _run_to_kill(self, module, options):
        """The second rule only has the log note each write, since the count goes on in the task's next call."""
        last = {**_COUNTED, "skip": self._writes_to_kill - 1, "times": -1, "after": True, "hang": 600}
        self._set_faults(last, {**_COUNTED, "times": -1, "hang": 0.001})
        with self.project.recording() as log:
            process = self.project.spawn(module, env=SHORT_LEASE, **options)
            wait_until(lambda: len(log.faulted) >= self._writes_to_kill or not process.running, timeout=600)
            killed = process.running
            process.kill()
        self._writes_to_kill -= len(log.faulted)
        self._set_faults()
        return {"failed": True, "code": "interrupted"} if killed else process.result()

    # What tests/simulator/hands.py does

    def _to_server(self, action, server):
        project, key = self.project, server["id"]
        match action, server["status"]:
            case "sicken" | "cure", _:
                (self._ailing.add if action == "sicken" else self._ailing.discard)(key)
                self._set_faults()
            case "lock", _:
                project.act(key, "lock")
            case "delete", _:
                project.api.delete("nova", f"/servers/{key}")
                wait_until(lambda: all(it["id"] != key for it in project.servers()), what="the server to go")
            case "stop", "ACTIVE":
                project.act(key, "os-stop")
            case "crash", "ACTIVE":
                project.act(key, "os-resetState", {"state": "error"})
            case "shelve", "ACTIVE" | "SHUTOFF":
                project.act(key, "shelve")
                wait_until(lambda: project.server(key)["status"] == "SHELVED_OFFLOADED", what="the offload")
            case "start", "SHUTOFF":
                project.act(key, "os-start")
            case "start", "SHELVED_OFFLOADED":
                project.act(key, "unshelve")
            case "start", "ERROR" if server["OS-SRV-USG:launched_at"]:
                project.act(key, "os-resetState", {"state": "active"})
            case "disable", _:
                own = {it["addr"] for addresses in server["addresses"].values() for it in addresses}
                for balancer in self._balancers.values():
                    for entry in (it for it in balancer.members() if it["address"] in own):
                        balancer.write("PUT", f"/members/{entry['id']}", {"member": {"admin_state_up": False}})

    def _to_project(self, action):
        project = self.project
        match action:
            case "delete_zone" if self._zone:
                project.client().delete("designate", f"/zones/{self._zone.id}")
                wait_until(self._zone_is_gone, what="the zone to go")
                self._zone = None
            case "delete_image" if len(self._images) > 1:
                project.client().delete("glance", f"/images/{self._images.popitem()[0]}")
            case "fill_quota":
                project.quota(instances=max(len(project.servers()) - 1, 1))

    def _zone_is_gone(self):
        try:
            self.project.client().call("GET", "designate", f"/zones/{self._zone.id}")
        except ApiError as error:
            return error.status == 404
        return False

    # Looking

    def settle(self):
        """Until the cloud has done all that it was asked, and the monitors have seen the outcome."""
        project = self.project
        wait_until(lambda: not any(map(_is_busy, project.servers())), what="the servers to settle")
        for listing in (project.volumes, project.snapshots):
            wait_until(lambda of=listing: not any(it["status"].endswith("ing") for it in of()), what="Cinder")
        for balancer in self._balancers.values():
            balancer.settled()
            wait_until(lambda it=balancer: all(map(self._is_up_to_date, it.members())), what="Octavia's news")

    def _is_up_to_date(self, entry):
        if not entry["admin_state_up"]:
            return entry["operating_status"] == "OFFLINE"
        if not self.setup.monitored:
            return entry["operating_status"] == "NO_MONITOR"
        if not self.project.guest(entry["address"]):
            return entry["operating_status"] == "ERROR"
        age = datetime.now(UTC) - datetime.fromisoformat(entry["created_at"]).replace(tzinfo=UTC)
        return entry["operating_status"] == "ONLINE" and age > _PROOF

    def listings(self):
        project = self.project
        groups = project.api.find("neutron", "/security-groups", project_id=project.id)
        return Listings(
            servers=project.servers(),
            ports=project.ports(),
            floating_ips=project.floating_ips(),
            volumes=project.volumes(),
            snapshots=project.snapshots(),
            recordsets=[it for it in self._zone.recordsets() if it["action"] != "DELETE"] if self._zone else [],
            entries={name: it.members() for name, it in self._balancers.items()},
            names=self._images | {it["id"]: it["name"] for it in groups},
            applications=self._applications,
        )


def _is_busy(server):
    return server["status"] == "BUILD" or server["OS-EXT-STS:task_state"]


def _with_stand_ins(options):
    return {
        key: _with_stand_ins(value)
        if key == "launch_spec"
        else STAND_INS.get(value, value)
        if key == "flavor"
        else value
        for key, value in options.items()
    }
