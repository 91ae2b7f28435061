# SPDX-License-Identifier: GPL-3.0-or-later
"""The real Prometheus and Alertmanager on 127.0.0.1, and a client that puts load on a project's guests."""

import json
import os
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import yaml

from tests.sandbox.layout import REPOSITORY
from tests.sandbox.settings import GUEST_PORT, REGION

from .process import Process
from .project import Project
from .waiting import wait_until


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Daemon:
    def __init__(self) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"

    def get(self, path: str, **parameters: str) -> str | None:
        """None unless the answer is 200."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection, suppress(ConnectionError):
            connection.request("GET", f"{path}?{urlencode(parameters)}")
            reply = connection.getresponse()
            return reply.read().decode() if reply.status == 200 else None
        return None

    def series(self, query: str) -> dict[str, float]:
        """From Prometheus, by the label `instance`."""
        found = json.loads(self.get("/api/v1/query", query=query) or "")["data"]["result"]
        return {it["metric"].get("instance", ""): float(it["value"][1]) for it in found}


@contextmanager
def prometheus(project: Project, rules: Any = None, alertmanager: Daemon | None = None) -> Iterator[Daemon]:
    """It has the configuration of examples/autoscale, with the project's login and shorter intervals."""
    config = yaml.safe_load((REPOSITORY / "examples/autoscale/prometheus.yml").read_text())
    auth, reader = project.auth("reader"), project.client("reader")
    (user,) = project.api.find("keystone", "/users", name=auth["username"])
    body = {"application_credential": {"name": f"prometheus-{time.time_ns()}"}}
    login = reader.call("POST", "keystone", f"/users/{user['id']}/application_credentials", body)
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["scrape_configs"][0]["openstack_sd_configs"][0] |= {
        "identity_endpoint": auth["auth_url"],
        "region": REGION,
        "application_credential_id": login["application_credential"]["id"],
        "application_credential_secret": login["application_credential"]["secret"],
        "port": GUEST_PORT,
        "refresh_interval": "3s",
    }
    if alertmanager:
        config["rule_files"] = ["rules.yml"]
        config["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [alertmanager.address]}]}]}
    files = {"config.yml": yaml.safe_dump(config), "rules.yml": yaml.safe_dump(rules)}
    with _running("prometheus", project, files, "--storage.tsdb.path=data") as daemon:
        yield daemon


@contextmanager
def alertmanager(project: Project, config: Any, files: Mapping[str, str]) -> Iterator[Daemon]:
    given = {"config.yml": yaml.safe_dump(config), **files}
    with _running("prometheus-alertmanager", project, given, "--storage.path=data", "--cluster.listen-address=") as it:
        yield it


@contextmanager
def _running(program: str, project: Project, files: Mapping[str, str], *options: str) -> Iterator[Daemon]:
    if not shutil.which(program):
        raise AssertionError(f"{program} is not on PATH. Debian and Ubuntu have a package of that name.")
    daemon, folder = Daemon(), Path(tempfile.mkdtemp(prefix=f"{program}-", dir=project.folder))
    for name, text in files.items():
        (folder / name).write_text(text)
    command = [program, "--config.file=config.yml", f"--web.listen-address={daemon.address}", *options]
    process = Process(command, env={"PATH": os.environ["PATH"]}, cwd=folder, folder=folder)
    try:
        wait_until(lambda: daemon.get("/-/ready") or not process.running, what=f"{program} to start")
        if not process.running:
            raise AssertionError(f"{program} has ended:\n{process.output}")
        yield daemon
    finally:
        process.kill()


class Load:
    """Sends `rate` requests a second to the project's ACTIVE members in turn, as a load balancer would."""

    def __init__(self, project: Project, rate: float) -> None:
        self.rate = rate
        self.sizes: list[tuple[float, int]] = []
        """When Nova was asked, by `time.monotonic`, and how many members were ACTIVE."""
        self.ended = threading.Event()
        self._project = project
        self._addresses: list[str] = []

    def watch(self) -> None:
        while True:
            members = (it for it in self._project.servers() if "flotilla" in it["metadata"])
            active = [it for it in members if it["status"] == "ACTIVE" and it["addresses"]]
            self._addresses = [server["addresses"]["private"][0]["addr"] for server in active]
            self.sizes.append((time.monotonic(), len(active)))
            if self.ended.wait(2):
                return

    def send(self) -> None:
        due = time.monotonic()
        for number in count():
            due += 1 / self.rate
            if self.ended.wait(max(due - time.monotonic(), 0)):
                return
            if addresses := self._addresses:
                self._project.guest(addresses[number % len(addresses)])


@contextmanager
def load(project: Project, rate: float) -> Iterator[Load]:
    running = Load(project, rate)
    with ThreadPoolExecutor(2) as pool:
        threads = [pool.submit(running.watch), pool.submit(running.send)]
        try:
            yield running
        finally:
            running.ended.set()
    for thread in threads:
        thread.result()
