# SPDX-License-Identifier: GPL-3.0-or-later
"""The compute hosts: each is host.sh, with its own network, mounts, name and processes."""

import os
import signal
import subprocess
import uuid
from pathlib import Path
from typing import Literal

from ..errors import SandboxError
from ..layout import Layout
from ..processes import children
from ..settings import Settings
from .namespaces import inside
from .wiring import host_addresses

Condition = Literal["on", "silent", "off"]
"""A silent host has lost its compute service, and its guests still run. One that is off has lost those too."""

# The low bandwidth lets a busy guest keep its migration from converging.
_NOVA_CONF = """
[DEFAULT]
host = {name}
my_ip = {address}
state_path = /var/lib/nova
compute_driver = libvirt.LibvirtDriver
force_config_drive = true
report_interval = 5
sync_power_state_interval = 600
initial_cpu_allocation_ratio = 16
[database]
connection =
[api_database]
connection =
[oslo_concurrency]
lock_path = /run/nova
[libvirt]
virt_type = qemu
cpu_mode = none
live_migration_inbound_addr = {address}
live_migration_bandwidth = 16
nfs_mount_point_base = /run/volumes
[nova_sys_admin]
helper_command = privsep-helper --config-file {conf}
[privsep_osbrick]
helper_command = privsep-helper --config-file {conf}
"""


def condition(layout: Layout, host: str) -> str:
    return (layout.hosts / host / "condition").read_text()


def request(layout: Layout, host: str, wanted: Condition) -> None:
    """It holds from the next `control.sync_guests`."""
    draft = layout.hosts / host / "condition.new"
    draft.write_text(wanted)
    draft.replace(draft.with_suffix(""))


def make_key(path: Path) -> None:
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "sandbox", "-f", path], check=True)


class Host:
    def __init__(self, layout: Layout, name: str, address: str) -> None:
        self._layout, self._name, self._home = layout, name, layout.hosts / name
        self._machine: subprocess.Popen[bytes] | None = None
        self._service: subprocess.Popen[bytes] | None = None
        conf = self._home / "nova.conf"
        self._home.mkdir()
        conf.write_text(_NOVA_CONF.format(name=name, address=address, conf=conf))
        (self._home / "id").write_text(str(uuid.uuid5(uuid.NAMESPACE_DNS, name)))
        request(layout, name, "on")

    def sync(self) -> None:
        """Start or kill what its condition calls for. Fails if a part has ended by itself."""
        if any(it and it.poll() is not None for it in (self._machine, self._service)):
            raise SandboxError(f"{self._name} has died: see {self._layout.log(self._name)}")
        wanted = condition(self._layout, self._name)
        if self._service and wanted != "on":
            _kill(self._service)
            self._service = None
        if self._machine and wanted == "off":
            _kill(self._machine)
            self._machine = None
        if not self._machine and wanted != "off":
            self._machine = self._start_machine()
        if self._machine and not self._service and wanted == "on":
            self._service = self._start_service(self._machine)

    def _start_machine(self) -> subprocess.Popen[bytes]:
        own = inside(self._name, "unshare", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc")
        with self._layout.log(self._name).open("a") as log:
            command = [*own, Path(__file__).with_name("host.sh"), self._name, self._home]
            machine = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log)
        if machine.stdout:
            machine.stdout.readline()  # it says when libvirt is up
        return machine

    def _start_service(self, machine: subprocess.Popen[bytes]) -> subprocess.Popen[bytes]:
        enter = ["nsenter", "--all", "--target", *map(str, children(machine.pid))]
        venv = self._layout.venv.resolve()
        environment = {"PYTHONPATH": str(self._home / "python"), "PATH": f"{venv}/bin:/usr/sbin:/usr/bin"}
        files = [f"--config-file={it}" for it in (self._layout.config("nova"), self._home / "nova.conf")]
        command = [*enter, "python", "-BP", str(Path(__file__).with_name("compute.py")), *files]
        with self._layout.log(self._name).open("a") as log:
            return subprocess.Popen(command, env=environment, stdout=log, stderr=log)


def prepare(layout: Layout, settings: Settings) -> list[Host]:
    """Nobody else may enter their folder, since libvirt's sockets in it ask for no login."""
    addresses = host_addresses(settings)
    layout.hosts.mkdir(mode=0o700)
    make_key(layout.hosts / "key")
    (layout.hosts / "key.known").write_text("* " + (layout.hosts / "key.pub").read_text())
    names = {"localhost": "127.0.0.1", **addresses}
    (layout.hosts / "names").write_text("".join(f"{address} {name}\n" for name, address in names.items()))
    return [Host(layout, name, address) for name, address in addresses.items()]


def _kill(wrapper: subprocess.Popen[bytes]) -> None:
    """`unshare` and `nsenter` end when what they run has."""
    for child in children(wrapper.pid):
        os.kill(child, signal.SIGKILL)
    wrapper.wait()
