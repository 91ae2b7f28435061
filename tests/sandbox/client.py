# SPDX-License-Identifier: GPL-3.0-or-later
"""A thin client for seeding and inspecting the sandbox: plain dicts, no discovery, nothing to import."""

from typing import Any

import requests

from .errors import SandboxError
from .settings import PASSWORD, RELEASES, TRAFFIC, Settings

Json = dict[str, Any]

_NOT_IN_A_BARE_NETWORK = ("/routers", "/floatingips", "/security-groups")
_VERSION_PATHS = {"neutron": "/v2.0", "glance": "/v2", "octavia": "/v2/lbaas", "designate": "/v2"}


class ApiError(SandboxError):
    def __init__(self, response: requests.Response) -> None:
        super().__init__(f"{response.request.method} {response.url} gave {response.status_code}: {response.text}")
        self.status = response.status_code


class Client:
    """Calls as one user in one project. Paths start after the API's version, as in `/servers` and `/ports`."""

    def __init__(self, settings: Settings, user: str = "admin", project: str = "admin") -> None:
        self.settings, self._user, self._project = settings, user, project
        self._project_id = ""
        self._token: str | None = None
        self._session = requests.Session()
        self._session.trust_env = False  # a proxy cannot reach this machine's loopback
        self._session.headers["User-Agent"] = "sandbox"

    @property
    def token(self) -> str:
        if self._token is None:
            domain = {"id": "default"}
            user = {"name": self._user, "domain": domain, "password": PASSWORD}
            auth = {
                "identity": {"methods": ["password"], "password": {"user": user}},
                "scope": {"project": {"name": self._project, "domain": domain}},
            }
            response = self._session.post(self.url("keystone", "/auth/tokens"), json={"auth": auth}, timeout=120)
            if not response.ok:
                raise ApiError(response)
            self._token = response.headers["X-Subject-Token"]
            self._project_id = response.json()["token"]["project"]["id"]
        return self._token

    def url(self, service: str, path: str) -> str:
        endpoint = self.settings.endpoint(service) % {"project_id": self._project_id}
        return endpoint + _VERSION_PATHS.get(service, "") + path

    def call(self, method: str, service: str, path: str, body: Json | bytes | None = None, **query: Any) -> Json:
        response = self._send(method, service, path, body, query)
        if response.status_code == 401:  # the token is from before a restart
            self._token = None
            response = self._send(method, service, path, body, query)
        if not response.ok:
            raise ApiError(response)
        return dict(response.json()) if response.content else {}

    def find(self, service: str, path: str, **query: Any) -> list[Json]:
        """The first page of a listing: up to 1000 items."""
        if "bare-network" in self.settings.profiles and path in _NOT_IN_A_BARE_NETWORK:
            return []
        key = path.split("/")[-1 if service in TRAFFIC else 1].removeprefix("os-").replace("-", "_")
        if service in ("glance", "designate"):
            query = {"limit": 1000, **query}
        return list(self.call("GET", service, path, **query)[key])

    def create(self, service: str, path: str, **fields: Any) -> Json:
        """POST to a collection that wraps its items in its own singular name."""
        key = path.removeprefix("/").removeprefix("os-").replace("-", "_").removesuffix("s")
        return dict(self.call("POST", service, path, {key: fields})[key])

    def delete(self, service: str, path: str, **query: Any) -> None:
        """Delete what may be gone already."""
        try:
            self.call("DELETE", service, path, **query)
        except ApiError as error:
            if error.status != 404:
                raise

    def close(self) -> None:
        self._session.close()

    def _send(self, method: str, service: str, path: str, body: Json | bytes | None, query: Json) -> requests.Response:
        headers = {"X-Auth-Token": self.token, "Accept": "application/json"}
        if version := RELEASES[self.settings.release].get(service):
            headers["OpenStack-API-Version"] = version
        if service == "designate" and self._user == "admin":
            headers |= {"X-Auth-All-Projects": "true", "X-Designate-Edit-Managed-Records": "true"}
        content: Json = {"json": body}
        if isinstance(body, bytes):
            content, headers["Content-Type"] = {"data": body}, "application/octet-stream"
        return self._session.request(
            method, self.url(service, path), params=query, headers=headers, timeout=120, **content
        )
