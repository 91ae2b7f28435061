# SPDX-License-Identifier: GPL-3.0-or-later
"""A test's own project."""

import json
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from tests.sandbox import control, faults, seed
from tests.sandbox.client import Client, Json
from tests.sandbox.command import client_environment, ssh_args
from tests.sandbox.settings import GUEST_PORT, PROVIDERS, REGION

from .balancers import Balancer
from .claims import Claim, claim
from .recording import Recording, record
from .runner import BIN, COLLECTIONS_PATH, Runner
from .sandbox import Sandbox
from .view import ProjectView
from .waiting import wait_until
from .zones import Zone, reverse_records

if TYPE_CHECKING:
    from openstack.connection import Connection

_NOT_INHERITED = ("ANSIBLE_", "PYTHONDONTWRITEBYTECODE")  # without its bytecode, every task compiles the collection

# For each service: the path of a project's quotas, the key of the body, and the API's name for each quota.
_QUOTAS = {
    "nova": ("/os-quota-sets", "quota_set", {name: name for name in seed.COMPUTE_QUOTAS}),
    "cinder": ("/os-quota-sets", "quota_set", {name: name for name in ("volumes", "gigabytes", "snapshots")}),
    "neutron": (
        "/quotas",
        "quota",
        {
            "floating_ips": "floatingip",
            "ports": "port",
            "security_groups": "security_group",
            "security_group_rules": "security_group_rule",
        },
    ),
    "octavia": ("/quotas", "quota", {"pool_members": "member"}),
    "designate": ("/quotas", "", {name: name for name in ("zone_recordsets", "zone_records")}),
}


@dataclass(frozen=True)
class Fittings:
    """What a project has before a test begins, and the id of each of its users by name."""

    subnet: Json
    users: dict[str, str] = field(default_factory=dict)


def fit_out(sandbox: Sandbox, claimed: Claim, *, router: bool) -> Fittings:
    seed.lift_quotas(sandbox.api, claimed.id)
    subnet = seed.add_network(sandbox.api, claimed.id, claimed.cidr)
    if router:
        seed.add_router(sandbox.api, claimed.id, subnet["id"])
    return Fittings(subnet)


class Project(ProjectView, Runner):
    """A role is "member", "manager", "admin" or "reader". Each has a user of its own, made at its first use."""

    def __init__(self, sandbox: Sandbox, claimed: Claim, fittings: Fittings, folder: Path) -> None:
        ProjectView.__init__(self, sandbox.api, claimed.id)
        Runner.__init__(self, folder)
        self.name, self.cidr = claimed.name, claimed.cidr
        self._sandbox = sandbox
        self._users = fittings.users
        self._clients: dict[str, Client] = {}
        self._opened = ExitStack()
        self.network_id: str = fittings.subnet["network_id"]
        self.subnet_id: str = fittings.subnet["id"]

    def auth(self, role: str = "member") -> dict[str, str]:
        user = f"{self.name}-{role}"
        if user not in self._users:
            self._users[user] = seed.add_user(self.api, self.id, user, role)
        return self._sandbox.settings.auth(user, self.name)

    def env(self, role: str = "member") -> dict[str, str]:
        """An environment in which the SDK finds one cloud, `sandbox`, and Ansible finds this checkout."""
        clouds = self.folder / f"clouds-{role}.yaml"
        if not clouds.exists():
            clouds.write_text(yaml.safe_dump({"clouds": {"sandbox": {"region_name": REGION, "auth": self.auth(role)}}}))
        inherited = client_environment(clouds)
        return {
            **{name: value for name, value in inherited.items() if not name.startswith(_NOT_INHERITED)},
            "PATH": f"{BIN}{os.pathsep}{inherited['PATH']}",
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS_PATH),
            "ANSIBLE_PYTHON_INTERPRETER": sys.executable,
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_SSH_ARGS": ssh_args(self._sandbox.layout),
            "ANSIBLE_NOCOLOR": "true",
            "ANSIBLE_LOCALHOST_WARNING": "false",
            "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
            "ANSIBLE_LOCAL_TEMP": str(self.folder / "tmp"),
            "ANSIBLE_REMOTE_TMP": str(self.folder / "tmp"),
        }

    @cached_property
    def conn(self) -> "Connection":
        """The SDK, as the member."""
        return self._connect("member")

    @cached_property
    def admin(self) -> "Connection":
        """The SDK, as an admin in this project."""
        return self._connect("admin")

    def client(self, role: str = "member") -> Client:
        """Bare API calls in this project: cheaper than the SDK."""
        if role not in self._clients:
            client = Client(self._sandbox.settings, self.auth(role)["username"], self.name)
            self._clients[role] = self._opened.enter_context(closing(client))
        return self._clients[role]

    def faults(self, **rules: Any) -> None:
        """Replace this project's faults."""
        faults.write(self._sandbox.layout, rules, self.id)
        control.sync_guests(self._sandbox.settings)

    def quota(self, **limits: int) -> None:
        if unknown := set(limits).difference(*(names for _path, _key, names in _QUOTAS.values())):
            raise TypeError(f"Unknown quotas: {sorted(unknown)}")
        for service, (path, key, names) in _QUOTAS.items():
            if body := {names[name]: limit for name, limit in limits.items() if name in names}:
                force = {"force": True} if service in ("nova", "neutron") else {}  # allows a limit below the usage
                method, content = ("PUT", {key: {**body, **force}}) if key else ("PATCH", body)
                self.api.call(method, service, f"{path}/{self.id}", content)

    def hide(self, *services: str) -> None:
        """Leave services, such as "octavia", out of this project's catalog, with Keystone's endpoint filter."""
        hidden = {self._sandbox.settings.endpoint(service) for service in services}
        for endpoint in self.api.find("keystone", "/endpoints"):
            if endpoint["url"] not in hidden:
                self.api.call("PUT", "keystone", f"/OS-EP-FILTER/projects/{self.id}/endpoints/{endpoint['id']}")

    def balancer(self, name: str = "web", *, provider: str = PROVIDERS[0], monitor: bool | Json = False) -> Balancer:
        """An ACTIVE load balancer with a listener and an empty pool of that name. `monitor` may give its fields."""
        return Balancer.create(self._sandbox, self.client(), name, self.subnet_id, provider, monitor)

    def zone(self) -> Zone:
        """An empty zone with a name of its own."""
        return Zone(self.client(), f"zone-{uuid.uuid4().hex[:10]}.test.")

    def ptrs(self) -> dict[str, str]:
        """The reverse record of each address that has one, even if the project has released the address."""
        return {record["address"]: record["name"] for record in reverse_records(self._sandbox, self.id)}

    def add_router(self) -> Json:
        return seed.add_router(self.api, self.id, self.subnet_id)

    def recording(self) -> AbstractContextManager[Recording]:
        """Requests without a token belong to no project: only an exclusive test can tell that they are its own."""
        return record(self._sandbox.layout.requests, {self.id, None} if self._sandbox.exclusive else {self.id})

    def server_group(self, name: str, policy: str, **rules: int) -> Json:
        """A plain Nova server group."""
        return self.client().create("nova", "/os-server-groups", name=name, policy=policy, rules=rules)

    def boot(
        self,
        name: str,
        host: str | None = None,
        group: Any = None,
        *,
        flavor: str = "m1.tiny",
        image: str = "cirros",
        volume_size: int | None = None,
        network: bool = True,
        wait: bool = True,
        **fields: Any,
    ) -> Json:
        """A plain server, ACTIVE unless `wait` is off. `fields` go to Nova as they are.

        `host` goes through the scheduler and pins no zone. `group` is a server group or its id. `volume_size`
        boots from a volume. Without `network`, boots and moves are much cheaper.
        """
        flavor_id = {item["name"]: item["id"] for item in self.api.find("nova", "/flavors")}[flavor]
        image_id = self.api.find("glance", "/images", name=image)[0]["id"]
        server: Json = {"name": name, "flavorRef": flavor_id, "imageRef": image_id}
        server["networks"] = [{"uuid": self.network_id}] if network else "none"
        if host:
            server["host"] = host
        if volume_size:
            root = {"source_type": "image", "destination_type": "volume", "uuid": image_id, "boot_index": 0}
            root |= {"volume_size": volume_size, "delete_on_termination": True}
            server |= {"imageRef": "", "block_device_mapping_v2": [root]}
        body = {"server": server | fields}
        if group:
            body["os:scheduler_hints"] = {"group": group if isinstance(group, str) else group["id"]}
        created = self.client("admin" if host else "member").call("POST", "nova", "/servers", body)["server"]
        if not wait:
            return self._show(created["id"])
        booted = self.settled(created["id"])
        if booted["status"] != "ACTIVE":
            raise AssertionError(f"{name} is {booted['status']}: {booted.get('fault', {}).get('message')}")
        return booted

    def settled(self, server_id: str) -> Json:
        """The server, once it is built and has no task in progress."""

        def if_idle() -> Json | None:
            server = self._show(server_id)
            return None if server["status"] == "BUILD" or server["OS-EXT-STS:task_state"] else server

        return wait_until(if_idle, what=f"server {server_id} to settle")

    def act(self, server_id: str, action: str, arguments: Json | None = None) -> Json:
        """Send a server action, such as `os-stop`, as an admin. Returns the server once it has settled."""
        self.client("admin").call("POST", "nova", f"/servers/{server_id}/action", {action: arguments})
        return self.settled(server_id)

    def guest(self, address: str) -> Json | None:
        """The name and id of the healthy guest on that address; None if it is sick or there is none."""
        if not address.startswith("127."):
            raise ValueError(f"{address} is not an address of the sandbox")
        with closing(HTTPConnection(address, GUEST_PORT, timeout=30)) as connection:
            try:
                connection.request("GET", "/")
                response = connection.getresponse()
            except (ConnectionError, HTTPException):
                return None
            return dict(json.load(response)) if response.status == 200 else None

    def home(self, server_id: str) -> Path:
        """The folder in which a login to that server starts. It outlives the server."""
        return self._sandbox.layout.home(server_id)

    def ending(self, server_id: str) -> str | None:
        """How its simulated guest last lost its power: `clean`, `timeout` or `cut`. None if it never did."""
        path = self._sandbox.layout.ending(server_id)
        return path.read_text() if path.exists() else None

    def close(self) -> None:
        self.kill_processes()
        self._opened.close()

    def _show(self, server_id: str) -> Json:
        return dict(self.api.call("GET", "nova", f"/servers/{server_id}")["server"])

    def _connect(self, role: str) -> "Connection":
        import openstack  # over a second, which tests that do not use it need not pay

        connection = openstack.connect(
            auth=self.auth(role), region_name=REGION, app_name="tests", load_yaml_config=False, load_envvars=False
        )
        connection.session.session.trust_env = False
        self._opened.callback(connection.close)
        return connection


@contextmanager
def temporary_project(sandbox: Sandbox, folder: Path, *, router: bool = True) -> Iterator[Project]:
    with claim(sandbox) as claimed:
        fittings = fit_out(sandbox, claimed, router=router)
        with closing(Project(sandbox, claimed, fittings, folder)) as project:
            yield project
