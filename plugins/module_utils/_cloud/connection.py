# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Logging in and finding the services. The SDK does the configuration, authentication and discovery."""

from __future__ import annotations

import copy
import logging
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache, cached_property, partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from .._core.errors import CloudError, FlotillaError, InvalidInput
from .._core.version import VERSION
from . import login
from .lifetime import Lifetime, of_session
from .replies import Json
from .service import ATTEMPTS, TRANSIENT, Service, backoff

if TYPE_CHECKING:
    from .keyring import Keyring

T = TypeVar("T")

OLDEST_SDK = (1, 5)
COMPUTE_VERSION = "2.64"
"""The microversion of every Nova call that names no other: the first to show `max_server_per_host`."""
API_TIMEOUT = 60
"""Seconds for one request where the user sets none. The SDK would wait for ever."""

SERVICES = {
    "compute": ("Nova", "compute"),
    "network": ("Neutron", "network"),
    "image": ("Glance", "image"),
    "block-storage": ("Cinder", "block_storage"),
    "orchestration": ("Heat", "orchestration"),
    "placement": ("Placement", "placement"),
    "dns": ("Designate", "dns"),
    "identity": ("Keystone", "identity"),
    "load-balancer": ("Octavia", "load_balancer"),
}
_API_VERSIONS = {
    f"{service}_api_version": version
    for service, version in {"compute": "2", "network": "2", "image": "2", "block_storage": "3", "dns": "2"}.items()
}
"""Requests are written for these. Vendors' profiles and old openrc files name others, for the sake of other clients."""
_UNKNOWN_TOKEN = re.compile(r"(validate|recognize|find|fernet) (fernet )?(token|application credential)", re.IGNORECASE)
"""Keystone answers these with 404, as it does a wrong address."""


class MissingSdk(FlotillaError):
    """openstacksdk cannot be imported, or is too old."""


class Cloud:
    """One project in one region. Services are discovered at their first use."""

    foresee_security_groups: Callable[[list[Json]], list[Json]] | None = None
    """For a forecast: turns the project's security groups into those that there will be by then."""
    _asks_once = False
    visits = False
    """The login is an admin's, and belongs to another project."""

    def __init__(self, connection: Any, access: Any, *, read_only: bool, clock: Callable[[], float]) -> None:
        self._connection = connection
        self._access = access
        self._catalog = access.service_catalog
        self._read_only = read_only
        self._clock = clock
        self._has_access_rules = bool(getattr(access, "application_credential_access_rules", None))
        self._services: dict[str, Service] = {}
        self._discovering = {service_type: threading.Lock() for service_type in SERVICES}
        self.project_id: str = access.project_id
        self.project_name: str = access.project_name or access.project_id
        self.user_id: str = access.user_id
        self.user_name: str = access.username or access.user_id
        self.roles: frozenset[str] = frozenset(name.lower() for name in access.role_names or ())
        self.write_guard: Callable[[], None] | None = None
        """Called before each write. It raises to forbid it."""

    def writer(self) -> Cloud:
        """The same login for another task, which has its own lease and keys."""
        other = copy.copy(self)
        vars(other).pop("keys", None)
        other._services, other.write_guard = {}, None
        return other

    def in_project(self, project_id: str) -> Cloud:
        """As `writer`, for the records, servers and ports of that project. Only an admin reaches another's."""
        other = self.writer()
        other.project_id, other.visits = project_id, self.visits or project_id != self.project_id
        return other

    def reader(self) -> Cloud:
        """The same login for a forecast, which sends no request twice. A reader's readers share its replies."""
        other = self.writer()
        other._read_only = other._asks_once = True
        other._services = self._services if self._asks_once else {}
        return other

    @property
    def compute(self) -> Service:
        return self.service("compute")

    @property
    def network(self) -> Service:
        return self.service("network")

    @property
    def image(self) -> Service:
        return self.service("image")

    @property
    def volume(self) -> Service:
        return self.service("block-storage")

    @property
    def placement(self) -> Service:
        return self.service("placement")

    @property
    def load_balancer(self) -> Service:
        return self.service("load-balancer")

    @property
    def identity(self) -> Service:
        return self.service("identity")

    @property
    def dns(self) -> Service:
        return self.service("dns")

    @property
    def name(self) -> str:
        """What clouds.yaml calls it, or else the host of its Keystone."""
        config = self._connection.config
        named = config.name not in (None, "", "defaults", "envvars")
        return str(config.name if named else urlsplit(config.auth.get("auth_url") or "").hostname or "")

    @property
    def orchestration(self) -> Service:
        return self.service("orchestration")

    @property
    def region(self) -> str:
        """The region of the Nova in use, whether or not the user named it."""
        endpoints = self._endpoints("compute")
        return str((endpoints[0].region_name if endpoints else self._connection.config.get_region_name()) or "")

    @cached_property
    def keys(self) -> Keyring:
        from .keyring import Keyring  # which keeps its keys in this cloud

        return Keyring(self)

    @cached_property
    def lifetime(self) -> Lifetime:
        session, auth_type = self._connection.session, str(self._connection.config.config.get("auth_type"))
        log_in = partial(_persist, lambda: session.auth.get_auth_ref(session), "renew the login")
        return of_session(session, self._access, auth_type, log_in, self.sleep)

    @property
    def compute_id(self) -> str:
        """What Keystone knows Nova by. It is the same for all of a cloud's projects, and on every interface."""
        return str(next((it.service_id for it in self._endpoints("compute")), None) or "")

    def executor(self, workers: int) -> Executor:
        """For requests that go out side by side."""
        return ThreadPoolExecutor(workers)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def configured_network(self, purpose: str) -> str | None:
        """The network that clouds.yaml marks as `default_interface`, `nat_destination` or `nat_source`."""
        networks = self._connection.config.config.get("networks") or ()
        return next((str(network["name"]) for network in networks if network.get(purpose)), None)

    def offers(self, service_type: str) -> bool:
        return bool(self._connection.config.get_endpoint(service_type) or self._endpoints(service_type))

    def versions(self, service_type: str, field: str = "version") -> list[tuple[int, ...]]:
        """The API versions that a service lists at its root, or each one's `max_microversion`."""
        config = self._connection.config
        region, interface = config.get_region_name(service_type) or None, config.get_interface(service_type)
        found = self._connection.session.get_all_version_data(
            interface=interface, region_name=region, service_type=service_type
        )
        listed = (it for faces in found.values() for kinds in faces.values() for it in kinds.get(service_type, ()))
        return [tuple(map(int, it[field].split("."))) for it in listed if it[field]]

    def _endpoints(self, service_type: str) -> list[Any]:
        config = self._connection.config
        found = self._catalog.get_endpoint_data_list(
            service_type=config.get_service_type(service_type),
            interface=config.get_interface(service_type),
            region_name=config.get_region_name(service_type) or None,
        )
        return list(found)

    def service(self, service_type: str) -> Service:
        with self._discovering[service_type]:
            if service_type not in self._services:
                name = SERVICES[service_type][0]
                if not self.offers(service_type):
                    raise InvalidInput(
                        f"The cloud's catalog lists no {name} ({service_type}) for this region and interface. "
                        "Check `region_name` and `interface`."
                    )
                found = _persist(lambda: self._discover(service_type), self._aim(service_type), known_cloud=True)
                self._services[service_type] = found.asking_once() if self._asks_once else found
            return self._services[service_type]

    def service_as(self, service_type: str, credential_id: str, secret: str) -> Service:
        """For reading, with an application credential in place of the login."""
        from keystoneauth1.adapter import Adapter
        from keystoneauth1.identity import v3

        name, attribute = SERVICES[service_type]
        url = Adapter.get_endpoint(self._connection.identity) or ""  # the SDK's own method of that name is another
        auth = v3.ApplicationCredential(
            url, application_credential_id=credential_id, application_credential_secret=secret
        )
        proxy = SimpleNamespace(request=partial(getattr(self._connection, attribute).request, auth=auth))
        version = COMPUTE_VERSION if service_type == "compute" else None
        return Service(name, proxy, before_write=self._before_write, clock=self._clock, version=version)

    def _aim(self, service_type: str) -> str:
        """An address that is configured may lead to an older API than the catalog's."""
        name, prefix = SERVICES[service_type]
        if not self._connection.config.get_endpoint(service_type):
            return f"reach {name}"
        version = _API_VERSIONS.get(f"{prefix}_api_version")
        return f"reach {name} at its `{prefix}_endpoint_override`" + f", where API v{version} must be" * bool(version)

    def _discover(self, service_type: str) -> Service:
        from keystoneauth1.exceptions import DiscoveryFailure

        name, attribute = SERVICES[service_type]
        proxy = getattr(self._connection, attribute)
        make = partial(
            Service, name, proxy, before_write=self._before_write, clock=self._clock, ruled=self._has_access_rules
        )
        if service_type in (
            "identity",
            "network",
            "image",
            "load-balancer",
            "dns",
            "orchestration",
        ):  # no microversions
            return make()
        newest = tuple(getattr(proxy.get_endpoint_data(), "max_microversion", None) or ())
        if not newest and self._has_access_rules:  # Cinder's /v3 needs a token, and no rule for /v3/** covers it
            newest = max(self.versions(service_type, "max_microversion"), default=())
        if not newest:  # keystoneauth swallows a failed discovery and goes on with the URL that it has
            delattr(self._connection, attribute)
            raise DiscoveryFailure("its version document is missing")
        version = COMPUTE_VERSION if service_type == "compute" else None
        service = make(version=version, newest=newest)
        if version:
            service.require(version, "flotilla.openstack")
        return service

    def _before_write(self) -> None:
        if self._read_only:
            raise RuntimeError("a write was attempted in check mode")
        if self.write_guard:
            self.write_guard()


def connect(settings: Mapping[str, Any], *, read_only: bool = False) -> Cloud:
    """Log in. `settings` are the keyword arguments of `openstack.connect`."""
    try:
        import openstack
        from openstack.version import __version__ as sdk_version
    except ImportError as error:
        raise MissingSdk(str(error)) from error
    if tuple(int(part) for part in sdk_version.split(".")[:2]) < OLDEST_SDK:
        raise MissingSdk(f"version {sdk_version} is too old")

    advice = "Give `cloud` or `auth`, or set OS_CLOUD or the OS_* variables."
    try:
        if login.names_another_cloud(settings):
            settings, advice = {**settings, **login.BY_THEMSELVES}, login.NOTHING_BORROWED
        connection = openstack.connect(**{**settings, **_API_VERSIONS, "app_name": "flotilla", "app_version": VERSION})
        session: Any = connection.session
    except Exception as error:  # the loader lets YAML's, the OS's and keystoneauth's own errors through
        raise InvalidInput(f"The cloud's configuration is not usable: {_without_excerpt(error)}. {advice}") from None
    session.timeout = session.timeout or API_TIMEOUT
    if not hasattr(session.auth, "get_access"):
        raise InvalidInput("This `auth_type` gives no Keystone token, so the project cannot be told. Use another.")
    cached = session.auth.auth_ref
    try:
        access = _persist(lambda: session.auth.get_access(session), "log in")
    except FlotillaError:
        raise
    except Exception as error:  # keystoneauth notices only now that a password is missing, and has no class for that
        raise InvalidInput(f"The login is not usable: {_without_excerpt(error)}. {advice}") from None
    if not access.project_id:
        raise InvalidInput("The credentials are not scoped to a project. Add project_name or project_id to them.")
    login.check_project(connection.config.auth, access.project_id, access.project_name or access.project_id)
    return Cloud(
        connection, access, read_only=read_only, clock=_keystone_clock(session, None if access is cached else access)
    )


def _keystone_clock(session: Any, fresh: Any) -> Callable[[], float]:
    """The time by a token's date. One from the SDK's cache may be hours old, so then it takes another login."""

    @cache
    def offset() -> float:
        access = fresh or _persist(lambda: session.auth.get_auth_ref(session), "log in")
        return float(access.issued.timestamp()) - time.monotonic()

    if fresh:
        offset()
    return lambda: time.monotonic() + offset()


def log_to(path: str, level: str) -> None:
    """Write one line for each request, and the SDK's own messages, to a file."""
    try:
        handler = logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"Cannot write to sdk_log_path {path}: {error.strerror}.") from None
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s %(message)s"))
    for name in ("flotilla", "openstack", "keystoneauth"):
        logging.getLogger(name).addHandler(handler)
        logging.getLogger(name).setLevel(level)


def _without_excerpt(error: Exception) -> str:
    """A YAML error quotes the line at fault, which may hold a password."""
    mark = getattr(error, "problem_mark", None)
    return f"{mark.name} is not valid YAML at line {mark.line + 1}" if mark else str(error).rstrip(".")


def _persist(call: Callable[[], T], aim: str, *, known_cloud: bool = False) -> T:
    """Make one of the SDK's own requests, retrying what may pass. `known_cloud` says that the login has worked."""
    from keystoneauth1 import exceptions
    from openstack.exceptions import SDKException

    attempt = 0
    while True:
        attempt += 1
        try:
            return call()
        except (exceptions.ClientException, SDKException) as error:
            status = getattr(error, "http_status", None)
            said = str(error).rstrip(".")
            if status == 401:
                raise CloudError(
                    "Keystone rejected the credentials (401). Check the user, the secret, the project and the domains, "
                    "and that the login has not expired.",
                    status=status,
                ) from None
            if status == 404 and _UNKNOWN_TOKEN.search(said):
                raise CloudError(
                    "Keystone does not know the login's token or application credential: it has expired, was revoked "
                    "or is mistyped. Get a fresh one.",
                    status=401,
                ) from None
            hopeless = isinstance(error, exceptions.SSLError | exceptions.AuthPluginException)
            # A cloud that gives no answer at all is more often mistyped than busy: do not keep the user waiting.
            # A service's discovery hides its status, which may have been a 503, or a 401 for a token that expired.
            attempts = ATTEMPTS if status or known_cloud else 3
            if hopeless or (status and status not in TRANSIENT) or attempt == attempts:
                raise CloudError(
                    f"Could not {aim}: {said}. Check the cloud's address, the network and the certificates.",
                    status=status,
                ) from None
            time.sleep(max(backoff(attempt), min(getattr(error, "retry_after", 0), 60)))
