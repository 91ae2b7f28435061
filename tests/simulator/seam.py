# SPDX-License-Identifier: GPL-3.0-or-later
"""The product's side of the simulator: a cloud, and a seam for `Run`, that lead to a project in memory."""

from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace

from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.connection import SERVICES, Cloud
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.lifetime import Lifetime
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.probes import Failure
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.prometheus import NoSample, Sample
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.service import Service
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import (
    CloudError,
    FlotillaError,
    LoginEnded,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.dispatcher import requests
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.outside import Outside
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot import Effect
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.pool_member.readiness import Listens
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server import reading, resizing

from . import project as guests
from .services.routing import ApiError, resolve

LEASE_SECONDS = 46
MOST_REQUESTS = 20_000


class Killed(BaseException):
    """The process is gone, and cleans nothing up."""


class NeverEnds(BaseException):
    pass


@dataclass(frozen=True)
class Trouble:
    """What happens at a task's nth write. A refused request stays refused until the task is over."""

    kind: str
    at: int
    KINDS = ("kill", "interrupt", "lose_reply", "lose_request", "refuse")


class Wire:
    """Carries one task's requests. `watch` is a context manager around each write."""

    def __init__(self, project, watch, trouble=None):
        self.project, self.trouble, self.troubled, self.writes = project, trouble, False, []
        self.options = {}
        """Those of the module's call that is running."""
        self._watch, self._refused, self._dead, self._requests, self._counted = watch, None, False, 0, 0

    def carry(self, service, method, path, query, body):
        self._requests += 1
        if self._dead or self._requests > MOST_REQUESTS:
            raise Killed if self._dead else NeverEnds
        if self.project.now >= self.project.login.ends:
            raise LoginEnded
        handler, parts = resolve(service, method, path)
        if method == "GET":
            return handler(self.project, query, body, *parts)
        self._counted += (counts := handler.__name__ != "delete_record")
        kind = self.trouble.kind if counts and self.trouble and self.trouble.at == self._counted else None
        self.troubled |= kind is not None
        self._refused = handler if kind == "refuse" else self._refused
        if handler is self._refused:
            raise ApiError(400, "Refused")
        if kind == "lose_request":
            raise CloudError("No reply.")
        self.writes.append(
            write := SimpleNamespace(name=handler.__name__, parts=parts, body=body, options=self.options)
        )
        with self._watch(write):
            reply = handler(self.project, query, body, *parts)
        self.project.sleep(0.05)
        self._dead = kind == "kill"
        if kind:
            raise {"kill": Killed(), "interrupt": KeyboardInterrupt(), "lose_reply": CloudError("No reply.")}[kind]
        return reply


class _Service(Service):
    """All but the exchange itself is the product's, its retries too."""

    def __init__(self, wire, service_type, before_write):
        project = wire.project
        super().__init__(
            SERVICES[service_type][0],
            None,
            before_write=before_write,
            clock=lambda: project.now,
            sleep=project.sleep,
            newest=(2, 88),
        )
        self._wire, self._type = wire, service_type

    def _exchange(self, method, path, params, body, version):
        try:
            status, reply = 200, self._wire.carry(self._type, method, path, params or {}, body)
        except ApiError as error:
            status, reply = error.status, {"message": str(error)}
        return _Response(status, reply)


class _Response:
    headers, text = {}, ""

    def __init__(self, status, body):
        self.status_code, self._body, self.content = status, body, body if isinstance(body, bytes) else b""

    def json(self):
        return self._body


class _InTurn(Executor):
    def submit(self, call, /, *arguments):
        future = Future()
        try:
            future.set_result(call(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def map(self, call, items):
        return [call(it) for it in items]


class SimulatedCloud(Cloud):
    region = "RegionOne"

    def __init__(self, wire, *, read_only):
        self.wire, self._read_only, self.write_guard = wire, read_only, None
        self.project_id, self.user_id, self.user_name, self.roles = guests.ID, "user", "demo", frozenset({"member"})
        self._services = {}
        self._log_in()
        self.lifetime = Lifetime(lambda: self._expiry, self._log_in if wire.project.login.renews else None, self.sleep)

    def _log_in(self):
        self._expiry = self.wire.project.login.token(self.wire.project.now)

    def service(self, service_type):
        if service_type not in self._services:
            self._services[service_type] = _Service(self.wire, service_type, self._before_write)
        return self._services[service_type]

    def offers(self, service_type):
        return True

    def versions(self, service_type):
        return [(2, 26)]

    def configured_network(self, purpose):
        return None

    def executor(self, workers):
        return _InTurn()

    def sleep(self, seconds):
        self.wire.project.sleep(seconds)


class SimulatedOutside(Outside):
    """A resize goes through the move engine, which has tests of its own, so here only its effect is modelled."""

    def __init__(self, cloud):
        super().__init__(cloud)
        self._project = cloud.wire.project

    def monotonic(self):
        return self._project.now

    @contextmanager
    def lease(self, store, *, timeout, looks_free):
        """One task runs at a time, so the only lease that shows is the one that a killed run has left."""
        project, ledger = self._project, store.ledger.lease()
        self.cloud.wire.writes.append(SimpleNamespace(name="take_lease"))
        if left := project.records.pop(f"lease of {ledger.name}", None):
            project.sleep(max(left["lapses"] - project.now, 0))
        project.leased, self.cloud.write_guard = True, None
        try:
            yield
        except Killed:
            groups = (it for it in project.records.values() if it["flotilla_kind"] == "scaling_group")
            beside = next((it for it in groups if it["flotilla_name"] == ledger.name), None)
            if beside:
                lease = {"id": f"lease of {ledger.name}", "flotilla_kind": ledger.kind}
                project.records[lease["id"]] = {**beside, **lease, "lapses": project.now + LEASE_SECONDS}
            raise
        finally:
            project.leased, self.cloud.write_guard = False, _without_the_lease

    def dispatcher(self):
        return _Dispatcher(self._project, self.send)

    def send(self, writes):
        write = writes[0]
        self._project.metrics.scrape()
        if not isinstance(write, resizing.ResizeServer | resizing.ConfirmResize):
            return super().send(writes)
        asked = {"resize": {"flavorRef": write.spec.flavor_id}}
        body = asked if isinstance(write, resizing.ResizeServer) else {"confirmResize": None}
        self.cloud.compute.post(f"/servers/{write.server.id}/action", body)
        self.cloud.sleep(2)
        found = reading.fetched(self.cloud, [write.server.id])
        if any(it.flavor_name != write.spec.flavor_name for it in found):
            raise CloudError("A resize failed: its host refused it.")
        return Effect(tuple(found))

    def answer(self, questions):
        return {it: self._answer(it) for it in questions}

    def _answer(self, question):
        if isinstance(question, Listens):
            return self._project.answer(question.address, question.port) in (guests.OK, guests.SICK)
        return {} if isinstance(question, resizing.ResizeObstacles) else question.answer(self.cloud)

    def query(self, prometheus, queries):
        found = {it: self._project.metrics.series(it) for it in queries}
        return {
            query: Sample(str(it[0]), self._project.now) if len(it) == 1 else NoSample(f"It gives {len(it)} series.")
            for query, it in found.items()
        }

    def probe(self, check, addresses):
        passing = (guests.OK, guests.SICK) if check.type == "tcp" else (guests.OK,)
        answers = (self._project.answer(it, check.port) for it in addresses)
        return [None if it in passing else _FAILURES[it] for it in answers]


def _without_the_lease():
    raise AssertionError("A run writes after it has given its lease back.")


_FAILURES = {
    guests.SICK: Failure("it answered 503", answered=True, server_error=True),
    guests.REFUSED: Failure("Connection refused", answered=True),
    guests.SILENT: Failure("timed out", answered=False),
}


class _Dispatcher:
    """Requests that are in flight together take effect one by one, in any order."""

    def __init__(self, project, send):
        self._project, self._send, self._flights, self._idle = project, send, [], 0

    def close(self):
        pass

    def start(self, writes, urgent):
        self._flights += requests(writes)
        return list(writes)

    def land(self, within):
        self._idle += 1
        if self._idle > MOST_REQUESTS // 4:
            raise NeverEnds
        if not self._flights:
            self._project.sleep((within or 0) + 0.001)
            return
        writes = self._flights.pop(self._project.random.randrange(len(self._flights)))
        try:
            outcome = self._send(writes)
        except FlotillaError as error:
            outcome = error
        yield writes, outcome
