# SPDX-License-Identifier: GPL-3.0-or-later
"""`floor.py SIZE`: reach a size with the fewest bare API calls, on 8 threads, checking nothing."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import openstack

cloud: Any = openstack.connect(app_name="peer")


def call(service: Any, method: str, path: str, body: Any = None) -> Any:
    version = "2.64" if service is cloud.compute else None
    response = service.request(path, method, json=body, microversion=version)
    response.raise_for_status()
    return response.json() if response.content else None


def servers(query: str = "") -> dict[str, str]:
    return {it["name"]: it["id"] for it in call(cloud.compute, "GET", f"/servers?tags=floor{query}")["servers"]}


def grow(pool: ThreadPoolExecutor, names: list[str], size: int) -> None:
    networks = {it["name"]: it["id"] for it in call(cloud.network, "GET", "/networks")["networks"]}
    image = call(cloud.image, "GET", "/images?name=cirros")["images"][0]["id"]
    flavor = next(it["id"] for it in call(cloud.compute, "GET", "/flavors")["flavors"] if it["name"] == "m1.tiny")
    wanted = [{"network_id": networks["private"], "name": name} for name in names]

    def build(port: Any) -> None:
        address = {"floating_network_id": networks["public"], "port_id": port["id"]}
        call(cloud.network, "POST", "/floatingips", {"floatingip": address})
        server = {"name": port["name"], "imageRef": image, "flavorRef": flavor, "networks": [{"port": port["id"]}]}
        call(cloud.compute, "POST", "/servers", {"server": {**server, "tags": ["floor"]}})

    list(pool.map(build, call(cloud.network, "POST", "/ports", {"ports": wanted})["ports"]))
    await_count(size, "&status=ACTIVE")


def shrink(pool: ThreadPoolExecutor, surplus: dict[str, str], size: int) -> None:
    ports = {it["name"]: it["id"] for it in call(cloud.network, "GET", "/ports?fields=id&fields=name")["ports"]}
    listed = call(cloud.network, "GET", "/floatingips?fields=id&fields=port_id")["floatingips"]
    addresses = {it["port_id"]: it["id"] for it in listed}

    def remove(name: str) -> None:
        call(cloud.network, "DELETE", f"/floatingips/{addresses[ports[name]]}")
        call(cloud.compute, "DELETE", f"/servers/{surplus[name]}")

    list(pool.map(remove, surplus))
    await_count(size)
    list(pool.map(lambda name: call(cloud.network, "DELETE", f"/ports/{ports[name]}"), surplus))


def await_count(size: int, query: str = "") -> None:
    deadline = time.monotonic() + 600
    while len(servers(query)) != size:
        if time.monotonic() > deadline:
            sys.exit("The servers did not get there.")
        time.sleep(1)


def main(size: int) -> None:
    present, wanted = servers(), [f"web-{number}" for number in range(1, size + 1)]
    with ThreadPoolExecutor(8) as pool:
        if missing := [name for name in wanted if name not in present]:
            grow(pool, missing, size)
        if surplus := {name: key for name, key in present.items() if name not in wanted}:
            shrink(pool, surplus, size)


if __name__ == "__main__":
    main(int(sys.argv[1]))
