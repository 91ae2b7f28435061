# SPDX-License-Identifier: GPL-3.0-or-later
"""Shorthands for the scaling tests. All that they report comes from the cloud, not from the modules."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

SPEC = {"image": "cirros", "flavor": "m1.tiny", "network": "private"}
NEXT = {**SPEC, "image": "cirros-next"}
PUBLIC = {"network": "public"}
RULES = [{"protocol": "tcp", "port_range_min": 8080, "port_range_max": 8080, "remote_ip_prefix": "0.0.0.0/0"}]
HTTP = {"type": "http", "port": 8080, "grace_period": 0, "interval": 1, "unhealthy_threshold": 2}
BY_STATUS = {"type": "status"}
"""The consent to a rollout that nothing but Nova judges."""
SHORT_LEASE = {"FLOTILLA_LEASE_SECONDS": "6"}
WRITE = "^(POST|PUT|PATCH|DELETE) "


def web(size, **options):
    """The options of a group `web` with floating IPs."""
    return {"name": "web", "launch_spec": SPEC, "desired_capacity": size, "floating_ip": PUBLIC, **options}


def plain(size, **options):
    """As `web`, but without floating IPs, which cost the sandbox a third of a member."""
    return {"name": "web", "launch_spec": SPEC, "desired_capacity": size, **options}


def task(module, /, **options):
    return {f"flotilla.openstack.{module}": options}


def ids(project):
    servers = project.servers()
    assert len({server["name"] for server in servers}) == len(servers), "two servers share a name"
    return {server["name"]: server["id"] for server in servers}


def addresses(project):
    """Member name to the floating IP on its server's port."""
    names = {server["id"]: server["name"] for server in project.servers()}
    holders = {port["id"]: names.get(port["device_id"]) for port in project.ports()}
    return {name: it["floating_ip_address"] for it in project.floating_ips() if (name := holders.get(it["port_id"]))}


def images(project):
    """Member name to the name of its image."""
    names = {image["id"]: image["name"] for image in project.api.find("glance", "/images", visibility="public")}
    return {server["name"]: names[server["image"]["id"]] for server in project.servers()}


def counts(project):
    """How many there are of each kind of resource that there is any of."""
    return {kind: len(found) for kind, found in project.resources().items() if found}


def without_records(project):
    return {kind: found for kind, found in project.resources().items() if kind != "records"}


def actions(result):
    return Counter((step["action"], step["target"]) for step in result["plan"])


def assert_idle(project, module, /, **options):
    """A run changes nothing and writes nothing."""
    with project.recording() as log:
        result = project.module(module, **options)
    assert (result["changed"], result["plan"], log.writes) == (False, [], [])
    return result


def run_as_forecast(project, module, /, **options):
    """Check mode writes nothing, and the real run then does what it planned."""
    with project.recording() as log:
        forecast = project.module(module, check=True, **options)
    assert log.writes == []
    result = project.run(module, **options)
    assert actions(result) == actions(forecast)
    for key in ("changed", "added", "removed", "replaced"):
        assert result[key] == forecast[key], key
    return result


def refused(project, module, /, **options):
    """The task fails, in check mode with the same words, and writes nothing. Returns the message."""
    with project.recording() as log:
        forecast = project.spawn(module, check=True, **options).result()
        result = project.fail(module, **options)
    assert log.writes == []
    assert not result["changed"]
    assert forecast["msg"] == result["msg"]
    return result["msg"]


def delete_server(project, wait_until, name):
    server_id = project.server(name)["id"]
    project.api.call("DELETE", "nova", f"/servers/{server_id}")
    wait_until(lambda: all(server["id"] != server_id for server in project.servers()))


def allocate_address(project):
    public = project.api.find("neutron", "/networks", name="public")[0]["id"]
    return project.client().create("neutron", "/floatingips", floating_network_id=public)["floating_ip_address"]


def kill_at(project, wait_until, rule, module, /, **options):
    """Kill a run just after the cloud has done the request that `rule` picks."""
    project.faults(http=[{"after": True, "hang": 600, **rule}])
    with project.recording() as log:
        process = project.spawn(module, env=SHORT_LEASE, **options)
        wait_until(lambda: log.faulted)
        process.kill()
    project.faults()


@contextmanager
def polling(project, address_list, pause=0.05):
    """A client for each address. Yields, by address, a growing list of (time, the guest's answer or None)."""
    seen, stop = {address: [] for address in address_list}, threading.Event()

    def poll(address):
        while not stop.wait(pause):
            seen[address].append((time.monotonic(), project.guest(address)))

    with ThreadPoolExecutor(len(seen)) as pool:
        clients = [pool.submit(poll, address) for address in seen]
        try:
            yield seen
        finally:
            stop.set()
    for client in clients:
        client.result()
