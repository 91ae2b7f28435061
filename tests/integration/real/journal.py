# SPDX-License-Identifier: GPL-3.0-or-later
"""The service of the tiny guests, journal.sh, and its client. The tests believe what the guests say."""

import base64
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from tests.harness import wait_until
from tests.integration.scaling.support import PUBLIC, RULES, addresses

BOOT_SECONDS = 300
DATA = {"name": "data", "size": 1}


def userdata(release="1", disk="none"):
    return Path(__file__).with_suffix(".sh").read_text().replace("RELEASE", release).replace("DISK", disk)


def recipe(release="1", *, data=True, **changes):
    spec = {"image": "tiny", "flavor": "m1.tiny", "network": "private", "userdata": userdata(release)}
    if data:
        spec |= {"data_volumes": [DATA], "substitute": True, "userdata": userdata(release, "%volume:data%")}
    return spec | changes


def deploy(project, spec=None, size=1, **options):
    """A group `web`. Returns the guest of its first member, once that serves."""
    project.run(
        "scaling_group",
        name="web",
        launch_spec=spec or recipe(),
        desired_capacity=size,
        floating_ip=PUBLIC,
        security_group_rules=RULES,
        health_check={"type": "http", "port": 8080, "grace_period": BOOT_SECONDS},
        **options,
    )
    return Guest(addresses(project)["web-1"]).when_up()


def boot(project, name, *, disk="none", **options):
    """A server outside any scaling group. Returns its guest, which may still be starting."""
    if "journal" not in [it["name"] for it in project.security_groups()]:
        group = project.client().create("neutron", "/security-groups", name="journal")
        rule = {**RULES[0], "direction": "ingress", "security_group_id": group["id"]}
        project.client().create("neutron", "/security-group-rules", **rule)
    script = base64.b64encode(userdata(disk=disk).encode()).decode()
    server = project.boot(name, image="tiny", user_data=script, security_groups=[{"name": "journal"}], **options)
    return Guest(server["addresses"]["private"][0]["addr"])


def host_of(project, name):
    return project.server(name)["OS-EXT-SRV-ATTR:host"]


class Guest:
    """Whichever server has that address."""

    def __init__(self, address):
        self.address = address
        self.acknowledged = []

    def ask(self, verb, timeout=60):
        return self.get(f"/cgi-bin/do?{verb}", timeout)

    def get(self, path, timeout=60):
        with closing(HTTPConnection(self.address, 8080, timeout=timeout)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            if response.status != 200:
                raise HTTPException(f"{path} gave {response.status}")
            return response.read().decode().strip()

    def try_to_ask(self, verb, timeout=3):
        """None if it does not answer."""
        with suppress(OSError, HTTPException):
            return self.ask(verb, timeout)
        return None

    def follow(self, project):
        """To the address that web-1 has now, since a slot that is removed gives its own back."""
        self.address = addresses(project)["web-1"]
        return self

    def when_up(self):
        wait_until(lambda: self.try_to_ask("release"), BOOT_SECONDS, what=f"the guest at {self.address}")
        return self

    def write(self):
        line = uuid.uuid4().hex
        is_written = self.try_to_ask(f"write={line}") == "written"
        self.acknowledged += [line] * is_written
        return is_written

    @contextmanager
    def writing(self):
        """Send a line twice a second, from before the block until after it, whether or not anybody answers."""
        wait_until(self.write, what="a line to be acknowledged")
        with repeating(self.write, 0.5):
            yield

    def lost(self, disk="data"):
        """The lines that were acknowledged, and are not on that disk: `data` or `root`."""
        assert self.acknowledged
        return set(self.acknowledged) - set(self.when_up().ask(f"read={disk}").split())


@contextmanager
def repeating(act, pause):
    over = threading.Event()

    def repeat():
        while not over.wait(pause):
            act()

    with ThreadPoolExecutor(1) as thread:
        repeater = thread.submit(repeat)
        try:
            yield
        finally:
            over.set()
        repeater.result()
