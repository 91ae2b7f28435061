# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Instant queries to Prometheus. No message holds its address or a secret, since messages are shown and stored."""

from __future__ import annotations

import base64
import http.client
import json
import re
import socket
import ssl
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, unquote_plus, urlencode, urlsplit

from .._core.errors import InvalidInput
from .._core.times import check_seconds
from .._core.version import VERSION

_LARGEST = 1 << 20
"""Bytes of an answer. One series takes a few hundred."""
_AGGREGATE = "Make one of them with avg() or sum()."
_PASTED = re.compile(r"query|time|g\d+\..*|")
"""Parameters that come along with an address from a browser or a call of the API. They ask another question."""


@dataclass(frozen=True)
class Sample:
    value: str
    time: float
    warning: str = ""
    """Such as that some of the data could not be read."""


class NoSample(Exception):
    """Its text is for the user."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would take the credentials along to any host."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


class Prometheus:
    def __init__(self, options: Mapping[str, Any]) -> None:
        try:
            url = urlsplit((options["url"] or "").strip())
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid or not re.fullmatch(r"[!-~]+", url.geturl()):
            raise InvalidInput("`prometheus.url` must be an address such as https://HOST or http://HOST:9090.")
        check_seconds("prometheus.timeout", options["timeout"], least=1)
        self._timeout: int = options["timeout"]
        host = url.netloc.rpartition("@")[2]
        # As it may have been copied from a browser, or from a call of the API.
        prefix = re.sub(r"(/graph|/api/v1)?(/query)?$", "", url.path.rstrip("/"), count=1)
        parameters = [it for it in url.query.split("&") if not _PASTED.fullmatch(unquote(it.partition("=")[0]))]
        self._endpoint = f"{url.scheme}://{host}{prefix}/api/v1/query?" + "".join(f"{it}&" for it in parameters)
        token = (options["token"] or "").strip().removeprefix("Bearer ")
        user = options["username"] or unquote(url.username or "")
        password = options["password"] or unquote(url.password or "")
        login = _authorization(token, user, password)
        headers = _headers(options["headers"] or {}, login)
        self._headers = {"user-agent": f"flotilla/{VERSION}", **headers}
        values = [form(it.partition("=")[2]) for it in parameters for form in (str, unquote_plus)]
        values += [it.rpartition(" ")[2] for it in headers.values()]  # without a word such as Bearer
        self._unsaid = sorted(filter(None, (*values, password, host, url.hostname)), key=len, reverse=True)
        needs_tls = url.scheme == "https" or options["ca_cert"]  # the system's certificates are slow to load
        secure = [urllib.request.HTTPSHandler(context=_tls(options))] if needs_tls else []
        self._opener = urllib.request.build_opener(_NoRedirects, *secure)

    def ask(self, queries: Collection[str]) -> dict[str, Sample | NoSample]:
        """By query. They are sent at once, and the timeout is for all of it, however slowly an answer trickles in."""
        answers: dict[str, Sample | NoSample] = {}

        def ask_one(query: str) -> None:
            try:
                answers[query] = self._sample(*self._get(query))
            except NoSample as error:
                answers[query] = error

        threads = [threading.Thread(target=ask_one, args=(query,), daemon=True) for query in set(queries)]
        deadline = time.monotonic() + self._timeout
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
        return {query: answers.get(query) or self._timed_out() for query in queries}

    def _get(self, query: str) -> tuple[int, bytes, bool]:
        """The status, the body, and whether the head says that the answer is cut short, as M3's does."""
        request = urllib.request.Request(f"{self._endpoint}{urlencode({'query': query})}", headers=self._headers)
        try:
            try:
                reply = self._opener.open(request, timeout=self._timeout)
            except urllib.error.HTTPError as refusal:
                reply = refusal
            with reply:
                return reply.status, reply.read(_LARGEST), "M3-Results-Limited" in reply.headers
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise self._timed_out() if isinstance(cause, TimeoutError) else NoSample(_unreachable(cause)) from None

    def _sample(self, status: int, body: bytes, limited: bool) -> Sample:
        if status in (401, 403):
            raise NoSample(f"Prometheus refused the login (HTTP {status}). Check its `token`, `password` or `headers`.")
        if 300 <= status < 400:
            raise NoSample(f"Prometheus redirects (HTTP {status}), which is not followed. Give the final `url`.")
        if len(body) >= _LARGEST:
            raise NoSample(f"Prometheus sent over 1 MiB, so the query gives many series. {_AGGREGATE}")
        try:
            answer = json.loads(body)
            if answer["status"] != "success":
                raise NoSample(f"Prometheus answered with an error (HTTP {status}): {self._quoted(answer['error'])}")
            moment, value = _only_sample(answer["data"]["resultType"], answer["data"]["result"])
            return Sample(self._quoted(value), float(moment), self._warning(answer, limited))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            advice = "Check that it is up." if status >= 500 else "Check `url`."
            raise NoSample(f"The answer (HTTP {status}) is not one of Prometheus's API. {advice}") from None

    def _warning(self, answer: Mapping[str, Any], limited: bool) -> str:
        """Prometheus, Thanos and Mimir tell of missing data in `warnings`, and VictoriaMetrics in `isPartial`."""
        warnings = [it for it in answer.get("warnings") or () if not str(it).startswith("PromQL info")]
        if not (warnings or answer.get("isPartial") or limited):
            return ""
        return (self._quoted(warnings[0]) if warnings else "") or "it is marked as partial."

    def _quoted(self, said: Any) -> str:
        """A proxy's error may repeat the request."""
        text = " ".join(str(said).split())
        for secret in self._unsaid if not re.fullmatch(r"[-+.0-9e]+", text) else ():
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text[:300]

    def _timed_out(self) -> NoSample:
        return NoSample(f"Prometheus did not answer within its `timeout` of {self._timeout} s.")


def _only_sample(shape: str, result: Any) -> Any:
    if shape == "scalar":
        return result
    if shape != "vector":
        raise NoSample("The query gives a range or text, not one number. Put a range into a function like rate().")
    if not result:
        raise NoSample("The query's result is empty: nothing matches it, or its series have gone stale.")
    if len(result) > 1:
        raise NoSample(f"The query gives {len(result)} series. {_AGGREGATE}")
    if "histogram" in result[0]:
        raise NoSample("The query gives a histogram, and not one number. Use histogram_quantile() or the like.")
    return result[0]["value"]


def _authorization(token: str, user: str, password: str) -> str:
    if token and (user or password):
        raise InvalidInput("Give `prometheus` either a `token`, or a `username` and `password`.")
    if password and not user:
        raise InvalidInput("`prometheus.password` needs a `username`.")
    if not re.fullmatch(r"[ -~]*", token):
        raise InvalidInput("`prometheus.token` must be one line of ASCII.")
    if user:
        return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
    return f"Bearer {token}" if token else ""


def _headers(given: Mapping[Any, Any], login: str) -> dict[str, str]:
    """By their names in lower case. No message has a name that is not valid, since it may be a whole line."""
    found = {"authorization": login} if login else {}
    for key, value in given.items():
        name = str(key).strip().removesuffix(":")
        if not re.fullmatch(r"[-\w!#$%&'*+.^`|~]+", name, re.ASCII):
            raise InvalidInput("`prometheus.headers` takes each header's name as a key, such as {X-Scope-OrgID: shop}.")
        text = json.dumps(value) if isinstance(value, int | float) else value.strip() if isinstance(value, str) else ""
        if not re.fullmatch(r"[ -~]+", text):  # without its tenant, a query may be answered from another's data
            raise InvalidInput(f"In `prometheus.headers`, {name} must be one line of ASCII, and not empty.")
        if name.lower() in found:
            beside = ", or beside a `token` or `username`" * (name.lower() == "authorization")
            raise InvalidInput(f"In `prometheus.headers`, {name} is given twice{beside}. Keep one.")
        found[name.lower()] = text
    return found


def _tls(options: Mapping[str, Any]) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=options["ca_cert"] or None)
    except OSError:
        raise InvalidInput("`prometheus.ca_cert` must be the path of a readable file of PEM certificates.") from None


def _unreachable(cause: object) -> str:
    """In words of our own: those of the exception may name the host."""
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "Prometheus's certificate is not trusted, has expired or is for another name. Check `ca_cert` and `url`."
    if isinstance(cause, ssl.SSLError):
        return "The TLS handshake with Prometheus failed. Check whether its `url` should begin with http or https."
    if isinstance(cause, socket.gaierror):
        return "Prometheus's host name cannot be resolved. Check `url`."
    detail = getattr(cause, "strerror", None) or "the connection broke"
    return f"Prometheus cannot be reached: {detail}. Check `url`, and that it is up."
