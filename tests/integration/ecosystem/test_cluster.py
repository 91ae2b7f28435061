# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/cluster, as its README runs it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import yaml

from tests.integration.harm.scenes import holders
from tests.integration.identity.scenes import fixed, free_addresses, userdata
from tests.integration.scaling.support import counts, ids, images
from tests.unit.collection.support import EXAMPLES

EXAMPLE = EXAMPLES / "cluster"
NODES = ["etcd-1", "etcd-2", "etcd-3"]


@contextmanager
def outages(project, addresses):
    """Yields a growing set, of each set of addresses that were down at one moment."""
    seen, stop = set(), threading.Event()

    def silent():
        return frozenset(address for address in addresses if project.guest(address) is None)

    def watch():
        while not stop.wait(0.05):
            if down := silent():
                seen.add(down & silent())  # one may come back, and the next go, between two requests

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            yield seen
        finally:
            stop.set()
    watcher.result()
    seen.discard(frozenset())


@pytest.mark.soak
def test_a_cluster_is_resized_grown_and_rolled_with_one_node_down_at_most(project):
    addresses = free_addresses(project.cidr)
    settings = {"addresses": addresses, "client_port": 8080}
    each_alone = {frozenset([address]) for address in addresses}

    def deploy(**changes):
        settings.update(changes)
        outcome = project.playbook(EXAMPLE / "deploy.yml", settings)
        assert outcome.rc == 0, outcome

    def assert_identities():
        servers = project.servers()
        assert fixed(project) == {name: [address] for name, address in zip(NODES, addresses, strict=True)}
        assert [(it["id"], holders(it)) for it in project.volumes()] == [
            (volume, [server["id"]]) for volume, server in zip(volumes, servers, strict=True)
        ]
        assert len({server["hostId"] for server in servers}) == 3
        for name, address, server, volume in zip(NODES, addresses, servers, volumes, strict=True):
            config, path = yaml.safe_load(userdata(server)), f"/dev/disk/by-id/virtio-{volume[:20]}"
            assert (config["fs_setup"][0]["device"], config["mounts"][0][0]) == (path, path)
            [file] = config["write_files"]
            etcd = dict(line.split("=", 1) for line in file["content"].splitlines())
            peer_url = f"http://{address}:2380"
            assert (etcd["ETCD_NAME"], etcd["ETCD_LISTEN_PEER_URLS"]) == (name, peer_url)
            assert etcd["ETCD_INITIAL_CLUSTER"].split(",")[NODES.index(name)] == f"{name}={peer_url}"
            assert (server["metadata"]["peer_url"], project.guest(address)["id"]) == (peer_url, server["id"])

    deploy()
    first, volumes = ids(project), [volume["id"] for volume in project.volumes()]
    assert_identities()

    with outages(project, addresses) as seen:
        deploy(flavor="m1.small")
    assert seen == each_alone
    assert (ids(project), {it["flavor"]["original_name"] for it in project.servers()}) == (first, {"m1.small"})

    with outages(project, addresses) as seen:
        deploy(data_size=2)
    assert (seen, ids(project), [volume["size"] for volume in project.volumes()]) == (set(), first, [2, 2, 2])

    with outages(project, addresses) as seen:
        deploy(image="cirros-next")
    assert seen == each_alone
    assert (set(images(project).values()), set(ids(project).values()) & set(first.values())) == ({"cirros-next"}, set())
    assert_identities()

    assert project.playbook(EXAMPLE / "teardown.yml", settings).rc == 0
    assert counts(project) == {"volumes": 3, "records": 2}
