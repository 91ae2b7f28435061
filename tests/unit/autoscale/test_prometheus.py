# SPDX-License-Identifier: GPL-3.0-or-later
"""What stands between the module and Prometheus: logins, TLS, proxies and their failures, on a server of the test's.

integration/ecosystem/test_prometheus.py has the answers of the real Prometheus.
"""

import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.prometheus import Prometheus
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.autoscale import (
    Autoscale,
    Reading,
    Target,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Group
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.operations.autoscale import Gauges

from tests.unit.collection.support import execute

NOW = 1_000_000
QUERY = 'sum(up{job=~"web|サーバー"}) + 1 # & %20'
TOKEN = "secret-token"


def vector(value="7", time=NOW, **more):
    return {"status": "success", "data": {"resultType": "vector", "result": [{"value": [time, value]}]}, **more}


@contextmanager
def server(body, status=200, tls=None):
    """Yields its address, and a list of each request's path and login. A body of None trickles in for ever."""
    seen, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, self.headers["Authorization"]))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            with suppress(OSError):
                while body is None and not ended.wait(0.1):
                    self.wfile.write(b" ")
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        if tls:
            running.socket = tls.wrap_socket(running.socket, server_side=True)
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{running.server_port}", seen
        finally:
            ended.set()
            running.shutdown()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def read(url, values=None, **options):
    options = {**dict.fromkeys(("token", "username", "password", "ca_cert")), "timeout": 60, "url": url, **options}
    settings = Autoscale((Target("cpu", 60, query=QUERY),))
    return Gauges(values or {}, Prometheus(options)).read(Group("web", ""), settings, NOW)["cpu"]


@pytest.mark.parametrize(
    ("url", "options", "path", "login"),
    [
        (" http://{}/ \n", {"token": ""}, "", None),
        ("http://{}/api/v1/query", {"token": f"{TOKEN}\n"}, "", f"Bearer {TOKEN}"),
        ("http://{}/metrics/graph?g0.expr=up", {"token": f"Bearer {TOKEN}"}, "/metrics", f"Bearer {TOKEN}"),
        ("http://{}", {"username": "me", "password": "p@ß"}, "", "Basic bWU6cEDDnw=="),
        ("http://me:p%40%C3%9F@{}", {}, "", "Basic bWU6cEDDnw=="),
    ],
)
def test_the_request(url, options, path, login):
    with server(vector()) as (address, seen):
        assert read(url.format(address), **options) == Reading(7)
    ((asked, sent),) = seen
    assert (urlsplit(asked).path, sent) == (f"{path}/api/v1/query", login)
    assert parse_qs(urlsplit(asked).query) == {"query": [QUERY]}


def test_a_given_value_is_used_in_place_of_the_query():
    with server(vector()) as (address, seen):
        assert (read(f"http://{address}", {"cpu": 0}), seen) == (Reading(0), [])


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (401, "", "refused the login (HTTP 401)"),
        (302, "", "redirects (HTTP 302)"),
        (502, f"<html>127.0.0.1 {TOKEN}</html>", "(HTTP 502) is not one of Prometheus's API. Check that it is up"),
        (503, {"status": "error", "error": f"127.0.0.1 is down;\n'Bearer {TOKEN}'"}, "*** is down; 'Bearer ***'"),
        *(
            (200, it, "is not one of Prometheus's API")
            for it in ("", "[]", "7", {"status": "success"}, vector(time=None))
        ),
        (200, vector(time=NOW - 301), "stale: it is 301 s old"),
        (200, vector("NaN"), "gave NaN"),
        pytest.param(200, " " * 2**21, "over 1 MiB", id="large"),
    ],
)
def test_bad_answers(status, body, said):
    with server(body, status) as (address, seen):
        found = read(f"http://{address}", token=TOKEN)
    assert (found.value, len(seen)) == (None, 1)
    assert said in found.problem
    assert "127.0.0.1" not in found.problem and TOKEN not in found.problem


def test_an_answer_that_never_ends_times_out():
    with server(None) as (address, _seen):
        assert "did not answer within its `timeout` of 1 s" in read(f"http://{address}", timeout=1).problem


def test_a_partial_answer_is_good_only_for_growth():
    with server(vector(warnings=["remote_read: 1 of 2 stores is down"])) as (address, _seen):
        found = read(f"http://{address}")
    assert (found.value, found.problem.endswith("1 of 2 stores is down")) == (7, True)


def test_tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    names = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    execute("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", *names, "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with server(vector(), tls=tls) as (address, seen):
        assert "certificate is not trusted" in read(f"https://{address}", token=TOKEN).problem
        assert seen == []
        assert read(f"https://{address}", ca_cert=str(certificate)) == Reading(7)


@pytest.mark.parametrize(
    ("url", "options", "said"),
    [
        *((it, {}, "must be an address") for it in ("", "{}", "ftp://{}", "http://{}x", "http://[{}", "http://{}/a b")),
        ("http://{}", {"token": TOKEN, "username": "me"}, "either a `token`"),
        ("http://{}", {"password": TOKEN}, "needs a `username`"),
        ("http://{}", {"token": f"{TOKEN}\nmore"}, "one line"),
        ("http://{}", {"ca_cert": __file__}, "`prometheus.ca_cert` must be"),
        ("http://{}", {"timeout": 0}, "at least 1"),
    ],
)
def test_options_that_are_refused(url, options, said):
    with server(vector()) as (address, seen), pytest.raises(InvalidInput, match=said) as refusal:
        read(url.format(address), **options)
    assert seen == []
    assert address not in str(refusal.value) and TOKEN not in str(refusal.value)
