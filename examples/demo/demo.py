# SPDX-License-Identifier: GPL-3.0-or-later
"""`make demo` runs this on the sandbox. group_vars/all.yml describes the service, and roles/site installs it."""

import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import openstack

from tests.harness.load import Load
from tests.sandbox import faults
from tests.sandbox.layout import Layout

PORT = 8000


def step(title: str, command: str, *, fails: bool = False) -> None:
    """Run one of the collection's playbooks, as a user would from this folder."""
    print(f"\n{title}\n  $ ansible-playbook flotilla.openstack.{command}", flush=True)
    arguments = [Path(sys.executable).with_name("ansible-playbook"), *shlex.split(f"flotilla.openstack.{command}")]
    folder = Path(__file__).parent
    env = os.environ | {"ANSIBLE_CONFIG": str(folder / "ansible.cfg")}
    status = subprocess.run(arguments, cwd=folder, env=env, check=False).returncode
    if bool(status) != fails:
        sys.exit(f"The demo ends here, since that command ended with the status {status}.")


def look(cloud: Any) -> dict[str, tuple[str, str]]:
    """Ask each floating IP who is behind it, and what it serves."""
    found = {}
    for address in (it.floating_ip_address for it in cloud.network.ips()):
        with build_opener(ProxyHandler({})).open(f"http://{address}:8080/", timeout=30) as reply:
            guest = json.load(reply)
        found[guest["name"]] = address, guest["page"]
    for name, (address, page) in sorted(found.items()):
        print(f"  {name} answers at {address}: {page}")
    return found


def main() -> None:
    cloud = openstack.connect()
    if not (balancer := cloud.load_balancer.find_load_balancer("web")):
        pool = {"name": "web", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
        listener = {"protocol": "HTTP", "protocol_port": PORT, "default_pool": pool}
        subnet = cloud.network.find_subnet("private")
        balancer = cloud.load_balancer.create_load_balancer(name="web", vip_subnet_id=subnet.id, listeners=[listener])

    step("1. Deploy 2 servers on different hosts behind a load balancer, and install 1.0 over SSH", "deploy")
    look(cloud)

    print("\nFrom now on a client sends the load balancer 20 requests a second, which take half a second each.")
    faults.write(Layout(), {"request_seconds": 0.5})
    with Load(balancer.vip_address, PORT, rate=20) as client:
        step("2. Release 1.1, on the same servers", "deploy -e release=1.1")
        step("3. Release 1.2, which is broken and rolls itself back", "deploy -e release=1.2", fails=True)
        step("4. Add a server, with a floating IP of its own", "scale -e scale_group=web -e scale_adjustment=1")
        before = look(cloud)
        step("5. Put a new image into the launch configuration", "deploy -e release=1.1 -e image=cirros-next")
        servers = openstack.connect("demo-admin").compute.servers(name="^web-1$")
        step(
            "6. Drain the host of web-1, without breaking the anti-affinity",
            f"maintenance -e host_maintenance_cloud=demo-admin -e host_maintenance_hosts={next(servers).compute_host}",
        )
    faults.write(Layout(), {})

    print("\nEach member has a new server, and the address that it had before:")
    after = look(cloud)
    print(f"\n{len(client.lost)} of the client's {client.sent} requests were lost.")
    for page, count in Counter(it.page for it in client.outcomes if it.page).items():
        print(f"  {count} got {page}")
    sys.exit(bool(client.lost) or after != before)


if __name__ == "__main__":
    main()
