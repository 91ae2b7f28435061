# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One OpenStack service as plain JSON calls, with bounded retries and paging.

The SDK's own resource methods are not used: they drop unknown filters, pick their own microversions, lose the
request id, and can repeat a POST.
"""

from __future__ import annotations

import json
import logging
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from .._core.errors import AccessRuleMissing, CloudError, LoginEnded, OutcomeUnknown, Refused
from .replies import Json, Reply, explain, next_page

ATTEMPTS = 5
TRANSIENT = frozenset({429, 500, 502, 503, 504})
LONGEST_RETRY_AFTER = 120
_TURNED_AWAY = frozenset({401, 429})
"""Answered in front of the service, so the work was not done. keystoneauth renews the token at a 401, but only once."""
_MARKER_GONE = frozenset({400, 404})
"""Nova and Glance answer with the first, Neutron and Cinder with the second."""

Params = Mapping[str, Any] | Sequence[tuple[str, str]] | None

log = logging.getLogger("flotilla")


def backoff(attempt: int) -> float:
    """Seconds to wait after the given failed attempt, counted from 1."""
    return 0.5 * 2.0 ** (attempt - 1)


class Service:
    """Safe to share between threads."""

    def __init__(
        self,
        name: str,
        proxy: Any,
        *,
        before_write: Callable[[], None],
        clock: Callable[[], float],
        sleep: Callable[[float], None] = time.sleep,
        ruled: bool = False,
        version: str | None = None,
        newest: tuple[int, ...] = (),
    ) -> None:
        """`clock` stands in for the service's own. `ruled` credentials have access rules."""
        self.name = name
        self._proxy = proxy
        self._before_write = before_write
        self._version = version
        self._newest = newest
        self._clock = clock
        self._sleep = sleep
        self._ruled = ruled
        self._clock_offset: float | None = None
        self._replies: dict[str, Reply] | None = None
        self._asking: dict[str, threading.Lock] = {}

    def asking_once(self) -> Service:
        """From now on, a GET that has been answered, or is under way, is not sent again."""
        self._replies = {}
        return self

    def now(self) -> float:
        """The time by this service's clock, as of its latest reply. It lags by up to a second.

        Behind bare uWSGI no reply has a date. The controller's clock is never used: it may be far off.
        """
        return self._clock() if self._clock_offset is None else time.monotonic() + self._clock_offset

    @property
    def newest_version(self) -> str:
        """Its newest microversion or, if it has none, the version of its API. Empty if it does not tell."""
        found = self._newest or getattr(self._proxy.get_endpoint_data(), "api_version", None)  # None under an override
        return ".".join(map(str, found or ()))

    def supports(self, version: str) -> bool:
        return tuple(map(int, version.split("."))) <= self._newest

    def require(self, version: str, feature: str) -> None:
        if not self.supports(version):
            offered = ".".join(map(str, self._newest)) or "none"
            raise Refused(f"{feature} needs {self.name} API microversion {version}, but this cloud offers {offered}.")

    def get(self, path: str, *, params: Params = None, version: str | None = None) -> Json:
        return self.send("GET", path, params=params, version=version).body

    def find(self, path: str, *, params: Params = None, version: str | None = None) -> Json | None:
        """As `get`, but None for 404."""
        reply = self.send("GET", path, params=params, version=version, tolerate=(404,))
        return None if reply.status == 404 else reply.body

    def list(self, path: str, key: str, *, params: Params = None, version: str | None = None) -> list[Json]:
        """The items under `key`, from every page.

        A page is asked for by the last item of the one before. If that item was deleted meanwhile, the service refuses,
        and the page before is read again for its new last item.
        """
        pages: list[tuple[Params, list[Json]]] = []
        refused: list[Params] = []
        while True:
            try:
                body = self.get(path, params=params, version=version)
            except CloudError as error:
                if not pages or error.status not in _MARKER_GONE or params in refused:
                    raise
                refused.append(params)
                params, _outdated = pages.pop()
                continue
            pages.append((params, body[key]))
            params = next_page(body, key)
            if not params or not body[key]:
                return [item for _query, page in pages for item in page]

    def post(self, path: str, body: Json, *, version: str | None = None, repeatable: bool = False) -> Reply:
        """Raises OutcomeUnknown if the reply is lost, unless sending the request twice is harmless."""
        return self.send("POST", path, body=body, version=version, repeatable=repeatable)

    def put(self, path: str, body: Json | None = None, *, version: str | None = None) -> Reply:
        return self.send("PUT", path, body=body, version=version)

    def delete(self, path: str, *, version: str | None = None) -> None:
        """Something that is gone already counts as deleted."""
        self.send("DELETE", path, version=version, tolerate=(404,))

    def send(
        self,
        method: str,
        path: str,
        *,
        params: Params = None,
        body: Json | bytes | None = None,
        version: str | None = None,
        repeatable: bool = True,
        tolerate: Sequence[int] = (),
        guarded: bool = True,
    ) -> Reply:
        """`guarded=False` is for the lease's own writes, which cannot wait for the lease."""
        send = partial(self._send, method, path, params, body, version, repeatable, tolerate, guarded)
        if self._replies is None or method != "GET":
            return send()
        key = repr((path, params, version, tolerate))
        with self._asking.setdefault(key, threading.Lock()):
            if key not in self._replies:
                self._replies[key] = send()
        reply = self._replies[key]
        return replace(reply, body=json.loads(reply.content) if reply.body else {})  # the caller may change it

    def _send(
        self,
        method: str,
        path: str,
        params: Params,
        body: Json | bytes | None,
        version: str | None,
        repeatable: bool,
        tolerate: Sequence[int],
        guarded: bool,
    ) -> Reply:
        attempt = 0
        while True:
            attempt += 1
            if method != "GET" and guarded:
                self._before_write()
            try:
                response = self._exchange(method, path, params, body, version or self._version)
            except LoginEnded:
                raise
            except CloudError as unreachable:
                error, delay = unreachable, backoff(attempt)
            else:
                reply = _read(response)
                if reply.status == 401 and self._ruled:  # the token is new by now, so it is the call that is refused
                    if 403 not in tolerate:
                        raise self._missing_rule(method, response)
                    reply = replace(reply, status=403)
                if reply.status < 300 or reply.status in tolerate:
                    return reply
                error = self._refusal(method, path, reply, response.text)
                delay = max(backoff(attempt), self._retry_after(response))
                if reply.status not in TRANSIENT | _TURNED_AWAY:
                    raise error
            if not repeatable and error.status not in _TURNED_AWAY:
                self._sleep(min(delay, LONGEST_RETRY_AFTER))  # time for the work to show before the caller looks
                raise OutcomeUnknown(str(error), status=error.status, kind=error.kind, detail=error.detail)
            if attempt == ATTEMPTS or delay > LONGEST_RETRY_AFTER:
                message = f"{error} Tried {attempt} times; run again once the service has recovered."
                raise CloudError(message, status=error.status, kind=error.kind, detail=error.detail)
            self._sleep(delay)

    def _exchange(self, method: str, path: str, params: Params, body: Json | bytes | None, version: str | None) -> Any:
        from keystoneauth1.exceptions import AuthPluginException, ClientException, HttpError, MissingAuthMethods
        from openstack.exceptions import SDKException

        raw = isinstance(body, bytes)
        try:
            response = self._proxy.request(
                path,
                method,
                params=params,
                **{"data" if raw else "json": body},
                microversion=version,
                headers={"Accept": "application/json", **({"Content-Type": "application/octet-stream"} if raw else {})},
                raise_exc=False,
                connect_retries=0,
                status_code_retries=0,
                skip_cache=True,
                log=False,  # the SDK's log would hold the bodies, and so the userdata
            )
        except (ClientException, SDKException) as error:
            log.info("%s %s %s: no reply", self.name, method, path)
            # The service's own refusals are not raised, so these come from logging in again.
            if isinstance(error, HttpError) and error.http_status in TRANSIENT:
                raise CloudError(f"Keystone failed to renew the login: {error}.", detail=str(error)) from None
            if isinstance(error, HttpError | AuthPluginException | MissingAuthMethods):
                raise LoginEnded from None
            raise CloudError(f"{self.name} did not answer {method} {path}: {error}.", detail=str(error)) from None
        log.info("%s %s %s: %s %s", self.name, method, response.url, response.status_code, _request_id(response))
        if (sent := _http_date(response.headers.get("Date", ""))) is not None:
            self._clock_offset = sent - time.monotonic()
        return response

    def _refusal(self, method: str, path: str, reply: Reply, text: str) -> CloudError:
        kind, detail = explain(reply.body, text)
        said = f": {detail.rstrip('.')}" if detail else ""
        message = f"{self.name} answered {method} {path} with {reply.status}{said}."
        return CloudError(message, status=reply.status, kind=kind, detail=detail)

    def _missing_rule(self, method: str, response: Any) -> AccessRuleMissing:
        path = re.sub(r"/[0-9a-f-]{32,36}(?=/|$)", "/*", urlsplit(response.url).path)
        return AccessRuleMissing(self.name, self._proxy.service_type, method, path)

    def _retry_after(self, response: Any) -> float:
        value = response.headers.get("Retry-After", "").strip()
        if value.isdecimal():
            return float(value)
        moment = _http_date(value)
        return 0 if moment is None else moment - self.now()


def _read(response: Any) -> Reply:
    try:
        body = response.json()
    except ValueError:
        body = {}
    return Reply(response.status_code, body if isinstance(body, dict) else {}, _request_id(response), response.content)


def _request_id(response: Any) -> str:
    return str(response.headers.get("x-openstack-request-id", ""))


def _http_date(text: str) -> float | None:
    try:
        return parsedate_to_datetime(text).timestamp()
    except ValueError:
        return None
