# SPDX-License-Identifier: GPL-3.0-or-later
"""What is in a project, as an admin sees it: plain API dicts, sorted by name where they have one."""

from tests.sandbox.client import Client, Json


class ProjectView:
    def __init__(self, api: Client, project: str) -> None:
        self.api, self.id = api, project

    def servers(self) -> list[Json]:
        return _by_name(self.api.find("nova", "/servers/detail", all_tenants=1, project_id=self.id))

    def server(self, name_or_id: str) -> Json:
        found = [server for server in self.servers() if name_or_id in (server["name"], server["id"])]
        if len(found) != 1:
            raise AssertionError(f"The project has {len(found)} servers called {name_or_id}")
        return found[0]

    def server_groups(self) -> list[Json]:
        groups = self.api.find("nova", "/os-server-groups", all_projects=1)
        return _by_name([group for group in groups if group["project_id"] == self.id])

    def ports(self) -> list[Json]:
        """Without those of routers and load balancers."""
        ports = self.api.find("neutron", "/ports", project_id=self.id)
        return _by_name([port for port in ports if not port["device_owner"].startswith(("network:", "Octavia"))])

    def floating_ips(self) -> list[Json]:
        return self.api.find("neutron", "/floatingips", project_id=self.id)

    def security_groups(self) -> list[Json]:
        """Without `default`."""
        groups = self.api.find("neutron", "/security-groups", project_id=self.id)
        return _by_name([group for group in groups if group["name"] != "default"])

    def volumes(self) -> list[Json]:
        return _by_name(self.api.find("cinder", "/volumes/detail", all_tenants=1, project_id=self.id))

    def snapshots(self) -> list[Json]:
        """Those of volumes."""
        return _by_name(self.api.find("cinder", "/snapshots/detail", all_tenants=1, project_id=self.id))

    def images(self) -> list[Json]:
        """The project's own visible images, such as the snapshots of shelved servers."""
        return _by_name(self.api.find("glance", "/images", owner=self.id, visibility="all"))

    def records(self) -> list[Json]:
        """Its hidden images."""
        return _by_name(self.api.find("glance", "/images", owner=self.id, visibility="all", os_hidden="true"))

    def resources(self) -> dict[str, set[str]]:
        """The ids of each kind, keyed by the name of the method that lists it."""
        listings = (
            self.servers,
            self.server_groups,
            self.ports,
            self.floating_ips,
            self.security_groups,
            self.volumes,
            self.snapshots,
            self.images,
            self.records,
        )
        return {listing.__name__: {item["id"] for item in listing()} for listing in listings}


def _by_name(items: list[Json]) -> list[Json]:
    return sorted(items, key=lambda item: item["name"] or "")
