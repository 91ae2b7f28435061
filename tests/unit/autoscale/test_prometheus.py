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
def server(body, status=200, tls=None, headers=None):
    """Yields its address, and a list of each request's path and headers. A body of None trickles in for ever."""
    seen, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, self.headers))
            self.send_response(status)
            for name, value in (headers or {"Location": "/elsewhere"}).items():
                self.send_header(name, value)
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
    options = {
        **dict.fromkeys(("token", "username", "password", "headers", "ca_cert")),
        "timeout": 60,
        "url": url,
        **options,
    }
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
    assert (urlsplit(asked).path, sent["Authorization"]) == (f"{path}/api/v1/query", login)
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


@pytest.mark.parametrize(
    ("more", "headers", "partial"),
    [
        ({"isPartial": True}, {}, True),
        ({"isPartial": False}, {}, False),
        ({"warnings": [""]}, {}, True),
        ({"warnings": [{}]}, {}, True),
        ({"warnings": ["PromQL info: not a counter"], "infos": ["a hint"]}, {}, False),
        ({"warnings": ["PromQL info: not a counter"], "isPartial": True}, {}, True),
        ({}, {"M3-Results-Limited": "max_fetch_series_limit_applied"}, True),
    ],
)
def test_each_way_to_say_that_an_answer_is_partial(more, headers, partial):
    """Field report 158."""
    with server(vector(**more), headers=headers) as (address, _seen):
        found = read(f"http://{address}")
    assert (found.value, "may be incomplete" in (found.problem or "")) == (7, partial)


@pytest.mark.parametrize(
    ("tail", "sent"),
    [
        ("?tenant=a", {"tenant": ["a"]}),
        ("/?extra_label=a%3Db&extra_label=c=d&&nocache#top", {"extra_label": ["a=b", "c=d"], "nocache": [""]}),
        ("/api/v1/query?query=up&time=5&tenant=a", {"tenant": ["a"]}),
    ],
)
def test_parameters_in_the_url_are_sent(tail, sent):
    """Field report 158."""
    with server(vector()) as (address, seen):
        assert read(f"http://{address}{tail}") == Reading(7)
    asked = urlsplit(seen[0][0])
    assert (asked.path, parse_qs(asked.query, keep_blank_values=True)) == ("/api/v1/query", {**sent, "query": [QUERY]})


def test_headers_are_sent_and_never_shown():
    """Field report 158."""
    headers = {"X-Scope-OrgID": 7, "authorization": f"ApiKey {TOKEN}\n", "User-Agent": "mine"}
    with server({"status": "error", "error": f"No {TOKEN} for a/b or a%2Fb in 7"}, 400) as (address, seen):
        found = read(f"http://{address}?key=a%2Fb", headers=headers)
    assert [seen[0][1].get_all(name) for name in headers] == [["7"], [f"ApiKey {TOKEN}"], ["mine"]]
    assert found.problem.endswith("No *** for *** or *** in ***")
    with server(vector()) as (address, seen):
        assert read(f"http://{address}", headers=headers) == Reading(7)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_takes_no_header_elsewhere(status):
    """Field report 158."""
    with server(vector()) as (other, seen), server("", status, headers={"Location": f"http://{other}"}) as (first, _):
        found = read(f"http://{first}", headers={"X-Key": TOKEN})
    assert (found.value, seen) == (None, [])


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
        ("http://{}", {"headers": {f"X-Key: {TOKEN}": None}}, "name as a key"),
        *(("http://{}", {"headers": {"X-Key": it}}, "one line") for it in (None, " ", [TOKEN], f"{TOKEN}\nmore", "é")),
        ("http://{}", {"headers": {"X-Key": TOKEN, "x-key": "b"}}, "given twice"),
        ("http://{}", {"headers": {"Authorization": TOKEN}, "token": "b"}, "beside a `token`"),
        ("http://{}", {"timeout": 0}, "at least 1"),
    ],
)
def test_options_that_are_refused(url, options, said):
    with server(vector()) as (address, seen), pytest.raises(InvalidInput, match=said) as refusal:
        read(url.format(address), **options)
    assert seen == []
    assert address not in str(refusal.value) and TOKEN not in str(refusal.value)
