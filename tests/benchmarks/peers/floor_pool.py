# SPDX-License-Identifier: GPL-3.0-or-later
"""`floor_pool.py boot|start POOL ROLE_SECONDS NAME...`: add servers to a pool with the fewest bare API calls.

It boots them, or starts stopped ones. In place of a role it sleeps, once all of them answer.
"""

import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from floor import call, cloud, recipe, servers

PORT, POLL_SECONDS = 8080, 0.5


def addresses(names: list[str]) -> list[str]:
    """Once those servers are ACTIVE."""
    listed = call(cloud.compute, "GET", "/servers/detail?status=ACTIVE")["servers"]
    return [it["addresses"]["private"][0]["addr"] for it in listed if it["name"] in names]


def answers(address: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, PORT)) == 0


def main(verb: str, pool: str, role_seconds: str, *wanted: str) -> None:
    names = list(wanted)
    if verb == "boot":
        network = call(cloud.network, "GET", "/networks?name=private")["networks"][0]["id"]
        server = recipe("cirros") | {"networks": [{"uuid": network}]}
        writes = [("/servers", {"server": server | {"name": name}}) for name in names]
    else:
        writes = [(f"/servers/{key}/action", {"os-start": None}) for name, key in servers().items() if name in names]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda write: call(cloud.compute, "POST", *write), writes))
    deadline = time.monotonic() + 600
    while len(found := addresses(names)) < len(names) or not all(map(answers, found)):
        if time.monotonic() > deadline:
            sys.exit("The servers did not get there.")
        time.sleep(POLL_SECONDS)
    time.sleep(float(role_seconds))
    if pool:
        members = [{"address": it, "protocol_port": PORT} for it in found]
        call(cloud.load_balancer, "PUT", f"/lbaas/pools/{pool}/members?additive_only=true", {"members": members})


if __name__ == "__main__":
    main(*sys.argv[1:])
