# SPDX-License-Identifier: GPL-3.0-or-later
"""`floor.py SIZE [IMAGE BATCH]`: reach a size, or roll an image out, with the fewest bare API calls on 8 threads.

It checks nothing.
"""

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


def recipe(image: str) -> dict[str, Any]:
    image = call(cloud.image, "GET", f"/images?name={image}")["images"][0]["id"]
    flavor = next(it["id"] for it in call(cloud.compute, "GET", "/flavors")["flavors"] if it["name"] == "m1.tiny")
    return {"imageRef": image, "flavorRef": flavor, "tags": ["floor"]}


def boot(server: dict[str, Any], name: str, port: str) -> None:
    call(cloud.compute, "POST", "/servers", {"server": {**server, "name": name, "networks": [{"port": port}]}})


def port_ids() -> dict[str, str]:
    return {it["name"]: it["id"] for it in call(cloud.network, "GET", "/ports?fields=id&fields=name")["ports"]}


def grow(pool: ThreadPoolExecutor, names: list[str], size: int) -> None:
    networks = {it["name"]: it["id"] for it in call(cloud.network, "GET", "/networks")["networks"]}
    server = recipe("cirros")
    wanted = [{"network_id": networks["private"], "name": name} for name in names]

    def build(port: Any) -> None:
        address = {"floating_network_id": networks["public"], "port_id": port["id"]}
        call(cloud.network, "POST", "/floatingips", {"floatingip": address})
        boot(server, port["name"], port["id"])

    list(pool.map(build, call(cloud.network, "POST", "/ports", {"ports": wanted})["ports"]))
    await_count(size, "&status=ACTIVE")


def shrink(pool: ThreadPoolExecutor, surplus: dict[str, str], size: int) -> None:
    ports = port_ids()
    listed = call(cloud.network, "GET", "/floatingips?fields=id&fields=port_id")["floatingips"]
    addresses = {it["port_id"]: it["id"] for it in listed}

    def remove(name: str) -> None:
        call(cloud.network, "DELETE", f"/floatingips/{addresses[ports[name]]}")
        call(cloud.compute, "DELETE", f"/servers/{surplus[name]}")

    list(pool.map(remove, surplus))
    await_count(size)
    list(pool.map(lambda name: call(cloud.network, "DELETE", f"/ports/{ports[name]}"), surplus))


def roll(pool: ThreadPoolExecutor, present: dict[str, str], image: str, batch: int) -> None:
    """Each new server gets the port of the old one, and with it the floating IP."""
    server, ports, names = recipe(image), port_ids(), sorted(present)
    for start in range(0, len(names), batch):
        turn = names[start : start + batch]
        list(pool.map(lambda name: call(cloud.compute, "DELETE", f"/servers/{present[name]}"), turn))
        await_count(len(names) - len(turn))
        list(pool.map(lambda name: boot(server, name, ports[name]), turn))
        await_count(len(names), "&status=ACTIVE")


def await_count(size: int, query: str = "") -> None:
    deadline = time.monotonic() + 600
    while len(servers(query)) != size:
        if time.monotonic() > deadline:
            sys.exit("The servers did not get there.")
        time.sleep(1)


def main(size: int, image: str = "", batch: str = "1") -> None:
    present, wanted = servers(), [f"web-{number}" for number in range(1, size + 1)]
    with ThreadPoolExecutor(8) as pool:
        if missing := [name for name in wanted if name not in present]:
            grow(pool, missing, size)
        if surplus := {name: key for name, key in present.items() if name not in wanted}:
            shrink(pool, surplus, size)
        if image:
            roll(pool, present, image, int(batch))


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
