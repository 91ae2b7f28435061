# SPDX-License-Identifier: GPL-3.0-or-later
"""The health check `https`."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.integration.scaling.support import HTTP, plain


class OnlyForItsName(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.headers["Host"].startswith("web.example.test") else 421)
        self.end_headers()


@pytest.mark.more
def test_a_member_is_asked_over_tls_by_name_and_its_certificate_is_checked_on_request(new_project):
    project = new_project(router=False)
    address = project.module("scaling_group", **plain(1))["scaling_group"]["members"][0]["address"]
    key, certificate = project.folder / "key.pem", project.folder / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=web.example.test"
    names = ["-addext", "subjectAltName=DNS:web.example.test"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    def health(env=None, **check):
        project.module("scaling_group", name="web", health_check={**HTTP, "type": "https", "port": 8443, **check})
        found = project.module("scaling_group_info", name="web", health=True, env=env)["scaling_groups"][0]
        return found["members"][0]["health"]

    with ThreadingHTTPServer((address, 8443), OnlyForItsName) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        named = {"server_name": "web.example.test"}
        seen = [
            health(),
            health(**named),
            health(**named, validate_certs=True),
            health({"SSL_CERT_FILE": str(certificate)}, **named, validate_certs=True),
        ]
        server.shutdown()

    assert seen == ["unhealthy", "healthy", "unhealthy", "healthy"]
