# SPDX-License-Identifier: GPL-3.0-or-later
"""The running sandbox, as one test holds it."""

from contextlib import AbstractContextManager
from typing import Any

from tests.sandbox import control, faults
from tests.sandbox.client import Client, Json
from tests.sandbox.layout import Layout
from tests.sandbox.real import hosts as real_hosts
from tests.sandbox.settings import Settings

from .recording import Recording, record
from .waiting import wait_until


class Sandbox:
    """What it changes is felt by every project, so only a test marked `exclusive` may."""

    def __init__(self, layout: Layout, settings: Settings, api: Client, *, exclusive: bool) -> None:
        self.layout, self.settings, self.api, self.exclusive = layout, settings, api, exclusive

    @property
    def hosts(self) -> list[str]:
        return list(self.settings.host_zones)

    @property
    def zones(self) -> dict[str, str]:
        """The zone of each host."""
        return self.settings.host_zones

    def services(self) -> dict[str, Json]:
        """The compute service of each host."""
        return {service["host"]: service for service in self.api.find("nova", "/os-services", binary="nova-compute")}

    def faults(self, **rules: Any) -> None:
        """Replace the global faults."""
        self._require_exclusive()
        faults.write(self.layout, rules)
        control.sync_guests(self.settings)

    def recording(self) -> AbstractContextManager[Recording]:
        """The collection's requests in any project or none."""
        self._require_exclusive()
        return record(self.layout.requests)

    def disable(self, *hosts: str, reason: str | None = "disabled by a test") -> None:
        self._update(hosts, status="disabled", **({"disabled_reason": reason} if reason else {}))

    def enable(self, *hosts: str) -> None:
        self._update(hosts, status="enabled")

    def force_down(self, *hosts: str) -> None:
        self._update(hosts, forced_down=True)

    def put(self, host: str, condition: real_hosts.Condition) -> None:
        """Cut the power of a host of real guests, or end only its compute service, or bring it back."""
        self._require_exclusive()
        real_hosts.request(self.layout, host, condition)
        control.sync_guests(self.settings)

    def revive(self, *hosts: str) -> None:
        """Bring hosts back up, even after evacuations from them. A disabled host stays disabled."""
        self._require_exclusive()
        for host in hosts:
            if self.settings.real:
                self._restart_real(host)
            else:
                control.restart_compute(self.settings, host)
        self._update(hosts, forced_down=False)

    def restore(self) -> None:
        """No global faults, and every host up and enabled, with no note of a drain's."""
        self.faults()
        for host, service in self.services().items():
            if service["forced_down"] or (self.settings.real and real_hosts.condition(self.layout, host) != "on"):
                self.revive(host)
            if service["status"] != "enabled":
                self.enable(host)
        for aggregate in self.api.find("nova", "/os-aggregates"):
            if aggregate["name"].startswith("flotilla "):
                self.api.call("DELETE", "nova", f"/os-aggregates/{aggregate['id']}")

    def _restart_real(self, host: str) -> None:
        """Its first heartbeat comes after it has cleared up behind the evacuations."""
        self.put(host, "silent")
        last = self.services()[host]["updated_at"]
        self.put(host, "on")
        wait_until(lambda: self.services()[host]["updated_at"] != last, what=f"{host} to report")

    def _update(self, hosts: tuple[str, ...], **fields: Any) -> None:
        self._require_exclusive()
        services = self.services()
        for host in hosts:
            self.api.call("PUT", "nova", f"/os-services/{services[host]['id']}", fields)

    def _require_exclusive(self) -> None:
        if not self.exclusive:
            raise AssertionError("This affects every project: mark the test with @pytest.mark.exclusive.")
