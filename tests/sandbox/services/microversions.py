# SPDX-License-Identifier: GPL-3.0-or-later
"""A Nova that ends at an older microversion: it announces that one, and refuses any later."""

import json
import re
from wsgiref.types import WSGIApplication, WSGIEnvironment

from .replies import Reply, reply_of


def capped(application: WSGIApplication, environ: WSGIEnvironment, newest: str) -> Reply:
    headers = (environ.get(name, "") for name in ("HTTP_OPENSTACK_API_VERSION", "HTTP_X_OPENSTACK_NOVA_API_VERSION"))
    asked = re.search(r"2\.(\d+)", " ".join(headers))
    if asked and int(asked[1]) > int(newest.removeprefix("2.")):
        message = f"Version {asked[0]} is not supported by the API. Minimum is 2.1 and maximum is {newest}."
        return _json(406, json.dumps({"computeFault": {"code": 406, "message": message}}))
    reply = reply_of(application, environ)
    if environ["PATH_INFO"].rstrip("/") not in ("", "/v2.1") or reply.status != 200:
        return reply
    return _json(200, re.sub(r'"version": "2\.\d+"', f'"version": "{newest}"', b"".join(reply.chunks).decode()))


def _json(status: int, text: str) -> Reply:
    content = text.encode()
    return Reply(status, [("Content-Type", "application/json"), ("Content-Length", str(len(content)))], [content])
