# SPDX-License-Identifier: GPL-3.0-or-later
"""A group of one member with volumes, for tests that write their own recipes."""

from . import modules
from .seam import Wire
from .stage import Simulation
from .steps import IN_PLACE
from .story import Setup

LINKS = {None: lambda key: f"virtio-{key[:20]}", "scsi": lambda key: f"scsi-0QEMU_QEMU_HARDDISK_{key}"}
TERMS = {**IN_PLACE, "method": "auto"}


class Web:
    """A group of one member."""

    def __init__(self):
        self.story = Simulation(Setup())
        self.project, self.spec = self.story.project, self.story.user.recipes[0]

    def call(self, module, *, check=False, **options):
        self.story.oracle.options = options
        return modules.call(Wire(self.project, self.story.oracle.watch), module, options, check=check)

    def image(self, fate="good", **properties):
        name = self.story.image(fate)
        next(it for it in self.project.images.values() if it["name"] == name).update(properties)
        return name

    def deploy(self, *names, check=False, lifecycle=None, **changes):
        self.project.sleep(5)
        self.spec = {**self.spec, **changes, "data_volumes": [{"name": it, "size": 1} for it in names]}
        terms = {"health_check": {"type": "status"}, "rolling_update": TERMS, "lifecycle": lifecycle}
        return self.call("scaling_group", check=check, name="web", initial_capacity=1, launch_spec=self.spec, **terms)

    def resize(self, size):
        assert self.call("scaling_group", name="web", min_size=0, desired_capacity=size).code is None

    @property
    def server(self):
        (server,) = self.project.servers.values()
        return server

    def volumes(self):
        """By name, in the order of their devices."""
        found = sorted(map(self.project.volumes.get, self.server["volumes"]), key=lambda it: it["device"])
        return {it["name"].removeprefix("web-1-"): it for it in found}

    def path(self, name, bus=None):
        return f"/dev/disk/by-id/{LINKS[bus](self.volumes()[name]['id'])}"


def member(result):
    assert result.code is None, result.msg
    return result.values["scaling_group"]["members"][0]
